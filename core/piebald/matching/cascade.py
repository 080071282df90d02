"""From photos of one animal to an answer. Only doubtful ones get the learned networks."""

from collections.abc import Sequence

from piebald.matching.evidence_telling import TellingMatches
from piebald.matching.examination import Examination
from piebald.matching.fusion import Fusion
from piebald.matching.measures import Measures
from piebald.matching.terms import CANDIDATES, IN_DOUBT, USUAL_STRANGER_SHARE, Answer, Match, Stage

_LEADERS, _SEEDS_EACH = 7, 2
_SURELY_NOT_EMPTY = 0.9
"""Markings that match this well are an animal, whatever the probe saw."""
_EMPTY_DISCOUNT = 0.01


def examine(photos: Sequence[Examination], fusion: Fusion) -> Measures | None:
    """`photos` show one animal. None if there is nothing to match on, or against."""
    photos = [photo for photo in photos if photo.seeds]
    if not photos:
        return None
    measures = Measures.pooled([photo.look() for photo in photos])
    rows = fusion.ranking(measures)
    if photos[0].effort.stage < Stage.LEARNED:
        return measures
    if not IN_DOUBT[0] <= fusion.probabilities(measures, rows[:1])[0][0] <= IN_DOUBT[1]:
        return measures
    for photo in photos:
        look_closer(photo, measures, fusion)
    return Measures.pooled([photo.measures() for photo in photos])


def look_closer(photo: Examination, measures: Measures, fusion: Fusion) -> None:
    leaders = measures.individuals[(-fusion.scores(measures)).argsort()[:_LEADERS]].tolist()
    photo.run(Stage.LEARNED, [seed for each in leaders for seed in photo.comparison.best_seeds(each)[:_SEEDS_EACH]])


def answer(
    photo: Examination,
    together: Sequence[Examination],
    measures: Measures | None,
    fusion: Fusion,
    stranger_share: float = USUAL_STRANGER_SHARE,
) -> Answer:
    """The shared answer, with the seeds that best show it for this photo."""
    if measures is None or photo.is_blank:
        return photo.unmatched(stranger_share)
    rows = fusion.ranking(measures)[:CANDIDATES]
    confidences, p_new = fusion.probabilities(measures, rows, stranger_share)
    if is_empty := bool(measures.traits.may_be_empty and confidences[0] < _SURELY_NOT_EMPTY):
        confidences, p_new = confidences * _EMPTY_DISCOUNT, p_new * _EMPTY_DISCOUNT
    matches, telling = [], TellingMatches(photo.comparison)
    for row, confidence in zip(rows, confidences, strict=True):
        individual = int(measures.individuals[row])
        comparison = next(each.comparison for each in (photo, *together) if each.comparison.best_seeds(individual))
        seed = comparison.best_seeds(individual)[0]
        turn = round(comparison.turn_to(seed), 1)
        told = len(telling.with_seed(seed)) if photo.seeds else 0
        matches.append(Match(individual, seed.id, float(confidence), turn, fusion.shares(measures, row), told))
    return Answer(tuple(matches), p_new, is_empty)
