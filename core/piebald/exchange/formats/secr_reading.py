"""Reads the capture file and the trap file of the R package secr."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from piebald.errors import PiebaldError
from piebald.exchange.formats.capture_text import check_size, text_of
from piebald.study.estimators.sample import NO_SITE, Sample
from piebald.wording import count

_NO_CAPTURES = "NONE"
_OCCASION = re.compile(r"-?0*[1-9][0-9]{0,8}")
"""Negative where the animal was not released."""
_OCCASION_HEADING, _SESSION_HEADING = (re.compile(each, re.IGNORECASE) for each in ("occ(asion)?s?", "sess(ion)?"))
Row = tuple[int, list[str]]


@dataclass(frozen=True, eq=False)
class _Traps:
    path: Path
    places: dict[str, int]
    metres: np.ndarray
    usage: np.ndarray | None


def read_secr(captures: Path, traps: Path | None = None) -> dict[str, Sample]:
    """By session. A session's own trap file, named as Piebald's export names it, goes before `traps`."""
    sessions: defaultdict[str, list[Row]] = defaultdict(list)
    for line, cells in _captures(captures):
        if len(cells) < 4 or not _OCCASION.fullmatch(cells[2]) or not cells[1]:
            raise PiebaldError(f"{captures}, line {line}: it needs a session, animal, occasion (from 1) and detector.")
        sessions[cells[0]].append((line, cells))
    if not sessions:
        raise PiebaldError(
            f"{captures} is neither MARK's .inp nor secr's capture file, with a session, an animal, an occasion and a "
            "detector on each line."
        )
    own = _own_traps(traps, sessions) if traps else {}
    return {name: _sample(captures, rows, _traps(own[name]) if own else None) for name, rows in sessions.items()}


def _own_traps(given: Path, sessions: Collection[str]) -> dict[str, Path]:
    """`given` may itself be one session's."""
    beside = {each.name: each for each in given.parent.glob("*")} if len(sessions) > 1 else {}
    stem = min((given.stem.removesuffix(f"-{name}") for name in sessions), key=len)
    return {name: beside.get(f"{stem}-{name}{given.suffix}", given) for name in sessions}


def _captures(path: Path) -> list[Row]:
    above, rows = _rows(path, lambda cells: len(cells) > 3 and _number(cells[2]) is not None)
    if not rows:
        return []
    for line, cells in (each for each in above if len(each[1]) == len(rows[0][1])):
        headed = [place for place, each in enumerate(cells) if _OCCASION_HEADING.fullmatch(each)]
        if headed and (2 not in headed or _SESSION_HEADING.fullmatch(cells[1])):
            raise PiebaldError(
                f"{path}, line {line}: secr's columns are session, animal, occasion and detector, in that order, and "
                f"these are {', '.join(cells[:4])}."
            )
    # A line of the same session is a capture with a fault, and no title.
    return [each for each in above if len(each[1]) > 2 and each[1][0] == rows[0][1][0]] + rows


def _sample(path: Path, rows: list[Row], traps: _Traps | None) -> Sample:
    usage = traps.usage if traps else None
    occasions = max(abs(int(cells[2])) for _, cells in rows) if usage is None else usage.shape[1]
    animals: dict[str, int] = {}
    detections, removed = [], set()
    for line, (_, name, when, detector, *_) in rows:
        if name == _NO_CAPTURES:
            continue
        animal, occasion, site = animals.setdefault(name, len(animals)), abs(int(when)) - 1, NO_SITE
        if traps:
            if detector not in traps.places:
                raise PiebaldError(f"{path}, line {line}: there is no detector “{detector}” in {traps.path.name}.")
            site = traps.places[detector]
            if usage is not None and (occasion >= occasions or not usage[site, occasion]):
                raise PiebaldError(f"{path}, line {line}: “{detector}” was not in use on occasion {occasion + 1}.")
        detections.append((animal, occasion, site))
        if when.startswith("-"):
            removed.add(animal)
    check_size(path, max(len(animals), len(traps.places) if traps else 0), occasions)
    found, times = np.array(detections, int).reshape(-1, 3), np.arange(occasions, dtype=float)
    return Sample(found, times, traps.metres if traps else None, usage, frozenset(removed))


def _traps(path: Path) -> _Traps:
    places: dict[str, int] = {}
    metres, usage = [], []
    _, rows = _rows(path, lambda cells: len(cells) > 2 and _number(cells[1]) is not None)
    words = [" ".join(cells[3:]).partition("/")[0].split() for _, cells in rows]  # Covariates follow a slash.
    if all(len(each) == 1 and not each[0].strip("01") for each in words):  # A digit for each occasion, run together.
        words = [list(each[0]) for each in words]
    for (line, cells), used in zip(rows, words, strict=True):
        point = list(map(_number, cells[1:3]))
        if len(point) < 2 or None in point:
            raise PiebaldError(f"{path}, line {line}: it needs a detector, then its x and y in metres.")
        if cells[0] in places:
            raise PiebaldError(f"{path}, line {line}: the detector “{cells[0]}” is listed twice.")
        places[cells[0]] = len(places)
        metres.append(point)
        usage.append(_usage(path, line, used))
        if len(usage[-1]) != len(usage[0]):
            raise PiebaldError(
                f"{path}, line {line}: its usage is for {count(len(usage[-1]), 'occasion')}, and the first "
                f"detector's for {len(usage[0]):,}."
            )
    if not places:
        raise PiebaldError(f"{path} is not secr's trap file, with a detector and its x and y on each line.")
    points = np.array(metres, float)
    if (abs(points) <= 180).all() and 0 < np.ptp(points, axis=0).max() < 2:
        raise PiebaldError(f"{path} seems to be in degrees or kilometres; secr's x and y are in metres, as in UTM.")
    return _Traps(path, places, points, np.array(usage) if usage[0] else None)


def _usage(path: Path, line: int, words: list[str]) -> list[float]:
    numbers = [each for each in map(_number, words) if each is not None and each >= 0]
    if len(numbers) < len(words):
        raise PiebaldError(f"{path}, line {line}: usage must be numbers of 0 or more, and covariates follow a /.")
    return numbers


def _rows(path: Path, is_data: Callable[[list[str]], bool]) -> tuple[list[Row], list[Row]]:
    """Numbered, and without comments: the title and headings, and then all from the first that `is_data`."""
    lines = [(n, each.partition("#")[0].strip()) for n, each in enumerate(text_of(path).split("\n"), 1)]

    def split(separator: str) -> list[Row]:
        spaced = (each.replace("\t", " ") if separator == " " else each for _, each in lines)
        cells = (next(csv.reader([each], delimiter=separator, skipinitialspace=True), []) for each in spaced)
        return _without_row_names(
            [(n, [e.strip() for e in row]) for (n, _), row in zip(lines, cells, strict=True) if any(row)]
        )

    try:
        rows = max(map(split, "\t;, "), key=lambda rows: sum(is_data(cells) for _, cells in rows))
    except csv.Error as error:
        raise PiebaldError(f"{path} is not a readable table: {error}.") from error
    first = next((place for place, (_, cells) in enumerate(rows) if is_data(cells)), len(rows))
    return rows[:first], rows[first:]


def _without_row_names(rows: list[Row]) -> list[Row]:
    """R's write.csv numbers the rows, under an empty heading. A trap file of R's has its detectors' names there."""
    heading = rows[0][1] if rows else []
    if len(heading) > 3 and not heading[0] and heading[1].casefold() != "x" and _number(heading[2]) is None:
        return [(line, cells[1:]) for line, cells in rows if len(cells) > 1]
    return rows


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
