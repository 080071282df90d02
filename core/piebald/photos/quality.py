"""Whether a crop is good enough to be a seed."""

import cv2
import numpy as np

SMALLEST_PX = 64
_BLURRED_BELOW = 0.15


def sharpness(pixels: np.ndarray) -> float:
    """The strongest edges' bend against the picture's contrast, so that dark and plain coats are not called blurred."""
    scale = min(256 / max(pixels.shape[:2]), 1.0)
    size = max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1)
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    grey = (small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)).astype(np.float32)
    darkest, lightest = _quantiles(grey, 0.01, 0.99)
    return _quantiles(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), 0.995)[0] / max(lightest - darkest, 16)


def _quantiles(values: np.ndarray, *shares: float) -> list[float]:
    """Sorting is vectorised, and several times quicker than `np.quantile`."""
    return np.sort(values, axis=None)[[round(share * (values.size - 1)) for share in shares]].tolist()


def flaw(pixels: np.ndarray) -> str | None:
    if min(pixels.shape[:2]) < SMALLEST_PX:
        return "too small"
    return "blurred" if sharpness(pixels) < _BLURRED_BELOW else None
