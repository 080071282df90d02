"""Fits the models that answer a question, says which to quote, and refuses where the captures cannot answer it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy

from piebald.errors import PiebaldError
from piebald.study.estimators import assumptions, closed, density, survival
from piebald.study.estimators.assumptions import Test
from piebald.study.estimators.closed import ABUNDANCE
from piebald.study.estimators.density import DENSITY, MULTI, PROXIMITY
from piebald.study.estimators.estimate import AMPLE_RECAPTURES, Estimate, Fit, NoEstimate
from piebald.study.estimators.sample import Sample
from piebald.study.estimators.survival import SURVIVAL
from piebald.wording import count

QUANTITIES = (ABUNDANCE, SURVIVAL, DENSITY)
MOST_OCCASIONS_BY_TIME = 20
_DOUBTFUL_P = 0.05
_UNEVEN_P = 0.1
"""Lenient, because animals nearly always differ, and overlooking it makes the estimate too low and too sure."""
_CLEARLY_BETTER_AIC = 2
_PLAINLY_IDLE_P = 0.001
_LEAST_BUFFER_SIGMAS = 0.1
"""A fence or a shore may lie close to the sites, but less than this is a buffer given in kilometres."""


@dataclass(frozen=True)
class Request:
    quantity: str = ABUNDANCE
    detector: str = PROXIMITY
    buffer: float | None = None
    """Metres. None chooses it from sigma."""

    def __post_init__(self) -> None:
        if self.quantity not in QUANTITIES:
            raise PiebaldError(f"“{self.quantity}” cannot be estimated; choose one of {', '.join(QUANTITIES)}.")
        if self.detector not in (PROXIMITY, MULTI):
            raise PiebaldError(f"“{self.detector}” is not a type of detector; choose {PROXIMITY} or {MULTI}.")
        if self.buffer is not None and not 0 < self.buffer < np.inf:
            raise PiebaldError(f"The buffer must be more than 0 metres, not {self.buffer:g}.")


@dataclass(frozen=True)
class Answer:
    fits: Sequence[Fit]
    quoted: Fit
    refit: Callable[[Sample], Estimate]
    """The quoted figure, for the same study with other names."""
    reason: str = ""
    """Why that model is the one to quote."""
    tests: Mapping[str, Test] = field(default_factory=dict)
    cautions: Sequence[str] = ()


def answer(sample: Sample, request: Request, check: Callable[[], None] = lambda: None) -> Answer:
    """Raises `NoEstimate`. `check` may raise to stop a long fit."""
    if not len(sample.detections):
        raise NoEstimate("No animal was seen on any occasion, so there is nothing to estimate from.")
    if request.quantity == DENSITY:
        return _density(sample.watched(), request, check)
    return (_abundance if request.quantity == ABUNDANCE else _survival)(sample.watched())


def _abundance(sample: Sample) -> Answer:
    seen = sample.seen
    if seen.shape[1] < 2:
        raise NoEstimate("There is only one occasion, so no animal can be recaptured. Use shorter occasions.")
    fits = {each: each(seen) for each in (closed.m0, closed.mt, closed.chapman if seen.shape[1] == 2 else closed.mh)}
    tests, cautions = _closure(seen)
    if uneven := assumptions.heterogeneity(seen, fits[closed.mt].main.value):
        tests["heterogeneity"] = uneven
    if closed.chapman in fits:
        model, reason = closed.chapman, "Chapman's estimate suits two occasions."
    elif uneven and uneven.p < _UNEVEN_P:
        model = closed.mh
        reason = "Some animals are seen far more readily than others, so this is Chao's Mh, a lower bound."
    else:
        model = min(closed.m0, closed.mt, key=lambda each: fits[each].aic or 0)
        reason = (
            "M0, with one chance of being seen for all occasions, fits best (by AIC)."
            if model is closed.m0
            else "Mt, with a chance of being seen for each occasion, fits best (by AIC)."
        )
    cautions += _if_lost(sample) + _if_few(int(seen.sum()) - len(seen))
    return Answer(
        list(fits.values()), fits[model], lambda other: model(other.watched().seen).main, reason, tests, cautions
    )


def _survival(sample: Sample) -> Answer:
    fits, tests, cautions = [survival.cjs(sample)], {}, []
    if len(sample.times) <= MOST_OCCASIONS_BY_TIME and (by_time := survival.cjs_by_time(sample)).estimates:
        fits.append(by_time)
        if (by_time.aic or 0) < (fits[0].aic or 0) - _CLEARLY_BETTER_AIC:
            cautions.append("Survival or recapture changes with time (by AIC), so the constant figure is an average.")
    if passing := assumptions.transience(sample.seen):
        tests["transience"] = passing
        if passing.p < _DOUBTFUL_P:
            cautions.append(
                f"Newcomers return less often than known animals ({passing}). Some may only be passing through, or be "
                "known animals under a second name; either makes survival too low."
            )
    cautions += _if_idle(sample.seen) + _if_few(int(sample.seen.sum()) - len(sample.seen))
    reason = "It is apparent survival: an animal that left for good counts as dead."
    return Answer(fits, fits[0], lambda other: survival.cjs(other.watched()).main, reason, tests, cautions)


def _density(sample: Sample, request: Request, check: Callable[[], None]) -> Answer:
    if sample.sites is None:
        raise NoEstimate("A density needs to know where each capture was, and these have no sites with positions.")
    tests, cautions = _closure(sample.seen, assumptions.watch_on(sample))
    fit = density.secr(sample, request.detector, request.buffer, check=check)
    sigma = fit.estimates[2].value
    if fit.buffer < _LEAST_BUFFER_SIGMAS * sigma:
        raise NoEstimate(
            f"A buffer of {fit.buffer:g} m is far too narrow for animals whose sigma is about {sigma:,.0f} m. Give it "
            "in metres, or leave it out to have one chosen."
        )
    if fit.buffer < 3 * sigma:
        cautions.append(
            f"The buffer is only {fit.buffer / sigma:.1f} times sigma, which makes the density too high unless no "
            "animal lives beyond it."
        )
    cautions += _if_lost(sample) + _if_few(density.moves(sample), "recaptures at a second site")
    chosen = "" if request.buffer else f", about {density.BUFFER_SIGMAS} times sigma"
    return Answer(
        [fit],
        fit,
        lambda other: density.secr(other.watched(), request.detector, request.buffer, fit, check).main,
        f"Home ranges were taken to be centred within {fit.buffer:,.0f} m of a site{chosen}.",
        tests,
        cautions,
    )


def _closure(seen: np.ndarray, watched: np.ndarray | None = None) -> tuple[dict[str, Test], list[str]]:
    name, test = "closure", assumptions.closure(seen)
    if test and test.p < _DOUBTFUL_P and watched is not None:
        name, test = "closure, given effort", assumptions.adjusted_closure(seen, watched)[0]
    if test is None:
        return {}, ["There are too few occasions or recaptured animals to test that none came or went."]
    if assumptions.is_plainly_open(seen, watched):
        raise NoEstimate(
            f"Animals plainly came or went during these occasions (test of closure: {test}), so no one number "
            "describes them. Choose a shorter range of dates, or estimate survival."
            + " If it was the cameras that moved, give their periods and estimate density."
            * (watched is None)
        )
    doubt = f"Animals may have come or gone (test of closure: {test}), which would make this too high."
    return {name: test}, [doubt] * (test.p < _DOUBTFUL_P)


def _if_lost(sample: Sample) -> list[str]:
    return [f"It does not allow for {count(len(sample.removed), 'animal')} lost on capture."] * bool(sample.removed)


def _if_idle(seen: np.ndarray) -> list[str]:
    """Fieldwork in bouts, or a column of zeros for a missed year, leaves more empty occasions than chance would."""
    caught = seen.sum(0)
    empty, by_chance = int((caught == 0).sum()), math.exp(-caught.mean())
    if scipy.special.bdtrc(empty - 1, len(caught), by_chance) >= _PLAINLY_IDLE_P:
        return []
    return [
        f"Nothing was seen on {empty:,} of the {len(caught):,} occasions. If nobody looked then, one chance of "
        "recapture for all is wrong: leave them out, as with camera periods, or seasons for occasions."
    ]


def _if_few(number: int, what: str = "recaptures") -> list[str]:
    return [f"It rests on only {number} {what}, so take it as rough."] * (number < AMPLE_RECAPTURES)
