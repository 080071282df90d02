"""Where Piebald found the animal in a photo without a box. It is no decision, so it stays out of the history; it lies
beside the crop, not in the cache, so that it outlasts the original.
"""

import io
import json
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from pathlib import Path

from PIL import Image

from piebald.catalogue import reading
from piebald.catalogue.files import pictures
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.files import write_atomically
from piebald.photos.box import Box
from piebald.photos.close_up import CloseUp, Picture, Scene
from piebald.photos.crop import Crop

_START_OF_IMAGE, _COMMENT = b"\xff\xd8", b"\xff\xfe"


def picture(catalogue: Catalogue, key: str) -> Picture:
    crop, sighting = pictures.read_crop(catalogue, key), reading.sighting_with_crop(catalogue, key)
    if sighting is None or sighting.box:
        return Picture(crop)
    return Picture(
        crop,
        Scene(
            lambda: pictures.entry_of(catalogue, sighting) if pictures.original(catalogue, sighting.photo) else None,
            read(catalogue, key),
            partial(save, catalogue),
        ),
    )


def animal(catalogue: Catalogue, key: str) -> Crop:
    """The close-up if there is one, else the crop."""
    found = read(catalogue, key)
    return found.crop if found else pictures.read_crop(catalogue, key)


def box_of(catalogue: Catalogue, sighting: Sighting) -> Box | None:
    """In pixels: the box that someone gave, else the one that Piebald found."""
    found = None if sighting.box else read(catalogue, sighting.crop_key)
    return found.box.within(sighting.photo.width, sighting.photo.height) if found else sighting.box


def read(catalogue: Catalogue, key: str) -> CloseUp | None:
    """None if it is absent or damaged."""
    with suppress(OSError, KeyError, ValueError, TypeError):
        jpeg = _path(catalogue, key).read_bytes()
        image = Image.open(io.BytesIO(jpeg), formats=("JPEG",))
        x, y, width, height = map(float, json.loads(image.info["comment"]))
        image.draft("RGB", (8, 8))
        image.load()
        return CloseUp(Box(x, y, width, height, relative=True), Crop(key, jpeg))
    return None


def save(catalogue: Catalogue, close_up: CloseUp) -> None:
    """The box goes into a JPEG comment, so that one atomic write keeps both. It can be cut again if that fails."""
    if not catalogue.read_only:
        text = json.dumps(astuple(close_up.box)[:4]).encode()
        head = _START_OF_IMAGE + _COMMENT + (len(text) + 2).to_bytes(2, "big") + text
        with suppress(PiebaldError):
            write_atomically(_path(catalogue, close_up.crop.key), head + close_up.crop.jpeg[len(_START_OF_IMAGE) :])


def _path(catalogue: Catalogue, key: str) -> Path:
    return pictures.crop_path(catalogue, key).with_suffix(".animal.jpg")
