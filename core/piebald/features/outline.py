"""Which part of a crop is animal, and a miniature for laying one crop over another."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from piebald.features import views

MINIATURE_SIDE = 96
_FLAT_BELOW = 1.5  # standard deviation, in grey levels


@dataclass(frozen=True)
class Outline:
    mask: np.ndarray
    """(rows, columns) over the base view: 0 is background, 1 is animal."""
    miniature: np.ndarray
    """(height, width) grey, uint8."""
    miniature_to_unit: np.ndarray
    crop_to_unit: np.ndarray

    @cached_property
    def half_extent(self) -> np.ndarray:
        return -views.transform(self.miniature_to_unit, np.array([-0.5, -0.5]))

    @cached_property
    def is_blank(self) -> bool:
        return bool(self.miniature.std() < _FLAT_BELOW)

    @cached_property
    def layers(self) -> np.ndarray:
        """(height, width, 2) float32: local contrast and the mask, ready to be warped together."""
        shade = self.miniature.astype(np.float32)
        detail = shade - cv2.GaussianBlur(shade, (0, 0), 5)
        contrast = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 8) + 30)
        return np.dstack([contrast, cv2.resize(self.mask, shade.shape[::-1])])

    def animal_at(self, xy: np.ndarray) -> np.ndarray:
        """The mask at unit coordinates (N, 2); -1 outside the picture."""
        share = xy / self.half_extent / 2 + 0.5
        cells = np.array(self.mask.shape[::-1])
        column, row = np.clip((share * cells).astype(int), 0, cells - 1).T
        return np.where(((share >= 0) & (share <= 1)).all(axis=1), self.mask[row, column], -1).astype(np.float32)


def outline_of(view: views.View, crop_to_unit: np.ndarray, tokens: np.ndarray | None) -> Outline:
    """`tokens` are DINOv2's (rows × columns, channels). Without them, the middle of the crop is taken for the
    animal.
    """
    small = views.fitted(view, MINIATURE_SIDE)
    side = 16 if tokens is None else round(np.sqrt(len(tokens)))
    steps = (np.arange(side) + 0.5) * 2 / side - 1
    radius = np.hypot(steps[:, None], steps)
    mask = np.clip(1.6 - 1.2 * radius, 0, 1) if tokens is None else _split(tokens, radius.ravel()).reshape(side, side)
    return Outline(mask.astype(np.float32), cv2.cvtColor(small.pixels, cv2.COLOR_RGB2GRAY), small.to_unit, crop_to_unit)


def _split(tokens: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Soft two-means, started from "the middle is animal, the corners are not"."""
    tokens = tokens / np.linalg.norm(tokens, axis=1, keepdims=True)
    likeness = tokens @ (tokens[radius < 0.5].mean(0) - tokens[radius > 1.05].mean(0))

    def stretched(top: int) -> np.ndarray:
        low, high = np.percentile(likeness, [15, top])
        return np.clip((likeness - low) / (high - low + 1e-9), 1e-6, 1 - 1e-6).astype(np.float32)

    for _ in range(2):
        animal = stretched(85)
        likeness = tokens @ (animal @ tokens / animal.sum() - (1 - animal) @ tokens / (1 - animal).sum())
    return stretched(70)
