import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

import piebald
from piebald.catalogue import history, reading
from piebald.catalogue.changes import changes_since
from piebald.catalogue.files import pictures
from piebald.catalogue.storage import backups
from piebald.catalogue.storage.connections import address_of
from piebald.catalogue.storage.store import restore_backup
from piebald.errors import CatalogueDamaged
from piebald.exchange.formats.outgoing import UniqueNames
from piebald.photos.box import Box
from piebald.workflows import annotating, herd, review
from piebald_app.cli import main
from tests.helpers import contents, rows_of, tiny_photo


@pytest.mark.parametrize("out", ["in/0.jpg", "farm.csv", "farm/catalogue.sqlite-wal", "farm/backups/x.csv"])
def test_no_export_replaces_an_original_an_import_or_the_catalogues_files(farm, tmp_path, out):
    with pytest.raises(piebald.PiebaldError, match="will not write over"):
        piebald.export(farm, "csv", tmp_path / out)


def test_an_export_replaces_only_its_own_unchanged_folder(farm, tmp_path):
    for _ in range(2):
        piebald.export(farm, "wildbook", tmp_path / "out" / "w.xlsx")
    mine = tiny_photo(tmp_path / "out" / "w-photos" / "0.jpg", 77).read_bytes()
    with pytest.raises(piebald.PiebaldError, match="already has something"):
        piebald.export(farm, "wildbook", tmp_path / "out" / "w.xlsx")
    assert (tmp_path / "out" / "w-photos" / "0.jpg").read_bytes() == mine
    assert sorted(os.listdir(tmp_path / "out")) == ["w-photos", "w.xlsx"]


def test_a_result_that_is_held_open_is_saved_under_another_name(farm, tmp_path, listener, monkeypatch):
    (held := tmp_path / "o.csv").write_text("open in Excel")
    real = Path.replace

    def replace(source, target):
        if target == held:
            raise PermissionError
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    piebald.export(farm, "csv", held, progress=listener)
    assert (held.read_text(), len(rows_of(tmp_path / "o (2).csv"))) == ("open in Excel", 4)
    assert "o (2).csv" in listener.notices[-1]


def test_an_export_is_of_one_moment_and_says_what_is_left_out_or_disputed(farm, tmp_path, listener):
    herd.give_opinion(farm, 3, agrees=False)
    herd.delete_sightings(farm, [1])
    piebald.export(farm, "mark", tmp_path / "o.inp", progress=listener)
    assert "wait for review: 1 photo" in listener.notices[0]
    assert "disputed: 1 photo (Daisy)" in listener.notices[1]
    listener.changed = lambda: herd.delete_sightings(farm, [2])
    assert piebald.export(farm, "archive", tmp_path / "a.zip", progress=listener) == 4
    assert sum(name.startswith("crops/") for name in zipfile.ZipFile(tmp_path / "a.zip").namelist()) == 4


def test_a_replaced_original_is_missing_until_relinked(farm, tmp_path, capsys):
    (tmp_path / "kept").mkdir()
    (tmp_path / "in" / "0.jpg").rename(tmp_path / "kept" / "renamed.jpg")
    tiny_photo(tmp_path / "in" / "0.jpg", 33)
    assert pictures.original(farm, reading.sighting(farm, 1).photo) is None
    farm.close()
    assert main(["relink", str(farm.folder), str(tmp_path / "kept")]) == 0
    assert "Found 1 photo again; 0 still missing" in capsys.readouterr().out


@pytest.mark.parametrize("of_format_1", [False, True])
def test_a_retagged_photo_is_the_same_photo(farm, tmp_path, of_format_1):
    if of_format_1:
        farm.db.execute("UPDATE photo SET pixel_hash = NULL")
    data = (photo := tmp_path / "in" / "0.jpg").read_bytes()
    photo.write_bytes(data[:2] + b"\xff\xfe\x00\x06star" + data[2:])
    assert piebald.enrol(farm, photo, name="Bella", study=False).already_there == 1
    annotating.move_box(farm, 1, Box(2, 2, 40, 40))
    assert (piebald.info(farm)["photos"], piebald.info(farm)["missing_photos"]) == (5, 0)


