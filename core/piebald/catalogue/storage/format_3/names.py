"""The names that animals used to have, and the steps that relied on such a name."""

import sqlite3
from collections import defaultdict

from piebald.catalogue.storage.ddl import run_script

_TABLES = """
    ALTER TABLE individual ADD COLUMN former_names TEXT NOT NULL DEFAULT '';

    -- A step took this name for this row. No older step may be undone so that the name would mean another.
    CREATE TABLE name_taken (
        history_id INTEGER NOT NULL REFERENCES history,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        name TEXT NOT NULL,
        PRIMARY KEY (history_id, kind, row_id, name)
    );
"""
_RENAMES = """
    SELECT row_id, json_extract(before, '$.name') AS name FROM change JOIN history line ON line.id = history_id
    WHERE kind = 'individual' AND after IS NOT NULL AND name != json_extract(after, '$.name') AND target IS NULL
        AND (SELECT action FROM history WHERE target = line.id ORDER BY id DESC LIMIT 1) IS NOT 'undo'
        AND NOT (is_merge AND length(name) = 32 AND name GLOB '00000000*')  -- A merge's stand-in, while names swap.
    ORDER BY change.id
"""
_MERGED_AWAY = """
    SELECT row_id, json_extract(before, '$.uid'), json_extract(before, '$._into') AS heir FROM change
    WHERE kind = 'individual' AND after IS NULL AND heir IS NOT NULL AND row_id NOT IN (SELECT id FROM individual)
    ORDER BY id DESC
"""


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, _TABLES)
    former = defaultdict(list)
    for individual_id, name in db.execute(_RENAMES):
        former[individual_id].append(name)
    lives_on_as = dict(db.execute("SELECT uid, id FROM individual").fetchall())
    for individual_id, uid, heir in db.execute(_MERGED_AWAY):
        if heir in lives_on_as:
            former[lives_on_as.setdefault(uid, lives_on_as[heir])] += former.pop(individual_id, [])
    db.executemany(
        "UPDATE individual SET former_names = ? WHERE id = ?",
        (("\n".join(dict.fromkeys(names)), individual_id) for individual_id, names in former.items()),
    )
