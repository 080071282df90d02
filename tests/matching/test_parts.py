import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piebald.matching import nearest, priors
from piebald.matching.index.search import FaissSearch, saved_search
from piebald.matching.index.torch_search import TorchSearch
from piebald.matching.learning.calibration import Calibration, calibrate, prior_fusion
from piebald.matching.learning.regression import conditional_logit
from piebald.matching.learning.replay import Case
from piebald.matching.learning.threshold import Replay, Trials
from piebald.matching.measures import Measures, Traits
from piebald.matching.nearest_on_device import DeviceNeighbours
from piebald.matching.presets import Stage
from piebald.matching.signals import NAMES, SIGNALS
from piebald.matching.terms import KNOWN_FROM, NEW_FROM, PRIOR_THRESHOLD, stranger_share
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


def test_a_gpus_batched_code_finds_exactly_the_cpus_neighbours():
    query = nearest.as_matrix(vectors(150))
    seeds = [nearest.as_matrix(vectors(count, count)) for count in (90, 0, 1, 200, *range(30, 40))]
    ours, batched = nearest.neighbours(query, seeds), DeviceNeighbours("cpu")(query, seeds)
    assert all(map(np.array_equal, ours, batched))
    exact = np.linalg.norm(vectors(150)[:, None] - vectors(90, 90), axis=2).min(1)
    assert ours.distance[0] == pytest.approx(exact, abs=0.03)


def test_the_largest_int8_products_do_not_saturate():
    extreme = nearest.as_matrix(np.ones((20, 64)))
    products = nearest._multiplier().run(None, {"query": np.full((20, 64), 255, np.uint8), "seed": extreme})[0]
    assert (products == 127 * 64 * 64).all()


PRIOR = prior_fusion(Stage.FINE)


def measures(*fine, traits=None):
    values = np.zeros((len(fine), len(SIGNALS)))
    values[:, NAMES.index("fine")] = fine
    return Measures(np.arange(1, len(fine) + 1), values, traits or Traits())


def answer(found, fusion=PRIOR, share=0.25):
    confidences, p_new = fusion.probabilities(found, fusion.ranking(found), share)
    return confidences[0], p_new


def test_every_signal_has_its_label_and_its_prior():
    shipped = priors.shipped()
    assert shipped.labels == {each.name: each.label for each in SIGNALS}
    assert all(tuple(stage["coefficients"]) == tuple(stage["prior_sd"]) == NAMES for stage in shipped.stages.values())


@given(st.integers(0, 10_000), st.integers(6, 20), st.floats(0.08, 0.7))
def test_confidences_fall_down_the_list_and_with_p_new_add_up_to_at_most_one(seed, count, share):
    values = np.random.default_rng(seed).exponential(0.3, size=(count, len(SIGNALS)))
    found = Measures(np.arange(1, count + 1), values)
    confidences, p_new = PRIOR.probabilities(found, PRIOR.ranking(found), share)
    assert (np.diff(confidences) <= 1e-12).all()
    assert 0 < confidences.sum() + p_new <= 1 + 1e-9


def test_more_weak_candidates_change_no_probability():
    short = (1.5, 0.6, 0.5, 0.4, 0.3, 0.3)
    assert answer(measures(*short, *[0.2] * 30)) == pytest.approx(answer(measures(*short)))


@pytest.mark.parametrize("traits", [Traits(detail=-1), Traits(view=-0.3), Traits(unreachable=0.5)])
def test_only_a_photo_in_which_a_known_animal_would_be_found_is_new(traits):
    reliable, nobody = replace(PRIOR, miss_rate=0.02), (0.3,) * 8
    assert answer(measures(*nobody), reliable)[1] > NEW_FROM > answer(measures(*nobody, traits=traits), reliable)[1]
    assert answer(measures(*nobody), replace(PRIOR, miss_rate=0.5))[1] < NEW_FROM


def test_decisions_that_met_many_strangers_make_it_warier():
    assert stranger_share(0, 100) < stranger_share(0, 0) == 0.25 < stranger_share(60, 100)
    found = measures(1.5, 0.6, 0.5, 0.4, 0.3, 0.3)
    (usual, usually_new), (wary, often_new) = answer(found), answer(found, share=stranger_share(60, 100))
    assert (wary < usual, often_new > usually_new) == (True, True)


def test_where_strangers_match_well_a_match_proves_less_also_after_saving(tmp_path):
    found = measures(3, 0.6, 0.5, 0.4, 0.3, 0.3)
    calibrate([Case(found, 99, True)] * 30).save(tmp_path / "saved.npz", "models")
    learned = Calibration.load(tmp_path / "saved.npz", "models")
    assert answer(found, learned.fusion())[0] < learned.threshold < KNOWN_FROM < answer(found)[0]


def test_coefficients_follow_the_signal_that_works_the_more_the_more_cases_there_are():
    values = np.random.default_rng(0).random((100, 8, 3)) * 0.2
    values[:, 0, 1] += 2
    choices, mean, sd = [(each, 0) for each in values], np.full(3, 0.2), np.ones(3)
    assert conditional_logit([], mean, sd) == pytest.approx(mean)
    assert mean[1] < conditional_logit(choices[:2], mean, sd)[1] < conditional_logit(choices, mean, sd)[1]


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
    assert Replay().best_balance(0.55) == 0.55 < replay.best_balance(0.55) < 0.93
    chosen = replay.for_false_match_rate(0.05)
    assert replay.baus(chosen - 0.01) < 0.95 <= replay.baus(chosen) + 1e-9
