"""Grouping, the audit, whole scenes, and the honesty of `evaluate`."""

import shutil
from dataclasses import replace

import numpy as np
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import piebald
from piebald.exchange.source import Source
from piebald.exchange.sources import read_sources
from piebald.photos.box import Box
from piebald.photos.entry import Entry
from tests.benchmark.accuracy import known_queries, results_of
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


def scenes(folder):
    """Each known query is pasted into a 1600 × 1200 field. The detector, being slow, sees the first 20."""
    for name in ("cows", "cow-faces"):
        random, known, entries = np.random.default_rng(0), known_queries(name), []
        for place, row in enumerate(known):
            crop = Image.open(PHOTOS / name / row["path"])
            field = Image.fromarray(random.normal((95, 120, 70), 14, (30, 40, 3)).astype(np.uint8)).resize((1600, 1200))
            corner = int(random.integers(1600 - crop.width)), int(random.integers(1200 - crop.height))
            field.paste(crop, corner)
            field.save(path := folder / f"{name}-{place}.jpg", quality=92)
            entries.append(Entry(path, str(path), box=Box(*corner, *crop.size)))
        with enrolled(name) as catalogue:
            boxed = piebald.identify(catalogue, Source("scenes", entries))
            detected = piebald.identify(catalogue, [each.path for each in entries[:20]], detect=True)
        hits = [
            [r for r in detected if r.path == each.given and r.bbox and r.bbox.overlap(each.box) >= 0.5]
            for each in entries[:20]
        ]

        def is_right(result, row):
            return bool(result.candidates) and result.candidates[0].name == row["identity"]

        yield {
            "set": name,
            "top-1, crops": scores(name, results_of(name, "balanced"))["top1"],
            "top-1, scenes with boxes": float(np.mean([is_right(*pair) for pair in zip(boxed, known, strict=True)])),
            "detector finds (IoU ≥ 0.5)": float(np.mean([bool(each) for each in hits])),
            "found and right": float(
                np.mean([any(is_right(r, row) for r in each) for each, row in zip(hits, known, strict=False)])
            ),
        }


def estimate(folder):
    with enrolled("cow-faces") as catalogue:
        estimated = piebald.evaluate(catalogue, folder).metrics["top1"]
    yield {
        "top-1 estimated from the database": estimated,
        "top-1 of the queries": scores("cow-faces", results_of("cow-faces", "balanced"))["top1"],
    }
