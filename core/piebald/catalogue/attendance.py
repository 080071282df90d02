"""All that says that an animal was there on a day."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from piebald.catalogue import suggestions
from piebald.catalogue.records import KNOWN, NEW, UNSURE
from piebald.catalogue.storage.store import Catalogue, as_list

PHOTO, TICK, MACHINE, GUESS, UNDATED = "confirmed photo", "tick", "machine", "guess", "undated photo"
"""A person named her photo, or saw her; Piebald is sure of a pass, or only leans to her; a person named a photo that
has no date."""
_LEANS_FROM = 0.5
_LEADER = "json_extract(g.candidates, '$.candidates[0][{}]')"
_VERDICT = "json_extract(g.candidates, '$.verdict')"
_WAITING = """photo p CROSS JOIN sighting s INDEXED BY sighting_photo ON s.photo_id = p.id
    CROSS JOIN waiting w ON w.id = s.id CROSS JOIN suggestion g ON g.sighting_id = s.id AND g.crop_key = s.crop_key"""


class Sign(NamedTuple):
    individual_id: int
    at: str
    """Local time, as ISO text; only the day for a tick or an undated photo."""
    by: str
    sighting_id: int | None = None
    camera: str = ""
    """Its key."""
    place: str = ""
    who: str = ""


def each_day(catalogue: Catalogue, threshold: float, first: date, last: date) -> Iterator[Sign]:
    """Each animal's latest of each kind, for each day and camera."""
    span = first.isoformat(), _after(last)
    yield from _confirmed(catalogue, "photo p CROSS JOIN sighting s ON s.photo_id = p.id", "1", span, is_daily=True)
    yield from _sure(catalogue, span, is_daily=True)
    yield from _waiting(catalogue, threshold, span)
    yield from _ticks(catalogue, span, is_daily=True)
    yield from _undated(catalogue, span)


def latest(
    catalogue: Catalogue, animals: Collection[int], threshold: float, waiting_from: date, last: date
) -> list[Sign]:
    """These animals' latest of each kind, however long ago. Photos that wait are looked at from `waiting_from`."""
    span = "", _after(last)
    among = "s.individual_id IN (SELECT value FROM json_each(?3))"
    signs = (
        *_confirmed(catalogue, "sighting s CROSS JOIN photo p ON p.id = s.photo_id", among, (*span, as_list(animals))),
        *_sure(catalogue, span),
        *_waiting(catalogue, threshold, (waiting_from.isoformat(), span[1])),
        *_ticks(catalogue, span),
        *_undated(catalogue, span),
    )
    return [each for each in signs if each.individual_id in animals]


def strangers_since(catalogue: Catalogue, since: datetime) -> int:
    """How many waiting encounters seem to show an animal that is not in the catalogue."""
    sql = f"SELECT count(DISTINCT s.encounter_id) FROM {_WAITING} WHERE p.taken_at >= ? AND {_VERDICT} = ?"
    return catalogue.value(sql, since.isoformat(), NEW)


def undated_frames(catalogue: Catalogue) -> list[int]:
    """The sightings from each clip without a date that still has a pass waiting."""
    frames = """photo p CROSS JOIN sighting s INDEXED BY sighting_photo ON s.photo_id = p.id
        WHERE p.taken_at IS NULL AND p.frame_ms IS NOT NULL"""
    return catalogue.column(
        f"SELECT s.id FROM {frames} AND p.hash IN (SELECT p.hash FROM {frames} AND +s.status = 'pending')"
    )


def added_since(catalogue: Catalogue, since: datetime) -> list[str]:
    return catalogue.column(
        """SELECT name FROM individual i WHERE retired_on IS NULL AND ? <= (
               SELECT h.at FROM change c JOIN history h ON h.id = c.history_id
               WHERE c.kind = 'individual' AND c.row_id = i.id ORDER BY c.id LIMIT 1)""",
        since.isoformat(),
    )


