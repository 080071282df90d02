"""The picture files that belong to a catalogue: crops, and the way to each original."""

import os
from pathlib import Path

import numpy as np

from piebald.catalogue import reading
from piebald.catalogue.records import Photo, Sighting
from piebald.catalogue.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.files import copy_atomically, safe_name, write_atomically
from piebald.photos.crop import Crop
from piebald.photos.entry import Entry, Loaded, load


def crop_path(catalogue: Catalogue, key: str) -> Path:
    return catalogue.folder / "crops" / key[:2] / f"{key}.jpg"


def save_crop(catalogue: Catalogue, crop: Crop) -> None:
    """Before the row that names it. Crops are never deleted, so every deletion can be undone."""
    if _stored(catalogue, crop.key) is None:
        write_atomically(crop_path(catalogue, crop.key), crop.jpeg)


def read_crop(catalogue: Catalogue, key: str) -> Crop:
    """A lost crop is cut again from the original."""
    if stored := _stored(catalogue, key):
        return stored
    sighting = reading.sighting_with_crop(catalogue, key)
    if sighting is None or original(catalogue, sighting.photo) is None:
        raise UnreadablePhoto("the catalogue's copy of it is lost, and the original is away")
    crop = load(entry_of(catalogue, sighting))[0].crop
    if crop.key != key:
        raise UnreadablePhoto("the catalogue's copy of it is lost, and the original has been edited")
    if not catalogue.read_only:
        save_crop(catalogue, crop)
    return crop


def thumbnail(catalogue: Catalogue, key: str, side: int) -> np.ndarray:
    """RGB. A crop decodes at reduced size so quickly that thumbnails need no cache of their own."""
    return read_crop(catalogue, key).reduced(side)


def original(catalogue: Catalogue, photo: Photo) -> Path | None:
    """Relative first: a catalogue that was moved or copied with its photos should use the ones beside it."""
    places = Path(os.path.normpath(catalogue.folder / photo.relative_path)), Path(photo.path)
    return next((place for place in places if os.path.isfile(place)), None)


def last_known_path(catalogue: Catalogue, photo: Photo) -> Path:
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
    if not target.exists():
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
        side=sighting.side,
        location=photo.location,
        species=sighting.species,
        latitude=photo.latitude,
        longitude=photo.longitude,
        box=sighting.box,
        frame_ms=photo.frame_ms,
        seed=sighting.is_seed,
        utc_offset=photo.utc_offset,
        clock_suspect=photo.clock_suspect,
    )


def _stored(catalogue: Catalogue, key: str) -> Crop | None:
    try:
        jpeg = crop_path(catalogue, key).read_bytes()
    except OSError:
        return None
    return Crop(key, jpeg) if jpeg.startswith(b"\xff\xd8") and jpeg.endswith(b"\xff\xd9") else None


def _storable(path: str) -> str:
    """SQLite takes only valid Unicode; a name from an old disk may not be."""
    return path.encode(errors="replace").decode()


def recognised(catalogue: Catalogue, loaded: Loaded) -> Loaded:
    return loaded
