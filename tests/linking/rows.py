"""Catalogues whose photos are measured by decree, so that no model is loaded."""

import numpy as np

import piebald
from piebald.catalogue import links, reading
from piebald.matching.linking.pairs import Pairs
from piebald.matching.linking.rows import Row
from tests.helpers import tiny_photo, write_table

STRANGERS, MATCH = np.array([0.5, 0.6, 0.1, 0.6, 0.05, 0]), np.array([3, 2, 0.3, 5, 0.4, 0.5])


def rows_for(truth, likeness=None, seed=0):
    """By sighting id, from 1. Photos of one animal have a likeness of 1 and others 0, but for those in `likeness`."""
    random, rows, ids = np.random.default_rng(seed), {}, range(1, len(truth) + 1)
    for one in ids:
        others = [each for each in ids if each != one]
        alike = [(likeness or {}).get((min(one, n), max(one, n)), truth[one - 1] == truth[n - 1]) for n in others]
        values = STRANGERS * random.uniform(0.8, 1.2, (len(others), 1)) + np.outer(np.square(alike), MATCH)
        best = np.argsort(-values[:, 0])[:32]
        rows[one] = Row(np.array(others, int)[best], values[best].astype(np.float32), len(truth))
    return rows


def _even():
    def chance(likeness):
        return Pairs(rows_for("ABCDEFGHIJKLMN", {(1, 2): likeness})).chances()[1, 2]

    return min(np.arange(0.1, 0.7, 0.02).tolist(), key=lambda each: abs(chance(each) - 0.45))


EVEN = _even()
"""The likeness at which the shipped model cannot say."""


def measured(catalogue, truth, likeness=None, seed=0):
    keys = {each.id: each.crop_key for each in reading.sightings(catalogue)}
    links.save_neighbours(
        catalogue, [(n, keys[n], *row.stored()) for n, row in rows_for(truth, likeness, seed).items()]
    )


def heap(catalogue, folder, truth, likeness=None, header="", *cells):
    """One sighting for each letter of `truth`, measured. `cells` has a list for each further column of the table."""
    photos = [tiny_photo(folder / f"{n:02}.jpg", n) for n in range(1, len(truth) + 1)]
    table = write_table(folder / "heap.csv", f"path {header}", *zip(photos, *cells, strict=True))
    piebald.enrol(catalogue, table, queue_unnamed=True, study=False)
    measured(catalogue, truth, likeness)
    return catalogue
