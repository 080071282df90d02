"""The overlay again, on finer markings, with the seed bent to follow the matches."""

from collections.abc import Sequence

import cv2
import numpy as np

from piebald.features import views
from piebald.features.describer import per_picture
from piebald.features.outline import Outline
from piebald.matching import verify
from piebald.matching.comparison import Comparison
from piebald.matching.signals.base import Signal, by_individual
from piebald.matching.signals.overlay import Coat
from piebald.matching.terms import Seed, Stage

_SIDE = 176
_KNOTS = 16
_REACH = 0.07
"""In units: how far a match pulls its surroundings along."""
_NO_PULL = 20
_HOPELESS = 0.6
"""A seed whose matches are weaker than this, against its individual's best seed, is not laid over."""
_STIFFNESS = 0.02
"""The pull of the unbent pose, against that of the strongest match."""


def bending(
    agreements: Sequence[verify.Agreement], query_to_unit: np.ndarray, size: tuple[int, int], seed_to_unit: np.ndarray
) -> np.ndarray:
    """(height, width, 2): for each pixel of a query's picture of that size, its place in a seed's picture."""
    pose = verify.joint_pose(agreements)
    query_xy = np.concatenate([each.query_xy for each in agreements])
    slips = np.concatenate([each.seed_xy for each in agreements]) - views.transform(pose, query_xy)
    pull = np.concatenate([each.credit for each in agreements]) * np.exp(-(slips**2).sum(1) / (2 * _REACH) ** 2)
    across, down = np.meshgrid(*((np.arange(_KNOTS) + 0.5) * length / _KNOTS - 0.5 for length in size))
    knots = views.transform(query_to_unit, np.column_stack([across.ravel(), down.ravel()]))
    apart = (knots**2).sum(1)[:, None] + (query_xy**2).sum(1) - 2 * knots @ query_xy.T
    # Capped, because the tiniest floats are a hundred times slower.
    weights = np.exp(-np.minimum(apart / _REACH**2, _NO_PULL)) * (pull / (pull.max() + 1e-9)).astype(np.float32)
    moved = views.transform(pose, knots) + weights @ slips / (weights.sum(1, keepdims=True) + _STIFFNESS)
    return cv2.resize(views.transform(views.invert(seed_to_unit), moved).reshape(_KNOTS, _KNOTS, 2), size)


def _fine_markings(base: views.View, outline: Outline, _turn: float) -> Coat:
    view = views.fitted(base, _SIDE)
    return Coat.of(views.levelled(views.grey(view)), outline, view.to_unit)


class Bent(Signal):
    name, label, stage = "bent", "markings line up", Stage.FINE
    feature = per_picture(name, Coat, _fine_markings)

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        ours = comparison.describer.one(comparison.query.key, self.feature)

        def likeness(seed: Seed) -> float:
            if not (agreements := list(comparison.agreements[seed].values())):
                return 0.0
            theirs = comparison.describer.one(seed.key, self.feature)
            places = bending(agreements, ours.to_unit, ours.layers.shape[1::-1], theirs.to_unit)
            return ours.likeness(cv2.remap(theirs.layers, places, None, cv2.INTER_LINEAR))

        strength = {seed: sum(each.strength for each in comparison.agreements[seed].values()) for seed in seeds}
        best = by_individual(seeds, strength.__getitem__)
        return by_individual([each for each in seeds if strength[each] >= _HOPELESS * best[each.individual]], likeness)
