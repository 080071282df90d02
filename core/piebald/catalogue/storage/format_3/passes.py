"""Animals' ways through clips."""

import sqlite3

from piebald.catalogue.storage.ddl import keep_uids, run_script

_TABLES = """
    -- A pass is an encounter whose sightings have these. Each holds the part of the animal's way that lies around its
    -- frame, so a pass is split and joined by moving sightings between encounters.
    CREATE TABLE stretch (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        recording TEXT NOT NULL,
        at_ms INTEGER NOT NULL,
        start_ms INTEGER NOT NULL,
        end_ms INTEGER NOT NULL,
        way TEXT NOT NULL
    );
    CREATE INDEX stretch_sighting ON stretch (sighting_id);
    CREATE INDEX stretch_start ON stretch (recording, start_ms);
    CREATE INDEX stretch_length ON stretch (recording, end_ms - start_ms);
"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
    keep_uids(db, "stretch")
