"""The compressed index of all seeds: kept on disk, added to in place, rebuilt when its basis changes."""

import heapq
import threading
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from piebald.features.describer import EMBEDDING, Describer
from piebald.matching.cache_files import DAMAGED, save_arrays
from piebald.matching.index.search import Search, new_search, saved_search
from piebald.matching.signals import SIGNALS
from piebald.matching.whitening import DescriptorSpace
from piebald.parallel import batches
from piebald.progress import Progress

INDEXED = [each for each in SIGNALS if each.indexed]
FEW_SEEDS = 2048
"""Up to here, retraining takes seconds."""
_SAMPLE_OF_FEW, _SAMPLE_OF_MANY = 48, 200
_SIZE_STEP = 2


def basis_for(keys: Collection[str]) -> tuple[int, list[str]]:
    """The size that an index of these seeds is laid out for, and the sample that it is trained on.

    Keys are hashes, so the sample is fair, and neither depends on the order or the batches in which seeds came.
    """
    size = _SIZE_STEP ** int(np.ceil(np.log(max(len(keys), 1)) / np.log(_SIZE_STEP)))
    return size, heapq.nsmallest(_SAMPLE_OF_FEW if size <= FEW_SEEDS else _SAMPLE_OF_MANY, keys)


class SeedIndex:
    """A slot is a crop's place here. Slots are never freed: the matcher masks those that are no longer seeds."""

    def __init__(
        self,
        signature: str,
        basis: tuple[int, list[str]],
        spaces: dict[str, DescriptorSpace],
        searches: dict[str, Search],
    ) -> None:
        self.signature, self.basis, self.spaces, self.searches = signature, basis, spaces, searches
        self.slot_of: dict[str, int] = {}
        self._embeddings = np.zeros((0, 0), np.float32)
        self._saved = self._searching = 0
        self._turn = threading.Condition()
        self.is_saved = False
        """Whether the file holds all but a few of its seeds."""

    def __len__(self) -> int:
        return len(self.slot_of)

    @property
    def embeddings(self) -> np.ndarray:
        """(slots, D); D is 0 without an embedding."""
        return self._embeddings[: len(self)]

    @classmethod
    def trained_on(cls, keys: Sequence[str], describer: Describer, signals: Collection[str]) -> "SeedIndex":
        size, sample = basis_for(keys)
        spaces, searches = {}, {}
        for signal in (each for each in INDEXED if each.name in signals):
            described = describer.get(sample, signal.feature)
            vectors = np.concatenate([each.vectors()[: signal.indexed] for each in described])
            space = spaces[signal.feature.name] = DescriptorSpace.fit(vectors)
            searches[signal.feature.name] = new_search(space.project(vectors), size * signal.indexed)
        return cls(describer.signature, (size, sample), spaces, searches)

    def add(self, keys: Sequence[str], describer: Describer, progress: Progress) -> None:
        if len(keys) > 200:
            progress.start("Indexing seeds", len(keys))
        for batch in batches(keys, 200):
            slots = np.arange(len(batch)) + len(self)
            vectors = {
                signal.feature.name: [
                    self.spaces[signal.feature.name].project(each.vectors()[: signal.indexed])
                    for each in describer.get(batch, signal.feature)
                ]
                for signal in INDEXED
                if signal.feature.name in self.searches
            }
            embeddings = (
                np.stack(describer.get(batch, EMBEDDING)) if describer.can(EMBEDDING) else np.zeros((len(batch), 0))
            )
            with self._turn:
                self._turn.wait_for(lambda: not self._searching)
                for kind, own in vectors.items():
                    self.searches[kind].add(np.concatenate(own), np.repeat(slots, [len(each) for each in own]))
            if slots[-1] >= len(self._embeddings):
                self._embeddings = np.resize(self._embeddings, (int(slots[-1] * 1.2) + 64, embeddings.shape[1]))
            self._embeddings[slots] = embeddings
            self.slot_of.update(zip(batch, slots.tolist(), strict=True))
            progress.advance(len(batch) if len(keys) > 200 else 0)

    def nearest(self, kind: str, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """As `Search.nearest`. Any number of threads may search at once, but faiss cannot while one adds."""
        with self._turn:
            self._searching += 1
        try:
            return self.searches[kind].nearest(vectors, count)
        finally:
            with self._turn:
                self._searching -= 1
                self._turn.notify_all()

    def save_if_worthwhile(self, path: Path) -> None:
        """A few unsaved seeds are quicker to add again at the next start than the whole file is to write."""
        if len(self) - self._saved <= self._saved // 50:
            return
        arrays = {"signature": np.array(self.signature), "size": np.array(self.basis[0])}
        arrays |= {"sample": np.array(self.basis[1])}
        arrays |= {"keys": np.array(list(self.slot_of)), "embeddings": self.embeddings}
        for kind in self.spaces:
            arrays |= {f"{kind}-mean": self.spaces[kind].mean, f"{kind}-axes": self.spaces[kind].axes}
            arrays |= {f"{kind}.{name}": array for name, array in self.searches[kind].to_arrays().items()}
        self._saved, self.is_saved = len(self), save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path, signature: str) -> "SeedIndex | None":
        """None if it is absent, damaged or made with other models."""
        try:
            with np.load(path) as file:
                if file["signature"] != signature:
                    return None
                kinds = [each.feature.name for each in INDEXED]
                spaces = {kind: DescriptorSpace(file[f"{kind}-mean"], file[f"{kind}-axes"]) for kind in kinds}
                searches = {
                    kind: saved_search({name.split(".")[1]: file[name] for name in file if name.startswith(f"{kind}.")})
                    for kind in kinds
                }
                index = cls(signature, (int(file["size"]), file["sample"].tolist()), spaces, searches)
                index.slot_of = {key: slot for slot, key in enumerate(file["keys"].tolist())}
                index._embeddings, index._saved, index.is_saved = file["embeddings"], len(index), True
                return index
        except DAMAGED:
            return None
