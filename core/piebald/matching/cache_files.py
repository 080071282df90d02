"""Arrays kept in the cache, where failing to read or write loses nothing."""

import logging
import zipfile
from pathlib import Path

import numpy as np

from piebald.errors import PiebaldError
from piebald.files import replacing

DAMAGED = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile)


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> bool:
    """Whether it could. The zip's checksums catch damage on reading."""
    try:
        with replacing(path, durable=False) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)
    except PiebaldError as error:
        logging.getLogger(__name__).info("%s", error)
        return False
    return True
