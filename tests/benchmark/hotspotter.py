"""HotSpotter, with its default pipeline and an environment of its own, beside Piebald."""

import json
import os
import shutil
import subprocess
import venv
from pathlib import Path

import piebald
from piebald.metrics import Outcome, open_set_scores
from piebald.workflows.identifying import HEADER
from tests.benchmark.common import RESULTS, scores
from tests.fitting.held_out import held_out
from tests.photo_sets import folder_of, table_of

ENVIRONMENT = RESULTS / "hotspotter-environment"


def hotspotter_on(name, folder):
    python = ENVIRONMENT / "bin" / "python"
    if not (ENVIRONMENT / "bin" / "ibeis").exists():
        venv.create(ENVIRONMENT, with_pip=True)
        subprocess.check_call([python, "-m", "pip", "install", "ibeis[headless]==2.6.0"])
    if not (folder / "found.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        script = [python, "-I", Path(__file__).with_name("hotspotter_run.py"), folder_of(name), folder]
        with (folder / "log.txt").open("w") as log:
            subprocess.check_call(script, stdout=log, stderr=log, env=os.environ | {"HOME": str(folder)})
    return json.loads((folder / "found.json").read_text())


def beside_hotspotter(folder):
    """CPU time is of the whole set, seeds and queries, from an empty cache."""
    for name in ("zebras", "tigers"):
        theirs = hotspotter_on(name, folder / name)
        outcomes = [
            Outcome(row["identity"], row["enrolled"] == "yes", tuple(n for n, _ in found), found[0][1] if found else 0)
            for row, found in zip(table_of(name, "answers"), theirs["found"], strict=True)
        ]
        best = max((open_set_scores(outcomes, each.confidence) for each in outcomes), key=lambda each: each["score"])
        yield line(name, "HotSpotter", best["top1"], best["score"], theirs["seconds"])
        shutil.rmtree(folder / "catalogue", ignore_errors=True)
        with held_out(name), piebald.Catalogue(folder / "catalogue") as catalogue:
            started = sum(os.times()[:4])
            piebald.enrol(catalogue, folder_of(name) / "database.csv")
            results = piebald.identify(catalogue, folder_of(name) / "queries.csv")
            seconds = sum(os.times()[:4]) - started
        ours = scores(name, [dict(zip(HEADER, each.row(), strict=True)) for each in results])
        yield line(name, "Piebald", ours["top1"], ours["score at best threshold"], seconds)


def line(name, tool, top1, score, seconds):
    return {"set": name, "tool": tool, "top-1": top1, "score at best threshold": score, "CPU seconds": round(seconds)}
