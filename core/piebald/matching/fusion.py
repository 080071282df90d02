"""Signals to a ranking, and the ranking to a probability."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

OVERLAY, LIGHTGLUE = "overlay", "lightglue"
SIGNALS = ("embedding", "sift", "patches", OVERLAY, "disk", "aliked", LIGHTGLUE)
_LOCAL = np.array([name != "embedding" for name in SIGNALS])
_ALWAYS_MEASURED_LOCAL = np.isin(SIGNALS, ("sift", "patches", OVERLAY))


@dataclass(frozen=True)
class Signals:
    individuals: np.ndarray
    """(C,) the shortlisted individuals; decoys are negative."""
    values: np.ndarray
    """(C, len(SIGNALS)); a signal that was not measured at all is NaN."""

    @classmethod
    def of(cls, individuals: Sequence[int], measured: Mapping[str, Mapping[int, float]]) -> "Signals":
        """An individual that a signal passed over gets the least that the signal gave any other."""
        values = np.full((len(individuals), len(SIGNALS)), np.nan)
        for name, by_individual in measured.items():
            least = min(by_individual.values())
            values[:, SIGNALS.index(name)] = [by_individual.get(each, least) for each in individuals]
        return cls(np.array(individuals, int), values)

    @classmethod
    def pooled(cls, photos: Sequence["Signals"]) -> "Signals":
        """Photos of one animal: halfway between their mean and the best, as one clear photo outweighs several poor
        ones.
        """
        if len(photos) == 1:
            return photos[0]
        individuals = np.unique(np.concatenate([each.individuals for each in photos]))
        stack = np.empty((len(photos), len(individuals), len(SIGNALS)))
        for layer, each in zip(stack, photos, strict=True):
            layer[:] = each.values.min(axis=0)
            layer[np.searchsorted(individuals, each.individuals)] = each.values
        return cls(individuals, (stack.mean(axis=0) + stack.max(axis=0)) / 2)

    @property
    def filled(self) -> np.ndarray:
        return np.nan_to_num(self.values)


@dataclass(frozen=True)
class Fusion:
    weights: np.ndarray
    """One per signal: they rank the candidates."""
    trust: np.ndarray
    """One per cue: they turn a candidate's standing into log odds that it is right."""
    handicaps: dict[int, float] = field(default_factory=dict)
    """By individual: how much better than others it scores on photos of other animals."""

    def scores(self, signals: Signals, counted: np.ndarray | bool = True) -> np.ndarray:
        handicaps = [self.handicaps.get(each, 0) for each in signals.individuals.tolist()]
        return signals.filled @ (self.weights * counted) - handicaps

    def ranking(self, signals: Signals) -> np.ndarray:
        """Rows of the real individuals, best first."""
        order = np.argsort(-self.scores(signals), kind="stable")
        return order[signals.individuals[order] > 0]

    def cues(self, signals: Signals, row: int) -> np.ndarray:
        """Ranking asks "which one?"; these ask "any of them?". The embedding follows backgrounds, so it has less
        say here.
        """
        scores, local = self.scores(signals), self.scores(signals, _LOCAL)
        lead = scores[row] - np.logaddexp.reduce(np.delete(scores, row))
        local_lead = local[row] - np.sort(np.delete(local, row))[-3:].mean()
        values = dict(zip(SIGNALS, signals.filled[row], strict=True))
        decoys = np.mean(signals.individuals < 0)
        return np.array(
            [1, np.arcsinh(lead), np.arcsinh(local_lead / 3), values[OVERLAY], np.log1p(values["sift"]), decoys]
        )

    def confidences(self, signals: Signals, rows: np.ndarray) -> np.ndarray:
        """For `rows`, best first. They never rise down the list, nor add up to more than 1."""
        stated = np.minimum.accumulate(expit([self.cues(signals, row) @ self.trust for row in rows]))
        stated[1:] *= min((1 - stated[0]) / (stated[1:].sum() + 1e-12), 1)
        return stated

    def shares(self, signals: Signals, row: int) -> tuple[tuple[str, float], ...]:
        """Each signal's part in this candidate's lead over the others."""
        lead = ((signals.filled[row] - np.delete(signals.filled, row, axis=0).mean(axis=0)) * self.weights).clip(0)
        return tuple(
            (name, round(float(part / lead.sum()), 3)) for name, part in zip(SIGNALS, lead, strict=True) if part > 0
        )


PRIOR = Fusion(np.array([2.6, 6.6, 0.4, 15.0, 0.2, 0.15, 0.2]), np.array([-2.45, 0.3, 1.35, 2.2, -0.1, 0.0]))
_WEIGHT_DOUBT = np.array([0.4, 1.3, 0.8, 3.5, 0.8, 0.8, 0.1])
_TRUST_DOUBT = np.array([0.4, 0.15, 0.3, 0.5, 0.2, 0.01])


def fit_weights(
    cases: Sequence[tuple[Signals, int]], prior: np.ndarray = PRIOR.weights, doubt: np.ndarray = _WEIGHT_DOUBT
) -> np.ndarray:
    """Conditional logit over (signals, the true individual), pulled toward `prior`: few cases move it little."""
    usable = [
        (each.filled, int(np.argmax(each.individuals == truth))) for each, truth in cases if truth in each.individuals
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = np.sum(((weights - prior) / doubt) ** 2) / 2, (weights - prior) / doubt**2
        for values, row in usable:
            belief = softmax(values @ weights)
            # The floor keeps a mislabelled seed from dragging the weights about.
            total -= np.log(belief[row] + 0.004)
            slope = slope + (belief @ values - values[row]) * belief[row] / (belief[row] + 0.004)
        return total, slope

    return minimize(loss, prior, jac=True, bounds=[(0, None)] * len(prior)).x


def fit_handicaps(strangers: Sequence[Signals], weights: np.ndarray) -> dict[int, float]:
    """Some coats look a little like everything. Each one's mean lead on strangers, shrunk while there are few."""
    leads = defaultdict(list)
    for signals in strangers:
        scores = signals.filled @ (weights * _ALWAYS_MEASURED_LOCAL)
        # Capped, so that an animal enrolled under two names is not punished for matching itself.
        for individual, lead in zip(
            signals.individuals.tolist(), (scores - np.median(scores)).clip(-3, 3), strict=True
        ):
            if individual > 0:
                leads[individual].append(lead)
    usual = np.concatenate(list(leads.values())).mean() if leads else 0
    return {
        individual: float(1.4 * (sum(own) - usual * len(own)) / (len(own) + 10)) for individual, own in leads.items()
    }


def fit_trust(
    cues: np.ndarray,
    right: np.ndarray,
    say: np.ndarray,
    prior: np.ndarray = PRIOR.trust,
    doubt: np.ndarray = _TRUST_DOUBT,
) -> np.ndarray:
    """Logistic regression of "the best candidate was right" on its cues, pulled toward `prior`."""
    sign = np.where(right, 1, -1)

    def loss(trust: np.ndarray) -> tuple[float, np.ndarray]:
        odds = sign * (cues @ trust)
        total = np.sum(((trust - prior) / doubt) ** 2) / 2 - say @ log_expit(odds)
        return total, (trust - prior) / doubt**2 - (say * sign * expit(-odds)) @ cues

    return minimize(loss, prior, jac=True).x
