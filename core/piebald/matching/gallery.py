"""The seeds that queries are matched against, with their index."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from piebald.errors import UnreadablePhoto
from piebald.features.describer import FIRST_LOOK, Describer
from piebald.features.keypoints import Keypoints
from piebald.matching.index import SeedIndex
from piebald.matching.terms import OPPOSITE, Query, Seed
from piebald.matching.verify import as_matrix
from piebald.photos.crop import Crop, crop_of_pixels
from piebald.progress import Progress
from piebald.recent import Recent

_COLUMNS = np.dtype([("individual", np.int64), ("encounter", np.int64), ("side", np.int32), ("species", np.int32)])


class Gallery:
    """`change` notes seeds at once; `sync` does the work that they need. `folder` is where the index is kept, if
    anywhere.
    """

    def __init__(self, describer: Describer, folder: Path | None = None) -> None:
        self.describer, self.folder = describer, folder
        self.seeds: dict[int, Seed] = {}
        self.at_slot: dict[int, Seed] = {}
        self.table = np.zeros(0, _COLUMNS)
        """One row per slot; individual 0 marks a slot that is not a seed."""
        self.changes = 0
        """Seeds added or dropped so far."""
        self._index: SeedIndex | None = None
        self._waiting: dict[int, Seed] = {}
        self._decoys: Recent[Crop] = Recent(32)
        self._codes = {"": 0}
        self._matrices: Recent[np.ndarray] = Recent(1200)

    @property
    def index(self) -> SeedIndex:
        assert self._index is not None, "sync() comes first"
        return self._index

    def change(self, seeds: Iterable[Seed], removed: Iterable[int] = ()) -> None:
        for seed_id in removed:
            self._drop(seed_id)
        for seed in seeds:
            if self.seeds.get(seed.id) != seed:
                self._drop(seed.id)
                self.seeds[seed.id] = self._waiting[seed.id] = seed
                self.changes += 1

    def sync(self, progress: Progress) -> None:
        if not self._waiting:
            return
        if self._index is None and self.folder:
            self._index = SeedIndex.load(self.folder / "index.npz", self.describer.signature)
        if self._index is not None and self._index.is_outgrown(len(self.seeds)):
            self._index, self._waiting, self.at_slot, self.table = None, dict(self.seeds), {}, np.zeros(0, _COLUMNS)
            self._matrices.clear()
        known = {} if self._index is None else self._index.slot_of
        new = self._described([seed for seed in self._waiting.values() if seed.key not in known], progress)
        if self._index is None:
            if not new:
                return
            self._index = SeedIndex.trained_on(new, self.describer)
        self._index.add(new, self.describer, progress)
        self.table = np.concatenate([self.table, np.zeros(len(self._index) - len(self.table), _COLUMNS)])
        while self._waiting:
            seed = self._waiting.popitem()[1]
            slot = self._index.slot_of[seed.key]
            self.at_slot[slot] = seed
            self.table[slot] = seed.individual, seed.encounter, self._code(seed.side), self._code(seed.species)
        if self.folder:
            self._index.save_if_worthwhile(self.folder / "index.npz")

    def allowed(self, query: Query) -> np.ndarray:
        """The slots that `query` may be matched against."""
        table = self.table
        allowed = (table["individual"] > 0) & (table["encounter"] != query.own_encounter)
        if query.hide_itself:
            allowed[self.index.slot_of[query.key]] = False
        if query.ruled_out:
            allowed &= ~np.isin(table["individual"], list(query.ruled_out))
        if query.side in OPPOSITE:
            allowed &= table["side"] != self._code(OPPOSITE[query.side])
        if query.species:
            allowed &= (table["species"] == 0) | (table["species"] == self._code(query.species))
        return allowed

    def offers(self, query: Query, individual: int) -> bool:
        """Whether `individual` has any seed that `query` may be matched against."""
        return bool(np.any(self.allowed(query) & (self.table["individual"] == individual)))

    def vectors(self, keypoints: Keypoints, kind: str) -> np.ndarray:
        space = self.index.spaces.get(kind)
        return space.project(keypoints.vectors()) if space else keypoints.vectors()

    def matrix(self, key: str, kind: str, turn: float = 0) -> np.ndarray:
        return self._matrices.get_or_make(
            (key, kind, turn), lambda: as_matrix(self.vectors(self.describer.keypoints(key, kind, turn), kind))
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
            Seed(-number, self.describer.lend(self._disguised(seed.key, disguise)), -number, -number)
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
        keys = sorted({seed.key for seed in seeds})
        try:
            self.describer.prepare(keys, FIRST_LOOK, progress, "Studying seeds")
            return keys
        except UnreadablePhoto:
            for seed in seeds:
                try:
                    self.describer.prepare([seed.key], FIRST_LOOK, Progress())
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
