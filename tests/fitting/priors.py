"""Fit the priors to the studies of several photo sets."""

from dataclasses import replace

import numpy as np

from piebald.matching.fusion import LEADS, NEW_COVARIATES, RIGHT_COVARIATES, Fusion
from piebald.matching.learning import calibration
from piebald.matching.learning.regression import conditional_logit, logistic
from piebald.matching.learning.threshold import Replay
from piebald.matching.presets import Stage
from piebald.matching.priors import Priors
from piebald.matching.signals import NAMES, SIGNALS

EQUAL_SAY_SD = 0.3
"""Every signal starts with the same say, so that one which only some species need is not fitted away."""
PRIOR_SD_SHARE = 1.0
"""A coefficient's prior sd, against its mean plus the coefficient of an equal say."""
COVARIATE_SD = 2.0
LEARNED_SD = 0.5
IS_LEARNED = np.array([each.stage == Stage.LEARNED for each in SIGNALS])


def at_stage(cases, stage):
    return [each.up_to(stage) for each in cases]


def ranking_for(sets, stage):
    """A fusion that only ranks, and the prior sd of its coefficients."""
    choices = calibration.choices([c for own in sets for c in at_stage(own[0].replayed + own[0].asked, stage)])
    spread = np.mean([values.std(axis=0) for values, _ in choices], axis=0)
    equal_say = np.divide(0.5, spread, out=np.zeros(len(SIGNALS)), where=spread > 0)
    mean = conditional_logit(choices, equal_say, EQUAL_SAY_SD * equal_say + 1e-3)
    sd = PRIOR_SD_SHARE * (mean + equal_say) + 1e-3
    return Fusion(
        mean, np.zeros(len(RIGHT_COVARIATES)), np.zeros(len(NEW_COVARIATES)), np.zeros(len(LEADS)), 0.0, 0.0
    ), sd


def fusion_for(sets, stage):
    fusion, sd = ranking_for(sets, stage)
    asked = [case for own in sets for case in at_stage(own[0].asked, stage)]
    stranger_leads, known_lead, miss_rate = (np.mean(e, axis=0) for e in calibration.usual_outcomes(asked, fusion))
    fusion = replace(fusion, stranger_leads=stranger_leads, known_lead=float(known_lead), miss_rate=float(miss_rate))

    # The cues are taken as each catalogue will see them, after its own replay.
    right_covariates, new_covariates, right, strangers, weights = [], [], [], [], []
    for study in (each for own in sets for each in own):
        own = calibration.ranked_for(at_stage(study.replayed, stage), fusion, sd)
        own = calibration.with_individual_bias(own, at_stage(study.replayed, stage))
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
    return replace(
        fusion, right=fitted(right_covariates, right, slice(None)), new=fitted(new_covariates, strangers, wrong)
    ), sd


def with_learned_networks(fusion, closer_looks):
    """They may only add to the other signals, whose coefficients stay."""
    sd = np.where(IS_LEARNED, LEARNED_SD, 1e-3)
    fitted = conditional_logit(calibration.choices(closer_looks), fusion.coefficients, sd)
    return replace(fusion, coefficients=np.where(IS_LEARNED, fitted, fusion.coefficients))


def threshold_for(sets, fusion, sd):
    """The mean over the sets of the smoothed best threshold for their queries."""
    peaks = []
    for whole, *_ in sets:
        own = calibration.with_own_odds(calibration.ranked_for(whole.replayed, fusion, sd), whole.replayed)
        fitted = calibration.Calibration({"fine ": calibration.with_individual_bias(own, whole.replayed)})
        kinds = ([each for each in whole.asked if each.is_stranger == kind] for kind in (False, True))
        peaks.append(Replay(*(calibration.trials(each, fitted) for each in kinds)).peak())
    return round(float(np.mean(peaks)), 2)


def fit(sets, closer_looks):
    """`sets` has each photo set's studies."""
    stages = {}
    for stage in calibration.REPLAYED_STAGES:
        fusion, sd = fusion_for(sets, stage)
        fusion = with_learned_networks(fusion, closer_looks) if stage == Stage.FINE else fusion
        named = fusion.named() | {"prior_sd": dict(zip(NAMES, sd.tolist(), strict=True))}
        stages[stage.name.lower()] = {
            part: {name: round(value, 3) for name, value in values.items()}
            if isinstance(values, dict)
            else round(values, 3)
            for part, values in named.items()
        }
    return Priors({each.name: each.label for each in SIGNALS}, threshold_for(sets, fusion, sd), stages)
