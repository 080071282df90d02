"""A crop as the networks see it, and the coordinates that all keypoints share.

Unit coordinates have their origin at the middle of the picture and the square root of its area as their unit, so that
one tolerance serves every size and shape of photo.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

_FILLER_TOLERANCE = 6
_SHADING_REACH, _CONTRAST_REACH = 0.012, 0.018
"""In units: what is broader than the first is light, not markings; contrast is evened out over the second."""
_CONTRAST_FLOOR = 0.04
"""Against the picture's mean variance: below this, a plain patch's noise is not lifted further."""


@dataclass(frozen=True)
class View:
    pixels: np.ndarray
    """(height, width, 3) RGB, or (height, width) grey; uint8."""
    to_unit: np.ndarray
    """(2, 3), from this view's pixels to unit coordinates."""

    @cached_property
    def in_grey(self) -> "View":
        """A third of the work to resize. Never itself, or only the garbage collector could free its pixels."""
        pixels = self.pixels if self.pixels.ndim == 2 else cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
        return View(pixels, self.to_unit)

    def unit(self, xy: np.ndarray) -> np.ndarray:
        return transform(self.to_unit, xy)


def transform(matrix: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return (xy @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)


def compose(second: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Either may be a stack of maps."""
    both = second[..., :2] @ first
    both[..., 2] += second[..., 2]
    return both


def invert(matrix: np.ndarray) -> np.ndarray:
    return cv2.invertAffineTransform(matrix)


def rotation(degrees: float) -> np.ndarray:
    """Anticlockwise on screen, about the origin."""
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)


def centred(width: int, height: int) -> np.ndarray:
    unit = np.sqrt(width * height)
    return np.array([[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2]]) / unit


def base_view(pixels: np.ndarray) -> tuple[View, np.ndarray]:
    """The picture without the blank corners that turning it in an editor leaves; and the map from crop pixels to
    units.
    """
    height, width = pixels.shape[:2]
    rectangle = _picture_inside_filler(pixels)
    if rectangle is None:
        return View(pixels, centred(width, height)), centred(width, height)
    middle, (across, down), angle = rectangle
    size = max(round(across) - 2, 2), max(round(down) - 2, 2)
    straighten = cv2.getRotationMatrix2D(middle, angle, 1)
    straighten[:, 2] += np.subtract(np.subtract(size, 1) / 2, middle)
    straight = cv2.warpAffine(pixels, straighten, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return View(straight, centred(*size)), compose(centred(*size), straighten)


def resized(view: View, width: int, height: int) -> View:
    across, down = view.pixels.shape[1] / width, view.pixels.shape[0] / height
    pixels = cv2.resize(view.pixels, (width, height), interpolation=cv2.INTER_AREA if across > 1 else cv2.INTER_CUBIC)
    return View(pixels, compose(view.to_unit, np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])))


def fitted(view: View, size_px: int, angle: float = 0, multiple: int = 1) -> View:
    """About `size_px` pixels to the unit, turned anticlockwise by `angle` degrees."""
    height, width = view.pixels.shape[:2]
    scale = size_px / np.sqrt(width * height)

    def rounded(length: float) -> int:
        return max(round(min(max(length, 32), 4 * size_px) / multiple), 1) * multiple

    if not angle:
        return resized(view, rounded(width * scale), rounded(height * scale))
    flat = resized(view, max(round(width * scale), 2), max(round(height * scale), 2))
    extent = np.array(flat.pixels.shape[1::-1])
    matrix = rotation(angle)
    # Not the full bounding box, which would be half filler: an animal seldom reaches its box's corners.
    across, down = (
        rounded(length * (1 + 0.1 * abs(np.sin(np.radians(2 * angle)))))
        for length in np.hypot(*(matrix[:, :2] * extent).T)
    )
    matrix[:, 2] = np.array([across - 1, down - 1]) / 2 - matrix[:, :2] @ ((extent - 1) / 2)
    pixels = cv2.warpAffine(flat.pixels, matrix, (across, down), borderMode=cv2.BORDER_REPLICATE)
    return View(pixels, compose(flat.to_unit, invert(matrix)))


def grey(view: View) -> np.ndarray:
    """The square root lifts shadows, where camera traps keep half of the coat."""
    light = np.sqrt(view.in_grey.pixels.astype(np.float32) + 4)
    return cv2.normalize(light, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def levelled(image: np.ndarray) -> np.ndarray:
    """A grey picture with the same contrast everywhere, so that faint markings count as much as sunlit edges."""
    shade, unit = image.astype(np.float32), np.sqrt(image.size)

    def blurred(values: np.ndarray, reach: float) -> np.ndarray:
        half = cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(half, (0, 0), reach * unit / 2), values.shape[::-1])

    detail = shade - blurred(shade, _SHADING_REACH)
    variance = blurred(detail * detail, _CONTRAST_REACH)
    return (128 + 127 * np.tanh(0.6 * detail / np.sqrt(variance + _CONTRAST_FLOOR * variance.mean() + 0.1))).astype(
        np.uint8
    )


def _picture_inside_filler(pixels: np.ndarray) -> tuple[tuple[float, float], tuple[float, float], float] | None:
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)
    colour = np.median(corners, axis=0)
    if min(pixels.shape[:2]) < 32 or (np.abs(corners - colour).max(axis=1) <= _FILLER_TOLERANCE).sum() < 4:
        return None
    filler = cv2.inRange(pixels, tuple(colour - _FILLER_TOLERANCE), tuple(colour + _FILLER_TOLERANCE))
    picture = cv2.medianBlur(255 - filler, 5)
    points = cv2.findNonZero(picture)
    if points is None:
        return None
    hull = cv2.convexHull(points)
    middle, (across, down), angle = cv2.minAreaRect(hull)
    if cv2.contourArea(hull) < 0.93 * across * down or not 0.1 < across * down / picture.size < 0.97:
        return None
    quarters = round(angle / 90)
    return middle, (down, across) if quarters % 2 else (across, down), angle - 90 * quarters
