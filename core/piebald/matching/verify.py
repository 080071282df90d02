"""One query against one seed: mutual nearest neighbours, and whether they agree on a pose."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from piebald.features.device import has_fast_int8
from piebald.features.keypoints import Keypoints

_SCALE = 200
POSE_TOLERANCE = 0.07
_MOST_MATCHES = 160


@dataclass(frozen=True)
class Neighbours:
    """For each of a query's N keypoints, its nearest in one seed."""

    distance: np.ndarray
    index: np.ndarray
    mutual: np.ndarray


@dataclass(frozen=True)
class Agreement:
    """The matches of one pair that count, and the pose that most of them share."""

    query_xy: np.ndarray
    """(M, 2)"""
    seed_xy: np.ndarray
    credit: np.ndarray
    """(M,)"""
    pose: np.ndarray
    """(2, 3) similarity from query to seed, in unit coordinates."""

    @property
    def strength(self) -> float:
        return float(self.credit.sum())

    def strength_under(self, pose: np.ndarray) -> float:
        """Only the matches that also fit `pose`, which every kind of keypoint had a say in."""
        miss = ((self.query_xy @ pose[:, :2].T + pose[:, 2] - self.seed_xy) ** 2).sum(axis=1)
        return float(self.credit @ np.exp(-miss / POSE_TOLERANCE**2))

    @property
    def turn(self) -> float:
        return turn_of(self.pose)


def turn_of(pose: np.ndarray) -> float:
    return float(np.degrees(np.arctan2(pose[0, 1] - pose[1, 0], pose[0, 0] + pose[1, 1])))


def as_matrix(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors as int8, with room after them: torch prepares each new shape anew, at the cost of 50 products."""
    padded = np.zeros((-(-len(vectors) // 128) * 128, vectors.shape[1]), np.int8)
    padded[: len(vectors)] = np.round(vectors * _SCALE).clip(-127, 127)
    return padded


def neighbours(query: np.ndarray, query_count: int, seed: np.ndarray, seed_count: int) -> Neighbours:
    """`query` and `seed` come from `as_matrix`."""
    if not seed_count or not query_count:
        return Neighbours(
            np.full(query_count, 1.4, np.float32), np.zeros(query_count, int), np.zeros(query_count, bool)
        )
    if has_fast_int8():
        likeness = torch._int_mm(torch.from_numpy(query), torch.from_numpy(seed).T).numpy()[:query_count]
    else:
        likeness = query[:query_count].astype(np.float32) @ seed.astype(np.float32).T
    index = likeness.argmax(1).clip(max=seed_count - 1)
    best = likeness[np.arange(query_count), index]
    distance = np.sqrt((2 - 2 * best.astype(np.float32) / _SCALE**2).clip(0))
    return Neighbours(distance, index, likeness.max(0)[index] == best)


def fit_pose(query_xy: np.ndarray, seed_xy: np.ndarray) -> np.ndarray | None:
    if len(query_xy) < 3:
        return None
    pose, _ = cv2.estimateAffinePartial2D(
        query_xy, seed_xy, ransacReprojThreshold=POSE_TOLERANCE, maxIters=300, refineIters=0
    )
    return pose.astype(np.float32) if pose is not None and 0.33 < np.hypot(*pose[:, 0]) < 3 else None


def geometric_support(moved_xy: np.ndarray, seed_xy: np.ndarray) -> np.ndarray:
    """0 to 1 for each match. A body bends, so moving with its neighbours counts, and the overall pose only loosely."""
    here = np.ascontiguousarray(moved_xy).view(np.complex64)[:, 0]
    slip = np.ascontiguousarray(seed_xy).view(np.complex64)[:, 0] - here
    apart = np.abs(here[:, None] - here)
    together = (apart < 0.2) & (apart > 0.01) & (np.abs(slip[:, None] - slip) < 0.35 * apart + 0.01)
    return np.minimum(np.count_nonzero(together, axis=1), 6) / 6 / (1 + (np.abs(slip) / 0.1) ** 2)


def agreement(query: Keypoints, seed: Keypoints, found: Neighbours, ordinary: np.ndarray) -> Agreement | None:
    """A match earns what it beats `ordinary` by: how near that keypoint comes to other animals anyway."""
    margin = (ordinary - found.distance) * found.mutual
    rows = np.flatnonzero(margin > 0)
    rows = rows[np.argsort(-margin[rows])[:_MOST_MATCHES]]
    query_xy, seed_xy = query.xy[rows], seed.xy[found.index[rows]]
    pose = fit_pose(query_xy, seed_xy)
    if pose is None:
        return None
    on_animal = 0.3 + 0.7 * np.sqrt(query.animal[rows] * seed.animal[found.index[rows]])
    credit = margin[rows] * on_animal * geometric_support(query_xy @ pose[:, :2].T + pose[:, 2], seed_xy)
    return Agreement(query_xy, seed_xy, credit, pose)
