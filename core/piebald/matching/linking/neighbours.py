"""Each photo against the others that are most like it. Names play no part: every other photo is a rival."""

from collections.abc import Collection, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from piebald.errors import UnreadablePhoto
from piebald.features.describer import Describer
from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.linking.pairs import Pairs
from piebald.matching.linking.rows import MARKINGS, Row
from piebald.matching.presets import BALANCED
from piebald.matching.signals import NAMES
from piebald.matching.terms import Query, Seed
from piebald.matching.whitening import unit_length
from piebald.parallel import read_ahead
from piebald.progress import Progress

# Other photos of the same animal fill the top of the list, so "ordinary" has to be measured further down it.
_FULL = replace(BALANCED, cohort=(1,) * 32, shortlist=(), ordinary_rank=12)
_QUICK = replace(_FULL.without("sift", "patches", "overlay"), cohort=(1,) * 12, ordinary_rank=6, voters=0.5)


def chances(
    describer: Describer,
    photos: Sequence[Seed],
    progress: Progress,
    *,
    asked: Collection[int] | None = None,
    quick: bool = False,
) -> dict[tuple[int, int], float]:
    """That two of these show one animal, by their ids, the lower first. A pair that is absent is most unlikely.

    With `asked`, only pairs that hold one of those are measured, and the other photos are only their rivals.
    """
    ids = [each.id for each in photos if asked is None or each.id in asked]
    return Pairs(dict(Pool(describer, photos, progress, quick=quick).rows(ids, progress))).chances() if ids else {}


class Pool:
    """Photos that are compared with each other, known by their positive `id`. Their `individual` is not read.

    `quick` is about a quarter of the work.
    """

    def __init__(
        self, describer: Describer, photos: Iterable[Seed], progress: Progress, *, quick: bool = False
    ) -> None:
        preset, self.quick = _QUICK if quick else _FULL, quick
        self.gallery = gallery = Gallery(describer, signals=preset.signals)
        gallery.change(replace(each, individual=each.id) for each in photos)
        gallery.sync(progress, settle=True)
        rank = int(np.clip(len(gallery.seeds) * 0.6, 5, preset.ordinary_rank))
        self._preset = replace(preset, ordinary_rank=rank)
        embeddings = gallery.index.embeddings if gallery.seeds else np.zeros((0, 0))
        self._centre = embeddings.sum(axis=0) / (len(embeddings) + 2)  # Shrunk, or a lone pair would be opposites.

    def rows(self, ids: Sequence[int], progress: Progress) -> Generator[tuple[int, Row], None, None]:
        """On every core. A photo that cannot be read is named, and has no neighbours."""

        def measure(photo: int) -> tuple[int, Row]:
            try:
                return photo, self.row(photo)
            except UnreadablePhoto as error:
                progress.notice(f"Photo {photo} was not compared: {error}.")
                return photo, Row.empty()

        with closing(read_ahead(measure, ids)) as measured:
            yield from progress.track("Comparing photos", measured, len(ids))

    def row(self, photo: int, also: Sequence[int] = ()) -> Row:
        """`also` are compared with it whatever the votes say."""
        gallery = self.gallery
        if not (seed := gallery.seeds.get(photo)):
            return Row.empty()
        query = Query(seed.key, seed.side, seed.species, hide_itself=True)
        examination = Examination(gallery, query, self._preset, None)
        if not examination.seeds:
            return Row.empty(0 if examination.is_blank else len(gallery.seeds))
        wanted = (gallery.seeds[each] for each in also if each in gallery.seeds)
        examination.comparison.seeds = seeds = list(dict.fromkeys([*examination.seeds, *wanted]))
        measures = examination.look()
        markings = measures.values[:, [NAMES.index(each) for each in MARKINGS]]
        values = np.column_stack([markings, self._cosines(seed, seeds)]).astype(np.float32)
        return Row(measures.individuals, values, len(gallery.seeds), self.quick)

    def _cosines(self, photo: Seed, others: Sequence[Seed]) -> np.ndarray:
        """Decoys get 0, as two unrelated photos do."""
        index = self.gallery.index
        slots = [index.slot_of[each.key] if each.id > 0 else 0 for each in (photo, *others)]
        vectors = unit_length(index.embeddings[slots] - self._centre)
        return np.where([each.id > 0 for each in others], vectors[1:] @ vectors[0], 0)
