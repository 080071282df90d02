"""Linear maps, fitted to a catalogue's seeds, that play down what all its animals have in common."""

from dataclasses import dataclass

import numpy as np

DESCRIPTOR_WIDTH = 64
_WHITENING_EXPONENT = -0.42
"""Short of the full -0.5, which would lift the weakest directions' noise as well."""
_RIDGE = 0.1


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None], 1e-9)


@dataclass(frozen=True)
class DescriptorSpace:
    mean: np.ndarray
    """(128,)"""
    axes: np.ndarray
    """(128, DESCRIPTOR_WIDTH)"""

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "DescriptorSpace":
        if len(vectors) < 2 * DESCRIPTOR_WIDTH:
            mixed = np.linalg.qr(np.random.default_rng(0).normal(size=(128, DESCRIPTOR_WIDTH)))[0]
            return cls(np.full(128, 0.07, np.float32), mixed.astype(np.float32))
        variance, axes = np.linalg.eigh(np.cov(vectors.T))
        scaled = axes * (variance + _RIDGE * variance.mean() + 1e-12) ** _WHITENING_EXPONENT
        return cls(vectors.mean(0), np.ascontiguousarray(scaled[:, -DESCRIPTOR_WIDTH:], np.float32))

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return unit_length((vectors - self.mean) @ self.axes)


@dataclass(frozen=True)
class EmbeddingSpace:
    """Shrinks the directions in which photos of one animal differ: pose, light and background."""

    mean: np.ndarray
    """(D,)"""
    axes: np.ndarray
    """(K, D), orthonormal."""
    shrink: np.ndarray
    """(K,), the part of each axis that is removed."""
    spread: np.ndarray
    """(1,), the usual deviation of the similarity between different animals; it puts all models on one scale."""

    @classmethod
    def fit(cls, vectors: np.ndarray, individuals: np.ndarray) -> "EmbeddingSpace":
        groups, group_of, sizes = np.unique(individuals, return_inverse=True, return_counts=True)
        centres = np.zeros((len(groups), vectors.shape[1]), np.float32)
        np.add.at(centres, group_of, vectors / sizes[group_of, None])
        mean = centres.sum(0) / (len(groups) + 2)  # Shrunk, or a lone animal would be centred to nothing.
        _, singular, axes = np.linalg.svd(vectors - centres[group_of], full_matrices=False)
        variance = singular[:256] ** 2
        shrink = 1 - (1 + variance / (variance.sum() / min(vectors.shape[1], 384) + 1e-9)) ** -0.5
        # A few repeats say little about what varies.
        repeats = len(vectors) - len(groups)
        shrink *= repeats / (repeats + 4)
        space = cls(mean, axes[:256], shrink.astype(np.float32), np.ones(1, np.float32))
        sample = space.project(centres[:400])
        between = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
        space.spread[0] = np.sqrt(
            (np.sum((between - between.sum() / max(len(between), 1)) ** 2) + 10 * 0.2**2) / (len(between) + 10)
        )
        return space

    def project(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self.mean
        return unit_length(centred - (centred @ self.axes.T * self.shrink) @ self.axes)
