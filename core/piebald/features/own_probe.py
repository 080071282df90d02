"""A catalogue's own probe, for animals that the shipped one sees only in part, such as a turtle's scales from close by.

Nobody draws a mask. But the core of a drawn box is animal; and so is every seed's middle, if most are close-ups.
"""

from collections.abc import Collection, Sequence

import cv2
import numpy as np
from scipy.special import expit

from piebald.features.describer import OUTLINE, Describer
from piebald.features.finder import Probe
from piebald.features.settings import ADAPTING
from piebald.progress import Progress

_GRID = 16
_STEPS = 6
_RADIUS = np.hypot(*(np.indices((_GRID, _GRID)) + 0.5) * 2 / _GRID - 1).ravel()
_MIDDLE, _CORE = ADAPTING.middle > _RADIUS, ADAPTING.core > _RADIUS


def adapted(describer: Describer, keys: Sequence[str], boxed: Collection[str], progress: Progress) -> Probe | None:
    """From these seeds, some of which are `boxed`. None if the describer's own probe sees them well enough."""
    assert describer.finder
    describer.prepare(keys, [OUTLINE], progress, "Finding the animals")
    outlines = {key: describer.outline(key) for key in keys}
    # One that was cut from a scene was cut around what the probe saw, and so says nothing against it.
    masks = {
        key: cv2.resize(each.mask, (_GRID, _GRID), interpolation=cv2.INTER_AREA).ravel() * each.shows_animal
        for key, each in outlines.items()
        if not (each.box or each.is_blank) and (key in boxed or each.shows_animal)
    }
    if len(masks) < max(ADAPTING.fewest_seeds, len(keys) / 2):
        return None
    usual = np.mean([each > 0.5 for each in masks.values()], axis=0) >= ADAPTING.usually
    are_close_ups = usual[_MIDDLE].mean() >= ADAPTING.filled
    animal = {key: _MIDDLE if are_close_ups else _CORE & (key in boxed) for key in masks}
    tolerated = ADAPTING.missed_middle if are_close_ups else ADAPTING.missed_core
    missed = [np.sum(masks[key][own] < 0.5) > tolerated * own.sum() for key, own in animal.items()]
    if sum(missed) < max(ADAPTING.missed_seeds * len(missed), ADAPTING.fewest_missed):
        return None
    tokens = [
        describer.finder.dinov2.embed_with_tokens([describer.view(key).pixels])[0][1]
        for key in progress.track("Learning what the animals look like", masks, len(masks))
    ]
    return refitted(describer.finder.probe, np.concatenate(tokens), np.concatenate(list(animal.values())))


def refitted(probe: Probe, tokens: np.ndarray, is_animal: np.ndarray) -> Probe:
    """Logistic regression by Newton's method, held near `probe`, whose word stands for every other token."""
    covariates = np.column_stack([tokens / np.linalg.norm(tokens, axis=1, keepdims=True), np.ones(len(tokens))])
    before = coefficients = probe.coefficients.astype(float)
    target = np.where(is_animal, 1, expit(covariates @ before))
    pull = np.eye(len(before)) / ADAPTING.prior_sd**2
    for _ in range(_STEPS):
        chance = expit(covariates @ coefficients)
        slope = (chance - target) @ covariates + pull @ (coefficients - before)
        # Never flatter than this, or a step from a surely wrong token would overshoot.
        curve = covariates.T * np.maximum(chance * (1 - chance), 0.02) @ covariates + pull
        coefficients = coefficients - np.linalg.solve(curve, slope)
    return Probe(coefficients.round(3).astype(np.float32))
