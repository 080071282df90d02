"""Tests of what the models assume. Each takes capture histories, and gives None where they are too few to tell."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from piebald.study.estimators.sample import first_and_last

_FEWEST_ANIMALS = 10
"""Below this the statistics are far from normal."""
_PLAIN_P, _PLAIN_SHORTFALL = 0.001, 0.9


class Test(NamedTuple):
    z: float
    p: float
    """One-sided."""

    def __str__(self) -> str:
        return f"z = {self.z:.2f}, " + ("p < 0.001" if self.p < 0.001 else f"p = {self.p:.{3 if self.p < 0.1 else 2}f}")


def closure(seen: np.ndarray) -> Test | None:
    """Otis and others' test: an animal that came late or left early has her captures too close together."""
    occasions, (times, spans) = seen.shape[1], _spans(seen)
    if len(times) < _FEWEST_ANIMALS:
        return None
    k, group, animals = np.unique(times, return_inverse=True, return_counts=True)
    expected = (k - 1) * (occasions + 1) / (k + 1)
    variances = 2 * (occasions - k) * expected / ((k + 2) * (k + 1))
    z = float((np.bincount(group, spans) / animals - expected).sum() / math.sqrt((variances / animals).sum()))
    return Test(z, float(scipy.special.ndtr(z)))


def is_plainly_open(seen: np.ndarray) -> bool:
    """Whether the spans are much too short, also after allowing for busy and quiet occasions, which fool `closure`."""
    times, spans = _spans(seen)
    if len(times) < _FEWEST_ANIMALS:
        return False
    weight, total, squares = _span_moments(seen.sum(0) / (len(seen) + 1), int(times.max()))[:, times]
    usable = weight > 1e-250
    expected = total[usable] / weight[usable]
    variance = (squares[usable] / weight[usable] - expected**2).sum()
    observed = spans[usable].sum()
    if variance < 1e-6 or observed > _PLAIN_SHORTFALL * expected.sum():
        return False
    return bool(scipy.special.ndtr((observed - expected.sum()) / math.sqrt(variance)) < _PLAIN_P)


def heterogeneity(seen: np.ndarray, abundance: float) -> Test | None:
    """Whether animals differ more in how often they were seen than Mt, with this abundance, would have them."""
    times, caught = seen.sum(1), seen.sum(0)
    if len(seen) < _FEWEST_ANIMALS or np.count_nonzero(caught) < 3:
        return None
    shares = np.ones(1)
    for chance in caught[caught > 0] / abundance:
        shares = np.convolve(shares, [1 - chance, chance])[: 2 * times.max() + 20]
    shares, k = shares[1:] / shares[1:].sum(), np.arange(1.0, len(shares))
    deviations = k - shares @ k
    variance = shares @ deviations**2
    if variance < 1e-9:
        return None
    # The fit has matched the mean, so only the part of the squares that the mean does not explain is free.
    scores = deviations**2 - variance - deviations * (shares @ deviations**3) / variance
    if (spread := len(seen) * (shares @ scores**2)) < 1e-9:
        return None
    z = float(scores[times - 1].sum() / math.sqrt(spread))
    return Test(z, float(scipy.special.ndtr(-z)))


def transience(seen: np.ndarray) -> Test | None:
    """Whether animals seen for the first time come back less often than known ones, pooled over the occasions."""
    first, last = first_and_last(seen)
    occasions = np.arange(seen.shape[1])
    is_new, returns = first[:, None] == occasions, seen & (last[:, None] > occasions)
    caught, new, back = seen.sum(0).astype(float), is_new.sum(0), returns.sum(0)
    expected = new * back / np.maximum(caught, 1)
    variance = (expected * (caught - new) * (caught - back) / np.maximum(caught * (caught - 1), 1)).sum()
    if variance < 1:
        return None
    z = float((expected.sum() - (is_new & returns).sum()) / math.sqrt(variance))
    return Test(z, float(scipy.special.ndtr(-z)))


def _spans(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often each was seen, and the occasions from her first to her last, for those whose span could differ."""
    times, (first, last) = seen.sum(1), first_and_last(seen)
    telling = (times > 1) & (times < seen.shape[1])
    return times[telling], (last - first)[telling]


def _span_moments(chances: np.ndarray, most: int) -> np.ndarray:
    """(3, most + 1): the sums of 1, span and span² over all histories with each number of captures, by their chance."""
    running, ended = np.zeros((2, 3, most + 1))
    running[0, 0] = 1
    one_older = np.array([[1, 0, 0], [1, 1, 0], [1, 2, 1]])
    for chance in chances:
        running[:, 1:] = one_older @ running[:, 1:]
        caught = chance * running[:, :-1]
        for sums in (running, ended):
            sums *= 1 - chance
            sums[:, 1:] += caught
    return ended
