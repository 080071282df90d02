"""The capture file and the trap file of the R package secr, for cameras as proximity detectors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from piebald.catalogue.fields import plain_sex
from piebald.catalogue.positions import Position, east_and_north, metres_between, middle_of, position_of
from piebald.exchange.formats.capture_history import dated_survey
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.outgoing import Export, UniqueNames
from piebald.files import write_atomically
from piebald.study.occasions import Occasions, histories, sessions, usage
from piebald.study.survey import Survey
from piebald.wording import count

_NO_CAPTURES = "NONE"
"""In place of an animal, secr's mark of a session in which none was seen."""
_FAR_METRES = 1000
"""A GPS fix is seldom this wrong."""
_UTM_LATITUDES = (-80, 84)
_UTM_REACH = 9
"""Degrees of longitude from the middle site. Farther out, one zone's metres are off by a percent or more."""


@dataclass(frozen=True)
class _Session:
    occasions: Occasions
    detections: list[tuple[int, int, str]]
    """Occasion, animal and site, each once."""
    photos: int

    @property
    def name(self) -> str:
        return str(self.occasions.first)


def write_secr(export: Export) -> int:
    survey, span = dated_survey(export)
    visited = {each.site for each, day in survey.dated if day >= span[0]}
    why_not = _why_no_traps(survey, visited)
    if not why_not and (lost := sum(not each.site and day >= span[0] for each, day in survey.dated)):
        export.progress.notice(f"Left out for want of a site: {count(lost, 'photo')}.")
    found = [
        _session(survey, Occasions(*days, export.occasion_days), keep_unplaced=bool(why_not))
        for days in sessions(survey, span, export.sessions)
    ]
    for each in found:
        export.progress.notice(f"Session {each.name}: " * (len(found) > 1) + f"{each.occasions}.")
    detectors = _detectors([*survey.sites, ""], export.locations)
    has_sex = _write_captures(export.out, survey, found, detectors)
    if why_not:
        old = _beside(export.final)
        export.progress.notice(
            f"There is no trap file, because {why_not}. Give positions on the Sites screen, or import a table of sites."
            + f" The {old.name} that lies there is from before, and may not fit." * old.exists()
        )
    else:
        traps = _write_traps(export, survey, found, detectors, visited)
        files = ", ".join(f'"{each.name}"' for each in traps)
        export.progress.notice(
            f'In R: read.capthist("{export.final.name}", {f"c({files})" if len(traps) > 1 else files}, '
            + 'detector = "proximity"'
            + ', covnames = "sex"' * has_sex
            + f", noccasions = c({', '.join(str(len(each.occasions)) for each in found)}))"
        )
    return sum(each.photos for each in found)


def _why_no_traps(survey: Survey, visited: set[str]) -> str:
    if not visited - {""}:
        return "no photo has a site with a position"
    lacking = [name for name, site in survey.sites.items() if name in visited and not site.position]
    names = ", ".join(lacking[:8]) + ", …" * (len(lacking) > 8)
    return f"{count(len(lacking), 'site has', 'sites have')} no position ({names})" if lacking else ""


def _session(survey: Survey, occasions: Occasions, *, keep_unplaced: bool) -> _Session:
    seen = [
        (occasion, animal, each.site)
        for animal, hers in histories(survey, occasions).seen.items()
        for occasion, captures in hers.items()
        for each in captures
        if each.site or keep_unplaced
    ]
    return _Session(occasions, sorted(dict.fromkeys(seen), key=lambda each: each[0]), len(seen))


def _write_captures(path: Path, survey: Survey, found: Sequence[_Session], detectors: Mapping[str, str]) -> bool:
    """Returns whether it has a column for sex. That is spelt out, because R reads a column of F as FALSE."""
    sexes = {key: plain_sex(each.sex).casefold() for key, each in survey.animals.items()}
    sexes = {key: sex for key, sex in sexes.items() if sex in ("female", "male")}
    has_sex = any(animal in sexes for each in found for _, animal, _ in each.detections)
    names = UniqueNames(_one_word)
    rows: list[tuple[object, ...]] = [("# Session", "ID", "Occasion", "Detector", "Sex")]
    for session in found:
        rows += [
            (session.name, names.of(key, survey.animals[key].name), occasion + 1, detectors[site], sexes.get(key, "NA"))
            for occasion, key, site in session.detections
        ] or [(session.name, _NO_CAPTURES, len(session.occasions), 0, "NA")]
    _write(path, (row[: 4 + has_sex] for row in rows))
    return has_sex


