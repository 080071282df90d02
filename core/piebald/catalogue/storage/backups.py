"""Dated copies of the database, in the catalogue's `backups` folder. Each is one whole file that passed a check.

A computer's clock can be years out, so the date in a name is only for people. `order.txt` says which came after which.
"""

import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Collection
from contextlib import closing, suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from piebald.catalogue.storage import schema
from piebald.errors import CatalogueDamaged, PiebaldError, writing_to
from piebald.files import SCRATCH, copy_atomically, replacing, write_atomically

DAILY_BACKUPS_KEPT = 30
_ORDER = "order.txt"
_STAMP = "%Y-%m-%d_%H%M%S-%f"


def list_backups(folder: Path) -> list[Path]:
    """The last one made comes first. Those whose order was never noted come last, by name."""
    noted: dict[str, int] = {}
    with suppress(OSError):
        names = (folder / "backups" / _ORDER).read_text(encoding="utf-8", errors="replace").splitlines()
        noted = {name: place for place, name in enumerate(names)}
    found = (folder / "backups").glob("[0-9]*.sqlite")
    return sorted(found, key=lambda path: (noted.get(path.name, -1), path.name), reverse=True)


def copy_database(db: sqlite3.Connection, target: Path) -> None:
    """Raises CatalogueDamaged, and writes nothing, if the copy fails SQLite's own check."""
    try:
        with replacing(target) as scratch, closing(sqlite3.connect(scratch)) as copy:
            copy.execute("PRAGMA locking_mode = EXCLUSIVE")  # Or a kill would leave WAL's index behind.
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            _check(copy)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        source = db.execute("PRAGMA database_list").fetchone()[2]
        raise CatalogueDamaged(f"{source} is damaged ({error}); restore a backup of it.") from error


def copy_or_mend(db: sqlite3.Connection, target: Path, expendable: Collection[str] = ()) -> bool:
    """Damage outside the tables, as in an index, loses nothing: the copy is built from the rows. True if it had to be.

    An `expendable` table that is damaged comes out empty.
    """
    try:
        copy_database(db, target)
    except CatalogueDamaged as damage:
        try:
            with replacing(target) as scratch, closing(sqlite3.connect(scratch, isolation_level=None)) as copy:
                _rebuild(db, copy, {"suggestion", *expendable})
        except sqlite3.DatabaseError as error:
            raise damage from error
        return True
    return False


def back_up_and_mend(db: sqlite3.Connection, folder: Path, reason: str) -> None:
    """A database that had to be mended is first kept as it was."""
    backup = _new_backup(folder, reason)
    if copy_or_mend(db, backup):
        with replacing(backup.with_suffix(".damaged")) as scratch, closing(sqlite3.connect(scratch)) as kept:
            kept.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.backup(kept)
        with closing(sqlite3.connect(backup)) as mended:
            mended.backup(db)


def back_up(db: sqlite3.Connection, folder: Path, reason: str) -> Path:
    target = _new_backup(folder, reason)
    copy_database(db, target)
    return target


def back_up_daily(db: sqlite3.Connection, folder: Path) -> None:
    """A full disk only postpones it. Damage is raised, and so never pushes a good backup out."""
    daily = [path for path in list_backups(folder) if path.stem.endswith("daily")]
    now = datetime.now().strftime(_STAMP)
    # A clock without a battery starts the same day again and again, and gives itself away by running backwards.
    if daily and now[:10] <= daily[0].name[: len(now)] <= now:
        return
    try:
        daily.insert(0, back_up(db, folder, "daily"))
    except CatalogueDamaged:
        raise
    except (PiebaldError, sqlite3.OperationalError) as error:
        logging.getLogger(__name__).warning("Today's backup was not made: %s", error)
        return
    for spare in _least_needed(daily)[: max(len(daily) - DAILY_BACKUPS_KEPT, 0)]:
        spare.unlink(missing_ok=True)


def _least_needed(newest_first: list[Path]) -> list[Path]:
    """Repeats of the next one go first, so that a clock that keeps jumping pushes no work out. Then the oldest."""
    steps = {path: _last_step(path) for path in newest_first}
    repeats = {older for newer, older in pairwise(newest_first) if steps[older] == steps[newer]}
    return sorted(newest_first, key=lambda path: path in repeats)[::-1]


