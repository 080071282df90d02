"""The per-user folder, and the few settings kept in it."""

import getpass
import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from piebald.files import write_atomically


def home() -> Path:
    return Path(os.environ.get("PIEBALD_HOME") or platformdirs.user_data_dir("Piebald", appauthor=False))


def user_settings() -> dict[str, Any]:
    try:
        return json.loads((home() / "settings.json").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def remember(**settings: Any) -> None:
    write_atomically(home() / "settings.json", json.dumps(user_settings() | settings, indent=2).encode())


def person() -> str:
    """Who the history credits: the name given in the window, else the login name."""
    try:
        return user_settings().get("person") or getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
