"""The part of an animal's way through a recording that one kept frame stands for."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from piebald.photos.box import Box

Way = tuple[tuple[int, Box], ...]
"""Where an animal was, and when: milliseconds and relative boxes, in order."""


@dataclass(frozen=True)
class Stretch:
    recording: str
    """A clip's hash, with times on the clip's clock; or a camera, with Unix times."""
    number: int
    """Of the pass, from 1, in the order in which the animals came."""
    pass_ms: tuple[int, int]
    """When the whole pass starts and ends."""
    at_ms: int
    """Of the kept frame."""
    way: Way

    def columns(self) -> dict[str, Any]:
        return {"recording": self.recording, "at_ms": self.at_ms, **way_columns(self.way)}

    def overlaps(self, other: "Stretch") -> bool:
        """Whether they are of two passes that were in view at once."""
        (start, end), (other_start, other_end) = self.pass_ms, other.pass_ms
        is_another = self.recording == other.recording and self.number != other.number
        return is_another and start < other_end and other_start < end


def way_columns(way: Way) -> dict[str, Any]:
    steps = [[ms, *(round(each, 3) for each in (box.x, box.y, box.width, box.height))] for ms, box in way]
    return {"start_ms": way[0][0], "end_ms": way[-1][0], "way": json.dumps(steps, separators=(",", ":"))}


def way_from(text: str) -> Way:
    return tuple((int(ms), Box(x, y, width, height, relative=True)) for ms, x, y, width, height in json.loads(text))


def shared_out(way: Way, moments: Sequence[int]) -> list[Way]:
    """A part for each of these moments of the way, in order. Each ends where the next starts, so none leaves a gap."""
    times = [ms for ms, _ in way]
    places = [min(bisect_left(times, ms), len(way) - 1) for ms in moments]
    cuts = [0, *((before + after + 1) // 2 for before, after in pairwise(places)), len(way) - 1]
    return [way[start : end + 1] for start, end in pairwise(cuts)]


def box_at(way: Way, ms: int) -> Box | None:
    """Between two steps it moves evenly. None before the first and after the last."""
    if not way or not way[0][0] <= ms <= way[-1][0]:
        return None
    place = bisect_left([at for at, _ in way], ms)
    if way[place][0] == ms:
        return way[place][1]
    (start, first), (end, second) = way[place - 1 : place + 1]
    share = (ms - start) / (end - start)
    return Box(
        first.x + share * (second.x - first.x),
        first.y + share * (second.y - first.y),
        first.width + share * (second.width - first.width),
        first.height + share * (second.height - first.height),
        relative=True,
    )