def test_a_crop_with_one_wrong_byte_is_cut_again(farm):
    key = reading.sighting(farm, 1).crop_key
    whole, data = pictures.read_crop(farm, key), bytearray(pictures.crop_path(farm, key).read_bytes())
    data[-100] ^= 1
    pictures.crop_path(farm, key).write_bytes(data)
    assert pictures.read_crop(farm, key) == whole


def test_undo_names_what_builds_on_a_step(farm):
    review.confirm(farm, [3], "Bella")
    move = history.next_undo(farm)
    annotating.join_encounter(farm, [1, 2, 3])
    before = contents(farm)
    for step in (move.id, 1):
        with pytest.raises(piebald.PiebaldError, match=r"undo “(Made 3 photos|Moved 1 photo)"):
            history.undo(farm, step)
    assert contents(farm) == before


def test_undo_passes_over_arrivals_and_waits_for_a_job(farm, tmp_path, listener):
    herd.rename(farm, 1, "Belle")
    with history.unattended():
        piebald.enrol(farm, tiny_photo(tmp_path / "new.png", 20), name="New", study=False)
    assert history.undo(farm).action == "rename"
    with history.Decision(farm, "enrol", "A job").running() as job:
        with job.batch():
            job.insert("individual", name="First")
        with pytest.raises(piebald.PiebaldError, match="under way"):
            history.undo(farm)
    assert history.undo(farm).summary == "A job"


def test_the_feed_names_what_changed(farm):
    revision = farm.revision
    annotating.set_side(farm, [5], "left")
    herd.delete_sightings(farm, [3])
    herd.set_details(farm, 1, species="Bos taurus")
    changes = changes_since(farm, revision)
    assert (changes.sightings, changes.seeds, changes.individuals) == ({3, 5}, {1, 2, 3}, {1})
    assert not changes_since(farm, changes.revision)


def test_the_first_day_has_a_backup_and_restoring_is_reversible_after_a_crash(farm, tmp_path):
    farm.close()
    (first,) = backups.list_backups(farm.folder)
    with piebald.Catalogue(farm.folder) as again:
        herd.add_individual(again, "Only in the log")
        crashed = shutil.copytree(farm.folder, tmp_path / "crashed", ignore=shutil.ignore_patterns("*.lock", "*-shm"))
    for backup, animals in ((lambda: first, 3), (lambda: backups.list_backups(crashed)[0], 4)):
        restore_backup(crashed, backup())
        with piebald.Catalogue(crashed) as restored:
            assert len(reading.names(restored)) == animals


def test_a_damaged_database_is_not_backed_up(farm):
    farm.close()
    (good,) = backups.list_backups(farm.folder)
    good = good.rename(good.with_name("2020-01-01_000000-0_daily.sqlite"))
    with closing(sqlite3.connect(farm.database)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'sighting'").fetchone()
    with farm.database.open("rb+") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    with pytest.raises(CatalogueDamaged):
        piebald.Catalogue(farm.folder)
    assert backups.list_backups(farm.folder) == [good]
    restore_backup(farm.folder, good)
    with piebald.Catalogue(farm.folder) as restored:
        assert len(reading.sightings(restored)) == 5


@pytest.mark.skipif(os.name == "nt", reason="needs resource limits")
def test_a_catalogue_is_exported_where_sqlite_has_no_room(farm, tmp_path):
    import resource

    farm.close()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        with piebald.Catalogue(farm.folder, read_only=True) as reader:
            written = piebald.export(reader, "csv", tmp_path / "elsewhere.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert written == len(rows_of(tmp_path / "elsewhere.csv")) == 4


def test_a_network_share_has_an_address_that_sqlite_takes():
    assert address_of(PureWindowsPath(r"\\server\share\a b")) == "file:////server/share/a%20b"
    assert address_of(PureWindowsPath(r"C:\herd")) == "file:///C:/herd"


def test_a_line_separator_in_an_old_name_does_not_break_a_mark_line(farm, tmp_path):
    farm.db.execute("UPDATE individual SET name = ? WHERE name = 'Bella'", ["Bel\u2028la"])
    piebald.export(farm, "mark", tmp_path / "out.inp")
    assert (tmp_path / "out.inp").read_text(encoding="utf-8").splitlines()[0] == "/* Bel_la */ 1 1;"


def test_fifty_thousand_photos_of_one_name_each_get_their_own():
    names = UniqueNames(str)
    assert len({names.of(number, "IMG_0001", ".jpg") for number in range(50_000)}) == 50_000
