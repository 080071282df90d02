"""Pictures without an animal, and animals pasted into them."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.photo_sets import folder_of

SIZE = (1024, 768)


def photographs():
    """Photos and panoramas that show no animal."""
    return sorted(folder_of("scenery").iterdir())


@cache
def _read(path):
    if path.suffix != ".hdr":
        return Image.open(path).convert("RGB").reduce(2)
    light = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]
    light = light / np.median(light) / 4
    horizon = light[len(light) // 4 : -len(light) // 8]
    return Image.fromarray((255 * (horizon / (1 + horizon)) ** (1 / 2.2)).astype(np.uint8))


def window(path, random):
    """Some part of a photograph, the size of a camera's frame."""
    image = _read(path)
    height = min(image.height, image.width * 3 / 4) * random.uniform(0.55, 1)
    left, top = random.uniform(0, image.width - height * 4 / 3), random.uniform(0, image.height - height)
    return image.resize(SIZE, Image.Resampling.BICUBIC, (left, top, left + height * 4 / 3, top + height))


def drawn(random):
    """Mottled ground with stones, straw, bars or slabs on it."""
    cells = random.choice([4, 10, 30, 90, 250], random.integers(1, 5), replace=False)
    grain = np.mean([cv2.resize(random.random((n, n)), SIZE, interpolation=cv2.INTER_CUBIC) for n in cells], axis=0)
    tint = random.uniform(90, 255) * random.uniform(0.55, 1, 3)
    image = Image.fromarray((grain[..., None] * tint * 1.4).clip(0, 255).astype(np.uint8))
    pen = ImageDraw.Draw(image)
    for shape in random.choice(["ellipse", "line", "rectangle"], random.integers(0, 4)):
        reach = random.choice([15, 40, 120, 500])
        for _ in range(int(random.uniform(0.2, 1) * 20000 / reach)):
            corner = random.uniform(-50, SIZE)
            colour = tuple((tint * random.uniform(0.1, 1.2) + random.normal(0, 8, 3)).clip(0, 255).astype(int))
            if shape == "line":
                end = corner + random.normal(0, (reach / 3, reach))
                pen.line([*corner, *end], colour, int(random.integers(1, 3 + reach // 20)))
            else:
                getattr(pen, shape)([*corner, *(corner + random.uniform(0.1, 0.8, 2) * min(reach, 200))], colour)
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.5)))


def with_info_bar(image, random):
    """As a trail camera prints it."""
    image, height = image.copy(), int(random.integers(24, 60))
    ink, paper = random.permutation(["white", "black"])
    pen = ImageDraw.Draw(image)
    pen.rectangle([0, image.height - height, image.width, image.height], str(paper))
    text = f"CAM{random.integers(99):02}   {random.integers(35)}°C   2025-0{random.integers(1, 9)}-14  06:41:07"
    pen.text((20, image.height - height + 2), text, str(ink), ImageFont.load_default(height * 0.7))
    pen.regular_polygon((image.width - height, image.height - height / 2, height / 2.2), 5, fill="orange")
    return image


def pasted(scene, animal, long_side, random):
    """The scene with that crop somewhere in it, and the crop's (left, top, width, height)."""
    size = [max(round(each * long_side / max(animal.size)), 8) for each in animal.size]
    corner = [int(random.integers(max(room - each, 1))) for room, each in zip(scene.size, size, strict=True)]
    scene = scene.copy()
    scene.paste(animal.resize(size, Image.Resampling.LANCZOS), tuple(corner))
    return scene, (*corner, *size)


def as_filmed(image, random):
    """No two frames of a camera have the same light and noise."""
    pixels = np.asarray(image) * random.uniform(0.85, 1.1) + random.normal(0, 3, (image.height, image.width, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
