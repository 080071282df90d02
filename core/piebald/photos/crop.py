"""The reduced picture of one animal: all that matching ever looks at."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from piebald.errors import UnreadablePhoto
from piebald.photos.box import Box

LONGEST_PX = 800


@dataclass(frozen=True)
class Crop:
    """Kept as JPEG bytes, so that a query and the seed that it later becomes have the very same pixels."""

    key: str
    jpeg: bytes

    @cached_property
    def pixels(self) -> np.ndarray:
        """(height, width, 3) RGB, uint8."""
        return self.reduced(LONGEST_PX)

    def reduced(self, longest_px: int) -> np.ndarray:
        try:
            image = Image.open(io.BytesIO(self.jpeg), formats=("JPEG",))
            image.thumbnail((longest_px, longest_px), reducing_gap=1.0)
            return np.array(image.convert("RGB"))
        except OSError as error:
            raise UnreadablePhoto("the catalogue's copy of it is damaged") from error


def crop_key(photo_hash: str, frame_ms: int | None, box: Box | None) -> str:
    return hashlib.sha256(f"{photo_hash}|{frame_ms}|{box}".encode()).hexdigest()[:32]


def scale_needed(width: int, height: int, box: Box | None) -> float:
    """How far the photo may shrink while decoding without costing the crop any detail."""
    return min(LONGEST_PX / (max(box.width, box.height) if box else max(width, height)), 1.0)


def cut(image: Image.Image, width: int, height: int, box: Box | None, key: str) -> Crop:
    """`image` may be a reduced decoding of the `width` × `height` photo that `box` refers to."""
    area = box or Box(0, 0, width, height)
    across, down = image.width / width, image.height / height
    right, bottom = min((area.x + area.width) * across, image.width), min((area.y + area.height) * down, image.height)
    scale = scale_needed(width, height, box)
    size = max(round(area.width * scale), 1), max(round(area.height * scale), 1)
    region = (area.x * across, area.y * down, right, bottom)
    return Crop(key, encode_jpeg(image.resize(size, Image.Resampling.LANCZOS, region, reducing_gap=3.0)))


def encode_jpeg(image: Image.Image, quality: int = 95) -> bytes:
    """Without metadata: nothing encoded here can give a location away."""
    import cv2  # Pillow would hold the interpreter lock while it encodes.

    pixels = cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def crop_of_pixels(pixels: np.ndarray) -> Crop:
    """For a picture that is no file, such as a warped seed."""
    jpeg = encode_jpeg(Image.fromarray(pixels))
    return Crop(hashlib.sha256(jpeg).hexdigest()[:32], jpeg)
