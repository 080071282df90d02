"""python packaging/run.py benchmark [PART ...] [--again]

Prints each part's table. Results are kept in benchmark-results/, so a part is measured once; --again measures it anew.
"""

import argparse
import importlib
import json
import os
import platform
import shutil
import sys

from tests.benchmark.common import PHOTOS, RESULTS

PARTS = {
    "sets": "field:sets",
    "verdicts": "field:verdicts",
    "telling": "evidence:telling",
    "stations": "field:stations",
    "fast": "accuracy:fast",
    "presets": "accuracy:presets",
    "signals": "accuracy:signals",
    "learned": "field:learned",
    "turned": "accuracy:turned",
    "few-seeds": "accuracy:few_seeds",
    "release": "release:beside_the_release",
    "group-2000": "release:grouping",
    "cores": "release:cores",
    "gpu": "gpu:beside_the_cpu",
    "hotspotter": "hotspotter:beside_hotspotter",
    "speed": "speed:presets",
    "scale": "speed:scale",
    "memory": "speed:memory",
    "window": "window:responsiveness",
    "decisions": "window:decisions",
    "study": "study:opening",
    "assumptions": "population:assumption_checks",
    "coverage": "population:coverage",
    "density-fit": "population:density_fit",
    "sides": "window:sides",
    "herd": "herd:screens",
    "heaps": "linking:surveys",
    "questions": "linking:whole_sets",
    "linking": "linking:scale",
    "audit": "tools:audit",
    "mislabels": "tools:mislabels",
    "sorting": "sorting:decisions",
    "estimate": "tools:estimate",
    "training": "training:recipes",
    "merging": "merging:one_rename",
    "lane": "clips:lane",
    "stills": "clips:stills",
    "clips": "clips:real",
    "clip-speed": "clips:speed",
    "watch": "watching:memory",
    "durability": "durability:kills_and_mixed_steps",
    "quick": "training:quick",
}
WITHOUT_PHOTOS = {"gpu", "assumptions", "coverage", "density-fit"}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--again", action="store_true")
    options = parser.parse_args()
    if not PHOTOS.is_dir() and not set(options.parts or PARTS) <= WITHOUT_PHOTOS:
        sys.exit(f"The benchmark needs the photo sets in {PHOTOS}; set PIEBALD_PHOTOS if they are elsewhere.")
    print(f"{platform.platform()}, {os.cpu_count()} cores")
    for part in options.parts or [each for each in PARTS if each != "gpu"]:
        saved = RESULTS / f"{part}.json"
        if options.again:
            shutil.rmtree(RESULTS / part, ignore_errors=True)
        if options.again or not saved.exists():
            module, function = PARTS[part].split(":")
            (RESULTS / part).mkdir(parents=True, exist_ok=True)
            rows = getattr(importlib.import_module(f"tests.benchmark.{module}"), function)(RESULTS / part)
            saved.write_text(json.dumps(list(rows), default=float))
        rows = json.loads(saved.read_text())
        print(f"\n## {part}\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
        for row in rows:
            print(f"| {' | '.join(f'{v:.3f}' if isinstance(v, float) else str(v) for v in row.values())} |", flush=True)


if __name__ == "__main__":
    main()
