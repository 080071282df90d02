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
        self._thread = threading.local()

    def mine(self) -> sqlite3.Connection:
        key = threading.get_ident(), getattr(self._thread, "in_snapshot", False)
        if key not in self._open:
            self._open[key] = self._connect()
        return self._open[key]

    @contextmanager
    def using(self, *, snapshot: bool) -> Iterator[sqlite3.Connection]:
        before = getattr(self._thread, "in_snapshot", False)
        self._thread.in_snapshot = snapshot
        try:
            yield self.mine()
        finally:
            self._thread.in_snapshot = before

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


def address_of(path: PurePath) -> str:
    """An absolute path as SQLite's URI. Its authority stays empty, because SQLite refuses `file://server/share`."""
    text = path.as_posix()
    return "file://" + quote_from_bytes(("/" * (text[0] != "/") + text).encode(errors="surrogateescape"), safe="/:")
