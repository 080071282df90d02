"""The pair probability and the two models that rest on it, fitted with or without each photo set."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from unittest import mock

import numpy as np

from piebald.matching.learning.regression import logistic
from piebald.matching.linking import pairs as pair_model
from piebald.matching.linking.doubts import REPEAT_COVARIATES, Count, Doubts
from piebald.matching.linking.graph import JOIN_COVARIATES, Graph, connected, joined, parted
from piebald.matching.linking.limits import Limits
from piebald.matching.linking.pairs import COVARIATES, Model, Pairs
from piebald.matching.linking.rows import MARKINGS
from tests.fitting import heaps
from tests.fitting.held_out import kept, rows_among_queries
from tests.photo_sets import table_of

PAIR_SD, REPEAT_SD = 0.3, 1.0
"""Of the Gaussian priors of the fits."""
EXPECTED = {"lead": 0.7, "lead over usual": 0.7, "share of best": 0.7, "lesser lead": 0.3}
EXPECTED |= {"look": 0.2, "clear lead": 1, "log photos": -0.1, "few": -2, "log rank": -0.2}
EXPECTED |= {"shared mates": 1, "other mates": -1}
"""The means of the pair model's prior. Nine sets are too few to settle covariates that move together."""
FIRMLY_EXPECTED = {"log photos": 0.01, "few": 1, "few, lead": 1, "quick": 1, "one row": 1}
"""The sets' large heaps have more photos of each animal, which must not teach that a large heap makes a pair likely."""
EXPECTED_JOIN, JOIN_SD = (0, 0.6, 0.3, 0.1, 0, 0), (0, 0.2, 0.2, 0.1, 0.2, 0.1)
TAUGHT_SD = {"intercept": 0.8} | dict.fromkeys(("look", *MARKINGS), 0.45)
USUAL_TAUGHT_SD = 0.2
"""Species differ most in which signals tell their animals apart."""
PHOTOS_PER_SET = 150
"""Each set counts as so many photos, however many were measured."""
SNAPSHOTS = (0, 0.1, 0.25, 0.5, 1)
"""Questions asked for each photo."""
SPREADS = np.arange(3, 17) / 10
NAMES = {"pair": COVARIATES, "pair_sd": COVARIATES, "join": JOIN_COVARIATES, "repeat": REPEAT_COVARIATES}
NAMES |= {"repeat_sd": ("usual", "large")}


@dataclass(frozen=True)
class Case:
    ids: np.ndarray
    truth: np.ndarray
    pairs: Pairs

    @classmethod
    def of(cls, heap, asked=None):
        ids = np.array(sorted(heap.truth))
        truth = np.unique([heap.truth[each] for each in ids], return_inverse=True)[1]
        return cls(ids, truth, Pairs({n: heap.rows[n] for n in (ids.tolist() if asked is None else asked)}))

    @property
    def is_same(self):
        return np.equal(*self.truth[np.searchsorted(self.ids, [self.pairs.first, self.pairs.second])])


def thinned(heap, random):
    """Most of its animals keep one photo, so that the models do not learn how many photos an animal has."""
    own = {}
    for photo in random.permutation(sorted(heap.truth)).tolist():
        own.setdefault(heap.truth[photo], []).append(photo)
    return heap.among([photo for hers in own.values() for photo in hers[: random.choice([1, 1, 2, 3])]])


@cache
def cases_of(name):
    """Those that can be grouped, and then pairs that were measured in one direction, as when photos vouch."""
    random, measured = np.random.default_rng(0), {kind: heaps.heap(name, kind) for kind in heaps.FITTED_ON[name]}
    large = [each for each in measured.values() if len(each.truth) > 20]
    whole = [Case.of(each) for each in (*measured.values(), *(thinned(each, random) for each in large))]
    batch = heaps.Heap(dict(enumerate((e["identity"] for e in table_of(name, "answers")), 1)), rows_among_queries(name))
    return whole, [Case.of(each, sorted(each.truth)[::6]) for each in large] + [Case.of(batch, list(batch.rows)[::2])]


def questioned(case, model):
    """The doubts and the pairs called the same, at first and after each answer that the true names give."""
    same, different = np.zeros((2, 0, 2), int)
    alone = np.arange(len(case.ids))
    groups = joined(Graph.of(case.pairs, case.ids, model), alone, Limits())
    while True:
        graph = Graph.taught(case.pairs, case.ids, same, different, model)
        groups = parted(graph, connected(groups, same), same, different)
        yield (doubts := Doubts(graph, groups, connected(alone, same), Limits(different))), same
        if (doubt := next(doubts.ranked(), None)) is None:
            return
        if case.truth[doubt.first] == case.truth[doubt.second]:
            same = np.vstack([same, doubt[:2]])
        else:
            different = np.vstack([different, doubt[:2]])


