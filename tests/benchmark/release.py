"""Today's code beside the last release, on photos that neither has seen. Linux only."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from piebald.workflows.examining import WORKER_PROCESSES_FROM
from tests.photo_sets import folder_of, table_of

RELEASE = "654d26d"
ROOT = Path(__file__).resolve().parents[2]
SETS = ("tigers", "cow-faces", "whales")
BALANCED_PHOTOS = 32
GROUPED_PHOTOS = 2000
SAMPLES_A_SECOND = 500
JOBS = (("balanced", 40), ("balanced", 400), ("fast", 100), ("fast", 1000))
WARM_UP = 12


def sources(folder):
    (folder / "source").mkdir(exist_ok=True)
    packed = subprocess.check_output(["git", "archive", RELEASE, "core"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder / "source"], input=packed, check=True)
    (folder / "source" / "core" / "pi_heif.py").write_text("from pillow_heif import *\n")  # Which the release imports.
    return {"release": folder / "source" / "core", "now": ROOT / "core"}


def timed(source, cores, catalogue, table, *steps, under=()):
    script = [sys.executable, "-P", Path(__file__).with_name("timed.py"), ",".join(map(str, cores)), catalogue, table]
    said = subprocess.check_output([*under, *script, *steps], env=os.environ | {"PYTHONPATH": str(source)})
    return next(json.loads(line) for line in said.splitlines() if line.startswith(b"["))


def step(preset, name, rows, folder):
    """Copies with a few bytes added, so that nothing about them is in a cache."""
    photos = folder / f"photos-{time.time_ns()}"
    photos.mkdir()
    for place, row in enumerate(rows):
        (photos / f"{place:04}.jpg").write_bytes(
            (folder_of(name) / row["path"]).read_bytes() + f"{photos.name} {place}".encode()
        )
    return f"{preset}={photos}"


def known(name):
    return [each for each in table_of(name, "answers") if each["enrolled"] == "yes"]


def beside_the_release(folder):
    """CPU time, on one core. Enrolling is of the set's whole database, from starting Python to the first answer."""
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
                "s to enrol": enrolled["CPU seconds"],
                "ms, balanced": 1000 * balanced["CPU seconds"] / BALANCED_PHOTOS,
                "ms, fast": 1000 * fast["CPU seconds"] / len(rows),
            }
            row[f"fast top-1, {version}"] = np.mean(np.array(fast["first"]) == [each["identity"] for each in rows])
        for what, before in took["release"].items():
            row[what] = f"{before:.0f} to {took['now'][what]:.0f}, {took['now'][what] / before:.2f} times as long"
        yield row


def grouping(folder):
    """Every whale that was seen again, among others, in a random order and on one core. Fewer show how memory grows."""
    rows = table_of("whales-2000", "database") + table_of("whales-2000", "answers")
    seen = Counter(each["identity"] for each in rows)
    rows = sorted(rows, key=lambda each: -seen[each["identity"]])[:GROUPED_PHOTOS]
    rows = [rows[place] for place in np.random.default_rng(0).permutation(len(rows))]
    source_of = sources(folder)
    for version, share in (("now", 0.6), ("now", 1), ("release", 1)):
        some = rows[: round(share * len(rows))]
        if not (kept := folder / f"{version}-{len(some)}.json").exists():
            core, photos = sorted(os.sched_getaffinity(0))[:1], step("group", "whales-2000", some, folder)
            kept.write_text(json.dumps(timed(source_of[version], core, folder / version, "", photos)[0]))
        done = json.loads(kept.read_text())
        yield {
            "version": version,
            "photos": len(some),
            "seconds": round(done["seconds"]),
            "adjusted Rand index": adjusted_rand_score([each["identity"] for each in some], done["first"]),
            "peak GB": done["peak GB"],
        }


def cores(folder):
    """Short jobs run in threads, and long ones get a helper process, whose start is counted."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    rows, source = known("tigers"), ROOT / "core"
    table = folder / "seeds.csv"
    with table.open("w", newline="") as file:
        seeds = ((folder_of("tigers") / row["path"], row["identity"]) for row in table_of("tigers", "database")[:80])
        csv.writer(file).writerows([("path", "identity"), *seeds])
    timed(source, [first, second], folder / "catalogue", table)
    for preset, count in JOBS:

        def run(on, count, preset=preset, under=()):
            steps = (step(preset, "tigers", each, folder) for each in (rows[-WARM_UP:], islice(cycle(rows), count)))
            return timed(source, on, folder / "catalogue", "", *steps, under=under)[1]["seconds"]

        one, two = run([first], count), run([first, second], count)
        is_helped = count >= WORKER_PROCESSES_FROM
        on, some = ([first, second], WORKER_PROCESSES_FROM) if is_helped else ([first], count)
        locked = seconds_locked(run, on, some, is_helped, folder) - seconds_locked(run, on, 1, is_helped, folder)
        yield {
            "preset": preset,
            "photos": count,
            "ms a photo on one core": 1000 * one / count,
            "two cores against one": one / two,
            "ms a photo on one thread": 1000 * locked / (some - 1),
        }


def seconds_locked(run, on, count, is_helped, folder):
    """What only one thread can do at a time, on any device: all that holds the interpreter lock, by py-spy's samples,
    but for the examining that each helper does under a lock of its own.
    """
    spy = [Path(sys.executable).with_name("py-spy"), "record", "--gil", "--nonblocking", "--format", "raw"]
    run(on, count, under=[*spy, "--rate", str(SAMPLES_A_SECOND), "--output", folder / "stacks.txt", "--"])
    stacks = (line.rsplit(maxsplit=1) for line in (folder / "stacks.txt").read_text().splitlines())
    left_out = ("importlib", "Examiner.__call__") if is_helped else ("importlib",)
    return sum(int(each[-1]) for each in stacks if not any(part in each[0] for part in left_out)) / SAMPLES_A_SECOND
