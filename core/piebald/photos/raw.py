"""Camera RAW files, developed by LibRaw."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import rawpy
from PIL import ExifTags, Image

from piebald.errors import UnreadablePhoto
from piebald.files import open_regular
from piebald.photos import memory
from piebald.photos.clock import LocalTime
from piebald.photos.tags import PhotoFacts, facts_from_tags

BYTES_PER_PIXEL = 17  # the sensor's 2, LibRaw's working copy's 8, its result's 3, and Pillow's 4
_SIDEWAYS = 4  # the bit of LibRaw's `flip` that swaps the axes


def read_facts(path: Path) -> PhotoFacts:
    with _opened(path) as raw:
        sizes, stamp = raw.sizes, raw.other.timestamp
    size = (sizes.height, sizes.width) if sizes.flip & _SIDEWAYS else (sizes.width, sizes.height)
    stated = LocalTime.of(stamp) if stamp and stamp.year > 1970 else None
    exif = Image.Exif()
    with open_regular(path) as file:
        with suppress(SyntaxError, ValueError, struct.error):  # Most are TIFF inside, with a zone and a position.
            exif.load_from_fp(file)
        return facts_from_tags(path, size, exif, exif.get(ExifTags.Base.XMLPacket, b""), stated)


def develop(path: Path, scale: float) -> Image.Image:
    """Upright, in the camera's white balance. Half size needs no demosaicing, and is several times quicker."""
    with _opened(path) as raw, memory.reserved(raw.sizes.width * raw.sizes.height * BYTES_PER_PIXEL):
        return Image.fromarray(raw.postprocess(use_camera_wb=True, half_size=scale <= 0.5))


def sensor_rows(path: Path) -> Iterator[bytes]:
    with _opened(path) as raw:
        yield str(raw.sizes.flip).encode()
        yield from (row.tobytes() for row in raw.raw_image)


@contextmanager
def _opened(path: Path) -> Iterator[rawpy.RawPy]:
    try:
        with rawpy.RawPy() as raw:
            raw.open_file(str(path))
            memory.check_size(raw.sizes.width * raw.sizes.height, BYTES_PER_PIXEL)
            yield raw
    except (rawpy.LibRawError, UnicodeError) as error:
        raise UnreadablePhoto("it is damaged, or is not a RAW file of a camera that Piebald knows") from error