def _last_step(backup: Path) -> object:
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{backup.absolute().as_uri()}?immutable=1", uri=True)) as db,
    ):
        last = "SELECT * FROM history ORDER BY id DESC LIMIT 1"
        return db.execute(last).fetchall(), db.execute("SELECT max(id) FROM change").fetchall()
    return backup


def put_back(backup: Path, database: Path) -> None:
    """What the database held becomes a backup first, so restoring that one reverses this."""
    if not backup.is_file():
        raise PiebaldError(f"{backup} is not a usable backup: there is no such file.")
    folder = database.parent
    with writing_to(folder), tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder) as scratch:
        copy = copy_with_log(backup, Path(scratch))
        with closing(sqlite3.connect(copy)) as source:
            _check_backup(source, backup)
            try:
                with closing(sqlite3.connect(database, timeout=30)) as live:
                    live.execute("SELECT count(*) FROM history").fetchall()
                    back_up(live, folder, "before-restore")
                    source.backup(live)  # One transaction, so safe from a kill and beside a reader.
                    return
            except (CatalogueDamaged, sqlite3.DatabaseError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                    raise
            source.execute("PRAGMA journal_mode = DELETE")
        # Too damaged for SQLite, so it is kept byte for byte, under a name that is not offered as a backup.
        kept = _new_backup(folder, "before-restore").with_suffix(".damaged")
        for suffix in ("", "-wal"):
            if Path(f"{database}{suffix}").exists():
                copy_atomically(Path(f"{database}{suffix}"), Path(f"{kept}{suffix}"))
        for suffix in ("-wal", "-shm"):
            Path(f"{database}{suffix}").unlink(missing_ok=True)
        copy_atomically(copy, database)


def copy_with_log(database: Path, folder: Path) -> Path:
    """The newest work may be in the write-ahead log beside it, also in a before-restore backup of format 1."""
    shutil.copyfile(database, folder / "copy.sqlite")
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{database}-wal", folder / "copy.sqlite-wal")
    return folder / "copy.sqlite"


def _rebuild(db: sqlite3.Connection, copy: sqlite3.Connection, expendable: Collection[str]) -> None:
    for pragma in ("page_size", "application_id", "user_version"):
        copy.execute(f"PRAGMA {pragma} = {db.execute(f'PRAGMA {pragma}').fetchone()[0]}")
    copy.executescript("PRAGMA journal_mode = MEMORY; BEGIN")
    parts = db.execute("SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'").fetchall()
    tables = {name: sql for kind, name, sql in parts if kind == "table"}
    for sql in tables.values():
        copy.execute(sql)
    for table in (*tables, "sqlite_sequence"):
        copy.execute(f'DELETE FROM "{table}"')
        try:
            rows = db.execute(f'SELECT * FROM "{table}" NOT INDEXED')
            copy.executemany(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(rows.description))})', rows)
        except sqlite3.DatabaseError as error:
            if table not in expendable or isinstance(error, sqlite3.OperationalError):
                raise
            copy.execute(f'DELETE FROM "{table}"')
    for sql in (sql for kind, _, sql in parts if kind != "table"):
        copy.execute(sql)
    copy.commit()
    _check(copy)


def _check_backup(db: sqlite3.Connection, backup: Path) -> None:
    try:
        db.execute("SELECT count(*) FROM history").fetchall()
        _check(db)
    except sqlite3.DatabaseError as error:
        raise PiebaldError(f"{backup} is not a usable backup: {error}.") from error
    if schema.version_of(db) > schema.current_version():
        raise PiebaldError(f"{backup} was saved by a newer Piebald; update Piebald to restore it.")


def _check(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA integrity_check(1)").fetchall()[0][0] != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's own check")


def _new_backup(folder: Path, reason: str) -> Path:
    target = folder / "backups" / f"{datetime.now().strftime(_STAMP)}_{reason}.sqlite"
    order = "".join(f"{each.name}\n" for each in (*reversed(list_backups(folder)), target))
    write_atomically(target.with_name(_ORDER), order.encode(errors="replace"))
    return target
