"""How long work reports to whoever waits for it, and how they stop it."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator
from typing import TypeVar

from piebald.errors import Cancelled

T = TypeVar("T")


class Progress:
    """Silent by default. The window and the command line override `changed` and `notice`."""

    def __init__(self) -> None:
        self.label = ""
        self.done = 0
        self.total = 0
        self._started = time.monotonic()
        self._stop = threading.Event()

    def changed(self) -> None:
        """Called, in the working thread, after each step."""

    def notice(self, message: str) -> None:
        """Something the person should know, such as a skipped file; the work goes on."""

    def start(self, label: str, total: int = 0) -> None:
        self.label, self.done, self.total = label, 0, total
        self._started = time.monotonic()
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self.check()
        self.done += steps
        self.changed()

    def track(self, label: str, items: Iterable[T], total: int) -> Iterator[T]:
        if total:
            self.start(label, total)
        try:
            for item in items:
                yield item
                self.advance()
        finally:
            if isinstance(items, Generator):
                items.close()  # Or its workers would go on for as long as the error is kept.

    def cancel(self) -> None:
        self._stop.set()

    @property
    def is_cancelled(self) -> bool:
        return self._stop.is_set()

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    @property
    def seconds_left(self) -> float | None:
        if not self.done or not self.total:
            return None
        return (time.monotonic() - self._started) / self.done * max(self.total - self.done, 0)


class Within(Progress):
    """For a step inside a larger job: it can be stopped and can warn, but leaves the job's bar alone."""

    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self._outer = outer

    def notice(self, message: str) -> None:
        self._outer.notice(message)

    def check(self) -> None:
        self._outer.check()
