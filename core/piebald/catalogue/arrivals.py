"""What cameras brought: which files were taken, which passes are sure, and how much room they take."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from piebald.catalogue.files.crops import crop_path
from piebald.catalogue.records import EMPTY, Candidate, Photo, Sighting
from piebald.catalogue.storage.store import FORMAT_2_TAKEN_FILES, Catalogue, as_list

_AMONG = "IN (SELECT value FROM json_each(?))"


def taken_files(catalogue: Catalogue, camera: str) -> dict[str, tuple[int, int]]:
    """Each one's size and time of change, oldest first."""
    rows = catalogue.tuples("SELECT path, size, changed_ns FROM taken_file WHERE camera = ? ORDER BY 3", camera)
    return {os.fsdecode(path): (size, changed) for path, size, changed in rows}


def note_taken(catalogue: Catalogue, camera: str, files: Mapping[str, Sequence[int]]) -> None:
    with catalogue.transaction() as db:
        rows = ((camera, os.fsencode(path), *state) for path, state in files.items() if len(state) == 2)
        db.executemany("INSERT OR REPLACE INTO taken_file VALUES (?, ?, ?, ?)", rows)


def adopt_format_2_list(catalogue: Catalogue, camera: str) -> None:
    path = catalogue.folder / FORMAT_2_TAKEN_FILES
    with suppress(OSError, ValueError, TypeError):
        note_taken(catalogue, camera, dict(json.loads(path.read_bytes())))
        path.unlink()


def last_sighting_id(catalogue: Catalogue) -> int:
    return catalogue.value("SELECT seq FROM sqlite_sequence WHERE name = 'sighting'") or 0


def last_arrival(catalogue: Catalogue) -> int | None:
    return catalogue.value("SELECT max(sighting_id) FROM arrival")


def newest_from(catalogue: Catalogue, camera: str) -> tuple[str | None, str | None]:
    """The crop key and the time of the last sighting that it brought."""
    sql = """SELECT s.crop_key, a.at FROM arrival a CROSS JOIN sighting s ON s.id = a.sighting_id
             WHERE a.camera = ? ORDER BY a.sighting_id DESC LIMIT 1"""
    return next(iter(catalogue.tuples(sql, camera)), (None, None))


def note(catalogue: Catalogue, camera: str, sightings: Sequence[Sighting], *, may_be_dropped: bool) -> None:
    """Inside a transaction."""
    for each in sightings:
        crop = _size(crop_path(catalogue, each.crop_key)) if may_be_dropped else 0
        at = each.photo.taken_at and each.photo.taken_at.isoformat()
        row = each.id, camera, at, crop
        catalogue.db.execute("INSERT OR IGNORE INTO arrival VALUES (?, ?, 'asked', ?, ?, 0, NULL, NULL)", row)
    for photo in {each.photo.hash: each.photo for each in sightings}.values():
        share_file(catalogue, photo)


