"""Watched cameras and the roll call."""

import sqlite3

from piebald.catalogue.storage.ddl import keep_uids, run_script

_TABLES = """
    -- A person's "I saw her", which only the roll call reads.
    CREATE TABLE tick (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT,
        individual_id INTEGER NOT NULL REFERENCES individual,
        day TEXT NOT NULL,
        who TEXT NOT NULL
    );
    CREATE INDEX tick_individual ON tick (individual_id, day);

    -- The rest are no decisions, and have no foreign keys. `camera` is a key, which tells nothing of an address.
    CREATE TABLE taken_file (
        camera TEXT NOT NULL,
        path BLOB NOT NULL,
        size INTEGER NOT NULL,
        changed_ns INTEGER NOT NULL,
        PRIMARY KEY (camera, path)
    ) WITHOUT ROWID;

    -- A sighting that a camera brought. A sure one keeps whom it showed, and so counts even when it has been dropped.
    CREATE TABLE arrival (
        sighting_id INTEGER PRIMARY KEY,
        camera TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('asked', 'offered', 'sure', 'dropped')),
        at TEXT,
        crop_bytes INTEGER NOT NULL,
        file_bytes INTEGER NOT NULL,
        individual_id INTEGER,
        seed_id INTEGER
    );
    CREATE INDEX arrival_state ON arrival (state, at);
    CREATE TRIGGER a_decided_pass_is_not_sure AFTER UPDATE OF status, encounter_id, crop_key ON sighting
    BEGIN UPDATE arrival SET state = 'asked' WHERE sighting_id = new.id AND state = 'sure'; END;
    CREATE TRIGGER a_rejected_pass_is_not_sure AFTER INSERT ON rejection
    BEGIN UPDATE arrival SET state = 'asked' WHERE sighting_id = new.sighting_id AND state = 'sure'; END;

    CREATE VIEW waiting AS SELECT * FROM sighting s WHERE status = 'pending'
        AND NOT EXISTS (SELECT 1 FROM arrival WHERE sighting_id = s.id AND +state = 'sure');
"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
    keep_uids(db, "tick")
