"""A catalogue and a colleague's archive as the release that wrote format 2 left them. They had merged before."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

import piebald
from piebald.catalogue import conflicts, groups, history, names, reading
from piebald.catalogue.places.sites import Sites
from piebald.exchange.formats.archive import unpack
from piebald.workflows import linking
from tests.catalogue.machine import check_rules, meaning, settle_all
from tests.helpers import contents, id_of, photos_of, tiny_photo


def restored(folder, dump):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "catalogue.sqlite")) as db:
        db.executescript(Path(__file__).with_name(dump).read_text(encoding="utf-8"))
    return folder / "catalogue.sqlite"


@pytest.fixture
def mine(tmp_path):
    with piebald.Catalogue(restored(tmp_path / "mine", "format-2.sql")) as catalogue:
        yield catalogue


@pytest.fixture
def archive(tmp_path):
    database = restored(tmp_path / "packed", "format-2-archive.sql")
    with zipfile.ZipFile(tmp_path / "theirs.zip", "w") as packed, closing(sqlite3.connect(database)) as db:
        packed.write(database, database.name)
        for number, (key,) in enumerate(db.execute("SELECT crop_key FROM sighting")):
            packed.write(tiny_photo(tmp_path / "crop.jpg", number), f"crops/{key[:2]}/{key}.jpg")
    return tmp_path / "theirs.zip"


def test_it_opens_with_every_row_as_it_was_and_knows_former_names(mine, tmp_path):
    with closing(sqlite3.connect(restored(tmp_path / "old", "format-2.sql"))) as old:
        tables = old.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
        for table in {each[0] for each in tables} - {"likeness"}:  # Its scores are measured again, and nobody's work.
            rows = old.execute(f"SELECT * FROM {table}")
            columns = ", ".join(each[0] for each in rows.description)
            assert mine.tuples(f"SELECT {columns} FROM {table}") == rows.fetchall()
    assert [names.find(mine, each).name for each in ("K-1", "K-3", "k-2")] == ["Juno", "Juno", "K-2"]
    assert names.find(mine, "Oops") is None
    assert list(map(str, conflicts.open_conflicts(mine))) == ["K-2: the sex is female here, but male there."]


def test_a_name_is_known_that_an_animal_had_before_she_was_merged_away(tmp_path):
    with closing(sqlite3.connect(database := restored(tmp_path / "old", "format-2.sql"))) as old, old:
        heir = old.execute("SELECT uid FROM individual WHERE name = 'K-2'").fetchone()[0]
        step = old.execute(
            "INSERT INTO history (at, uid, action, summary, who) VALUES ('2026-01-01', 'x', 'merge', '', '')"
        ).lastrowid
        old.executemany(
            "INSERT INTO change (history_id, kind, row_id, before, after) VALUES (?, 'individual', ?, ?, ?)",
            [
                (step, 90, '{"name": "Spot"}', '{"name": "Dot"}'),
                (step, 90, '{"name": "Dot", "uid": "a", "_into": "b"}', None),
                (step, 91, f'{{"name": "Blot", "uid": "b", "_into": "{heir}"}}', None),
            ],
        )
    with piebald.Catalogue(database) as catalogue:
        assert names.find(catalogue, "Spot").name == "K-2"


def test_its_groups_stand_as_they_were_made_and_sorted(tmp_path):
    with closing(sqlite3.connect(database := restored(tmp_path / "old", "format-2.sql"))) as old, old:
        old.execute("UPDATE sighting SET status = 'pending', individual_id = NULL, is_seed = 0")
        old.executemany(
            "INSERT INTO grouped (sighting_id, chosen, proposed) VALUES (?, ?, ?)",
            [(1, None, "0000001-a"), (2, None, "0000001-a"), (3, "0000002-b", "0000001-a")],
        )
    with piebald.Catalogue(database) as catalogue:
        stored = [(each.id, groups.number_of(each.label), each.is_sorted) for each in groups.members(catalogue)]
        assert stored == [(1, 1, False), (2, 1, False), (3, 2, True)]
        assert linking.groups(catalogue) == {1: 1, 2: 1, 3: 2}


def test_every_step_undoes_and_redoes(mine):
    before, steps = contents(mine), 0
    while history.undo(mine):
        steps += 1
        check_rules(mine)
    assert not any(contents(mine).values())
    for _ in range(steps):
        history.redo(mine)
    assert contents(mine) == before


def test_the_archive_merges_whole_and_both_end_the_same(mine, archive, tmp_path):
    before = contents(mine)
    report = piebald.merge_catalogue(mine, archive)
    assert (report.added, len(report.conflicts), reading.names(mine)) == (1, 1, ["Juno", "K-2", "Molly"])
    assert reading.details(mine) == {id_of(mine, "Juno"): {"Weight": "525"}}
    assert (len(photos_of(mine, "Juno")), names.find(mine, "K-4").name) == (2, "Molly")
    assert [(each.name, each.photos) for each in Sites(mine)] == [("Ridge", 4)]
    history.undo(mine)
    assert contents(mine) == before
    history.redo(mine)
    settle_all(mine, lambda: False)
    with piebald.Catalogue(unpack(archive, tmp_path / "theirs")) as theirs:
        assert piebald.merge_catalogue(theirs, mine.folder).conflicts == []
        assert meaning(theirs) == meaning(mine)