def _confirmed(
    catalogue: Catalogue, tables: str, condition: str, values: tuple[str, ...], *, is_daily: bool = False
) -> Iterator[Sign]:
    rows = catalogue.tuples(
        f"""SELECT s.individual_id, max(p.taken_at), '{PHOTO}', s.id, ifnull(a.camera, ''), p.location
            FROM {tables} LEFT JOIN arrival a ON a.sighting_id = s.id
            WHERE p.taken_at >= ?1 AND p.taken_at < ?2 AND +s.status = 'confirmed' AND {condition}
            GROUP BY +s.individual_id {", date(p.taken_at), a.camera" * is_daily}""",
        *values,
    )
    return (Sign(*row) for row in rows)


def _sure(catalogue: Catalogue, span: tuple[str, str], *, is_daily: bool = False) -> Iterator[Sign]:
    """A pass follows the seed that it matched, through merges of animals."""
    rows = catalogue.tuples(
        f"""SELECT ifnull((SELECT individual_id FROM sighting WHERE id = a.seed_id), a.individual_id) AS animal,
                   max(a.at), '{MACHINE}', s.id, a.camera, ifnull(p.location, '')
            FROM arrival a LEFT JOIN sighting s ON s.id = a.sighting_id LEFT JOIN photo p ON p.id = s.photo_id
            WHERE state IN ('sure', 'dropped') AND a.at >= ? AND a.at < ? AND (s.id IS NULL) = (state = 'dropped')
            GROUP BY animal {", date(a.at), a.camera" * is_daily}""",
        *span,
    )
    return (Sign(*row) for row in rows)


def _waiting(catalogue: Catalogue, threshold: float, span: tuple[str, str]) -> Iterator[Sign]:
    rows = catalogue.tuples(
        f"""SELECT s.id, max(p.taken_at), ifnull(a.camera, ''), p.location
            FROM {_WAITING} LEFT JOIN arrival a ON a.sighting_id = s.id
            WHERE p.taken_at >= ? AND p.taken_at < ? AND {_VERDICT} IN (?, ?) AND {_LEADER.format(1)} >= ?
            AND NOT EXISTS (
                SELECT 1 FROM rejection r WHERE r.sighting_id = s.id AND +r.individual_id = {_LEADER.format(4)})
            GROUP BY {_LEADER.format(4)}, date(p.taken_at), a.camera, {_VERDICT} = ? AND {_LEADER.format(1)} >= ?""",
        *(*span, KNOWN, UNSURE, _LEANS_FROM, KNOWN, threshold),
    )
    suggested = suggestions.read(catalogue, [row[0] for row in rows])  # It follows merges.
    for sighting_id, at, camera, place in rows:
        suggestion = suggested[sighting_id]
        if leader := suggestion.best(_LEANS_FROM):
            yield Sign(
                leader.individual_id, at, MACHINE if suggestion.known(threshold) else GUESS, sighting_id, camera, place
            )


def _ticks(catalogue: Catalogue, span: tuple[str, str], *, is_daily: bool = False) -> Iterator[Sign]:
    sql = f"SELECT individual_id, max(day), who FROM tick WHERE day >= ? AND day < ? GROUP BY 1 {', day' * is_daily}"
    return (Sign(animal, day, TICK, who=who) for animal, day, who in catalogue.tuples(sql, *span))


def _undated(catalogue: Catalogue, span: tuple[str, str]) -> Iterator[Sign]:
    """By the day on which the photo left the review queue."""
    rows = catalogue.tuples(
        f"""SELECT s.individual_id, substr(s.decided_at, 1, 10) AS day, '{UNDATED}', s.id
            FROM photo p CROSS JOIN sighting s ON s.photo_id = p.id CROSS JOIN suggestion g ON g.sighting_id = s.id
            WHERE p.taken_at IS NULL AND +s.status = 'confirmed' AND day >= ? AND day < ?
            GROUP BY +s.individual_id, day""",
        *span,
    )
    return (Sign(*row) for row in rows)


def _after(day: date) -> str:
    return (day + timedelta(days=1)).isoformat()
