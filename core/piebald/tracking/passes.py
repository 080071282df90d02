"""One animal's way through the picture, and the few frames that are kept of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from piebald.photos.box import Box
from piebald.photos.stretch import Way
from piebald.photos.video import Frame

USUAL_FRAMES, MOST_FRAMES = 3, 6
"""More than the usual are kept only of an animal that shows itself from other sides."""
_CANDIDATES = 10
_REPEATS_ABOVE, _ANOTHER_VIEW_BELOW = 0.985, 0.55
_GOOD_ENOUGH, _GOOD_IF_CLEAR = 0.55, 0.35
"""Of the best frame's merit."""
_IF_DOUBTED = 0.2
_MINIATURE = 24


@dataclass(frozen=True)
class KeptFrame:
    frame: Frame
    box: Box
    """Relative."""
    side: str = ""
    """The flank that it shows, if it was walking across the picture on visible legs."""


@dataclass(frozen=True)
class Pass:
    way: Way
    frames: tuple[KeptFrame, ...]
    """In order of time."""

    @property
    def start_ms(self) -> int:
        return self.way[0][0]

    @property
    def end_ms(self) -> int:
        return self.way[-1][0]

    @property
    def prominence(self) -> float:
        """How much of the film it takes: large, long and near the middle, where a person who films keeps theirs."""
        times = np.array([ms for ms, _ in self.way])
        x, y, width, height = np.array([(box.x, box.y, box.width, box.height) for _, box in self.way]).T
        weight = width * height * (1 - np.hypot(x + width / 2 - 0.5, y + height / 2 - 0.5))
        return float(weight @ (np.diff(times, append=times[-1]) + 1))


@dataclass
class Candidate:
    frame: Frame
    box: Box
    clear: float
    """1 for a whole animal that nothing hides or touches; less for each such fault."""
    sureness: float
    sharpness: float
    miniature: np.ndarray
    heading: int
    """1 while it walks to the right, -1 to the left, and else 0."""
    is_doubted: bool = False
    """Later looks say that its box holds two animals, or a piece of one."""

    @property
    def clearness(self) -> float:
        return self.clear * (_IF_DOUBTED if self.is_doubted else 1)


def miniature_of(pixels: np.ndarray) -> np.ndarray:
    """Of unit length, so that the product of two is their correlation."""
    small = cv2.resize(pixels, (_MINIATURE, _MINIATURE), interpolation=cv2.INTER_AREA).mean(axis=2).ravel()
    return (small - small.mean()) / (np.linalg.norm(small - small.mean()) + 1e-6)


def thinned(candidates: list[Candidate]) -> list[Candidate]:
    """So that an animal which stays costs no more memory: the one goes that adds least to those that are better."""
    if len(candidates) <= _CANDIDATES:
        return candidates
    merits = _merits(candidates)
    order = np.argsort(-merits, kind="stable")
    adds = [
        merits[each] * _novelty(candidates[each], [candidates[n] for n in order[:rank]])
        for rank, each in enumerate(order)
    ]
    return [each for place, each in enumerate(candidates) if place != order[np.argmin(adds)]]


def best_of(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Whole, sharp, unhidden and different; in order of time."""
    merits = _merits(candidates)
    clearest = max(each.clearness for each in candidates)
    good = {
        place: merit
        for place, merit in enumerate(merits)
        if merit >= (_GOOD_IF_CLEAR if candidates[place].clearness >= 0.5 * clearest else _GOOD_ENOUGH) * merits.max()
    }
    chosen: list[Candidate] = []
    while good and len(chosen) < MOST_FRAMES:
        best = candidates[place := max(good, key=lambda each: good[each] * _novelty(candidates[each], chosen))]
        del good[place]
        likeness = _likeness(best, chosen)
        is_another_view = likeness < _ANOTHER_VIEW_BELOW and best.clearness >= 0.7 * clearest
        if is_another_view or (len(chosen) < USUAL_FRAMES and likeness < _REPEATS_ABOVE):
            chosen.append(best)
    return sorted(chosen, key=lambda each: each.frame.ms)


def _merits(candidates: Sequence[Candidate]) -> np.ndarray:
    clear, sureness, sharpness, area = np.array(
        [(each.clearness, each.sureness, each.sharpness, each.box.width * each.box.height) for each in candidates]
    ).T
    # A box much larger than the animal's usual one has taken in something else.
    usual = np.median(area[clear >= 0.7 * clear.max()])
    size = np.minimum(area / usual, 1) * np.minimum(1.1 * usual / area, 1) ** 4
    return clear * size * np.sqrt(np.maximum(sureness, 0.1) * (sharpness + 0.02))


def _likeness(candidate: Candidate, others: Sequence[Candidate]) -> float:
    return max((float(candidate.miniature @ other.miniature) for other in others), default=0.0)


def _novelty(candidate: Candidate, others: Sequence[Candidate]) -> float:
    return (1.01 - max(_likeness(candidate, others), 0)) ** 0.25
