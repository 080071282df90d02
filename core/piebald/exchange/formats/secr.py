"""The capture file and the trap file of the R package secr, for cameras as proximity detectors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from piebald.catalogue.fields import plain_sex
from piebald.catalogue.places.positions import metres_between, position_of
from piebald.errors import PiebaldError
from piebald.exchange.formats.capture_history import dated_survey, in_r
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.options import SCHEDULE_OPTIONS
from piebald.exchange.formats.outgoing import Export, UniqueNames
from piebald.files import write_atomically
from piebald.study.effort import effort, seen_without_effort
from piebald.study.occasions import Occasions, Span, day_of, histories, occasions_over, sessions
from piebald.study.plane import Plane, plane_of
from piebald.study.survey import Survey
from piebald.wording import count

_NO_CAPTURES = "NONE"
"""secr takes an animal of this name for the mark of an empty session."""
_FAR_METRES = 1000
"""A GPS fix is seldom this wrong."""


@dataclass(frozen=True)
class _Session:
    occasions: Occasions
    detections: list[tuple[int, int, str]]
    """Occasion, animal and site, each once."""
    photos: int
    usage: dict[str, np.ndarray]
    """Of each detector on each occasion; empty where nothing is known of it."""

    @property
    def name(self) -> str:
        return str(self.occasions.first)

    @property
    def is_binary(self) -> bool:
        return all(np.isin(each, (0, 1)).all() for each in self.usage.values())


def write_secr(export: Export) -> int:
    (survey, span), schedule = dated_survey(export), export.schedule
    places = [each.site for each in survey.captures if each.at and day_of(each.at, schedule.hour) >= span[0]]
    visited = set(places)
    listed = visited | {name for name, _, _ in survey.running}
    sites = [each for each in survey.sites.values() if each.name in listed or not each.periods]
    plane = plane_of(sites, locations=export.locations)
    why_not = _why_no_traps(survey, visited, plane)
    if not why_not and (lost := places.count("")):
        export.progress.notice(f"Left out for want of a site: {count(lost, 'photo')}.")
    found = _sessions(export, survey, span, [] if why_not else list(plane.metres))
    detectors = _detectors([*survey.sites, ""], export.locations)
    has_sex = _write_captures(export.out, survey, found, detectors)
    if why_not:
        old = _beside(export.final)
        export.progress.notice(
            f"There is no trap file, because {why_not}. Give positions on the Sites screen, or import a table of sites."
            + f" The {old.name} that lies there is from before, and may not fit." * old.exists()
        )
    else:
        if idle := [each.name for each in sites if each.name not in plane.metres]:
            export.progress.notice(f"Left out of the trap file for want of a position: {', '.join(idle[:8])}.")
        traps = _write_traps(export, survey, found, detectors, plane)
        if has_sex and len(found) > 1:
            export.progress.notice("If secr warns that the sessions' levels of sex differ, call shareFactorLevels().")
        export.progress.notice(
            f"In R: read.capthist({in_r(export.final.name)}, {in_r(*(each.name for each in traps))}, "
            + 'detector = "proximity"'
            + ', covnames = "sex"' * has_sex
            + ", binary.usage = FALSE" * (not all(each.is_binary for each in found))
            + f", noccasions = c({', '.join(str(len(each.occasions)) for each in found)}))"
        )
    return sum(each.photos for each in found)


def _why_no_traps(survey: Survey, visited: set[str], plane: Plane) -> str:
    if not visited - {""}:
        return "no photo has a site with a position"
    lacking = [name for name in survey.sites if name in visited and name not in plane.metres]
    names = ", ".join(lacking[:8]) + ", …" * (len(lacking) > 8)
    if lacking and all(survey.sites[name].is_placed for name in lacking):
        return f"some sites are given in degrees and others in metres with no UTM zone ({names})"
    return f"{count(len(lacking), 'site has', 'sites have')} no position ({names})" if lacking else ""


def _sessions(export: Export, survey: Survey, span: Span, traps: Sequence[str]) -> list[_Session]:
    """secr's `verify` refuses a session without captures."""
    schedule, found = export.schedule, []
    spans = sessions(survey, span, export.sessions, schedule)
    for days in spans:
        whole = occasions_over(survey, schedule, days)
        session = _session(survey, whole, traps)
        if not session.detections:
            export.progress.notice(f"Left out {days[0]} to {days[1]}: secr refuses a session without captures.")
            continue
        found.append(session)
        said = f"Session {session.name}: " * (len(spans) > 1) + f"{whole}."
        if idle := len(whole) - len(session.occasions):
            said += (
                f" Left out {count(idle, 'occasion')} on which no camera ran, since secr refuses those; "
                f"the other {len(session.occasions):,} are numbered without a gap."
            )
        export.progress.notice(said)
    if not found:
        raise PiebaldError("No confirmed photo falls on an occasion, so nothing was exported.")
    return found


