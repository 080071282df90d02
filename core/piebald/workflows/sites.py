"""Decisions about sites, each one undo step. A site is given by its name."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from piebald import limits
from piebald.catalogue import fields
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import outputs
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.positions import ONE_SITE_METRES, Neighbourhood, Position, distance_in_words, metres_between
from piebald.catalogue.site_folders import Level
from piebald.catalogue.sites import Period, Site, Sites, distinct_periods, folded, name_for, photo_ids_at, place_columns
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.source import Reading
from piebald.exchange.tables.site_table import read_sites
from piebald.photos.clock import LocalTime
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

    def __str__(self) -> str:
        rest = [
            f"{number:,} {what}"
            for number, what in ((self.updated, "updated"), (self.unchanged, "unchanged"))
            if number
        ]
        return f"{', '.join([count(self.added, 'site') + ' added', *rest])}; {count(self.periods, 'camera period')}."


def add_site(
    catalogue: Catalogue, name: str, position: Position | None = None, periods: Sequence[Period] = (), notes: str = ""
) -> None:
    site = _checked(Site(name, position, tuple(periods), notes))
    with decide(catalogue, _ACTION, f"Added the site {site.name}") as decision:
        _refuse_taken(Sites(catalogue), site.name)
        site_id = decision.insert("site", name=site.name, notes=notes, **_columns(position))
        _set_periods(decision, site_id, site.periods)


def edit_site(
    catalogue: Catalogue,
    name: str,
    new_name: str,
    position: Position | None,
    periods: Sequence[Period],
    notes: str = "",
) -> None:
    """Without a position it takes that of its photos. Photos that arrive under the old name still come to it."""
    wanted = _checked(Site(new_name, position, tuple(periods), notes))
    said = f"Changed the site {name}" if wanted.name == name else f"Renamed the site {name} to {wanted.name}"
    with decide(catalogue, _ACTION, said) as decision:
        sites = Sites(catalogue)
        site = _require(sites, name)
        _refuse_taken(sites, wanted.name, but=site)
        photo_ids, site_id = photo_ids_at(catalogue, [site.name], sites), _stored(decision, site)
        decision.update("site", site_id, name=wanted.name, notes=notes, **_columns(position))
        _set_periods(decision, site_id, wanted.periods)
        _remember_names(decision, site_id, [site.name])
        if wanted.name != site.name or not site.is_named:
            _gather(decision, site_id, photo_ids)


def merge_sites(catalogue: Catalogue, names: Sequence[str], into: str) -> None:
    """The site that stays keeps its position, and gets the others' photos, periods and notes."""
    with decide(
        catalogue, _ACTION, f"Merged {', '.join(n for n in names if n != into)} into the site {into}"
    ) as decision:
        sites = Sites(catalogue)
        kept = _require(sites, into)
        gone = list({site.name: site for name in names if (site := _require(sites, name)) != kept}.values())
        if not gone:
            raise PiebaldError("Choose at least two sites to merge.")
        photo_ids = photo_ids_at(catalogue, [each.name for each in (kept, *gone)], sites)
        kept_id, former = _stored(decision, kept), [each.name for each in gone]
        decision.update("site", kept_id, **_columns(kept.position))
        for site in gone:
            if site.id:
                former += decision.require("site", site.id)["other_names"].splitlines()
                editing.merge_rows(decision, "site", site.id, kept_id)
        decision.update("site", kept_id, notes=fields.joined([each.notes for each in (kept, *gone)], "\n"))
        _set_periods(decision, kept_id, [period for each in (kept, *gone) for period in each.periods])
        _remember_names(decision, kept_id, former)
        _gather(decision, kept_id, photo_ids)


def delete_site(catalogue: Catalogue, name: str) -> None:
    with decide(catalogue, _ACTION, f"Deleted the site {name}") as decision:
        site = _require(Sites(catalogue), name)
        if site.photos or not site.id:
            raise PiebaldError(f"{site.name} has {count(site.photos, 'photo')}; merge it into another site instead.")
        editing.delete(decision, "site", site.id)


def place_by_folder(catalogue: Catalogue, level: Level) -> None:
    """Each folder's name becomes the site of its photos. `level` is one of `site_folders.levels`."""
    photos = count(sum(map(len, level.values())), "photo")
    with decide(catalogue, _ACTION, f"Took the sites of {photos} from their folders") as decision:
        for name, photo_ids in level.items():
            columns = place_columns(catalogue, name)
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
    how: Reading | None = None,
    progress: Progress | None = None,
    *,
    quietly: bool = False,
) -> SitesImported:
    """Adds and updates by name. A blank cell changes nothing, and a period that the table lacks stays.

    `quietly` is for a person who has already seen how the table was read.
    """
    path, progress = Path(table).expanduser(), progress or Progress()
    read = read_sites(path, how or Reading())
    for line in () if quietly else read.remarks:
        progress.notice(line)
    outputs.note_imported(catalogue, [path])
    with decide(catalogue, _ACTION, f"Imported {count(len(read.sites), 'site')} from {path.name}") as decision:
        report = take_in(decision, read.sites, progress)
    unlisted = [each.name for each in Sites(catalogue) if each.photos and not each.position]
    if unlisted and any(each.position for each in read.sites):
        progress.notice(
            f"{count(len(unlisted), 'site')} with photos still lack{'s' * (len(unlisted) == 1)} a position: "
            f"{', '.join(unlisted[:8])}. If {path.name} spells one differently, merge the two on the Sites screen."
        )
    return report