@cache
def snapshots(name):
    """Moments along the questions, as (case, doubts, same). They owe nothing to any other set."""
    model, found = _pair_model([name]), []
    for case in cases_of(name)[0]:
        moments = [round(each * min(len(case.ids), 100)) for each in SNAPSHOTS]
        states = list(islice(questioned(case, model), max(moments) + 1))
        found += [(case, *states[each]) for each in sorted({min(each, len(states) - 1) for each in moments})]
    return found


def fit(names):
    model, states = _pair_model(names), []
    for name in names:
        for case, doubts, same in snapshots(name):
            graph = Graph.taught(case.pairs, case.ids, same, doubts.limits.apart, model)
            states.append((replace(doubts, graph=graph), case.truth, _weight(name) / 2))
    examples = [(j.covariates, t[j.first] == t[j.second], w) for d, t, w in states for j in (d.joins, d.cuts)]
    join = _fitted(examples, np.array(EXPECTED_JOIN), np.array(JOIN_SD))
    examples = [
        (*_repeats(replace(d, graph=replace(d.graph, model=replace(d.graph.model, join=join))), truth), weight)
        for d, truth, weight in states
    ]
    repeat = _fitted(examples, model.repeat, REPEAT_SD)
    large = [each for each in examples if each[0][:, REPEAT_COVARIATES.index("log heap")].max(initial=0) > 0.5]
    spreads = np.maximum.accumulate([_spread(each, repeat) for each in (examples, large)])
    return replace(model, join=join, repeat=repeat, repeat_sd=spreads)


def _pair_model(names):
    """With groups that are as likely as their best pair."""
    examples = [(c.pairs.covariates, c.is_same, _weight(n)) for n in names for kind in cases_of(n) for c in kind]
    expected = np.array([(EXPECTED.get(each, 0), FIRMLY_EXPECTED.get(each, PAIR_SD)) for each in COVARIATES])
    sd = np.array([TAUGHT_SD.get(each, USUAL_TAUGHT_SD) for each in COVARIATES])
    as_best, as_odds = np.eye(len(JOIN_COVARIATES))[1], np.eye(len(REPEAT_COVARIATES))[1]
    return Model(_fitted(examples, *expected.T), sd, as_best, as_odds, np.ones(2))


def _weight(name):
    return PHOTOS_PER_SET / sum(len(each.ids) for each in cases_of(name)[0])


def _fitted(examples, mean, sd):
    covariates, outcome = (np.concatenate([each[part] for each in examples]) for part in (0, 1))
    weights = np.concatenate([np.full(len(each[1]), each[2]) for each in examples])
    return logistic(covariates.astype(float), outcome, weights, mean, np.where(np.arange(len(mean)), sd, 10))


def _repeats(doubts, truth):
    """Of each group but the first: its covariates, and whether an earlier group shows its animal."""
    animals = [np.bincount(truth[doubts.groups == group]).argmax() for group in doubts.order]
    return doubts.repeat_covariates[doubts.order[1:]], np.array(
        [a in animals[:n] for n, a in enumerate(animals)][1:], bool
    )


def _spread(examples, coefficients):
    """The least deviation of a shift in the log odds, shared by a whole heap, at which 95% ranges hold that often."""
    random = np.random.default_rng(0)
    shifts, held = random.normal(size=(300, 1)), np.zeros(len(SPREADS))
    for covariates, repeats, _ in examples:
        luck = random.logistic(size=(len(shifts), len(repeats))) + covariates @ coefficients
        ranges = (Count.of((luck + sd * shifts > 0).sum(axis=1)) for sd in SPREADS)
        held += [each.low <= repeats.sum() <= each.high for each in ranges]
    return next(iter(SPREADS[held >= 0.95 * len(examples)]), SPREADS[-1])


def named(model):
    parts = {part: zip(names, getattr(model, part).round(3).tolist(), strict=True) for part, names in NAMES.items()}
    return {part: dict(each) for part, each in parts.items()}


@cache
def model_without(name):
    """`name` may be any set's, or None."""
    left_out = next((each for each in heaps.FITTED_ON if (name or "").startswith(each)), None)
    return Model.from_named(
        kept(f"links-without-{left_out}", lambda: named(fit([n for n in heaps.FITTED_ON if n != left_out])))
    )


@contextmanager
def using_model_without(name):
    fitted = model_without(name)
    with mock.patch.object(pair_model, "shipped", lambda: fitted):
        yield


def write():
    pair_model.MODEL_FILE.write_text(json.dumps(named(model_without(None)), indent=2) + "\n")
