import csv
import json
import subprocess
import sys
import time
from pathlib import Path

import piebald
from piebald.metrics import Outcome, open_set_scores
from tests.photo_sets import PHOTOS

RESULTS = Path(__file__).resolve().parents[2] / "benchmark-results"
SETS = ("cows", "tigers", "cow-faces")
__all__ = ["PHOTOS", "RESULTS", "SETS"]


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def enrolled(name):
    """One catalogue per set, shared by the parts."""
    folder = RESULTS / "catalogues" / name
    if not (folder / "cache" / "calibration.npz").exists():
        with piebald.Catalogue(folder) as catalogue:
            piebald.enrol(catalogue, PHOTOS / name / "database.csv")
    return piebald.Catalogue(folder, read_only=True)


def unseen(name, folder, count, salt):
    """Query photos with a few bytes added, so that nothing about them is in the cache."""
    paths = []
    for place, row in enumerate(rows_of(PHOTOS / name / "queries.csv")[:count]):
        paths.append(folder / f"{name}-{salt}-{place}.jpg")
        paths[-1].write_bytes((PHOTOS / name / row["path"]).read_bytes() + f"{salt}{time.time()}".encode())
    return paths


def scores(name, rows):
    """`rows` are those of a results.csv, in the order of the set's answers."""
    answers = rows_of(PHOTOS / name / "answers.csv")

    def outcomes(confidence):
        return [
            Outcome(
                a["identity"], a["enrolled"] == "yes", tuple(r[f"candidate_{k}"] for k in range(1, 6)), confidence(r)
            )
            for a, r in zip(answers, rows, strict=True)
        ]

    stated = outcomes(lambda row: float(row["confidence"]))
    decided = open_set_scores(outcomes(lambda row: float(row["identity"] != piebald.NEW_INDIVIDUAL)), 0.5)
    return {
        "top1": decided["top1"],
        "top5": decided["top5"],
        "score": decided["score"],
        "score at best threshold": max(open_set_scores(stated, each.confidence)["score"] for each in stated),
        "calibration error": open_set_scores(stated, 0.5)["calibration_error"],
    }


def in_fresh_process(function, *arguments):
    """For peak memory and start-up, which an earlier part would spoil."""
    code = f"import json, sys, {function.__module__} as m; print(json.dumps(m.{function.__name__}(*sys.argv[1:])))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)]).splitlines()[-1])


def peak_gigabytes():
    """Linux's high-water mark for this process alone; getrusage would include the parent's."""
    line = next(each for each in Path("/proc/self/status").read_text().splitlines() if each.startswith("VmHWM"))
    return int(line.split()[1]) * 1024 / 1e9
