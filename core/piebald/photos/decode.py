"""Any supported photo to upright 8-bit RGB, with what its EXIF says."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from piebald import limits
from piebald.errors import UnreadablePhoto

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_opened` applies Piebald's own limit, with a message that states it.

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF")
_TURNED_SIDEWAYS = (5, 6, 7, 8)


@dataclass(frozen=True)
class PhotoFacts:
    """Width and height are those of the upright photo; `taken_at` is the camera's local time."""

    width: int
    height: int
    taken_at: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None


def read_facts(path: Path) -> PhotoFacts:
    """From the header alone, without decoding."""
    with _opened(path) as image:
        width, height = image.size
        exif = image.getexif()
        # Pillow already reports a TIFF's upright size.
        if exif.get(ExifTags.Base.Orientation) in _TURNED_SIDEWAYS and image.format != "TIFF":
            width, height = height, width
        return PhotoFacts(width, height, _taken_at(exif), *_position(exif))


def orientation_of(path: Path) -> int:
    with _opened(path) as image:
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation) or 1


def decode(path: Path, scale: float = 1.0) -> Image.Image:
    """The upright photo at no less than `scale` of its size; a JPEG decodes much faster when that is small."""
    with _opened(path) as image:
        if _is_deep_colour(image):
            # Pillow keeps only the high byte, 4 bits of a 12-bit photo. OpenCV keeps all, and turns it upright.
            samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
            if samples is None:
                raise UnreadablePhoto("it is damaged or cut short")
            return _from_deep(samples[:, :, ::-1])
        if scale < 1:
            image.draft("RGB", (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return _as_rgb(image)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        if path.stat().st_size == 0:
            raise UnreadablePhoto("the file is empty")
        with path.open("rb") as file:
            image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > limits.PIXELS_PER_PHOTO:
                raise UnreadablePhoto(
                    f"it has {image.width * image.height / 1e6:,.0f} megapixels, "
                    f"over the limit of {limits.PIXELS_PER_PHOTO // 10**6}"
                )
            yield image
    except UnidentifiedImageError as error:
        raise UnreadablePhoto("it is not a JPEG, PNG, TIFF, WebP, BMP or HEIC photo") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise unreadable(error) from error


def unreadable(error: Exception) -> UnreadablePhoto:
    if isinstance(error, FileNotFoundError):
        return UnreadablePhoto("there is no such file")
    if isinstance(error, PermissionError | IsADirectoryError):
        return UnreadablePhoto(f"it cannot be opened ({error.strerror})")
    return UnreadablePhoto(f"it is damaged or cut short ({str(error).strip()})")


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        return _from_deep(np.asarray(image))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, (128, 128, 128, 255))
        return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    return image if image.mode == "RGB" else image.convert("RGB")


def _is_deep_colour(image: Image.Image) -> bool:
    return image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))


def _from_deep(samples: np.ndarray) -> Image.Image:
    """Scale by the bits really used: sensors often fill 10, 12 or 14 of the 16."""
    values = np.nan_to_num(samples.astype(np.float32)).clip(0)
    peak = float(values.max())
    full = next((top for top in (1, 255, 1023, 4095, 16383, 65535) if peak <= top), peak)
    return Image.fromarray(np.round(values * (255 / full)).astype(np.uint8)).convert("RGB")


def _taken_at(exif: Image.Exif) -> datetime | None:
    stamp = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal) or exif.get(ExifTags.Base.DateTime)
    with suppress(ValueError):  # Cameras with no clock write zeros or blanks.
        return datetime.strptime(str(stamp)[:19], "%Y:%m:%d %H:%M:%S")
    return None


def _position(exif: Image.Exif) -> tuple[float | None, float | None]:
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)

    def degrees(value: int, hemisphere: int) -> float:
        size = sum(float(part) / 60**place for place, part in enumerate(gps[value]))
        return -size if gps.get(hemisphere) in ("S", "W") else size

    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        latitude = degrees(ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLatitudeRef)
        longitude = degrees(ExifTags.GPS.GPSLongitude, ExifTags.GPS.GPSLongitudeRef)
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    return None, None
