"""Apparent survival and recapture, by the Cormack-Jolly-Seber model."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from piebald.study.estimators.estimate import (
    PROFILE_DROP,
    Z_95,
    Estimate,
    Fit,
    NoEstimate,
    information,
    require_recaptures,
)
from piebald.study.estimators.sample import Sample, first_and_last

SURVIVAL, RECAPTURE = "survival", "recapture"
CONSTANT, BY_TIME = "CJS", "CJS by time"
_EDGE = 18.0
"""A logit that stands for certainty."""
_WIDEST_WALD = 1.0
"""Past this standard error of a logit, the figure is too near 0 or 1 for it to mean much."""


def cjs(sample: Sample) -> Fit:
    """One survival for each unit of the sample's time, and one chance of recapture."""
    steps = len(sample.times) - 1
    model = _Model.of(sample, np.repeat([0, 1], steps))
    best = model.fitted()
    survival, recapture = best.intervals([0, 1])
    if survival[2] - survival[1] > 0.95:
        raise NoEstimate("These recaptures cannot tell death from going unseen: almost any survival would fit them.")
    return Fit([Estimate(SURVIVAL, CONSTANT, *survival), Estimate(RECAPTURE, CONSTANT, *recapture)], best.aic)


def cjs_by_time(sample: Sample) -> Fit:
    """Both for each occasion. Of the last survival and recapture only the product can be known, so neither is given."""
    steps = len(sample.times) - 1
    best = _Model.of(sample, np.arange(2 * steps)).fitted(fixed={2 * steps - 1: _EDGE})
    released = np.cumsum(sample.seen.any(0))
    known = [step for step in range(steps - 1) if released[step]]
    figures = iter(best.intervals([*known, *(steps + each for each in known)]))
    estimates = [
        Estimate(quantity, BY_TIME, *next(figures), step + later)
        for quantity, later in ((SURVIVAL, 0), (RECAPTURE, 1))
        for step in known
    ]
    return Fit(estimates, best.aic)


@dataclass(frozen=True, eq=False)
class _Model:
    """Each array has a value for each step from one occasion to the next."""

    lengths: np.ndarray
    survived: np.ndarray
    """Animals known to have lived through it."""
    recaptured: np.ndarray
    """Those of them that were seen at its end."""
    vanished: np.ndarray
    """Animals released at its start and never seen again."""
    shared: np.ndarray
    """(2 × steps,) which parameter each survival, then each recapture, is."""

    @staticmethod
    def of(sample: Sample, shared: np.ndarray) -> "_Model":
        seen, occasions = sample.seen, len(sample.times)
        if occasions < 3:
            raise NoEstimate(f"Survival needs at least 3 occasions to tell death from going unseen, not {occasions}.")
        require_recaptures(seen.sum(1) - 1)
        first, last = first_and_last(seen)
        arrived, left = np.bincount(first, minlength=occasions), np.bincount(last, minlength=occasions)
        vanished = np.bincount(last[~np.isin(sample.animals, list(sample.removed))], minlength=occasions)
        survived, recaptured = np.cumsum(arrived - left)[:-1], (seen.sum(0) - arrived)[1:]
        return _Model(np.diff(sample.times), survived, recaptured, vanished[:-1], shared)

    def cost(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood and its gradient."""
        of_survival, of_recapture = logits[self.shared].reshape(2, -1)
        log_lives = self.lengths * scipy.special.log_expit(of_survival)
        lives, dies, p, q = (
            np.exp(log_lives),
            -np.expm1(log_lives),
            scipy.special.expit(of_recapture),
            scipy.special.expit(-of_recapture),
        )
        missed, unseen = self.survived - self.recaptured, (lives * q).tolist()
        never = [1.0]  # The chance of never being seen again, from the last occasion back.
        for death, miss in zip(dies.tolist()[::-1], unseen[::-1], strict=True):
            never.append(death + miss * never[-1])
        never_now, never_next = np.array(never[:0:-1]), np.array(never[-2::-1])
        pulls = (self.vanished / never_now).tolist()  # The same recursion, differentiated from the first one on.
        for step in range(1, len(pulls)):
            pulls[step] += pulls[step - 1] * unseen[step - 1]
        pull = np.array(pulls) * lives
        total = self.survived @ log_lives + self.recaptured @ np.log(p) + missed @ np.log(q)
        by_survival = (self.survived + pull * (q * never_next - 1)) * self.lengths * scipy.special.expit(-of_survival)
        by_recapture = self.recaptured * q - missed * p - pull * never_next * p * q
        gradient = np.bincount(self.shared, np.concatenate([by_survival, by_recapture]))
        return -float(total + self.vanished @ np.log(never_now)), -gradient

    def fitted(self, fixed: dict[int, float] | None = None, start: np.ndarray | None = None) -> "_Best":
        fixed = fixed or {}
        if start is None:
            lived, seen = self.survived.sum(), self.recaptured.sum()
            each_step = (lived + 1) / (lived + self.vanished.sum() + 2)
            guesses = each_step ** (1 / self.lengths.mean()), (seen + 1) / (lived + 2)
            start = np.zeros(self.shared.max() + 1)
            start[self.shared] = np.repeat(
                np.clip(scipy.special.logit(guesses), -_EDGE / 2, _EDGE / 2), len(self.lengths)
            )
        bounds = [(fixed.get(each, -_EDGE), fixed.get(each, _EDGE)) for each in range(len(start))]
        found = scipy.optimize.minimize(
            self.cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12}
        )
        return _Best(self, found.x, float(found.fun), fixed)


@dataclass(frozen=True, eq=False)
class _Best:
    model: _Model
    logits: np.ndarray
    cost: float
    fixed: dict[int, float]

    @property
    def aic(self) -> float:
        return 2 * self.cost + 2 * (len(self.logits) - len(self.fixed))

    def intervals(self, wanted: list[int]) -> list[tuple[float, float, float]]:
        """Wald's on the logit scale, as MARK gives them; from the profile likelihood where those break down."""
        curvature = information(lambda at: self.model.cost(at)[1], self.logits)
        free = [each for each in range(len(self.logits)) if each not in self.fixed]
        sizes, directions = np.linalg.eigh(curvature[np.ix_(free, free)])
        errors = dict(zip(free, np.sqrt(directions**2 @ (1 / np.maximum(sizes, 1e-9))), strict=True))
        found = []
        for each in wanted:
            value, error = self.logits[each], errors[each]
            low, high = (
                scipy.special.expit(value + way * Z_95 * error)
                if error < _WIDEST_WALD
                else self._profile_end(each, way)
                for way in (-1, 1)
            )
            found.append((float(np.clip(round(scipy.special.expit(value), 7), low, high)), float(low), float(high)))
        return found

    def _profile_end(self, parameter: int, way: int) -> float:
        start = np.clip(self.logits, -4, 4)  # From further out, the others could not find their way back.

        def beyond(at: float) -> float:
            rise = self.model.fitted(self.fixed | {parameter: at}, start).cost - self.cost
            return math.sqrt(max(rise, 0)) - math.sqrt(PROFILE_DROP)

        if beyond(way * _EDGE) <= 0:
            return float(way > 0)
        peak = self.logits[parameter]
        return float(
            scipy.special.expit(
                scipy.optimize.brentq(beyond, peak, way * _EDGE, xtol=0.01) if beyond(peak) < 0 else peak
            )
        )
