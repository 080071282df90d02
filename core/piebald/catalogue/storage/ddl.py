"""What the migrations share."""

import sqlite3


def run_script(db: sqlite3.Connection, script: str) -> None:
    """`executescript` would commit first, and a migration must be one transaction."""
    pending = ""
    for part in script.split(";"):
        pending += f"{part};"
        if sqlite3.complete_statement(pending):
            db.execute(pending)
            pending = ""


def keep_uids(db: sqlite3.Connection, table: str, *, unique: bool = True) -> None:
    """Index the table's `uid` column, and give each new row one. A table that is merged needs this."""
    db.execute(f"CREATE {'UNIQUE' * unique} INDEX {table}_uid ON {table} (uid)")
    db.execute(
        f"""CREATE TRIGGER {table}_gets_a_uid AFTER INSERT ON {table} WHEN new.uid IS NULL
                BEGIN UPDATE {table} SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END"""
    )
