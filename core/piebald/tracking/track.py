"""One animal while it is followed."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from piebald.features.bodies import box_around, depth_in
from piebald.photos.box import Box
from piebald.photos.quality import sharpness
from piebald.photos.stretch import Way
from piebald.photos.video import Frame
from piebald.tracking.motion import Step
from piebald.tracking.passes import Candidate, KeptFrame, Pass, best_of, miniature_of, thinned

BESIDE_WITHIN = 0.6
"""Of the root of the larger animal's area."""
_CELLS = 600
_LEARNS, _FORGETS_PER_GIRTH, _FORGETS_ANYWAY = 0.45, 0.3, 0.1
"""Forgetting goes mostly by the way walked, so that a rail hides as little of a slow animal as of a swift one."""
_LONGEST_WAY = 400
_WALKS_FROM = 0.1
"""Of its own length in a second."""
_LEGS_FROM, _ARCH_FROM = 1.3, 0.15
"""An animal is seen from the side if its lower part moves this much more freely than its upper, and has an
arch between the legs that is this share of its length.
"""
_CUT_OFF, _IN_PIECES, _TOUCHED = 0.3, 0.5, 0.9
"""What is left of a frame's merit for each of these faults."""
_AS_EXPECTED_AT_FIRST, _KEEPS_ITS_SHAPE = 0.69, 0.7
"""The intersection over union of where it is and where it was expected."""
_LOOK_AFTER = 0.3
"""Of the root of its area, moved."""
_PER_SHARE_BARRED = 10
_BROKEN_BELOW = 0.3


@dataclass(frozen=True)
class Look:
    """A frame that was searched for animals."""

    frame: Frame
    pixels: np.ndarray
    """Of the part that is watched."""
    odds: np.ndarray

    @cached_property
    def _colours(self) -> np.ndarray:
        """Each cell's colour, as one of 64, in a light that is evened out."""
        small = cv2.resize(self.pixels, self.odds.shape[::-1], interpolation=cv2.INTER_NEAREST)
        levels = np.minimum(np.sqrt(small / (np.median(small[::4, ::4]) + 1)) * 2.4, 3).astype(np.uint8)
        return levels @ np.array([16, 4, 1], np.uint8)

    def coat(self, mask: np.ndarray) -> np.ndarray:
        """Of unit length, so that the product of two says how alike their colours are."""
        depth = depth_in(mask)
        counts = np.bincount(self._colours[depth >= 0.3 * depth.max()], minlength=64)
        return np.sqrt(counts / counts.sum())

    def cut(self, box: Box) -> np.ndarray:
        rows, columns = self.pixels.shape[:2]
        return self.pixels[
            int(box.y * rows) : int((box.y + box.height) * rows) + 1,
            int(box.x * columns) : int((box.x + box.width) * columns) + 1,
        ]


