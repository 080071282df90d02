"""One SQLite connection per thread."""

import sqlite3
import threading
from collections.abc import Callable


class Connections:
    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._by_thread: dict[int, sqlite3.Connection] = {}

    def mine(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._by_thread:
            self._by_thread[thread] = self._connect()
        return self._by_thread[thread]

    def close(self) -> None:
        while self._by_thread:
            self._by_thread.popitem()[1].close()
