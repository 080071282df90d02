"""The log file that an unexpected error points to."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from piebald.home import home


def log_path() -> Path:
    return home() / "piebald.log"


def start_logging() -> None:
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
