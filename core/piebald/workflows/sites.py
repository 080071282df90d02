"""Decisions about sites, each one undo step. A site is given by its name."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path

from piebald.catalogue import fields
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import outputs
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.places.positions import ONE_SITE_METRES, GridPoint, Neighbourhood, Position, distance_in_words
from piebald.catalogue.places.site_folders import Level
from piebald.catalogue.places.site_names import folded
from piebald.catalogue.places.site_rules import broken_rule
from piebald.catalogue.places.sites import Period, Site, Sites, distinct_periods, name_for, photo_ids_at
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.source import ReadOptions
from piebald.exchange.tables.site_table import read_sites
from piebald.progress import Progress
from piebald.study.impossible import TOP_SPEED
from piebald.wording import count

_ACTION = "site"
"""An archive without locations drops the wording of these lines."""


@dataclass
class SitesImported:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    periods: int = 0
    outages: int = 0

    def __str__(self) -> str:
        rest = [
            f"{number:,} {what}"
            for number, what in ((self.updated, "updated"), (self.unchanged, "unchanged"))
            if number
        ]
        sites, down = [count(self.added, "site") + " added", *rest], f", {count(self.outages, 'down time')}"
        return f"{', '.join(sites)}; {count(self.periods, 'camera period')}{down * bool(self.outages)}."


def add_site(
    catalogue: Catalogue,
    name: str,
    position: Position | GridPoint | None = None,
    periods: Sequence[Period] = (),
    notes: str = "",
    *,
    outages: Sequence[Period] = (),
    other_names: Sequence[str] = (),
) -> None:
    """`outages` are when a camera was down."""
    site = _checked(_placed(Site(name, None, tuple(periods), notes, outages=tuple(outages)), position))
    with decide(catalogue, _ACTION, f"Added the site {site.name}") as decision:
        _refuse_taken(Sites(catalogue), [site.name, *other_names])
        site_id = decision.insert("site", name=site.name, notes=notes, **_columns(site.position), **_metres(site.grid))
        _set_periods(decision, site_id, site.periods, site.outages)
        _remember_names(decision, site_id, other_names)


def edit_site(
    catalogue: Catalogue,
    name: str,
    new_name: str,
    position: Position | GridPoint | None,
    periods: Sequence[Period],
    notes: str = "",
    *,
    outages: Sequence[Period] | None = None,
    other_names: Sequence[str] | None = None,
) -> None:
    """Without a position it takes that of its photos. Photos that arrive under the old name still come to it.

    Down times and other names stay unless they are given.
    """
    wanted = _checked(_placed(Site(new_name, None, tuple(periods), notes, outages=tuple(outages or ())), position))
    said = f"Changed the site {name}" if wanted.name == name else f"Renamed the site {name} to {wanted.name}"
    with decide(catalogue, _ACTION, said) as decision:
        sites = Sites(catalogue)
        site = sites.require(name)
        added = [each for each in other_names or () if each not in site.other_names]
        _refuse_taken(sites, [wanted.name, *added], but=site)
        photo_ids, site_id = photo_ids_at(catalogue, [site.name], sites), _stored(decision, site)
        decision.update("site", site_id, name=wanted.name, notes=notes, **_columns(wanted.position))
        if wanted.position != site.position or not wanted.position:  # A table may have given both, for one spot.
            decision.update("site", site_id, **_metres(wanted.grid))
        _set_periods(decision, site_id, wanted.periods, site.outages if outages is None else wanted.outages)
        others = site.other_names if other_names is None else other_names
        decision.update("site", site_id, other_names=_other_names(wanted.name, [*others, site.name]))
        if wanted.name != site.name or not site.is_named:
            _gather(decision, site_id, photo_ids)


def merge_sites(catalogue: Catalogue, names: Sequence[str], into: str) -> None:
    """The site that stays keeps its position, and gets the others' photos, periods and notes."""
    with decide(
        catalogue, _ACTION, f"Merged {', '.join(n for n in names if n != into)} into the site {into}"
    ) as decision:
        sites = Sites(catalogue)
        kept = sites.require(into)
        gone = list({site.name: site for name in names if (site := sites.require(name)) != kept}.values())
        if not gone:
            raise PiebaldError("Choose at least two sites to merge.")
        photo_ids = photo_ids_at(catalogue, [each.name for each in (kept, *gone)], sites)
        kept_id, former = _stored(decision, kept), [each.name for each in gone]
        decision.update("site", kept_id, **_columns(kept.position))
        for site in gone:
            if site.id:
                editing.merge_rows(decision, "site", site.id, kept_id)
        decision.update("site", kept_id, notes=fields.joined([each.notes for each in (kept, *gone)], "\n"))
        periods = [period for each in (kept, *gone) for period in each.periods]
        outages = [period for each in (kept, *gone) for period in each.outages]
        _set_periods(decision, kept_id, periods, outages)
        _remember_names(decision, kept_id, former)
        _gather(decision, kept_id, photo_ids)


