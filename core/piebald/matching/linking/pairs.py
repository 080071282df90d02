"""The probability that two sightings show one animal, from what each measured against its neighbours.

A pair is judged by how far it stands out among each photo's other matches, so it needs no names.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from piebald.matching.learning.regression import logistic
from piebald.matching.linking.rows import MARKINGS, Row

MODEL_FILE = Path(__file__).with_name("model.json")
_ONE_WAY = ("lead", "lead over usual", "share of best", "log rank", "look", *MARKINGS)
COVARIATES = (
    "intercept",
    *_ONE_WAY,
    "lesser lead",
    "clear lead",
    "one-sided",
    "log photos",
    "few",
    "few, lead",
    "quick",
    "shared mates",
    "other mates",
    "one row",
)
FEW_RIVALS = 8
"""A photo with fewer real neighbours has too little to stand out from."""
_WEIGHTS = np.array([0.9, 0.18, 2.6, 2.15, 10.5])
"""Of the `MARKINGS` in a pair's score; as identifying had them for a new species."""
_QUANTILES = 0.05, 0.25, 0.4, 0.65
"""Of a row. Its top may be all one animal, so all lie low."""
_LEAST_SPREAD = np.array([0.1, 0.1, 0.01, 0.1, 0.005])
_USUAL_POOL = 50
_CLOSENESS_EXPONENT, _FEW_SHARED = 3, 0.1
"""Only what comes near a photo's best match counts as its mate; tuned."""
_PAIRS_AT_ONCE = 20_000
_CLEAR = 1.0
"""Past this lead over the usual, each step counts for more."""
_NOT_LISTED = np.array([0, 0, 0, np.log(32), -1, 0, 0, 0, 0, 0])


@dataclass(frozen=True)
class Model:
    """Coefficients of three logistic models. `python packaging/run.py fit` writes them."""

    pair: np.ndarray
    """One per COVARIATES: that two photos show one animal."""
    pair_sd: np.ndarray
    """How far a catalogue's answers may move them."""
    join: np.ndarray
    """That two groups do."""
    repeat: np.ndarray
    """That a group shows an animal that was counted already."""
    repeat_sd: np.ndarray
    """(2,) how far whole catalogues differ in those log odds: the usual ones, and large ones."""

    @classmethod
    def from_named(cls, parts: Mapping[str, Mapping[str, float]]) -> "Model":
        return cls(**{part: np.array(list(named.values())) for part, named in parts.items()})

    def taught(self, covariates: np.ndarray, same: np.ndarray, weight: np.ndarray) -> "Model":
        """After a person's answers about these pairs."""
        if not len(same):
            return self
        return replace(self, pair=logistic(covariates, same, weight, self.pair, self.pair_sd, slips=True))


@cache
def shipped() -> Model:
    return Model.from_named(json.loads(MODEL_FILE.read_bytes()))


