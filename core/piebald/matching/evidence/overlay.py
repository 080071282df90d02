"""One photo bent onto the other: where their markings agree, where they differ, and where they cannot be seen."""

from dataclasses import dataclass

import cv2
import numpy as np

from piebald.features import views
from piebald.features.outline import Outline
from piebald.matching.poses import Posed
from piebald.matching.signals.bent import bending

NOT_ANIMAL, UNSEEN, DIFFER, AGREE = range(4)
_SIZE_PX = 240
"""Pixels to the unit, at which the markings are compared. The lengths below are in these pixels."""
_WINDOW, _GRAIN, _SHADING, _EVENING = 12, 0.9, 4, 4
_FARTHEST_SLIDE, _SMOOTH_SLIDE = 12, 12
"""Smoothed over less than a stripe or two, the slide would redraw one zebra's stripes as another's."""
_ALIKE, _BEYOND_CHANCE = 0.5, 0.9
"""Correlations. Two striped coats can often be bent to the first, so it is agreement only among telling matches."""
_NEAR_TELLING, _FEWEST_TELLING = 25, 3
_ON_ANIMAL, _ON_THEIR_ANIMAL = 0.4, 0.25
_FAINTEST, _PLAIN = 2.0, 0.45
"""Contrast in which no marking can be made out: in grey levels, and against that of the photo's clear parts."""


@dataclass(frozen=True)
class Overlaid:
    seed: np.ndarray
    """RGB, bent onto the query and of its size; black where the seed's picture ends."""
    findings: np.ndarray
    """(height, width) over the query, at reduced size: NOT_ANIMAL, UNSEEN, DIFFER or AGREE."""

    def share(self, finding: int) -> float:
        """Of the animal in the query."""
        return float(np.sum(self.findings == finding) / max(np.count_nonzero(self.findings), 1))


def overlaid(
    query: np.ndarray,
    seed: np.ndarray,
    outlines: tuple[Outline, Outline],
    posed: Posed,
    telling_xy: np.ndarray,
) -> Overlaid:
    """`telling_xy` are the query's ends of the telling matches, in unit coordinates."""
    ours, theirs = (
        views.fitted(views.View(pixels, outline.crop_to_unit), _SIZE_PX)
        for pixels, outline in zip((query, seed), outlines, strict=True)
    )
    height, width = ours.pixels.shape[:2]
    grid = np.mgrid[:width, :height].T.astype(np.float32, order="C")
    our_grey, their_grey = views.grey(ours), views.grey(theirs)
    places = _bending_to_the_edge(posed, ours.to_unit, (width, height), theirs.to_unit)
    places = _taken_from(places, grid + _slide(our_grey, _taken_from(their_grey, places)))
    in_units = theirs.unit(places.reshape(-1, 2))
    animal = outlines[0].animal_at(ours.unit(grid.reshape(-1, 2))).reshape(height, width) >= _ON_ANIMAL
    in_view = outlines[1].animal_at(in_units).reshape(height, width) >= _ON_THEIR_ANIMAL
    (first, first_shows), (second, second_shows) = (
        _markings(each, animal) for each in (our_grey, _taken_from(their_grey, places))
    )
    spread = np.sqrt(_blurred(first * first, _WINDOW) * _blurred(second * second, _WINDOW) + 1e-6)
    findings = np.where(first_shows | second_shows, DIFFER, UNSEEN).astype(np.uint8)
    correlation, telling = _blurred(first * second, _WINDOW) / spread, np.zeros((height, width), np.float32)
    across, down = views.transform(views.invert(ours.to_unit), telling_xy).round().astype(int).reshape(-1, 2).T
    np.add.at(telling, (down.clip(0, height - 1), across.clip(0, width - 1)), 1)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _NEAR_TELLING + 1,) * 2).astype(np.float32)
    is_told = cv2.filter2D(telling, -1, disc, borderType=cv2.BORDER_CONSTANT) > _FEWEST_TELLING - 0.5
    findings[correlation > _ALIKE] = UNSEEN
    findings[correlation > np.where(is_told, _ALIKE, _BEYOND_CHANCE)] = AGREE
    findings[~in_view] = UNSEEN
    findings[~animal] = NOT_ANIMAL
    in_seed = views.transform(views.invert(outlines[1].crop_to_unit), in_units).reshape(height, width, 2)
    bent = cv2.remap(seed, cv2.resize(in_seed, query.shape[1::-1]), None, cv2.INTER_LINEAR)
    return Overlaid(bent, cv2.medianBlur(findings, 5))


def _bending_to_the_edge(
    posed: Posed, query_to_unit: np.ndarray, size: tuple[int, int], seed_to_unit: np.ndarray
) -> np.ndarray:
    """`bending` stands still beyond its outermost knots, which would smear the rim; so it is given a margin."""
    left, top = size[0] // 16, size[1] // 16
    shifted = views.compose(query_to_unit, np.array([[1, 0, -left], [0, 1, -top]]))
    wide = size[0] + 2 * left, size[1] + 2 * top
    wider = cv2.resize(bending(posed, shifted, wide, views.invert(seed_to_unit)[None])[0], wide)
    return np.ascontiguousarray(wider[top : top + size[1], left : left + size[0]])


def _slide(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What the bending missed, since skin slides between the matches. Smooth, or any coat could be made to fit."""
    finder = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    # It picks its pyramid by the longer side, which a very narrow picture cannot fill.
    height, width = first.shape
    side = max(height, width)
    square = [np.pad(views.levelled(each), ((0, side - height), (0, side - width)), "edge") for each in (first, second)]
    flow = finder.calc(*square, None)[:height, :width]
    across, down = (np.minimum(np.arange(length), np.arange(length)[::-1]) for length in (width, height))
    room = np.minimum.outer(down, across).clip(max=_FARTHEST_SLIDE)[..., None].astype(np.float32)
    return _blurred(flow.clip(-room, room), _SMOOTH_SLIDE)


def _markings(grey: np.ndarray, animal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without grain or shading, and all of one contrast; and where any can be made out."""
    shade = grey.astype(np.float32)
    detail = _blurred(shade, _GRAIN) - _blurred(shade, _SHADING)
    contrast = np.sqrt(_blurred(detail * detail, _EVENING))
    clear = np.percentile(contrast[animal], 80) if animal.any() else 0
    return detail / np.hypot(contrast, _FAINTEST), _blurred(contrast, _EVENING) > max(_FAINTEST, _PLAIN * float(clear))


def _taken_from(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    return cv2.remap(values, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)


def _blurred(values: np.ndarray, reach: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), reach)
