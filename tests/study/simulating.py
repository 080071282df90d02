"""Capture histories from populations whose truth is known."""

from dataclasses import replace

import numpy as np

from piebald.study.estimators.sample import Sample, sample_of


def closed(chance, animals, chances, spread=0.0):
    """`spread` is the standard deviation, between animals, of the logit of being seen."""
    odds = np.divide(chances, np.subtract(1, chances)) * np.exp(chance.normal(0, spread, (animals, 1)))
    seen = chance.random(odds.shape) < odds / (1 + odds)
    return seen[seen.any(1)]


def open_population(chance, released, survival, recapture, intervals):
    """`released` new animals on each occasion but the last. The rates are one for all intervals, or one for each."""
    steps = len(intervals)
    first = np.repeat(np.arange(steps), released)[:, None]
    lives = (chance.random((len(first), steps)) < np.power(survival, intervals)) | (np.arange(steps) < first)
    again = lives.cumprod(1).astype(bool) & (chance.random(lives.shape) < recapture) & (np.arange(steps) >= first)
    seen = np.pad(again, ((0, 0), (1, 0))) | (np.arange(steps + 1) == first)
    return replace(sample_of(seen), times=np.cumsum([0.0, *intervals]))


def grid(across, spacing):
    return np.mgrid[:across, :across].reshape(2, -1).T * float(spacing)


def spatial(chance, sites, per_hectare, g0, sigma, effort, detector="proximity"):
    low, high = sites.min(0) - 5 * sigma, sites.max(0) + 5 * sigma
    centres = chance.uniform(low, high, (chance.poisson(per_hectare * np.prod(high - low) / 1e4), 2))
    seen = g0 * np.exp(-((centres[:, None] - sites) ** 2).sum(2) / (2 * sigma**2))
    hazard = -np.log1p(-seen)[:, None, :] * effort.T
    waits = chance.exponential(size=hazard.shape) / np.maximum(hazard, 1e-300)
    caught = waits < 1
    if detector == "multi":
        caught &= waits == waits.min(2, keepdims=True)
    return Sample(np.argwhere(caught), np.arange(effort.shape[1], dtype=float), sites, effort)
