"""Ordinary actions that must not lose, reverse or leak what somebody did."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import piebald
from piebald.catalogue import conflicts, history, reading
from piebald.catalogue.storage import backups
from piebald.errors import CatalogueDamaged
from piebald.exchange.formats.archive import unpack
from piebald.workflows import annotating, herd
from tests.catalogue.machine import check_rules, meaning, settle_all
from tests.helpers import contents, id_of, tiny_photo

BELLA, DAISY, ROSIE = 1, 2, 3


@pytest.fixture
def theirs(farm, tmp_path):
    with piebald.Catalogue(tmp_path / "theirs", person="Colleague") as catalogue:
        merge(catalogue, farm)
        yield catalogue


@pytest.fixture
def third(tmp_path):
    with piebald.Catalogue(tmp_path / "third", person="Third") as catalogue:
        yield catalogue


def merge(ours, theirs):
    return piebald.merge_catalogue(ours, theirs.folder).conflicts


def unpacked(catalogue, tmp_path, **options):
    piebald.export(catalogue, "archive", tmp_path / "packed.piebald", **options)
    return piebald.Catalogue(unpack(tmp_path / "packed.piebald", tmp_path / "unpacked"))


def notes(catalogue, text=None):
    if text is not None:
        herd.set_details(catalogue, BELLA, notes="\n".join(text))
    return "".join(sorted(reading.individual(catalogue, BELLA).notes.split()))


def test_undo_in_an_unpacked_archive_refuses_as_the_original_does(farm, tmp_path):
    notes(farm, "a")
    with unpacked(farm, tmp_path) as copy:
        with pytest.raises(piebald.PiebaldError, match="undo “Edited"):
            history.undo(copy, 1)
        assert (history.undo(copy).action, history.undo(copy).action, reading.names(copy)) == ("edit", "import", [])


def test_a_step_that_is_out_of_step_with_the_rows_takes_no_later_work_with_it(farm):
    farm.db.execute("UPDATE sighting SET side = 'left'")
    notes(farm, "a")
    with pytest.raises(piebald.PiebaldError, match="undo “Edited"):
        history.undo(farm, 1)


def test_an_export_that_another_catalogue_enrolled_is_not_replaced(farm, third, tmp_path):
    piebald.export(farm, "folders", out := tmp_path / "out")
    piebald.enrol(third, out / "Bella", name="Bella", study=False)
    with pytest.raises(piebald.PiebaldError, match="holds original photos"):
        piebald.export(farm, "folders", out)
    shutil.rmtree(out)
    for _ in range(2):
        piebald.export(farm, "folders", out)


def test_an_archive_that_was_merged_in_is_not_replaced(farm, theirs, tmp_path):
    piebald.export(theirs, "archive", tmp_path / "sent.piebald")
    piebald.merge_catalogue(farm, received := (tmp_path / "sent.piebald").rename(tmp_path / "received.piebald"))
    with pytest.raises(piebald.PiebaldError, match="was imported"):
        piebald.export(farm, "archive", received)


def test_an_export_is_made_again_after_a_look_at_it_or_without_a_note_of_it(farm, tmp_path, monkeypatch):
    piebald.export(farm, "wildbook", out := tmp_path / "w.xlsx")
    monkeypatch.setenv("PIEBALD_HOME", str(tmp_path / "another home"))
    piebald.export(farm, "wildbook", out)
    for litter in (".DS_Store", "Thumbs.db"):
        (tmp_path / "w-photos" / litter).write_text("x")
    herd.delete_sightings(farm, [1])
    assert piebald.export(farm, "wildbook", out) == len(os.listdir(tmp_path / "w-photos")) == 3


def test_an_export_into_the_current_folder_is_made_again_until_that_is_changed(farm, tmp_path, monkeypatch):
    piebald.export(farm, "folders", tmp_path / "out")
    monkeypatch.chdir(tmp_path / "out")
    for animal in (BELLA, DAISY):
        herd.delete_individuals(farm, [animal])
        piebald.export(farm, "folders", ".")
    assert [each.name for each in Path().iterdir() if each.is_dir()] == ["Rosie"]
    piebald.export(farm, "csv", "mine.csv")
    with pytest.raises(piebald.PiebaldError, match="already has something"):
        piebald.export(farm, "folders", ".")


def test_no_line_of_the_history_gives_a_place_away(farm, theirs, tmp_path):
    annotating.set_location(farm, [1], "Secret den")
    annotating.set_location(theirs, [1], "Secret cave")
    merge(theirs, farm)
    settle_all(theirs, lambda: False)
    history.undo(theirs)
    history.redo(theirs)
    with history.decide(theirs, "site", "Added Secret pond") as decision:
        decision.insert("site", name="Secret pond")
    history.undo(theirs)
    merge(farm, theirs)
    with unpacked(farm, tmp_path, locations=False) as copy:
        assert not [line for line in copy.db.iterdump() if "Secret" in line]


def test_a_deleted_line_stays_deleted_however_often_the_other_adds(farm, theirs, third):
    notes(farm, "ab")
    merge(theirs, farm)
    notes(farm, "b")
    for text in ("abc", "abcd"):
        notes(theirs, text)
        assert (merge(farm, theirs), notes(farm)) == ([], text[1:])
    notes(farm, "bd")
    merge(third, theirs)
    notes(third, "abcde")
    notes(theirs, "abcdf")
    merge(theirs, third)
    assert (merge(farm, theirs), merge(theirs, farm), notes(farm), notes(theirs)) == ([], [], "bdef", "bdef")


def test_a_line_that_is_written_again_comes_back(farm, theirs):
    notes(farm, "ab")
    merge(theirs, farm)
    notes(farm, "b")
    notes(theirs, "abc")
    merge(theirs, farm)
    notes(theirs, "bca")
    notes(farm, "bd")
    assert (merge(farm, theirs), notes(farm)) == ([], "abcd")


def test_what_was_undone_to_get_at_a_merge_stays_undone(farm, theirs, third, tmp_path):
    piebald.enrol(third, tiny_photo(tmp_path / "zed.jpg", 40), name="Zed", study=False)
    merge(farm, third)
    herd.delete_individuals(farm, [BELLA])
    merge(theirs, farm)
    history.undo(farm)
    history.undo(farm)
    assert (merge(farm, theirs), reading.names(farm)) == ([], ["Bella", "Daisy", "Rosie", "Zed"])
    assert (merge(theirs, farm), meaning(theirs)) == ([], meaning(farm))


def test_an_undone_change_to_what_an_undone_merge_brought_is_a_conflict(farm, theirs):
    herd.rename(theirs, BELLA, "Bee")
    merge(farm, theirs)
    herd.rename(farm, BELLA, "Cee")
    merge(theirs, farm)
    history.undo(farm)
    history.undo(farm)
    assert merge(farm, theirs) == ["Bella: the name is Bella here, but Cee there."]


@pytest.mark.parametrize("by_merging", [False, True])
def test_a_merge_makes_no_animal_her_own_ancestor(farm, theirs, by_merging):
    herd.set_details(farm, BELLA, mother_id=DAISY)
    herd.merge(theirs, DAISY, BELLA) if by_merging else herd.set_details(theirs, DAISY, mother_id=BELLA)
    assert len(merge(farm, theirs)) == 1
    check_rules(farm)
    with pytest.raises(piebald.PiebaldError, match="descended from"):
        herd.settle_conflict(farm, conflicts.open_conflicts(farm)[0].id, take=True)
    settle_all(farm, lambda: False)
    assert (merge(theirs, farm), meaning(theirs)) == ([], meaning(farm))


def test_an_animal_is_not_merged_with_her_grandmother(farm):
    herd.set_details(farm, BELLA, mother_id=DAISY)
    herd.set_details(farm, DAISY, mother_id=ROSIE)
    with pytest.raises(piebald.PiebaldError, match="descended from"):
        herd.merge(farm, ROSIE, BELLA)


def format_1(folder, damaged=None, script="format-1.sql"):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as db:
        db.executescript(Path(__file__).with_name(script).read_text(encoding="utf-8"))
        pages = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", [damaged]).fetchall()
    with (folder / "catalogue.sqlite").open("rb+") as file:
        for (page,) in pages:
            file.seek((page - 1) * 4096)
            file.write(bytes(4096))
    return folder


@pytest.mark.parametrize("how", [{}, {"read_only": True}, {"untouched": True}])
def test_a_damaged_index_of_format_1_loses_nothing(tmp_path, how):
    with (
        piebald.Catalogue(format_1(tmp_path / "whole")) as whole,
        piebald.Catalogue(format_1(tmp_path / "damaged", "encounter_label"), **how) as mended,
    ):
        assert (contents(mended), mended.value("PRAGMA integrity_check")) == (contents(whole), "ok")
        assert len(list(mended.folder.glob("backups/*.damaged"))) == (not mended.untouched)


def test_a_catalogue_of_format_1_that_lost_its_undo_records_can_still_be_read(tmp_path):
    folder = format_1(tmp_path / "damaged", "change")
    with pytest.raises(CatalogueDamaged):
        piebald.Catalogue(folder)
    with piebald.Catalogue(folder, read_only=True) as reader:
        assert (reading.names(reader), backups.list_backups(folder)) == (["007"], [])


def test_what_the_giver_of_a_format_1_merge_removed_since_stays_removed(tmp_path):
    with (
        piebald.Catalogue(format_1(tmp_path / "mine", script="format-1-mine.sql")) as taker,
        piebald.Catalogue(format_1(tmp_path / "theirs", script="format-1-theirs.sql")) as giver,
    ):
        herd.delete_individuals(giver, [id_of(giver, "Molly")])
        herd.merge(giver, id_of(giver, "Daisy"), id_of(giver, "Bella"))
        merge(giver, taker)
        assert {"Molly", "Daisy"}.isdisjoint(reading.names(giver))
