"""The animal, herd and photo screens with 50,000 named sightings of 5,000 animals at 40 sites.

The rows are real and the pictures are stand-ins, so the background work on seeds is switched off.
"""

import os
import random
import shutil
import statistics
import time
from datetime import date, datetime, timedelta
from pathlib import Path

import piebald
from piebald.catalogue import reading
from piebald.catalogue.files import pictures
from piebald.workflows import details, review
from tests.benchmark.common import in_fresh_process
from tests.benchmark.window import _longest_stall, _open_window
from tests.helpers import cow_photo

_SIGHTINGS, _ANIMALS, _SITES = 50_000, 5_000, 40


def screens(folder):
    with piebald.Catalogue(folder / "large") as catalogue:
        piebald.enrol(catalogue, cow_photo(folder / "cow.jpg", 0, 0), name="first", study=False)
        _fill(catalogue)
    yield from in_fresh_process(_time, folder)
    shutil.rmtree(folder / "large")


def _fill(catalogue):
    chance, real = random.Random(0), pictures.crop_path(catalogue, reading.sighting(catalogue, 1).crop_key)
    details.add_field(catalogue, "Marks")
    with catalogue.transaction() as db:
        for number in range(2, _ANIMALS + 1):
            sex, mother = chance.choice(["female", "male"]), chance.randrange(1, number)
            db.execute("INSERT INTO individual (name, sex, mother_id) VALUES (?, ?, ?)", [f"T-{number}", sex, mother])
            marks = chance.choice(["scar", "torn ear", "short tail"])
            db.execute("INSERT INTO detail (individual_id, field_id, value) VALUES (?, 1, ?)", [number, marks])
        for number in range(2, _SIGHTINGS + 1):
            key, site = f"{number:032x}"[::-1], chance.randrange(_SITES)
            at = (datetime(2024, 1, 1) + timedelta(minutes=15 * number)).isoformat()
            db.execute(
                """INSERT INTO photo (hash, path, relative_path, width, height, taken_at, location, latitude, longitude)
                   VALUES (?, ?, '', 640, 480, ?, ?, ?, ?)""",
                [key, f"{number}.jpg", at, f"Site {site}", 26 + site // 8 / 100, 76 + site % 8 / 100],
            )
            db.execute("INSERT INTO encounter DEFAULT VALUES")
            db.execute(
                """INSERT INTO sighting (photo_id, encounter_id, individual_id, crop_key, side, status)
                   VALUES (?, ?, ?, ?, ?, 'confirmed')""",
                [number, number, number % _ANIMALS + 1, key, chance.choice(["left", "right"])],
            )
            Path(link := pictures.crop_path(catalogue, key)).parent.mkdir(exist_ok=True)
            os.link(real, link)


def _time(folder):
    from piebald_app.gui.jobs import Lane
    from piebald_app.gui.upkeep import Upkeep

    Upkeep.ask = lambda _self: None
    window = _open_window(Path(folder))
    _longest_stall(lambda: window.desk)
    workspace, desk, chance = window.workspace, window.desk, random.Random(0)

    def timed(act):
        """Until it is written, and the screen has read and drawn the result."""
        started = time.perf_counter()
        act()
        _longest_stall(lambda: not any(job.lane in (Lane.DECIDE, Lane.READ) for job in workspace.runner.jobs))
        window.repaint()
        seconds = time.perf_counter() - started
        _longest_stall(lambda: workspace.is_idle)
        return 1000 * seconds

    def move():
        workspace.decide(review.confirm, [chance.randrange(2, _SIGHTINGS)], f"T-{chance.choice([2, 3])}")

    def edit():
        workspace.decide(details.set_values, [2], {"Marks": f"scar {chance.random()}"})

    timed(lambda: None)
    narrow = piebald.Filter(since=date(2024, 6, 1), site="Site 7", words="female scar")
    rows = []
    for place in ("gallery", "herd", "photos", "animal"):
        row = {"screen": place, "open ms": timed(lambda p=place: desk.show_animal(2) if p == "animal" else desk.go(p))}
        for kind, wanted in (("filtered", narrow), ("unfiltered", piebald.Filter())):
            row[f"become {kind}"] = timed(lambda wanted=wanted: workspace.set_filter(wanted))
            steps = [timed(act) for act in (move, edit) * 5]
            row |= {f"decision {kind}, median": statistics.median(steps), f"slowest {kind}": max(steps)}
        rows.append({what: value if what == "screen" else round(value) for what, value in row.items()})
    window.close()
    window.wait_until_closed()
    return rows
