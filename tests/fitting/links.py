"""The pair probability and the two models that rest on it, fitted with or without each photo set."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from unittest import mock

import numpy as np
from scipy.special import log_expit, logsumexp

from piebald.matching.learning.regression import logistic
from piebald.matching.linking import pairs as pair_model
from piebald.matching.linking.doubts import REPEAT_COVARIATES, Doubts
from piebald.matching.linking.graph import JOIN_COVARIATES, Graph, connected, joined, parted
from piebald.matching.linking.limits import Limits
from piebald.matching.linking.pairs import COVARIATES, Model, Pairs
from tests.fitting import heaps

PAIR_SD, JOIN_SD, REPEAT_SD = 0.3, 0.3, 1.0
"""Of the Gaussian priors of the fits."""
EXPECTED = {"lead": 0.7, "lead over usual": 0.7, "share of best": 0.7, "lesser lead": 0.3, "log rank": -0.2}
EXPECTED |= {"look": 0.2, "shared": 0.3, "log photos": -0.3}
"""The means of the pair model's prior. Ten sets are too few to settle covariates that move together."""
FIRMLY_EXPECTED = {"log photos": 0.1}
TAUGHT_SD = {"intercept": 0.5}
USUAL_TAUGHT_SD = 0.1
PHOTOS_PER_SET = 150
"""Each set counts as so many photos, however many were measured."""
SNAPSHOTS = (0, 0.1, 0.25, 0.5, 1)
"""Questions asked for each photo."""
NAMES = {"pair": COVARIATES, "pair_sd": COVARIATES, "join": JOIN_COVARIATES, "repeat": REPEAT_COVARIATES}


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
    random, measured = np.random.default_rng(0), {kind: heaps.heap(name, kind) for kind in heaps.fitted_on(name)}
    large = [each for each in measured.values() if len(each.truth) > 20]
    whole = [Case.of(each) for each in (*measured.values(), *(thinned(each, random) for each in large))]
    return whole, [Case.of(each, sorted(each.truth)[::6]) for each in large]


def questioned(case, model):
    """The doubts before the first question and after each, when the true names answer."""
    same, different = np.zeros((2, 0, 2), int)
    alone = np.arange(len(case.ids))
    groups = joined(Graph.of(case.pairs, case.ids, model), alone, Limits())
    while True:
        graph = Graph.taught(case.pairs, case.ids, same, different, model)
        groups = parted(graph, connected(groups, same), same, different)
        yield (doubts := Doubts(graph, groups, connected(alone, same), Limits(different)))
        if (doubt := next(doubts.ranked(), None)) is None:
            return
        if case.truth[doubt.first] == case.truth[doubt.second]:
            same = np.vstack([same, doubt[:2]])
        else:
            different = np.vstack([different, doubt[:2]])


def snapshots(case, model):
    wanted = {round(each * min(len(case.ids), 100)) for each in SNAPSHOTS}
    for asked, doubts in zip(range(max(wanted) + 1), questioned(case, model), strict=False):
        if asked in wanted:
            yield doubts
    if asked not in wanted:
        yield doubts


def fit(names):
    weight = {name: PHOTOS_PER_SET / sum(len(each.ids) for each in cases_of(name)[0]) for name in names}
    examples = [(c.pairs.covariates, c.is_same, weight[n]) for n in names for kind in cases_of(n) for c in kind]
    sd = np.array([TAUGHT_SD.get(each, USUAL_TAUGHT_SD) for each in COVARIATES])
    as_best, as_odds = np.eye(len(JOIN_COVARIATES))[1], np.eye(len(REPEAT_COVARIATES))[1]
    expected = np.array([(EXPECTED.get(each, 0), FIRMLY_EXPECTED.get(each, PAIR_SD)) for each in COVARIATES])
    pair = _fitted(examples, *expected.T)
    model = Model(pair, sd, as_best, as_odds, np.ones(1))
    for part in ("join", "repeat"):
        states = [
            (doubts, case.truth, weight[name] / len(SNAPSHOTS) * 2)
            for name in names
            for case in cases_of(name)[0]
            for doubts in snapshots(case, model)
        ]
        if part == "join":
            examples = [(j.covariates, t[j.first] == t[j.second], w) for d, t, w in states for j in (d.joins, d.cuts)]
            model = replace(model, join=_fitted(examples, as_best, JOIN_SD))
    examples = [(*_repeats(doubts, truth), w) for doubts, truth, w in states]
    repeat = _fitted(examples, as_odds, REPEAT_SD)
    return replace(model, repeat=repeat, repeat_sd=np.array([_spread(examples, repeat)]))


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
    """The likeliest deviation of a shift in the log odds that a whole heap shares."""
    steps, weights = np.polynomial.hermite_e.hermegauss(15)

    def likelihood(sd):
        fits = (log_expit(np.where(y, 1, -1) * (x @ coefficients + sd * steps[:, None])) for x, y, _ in examples)
        return sum(logsumexp(each.sum(axis=1), b=weights) for each in fits)

    return max(np.arange(0.1, 2, 0.1), key=likelihood)


def named(model):
    parts = {part: zip(names, getattr(model, part).round(3).tolist(), strict=True) for part, names in NAMES.items()}
    return {part: dict(each) for part, each in parts.items()} | {
        "repeat_sd": {"sd": round(float(model.repeat_sd[0]), 2)}
    }


@cache
def model_without(name):
    """`name` may be any set's, or None."""
    from tests.fitting.held_out import kept

    left_out = next((each for each in heaps.SETS if (name or "").startswith(each)), None)
    return Model.from_named(
        kept(f"links-without-{left_out}", lambda: named(fit([n for n in heaps.SETS if n != left_out])))
    )


@contextmanager
def using_model_without(name):
    fitted = model_without(name)
    with mock.patch.object(pair_model, "shipped", lambda: fitted):
        yield


def write():
    pair_model.MODEL_FILE.write_text(json.dumps(named(model_without(None)), indent=2) + "\n")
