"""The overlay again, on finer markings, with the seed bent to follow the matches."""

from collections.abc import Sequence

import cv2
import numpy as np

from piebald.features import views
from piebald.features.describer import per_picture
from piebald.features.outline import Outline
from piebald.features.settings import DESCRIBING
from piebald.matching.comparison import Comparison
from piebald.matching.poses import Posed
from piebald.matching.presets import VERIFYING, Stage
from piebald.matching.signals.base import by_individual
from piebald.matching.signals.overlay import Coat, CoatSignal
from piebald.matching.terms import Seed

_KNOTS = 16
_NO_PULL = 20
_STIFFNESS = 0.02
"""The pull of the unbent pose, against that of the strongest match."""


def bending(posed: Posed, query_to_unit: np.ndarray, size: tuple[int, int], unit_to_seeds: np.ndarray) -> np.ndarray:
    """(S, knots, knots, 2): for a grid over a query's picture of that size, the places in each seed's picture.

    Resized to `size`, they are the places of its pixels.
    """
    grid = (np.arange(_KNOTS) + 0.5) * np.array(size)[:, None] / _KNOTS - 0.5
    in_pixels = views.transform(views.invert(query_to_unit), posed.matches["query_xy"]).T
    reach = VERIFYING.bending_reach / np.linalg.norm(query_to_unit[:, :2], axis=0)[:, None, None]
    # A Gaussian is one across times one down. Capped, because the tiniest floats are a hundred times slower.
    across, down = np.exp(-np.minimum(((grid[:, :, None] - in_pixels[:, None]) / reach) ** 2, _NO_PULL))
    pull = posed.matches["score"] * np.exp(-np.minimum((posed.miss / (2 * VERIFYING.bending_reach)) ** 2, _NO_PULL))
    pulls = (np.vstack([posed.slips, np.ones(len(pull))]) * pull)[:, None] * down
    sums = np.array([pulls[:, :, own] @ across[:, own].T / pull[own].max(initial=1e-9) for own in posed.spans])
    moves = (sums[:, :2] / (sums[:, 2:] + _STIFFNESS)).reshape(len(sums), 2, -1)
    knots = np.array([*np.meshgrid(*grid), np.ones((_KNOTS, _KNOTS))]).reshape(3, -1)
    unbent = views.compose(unit_to_seeds, views.compose(posed.poses, query_to_unit)) @ knots
    places = (unbent + unit_to_seeds[:, :, :2] @ moves).transpose(0, 2, 1)
    return np.ascontiguousarray(places, np.float32).reshape(-1, _KNOTS, _KNOTS, 2)


def _fine_markings(base: views.View, outline: Outline, _angle: float) -> Coat:
    view = views.fitted(base.in_grey, DESCRIBING.bent_px)
    return Coat.of(views.levelled(views.grey(view)), outline, view.to_unit)


class Bent(CoatSignal):
    name, label, stage = "bent", "markings line up", Stage.FINE
    feature = per_picture(name, Coat, _fine_markings)

    def lay(self, posed: Posed, ours: Coat, theirs: Sequence[Coat], laid: np.ndarray) -> None:
        knots = bending(posed, ours.to_unit, ours.size, np.array([each.from_unit for each in theirs]))
        for place in np.flatnonzero(posed.has_pose).tolist():
            cv2.remap(theirs[place].layers, cv2.resize(knots[place], ours.size), None, cv2.INTER_LINEAR, laid[place])

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        strengths = [sum(each.strength for each in comparison.agreements[seed].values()) for seed in seeds]
        best = by_individual(seeds, strengths)
        hopeful = [
            s
            for s, strength in zip(seeds, strengths, strict=True)
            if strength >= VERIFYING.hopeless * best[s.individual]
        ]
        return super().measure(comparison, hopeful)
