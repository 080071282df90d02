"""Density by spatially explicit capture-recapture: Poisson home-range centres and half-normal detection."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from piebald.study.estimators.estimate import Z_95, Estimate, Fit, NoEstimate, information, require_recaptures
from piebald.study.estimators.sample import Sample

DENSITY, G0, SIGMA, SECR = "density", "g0", "sigma", "SECR"
PROXIMITY, MULTI = "proximity", "multi"
BUFFER_SIGMAS = 4
_FEWEST_MOVES = 3
_FARTHEST_SIGMAS = 6
"""No animal is detected from further away, so a wider buffer adds only work."""
_CELLS_PER_SIGMA = 2
_MOST_PAIRS = 6_000_000
"""Of a site and a cell of the mask. Past this the cells grow, up to one sigma."""
_ANIMALS_AT_ONCE = 256
_SQUARE_METRES_PER_HECTARE = 10_000
_NO_SCALE = (
    "These recaptures do not show how far an animal ranges: it is seen about as often at far sites as at near ones. "
    "Density needs sites that spread wider than a home range."
)


@dataclass(frozen=True)
class DensityFit(Fit):
    buffer: float = 0
    """Metres."""


def secr(
    sample: Sample,
    detector: str = PROXIMITY,
    buffer: float | None = None,
    near: Fit | None = None,
    check: Callable[[], None] = lambda: None,
) -> DensityFit:
    """Density is per hectare and sigma in metres. `near` is a fit to start from; `check` may raise to stop it."""
    assert sample.sites is not None
    detections = _usable(sample, detector)
    effort = np.ones((len(sample.sites), len(sample.times))) if sample.effort is None else sample.effort
    g0, sigma = (each.value for each in near.estimates[1:]) if near else (0.05, _spread(detections, sample.sites))
    at = np.array([scipy.special.logit(min(g0, 0.9)), math.log(sigma)])
    for _ in range(6):  # The mask depends on sigma, and sigma a little on the mask.
        reach = min(buffer, _FARTHEST_SIGMAS * sigma) if buffer else BUFFER_SIGMAS * sigma
        cells, hectares = _mask(sample.sites[effort.any(1)], reach, sigma)
        model = _Model(
            detections, scipy.spatial.distance.cdist(sample.sites, cells, "sqeuclidean"), effort, detector, check
        )
        bounds = [(-15, 8), (at[1] - 1, at[1] + 1)]
        at = scipy.optimize.minimize(
            model.cost, at, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-11}
        ).x
        before, sigma = sigma, math.exp(at[1])
        if abs(sigma / before - 1) < 0.05:
            break
    else:
        raise NoEstimate(_NO_SCALE)
    # The errors are worked out for g0 itself, since the likelihood is flat in its logit as it nears 1.
    g0 = float(scipy.special.expit(at[0]))
    stretch = np.array([1 / (g0 * (1 - g0)), 1])
    curvature = information(lambda point: model.cost(point)[1], at)
    curvature[0, 0] -= model.cost(at)[1][0] * (1 - 2 * g0)
    curvature *= np.outer(stretch, stretch)
    if np.linalg.eigvalsh(curvature)[0] <= 0 or (covariance := np.linalg.inv(curvature))[1, 1] > 1:
        raise NoEstimate(_NO_SCALE)
    covered, slope = model.covered(at)
    error = math.sqrt(1 / model.animals + (slope * stretch) @ covariance @ (slope * stretch))
    ends, (g0_error, sigma_error) = np.array([0, -Z_95, Z_95]), np.sqrt(covariance.diagonal())
    logit_error = g0_error * stretch[0]
    g0s = (
        scipy.special.expit(at[0] + ends * logit_error)
        if logit_error < 1
        else np.minimum(g0 * np.exp(ends * g0_error / g0), 1)
    )
    estimates = [
        Estimate(DENSITY, SECR, *(model.animals / (covered * hectares) * np.exp(ends * error)).tolist()),
        Estimate(G0, SECR, *g0s.tolist()),
        Estimate(SIGMA, SECR, *(sigma * np.exp(ends * sigma_error)).tolist()),
    ]
    return DensityFit(estimates, buffer=buffer or reach)


def moves(sample: Sample) -> int:
    """Recaptures at a place where the animal had not been seen."""
    assert sample.sites is not None
    visits = np.column_stack([sample.detections[:, 0], sample.sites[sample.detections[:, 2]]])
    return len(np.unique(visits, axis=0)) - len(sample.animals)


def _usable(sample: Sample, detector: str) -> np.ndarray:
    """Each detection once, with the animals counted from 0."""
    detections = np.unique(sample.detections, axis=0)
    detections[:, 0] = np.searchsorted(sample.animals, detections[:, 0])
    require_recaptures(np.bincount(detections[:, 0]) - 1)
    if (moved := moves(sample)) < _FEWEST_MOVES:
        raise NoEstimate(
            f"Too few recaptures at a second site for a density: {moved or 'none'}, and at least {_FEWEST_MOVES} are "
            "needed to show how far an animal ranges. Sites must lie closer together than a home range is wide."
        )
    if detector == MULTI and len(detections) > sample.seen.sum():
        raise NoEstimate(
            "An animal was at two sites on one occasion, which a multi-catch trap rules out. Cameras are proximity "
            "detectors."
        )
    return detections


def _spread(detections: np.ndarray, sites: np.ndarray) -> float:
    """The pooled spread of each animal's detections about their middle, which is a little under sigma."""
    animal, places = detections[:, 0], sites[detections[:, 2]]
    times = np.bincount(animal)
    middles = np.column_stack([np.bincount(animal, each) / times for each in places.T])
    return 1.1 * math.sqrt(((places - middles[animal]) ** 2).sum() / (2 * (times - 1).sum()))