def share_file(catalogue: Catalogue, photo: Photo) -> None:
    """Inside a transaction: the size of a photo or clip is spread over the sightings in it."""
    ids = catalogue.column(
        """SELECT s.id FROM photo p JOIN sighting s ON s.photo_id = p.id JOIN arrival a ON a.sighting_id = s.id
           WHERE p.hash = ? AND a.crop_bytes > 0""",
        photo.hash,
    )
    if ids and (path := copy_of(catalogue, photo)):
        share = -(-_size(path) // len(ids))
        catalogue.db.execute(f"UPDATE arrival SET file_bytes = ? WHERE sighting_id {_AMONG}", (share, as_list(ids)))


def copy_of(catalogue: Catalogue, photo: Photo) -> Path | None:
    """The catalogue's own copy of a photo or clip. None for an original that lies elsewhere."""
    parts = Path(photo.relative_path).parts
    return catalogue.folder.joinpath(*parts) if parts[:1] == ("photos",) and ".." not in parts else None


def mark_sure(catalogue: Catalogue, sighting_ids: Sequence[int], leader: Candidate, *, offered: bool) -> None:
    """Inside a transaction. An offered pass stays in the review queue."""
    catalogue.db.execute(
        f"""UPDATE arrival SET state = ?, individual_id = ?, seed_id = ?
            WHERE +state != 'offered' AND sighting_id {_AMONG}""",
        ("offered" if offered else "sure", leader.individual_id, leader.seed_id, as_list(sighting_ids)),
    )


def taken_for(catalogue: Catalogue, sighting_ids: Collection[int], individual_id: int) -> list[int]:
    """Those among these that Piebald has been sure showed her."""
    sql = f"SELECT sighting_id FROM arrival WHERE individual_id = ? AND sighting_id {_AMONG}"
    return catalogue.column(sql, individual_id, as_list(sighting_ids))


def doubt(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    """Inside a transaction."""
    sql = f"UPDATE arrival SET state = 'asked' WHERE +state IN ('sure', 'offered') AND sighting_id {_AMONG}"
    catalogue.db.execute(sql, [as_list(sighting_ids)])


def ask_about(catalogue: Catalogue, sighting_id: int) -> None:
    """Put a sure pass in the review queue after all."""
    with catalogue.transaction() as db:
        db.execute(
            """UPDATE arrival SET state = 'asked' WHERE +state = 'sure' AND sighting_id IN (
                   SELECT id FROM sighting WHERE encounter_id = (SELECT encounter_id FROM sighting WHERE id = ?))""",
            [sighting_id],
        )


def offered_animals(catalogue: Catalogue, since: datetime) -> tuple[set[int], set[int]]:
    """Those with an offered pass that still waits, and those with one that was filmed `since`."""
    rows = catalogue.tuples(
        """SELECT a.individual_id, s.status = 'pending', a.at >= ? FROM arrival a
           JOIN sighting s ON s.id = a.sighting_id WHERE a.state = 'offered'""",
        since.isoformat(),
    )
    return {animal for animal, waits, _ in rows if waits}, {animal for animal, _, is_recent in rows if is_recent}


def last_confirmed(catalogue: Catalogue, individual_id: int) -> str:
    """When a person last named a photo as hers."""
    return catalogue.value("SELECT max(decided_at) FROM sighting WHERE individual_id = ?", individual_id) or ""


def bytes_used(catalogue: Catalogue) -> int:
    return catalogue.value(
        """SELECT ifnull(sum(crop_bytes + file_bytes), 0) FROM arrival a JOIN sighting s ON s.id = a.sighting_id
           WHERE state IN ('asked', 'offered', 'sure')"""
    )


def droppable(catalogue: Catalogue, most: int) -> list[tuple[list[int], int]]:
    """Encounters that nobody has confirmed, with their bytes, oldest first: those that need no answer, then the
    doubtful, and last those on which a person has begun to work.
    """
    rows = catalogue.tuples(
        """SELECT json_group_array(s.id), sum(crop_bytes + file_bytes) FROM arrival a
           JOIN sighting s ON s.id = a.sighting_id WHERE state IN ('asked', 'offered', 'sure') AND crop_bytes > 0
           GROUP BY s.encounter_id
           HAVING NOT EXISTS (
               SELECT 1 FROM sighting o WHERE o.encounter_id = s.encounter_id AND +o.status = 'confirmed')
           ORDER BY max(CASE
               WHEN s.status != 'pending' THEN 0
               WHEN EXISTS (SELECT 1 FROM rejection WHERE sighting_id = s.id)
                   OR EXISTS (SELECT 1 FROM link WHERE sighting_id = s.id OR other_sighting_id = s.id)
                   OR EXISTS (SELECT 1 FROM change c CROSS JOIN history h ON h.id = c.history_id
                              WHERE c.kind = 'sighting' AND c.row_id = s.id AND NOT h.unattended) THEN 2
               WHEN state = 'sure' THEN 0
               ELSE (SELECT json_extract(candidates, '$.verdict') FROM suggestion WHERE sighting_id = s.id) IS NOT ? END
           ), min(s.id) LIMIT ?""",
        EMPTY,
        most,
    )
    return [(json.loads(ids), size) for ids, size in rows]


def note_dropped(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    """Inside a transaction, for one encounter. Of a sure one, a single row stays for the roll call."""
    ids, db = as_list(sighting_ids), catalogue.db
    db.execute("UPDATE arrival SET state = 'dropped' WHERE sighting_id = ? AND state = 'sure'", [max(sighting_ids)])
    db.execute(f"DELETE FROM arrival WHERE +state != 'dropped' AND sighting_id {_AMONG}", [ids])
    db.execute(f"DELETE FROM suggestion WHERE sighting_id {_AMONG}", [ids])


def has_photo(catalogue: Catalogue, photo_hash: str) -> bool:
    return bool(catalogue.value("SELECT 1 FROM photo WHERE hash = ?", photo_hash))


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
