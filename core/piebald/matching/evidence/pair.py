"""Any photo against any other, with the catalogue's other animals as the measure of what is ordinary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from piebald.matching.comparison import Comparison
from piebald.matching.examination import Examination
from piebald.matching.learning.calibration import Calibration
from piebald.matching.matcher import Matcher
from piebald.matching.terms import CANDIDATES, DEFAULT_PRESET, PRESETS, Query, Seed, Stage
from piebald.progress import Progress

UNNAMED = 2**40
"""Stands for the seed, individual and encounter of a photo that has none."""
_FEWEST_PAIRS = 5
_USUAL_PERCENTILES = (20, 80)


@dataclass(frozen=True)
class Usual:
    """How many telling matches the middle three fifths of the catalogue's own pairs have; None if it has too few."""

    same: tuple[int, int] | None = None
    different: tuple[int, int] | None = None
    """Of a photo and the other animal that is most like it."""


def usual_counts(calibration: Calibration, species: str, stage: Stage) -> Usual:
    cases = [each for each in calibration.telling if each[0] == species.casefold()] or calibration.telling

    def middle(of_strangers: bool) -> tuple[int, int] | None:
        counts = [each[stage > Stage.COARSE] for _, is_stranger, each in cases if is_stranger == of_strangers]
        if len(counts) < _FEWEST_PAIRS:
            return None
        low, high = np.percentile(counts, _USUAL_PERCENTILES)
        return round(low), round(high)

    return Usual(middle(False), middle(True))


def unnamed(key: str) -> Seed:
    return Seed(UNNAMED, key, UNNAMED, UNNAMED)


def with_likeliest_name(matcher: Matcher, seed: Seed) -> Seed:
    """An unnamed photo may show a known animal, whose seeds must then not count as another's."""
    if seed.individual != UNNAMED:
        return seed
    matches = matcher.identify(Query(seed.key, seed.side, seed.species)).matches
    return replace(seed, individual=matches[0].individual) if matches else seed


def compared(matcher: Matcher, query: Query, seed: Seed, preset: str) -> Comparison | None:
    """The very work that identifying `query` does with every photo. None if the query is blank."""
    settings = matcher.preset(preset if preset in PRESETS and PRESETS[preset].stage < Stage.FINE else DEFAULT_PRESET)
    if not matcher.gallery.allowed(query).any():
        matcher, query = _among(matcher, [seed]), Query(query.key)
    photo = Examination(matcher.gallery, query, settings, matcher.space)
    if not photo.seeds:
        return None
    photo.look()
    return photo.comparison


def probability(matcher: Matcher, queries: Sequence[Query], seeds: Sequence[Seed], preset: str) -> tuple[float, Seed]:
    """That `queries` show the animal in `seeds`, by those seeds alone; and the seed that shows it best.

    It competes with the catalogue's likeliest other animals, each by its best seed.
    """
    own = seeds[0].individual
    others = [replace(each, ruled_out=each.ruled_out | {own}) for each in queries]
    matches = matcher.identify_together(others, preset)[0].matches[: CANDIDATES - 1]
    rivals = [seed for each in matches if (seed := matcher.gallery.seeds.get(each.seed))]
    few = _among(matcher, [*rivals, *seeds])
    answer = few.identify_together([Query(each.key) for each in queries], preset)[0]
    match = next((each for each in answer.matches if each.individual == own), None)
    return (match.confidence, few.gallery.seeds[match.seed]) if match else (0.0, seeds[0])


def _among(matcher: Matcher, seeds: Sequence[Seed]) -> Matcher:
    """With what `matcher` has learned, but only these seeds."""
    few = Matcher(matcher.describer, seeds)
    few.sync(Progress())
    few.calibration, few.stranger_share = matcher.calibration, matcher.stranger_share
    few.space = matcher.space or few.space
    return few
