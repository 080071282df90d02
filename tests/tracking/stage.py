"""Patterned animals on a green floor, and a stand-in for the probe that knows them by not being green."""

from functools import cache

import av
import cv2
import numpy as np

from piebald.photos.video import Frame
from piebald.tracking.tracker import Tracker

WIDTH, HEIGHT, RATE = 320, 180, 10
LENGTH, BREADTH = 110, 54
_COLOURS = [(230, 30, 30), (30, 30, 230), (240, 120, 240), (120, 20, 20), (200, 100, 30)]


@cache
def _texture(seed, width, height, grain):
    coarse = np.random.default_rng(seed).random((height // grain + 2, width // grain + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]


FLOOR = ((0.6 + 0.4 * _texture(99, 4 * WIDTH, HEIGHT, 6)) * (40, 170, 40)).astype(np.uint8)
_OVAL = cv2.ellipse(np.zeros((BREADTH, LENGTH), np.uint8), ((LENGTH / 2, BREADTH / 2), (LENGTH, BREADTH), 0), 1, -1)


def scene(animals, *, pan=0, post=None):
    """`animals` maps a coat to where its middle is; later ones are in front."""
    picture = FLOOR[:, int(pan) : int(pan) + WIDTH].copy()
    for coat, (x, y) in animals.items():
        skin = ((0.35 + 0.65 * _texture(coat, LENGTH, BREADTH, 7)) * _COLOURS[coat % len(_COLOURS)]).astype(np.uint8)
        move = np.array([[1, 0, round(x) - LENGTH // 2], [0, 1, round(y) - BREADTH // 2]], float)
        layer = cv2.warpAffine(np.dstack([skin, _OVAL]), move, (WIDTH, HEIGHT))
        picture[layer[..., 3] > 0] = layer[layer[..., 3] > 0, :3]
    if post:
        picture[:, post[0] : post[1]] = (90, 200, 90)
    return picture


def animal_map(pixels):
    is_animal = (pixels[..., 1] < pixels[..., [0, 2]].max(axis=2)).astype(np.float32)
    return 16 * cv2.resize(is_animal, (40, 40), interpolation=cv2.INTER_AREA) - 6


def frame(ms, pixels):
    return Frame(ms, av.VideoFrame.from_ndarray(pixels, format="rgb24"))


def followed(pictures, tracker=None, start_ms=0):
    tracker = tracker or Tracker(animal_map)
    passes = [each for n, pixels in enumerate(pictures) for each in tracker.see(frame(start_ms + n * 100, pixels))]
    return sorted(passes + tracker.finish(), key=lambda each: each.start_ms)


def coats_in(found):
    """For each kept frame, the coat whose colour fills most of its box."""
    hues = np.array(_COLOURS) / np.linalg.norm(_COLOURS, axis=1, keepdims=True)
    coats = []
    for kept in found.frames:
        box = kept.box.within(WIDTH, HEIGHT)
        pixels = kept.frame.pixels()[box.y : box.y + box.height, box.x : box.x + box.width].reshape(-1, 3)
        own = pixels[pixels[:, 1] < pixels[:, [0, 2]].max(axis=1)]
        coats.append(int(np.bincount((own @ hues[:3].T).argmax(axis=1)).argmax()))
    return coats


def write_clip(path, pictures, codec="mpeg4", **tags):
    with av.open(str(path), "w") as clip:
        clip.metadata.update(tags)
        form = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream = clip.add_stream(codec, RATE, width=WIDTH, height=HEIGHT, bit_rate=3_000_000, pix_fmt=form)
        for pixels in pictures:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        clip.mux(stream.encode())
    return path


def in_file(gaps, speed=12):
    """Animals that walk from left to right, each this far behind the one before."""
    behind = LENGTH / 2 + np.cumsum([0, *(LENGTH + gap for gap in gaps)])
    for n in range(int((behind[-1] + WIDTH + LENGTH) / speed)):
        yield scene({coat: (n * speed - each, 90) for coat, each in enumerate(behind)})