def delete_site(catalogue: Catalogue, name: str) -> None:
    with decide(catalogue, _ACTION, f"Deleted the site {name}") as decision:
        site = Sites(catalogue).require(name)
        if site.photos or not site.id:
            raise PiebaldError(f"{site.name} has {count(site.photos, 'photo')}; merge it into another site instead.")
        editing.delete(decision, "site", site.id)


def place_by_folder(catalogue: Catalogue, level: Level) -> None:
    """Each folder's name becomes the site of its photos. `level` is one of `site_folders.levels`."""
    photos = count(sum(map(len, level.values())), "photo")
    with decide(catalogue, _ACTION, f"Took the sites of {photos} from their folders") as decision:
        for name, photo_ids in level.items():
            columns = editing.place_columns(decision, name)
            for photo_id in photo_ids:
                decision.update("photo", photo_id, **columns)


def set_top_speed(catalogue: Catalogue, kilometres_an_hour: float) -> None:
    """An animal that would have had to travel faster between two photos is flagged."""
    if not 0 < kilometres_an_hour < float("inf"):
        raise PiebaldError("The top speed must be above 0 km/h.")
    with decide(catalogue, "setting", f"Set the animals' top speed to {kilometres_an_hour:g} km/h") as decision:
        editing.set_setting(decision, TOP_SPEED, kilometres_an_hour)


def import_sites(
    catalogue: Catalogue,
    table: str | os.PathLike[str],
    how: ReadOptions | None = None,
    progress: Progress | None = None,
    *,
    quietly: bool = False,
) -> SitesImported:
    """Adds and updates by name. A blank cell changes nothing, and a period that the table lacks stays.

    `quietly` is for a person who has already seen how the table was read.
    """
    path, progress = Path(table).expanduser(), progress or Progress()
    read = read_sites(path, how or ReadOptions())
    for line in () if quietly else read.remarks:
        progress.notice(line)
    outputs.note_imported(catalogue, [path])
    with decide(catalogue, _ACTION, f"Imported {count(len(read.sites), 'site')} from {path.name}") as decision:
        report = take_in(decision, read.sites, progress)
    unlisted = [each.name for each in Sites(catalogue) if each.photos and not each.is_placed]
    if unlisted and any(each.is_placed for each in read.sites):
        progress.notice(
            f"{count(len(unlisted), 'site')} with photos still lack{'s' * (len(unlisted) == 1)} a position: "
            f"{', '.join(unlisted[:8])}. If {path.name} spells one differently, merge the two on the Sites screen."
        )
    return report


def take_in(decision: Decision, stated: Sequence[Site], progress: Progress) -> SitesImported:
    """What a table or a package says of its sites, as part of an open decision."""
    catalogue, report = decision.catalogue, SitesImported()
    sites, added = Sites(catalogue), Neighbourhood[Site]()
    for line in sites.names.account(each.name for each in stated if not sites.names.doubt(each.name)):
        progress.notice(line)
    for row in stated:
        if doubt := sites.names.doubt(row.name):
            progress.notice(f"Left out, because {doubt}; give it the name of one.")
            continue
        given = _checked(replace(row, name=row.name or (name_for(row.position) if row.position else "")))
        site, before = sites.named(given.name), catalogue.revision
        if not site and not row.name and row.position:
            site = sites.near(row.position) or added.nearest(row.position)
        site_id = _stored(decision, site or given)
        if site and row.name and folded(row.name) != folded(site.name):
            decision.took(row.name, "site", site_id)
        if given.is_placed and _takes_position(site, given, progress):
            decision.update("site", site_id, **_columns(given.position) if given.position else {})
            decision.update("site", site_id, **_metres(given.grid) if given.grid else {})
        if given.position and not site:
            added.add(given.position, replace(given, id=site_id, is_surveyed=True))
        if site:
            _tell_of_overlaps(site, given, progress)
        notes = decision.require("site", site_id)["notes"]
        decision.update("site", site_id, notes=fields.joined([notes, given.notes], "\n"))
        _remember_names(decision, site_id, _free_names(sites, site or given, given.other_names, progress))
        for table, periods in (("camera_period", given.periods), ("camera_outage", given.outages)):
            for period in periods:
                _put_period(decision, table, site_id, period)
        report.outages += len(given.outages)
        report.periods += len(given.periods)
        report.added += not site
        report.updated += bool(site) and catalogue.revision > before
        report.unchanged += catalogue.revision == before
    return report


