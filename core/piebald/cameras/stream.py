"""The frames of an RTSP or HTTP stream, each with its true time. Only the address that was given is opened."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import av
import httpx2

from piebald.cameras import addresses
from piebald.errors import PiebaldError
from piebald.photos.video import ANY_TAGS

TIMEOUT_SECONDS = 15
_BACKLOG_BYTES = 32 * 2**20
"""About two minutes of a 720p stream, which wait undecoded while the computer is busy."""
_LARGEST_STEP_MS = 10_000
_LARGEST_LAG_MS = 30_000
_WRONG_LOGIN = "it refused the user name or password"


class CameraSilent(PiebaldError):
    """The message gives the cause alone, and never the address."""


class _Packet(NamedTuple):
    data: bytes
    ms: int
    is_keyframe: bool


class Clock:
    """Turns a stream's own times into Unix milliseconds. Its steps are kept, while it is drawn to the computer's."""

    def __init__(self) -> None:
        self._offset = 0
        self._last: int | None = None

    def at(self, stated_ms: int | None, now_ms: int) -> int:
        last = self._last
        if last is None:
            ms = now_ms
        elif stated_ms is None:
            # Frames that come in a burst were still filmed one after another, at 30 a second or, seldom, at 60.
            ms = max(now_ms, last + (33 if last - now_ms < 20 * _LARGEST_LAG_MS else 16))
        else:
            ms = stated_ms + self._offset
            ms += (now_ms > ms) - (now_ms < ms)
            if abs(ms - last) > _LARGEST_STEP_MS or now_ms - ms > _LARGEST_LAG_MS:
                ms = max(now_ms, last + 1)
        self._last = ms
        if stated_ms is not None:
            self._offset = ms - stated_ms
        return ms


def frames(address: str, is_stopped: Callable[[], bool]) -> Generator[tuple[int, av.VideoFrame]]:
    """Of one connection, with Unix milliseconds. Ends when `is_stopped`, and otherwise only with CameraSilent."""
    reader = _Reader(address)
    reader.start()
    last_ms, shown_at = 0, time.monotonic()
    try:
        while not is_stopped():
            if (packet := reader.take()) is None:
                if reader.cause and reader.is_drained:
                    raise CameraSilent(reader.cause)
                continue
            for frame in reader.decoded(packet):
                last_ms = max(frame.pts or 0, last_ms + 1)
                yield last_ms, frame
                shown_at = time.monotonic()
            if time.monotonic() - shown_at > 4 * TIMEOUT_SECONDS:
                raise CameraSilent("its picture cannot be decoded")
    finally:
        reader.stop()


class _Reader(threading.Thread):
    """Reads ahead, since a camera drops what is not fetched in time."""

    def __init__(self, address: str) -> None:
        super().__init__(name="camera", daemon=True)
        self._address = address
        self._decoder: Any = None
        self._backlog: deque[_Packet] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._is_wanted = True
        self.cause = ""

    @property
    def is_drained(self) -> bool:
        return not self._backlog

    def take(self) -> _Packet | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._backlog or self.cause, 0.2) or not self._backlog:
                return None
            packet = self._backlog.popleft()
            self._bytes -= len(packet.data)
            self._changed.notify_all()
            return packet

    def decoded(self, packet: _Packet) -> list[av.VideoFrame]:
        """A damaged packet loses only itself."""
        own = av.Packet(len(packet.data))
        own.update(packet.data)
        own.pts, own.is_keyframe = packet.ms, packet.is_keyframe
        with suppress(av.FFmpegError):
            return self._decoder.decode(own)
        return []

    def stop(self) -> None:
        with self._changed:
            self._is_wanted = False
            self._changed.notify_all()
        self.join(1)

    def run(self) -> None:
        cause = "the stream ended"
        try:
            with _opened(self._address) as container:
                self._read(container)
        except Exception as error:  # Its own text may quote the address, so it is neither shown nor logged.
            cause = _cause_of(error)
        with self._changed:
            self.cause = cause
            self._changed.notify_all()

    def _read(self, container: av.container.InputContainer) -> None:
        if not container.streams.video:
            raise CameraSilent("it sends no picture")
        stream, clock = container.streams.video[0], Clock()
        # A decoder of its own outlives the connection, and so can finish the backlog.
        self._decoder = av.CodecContext.create(stream.codec_context.name, "r")
        self._decoder.extradata = stream.codec_context.extradata
        has_times = container.format.name not in ("mpjpeg", "mjpeg", "jpeg_pipe")  # FFmpeg makes theirs up.
        for packet in container.demux(stream):
            if not packet.size:
                continue
            stated = round(packet.pts * packet.time_base * 1000) if has_times and packet.pts is not None else None
            entry = _Packet(bytes(packet), clock.at(stated, time.time_ns() // 10**6), packet.is_keyframe)
            with self._changed:
                self._changed.wait_for(lambda: self._bytes < _BACKLOG_BYTES or not self._is_wanted)
                if not self._is_wanted:
                    return
                self._backlog.append(entry)
                self._bytes += packet.size
                self._changed.notify_all()


@contextmanager
def _opened(address: str) -> Iterator[av.container.InputContainer]:
    if addresses.parsed(address).scheme.startswith("rtsp"):
        options = {"rtsp_transport": "tcp", "allowed_media_types": "video", "protocol_whitelist": "tcp,tls"}
        with av.open(address, "r", "rtsp", options, timeout=TIMEOUT_SECONDS, **ANY_TAGS) as container:
            yield container
        return
    # FFmpeg gets the bytes and no protocol, so neither a redirect nor a playlist can send it elsewhere.
    with _fetched(address) as response:
        kind = "mpjpeg" if response.headers.get("content-type", "").lower().startswith("multipart/") else None
        body: Any = _Body(response.iter_bytes())
        with av.open(body, "r", kind, {"protocol_whitelist": "none"}, **ANY_TAGS) as container:
            yield container
        if body.error:
            raise body.error


@contextmanager
def _fetched(address: str) -> Iterator[httpx2.Response]:
    bare, user, password = addresses.split_login(address)
    with ExitStack() as stack:
        client = stack.enter_context(httpx2.Client(timeout=TIMEOUT_SECONDS, follow_redirects=False, trust_env=False))
        response = stack.enter_context(client.stream("GET", bare))
        if response.status_code == 401 and user:
            is_digest = "digest" in response.headers.get("www-authenticate", "").lower()
            response.close()
            login = (httpx2.DigestAuth if is_digest else httpx2.BasicAuth)(user, password)
            response = stack.enter_context(client.stream("GET", bare, auth=login))
        if response.status_code in (401, 403):
            raise CameraSilent(_WRONG_LOGIN)
        if response.is_redirect:
            raise CameraSilent("it points to another address, and Piebald opens only the one that you gave")
        if not response.is_success:
            raise CameraSilent(f"it has no stream at that address (error {response.status_code})")
        yield response


class _Body:
    """A response as a file. A broken connection is its end, so that what came before is still read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, b""
        self.error: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            self._rest = self._rest or next(self._chunks, b"")
        except httpx2.HTTPError as error:
            self.error = error
        part, self._rest = self._rest[:size], self._rest[size:]
        return part


def _cause_of(error: Exception) -> str:
    if isinstance(error, CameraSilent):
        return str(error)
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return _WRONG_LOGIN
    if isinstance(error, av.error.HTTPClientError):
        return "it has no stream at that address"
    if isinstance(error, av.error.InvalidDataError):
        return "what it sends is no video that Piebald reads"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted"
    return "it does not answer"
