"""Today's code beside the first release, in wall time, on photos that neither has seen. Linux only."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from tests.photo_sets import folder_of, table_of

RELEASE = "eee34bf"
ROOT = Path(__file__).resolve().parents[2]
SETS = ("tigers", "cow-faces", "whales")
BALANCED_PHOTOS = 32
GROUPED_PHOTOS = 2000


def sources(folder):
    (folder / "source").mkdir(exist_ok=True)
    packed = subprocess.check_output(["git", "archive", RELEASE, "core"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder / "source"], input=packed, check=True)
    return {"release": folder / "source" / "core", "now": ROOT / "core"}


def timed(source, cores, catalogue, table, *steps):
    script = [sys.executable, "-P", Path(__file__).with_name("timed.py"), ",".join(map(str, cores)), catalogue, table]
    said = subprocess.check_output([*script, *steps], env=os.environ | {"PYTHONPATH": str(source)})
    return json.loads(said.splitlines()[-1])


def step(preset, name, rows, folder):
    """Copies with a few bytes added, so that nothing about them is in a cache."""
    photos = folder / f"photos-{time.time_ns()}"
    photos.mkdir()
    for place, row in enumerate(rows):
        (photos / f"{place:04}.jpg").write_bytes((folder_of(name) / row["path"]).read_bytes() + photos.name.encode())
    return f"{preset}={photos}"


def known(name):
    return [each for each in table_of(name, "answers") if each["enrolled"] == "yes"]


def beside_the_release(folder):
    """On one core. Enrolling is of the set's whole database, from starting Python to the first answer."""
    source_of, core = sources(folder), sorted(os.sched_getaffinity(0))[:1]
    for name in SETS:
        rows, took = known(name), {}
        parts = ("balanced", rows[-1:]), ("balanced", rows[:BALANCED_PHOTOS]), ("fast", rows[-1:]), ("fast", rows)
        row = {"set": name, "seeds": len(table_of(name, "database"))}
        for version, source in source_of.items():
            shutil.rmtree(catalogue := folder / f"{name}-{version}", ignore_errors=True)
            steps = [step(preset, name, photos, folder) for preset, photos in parts]
            enrolled, balanced, _, fast = timed(source, core, catalogue, folder_of(name) / "database.csv", *steps)
            took[version] = {
                "s to enrol": enrolled["seconds"],
                "ms, balanced": 1000 * balanced["seconds"] / BALANCED_PHOTOS,
                "ms, fast": 1000 * fast["seconds"] / len(rows),
            }
            row[f"fast top-1, {version}"] = np.mean(np.array(fast["first"]) == [each["identity"] for each in rows])
        for what, before in took["release"].items():
            row[what] = f"{before:.0f} to {took['now'][what]:.0f}, {before / took['now'][what]:.2f}×"
        yield row


def grouping(folder):
    """Every whale that was seen again, among others, in a random order and on one core. The release takes an hour."""
    rows = table_of("whales-2000", "database") + table_of("whales-2000", "answers")
    seen = Counter(each["identity"] for each in rows)
    rows = sorted(rows, key=lambda each: -seen[each["identity"]])[:GROUPED_PHOTOS]
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]
    for version, source in sources(folder).items():
        if not (kept := folder / f"{version}.json").exists():
            core, photos = sorted(os.sched_getaffinity(0))[:1], step("group", "whales-2000", rows, folder)
            kept.write_text(json.dumps(timed(source, core, folder / version, "", photos)[0]))
        done = json.loads(kept.read_text())
        yield {
            "version": version,
            "seconds": round(done["seconds"]),
            "adjusted Rand index": adjusted_rand_score([each["identity"] for each in rows], done["first"]),
            "peak GB": done["peak GB"],
        }


def cores(folder):
    """Two processes that share nothing show what two of this computer's cores can give at best."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    rows, source = known("tigers"), ROOT / "core"
    table = folder / "seeds.csv"
    with table.open("w", newline="") as file:
        seeds = ((folder_of("tigers") / row["path"], row["identity"]) for row in table_of("tigers", "database")[:80])
        csv.writer(file).writerows([("path", "identity"), *seeds])
    timed(source, [first, second], folder / "catalogue", table)
    shutil.copytree(folder / "catalogue", folder / "copy", dirs_exist_ok=True)
    for preset, photos in (("balanced", rows[:48]), ("fast", rows)):

        def run(on, catalogue="catalogue", preset=preset, photos=photos):
            steps = step(preset, "tigers", rows[-4:], folder), step(preset, "tigers", photos, folder)
            return timed(source, on, folder / catalogue, "", *steps)[1]

        one, two = run([first]), run([first, second])
        with ThreadPoolExecutor(2) as pool:
            apart = list(pool.map(run, ([first], [second]), ("catalogue", "copy")))
        yield {
            "preset": preset,
            "two cores against one": one["seconds"] / two["seconds"],
            "two processes against one": sum(one["seconds"] / each["seconds"] for each in apart),
            "ms a photo in the calling thread": 1000 * one["in the calling thread"] / len(photos),
            "as a share": one["in the calling thread"] / one["seconds"],
        }
