"""Crops on disk. Each carries a checksum, because a JPEG with a hole in it often still decodes."""

import io
import zlib
from pathlib import Path

from PIL import Image

from piebald.catalogue.storage.store import Catalogue
from piebald.files import write_atomically
from piebald.photos.crop import Crop

_START, _END = b"\xff\xd8", b"\xff\xd9"
_SEAL = b"\xff\xfe\x00\x0dpiebald"
"""A JPEG comment, just before the end; four bytes of CRC-32 complete it."""
_SEAL_LENGTH = len(_SEAL) + 4 + len(_END)
_HOLE = bytes(256)


def crop_path(catalogue: Catalogue, key: str) -> Path:
    return catalogue.folder / "crops" / key[:2] / f"{key}.jpg"


def save_crop(catalogue: Catalogue, crop: Crop) -> None:
    """Before the row that names it. Crops are never deleted, so every deletion can be undone."""
    if stored(catalogue, crop.key) is None:
        write_atomically(crop_path(catalogue, crop.key), sealed(crop.jpeg))


def sealed(jpeg: bytes) -> bytes:
    return jpeg[: -len(_END)] + _SEAL + zlib.crc32(jpeg).to_bytes(4) + _END


def stored(catalogue: Catalogue, key: str) -> Crop | None:
    """None if it is lost or damaged."""
    try:
        data = crop_path(catalogue, key).read_bytes()
    except OSError:
        return None
    if data[-_SEAL_LENGTH:].startswith(_SEAL):
        jpeg = data[:-_SEAL_LENGTH] + _END
        return Crop(key, jpeg) if sealed(jpeg) == data else None
    return Crop(key, data) if _looks_whole(data) else None


def _looks_whole(jpeg: bytes) -> bool:
    """For a crop of format 1, which has no checksum."""
    if not (jpeg.startswith(_START) and jpeg.endswith(_END)) or _HOLE in jpeg:
        return False
    try:
        image = Image.open(io.BytesIO(jpeg), formats=("JPEG",))
        image.draft("L", (1, 1))
        image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False
    return True
