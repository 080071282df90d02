"""The picture files that belong to a catalogue: crops, and the way to each original."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import time
from pathlib import Path

import numpy as np

from piebald.catalogue import reading
from piebald.catalogue.files import crops, originals
from piebald.catalogue.files.crops import crop_path as crop_path
from piebald.catalogue.files.crops import save_crop as save_crop
from piebald.catalogue.kinds import KINDS
from piebald.catalogue.records import Photo, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.files import copy_atomically, safe_name, sha256_of
from piebald.photos.crop import Crop, crop_key
from piebald.photos.entry import Entry, Loaded, load


def read_crop(catalogue: Catalogue, key: str) -> Crop:
    """A lost or damaged crop is cut again from the original."""
    if stored := crops.stored(catalogue, key):
        return stored
    sighting = reading.sighting_with_crop(catalogue, key)
    if sighting is None or original(catalogue, sighting.photo) is None:
        raise UnreadablePhoto("the catalogue's copy of it is lost or damaged, and the original is away or replaced")
    crop = replace(load(entry_of(catalogue, sighting))[0].crop, key=key)
    if not catalogue.read_only:
        with suppress(PiebaldError):  # A full disk must not stop a reader.
            save_crop(catalogue, crop)
    return crop


def thumbnail(catalogue: Catalogue, key: str, side: int) -> np.ndarray:
    """RGB. A crop decodes at reduced size so quickly that thumbnails need no cache of their own."""
    return read_crop(catalogue, key).reduced(side)


def original(catalogue: Catalogue, photo: Photo) -> Path | None:
    """The photo's file, checked by content. None if it is away, or if another photo has taken its place."""
    places = originals.places_of(catalogue, photo)
    return next((place for place in places if originals.is_photo(catalogue, place, photo)), None)


def recognised(catalogue: Catalogue, loaded: Loaded) -> Loaded:
    """A known photo whose tags were edited comes back under the hash, and so the crop keys, that it has here."""
    entry = loaded.entry
    if catalogue.value("SELECT 1 FROM photo WHERE hash = ?", loaded.photo_hash):
        return loaded
    if known := catalogue.value("SELECT hash FROM photo WHERE pixel_hash = ?", loaded.pixel_hash):
        return under_hash(loaded, known)
    place = path_columns(catalogue, entry.path)
    for photo in reading.photos_where(
        catalogue,
        "+pixel_hash IS NULL AND width = ? AND height = ? AND (path = ? OR relative_path = ? OR taken_at = ?)",
        loaded.width,
        loaded.height,
        *place.values(),
        entry.date.isoformat(timespec="seconds") if entry.date and entry.date.time() != time() else None,
    ):
        if originals.is_photo(catalogue, entry.path, photo):
            return under_hash(loaded, photo.hash)
    return loaded


def under_hash(loaded: Loaded, photo_hash: str) -> Loaded:
    key = crop_key(photo_hash, loaded.entry.frame_ms, loaded.entry.box)
    return replace(loaded, photo_hash=photo_hash, crop=replace(loaded.crop, key=key))


def last_known_path(catalogue: Catalogue, photo: Photo) -> Path:
    """For messages and tables. To read the file, use `original`."""
    return original(catalogue, photo) or Path(photo.path)


def path_columns(catalogue: Catalogue, path: Path) -> dict[str, str]:
    absolute = os.path.abspath(path)
    same_drive = os.path.splitdrive(absolute)[0] == catalogue.folder.drive
    relative = Path(os.path.relpath(absolute, catalogue.folder)).as_posix() if same_drive else absolute
    return {"path": _storable(absolute), "relative_path": _storable(relative)}


def place_inside(photo_hash: str, name: str) -> Path:
    return Path("photos", safe_name(photo_hash[:16]), safe_name(_storable(name)))


def copy_inside(catalogue: Catalogue, source: Path, photo_hash: str) -> Path:
    target = catalogue.folder / place_inside(photo_hash, source.name)
    if not target.exists() or sha256_of(target) not in (photo_hash, sha256_of(source)):
        copy_atomically(source, target)
    return target


def entry_of(catalogue: Catalogue, sighting: Sighting) -> Entry:
    photo = sighting.photo
    path = last_known_path(catalogue, photo)
    return Entry(
        path,
        str(path),
        identity=sighting.name or "",
        encounter=sighting.encounter_label,
        date=photo.taken_at,
        location=photo.location,
        latitude=photo.latitude,
        longitude=photo.longitude,
        box=sighting.box,
        frame_ms=photo.frame_ms,
        seed=sighting.is_seed,
        **KINDS["photo"].given(photo),
        **KINDS["sighting"].given(sighting),
    )


def _storable(path: str) -> str:
    """SQLite takes only valid Unicode; a name from an old disk may not be."""
    return path.encode(errors="replace").decode()
