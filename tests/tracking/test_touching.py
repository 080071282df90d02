"""Animals that touch in a photo. The probe is stood in for."""

from types import SimpleNamespace

import numpy as np
from PIL import Image

from piebald.features.finder import Finder
from piebald.photos.box import Box
from piebald.photos.entry import Entry, load
from piebald.workflows.parting import parted
from tests.tracking.stage import LENGTH, animal_map, scene


def boxes_in(pixels):
    network = SimpleNamespace(embed_with_tokens=lambda pictures: [(None, each) for each in pictures])
    finder = Finder(network, SimpleNamespace(log_odds=animal_map))
    return [each.within(320, 180) for each in finder(Image.fromarray(pixels))]


def test_two_nose_to_tail_get_a_box_each():
    assert len(boxes_in(scene({0: (160, 90)}))) == 1
    first, second = boxes_in(scene({0: (110, 90), 1: (212, 96)}))
    assert all(0.85 * LENGTH < each.width < 1.15 * LENGTH for each in (first, second))


def test_a_long_box_is_cut_only_if_its_ends_are_surely_two(tmp_path):
    Image.fromarray(scene({0: (110, 90), 1: (212, 90)})).save(tmp_path / "a.png")
    both = load(Entry(tmp_path / "a.png", "a.png", box=Box(50, 60, 220, 60)))
    ends = parted(both, lambda end: end.entry.box.x)
    assert [each.entry.box for each in ends] == [Box(50, 60, 110, 60), Box(160, 60, 110, 60)]
    assert parted(both, lambda _end: 7) == both
    assert parted(both, lambda end: 7 if end.entry.box.x == 50 else None) == both


def test_an_animal_that_a_rail_cuts_from_close_by_is_one_but_two_abreast_are_two():
    def boxes(rows, columns, gap):
        whole = np.full((64, 64), -8, np.float32)
        whole[rows, columns] = 8
        closer = whole.copy()
        closer[gap] = -8
        finder = Finder(None, None)
        finder.animal_map, finder._in_tiles = lambda _pixels: whole, lambda _pixels: closer
        return finder(Image.new("RGB", (640, 640)))

    (one,) = boxes(np.s_[24:38], np.s_[12:46], np.s_[:, 28:30])
    assert 33 <= 64 * one.width <= 38
    assert len(boxes(np.s_[18:48], np.s_[12:46], np.s_[32:34])) == 2
