"""Reads the capture file and the trap file of the R package secr."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

import numpy as np

from piebald.errors import PiebaldError
from piebald.exchange.formats.capture_text import check_size, text_of
from piebald.study.estimators.sample import NO_SITE, Sample
from piebald.wording import count

_NO_CAPTURES = "NONE"
_OCCASION = re.compile(r"-?0*[1-9][0-9]{0,8}")
"""Negative where the animal was not released."""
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
    for line, cells in _rows(captures, lambda cells: len(cells) > 3 and _number(cells[2]) is not None):
        if len(cells) < 4 or not _OCCASION.fullmatch(cells[2]) or not cells[1]:
            raise PiebaldError(f"{captures}, line {line}: it needs a session, animal, occasion (from 1) and detector.")
        sessions[cells[0]].append((line, cells))
    if not sessions:
        raise PiebaldError(
            f"{captures} is neither MARK's .inp nor secr's capture file, with a session, an animal, an occasion and a "
            "detector on each line."
        )
    beside = {each.name: each for each in traps.parent.glob("*")} if traps and len(sessions) > 1 else {}
    return {
        name: _sample(
            captures, rows, _traps(beside.get(f"{traps.stem}-{name}{traps.suffix}", traps)) if traps else None
        )
        for name, rows in sessions.items()
    }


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
    for line, cells in _rows(path, lambda cells: len(cells) > 2 and _number(cells[1]) is not None):
        point = list(map(_number, cells[1:3]))
        if len(point) < 2 or None in point:
            raise PiebaldError(f"{path}, line {line}: it needs a detector, then its x and y in metres.")
        if cells[0] in places:
            raise PiebaldError(f"{path}, line {line}: the detector “{cells[0]}” is listed twice.")
        places[cells[0]] = len(places)
        metres.append(point)
        usage.append(_usage(path, line, cells[3:]))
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


def _usage(path: Path, line: int, cells: list[str]) -> list[float]:
    """A digit for each occasion, run together, or a number for each. Covariates follow a slash."""
    words = " ".join(cells).partition("/")[0].split()
    if len(words) == 1 and words[0].isascii() and words[0].isdigit():
        return [float(each != "0") for each in words[0]]
    numbers = [each for each in map(_number, words) if each is not None and each >= 0]
    if len(numbers) < len(words):
        raise PiebaldError(f"{path}, line {line}: usage must be numbers of 0 or more, and covariates follow a /.")
    return numbers


def _rows(path: Path, is_data: Callable[[list[str]], bool]) -> list[Row]:
    """Numbered, without comments, and without the title and headings above the first that `is_data`."""
    lines = [(n, each.partition("#")[0].strip()) for n, each in enumerate(text_of(path).split("\n"), 1)]

    def split(separator: str) -> list[Row]:
        spaced = (each.replace("\t", " ") if separator == " " else each for _, each in lines)
        cells = (next(csv.reader([each], delimiter=separator, skipinitialspace=True), []) for each in spaced)
        return [(n, [e.strip() for e in row]) for (n, _), row in zip(lines, cells, strict=True) if any(row)]

    try:
        rows = max(map(split, "\t;, "), key=lambda rows: sum(is_data(cells) for _, cells in rows))
    except csv.Error as error:
        raise PiebaldError(f"{path} is not a readable table: {error}.") from error
    return list(dropwhile(lambda row: not is_data(row[1]), rows))


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
