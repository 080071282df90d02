"""One look for animals: at the whole picture, then from close up where something small stirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from piebald.features.bodies import bodies_in_file, box_around, outlines
from piebald.photos.entry import AnimalFinder

AnimalMap = Callable[[np.ndarray], np.ndarray]
"""An RGB picture to a grid over it, of the log odds that each cell is animal."""

SURE = 2.6
"""Log odds at which an animal is taken up. Once it is followed, `_LIKELY` will do."""
_LIKELY = 1.0
_SURE_FROM_CLOSE_UP = 3.5
"""Close looks are more chances to be fooled."""
_PLAIN_ANIMAL, _PLAIN_GROUND, _MOST_LIFT = 9.0, -3.5, 3.5
"""Of a kind that it hardly knows, such as a fish, the probe is sure only in spots. Where the ground is plainly ground,
outlines are drawn as if it were that much surer; what counts as an animal stays the same.
"""
_SMALL = 0.3
"""Of the picture's longer side. One look may miss what is smaller."""
_CLOSE_LOOKS = 2
_AROUND, _SMALLEST_WINDOW = 1.8, 0.16
_EXPLAINED = 0.2
_BOX_CELLS, _BOX_ODDS = 128, 8.0


@dataclass(frozen=True)
class Search:
    odds: np.ndarray
    bodies: list[np.ndarray]
    """Masks, each of what seems one animal."""
    in_vain: list[np.ndarray]
    """The stirs that were no animal."""


def map_from_boxes(detector: AnimalFinder) -> AnimalMap:
    """An oval in each box, so that boxes which touch have a neck between them."""

    def animal_map(pixels: np.ndarray) -> np.ndarray:
        odds = np.full((_BOX_CELLS, _BOX_CELLS), -_BOX_ODDS, np.float32)
        for box in detector(Image.fromarray(pixels)):
            corner, size = _BOX_CELLS * np.array([[box.x, box.y], [box.width, box.height]])
            cv2.ellipse(odds, ((corner + size / 2 - 0.5).tolist(), size.tolist(), 0), _BOX_ODDS, cv2.FILLED)
        return odds

    return animal_map


def search(
    animal_map: AnimalMap,
    pixels: np.ndarray,
    size: tuple[int, int],
    expected: Sequence[np.ndarray],
    stirs: Sequence[np.ndarray],
) -> Search:
    """`expected` has the masks of the animals that are followed. All masks are `size`, in columns and rows."""
    odds = cv2.resize(animal_map(pixels), size)
    found, in_vain, looks_left = _union(outlines(odds, SURE), size), [], _CLOSE_LOOKS
    followed = _union(expected, size)
    for place, spot in enumerate([*expected, *stirs]):
        is_stir = place >= len(expected)
        if found[spot].mean() >= _EXPLAINED:
            continue
        window = _window(spot)
        if window and looks_left > 0:
            looks_left -= 1 + (is_stir and bool(expected))
            closer = _from_close_up(animal_map, pixels, size, window)
            sure = _SURE_FROM_CLOSE_UP if is_stir else SURE
            if seen := [each for each in outlines(closer, sure) if spot[each].mean() >= _EXPLAINED]:
                odds = np.where(_union(seen, size), np.maximum(odds, closer), odds)
                found |= _union(seen, size)
                continue
        elif window:
            continue
        if is_stir and not followed[spot].any():
            in_vain.append(spot)
    lift = np.clip(min(_PLAIN_ANIMAL - odds.max(), _PLAIN_GROUND - np.median(odds)), 0, _MOST_LIFT)
    whole = outlines(odds + lift, _LIKELY + lift)
    return Search(odds, [body for outline in whole for body in bodies_in_file(outline)], in_vain)


def _window(spot: np.ndarray) -> tuple[slice, slice] | None:
    """A square around it; None if it is too large to gain by a closer look."""
    rows, columns = spot.shape
    box = box_around(spot)
    extent = max(box.width * columns, box.height * rows)
    if extent > _SMALL * max(rows, columns):
        return None
    side = min(round(max(_AROUND * extent, _SMALLEST_WINDOW * max(rows, columns))), rows, columns)
    left = int(np.clip((box.x + box.width / 2) * columns - side / 2, 0, columns - side))
    top = int(np.clip((box.y + box.height / 2) * rows - side / 2, 0, rows - side))
    return slice(top, top + side), slice(left, left + side)


def _from_close_up(
    animal_map: AnimalMap, pixels: np.ndarray, size: tuple[int, int], window: tuple[slice, slice]
) -> np.ndarray:
    down, across = pixels.shape[0] / size[1], pixels.shape[1] / size[0]
    rows, columns = window
    part = pixels[
        int(rows.start * down) : int(rows.stop * down) + 1, int(columns.start * across) : int(columns.stop * across) + 1
    ]
    odds = np.full(size[::-1], -10, np.float32)
    odds[window] = cv2.resize(animal_map(part), odds[window].shape[::-1])
    return odds


def _union(masks: Sequence[np.ndarray], size: tuple[int, int]) -> np.ndarray:
    return np.any(masks, axis=0) if masks else np.zeros(size[::-1], bool)
