"""The database that goes into an archive."""

import sqlite3
from contextlib import closing
from pathlib import Path

from piebald.catalogue import conflicts, fields, reading
from piebald.catalogue.files import pictures
from piebald.catalogue.merge import lineage
from piebald.catalogue.storage import backups
from piebald.catalogue.storage.store import DATABASE, Catalogue

_MERGED = "Merged in the catalogue "
_PLACE_TABLES = ("site", "camera_period", "camera_outage")
_PLACE_CELLS = ("location", "location_id", "position", "site_id")


def copy_for_archive(catalogue: Catalogue, folder: Path, *, locations: bool) -> Path:
    """Its photos are looked for inside the catalogue."""
    database = folder / DATABASE
    backups.copy_or_mend(catalogue.db, database)
    with closing(sqlite3.connect(database)) as db:
        db.executemany(
            "UPDATE photo SET relative_path = ? WHERE id = ?",
            (
                (pictures.place_inside(photo.hash, Path(photo.path).name).as_posix(), photo.id)
                for photo in reading.photos(catalogue)
            ),
        )
        db.execute("DELETE FROM imported_file")
        db.execute("DELETE FROM taken_file")
        db.execute("UPDATE arrival SET crop_bytes = 0, file_bytes = 0")  # Another person's allowance never drops them.
        db.execute("DELETE FROM suggestion WHERE sighting_id NOT IN (SELECT id FROM sighting)")
        if not locations:
            _forget_locations(catalogue, db)
        db.commit()
        db.execute("VACUUM")  # Or deleted values would stay in the file's free pages.
    return database


def _forget_locations(catalogue: Catalogue, db: sqlite3.Connection) -> None:
    """Folders and catalogues are often named for places, and the undo records repeat every value, so those go too.

    Who wrote each remaining cell is kept, so the archive still merges three-way and never blanks a place.
    """
    guard = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'history_is_never_edited'").fetchone()[0]
    db.executescript(
        f"""UPDATE photo SET location = '', location_id = '', latitude = NULL, longitude = NULL, site_id = NULL,
                path = relative_path;
            DELETE FROM camera_period; DELETE FROM camera_outage; DELETE FROM site;
            DELETE FROM name_taken WHERE kind = 'site';
            UPDATE conflict SET who = 'another catalogue' WHERE who != '' AND who IN (SELECT origin FROM history);
            DELETE FROM conflict WHERE kind IN {_PLACE_TABLES} OR kind = 'photo' AND cell IN {_PLACE_CELLS};
            DELETE FROM change; DELETE FROM left_behind; DELETE FROM lineage; DELETE FROM learned;
            DELETE FROM setting WHERE name = 'watched_folder'; UPDATE arrival SET camera = '';
            DROP TRIGGER history_is_never_edited;
            UPDATE history SET origin = 'an archive without locations';"""
    )
    _forget_quoted_places(db)
    forgotten = _forget_fields_of_places(catalogue, db)
    db.execute(guard)
    if line_id := db.execute("SELECT min(id) FROM history WHERE NOT is_merge").fetchone()[0]:
        lineage.write_summary(catalogue, db, line_id, without={*_PLACE_TABLES, *_PLACE_CELLS, *forgotten})


def _forget_fields_of_places(catalogue: Catalogue, db: sqlite3.Connection) -> list[str]:
    """Returns the uids of the rows that went."""
    uids = []
    for each in filter(fields.is_about_places, fields.own_fields(catalogue)):
        for table, column in (("detail", "field_id"), ("field", "id")):
            gone = db.execute(f"DELETE FROM {table} WHERE {column} = ? RETURNING id, uid", [each.id]).fetchall()
            db.executemany("DELETE FROM conflict WHERE kind = ? AND row_id = ?", ((table, row[0]) for row in gone))
            uids += [row[1] for row in gone]
    return uids


def _forget_quoted_places(db: sqlite3.Connection) -> None:
    """By wording, because a colleague's undo line does not point at the line that it repeats."""
    lines = db.execute("SELECT id, action, summary FROM history").fetchall()
    about_sites = {summary for _, action, summary in lines if action == "site"}
    for line_id, action, summary in lines:
        said = summary.partition(": ")[2] if action in ("undo", "redo") else summary
        if said in about_sites:
            plain = "Changed a site"
        elif said.startswith(_MERGED):
            plain = "Merged in another catalogue"
        else:
            plain = said.partition(":")[0] if said.startswith(conflicts.SETTLED) else said
        if plain != said:
            db.execute("UPDATE history SET summary = ? WHERE id = ?", (summary.removesuffix(said) + plain, line_id))
