"""Which photos may still be gathered into encounters."""

from collections.abc import Iterable
from datetime import datetime

from piebald.catalogue.storage.store import Catalogue, as_list


def free_to_join(catalogue: Catalogue, spans: Iterable[tuple[datetime, datetime]]) -> list[int]:
    """Waiting sightings in these spans of time that are alone in their photos, in encounters that no person has made
    or parted, and in groups that no person has sorted.
    """
    return catalogue.column(
        """SELECT DISTINCT s.id FROM json_each(?) span
           CROSS JOIN photo p
           ON p.taken_at BETWEEN json_extract(span.value, '$[0]') AND json_extract(span.value, '$[1]')
           CROSS JOIN sighting s ON s.photo_id = p.id AND +s.status = 'pending'
           WHERE NOT EXISTS (SELECT 1 FROM sighting o WHERE o.photo_id = p.id AND o.id != s.id)
           AND NOT EXISTS (SELECT 1 FROM grouped g WHERE g.sighting_id = s.id AND coalesce(chosen, kept) IS NOT NULL)
           AND NOT EXISTS (
               SELECT 1 FROM change c CROSS JOIN history h ON h.id = c.history_id
               WHERE c.kind = 'encounter' AND c.row_id = s.encounter_id AND h.action IN ('encounter', 'sort'))
           ORDER BY s.id""",
        as_list(_united(spans)),
    )


def of_animal_between(catalogue: Catalogue, individual_id: int, earliest: datetime, latest: datetime) -> list[int]:
    return catalogue.column(
        """SELECT s.id FROM sighting s JOIN photo p ON p.id = s.photo_id
           WHERE s.individual_id = ? AND +p.taken_at BETWEEN ? AND ?""",
        individual_id,
        earliest.isoformat(),
        latest.isoformat(),
    )


def with_crops(catalogue: Catalogue, keys: Iterable[str]) -> dict[int, str]:
    """The crop key of each sighting that has one of these."""
    sql = "SELECT id, crop_key FROM sighting WHERE crop_key IN (SELECT value FROM json_each(?))"
    return dict(map(tuple, catalogue.rows(sql, as_list(keys))))


def _united(spans: Iterable[tuple[datetime, datetime]]) -> list[list[str]]:
    """Or a long burst would be read once for each of its photos."""
    united: list[list[str]] = []
    for start, end in sorted((start.isoformat(), end.isoformat()) for start, end in spans):
        if united and start <= united[-1][1]:
            united[-1][1] = max(end, united[-1][1])
        else:
            united.append([start, end])
    return united
