"""One query against one seed: which nearest neighbours earn credit, and whether they agree on a pose."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from piebald.features import views
from piebald.features.keypoints import Keypoints
from piebald.features.outline import Outline
from piebald.matching.nearest import Neighbours

_MOST_MATCHES = 160
_LARGEST_ZOOM = 3
_ENOUGH_NEIGHBOURS = 6
_STRETCH = 0.35
"""How far the step between two neighbouring matches may differ from one photo to the other, against its length."""
_STIFFNESS = np.diag([0.01, 0.01, 1e-4])
_SURELY_ANIMAL = 0.9
_STILL_IN_ONE_SCENE = 0.25
_STILL = 0.006
"""In shares of the frame."""
# Lengths in units.
POSE_TOLERANCE = 0.07
_BEND = 0.15
_NEIGHBOURHOOD = 0.2
_SAME_SPOT = 0.012

Outlines = tuple[Outline, Outline] | None
"""Of the query and the seed; None if they are one photo, in which everything sits still."""


@dataclass(frozen=True)
class Agreement:
    """The matches of one pair that earn credit, and the pose that most of them share."""

    query_xy: np.ndarray
    """(M, 2)"""
    seed_xy: np.ndarray
    credit: np.ndarray
    """(M,)"""
    pose: np.ndarray
    """(2, 3) similarity from query to seed, in unit coordinates."""
    rows: np.ndarray
    """(M,) which of the query's keypoints they are."""
    trust: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """(M,) 0 to 1: how surely each lies on the animal and moves with its neighbours. Set by a `Comparison`."""
    lead: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """(M,) how much nearer each is than that keypoint's match on any other animal. Set by a `Comparison`."""
    strength: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "strength", float(self.credit.sum()))

    def strength_under(self, pose: np.ndarray) -> float:
        """Only the matches that also fit `pose`, which every kind of keypoint had a say in."""
        miss = ((self.query_xy @ pose[:, :2].T + pose[:, 2] - self.seed_xy) ** 2).sum(axis=1)
        return float(self.credit @ np.exp(-miss / POSE_TOLERANCE**2))

    @property
    def turn(self) -> float:
        return turn_of(self.pose)


def turn_of(pose: np.ndarray) -> float:
    return float(np.degrees(np.arctan2(pose[0, 1] - pose[1, 0], pose[0, 0] + pose[1, 1])))


def joint_pose(agreements: Sequence[Agreement]) -> np.ndarray:
    """The strongest pose, loosened to an affine map that fits every kind of match."""
    query_xy = np.concatenate([each.query_xy for each in agreements])
    seed_xy = np.concatenate([each.seed_xy for each in agreements])
    points = np.column_stack([query_xy, np.ones(len(query_xy))])
    pose = max(agreements, key=lambda each: each.strength).pose.T
    for reach in (1.5 * POSE_TOLERANCE, POSE_TOLERANCE):
        weighted = points.T * np.exp(-((points @ pose - seed_xy) ** 2).sum(1) / reach**2)
        pose = cv2.solve(weighted @ points + _STIFFNESS, weighted @ seed_xy + _STIFFNESS @ pose)[1]
    return pose.T


def fit_pose(query_xy: np.ndarray, seed_xy: np.ndarray) -> np.ndarray | None:
    if len(query_xy) < 3:
        return None
    pose, _ = cv2.estimateAffinePartial2D(
        query_xy, seed_xy, ransacReprojThreshold=POSE_TOLERANCE, maxIters=300, refineIters=0
    )
    is_plausible = pose is not None and 1 / _LARGEST_ZOOM < np.hypot(*pose[:, 0]) < _LARGEST_ZOOM
    return pose.astype(np.float32) if is_plausible else None


