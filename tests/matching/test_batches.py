"""Seeds are verified together, and none may affect another."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from piebald.features import keypoints, views
from piebald.features.outline import look_at
from piebald.matching.learning.calibration import Calibration, calibrate, fusion_for
from piebald.matching.learning.replay import Case
from piebald.matching.learning.sure_answers import sure_pairs
from piebald.matching.measures import Measures
from piebald.matching.nearest import Neighbours
from piebald.matching.poses import Posed
from piebald.matching.presets import Stage
from piebald.matching.signals import NAMES
from piebald.matching.signals.bent import bending
from piebald.matching.signals.overlay import Coat
from piebald.matching.verify import Lineup
from piebald.photos.close_up import Picture
from piebald.photos.crop import crop_of_pixels

COUNT = 300
TURNS = (0, 30, -100)
OUTLINE = look_at(Picture(crop_of_pixels(np.zeros((40, 40, 3), np.uint8))), None).outline


def moved(degrees):
    return views.rotation(degrees) * 1.1 + [[0, 0, 0.05], [0, 0, -0.02]]


def points(xy, frames):
    return keypoints.pack(xy, np.ones(len(xy)), np.ones((len(xy), 128)), frames)


def scene(seed, framed):
    """A query; and seeds that are it turned, with a third of their keypoints astray, a stranger, and a blank."""
    random = np.random.default_rng(seed)
    xy, frames = random.uniform(-0.5, 0.5, (COUNT, 2)), random.normal(0, 0.02, (COUNT, 2))
    seeds = []
    for pose in map(moved, TURNS):
        theirs = views.transform(pose, xy)
        theirs[::3] = random.uniform(-0.5, 0.5, (COUNT // 3, 2))
        seeds.append(points(theirs, frames @ pose[:, :2].T if framed else None))
    seeds += [points(random.permutation(xy), random.permutation(frames) if framed else None), keypoints.NO_KEYPOINTS]
    shape = len(seeds), COUNT
    mutual = (random.random(shape) < 0.8) & (np.arange(len(seeds)) < len(seeds) - 1)[:, None]
    found = Neighbours(random.uniform(0.4, 1.1, shape), np.tile(np.arange(COUNT), (len(seeds), 1)), mutual)
    return points(xy, frames if framed else None), seeds, found


def agreements(query, seeds, found):
    ordinary = np.ones(found.distance.shape)
    return Lineup(query, OUTLINE, [(each, None) for each in seeds]).agreements(found, ordinary, ordinary)


@pytest.mark.parametrize("framed", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_a_seed_gets_the_same_matches_alone_as_among_others(seed, framed):
    query, seeds, found = scene(seed, framed)
    together = agreements(query, seeds, found)
    for place, each in enumerate(seeds):
        alone = agreements(query, [each], Neighbours(*(part[[place]] for part in found)))
        assert bool(alone) == (place in together)
        for agreed in alone.values():
            assert agreed.matches["row"].tolist() == together[place].matches["row"].tolist()
            assert agreed.strength == pytest.approx(together[place].strength)
    assert [together[place].angle for place in range(3)] == pytest.approx(TURNS, abs=4)
    assert min(together[place].strength for place in range(3)) > 5 * (together[3].strength if 3 in together else 0)


@pytest.mark.parametrize("seed", range(5))
def test_each_seed_gets_its_own_pose_and_bending_whoever_has_none(seed):
    found = agreements(*scene(seed, framed=True))
    posed = Posed([{}, {"a": found[0]}, {}, {"a": found[1], "b": found[1]}, {"b": found[2]}, {}])
    assert posed.has_pose.tolist() == [False, True, False, True, True, False]
    assert posed.poses[posed.has_pose] == pytest.approx(np.array([moved(each) for each in TURNS]), abs=0.01)
    to_unit = views.centred(64, 48)
    knots = bending(posed, to_unit, (64, 48), np.tile(np.eye(2, 3), (6, 1, 1)))
    straight = views.transform(views.compose(moved(30), to_unit), np.mgrid[:64, :48].T.astype(float))
    assert cv2.resize(knots[3], (64, 48))[4:-4, 4:-4] == pytest.approx(straight[4:-4, 4:-4], abs=0.04)
    assert not Posed([{}]).has_pose.any()


def test_likeness_is_the_weighted_correlation():
    random = np.random.default_rng(0)
    ours = random.integers(0, 256, (30, 40, 2), np.uint8)
    laid = (ours + random.normal(0, 40, (3, 30, 40, 2))).clip(0, 255).astype(np.uint8)
    laid[1, ..., 0], laid[2] = 255 - ours[..., 0], 0
    weight = np.sqrt(ours[..., 1] * laid[0, ..., 1].astype(float)).ravel()
    (first, both), (_, second) = np.cov(ours[..., 0].ravel(), laid[0, ..., 0].ravel(), aweights=weight)
    expected = both / np.sqrt(first * second) * np.sqrt(min(weight.sum() / ours[..., 1].sum(), 1))
    assert Coat(ours, np.eye(2, 3)).likeness(laid) == pytest.approx([expected, 0, 0], abs=1e-4)


def replayed(count, lead, noise, fine=0):
    """The right animal leads by every coarse signal and by `bent`, and by `fine` as given."""
    random, cases = np.random.default_rng(0), []
    for animal in range(1, count + 1):
        values = np.zeros((10, len(NAMES)))
        values[0, : NAMES.index("bent") + 1] = lead * np.array([1, 1, 0.1, 1, 0, 0.1])
        values[:, NAMES.index("fine")] = random.exponential(noise, 10) + fine * np.eye(10)[0]
        cases.append(Case(Measures(np.arange(10) + animal, values), animal, False))
    return calibrate(cases)


def test_a_signal_is_skipped_only_once_enough_seeds_show_that_it_misleads(tmp_path):
    assert replayed(60, lead=0.7, noise=1).refuted() == ("fine",)
    assert replayed(20, lead=0.7, noise=1).refuted() == ()
    assert replayed(60, lead=0.7, noise=0.3, fine=1).refuted() == ()
    replace(Calibration(), skipped=("fine",)).save(tmp_path / "saved.npz", "models")
    assert Calibration.load(tmp_path / "saved.npz", "models").skipped == ("fine",)


def one_encounter_each(look):
    """(replayed strangers, a batch): `fine` finds animal 1 in every photo, and the embedding adds noise or a lead."""
    random = np.random.default_rng(0)

    def photo(fine, embedding):
        values = random.random((10, len(NAMES))) * [0.2, 0.2, 0.02, 3, 0.2, 0.01, 0, 0, 0]
        values[0, [NAMES.index("fine"), NAMES.index("embedding")]] += fine, embedding
        return Measures(np.arange(1, 11), values)

    return [Case(photo(0, 0), 99, True) for _ in range(40)], [photo(0.5, look) for _ in range(40)]


def test_a_batch_teaches_what_seeds_without_true_pairs_cannot():
    strangers, batch = one_encounter_each(look=0)
    sure = sure_pairs(batch, strangers)
    before, after = (fusion_for(Stage.FINE, strangers, assumed=each) for each in ((), sure))
    right_before, right_after = (np.mean([f.ranking(each)[0] == 0 for each in batch]) for f in (before, after))
    assert len(sure) > 25 and right_before < 0.7 and right_after > 0.95
    assert sure_pairs(*one_encounter_each(look=6)[::-1]) == []
