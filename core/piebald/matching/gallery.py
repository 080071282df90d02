"""The seeds that queries are matched against, with their index."""

import copy
import heapq
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from piebald.errors import UnreadablePhoto
from piebald.features.describer import Describer, Feature
from piebald.features.device import CPU
from piebald.features.keypoints import Keypoints
from piebald.lru_cache import LruCache
from piebald.matching import nearest
from piebald.matching.index.seed_index import FEW_SEEDS, SeedIndex, basis_for
from piebald.matching.presets import BALANCED, Preset
from piebald.matching.signals import features_of
from piebald.matching.terms import OPPOSITE, Query, Seed
from piebald.matching.whitening import unit_length
from piebald.photos.close_up import Picture
from piebald.photos.crop import Crop, crop_of_pixels
from piebald.progress import Progress

_COLUMNS = np.dtype([("individual", np.int64), ("encounter", np.int64), ("side", np.int32), ("species", np.int32)])
_QUICK_TO_REBUILD = 100
_INDEXED_WHILE_ONE_IS_DESCRIBED = 25
"""A large index is retrained only by a job that takes as long anyway."""
_LOW_RES_SEEDS = 24
_MATRICES = 4000


def _neighbours_on(device: str) -> Callable[[np.ndarray, Sequence[np.ndarray]], nearest.Neighbours]:
    if device == CPU:
        return nearest.neighbours
    from piebald.matching.nearest_on_device import DeviceNeighbours

    return DeviceNeighbours(device)


