"""Confirmed sightings with only what a study needs of them, so that 50,000 are read in a moment."""

from collections import defaultdict
from datetime import date, datetime
from operator import attrgetter
from typing import NamedTuple

from piebald.catalogue.places.sites import PLACE_COLUMNS, Place, Sites
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.wording import natural_order


class Capture(NamedTuple):
    """One sighting of a named animal."""

    id: int
    animal: int
    at: datetime | None
    """On the camera's clock. Midnight means that only the day is known."""
    site: str = ""
    encounter: int = 0
    photo: int = 0
    place: Place = (None, "", None, None)
    utc_offset: int | None = None
    clock_suspect: bool = False


class Animal(NamedTuple):
    name: str
    sex: str = ""
    species: str = ""
    flanks: frozenset[str] = frozenset()
    """Of left and right, those that any photo of her in the catalogue shows."""
    born_on: str | None = None
    retired_on: str | None = None


def captures(catalogue: Catalogue, sites: Sites, wanted: Filter = EVERYTHING) -> list[Capture]:
    """In time order, the undated last."""
    sql, values = filters.condition(catalogue, wanted)
    return _captures(catalogue, sites, f"+s.status = 'confirmed' AND {sql}", *values)


def captures_of(catalogue: Catalogue, sites: Sites, individual_id: int, also: list[int]) -> list[Capture]:
    """Hers, with the sightings `also` as if they were."""
    wanted = "s.individual_id = ? OR s.id IN (SELECT value FROM json_each(?))"
    found = _captures(catalogue, sites, wanted, individual_id, as_list(also))
    return [each._replace(animal=individual_id) for each in found]


def animals(catalogue: Catalogue, only: int | None = None) -> dict[int, Animal]:
    """In natural name order."""
    flanks: defaultdict[int, set[str]] = defaultdict(set)
    kinds: dict[int, str] = {}
    which = "? IS NULL" if only is None else "{} = ?"
    for animal, side, species in catalogue.tuples(
        f"SELECT DISTINCT +individual_id, side, species FROM sighting WHERE {which.format('individual_id')}", only
    ):
        flanks[animal].update({side} & {"left", "right"})
        kinds[animal] = max(kinds.get(animal, ""), species)
    rows = catalogue.tuples(
        f"SELECT id, name, sex, species, born_on, retired_on FROM individual WHERE {which.format('id')}", only
    )
    return {
        animal: Animal(name, sex, species or kinds.get(animal, ""), frozenset(flanks[animal]), born, retired)
        for animal, name, sex, species, born, retired in sorted(rows, key=lambda row: natural_order(row[1]))
    }


def last_photo_day(catalogue: Catalogue) -> date | None:
    """Of any photo, named or not, that is not dated in the future."""
    last = catalogue.value("SELECT max(taken_at) FROM photo WHERE taken_at < ?", f"{date.today()}~")
    return date.fromisoformat(last[:10]) if last else None


def deciders(catalogue: Catalogue, sighting_ids: list[int]) -> list[tuple[str, int, int]]:
    """Who confirmed how many of them, and for how many of those Piebald had suggested the name; the busiest first."""
    rows = catalogue.rows(
        """SELECT ifnull(decided_by, ''), count(*), count(confidence) FROM sighting
           WHERE id IN (SELECT value FROM json_each(?)) GROUP BY 1 ORDER BY 2 DESC, 1""",
        as_list(sighting_ids),
    )
    return [(who, confirmed, suggested) for who, confirmed, suggested in rows]


def second_opinions(catalogue: Catalogue, sighting_ids: list[int]) -> list[tuple[str, int]]:
    """Who gave their word on how many of them, other than the person who confirmed each."""
    rows = catalogue.rows(
        """SELECT who, count(DISTINCT s.id) FROM opinion JOIN sighting s ON s.id = sighting_id
           WHERE who IS NOT decided_by AND +s.id IN (SELECT value FROM json_each(?)) GROUP BY 1 ORDER BY 2 DESC, 1""",
        as_list(sighting_ids),
    )
    return [(who, number) for who, number in rows]


def _captures(catalogue: Catalogue, sites: Sites, condition: str, *values: object) -> list[Capture]:
    rows = catalogue.tuples(
        f"""SELECT s.id, s.individual_id, taken_at, s.encounter_id, s.photo_id, utc_offset, clock_suspect,
                {PLACE_COLUMNS}
            FROM sighting s JOIN photo p ON p.id = s.photo_id WHERE {condition} ORDER BY s.id""",
        *values,
    )
    make, name_at, parsed = Capture._make, sites.name_at.get, datetime.fromisoformat
    found = [
        make((r[0], r[1], r[2] and parsed(r[2]), name_at(place := r[7:], ""), r[3], r[4], place, r[5], r[6] == 1))
        for r in rows
    ]
    return sorted((each for each in found if each.at), key=attrgetter("at")) + [each for each in found if not each.at]
