from itertools import combinations

import numpy as np
import pytest

from piebald.matching.linking import pairs
from piebald.matching.linking.graph import Graph, joined, parted
from piebald.matching.linking.limits import Limits, Whereabouts
from piebald.matching.linking.pairs import Pairs
from piebald.matching.linking.rows import Row
from tests.linking.rows import EVEN, rows_for


def graph_of(odds, size):
    ordered = sorted(odds, key=lambda pair: -odds[pair])
    return Graph(*np.array(ordered).T, np.array([odds[each] for each in ordered]), np.ones(size, bool), pairs.shipped())


def test_one_bad_match_does_not_chain_two_animals():
    odds = {(a, b): 5.0 if a // 3 == b // 3 else -5.0 for a, b in combinations(range(6), 2)} | {(2, 3): 3.0}
    assert joined(graph_of(odds, 6), np.arange(6), Limits()).tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_what_is_apart_is_never_joined_and_always_parted(seed):
    random = np.random.default_rng(seed)
    graph = graph_of({pair: random.normal(2, 3) for pair in combinations(range(20), 2)}, 20)
    apart = np.array([random.choice(20, 2, replace=False) for _ in range(8)])
    for groups in (joined(graph, np.arange(20), Limits(apart)), parted(graph, np.zeros(20, int), apart[:0], apart)):
        assert np.not_equal(*groups[apart.T]).all() and len(set(groups)) < 20


@pytest.mark.parametrize("seed", range(5))
def test_too_far_finds_what_trying_every_pair_finds(seed):
    random = np.random.default_rng(seed)
    groups, seconds = np.arange(24) // 3, random.uniform(0, 100, 24)
    xyz = random.uniform(0, 10, (8, 3))[groups]
    one, other = np.array(list(combinations(range(8), 2))).T
    found = Whereabouts(np.arange(24), xyz, seconds, np.zeros(24), 1, 0).too_far(groups, one, other)
    is_far = np.linalg.norm(xyz[:, None] - xyz, axis=2) > np.abs(seconds[:, None] - seconds)
    assert found.tolist() == [is_far[groups == a][:, groups == b].any() for a, b in zip(one, other, strict=True)]


def test_a_pair_needs_only_one_photos_row_and_no_order():
    rows = rows_for("AABCDEFGHIJKLMNOPQRS")
    assert Pairs(rows).chances() == Pairs(dict(reversed(rows.items()))).chances()
    one_way = Pairs({2: rows[2]}).chances()
    assert one_way.pop((1, 2)) > 0.9 and max(one_way.values()) < 0.1
    assert Pairs({}).chances() == {}


def test_a_faint_match_counts_for_more_between_photos_with_the_same_mates():
    def chance(truth):
        return Pairs(rows_for(f"{truth}EFGHIJKLMN", {(1, 2): 1.5 * EVEN})).chances()[1, 2]

    assert chance("AAAA") > 0.9 and chance("ABAB") < 0.5


def test_a_photo_with_only_decoys_is_in_no_pair():
    assert Pairs({1: Row(np.array([-1, -2]), np.ones((2, 6), np.float32), 1)}).chances() == {}
