"""The embedding's cosine to each individual's centre, whitened by how photos of one animal differ."""

from collections.abc import Sequence

import numpy as np

from piebald.features.describer import EMBEDDING
from piebald.matching.comparison import Comparison
from piebald.matching.presets import Stage
from piebald.matching.signals.base import Signal
from piebald.matching.terms import Seed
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
        ours = space.project(np.stack([gallery.embedding(comparison.ours, query.key, angle) for angle in angles]))
        # The likeness of a seed from the same scene would be the camera's.
        owners, vectors = gallery.embeddings_of(query, {seed.individual for seed in seeds}, comparison.same_scene)
        found = np.unique(owners)
        is_own = found[:, None] == owners
        is_own &= is_own.cumsum(axis=1) <= _MOST_SEEDS
        used = is_own.any(axis=0)
        centres = unit_length(is_own[:, used] @ space.project(vectors[used]))
        return dict(zip(found.tolist(), ((ours @ centres.T).max(axis=0) / space.spread[0]).tolist(), strict=True))
