"""What a signal is."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from piebald.features.describer import Feature
from piebald.matching.comparison import Comparison
from piebald.matching.presets import VERIFYING, Stage
from piebald.matching.terms import Seed


class Signal(ABC):
    """One kind of likeness. Its prior stands under its name in `priors.json`."""

    name: str
    label: str
    """In a farmer's words."""
    stage: Stage
    feature: Feature[Any]
    """How to describe a crop."""
    is_optional = False
    """Whether a catalogue may do without it, where its replay shows it to be of no use. Only past the coarse stage."""
    is_local = True
    """Whether it rests on particular markings, and not on the look of the whole picture."""
    vote_weight = 0.0
    """Its say in the shortlist."""
    indexed = 0
    """How many of each seed's best descriptors go into the index, to vote with."""

    def match(self, comparison: Comparison, seeds: Sequence[Seed]) -> None:  # noqa: B027
        """Add keypoint matches. Every signal of a stage does this before any of them measures."""

    @abstractmethod
    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        """By individual; more is more alike."""


def by_individual(seeds: Sequence[Seed], values: Iterable[float], mean_share: float = 0) -> dict[int, float]:
    """Each one's best seed, with `mean_share` of it taken from the mean of its seeds."""
    found = defaultdict(list)
    for seed, value in zip(seeds, values, strict=True):
        found[seed.individual].append(float(value))
    return {each: (1 - mean_share) * max(own) + mean_share * sum(own) / len(own) for each, own in found.items()}


class MarkingSignal(Signal):
    """It compares particular markings, seed by seed."""

    mean_share = 0.0

    @abstractmethod
    def per_seed(self, comparison: Comparison, seeds: Sequence[Seed]) -> np.ndarray: ...

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        return by_individual(seeds, self.per_seed(comparison, seeds), self.mean_share)


class KeypointSignal(MarkingSignal):
    """The root of the credit that a seed's matches earn."""

    minds_heading = False
    drawn_as = ""
    """The kind of line that evidence shows its matches as, if any."""
    held_to_joint_pose = False
    """Whether only matches that fit the pose of all kinds together count."""

    def match(self, comparison: Comparison, seeds: Sequence[Seed]) -> None:
        comparison.match(self.feature, seeds, comparison.angles if self.minds_heading else [0])

    def per_seed(self, comparison: Comparison, seeds: Sequence[Seed]) -> np.ndarray:
        posed = comparison.posed(seeds)
        score = posed.matches["score"] * posed.by_kind({self.feature.name: 1}, 0)
        fit = np.exp(-((posed.miss / VERIFYING.pose_tolerance) ** 2)) if self.held_to_joint_pose else 1
        return np.sqrt(posed.totals(score * fit))
