import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from piebald.metrics import Outcome, closed_set_scores, open_set_scores
from tests.helpers import write_table
from tests.photo_sets import SHARED


def test_baks_and_baus_are_means_over_individuals():
    outcomes = [Outcome("a", True, ("a",), 0.9)] * 3 + [Outcome("b", True, ("a", "b"), 0.9)]
    outcomes += [Outcome("x", False, ("a",), 0.1), Outcome("y", False, ("a",), 0.1), Outcome("y", False, ("a",), 0.7)]
    scores = open_set_scores(outcomes, 0.5)
    assert (scores["top1"], scores["top5"], scores["baks"], scores["baus"]) == (0.75, 1, 0.5, 0.75)
    assert scores["score"] == pytest.approx(0.375**0.5)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcde")), min_size=1))
def test_closed_set_scores_agree_with_scikit_learn(pairs):
    truth, said = map(list, zip(*pairs, strict=True))
    ours = closed_set_scores(truth, said)
    theirs = reference.precision_recall_fscore_support(
        truth, said, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    assert [ours[f"macro_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(theirs[:3])
    assert ours["micro_f1"] == pytest.approx(reference.f1_score(truth, said, average="micro"))


def test_open_set_scores_agree_with_the_reference_scorer(tmp_path):
    if not (SHARED / "tools" / "score").exists():
        pytest.skip("the reference scorer is not beside this checkout")
    random = np.random.default_rng(0)
    outcomes = [
        Outcome(name, name < "e", tuple(random.permutation(list("abcd"))[:2]), random.random())
        for name in random.choice(list("abcdefg"), 200)
    ]
    answers = write_table(
        tmp_path / "a.csv",
        "path identity enrolled",
        *((n, o.truth, "yes" if o.enrolled else "no") for n, o in enumerate(outcomes)),
    )
    rows = (
        (n, o.candidates[0] if o.confidence >= 0.4 else "new_individual", o.confidence, *o.candidates)
        for n, o in enumerate(outcomes)
    )
    results = write_table(tmp_path / "r.csv", "path identity confidence candidate_1 candidate_2", *rows)
    theirs = json.loads(subprocess.check_output([sys.executable, SHARED / "tools" / "score", answers, results]))
    for name, value in open_set_scores(outcomes, 0.4).items():
        assert value == pytest.approx(theirs[name], abs=0.001)
