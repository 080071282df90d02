"""The embedding's cosine to each individual's centre, whitened by how photos of one animal differ."""

from collections.abc import Sequence

import numpy as np

from piebald.features.describer import EMBEDDING
from piebald.matching.comparison import Comparison
from piebald.matching.signals.base import Signal
from piebald.matching.terms import Seed, Stage
from piebald.matching.whitening import unit_length

_MOST_SEEDS = 60
_NOTICED_ANGLE = 45
"""Degrees. Less than this is not worth a second pass of the network."""


class Embedding(Signal):
    name, label, stage = "embedding", "overall look", Stage.COARSE
    feature = EMBEDDING
    is_local = False
    vote_weight = 0.9

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        gallery, space, query = comparison.gallery, comparison.space, comparison.query
        if space is None:
            return {}
        angles = (
            {0, comparison.angles[0]}
            if comparison.preset.angles > 1 and abs(comparison.angles[0]) >= _NOTICED_ANGLE
            else {0}
        )
        ours = space.project(np.stack([gallery.embedding(query.key, angle) for angle in angles]))
        allowed, individuals = gallery.allowed(query), gallery.table["individual"]
        for seed in comparison.same_scene:  # Their likeness would be the camera's.
            allowed[gallery.index.slot_of.get(seed.key, [])] = False
        wanted = np.isin(individuals, list({seed.individual for seed in seeds}), kind="sort")
        slots = gallery.in_key_order(np.flatnonzero(allowed & wanted))
        found = np.unique(individuals[slots])
        is_own = found[:, None] == individuals[slots]
        is_own &= is_own.cumsum(axis=1) <= _MOST_SEEDS
        used = is_own.any(axis=0)
        centres = unit_length(is_own[:, used] @ space.project(gallery.index.embeddings[slots[used]]))
        return dict(zip(found.tolist(), ((ours @ centres.T).max(axis=0) / space.spread[0]).tolist(), strict=True))
