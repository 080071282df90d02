"""Thumbnails and evidence, made in the background and remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from piebald.catalogue.files import close_ups
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.lru_cache import LruCache
from piebald.matching.terms import DECIDING_KIND
from piebald.photos.entry import Entry, load, whole_picture
from piebald.photos.finding import is_clip
from piebald.reports.evidence_style import Tone, shading
from piebald.workflows.explaining import compare
from piebald_app.gui.jobs import Job, JobRunner, Lane

if TYPE_CHECKING:
    from piebald.matching.evidence.matches import Evidence

Pair = tuple[str, str]
"""The crop keys of a query and a seed."""
_MOST_WANTED = 200
_BEFORE_PREFETCH_MS = 150
"""So that a decision is written and drawn before work starts on photos that nobody looks at yet."""


def as_image(pixels: np.ndarray) -> QImage:
    rgb = np.ascontiguousarray(pixels)
    return QImage(rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888).convertToFormat(
        QImage.Format.Format_RGB32
    )


class Thumbnails(QObject):
    """The newest requests go first, because the older ones have scrolled out of sight."""

    arrived = Signal()

    def __init__(self, catalogue: Catalogue, runner: JobRunner) -> None:
        super().__init__()
        self._catalogue, self._runner = catalogue, runner
        self._images: LruCache[QImage] = LruCache(700)
        self._wanted: dict[tuple[str, int], None] = {}
        self._files: LruCache[Entry] = LruCache(2000)
        self._busy = False

    def key_for(self, entry: Entry) -> str:
        """For a photo that is not in the catalogue yet."""
        key = f"file {entry.path} {entry.frame_ms} {entry.box}"
        self._files.put(key, entry)
        return key

    def get(self, key: str, side: float) -> QImage | None:
        """None until it is ready; a null image if the crop cannot be read."""
        request = key, next((size for size in (128, 256, 400) if side <= size), 800)
        image = self._images.get(request)
        if image is None:
            self._wanted.pop(request, None)
            self._wanted[request] = None
            if len(self._wanted) > _MOST_WANTED:
                del self._wanted[next(iter(self._wanted))]
            self._next()
        return image

    def _next(self) -> None:
        if self._wanted and not self._busy:
            self._busy = True
            requests = [self._wanted.popitem()[0] for _ in range(min(len(self._wanted), 12))]
            self._runner.run(Lane.PICTURES, lambda _job: self._make(requests), ended=self._made)

    def _make(self, requests: list[tuple[str, int]]) -> None:
        for request in requests:
            if self._images.get(request) is None:
                try:
                    image = as_image(Tone().applied(self._pixels(*request)))  # Else a night photo is a black tile.
                except UnreadablePhoto:
                    image = QImage()
                self._images.put(request, image)

    def _pixels(self, key: str, size_px: int) -> np.ndarray:
        if (entry := self._files.get(key)) is None:
            return close_ups.animal(self._catalogue, key).reduced(size_px)
        if entry.box:
            return load(entry)[0].crop.reduced(size_px)
        frame_ms = entry.frame_ms or 0 if is_clip(entry.path) else None
        return np.asarray(whole_picture(entry.path, frame_ms, size_px).convert("RGB"))

    def _made(self) -> None:
        self._busy = False
        self.arrived.emit()
        self._next()


@dataclass(frozen=True)
class Shown:
    evidence: "Evidence"
    query: QImage
    seed: QImage
    aligned: QImage | None
    """The seed, bent onto the query."""
    shading: QImage | None

    @classmethod
    def of(cls, evidence: "Evidence", tone: Tone) -> "Shown":
        query, seed = (as_image(tone.applied(each)) for each in (evidence.query, evidence.seed))
        if evidence.overlaid is None or (shaded := shading(evidence)) is None:
            return cls(evidence, query, seed, None, None)
        image = QImage(shaded.data, shaded.shape[1], shaded.shape[0], QImage.Format.Format_RGBA8888).copy()
        return cls(evidence, query, seed, as_image(tone.applied(evidence.overlaid.seed, evidence.seed)), image)


class Evidences(QObject):
    """By pair, and by the kind of match that is wanted beside the deciding one."""

    arrived = Signal()

    def __init__(self, catalogue: Catalogue, runner: JobRunner, device: str | None) -> None:
        super().__init__()
        self._catalogue, self._runner, self._device = catalogue, runner, device
        self._ready: LruCache[Shown] = LruCache(24)
        self._wanted: list[tuple[Pair, str]] = []
        self._failed: set[tuple[Pair, str]] = set()
        self._pause = QTimer(self, singleShot=True, interval=_BEFORE_PREFETCH_MS)
        self._pause.timeout.connect(self._next)
        self._busy = False

    def get(self, pair: Pair, kind: str = DECIDING_KIND) -> Shown | None:
        return self._ready.get((pair, kind))

    @property
    def is_due(self) -> bool:
        return self._pause.isActive()

    def has_failed(self, pair: Pair, kind: str) -> bool:
        return (pair, kind) in self._failed

    def want(self, pairs: Sequence[Pair], kind: str = DECIDING_KIND) -> None:
        """The one on screen first, then those to prefetch. Replaces what was wanted before."""
        before, self._wanted = self._wanted[:1], [(pair, kind) for pair in pairs]
        if before != self._wanted[:1]:
            self._pause.start()
        self._next()

    def forget(self) -> None:
        self._ready.clear()
        self._failed.clear()

    def _next(self) -> None:
        due = self._wanted[:1] if self._pause.isActive() else self._wanted
        wanted = next((each for each in due if not self.get(*each) and each not in self._failed), None)
        if wanted and not self._busy:
            self._busy = True
            self._runner.run(Lane.EVIDENCE, partial(self._make, *wanted), ended=partial(self._made, *wanted))

    def _make(self, pair: Pair, kind: str, job: Job) -> None:
        evidence = compare(self._catalogue, *pair, job, device=self._device, kinds=[kind])
        self._ready.put((pair, kind), Shown.of(evidence, Tone()))

    def _made(self, pair: Pair, kind: str) -> None:
        self._busy = False
        if self.get(pair, kind) is None:
            self._failed.add((pair, kind))
        self.arrived.emit()
        self._next()
