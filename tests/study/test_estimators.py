from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from piebald.study.estimators import assumptions, closed, density, doubt, survival
from piebald.study.estimators.choosing import Request, answer
from piebald.study.estimators.estimate import Estimate, NoEstimate
from piebald.study.estimators.sample import sample_of
from tests.study import simulating


def histories(**frequencies):
    return np.array([[each == "1" for each in name[1:]] for name, n in frequencies.items() for _ in range(n)])


def layout_with_gaps(seed, detector="proximity"):
    chance = np.random.default_rng(seed)
    effort = chance.choice([0, 1 / 7, 1], (25, 8))
    return simulating.spatial(chance, simulating.grid(5, 100), 3, 0.3, 70, effort, detector)


def test_two_occasions_give_chapmans_figure():
    found = answer(sample_of(histories(h11=20, h10=30, h01=40)), Request())
    assert (found.quoted.main.model, found.quoted.main.value) == ("Chapman", pytest.approx(51 * 61 / 21 - 1))


def test_the_model_quoted_follows_how_the_animals_were_seen():
    chance = np.random.default_rng(1)
    for model, chances, spread in (("M0", [0.25] * 6, 0), ("Mt", [0.1, 0.5] * 3, 0), ("Mh", [0.25] * 8, 1.2)):
        assert answer(sample_of(simulating.closed(chance, 200, chances, spread)), Request()).quoted.main.model == model


@pytest.mark.parametrize(
    ("model", "chances"), [(closed.m0, [0.2] * 6), (closed.mt, [0.1, 0.4, 0.2, 0.3]), (closed.chapman, [0.4, 0.5])]
)
def test_closed_intervals_hold_the_truth(model, chances):
    chance = np.random.default_rng(0)
    found = [model(simulating.closed(chance, 120, chances)).main for _ in range(300)]
    assert 0.92 <= np.mean([each.low <= 120 <= each.high for each in found]) <= 0.98


def test_any_histories_give_ordered_finite_figures_or_a_reason():
    chance = np.random.default_rng(0)
    for animals, occasions, share in product((1, 3, 12, 40), (1, 2, 3, 5), (0.1, 0.6, 1)):
        seen = chance.random((animals, occasions)) < share
        for quantity in ("abundance", "survival"):
            try:
                found = answer(sample_of(seen), Request(quantity))
            except NoEstimate as error:
                assert str(error).endswith(".")
                continue
            for each in (each for fit in found.fits for each in fit.estimates):
                least, most = (seen.any(1).sum(), 1e6) if each.quantity == "abundance" else (0, 1)
                assert least <= each.low <= each.value <= each.high <= most


def test_what_cannot_support_a_number_is_said_in_words():
    chance = np.random.default_rng(0)
    spatial = layout_with_gaps(0)
    stay_at_home = spatial.detections.copy()
    stay_at_home[:, 2] = stay_at_home[:, 0] % 25
    anywhere = simulating.spatial(chance, simulating.grid(3, 1), 0.3, 0.2, 300, np.ones((9, 8)))
    for sample, request, why in (
        (sample_of(histories(h100=9, h010=9, h101=2)), Request(), "Too few recaptures.*2 among 20"),
        (sample_of(histories(h1111111=1, h0100000=9)), Request(), "all are of one animal"),
        (sample_of(histories(h11=9, h10=9)), Request("survival"), "at least 3 occasions"),
        (simulating.open_population(chance, 40, 0.6, 0.7, [1] * 7), Request(), "plainly came or went"),
        (replace(spatial, detections=stay_at_home, effort=None), Request("density"), "at a second site"),
        (spatial, Request("density", "multi"), "two sites on one occasion"),
        (anywhere, Request("density"), "how far an animal ranges"),
    ):
        with pytest.raises(NoEstimate, match=why):
            answer(sample, request)


def test_a_busy_middle_is_not_taken_for_an_open_population():
    seen = simulating.closed(np.random.default_rng(0), 2000, [0.03, 0.05, 0.1, 0.5, 0.5, 0.1, 0.05, 0.03])
    assert assumptions.closure(seen).p < 0.001
    assert not assumptions.is_plainly_open(seen)


def test_survival_is_per_unit_of_time_and_allows_for_animals_not_released():
    sample = simulating.open_population(np.random.default_rng(0), 600, 0.8, 0.5, [1, 3, 0.5, 2])
    lives, seen = survival.cjs(sample).estimates
    assert (lives.value, seen.value) == pytest.approx((0.8, 0.5), abs=0.02)
    daily = survival.cjs(replace(sample, times=sample.times * 365)).main
    assert daily.value**365 == pytest.approx(lives.value, abs=1e-3)
    killed = np.flatnonzero(sample.seen.sum(1) == 1)[::3]
    without = replace(sample, detections=sample.detections[~np.isin(sample.detections[:, 0], killed)])
    removed = replace(sample, removed=frozenset(killed.tolist()))
    assert survival.cjs(removed).main.value == pytest.approx(survival.cjs(without).main.value, abs=1e-5)


