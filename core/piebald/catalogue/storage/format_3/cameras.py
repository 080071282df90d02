"""Watched cameras and the roll call."""

import sqlite3

from piebald.catalogue.storage.ddl import run_script

_TABLES = ""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
