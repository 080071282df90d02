"""Passes as the catalogue holds them: encounters whose sightings each have a stretch of the animal's way."""

from collections.abc import Iterable
from dataclasses import dataclass

from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError
from piebald.photos.stretch import Way, way_from

_BESIDE = """
    WITH beside (own, other) AS (
        SELECT DISTINCT given.id, theirs.encounter_id FROM json_each(?1) wanted
        CROSS JOIN sighting given ON given.id = wanted.value
        CROSS JOIN sighting mate ON mate.encounter_id = given.encounter_id
        CROSS JOIN stretch a ON a.sighting_id = mate.id
        CROSS JOIN stretch b ON b.recording = a.recording AND b.start_ms < a.end_ms AND b.end_ms > a.start_ms
            AND b.start_ms >= a.start_ms - (SELECT max(end_ms - start_ms) FROM stretch WHERE recording = a.recording)
        CROSS JOIN sighting theirs ON theirs.id = b.sighting_id AND theirs.encounter_id != given.encounter_id)
"""
"""Sightings, and the other encounters that were in view during their own."""


@dataclass(frozen=True)
class Part:
    """One kept frame of a pass."""

    sighting_id: int
    stretch_id: int
    at_ms: int
    way: Way


@dataclass(frozen=True)
class StoredWay:
    encounter_id: int
    recording: str
    parts: tuple[Part, ...]
    """In order of time."""

    @property
    def way(self) -> Way:
        return tuple(sorted(dict(step for part in self.parts for step in part.way).items()))

    @property
    def sighting_ids(self) -> list[int]:
        return [part.sighting_id for part in self.parts]

    @property
    def start_ms(self) -> int:
        return min(part.way[0][0] for part in self.parts)

    @property
    def end_ms(self) -> int:
        return max(part.way[-1][0] for part in self.parts)


def pass_of(catalogue: Catalogue, sighting_id: int) -> StoredWay | None:
    """None for a sighting that is no kept frame of a pass."""
    found = _passes(
        catalogue,
        """(t.recording, s.encounter_id) = (SELECT recording, encounter_id FROM stretch
               JOIN sighting ON sighting.id = sighting_id WHERE sighting_id = ?)""",
        sighting_id,
    )
    return found[0] if found else None


def sighting_ids(catalogue: Catalogue) -> list[int]:
    """Of every kept frame, the oldest first."""
    return catalogue.column("SELECT sighting_id FROM stretch ORDER BY sighting_id")


def passes_near(catalogue: Catalogue, own: StoredWay, within_ms: int) -> list[StoredWay]:
    """The other passes of its recording that come this near to it in time, in order."""
    return _passes(
        catalogue,
        """t.recording = ?1 AND s.encounter_id != ?2 AND s.encounter_id IN (
               SELECT encounter_id FROM stretch JOIN sighting ON sighting.id = sighting_id
               WHERE recording = ?1 AND start_ms <= ?3 AND end_ms >= ?4)""",
        own.recording,
        own.encounter_id,
        own.end_ms + within_ms,
        own.start_ms - within_ms,
    )


def in_view_together(catalogue: Catalogue, sighting_ids: Iterable[int]) -> set[tuple[int, int]]:
    """Pairs of sightings, the lower id first, whose passes overlap in time. One of each pair is among these."""
    sql = f"{_BESIDE} SELECT own, s.id FROM beside CROSS JOIN sighting s ON s.encounter_id = other"
    return {(min(pair), max(pair)) for pair in catalogue.rows(sql, as_list(sighting_ids))}


def named_beside(catalogue: Catalogue, sighting_ids: Iterable[int]) -> frozenset[int]:
    """The individuals that were in view during these sightings' passes, and so are not their animal."""
    sql = f"""{_BESIDE} SELECT DISTINCT individual_id FROM beside CROSS JOIN sighting s ON s.encounter_id = other
              WHERE +individual_id IS NOT NULL"""
    return frozenset(catalogue.column(sql, as_list(sighting_ids)))


def check_apart(catalogue: Catalogue, sighting_ids: Iterable[int], individual_id: int) -> None:
    """Before giving them this name."""
    if name := catalogue.value(
        f"""{_BESIDE} SELECT i.name FROM beside CROSS JOIN sighting s ON s.encounter_id = other
            JOIN individual i ON i.id = s.individual_id WHERE +s.individual_id = ?2""",
        as_list(sighting_ids),
        individual_id,
    ):
        raise PiebaldError(
            f"{name} was in view at the same time as this animal, so they cannot be one. "
            "If one animal was followed twice, play the pass and join the two."
        )


def namesakes_in_view(catalogue: Catalogue) -> list[tuple[str, int, int]]:
    """Each name that two passes in view at once both have, with a sighting of each."""
    return catalogue.tuples(
        """WITH named AS MATERIALIZED (
               SELECT individual_id, recording, min(s.id) AS id, min(start_ms) AS start_ms, max(end_ms) AS end_ms
               FROM sighting s CROSS JOIN stretch ON sighting_id = s.id WHERE individual_id IS NOT NULL
               GROUP BY individual_id, recording, encounter_id)
           SELECT name, a.id, b.id FROM named a JOIN named b USING (individual_id, recording)
           JOIN individual i ON i.id = a.individual_id
           WHERE a.id < b.id AND b.start_ms < a.end_ms AND b.end_ms > a.start_ms"""
    )


def _passes(catalogue: Catalogue, condition: str, *values: object) -> list[StoredWay]:
    parts: dict[tuple[int, str], list[Part]] = {}
    for encounter_id, recording, sighting_id, stretch_id, at_ms, way in catalogue.rows(
        f"""SELECT s.encounter_id, t.recording, s.id, t.id, t.at_ms, t.way FROM stretch t
            JOIN sighting s ON s.id = t.sighting_id WHERE {condition} ORDER BY t.at_ms, s.id""",
        *values,
    ):
        parts.setdefault((encounter_id, recording), []).append(Part(sighting_id, stretch_id, at_ms, way_from(way)))
    return [StoredWay(*key, tuple(own)) for key, own in parts.items()]