def _session(survey: Survey, occasions: Occasions, traps: Sequence[str]) -> _Session:
    usage = {}
    if traps and (survey.running or occasions.unit != "days" or any(survey.sites[each].outages for each in traps)):
        shares = effort(survey, occasions)
        if len(used := np.flatnonzero(sum(shares[each] for each in traps))):
            occasions, usage = occasions.only(used.tolist()), {each: shares[each][used] for each in traps}
    seen = [
        (occasion, animal, each.site)
        for animal, hers in histories(survey, occasions).seen.items()
        for occasion, captures in hers.items()
        for each in captures
        if each.site or not traps
    ]
    return _Session(occasions, sorted(dict.fromkeys(seen), key=lambda each: each[0]), len(seen), usage)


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
        ]
    _write(path, (row[: 4 + has_sex] for row in rows))
    return has_sex


def _write_traps(
    export: Export, survey: Survey, found: Sequence[_Session], detectors: Mapping[str, str], plane: Plane
) -> list[Path]:
    """Returns those to give to secr: with several sessions, each needs its own for its usage."""
    if spread := _spread_out(survey):
        export.progress.notice(
            f"Each site is one detector, but by their GPS some photos of {', '.join(spread[:8])} were taken over "
            f"{_FAR_METRES:,} m from it. Check the position, or give each camera's photos a place of their own."
        )
    if not survey.running:
        export.progress.notice("No site has a camera period, so secr takes all as running from first to last.")
    elif assumed := [name for name in plane.metres if not survey.sites[name].periods]:
        export.progress.notice(f"Taken as always running, for want of camera periods: {', '.join(assumed[:8])}.")
    if odd := [
        (site, e.occasions.start_of(at)) for e in found for site, at in seen_without_effort(survey, e.occasions)
    ]:
        examples = ", ".join(f"{site} on {day}" for site, day in odd[:3])
        export.progress.notice(
            f"Check the periods and the clocks: on {count(len(odd), 'occasion')} an animal was seen outside the "
            f"camera's periods ({examples}). The camera counts as running on the days of those photos."
        )
    is_binary = all(each.is_binary for each in found)  # One argument of read.capthist holds for all its files.

    def write(path: Path, usage: Mapping[str, np.ndarray]) -> Path:
        used = {name: [("" if is_binary else " ").join(map(_share, shares))] for name, shares in usage.items()}
        heading = ("# Detector X Y", *["Usage"] * bool(used), f"({plane.frame})")
        rows = ((detectors[n], f"{x:.1f}", f"{y:.1f}", *used.get(n, ())) for n, (x, y) in plane.metres.items())
        _write(path, chain([heading], rows))
        return path

    if len(found) == 1 or not found[0].usage:
        return [write(_beside(export.out), found[0].usage)]
    write(_beside(export.out), {})
    return [write(_beside(export.out, f"-{each.name}"), each.usage) for each in found]


def _share(share: float) -> str:
    """By significant figures, so that a little effort never becomes none."""
    return np.format_float_positional(share, precision=4, fractional=False, trim="-")


def _spread_out(survey: Survey) -> list[str]:
    """A place's name may be that of a whole park, and a table's position may have lost its sign."""
    fixes = {(each.site, position_of(*each.place[2:])) for each in survey.captures if each.site}
    placed = ((name, fix, survey.sites[name].position) for name, fix in fixes)
    return sorted({name for name, fix, at in placed if fix and at and metres_between(fix, at) > _FAR_METRES})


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
    """read.capthist splits a file at commas if its name ends in .csv."""
    separator = "," if path.suffix.lower() == ".csv" else " "
    write_atomically(path, "".join(separator.join(map(str, row)) + "\n" for row in rows).encode())


FORMAT = Format(
    "secr",
    "Capture and trap files for secr",
    ".txt",
    write_secr,
    options=(*SCHEDULE_OPTIONS, "sessions"),
    is_for_studies=True,
)
