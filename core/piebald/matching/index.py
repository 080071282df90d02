"""The compressed index of all seeds: kept on disk, added to in place, rebuilt only when outgrown."""

import logging
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from piebald.errors import PiebaldError
from piebald.features.describer import EMBEDDING, Describer
from piebald.features.keypoints import PATCHES, SIFT
from piebald.files import replacing
from piebald.matching.search import Search, new_search, saved_search
from piebald.matching.whitening import DescriptorSpace
from piebald.parallel import batches
from piebald.progress import Progress

INDEXED = {SIFT: 360, PATCHES: 200}
"""How many of each seed's best descriptors are indexed."""
_SAMPLE_SEEDS = 200


class SeedIndex:
    """A slot is a crop's place here. Slots are never freed: the matcher masks those that are no longer seeds."""

    def __init__(
        self, signature: str, built_for: int, spaces: dict[str, DescriptorSpace], searches: dict[str, Search]
    ) -> None:
        self.signature, self.built_for, self.spaces, self.searches = signature, built_for, spaces, searches
        self.slot_of: dict[str, int] = {}
        self._embeddings = np.zeros((0, 0), np.float32)
        self._saved = 0

    def __len__(self) -> int:
        return len(self.slot_of)

    @property
    def embeddings(self) -> np.ndarray:
        """(slots, D); D is 0 without an embedding."""
        return self._embeddings[: len(self)]

    @classmethod
    def trained_on(cls, keys: Sequence[str], describer: Describer) -> "SeedIndex":
        sample = sorted(keys)[:_SAMPLE_SEEDS]  # Keys are hashes, so this is a fair draw that no file order affects.
        spaces, searches = {}, {}
        for kind, count in INDEXED.items():
            vectors = np.concatenate([each.vectors()[:count] for each in describer.get(sample, kind)])
            spaces[kind] = DescriptorSpace.fit(vectors)
            searches[kind] = new_search(spaces[kind].project(vectors), len(keys) * count)
        return cls(describer.signature, len(keys), spaces, searches)

    def is_outgrown(self, seeds: int) -> bool:
        """Rebuilding is quick while there are few seeds, and that is when more of them change the whitening."""
        return seeds > self.built_for * (1.5 if self.built_for < _SAMPLE_SEEDS else 4)

    def add(self, keys: Sequence[str], describer: Describer, progress: Progress) -> None:
        if len(keys) > 200:
            progress.start("Indexing seeds", len(keys))
        for batch in batches(keys, 200):
            slots = np.arange(len(batch)) + len(self)
            vectors = {
                kind: [self.spaces[kind].project(each.vectors()[:count]) for each in describer.get(batch, kind)]
                for kind, count in INDEXED.items()
            }
            embeddings = (
                np.stack(describer.get(batch, EMBEDDING)) if describer.can(EMBEDDING) else np.zeros((len(batch), 0))
            )
            for kind, each_seeds in vectors.items():
                self.searches[kind].add(
                    np.concatenate(each_seeds), np.repeat(slots, [len(each) for each in each_seeds])
                )
            if slots[-1] >= len(self._embeddings):
                self._embeddings = np.resize(self._embeddings, (int(slots[-1] * 1.2) + 64, embeddings.shape[1]))
            self._embeddings[slots] = embeddings
            self.slot_of.update(zip(batch, slots.tolist(), strict=True))
            progress.advance(len(batch) if len(keys) > 200 else 0)

    def save_if_worthwhile(self, path: Path) -> None:
        """A few unsaved seeds are quicker to add again at the next start than the whole file is to write."""
        if len(self) - self._saved <= self._saved // 50:
            return
        arrays = {"signature": np.array(self.signature), "built_for": np.array(self.built_for)}
        arrays |= {"keys": np.array(list(self.slot_of)), "embeddings": self.embeddings}
        for kind in INDEXED:
            arrays |= {f"{kind}-mean": self.spaces[kind].mean, f"{kind}-axes": self.spaces[kind].axes}
            arrays |= {f"{kind}.{name}": array for name, array in self.searches[kind].to_arrays().items()}
        save_arrays(path, arrays)
        self._saved = len(self)

    @classmethod
    def load(cls, path: Path, signature: str) -> "SeedIndex | None":
        """None if it is absent, damaged or made with other models."""
        try:
            with np.load(path) as file:
                if file["signature"] != signature:
                    return None
                spaces = {kind: DescriptorSpace(file[f"{kind}-mean"], file[f"{kind}-axes"]) for kind in INDEXED}
                searches = {
                    kind: saved_search({name.split(".")[1]: file[name] for name in file if name.startswith(f"{kind}.")})
                    for kind in INDEXED
                }
                index = cls(signature, int(file["built_for"]), spaces, searches)
                index.slot_of = {key: slot for slot, key in enumerate(file["keys"].tolist())}
                index._embeddings, index._saved = file["embeddings"], len(index)
                return index
        except DAMAGED:
            return None


DAMAGED = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile)


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Into the cache, where failing to write loses nothing. The zip's checksums catch damage on reading."""
    try:
        with replacing(path, durable=False) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)
    except PiebaldError as error:
        logging.getLogger(__name__).info("%s", error)
