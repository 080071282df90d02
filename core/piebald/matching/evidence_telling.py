"""Telling matches: on the animal, fitting the pose, where the coat matches this seed clearly better than any other
animal.

One spot alone is too noisy to judge by, as some other animal often has its like. So each is judged with its
surroundings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from piebald.features import views
from piebald.matching import verify
from piebald.matching.comparison import Comparison
from piebald.matching.signals import SIGNALS
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.terms import Seed, Stage

_WEIGHTS = {"sift": 0.5, "fine": 3.0, "patches": 0.25}
"""Large shapes follow the pose as much as the animal, and patches overlap, so one likeness counts many times."""
_LEAST_LEAD = {"patches": 0.02}
_CLEARLY_BETTER = 1.5
_LEAST_TRUST = 0.4
_CELLS = 24
# Lengths in units.
_SURROUNDINGS = 0.2
_LARGEST_MISS = 0.1


@dataclass(frozen=True)
class Telling:
    query_xy: np.ndarray
    """(M, 2), in unit coordinates."""
    seed_xy: np.ndarray
    merit: np.ndarray
    """(M,) only their order counts."""

    def __len__(self) -> int:
        return len(self.merit)


NO_TELLING = Telling(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0))


def deciding(stage: Stage = Stage.FINE) -> list[KeypointSignal]:
    """The signals that every photo gets, so that counting their matches takes no further matching."""
    return [each for each in SIGNALS if isinstance(each, KeypointSignal) and each.stage <= min(stage, Stage.FINE)]


class TellingMatches:
    """Of one query, whose cohort has been matched by `signals`: by default, those that its effort decides on."""

    def __init__(self, comparison: Comparison, signals: Sequence[KeypointSignal] = ()) -> None:
        self._comparison, self._signals = comparison, signals or deciding(comparison.effort.stage)
        self._half_extent = comparison.describer.outline(comparison.query.key).half_extent
        self._centres = ((np.arange(_CELLS) + 0.5) * 2 / _CELLS - 1)[:, None] * self._half_extent
        self._rivals = {seed: self._support(self._posed(seed)) for seed in comparison.cohort}

    def with_seed(self, seed: Seed) -> Telling:
        if seed not in self._comparison.seeds and not self._comparison.agreements[seed]:
            for signal in self._signals:
                signal.match(self._comparison, [seed])
        if not (posed := self._posed(seed)):
            return NO_TELLING
        rivals = [each for rival, each in self._rivals.items() if rival.individual != seed.individual]
        excess = self._support(posed) - _CLEARLY_BETTER * np.max(rivals, axis=0)
        parts = []
        for name, agreed, miss in posed:
            across, down = ((agreed.query_xy / self._half_extent + 1) / 2 * _CELLS).astype(int).clip(0, _CELLS - 1).T
            kept = (excess[across, down] > 0) & (agreed.trust > _LEAST_TRUST) & (miss < _LARGEST_MISS)
            kept &= agreed.lead > _LEAST_LEAD.get(name, -np.inf)
            parts.append((agreed.query_xy[kept], agreed.seed_xy[kept], agreed.credit[kept] * _WEIGHTS.get(name, 1)))
        return Telling(*map(np.concatenate, zip(*parts, strict=True)))

    def _posed(self, seed: Seed) -> list[tuple[str, verify.Agreement, np.ndarray]]:
        """Each signal's matches, and how far each of them misses the pose of them all."""
        found = self._comparison.agreements[seed]
        agreed = {each.name: found[each.feature.name] for each in self._signals if each.feature.name in found}
        if not agreed:
            return []
        pose = verify.joint_pose(list(agreed.values()))
        return [(name, a, np.hypot(*(views.transform(pose, a.query_xy) - a.seed_xy).T)) for name, a in agreed.items()]

    def _support(self, posed: list[tuple[str, verify.Agreement, np.ndarray]]) -> np.ndarray:
        """(across, down) over the query: the credit earned around each place."""
        support = np.zeros((_CELLS, _CELLS))
        for name, agreed, miss in posed:
            across, down = np.exp(-(((self._centres.T[:, :, None] - agreed.query_xy.T[:, None]) / _SURROUNDINGS) ** 2))
            support += (
                across * (_WEIGHTS.get(name, 1) * agreed.credit * np.exp(-((miss / _LARGEST_MISS) ** 2))) @ down.T
            )
        return support
