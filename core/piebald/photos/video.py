"""A clip's few sharpest, most different frames."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from piebald.errors import UnreadablePhoto
from piebald.photos import memory, tags
from piebald.photos.clock import LocalTime, time_in_name
from piebald.photos.decode import unreadable
from piebald.photos.quality import sharpness

FRAMES_PER_CLIP = 4
_LOOKS_PER_CLIP = 120
_ALIKE_BELOW = 2.0  # mean grey levels between two 24 × 24 miniatures
_BYTES_PER_PIXEL = 40  # A decoder keeps up to 16 frames to predict from.
_RUN_UPS_MS = (0, 2000, 20_000)
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""For `av.open`: cameras write tags that are not UTF-8. From version 19 on PyAV bears them, and has no such option."""
_ISO_6709 = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")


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
    """Upright: phones record sideways and note the turn. `ms` is on the clip's own clock, which may start above 0."""
    for run_up in (*(each for each in _RUN_UPS_MS if each < ms), None):
        with _opened(path) as clip:
            if run_up is not None:
                try:
                    clip.seek((ms - run_up) * 1000)
                except (av.FFmpegError, OverflowError):
                    continue
            for place, (time, frame) in enumerate(_frames(clip)):
                # MPEG streams have no index, so a seek can land past the frame, or where it cannot be decoded.
                if place == 0 and run_up is not None and (time > ms or not frame.key_frame):
                    break
                if time >= ms:
                    return frame.to_image().rotate(frame.rotation, expand=True)
    raise UnreadablePhoto(f"the clip ends before {ms / 1000:g} s")


def time_of_frame(path: Path, number: int) -> int:
    """Counted, not worked out from the frame rate, which varies in a phone's clips."""
    times = _frame_times(path, path.stat().st_mtime_ns)
    if not 0 <= number < len(times):
        raise UnreadablePhoto(f"the clip has no frame number {number}")
    return times[number]


def first_ms(path: Path) -> int:
    with _opened(path) as clip:
        return (clip.start_time or 0) // 1000


def room_for(path: Path) -> AbstractContextManager[None]:
    with _opened(path) as clip:
        return memory.reserved(clip.streams.video[0].width * clip.streams.video[0].height * _BYTES_PER_PIXEL)


def packets(path: Path) -> Iterator[bytes]:
    """The picture as it is stored, without the container's tags."""
    with _opened(path) as clip:
        yield from map(bytes, clip.demux(video=0))


def read_facts(path: Path) -> tags.PhotoFacts:
    """The size is as stored, before any turn; the time is when the clip starts."""
    with _opened(path) as clip:
        stream = clip.streams.video[0]
        stated, size = stream.metadata | clip.metadata, (stream.width, stream.height)
    sidecar, named = tags.sidecar_of(path), time_in_name(path.stem)
    created = LocalTime.from_iso(stated.get("creation_time", ""))
    if created and (zone := stated.get("com.samsung.android.utc_offset")):
        created = created.set_by(LocalTime.from_iso(f"{created.clock.date()}T12:00{zone}"))
    started = (
        LocalTime.from_iso(stated.get("com.apple.quicktime.creationdate", ""))
        or (None if sidecar is None else tags.xmp_time(sidecar))
        or (created.set_by(named) if created and created.clock.year > 1970 else None)
        or LocalTime.from_iso(stated.get("date", ""))
    )
    if started is None or (started.zone_assumed and named and named.has_time):
        started = named  # An edited clip is stamped anew, and keeps its name.
    return tags.PhotoFacts(*size, started, *_position(stated), () if sidecar is None else tags.keywords_in(sidecar))


def _position(stated: Mapping[str, str]) -> tuple[float | None, float | None]:
    found = _ISO_6709.match(stated.get("com.apple.quicktime.location.ISO6709") or stated.get("location", ""))
    latitude, longitude = map(float, found.groups()) if found else (0.0, 0.0)
    is_fix = (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180
    return (latitude, longitude) if is_fix else (None, None)


@lru_cache(16)
def _frame_times(path: Path, _changed_at: int) -> list[int]:
    with _opened(path) as clip:
        return [ms for ms, _ in _frames(clip)]


def _frames(clip: av.container.InputContainer) -> Iterator[tuple[int, av.VideoFrame]]:
    """A frame that cannot be decoded loses only itself, and a clip that breaks off gives what it has."""
    fault, is_empty = None, True
    try:
        for packet in clip.demux(video=0):
            try:
                frames = packet.decode()
            except av.FFmpegError as error:
                fault = error
                continue
            for frame in frames:
                if frame.time is not None:
                    is_empty = False
                    yield round(frame.time * 1000), frame
    except av.InvalidDataError as error:
        fault = error
    if fault and is_empty:
        raise fault


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # Given an open file and no other protocol, FFmpeg cannot be sent to the network by a playlist in disguise.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}, **ANY_TAGS) as clip,
        ):
            if not clip.streams.video:
                raise UnreadablePhoto("the clip has no picture")
            memory.check_size(clip.streams.video[0].width * clip.streams.video[0].height, _BYTES_PER_PIXEL)
            yield clip
    except (av.FFmpegError, OSError) as error:
        raise unreadable(error) from error