def _free_names(sites: Sites, site: Site, names: Sequence[str], progress: Progress) -> list[str]:
    taken = {name: other for name in names if (other := sites.named(name)) and other.name != site.name}
    for name, other in taken.items():
        progress.notice(f"“{name}” stays a name of {other.name}; merge it with {site.name} if they are one.")
    return [name for name in names if name not in taken]


def _takes_position(site: Site | None, given: Site, progress: Progress) -> bool:
    """The old row of a site that was merged away must not move the site that stayed."""
    if not site or not site.is_placed:
        return True
    name, apart = given.name, site.metres_to(given) or 0
    takes = folded(name) == folded(site.name) or not (site.is_surveyed or site.grid)
    if apart > ONE_SITE_METRES:
        progress.notice(
            f"{site.name} is now {distance_in_words(apart)} from where it was."
            if takes
            else f"{name} is a former name of {site.name}, which keeps its position, {distance_in_words(apart)} away."
        )
    return takes


def _tell_of_overlaps(site: Site, given: Site, progress: Progress) -> None:
    """A corrected start makes a second period, and the wrong one would go on counting as effort."""
    if folded(given.name) != folded(site.name):
        return
    for what, before, now in (("period", site.periods, given.periods), ("down time", site.outages, given.outages)):
        for old in _overlapped(before, now):
            progress.notice(
                f"{site.name} also keeps its {what} from {old.first_day}, which overlaps a new one; "
                "if that was wrong, delete it on the Sites screen."
            )


def _overlapped(before: Sequence[Period], now: Sequence[Period]) -> Iterator[Period]:
    had, listed = ({(each.camera, each.first_day) for each in periods} for periods in (before, now))
    new = [each for each in now if (each.camera, each.first_day) not in had]
    for old in (each for each in before if (each.camera, each.first_day) not in listed):
        ends = ((each, min(each.last_day or date.max, old.last_day or date.max)) for each in new)
        if any(each.camera == old.camera and max(each.first_day, old.first_day) < end for each, end in ends):
            yield old


def _refuse_taken(sites: Sites, names: Sequence[str], but: Site | None = None) -> None:
    """The first is to be a site's own name, which may be one that another site has given up."""
    for place, name in enumerate(names):
        if (other := sites.named(name)) and other != but and (place or folded(other.name) == folded(name)):
            also = f" (also known as {name})" * (folded(other.name) != folded(name))
            raise PiebaldError(f"There is already a site called {other.name}{also}; merge the two if they are one.")


def _placed(site: Site, at: Position | GridPoint | None) -> Site:
    return (
        replace(site, grid=at) if isinstance(at, GridPoint) else replace(site, position=Position(*at) if at else None)
    )


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _checked(site: Site) -> Site:
    name = _tidy(site.name)
    rows = [("site", {"name": name} | _columns(site.position) | _metres(site.grid))]
    rows += [("camera_period", asdict(each)) for each in site.periods]
    rows += [("camera_outage", asdict(each)) for each in site.outages]
    for table, row in rows:
        if why := broken_rule(table, row, name):
            raise PiebaldError(why)
    return replace(site, name=name)


def _metres(grid: GridPoint | None) -> dict[str, float | None]:
    return grid._asdict() if grid else dict.fromkeys(GridPoint._fields)


def _columns(position: Position | None) -> dict[str, float | None]:
    return {"latitude": position[0] if position else None, "longitude": position[1] if position else None}


def _stored(decision: Decision, site: Site) -> int:
    existing = site.id or next(iter(decision.ids("site", name=site.name)), None)
    return existing or decision.insert("site", name=site.name, **_columns(None if site.is_named else site.position))


def _remember_names(decision: Decision, site_id: int, names: Sequence[str]) -> None:
    row = decision.require("site", site_id)
    decision.update("site", site_id, other_names=_other_names(row["name"], [*row["other_names"].splitlines(), *names]))


def _other_names(own: str, names: Sequence[str]) -> str:
    return fields.joined(["", *map(_tidy, names)], "\n", frozenset({own}))


def _gather(decision: Decision, site_id: int, photo_ids: Sequence[int]) -> None:
    name = decision.require("site", site_id)["name"]
    for photo_id in photo_ids:
        decision.update("photo", photo_id, site_id=site_id, location=name)


def _put_period(decision: Decision, table: str, site_id: int, period: Period) -> None:
    key = {"site_id": site_id, "camera": period.camera, "started_at": period.started_at}
    if period.ended_at or not decision.ids(table, **key):
        editing.set_keyed(decision, table, key, {"ended_at": period.ended_at})


def _set_periods(decision: Decision, site_id: int, periods: Sequence[Period], outages: Sequence[Period]) -> None:
    for table, wanted in (("camera_period", periods), ("camera_outage", outages)):
        editing.set_rows(decision, table, {"site_id": site_id}, list(map(asdict, distinct_periods(wanted))))
