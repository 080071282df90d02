import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import piebald
from piebald.catalogue import reading
from piebald.catalogue.storage import backups, schema
from piebald.workflows import herd as decisions
from tests.helpers import command, contents


def test_a_second_writer_is_refused_and_a_reader_is_not(herd, drawn):
    refused = command("enrol", herd.folder, drawn / "known")
    assert refused.returncode == 1
    assert "in use by another Piebald" in refused.stderr
    with piebald.Catalogue(herd.folder, read_only=True) as reader:
        assert piebald.info(reader)["seeds"] == 12


def test_a_newer_format_is_refused_and_left_alone(herd_folder):
    with closing(sqlite3.connect(herd_folder / "catalogue.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (herd_folder / "catalogue.sqlite").read_bytes()
    with pytest.raises(piebald.PiebaldError, match="newer Piebald"):
        piebald.Catalogue(herd_folder)
    assert (herd_folder / "catalogue.sqlite").read_bytes() == before


def test_a_migration_is_backed_up_first_and_is_all_or_nothing(herd_folder, monkeypatch):
    with piebald.Catalogue(herd_folder) as catalogue:
        before, version = contents(catalogue), catalogue.format_version
    monkeypatch.setattr(
        schema, "MIGRATIONS", [*schema.MIGRATIONS, "DELETE FROM setting; CREATE TABLE later (x); SELECT nonsense"]
    )
    with pytest.raises(sqlite3.OperationalError):
        piebald.Catalogue(herd_folder)
    schema.MIGRATIONS[-1] = "CREATE TABLE later (x)"
    with piebald.Catalogue(herd_folder, read_only=True) as catalogue:
        assert (catalogue.format_version, contents(catalogue)) == (version + 1, before)
    assert any("before-format" in each.name for each in backups.list_backups(herd_folder))


def test_one_backup_a_day(herd_folder):
    for _ in range(3):
        piebald.Catalogue(herd_folder).close()
    assert len(backups.list_backups(herd_folder)) == 1


def test_the_history_cannot_be_rewritten(herd):
    for sql in ("DELETE FROM history", "UPDATE history SET who = 'x'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            herd.db.execute(sql)


def test_a_full_disk_leaves_the_catalogue_whole(herd):
    before = contents(herd)
    herd.db.execute(f"PRAGMA max_page_count = {herd.value('PRAGMA page_count')}")
    with pytest.raises(piebald.PiebaldError, match="disk is full"):
        decisions.set_details(herd, 1, sex="female", species="", notes="x" * 100_000, other_names="")
    assert contents(herd) == before


def test_a_read_only_database_gives_a_clear_message(herd):
    herd.db.execute("PRAGMA query_only = ON")
    with pytest.raises(piebald.PiebaldError, match="read-only"):
        decisions.add_individual(herd, "x")


@pytest.mark.parametrize(("names", "free"), [([], "Animal 1"), (["T-009"], "T-010"), (["8", "7", "Bella"], "9")])
def test_the_next_free_name(empty, names, free):
    for name in names:
        decisions.add_individual(empty, name)
    assert reading.next_free_name(empty) == free


def test_a_format_1_catalogue_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    with piebald.Catalogue(tmp_path) as catalogue:
        named, waiting = reading.sightings(catalogue)[1:]
        assert (named.name, named.side, str(named.box), named.photo.location) == (
            "007",
            "left",
            "[5, 6, 60, 50]",
            "Barn",
        )
        assert (waiting.status, catalogue.setting("threshold")) == ("pending", 0.7)
        assert reading.opinions(catalogue, named.id)[0].note == "Same blaze"
        assert piebald.undo(catalogue).summary == "Merged 7 into 007"
        assert reading.names(catalogue) == ["007", "7"]
