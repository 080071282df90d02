"""Lay a seed over the query, and see whether the whole coat lines up, not only the matched spots."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from piebald.features import views
from piebald.features.describer import per_picture
from piebald.features.outline import Outline
from piebald.matching.comparison import Comparison
from piebald.matching.poses import Posed
from piebald.matching.presets import Stage
from piebald.matching.signals.base import MarkingSignal
from piebald.matching.terms import Seed

_SHADING_PIXELS, _CONTRAST_PIXELS, _NOISE_VARIANCE = 5, 8, 30
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class Coat:
    layers: np.ndarray
    """(height, width, 2) uint8: local contrast about 128, and the mask, ready to be warped together."""
    to_unit: np.ndarray

    @classmethod
    def of(cls, contrast: np.ndarray, outline: Outline, to_unit: np.ndarray) -> "Coat":
        mask = 255 * cv2.resize(outline.mask, contrast.shape[::-1])
        return cls(np.dstack([contrast, mask]).clip(0, 255).astype(np.uint8), to_unit)

    @property
    def size(self) -> tuple[int, int]:
        return self.layers.shape[1::-1]

    @cached_property
    def from_unit(self) -> np.ndarray:
        return views.invert(self.to_unit)

    def likeness(self, laid: np.ndarray) -> np.ndarray:
        """Correlation with each of S others' `layers` where both show animal, 0 to 1, less for a small overlap."""
        (ours,), (our_weight,) = _contrast_and_weight(self.layers[None])
        powers = np.array([our_weight, our_weight * ours, our_weight * ours * ours]).T
        theirs, weight = _contrast_and_weight(laid)
        total, our_sum, our_squares = (weight @ powers).T.astype(float)
        their_sum, products = (np.multiply(weight, theirs, out=weight) @ powers[:, :2]).T.astype(float)
        their_squares = np.multiply(weight, theirs, out=weight) @ our_weight
        total += 1e-6
        variances = np.maximum([our_squares - our_sum**2 / total, their_squares - their_sum**2 / total], total)
        correlation = (products - our_sum * their_sum / total) / np.sqrt(variances.prod(axis=0))
        return np.maximum(correlation * np.sqrt(np.minimum(total / (our_weight @ our_weight + 1e-6), 1)), 0)


def _contrast_and_weight(layers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(S, pixels) each. A pixel of a pair counts by the product of its two weights."""
    contrast, mask = (each.astype(np.float32) for each in cv2.split(layers.reshape(len(layers), -1, 2)))
    return np.subtract(contrast, 128, out=contrast), np.sqrt(mask, out=mask)


def _large_shapes(_view: views.View, outline: Outline, _angle: float) -> Coat:
    shade = outline.miniature.astype(np.float32)
    detail = shade - cv2.GaussianBlur(shade, (0, 0), _SHADING_PIXELS)
    contrast = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), _CONTRAST_PIXELS) + _NOISE_VARIANCE)
    return Coat.of(128 + 32 * contrast, outline, outline.miniature_to_unit)


class CoatSignal(MarkingSignal):
    """How well each seed's `Coat` agrees with the query's, once laid over it."""

    @abstractmethod
    def lay(self, posed: Posed, ours: Coat, theirs: Sequence[Coat], laid: np.ndarray) -> None:
        """Warp each of `theirs` that has a pose into its place in `laid`."""

    def per_seed(self, comparison: Comparison, seeds: Sequence[Seed]) -> np.ndarray:
        ours = comparison.ours.one(comparison.query.key, self.feature)
        theirs = [comparison.describer.one(seed.key, self.feature) for seed in seeds]
        laid = np.zeros((len(seeds), *ours.layers.shape), np.uint8)
        self.lay(comparison.posed(seeds), ours, theirs, laid)
        return ours.likeness(laid)


class Overlay(CoatSignal):
    name, label, stage = "overlay", "whole coat lines up", Stage.COARSE
    feature = per_picture(name, Coat, _large_shapes)
    mean_share = 0.3

    def lay(self, posed: Posed, ours: Coat, theirs: Sequence[Coat], laid: np.ndarray) -> None:
        from_units = np.array([each.from_unit for each in theirs])
        to_seeds = views.compose(from_units, views.compose(posed.poses, ours.to_unit))
        for place in np.flatnonzero(posed.has_pose).tolist():
            cv2.warpAffine(theirs[place].layers, to_seeds[place], ours.size, laid[place], _BACKWARDS)
