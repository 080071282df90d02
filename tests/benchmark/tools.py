"""The audit, and the honesty of `evaluate`."""

import shutil
import time
from dataclasses import replace

import numpy as np

import piebald
from piebald.exchange.source import Source
from piebald.exchange.sources import read_sources
from tests.benchmark import planting
from tests.benchmark.accuracy import results_of
from tests.benchmark.common import PHOTOS, RESULTS, enrolled, scores


def audit(folder, sets=("tigers", "cow-faces"), draws=range(3)):
    """Five mislabels, five split animals and five lumped pairs at once."""
    for name in sets:
        entries = read_sources(PHOTOS / name / "database.csv").entries
        places = {str(each.path): place for place, each in enumerate(entries)}
        for draw in draws:
            names, faults = planting.planted([each.identity for each in entries], draw)
            with piebald.Catalogue(_with_features_of(name, folder / f"{name}-{draw}")) as catalogue:
                wrong = [replace(each, identity=n) for each, n in zip(entries, names, strict=True)]
                piebald.enrol(catalogue, Source("planted", wrong), study=False)
                doubts = piebald.audit(catalogue)
                started = time.perf_counter()
                piebald.audit(catalogue)
                again = time.perf_counter() - started
            shutil.rmtree(catalogue.folder)
            rows = [(d.kind, places[d.sighting.photo.path], d.sighting.name, d.suggested) for d in doubts]
            found = planting.found_first(faults, rows)
            yield {
                "set": name,
                "draw": draw,
                **found,
                "of 15, in the first 20 rows": sum(found.values()),
                "again, s": again,
            }


def _with_features_of(name, folder):
    (folder / "cache").mkdir(parents=True, exist_ok=True)
    enrolled(name).close()
    shutil.copy(RESULTS / "catalogues" / name / "cache" / "features.sqlite", folder / "cache")
    return folder


def mislabels(folder):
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
        with piebald.Catalogue(_with_features_of("cows", folder / str(draw))) as catalogue:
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
