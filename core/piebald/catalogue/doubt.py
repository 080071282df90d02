"""Which photos deserve a second look."""

import json
from collections.abc import Sequence

from piebald.catalogue import reading
from piebald.catalogue.storage.store import Catalogue, as_list

_SURENESS = """CASE s.status
    WHEN 'confirmed' THEN s.confidence
    WHEN 'pending' THEN max(ifnull(json_extract(g.candidates, '$.candidates[0][1]'), 0),
                            json_extract(g.candidates, '$.p_new'))
END"""
"""Of the name that a person gave, or of the likelier answer for a photo that waits. Null where Piebald never judged."""


def most_doubtful_first(catalogue: Catalogue, sighting_ids: Sequence[int]) -> list[int]:
    """The disputed, then from the least sure, and last those that Piebald never judged."""
    ordered = f"""SELECT s.id FROM json_each(?) wanted CROSS JOIN sighting s ON s.id = wanted.value
                  LEFT JOIN suggestion g ON g.sighting_id = s.id AND s.status = 'pending'
                  ORDER BY s.id NOT IN (SELECT value FROM json_each(?)), ifnull({_SURENESS}, 2), s.id"""
    lists = as_list(sighting_ids), as_list(reading.disputed_sightings(catalogue))
    return json.loads(catalogue.value(f"SELECT json_group_array(id) FROM ({ordered})", *lists))


def has_reviewed(catalogue: Catalogue) -> bool:
    """Whether a person has ever confirmed one of Piebald's suggestions."""
    return catalogue.value("SELECT EXISTS (SELECT 1 FROM sighting WHERE confidence IS NOT NULL)")


def photos_waiting(catalogue: Catalogue) -> int:
    return catalogue.value("SELECT count(*) FROM waiting")


def sureness(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, float]:
    rows = catalogue.tuples(
        f"""SELECT s.id, {_SURENESS} FROM sighting s LEFT JOIN suggestion g ON g.sighting_id = s.id
            WHERE s.id IN (SELECT value FROM json_each(?))""",
        as_list(sighting_ids),
    )
    return {sighting_id: value for sighting_id, value in rows if value is not None}


def notes_on(catalogue: Catalogue, sighting_ids: Sequence[int]) -> list[str]:
    """What was said against a name: while that is open, and again if the photo is sent back to review."""
    return [
        f"{opinion.who} disputed that this is {opinion.about_name}" + (f": {opinion.note}" if opinion.note else ".")
        for sighting in reading.sightings(catalogue, sighting_ids)
        for opinion in reading.opinions(catalogue, sighting.id)
        if not opinion.agrees and not (opinion.settled and sighting.name)
    ]
