"""One SQLite connection per thread, and a second one while that thread holds a snapshot."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from urllib.parse import quote_from_bytes


class Connections:
    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._open: dict[tuple[int, bool], sqlite3.Connection] = {}
        self._owners: dict[int, threading.Thread] = {}
        self._lock = threading.Lock()
        self._thread = threading.local()

    @property
    def in_snapshot(self) -> bool:
        return getattr(self._thread, "in_snapshot", False)

    def mine(self) -> sqlite3.Connection:
        key = threading.get_ident(), self.in_snapshot
        if self._owners.get(key[0]) is not threading.current_thread():
            self._enter_thread()
        if key not in self._open:
            self._open[key] = self._connect()
        return self._open[key]

    @contextmanager
    def using(self, *, snapshot: bool) -> Iterator[sqlite3.Connection]:
        before = self.in_snapshot
        self._thread.in_snapshot = snapshot
        try:
            yield self.mine()
        finally:
            self._thread.in_snapshot = before

    def _enter_thread(self) -> None:
        """Each job brings new threads, so the connections of those that have ended are closed."""
        with self._lock:
            self._owners[threading.get_ident()] = threading.current_thread()
            # A thread that Python did not start, such as Qt's, stays listed, and so keeps its connections.
            living = set(threading.enumerate())
            self._owners = {number: each for number, each in self._owners.items() if each in living}
            for key in [key for key in list(self._open) if key[0] not in self._owners]:
                self._open.pop(key).close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


def address_of(path: PurePath) -> str:
    """An absolute path as SQLite's URI. Its authority stays empty, because SQLite refuses `file://server/share`."""
    text = path.as_posix()
    return "file://" + quote_from_bytes(("/" * (text[0] != "/") + text).encode(errors="surrogateescape"), safe="/:")
