"""Grouping, the audit, and the honesty of `evaluate`."""

import shutil
from dataclasses import replace

import numpy as np
from sklearn.metrics import adjusted_rand_score

import piebald
from piebald.exchange.source import Source
from piebald.exchange.sources import read_sources
from tests.benchmark.accuracy import results_of
from tests.benchmark.common import PHOTOS, RESULTS, enrolled, rows_of, scores


def group(_folder):
    for name in ("cows", "cow-faces"):
        truth = {
            row["path"]: row["identity"]
            for table in ("database.csv", "answers.csv")
            for row in rows_of(PHOTOS / name / table)
        }
        grouped = piebald.group([PHOTOS / name / path for path in truth])
        yield {
            "set": name,
            "adjusted Rand index": adjusted_rand_score(list(truth.values()), [each.group for each in grouped]),
        }


def audit(folder):
    """5% of the seeds of `cows` get another cow's name; three draws."""
    entries = read_sources(PHOTOS / "cows" / "database.csv").entries
    names = sorted({each.identity for each in entries})
    for draw in range(3):
        random = np.random.default_rng(draw)
        wrong = {
            entries[place].path for place in random.choice(len(entries), round(0.05 * len(entries)), replace=False)
        }
        labelled = [
            replace(e, identity=str(random.choice([n for n in names if n != e.identity]))) if e.path in wrong else e
            for e in entries
        ]
        (folder / str(draw) / "cache").mkdir(parents=True, exist_ok=True)
        enrolled("cows").close()
        shutil.copy(RESULTS / "catalogues/cows/cache/features.sqlite", folder / str(draw) / "cache")
        with piebald.Catalogue(folder / str(draw)) as catalogue:
            piebald.enrol(catalogue, Source("mislabelled", labelled), study=False)
            first = piebald.audit(catalogue)[: len(entries) // 10]
        found = {str(path) for path in wrong} & {each.sighting.photo.path for each in first}
        yield {"draw": draw, "wrong names": len(wrong), f"found in the first {len(entries) // 10} rows": len(found)}


def estimate(folder):
    with enrolled("cow-faces") as catalogue:
        estimated = piebald.evaluate(catalogue, folder).metrics["top1"]
    yield {
        "top-1 estimated from the database": estimated,
        "top-1 of the queries": scores("cow-faces", results_of("cow-faces", "balanced"))["top1"],
    }
