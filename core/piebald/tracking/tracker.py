"""Frames in, passes out, with flat memory."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from piebald.photos.box import Box
from piebald.photos.video import Frame
from piebald.tracking.herd import Herd
from piebald.tracking.motion import Changes, Flow, Step
from piebald.tracking.passes import Pass
from piebald.tracking.search import AnimalMap, search
from piebald.tracking.track import Look, Track

WHOLE_PICTURE = Box(0, 0, 1, 1, relative=True)
_CELLS = 320 * 180
_STEP_MS, _LOOK_MS = 95, 295
_IDLE_STEP_MS, _IDLE_LOOK_MS = 195, 30_000
_PANS_FROM = 0.4
"""Cells in a step. While the camera moves, everything stirs, so that says nothing."""
_LONGEST_GAP_MS = 5000
"""Between two frames. Nothing can be followed across more."""
_FIRST_REPORT_MS, _RAREST_REPORT_MS = 60_000, 3_600_000
_LEAST_LOOKS, _LEAST_PEAK = 2, 3.5
_SURE_AT_A_GLANCE = 6.0
_SMALLEST_COMPANION = 0.15
_SMALLEST_PX = 48


class Tracker:
    """`region` is the part of the picture to watch. For an `endless` stream, an animal that stays is reported after a
    minute, and then ever more rarely.
    """

    def __init__(self, animal_map: AnimalMap, region: Box | None = None, *, endless: bool = False) -> None:
        self._animal_map, self._region, self._endless = animal_map, region or WHOLE_PICTURE, endless
        self._flow, self._herd = Flow(), Herd()
        self._patience: WeakKeyDictionary[Track, int] = WeakKeyDictionary()
        self._changes: Changes | None = None
        self._grey = np.zeros((0, 0), np.uint8)
        self._size = (0, 0)
        self._is_panning = self._has_rested = False
        self._first: Frame | None = None
        """It waits for the next, which shows what stirs in it: a triggered clip may have the animal only here."""
        self._step_ms = self._look_ms = 0

    def see(self, frame: Frame) -> list[Pass]:
        """The passes that this frame ends."""
        elapsed = frame.ms - self._step_ms
        if self._changes is None or frame.size != self._size or not -_LOOK_MS < elapsed <= _LONGEST_GAP_MS:
            ended = self.finish()
            self._first, self._size, self._step_ms, self._grey = frame, frame.size, frame.ms, self._grey_of(frame)
            self._changes = Changes(self._grey, frame.ms)
            return ended
        if elapsed < (_STEP_MS if self._herd.tracks else _IDLE_STEP_MS):
            return []
        before, grey = self._grey, self._grey_of(frame)
        stirs = self._changes.stirs(grey)
        self._look_at_first(stirs)
        tracks, self._grey, self._step_ms = self._herd.tracks, grey, frame.ms
        if tracks and stirs:
            self._follow(self._flow.step(before, self._grey, elapsed))
        is_in_doubt = any(each.misses or each.looks < _LEAST_LOOKS for each in tracks)
        if frame.ms - self._look_ms >= (_LOOK_MS if stirs or is_in_doubt else _IDLE_LOOK_MS):
            self._has_rested = not self._has_rested and elapsed < _LOOK_MS and self._is_calm(stirs)
            if not self._has_rested:
                return self._look(frame, stirs) + self._staying(frame.ms)
            self._look_ms = frame.ms
        for track in () if stirs else tracks:
            if not track.misses:
                track.goes_by(frame.ms, track.way[-1][1])
        return []

    def finish(self) -> list[Pass]:
        """The passes of the animals that are still in view. The next frame starts afresh."""
        self._look_at_first([])
        tracks, self._herd, self._changes = self._herd.tracks, Herd(), None
        return self._passes(tracks)

    def _is_calm(self, stirs: list[np.ndarray]) -> bool:
        """Then every other look is left out. Looks are nearly all of the cost."""
        tracks = self._herd.tracks
        if not (tracks and stirs) or any(each.misses or each.needs_a_look for each in tracks):
            return False
        followed = np.any([each.last_mask for each in tracks], axis=0)
        return self._is_panning or all(followed[each].any() for each in stirs)

    def _look_at_first(self, stirs: list[np.ndarray]) -> None:
        if self._first:
            self._look(self._first, stirs)
            self._first = None

    def _follow(self, step: Step) -> None:
        animals = np.any([each.body[::4, ::4] > 0.1 for each in self._herd.tracks], axis=0)
        scene = step.flow[::4, ::4][~animals]
        ground = np.median(scene, axis=0) if len(scene) else np.zeros(2)
        self._is_panning = bool(np.hypot(*ground) > _PANS_FROM)
        for track in self._herd.tracks:
            track.follow(step, ground)

    def _look(self, frame: Frame, stirs: list[np.ndarray]) -> list[Pass]:
        assert self._changes
        for track in self._herd.tracks:
            track.arrive()
        pixels = self._watched(frame.pixels())
        expected = [each.mask for each in self._herd.tracks if each.misses < 2 and each.mask.sum() > each.area / 2]
        size = self._grey.shape[1], self._grey.shape[0]
        found = search(self._animal_map, pixels, size, expected, [] if self._is_panning and expected else stirs)
        self._changes.looked_at(self._grey, frame.ms, found.in_vain)
        self._look_ms = frame.ms
        return self._passes(self._herd.update(Look(frame, pixels, found.odds), found.bodies))

    def _staying(self, ms: int) -> list[Pass]:
        passes = []
        for track in self._herd.tracks if self._endless else ():
            patience = self._patience.get(track, _FIRST_REPORT_MS)
            if not track.misses and ms - track.way[0][0] >= patience:
                passes += self._passes([track])
                track.way, track.candidates = track.way[-1:], []
                self._patience[track] = min(2 * patience, _RAREST_REPORT_MS)
        return passes

    def _passes(self, tracks: list[Track]) -> list[Pass]:
        """Of those that were surely animals, and large enough to know again."""
        passes = [each.as_pass(self._region) for each in tracks if each.candidates and _is_sure(each)]
        width, height = self._size
        least = min(_SMALLEST_PX, max(width, height) / 4)
        return [
            each
            for each in passes
            if any(max(kept.box.width * width, kept.box.height * height) >= least for kept in each.frames)
        ]

    def _grey_of(self, frame: Frame) -> np.ndarray:
        grey = self._watched(frame.grey())
        rows, columns = grey.shape
        scale = np.sqrt(_CELLS / (rows * columns))
        size = max(round(columns * scale), 32), max(round(rows * scale), 32)
        return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)

    def _watched(self, pixels: np.ndarray) -> np.ndarray:
        part = self._region.within(pixels.shape[1], pixels.shape[0])
        if part is None:
            return pixels
        return pixels[int(part.y) : int(part.y + part.height), int(part.x) : int(part.x + part.width)]


def _is_sure(track: Track) -> bool:
    """What never leaves another animal's side, and is small or seen just once, is a leg or the shadow of that one."""
    if track.looks >= _LEAST_LOOKS:
        return track.peak >= _LEAST_PEAK and track.largest >= _SMALLEST_COMPANION * track.beside
    return not track.beside and track.peak >= _SURE_AT_A_GLANCE
