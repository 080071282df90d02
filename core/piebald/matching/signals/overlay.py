"""Lay a seed over the query, and see whether the whole coat lines up, not only the matched spots."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from piebald.features import views
from piebald.features.describer import per_picture
from piebald.features.outline import Outline
from piebald.matching.comparison import Comparison
from piebald.matching.signals.base import Signal, by_individual
from piebald.matching.terms import Seed, Stage

_SHADING_PIXELS, _CONTRAST_PIXELS, _NOISE_VARIANCE = 5, 8, 30
_MEAN_SHARE = 0.3


@dataclass(frozen=True)
class Coat:
    layers: np.ndarray
    """(height, width, 2) uint8: local contrast about 128, and the mask, ready to be warped together."""
    to_unit: np.ndarray

    @classmethod
    def of(cls, contrast: np.ndarray, outline: Outline, to_unit: np.ndarray) -> "Coat":
        mask = 255 * cv2.resize(outline.mask, contrast.shape[::-1])
        return cls(np.dstack([contrast, mask]).clip(0, 255).astype(np.uint8), to_unit)

    def likeness(self, laid: np.ndarray) -> float:
        """Correlation with another's layers where both show animal, 0 to 1, less for a small overlap."""
        ours, our_mask = self.layers.reshape(-1, 2).T.astype(np.float32)
        theirs, their_mask = laid.reshape(-1, 2).T.astype(np.float32)
        weight = np.sqrt(our_mask * their_mask)
        total = weight.sum() + 1e-6
        ours, theirs = ours - weight @ ours / total, theirs - weight @ theirs / total
        spread = np.sqrt(float((weight * ours) @ ours) * float((weight * theirs) @ theirs) + 1e-6)
        return max(float((weight * ours) @ theirs / spread * np.sqrt(min(total / (our_mask.sum() + 1e-6), 1))), 0.0)


def _large_shapes(_view: views.View, outline: Outline, _turn: float) -> Coat:
    shade = outline.miniature.astype(np.float32)
    detail = shade - cv2.GaussianBlur(shade, (0, 0), _SHADING_PIXELS)
    contrast = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), _CONTRAST_PIXELS) + _NOISE_VARIANCE)
    return Coat.of(128 + 32 * contrast, outline, outline.miniature_to_unit)


def likeness_under(query: Coat, seed: Coat, pose: np.ndarray) -> float:
    to_seed = views.compose(views.invert(seed.to_unit), views.compose(pose, query.to_unit))
    size = query.layers.shape[1::-1]
    return query.likeness(cv2.warpAffine(seed.layers, to_seed, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


class Overlay(Signal):
    name, label, stage = "overlay", "whole coat lines up", Stage.COARSE
    feature = per_picture(name, Coat, _large_shapes)

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        ours = comparison.describer.one(comparison.query.key, self.feature)

        def likeness(seed: Seed) -> float:
            pose = comparison.pose(seed)
            return 0.0 if pose is None else likeness_under(ours, comparison.describer.one(seed.key, self.feature), pose)

        return by_individual(seeds, likeness, _MEAN_SHARE)
