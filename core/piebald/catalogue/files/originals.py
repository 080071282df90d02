"""Whether a file is a catalogue's photo. That is decided by its content, never by its path."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from piebald.catalogue import reading
from piebald.catalogue.files import crops
from piebald.catalogue.records import Photo
from piebald.catalogue.storage.kv_cache import KvCache
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.files import sha256_of
from piebald.photos.crop import Crop
from piebald.photos.entry import Entry, load
from piebald.photos.fingerprint import pixel_hash

CANDIDATES_TRIED = 16
"""How many photos of format 1 one picture is compared with, so that a search stays linear."""
_COMPARED_AT = 96, 96
_SAME_WITHIN = 5
"""Grey levels, at every pixel: room for cutting at another size, and none for an animal that has moved."""
_opening = threading.Lock()


def places_of(catalogue: Catalogue, photo: Photo) -> list[Path]:
    """Relative first: a catalogue that was moved or copied with its photos should use the ones beside it."""
    return list(dict.fromkeys([Path(os.path.normpath(catalogue.folder / photo.relative_path)), Path(photo.path)]))


def is_photo(catalogue: Catalogue, file: Path, photo: Photo) -> bool:
    """Also if its tags were edited since. A file is read again only when its size, times or inode have changed."""
    if not os.path.isfile(file):
        return False
    with suppress(OSError, UnreadablePhoto):
        if file_hash(catalogue, file) == photo.hash:
            return True
        if photo.pixel_hash:
            return picture_hash(catalogue, file) == photo.pixel_hash
        return bool(
            _once(catalogue, file, f"is {photo.hash}", lambda _: "yes" * _gives_its_crop(catalogue, file, photo))
        )
    return False


def file_hash(catalogue: Catalogue, file: Path) -> str:
    return _once(catalogue, file, "hash", sha256_of)


def picture_hash(catalogue: Catalogue, file: Path) -> str:
    return _once(catalogue, file, "picture", pixel_hash)


def _once(catalogue: Catalogue, file: Path, question: str, answer: Callable[[Path], str]) -> str:
    with _opening:
        if KvCache not in catalogue.services:
            place = None if catalogue.untouched else catalogue.folder / "cache" / "originals.sqlite"
            catalogue.services[KvCache] = KvCache(place)
    kv_cache: KvCache = catalogue.services[KvCache]
    facts = file.stat()
    state = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns} {facts.st_ino}:"
    noted = kv_cache.get(f"{question} {file}")
    if noted is None or not noted.startswith(state):
        kv_cache.put(f"{question} {file}", noted := state + answer(file))
    return noted.removeprefix(state)


def _gives_its_crop(catalogue: Catalogue, file: Path, photo: Photo) -> bool:
    """Format 1 kept no hash of the picture alone, but it kept a crop, which the same picture gives again."""
    for sighting in reading.sightings_in_photo(catalogue, photo.id):
        if stored := crops.stored(catalogue, sighting.crop_key):
            fresh = load(Entry(file, str(file), box=sighting.box, frame_ms=photo.frame_ms))[0]
            return (fresh.width, fresh.height) == (photo.width, photo.height) and alike(fresh.crop, stored)
    return False


def alike(one: Crop, other: Crop) -> bool:
    if one.pixels.shape == other.pixels.shape:
        return np.array_equal(one.pixels, other.pixels)
    first, second = (
        np.asarray(Image.fromarray(each.pixels).convert("L").resize(_COMPARED_AT, Image.Resampling.LANCZOS), np.int16)
        for each in (one, other)
    )
    return bool(np.abs(first - second).max() <= _SAME_WITHIN)