class Pairs:
    """Every pair in which one photo lists the other, lower id first, in order."""

    def __init__(self, rows: Mapping[int, Row]) -> None:
        rows = {photo: row for photo, row in sorted(rows.items()) if len(row.others)}
        self.first = self.second = np.zeros(0, int)
        self.covariates = np.zeros((0, len(COVARIATES)), np.float32)
        if not any((row.others > 0).any() for row in rows.values()):
            return
        sizes = [len(row.others) for row in rows.values()]
        ours, theirs = np.repeat(list(rows), sizes), np.concatenate([row.others for row in rows.values()])
        real = theirs > 0
        ours, theirs, one_way = ours[real], theirs[real], _one_way(list(rows.values()))[real]
        ids, places = np.unique(np.concatenate([list(rows), ours, theirs]), return_inverse=True)
        measured, ours, theirs = np.split(places, [len(rows), len(rows) + len(ours)])
        pairs, pair_of = np.unique(np.minimum(ours, theirs) * len(ids) + np.maximum(ours, theirs), return_inverse=True)
        ends = np.array(np.divmod(pairs, len(ids)))
        self.first, self.second = ids[ends]
        both = np.full((2, len(pairs), len(_ONE_WAY)), np.nan, np.float32)
        both[(ours > theirs).astype(int), pair_of] = one_way
        # A photo that was measured, and left the other off its list, speaks against the pair. Any other says nothing.
        is_absent, has_row = np.isnan(both[:, :, 0]), np.isin(ends, measured)
        both[is_absent] = both[::-1][is_absent]
        both[is_absent & has_row] = _NOT_LISTED
        few = np.maximum(1 - np.bincount(ours, minlength=len(ids))[ends].max(axis=0) / FEW_RIVALS, 0)
        is_quick = np.isin(ends, measured[[row.is_quick for row in rows.values()]]).any(axis=0)
        leads = both[:, :, _ONE_WAY.index("lead over usual")]
        lesser, clear = leads.min(axis=0), np.maximum(leads.mean(axis=0) - _CLEAR, 0)
        among = np.zeros(len(ids))
        among[measured] = np.log(np.maximum([row.among for row in rows.values()], 2) / _USUAL_POOL)
        photos = np.where(has_row, among[ends], -np.inf).max(axis=0)
        rest = lesser, clear, (is_absent & has_row).any(axis=0), photos, few, few * lesser
        closeness = one_way[:, _ONE_WAY.index("share of best")] ** _CLOSENESS_EXPONENT
        has_both = has_row.all(axis=0)
        mates = _mates(csr_array((closeness, (ours, theirs)), (len(ids),) * 2), *ends) * has_both
        columns = np.ones(len(pairs)), both.mean(axis=0), *rest, is_quick, *mates, ~has_both
        self.covariates = np.column_stack(columns).astype(np.float32)

    def odds(self, model: Model | None = None) -> np.ndarray:
        """(pairs,) log odds."""
        return self.covariates @ (model or shipped()).pair

    def chances(self, model: Model | None = None) -> dict[tuple[int, int], float]:
        pairs = zip(self.first.tolist(), self.second.tolist(), strict=True)
        return dict(zip(pairs, expit(self.odds(model)).tolist(), strict=True))


def _mates(close: csr_array, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(2, pairs): how much of what each photo matches best the other matches too, and how much it does not.

    Two photos of one animal match the same third ones, even where they hardly match each other.
    """
    parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(first), _PAIRS_AT_ONCE))
    shared = np.concatenate([(close[first[part]] * close[second[part]]).sum(axis=1) for part in parts])
    total = close.sum(axis=1)
    others = total[first] + total[second] - close[first, second] - close[second, first] - 2 * shared
    return np.log1p([shared / _FEW_SHARED, others.clip(0)])


def _one_way(rows: list[Row]) -> np.ndarray:
    """(all entries, _ONE_WAY). Rows of one length are worked out together."""
    sizes = np.array([len(row.others) for row in rows])
    starts, found = np.cumsum(sizes) - sizes, np.empty((sizes.sum(), len(_ONE_WAY)), np.float32)
    for size in np.unique(sizes):
        places = np.flatnonzero(sizes == size)
        values = np.stack([rows[each].values for each in places])
        found[starts[places, None] + np.arange(size)] = _standing_out(values[..., :-1], values[..., -1])
    return found


def _standing_out(markings: np.ndarray, cosine: np.ndarray) -> np.ndarray:
    """(rows, K, MARKINGS) and (rows, K) to (rows, K, _ONE_WAY)."""
    score = markings @ _WEIGHTS
    ordinary, spread = _ordinary_and_spread(score)
    lead = np.maximum(score - ordinary, 0)
    rank = (-score).argsort(axis=1, kind="stable").argsort(axis=1) + 1
    low, spreads = _ordinary_and_spread(markings)
    each = np.arcsinh(np.maximum(markings - low, 0) / (spreads + _LEAST_SPREAD) / 2)
    look = (cosine - cosine.mean(axis=1, keepdims=True)) / (cosine.std(axis=1, keepdims=True) + 0.05)
    over_usual, of_best = np.arcsinh(lead / (spread + 0.5) / 2), lead / (lead.max(axis=1, keepdims=True) + 1)
    return np.dstack([np.arcsinh(lead / 4), over_usual, of_best, np.log(rank), look, each])


def _ordinary_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each row. Where half of it is one animal, only its very bottom shows how strangers scatter."""
    bottom, ordinary, lower, usual = np.quantile(values, _QUANTILES, axis=1, keepdims=True)
    return ordinary, np.minimum(usual - ordinary, 2 * (lower - bottom) + ordinary / 4)
