import json
import os
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

import piebald
from piebald.cameras import settings
from piebald.cameras.folder import FolderScanner
from piebald.catalogue import arrivals, reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide
from piebald.catalogue.storage import backups, locks
from piebald.catalogue.storage.store import restore_backup
from piebald.progress import Progress
from piebald.workflows import herd as decisions
from piebald.workflows import opening, review, rolls, watching
from tests.cameras.servers import until
from tests.helpers import cow_photo, tiny_photo


@contextmanager
def watcher(folder, listener, *cameras):
    arguments = {"progress": listener, "preset": "fast"}
    thread = threading.Thread(target=watching.watch, args=(folder, cameras), kwargs=arguments)
    thread.start()
    try:
        yield
    finally:
        listener.cancel()
        thread.join()


def waiting_files(folder):
    with piebald.Catalogue(folder, read_only=True) as catalogue:
        return sorted(os.path.basename(each.photo.path) for each in reading.with_status(catalogue, "pending"))


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(watching, "_LOOK_EVERY", 0.05)
    monkeypatch.setattr(watching, "_VISIT_EVERY", 0.2)


def test_a_watched_folder_is_listed_only_where_it_changed(tmp_path, monkeypatch):
    camera = tmp_path / "camera"
    old = str(tiny_photo(camera / "monday" / "1.png", 1))
    for folder in (camera, camera / "monday"):
        os.utime(folder, (0, 0))
    scanner, listed, scandir = FolderScanner(camera, {}), [], os.scandir
    assert ([*scanner.arrivals()], [*scanner.arrivals()]) == ([], [old])
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(os.path.basename(path)) or scandir(path))
    assert ([*scanner.arrivals()], listed) == ([old], [])
    new = str(tiny_photo(camera / "tuesday" / "morning" / "2.png", 2))
    assert ([*scanner.arrivals()], [*scanner.arrivals()]) == ([old], [old, new])
    assert set(listed) == {"camera", "tuesday", "morning"}


def test_a_frame_written_over_the_last_one_arrives(tmp_path):
    latest = tiny_photo(tmp_path / "camera" / "latest.png", 1)
    os.utime(latest.parent, (0, 0))
    scanner = FolderScanner(latest.parent, {})
    scanner.note_taken(scanner.arrivals() | scanner.arrivals())
    assert scanner.arrivals() == {}
    tiny_photo(latest, 30)
    assert ([*scanner.arrivals()], [*scanner.arrivals()]) == ([], [str(latest)])


def test_a_second_watcher_says_once_that_it_waits_and_then_takes_over(empty, tmp_path, listener):
    (tmp_path / "barn").mkdir()
    only = [settings.camera_for(str(tmp_path / "barn"))]
    first, second = (watching.Watch(empty.folder, each, only=only) for each in (Progress(), listener))
    for each in (first, second, second):
        each.look()
    first.close()
    second.look()
    second.close()
    assert [each.split()[0] for each in listener.notices] == ["Another", "Watching"]


def test_a_watcher_works_beside_a_person_and_through_a_merge_a_restore_and_a_migration(herd_folder, tmp_path, listener):
    barn = cow_photo(tmp_path / "barn" / "1.jpg", 0, 60).parent
    (barn / "broken.jpg").write_bytes(b"not a photo")
    with watcher(herd_folder, listener, settings.camera_for(str(barn), "Barn", "Yard")):
        with piebald.Catalogue(herd_folder) as catalogue:
            decisions.add_individual(catalogue, "Calf")
            until(lambda: any("Took in 1 photo from Barn" in each for each in listener.notices))
            (bella,) = rolls.register(catalogue).having(rolls.SEEN)
            assert (bella.animal.name, bella.camera, bella.last.place) == ("Bella", "Barn", "Yard")
            assert review.queue(catalogue) == [] and piebald.undo(catalogue).summary.endswith("Calf")
        with locks.turn(herd_folder):
            cow_photo(barn / "2.jpg", 1, 60)
            assert not threading.Event().wait(0.5) and waiting_files(herd_folder) == ["1.jpg"]
        until(lambda: waiting_files(herd_folder) == ["1.jpg", "2.jpg"])

        restore_backup(herd_folder, backups.list_backups(herd_folder)[-1])
        until(lambda: waiting_files(herd_folder) == ["1.jpg", "2.jpg"])

        def set_format(number):
            with locks.turn(herd_folder), closing(sqlite3.connect(herd_folder / "catalogue.sqlite")) as db:
                before = db.execute("PRAGMA user_version").fetchone()[0]
                db.execute(f"PRAGMA user_version = {number}")
            return before

        ours = set_format(99)
        cow_photo(barn / "3.jpg", 2, 60)
        until(lambda: any("newer Piebald" in each for each in listener.notices))
        set_format(ours)
        until(lambda: waiting_files(herd_folder) == ["1.jpg", "2.jpg", "3.jpg"])
    assert sum("broken.jpg" in each for each in listener.notices) == 2  # Once more after the restore.


def test_the_watched_folder_setting_remembers_what_format_2_had_taken(herd, tmp_path, listener):
    old, _ = (cow_photo(tmp_path / "barn" / f"{n}.jpg", n, 60) for n in (0, 1))
    (herd.folder / "cache" / "watched.json").write_text(
        json.dumps({str(old): [old.stat().st_size, old.stat().st_mtime_ns]})
    )
    with decide(herd, "setting", "Started watching a folder") as decision:
        editing.set_setting(decision, "watched_folder", str(old.parent))
    with watcher(herd.folder, listener):
        until(lambda: len(arrivals.taken_files(herd, settings.WATCHED_FOLDER)) == 2)
    assert (waiting_files(herd.folder), len(review.queue(herd)), arrivals.bytes_used(herd)) == (["1.jpg"], 1, 0)
    assert not (herd.folder / "cache" / "watched.json").exists()


def test_two_watchers_never_follow_one_camera(empty, tmp_path, listener):
    watching.save_camera(empty, settings.camera_for(str(tiny_photo(tmp_path / "barn" / "1.png", 1).parent)))

    def finds(watch):
        watch.recall(empty)
        return len(watch.look() + watch.look()) > 0

    with closing(watching.Watch(empty.folder, listener)) as second:
        with closing(watching.Watch(empty.folder, listener)) as first:
            assert (finds(first), finds(second)) == (True, False)
        assert finds(second)


@pytest.mark.parametrize(
    ("place", "service"),
    [
        ("Dropbox (Personal)/Farm", "Dropbox"),
        ("OneDrive - Contoso/Documents", "OneDrive"),
        ("Library/CloudStorage/OneDrive-Personal", "OneDrive"),
        ("Library/Mobile Documents/com~apple~CloudDocs", "iCloud"),
        ("iCloudDrive", "iCloud"),
        ("Documents/dropboxes", None),
    ],
)
def test_a_synced_folder_is_warned_of(tmp_path, place, service):
    warnings = opening.warnings_about_folder(tmp_path / place / "herd")
    assert [service in each for each in warnings] == [True] * bool(service)
