"""Local features that need no weights: RootSIFT at corners and spots, and the same kind of histogram on a grid."""

from dataclasses import dataclass
from operator import attrgetter

import cv2
import numpy as np

from piebald.features import views
from piebald.features.gradients import root_histograms
from piebald.features.outline import Outline
from piebald.features.settings import DESCRIBING, SiftScale

DISK, ALIKED = "disk", "aliked"

_CELL_PER_SIZE = 1.5
"""SIFT's own cell, in keypoint diameters."""


@dataclass(frozen=True)
class Keypoints:
    """Best first."""

    xy: np.ndarray
    """(N, 2) float32, in unit coordinates."""
    animal: np.ndarray
    """(N,) float32: how surely each lies on the animal."""
    descriptors: np.ndarray
    """(N, 128) int8. Only their direction counts."""
    frames: np.ndarray
    """(N, 2) float32: each one's size and heading, as a vector. (0, 2) for a kind that has neither."""

    def __len__(self) -> int:
        return len(self.xy)

    def vectors(self) -> np.ndarray:
        """(N, 128) float32 of unit length."""
        values = self.descriptors.astype(np.float32)
        return values / np.maximum(np.sqrt(np.einsum("nd,nd->n", values, values)), 1e-6)[:, None]


def pack(xy: np.ndarray, animal: np.ndarray, descriptors: np.ndarray, frames: np.ndarray | None = None) -> Keypoints:
    scale = 127 / np.maximum(np.abs(descriptors).max(axis=1, keepdims=True), 1e-9)
    return Keypoints(
        xy.astype(np.float32),
        animal.astype(np.float32),
        np.round(descriptors * scale).astype(np.int8),
        (np.zeros((0, 2)) if frames is None else frames).astype(np.float32),
    )


NO_KEYPOINTS = pack(np.zeros((0, 2)), np.zeros(0), np.zeros((0, 128)))


def best_on_animal(priority: np.ndarray, animal: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(-priority, kind="stable")
    return order[animal[order] >= DESCRIBING.least_animal][:count]


def root_sift(base: views.View, outline: Outline, scale: SiftScale) -> Keypoints:
    view = views.fitted(base.in_grey, scale.size_px)
    image = views.levelled(views.grey(view)) if scale.levelled else views.grey(view)
    detector = cv2.SIFT_create(contrastThreshold=scale.contrast_threshold, edgeThreshold=DESCRIBING.edge_threshold)
    found = detector.detect(image)
    if not found:
        return NO_KEYPOINTS
    pixels = cv2.KeyPoint_convert(found)
    size, response = (np.fromiter(map(attrgetter(name), found), float) for name in ("size", "response"))
    xy = view.unit(pixels)
    animal = outline.animal_at(xy)
    kept = best_on_animal(response * size**scale.size_exponent * animal**2, animal, scale.count)
    size, angle = size[kept], np.radians([found[place].angle for place in kept.tolist()])
    descriptors = root_histograms(image, pixels[kept], size * _CELL_PER_SIZE * scale.window, angle)
    frames = np.column_stack([np.cos(angle), np.sin(angle)]) * (size / scale.size_px)[:, None]
    return pack(xy[kept], animal[kept], descriptors, frames)


def patches(base: views.View, outline: Outline, angle: float = 0) -> Keypoints:
    """Upright gradient histograms on a grid. They describe smooth markings, such as a blaze, that have no corners."""
    view = views.fitted(base.in_grey, DESCRIBING.patch_px, angle)
    height, width = view.pixels.shape[:2]
    step, cell = DESCRIBING.patch_step_px, DESCRIBING.patch_cell_px
    grid = np.mgrid[6 : width - 5 : step, 6 : height - 5 : step].reshape(2, -1).T
    xy = view.unit(grid)
    animal = outline.animal_at(xy)
    # Shuffled, so that the first few, which get indexed, cover the whole animal.
    kept = np.random.default_rng(0).permutation(
        best_on_animal(animal - 0.3 * np.linalg.norm(xy, axis=1), animal, DESCRIBING.patch_count)
    )
    descriptors = root_histograms(views.grey(view), grid[kept], np.full(len(kept), cell), np.zeros(len(kept)))
    textured = descriptors.any(axis=1)
    return pack(xy[kept][textured], animal[kept][textured], descriptors[textured])
