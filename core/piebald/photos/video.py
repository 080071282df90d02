"""A clip's frames, time and position."""

import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from piebald.errors import UnreadablePhoto
from piebald.files import open_regular
from piebald.photos import memory, tags
from piebald.photos.clock import LocalTime, time_in_name
from piebald.photos.decode import unreadable
from piebald.photos.gps import fix_of

_GREY_COMES_FIRST = frozenset({"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"})
_BYTES_PER_PIXEL = 40  # A decoder keeps up to 16 frames to predict from.
_RUN_UPS_MS = (0, 2000, 20_000)
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""For `av.open`: cameras write tags that are not UTF-8. From version 19 on PyAV bears them, and has no such option."""
_ISO_6709 = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")


@dataclass(frozen=True)
class Frame:
    """Still as the decoder gave it, because most frames are never looked at. All that it gives is upright: phones
    record sideways and note the angle.
    """

    ms: int
    decoded: av.VideoFrame

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self._quarters % 2 else (width, height)

    def pixels(self) -> np.ndarray:
        """(height, width, 3) RGB."""
        return self._upright(self.decoded.to_ndarray(format="rgb24"))

    def image(self) -> Image.Image:
        return Image.fromarray(self.pixels())

    def grey(self) -> np.ndarray:
        if self.decoded.format.name not in _GREY_COMES_FIRST:
            return self._upright(self.decoded.to_ndarray(format="gray"))
        plane = self.decoded.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)
        return self._upright(rows[:, : plane.width])

    @property
    def _quarters(self) -> int:
        return round(self.decoded.rotation / 90) % 4

    def _upright(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(pixels, self._quarters)) if self._quarters else pixels


def frames(path: Path, from_ms: int = 0) -> Generator[Frame, None, None]:
    """`from_ms` is on the clip's own clock, which may start above 0."""
    for run_up in (*(each for each in _RUN_UPS_MS if each < from_ms), None):
        with _opened(path) as clip:
            if run_up is not None:
                try:
                    clip.seek((from_ms - run_up) * 1000)
                except (av.FFmpegError, OverflowError):
                    continue
            has_any = False
            for place, (ms, frame) in enumerate(_frames(clip)):
                # MPEG streams have no index, so a seek can land past the frame, or where it cannot be decoded.
                if place == 0 and run_up is not None and (ms > from_ms or not frame.key_frame):
                    break
                if ms >= from_ms:
                    has_any = True
                    yield Frame(ms, frame)
            if has_any:
                return
    raise UnreadablePhoto(f"the clip ends before {from_ms / 1000:g} s" if from_ms else "the clip has no frames")


def frame_at(path: Path, ms: int) -> Image.Image:
    with closing(frames(path, ms)) as following:
        return next(following).image()


def time_of_frame(path: Path, number: int) -> int:
    """Counted, not worked out from the frame rate, which varies in a phone's clips."""
    times = _frame_times(path, path.stat().st_mtime_ns)
    if not 0 <= number < len(times):
        raise UnreadablePhoto(f"the clip has no frame number {number}")
    return times[number]


def time_of_middle(path: Path) -> int:
    """Of the frame there; of the first, in a clip that is shorter than it says."""
    first, length = span_ms(path)
    with suppress(UnreadablePhoto), closing(frames(path, first + length // 2)) as following:
        return next(following).ms
    with closing(frames(path)) as following:
        return next(following).ms


def span_ms(path: Path) -> tuple[int, int]:
    """When it starts on its own clock, and how long it says that it is; 0 if it does not say."""
    with _opened(path) as clip:
        return (clip.start_time or 0) // 1000, (clip.duration or 0) // 1000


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
    return fix_of(float(found[1]), float(found[2])) if found else (None, None)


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
                decoded = packet.decode()
            except av.FFmpegError as error:
                fault = error
                continue
            for frame in decoded:
                if frame.time is not None:
                    is_empty = False
                    yield round(frame.time * 1000), frame
    except av.FFmpegError as error:
        fault = error
    if fault and is_empty:
        raise fault


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        # Given an open file and no other protocol, FFmpeg cannot be sent to the network by a playlist in disguise.
        with (
            open_regular(path) as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}, **ANY_TAGS) as clip,
        ):
            if not clip.streams.video:
                raise UnreadablePhoto("the clip has no picture")
            memory.check_size(clip.streams.video[0].width * clip.streams.video[0].height, _BYTES_PER_PIXEL)
            yield clip
    except (av.FFmpegError, OSError) as error:
        raise unreadable(error) from error
