"""Where today's groups may be wrong: what to ask a person, and how many animals there may really be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from piebald.matching.linking.graph import UNLISTED, Graph, Joins, chained, halves, joins
from piebald.matching.linking.limits import Limits, pair_codes

REPEAT_COVARIATES = ("intercept", "odds", "log photos", "share alone", "few groups", "misses", "log heap")
WORTH_ASKING = 0.02
"""The least chance that an answer changes anything."""
_TRIES = 2
"""After so many times "cannot tell" about two groups, they are left alone."""
_SIZE_EXPONENT = 0.5
"""Any change moves the count by one; between large groups it moves more photos too."""
_MOST_MATES, _USUAL_HEAP = 11, 50
"""The count's model is not stretched past groups and heaps of about these sizes, on which it was fitted."""
_NO_PAIRS = np.zeros((0, 2), int)


class Doubt(NamedTuple):
    first: int
    second: int
    """The two photos that are easiest to judge it by."""
    wrong: float
    """The chance that today's groups are wrong about them."""
    part: tuple[int, ...] = ()
    """If the two are in one group: the photos that would leave it, `first` among them."""
    home: int = -1
    """A photo of the animal that those would go to, if any."""


@dataclass(frozen=True)
class Doubts:
    """All arrays are by photo."""

    graph: Graph
    groups: np.ndarray
    units: np.ndarray
    """The parts of the groups that a person, a burst or a track holds together."""
    limits: Limits = field(default_factory=Limits)
    skipped: np.ndarray = field(default_factory=lambda: _NO_PAIRS)
    """(M, 2) pairs about which a person could not tell."""
    is_trusted: np.ndarray | None = None
    """Whether a person named its animal by other means than these groups. Only `found` doubts two such names."""
    is_unseen: np.ndarray | None = None
    """Whether it waits and was never compared, so that it may show any animal."""
    flanks: np.ndarray | None = None
    """-1 for left, 1 for right, else 0."""
    found: Sequence[Doubt] = ()
    """The audit's."""

    @cached_property
    def joins(self) -> Joins:
        found = joins(self.graph, self.groups, self.limits)
        return found.only(~(self._trusted[found.one] & self._trusted[found.other]))

    @cached_property
    def cuts(self) -> Joins:
        """Each group's weakest link, as the join of its two `parts`."""
        inner, measured = self.graph.within(self.groups), np.flatnonzero(self.graph.is_measured)
        # Two parts of which neither lists the other are the likeliest lump of all, so each cut gets a pair.
        heads = measured[np.unique(self.parts[measured], return_index=True)[1]]
        spare = heads[chained(self.groups[heads])]
        spare = spare[~np.isin(pair_codes(*self.parts[spare.T]), pair_codes(*self.parts[[inner.first, inner.second]]))]
        if self.flanks is not None:
            spare = spare[self.flanks[spare].prod(axis=1) >= 0]
        return joins(inner.with_unlisted(spare), self.parts)

    @cached_property
    def parts(self) -> np.ndarray:
        """Larger parts have lower numbers."""
        parts = halves(self.graph, self.groups, self.units)
        return np.argsort(np.argsort(-np.bincount(parts), kind="stable"))[parts]

    def ranked(self, least: float = WORTH_ASKING) -> Iterator[Doubt]:
        """By how much an answer is expected to change. None follows from earlier answers."""
        joined, cuts, sizes = self.joins, self.cuts, self.graph.sizes(self.groups).clip(1)
        found = np.array([each[:3] for each in self.found]).reshape(-1, 3).T
        first = np.concatenate([joined.first, cuts.first, found[0].astype(int)])
        second = np.concatenate([joined.second, cuts.second, found[1].astype(int)])
        wrong = np.concatenate([expit(joined.odds), expit(-cuts.odds), found[2]])
        pairs = sizes[self.groups[first]] * sizes[self.groups[second]]
        pairs[len(joined.odds) : len(wrong) - len(self.found)] = self.graph.sizes(self.parts)[
            [cuts.one, cuts.other]
        ].prod(axis=0)
        worth = np.flatnonzero(wrong >= least)
        asked = set()
        for place in worth[np.argsort(-(wrong * pairs**_SIZE_EXPONENT)[worth], kind="stable")].tolist():
            doubt = Doubt(int(first[place]), int(second[place]), float(wrong[place]))
            if place >= len(wrong) - len(self.found):
                doubt = self.found[place - len(wrong)]
            elif place >= len(joined.odds):
                one, other = sorted(doubt[:2], key=lambda each: -self.parts[int(each)])
                leaving = np.flatnonzero(self.parts == self.parts[int(one)])
                doubt = Doubt(int(one), int(other), doubt.wrong, tuple(leaving.tolist()))
            about = frozenset(self.groups[[doubt.first, doubt.second]].tolist())
            if about not in asked and (untried := self._untried(doubt)):
                asked.add(about)
                yield untried

    def draws(self, number: int, seed: int = 0) -> Iterator[np.ndarray]:
        """Plausible truths: each photo's animal, by any numbers.

        Groups are taken in turn, and each may repeat one before it. So a ring of likely joins is not counted twice.
        """
        random, groups, cuts = np.random.default_rng(seed), self.groups, self.cuts
        order, (later, earlier, odds) = self.order, self._earlier
        repeat = self.repeat_covariates @ self.graph.model.repeat
        sd = np.interp(self._log_heap, [0, 1], self.graph.model.repeat_sd)
        may_repeat = (self.graph.sizes(groups) > 0) & ~self._trusted & (self._rank > 0)
        unseen = np.flatnonzero(self._all(self.is_unseen) & (self._rank > 0))
        weights = np.cumsum(np.exp(odds.clip(max=10)))
        bounds = np.concatenate([[0], weights])[np.searchsorted(later, np.arange(len(order) + 1))]
        lefts, rights = self._one_sided(-1), self._one_sided(1)
        limits, itself = replace(self.limits, whereabouts=None), np.arange(len(order))
        for _ in range(number):
            parent = itself.copy()
            repeats = np.flatnonzero(may_repeat & (random.random(len(order)) < expit(repeat + random.normal(0, sd))))
            span = np.diff(bounds)[repeats]
            pick = random.random(len(repeats)) * (span + np.exp(UNLISTED))
            listed = repeats[pick < span]
            chosen = np.searchsorted(weights, bounds[listed] + pick[pick < span])
            parent[listed] = earlier[chosen.clip(max=len(odds) - 1)]
            anyone = np.concatenate([repeats[pick >= span], unseen[random.random(len(unseen)) < random.random()]])
            parent[anyone] = order[(random.random(len(anyone)) * self._rank[anyone]).astype(int)]
            # Nothing shows which left flank goes with which right one, nor how many do.
            paired = random.integers(min(len(lefts), len(rights)) + 1)
            flanks = [random.permutation(each[parent[each] == each])[:paired] for each in (lefts, rights)]
            for pair in zip(*flanks, strict=False):
                head, tail = sorted(pair, key=self._rank.__getitem__)
                parent[tail] = head
            parent = np.where(limits.bar(groups, parent, itself), itself, parent)
            while ((grandparent := parent[parent]) != parent).any():
                parent = grandparent
            animals = parent[groups]
            is_cut = random.random(len(cuts.odds)) < expit(-cuts.odds)
            leaving = np.isin(self.parts, np.maximum(cuts.one, cuts.other)[is_cut])
            animals[leaving] = len(order) + self.parts[leaving]
            for place in np.flatnonzero(random.random(len(self.found)) < [each.wrong for each in self.found]):
                _apply(self.found[int(place)], animals)
            yield animals

    @cached_property
    def repeat_covariates(self) -> np.ndarray:
        """(groups, REPEAT_COVARIATES)"""
        later, _, odds = self._earlier
        total = np.bincount(later, np.exp(odds.clip(max=10)), len(self._rank)) + np.exp(UNLISTED)
        sizes = self.graph.sizes(self.groups)
        alone = (np.sum(sizes == 1) + 1) / (sizes.sum() + 2)  # Where photos seldom match, more repeats go unseen.
        covariates = 1, np.log(total), np.log(sizes.clip(1)), alone, 1 / (1 + self._rank), self._misses, self._log_heap
        return np.column_stack(np.broadcast_arrays(*covariates))

    @property
    def _log_heap(self) -> float:
        return float(np.clip(np.log(max(self.graph.is_measured.sum(), 1) / _USUAL_HEAP), -1.5, 1))

    @property
    def _misses(self) -> float:
        """How often two photos of one group fail to match, times the log of a photo's usual group. Where animals have
        many photos that do not match each other, a small group is likely more of those.
        """
        sizes = self.graph.sizes(self.groups)
        mates = sizes @ (sizes - 1).clip(0, _MOST_MATES)
        matched = (self.graph.within(self.groups).chances.sum() + 2) / (mates / 2 + 3)
        return float(max(1 - matched, 0) * np.log1p(mates / max(sizes.sum(), 1)))

    @cached_property
    def _trusted(self) -> np.ndarray:
        """By group."""
        return self._any(self.is_trusted)

    @cached_property
    def order(self) -> np.ndarray:
        """Trusted names first, then the larger groups."""
        return np.lexsort((-np.bincount(self.groups), self._all(self.is_unseen), ~self._trusted))

    @cached_property
    def _rank(self) -> np.ndarray:
        return np.argsort(self.order)

    @cached_property
    def _earlier(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each join's later and earlier group, and its odds; sorted by the later."""
        found = self.joins
        is_later = self._rank[found.one] > self._rank[found.other]
        later, earlier = np.where(is_later, [found.one, found.other], [found.other, found.one])
        order = np.argsort(later, kind="stable")
        return later[order], earlier[order], found.odds[order]

    def _any(self, marks: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.groups, np.zeros(len(self.groups)) if marks is None else marks) > 0

    def _all(self, marks: np.ndarray | None) -> np.ndarray:
        return self._any(None) if marks is None else ~self._any(~marks)

    def _one_sided(self, flank: int) -> np.ndarray:
        if self.flanks is None:
            return np.zeros(0, int)
        return np.flatnonzero(self._any(self.flanks == flank) & ~self._any(self.flanks == -flank) & ~self._trusted)

    def _untried(self, doubt: Doubt) -> Doubt | None:
        """By another pair of photos, if a person could not tell by these."""
        if not len(self.skipped):
            return doubt
        sides = np.where(self.groups == self.groups[doubt.second], -1, 0)
        sides[list(doubt.part) or self.groups == self.groups[doubt.first]] = 1
        tried = self.skipped[sides[self.skipped].prod(axis=1) < 0]
        if not len(tried):
            return doubt
        graph = self.graph.only(sides[self.graph.first] * sides[self.graph.second] < 0)
        fresh = np.flatnonzero(~np.isin(pair_codes(graph.first, graph.second), pair_codes(*tried.T)))
        if len(tried) >= _TRIES or not len(fresh):
            return None
        first, second = sorted((int(graph.first[fresh[0]]), int(graph.second[fresh[0]])), key=lambda each: -sides[each])
        return doubt._replace(first=first, second=second)


def _apply(doubt: Doubt, animals: np.ndarray) -> None:
    if doubt.part:
        animals[list(doubt.part)] = animals[doubt.home] if doubt.home >= 0 else animals.max() + 1
    else:
        animals[animals == animals[doubt.first]] = animals[doubt.second]


class Count(NamedTuple):
    """How many animals, with a 95% range."""

    low: int
    best: int
    high: int

    @classmethod
    def of(cls, counts: Sequence[int] | np.ndarray) -> "Count":
        return cls(*np.quantile(counts, [0.025, 0.5, 0.975], method="nearest").astype(int).tolist())

    def __str__(self) -> str:
        return f"{self.best:,}" + f" ({self.low:,} to {self.high:,})" * (self.low < self.high)
