"""The migration from format 1 to format 2: lasting ids, what merging remembers, sites, and more about each animal."""

import hashlib
import json
import sqlite3
import uuid

from piebald.catalogue.storage.ddl import keep_uids, run_script

_OLD_TABLES = ("photo", "individual", "encounter", "sighting", "rejection", "opinion")
_NEW_TABLES = ("site", "camera_period", "field", "detail", "cover", "grouped", "checked")

_TABLES = """
    CREATE TABLE about (uid TEXT NOT NULL);

    CREATE TABLE site (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        latitude REAL,
        longitude REAL,
        notes TEXT NOT NULL DEFAULT '',
        other_names TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE camera_period (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        site_id INTEGER NOT NULL REFERENCES site,
        camera TEXT NOT NULL DEFAULT '',
        started_at TEXT NOT NULL,
        ended_at TEXT
    );
    CREATE INDEX camera_period_site ON camera_period (site_id);

    ALTER TABLE photo ADD COLUMN pixel_hash TEXT;
    ALTER TABLE photo ADD COLUMN utc_offset INTEGER;
    ALTER TABLE photo ADD COLUMN location_id TEXT NOT NULL DEFAULT '';
    ALTER TABLE photo ADD COLUMN clock_suspect INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE photo ADD COLUMN site_id INTEGER REFERENCES site;
    CREATE INDEX photo_pixels ON photo (pixel_hash);
    CREATE INDEX photo_site ON photo (site_id);
    CREATE INDEX photo_path ON photo (path);
    CREATE INDEX photo_relative_path ON photo (relative_path);
    CREATE INDEX sighting_status_encounter ON sighting (status, encounter_id);
    CREATE INDEX photo_time ON photo (taken_at);

    ALTER TABLE individual ADD COLUMN born_on TEXT;
    ALTER TABLE individual ADD COLUMN age_class TEXT NOT NULL DEFAULT '';
    ALTER TABLE individual ADD COLUMN mother_id INTEGER REFERENCES individual;
    CREATE INDEX individual_mother ON individual (mother_id);
    CREATE INDEX rejection_individual ON rejection (individual_id);

    CREATE TABLE cover (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        individual_id INTEGER NOT NULL REFERENCES individual,
        side TEXT NOT NULL DEFAULT '',
        sighting_id INTEGER NOT NULL REFERENCES sighting
    );
    CREATE INDEX cover_individual ON cover (individual_id);
    CREATE INDEX cover_sighting ON cover (sighting_id);

    -- A field that a person defined, and one animal's value of it.
    CREATE TABLE field (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        type TEXT NOT NULL DEFAULT 'text' CHECK (type IN ('text', 'number', 'date', 'choice')),
        choices TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE detail (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        individual_id INTEGER NOT NULL REFERENCES individual,
        field_id INTEGER NOT NULL REFERENCES field,
        value TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX detail_individual ON detail (individual_id);
    CREATE INDEX detail_field ON detail (field_id);

    -- A waiting photo's group: the one that a person chose for it, else the one that it was in when a person sorted
    -- that group, else Piebald's. They are three cells, so that in a merge only two people's own choices can conflict.
    CREATE TABLE grouped (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        chosen TEXT,
        kept TEXT,
        proposed TEXT
    );
    CREATE INDEX grouped_sighting ON grouped (sighting_id);
    CREATE INDEX grouped_label ON grouped (coalesce(chosen, kept, proposed));

    -- A person's "this is right" about a finding of the audit.
    CREATE TABLE checked (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        fault TEXT NOT NULL,
        individual_id INTEGER NOT NULL REFERENCES individual,
        other_individual_id INTEGER REFERENCES individual,
        sighting_id INTEGER REFERENCES sighting
    );
    CREATE INDEX checked_individual ON checked (individual_id);
    CREATE INDEX checked_other_individual ON checked (other_individual_id);
    CREATE INDEX checked_sighting ON checked (sighting_id);

    -- Like suggestions, these are no decisions, and have no foreign keys.
    CREATE TABLE likeness (sighting_id INTEGER PRIMARY KEY, crop_key TEXT NOT NULL, others TEXT NOT NULL);
    CREATE TABLE finding (
        id INTEGER PRIMARY KEY,
        fault TEXT NOT NULL,
        confidence REAL NOT NULL,
        sighting_id INTEGER NOT NULL,
        individual_id INTEGER NOT NULL,
        other_id INTEGER NOT NULL,
        other_individual_id INTEGER NOT NULL,
        part TEXT NOT NULL
    );
    CREATE TABLE last_audit (at TEXT NOT NULL, checked INTEGER NOT NULL, seeds INTEGER NOT NULL);

    -- The value that a cell would have had, if another person's change to it had won.
    CREATE TABLE conflict (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        cell TEXT NOT NULL,
        value TEXT NOT NULL,
        stamps TEXT NOT NULL,
        who TEXT NOT NULL,
        at TEXT NOT NULL,
        is_ours INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX conflict_row ON conflict (kind, row_id);

    -- What a merge learned: whose steps it saw, and which of them wrote each cell. Void while that merge is undone.
    CREATE TABLE learned (history_id INTEGER NOT NULL REFERENCES history, steps TEXT NOT NULL);
    CREATE TABLE lineage (
        id INTEGER PRIMARY KEY,
        history_id INTEGER NOT NULL REFERENCES history,
        after_change INTEGER NOT NULL,
        kind TEXT NOT NULL,
        uid TEXT NOT NULL,
        record TEXT NOT NULL
    );

    -- A photo that stayed where a later step put it when an older merge of two animals was undone.
    CREATE TABLE left_behind (
        undo_id INTEGER NOT NULL REFERENCES history,
        later_id INTEGER NOT NULL REFERENCES history,
        sighting_id INTEGER NOT NULL,
        individual_id INTEGER NOT NULL
    );

    -- Tables and other files that were read in, which no output may replace.
    CREATE TABLE imported_file (path TEXT PRIMARY KEY, relative_path TEXT NOT NULL);

    ALTER TABLE history ADD COLUMN uid TEXT;
    ALTER TABLE history ADD COLUMN unattended INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE history ADD COLUMN is_merge INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE history ADD COLUMN merge_id INTEGER REFERENCES history;
    ALTER TABLE history ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
    CREATE INDEX change_row ON change (kind, row_id);
"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
    for table in (*_OLD_TABLES, *_NEW_TABLES):
        db.execute(f"ALTER TABLE {table} ADD COLUMN uid TEXT")
    _name_the_past(db)
    for table in (*_OLD_TABLES, *_NEW_TABLES):
        # An encounter that a merge had to split between two animals keeps its id in both parts.
        keep_uids(db, table, unique=table != "encounter")


def _name_the_past(db: sqlite3.Connection) -> None:
    """Ids are a hash chain over the history, so two copies of one catalogue, migrated apart, agree on their past."""
    guard = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'history_is_never_edited'").fetchone()[0]
    db.execute("DROP TRIGGER history_is_never_edited")
    chain = ""
    uids: dict[tuple[str, int], str] = {}
    for line_id, origin, *line in db.execute("SELECT id, origin, at, who, summary FROM history ORDER BY id").fetchall():
        changes = [
            tuple(each)
            for each in db.execute(
                "SELECT id, kind, row_id, before, after FROM change WHERE history_id = ? ORDER BY id", [line_id]
            )
        ]
        chain = _digest(chain, line, changes)
        if not origin:
            db.execute("UPDATE history SET uid = ? WHERE id = ?", (chain, line_id))
        for change_id, table, row_id, before, after in changes:
            if table in _OLD_TABLES and None in (before, after):
                uid = uids.setdefault((table, row_id), _digest(chain, table, row_id))
                whole = json.dumps(json.loads(before or after) | {"uid": uid})
                db.execute(f"UPDATE change SET {'before' if before else 'after'} = ? WHERE id = ?", (whole, change_id))
    db.execute(guard)
    chain = chain or uuid.uuid4().hex[:24]
    db.execute("INSERT INTO about VALUES (?)", [chain])
    for table in _OLD_TABLES:
        ids = [row[0] for row in db.execute(f"SELECT id FROM {table}")]
        db.executemany(
            f"UPDATE {table} SET uid = ? WHERE id = ?",
            ((uids.get((table, each)) or _digest(chain, table, each), each) for each in ids),
        )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
