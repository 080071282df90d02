"""Merging one rename at 50,000 sightings, beside the last release. CPU time and peak memory; Linux only.

The release makes the catalogues, in its own format. Each trial is a process of its own, which runs this file.
"""

import hashlib
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

RELEASE = "654d26d"
ROOT = Path(__file__).resolve().parents[2]


def one_rename(folder, sightings=50_000):
    (folder / "source").mkdir(exist_ok=True)
    packed = subprocess.check_output(["git", "archive", RELEASE, "core"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder / "source"], input=packed, check=True)
    sources = {"release": folder / "source" / "core", "now": ROOT / "core"}
    _in_process(sources["release"], "make", folder, sightings)
    trials = {name: json.loads(_in_process(source, "merge", folder)) for name, source in sources.items()}
    for each in ("made", "mine", "theirs", "source"):
        shutil.rmtree(folder / each)
    for name, trial in trials.items():
        yield {"code": name, **trial} | {f"share of {what}": trial[what] / trials["release"][what] for what in trial}


def _in_process(source, *arguments):
    command = [sys.executable, "-P", __file__, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)})


def _make(folder, sightings):
    """Rows as an import writes them, and empty crops."""
    import piebald
    from piebald.catalogue.history import decide

    with piebald.Catalogue(folder / "made") as catalogue, decide(catalogue, "import", "Imported") as decision:
        animals = [decision.insert("individual", name=f"K-{n}") for n in range(sightings // 25)]
        for n in range(sightings):
            digest, place = hashlib.sha256(str(n).encode()).hexdigest(), f"/photos/{n}.jpg"
            about = {"width": 800, "height": 600, "taken_at": f"2025-03-{n % 28 + 1:02}T10:00:00", "location": "Ridge"}
            decision.insert(
                "sighting",
                photo_id=decision.insert(
                    "photo", hash=digest, pixel_hash=digest, path=place, relative_path=place, **about
                ),
                encounter_id=decision.insert("encounter", label=""),
                individual_id=animals[n % len(animals)],
                crop_key=digest[:32],
                status="confirmed",
                is_seed=1,
            )
            (crops := folder / "made" / "crops" / digest[:2]).mkdir(parents=True, exist_ok=True)
            (crops / f"{digest[:32]}.jpg").touch()


def _merge(folder):
    import piebald
    from piebald.catalogue import reading
    from piebald.workflows import herd

    for name in ("mine", "theirs"):
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir()
        shutil.copy(folder / "made" / "catalogue.sqlite", folder / name)
        (folder / name / "crops").symlink_to(folder / "made" / "crops")
    with piebald.Catalogue(folder / "theirs") as theirs:
        herd.rename(theirs, 1, "Juno")
    with piebald.Catalogue(folder / "mine") as mine:
        merge_catalogue, began = piebald.merge_catalogue, time.process_time()
        merge_catalogue(mine, folder / "theirs")
        seconds = time.process_time() - began
        assert reading.individual(mine, 1).name == "Juno"
    print(json.dumps({"CPU s": seconds, "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))


if __name__ == "__main__":
    {"make": _make, "merge": _merge}[sys.argv[1]](Path(sys.argv[2]), *map(int, sys.argv[3:]))
