"""Questions about the review queue that stay quick however long it is. It leaves out cameras' sure passes."""

from collections.abc import Sequence
from contextlib import closing
from datetime import date

from piebald.catalogue import reading, suggestions
from piebald.catalogue.records import EMPTY, KNOWN, Sighting
from piebald.catalogue.storage.store import Catalogue, as_list


def first_encounters(catalogue: Catalogue, most: int = -1, from_sighting: int = 0) -> list[int]:
    """Oldest first."""
    found: dict[int, None] = {}
    sql = "SELECT encounter_id FROM waiting WHERE id >= ? ORDER BY id"
    with closing(catalogue.db.execute(sql, [from_sighting])) as rows:
        for (encounter_id,) in rows:
            if len(found) == most:
                break
            found[encounter_id] = None
    return list(found)


def encounter_ids(catalogue: Catalogue) -> list[int]:
    return catalogue.column("SELECT DISTINCT encounter_id FROM waiting ORDER BY 1")


def encounter_count(catalogue: Catalogue) -> int:
    return catalogue.value("SELECT count(DISTINCT encounter_id) FROM waiting")


def offered_as_seeds(catalogue: Catalogue, sighting_ids: Sequence[int]) -> set[int]:
    """Those that are sure passes, and wait only because their animal's seeds have grown old."""
    sql = "SELECT sighting_id FROM arrival WHERE +state = 'offered' AND sighting_id IN (SELECT value FROM json_each(?))"
    return set(catalogue.column(sql, as_list(sighting_ids)))


def sightings_in(catalogue: Catalogue, encounters: Sequence[int]) -> list[Sighting]:
    condition = "+s.status = 'pending' AND s.encounter_id IN (SELECT value FROM json_each(?))"
    return reading.sightings_where(catalogue, condition, as_list(encounters))


def probably_seen(catalogue: Catalogue, threshold: float, since: date = date.min) -> dict[int, date]:
    """For each animal, the last day of a waiting photo that probably shows her. Costs by the photos `since`."""
    newest = dict(
        map(
            tuple,
            catalogue.rows(
                """SELECT s.id, max(p.taken_at) FROM photo p CROSS JOIN sighting s ON s.photo_id = p.id
                   CROSS JOIN suggestion g ON g.sighting_id = s.id AND g.crop_key = s.crop_key
                   WHERE p.taken_at >= ? AND +s.status = 'pending' AND json_extract(g.candidates, '$.verdict') = ?
                   AND json_extract(g.candidates, '$.candidates[0][1]') >= ?
                   AND NOT EXISTS (SELECT 1 FROM rejection r WHERE r.sighting_id = s.id
                                   AND +r.individual_id = json_extract(g.candidates, '$.candidates[0][4]'))
                   GROUP BY json_extract(g.candidates, '$.candidates[0][4]')""",
                since.isoformat(),
                KNOWN,
                threshold,
            ),
        )
    )
    found: dict[int, date] = {}
    for sighting_id, suggestion in suggestions.read(catalogue, list(newest)).items():  # It follows merges.
        if best := suggestion.known(threshold):
            day = date.fromisoformat(newest[sighting_id][:10])
            found[best.individual_id] = max(day, found.get(best.individual_id, day))
    return found


def confirmed_undated(catalogue: Catalogue) -> dict[int, date]:
    """For each animal, the last day on which a photo without a date left the queue as hers."""
    rows = catalogue.rows(
        """SELECT s.individual_id, max(s.decided_at) FROM sighting s
           CROSS JOIN suggestion g ON g.sighting_id = s.id CROSS JOIN photo p ON p.id = s.photo_id
           WHERE s.status = 'confirmed' AND p.taken_at IS NULL AND s.decided_at IS NOT NULL GROUP BY +s.individual_id"""
    )
    return {individual_id: date.fromisoformat(at[:10]) for individual_id, at in rows}


def empty_frames(catalogue: Catalogue) -> list[int]:
    """The sightings of those encounters in which no frame seems to show an animal."""
    return catalogue.column(
        """SELECT id FROM sighting WHERE status = 'pending' AND encounter_id IN (
               SELECT s.encounter_id FROM sighting s
               LEFT JOIN suggestion g ON g.sighting_id = s.id AND g.crop_key = s.crop_key
               WHERE s.status = 'pending' GROUP BY s.encounter_id
               HAVING min(json_extract(g.candidates, '$.verdict') IS ?)) ORDER BY id""",
        EMPTY,
    )
