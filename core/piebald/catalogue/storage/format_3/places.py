"""Sites and their cameras' effort."""

import sqlite3

from piebald.catalogue.storage.ddl import keep_uids, run_script

_TABLES = """
    ALTER TABLE site ADD COLUMN easting REAL;
    ALTER TABLE site ADD COLUMN northing REAL;
    CREATE TABLE camera_outage (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT,
        site_id INTEGER NOT NULL REFERENCES site,
        camera TEXT NOT NULL DEFAULT '',
        started_at TEXT NOT NULL,
        ended_at TEXT
    );
    CREATE INDEX camera_outage_site ON camera_outage (site_id);
"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
    keep_uids(db, "camera_outage")
