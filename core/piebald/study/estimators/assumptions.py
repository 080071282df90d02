"""Tests of what the models assume. Each takes capture histories, and gives None where they are too few to tell."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from piebald.study.estimators.sample import Sample, first_and_last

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


def is_plainly_open(seen: np.ndarray, watched: np.ndarray | None = None) -> bool:
    """Whether the spans are much too short, also after allowing for what fools `closure`."""
    test, share = adjusted_closure(seen, watched)
    return bool(test and test.p < _PLAIN_P and share <= _PLAIN_SHORTFALL)


def adjusted_closure(seen: np.ndarray, watched: np.ndarray | None = None) -> tuple[Test | None, float]:
    """The test of closure, allowing for busy and quiet occasions; and the spans as a share of those expected.

    `watched` is from `watch_on`. Cameras that move from block to block also put an animal's captures close together.
    """
    (times, spans), telling = _spans(seen), _is_telling(seen)
    if len(times) < _FEWEST_ANIMALS:
        return None, 1
    if watched is None:
        moments = _span_moments(seen.sum(0)[None] / (len(seen) + 1), int(times.max()))[0][:, times]
    else:
        odds = watched[telling] * seen.sum(0) / np.maximum(watched.sum(0), 1e-12)
        moments = _span_moments(odds / (1 + odds), int(times.max()))[np.arange(len(times)), :, times].T
    weight, total, squares = moments
    usable = weight > 1e-250
    expected = total[usable] / weight[usable]
    variance = (squares[usable] / weight[usable] - expected**2).sum()
    if variance < 1e-6:
        return None, 1
    z = float((spans[usable].sum() - expected.sum()) / math.sqrt(variance))
    return Test(z, float(scipy.special.ndtr(z))), float(spans[usable].sum() / expected.sum())


def watch_on(sample: Sample) -> np.ndarray | None:
    """(animals, occasions) each animal's detections, spread over the effort of their sites. None if that is even."""
    if sample.effort is None or not np.ptp(sample.effort, axis=0).any():
        return None
    animal, _, site = np.unique(sample.detections, axis=0).T
    shape = len(sample.animals), len(sample.effort)
    visits = scipy.sparse.csr_array((np.ones(len(site)), (np.searchsorted(sample.animals, animal), site)), shape)
    return visits @ (sample.effort / np.maximum(sample.effort.sum(1, keepdims=True), 1e-12))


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


def _is_telling(seen: np.ndarray) -> np.ndarray:
    """Of each animal, whether her span could have been another."""
    times = seen.sum(1)
    return (times > 1) & (times < seen.shape[1])


def _spans(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often each telling animal was seen, and the occasions from her first to her last."""
    telling = seen[_is_telling(seen)]
    first, last = first_and_last(telling)
    return telling.sum(1), last - first


def _span_moments(chances: np.ndarray, most: int) -> np.ndarray:
    """(rows, 3, most + 1): the sums of 1, span and span² over all histories with each number of captures.

    Each history counts by its chance, and `chances` is (rows, occasions).
    """
    running, ended = np.zeros((2, len(chances), 3, most + 1))
    running[:, 0, 0] = 1
    one_older = np.array([[1, 0, 0], [1, 1, 0], [1, 2, 1]], float)
    for chance in chances.T[:, :, None, None]:
        running[..., 1:] = one_older @ running[..., 1:]
        caught = chance * running[..., :-1]
        for sums in (running, ended):
            sums *= 1 - chance
            sums[..., 1:] += caught
    return ended
