import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import piebald
from piebald.catalogue import conflicts, history, reading
from piebald.exchange.formats.archive import unpack
from piebald.workflows import annotating, herd, review
from piebald_app.cli import main
from tests.catalogue.machine import meaning
from tests.helpers import contents, id_of, photos_of, tiny_photo


@pytest.fixture
def theirs(farm, tmp_path):
    with piebald.Catalogue(tmp_path / "theirs", person="Colleague") as catalogue:
        piebald.merge_catalogue(catalogue, farm.folder)
        yield catalogue


def merge(ours, theirs):
    return piebald.merge_catalogue(ours, theirs.folder).conflicts


def test_merging_again_takes_back_none_of_my_decisions(farm, theirs):
    review.send_back(farm, [2])
    herd.delete_individuals(farm, [id_of(farm, "Rosie")])
    herd.merge(farm, id_of(farm, "Daisy"), id_of(farm, "Bella"))
    before = contents(farm)
    assert (merge(farm, theirs), contents(farm)) == ([], before)
    assert (merge(theirs, farm), meaning(theirs)) == ([], meaning(farm))


def test_a_retirement_arrives_once_and_follows_a_rename(farm, theirs):
    herd.retire(theirs, id_of(theirs, "Rosie"), date(2024, 1, 1))
    herd.rename(farm, rosie := id_of(farm, "Rosie"), "Rose")
    assert (merge(farm, theirs), reading.individual(farm, rosie).retired_on) == ([], "2024-01-01")
    herd.retire(farm, rosie, None)
    assert (merge(farm, theirs), reading.individual(farm, rosie).retired_on) == ([], None)


def test_notes_gain_both_additions_and_do_not_multiply(farm, theirs):
    herd.set_details(farm, 1, notes="torn ear")
    herd.set_details(theirs, 1, notes="calved in May")
    for _ in range(3):
        assert merge(farm, theirs) == merge(theirs, farm) == []
    assert sorted(reading.individual(theirs, 1).notes.splitlines()) == ["calved in May", "torn ear"]


def test_a_change_taken_back_is_no_conflict_and_an_undone_merge_can_be_made_again(farm, theirs):
    herd.rename(farm, 1, "Oops")
    history.undo(farm)
    herd.rename(theirs, 1, "Belle")
    for _ in range(2):
        assert (merge(farm, theirs), reading.individual(farm, 1).name) == ([], "Belle")
        history.undo(farm)
        assert not any("Belle" in line.summary for line in history.lines(farm))


def test_photos_of_an_animal_that_i_merged_away_follow_her(farm, theirs):
    herd.merge(farm, id_of(farm, "Daisy"), id_of(farm, "Rosie"))
    review.confirm(theirs, [5], "Daisy")
    assert (merge(farm, theirs), photos_of(farm, "Rosie")) == ([], [3, 4, 5])


def test_conflicts_are_listed_and_settled_from_the_command_line(farm, theirs, capsys):
    herd.rename(farm, 1, "Mine")
    herd.rename(theirs, 1, "Yours")
    herd.delete_individuals(farm, [id_of(farm, "Rosie")])
    herd.set_details(theirs, id_of(theirs, "Rosie"), sex="female")
    assert merge(farm, theirs) == [
        "Mine: the name is Mine here, but Yours there.",
        "Rosie was deleted here, but kept and changed there.",
    ]
    assert not any("Yours" in line.summary for line in history.lines(farm))
    name, deletion = (str(each.id) for each in conflicts.open_conflicts(farm))
    farm.close()
    assert main(["conflicts", str(farm.folder)]) == 0
    assert "name,Mine,Yours" in capsys.readouterr().out
    assert main(["conflicts", str(farm.folder), "--take", name, "--keep", deletion]) == 0
    assert capsys.readouterr().out.count("\n") == 1
    assert (merge(theirs, farm), reading.names(theirs)) == ([], ["Daisy", "Yours"])


def test_an_archive_without_locations_merges_back_without_blanking_them(farm, tmp_path):
    annotating.set_location(farm, [1], "Ridge")
    piebald.export(farm, "archive", tmp_path / "a.piebald", locations=False)
    with piebald.Catalogue(unpack(tmp_path / "a.piebald", tmp_path / "far")) as far:
        herd.rename(far, 1, "Belle")
        assert merge(farm, far) == []
    assert (reading.sighting(farm, 1).name, reading.sighting(farm, 1).photo.location) == ("Belle", "Ridge")


def test_a_long_merge_comes_in_batches_and_undoes_as_one(farm, theirs, tmp_path):
    for name in "xy":
        photos = [tiny_photo(tmp_path / name / f"{n}.png", n + 40 * (name == "y") + 10) for n in range(35)]
        piebald.enrol(theirs, photos, name=name, study=False)
    before = contents(farm)
    assert piebald.merge_catalogue(farm, theirs.folder).added == 70
    assert meaning(farm) == meaning(theirs)
    history.undo(farm)
    assert contents(farm) == before


def test_copies_of_a_format_1_catalogue_share_their_past_and_undo_to_nothing(tmp_path):
    (tmp_path / "one").mkdir()
    with closing(sqlite3.connect(tmp_path / "one" / "catalogue.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    untouched = (shutil.copytree(tmp_path / "one", tmp_path / "two") / "catalogue.sqlite").read_bytes()
    with piebald.Catalogue(tmp_path / "one") as one:
        herd.rename(one, id_of(one, "007"), "Bond")
        assert (piebald.merge_catalogue(one, tmp_path / "two").conflicts, reading.names(one)) == ([], ["Bond"])
        while history.undo(one):
            pass
        assert not any(contents(one).values())
    assert (tmp_path / "two" / "catalogue.sqlite").read_bytes() == untouched
