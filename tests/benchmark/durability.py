"""Kills, and a long run of the state machine. Neither needs a model."""

import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import piebald
import piebald.workflows.enrolling
from piebald.catalogue import reading
from piebald.catalogue.files import crops
from piebald.catalogue.storage import backups
from piebald.catalogue.storage.store import restore_backup
from tests.catalogue.colleagues import Colleagues
from tests.catalogue.machine import Machine, check_rules
from tests.helpers import tiny_photo, write_table


def kills_and_mixed_steps(folder, kills=40, runs=30, steps=100):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        yield from _kills(Path(scratch), kills)
        done = sum((Machine(Path(scratch, str(seed)), 100 + seed).run(steps) for seed in range(runs)), Counter())
        ends = [Colleagues(Path(scratch, f"lists {seed}"), 100 + seed, 2 + seed % 2).run(30) for seed in range(runs)]
    yield {"trial": "mixed steps", "tries": runs * steps, "stopped": done["refused"], "lost": 0}
    claims, conflicts = map(sum, zip(*ends, strict=True))
    yield {"trial": "corrections to one list", "tries": claims, "stopped": conflicts, "lost": 0}


def _kills(folder, kills):
    def table(name, numbers, unnamed=0):
        rows = [(tiny_photo(folder / "in" / f"{n}.png", n), f"cow {n % 7}" * (n % 3 >= unnamed)) for n in numbers]
        return write_table(folder / f"{name}.csv", "path identity", *rows)

    def enrol(place, source, **options):
        with piebald.Catalogue(place) as catalogue:
            piebald.enrol(catalogue, source, study=False, **options)

    def merge():
        with piebald.Catalogue(work) as catalogue:
            piebald.merge_catalogue(catalogue, folder / "theirs")

    def export():
        with piebald.Catalogue(work, read_only=True) as catalogue:
            for kind in ("wildbook", "folders", "archive"):
                piebald.export(catalogue, kind, work / "out" / kind)

    start, work, chance = folder / "start", folder / "work", random.Random(0)
    named, mixed = table("named", range(12, 48)), table("mixed", range(12, 48), 1)
    enrol(start, table("first", range(6)))
    enrol(start, table("second", range(6, 12)))
    enrol(folder / "theirs", named)
    before, backup = _held(start), backups.list_backups(start)[0]
    jobs = {
        "enrol": lambda: enrol(work, named),
        "import": lambda: enrol(work, mixed, queue_unnamed=True),
        "merge": merge,
        "export": export,
        "restore": lambda: restore_backup(work, backup),
    }
    for name, job in jobs.items():
        seconds = []
        for _ in range(2):
            _fresh(start, work)
            began = time.monotonic()
            job()
            seconds.append(time.monotonic() - began)
        after, killed, tries, lost = _held(work), 0, 0, 0
        while killed < kills:
            _fresh(start, work)
            killed += _run_and_kill(job, chance.uniform(0, min(seconds)))
            tries += 1
            is_whole = before & after <= _held(work) <= before | after
            job()
            is_done = _held(work) == after and not list(work.glob("out/.*"))
            if name == "restore":  # What it took away must be in a backup.
                restore_backup(work, [each for each in backups.list_backups(work) if "before" in each.name][-1])
                is_done &= _held(work) == before
            lost += not (is_whole and is_done)
        yield {"trial": f"kill {name}", "tries": tries, "stopped": killed, "lost": lost}


def _fresh(start, work):
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(start, work)


def _run_and_kill(job, delay):
    if (child := os.fork()) == 0:
        try:
            job()
        finally:
            os._exit(0)
    time.sleep(delay)
    os.kill(child, signal.SIGKILL)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def _held(folder):
    with piebald.Catalogue(folder) as catalogue:
        assert catalogue.value("PRAGMA integrity_check") == "ok"
        check_rules(catalogue)
        return {(s.crop_key, s.name) for s in reading.sightings(catalogue) if crops.stored(catalogue, s.crop_key)}
