"""Easy photos leave early; doubtful ones get more work."""

from collections.abc import Callable, Sequence

from piebald.matching.examination import Examination
from piebald.matching.fusion import Fusion, Signals
from piebald.matching.terms import Match

CANDIDATES = 10
"""More than are shown, so that five remain after some are rejected."""


def examine(photos: Sequence[Examination], fusion: Fusion) -> Signals | None:
    """`photos` show one animal. None if there is nothing to match on, or against."""
    for photo in photos:
        photo.first_look()
    photos = [photo for photo in photos if photo.seeds]
    if not photos:
        return None
    effort = photos[0].effort
    signals = Signals.pooled([photo.signals() for photo in photos])
    steps: list[tuple[tuple[float, float], Callable[[Examination, Sequence[int]], None]]] = [
        (effort.widen, Examination.widen),
        (effort.learned_keypoints, Examination.add_learned_keypoints),
        (effort.lightglue, Examination.add_lightglue),
    ]
    for (lowest, highest), step in steps:
        if not lowest <= fusion.confidences(signals, fusion.ranking(signals)[:1])[0] <= highest:
            break
        ranked = signals.individuals[(-fusion.scores(signals)).argsort()].tolist()
        for photo in photos:
            shortlisted = {seed.individual for seed in photo.seeds}
            step(photo, [individual for individual in ranked if individual in shortlisted])
        signals = Signals.pooled([photo.signals() for photo in photos])
    return signals


def matches(photo: Examination, together: Sequence[Examination], signals: Signals, fusion: Fusion) -> list[Match]:
    """The shared verdict, with the seeds that best show it for this photo."""
    rows = fusion.ranking(signals)[:CANDIDATES]
    found = []
    for row, confidence in zip(rows, fusion.confidences(signals, rows), strict=True):
        individual = int(signals.individuals[row])
        seed, turn = next(filter(None, (each.best_seed(individual) for each in (photo, *together))))
        found.append(Match(individual, seed.id, float(confidence), round(turn, 1), fusion.shares(signals, row)))
    return found
