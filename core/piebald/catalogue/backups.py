"""Dated copies of the database, in the catalogue's `backups` folder."""

import logging
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

from piebald.errors import PiebaldError, writing_to
from piebald.files import copy_atomically, replacing

DAILY_BACKUPS_KEPT = 30


def list_backups(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted((folder / "backups").glob("[0-9]*.sqlite"), reverse=True)


def copy_database(db: sqlite3.Connection, target: Path) -> None:
    with replacing(target) as scratch, closing(sqlite3.connect(scratch)) as copy:
        db.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")


def back_up(db: sqlite3.Connection, folder: Path, reason: str) -> Path:
    target = _new_backup(folder, reason)
    copy_database(db, target)
    return target


def back_up_daily(db: sqlite3.Connection, folder: Path) -> None:
    daily = [path for path in list_backups(folder) if path.stem.endswith("daily")]
    if daily and daily[0].name.startswith(date.today().isoformat()):
        return
    try:
        back_up(db, folder, "daily")
    except (PiebaldError, sqlite3.DatabaseError) as error:
        logging.getLogger(__name__).warning("Today's backup was not made: %s", error)
        return
    for old in daily[DAILY_BACKUPS_KEPT - 1 :]:
        old.unlink(missing_ok=True)


def put_back(backup: Path, database: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{backup.absolute().as_uri()}?mode=ro", uri=True)) as source:
            source.execute("SELECT count(*) FROM history")
            if source.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's own check")
    except sqlite3.DatabaseError as error:
        raise PiebaldError(f"{backup} is not a usable backup: {error}.") from error
    # Plain copies, because the database being replaced may be too damaged for SQLite to read.
    kept = _new_backup(database.parent, "before-restore")
    for suffix in ("", "-wal"):
        if Path(f"{database}{suffix}").exists():
            copy_atomically(Path(f"{database}{suffix}"), Path(f"{kept}{suffix}"))
    with writing_to(database):
        for suffix in ("-wal", "-shm"):
            Path(f"{database}{suffix}").unlink(missing_ok=True)
    copy_atomically(backup, database)


def _new_backup(folder: Path, reason: str) -> Path:
    return folder / "backups" / f"{datetime.now():%Y-%m-%d_%H%M%S-%f}_{reason}.sqlite"
