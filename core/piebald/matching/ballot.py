"""Which individuals are worth a close look: descriptors vote in the index, beside the embedding's cosine."""

from collections.abc import Sequence

import numpy as np

from piebald.features.describer import EMBEDDING
from piebald.matching.gallery import Gallery
from piebald.matching.presets import Preset
from piebald.matching.signals import signals_of
from piebald.matching.signals.base import Signal
from piebald.matching.terms import Query, Seed

_NEIGHBOURS = 6
_MOST_NEIGHBOURS = 128


class Ballot:
    """The votes for one query."""

    def __init__(self, gallery: Gallery, query: Query, allowed: np.ndarray, preset: Preset) -> None:
        self._gallery, self._query, self._voters = gallery, query, preset.voters
        self._ours = gallery.describer_for(query.key, preset)
        self._slots = np.flatnonzero(allowed)
        self._owners = gallery.table["individual"][self._slots]
        self._individuals, self._members = np.unique(self._owners, return_inverse=True)
        self._member_at = np.full(len(allowed) + 1, -1)  # The extra place answers for the index's -1.
        self._member_at[self._slots] = self._members
        self._by_individual, self._by_seed = np.zeros(len(self._individuals)), np.zeros(len(self._slots))
        for signal in signals_of(preset):
            if signal.vote_weight and gallery.describer.can(signal.feature):
                votes = self._by_cosine() if signal.feature is EMBEDDING else self._by_descriptors(signal)
                for total, each in zip((self._by_individual, self._by_seed), votes, strict=True):
                    total += signal.vote_weight * (each - each.mean()) / (each.std() + 1e-9)

    @property
    def individuals(self) -> int:
        return len(self._individuals)

    def leaders(self, seeds_each: Sequence[int]) -> list[Seed]:
        ranked = self._individuals[np.argsort(-self._by_individual, kind="stable")]
        return [seed for each, count in zip(ranked, seeds_each, strict=False) for seed in self.seeds_of(each, count)]

    def seeds_of(self, individual: int, count: int) -> list[Seed]:
        """The best voted first."""
        own = np.flatnonzero(self._owners == individual)
        best = own[np.argsort(-self._by_seed[own], kind="stable")[:count]]
        return [self._gallery.at_slot[slot] for slot in self._slots[best]]

    def _by_cosine(self) -> tuple[np.ndarray, np.ndarray]:
        cosine = (self._gallery.index.embeddings @ self._gallery.embedding(self._ours, self._query.key))[self._slots]
        best = np.full(len(self._individuals), -1, np.float32)
        np.maximum.at(best, self._members, cosine)
        return best, cosine

    def _by_descriptors(self, signal: Signal) -> tuple[np.ndarray, np.ndarray]:
        """Local naive Bayes nearest neighbour: a descriptor gives each near individual its lead over the farthest."""
        animal = self._ours.one(self._query.key, signal.feature).animal
        vectors = self._gallery.vectors(self._ours, self._query.key, signal.feature)[
            : round(self._voters * signal.indexed)
        ]
        if not len(vectors):
            return np.zeros(len(self._individuals)), np.zeros(len(self._slots))
        # Hidden seeds still take places among the neighbours, so ask for more when many are hidden.
        count = min(round(3 * _NEIGHBOURS * len(self._member_at) / len(self._slots)), _MOST_NEIGHBOURS)
        distance, slots = self._gallery.index.nearest(signal.feature.name, vectors, count)
        slots = np.minimum(slots, len(self._member_at) - 1)  # The index may have grown since.
        members = self._member_at[slots]
        usable = (members >= 0) & (np.cumsum(members >= 0, axis=1) <= _NEIGHBOURS)
        lead = ((distance * usable).max(axis=1, keepdims=True) - distance) * animal[: len(vectors), None]
        rows = np.nonzero(usable)[0]
        _, first = np.unique(rows * len(self._individuals) + members[usable], return_index=True)
        by_individual = np.bincount(members[usable][first], lead[usable][first], len(self._individuals))
        return by_individual, np.bincount(slots[usable], lead[usable], len(self._member_at))[self._slots]
