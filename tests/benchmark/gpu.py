"""A CUDA GPU beside the same computer's cores alone, on drawn cows, so that it needs no photo set."""

import shutil
import time

import numpy as np

import piebald
from piebald.features.device import device_name
from piebald.parallel import WORKERS, read_ahead
from piebald.photos.synthetic import draw_cow
from piebald.workflows.identifying import identify_each

COWS, SEEDS_EACH, STRANGERS, SHOTS_EACH = 50, 4, 10, 3
PHOTOS = {"fast": 4500, "balanced": 1800}


def drawn_herd(folder):
    """The seeds' folder, and each query's bytes with its true name."""

    def draw(shot):
        coat, number = shot
        path = folder / ("known" if number < SEEDS_EACH else "new") / f"cow {coat}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        draw_cow(coat, number).save(path, quality=90)
        return path.read_bytes(), path.parent.name if coat < COWS else piebald.NEW_INDIVIDUAL

    list(read_ahead(draw, np.ndindex(COWS, SEEDS_EACH)))
    shots = ((coat, SEEDS_EACH + number) for coat, number in np.ndindex(COWS + STRANGERS, SHOTS_EACH))
    return folder / "known", list(read_ahead(draw, shots))


def timed(catalogue, queries, count, folder, **how):
    """The rates, and one result for each query. Copies get a few bytes added, so that none is found in the cache."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for place in range(count):
        (folder / f"{place:05}.jpg").write_bytes(queries[place % len(queries)][0] + str(time.time_ns()).encode())
    started = time.perf_counter()
    results, times = zip(*((r, time.perf_counter()) for r in identify_each(catalogue, folder, **how)), strict=True)
    return {
        "photos/s, whole job": count / (time.perf_counter() - started),
        "photos/s, second half": count / 2 / (times[-1] - times[count // 2]),
    }, results[-len(queries) :]


def beside_the_cpu(folder, devices=("cpu", "cuda")):
    known, queries = drawn_herd(folder)
    on_the_cpu = {}
    for device in devices:
        shutil.rmtree(folder / device, ignore_errors=True)
        with piebald.Catalogue(folder / device) as catalogue:
            started = time.perf_counter()
            piebald.enrol(catalogue, known, device=device)
            enrolling = time.perf_counter() - started
            for preset, count in PHOTOS.items():
                rates, results = timed(catalogue, queries, count, folder / "photos", preset=preset, device=device)
                pairs = list(zip(results, on_the_cpu.setdefault(preset, results), strict=True))
                yield {
                    "device": f"{device_name(device)}, {WORKERS} cores",
                    "preset": preset,
                    "s to enrol": enrolling,
                    **rates,
                    "right": np.mean([r.identity == name for r, (_, name) in zip(results, queries, strict=True)]),
                    "the CPU's identity": np.mean([one.identity == other.identity for one, other in pairs]),
                    "the CPU's verdict": np.mean([one.verdict == other.verdict for one, other in pairs]),
                    "largest gap in confidence": max(abs(one.confidence - other.confidence) for one, other in pairs),
                }
