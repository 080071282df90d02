"""Capture histories from populations whose truth is known."""

from dataclasses import replace

import numpy as np

import piebald
from piebald.study.estimators.sample import Sample, sample_of
from piebald.workflows.sites import import_sites
from tests.helpers import tiny_photo, write_table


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


def enrol_tigers(catalogue, folder):
    """Seen by 16 cameras 2 km apart for 30 days, of which one was set late."""
    sites, effort = grid(4, 2000), np.ones((16, 30))
    effort[5, :9] = 0
    sample = spatial(np.random.default_rng(3), sites, 0.0022, 0.03, 1400, effort)
    photos = [
        (tiny_photo(folder / f"{n}.jpg", n), f"T{animal}", f"Camera {site + 1}", f"2025-03-{day + 1:02} {n % 24:02}:30")
        for n, (animal, day, site) in enumerate(sample.detections.tolist())
    ]
    cameras = [
        (f"Camera {n + 1}", 26 + y / 110_790, 76.4 + x / 100_120, f"2025-03-{used.argmax() + 1:02}", "2025-03-30")
        for n, ((x, y), used) in enumerate(zip(sites.tolist(), effort, strict=True))
    ]
    table = write_table(folder / "photos.csv", "path identity site date species", *((*e, "tiger") for e in photos))
    piebald.enrol(catalogue, table, study=False)
    import_sites(catalogue, write_table(folder / "cameras.csv", "site latitude longitude start end", *cameras))
    return catalogue
