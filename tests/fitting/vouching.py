"""Fit how much a mate's word counts, on each photo set's queries as one batch."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from piebald.catalogue.records import KNOWN, Candidate, Suggestion
from piebald.matching.batch import Member
from piebald.matching.learning.calibration import calibrate
from piebald.matching.learning.sure_answers import judged_again
from piebald.matching.linking.pairs import Pairs
from piebald.matching.presets import JUDGING, Stage
from piebald.matching.terms import CANDIDATES, USUAL_STRANGER_SHARE, verdict_of
from piebald.matching.vouching import Say, vouched

START = Say(on_names=0.5, on_new=0.6, usual=0.06, overlap=0.5, unlisted=0.5)
FITTED = ("on_names", "on_new", "usual", "overlap")


@dataclass(frozen=True)
class Batch:
    asked: list
    alone: list
    members: list
    """After their sure answers have taught."""
    links: dict
    threshold: float


def batch_of(study, rows):
    """`rows` are those of the queries among each other, by their place from 1."""
    calibration, members = calibrate(study.replayed), []
    fusion = calibration.fusion()
    for place, case in enumerate(study.asked, 1):
        ranked = fusion.ranking(case.measures)[:CANDIDATES]
        confidences, p_new = fusion.probabilities(case.measures, ranked)
        listed = zip(case.measures.individuals[ranked].tolist(), confidences.tolist(), strict=True)
        candidates = tuple(Candidate(individual, str(individual), confidence, 0) for individual, confidence in listed)
        suggestion = Suggestion(candidates, "", p_new, verdict_of(confidences[0], p_new))
        measured = {"stage": Stage.FINE, "measures": case.measures.packed()}
        members.append(Member(str(place), place, suggestion, str(place), measured=measured))
    answers = judged_again(members, calibration, USUAL_STRANGER_SHARE)
    taught = [replace(each, suggestion=answer) for each, answer in zip(members, answers, strict=True)]
    chances = Pairs({place: row for place, row in rows.items() if answers[place - 1].verdict != KNOWN}).chances()
    links = {(str(a), str(b)): chance for (a, b), chance in chances.items() if chance >= JUDGING.least_link}
    return Batch(study.asked, [each.suggestion for each in members], taught, links, calibration.threshold)


def fit(batches):
    def say_of(values):
        return replace(START, **dict(zip(FITTED, np.round(values, 3).tolist(), strict=True)))

    def loss(values):
        total = 0
        for batch in batches:
            answers = vouched(batch.members, batch.links, (), 1, say_of(values))
            for case, answer in zip(batch.asked, answers, strict=True):
                right = sum(each.confidence for each in answer.candidates if each.individual_id == case.truth)
                total -= np.log((answer.p_new if case.is_stranger else right) + 0.01)
        return total

    start = np.array([getattr(START, each) for each in FITTED])
    limits = [(0.01, 1.5)] * len(start)
    options = {"maxfev": 40, "initial_simplex": [start, *(start + np.diag(start / 2))]}
    return vars(say_of(minimize(loss, start, method="Nelder-Mead", bounds=limits, options=options).x))
