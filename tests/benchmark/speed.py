"""Time and memory, as ratios within one run."""

import shutil
import statistics
import time

import numpy as np
from PIL import Image

import piebald
from piebald.engine.engine import engine_for
from piebald.progress import Progress
from tests.benchmark import filler
from tests.benchmark.common import PHOTOS, SETS, enrolled, in_fresh_process, peak_gigabytes, unseen


def seconds_each(catalogue, paths, preset):
    started = time.perf_counter()
    piebald.identify(catalogue, paths, preset=preset)
    return (time.perf_counter() - started) / len(paths)


def presets(folder):
    """From the file to the answer, with networks loaded and seeds studied. The baseline costs the same for every
    photo, so 4 do.
    """
    times = {}
    for name in SETS:
        with enrolled(name) as catalogue:
            for preset, count in (("wildfusion", 4), ("thorough", 8), ("balanced", 48), ("fast", 48)):
                seconds_each(catalogue, unseen(name, folder, 4 if preset == "balanced" else 1, "warm"), preset)
                times.setdefault(preset, []).append(
                    seconds_each(catalogue, unseen(name, folder, count, preset), preset)
                )
    for preset, seconds in times.items():
        per_set = {f"ms, {name}": round(1000 * each) for name, each in zip(SETS, seconds, strict=True)}
        yield {"preset": preset} | per_set | {"times faster": sum(times["wildfusion"]) / sum(seconds)}


def scale(folder):
    """Both catalogues are built first, so that their timings are taken moments apart."""
    building = {}
    for seeds in (5_000, 50_000):
        with enrolled("cows") as small:
            shutil.copytree(small.folder, folder / str(seeds))
        with piebald.Catalogue(folder / str(seeds)) as catalogue:
            filler.add_features(catalogue, filler.add_rows(catalogue, seeds, seeds=True))
        building[seeds] = in_fresh_process(_build, folder / str(seeds))
    for seeds, built in building.items():
        yield {"seeds": seeds} | built | in_fresh_process(_use, folder / str(seeds))
    for seeds in building:
        shutil.rmtree(folder / str(seeds))


def _build(folder):
    started = time.perf_counter()
    with piebald.Catalogue(folder) as catalogue:
        engine_for(catalogue).learn(Progress())
    return {"s to index": round(time.perf_counter() - started), "GB meanwhile": peak_gigabytes()}


def _use(folder):
    with piebald.Catalogue(folder) as catalogue:
        scratch = catalogue.folder.parent
        seconds_each(catalogue, unseen("cows", scratch, 8, "warm"), "balanced")
        identify = seconds_each(catalogue, unseen("cows", scratch, 40, "timed"), "balanced")
        adding = []
        for path in unseen("tigers", scratch, 7, "seed"):
            started = time.perf_counter()
            piebald.enrol(catalogue, path, name=path.name)
            adding.append(time.perf_counter() - started)
    return {
        "ms per photo": round(1000 * identify),
        "ms to add a seed": round(1000 * statistics.median(adding)),
        "GB in use": peak_gigabytes(),
    }


def memory(folder):
    """12-megapixel photos, identified into the queue with the fast preset."""
    photo = Image.open(PHOTOS / "cows" / "images" / "0102.jpg").resize((4000, 3000))
    photo.save(folder / "large.jpg", quality=80)
    for count in (200, 2000):
        (folder / "photos").mkdir(exist_ok=True)
        for number in range(count):
            (folder / "photos" / f"{number}.jpg").write_bytes(
                (folder / "large.jpg").read_bytes() + np.int64([count, number]).tobytes()
            )
        with enrolled("cows") as small:
            shutil.copytree(small.folder, folder / str(count))
        yield {"photos": count, "peak GB": in_fresh_process(_identify_all, folder / str(count), folder / "photos")}
        shutil.rmtree(folder / str(count))
    shutil.rmtree(folder / "photos")


def _identify_all(folder, photos):
    with piebald.Catalogue(folder) as catalogue:
        piebald.identify(catalogue, photos, preset="fast", queue=True)
    return peak_gigabytes()
