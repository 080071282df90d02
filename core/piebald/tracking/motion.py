"""What changed between two small grey pictures, and where it went."""

from dataclasses import dataclass

import cv2
import numpy as np

_LEAST_CHANGE = 5.0
"""Grey levels, after blurring."""
_TIMES_THE_NOISE = 5.0
_SMALLEST_STIR = 0.0008
"""Of the picture."""
_JOINED_WITHIN = np.ones((7, 7), np.uint8)
_HABIT_GAIN, _HABIT_HALF_LIFE_MS = 0.4, 60_000
_ENOUGH_CHANGED = 0.08
_FLAT_BELOW = 6.0
"""Grey levels. A coat with less contrast than this says nothing about whether it is still the same."""


class Changes:
    """Against the picture that was last looked at, so that slow changes add up."""

    def __init__(self, grey: np.ndarray, ms: int) -> None:
        self._before, self._ms = _smooth(grey), ms
        self._habit = np.zeros(grey.shape, np.float32)
        self._difference = np.zeros(grey.shape, np.float32)

    def stirs(self, grey: np.ndarray) -> list[np.ndarray]:
        """Masks of what has changed, the largest first. A change of light over the whole picture is none."""
        now = _smooth(grey)
        gain = np.median((self._before[::4, ::4] + 8) / (now[::4, ::4] + 8))
        self._difference = np.abs((now + 8) * gain - 8 - self._before)
        noise = np.median(self._difference[::4, ::4])
        limit = min(max(_LEAST_CHANGE, _TIMES_THE_NOISE * noise), 3 * _LEAST_CHANGE)
        changed = (self._difference > limit + self._habit).astype(np.uint8)
        least = _SMALLEST_STIR * changed.size
        if cv2.countNonZero(changed) < least:
            return []
        count, labels = cv2.connectedComponents(cv2.dilate(changed, _JOINED_WITHIN))
        sizes = np.bincount(labels[changed > 0], minlength=count)
        return [labels == each for each in np.argsort(-sizes)[:8] if sizes[each] >= least]

    def looked_at(self, grey: np.ndarray, ms: int, in_vain: list[np.ndarray]) -> None:
        """Where things stir `in_vain` again and again, as leaves and clocks do, it takes more to count."""
        self._habit *= 0.5 ** (max(ms - self._ms, 0) / _HABIT_HALF_LIFE_MS)
        if in_vain:
            wanted = 1.3 * cv2.dilate(self._difference, _JOINED_WITHIN) * np.any(in_vain, axis=0)
            self._habit += _HABIT_GAIN * np.maximum(wanted - self._habit, 0)
        self._before, self._ms = _smooth(grey), ms


@dataclass(frozen=True)
class Step:
    """From one picture to the next."""

    before: np.ndarray
    after: np.ndarray
    flow: np.ndarray
    """(rows, columns, 2): where each cell of `before` went, across and down."""
    ms: int

    def moves(self, cells: np.ndarray) -> np.ndarray:
        """For (N, 2) columns and rows."""
        return self.flow[cells[:, 1], cells[:, 0]]

    def shift(self, cells: np.ndarray) -> np.ndarray:
        """How far these cells went, as one body. Flow lags on a plain coat, so those that changed speak for all."""
        at = cells[:, 1], cells[:, 0]
        changed = cv2.absdiff(self.before[at], self.after[at]).ravel() > 2 * _LEAST_CHANGE
        return np.median(self.moves(cells[changed] if changed.mean() > _ENOUGH_CHANGED else cells), axis=0)

    def fixed_share(self, cells: np.ndarray, shift: np.ndarray, ground: np.ndarray) -> float:
        """Of cells that should have gone by `shift`, those that stayed with the ground instead, as a rail does."""
        was = self.before[cells[:, 1], cells[:, 0]].astype(int)
        went, stayed = (np.abs(self._after_at(cells + each) - was) for each in (shift, ground))
        return float(((went > 5 * _LEAST_CHANGE) & (stayed < _LEAST_CHANGE)).mean())

    def sameness(self, cells: np.ndarray) -> float:
        """The correlation of what these cells showed with what lies where they went."""
        was, now = self.before[cells[:, 1], cells[:, 0]], self._after_at(cells + self.moves(cells))
        return float(np.corrcoef(was, now)[0, 1]) if min(was.std(), now.std()) > _FLAT_BELOW else 1.0

    def _after_at(self, places: np.ndarray) -> np.ndarray:
        cells = np.clip(places.round().astype(int), 0, np.array(self.after.shape[::-1]) - 1)
        return self.after[cells[:, 1], cells[:, 0]]


class Flow:
    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(1)

    def step(self, before: np.ndarray, after: np.ndarray, ms: int) -> Step:
        return Step(before, after, self._search.calc(before, after, None), ms)


def _smooth(grey: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