class Gallery:
    """`change` notes seeds at once; `sync` does the work that they need. `folder` is where the index is kept, if
    anywhere. Seeds are described and indexed for `signals`.
    """

    def __init__(
        self, describer: Describer, folder: Path | None = None, signals: Sequence[str] = BALANCED.signals
    ) -> None:
        self.describer, self.folder, self._signals = describer, folder, signals
        self.seeds: dict[int, Seed] = {}
        self.at_slot: dict[int, Seed] = {}
        self.table = np.zeros(0, _COLUMNS)
        """One row per slot; individual 0 marks a slot that is not a seed."""
        self.changes = 0
        """Seeds added or dropped so far."""
        self.saves = folder is not None
        self._settled_at, self._has_loaded = -1, False
        self._index: SeedIndex | None = None
        self._waiting: dict[int, Seed] = {}
        self._decoys: LruCache[Crop] = LruCache(32)
        self._low_res_offsets: LruCache[np.ndarray] = LruCache(1)
        self._codes = {"": 0}
        self._matrices: LruCache[np.ndarray] = LruCache(_MATRICES)
        self.neighbours = _neighbours_on(describer.networks.device)

    @property
    def index(self) -> SeedIndex:
        assert self._index is not None, "sync() comes first"
        return self._index

    @property
    def individuals(self) -> frozenset[int]:
        return frozenset(seed.individual for seed in self.seeds.values())

    @property
    def is_saved(self) -> bool:
        return self._index is not None and self._index.is_saved

    def change(self, seeds: Iterable[Seed], removed: Iterable[int] = ()) -> None:
        for seed_id in removed:
            self._drop(seed_id)
        for seed in seeds:
            if self.seeds.get(seed.id) != seed:
                self._drop(seed.id)
                self.seeds[seed.id] = self._waiting[seed.id] = seed
                self.changes += 1

    def copy(self) -> "Gallery":
        """To change while other threads still read this one. They share the index, which only grows."""
        other = copy.copy(self)
        other.seeds, other.at_slot, other._waiting = dict(self.seeds), dict(self.at_slot), dict(self._waiting)
        other.table, other._low_res_offsets = self.table.copy(), LruCache(1)
        return other

    def is_behind(self, *, settle: bool) -> bool:
        return bool(self._waiting) or (settle and self._settled_at != self.changes)

    def sync(self, progress: Progress, *, settle: bool = False) -> None:
        """With `settle`, the index is as if built from these seeds at once, unless they are many. Without, all but a
        small one is only added to.
        """
        if not self.is_behind(settle=settle):
            return
        if self._index is None and self.folder and not self._has_loaded:
            self._has_loaded = True
            self._index = SeedIndex.load(self.folder / "index.npz", self.describer.signature)
        known = {} if self._index is None else self._index.slot_of
        new = self._described([seed for seed in self._waiting.values() if seed.key not in known], progress)
        if self._is_worth_retraining(len(new), settle):
            self.forget_index()
            new = self._described(list(self.seeds.values()), progress)
        self._settled_at = self.changes if settle else self._settled_at
        if self._index is None:
            if not new:
                return
            self._index = SeedIndex.trained_on(new, self.describer, self._signals)
        self._index.add(new, self.describer, progress)
        self.table = np.concatenate([self.table, np.zeros(len(self._index) - len(self.table), _COLUMNS)])
        while self._waiting:
            seed = self._waiting.popitem()[1]
            slot = self._index.slot_of[seed.key]
            self.at_slot[slot] = seed
            self.table[slot] = seed.individual, seed.encounter, self._code(seed.side), self._code(seed.species)
        if self.folder and self.saves:
            self._index.save_if_worthwhile(self.folder / "index.npz")

    def forget_index(self) -> None:
        """The next `sync` trains another."""
        self._index, self._waiting, self.at_slot, self.table = None, dict(self.seeds), {}, self.table[:0]
        self._matrices = LruCache(_MATRICES)

    @property
    def has_outgrown_index(self) -> bool:
        """A large index that was laid out for far fewer seeds finds the same, more slowly."""
        return self._index is not None and len(self.seeds) > max(FEW_SEEDS, 2 * self._index.basis[0])

    def _is_worth_retraining(self, added: int, settle: bool) -> bool:
        if self._index is None or not self.seeds:
            return False
        if len(self.seeds) > FEW_SEEDS:
            return self.has_outgrown_index and added * _INDEXED_WHILE_ONE_IS_DESCRIBED >= len(self.seeds)
        may_differ = settle or len(self.seeds) <= _QUICK_TO_REBUILD
        return may_differ and self._index.basis != basis_for({seed.key for seed in self.seeds.values()})

    def describer_for(self, key: str, preset: Preset) -> Describer:
        """What describes that query. A seed has had its full look already."""
        is_seed = self._index is not None and self._index.slot_of.get(key) in self.at_slot
        return self.describer.in_low_res() if preset.low_res and not is_seed else self.describer

    def embedding(self, describer: Describer, key: str, angle: float = 0) -> np.ndarray:
        """A query's, to set beside the seeds'. One from a small look is moved by how those usually differ."""
        vector = describer.embedding(key, angle)
        if describer is self.describer or not describer.outline(key).low_res[0]:
            return vector
        return unit_length(vector + self._low_res_offsets.get_or_make(self.changes, self._low_res_offset))

    def _low_res_offset(self) -> np.ndarray:
        small, gaps = self.describer.in_low_res(), []
        for key in heapq.nsmallest(_LOW_RES_SEEDS, {seed.key for seed in self.at_slot.values()}):
            with suppress(UnreadablePhoto):
                if small.outline(key).low_res[0]:
                    gaps.append(self.describer.embedding(key) - small.embedding(key))
        return np.asarray(sum(gaps) / (len(gaps) + 1), np.float32)  # Shrunk: a few seeds say little.

    def embeddings_of(
        self, query: Query, individuals: Collection[int], but: Collection[Seed]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The individual and the embedding of each of their seeds that `query` may be matched against."""
        wanted = np.isin(self.table["individual"], list(individuals), kind="sort") & self.allowed(query)
        wanted[[self.index.slot_of[seed.key] for seed in but if self.seeds.get(seed.id) == seed]] = False
        slots = self.in_key_order(np.flatnonzero(wanted))
        return self.table["individual"][slots], self.index.embeddings[slots]

    def allowed(self, query: Query) -> np.ndarray:
        """The slots that `query` may be matched against."""
        table = self.table
        allowed = (table["individual"] > 0) & (table["encounter"] != query.own_encounter)
        if query.hide_itself and self._index and self._index.slot_of.get(query.key) in self.at_slot:
            allowed[self.index.slot_of[query.key]] = False
        if query.ruled_out:
            allowed &= ~np.isin(table["individual"], list(query.ruled_out))
        if query.side in OPPOSITE:
            allowed &= table["side"] != self._code(OPPOSITE[query.side])
        if query.species:
            allowed &= (table["species"] == 0) | (table["species"] == self._code(query.species))
        return allowed

    def unreachable(self, query: Query) -> float:
        """The share of the animals that `query` could be which have seeds of the other flank only."""
        if query.side not in OPPOSITE:
            return 0.0
        individuals = self.table["individual"]
        reached, possible = (len(set(individuals[self.allowed(each)])) for each in (query, replace(query, side="")))
        return 1 - reached / possible if possible else 0.0

    def offers(self, query: Query, individual: int) -> bool:
        """Whether `individual` has any seed that `query` may be matched against."""
        return bool(np.any(self.allowed(query) & (self.table["individual"] == individual)))

    def in_key_order(self, slots: np.ndarray) -> np.ndarray:
        """Slots follow the order in which seeds came, and no answer should."""
        return np.array(sorted(slots.tolist(), key=lambda slot: self.at_slot[slot].key), int)

    def vectors(self, describer: Describer, key: str, feature: Feature[Keypoints], angle: float = 0) -> np.ndarray:
        space, vectors = self.index.spaces.get(feature.name), describer.one(key, feature, angle).vectors()
        return space.project(vectors) if space else vectors

    def matrix(self, describer: Describer, key: str, feature: Feature[Keypoints], angle: float = 0) -> np.ndarray:
        """For `neighbours`."""
        return self._matrices.get_or_make(
            (describer, key, feature.name, angle),
            lambda: nearest.as_matrix(self.vectors(describer, key, feature, angle)),
        )

    def decoys(self, seeds: Sequence[Seed], count: int) -> list[Seed]:
        """Animals that do not exist, so that even a herd of one has something to stand out from: seeds mirrored or
        in negative.
        """
        if not count:
            return []
        disguises = [
            (seed, disguise) for disguise in (1, 2, 3) for seed in sorted(seeds, key=lambda seed: seed.key)[:count]
        ]
        return [
            Seed(-number, self.describer.lend(Picture(self._disguised(seed.key, disguise))), -number, -number)
            for number, (seed, disguise) in enumerate(disguises[:count], 1)
        ]

    def _disguised(self, key: str, disguise: int) -> Crop:
        def make() -> Crop:
            pixels = self.describer.crop(key).pixels
            pixels = pixels[:, ::-1] if disguise & 1 else pixels
            return crop_of_pixels(255 - pixels if disguise & 2 else pixels)

        return self._decoys.get_or_make((key, disguise), make)

    def _described(self, seeds: list[Seed], progress: Progress) -> list[str]:
        """The keys of those that can be read; any other is named, and left out."""
        keys, features = sorted({seed.key for seed in seeds}), features_of(self._signals)
        try:
            self.describer.prepare(keys, features, progress)
            for key in keys:
                self.describer.keep_close_up(key)
            return keys
        except UnreadablePhoto:
            for seed in seeds:
                try:
                    self.describer.prepare([seed.key], features, Progress())
                    self.describer.keep_close_up(seed.key)
                except UnreadablePhoto as error:
                    progress.notice(f"Seed {seed.id} is left out: {error}.")
                    self._drop(seed.id)
            return sorted({seed.key for seed in seeds if seed.id in self.seeds})

    def _drop(self, seed_id: int) -> None:
        seed = self.seeds.pop(seed_id, None)
        self.changes += seed is not None
        if seed and not self._waiting.pop(seed_id, None):
            slot = self.index.slot_of[seed.key]
            if self.at_slot.get(slot) == seed:
                del self.at_slot[slot]
                self.table[slot] = 0

    def _code(self, text: str) -> int:
        return self._codes.setdefault(text.casefold(), len(self._codes))
