"""Two regressions, each with a Gaussian prior, so that few cases move the coefficients little."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax

_MISLABELLED = 0.004
"""A floor under each case's likelihood, which keeps a wrong name from dragging the coefficients about."""


def conditional_logit(choices: Sequence[tuple[np.ndarray, int]], mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Non-negative coefficients, from (each candidate's values, the row of the right one)."""
    if not choices:
        return mean
    values = np.zeros((len(choices), max(len(each) for each, _ in choices), len(mean)))
    absent = np.full(values.shape[:2], -np.inf)
    for place, (each, _) in enumerate(choices):
        values[place, : len(each)], absent[place, : len(each)] = each, 0
    right = np.arange(len(choices)), np.array([row for _, row in choices])

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        belief = softmax(values @ coefficients + absent, axis=1)
        likelihood, pull = belief[right] + _MISLABELLED, (coefficients - mean) / sd
        slope = belief[right] / likelihood @ (np.einsum("nc,ncs->ns", belief, values) - values[right])
        return pull @ pull / 2 - np.log(likelihood).sum(), pull / sd + slope

    return minimize(loss, mean, jac=True, bounds=[(0, None)] * len(mean), tol=1e-12).x


def logistic(
    covariates: np.ndarray,
    outcome: np.ndarray,
    sample_weight: np.ndarray,
    mean: np.ndarray,
    sd: np.ndarray,
    *,
    slips: bool = False,
) -> np.ndarray:
    """With `slips` the outcomes are a person's, and one that goes against all evidence teaches next to nothing."""
    sign, floor = np.where(outcome, 1, -1), np.log(_MISLABELLED) if slips else -np.inf

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds, pull = sign * (covariates @ coefficients), (coefficients - mean) / sd
        meant = log_expit(odds)
        likelihood = np.logaddexp(meant, floor)
        slope = (sample_weight * sign * expit(-odds) * np.exp(meant - likelihood)) @ covariates
        return pull @ pull / 2 - sample_weight @ likelihood, pull / sd - slope

    return minimize(loss, mean, jac=True).x
