"""One vector for the whole animal."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np

from piebald.features.model_file import ModelCard

Described = tuple[np.ndarray, np.ndarray]
"""A (D,) embedding of unit length, and the (patches, D) tokens of the same pass."""


class Embedder(Protocol):
    card: ModelCard

    def embed(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """RGB images of any size to (D,) vectors of unit length."""

    def embed_with_tokens(self, images: Sequence[np.ndarray], size_px: int = 0) -> list[Described]:
        """For DINOv2 only. `size_px` is in pixels; the card's by default."""


def square(image: np.ndarray, size: int) -> np.ndarray:
    return cv2.resize(
        image, (size, size), interpolation=cv2.INTER_AREA if min(image.shape[:2]) > size else cv2.INTER_LINEAR
    )


def normalised(image: np.ndarray, card: ModelCard, size_px: int = 0) -> np.ndarray:
    """(side, side, 3) float32, as the network was trained to see it."""
    mean, std = (255 * np.array(each, np.float32) for each in (card.mean, card.std))
    return (square(image, size_px or card.size) - mean) / std