def _write_traps(
    export: Export, survey: Survey, found: Sequence[_Session], detectors: Mapping[str, str], visited: set[str]
) -> list[Path]:
    """Returns those to give to secr: with several sessions, each needs its own for its usage."""
    ran = {name for name, _, _ in survey.running}
    sites = [each for each in survey.sites.values() if each.name in visited | ran or not each.periods]
    if idle := [each.name for each in sites if not each.position]:
        export.progress.notice(f"Left out of the trap file for want of a position: {', '.join(idle[:8])}.")
    if spread := _spread_out(survey):
        export.progress.notice(
            f"Each site is one detector, but by their GPS some photos of {', '.join(spread[:8])} were taken over "
            f"{_FAR_METRES:,} m from it. Check the position, or give each camera's photos a place of their own."
        )
    metres, frame = _projected({e.name: e.position for e in sites if e.position}, locations=export.locations)

    def write(path: Path, session: _Session | None) -> Path:
        used = _usage(export, survey, session, list(metres)) if session else {}
        heading = ("# Detector X Y", *["Usage"] * bool(used), f"({frame})")
        rows = ((detectors[n], f"{x:.1f}", f"{y:.1f}", *[used.get(n)] * bool(used)) for n, (x, y) in metres.items())
        _write(path, chain([heading], rows))
        return path

    if not ran:
        export.progress.notice("No site has a camera period, so the trap file has no usage: secr takes all as running.")
    elif assumed := [name for name in metres if not survey.sites[name].periods]:
        export.progress.notice(f"Taken as always running, for want of camera periods: {', '.join(assumed[:8])}.")
    if len(found) == 1 or not ran:
        return [write(_beside(export.out), found[0] if ran else None)]
    write(_beside(export.out), None)
    return [write(_beside(export.out, f"-{each.name}"), each) for each in found]


def _spread_out(survey: Survey) -> list[str]:
    """A place's name may be that of a whole park, and a table's position may have lost its sign."""
    fixes = {(each.site, position_of(*each.place[2:])) for each in survey.captures if each.site}
    placed = ((name, fix, survey.sites[name].position) for name, fix in fixes)
    return sorted({name for name, fix, at in placed if fix and at and metres_between(fix, at) > _FAR_METRES})


def _usage(export: Export, survey: Survey, session: _Session, names: Sequence[str]) -> dict[str, str]:
    """secr refuses a detection at a detector that was not in use, and a photo proves that it was."""
    used, every = usage(survey, session.occasions), range(len(session.occasions))
    odd = sorted({(site, at) for at, _, site in session.detections if at not in used.get(site, every)})
    for site, occasion in odd:
        used[site].add(occasion)
    if odd:
        examples = ", ".join(f"{site} on {session.occasions.start_of(occasion)}" for site, occasion in odd[:3])
        export.progress.notice(
            f"Check the periods and the clocks: on {count(len(odd), 'occasion')} an animal was seen outside the "
            f"camera's periods ({examples}). The camera counts as running then."
        )
    return {name: "".join(str(int(each in used.get(name, every))) for each in every) for name in names}


def _projected(positions: Mapping[str, Position], *, locations: bool) -> tuple[dict[str, tuple[float, float]], str]:
    """Metres east and north, and what they count from. All lie in the UTM zone of the middle site."""
    import utm

    middle, (south, north) = middle_of(list(positions.values())), _UTM_LATITUDES
    is_in_reach = all(
        south <= latitude <= north and abs((longitude - middle.longitude + 180) % 360 - 180) <= _UTM_REACH
        for latitude, longitude in positions.values()
    )
    if is_in_reach:
        zone, is_north = utm.latlon_to_zone_number(*middle), middle.latitude >= 0
        projected = (utm.from_latlon(*each, zone, force_northern=is_north) for each in positions.values())
        metres = {name: (float(x), float(y)) for name, (x, y, *_) in zip(positions, projected, strict=True)}
        frame = f"metres in UTM zone {zone}{'N' if is_north else 'S'}, EPSG:{(32600 if is_north else 32700) + zone}"
    else:
        metres = {name: east_and_north(each, middle) for name, each in positions.items()}
        frame = f"metres east and north of {middle}"
    if locations:
        return metres, frame
    west, south_edge = map(min, zip(*metres.values(), strict=True))
    return {name: (x - west, y - south_edge) for name, (x, y) in metres.items()}, "metres from an arbitrary origin"


def _detectors(names: Sequence[str], locations: bool) -> dict[str, str]:
    """secr's manual rules out an underscore in a detector's name."""
    given: dict[str, str] = {}
    taken = set()
    for place, name in enumerate(names, 1):
        stem = re.sub(r"(?<=.)_+", "-", _one_word(name) if locations else f"site{place}") if name else "unknown"
        word = stem = stem.replace("_", "x")
        number = 1
        while word.casefold() in taken:
            number += 1
            word = f"{stem}-{number}"
        given[name] = word
        taken.add(word.casefold())
    return given


def _one_word(text: str) -> str:
    """R would read a bare NA as a missing value, and a spreadsheet a leading = as a formula."""
    return f"{text}_" if text in ("NA", _NO_CAPTURES) else re.sub(r"""[\s,#"']|^[=+\-@]""", "_", text)


def _beside(captures: Path, session: str = "") -> Path:
    return captures.with_name(f"{captures.stem}-traps{session}.txt")


def _write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    write_atomically(path, "".join(" ".join(map(str, row)) + "\n" for row in rows).encode())


FORMAT = Format(
    "secr", "Capture and trap files for secr", ".txt", write_secr, options=("occasion_days", "start", "sessions")
)