def take_in(decision: Decision, stated: Sequence[Site], progress: Progress) -> SitesImported:
    """What a table or a package says of its sites, as part of an open decision."""
    catalogue, report = decision.catalogue, SitesImported()
    sites, added = Sites(catalogue), Neighbourhood[Site]()
    for row in stated:
        given, before = (
            _checked(replace(row, name=row.name or name_for(row.position or Position(0, 0)))),
            catalogue.revision,
        )
        site = sites.named(given.name)
        if not site and not row.name and row.position:
            site = sites.near(row.position) or added.nearest(row.position)
        site_id = _stored(decision, site or given)
        if given.position and _takes_position(site, given.name, given.position, progress):
            decision.update("site", site_id, **_columns(given.position))
        if given.position and not site:
            added.add(given.position, replace(given, id=site_id, is_surveyed=True))
        if site:
            _tell_of_overlaps(site, given, progress)
        notes = decision.require("site", site_id)["notes"]
        decision.update("site", site_id, notes=fields.joined([notes, given.notes], "\n"))
        for period in given.periods:
            _put_period(decision, site_id, period)
        report.periods += len(given.periods)
        report.added += not site
        report.updated += bool(site) and catalogue.revision > before
        report.unchanged += catalogue.revision == before
    return report


def _takes_position(site: Site | None, name: str, position: Position, progress: Progress) -> bool:
    """The old row of a site that was merged away must not move the site that stayed."""
    if not site or not site.position:
        return True
    apart, takes = metres_between(site.position, position), folded(name) == folded(site.name) or not site.is_surveyed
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
    had, listed = ({(each.camera, each.first_day) for each in one.periods} for one in (site, given))
    new = [each for each in given.periods if (each.camera, each.first_day) not in had]
    for old in (each for each in site.periods if (each.camera, each.first_day) not in listed):
        ends = ((each, min(each.last_day or date.max, old.last_day or date.max)) for each in new)
        if any(each.camera == old.camera and max(each.first_day, old.first_day) < end for each, end in ends):
            progress.notice(
                f"{site.name} also keeps its period from {old.first_day}, which overlaps a new one; "
                "if that was wrong, delete it on the Sites screen."
            )


def _require(sites: Sites, name: str) -> Site:
    if site := sites.named(name):
        return site
    raise PiebaldError(f"There is no site called {name}.")


def _refuse_taken(sites: Sites, name: str, but: Site | None = None) -> None:
    if (other := sites.named(name)) and other != but and folded(other.name) == folded(name):
        raise PiebaldError(f"There is already a site called {other.name}; merge the two if they are one.")


def _checked(site: Site) -> Site:
    name = " ".join(unicodedata.normalize("NFC", site.name).split())
    if not 0 < len(name) <= limits.CHARACTERS_PER_NAME:
        raise PiebaldError(f"A site needs a name of at most {limits.CHARACTERS_PER_NAME} characters.")
    if site.position and not (abs(site.position[0]) <= 90 and abs(site.position[1]) <= 180):
        raise PiebaldError(f"The latitude of {name} must lie within ±90°, and its longitude within ±180°.")
    for period in site.periods:
        for moment in filter(None, (period.started_at or "?", period.ended_at)):
            if not LocalTime.from_iso(moment) or moment[4:5] != "-":
                raise PiebaldError(f"A camera period of {name} needs dates such as 2025-03-31, and “{moment}” is not.")
        if not period.covers(period.first_day):
            raise PiebaldError(f"A camera period of {name} ends on {period.last_day}, before it starts.")
    return replace(site, name=name)


def _columns(position: Position | None) -> dict[str, float | None]:
    return {"latitude": position[0] if position else None, "longitude": position[1] if position else None}


def _stored(decision: Decision, site: Site) -> int:
    existing = site.id or next(iter(decision.ids("site", name=site.name)), None)
    return existing or decision.insert("site", name=site.name, **_columns(None if site.is_named else site.position))


def _remember_names(decision: Decision, site_id: int, names: Sequence[str]) -> None:
    row = decision.require("site", site_id)
    others = fields.joined([row["other_names"], *names], "\n", frozenset({row["name"]}))
    decision.update("site", site_id, other_names=others)


def _gather(decision: Decision, site_id: int, photo_ids: Sequence[int]) -> None:
    name = decision.require("site", site_id)["name"]
    for photo_id in photo_ids:
        decision.update("photo", photo_id, site_id=site_id, location=name)


def _put_period(decision: Decision, site_id: int, period: Period) -> None:
    key = {"site_id": site_id, "camera": period.camera, "started_at": period.started_at}
    if period.ended_at or not decision.ids("camera_period", **key):
        editing.set_keyed(decision, "camera_period", key, {"ended_at": period.ended_at})


def _set_periods(decision: Decision, site_id: int, periods: Sequence[Period]) -> None:
    wanted = {(each.camera, each.started_at): each.ended_at for each in distinct_periods(periods)}
    for period_id in decision.ids("camera_period", site_id=site_id):
        row = decision.require("camera_period", period_id)
        if (row["camera"], row["started_at"]) not in wanted:
            decision.delete("camera_period", period_id)
    for (camera, started_at), ended_at in wanted.items():
        key = {"site_id": site_id, "camera": camera, "started_at": started_at}
        editing.set_keyed(decision, "camera_period", key, {"ended_at": ended_at})
