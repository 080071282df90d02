"""SIFT's histograms of gradients, pooled once for a whole picture and then read off at any number of places."""

import cv2
import numpy as np

DIRECTIONS = 8
_CELLS = 4
_CELL_PIXELS = 4
"""The picture is shrunk, by half octaves, until a cell is about this wide."""
_COARSEST_LEVEL = 9
_BLUR = 0.9
_STRONGEST_BIN = 0.2
_STEPS = np.arange(_CELLS) - (_CELLS - 1) / 2
_OFFSETS = (_STEPS + 1j * _STEPS[:, None]).ravel()
_WINDOW = np.exp(-(np.abs(_OFFSETS) ** 2) / (_CELLS**2 / 2)).astype(np.float32)[:, None]


def root_histograms(image: np.ndarray, xy: np.ndarray, cell: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """(N, 128) RootSIFT at `xy`, with cells `cell` pixels wide, turned by `angle` radians."""
    image = image.astype(np.float32)
    centres = (xy @ [1, 1j] + 0.5 + 0.5j)[:, None] + _OFFSETS * (cell * np.exp(1j * angle))[:, None]
    levels = np.round(2 * np.log2(cell / _CELL_PIXELS)).clip(0, _COARSEST_LEVEL)
    histograms = np.zeros((len(xy), len(_OFFSETS), DIRECTIONS), np.float32)
    for level in np.unique(levels):
        width, height = (max(round(length * 2 ** (-level / 2)), 4) for length in image.shape[::-1])
        pooled = _pooled(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
        own = centres[levels == level]
        x = np.floor(own.real * width / image.shape[1]).astype(int)
        y = np.floor(own.imag * height / image.shape[0]).astype(int)
        inside = (x >= 0) & (y >= 0) & (x < width) & (y < height)
        histograms[levels == level] = pooled[(y * width + x) * inside] * inside[..., None]
    bins = np.arange(DIRECTIONS)
    apart = bins[:, None] - bins - angle[:, None, None] * (DIRECTIONS / (2 * np.pi))
    turned = np.maximum(1 - np.abs((apart + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2), 0).astype(np.float32)
    flat = (histograms @ turned * _WINDOW).reshape(len(xy), len(_OFFSETS) * DIRECTIONS)
    return np.sqrt(flat.clip(0, _STRONGEST_BIN * np.linalg.norm(flat, axis=1, keepdims=True)))


def _pooled(image: np.ndarray) -> np.ndarray:
    """(pixels, DIRECTIONS): the histogram of the cell around each pixel."""
    image = cv2.GaussianBlur(image, (0, 0), _BLUR)
    slopes = cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1)
    size, angle = (each.ravel() for each in cv2.cartToPolar(*slopes))
    position = angle * np.float32(DIRECTIONS / (2 * np.pi))
    lower = position.astype(np.int32)
    upper_share = size * (position - lower)
    votes, first = np.zeros(image.size * DIRECTIONS, np.float32), np.arange(image.size) * DIRECTIONS
    votes[first + lower % DIRECTIONS] = size - upper_share
    votes[first + (lower + 1) % DIRECTIONS] = upper_share
    triangle = np.bartlett(2 * _CELL_PIXELS + 1).astype(np.float32)[1:-1]
    cells = votes.reshape(*image.shape, DIRECTIONS)
    return cv2.sepFilter2D(cells, -1, triangle, triangle, borderType=cv2.BORDER_CONSTANT).reshape(-1, DIRECTIONS)
