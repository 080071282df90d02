"""Links between sightings."""

import sqlite3

from piebald.catalogue.storage.ddl import keep_uids, run_script

_TABLES = """
    -- A person's answer to "same or different?". Two people's differing answers both stand until it is asked again.
    CREATE TABLE link (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        other_sighting_id INTEGER NOT NULL REFERENCES sighting,
        answer TEXT NOT NULL CHECK (answer IN ('same', 'different', 'cannot tell')),
        repeats INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX link_sighting ON link (sighting_id);
    CREATE INDEX link_other_sighting ON link (other_sighting_id);

    -- The same question in a blind review, with what the catalogue said at the time.
    CREATE TABLE blind_answer (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        other_sighting_id INTEGER NOT NULL REFERENCES sighting,
        who TEXT NOT NULL,
        answer TEXT NOT NULL CHECK (answer IN ('same', 'different', 'cannot tell')),
        was_linked INTEGER NOT NULL
    );
    CREATE INDEX blind_answer_sighting ON blind_answer (sighting_id);
    CREATE INDEX blind_answer_other_sighting ON blind_answer (other_sighting_id);

    -- What a sighting measured against those most like it. It is no decision, and has no foreign key.
    DROP TABLE likeness;
    CREATE TABLE neighbours (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL UNIQUE,
        crop_key TEXT NOT NULL,
        among INTEGER NOT NULL,
        is_quick INTEGER NOT NULL,
        others BLOB NOT NULL,
        measures BLOB NOT NULL
    );
"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
    for table in ("link", "blind_answer"):
        keep_uids(db, table)
