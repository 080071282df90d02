"""Where the animals are in a picture: a logistic probe on DINOv2's patch tokens."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.special import expit

from piebald.features.bodies import bodies, bodies_in_file, box_around, outlines
from piebald.features.embedding import Embedder
from piebald.photos.box import Box

PROBE_FILE = Path(__file__).with_name("probe.json")
MAP_SIZE = 64
_SURE = 0.85
"""Some part of a region must be this likely to be animal."""
_SURE_IN_A_TILE = 0.93
"""Tiles are more chances to be fooled."""
_EDGE = 0.4
_HINT, _HINT_EDGE = 0.45, 0.25
"""A region this likely counts if a close look finds that an animal fills `_FILLS_A_HINT` of it."""
_FILLS_A_HINT = 0.25
_EDGE_BETWEEN_ANIMALS = 0.88
_TILE_SHARE = 0.66
"""A tile's side, against the square root of the picture's area."""
_MOST_TILES_ACROSS = 5
_SMALLEST_TILE = 200
_MARGIN = 0.04
_FILLS_THE_PICTURE = 0.8
_LEAST_SHARE_OF_MAIN = 0.04
_LEAST_SHARE_OF_A_NEIGHBOUR = 0.25
_PARTING_CELLS = 200
_PIECE_INSIDE, _AS_BROAD = 0.6, 0.7
_LONG_BODY = 1.3, 3.3
"""Its length against its breadth. What is rounder may be two animals abreast, and what is longer two in file."""


@dataclass(frozen=True)
class Probe:
    coefficients: np.ndarray
    """(channels + 1,), the intercept last."""

    @property
    def name(self) -> str:
        return hashlib.sha256(self.coefficients.tobytes()).hexdigest()[:8]

    def log_odds(self, tokens: np.ndarray) -> np.ndarray:
        """(patches, channels) to a square grid."""
        odds = tokens @ self.coefficients[:-1] / np.linalg.norm(tokens, axis=1) + self.coefficients[-1]
        return odds.reshape(round(np.sqrt(len(tokens))), -1).astype(np.float32)


@cache
def shipped_probe() -> Probe:
    return Probe(np.array(json.loads(PROBE_FILE.read_bytes()), np.float32))


@dataclass(frozen=True)
class Region:
    mask: np.ndarray
    """(MAP_SIDE, MAP_SIDE) over the picture: the probability of animal, and 0 away from this one."""
    box: Box
    """Relative."""
    prominence: float


def relative_box(start: np.ndarray, end: np.ndarray) -> Box:
    x, y, width, height = np.round([*start, *(end - start)], 4).tolist()
    return Box(x, y, width, height, relative=True)


def regions(log_odds: np.ndarray, sure: float = _SURE, edge: float = _EDGE, margin: float = _MARGIN) -> list[Region]:
    """The main animal first: the largest, with a lean toward the middle, where photographers put theirs."""
    chance = expit(cv2.resize(log_odds, (MAP_SIZE, MAP_SIZE)))
    labels, _ = ndimage.label(chance > edge)
    off_centre = np.hypot(*(np.indices(chance.shape) + 0.5) / MAP_SIZE - 0.5)
    found = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        own = labels == label
        if chance[own].max() >= sure:
            corners = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / MAP_SIZE
            start, end = (corners + np.outer([-margin, margin], corners[1] - corners[0])).clip(0, 1)
            box = relative_box(start, end)
            mask = chance * (ndimage.binary_dilation(own, iterations=3) & (own | (labels == 0)))
            found.append(Region(mask.astype(np.float32), box, float(chance[own] ** 2 @ (1 - off_centre[own]))))
    return sorted(found, key=lambda each: -each.prominence)


def _parted(region: Region, maps: list[np.ndarray], aspect: float) -> list[Box]:
    """Its own box, unless every map shows a neck in it: one alone may be fooled by a rail or a shadow."""
    own, found = _in_square_cells(region.mask, aspect) > 0, []
    for odds in maps:
        seen = outlines(_in_square_cells(odds, aspect), 0)
        found = [body for each in seen for body in bodies_in_file(each) if own[body].mean() > 0.5]
        found = [body for body in found if body.sum() >= _LEAST_SHARE_OF_A_NEIGHBOUR * max(map(np.sum, found))]
        if len(found) < 2:
            return [region.box]
    return [box_around(each) for each in found]


def _mended(boxes: list[Box], whole: np.ndarray, aspect: float) -> list[Box]:
    """From close by, a rail cuts an animal in two. Such pieces lie end to end, in what one look takes for one body."""
    for body in (body for each in outlines(_in_square_cells(whole, aspect), 0) for body in bodies(each)):
        around = box_around(body)
        pieces = [each for each in boxes if _share_inside(each, around) > _PIECE_INSIDE]
        extent = np.array([around.width * aspect, around.height])
        if len(pieces) > 1 and _LONG_BODY[0] < extent.max() / extent.min() < _LONG_BODY[1]:
            starts, ends = _corners(pieces)
            across = extent.argmin()
            if (ends - starts)[:, across].min() > _AS_BROAD * (ends.max(axis=0) - starts.min(axis=0))[across]:
                boxes = [each for each in boxes if each not in pieces]
                boxes.append(relative_box(starts.min(axis=0), ends.max(axis=0)))
    return boxes


def _corners(boxes: list[Box]) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) each: top left and bottom right."""
    places = np.array([(each.x, each.y, each.width, each.height) for each in boxes])
    return places[:, :2], places[:, :2] + places[:, 2:]


