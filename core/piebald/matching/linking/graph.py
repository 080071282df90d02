"""From pairs' probabilities to groups. Photos are known by their place, 0 to N - 1, and groups are numbered from 0."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.special import expit, logit

from piebald.matching.linking.limits import Limits, pair_codes
from piebald.matching.linking.pairs import Model, Pairs

SURE = 0.75
"""The machine joins two groups by itself from this chance: a split costs one question, and a lump corrupts a study."""
JOIN_COVARIATES = ("intercept", "best", "mean", "mean of the listed", "log smaller", "log larger")
UNLISTED = -6.0
"""The log odds of two measured photos of which neither lists the other."""
_ENOUGH_PHOTOS = 6
"""A photo lists only so many neighbours, so it cannot be expected to list all of a large group."""
_HOLDS_AT_ALL = -2.0
"""Log odds. A photo with no better match to either part of a torn group stays with the larger."""
_BEYOND_ANY_ODDS = 100


@dataclass(frozen=True)
class Graph:
    first: np.ndarray
    second: np.ndarray
    odds: np.ndarray
    """(E,) each: the pairs that were compared, likeliest first, with their log odds."""
    is_measured: np.ndarray
    """(N,)"""
    model: Model

    @classmethod
    def of(cls, pairs: Pairs, ids: np.ndarray, model: Model) -> "Graph":
        """Among the photos `ids`, which are in rising order."""
        odds, ends = pairs.odds(model), np.array([pairs.first, pairs.second])
        order = np.argsort(-odds, kind="stable")
        order = order[np.isin(ends[0, order], ids) & np.isin(ends[1, order], ids)]
        first, second = np.searchsorted(ids, ends[:, order])
        return cls(first, second, odds[order], np.isin(ids, ends), model)

    @classmethod
    def taught(cls, pairs: Pairs, ids: np.ndarray, same: np.ndarray, different: np.ndarray, model: Model) -> "Graph":
        """By a model that has learned from a person's answers about these (M, 2) pairs of photos."""
        codes = pair_codes(pairs.first, pairs.second)
        is_same, is_different = (np.isin(codes, pair_codes(*ids[each.T])) for each in (same, different))
        asked = is_same != is_different
        return cls.of(pairs, ids, model.taught(pairs.covariates[asked], is_same[asked], np.ones(asked.sum())))

    @cached_property
    def chances(self) -> np.ndarray:
        return expit(self.odds)

    def only(self, edges: np.ndarray) -> "Graph":
        return Graph(self.first[edges], self.second[edges], self.odds[edges], self.is_measured, self.model)

    def with_unlisted(self, pairs: np.ndarray) -> "Graph":
        ends = np.concatenate([[self.first, self.second], pairs.T], axis=1)
        return Graph(ends[0], ends[1], np.append(self.odds, [UNLISTED] * len(pairs)), self.is_measured, self.model)

    def within(self, groups: np.ndarray) -> "Graph":
        return self.only(groups[self.first] == groups[self.second])

    def sizes(self, groups: np.ndarray) -> np.ndarray:
        """Each group's measured photos."""
        return np.bincount(groups, self.is_measured)


class Joins(NamedTuple):
    """Pairs of groups between which any photos were compared. All are (J, ...)."""

    one: np.ndarray
    other: np.ndarray
    first: np.ndarray
    second: np.ndarray
    """A photo of each: the two that are most alike."""
    covariates: np.ndarray
    odds: np.ndarray
    """That they are one animal, as log odds."""

    def only(self, kept: np.ndarray) -> "Joins":
        return Joins(*(each[kept] for each in self))


def joins(graph: Graph, groups: np.ndarray, limits: Limits | None = None) -> Joins:
    edges = np.flatnonzero(groups[graph.first] != groups[graph.second])
    codes = pair_codes(groups[graph.first[edges]], groups[graph.second[edges]])
    _, best, join_of, listed = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    best = edges[best]
    first, second, odds = graph.first[best], graph.second[best], graph.odds[best]
    sizes = np.sort(graph.sizes(groups)[[groups[first], groups[second]]], axis=0)
    total = np.bincount(join_of, graph.chances[edges], len(best))
    unlisted = np.maximum(np.minimum(sizes, _ENOUGH_PHOTOS).prod(axis=0) - listed, 0)
    means = np.array([(total + unlisted * expit(UNLISTED)) / (listed + unlisted), total / listed])
    log_sizes = np.log(np.minimum(sizes, 2 * _ENOUGH_PHOTOS))
    covariates = np.column_stack([np.ones(len(best)), odds, *logit(means.clip(1e-6, 1 - 1e-6)), *log_sizes])
    found = Joins(groups[first], groups[second], first, second, covariates, covariates @ graph.model.join)
    return found.only(~limits.bar(groups, found.one, found.other)) if limits else found


