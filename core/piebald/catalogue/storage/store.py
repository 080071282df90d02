"""A catalogue: one folder and one database."""

import errno
import json
import logging
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from piebald import home
from piebald.catalogue.storage import backups, locks, schema
from piebald.catalogue.storage.connections import Connections, address_of
from piebald.errors import CatalogueDamaged, PiebaldError, writing_to
from piebald.files import SCRATCH

DATABASE = "catalogue.sqlite"
FORMAT_2_TAKEN_FILES = "cache/watched.json"
"""Where format 2 listed the files that had been taken from the watched folder. The first look moves the list in."""


class Catalogue:
    """Opens `folder`, making the catalogue if `create`. Any number of `read_only` openers may join one writer.

    `untouched` is read-only and more: an older format is migrated in a private copy, and no cache is kept.
    `watcher` writes beside that one writer, and is opened and used only inside a `locks.turn`.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        create: bool = True,
        read_only: bool = False,
        person: str | None = None,
        untouched: bool = False,
        watcher: bool = False,
    ) -> None:
        given = Path(folder).expanduser()
        self.folder = Path(os.path.abspath(given.parent if given.name == DATABASE else given))
        self.database = self.folder / DATABASE
        self.read_only = read_only = read_only or untouched
        self.untouched = untouched
        self.person = person or home.person()
        self.services: dict[Any, Any] = {}
        """What higher layers keep for as long as the catalogue is open; each has a `close()`."""
        self.running: set[Any] = set()
        """The decisions of jobs that are under way."""
        self._address = address_of(self.database)
        self._private = ExitStack()
        self._is_writing = False
        self._connections = Connections(self._connect)
        self.write_lock = threading.RLock()
        """Held by the one thread that is writing."""
        if os.path.isfile(self.folder):
            raise PiebaldError(f"{given} is a file, and a catalogue is a folder.")
        if os.path.isdir(self.folder) and not os.access(self.folder, os.X_OK):
            raise PiebaldError(f"{given} cannot be opened: you are not allowed to read that folder.")
        if not os.path.exists(self.database) and (read_only or watcher or not create):
            raise PiebaldError(f"{given} is not a Piebald catalogue: it has no {DATABASE}.")
        try:
            (self._open_for_reading if read_only else self._open_for_watching if watcher else self._open)()
        except BaseException:
            self.close()
            raise

    @property
    def db(self) -> sqlite3.Connection:
        return self._connections.mine()

    @property
    def name(self) -> str:
        return self.folder.name.encode(errors="replace").decode()

    @property
    def uid(self) -> str:
        """Lasts through moves, archives and backups. Copies share it, and still merge."""
        return self.value("SELECT uid FROM about")

    @property
    def format_version(self) -> int:
        return schema.version_of(self.db)

    @property
    def revision(self) -> int:
        """Grows with every change that a person makes."""
        return self.value("SELECT ifnull(max(id), 0) FROM change")

    @property
    def is_deciding(self) -> bool:
        """Whether this thread is inside a transaction that writes, and may yet be rolled back."""
        return self.db.in_transaction and not self._connections.in_snapshot

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self.db.execute(sql, values).fetchall()

    def tuples(self, sql: str, *values: Any) -> list[Any]:
        """Quicker than `rows`, for tens of thousands."""
        cursor = self.db.cursor()
        cursor.row_factory = None
        return cursor.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, values)]

    def value(self, sql: str, *values: Any) -> Any:
        row = self.db.execute(sql, values).fetchone()
        return None if row is None else row[0]

    def setting(self, name: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM setting WHERE name = ?", name)
        return default if stored is None else json.loads(stored)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """All that this thread reads inside is of one moment, whatever it or another writes meanwhile."""
        if self.db.in_transaction:
            yield
            return
        with self._connections.using(snapshot=True) as db:
            db.execute("BEGIN")
            try:
                db.execute("SELECT 1 FROM about").fetchall()  # The moment is that of the first read.
                yield
            finally:
                db.rollback()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        if self.read_only:
            raise PiebaldError(f"{self.folder} was opened for reading only.")
        with self.write_lock, writing_to(self.folder), self._connections.using(snapshot=False) as db:
            db.execute("BEGIN IMMEDIATE")
            try:
                db.execute("PRAGMA defer_foreign_keys = ON")
                yield db
                db.commit()
            except BaseException:
                db.rollback()
                raise

    def close(self) -> None:
        while self.services:
            self.services.popitem()[1].close()
        if self._is_writing:
            self._is_writing = False
            with suppress(CatalogueDamaged, sqlite3.DatabaseError):  # The next opening says so.
                self.back_up_daily()
        self._connections.close()
        self._private.close()

    def disconnect(self) -> None:
        """Let go of the database's files until it is next used, so that a restore can replace them."""
        self._connections.close()

    def back_up_daily(self) -> None:
        """Unless there is one of today, or nothing to keep yet."""
        if not self.read_only and self.value("SELECT 1 FROM history"):
            backups.back_up_daily(self.db, self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _open(self) -> None:
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._check_writable()
            self._private.enter_context(locks.writer(self.folder))
            with locks.turn_if_free(self.folder) as is_free:
                if is_free:  # Or they may be a watcher's, and still being written.
                    _sweep(self.folder, deeply=Path(f"{self.database}-wal").exists())
            is_old = self._checked_version() < schema.current_version()
            self.db.execute("PRAGMA journal_mode = WAL")
            if is_old:
                with locks.turn(self.folder):
                    self._migrate()
        try:
            self.back_up_daily()
        except CatalogueDamaged as error:
            if backups.list_backups(self.folder):
                raise
            logging.getLogger(__name__).warning("%s There is none, so it is opened as it is.", error)
        self._is_writing = True

    def _check_writable(self) -> None:
        """SQLite would open a read-only file, and refuse only the first decision."""
        if not all(os.access(each, os.W_OK) for each in (self.folder, self.database) if each.exists()):
            raise PermissionError(errno.EACCES, "read-only")

    def _open_for_watching(self) -> None:
        with writing_to(self.folder):
            self._check_writable()
            is_old = self._checked_version() < schema.current_version()
            self.db.execute("PRAGMA journal_mode = WAL")
            if is_old:
                with locks.writer(self.folder):
                    self._migrate()

    def _migrate(self) -> None:
        if self.format_version:
            backups.back_up_and_mend(self.db, self.folder, f"before-format-{schema.current_version()}")
        schema.migrate(self.db)

    def _open_for_reading(self) -> None:
        """It needs no room and no right to write in the catalogue's folder."""
        with writing_to(self.folder):
            try:
                version = self._checked_version()
            except sqlite3.OperationalError:  # WAL mode could not make its index beside the database.
                self._connections.close()
                log = Path(f"{self.database}-wal")
                if log.exists() and log.stat().st_size:
                    self._address = address_of(backups.copy_with_log(self.database, self._private_folder()))
                else:
                    self._address += "?immutable=1"
                version = self._checked_version()
            if version < schema.current_version() and not self.untouched:
                with suppress(PiebaldError):
                    Catalogue(self.folder).close()
            if self.format_version < schema.current_version():
                copy = self._private_folder() / DATABASE
                # A reader can do without the history, but a merge cannot.
                backups.copy_or_mend(self.db, copy, () if self.untouched else ("history", "change"))
                with closing(sqlite3.connect(copy, isolation_level=None)) as db:
                    schema.migrate(db)
                self._connections.close()
                self._address = address_of(copy)

    def _private_folder(self) -> Path:
        return Path(self._private.enter_context(tempfile.TemporaryDirectory(prefix="piebald-")))

    def _checked_version(self) -> int:
        try:
            version = self.format_version
            is_ours = self.value("PRAGMA application_id") == schema.APPLICATION_ID
            is_blank = not self.value("SELECT count(*) FROM sqlite_schema")
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise CatalogueDamaged(f"{self.database} is damaged ({error}); restore a backup of it.") from error
        if version > schema.current_version():
            raise PiebaldError(
                f"{self.folder} was saved by a newer Piebald (format {version}, and this one reads up to "
                f"{schema.current_version()}); update Piebald to open it."
            )
        if is_blank and backups.list_backups(self.folder):
            raise CatalogueDamaged(f"{self.database} is empty or missing; restore a backup of it.")
        if not is_ours and not is_blank:
            raise PiebaldError(f"{self.database} is some other program's database.")
        return version

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._address, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        db.create_function("fold", 1, lambda text: text and text.casefold(), deterministic=True)
        try:
            db.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA trusted_schema = OFF;"
                f"PRAGMA query_only = {int(self.read_only)};"
            )
        except sqlite3.Error:
            db.close()
            raise
        return db


def _sweep(folder: Path, *, deeply: bool) -> None:
    """Clear away the half-written files of a writer that was killed, which also leaves its log behind."""
    for place in ("", "backups/", *(("crops/*/", "photos/*/", "models/") if deeply else ())):
        for left in folder.glob(f"{place}{SCRATCH}*"):
            with suppress(OSError):
                shutil.rmtree(left) if left.is_dir() else left.unlink()


def restore_backup(folder: Path, backup: Path) -> None:
    """The catalogue must be closed, though a watcher may run. What it held is kept among the backups."""
    with locks.writer(folder), locks.turn(folder):
        backups.put_back(backup, folder / DATABASE)
        (folder / FORMAT_2_TAKEN_FILES).unlink(missing_ok=True)


def as_list(ids: Iterable[Any]) -> str:
    """A value for `IN (SELECT value FROM json_each(?))`, which has no limit on its length."""
    return json.dumps(list(ids))
