"""Second merges: of catalogues that began apart, and after a first merge made in format 1."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import piebald
from piebald.catalogue import reading
from piebald.workflows import herd, review
from tests.catalogue.machine import meaning
from tests.helpers import contents, id_of, photos_of, rows_of, tiny_photo


def merge(ours, theirs):
    return piebald.merge_catalogue(ours, theirs.folder).conflicts


def retag(photo):
    data = photo.read_bytes()
    photo.write_bytes(data[:2] + b"\xff\xfe\x00\x06star" + data[2:])


@pytest.fixture
def apart(farm, tmp_path):
    """Somebody else's catalogue of the same table, which the farm has taken in."""
    with piebald.Catalogue(tmp_path / "apart", person="Colleague") as catalogue:
        piebald.enrol(catalogue, tmp_path / "farm.csv", queue_unnamed=True, study=False)
        merge(farm, catalogue)
        yield catalogue


@pytest.fixture
def old(tmp_path):
    """Mine had Bella, Daisy and Rosie. Theirs has Molly too, and calls Rosie's photo Bella. Format 1 merged them."""
    with ExitStack() as stack:
        for name in ("mine", "theirs"):
            (tmp_path / name).mkdir()
            with closing(sqlite3.connect(tmp_path / name / "catalogue.sqlite")) as db:
                db.executescript(Path(__file__).with_name(f"format-1-{name}.sql").read_text(encoding="utf-8"))
        yield [stack.enter_context(piebald.Catalogue(tmp_path / name)) for name in ("mine", "theirs")]


def test_a_change_to_what_both_had_entered_alike_is_no_conflict(farm, apart):
    herd.rename(apart, id_of(apart, "Bella"), "Belle")
    review.confirm(apart, [2], "Daisy")
    herd.delete_individuals(apart, [id_of(apart, "Rosie")])
    assert (merge(farm, apart), reading.names(farm), reading.sighting(farm, 2).name) == (
        [],
        ["Belle", "Daisy"],
        "Daisy",
    )
    assert (merge(apart, farm), meaning(apart)) == ([], meaning(farm))


def test_a_seed_stays_a_seed_while_its_name_is_in_conflict(farm, apart):
    merge(apart, farm)
    review.send_back(apart, [2])
    review.confirm(farm, [2], "Daisy")
    assert reading.sighting(farm, 2).is_seed
    assert len(merge(farm, apart)) == 1
    herd.settle_conflict(farm, reading.open_disputes(farm)[0].id, take=False)
    assert (merge(farm, apart), merge(apart, farm), reading.sighting(farm, 2).is_seed) == ([], [], True)
    assert meaning(apart) == meaning(farm)


def test_nothing_decided_since_a_merge_of_format_1_is_taken_back(old):
    mine, theirs = old
    herd.settle(mine, reading.open_disputes(mine)[0].id)
    herd.rename(mine, id_of(mine, "Bella"), "Belle")
    herd.delete_individuals(mine, [id_of(mine, "Daisy"), id_of(mine, "Molly")])
    before = contents(mine)
    for _ in range(2):
        assert (merge(mine, theirs), contents(mine)) == ([], before)
    assert (merge(theirs, mine), reading.names(theirs)) == ([], ["Belle", "Rosie"])


def test_their_changes_since_a_merge_of_format_1_arrive(old):
    mine, theirs = old
    herd.rename(theirs, id_of(theirs, "Daisy"), "Day")
    herd.delete_individuals(theirs, [id_of(theirs, "Molly")])
    assert (merge(mine, theirs), reading.names(mine)) == ([], ["Bella", "Day", "Rosie"])


def test_a_conflict_that_format_1_left_open_is_decided_for_neither(old):
    mine, theirs = old
    assert (len(merge(theirs, mine)), len(photos_of(theirs, "Bella"))) == (1, 2)
    merge(mine, theirs)
    assert len(photos_of(mine, "Rosie")) == 1


def test_a_retagged_photo_of_format_1_is_one_photo_in_a_merge(farm, tmp_path):
    farm.db.execute("UPDATE photo SET pixel_hash = NULL")
    retag(photo := tmp_path / "in" / "0.jpg")
    with piebald.Catalogue(tmp_path / "other") as other:
        piebald.enrol(other, [photo, tiny_photo(tmp_path / "card" / "1.jpg", 50)], name="Bella", study=False)
        merged = piebald.merge_catalogue(farm, other.folder)
    assert (merged.added, merged.already_there) == (1, 1)


def test_a_renamed_and_retagged_photo_of_format_1_is_found_again(farm, tmp_path):
    farm.db.execute("UPDATE photo SET pixel_hash = NULL")
    retag(moved := (tmp_path / "in" / "0.jpg").rename(tmp_path / "in" / "Bella.jpg"))
    assert piebald.relink(farm, moved.parent).found == 1
    piebald.export(farm, "csv", tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv")[0]["path"] == str(moved)
