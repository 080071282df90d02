"""The real photos, which are not part of the repository."""

import csv
import os
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
PHOTOS = Path(os.environ.get("PIEBALD_PHOTOS") or SHARED / "photos")
SPECIES_SETS = ("cows", "tigers", "cow-faces", "zebras", "nyala", "dogs", "seal-faces", "whales")
"""What the probe is fitted on."""
ALL_SETS = (*SPECIES_SETS, "turtles", "newts", "snow-leopards")
"""What the priors are fitted on."""


def folder_of(name):
    if not (PHOTOS / name).is_dir():
        raise SystemExit(f"The photo set {name} is not in {PHOTOS}; docs/development.md says how to lay the sets out.")
    return PHOTOS / name


def table_of(name, table):
    with open(folder_of(name) / f"{table}.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
