"""The migration from format 2 to format 3, one topic to a module."""

import sqlite3

from piebald.catalogue.storage.format_3 import cameras, links, names, passes, places


def migrate(db: sqlite3.Connection) -> None:
    for topic in (names, places, links, passes, cameras):
        topic.migrate(db)
