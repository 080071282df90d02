"""From photos of one animal to an answer. Only doubtful ones get a longer shortlist and the learned networks."""

from collections.abc import Sequence
from itertools import repeat

from piebald.matching.comparison import Comparison
from piebald.matching.examination import Examination
from piebald.matching.fusion import Fusion
from piebald.matching.measures import Measures
from piebald.matching.presets import JUDGING, LEARNING, Preset, Stage
from piebald.matching.telling import telling_matches
from piebald.matching.terms import CANDIDATES, USUAL_STRANGER_SHARE, Answer, Match, Seed

_EMPTY_DISCOUNT = 0.01


def examine(photos: Sequence[Examination], fusion: Fusion) -> Measures | None:
    """`photos` show one animal. None if there is nothing to match on, or against."""
    photos = [photo for photo in photos if photo.seeds]
    if not photos:
        return None
    measures = Measures.pooled([photo.look() for photo in photos])
    preset = photos[0].preset
    if is_in_doubt(measures, fusion, preset):
        for photo in photos:
            photo.widen()
        measures, (leaders, count) = Measures.pooled([photo.measures() for photo in photos]), preset.deepened
        for photo in photos:
            photo.deepen(measures.individuals[fusion.ranking(measures)[:leaders]].tolist(), count)
        measures = Measures.pooled([photo.measures() for photo in photos])
    if preset.stage == Stage.LEARNED and is_in_doubt(measures, fusion, preset):
        for photo in photos:
            look_closer(photo, measures, fusion)
        measures = Measures.pooled([photo.measures() for photo in photos])
    return measures


def is_in_doubt(measures: Measures, fusion: Fusion, preset: Preset) -> bool:
    return fusion.probabilities(measures, fusion.ranking(measures)[:1])[0][0] < preset.sure_from


def look_closer(photo: Examination, measures: Measures, fusion: Fusion) -> None:
    leaders = measures.individuals[(-fusion.scores(measures)).argsort()[: LEARNING.closer_leaders]].tolist()
    photo.run(Stage.LEARNED, [seed for each in leaders for seed in photo.comparison.best_seeds(each)[:1]])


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
    if is_empty := bool(measures.traits.may_be_empty and confidences[0] < JUDGING.surely_not_empty):
        confidences, p_new = confidences * _EMPTY_DISCOUNT, p_new * _EMPTY_DISCOUNT
    comparisons = [each.comparison for each in (photo, *together)]
    shown = [_best_seed(comparisons, individual) for individual in measures.individuals[rows].tolist()]
    told = list(map(len, telling_matches(photo.comparison, [seed for _, seed in shown]))) if photo.seeds else repeat(0)
    matches = (
        Match(
            seed.individual,
            seed.id,
            float(confidence),
            round(where.angle_to(seed), 1),
            fusion.shares(measures, row),
            count,
        )
        for row, confidence, (where, seed), count in zip(rows, confidences, shown, told, strict=False)
    )
    return Answer(tuple(matches), p_new, is_empty)


def _best_seed(comparisons: Sequence[Comparison], individual: int) -> tuple[Comparison, Seed]:
    return next((each, own[0]) for each in comparisons if (own := each.best_seeds(individual)))
