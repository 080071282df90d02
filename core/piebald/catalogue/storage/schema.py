"""The database format. To change it, append a migration; never edit a released one."""

import sqlite3
from collections.abc import Callable

from piebald.catalogue.storage import format_2, format_3
from piebald.catalogue.storage.ddl import run_script

APPLICATION_ID = 0x50424C44  # "PBLD"

MIGRATIONS: list[str | Callable[[sqlite3.Connection], None]] = [
    """
    CREATE TABLE photo (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        hash TEXT NOT NULL,
        frame_ms INTEGER,
        path TEXT NOT NULL,
        relative_path TEXT NOT NULL,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        taken_at TEXT,
        location TEXT NOT NULL DEFAULT '',
        latitude REAL,
        longitude REAL
    );
    CREATE UNIQUE INDEX photo_content ON photo (hash, ifnull(frame_ms, -1));

    CREATE TABLE individual (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        sex TEXT NOT NULL DEFAULT '',
        species TEXT NOT NULL DEFAULT '',
        notes TEXT NOT NULL DEFAULT '',
        other_names TEXT NOT NULL DEFAULT '',
        retired_on TEXT
    );

    CREATE TABLE encounter (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX encounter_label ON encounter (label);

    CREATE TABLE sighting (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        photo_id INTEGER NOT NULL REFERENCES photo,
        encounter_id INTEGER NOT NULL REFERENCES encounter,
        individual_id INTEGER REFERENCES individual,
        crop_key TEXT NOT NULL UNIQUE CHECK (length(crop_key) = 32 AND crop_key NOT GLOB '*[^0-9a-f]*'),
        box TEXT,
        side TEXT NOT NULL DEFAULT '',
        species TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL CHECK (status IN ('pending', 'confirmed', 'unusable')),
        is_seed INTEGER NOT NULL DEFAULT 0,
        decided_by TEXT,
        decided_at TEXT,
        confidence REAL,
        CHECK ((status = 'confirmed') = (individual_id IS NOT NULL)),
        CHECK (status = 'confirmed' OR NOT is_seed)
    );
    CREATE INDEX sighting_photo ON sighting (photo_id);
    CREATE INDEX sighting_encounter ON sighting (encounter_id);
    CREATE INDEX sighting_individual ON sighting (individual_id);
    CREATE INDEX sighting_status ON sighting (status);
    CREATE VIEW seed AS SELECT * FROM sighting WHERE is_seed;

    CREATE TABLE rejection (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        individual_id INTEGER NOT NULL REFERENCES individual
    );
    CREATE INDEX rejection_sighting ON rejection (sighting_id);

    CREATE TABLE opinion (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        who TEXT NOT NULL,
        at TEXT NOT NULL,
        about_name TEXT NOT NULL,
        agrees INTEGER NOT NULL,
        note TEXT NOT NULL DEFAULT '',
        other_name TEXT NOT NULL DEFAULT '',
        settled INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX opinion_sighting ON opinion (sighting_id);

    CREATE TABLE setting (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        value TEXT NOT NULL
    );

    -- No foreign key: a suggestion is no decision, and must still be there when a deletion is undone.
    CREATE TABLE suggestion (
        sighting_id INTEGER PRIMARY KEY,
        crop_key TEXT NOT NULL,
        candidates TEXT NOT NULL,
        models TEXT NOT NULL,
        revision INTEGER NOT NULL
    );

    CREATE TABLE history (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        action TEXT NOT NULL,
        summary TEXT NOT NULL,
        models TEXT NOT NULL DEFAULT '',
        confidence REAL,
        target INTEGER REFERENCES history,
        origin TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX history_target ON history (target);

    CREATE TABLE change (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        history_id INTEGER NOT NULL REFERENCES history,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        before TEXT,
        after TEXT
    );
    CREATE INDEX change_history ON change (history_id);

    CREATE TRIGGER history_is_never_edited BEFORE UPDATE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
    CREATE TRIGGER history_is_never_cut BEFORE DELETE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
    """,
    format_2.migrate,
    format_3.migrate,
]


def current_version() -> int:
    return len(MIGRATIONS)


def version_of(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: sqlite3.Connection) -> None:
    """One transaction per step, so a kill leaves a whole catalogue of some version."""
    for version in range(version_of(db), current_version()):
        step = MIGRATIONS[version]
        try:
            db.execute("BEGIN IMMEDIATE")
            if callable(step):
                step(db)
            else:
                run_script(db, step)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {version + 1}")
            db.commit()
        finally:
            db.rollback()
