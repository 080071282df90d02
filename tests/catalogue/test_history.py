import shutil
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import piebald
from piebald.catalogue import history, reading
from piebald.photos.box import Box
from piebald.workflows import annotating, review
from piebald.workflows import herd as decisions
from tests.catalogue.machine import refusals_expected
from tests.helpers import contents, id_of, photos_of, tiny_photo, write_table

DECISIONS = [
    lambda c, s, i, name: review.confirm(c, s, name),
    lambda c, s, i, name: review.reject(c, s, i[0]),
    lambda c, s, i, name: review.mark_unusable(c, s),
    lambda c, s, i, name: review.send_back(c, s),
    lambda c, s, i, name: review.set_threshold(c, len(s) / 10),
    lambda c, s, i, name: decisions.add_individual(c, name),
    lambda c, s, i, name: decisions.rename(c, i[0], name),
    lambda c, s, i, name: decisions.merge(c, *i),
    lambda c, s, i, name: decisions.split(c, s, name),
    lambda c, s, i, name: decisions.retire(c, i[0], date(2025, 1, 1)),
    lambda c, s, i, name: decisions.set_seed(c, s, len(s) > 1),
    lambda c, s, i, name: decisions.set_details(c, i[0], sex="male", species=name, notes=name, other_names=""),
    lambda c, s, i, name: decisions.delete_sightings(c, s),
    lambda c, s, i, name: decisions.delete_individuals(c, i[:1]),
    lambda c, s, i, name: decisions.give_opinion(c, s[0], agrees=False, note=name),
    lambda c, s, i, name: annotating.add_box(c, s[0], Box(i[0], i[1], 30, 30)),
    lambda c, s, i, name: annotating.delete_box(c, s[0]),
    lambda c, s, i, name: annotating.set_side(c, s, "left"),
    lambda c, s, i, name: annotating.join_encounter(c, s),
    lambda c, s, i, name: annotating.separate(c, s),
    lambda c, s, i, name: annotating.shift_clock(c, s, timedelta(hours=1)),
    lambda c, s, i, name: history.next_undo(c).action != "import" and history.undo(c),
    lambda c, s, i, name: history.redo(c),
]
STEPS = st.tuples(
    st.sampled_from(DECISIONS),
    st.lists(st.integers(1, 10), min_size=1, max_size=3, unique=True),
    st.lists(st.integers(1, 4), min_size=2, max_size=2),
    st.sampled_from(["a", "b", "c", "d", "'; --"]),
)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    rows = [
        (tiny_photo(folder / f"{n}.png", n), name, f"day {n % 2}", "2025-03-31")
        for n, name in enumerate([*"aaabbbc", "", ""])
    ]
    with piebald.Catalogue(folder / "catalogue") as catalogue:
        piebald.enrol(
            catalogue,
            write_table(folder / "t.csv", "path identity encounter date", *rows),
            queue_unnamed=True,
            study=False,
        )
    return folder / "catalogue"


@settings(max_examples=40)
@given(steps=st.lists(STEPS, min_size=3, max_size=12))
def test_any_decisions_undone_give_back_the_start_and_redone_the_end(start, tmp_path_factory, steps):
    folder = shutil.copytree(start, tmp_path_factory.mktemp("run") / "catalogue")
    with piebald.Catalogue(folder) as catalogue:
        first = contents(catalogue)
        for decision, *arguments in steps:
            with refusals_expected():
                decision(catalogue, *arguments)
            assert not catalogue.rows(
                "SELECT 1 FROM sighting GROUP BY encounter_id HAVING count(DISTINCT individual_id) > 1"
            )
        last = contents(catalogue)
    with piebald.Catalogue(folder) as catalogue:
        undone = 0
        while (line := history.next_undo(catalogue)) and line.action != "import":
            undone += bool(history.undo(catalogue))
        assert contents(catalogue) == first
        for _ in range(undone):
            history.redo(catalogue)
        assert contents(catalogue) == last


def test_an_old_merge_is_undone_by_itself(herd):
    bellas, clovers = photos_of(herd, "Bella"), photos_of(herd, "Clover")
    decisions.merge(herd, id_of(herd, "Bella"), id_of(herd, "Clover"))
    merge = history.next_undo(herd)
    review.confirm(herd, bellas[:1], "Daisy")
    decisions.rename(herd, id_of(herd, "Clover"), "Klee")
    history.undo(herd, merge.id)
    assert (photos_of(herd, "Bella"), photos_of(herd, "Klee")) == (bellas[1:], clovers)
    assert bellas[0] in photos_of(herd, "Daisy")
    assert reading.individual(herd, id_of(herd, "Klee")).other_names == ""


def test_an_undo_that_later_decisions_build_on_is_refused_whole(herd):
    decisions.add_individual(herd, "Olive")
    added = history.next_undo(herd)
    review.confirm(herd, photos_of(herd, "Bella")[:1], "Olive")
    before = contents(herd)
    with pytest.raises(piebald.PiebaldError, match="Later decisions build on"):
        history.undo(herd, added.id)
    assert contents(herd) == before


def test_two_animals_in_one_photo_are_never_one_individual(herd):
    first = photos_of(herd, "Bella")[0]
    annotating.add_box(herd, first, Box(0, 0, 200, 200))
    second = annotating.add_box(herd, first, Box(250, 0, 200, 200))
    with pytest.raises(piebald.PiebaldError, match="cannot both be Bella"):
        review.confirm(herd, [second], "Bella")
    review.confirm(herd, [second], "Clover")
    with pytest.raises(piebald.PiebaldError, match="cannot both be"):
        decisions.merge(herd, id_of(herd, "Bella"), id_of(herd, "Clover"))
