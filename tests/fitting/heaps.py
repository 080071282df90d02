"""Pools of unnamed photos from each photo set, measured once: first surveys, the whole set, and a few handfuls."""

import random
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from piebald.engine.loading import make_describer
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.matching.linking.neighbours import Pool
from piebald.matching.linking.rows import MEASURES, Row
from piebald.matching.terms import Seed
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry, load
from piebald.progress import Progress
from tests.fitting import held_out
from tests.photo_sets import folder_of, table_of

HEAP_SETS = ("cows", "tigers", "cow-faces", "zebras", "dogs", "seal-faces", "whales", "turtles", "newts")
SURVEYS = ("survey-1", "survey-2", "survey-3")
HANDFULS = {"handful-1": (2,), "handful-2": (1, 1), "handful-3": (2, 1, 1), "handful-4": (3, 2, 1, 1)}
HANDFULS |= {"handful-5": (4,), "handful-6": (4, 3, 2, 2, 1, 1, 1)}
WHOLE, QUICK = "whole", "quick-whole"
_ALSO = dict.fromkeys(("tigers", "cow-faces", "whales", "turtles"), ("quick-survey-1",))
_ALSO |= {"zebras": ("handful-2", "handful-3", "handful-4", "quick-survey-1"), "newts": (*HANDFULS, "quick-survey-1")}
FITTED_ON = {name: (*SURVEYS, WHOLE, *_ALSO.get(name, ())) for name in HEAP_SETS}
"""Any heap can be added; each takes about a second a photo to measure."""
_SURVEYED = (1, 1, 2, 3, 4, 6) * 3
"""How many photos each animal of a survey has."""


@dataclass(frozen=True)
class Heap:
    truth: dict
    """Each photo's animal."""
    rows: dict

    def among(self, ids):
        """Roughly what would have been measured without the other photos."""
        ids = sorted(ids)
        rows = {}
        for photo in ids:
            row = self.rows[photo]
            kept = np.isin(row.others, ids) | (row.others < 0)
            rows[photo] = replace(row, others=row.others[kept], values=row.values[kept], among=len(ids))
        return Heap({photo: self.truth[photo] for photo in ids}, rows)


def drawn(name, kind):
    """Rows of the set's two tables."""
    rows = [*table_of(name, "answers"), *table_of(name, "database")]
    if kind in (WHOLE, QUICK):
        return rows
    pick, own = random.Random(int(kind.rpartition("-")[2])), defaultdict(list)
    for row in rows:
        own[row["identity"]].append(row)
    animals = sorted(own)
    pick.shuffle(animals)
    sizes = zip(animals, HANDFULS.get(kind, _SURVEYED), strict=False)
    return [row for animal, size in sizes for row in sorted(own[animal], key=lambda _: pick.random())[:size]]


@cache
def heap(name, kind):
    saved = held_out.kept(f"heap-{name}-{kind}", lambda: _measured(name, kind))
    rows = {
        place: Row(
            np.array(others, int), np.float32(values).reshape(-1, len(MEASURES)), len(saved), kind.startswith("quick")
        )
        for place, (_, others, values) in enumerate(saved, 1)
    }
    return Heap({place: each[0] for place, each in enumerate(saved, 1)}, rows)


def pictures_of(name, rows):
    """By key, each with its animal."""
    pictures = [Picture.of(load(Entry(folder_of(name) / row["path"], ""))[0]) for row in rows]
    return {each.crop.key: (each, row["identity"]) for each, row in zip(pictures, rows, strict=True)}


def _measured(name, kind):
    pictures, cache = pictures_of(name, drawn(name, kind)), held_out.catalogue_folder(name) / "cache"
    describer = make_describer(DEFAULT_EMBEDDING, None, cache, lambda key: pictures[key][0], Progress())
    seeds = [Seed(place, key, place, place) for place, key in enumerate(sorted(pictures), 1)]
    pool = Pool(describer, seeds, Progress(), quick=kind.startswith("quick"))
    with closing(describer.cache), closing(pool.rows([each.id for each in seeds], Progress())) as rows:
        return [(pictures[seeds[n - 1].key][1], row.others, row.values.astype(float).round(4)) for n, row in rows]
