import gc

import cv2
import numpy as np
import pytest

from piebald.features.bodies import bodies
from piebald.photos.box import Box
from piebald.photos.video import Frame
from piebald.tracking.tracker import Tracker
from tests.tracking.stage import HEIGHT, LENGTH, WIDTH, animal_map, coats_in, followed, frame, in_file, scene


def coats(passes):
    return [set(coats_in(each)) for each in passes]


def is_whole(kept):
    return 0.85 * LENGTH < kept.box.width * WIDTH < 1.15 * LENGTH


@pytest.mark.parametrize("angle", [0, 1], ids=["across", "up"])
def test_animals_nose_to_tail_get_a_pass_each(angle):
    passes = followed(np.ascontiguousarray(np.rot90(each, angle)) for each in in_file([-8], speed=18))
    lengths = [max(k.box.width * k.frame.size[0], k.box.height * k.frame.size[1]) for p in passes for k in p.frames]
    assert len(passes) == 2
    assert all(0.85 * LENGTH < each < 1.15 * LENGTH for each in lengths)
    assert passes[1].start_ms < passes[0].end_ms


def test_animals_that_cross_keep_their_own_passes():
    passes = followed(scene({0: (60 + 8 * n, 80), 1: (260 - 8 * n, 100)}) for n in range(27))
    assert sorted(map(tuple, coats(passes))) == [(0,), (1,)]
    assert all(abs(each.way[-1][1].x - each.way[0][1].x) > 0.5 for each in passes)


@pytest.mark.parametrize("post", [(204, 216), (190, 235)], ids=["rail", "wide post"])
def test_one_that_halts_behind_a_rail_stays_one(post):
    places = [*range(-50, 210, 10), *[210] * 15, *range(210, 380, 10)]
    (found,) = followed(scene({0: (x, 90)}, post=post) for x in places)
    assert all(map(is_whole, found.frames))


def test_a_panning_camera_keeps_its_animal():
    (found,) = followed(scene({0: (160 + 30 * np.sin(n / 3), 90 + 9 * np.cos(n))}, pan=14 * n) for n in range(30))
    assert found.end_ms - found.start_ms > 2500


def test_a_track_that_changes_coat_is_cut_in_two():
    assert coats(followed(scene({n // 12: (100 + 5 * n, 90)}) for n in range(24))) == [{0}, {1}]


def test_an_animal_that_never_moves_is_a_pass_and_costs_two_looks():
    looks = []
    tracker = Tracker(lambda pixels: looks.append(1) or animal_map(pixels))
    (found,) = followed([scene({0: (160, 90)})] * 100, tracker)
    assert (len(looks), len(found.frames)) == (2, 1)
    assert found.end_ms >= 9500


def test_noise_a_drifting_light_and_a_waving_leaf_soon_cost_nothing():
    looks, noise, floor = [], np.random.default_rng(0), scene({})

    def pictures():
        for n in range(200):
            picture = cv2.circle(floor.copy(), (40 + round(4 * np.sin(n)), 40), 12, (20, 250, 20), -1)
            looks.append(0)
            yield (picture * (0.9 + 0.1 * np.sin(n / 20)) + noise.normal(0, 2, (HEIGHT, WIDTH, 1))).astype(np.uint8)

    assert not followed(pictures(), Tracker(lambda pixels: looks.__setitem__(-1, 1) or animal_map(pixels)))
    assert sum(looks[100:]) <= 3


def test_only_the_watched_part_counts_and_boxes_are_the_whole_pictures():
    tracker = Tracker(animal_map, Box(0, 0.5, 1, 0.5, relative=True))
    (found,) = followed((scene({0: (12 * n, 40), 1: (12 * n, 135)}) for n in range(30)), tracker)
    assert set(coats_in(found)) == {1}
    assert all(box.y >= 0.5 for _, box in found.way)


def test_a_stream_reports_one_that_stays_ever_more_rarely_and_holds_few_frames():
    tracker, reported = Tracker(animal_map, endless=True), []
    for second in range(0, 200, 5):
        reported += [second for _ in tracker.see(frame(10**12 + 1000 * second, scene({0: (160 + second % 7 * 2, 90)})))]
    gc.collect()
    assert reported == [60, 180]
    assert sum(type(each) is Frame and each.ms >= 10**12 for each in gc.get_objects()) <= 12


def test_a_gap_in_a_stream_ends_its_passes():
    tracker, picture = Tracker(animal_map), scene({0: (160, 90)})
    assert not [each for ms in (0, 400, 800) for each in tracker.see(frame(ms, picture))]
    assert [each.end_ms for each in tracker.see(frame(60_000, picture))] == [800]


def test_the_arch_between_the_legs_is_no_neck():
    cow = np.zeros((120, 200), np.uint8)
    cv2.rectangle(cow, (20, 20), (180, 100), 1, -1)
    arched = cv2.ellipse(cow, (100, 100), (22, 34), 0, 0, 360, 0, -1)
    assert len(bodies(arched > 0)) == 1
    assert len(bodies(cv2.ellipse(arched, (100, 20), (22, 12), 0, 0, 360, 0, -1) > 0)) == 2
