"""Seeds measured against each other, photo by photo. `faults` draws the conclusions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.learning.calibration import prior_fusion
from piebald.matching.learning.replay import as_query
from piebald.matching.matcher import Matcher
from piebald.matching.signals import SIGNALS
from piebald.matching.signals.base import MarkingSignal
from piebald.matching.terms import OPPOSITE, Preset, Seed, Stage

_PRESET = Preset(stage=Stage.FINE, shortlist=(6,) * 3 + (2,) * 9, angles=2)
_MATES = 6


def leads_of(gallery: Gallery, seed: Seed, mates: Sequence[Seed]) -> dict[Seed, float]:
    """How much more like `seed` each of its shortlist and its `mates` is than another individual's ordinary seed.

    Only markings count, by the priors: all that a catalogue learns was fitted to the very names that are in question.
    """
    # Only the seed itself is hidden: a wrong name on one frame of a burst shows against the rest of that burst.
    photo = Examination(gallery, replace(as_query(seed), own_encounter=-1, hide_itself=True), _PRESET, None)
    if not photo.seeds:
        return {}
    comparison = photo.comparison
    seeds = comparison.seeds = list(dict.fromkeys([*photo.seeds, *mates]))
    weighted = [
        (signal, weight)
        for signal, weight in zip(SIGNALS, prior_fusion(Stage.FINE).coefficients, strict=True)
        if isinstance(signal, MarkingSignal) and signal.stage <= Stage.FINE and gallery.describer.can(signal.feature)
    ]
    for signal, _ in weighted:
        signal.match(comparison, seeds)
    fused = np.sum([weight * signal.per_seed(comparison, seeds) for signal, weight in weighted], axis=0)
    scores = dict(zip(seeds, fused, strict=True))
    ordinary = np.median([score for each, score in scores.items() if each.individual != seed.individual] or [0])
    return {each: round(float(score - ordinary), 2) for each, score in scores.items() if each.id > 0}


def mates_of(seeds: Iterable[Seed]) -> dict[Seed, list[Seed]]:
    """For each seed, a few of its own individual's, which it is compared with whatever the votes say.

    They are those that follow it by key. Keys are hashes, so that is a fair draw, which a new seed hardly disturbs.
    """
    own = defaultdict(list)
    for seed in sorted(seeds, key=lambda each: (each.individual, each.key)):
        own[seed.individual].append(seed)
    return {
        seed: [
            mate
            for step in range(1, min(len(ring), _MATES + 1))
            if (mate := ring[(place + step) % len(ring)]).side != OPPOSITE.get(seed.side)
        ]
        for ring in own.values()
        for place, seed in enumerate(ring)
    }


def found_again(matcher: Matcher, seeds: Sequence[Seed]) -> list[bool]:
    """For each seed that another encounter could find, whether one does."""
    asked = [seed for seed in seeds if matcher.gallery.offers(as_query(seed), seed.individual)]
    answers = (matcher.identify(as_query(seed)).matches[:1] for seed in asked)
    return [
        any(m.individual == seed.individual and m.confidence >= matcher.threshold() for m in best)
        for seed, best in zip(asked, answers, strict=True)
    ]
