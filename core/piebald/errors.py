"""Failures that a person can act on. Each message is one sentence that names the file and the cause."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class PiebaldError(Exception):
    """Base of every error that is shown as a message, never as a traceback."""


class UnreadablePhoto(PiebaldError):
    """The message gives the cause alone: whoever reports it knows the name as the person typed it."""


class CatalogueBusy(PiebaldError):
    """Another program has the catalogue open for writing."""


class CatalogueDamaged(PiebaldError):
    """The database cannot be read; a backup may help."""


class CannotWrite(PiebaldError):
    """The disk is full or read-only; reading may still work."""


class WeightsUnavailable(PiebaldError):
    """A network's weights are neither on this computer nor downloadable."""


class AmbiguousDates(PiebaldError):
    """A table's dates read as well day-first as month-first."""


class Cancelled(PiebaldError):
    def __init__(self) -> None:
        super().__init__("Stopped. What was finished is kept.")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a plain message about `path`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise _disk_full(path) from error
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise _read_only(path) from error
        raise PiebaldError(f"{path} cannot be written: {error.strerror or error}.") from error
    except sqlite3.OperationalError as error:
        code = error.sqlite_errorcode & 0xFF
        if code == sqlite3.SQLITE_FULL:
            raise _disk_full(path) from error
        if code == sqlite3.SQLITE_IOERR:
            raise CannotWrite(f"{path} cannot be written: the disk is full or was unplugged.") from error
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise _read_only(path) from error
        raise


def _disk_full(path: Path) -> PiebaldError:
    return CannotWrite(f"{path} cannot be written because the disk is full; free some space and try again.")


def _read_only(path: Path) -> PiebaldError:
    return CannotWrite(f"{path} cannot be written because the folder is read-only.")
