"""Whether the count of telling matches tells a true match from a false one."""

import json

import numpy as np
from scipy.stats import mannwhitneyu

from tests.benchmark.field import SETS, results_of
from tests.photo_sets import table_of

NOT_OFFERED = (0.0, 0)
"""The confidence and count of a right animal that is not among the five candidates."""


def telling(_folder):
    """Targets: the wrong median is at most a quarter of the right one, and the count's area within 0.03 of the
    confidence's.
    """
    for name in SETS:
        yield from ({"set": name} | row for row in separations(table_of(name, "answers"), results_of(name)))


def separations(answers, results):
    right, wrong, leaders = [], [], {True: [], False: []}
    for truth, row in zip(answers, results, strict=True):
        candidates = {name: (confidence, count) for name, confidence, count in json.loads(row["candidates"])}
        if candidates:
            leaders[row["candidate_1"] == truth["identity"]].append((float(row["confidence"]), int(row["telling"])))
        if truth["enrolled"] == "yes":
            right.append(candidates.pop(truth["identity"], NOT_OFFERED))
            wrong.append(next(iter(candidates.values()), NOT_OFFERED))
    yield {"between": "the right candidate and the best wrong one"} | separation(right, wrong)
    yield {"between": "first candidates that are right and wrong"} | separation(leaders[True], leaders[False])


def separation(right, wrong):
    right, wrong = (np.reshape(each, (-1, 2)) for each in (right, wrong))
    by_confidence, by_count = mannwhitneyu(right, wrong).statistic / max(len(right) * len(wrong), 1)
    return {
        "right": len(right),
        "wrong": len(wrong),
        "median, right": f"{np.median(right[:, 1]):g}",
        "median, wrong": f"{np.median(wrong[:, 1]):g}",
        "area, count": float(by_count),
        "area, confidence": float(by_confidence),
    }
