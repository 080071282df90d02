"""Does the window stay responsive? A stall is the longest gap between the ticks of a 2 ms timer.

On a busy machine only the processor's figure means much: a gap, less any time in which this process did not run.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

import piebald
from piebald import home
from piebald.catalogue import reading
from piebald.catalogue.files import pictures
from tests.benchmark.common import enrolled, in_fresh_process, unseen


def responsiveness(folder):
    from tests.benchmark import filler  # It loads torch, which the process that is timed must start without.

    with enrolled("cows") as small:
        shutil.copytree(small.folder, folder / "large")
    with piebald.Catalogue(folder / "large") as catalogue:
        filler.add_rows(catalogue, 50_000, seeds=False)
    started = time.time()
    subprocess.run([sys.executable, "-c", "import os, torch, timm, kornia; os._exit(0)"], check=True)
    yield {"what": "import torch, timm, kornia", "ms": round(1000 * (time.time() - started)), "processor ms": ""}
    for what, (clock, processor) in in_fresh_process(_measure, folder, time.time()).items():
        yield {"what": what, "ms": round(1000 * clock), "processor ms": round(1000 * processor)}
    shutil.rmtree(folder / "large")


def decisions(folder):
    """From a decision until it is written and the screen has read and drawn the result, with 50,000 photos waiting."""
    with enrolled("cows") as small:
        shutil.copytree(small.folder, folder / "large")
    with piebald.Catalogue(folder / "large") as catalogue:
        _add_waiting(catalogue, 50_000)
    yield from in_fresh_process(_time_decisions, folder)
    shutil.rmtree(folder / "large")


def _add_waiting(catalogue, total):
    """Dated photos, each with a suggestion of ten candidates and a line of history. Crops are links to real ones."""
    seeds = reading.seeds(catalogue)
    animals = list({each.individual_id: each for each in seeds}.values())
    start = datetime.now() - timedelta(minutes=5 * total)
    with catalogue.transaction() as db:
        for number in range(total):
            key, when = f"{number:032x}"[::-1], (start + timedelta(minutes=5 * number)).isoformat(timespec="seconds")
            photo = db.execute(
                "INSERT INTO photo (hash, path, relative_path, width, height, taken_at) VALUES (?, ?, '', 640, 480, ?)",
                [key, f"{number}.jpg", when],
            ).lastrowid
            encounter = db.execute("INSERT INTO encounter DEFAULT VALUES").lastrowid
            sighting = db.execute(
                "INSERT INTO sighting (photo_id, encounter_id, crop_key, status) VALUES (?, ?, ?, 'pending')",
                [photo, encounter, key],
            ).lastrowid
            ranked = [animals[(number + rank) % len(animals)] for rank in range(10)]
            shares = [("sift", 0.5), ("embedding", 0.5)]
            candidates = [(a.id, 0.97 / (1 + 99 * n), 0, shares, a.individual_id) for n, a in enumerate(ranked)]
            packed = {"candidates": candidates, "p_new": 0.01, "verdict": "known", "question": None}
            db.execute("INSERT INTO suggestion VALUES (?, ?, ?, '', 0)", [sighting, key, json.dumps(packed)])
            line = db.execute(
                "INSERT INTO history (at, who, action, summary, uid) VALUES (?, 'Filler', 'side', 'Set a side', ?)",
                [when, key],
            ).lastrowid
            db.execute(
                "INSERT INTO change (history_id, kind, row_id, before, after) VALUES (?, 'sighting', ?, ?, ?)",
                [line, sighting, '{"side": "left"}', '{"side": ""}'],
            )
            Path(pictures.crop_path(catalogue, key)).parent.mkdir(exist_ok=True)
            os.link(pictures.crop_path(catalogue, ranked[0].crop_key), pictures.crop_path(catalogue, key))


def _time_decisions(folder):
    from piebald.workflows import review
    from piebald_app.gui.jobs import Lane

    window = _open_window(Path(folder))
    _longest_stall(lambda: window.workspace and window.workspace.waiting)
    workspace, desk = window.workspace, window.desk

    def is_shown():
        return not any(job.lane in (Lane.DECIDE, Lane.READ) for job in workspace.runner.jobs)

    def decide_on(place):
        """Milliseconds by the clock and of the processor, for each of five decisions."""
        desk.show_animal(1) if place == "animal" else desk.go(place)
        for _ in range(5):
            pause_ends = time.time() + 0.5  # Long enough for the background work to take up the last one.
            _longest_stall(lambda end=pause_ends: time.time() > end and is_shown())
            (item,), name = review.queue(workspace.catalogue, 1), reading.names(workspace.catalogue)[0]
            started = _clocks()
            if place == "identify":
                desk.current.accept.click()
            else:
                workspace.decide(review.confirm, item.ids, name)
            _longest_stall(is_shown)
            window.repaint()
            yield round(1000 * (time.perf_counter() - started[0])), round(1000 * (time.process_time() - started[1]))

    rows = {place: {"screen": place} for place in [*desk.offered, "animal"]}
    _longest_stall(lambda: workspace.replay is not None)
    resume = threading.Event()
    workspace.work("Pausing the background work", lambda _job: resume.wait())
    for place, row in rows.items():
        clock, processor = zip(*decide_on(place), strict=True)
        row |= {"median ms": median(clock), "slowest ms": max(clock), "processor ms": median(processor)}
    resume.set()
    for place, row in rows.items():
        row["median ms while the queue is identified again"] = median(clock for clock, _ in decide_on(place))
    window.close()
    window.wait_until_closed()
    return list(rows.values())


def _open_window(folder):
    if not os.environ.get("DISPLAY") and sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtWidgets import QApplication

    from piebald_app.gui.application import MainWindow, prepare

    home.user_settings = lambda: {"person": "Benchmark"}
    home.remember = lambda **_settings: None
    prepare(QApplication([]))
    window = MainWindow()
    window.resize(1366, 768)
    window.show()
    window.open_catalogue(folder / "large")

    return window


def _clocks():
    return time.perf_counter(), time.process_time()


def _longest_stall(until, each_tick=lambda: None):
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer, ticks = (
        QEventLoop(),
        QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer),
        [_clocks()],
    )

    def tick():
        ticks.append(_clocks())
        each_tick()
        if until():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    clock, processor = np.diff(ticks, axis=0).T
    return clock.max().item(), np.minimum(clock, processor).max().item()


def _measure(folder, launched):
    assert "torch" not in sys.modules
    folder = Path(folder)
    window = _open_window(folder)

    def idle():
        return window.workspace.is_idle

    _longest_stall(lambda: window.desk and window.desk.current.standing)
    times = {"window visible, with Home read from 50,000 photos": (time.time() - float(launched), time.process_time())}
    times["longest stall while the engine loads (once per start)"] = _longest_stall(idle)
    workspace = window.workspace

    photos = window.desk.go("photos")
    opening = _longest_stall(idle)
    bar, end = photos.tiles.verticalScrollBar(), time.time() + 5
    scrolling = _longest_stall(lambda: time.time() > end, lambda: bar.setValue((bar.value() + 1500) % bar.maximum()))
    times["longest stall opening and scrolling 50,000 photos"] = np.maximum(opening, scrolling).tolist()

    window.desk.go("gallery")
    seeds = unseen("cow-faces", folder, 24, "seed")
    workspace.work("Enrolling", lambda job: piebald.enrol(workspace.catalogue, seeds, name="new", progress=job))
    times["longest stall while enrolling"] = _longest_stall(idle)

    review = window.desk.go("identify")
    workspace.identify(unseen("cows", folder, 30, "query"))
    times["longest stall while identifying"] = _longest_stall(idle)

    steps = []
    for _ in range(8):
        started = _clocks()
        review.skip.click()
        review.repaint()
        steps.append(np.subtract(_clocks(), started))
        assert review.panel.view.shown is not None
        _longest_stall(idle)
    times["next item, evidence drawn (slowest of 8)"] = np.max(steps, axis=0).tolist()
    window.close()
    window.wait_until_closed()
    return times


def sides(folder):
    """Two tiger flanks under one name stand for an animal's two sides. Half of each flank's photos have their side."""
    from piebald.workflows import annotating, herd
    from piebald.workflows.sides import suggest_sides

    with enrolled("tigers") as tigers:
        shutil.copytree(tigers.folder, folder / "tigers")
    with piebald.Catalogue(folder / "tigers") as catalogue:
        flanks = [reading.sightings_of(catalogue, each.id) for each in reading.individuals(catalogue)]
        truths = {"its side is known": {}, "only the other side is known": {}}
        for number, (left, right) in enumerate(zip(flanks[::2], flanks[1::2], strict=False)):
            herd.merge(catalogue, right[0].individual_id, left[0].individual_id)
            for photos, side, is_known in ((left, "left", True), (right, "right", number % 2)):
                ids = [each.id for each in photos]
                if is_known:
                    annotating.set_side(catalogue, ids[:2], side)
                case = "its side is known" if is_known else "only the other side is known"
                truths[case] |= dict.fromkeys(ids[2:] if is_known else ids, side)
        for case, truth in truths.items():
            found = suggest_sides(catalogue, list(truth))
            right = sum(truth[each.id] == side for each, side in found.items())
            yield {"case": case, "photos": len(truth), "right": right, "wrong": len(found) - right}
    shutil.rmtree(folder / "tigers")
