"""What the signals found for one query."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from piebald.matching.presets import JUDGING, Stage
from piebald.matching.signals import NAMES, SIGNALS


@dataclass(frozen=True)
class Traits:
    """Of a photo against the seeds that it was compared with, whoever it shows."""

    detail: float = 0.0
    """The log of its sharpness over theirs."""
    view: float = 0.0
    """Its embedding's cosine to the nearest of them, less their mean cosine to each other."""
    unreachable: float = 0.0
    """The share of its species' animals that could not be compared, having seeds of the other flank only."""
    may_be_empty: bool = False
    """The probe sees animals in them and none in it, and it does not look like them."""


@dataclass(frozen=True)
class Measures:
    individuals: np.ndarray
    """(C,) the shortlisted individuals; decoys are negative."""
    values: np.ndarray
    """(C, len(SIGNALS)); 0 for a signal that was not measured."""
    traits: Traits = Traits()

    @cached_property
    def standing(self) -> np.ndarray:
        """`values` against each signal's runners-up. A signal that sets a candidate apart has found something, but one
        that leaves her behind may just have failed on this view, so that counts for less.
        """
        first, last = JUDGING.runners_up
        lead = self.values - np.sort(self.values, axis=0)[::-1][min(first, len(self.values) - 1) : last].mean(axis=0)
        return np.maximum(lead, JUDGING.trailing * lead)

    @classmethod
    def of(cls, individuals: Sequence[int], measured: Mapping[str, Mapping[int, float]], traits: Traits) -> "Measures":
        """An individual that a signal passed over gets the least that the signal gave any other."""
        values = np.zeros((len(individuals), len(SIGNALS)))
        for name, by_individual in measured.items():
            least = min(by_individual.values(), default=0)
            values[:, NAMES.index(name)] = [by_individual.get(each, least) for each in individuals]
        return cls(np.array(individuals, int), values, traits)

    @classmethod
    def pooled(cls, photos: Sequence["Measures"]) -> "Measures":
        """Photos of one animal: halfway between their mean and the best, as a clear photo outweighs poor ones."""
        if len(photos) == 1:
            return photos[0]
        individuals = np.unique(np.concatenate([each.individuals for each in photos]))
        stack = np.empty((len(photos), len(individuals), len(SIGNALS)))
        for layer, each in zip(stack, photos, strict=True):
            layer[:] = each.values.min(axis=0)
            layer[np.searchsorted(individuals, each.individuals)] = each.values
        traits = max((each.traits for each in photos), key=lambda each: (not each.may_be_empty, each.detail))
        return cls(individuals, (stack.mean(axis=0) + stack.max(axis=0)) / 2, traits)

    def packed(self) -> list[Any]:
        """As plain data."""
        return [self.individuals.tolist(), self.values.round(3).tolist(), astuple(self.traits)]

    @classmethod
    def unpacked(cls, packed: Sequence[Any]) -> "Measures":
        return cls(np.array(packed[0], int), np.array(packed[1], float), Traits(*packed[2]))

    def among(self, individuals: Collection[int]) -> "Measures":
        """And the decoys."""
        kept = [each < 0 or each in individuals for each in self.individuals.tolist()]
        return replace(self, individuals=self.individuals[kept], values=self.values[kept])

    def up_to(self, stage: Stage) -> "Measures":
        return replace(self, values=self.values * [each.stage <= stage for each in SIGNALS])
