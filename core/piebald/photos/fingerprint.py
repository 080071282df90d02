"""A hash of a photo's picture alone, which stays the same when a photo manager edits its tags."""

import hashlib
import mmap
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from piebald.files import open_regular
from piebald.photos.decode import decode, orientation_of, room_for, unreadable
from piebald.photos.finding import is_clip, is_raw
from piebald.photos.raw import sensor_rows

_JPEG, _PNG = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
_JPEG_TAGS = frozenset({*range(0xE0, 0xF0), 0xFE})  # APP0 to APP15, and comments
_START_OF_SCAN = 0xDA
_END_OF_IMAGE = re.compile(rb"\xff\xd9")
_PNG_PICTURE = (b"IHDR", b"PLTE", b"IDAT")
_PIECE = 1 << 22


def pixel_hash(path: Path, decoded: Callable[[], Image.Image] | None = None) -> str:
    """Turning a photo changes it, because boxes then land elsewhere. Raises UnreadablePhoto.

    JPEG, PNG, RAW and clips are hashed as stored. For the rest, `decoded` saves decoding the whole photo again.
    """
    digest = hashlib.sha256()
    try:
        for piece in _picture(path, decoded):
            digest.update(piece)
    except (OSError, ValueError) as error:
        raise unreadable(error) from error
    return digest.hexdigest()


def _picture(path: Path, decoded: Callable[[], Image.Image] | None) -> Iterator[bytes]:
    if is_clip(path):
        from piebald.photos.video import packets

        yield from packets(path)
        return
    if is_raw(path):
        with room_for(path):
            yield from sensor_rows(path)
        return
    with open_regular(path) as file:
        start = file.read(len(_PNG))
        if start.startswith((_JPEG, _PNG)):
            yield str(orientation_of(path)).encode()
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                for first, end in (_png_spans if start == _PNG else _jpeg_spans)(data):
                    yield from (data[place : min(place + _PIECE, end)] for place in range(first, end, _PIECE))
            return
    with room_for(path):
        image = decoded() if decoded else decode(path)
        yield str(image.size).encode()
        rows = max(_PIECE // image.width, 1)
        for top in range(0, image.height, rows):
            yield image.crop((0, top, image.width, min(top + rows, image.height))).tobytes()


def _jpeg_spans(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    """The tables and the scans; not the tags before them, nor the previews that some cameras append."""
    place = 2
    while place + 4 <= len(data) and data[place] == 0xFF and data[place + 1] != _START_OF_SCAN:
        if data[place + 1] == 0xFF:  # padding
            place += 1
            continue
        end = place + 2 + int.from_bytes(data[place + 2 : place + 4])
        if data[place + 1] not in _JPEG_TAGS:
            yield place, end
        place = end
    is_scan = data[place : place + 2] == bytes((0xFF, _START_OF_SCAN))
    last = _END_OF_IMAGE.search(data, place) if is_scan else None
    yield place, last.end() if last else len(data)


def _png_spans(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    place = len(_PNG)
    while place + 8 <= len(data):
        end = place + 8 + int.from_bytes(data[place : place + 4])
        if data[place + 4 : place + 8] in _PNG_PICTURE:
            yield place + 8, min(end, len(data))
        place = end + 4
