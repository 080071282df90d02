"""Any photo against any other, with the catalogue's other animals as the measure of what is ordinary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from piebald.matching.comparison import Comparison
from piebald.matching.examination import Examination
from piebald.matching.learning.calibration import Calibration
from piebald.matching.matcher import Matcher
from piebald.matching.presets import DEFAULT_PRESET, PRESETS, Stage
from piebald.matching.terms import Query, Seed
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


def compared(matcher: Matcher, query: Query, seed: Seed, preset: str) -> Comparison | None:
    """The very work that identifying `query` does with every photo. None if the query is blank."""
    settings = matcher.preset(preset if preset in PRESETS and PRESETS[preset].stage < Stage.FINE else DEFAULT_PRESET)
    if not matcher.gallery.allowed(query).any():
        matcher, query = among(matcher, [seed]), Query(query.key)
    photo = Examination(matcher.gallery, query, settings, matcher.space)
    if not photo.seeds:
        return None
    photo.look()
    return photo.comparison


def among(matcher: Matcher, seeds: Sequence[Seed]) -> Matcher:
    """With what `matcher` has learned, but only these seeds."""
    few = Matcher(matcher.describer, seeds)
    few.sync(Progress())
    few.calibration, few.space = matcher.calibration, matcher.space or few.space
    return few
