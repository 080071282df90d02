"""One outline for each animal in a map of log odds, also where animals touch."""

from collections.abc import Sequence

import cv2
import numpy as np

from piebald.photos.box import Box

_EDGE_SHARE, _HIGHEST_EDGE = 0.28, 4.0
"""The surer the probe is of an animal, the further its glow reaches: the edge lies at this share of the peak."""
_NECK = 0.78
"""Two bodies meet where the outline narrows to this share of the thinner one, from both sides."""
SLIGHT_NECK = 0.88
_ROOM_FOR_TWO = 10
"""An outline's area against the square of its half width. An oval twice as long as it is wide has 6."""
_THIN_NECK = 0.45
"""A neck this thin may be cut from one side alone. A wider one may be the arch between fore and hind legs."""
_LEAST_DENT = 0.55
"""Of what each side would give way in an even neck."""
_LEAST_GIRTH = 0.55
"""Against the thickest body. What is thinner is a head or a leg."""
_LEVELS = 12
_SMALLEST_SHARE = 0.0008


def outlines(odds: np.ndarray, sure: float) -> list[np.ndarray]:
    """A mask for each connected patch of animal that is `sure` somewhere. The map's cells are square."""
    found = []
    for glow in _patches(odds > 0):
        peak = odds[glow].max()
        if peak >= sure:
            patches = _patches(glow & (odds > min(_EDGE_SHARE * peak, _HIGHEST_EDGE)))
            found += [_filled(each) for each in patches if odds[each].max() >= max(sure, 0.45 * peak)]
    return found


def bodies(outline: np.ndarray, neck: float = _NECK) -> list[np.ndarray]:
    """The outline, cut at its necks."""
    return _cut(outline, depth_in(outline), neck)


def bodies_in_file(outline: np.ndarray) -> list[np.ndarray]:
    """As `bodies`, but a slight neck will do in what is long enough for two. Other looks must check it."""
    found = []
    for body in bodies(outline):
        found += bodies(body, SLIGHT_NECK) if body.sum() > _ROOM_FOR_TWO * depth_in(body).max() ** 2 else [body]
    return found


def depth_in(mask: np.ndarray) -> np.ndarray:
    """How far inside each cell lies. The picture's edge is no edge of the animal."""
    return np.minimum(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5), max(mask.shape))


def shared_between(mask: np.ndarray, cores: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each cell goes to the core that it is nearest to, or deepest in."""
    nearest = np.argmin([depth_in(~core) - depth_in(core) for core in cores], axis=0)
    return [mask & (nearest == place) for place in range(len(cores))]


def box_around(mask: np.ndarray) -> Box:
    """Relative."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    rows, columns = mask.shape
    return Box(x / columns, y / rows, width / columns, height / rows, relative=True)


def _cut(outline: np.ndarray, depth: np.ndarray, neck: float) -> list[np.ndarray]:
    thickest = depth[outline].max()
    for level in np.linspace(0, neck * thickest, _LEVELS):
        least = max(level / neck, _LEAST_GIRTH * thickest)
        cores = [each for each in _patches(outline & (depth > level), 0) if depth[each].max() >= least]
        if len(cores) > 1:
            parts = shared_between(outline, cores)
            girth = min(depth[each].max() for each in cores)
            if level <= _THIN_NECK * girth or _dent(outline, parts[0]) >= _LEAST_DENT * (1 - neck) * girth:
                return [body for part in parts for body in _cut(part, depth, neck)]
    return [outline]


def _dent(outline: np.ndarray, part: np.ndarray) -> float:
    """How far inside the outline's hull the shallower end of the cut around `part` lies."""
    seam = np.argwhere(cv2.dilate(part.astype(np.uint8), None).astype(bool) & outline & ~part)[:, ::-1]
    if not len(seam):
        return np.inf
    hull = cv2.convexHull(cv2.findNonZero(outline.astype(np.uint8)))
    return min(cv2.pointPolygonTest(hull, each.tolist(), True) for each in seam.astype(float))


def _patches(mask: np.ndarray, smallest_share: float = _SMALLEST_SHARE) -> list[np.ndarray]:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return [labels == each for each in range(1, count) if stats[each, cv2.CC_STAT_AREA] >= smallest_share * mask.size]


def _filled(mask: np.ndarray) -> np.ndarray:
    rims, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), rims, -1, 1, cv2.FILLED).astype(bool)
