"""Thumbnails and evidence, made in the background and remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from piebald.catalogue import close_ups
from piebald.catalogue.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.recent import Recent
from piebald.workflows.explaining import compare
from piebald_app.gui.jobs import Job, JobRunner, Lane

if TYPE_CHECKING:
    from piebald.matching.evidence import Evidence

Pair = tuple[str, str]
"""The crop keys of a query and a seed."""
_MOST_WANTED = 200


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
        self._images: Recent[QImage] = Recent(700)
        self._wanted: dict[tuple[str, int], None] = {}
        self._busy = False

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
                    image = as_image(close_ups.animal(self._catalogue, request[0]).reduced(request[1]))
                except UnreadablePhoto:
                    image = QImage()
                self._images.put(request, image)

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


class Evidences(QObject):
    arrived = Signal()

    def __init__(self, catalogue: Catalogue, runner: JobRunner, device: str | None) -> None:
        super().__init__()
        self._catalogue, self._runner, self._device = catalogue, runner, device
        self._ready: Recent[Shown] = Recent(24)
        self._wanted: list[Pair] = []
        self._unreadable: set[Pair] = set()
        self._busy = False

    def get(self, pair: Pair) -> Shown | None:
        return self._ready.get(pair)

    def want(self, pairs: Sequence[Pair]) -> None:
        """The one on screen first, then those to prefetch. Replaces what was wanted before."""
        self._wanted = list(pairs)
        self._next()

    def forget(self) -> None:
        self._ready.clear()

    def _next(self) -> None:
        pair = next(
            (each for each in self._wanted if self._ready.get(each) is None and each not in self._unreadable), None
        )
        if pair and not self._busy:
            self._busy = True
            self._runner.run(Lane.EVIDENCE, partial(self._make, pair), ended=partial(self._made, pair))

    def _make(self, pair: Pair, job: Job) -> None:
        evidence = compare(self._catalogue, *pair, job, device=self._device)
        aligned = None if evidence.aligned_seed is None else as_image(evidence.aligned_seed)
        self._ready.put(pair, Shown(evidence, as_image(evidence.query), as_image(evidence.seed), aligned))

    def _made(self, pair: Pair) -> None:
        self._busy = False
        if self._ready.get(pair) is None:
            self._unreadable.add(pair)
        self.arrived.emit()
        self._next()
