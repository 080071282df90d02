"""Which individuals are worth a close look: descriptors vote in the index, beside the embedding's cosine."""

import numpy as np

from piebald.features.describer import EMBEDDING
from piebald.features.keypoints import PATCHES, SIFT
from piebald.matching.gallery import Gallery
from piebald.matching.index import INDEXED
from piebald.matching.terms import Query, Seed

_SAY = {SIFT: 1.0, PATCHES: 0.7, EMBEDDING: 0.6}
_NEIGHBOURS = 12


class Ballot:
    """Votes for one query, gathered at one or more turns."""

    def __init__(self, gallery: Gallery, query: Query, allowed: np.ndarray) -> None:
        self._gallery, self._query = gallery, query
        self._slots = np.flatnonzero(allowed)
        self._individuals, members = np.unique(gallery.table["individual"][self._slots], return_inverse=True)
        self._member_at = np.full(len(allowed) + 1, -1)  # The extra place answers for the index's -1.
        self._member_at[self._slots] = members
        self._by_individual: dict[str, np.ndarray] = {}
        self._by_seed: dict[str, np.ndarray] = {}

    def cast(self, kind: str, turn: float = 0) -> None:
        if not self._gallery.describer.can(kind):
            return
        by_individual, by_seed = self._by_cosine(turn) if kind == EMBEDDING else self._by_descriptors(kind, turn)
        self._by_individual[kind] = np.maximum(self._by_individual.get(kind, by_individual), by_individual)
        self._by_seed[kind] = np.maximum(self._by_seed.get(kind, by_seed), by_seed)

    def leaders(self, count: int, seeds_each: int) -> list[Seed]:
        individuals, seeds = _combined(self._by_individual), _combined(self._by_seed)
        members = self._member_at[self._slots]
        chosen = []
        for member in np.argsort(-individuals, kind="stable")[:count]:
            own = np.flatnonzero(members == member)
            best = own[np.argsort(-seeds[own], kind="stable")[:seeds_each]]
            chosen += [self._gallery.at_slot[slot] for slot in self._slots[best]]
        return chosen

    def _by_cosine(self, turn: float) -> tuple[np.ndarray, np.ndarray]:
        cosine = (self._gallery.index.embeddings @ self._gallery.describer.embedding(self._query.key, turn))[
            self._slots
        ]
        best = np.full(len(self._individuals), -1, np.float32)
        np.maximum.at(best, self._member_at[self._slots], cosine)
        return best, cosine

    def _by_descriptors(self, kind: str, turn: float) -> tuple[np.ndarray, np.ndarray]:
        """Local naive Bayes nearest neighbour: a descriptor gives each near individual its lead over the farthest."""
        keypoints = self._gallery.describer.keypoints(self._query.key, kind, turn)
        vectors = self._gallery.vectors(keypoints, kind)[: round(1.3 * INDEXED[kind])]
        # Hidden seeds still take places among the neighbours, so ask for more when many are hidden.
        hidden = 2 if self._query.own_encounter >= 0 else 1
        count = min(round(_NEIGHBOURS * hidden * len(self._member_at) / len(self._slots)), 128)
        distance, slots = self._gallery.index.searches[kind].nearest(vectors, count)
        members = self._member_at[slots]
        usable = (members >= 0) & (np.cumsum(members >= 0, axis=1) <= _NEIGHBOURS)
        lead = (distance * usable).max(axis=1, keepdims=True) - distance
        lead *= 0.3 + 0.7 * keypoints.animal[: len(vectors), None]
        rows = np.nonzero(usable)[0]
        _, first = np.unique(rows * len(self._individuals) + members[usable], return_index=True)
        by_individual = np.bincount(members[usable][first], lead[usable][first], len(self._individuals))
        return by_individual, np.bincount(slots[usable], lead[usable], len(self._member_at))[self._slots]


def _combined(votes: dict[str, np.ndarray]) -> np.ndarray:
    return np.sum([_SAY[kind] * (each - each.mean()) / (each.std() + 1e-9) for kind, each in votes.items()], axis=0)
