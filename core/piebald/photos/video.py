"""A clip's few sharpest, most different frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
import numpy as np
from PIL import Image

from piebald import limits
from piebald.errors import UnreadablePhoto
from piebald.photos.decode import unreadable
from piebald.photos.quality import sharpness

FRAMES_PER_CLIP = 4
_LOOKS_PER_CLIP = 120
_ALIKE_BELOW = 2.0  # mean grey levels between two 24 × 24 miniatures


@dataclass(frozen=True)
class _Look:
    ms: int
    sharpness: float
    miniature: np.ndarray


def best_moments(path: Path) -> list[int]:
    """Milliseconds into the clip, in order. Only miniatures are kept, so a long clip costs no more memory."""
    looks: list[_Look] = []
    with _opened(path) as clip:
        gap_ms = (clip.duration or 0) / 1000 / _LOOKS_PER_CLIP
        for ms, frame in _frames(clip):
            if not looks or ms - looks[-1].ms >= gap_ms:
                small = frame.to_ndarray(width=256, height=max(256 * frame.height // frame.width, 1), format="rgb24")
                miniature = np.asarray(Image.fromarray(small).convert("L").resize((24, 24)), np.float32)
                looks.append(_Look(ms, sharpness(small), miniature))
    if not looks:
        raise UnreadablePhoto("the clip has no frames")
    looks.sort(key=lambda look: -look.sharpness)
    sharp = [look for look in looks if look.sharpness >= 0.7 * looks[0].sharpness]
    chosen = sharp[:1]

    def novelty(look: _Look) -> float:
        return min(float(np.abs(look.miniature - other.miniature).mean()) for other in chosen)

    while len(chosen) < FRAMES_PER_CLIP:
        best = max(sharp, key=lambda look: novelty(look) * look.sharpness)
        if novelty(best) < _ALIKE_BELOW:
            break
        chosen.append(best)
    return sorted(look.ms for look in chosen)


def frame_at(path: Path, ms: int) -> Image.Image:
    """Upright: phones record sideways and note the turn."""
    with _opened(path) as clip:
        clip.seek(ms * 1000)
        for time, frame in _frames(clip):
            if time >= ms:
                return frame.to_image().rotate(frame.rotation, expand=True)
    raise UnreadablePhoto(f"the clip ends before {ms / 1000:g} s")


def packets(path: Path) -> Iterator[bytes]:
    """The picture as it is stored, without the container's tags."""
    with _opened(path) as clip:
        yield from map(bytes, clip.demux(video=0))


def started_at(path: Path) -> datetime | None:
    with _opened(path) as clip, suppress(KeyError, ValueError):
        return datetime.fromisoformat(clip.metadata["creation_time"]).replace(tzinfo=None)
    return None


def _frames(clip: av.container.InputContainer) -> Iterator[tuple[int, av.VideoFrame]]:
    for frame in clip.decode(video=0):
        if frame.time is not None:
            yield round(frame.time * 1000), frame


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # Given an open file and no other protocol, FFmpeg cannot be sent to the network by a playlist in disguise.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as clip:
            if not clip.streams.video:
                raise UnreadablePhoto("the clip has no picture")
            if clip.streams.video[0].width * clip.streams.video[0].height > limits.PIXELS_PER_PHOTO:
                raise UnreadablePhoto(f"its frames are over the limit of {limits.PIXELS_PER_PHOTO // 10**6} megapixels")
            yield clip
    except (av.FFmpegError, OSError) as error:
        raise unreadable(error) from error
