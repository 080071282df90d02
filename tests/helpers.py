import csv
import os
import subprocess
import sys
from collections import Counter

import numpy as np
from PIL import ExifTags, Image

from piebald.catalogue import groups, reading
from piebald.catalogue.kinds import DECIDED_TABLES
from piebald.photos.box import Box
from piebald.photos.synthetic import draw_cow
from tests.fitting import scenery

COMMAND = [sys.executable, "-m", "piebald_app"]


def command(*arguments, **environment):
    """The real command, in a process of its own."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        timeout=600,
    )


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(path, header, *rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def contents(catalogue):
    """All that people have entered or decided."""
    return {
        table: [tuple(row) for row in catalogue.rows(f"SELECT * FROM {table} ORDER BY id")] for table in DECIDED_TABLES
    }


def id_of(catalogue, name):
    return reading.individual_named(catalogue, name)


def photos_of(catalogue, name):
    return [each.id for each in reading.sightings_of(catalogue, id_of(catalogue, name))]


def group_sizes(catalogue):
    """In the order of the groups' numbers."""
    return [size for _, size in sorted(Counter(each.label for each in groups.members(catalogue)).items())]


def cow_photo(path, coat, shot, taken_at=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if taken_at:
        exif[ExifTags.Base.DateTime] = f"{taken_at:%Y:%m:%d %H:%M:%S}"
    draw_cow(coat, shot).save(path, exif=exif, quality=92)
    return path


def tiny_photo(path, number):
    """Different for each number, and quick."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.radial_gradient("L").resize((80 + number % 40, 70 + number // 40)).convert("RGB").save(path)
    return path


def frame(path, station, coat=None, shot=0, long_side=380):
    """From a fixed camera. Returns the cow's box."""
    ground = np.random.default_rng(station)
    scene, random = scenery.with_info_bar(scenery.drawn(ground), ground), np.random.default_rng([station, shot])
    scene, box = (scene, None) if coat is None else scenery.pasted(scene, draw_cow(coat, shot), long_side, random)
    path.parent.mkdir(parents=True, exist_ok=True)
    scenery.as_filmed(scene, random).save(path, quality=90)
    return box and Box(*box)