def joined(graph: Graph, groups: np.ndarray, limits: Limits, is_fixed: np.ndarray | None = None) -> np.ndarray:
    """After all sure joins. Each is weighed anew as its groups grow, so one bad match chains nothing.

    Two groups that each have a photo which `is_fixed` stay two.
    """
    graph = graph.only(graph.odds > UNLISTED)
    while True:
        found = joins(graph, groups)
        found = found.only(found.odds >= logit(SURE))
        fixed = np.bincount(groups, is_fixed) > 0 if is_fixed is not None else np.zeros(len(groups), bool)
        found = found.only(~limits.bar(groups, found.one, found.other) & ~(fixed[found.one] & fixed[found.other]))
        found = found.only(np.argsort(-found.odds, kind="stable"))
        seen: set[int] = set()
        taken: set[int] = set()
        chosen = []
        for place, pair in enumerate(zip(found.one.tolist(), found.other.tolist(), strict=True)):
            if taken.isdisjoint(pair) and not seen.issuperset(pair):  # The first choice of one of the two.
                chosen.append(place)
                taken.update(pair)
            seen.update(pair)
        if not chosen:
            return groups
        groups = connected(groups, np.column_stack([found.first[chosen], found.second[chosen]]))


def connected(groups: np.ndarray, links: np.ndarray) -> np.ndarray:
    """With the groups of each of the (M, 2) pairs of photos made one."""
    _, groups = np.unique(groups, return_inverse=True)
    if not len(links):
        return groups
    matrix = coo_array((np.ones(len(links), bool), tuple(groups[links.T])), (groups.max() + 1,) * 2)
    return connected_components(matrix, directed=False)[1][groups].astype(int)


def chained(labels: np.ndarray) -> np.ndarray:
    """(M, 2) links that connect the photos of each label. A negative label connects nothing."""
    order = np.argsort(labels, kind="stable")
    links = np.column_stack([order[:-1], order[1:]])
    return links[(labels[links[:, 0]] == labels[links[:, 1]]) & (labels[links[:, 0]] >= 0)]


def halves(graph: Graph, groups: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each group cut at its weakest link: the last edge of a maximum spanning tree over its `units`, which are sure.

    Returns each photo's part; a group of one unit stays whole.
    """
    inner, spare = graph.within(groups), chained(groups)
    ends = units[np.concatenate([np.column_stack([inner.first, inner.second]), spare])]
    costs = _BEYOND_ANY_ODDS - np.concatenate([inner.odds, np.full(len(spare), UNLISTED - 10)])
    _, best = np.unique(pair_codes(*ends.T), return_index=True)
    best = best[ends[best, 0] != ends[best, 1]]
    if not len(best):
        return units
    edges = tuple(ends[best].T.astype(np.int32))  # SciPy 1.14 takes no wider ones.
    tree = minimum_spanning_tree(coo_array((costs[best], edges), (units.max() + 1,) * 2)).tocoo()
    photo_of = np.unique(units, return_index=True)[1]
    links = photo_of[np.column_stack([tree.row, tree.col])[np.argsort(-tree.data, kind="stable")]]
    return connected(units, np.delete(links, np.unique(groups[links[:, 0]], return_index=True)[1], axis=0))


def parted(graph: Graph, groups: np.ndarray, sure: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """With every group that holds two photos which are `apart` cut between them, where it is weakest.

    The (M, 2) `sure` links give way last, the first of them last of all.
    """
    apart = apart[groups[apart[:, 0]] == groups[apart[:, 1]]]
    if not len(apart):
        return groups
    is_torn = np.isin(groups, groups[apart[:, 0]])
    links = np.concatenate([sure, np.column_stack([graph.first, graph.second])[graph.odds > _HOLDS_AT_ALL]])
    links = links[is_torn[links[:, 0]] & (groups[links[:, 0]] == groups[links[:, 1]])]
    part_of = {each: [each] for each in np.flatnonzero(is_torn).tolist()}
    foes = defaultdict(set)
    for one, other in apart.tolist():
        foes[one].add(other)
        foes[other].add(one)
    for one, other in chain(links.tolist(), _any_two(groups, list(part_of), part_of)):
        smaller, larger = sorted((part_of[one], part_of[other]), key=len)
        if smaller is not larger and not any(part_of[foe] is larger for each in smaller for foe in foes[each]):
            larger += smaller
            part_of |= dict.fromkeys(smaller, larger)
    groups = groups.copy()
    groups[list(part_of)] = [groups.max() + 1 + part[0] for part in part_of.values()]
    return np.unique(groups, return_inverse=True)[1]


def _any_two(groups: np.ndarray, photos: Sequence[int], part_of: dict[int, list[int]]) -> Iterator[tuple[int, int]]:
    """What nothing holds stays with the largest part of its group that will have it."""
    heads = defaultdict(list)
    for head in sorted({part_of[each][0] for each in photos}, key=lambda each: (-len(part_of[each]), each)):
        heads[groups[head]].append(head)
    for own in heads.values():
        yield from ((own[0], each) for each in own[1:])
        yield from pairwise(own[1:])
