"""Which part of a picture is the animal, and a miniature for laying one picture over another."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from piebald.features import views
from piebald.features.finder import MAP_SIZE, Finder, Region, regions, relative_box
from piebald.features.settings import DESCRIBING
from piebald.photos.box import Box
from piebald.photos.close_up import CloseUp, Picture

UNFOUND_AT_MOST = 0.5
"""The mask of a picture in which no animal was found is a guess, and never surer than this."""
_FLAT_BELOW = 1.5  # standard deviation, in grey levels
_MOST_ZOOMS = 2
_SMALLEST_CLOSE_UP = 24
_SMALLEST_SCENE = 160
"""A picture with no side this long is a crop already, and too blurred to cut by."""


@dataclass(frozen=True)
class Outline:
    mask: np.ndarray
    """(rows, columns) over the base view: 0 is background, 1 is well inside the animal."""
    miniature: np.ndarray
    """(height, width) grey, uint8."""
    miniature_to_unit: np.ndarray
    crop_to_unit: np.ndarray
    """From the pixels of what was described: the close-up, if there is one."""
    unit_to_frame: np.ndarray
    """To shares of the whole picture's width and height."""
    frame: np.ndarray
    """(2,) the whole picture's width and height."""
    found_at: np.ndarray
    """(4,) the close-up's relative box, or (0,) for none."""
    low_res: np.ndarray = field(default_factory=lambda: np.zeros(1, bool))
    """(1,) whether it comes from the small look."""

    @property
    def box(self) -> Box | None:
        return replace(Box(*self.found_at.tolist()), relative=True) if len(self.found_at) else None

    @cached_property
    def half_extent(self) -> np.ndarray:
        return -views.transform(self.miniature_to_unit, np.array([-0.5, -0.5]))

    @cached_property
    def is_blank(self) -> bool:
        return bool(self.miniature.std() < _FLAT_BELOW)

    @cached_property
    def shows_animal(self) -> bool:
        return bool(self.mask.max() > UNFOUND_AT_MOST) and not self.is_blank

    def animal_at(self, xy: np.ndarray) -> np.ndarray:
        """The mask at unit coordinates (N, 2); -1 outside the picture."""
        share = xy / self.half_extent / 2 + 0.5
        cells = np.array(self.mask.shape[::-1])
        column, row = np.clip((share * cells).astype(int), 0, cells - 1).T
        return np.where(((share >= 0) & (share <= 1)).all(axis=1), self.mask[row, column], -1).astype(np.float32)


@dataclass(frozen=True)
class Look:
    outline: Outline
    view: views.View
    close_up: CloseUp | None
    vector: np.ndarray | None
    """DINOv2's embedding of `view`, which comes from the same pass."""


def look_at(picture: Picture, finder: Finder | None) -> Look:
    """Without a finder, the middle of the picture is taken for the animal."""
    scene = picture.scene
    close_up = scene.kept if scene else None
    for zooms_left in range(0 if close_up or not scene else _MOST_ZOOMS, -1, -1):
        pixels = (close_up.crop if close_up else picture.crop).pixels
        view, crop_to_unit = views.base_view(pixels)
        vector, tokens = finder.dinov2.embed_with_tokens([view.pixels])[0] if finder else (None, None)
        found = regions(finder.probe.log_odds(tokens)) if finder and tokens is not None else []
        if not (finder and tokens is not None and zooms_left):
            break
        seen = found or ([] if close_up else finder.faint_animals(view.pixels, finder.probe.log_odds(tokens)))
        box = _box_to_cut(seen[0], view, crop_to_unit, pixels) if seen else None
        if box is None or scene is None:
            break
        close_up = scene.close_up(picture.crop, _inside(close_up.box, box) if close_up else box)
    mask = _mask(found, tokens, is_close_up=close_up is not None)
    return Look(_outline(picture, close_up, view, crop_to_unit, mask), view, close_up, vector)


