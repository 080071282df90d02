"""The memory that all decoding threads share, so that eight huge photos take turns."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from piebald import limits
from piebald.errors import UnreadablePhoto

SHARED_BYTES = 1_000_000_000

_changed = threading.Condition()
_held: dict[int, int] = {}
_largest = math.inf


class Declined(Exception):
    """Not an `UnreadablePhoto`, for which callers make do with a reduced copy."""


def decline_above(size: int) -> None:
    """For one of many processes, which cannot take turns with each other."""
    global _largest
    _largest = size


def check_size(pixels: int, bytes_per_pixel: float) -> None:
    most = min(limits.PIXELS_PER_PHOTO, int(limits.BYTES_PER_DECODING / bytes_per_pixel))
    if pixels > most:
        kind = "" if most == limits.PIXELS_PER_PHOTO else " for this kind of file"
        raise UnreadablePhoto(f"it has {pixels / 1e6:,.0f} megapixels, over the limit of {most // 10**6}{kind}")


@contextmanager
def reserved(size: int) -> Iterator[None]:
    """Waits until `size` bytes are free; a larger job runs alone. A thread's outer reservation covers its inner."""
    if size > _largest:
        raise Declined
    thread = threading.get_ident()
    if thread in _held:
        yield
        return
    with _changed:
        _changed.wait_for(lambda: not _held or sum(_held.values()) + size <= SHARED_BYTES)
        _held[thread] = size
    try:
        yield
    finally:
        with _changed:
            del _held[thread]
            _changed.notify_all()
