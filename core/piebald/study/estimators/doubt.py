"""Carries the doubt of naming into an estimate, by refitting it to other catalogues that may be the true one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from piebald.study.estimators.estimate import Z_95, Estimate, NoEstimate
from piebald.study.estimators.sample import Sample

_MOST_FAILED = 0.1
"""The share of catalogues that may give no estimate. Those are the extreme ones, so more would hide a tail."""


class Refits:
    """Fits each different naming of a sample's detections once."""

    def __init__(self, sample: Sample, named: Estimate, refit: Callable[[Sample], Estimate]) -> None:
        self._sample, self._refit = sample, refit
        self._known: dict[bytes, Estimate | None] = {_plain(sample.detections[:, 0]).tobytes(): named}

    def __call__(self, animals: np.ndarray) -> Estimate | None:
        """`animals` has one for each detection. None if so named they give no estimate."""
        key = _plain(animals).tobytes()
        if key not in self._known:
            try:
                self._known[key] = self._refit(self._sample.renamed(animals))
            except NoEstimate:
                self._known[key] = None
        return self._known[key]


def pooled(estimates: Iterable[Estimate | None]) -> Estimate | None:
    """The median and middle 95% of an even mixture of them. None if too many are missing.

    Each counts as a normal curve on the log scale, with a half of its own on either side to meet its interval, so
    that catalogues which agree give back that same interval.
    """
    every = list(estimates)
    found = [each for each in every if each]
    if not found or len(found) < (1 - _MOST_FAILED) * len(every):
        return None
    if len(set(found)) == 1:
        return found[0]
    middle, low, high = np.log(np.maximum([(each.value, each.low, each.high) for each in found], 1e-12)).T
    below, above = (np.maximum(each, 1e-9) / Z_95 for each in (middle - low, high - middle))

    def quantile(share: float) -> float:
        def excess(x: float) -> float:
            return float(scipy.special.ndtr((x - middle) / np.where(x < middle, below, above)).mean()) - share

        found = scipy.optimize.brentq(excess, low.min() - 1, high.max() + 1)
        return math.exp(np.clip(found, low.min(), high.max()))

    return replace(found[0], value=quantile(0.5), low=quantile(0.025), high=quantile(0.975))


def most_telling(
    named: Estimate, otherwise: Sequence[Estimate | None], chances: Sequence[float], most: int
) -> list[int]:
    """Which doubts add most variance, given what the estimate would be, and how likely that is, if each went the
    other way.
    """
    shifts = [(each.value - named.value if each else named.high - named.low) for each in otherwise]
    variances = [chance * (1 - chance) * shift**2 for chance, shift in zip(chances, shifts, strict=True)]
    order = sorted(range(len(variances)), key=lambda place: -variances[place])
    return [place for place in order[:most] if variances[place] > (1e-4 * named.value) ** 2]


def _plain(animals: np.ndarray) -> np.ndarray:
    """Each animal as the place of her first detection, so that two namings of the same animals are equal."""
    _, firsts, which = np.unique(animals, return_index=True, return_inverse=True)
    return firsts[which]
