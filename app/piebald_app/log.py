"""The log file that an unexpected error points to."""

import logging
import os
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from piebald.home import home


def log_path() -> Path:
    return home() / "piebald.log"


def provide_streams() -> None:
    """A windowed Windows program has none, and libraries that draw progress bars take them for granted."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115


def start_logging() -> None:
    provide_streams()
    logger = logging.getLogger("piebald")
    if logger.handlers:
        return
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.NullHandler())
    with suppress(OSError):
        home().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8", errors="replace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logger.addHandler(handler)
