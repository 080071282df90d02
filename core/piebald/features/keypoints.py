"""Local features that need no weights: RootSIFT at corners and spots, and the same kind of histogram on a grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from piebald.features import views
from piebald.features.outline import Outline

SIFT, PATCHES, DISK, ALIKED = "sift", "patches", "disk", "aliked"

_SIFT_SIDE = 224
_SIFT_COUNT = 600
# Coats are large shapes on plain ground; SIFT's usual window sees too little of them to tell two apart.
_SIFT_WINDOW = 1.6
_PATCH_SIDE = 136
_PATCH_COUNT = 520
_PATCH_STEP = 5
_PATCH_CELL = 7
_DIRECTIONS = 8


@dataclass(frozen=True)
class Keypoints:
    """Best first."""

    xy: np.ndarray
    """(N, 2) float32, in unit coordinates."""
    animal: np.ndarray
    """(N,) float32: how surely each lies on the animal."""
    descriptors: np.ndarray
    """(N, 128) int8. Only their direction counts."""

    def __len__(self) -> int:
        return len(self.xy)

    def vectors(self) -> np.ndarray:
        """(N, 128) float32 of unit length."""
        values = self.descriptors.astype(np.float32)
        return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-6)


def pack(xy: np.ndarray, animal: np.ndarray, descriptors: np.ndarray) -> Keypoints:
    scale = 127 / np.maximum(np.abs(descriptors).max(axis=1, keepdims=True), 1e-9)
    return Keypoints(xy.astype(np.float32), animal.astype(np.float32), np.round(descriptors * scale).astype(np.int8))


NO_KEYPOINTS = pack(np.zeros((0, 2)), np.zeros(0), np.zeros((0, 128)))


def best_on_animal(merit: np.ndarray, animal: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(-merit, kind="stable")
    return order[animal[order] >= 0][:count]


def root_sift(base: views.View, outline: Outline) -> Keypoints:
    view = views.fitted(base, _SIFT_SIDE)
    image = views.grey(view)
    sift = cv2.SIFT_create(contrastThreshold=0.006, edgeThreshold=30)
    found = sift.detect(image)
    if not found:
        return NO_KEYPOINTS
    xy = view.unit(cv2.KeyPoint_convert(found))
    animal = outline.animal_at(xy)
    strength = np.array([point.response * point.size**0.5 for point in found])
    kept = best_on_animal(strength * (animal + 0.15) ** 2, animal, _SIFT_COUNT)
    for place in kept:
        found[place].size *= _SIFT_WINDOW
    return pack(xy[kept], animal[kept], np.sqrt(sift.compute(image, [found[place] for place in kept])[1]))


def patches(base: views.View, outline: Outline, turn: float = 0) -> Keypoints:
    """Upright gradient histograms on a grid. They describe smooth markings, such as a blaze, that have no corners."""
    view = views.fitted(base, _PATCH_SIDE, turn)
    image = cv2.GaussianBlur(views.grey(view).astype(np.float32), (0, 0), 0.9)
    size, angle = cv2.cartToPolar(
        cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1)
    )
    position = angle * (_DIRECTIONS / (2 * np.pi))
    lower = position.astype(int)
    rows, columns = np.indices(image.shape, sparse=True)
    margin = 2 * _PATCH_CELL
    votes = np.zeros((image.shape[0] + 2 * margin, image.shape[1] + 2 * margin, _DIRECTIONS), np.float32)
    votes[rows + margin, columns + margin, lower % _DIRECTIONS] = size * (1 - position + lower)
    votes[rows + margin, columns + margin, (lower + 1) % _DIRECTIONS] = size * (position - lower)
    triangle = np.bartlett(2 * _PATCH_CELL + 1).astype(np.float32)
    cells = cv2.sepFilter2D(votes, -1, triangle, triangle)

    grid = np.mgrid[6 : image.shape[1] - 5 : _PATCH_STEP, 6 : image.shape[0] - 5 : _PATCH_STEP].reshape(2, -1).T
    xy = view.unit(grid)
    animal = outline.animal_at(xy)
    kept = best_on_animal(animal - 0.3 * np.linalg.norm(xy, axis=1), animal, _PATCH_COUNT)
    kept = np.random.default_rng(0).permutation(
        kept
    )  # So that the first few, which get indexed, cover the whole animal.
    centres = np.arange(4) - 1.5
    offsets = np.floor(centres * _PATCH_CELL).astype(int) + margin
    window = np.exp(-(centres[:, None] ** 2 + centres**2) / 8).astype(np.float32)[:, :, None]
    x, y = grid[kept].T
    histograms = (cells[y[:, None, None] + offsets[:, None], x[:, None, None] + offsets] * window).reshape(-1, 128)
    capped = np.minimum(histograms, 0.2 * np.linalg.norm(histograms, axis=1, keepdims=True))
    textured = capped.any(axis=1)
    return pack(xy[kept][textured], animal[kept][textured], np.sqrt(capped[textured].clip(0)))
