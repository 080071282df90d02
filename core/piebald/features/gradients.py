"""SIFT's histograms of gradients, pooled once for a whole picture and then read off at any number of places."""

import cv2
import numpy as np

DIRECTIONS = 8
_LAST_BIN = DIRECTIONS - 1
_BINS_APART = (np.arange(DIRECTIONS)[:, None] - np.arange(DIRECTIONS)) % DIRECTIONS
_CELLS = 4
_CELL_PIXELS = 4
"""The picture is shrunk, by half octaves, until a cell is about this wide."""
_COARSEST_LEVEL = 9
_BLUR = 0.9
_STRONGEST_BIN = 0.2
_STEPS = np.arange(_CELLS) - (_CELLS - 1) / 2
_OFFSETS = (_STEPS + 1j * _STEPS[:, None]).ravel().astype(np.complex64)
_WINDOW = np.exp(-(np.abs(_OFFSETS) ** 2) / (_CELLS**2 / 2)).astype(np.float32).repeat(DIRECTIONS)
_TRIANGLE = np.bartlett(2 * _CELL_PIXELS + 1).astype(np.float32)[1:-1]


def root_histograms(image: np.ndarray, xy: np.ndarray, cell: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """(N, 128) RootSIFT at `xy`, with cells `cell` pixels wide, turned by `angle` radians."""
    if not len(xy):
        return np.zeros((0, len(_OFFSETS) * DIRECTIONS), np.float32)
    levels, level_of = np.unique(
        np.round(2 * np.log2(cell / _CELL_PIXELS)).clip(0, _COARSEST_LEVEL), return_inverse=True
    )
    sizes = np.maximum(np.round(np.outer(2 ** (-levels / 2), image.shape[::-1])), 4).astype(np.int32)
    starts = np.cumsum([0, *sizes.prod(axis=1)], dtype=np.int32)
    pooled = _pooled(image.astype(np.float32), sizes.tolist(), starts.tolist())
    centres = (xy @ [1, 1j] + 0.5 + 0.5j).astype(np.complex64)[:, None]
    centres = centres + _OFFSETS * (cell * np.exp(1j * angle)).astype(np.complex64)[:, None]
    x, y = centres.real / image.shape[1], centres.imag / image.shape[0]
    width, height = sizes[level_of].T[:, :, None]
    places = (y * height).astype(np.int32) * width + (x * width).astype(np.int32) + starts[level_of, None]
    places[(np.minimum(x, y) < 0) | (np.maximum(x, y) >= 1)] = starts[-1]
    apart = (np.arange(DIRECTIONS) - angle[:, None] * (DIRECTIONS / (2 * np.pi)) + DIRECTIONS / 2) % DIRECTIONS
    shares = np.maximum(1 - np.abs(apart - DIRECTIONS / 2), 0).astype(np.float32)
    flat = (pooled.take(places, axis=0) @ shares.take(_BINS_APART, axis=1)).reshape(len(xy), -1) * _WINDOW
    longest = _STRONGEST_BIN * np.sqrt(np.einsum("nd,nd->n", flat, flat))[:, None]
    return np.sqrt(np.minimum(np.maximum(flat, 0, out=flat), longest, out=flat), out=flat)


def _pooled(image: np.ndarray, sizes: list[list[int]], starts: list[int]) -> np.ndarray:
    """(pixels + 1, DIRECTIONS): the histogram of the cell around each pixel, size after size; then an empty one."""
    spans = list(map(slice, starts, starts[1:]))
    across, down = np.empty((2, starts[-1]), np.float32)
    for (width, height), own in zip(sizes, spans, strict=True):
        level = cv2.GaussianBlur(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), (0, 0), _BLUR)
        cv2.Sobel(level, cv2.CV_32F, 1, 0, across[own].reshape(height, width), ksize=1)
        cv2.Sobel(level, cv2.CV_32F, 0, 1, down[own].reshape(height, width), ksize=1)
    size, position = (each.ravel() for each in cv2.cartToPolar(across[None], down[None]))
    position *= np.float32(DIRECTIONS / (2 * np.pi))
    lower = np.floor(position)
    upper_share, lower = size * (position - lower), lower.astype(np.int8)
    votes, first = np.zeros((starts[-1] + 1, DIRECTIONS), np.float32), np.arange(0, len(size) * DIRECTIONS, DIRECTIONS)
    votes.ravel()[first + (lower & _LAST_BIN)] = size - upper_share
    votes.ravel()[first + (lower + 1 & _LAST_BIN)] = upper_share
    for (width, height), own in zip(sizes, spans, strict=True):
        cells = votes[own].reshape(height, width, DIRECTIONS)
        cv2.sepFilter2D(cells, -1, _TRIANGLE, _TRIANGLE, cells, borderType=cv2.BORDER_CONSTANT)
    return votes
