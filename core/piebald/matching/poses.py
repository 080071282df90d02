"""The matches that two photos agree on, and the one pose that all kinds of match give each seed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from piebald.matching.presets import VERIFYING

_STIFFNESS = np.diag([0.01, 0.01, 1e-4])


class Agreement(NamedTuple):
    """The matches of one pair that earn credit, and the pose that most of them share."""

    matches: np.ndarray
    """(M,) of `MATCH`."""
    strength: float
    """Their credit in all."""
    pose: np.ndarray
    """(2, 3) similarity from query to seed, in unit coordinates."""
    angle: float
    """The pose's, in degrees."""


MATCH = np.dtype(
    [
        ("row", np.int32),  # Which of the query's keypoints it is.
        ("query_xy", np.float32, 2),
        ("seed_xy", np.float32, 2),
        ("score", np.float32),
        ("inlier_weight", np.float32),  # 0 to 1: how surely it lies on the animal and moves with its neighbours.
        ("lead", np.float32),  # How much nearer it is than that keypoint's match on any other animal.
    ]
)
_RAW_MATCH = np.dtype((np.void, MATCH.itemsize))


class Posed:
    """Several seeds' matches end to end, so that one array operation serves them all.

    Each seed's pose is that of its strongest agreement, loosened to an affine map that fits every kind of match.
    """

    def __init__(self, agreements: Sequence[Mapping[str, Agreement]]) -> None:
        """For each seed, by the name of the feature that was matched. A seed may have none."""
        parts = [(place, name, each) for place, own in enumerate(agreements) for name, each in own.items()]
        self._kinds, self._sizes = [name for _, name, _ in parts], [len(each.matches) for _, _, each in parts]
        # As bytes, because numpy is slow to concatenate structured arrays.
        self.matches = np.frombuffer(b"".join(each.matches.view(_RAW_MATCH).data for _, _, each in parts), MATCH)
        self.owner = np.repeat(np.array([place for place, _, _ in parts], int), self._sizes)
        """(M,) each match's seed."""
        self._bounds = np.searchsorted(self.owner, np.arange(len(agreements) + 1))
        self.spans = list(map(slice, self._bounds[:-1].tolist(), self._bounds[1:].tolist()))
        """Where each seed's matches lie."""
        self.has_pose = np.diff(self._bounds) > 0
        strongest = [max(own.values(), key=lambda each: each.strength).pose for own in agreements if own]
        self.poses = np.tile(np.eye(2, 3), (len(agreements), 1, 1))
        """(S, 2, 3) from query to seed."""
        self.poses[self.has_pose] = np.reshape(strongest, (-1, 2, 3))
        self._points = np.vstack([self.matches["query_xy"].T, np.ones(len(self.owner)), self.matches["seed_xy"].T])
        for reach in (1.5 * VERIFYING.pose_tolerance, VERIFYING.pose_tolerance):
            self._refit(reach)
        self.slips = self._slips()
        """(2, M) from where the pose puts each match to where it is."""
        self.miss = np.sqrt((self.slips**2).sum(axis=0))

    def by_kind(self, values: Mapping[str, float], default: float) -> np.ndarray:
        """(M,) each match's value, by the feature that it was made with."""
        return np.repeat([values.get(kind, default) for kind in self._kinds], self._sizes)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """(M,) to each seed's sum."""
        return np.bincount(self.owner, values, len(self.spans))

    def _slips(self) -> np.ndarray:
        poses = np.repeat(self.poses.transpose(1, 2, 0), np.diff(self._bounds), axis=2)
        return self._points[3:] - (poses * self._points[:3]).sum(axis=1)

    def _refit(self, reach: float) -> None:
        weighted = self._points[:3] * np.exp(-np.minimum((self._slips() ** 2).sum(axis=0) / reach**2, 50))
        sums = np.add.reduceat(weighted[:, None] * self._points, self._bounds[:-1][self.has_pose], axis=2)
        sums, before = sums.transpose(2, 0, 1), self.poses[self.has_pose].transpose(0, 2, 1)
        fitted = np.linalg.solve(sums[:, :, :3] + _STIFFNESS, sums[:, :, 3:] + _STIFFNESS @ before)
        self.poses[self.has_pose] = fitted.transpose(0, 2, 1)
