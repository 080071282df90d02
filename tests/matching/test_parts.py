import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piebald.matching import verify
from piebald.matching.calibration import Calibration
from piebald.matching.fusion import PRIOR, SIGNALS, Fusion, Signals, fit_handicaps, fit_weights
from piebald.matching.grouping import join
from piebald.matching.search import FaissSearch, TorchSearch, saved_search
from piebald.matching.terms import PRIOR_THRESHOLD
from piebald.matching.threshold import Replay, Trials
from piebald.matching.whitening import unit_length


def vectors(count, seed=0):
    return unit_length(np.random.default_rng(seed).normal(size=(count, 64))).astype(np.float32)


@pytest.mark.skipif(sys.platform == "darwin", reason="faiss and torch crash together on macOS")
def test_the_faiss_and_torch_searches_agree_also_after_saving_and_adding():
    known = vectors(4000)
    asked = unit_length(known[::40] + 0.25 * vectors(100, 1))
    found = []
    for kind in (FaissSearch, TorchSearch):
        search = kind.trained(known, len(known))
        search.add(known[:3000], np.arange(3000))
        search = saved_search(search.to_arrays())
        search.add(known[3000:], np.arange(3000, 4000))
        found.append(search.nearest(asked, 3)[1][:, 0])
    assert np.mean(found[0] == found[1]) >= 0.97
    assert np.mean(found[1] == np.arange(0, 4000, 40)) >= 0.97


def test_neighbours_are_the_same_with_and_without_int8_instructions(monkeypatch):
    query, seed = verify.as_matrix(vectors(150)), verify.as_matrix(vectors(90, 1))
    results = []
    for fast in (True, False):
        monkeypatch.setattr(verify, "has_fast_int8", lambda fast=fast: fast)
        results.append(verify.neighbours(query, 150, seed, 90))
    assert (results[0].index == results[1].index).all()
    assert results[0].distance == pytest.approx(
        np.linalg.norm(vectors(150)[:, None] - vectors(90, 1), axis=2).min(1), abs=0.02
    )


@given(st.integers(0, 10_000), st.integers(6, 20))
def test_confidences_fall_down_the_list_and_add_up_to_at_most_one(seed, count):
    signals = Signals(np.arange(1, count + 1), np.random.default_rng(seed).exponential(size=(count, len(SIGNALS))))
    confidences = PRIOR.confidences(signals, PRIOR.ranking(signals))
    assert (np.diff(confidences) <= 1e-12).all()
    assert 0 < confidences.sum() <= 1 + 1e-9


def test_weights_follow_the_signal_that_works_the_more_the_more_cases_there_are():
    random, disk = np.random.default_rng(0), SIGNALS.index("disk")
    cases = []
    for _ in range(100):
        values = random.random((8, len(SIGNALS))) * 0.2
        values[0, disk] += 2
        cases.append((Signals(np.arange(1, 9), values), 1))
    assert fit_weights([]) == pytest.approx(PRIOR.weights)
    assert PRIOR.weights[disk] < fit_weights(cases[:2])[disk] < fit_weights(cases)[disk]


def test_a_coat_that_resembles_every_stranger_loses_a_close_call_also_after_saving(tmp_path):
    def case(*sift):
        values = np.zeros((len(sift), len(SIGNALS)))
        values[:, SIGNALS.index("sift")] = sift
        return Signals(np.arange(1, len(sift) + 1), values)

    stranger, close_call, clear = case(0.3, 0.1, 0.1, 0.1), case(0.45, 0.4, 0.1, 0.1), case(0.9, 0.4, 0.1, 0.1)
    few, many = (fit_handicaps([stranger] * count, PRIOR.weights) for count in (1, 30))
    assert fit_handicaps([], PRIOR.weights) == {}
    assert many[2] < 0 < few[1] < many[1]

    Calibration({"": Fusion(PRIOR.weights, PRIOR.trust, many)}).save(tmp_path / "saved.npz", "models")
    fusion = Calibration.load(tmp_path / "saved.npz", "models").fusion("")
    assert (PRIOR.ranking(close_call)[0], fusion.ranking(close_call)[0], fusion.ranking(clear)[0]) == (0, 1, 0)


@pytest.mark.parametrize("missing", ["fusions", "replay", "threshold", "learned_from", "signature"])
def test_a_cached_calibration_that_lacks_a_field_counts_as_not_yet_fitted(tmp_path, missing):
    path = tmp_path / "saved.npz"
    Calibration(threshold=0.123).save(path, "models")
    assert Calibration.load(path, "models").threshold == 0.123
    with np.load(path) as file:
        saved = json.loads(file["json"].tobytes())
    del saved[missing]
    np.savez(path, json=np.frombuffer(json.dumps(saved).encode(), np.uint8))

    assert Calibration.load(path, "models").threshold == PRIOR_THRESHOLD


def test_the_threshold_moves_toward_the_gap_and_meets_a_chosen_rate():
    ids = np.arange(100)
    replay = Replay(
        Trials(ids, np.linspace(0.93, 0.99, 100), np.ones(100, bool)),
        Trials(ids, np.linspace(0.005, 0.8, 100), np.zeros(100, bool)),
    )
    assert Replay().best_balance() == PRIOR_THRESHOLD < replay.best_balance() < 0.93
    chosen = replay.for_false_match_rate(0.05)
    assert replay.baus(chosen - 0.01) < 0.95 <= replay.baus(chosen) + 1e-9


def test_one_bad_match_does_not_chain_two_animals():
    links = {(a, b): 3.0 for group in ((1, 2, 3), (4, 5, 6)) for a in group for b in group if a != b} | {
        (3, 4): 2.9,
        (4, 3): 2.9,
    }
    assert join(links, 1.35, set()) == {1: 1, 2: 1, 3: 1, 4: 4, 5: 4, 6: 4}
    apart = join(links, 1.35, {(1, 2), (2, 1)})
    assert apart[1] != apart[2]