def _share_inside(box: Box, other: Box) -> float:
    starts, ends = _corners([box, other])
    return float((ends.min(axis=0) - starts.max(axis=0)).clip(0).prod() / (box.width * box.height))


def _in_square_cells(values: np.ndarray, aspect: float) -> np.ndarray:
    size = max(round(_PARTING_CELLS * np.sqrt(aspect)), 8), max(round(_PARTING_CELLS / np.sqrt(aspect)), 8)
    return cv2.resize(values, size)


class Finder:
    def __init__(self, dinov2: Embedder, probe: Probe) -> None:
        self.dinov2, self.probe = dinov2, probe

    def animal_map(self, pixels: np.ndarray) -> np.ndarray:
        """One look: a square grid of log odds over the picture."""
        return self.probe.log_odds(self.dinov2.embed_with_tokens([pixels])[0][1])

    def faint_animals(self, pixels: np.ndarray, log_odds: np.ndarray) -> list[Region]:
        """For a picture in which one look, which gave `log_odds`, saw nothing sure."""
        closer = self._in_tiles(pixels)
        if closer is not None and (small := regions(closer, _SURE_IN_A_TILE)):
            return small
        hints = regions(log_odds, _HINT, _HINT_EDGE) + ([] if closer is None else regions(closer, _HINT))
        return [
            each for each in sorted(hints, key=lambda each: -each.prominence)[:1] if self._confirms(pixels, each.box)
        ]

    def _confirms(self, pixels: np.ndarray, box: Box) -> bool:
        height, width = pixels.shape[:2]
        rows = slice(int(box.y * height), int((box.y + box.height) * height) + 1)
        columns = slice(int(box.x * width), int((box.x + box.width) * width) + 1)
        tokens = self.dinov2.embed_with_tokens([pixels[rows, columns]])[0][1]
        return any(each.mask.mean() > _FILLS_A_HINT for each in regions(self.probe.log_odds(tokens), _SURE_IN_A_TILE))

    def __call__(self, image: Image.Image) -> list[Box]:
        """Every animal, left to right. Animals that touch are parted where their outline has a neck."""
        pixels = np.asarray(image)
        whole = self.animal_map(pixels)
        closer = self._in_tiles(pixels)
        # The whole look blurs neighbours together, but a tile may show too little of a large animal to know it by.
        found = [] if closer is None else regions(closer, _SURE_IN_A_TILE, _EDGE_BETWEEN_ANIMALS, margin=0)
        widely = regions(whole)
        if not found or (
            widely and widely[0].box.width * widely[0].box.height > _FILLS_THE_PICTURE and len(found) == 1
        ):
            found = widely
        maps = [whole] if closer is None else [whole, closer]
        boxes = [
            box
            for each in found
            if each.prominence >= _LEAST_SHARE_OF_MAIN * found[0].prominence
            for box in _parted(each, maps, image.width / image.height)
        ]
        return sorted(_mended(boxes, whole, image.width / image.height), key=lambda box: box.x)

    def _in_tiles(self, pixels: np.ndarray) -> np.ndarray | None:
        """Log odds from overlapping tiles; None if the picture has no more detail to give."""
        height, width = pixels.shape[:2]
        size_px = min(round(_TILE_SHARE * np.sqrt(width * height)), width, height)
        if size_px < _SMALLEST_TILE:
            return None
        tops, lefts = (
            np.linspace(0, length - size_px, min(int(np.ceil((length / size_px - 1) / 0.85)) + 1, _MOST_TILES_ACROSS))
            for length in (height, width)
        )
        tiles = [np.s_[round(y) : round(y) + size_px, round(x) : round(x) + size_px] for y in tops for x in lefts]
        total, weight = np.zeros((2, height, width), np.float32)
        taper = np.outer(*[np.hanning(size_px) + 0.05] * 2)
        looks = self.dinov2.embed_with_tokens([pixels[each] for each in tiles])
        for tile, (_, tokens) in zip(tiles, looks, strict=True):
            total[tile] += taper * cv2.resize(self.probe.log_odds(tokens), (size_px, size_px))
            weight[tile] += taper
        return cv2.resize(total / np.maximum(weight, 1e-6), (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_AREA)
