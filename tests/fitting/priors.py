"""Fit the priors to the studies of several photo sets."""

from dataclasses import replace
from unittest import mock

import numpy as np

from piebald.matching import priors
from piebald.matching.fusion import IS_LEARNED, LEADS, NEW_COVARIATES, RIGHT_COVARIATES, Fusion
from piebald.matching.learning import calibration
from piebald.matching.learning.calibration import choices
from piebald.matching.learning.regression import conditional_logit, logistic
from piebald.matching.learning.threshold import Replay
from piebald.matching.presets import Stage
from piebald.matching.signals import NAMES, SIGNALS

EQUAL_SAY_SD = 0.3
"""Every signal starts with the same say, so that one which only some species need is not fitted away."""
PRIOR_SD_SHARE = 1.0
"""A coefficient's prior sd, against its mean plus the coefficient of an equal say."""
COVARIATE_SD = 2.0
LEARNED_MEAN, LEARNED_SD = np.array([0.5, 0.5, 0.3]), 0.5
"""Of DISK, ALIKED and LightGlue before any closer look: about a quarter of SIFT's say each."""


def at_stage(cases, stage):
    return [each.up_to(stage) for each in cases]


def ranking_for(sets, stage):
    """A fusion that only ranks, fitted to every set's queries; and the sd by which species differ."""
    asked = [choices(at_stage(own[0].asked, stage)) for own in sets]
    spread = np.mean([values.std(axis=0) for own in asked for values, _ in own], axis=0)
    equal_say = np.divide(0.5, spread, out=np.zeros(len(SIGNALS)), where=spread > 0)
    mean = conditional_logit([each for own in asked for each in own], equal_say, EQUAL_SAY_SD * equal_say + 1e-3)
    odds = np.zeros(len(RIGHT_COVARIATES)), np.zeros(len(NEW_COVARIATES)), np.zeros(len(LEADS)), 0.0, 0.0
    return Fusion(mean, *odds), PRIOR_SD_SHARE * (mean + equal_say) + 1e-3


def fusion_for(sets, stage):
    fusion, spread = ranking_for(sets, stage)
    asked = [case for own in sets for case in at_stage(own[0].asked, stage)]
    stranger_leads, known_lead, miss_rate = (np.mean(e, axis=0) for e in calibration.usual_outcomes(asked, fusion))
    fusion = replace(fusion, stranger_leads=stranger_leads, known_lead=float(known_lead), miss_rate=float(miss_rate))

    # The covariates are taken as each catalogue will see them, after its own replay.
    right_covariates, new_covariates, right, strangers, weights = [], [], [], [], []
    for study in (each for own in sets for each in own):
        own = calibration.ranked_for(at_stage(study.replayed, stage), fusion, spread)
        weights += calibration.sample_weights(study.asked).tolist()
        for case in at_stage(study.asked, stage):
            leader = own.ranking(case.measures)[0]
            right_covariates.append(own.right_covariates(case.measures, leader))
            new_covariates.append(own.new_covariates(case.measures, leader))
            right.append(calibration.is_right(case, own))
            strangers.append(case.is_stranger)

    def fitted(covariates, outcome, used):
        covariates, outcome, weight = (np.array(each)[used] for each in (covariates, outcome, weights))
        return logistic(
            covariates, outcome, weight, np.zeros(covariates.shape[1]), np.full(covariates.shape[1], COVARIATE_SD)
        )

    wrong = ~np.array(right)
    odds = {"right": fitted(right_covariates, right, slice(None)), "new": fitted(new_covariates, strangers, wrong)}
    return replace(fusion, **odds), spread


def with_learned_networks(fusion, spread, closer_looks):
    """They may only add to the other signals, whose coefficients stay."""
    mean, sd = fusion.coefficients.copy(), np.where(IS_LEARNED, LEARNED_SD, 1e-3)
    mean[IS_LEARNED] = LEARNED_MEAN
    fitted = replace(fusion, coefficients=conditional_logit(choices(closer_looks), mean, sd))
    return fusion.with_networks_of(fitted), np.where(IS_LEARNED, sd, spread)


def using(fitted):
    return mock.patch.object(priors, "shipped", lambda: fitted)


def threshold_for(sets):
    """The smoothed best threshold for the queries, by the mean over the sets."""
    peaks = []
    for whole, *_ in sets:
        fitted = calibration.Calibration({"fine ": calibration.fusion_for(Stage.FINE, whole.replayed)})
        kinds = ([each for each in whole.asked if each.is_stranger == kind] for kind in (False, True))
        peaks.append(Replay(*(calibration.trials(each, fitted) for each in kinds)).peak())
    return round(float(np.mean(peaks)), 2)


def fit(sets, closer_looks):
    """`sets` has each photo set's studies. All but what vouching needs."""
    stages = {}
    for stage in calibration.REPLAYED_STAGES:
        fusion, spread = fusion_for(sets, stage)
        if stage == Stage.FINE:
            fusion, spread = with_learned_networks(fusion, spread, closer_looks)
        named = fusion.named() | {"prior_sd": dict(zip(NAMES, spread.tolist(), strict=True))}
        stages[stage.name.lower()] = {
            part: {name: round(value, 3) for name, value in values.items()}
            if isinstance(values, dict)
            else round(values, 3)
            for part, values in named.items()
        }
    fitted = priors.Priors({each.name: each.label for each in SIGNALS}, 0.5, stages, {})
    with using(fitted):
        return replace(fitted, threshold=threshold_for(sets))
