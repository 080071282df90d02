"""Any supported photo to upright 8-bit RGB, within a bounded amount of memory."""

import math
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from piebald import limits
from piebald.errors import UnreadablePhoto
from piebald.files import open_regular
from piebald.photos import memory, raw
from piebald.photos.finding import is_raw
from piebald.photos.tags import PhotoFacts, facts_from_tags, iptc_keywords

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_opened` applies Piebald's own limit, with a message that states it.

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF", "HEIF")
_TURN = Image.Transpose
_UPRIGHT = {
    2: _TURN.FLIP_LEFT_RIGHT,
    3: _TURN.ROTATE_180,
    4: _TURN.FLIP_TOP_BOTTOM,
    5: _TURN.TRANSPOSE,
    6: _TURN.ROTATE_270,
    7: _TURN.TRANSVERSE,
    8: _TURN.ROTATE_90,
}
_TURNED_SIDEWAYS = (5, 6, 7, 8)
_BYTES_PER_PIXEL = {"WEBP": 17, "AVIF": 14, "HEIF": 9}  # Their libraries keep whole copies beside Pillow's 4 bytes.
_DEEP_COLOUR_BYTES_PER_PIXEL = 24  # the file, OpenCV's samples, their turned copy, and the result
_PIXELS_PER_STRIP = 1_000_000
_PNG_XMP = b"XML:com.adobe.xmp\0\0"


def read_facts(path: Path) -> PhotoFacts:
    """From the header alone, without decoding."""
    if is_raw(path):
        with _plain_errors(path):
            return raw.read_facts(path)
    with _opened(path) as image:
        width, height = image.size
        if _orientation(image) in _TURNED_SIDEWAYS:
            width, height = height, width
        xmp = image.info.get("xmp") or b""
        return facts_from_tags(path, (width, height), _exif(image), xmp, iptc=iptc_keywords(image))


def orientation_of(path: Path) -> int:
    with _opened(path) as image:
        return _orientation(image)


def room_for(path: Path) -> AbstractContextManager[None]:
    """Hold this for as long as the decoded photo is kept, and other threads leave memory for it."""
    if is_raw(path):
        facts = read_facts(path)
        return memory.reserved(facts.width * facts.height * raw.BYTES_PER_PIXEL)
    with _opened(path) as image:
        return memory.reserved(_bytes_needed(image))


def decode(path: Path, scale: float = 1.0) -> Image.Image:
    """The upright photo at no less than `scale` of its size; a JPEG decodes much faster when that is small.

    Past `limits.PIXELS_DECODED`, it comes at half its width and height.
    """
    if is_raw(path):
        with _plain_errors(path):
            return raw.develop(path, scale)
    with _opened(path) as image, memory.reserved(_bytes_needed(image)):
        if _needs_opencv(image):
            return _deep_colour(path)
        orientation, is_deep = _orientation(image), _is_deep_colour(image)
        if (scale := min(scale, 1 / _shrinking(image))) < 1:
            image.draft("RGB", (_at_least(image.width * scale), _at_least(image.height * scale)))
        image.load()
        rgb = _as_rgb(image, is_deep)
        if rgb is not image:
            image.close()  # before turning makes one more copy
        return rgb.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else rgb


def unreadable(error: Exception) -> UnreadablePhoto:
    if isinstance(error, FileNotFoundError):
        return UnreadablePhoto("there is no such file")
    if isinstance(error, PermissionError | IsADirectoryError):
        return UnreadablePhoto(f"it cannot be opened ({error.strerror})")
    return UnreadablePhoto(f"it is damaged or cut short ({str(error).strip()})")


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size == 0:
            raise UnreadablePhoto("the file is empty")
        yield
    except UnidentifiedImageError as error:
        raise UnreadablePhoto("it is not a JPEG, PNG, TIFF, WebP, BMP, AVIF or HEIC photo") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        raise unreadable(error) from error


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with _plain_errors(path), open_regular(path) as file:
        image = Image.open(file, formats=_FORMATS)
        memory.check_size(image.width * image.height, _decoder_bytes(image))
        if image.format == "PNG":
            image.info.update(_png_tags(file).items())
        yield image


def _png_tags(file: BinaryIO) -> dict[str, bytes]:
    """They may follow the pixels, where Pillow would decode the whole picture to reach them."""
    found = {}
    file.seek(8)
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        size = int.from_bytes(head[:4])
        end = file.tell() + size + 4
        if head[4:] in (b"eXIf", b"iTXt") and size < limits.BYTES_PER_SIDECAR:
            data = file.read(size)
            if head[4:] == b"eXIf":
                found["exif"] = data
            elif data.startswith(_PNG_XMP):
                found["xmp"] = data.split(b"\0", 5)[-1]
        file.seek(end)
    return found


def _exif(image: Image.Image) -> Image.Exif:
    with suppress(SyntaxError, ValueError, struct.error):
        return Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
    return Image.Exif()


def _orientation(image: Image.Image) -> int:
    """Pillow turns a TIFF upright by itself."""
    return 1 if image.format == "TIFF" else _exif(image).get(ExifTags.Base.Orientation) or 1


def _decoder_bytes(image: Image.Image) -> float:
    """For each pixel, while the file is being read."""
    if image.info.get("progressive"):  # libjpeg then holds every coefficient, in 2 bytes, at any scale.
        samples = [across * down for _, across, down, _ in getattr(image, "layer", ())] or [1]
        return 2 * sum(samples) / max(*samples, 1) + 1
    if tags := getattr(image, "tag_v2", None):
        strips = len(tags.get(ExifTags.Base.StripOffsets) or tags.get(ExifTags.Base.TileOffsets) or (0,))
        stored = sum(tags.get(ExifTags.Base.BitsPerSample, (8,))) / 8
        is_packed, is_turned = image.info.get("compression") != "raw", tags.get(ExifTags.Base.Orientation, 1) != 1
        return 5 + 4 * is_turned + is_packed * 2 * stored / strips
    return _BYTES_PER_PIXEL.get(image.format or "", 5)


def _bytes_needed(image: Image.Image) -> int:
    each = _DEEP_COLOUR_BYTES_PER_PIXEL if _needs_opencv(image) else _decoder_bytes(image) + 4
    return round(image.width * image.height * each)


def _at_least(side: float) -> int:
    """Half a pixel is let go, or an odd side could never be halved."""
    return max(math.ceil(side - 0.5), 1)


def _shrinking(image: Image.Image) -> int:
    return math.ceil(math.sqrt(image.width * image.height / limits.PIXELS_DECODED))


def _is_deep_colour(image: Image.Image) -> bool:
    return image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))


def _needs_opencv(image: Image.Image) -> bool:
    """Pillow keeps only the high byte, 4 bits of a 12-bit photo. OpenCV keeps all, if there is room for it."""
    fits = image.width * image.height * _DEEP_COLOUR_BYTES_PER_PIXEL <= limits.BYTES_PER_DECODING
    return fits and _is_deep_colour(image)


def _deep_colour(path: Path) -> Image.Image:
    samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)  # upright
    if samples is None:
        raise UnreadablePhoto("it is damaged or cut short")
    full = _full_scale(float(samples.max()))
    return _by_strips(samples.shape[1::-1], lambda top, end: _in_8_bits(samples[top:end, :, ::-1], full))


def _as_rgb(image: Image.Image, high_bytes: bool) -> Image.Image:
    shrinking = _shrinking(image)
    if image.mode == "RGB" and shrinking == 1 and not image.has_transparency_data and not high_bytes:
        return image
    is_deep, full = image.mode.startswith("I") or image.mode == "F", 255.0

    def strip(top: int, end: int) -> Image.Image:
        return image.crop((0, top, image.width, end))

    if is_deep or high_bytes:
        peak = max(float(np.nan_to_num(np.asarray(strip(*rows))).max()) for rows in _strips(image.size, 1))
        full = _full_scale(peak * 256) / 256 if high_bytes else _full_scale(peak)

    def converted(top: int, end: int) -> Image.Image:
        part = strip(top, end)
        if not is_deep and part.has_transparency_data:
            part = Image.alpha_composite(Image.new("RGBA", part.size, (128, 128, 128, 255)), part.convert("RGBA"))
        part = part if is_deep else part.convert("RGB")
        return _in_8_bits(np.asarray(part), full) if is_deep or high_bytes else part

    return _by_strips(image.size, converted, shrinking)


def _strips(size: tuple[int, ...], multiple: int) -> list[tuple[int, int]]:
    rows = max(_PIXELS_PER_STRIP // size[0] // multiple, 1) * multiple
    return [(top, min(top + rows, size[1])) for top in range(0, size[1], rows)]


def _by_strips(size: tuple[int, ...], strip: Callable[[int, int], Image.Image], shrinking: int = 1) -> Image.Image:
    """A strip at a time, so that no step needs a second copy of a huge photo."""
    whole = Image.new("RGB", (math.ceil(size[0] / shrinking), math.ceil(size[1] / shrinking)))
    for top, end in _strips(size, shrinking):
        whole.paste(strip(top, end).reduce(shrinking), (0, top // shrinking))
    return whole


def _full_scale(peak: float) -> float:
    """By the bits really used: sensors often fill 10, 12 or 14 of the 16."""
    return next((top for top in (1, 255, 1023, 4095, 16383, 65535) if peak <= top), peak)


def _in_8_bits(samples: np.ndarray, full: float) -> Image.Image:
    values = np.nan_to_num(samples.astype(np.float32)).clip(0, full)
    return Image.fromarray(np.round(values * (255 / full)).astype(np.uint8)).convert("RGB")
