"""With one encounter an animal, the seeds hold no true pair to learn from. But a batch holds sure ones.

A pair is sure if one signal by itself sets a seed apart more clearly than it does for strangers. The fused answer would
not do: it is sure only where the signals agree already, which teaches nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from piebald.catalogue.records import EMPTY, Suggestion
from piebald.matching.batch import Member
from piebald.matching.fusion import Fusion
from piebald.matching.learning.calibration import Calibration, choices, fusion_for
from piebald.matching.learning.replay import Case
from piebald.matching.measures import Measures
from piebald.matching.presets import LEARNING, Stage
from piebald.matching.signals import SIGNALS
from piebald.matching.terms import verdict_of


def judged_again(members: Sequence[Member], calibration: Calibration, stranger_share: float) -> list[Suggestion]:
    """Each one's answer, by weights that its species' sure ones have moved; as it was, if those are not needed."""
    measures = {each.animal: Measures.unpacked(each.measured["measures"]) for each in members if each.measured}
    stage = min((Stage(each.measured["stage"]) for each in members if each.measured), default=Stage.FINE)
    fusions: dict[str, Fusion] = {}
    for species in {each.species.casefold() for each in members}:
        cases = [each for each in calibration.replayed if each.species == species] or calibration.replayed
        own = {e.animal: e.key for e in members if e.measured and e.species.casefold() == species}
        if lacks_pairs(calibration, cases):
            sure = sure_pairs([measures[each] for each in sorted(own, key=own.__getitem__)], cases)
            if len(sure) >= max(LEARNING.enough_pairs, LEARNING.sure_share * len(own)):
                before = calibration.fusion(stage, species)
                fusions[species] = fusion_for(stage, cases, assumed=sure).with_networks_of(before)
    return [
        _judged(each.suggestion, measures[each.animal], fusions[each.species.casefold()], stranger_share)
        if each.animal in measures and each.species.casefold() in fusions
        else each.suggestion
        for each in members
    ]


def lacks_pairs(calibration: Calibration, replayed: Sequence[Case]) -> bool:
    return len(choices(replayed)) + calibration.decisions < LEARNING.enough_pairs


def sure_pairs(batch: Sequence[Measures], replayed: Sequence[Case]) -> list[Case]:
    """None where the overall look often sets an animal apart: pairs chosen by markings would teach to distrust it."""
    strangers = [each.measures for each in replayed if each.is_stranger]
    if len(strangers) < 2 * LEARNING.enough_pairs or not batch:
        return []
    usual = np.percentile(_leads(strangers, 1), LEARNING.stranger_percentile, axis=0)
    # A runner-up is nearly always another animal, and so shows if this batch has more chance matches than the seeds.
    usual *= np.maximum(_leads(batch, 2).mean(axis=0) / (_leads(strangers, 2).mean(axis=0) + 1e-9), 1)
    is_clear = (_leads(batch, 1) > LEARNING.clearer * usual) & (usual > 0)
    if is_clear[:, [not each.is_local for each in SIGNALS]].mean() > LEARNING.often_clear:
        return []
    firsts = (set(m.individuals[m.values.argmax(axis=0)[own]].tolist()) for m, own in zip(batch, is_clear, strict=True))
    return [Case(each, first.pop(), False) for each, first in zip(batch, firsts, strict=True) if len(first) == 1]


def _leads(photos: Sequence[Measures], place: int) -> np.ndarray:
    """(photos, signals): the lead of each signal's candidate in that place over the next three."""
    ranked = (-np.sort(-each.values, axis=0) for each in photos)
    return np.array([each[place - 1] - each[place : place + 3].mean(axis=0) for each in ranked])


def _judged(before: Suggestion, measures: Measures, fusion: Fusion, stranger_share: float) -> Suggestion:
    listed = {each.individual_id: each for each in before.candidates}
    rows = fusion.ranking(measures)
    rows = rows[np.isin(measures.individuals[rows], list(listed))]
    if before.verdict == EMPTY or not len(rows):
        return before
    confidences, p_new = fusion.probabilities(measures, rows, stranger_share)
    candidates = tuple(
        replace(listed[measures.individuals[row]], confidence=confidence, shares=fusion.shares(measures, row))
        for row, confidence in zip(rows.tolist(), confidences.tolist(), strict=True)
    )
    return replace(before, candidates=candidates, p_new=p_new, verdict=verdict_of(candidates[0].confidence, p_new))
