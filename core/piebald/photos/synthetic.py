"""Drawn cows for the demo: each has her own coat, and each picture its own pose, light and background."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 560, 380
_FILM_SIZE, _FILM_RATE, _COW_SCALE, _PIXELS_A_FRAME = (640, 360), 10, 0.56, 22
_APART_PX, _NOSE_TO_TAIL_PX = 380, 274
_STRIDE = (0, 1, 0, -1)
_BODY = [(88, 92), (150, 80), (250, 90), (340, 82), (400, 92), (450, 84), (470, 130), (425, 185), (400, 232),
         (340, 250), (250, 262), (170, 250), (105, 235), (76, 160)]  # fmt: skip
_HEAD = [(440, 80), (478, 68), (505, 92), (535, 150), (524, 172), (494, 170), (452, 140)]


def draw_cow(coat: int, picture: int) -> Image.Image:
    """The same two numbers always give the same picture."""
    chance = np.random.default_rng([coat, picture])
    cow = _cow(np.random.default_rng(coat), [chance.uniform(*each) for each in [(-12, 6), (-20, 20)] * 4 + [(52, 72)]])
    pose = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), chance.uniform(-9, 9), chance.uniform(0.9, 1.08))
    pose[0, :2] *= chance.uniform(0.88, 1.02)
    pose[:, 2] += np.array([WIDTH, HEIGHT]) / 2 - pose @ (300, 205, 1) + chance.uniform(-8, 8, 2)
    cow = cv2.warpAffine(cow, pose, (WIDTH, HEIGHT))
    rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
    cow = cv2.remap(cow, columns + 3 * _noise(chance, 160), rows + 3 * _noise(chance, 160), cv2.INTER_LINEAR)
    scene = cow[..., :3] + _background(chance) * (1 - cow[..., 3:])
    light = chance.uniform(0.7, 1.1) * (1 + 0.06 * _noise(chance, 220))[..., None] * chance.uniform(0.94, 1.06, 3)
    grainy = cv2.GaussianBlur(scene * light, (0, 0), chance.uniform(0.4, 0.9)) + chance.normal(0, 2.5, scene.shape)
    return Image.fromarray(grainy.clip(0, 255).astype(np.uint8))


def film_walk(path: Path, coats: Sequence[int], start: datetime) -> None:
    """An MP4 in which these cows walk past a fixed camera, behind a post. The third follows nose to tail."""
    import av

    width, height = _FILM_SIZE
    scene = cv2.resize(_background(np.random.default_rng(len(coats))), _FILM_SIZE).clip(0, 255).astype(np.uint8)
    poses = [{swing: _walking(coat, swing) for swing in set(_STRIDE)} for coat in coats]
    behind = np.cumsum([_NOSE_TO_TAIL_PX if place == 2 else _APART_PX for place in range(len(coats))])
    with av.open(str(path), "w", format="mp4") as clip:
        clip.metadata["date"] = start.astimezone().isoformat()
        stream = clip.add_stream("mpeg4", rate=_FILM_RATE, width=width, height=height, bit_rate=2_000_000)
        for number in range((width + behind[-1]) // _PIXELS_A_FRAME):
            frame = Image.fromarray(scene)
            for place, left in enumerate(number * _PIXELS_A_FRAME - behind):
                cow = poses[place][_STRIDE[(number + place) % len(_STRIDE)]]
                frame.paste(cow, (int(left), 100 + 14 * (place % 2)), cow)
            frame.paste((110, 88, 66), (500, 40, 512, height))
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), format="rgb24")))
        clip.mux(stream.encode())


def _walking(coat: int, swing: int) -> Image.Image:
    pose = [*(reach * way * swing for way in (1, -1, -1, 1) for reach in (12, 30)), 62 + 6 * swing]
    cow = cv2.resize(_cow(np.random.default_rng(coat), pose), None, None, _COW_SCALE, _COW_SCALE, cv2.INTER_AREA)
    straight = np.dstack([cow[..., :3] / np.maximum(cow[..., 3:], 0.01), 255 * cow[..., 3]])
    return Image.fromarray(straight.clip(0, 255).astype(np.uint8))


def _noise(chance: np.random.Generator, grain: float) -> np.ndarray:
    coarse = chance.normal(size=(int(HEIGHT / grain) + 2, int(WIDTH / grain) + 2)).astype(np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def _rounded(corners: list[tuple[int, int]]) -> list[float]:
    points = np.array(corners, float)
    for _ in range(3):
        following = np.roll(points, -1, axis=0)
        points = np.stack([0.75 * points + 0.25 * following, 0.25 * points + 0.75 * following], axis=1).reshape(-1, 2)
    return points.ravel().tolist()


def _cow(own: np.random.Generator, pose: Sequence[float]) -> np.ndarray:
    """(height, width, 4): colour already multiplied by cover, then cover. `pose` has how far each leg's knee and hoof
    are from under its hip, and where the tail ends.
    """
    shape, trimmings = Image.new("L", (WIDTH, HEIGHT)), Image.new("RGBA", (WIDTH, HEIGHT))
    pen, trim = ImageDraw.Draw(shape), ImageDraw.Draw(trimmings)
    *legs, swish = pose
    for hip, bend, reach in zip((112, 146, 346, 380), legs[::2], legs[1::2], strict=True):
        knee, hoof = hip + bend, hip + reach
        pen.polygon([hip - 28, 200, hip + 28, 200, knee + 11, 285, hoof + 9, 338, hoof - 9, 338, knee - 11, 285], 255)
        trim.rounded_rectangle([hoof - 11, 332, hoof + 13, 346], 4, (52, 44, 40, 255))
    pen.line([92, 98, 70, 130, swish, 230], 255, 6, "curve")
    pen.ellipse([swish - 7, 220, swish + 7, 262], 255)
    pen.polygon(_rounded(_BODY), 255)
    pen.polygon(_rounded(_HEAD), 255)
    pen.ellipse([424, 62, 468, 84], 255)
    trim.pieslice([160, 222, 222, 278], 5, 175, (226, 170, 160, 255))
    trim.ellipse([502, 142, 535, 173], (218, 165, 158, 255))
    trim.ellipse([520, 150, 527, 158], (90, 55, 55, 255))
    trim.ellipse([484, 100, 495, 111], (20, 16, 14, 255), (200, 200, 200, 255))
    trim.rounded_rectangle([434, 78, 448, 96], 3, (245, 200, 40, 255))

    markings = _noise(own, 62) + 0.45 * _noise(own, 24) + 0.14 * _noise(own, 9) + own.uniform(-0.3, 0.3)
    dark = (markings * 9 + 0.5).clip(0, 1)[..., None]
    coat = dark * ((112, 60, 34) if own.random() < 0.3 else (32, 30, 32)) + (1 - dark) * np.array((242, 238, 228))
    cover = cv2.GaussianBlur(np.asarray(shape, np.float32) / 255, (0, 0), 0.8)
    coat *= (0.45 + 0.55 * np.roll(cv2.GaussianBlur(cover, (0, 0), 16), -8, axis=0))[..., None]
    extra = np.asarray(trimmings, np.float32)
    over = extra[..., 3:] / 255
    return np.dstack(
        [coat * cover[..., None] * (1 - over) + extra[..., :3] * over, np.maximum(cover, over[..., 0])]
    ).astype(np.float32)


def _background(chance: np.random.Generator) -> np.ndarray:
    grounds = (92, 134, 62), (122, 142, 70), (168, 146, 98), (132, 128, 120)
    skies = (168, 200, 228), (206, 212, 218), (128, 104, 82)
    horizon = chance.uniform(60, 190) + 8 * _noise(chance, 140)
    below = ((np.arange(HEIGHT)[:, None] - horizon) / 3).clip(0, 1)[..., None]
    ground = (
        np.array(grounds[chance.integers(4)]) * (1 + 0.05 * _noise(chance, 40) + 0.07 * _noise(chance, 3))[..., None]
    )
    sky = np.array(skies[chance.integers(3)]) * (1 + 0.04 * _noise(chance, 70))[..., None]
    return below * ground + (1 - below) * sky
