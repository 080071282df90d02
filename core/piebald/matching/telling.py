"""Telling matches: on the animal, fitting the pose, where the coat matches this seed clearly better than any other
animal.

One spot alone is too noisy to judge by, as some other animal often has its like. So each is judged with its
surroundings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from piebald.matching.comparison import Comparison
from piebald.matching.poses import Posed
from piebald.matching.presets import Preset, Stage
from piebald.matching.signals import signals_of
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.terms import Seed

_WEIGHTS = {"sift": 0.5, "fine": 3.0, "patches": 0.25}
"""Large shapes follow the pose as much as the animal, and patches overlap, so one likeness counts many times."""
_LEAST_LEAD = {"patches": 0.02}
_CLEARLY_BETTER, _LEAST_CHANCE = 1.5, 0.3
"""Where a photo's own animal is no rival, a mere look-alike beats all others. So the margin grows with the doubt."""
_LEAST_INLIER_WEIGHT = 0.4
_CELLS = 24
_OUT_OF_REACH = 20
# Lengths in units.
_SURROUNDINGS = 0.2
_LARGEST_MISS = 0.1


@dataclass(frozen=True)
class Telling:
    query_xy: np.ndarray
    """(M, 2), in unit coordinates."""
    seed_xy: np.ndarray
    priority: np.ndarray
    """(M,) only their order counts."""

    def __len__(self) -> int:
        return len(self.priority)


NO_TELLING = Telling(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0))


def deciding(preset: Preset) -> list[KeypointSignal]:
    """The signals that every photo gets, so that counting their matches takes no further matching."""
    return [each for each in signals_of(preset) if isinstance(each, KeypointSignal) and each.stage <= Stage.FINE]


def telling_matches(
    comparison: Comparison, seeds: Sequence[Seed], signals: Sequence[KeypointSignal] = (), chance: float = 1
) -> list[Telling]:
    """With each of `seeds`. The cohort has been matched by `signals`: by default, those that its preset decides on."""
    signals = signals or deciding(comparison.preset)
    unmatched = [seed for seed in seeds if not comparison.agreements[seed] and seed not in comparison.seeds]
    for signal in signals:
        signal.match(comparison, unmatched)
    everyone, kinds = list(dict.fromkeys([*comparison.cohort, *seeds])), [each.feature.name for each in signals]
    posed = Posed([{k: each for k, each in comparison.agreements[seed].items() if k in kinds} for seed in everyone])
    matches, half_extent = posed.matches, comparison.ours.outline(comparison.query.key).half_extent
    priority = matches["score"] * posed.by_kind(_WEIGHTS, 1)
    support = _support(posed, priority, half_extent)
    individuals = np.array([seed.individual for seed in everyone])
    is_rival = individuals[:, None] != individuals[: len(comparison.cohort)]
    rivals = np.where(is_rival[:, :, None, None], support[: len(comparison.cohort)], 0).max(axis=1)
    across, down = ((matches["query_xy"] / half_extent + 1) / 2 * _CELLS).astype(int).clip(0, _CELLS - 1).T
    margin = _CLEARLY_BETTER / max(chance, _LEAST_CHANCE)
    tells = (support > margin * rivals)[posed.owner, across, down] & (posed.miss < _LARGEST_MISS)
    tells &= (matches["inlier_weight"] > _LEAST_INLIER_WEIGHT) & (matches["lead"] > posed.by_kind(_LEAST_LEAD, -np.inf))
    places, span_of = np.arange(len(tells)), dict(zip(everyone, posed.spans, strict=True))
    kept = (places[span_of[seed]][tells[span_of[seed]]] for seed in seeds)
    return [Telling(matches["query_xy"][each], matches["seed_xy"][each], priority[each]) for each in kept]


def _support(posed: Posed, priority: np.ndarray, half_extent: np.ndarray) -> np.ndarray:
    """(S, across, down) over the query: the credit that each seed earns around each place."""
    centres = (half_extent[:, None] * ((np.arange(_CELLS) + 0.5) * 2 / _CELLS - 1)).astype(np.float32)
    apart = centres[:, :, None] - np.ascontiguousarray(posed.matches["query_xy"].T)[:, None]
    # Capped, because the tiniest floats are a hundred times slower.
    across, down = np.exp(-np.minimum((apart / _SURROUNDINGS) ** 2, _OUT_OF_REACH))
    across *= priority * np.exp(-np.minimum((posed.miss / _LARGEST_MISS) ** 2, _OUT_OF_REACH))
    return np.array([across[:, own] @ down[:, own].T for own in posed.spans])
