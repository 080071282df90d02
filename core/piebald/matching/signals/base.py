"""What a signal is."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from piebald.features.describer import Feature
from piebald.matching.comparison import Comparison
from piebald.matching.terms import Seed, Stage


class Signal(ABC):
    """One kind of likeness. Its prior stands under its name in `learning/priors.json`."""

    name: str
    label: str
    """In a farmer's words."""
    stage: Stage
    feature: Feature[Any]
    """How to describe a crop."""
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


def by_individual(seeds: Sequence[Seed], value: Callable[[Seed], float], mean_share: float = 0) -> dict[int, float]:
    """Each one's best seed, with `mean_share` of it taken from the mean of its seeds."""
    values = defaultdict(list)
    for seed in seeds:
        values[seed.individual].append(value(seed))
    return {each: (1 - mean_share) * max(own) + mean_share * sum(own) / len(own) for each, own in values.items()}


class KeypointSignal(Signal):
    """The root of the credit that a seed's matches earn."""

    minds_heading = False
    drawn_as = ""
    """The kind of line that evidence shows its matches as, if any."""
    held_to_joint_pose = False
    """Whether only matches that fit the pose of all kinds together count."""

    def match(self, comparison: Comparison, seeds: Sequence[Seed]) -> None:
        comparison.match(self.feature, seeds, comparison.turns if self.minds_heading else [0])

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        def credit(seed: Seed) -> float:
            agreed = comparison.agreements[seed].get(self.feature.name)
            pose = comparison.pose(seed) if agreed and self.held_to_joint_pose else None
            return 0.0 if agreed is None else agreed.strength if pose is None else agreed.strength_under(pose)

        return by_individual(seeds, lambda seed: credit(seed) ** 0.5)
