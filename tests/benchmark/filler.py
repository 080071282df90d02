"""Large catalogues without large photo sets: real rows, and stand-in pictures and features."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from piebald.catalogue import reading
from piebald.catalogue.files import pictures
from piebald.engine.engine import engine_for
from piebald.features.describer import EMBEDDING, as_arrays
from piebald.features.keypoints import Keypoints
from piebald.matching.presets import Stage
from piebald.matching.signals import features_up_to
from piebald.parallel import batches


def add_rows(catalogue, total, *, seeds):
    """Up to `total` sightings, ten to an individual. Each crop is a link to a real one. Returns the new keys."""
    real = [each.crop_key for each in reading.sightings(catalogue, range(1, 101))]
    keys = []
    with catalogue.transaction() as db:
        for number in range(reading.sighting_count(catalogue), total):
            keys.append(key := hashlib.md5(str(number).encode()).hexdigest())
            name = f"filler {number // 10}"
            db.execute("INSERT OR IGNORE INTO individual (name) VALUES (?)", [name])
            photo = db.execute(
                "INSERT INTO photo (hash, path, relative_path, width, height) VALUES (?, ?, '', 640, 480)",
                [key, f"{number}.jpg"],
            ).lastrowid
            encounter = db.execute("INSERT INTO encounter DEFAULT VALUES").lastrowid
            db.execute(
                "INSERT INTO sighting (photo_id, encounter_id, individual_id, "
                "crop_key, status, is_seed) VALUES (?, ?, ?, ?, 'confirmed', ?)",
                [photo, encounter, reading.individual_named(catalogue, name), key, seeds],
            )
            Path(pictures.crop_path(catalogue, key)).parent.mkdir(exist_ok=True)
            os.link(pictures.crop_path(catalogue, real[number % len(real)]), pictures.crop_path(catalogue, key))
    return keys


def add_features(catalogue, keys):
    """Blends of two real seeds' descriptors, at shuffled places: as many and as coat-like as real ones, but
    nobody's.
    """
    describer, random = engine_for(catalogue).describer, np.random.default_rng(len(keys))
    real = [each.crop_key for each in reading.sightings(catalogue, range(1, 101))]
    models = {kind: describer.get(real, kind) for kind in features_up_to(Stage.FINE)}
    pools = {
        kind: np.concatenate([each.descriptors for each in models[kind]]) // 2
        for kind in models
        if kind.record is Keypoints
    }

    def entries(key):
        one, *others = random.integers(len(real), size=4)
        vector = sum(models[EMBEDDING][each] for each in (one, *others))
        yield key, describer.cache_name(EMBEDDING), as_arrays(vector / np.linalg.norm(vector))
        for kind in models.keys() - {EMBEDDING, *pools}:
            yield key, describer.cache_name(kind), as_arrays(models[kind][one])
        for kind, pool in pools.items():
            first, second = random.integers(len(pool), size=(2, len(models[kind][one])))
            yield (
                key,
                describer.cache_name(kind),
                as_arrays(replace(models[kind][one], descriptors=pool[first] + pool[second])),
            )

    for batch in batches(keys, 200):
        describer.cache.put(entry for key in batch for entry in entries(key))