def look_in_low_res(picture: Picture, finder: Finder) -> Look | None:
    """One small pass of the network. None where it sees no animal, or a full look would cut one out of the scene."""
    view, crop_to_unit = views.base_view(picture.crop.pixels)
    vector, tokens = finder.dinov2.embed_with_tokens([view.pixels], DESCRIBING.low_res_px)[0]
    found = regions(finder.probe.log_odds(tokens))
    if not found or (picture.scene and _box_to_cut(found[0], view, crop_to_unit, picture.crop.pixels)):
        return None
    outline = _outline(picture, None, view, crop_to_unit, _mask(found, tokens, is_close_up=False))
    return Look(replace(outline, low_res=np.ones(1, bool)), view, None, vector) if outline.shows_animal else None


def _outline(
    picture: Picture, close_up: CloseUp | None, view: views.View, crop_to_unit: np.ndarray, mask: np.ndarray
) -> Outline:
    pixels = (close_up.crop if close_up else picture.crop).pixels
    small = views.fitted(view.in_grey, DESCRIBING.overlay_px)
    area = close_up.box if close_up else Box(0, 0, 1, 1)
    to_frame = np.array([[area.width / pixels.shape[1], 0, area.x], [0, area.height / pixels.shape[0], area.y]])
    return Outline(
        mask,
        small.pixels,
        small.to_unit,
        crop_to_unit,
        views.compose(to_frame, views.invert(crop_to_unit)),
        np.array(picture.crop.pixels.shape[1::-1]),
        np.array([area.x, area.y, area.width, area.height] if close_up else []),
    )


def middle_against_corners(tokens: np.ndarray) -> np.ndarray:
    """A (rows, columns) mask by soft two-means, started from "the middle is animal, the corners are not"."""
    radius = _radius(round(np.sqrt(len(tokens))))
    tokens = tokens / np.linalg.norm(tokens, axis=1, keepdims=True)
    likeness = tokens @ (tokens[radius.ravel() < 0.5].mean(0) - tokens[radius.ravel() > 1.05].mean(0))

    def stretched(top: int) -> np.ndarray:
        low, high = np.percentile(likeness, [15, top])
        return np.clip((likeness - low) / (high - low + 1e-9), 1e-6, 1 - 1e-6).astype(np.float32)

    for _ in range(2):
        animal = stretched(85)
        likeness = tokens @ (animal @ tokens / animal.sum() - (1 - animal) @ tokens / (1 - animal).sum())
    return stretched(70).reshape(radius.shape)


def _radius(size_px: int) -> np.ndarray:
    return np.hypot(*(np.indices((size_px, size_px)) + 0.5) * 2 / size_px - 1)


def _mask(found: list[Region], tokens: np.ndarray | None, *, is_close_up: bool) -> np.ndarray:
    if not found:
        guess = np.clip(1.6 - 1.2 * _radius(16), 0, 1) if tokens is None else middle_against_corners(tokens)
        # A close-up was cut around an animal that a wider look had seen.
        return (cv2.resize(guess, (MAP_SIZE, MAP_SIZE)) * (0.8 if is_close_up else UNFOUND_AT_MOST)).astype(np.float32)
    depth = cv2.distanceTransform((found[0].mask > 0.6).astype(np.uint8), cv2.DIST_L2, 3)
    return found[0].mask * np.minimum(DESCRIBING.rim_weight + depth / min(DESCRIBING.rim_depth, depth.max() + 1e-6), 1)


def _box_to_cut(region: Region, view: views.View, crop_to_unit: np.ndarray, pixels: np.ndarray) -> Box | None:
    """The region's box in the crop that `view` was straightened from; None unless it is a small part of it."""
    box, size = region.box, np.array(pixels.shape[1::-1])
    corners = np.array([(x, y) for x in (box.x, box.x + box.width) for y in (box.y, box.y + box.height)])
    in_crop = views.transform(views.invert(crop_to_unit), view.unit(corners * view.pixels.shape[1::-1] - 0.5)) + 0.5
    start, end = (in_crop.min(0) / size).clip(0, 1), (in_crop.max(0) / size).clip(0, 1)
    if (
        max(size) < _SMALLEST_SCENE
        or box.width * box.height >= DESCRIBING.small_part
        or min((end - start) * size) < _SMALLEST_CLOSE_UP
    ):
        return None
    return relative_box(start, end)


def _inside(outer: Box, inner: Box) -> Box:
    return Box(
        outer.x + inner.x * outer.width,
        outer.y + inner.y * outer.height,
        inner.width * outer.width,
        inner.height * outer.height,
        relative=True,
    )
