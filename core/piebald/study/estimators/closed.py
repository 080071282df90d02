"""Abundance of a closed population: Otis and others' M0 and Mt, Chao's lower bound for Mh, and Chapman's estimate.

Each takes capture histories, as (animals, occasions) of booleans.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

from piebald.study.estimators.estimate import PROFILE_DROP, Z_95, Estimate, Fit, NoEstimate, require_recaptures

ABUNDANCE, CAPTURE = "abundance", "capture probability"
_MOST_ANIMALS = 1e10


def m0(seen: np.ndarray) -> Fit:
    """Every animal has the same chance on every occasion."""
    occasions, captures = seen.shape[1], int(seen.sum())
    size, best = _profiled("M0", seen, lambda total: _binomial(captures, occasions * total))
    return Fit([size, _capture(size, captures, occasions)], 4 - 2 * best)


def mt(seen: np.ndarray) -> Fit:
    """Each occasion has a chance of its own."""
    caught = seen.sum(0)
    size, best = _profiled("Mt", seen, lambda total: _binomial(caught, total))
    chances = [_capture(size, each, 1, occasion) for occasion, each in enumerate(caught.tolist())]
    return Fit([size, *chances], 2 * (len(caught) + 1) - 2 * best)


def mh(seen: np.ndarray) -> Fit:
    """Each animal has a chance of her own. Those seen once and twice bound how many were never seen."""
    times, occasions = seen.sum(1), seen.shape[1]
    require_recaptures(times - 1)
    once, twice, k = int((times == 1).sum()), int((times == 2).sum()), (occasions - 1) / occasions
    if twice:
        ratio = once / twice
        unseen, variance = k * once * ratio / 2, twice * (k * ratio**2 / 2 + k**2 * ratio**3 + k**2 * ratio**4 / 4)
    else:
        unseen = k * once * (once - 1) / 2
        variance = unseen + k**2 * once * ((2 * once - 1) ** 2 - once**3 / (len(seen) + unseen)) / 4
    size = _log_normal("Mh", seen, unseen, variance)
    return Fit([size, _capture(size, int(times.sum()), occasions)])


def chapman(seen: np.ndarray) -> Fit:
    """For two occasions."""
    require_recaptures(seen.sum(1) - 1)
    first, second, both = *map(int, seen.sum(0)), int(seen.all(1).sum())
    unseen = (first - both) * (second - both) / (both + 1)
    variance = (first + 1) * (second + 1) * unseen / ((both + 1) * (both + 2))
    size = _log_normal("Chapman", seen, unseen, variance)
    return Fit([size, _capture(size, first, 1, 0), _capture(size, second, 1, 1)])


def _binomial(successes: int | np.ndarray, trials: float) -> float:
    """The log-likelihood at the best chance."""
    share = np.minimum(successes / trials, 1)
    return float(
        np.sum(
            scipy.special.xlogy(successes, share) + scipy.special.xlogy(np.maximum(trials - successes, 0), 1 - share)
        )
    )


def _profiled(model: str, seen: np.ndarray, of_captures: Callable[[float], float]) -> tuple[Estimate, float]:
    """The likeliest abundance with its profile interval, and the log-likelihood there."""
    require_recaptures(seen.sum(1) - 1)
    known, farthest = len(seen), math.log(_MOST_ANIMALS)

    def likelihood(x: float) -> float:
        unseen = math.expm1(x)
        return float(scipy.special.gammaln(known + unseen + 1) - scipy.special.gammaln(unseen + 1)) + of_captures(
            known + unseen
        )

    found = scipy.optimize.minimize_scalar(
        lambda x: -likelihood(x), bounds=(0, farthest), method="bounded", options={"xatol": 1e-7}
    )
    peak = max(0.0, found.x, key=likelihood)
    best = likelihood(peak)

    def above(x: float) -> float:
        return likelihood(x) - best + PROFILE_DROP

    if above(farthest) >= 0:
        raise NoEstimate("Too few recaptures for an estimate: any number of animals, however large, would fit them.")
    low, high = (
        0 if above(0) >= 0 else scipy.optimize.brentq(above, 0, peak),
        scipy.optimize.brentq(above, peak, farthest),
    )
    value, low, high = (known + math.expm1(each) for each in (peak, low, high))
    return Estimate(ABUNDANCE, model, value, low, high), best


def _log_normal(model: str, seen: np.ndarray, unseen: float, variance: float) -> Estimate:
    """Chao's interval, which never falls below the animals seen. It has no width at none unseen, so Mt's stands in."""
    known = len(seen)
    if not unseen:
        return Estimate(ABUNDANCE, model, known, known, mt(seen).main.high)
    factor = math.exp(Z_95 * math.sqrt(math.log1p(variance / unseen**2)))
    return Estimate(ABUNDANCE, model, known + unseen, known + unseen / factor, known + unseen * factor)


def _capture(size: Estimate, captures: int, occasions: int, occasion: int | None = None) -> Estimate:
    """Wilson's interval, on as many trials as leave room for the doubt about abundance."""
    trials, spread = size.value * occasions, math.log(size.high / size.low) / (2 * Z_95)
    chance = min(captures / trials, 1)
    if chance < 1:
        trials /= 1 + trials * chance / (1 - chance) * spread**2
    pull = Z_95**2 / trials
    middle, half = chance + pull / 2, math.sqrt(pull * chance * (1 - chance) + pull**2 / 4)
    low, high = (middle - half) / (1 + pull), (middle + half) / (1 + pull)
    return Estimate(CAPTURE, size.model, chance, max(min(low, chance), 0), min(max(high, chance), 1), occasion)
