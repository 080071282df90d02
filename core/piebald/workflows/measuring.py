"""Compares a catalogue's sightings with each other, each once, for grouping, questions and the audit."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing, suppress

import numpy as np

from piebald.catalogue import links
from piebald.catalogue.links import Facts
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine
from piebald.errors import UnreadablePhoto
from piebald.matching.linking.pairs import Pairs
from piebald.matching.linking.rows import Row
from piebald.matching.presets import BALANCED
from piebald.matching.terms import Query, Seed
from piebald.progress import Progress

MANY_PHOTOS = 1000
"""Past this, each photo gets less work, so that a season does not take a night."""
_PER_ENCOUNTER = 2
"""Of each side. More frames of one burst would only crowd out other animals."""
_SEEDS_PER_PHOTO = 8
_WORTH_A_LOOK_BACK = -3.0
"""Log odds, from one photo's side alone."""
_FULL_POOL = 48
"""A row that was measured among fewer photos is measured again once there are many more."""
_KEPT_AT_ONCE = 16


def as_photo(sighting: Facts) -> Seed:
    return Seed(sighting.id, sighting.crop_key, sighting.id, sighting.encounter_id, sighting.side, sighting.species)


def few_of_each_encounter(photos: Iterable[Seed], first: Collection[int] = ()) -> list[Seed]:
    """Chosen by key, which is a fair draw; but those that are `first` come before all others."""
    taken: Counter[tuple[int, str]] = Counter()
    chosen = []
    for each in sorted(photos, key=lambda each: (each.id not in first, each.key)):
        taken[each.encounter, each.side] += 1
        chosen += [each] * (taken[each.encounter, each.side] <= _PER_ENCOUNTER)
    return chosen


def unmeasured(photos: Iterable[Seed], rows: Mapping[int, Row], among: int) -> list[int]:
    def is_outgrown(row: Row) -> bool:
        return 0 < row.among < _FULL_POOL and among > 1.5 * row.among

    return [each.id for each in photos if each.id not in rows or is_outgrown(rows[each.id])]


def likest_seeds(engine: Engine, photos: Iterable[Seed], most: int, progress: Progress) -> list[Seed]:
    """For each photo, the first seeds of its shortlist, from the index that identifying keeps."""
    from piebald.matching.examination import Examination

    gallery, found = engine.matcher(progress, wait=False).gallery, []
    for each in photos:
        progress.check()
        with suppress(UnreadablePhoto):  # It is named when it is measured.
            found += Examination(gallery, Query(each.key, each.side, each.species), BALANCED, None).seeds[:most]
    return [each for each in dict.fromkeys(found) if each.id > 0]


def seeds_to_face(engine: Engine, seeds: list[Seed], photos: Sequence[Seed], progress: Progress) -> list[Seed]:
    """All of them, unless they are so many that indexing them again would be most of the work."""
    if len(seeds) <= max(MANY_PHOTOS, _SEEDS_PER_PHOTO * len(photos)):
        return seeds
    likest = {each.id for each in likest_seeds(engine, photos, _SEEDS_PER_PHOTO, progress)}
    return [each for each in seeds if each.id in likest]


def measure(
    engine: Engine,
    photos: Sequence[Seed],
    todo: Sequence[int],
    progress: Progress,
    take: Callable[[dict[int, Row]], object],
    *,
    quick: bool = False,
) -> None:
    """The rows of `todo` among `photos`; and then of each other photo that one of those resembles, so that every pair
    which matters is seen from both sides. `take` gets them a few at a time, and the last few even after a stop.
    """
    from piebald.matching.linking.neighbours import Pool

    def rows_of(ids: Sequence[int]) -> dict[int, Row]:
        found: dict[int, Row] = {}
        batch: dict[int, Row] = {}
        try:
            with closing(pool.rows(ids, progress)) as rows:
                for photo, row in rows:
                    found[photo] = batch[photo] = row
                    if len(batch) == _KEPT_AT_ONCE:
                        full, batch = batch, {}
                        take(full)
        finally:
            take(batch)
        return found

    if todo:
        pool = Pool(engine.describer, photos, progress, quick=quick)
        pairs = Pairs(rows_of(todo))
        resembled = np.array([pairs.first, pairs.second])[:, pairs.odds() > _WORTH_A_LOOK_BACK]
        rows_of(np.setdiff1d(resembled, todo).tolist())


def keep(catalogue: Catalogue, photos: Mapping[int, Seed], rows: Mapping[int, Row]) -> None:
    links.save_neighbours(catalogue, [(each, photos[each].key, *row.stored()) for each, row in rows.items()])
