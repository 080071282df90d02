"""A small store of things worth remembering, such as a file's hash. Losing it costs only time or caution."""

import sqlite3
import threading
from contextlib import suppress
from pathlib import Path


class KvCache:
    """It never raises: on a full, read-only or damaged disk it remembers only until it is closed."""

    def __init__(self, path: Path | None) -> None:
        self._lock = threading.Lock()
        self._db = (path and (_opened(path) or _started_again(path))) or _connect(":memory:")

    def get(self, key: str) -> str | None:
        with self._lock, suppress(sqlite3.Error):
            row = self._db.execute("SELECT value FROM note WHERE key = ?", [_stored(key)]).fetchone()
            return row and row[0]
        return None

    def put(self, key: str, value: str) -> None:
        with self._lock, suppress(sqlite3.Error):
            self._db.execute("INSERT OR REPLACE INTO note VALUES (?, ?)", (_stored(key), value))

    def close(self) -> None:
        with self._lock:
            self._db.close()


def _stored(key: str) -> bytes:
    return key.encode(errors="surrogatepass")


def _opened(path: Path) -> sqlite3.Connection | None:
    """None if the file is damaged."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return _connect(path)
    except (OSError, sqlite3.OperationalError):
        return _connect(":memory:")
    except sqlite3.DatabaseError:
        return None


def _started_again(path: Path) -> sqlite3.Connection | None:
    with suppress(OSError):
        path.unlink()
    return _opened(path)


def _connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=2, isolation_level=None, check_same_thread=False)
    try:
        db.executescript(
            "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS note (key BLOB PRIMARY KEY, value TEXT) WITHOUT ROWID"
        )
    except sqlite3.Error:
        db.close()
        raise
    return db
