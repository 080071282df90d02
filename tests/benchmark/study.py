"""How soon the Study screen shows 50,000 confirmed sightings. The photos are rows only, and no model is loaded."""

import json
import os
import random
import shutil
import time
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import piebald
from piebald.catalogue.places.positions import Position
from piebald.catalogue.places.sites import Period
from piebald.workflows import sites
from tests.benchmark.common import in_fresh_process

SIGHTINGS, ANIMALS, SITES, DAYS = 50_000, 2_000, 100, 730


def opening(folder):
    timed = {}
    for kind in ("site folders", "GPS only"):
        with piebald.Catalogue(folder / "large") as catalogue:
            _fill(catalogue, named=kind == "site folders")
        timed[kind] = in_fresh_process(_measure, folder)
        shutil.rmtree(folder / "large")
    for what in timed["site folders"]:
        yield {"what": what} | {
            f"{kind}: {clock} ms": round(1000 * each)
            for kind, seconds in timed.items()
            for clock, each in zip(("wall", "CPU"), seconds[what], strict=True)
        }


def _fill(catalogue, *, named):
    """Parties of four keep near a home site. A fifth of the animals are known from one side only."""
    chance, start = random.Random(0), datetime(2023, 1, 1)
    places = [Position(0.02 * (each // 10), 36 + 0.02 * (each % 10)) for each in range(SITES)]
    for number, position in enumerate(places if named else ()):
        sites.add_site(catalogue, f"Station {number}", position, [Period("2023-01-01", "2024-12-30")])
    with catalogue.transaction() as db:
        db.executemany("INSERT INTO individual (name) VALUES (?)", ([f"T-{each}"] for each in range(ANIMALS)))
        for number in range(SIGHTINGS):
            if number % 4 == 0:
                first, met = chance.randrange(ANIMALS), start + timedelta(minutes=chance.randrange(DAYS * 1440 - 9))
                site = (first * SITES // ANIMALS + chance.choice((0, 0, 1, -1, 10, -10))) % SITES
            animal, key = (first + number % 4) % ANIMALS, f"{number:032x}"
            fix = [degrees + chance.uniform(-2e-4, 2e-4) for degrees in places[site]]
            place = [f"Station {site}", None, None] if named else ["", *fix]
            photo = db.execute(
                "INSERT INTO photo (hash, path, relative_path, width, height, taken_at, location, latitude, longitude) "
                "VALUES (?, ?, '', 640, 480, ?, ?, ?, ?)",
                [key, f"{number}.jpg", (met + timedelta(minutes=number % 4)).isoformat(), *place],
            ).lastrowid
            encounter = db.execute("INSERT INTO encounter DEFAULT VALUES").lastrowid
            side = ("left", "right")[animal % 2 if animal % 10 < 2 else chance.randrange(2)]
            db.execute(
                "INSERT INTO sighting (photo_id, encounter_id, individual_id, crop_key, status, side) "
                "VALUES (?, ?, ?, ?, 'confirmed', ?)",
                [photo, encounter, animal + 1, key, side],
            )


def _measure(folder):
    """Each time runs from the click until the chart is on screen. The first is the first in this process."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["PIEBALD_HOME"] = f"{folder}/home"
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from piebald import home
    from piebald_app.gui import upkeep, warm_up
    from piebald_app.gui.application import prepare
    from piebald_app.gui.main_window import MainWindow

    def until(condition):
        loop, timer = QEventLoop(), QTimer(interval=5)
        timer.timeout.connect(lambda: condition() and loop.quit())
        timer.start()
        loop.exec()

    def time_until_drawn(act):
        until(lambda: window.workspace and window.workspace.is_idle)
        before, started = getattr(getattr(window.desk.current, "chart", None), "drawing", None), time.perf_counter()
        used = time.process_time()
        act()
        until(lambda: window.desk.current.chart.drawing not in (None, before))
        window.repaint()
        return time.perf_counter() - started, time.process_time() - used

    home.remember(person="Benchmark")
    prepare(QApplication([]))
    patch.object(upkeep.Upkeep, "ask", lambda _self: None).start()
    warm_up.import_charts()  # As the window does in the background, when a catalogue opens.
    window = MainWindow()
    window.resize(1366, 738)
    window.show()
    window.open_catalogue(Path(folder, "large"))
    seconds = {"open Study": time_until_drawn(lambda: window.desk.go("study"))}
    screen = window.desk.current
    assert f"{SIGHTINGS:,} confirmed" in screen.account.text()
    for tab in range(1, screen.tabs.count() - 1):  # Population gives no chart for animals of mixed sides.
        seconds[screen.tabs.tabText(tab)] = time_until_drawn(lambda tab=tab: screen.tabs.setCurrentIndex(tab))
    time_until_drawn(lambda: screen.tabs.setCurrentIndex(0))
    seconds["filter to one side"] = time_until_drawn(lambda: window.workspace.set_filter(piebald.Filter(side="left")))
    print(json.dumps(seconds), flush=True)
    os._exit(0)