class Track:
    def __init__(self, look: Look, mask: np.ndarray, *, beside: float) -> None:
        self.body = mask.astype(np.float32)
        """How often each cell was this animal lately. It moves along with the animal, so what belongs to the animal
        stays in it, such as the gap to its neighbour, while a rail that it walks behind leaves no mark."""
        self.last_mask = mask
        self.first_seen = np.argwhere(mask).mean(axis=0)[::-1]
        """Where the part of it that was seen first is now."""
        self.coat = look.coat(mask)
        self.area = float(mask.sum())
        """When it was last seen by itself."""
        self.way: list[tuple[int, Box]] = []
        self.candidates: list[Candidate] = []
        self.looks = self.misses = 0
        self.looks_whole = 0
        """In one piece, by itself, and clear of the picture's edges."""
        self.peak = self.largest = 0.0
        self.beside = beside
        """The area of the largest animal next to which it was first seen; 0 once it has been away from all."""
        self.velocity = np.zeros(2)
        """Cells in a millisecond."""
        self.is_broken = False
        """What it showed did not go on into the next frame, as at a cut in the film."""
        self._cells = np.zeros((0, 2), int)
        self._moved, self._walked, self._walked_ms = np.zeros(2), np.zeros(2), 0
        self._freedom = np.zeros(2)
        """How much its upper and its lower part have moved against the whole."""
        self._looks_on_legs = 0
        self._as_expected = _AS_EXPECTED_AT_FIRST
        self._barred = 0.0
        """The share of it that is behind something."""
        self._unseen = np.zeros(mask.shape, bool)

    @property
    def mask(self) -> np.ndarray:
        return self.body > 0.4

    @property
    def last_ms(self) -> int:
        return self.way[-1][0]

    @property
    def has_left(self) -> bool:
        return _edges_touched(self.last_mask) > 0 and self.mask.sum() < 0.2 * self.area

    @property
    def is_walking(self) -> bool:
        return bool(np.hypot(*self._walked) > _WALKS_FROM * np.sqrt(self.area) * self._walked_ms / 1000)

    @property
    def needs_a_look(self) -> bool:
        """One that keeps its shape is followed well enough by flow alone, for a short way."""
        return self._as_expected < _KEEPS_ITS_SHAPE or np.hypot(*self._moved) > _LOOK_AFTER * np.sqrt(self.largest)

    def follow(self, step: Step, ground: np.ndarray) -> None:
        """`ground` is how far the scene itself moved. An animal that is hidden goes on as it went."""
        cells = (self._cells + self._moved).round().astype(int)
        cells = cells[((cells >= 0) & (cells < self.body.shape[::-1])).all(axis=1)]
        if len(cells) >= 10 and not self.misses:
            moves = step.moves(cells)
            self.velocity = step.shift(cells) / step.ms
            self.is_broken |= step.sameness(cells) < _BROKEN_BELOW
            self._barred = step.fixed_share(cells, self.velocity * step.ms, ground)
            freedom = np.abs(moves - self.velocity * step.ms).sum(axis=1)
            upper, lower = np.quantile(cells[:, 1], [0.3, 0.8])
            self._freedom += freedom[cells[:, 1] <= upper].mean(), freedom[cells[:, 1] >= lower].mean()
        self._moved += self.velocity * step.ms
        self._walked += self.velocity * step.ms - ground
        self._walked_ms += step.ms

    def arrive(self) -> None:
        """Bring `body` to where the animal should be by now."""
        shift = np.column_stack([np.eye(2), self._moved])
        body = cv2.warpAffine(self.body, shift, self.body.shape[::-1], flags=cv2.INTER_NEAREST, borderValue=-1)
        self._unseen, self.body = body < 0, np.maximum(body, 0)
        self.first_seen += self._moved
        self._cells, self._moved = self._cells + self._moved, np.zeros(2)

    def reach(self) -> np.ndarray:
        """Where it may be, if it cannot be told from a neighbour."""
        return depth_in(~(self.mask | self._unseen)) <= 0.25 * np.sqrt(self.area)

    def body_with(self, mask: np.ndarray, *, is_shared: bool = False) -> np.ndarray:
        """What `body` becomes if the animal is seen there."""
        expected = self.mask
        # An animal that turns gains as much as it loses. One that only loses is partly hidden.
        reshaped = min((mask & ~expected & ~self._unseen).sum() / ((expected & ~mask).sum() + 1), 1)
        forgets = _LEARNS * reshaped**2 + _FORGETS_PER_GIRTH * np.hypot(*self._walked) / np.sqrt(self.area)
        forgets += _FORGETS_ANYWAY * self.is_walking
        rate = np.where(mask, _LEARNS, min(forgets, _LEARNS) * (0.5 if is_shared else 1))
        return np.where(self._unseen, mask, self.body + rate * (mask - self.body)).astype(np.float32)

    def seen(self, look: Look, mask: np.ndarray, others: np.ndarray, *, pieces: int, is_shared: bool) -> None:
        """`others` is where other animals are, or should be."""
        box, expected, known = box_around(mask), self.mask, mask & ~self._unseen
        if self.looks:
            self._as_expected = (known & expected).sum() / max((known | expected).sum(), 1)
        clear = _CUT_OFF ** _edges_touched(mask) * _IN_PIECES ** (pieces > 1) * _TOUCHED**is_shared
        clear *= _TOUCHED ** bool(others[cv2.dilate(mask.astype(np.uint8), None) > 0].any())
        clear *= ((1 - _share_in(box, others)) * max(self._as_expected, 0.3)) ** 2
        clear *= max(1 - _PER_SHARE_BARRED * self._barred, _IN_PIECES)
        pixels = look.cut(box)
        sureness = float(look.odds[mask].mean())
        candidate = Candidate(
            look.frame, box, clear, sureness, sharpness(pixels), miniature_of(pixels), self._heading(mask)
        )
        self.candidates = thinned([*self.candidates, candidate])
        self.looks_whole += pieces == 1 and not is_shared and not _edges_touched(mask)
        self._looks_on_legs += _stands_on_legs(mask)
        self.body, self.last_mask = self.body_with(mask, is_shared=is_shared), mask
        if not is_shared:
            self.area = float(max(mask.sum(), self.mask.sum()))
            coat = 0.7 * self.coat + 0.3 * look.coat(mask)
            self.coat = coat / np.linalg.norm(coat)
        depth = depth_in(mask)
        cells = np.argwhere((depth >= 0.25 * depth.max()) & ~others)[:, ::-1]
        self._cells = cells[np.linspace(0, len(cells) - 1, min(len(cells), _CELLS)).astype(int)]
        self._walked, self._walked_ms = np.zeros(2), 0
        self.looks, self.misses, self.peak = self.looks + 1, 0, max(self.peak, float(look.odds[mask].max()))
        self.is_broken, self.largest = False, max(self.largest, mask.sum())
        if self.beside and not others[depth_in(~mask) <= BESIDE_WITHIN * np.sqrt(self.beside)].any():
            self.beside = 0
        self.goes_by(look.frame.ms, box)

    def goes_by(self, ms: int, box: Box) -> None:
        if len(self.way) > 1 and self.way[-2][1] == self.way[-1][1] == box:
            self.way.pop()
        elif len(self.way) >= _LONGEST_WAY:
            self.way = self.way[::2]
        self.way.append((ms, box))

    def keep_only(self, part: np.ndarray) -> None:
        """It was two animals, so the frames in which its box was too large for this one showed both."""
        own = box_around(part)
        self.body *= cv2.dilate(part.astype(np.uint8), None)
        for each in self.candidates:
            each.is_doubted |= each.box.width * each.box.height > 1.4 * own.width * own.height

    def take_in(self, other: "Track") -> None:
        """They were two pieces of one animal, so the frames of that time show only a piece."""
        since = max(self.way[0][0], other.way[0][0])
        self.candidates += [each for each in other.candidates if each.frame.ms < since]
        for each in self.candidates:
            each.is_doubted = each.frame.ms >= since
        self.way = sorted((dict(other.way) | dict(self.way)).items())
        self.body, self.area = np.maximum(self.body, other.body), self.area + other.area

    def as_pass(self, region: Box) -> Pass:
        """`region` is the part of the picture that is watched."""
        has_legs = bool(self._freedom[1] > _LEGS_FROM * self._freedom[0] and self._looks_on_legs > self.looks / 3)
        frames = (
            KeptFrame(each.frame, each.box.placed_in(region), ("", "right", "left")[each.heading * has_legs])
            for each in best_of(self.candidates)
        )
        way: Way = tuple((ms, box.placed_in(region)) for ms, box in self.way)
        return Pass(way, tuple(frames))

    def _heading(self, mask: np.ndarray) -> int:
        _, _, width, height = cv2.boundingRect(mask.astype(np.uint8))
        across, down = self._walked
        is_side_on = self.is_walking and abs(across) > 3 * abs(down) and width > 1.25 * height
        return int(np.sign(across)) if is_side_on else 0


def _edges_touched(mask: np.ndarray) -> float:
    """Each edge of the picture counts in full once it cuts through half of the animal."""
    _, _, width, height = cv2.boundingRect(mask.astype(np.uint8))
    edges = (mask[0], width), (mask[-1], width), (mask[:, 0], height), (mask[:, -1], height)
    return sum(min(2 * edge.sum() / length, 1) for edge, length in edges)


def _stands_on_legs(mask: np.ndarray) -> bool:
    """Whether its outline has an arch below, and none above."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    rows = mask[y : y + height, x : x + width]
    gaps = np.array([(~np.trim_zeros(row)).sum() for row in rows]) / width
    return bool(gaps[2 * height // 3 :].max() > _ARCH_FROM > gaps[height // 6 : height // 2 + 1].max())


def _share_in(box: Box, mask: np.ndarray) -> float:
    rows, columns = mask.shape
    top, left = round(box.y * rows), round(box.x * columns)
    return float(mask[top : top + round(box.height * rows), left : left + round(box.width * columns)].mean())
