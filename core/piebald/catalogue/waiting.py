"""Questions about the review queue that stay quick however long it is. It leaves out cameras' sure passes."""

from collections.abc import Sequence
from contextlib import closing

from piebald.catalogue import reading
from piebald.catalogue.records import EMPTY, Sighting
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
