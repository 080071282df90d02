"""What one decision costs on Groups, Same or different and Audit, from the click until the screen shows its result."""

import os
import shutil
import statistics
import sys
import time
from pathlib import Path
from unittest import mock

import piebald
from piebald import home
from piebald.catalogue import findings, reading
from piebald.catalogue.files import pictures
from piebald.workflows import grouping, review
from tests.benchmark.common import PHOTOS, in_fresh_process
from tests.benchmark.linking import measure_by_decree

WAITING, NAMED, GROUP_SIZE, REPEATS = 50_000, 5_000, 5, 9


def decisions(folder):
    with piebald.Catalogue(folder / "large") as catalogue:
        piebald.enrol(catalogue, PHOTOS / "cows" / "database.csv", study=False)
        fill(catalogue)
    for what, seconds in in_fresh_process(measure, folder / "large").items():
        yield {
            "what": what,
            "median ms": round(1000 * statistics.median(seconds)),
            "slowest": round(1000 * max(seconds)),
        }
    shutil.rmtree(folder / "large")


def fill(catalogue):
    from tests.benchmark import filler

    first = reading.sighting_count(catalogue) + 1
    with mock.patch.object(os, "link"):  # Only the photos that come on screen need their pictures.
        filler.add_rows(catalogue, first - 1 + WAITING + NAMED, seeds=False)
    with catalogue.transaction() as db:
        db.execute("UPDATE sighting SET status = 'pending', individual_id = NULL WHERE id >= ?", [first + NAMED])
        db.execute("DELETE FROM individual WHERE id NOT IN (SELECT ifnull(individual_id, 0) FROM sighting)")
    waiting, named = reading.with_status(catalogue, "pending"), reading.with_status(catalogue, "confirmed")
    for place, each in enumerate(waiting[:600] + named[first : first + 600]):
        os.link(*(pictures.crop_path(catalogue, photo.crop_key) for photo in (named[place % 100], each)))
    ids = [each.id for each in waiting]
    grouping.store(catalogue, [ids[n : n + GROUP_SIZE] for n in range(0, WAITING, GROUP_SIZE)])
    measure_by_decree(catalogue, waiting)
    pairs = zip(named[first::5], named[first + 10 :: 5], strict=False)
    found = [findings.Finding("mislabel", 0.9, a.id, a.individual_id, b.id, b.individual_id) for a, b in pairs]
    findings.save(catalogue, found, NAMED, NAMED)


def measure(folder):
    if not os.environ.get("DISPLAY") and sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtWidgets import QApplication

    from piebald_app.gui.application import MainWindow, prepare
    from piebald_app.gui.jobs import Lane
    from piebald_app.gui.pictures import Evidences
    from piebald_app.gui.upkeep import Upkeep

    home.user_settings = lambda: {"person": "Benchmark"}
    home.remember = Upkeep.ask = Evidences.want = lambda *_, **__: None  # The filler's photos cannot be matched.
    application = QApplication([])
    prepare(application)
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    window.open_catalogue(Path(folder))

    def until(condition):
        while not condition():
            application.processEvents()
            time.sleep(0.001)

    def timed(act, state):
        until(lambda: not any(job.lane != Lane.EVIDENCE for job in workspace.runner.jobs))
        before, started = state(), time.perf_counter()
        act()
        until(lambda: state() != before)
        return time.perf_counter() - started

    until(lambda: window.workspace)
    workspace, screen = window.workspace, window.desk.go("groups")
    until(lambda: screen.group)
    seconds = {}

    def split():
        screen.photos.select(screen.photos.ids[:1])
        screen.split.click()

    def name():
        workspace.decide(review.confirm, screen.photos.ids, f"New {screen.photos.ids[0]}")

    for _ in range(REPEATS):
        for what, act in {"split": split, "undo": workspace.undo, "join": screen.join.click, "name": name}.items():
            seconds.setdefault(f"Groups: {what}", []).append(timed(act, lambda: screen.photos.ids))
    questions = window.desk.go("questions")
    until(lambda: questions.shown)
    for _ in range(REPEATS):
        took = timed(questions.judge.buttons[False].click, lambda: questions.shown and questions.shown.question)
        seconds.setdefault("Same or different: the next pair", []).append(took)
    audit = window.desk.go("audit")
    until(lambda: audit.doubts)
    for _ in range(REPEATS):
        for what, act in {"this is right": audit.keep.click, "rename": audit.fix.click}.items():
            seconds.setdefault(f"Audit: {what}", []).append(timed(act, lambda: audit.list.ids))
    window.close()
    window.wait_until_closed()
    return seconds
