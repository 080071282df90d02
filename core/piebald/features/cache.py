"""Features on disk. It may be deleted, damaged or unwritable at any time: that only costs time."""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load, save

Arrays = dict[str, np.ndarray]
SPARE_BYTES = 1_000_000_000
"""The most that is kept about photos which are neither seeds nor waiting. The oldest goes first."""


class FeatureCache:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "features.sqlite"
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._until_trim = 0
        self.keys_in_use: Callable[[], set[str]] | None = None
        """Without it, as for one evaluation, nothing is dropped."""

    def get(self, key: str, kind: str) -> Arrays | None:
        rows = self._run("SELECT data, checksum FROM feature WHERE key = ? AND kind = ?", [(key, kind)])
        return (
            load(rows[0][0])
            if rows and isinstance(rows[0][0], bytes) and zlib.crc32(rows[0][0]) == rows[0][1]
            else None
        )

    def has(self, key: str, kind: str) -> bool:
        return bool(self._run("SELECT 1 FROM feature WHERE key = ? AND kind = ?", [(key, kind)]))

    def put(self, entries: Iterable[tuple[str, str, Arrays]]) -> None:
        packed = [
            (key, kind, save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))
            for key, kind, arrays in entries
        ]
        self._run(
            "INSERT OR REPLACE INTO feature VALUES (?, ?, ?, ?)",
            [(key, kind, zlib.crc32(data), data) for key, kind, data in packed],
        )
        self._until_trim -= sum(len(data) for _, _, data in packed)
        if self._until_trim < 0:
            self.trim()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def trim(self) -> None:
        """To leave room for what is written until the next trim. SQLite uses the freed pages again."""
        self._until_trim = SPARE_BYTES // 10
        room = SPARE_BYTES - self._until_trim
        size = self._run("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [()])
        if self.keys_in_use is None or not size or size[0][0] <= room:
            return
        in_use, dropped = self.keys_in_use(), []
        for key, length in self._run(
            "SELECT key, sum(length(data)) FROM feature GROUP BY key ORDER BY -max(rowid)", [()]
        ):
            is_spare = key not in in_use
            room -= length * is_spare
            if room < 0 and is_spare:
                dropped.append((key,))
        self._run("DELETE FROM feature WHERE key = ?", dropped)

    def _run(self, sql: str, rows: list[tuple[Any, ...]]) -> list[Any]:
        with self._lock:
            try:
                with self._connection() as db:
                    return [found for row in rows for found in db.execute(sql, row)]
            except (sqlite3.OperationalError, OSError) as error:
                logging.getLogger(__name__).info("The feature cache is not usable: %s", error)
            except sqlite3.DatabaseError:
                self._start_again()
            return []

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            db = sqlite3.connect(self._path, timeout=10, check_same_thread=False)
            try:
                db.executescript(
                    """PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
                       CREATE TABLE IF NOT EXISTS feature (key TEXT, kind TEXT, checksum, data, PRIMARY KEY (key,
                       kind))"""
                )
            except sqlite3.Error:
                db.close()
                raise
            self._db = db
        return self._db

    def _start_again(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self._path}{suffix}").unlink()
