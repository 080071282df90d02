"""File operations that leave either the old file or the new one, never half of one."""

import errno
import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from pathvalidate import sanitize_filename

from piebald.errors import writing_to

SCRATCH = ".part-"
"""How the name of a half-written file starts."""


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends well."""
    scratch = path.with_name(f"{SCRATCH}{uuid.uuid4().hex}{path.suffix}")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if durable:
                with scratch.open("rb+") as file:
                    os.fsync(file.fileno())
            if path.is_char_device() or path.is_fifo() or path.is_symlink():
                path.write_bytes(scratch.read_bytes())
            else:
                scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def copy_atomically(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        shutil.copyfile(source, scratch)


def open_regular(path: Path) -> BufferedReader:
    """For a file that somebody else named. Opening a pipe would wait for ever, and a device may never end."""
    if not stat.S_ISREG(mode := path.stat().st_mode) and not stat.S_ISDIR(mode):
        raise PermissionError(errno.EPERM, "a pipe or a device is not a file", str(path))
    return path.open("rb")


def sha256_of(path: Path) -> str:
    with open_regular(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def safe_name(text: str) -> str:
    """A person's text as one visible file name that is legal on every system."""
    name = sanitize_filename(text, replacement_text="_", max_len=120)
    return "_" + name[1:] if name.startswith(".") else name or "_"