def _mask(sites: np.ndarray, reach: float, sigma: float) -> tuple[np.ndarray, float]:
    """The middles of the square cells within reach of a site, and one cell's hectares."""
    for width in min(sigma, reach / 2) / _CELLS_PER_SIGMA * np.array([1, 1.4, 2]):
        steps = np.arange(-math.ceil(reach / width) - 1, math.ceil(reach / width) + 2)
        scaled = (sites - sites.mean(0)) / width @ [1, 1j]
        around = np.round(scaled)[:, None] + (steps[:, None] + 1j * steps).ravel()
        cells = np.unique(around[abs(around - scaled[:, None]) <= reach / width])
        if len(cells) * len(sites) <= _MOST_PAIRS:
            middles = np.column_stack([cells.real, cells.imag]) * width + sites.mean(0)
            return middles, width**2 / _SQUARE_METRES_PER_HECTARE
    raise NoEstimate(f"{len(sites):,} sites this far apart are too many for one density; filter to a part of the area.")


class _Model:
    """The likelihood given the number of animals seen, in logit g0 and log sigma. Effort multiplies the hazard.

    An animal's history at a cell is the chance of never being detected, times the odds of each of her detections.
    Those odds depend only on the detection's site and effort, so each kind is worked out once for all animals.
    """

    def __init__(
        self, detections: np.ndarray, squared: np.ndarray, effort: np.ndarray, detector: str, check: Callable[[], None]
    ) -> None:
        animal, occasion, site = detections.T
        self.animals = int(animal.max()) + 1
        self._squared, self._total_effort, self._check = squared, effort.sum(1), check
        self._is_multi = detector == MULTI
        if self._is_multi:  # Traps compete: the odds of any capture on that occasion, then this trap's share.
            layouts, kind = np.unique(effort.T[occasion], axis=0, return_inverse=True)
            self._exposure = scipy.sparse.csr_array(layouts)
        else:
            pairs, kind = np.unique(np.column_stack([site, effort[site, occasion]]), axis=0, return_inverse=True)
            cells = np.arange(len(pairs)), pairs[:, 0].astype(int)
            self._exposure = scipy.sparse.csr_array((pairs[:, 1], cells), (len(pairs), len(effort)))
        ones = np.ones(len(animal))
        self._kinds = scipy.sparse.csr_array((ones, (animal, kind.ravel())))
        self._sites = scipy.sparse.csr_array((ones, (animal, site)), (self.animals, len(effort)))

    def cost(self, at: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood and its gradient."""
        self._check()
        hazard, slopes = self._hazard(at)
        overall, exposed = self._total_effort @ hazard, np.maximum(self._exposure @ hazard, 1e-300)
        chance = -np.expm1(-exposed)
        log_odds, odds_slope = exposed + np.log(chance), 1 / chance
        if self._is_multi:
            log_odds, odds_slope = log_odds - np.log(exposed), odds_slope - 1 / exposed
        log_hazard = np.log(hazard) if self._is_multi else hazard
        total, at_cell = 0.0, np.zeros_like(overall)
        by_kind, by_site = np.zeros_like(exposed), np.zeros_like(hazard)
        for start in range(0, self.animals, _ANIMALS_AT_ONCE):
            kinds, sites = (each[start : start + _ANIMALS_AT_ONCE] for each in (self._kinds, self._sites))
            logs = kinds @ log_odds - overall + (sites @ log_hazard if self._is_multi else 0)
            peaks = logs.max(1, keepdims=True)
            centres = np.exp(np.maximum(logs - peaks, -60))
            sums = centres.sum(1, keepdims=True)
            centres /= sums
            total += float((peaks + np.log(sums)).sum())
            at_cell += centres.sum(0)
            by_kind += kinds.T @ centres
            if self._is_multi:
                by_site += sites.T @ centres
        covered = float(-np.expm1(-overall).sum())
        by_overall = at_cell + self.animals * np.exp(-overall) / covered
        by_hazard = self._exposure.T @ (by_kind * odds_slope) - np.outer(self._total_effort, by_overall)
        if self._is_multi:
            by_hazard += by_site / hazard
        return self.animals * math.log(covered) - total, -np.array([np.vdot(by_hazard, each) for each in slopes])

    def covered(self, at: np.ndarray) -> tuple[float, np.ndarray]:
        """The effective sampling area in cells, and the gradient of its logarithm."""
        hazard, slopes = self._hazard(at)
        missed = np.exp(-self._total_effort @ hazard)
        cells = float((1 - missed).sum())
        return cells, np.array([self._total_effort @ each @ missed for each in slopes]) / cells

    def _hazard(self, at: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """(sites, cells) for one whole occasion, and its derivatives."""
        g0, exponent = scipy.special.expit(at[0]), np.minimum(self._squared / (2 * math.exp(2 * at[1])), 300)
        chance = g0 * np.exp(-exponent)
        odds = chance / (1 - chance)
        return -np.log1p(-chance), (odds * (1 - g0), odds * 2 * exponent)