def test_survival_that_looks_certain_still_has_an_interval():
    lives = survival.cjs(sample_of(histories(h1111=8, h1011=3, h1101=3))).main
    assert (lives.value, lives.high) == pytest.approx((1, 1), abs=1e-4)
    assert 0.9 < lives.low < 0.97


def test_occasions_on_which_nobody_looked_change_nothing():
    sample = layout_with_gaps(1)
    padded = replace(sample, times=np.arange(20.0), effort=np.pad(sample.effort, ((0, 0), (0, 12))))
    for quantity in ("abundance", "density"):
        assert answer(padded, Request(quantity)).quoted.main == answer(sample, Request(quantity)).quoted.main


@pytest.mark.parametrize("detector", ["proximity", "multi"])
def test_the_density_likelihood_equals_the_one_written_out_in_full(detector):
    sample, cells = layout_with_gaps(2, detector), simulating.grid(12, 60) - 130
    detections, squared = density._usable(sample, detector), cdist(sample.sites, cells, "sqeuclidean")
    caught = np.zeros((len(sample.animals), 8, 25), bool)
    caught[tuple(detections.T)] = True

    def in_full(at):
        near = np.exp(-squared / (2 * np.exp(2 * at[1]))) / (1 + np.exp(-at[0]))
        hazard = -np.log1p(-near) * sample.effort.T[:, :, None]
        if detector == "proximity":
            chances = np.where(caught[..., None], -np.expm1(-hazard), np.exp(-hazard)).prod((1, 2))
        else:
            total = hazard.sum(1)
            here = (caught[..., None] * hazard).sum(2) / total * -np.expm1(-total)
            chances = np.where(caught.any(2)[..., None], here, np.exp(-total)).prod(1)
        return -np.log(chances.sum(1) / -np.expm1(-hazard.sum((0, 1))).sum()).sum()

    model = density._Model(detections, squared, sample.effort, detector, lambda: None)
    one, other = np.array([-1, 4.2]), np.array([-2, 4.5])
    assert model.cost(one)[0] - model.cost(other)[0] == pytest.approx(in_full(one) - in_full(other))
    assert model.cost(other)[1] == pytest.approx(approx_fprime(other, in_full), rel=1e-3)


def test_density_does_not_depend_on_the_origin_a_wider_buffer_or_a_far_idle_site():
    sample = layout_with_gaps(3)
    plain = density.secr(sample)
    assert plain.main.low < 3 < plain.main.high
    assert plain.buffer == pytest.approx(4 * plain.estimates[2].value, rel=0.06)
    far = replace(sample, sites=np.vstack([sample.sites, [1e6, 0]]) + 5e6, effort=np.vstack([sample.effort, [0] * 8]))
    assert density.secr(far, buffer=1e7).main.value == pytest.approx(plain.main.value, rel=2e-3)


def test_catalogues_that_disagree_widen_the_interval_and_ones_that_agree_do_not():
    named, fewer = Estimate("abundance", "M0", 31, 26, 44), Estimate("abundance", "M0", 24, 21, 32)
    nearly = doubt.pooled([named] * 99 + [replace(named, value=31.001)])
    assert (nearly.value, nearly.low, nearly.high) == pytest.approx((31, 26, 44), abs=0.01)
    mixed = doubt.pooled([named, fewer] * 50)
    assert 21 < mixed.low < 22 and 24 < mixed.value < 31 and 41 < mixed.high < 44
    assert doubt.pooled([named] * 8 + [None] * 2) is None
    assert doubt.most_telling(named, [named, fewer, fewer], [0.5, 0.95, 0.5], 5) == [2, 1]


def test_cameras_that_move_in_blocks_are_not_taken_for_animals_that_come_and_go():
    sites, effort = simulating.grid(8, 100), np.kron(np.eye(2), np.ones((32, 10)))
    sample = simulating.spatial(np.random.default_rng(0), sites, 1.5, 0.15, 55, effort)
    assert assumptions.is_plainly_open(sample.seen)
    found = answer(sample, Request("density"))
    assert found.quoted.main.low < 1.5 < found.quoted.main.high
    assert found.tests["closure, given effort"].p > 0.05 and not found.cautions

    animal, occasion, _ = sample.detections.T
    with pytest.raises(NoEstimate, match="plainly came or went"):  # Each is replaced halfway through a block.
        answer(sample.renamed(2 * animal + occasion // 5 % 2), Request("density"))


def test_survival_is_doubted_where_an_occasion_is_empty_beyond_chance():
    sample = simulating.open_population(np.random.default_rng(0), 30, 0.8, 0.6, [1] * 6)
    missed = replace(sample, detections=sample.detections[sample.detections[:, 1] != 3])
    said = [" ".join(answer(each, Request("survival")).cautions) for each in (sample, missed)]
    assert ["Nothing was seen on 1 of the 7 occasions" in each for each in said] == [False, True]
