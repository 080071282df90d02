"""A slice of real photos for each kind of marking. Faces are in `tests/workflows/test_identifying.py`."""

from collections import defaultdict
from contextlib import closing

import pytest

from piebald.engine.loading import make_describer
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.matching.matcher import Matcher
from piebald.matching.terms import Query, Seed
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry, load
from piebald.progress import Progress
from tests.helpers import rows_of

ANIMALS = 6


@pytest.mark.parametrize(
    ("name", "seeds_each", "least_right"), [("cows", 2, 4), ("zebras", 1, 5), ("newts", 1, 5), ("turtles", 3, 3)]
)
def test_patches_stripes_spots_and_scales_are_told_apart(photo_sets, tmp_path, name, seeds_each, least_right):
    if not (folder := photo_sets / name).is_dir():
        pytest.skip(f"{name} is not in {photo_sets}")
    seeds, queries = defaultdict(list), defaultdict(list)
    for table, paths in (("database", seeds), ("answers", queries)):
        for row in rows_of(folder / f"{table}.csv"):
            paths[row["identity"]].append(folder / row["path"])
    herd = list(enumerate(sorted(seeds.keys() & queries.keys())[:ANIMALS], 1))
    describer = make_describer(DEFAULT_EMBEDDING, None, tmp_path, {}.__getitem__, Progress())

    def key_of(path):
        return describer.lend(Picture(load(Entry(path, ""))[0].crop))

    with closing(describer.cache):
        enrolled = [(key_of(path), number) for number, each in herd for path in seeds[each][:seeds_each]]
        matcher = Matcher(describer, [Seed(n, key, number, n) for n, (key, number) in enumerate(enrolled, 1)])
        matcher.sync(Progress())
        right = [matcher.identify(Query(key_of(queries[each][0]))).matches[0].individual == n for n, each in herd]
    assert sum(right) >= least_right, "chance gets one"