def geometric_support(query_xy: np.ndarray, seed_xy: np.ndarray, local_maps: np.ndarray) -> np.ndarray:
    """0 to 1 for each match: a body bends, so what counts is moving with its neighbours.

    `local_maps` are complex: how each match scales and turns its surroundings.
    """
    here, there = _complex(query_xy), _complex(seed_xy)
    apart = cdist(query_xy, query_xy, "sqeuclidean")
    one, other = np.divmod(np.flatnonzero((apart < _NEIGHBOURHOOD**2) & (apart > _SAME_SPOT**2)), max(len(here), 1))
    one, other = one[is_first := one < other], other[is_first]
    steps, seed_steps = here[one] - here[other], there[one] - there[other]
    miss = np.maximum(np.abs(seed_steps - steps * local_maps[one]), np.abs(seed_steps - steps * local_maps[other]))
    together = miss < _STRETCH * np.abs(seed_steps) + _SAME_SPOT / 2
    friends = np.bincount(np.concatenate([one[together], other[together]]), minlength=len(here))
    return np.minimum(friends / np.float32(_ENOUGH_NEIGHBOURS), 1, dtype=np.float32)


def agreement(
    query: Keypoints, seed: Keypoints, found: Neighbours, ordinary: np.ndarray, outlines: Outlines
) -> Agreement | None:
    """A match earns what it beats `ordinary` by: how near that keypoint comes to other animals anyway."""
    if not len(seed):
        return None
    margin = ordinary - found.distance
    rows = np.flatnonzero((margin > 0) & found.mutual)
    rows = rows[~is_scenery(query, seed, rows, found.index[rows], outlines)]
    rows = rows[np.argsort(-margin[rows], kind="stable")[:_MOST_MATCHES]]
    columns = found.index[rows]
    return fitted(query, seed, rows, columns, margin[rows] * np.sqrt(query.animal[rows] * seed.animal[columns]))


def fitted(
    query: Keypoints, seed: Keypoints, rows: np.ndarray, columns: np.ndarray, credit: np.ndarray
) -> Agreement | None:
    """What is left of these matches' credit after geometry has had its say."""
    query_xy, seed_xy = query.xy[rows], seed.xy[columns]
    if len(query.frames):
        support = geometric_support(query_xy, seed_xy, _complex(seed.frames[columns]) / _complex(query.frames[rows]))
        pose = fit_pose(query_xy[support > 0], seed_xy[support > 0])
    elif (pose := fit_pose(query_xy, seed_xy)) is not None:
        support = geometric_support(query_xy, seed_xy, np.repeat(_complex(pose[None, :, 0]), len(rows)))
    if pose is None:
        return None
    slip = ((query_xy @ pose[:, :2].T + pose[:, 2] - seed_xy) ** 2).sum(axis=1)
    credit = credit * support / (1 + slip / _BEND**2)
    kept = credit > 0
    return Agreement(query_xy[kept], seed_xy[kept], credit[kept], pose, rows[kept]) if kept.any() else None


def is_scenery(
    query: Keypoints, seed: Keypoints, rows: np.ndarray, columns: np.ndarray, outlines: Outlines
) -> np.ndarray:
    """Which matches sit still between two frames of one size, as a fixed camera's ground and info bar do.

    Those well inside the animal are spared, because she may have stood still too.
    """
    if outlines is None or not np.array_equal(outlines[0].frame, outlines[1].frame):
        return np.zeros(len(rows), bool)
    ours, theirs = outlines
    moved = views.transform(ours.unit_to_frame, query.xy[rows]) - views.transform(
        theirs.unit_to_frame, seed.xy[columns]
    )
    return (np.hypot(*moved.T) < _STILL) & (np.minimum(query.animal[rows], seed.animal[columns]) < _SURELY_ANIMAL)


def is_same_scene(query: Keypoints, seed: Keypoints, found: Neighbours, outlines: Outlines) -> bool:
    """Whether two frames share their ground, with nothing to tell it from the animal in one of them."""
    if outlines is None or all(each.shows_animal for each in outlines):
        return False
    rows = np.flatnonzero(found.mutual)
    still = np.count_nonzero(is_scenery(query, seed, rows, found.index[rows], outlines))
    return int(still) >= max(_STILL_IN_ONE_SCENE * len(rows), _ENOUGH_NEIGHBOURS)


def _complex(xy: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[:, 0]
