"""Questions put to a catalogue."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, TypeVar

from piebald.catalogue.conflicts import open_conflicts
from piebald.catalogue.fields import ANIMAL_FIELDS
from piebald.catalogue.names import Directory
from piebald.catalogue.records import Individual, Opinion, Photo, Sighting
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError
from piebald.photos.box import Box
from piebald.photos.entry import Loaded
from piebald.wording import natural_order

R = TypeVar("R", Photo, Sighting)
_JOINED = """
    FROM sighting s JOIN photo p ON p.id = s.photo_id JOIN encounter e ON e.id = s.encounter_id
    LEFT JOIN individual i ON i.id = s.individual_id
"""
_PHOTO_COLUMNS = ", ".join(f"p.{each.name}" for each in fields(Photo))
_NOT_AS_STORED = {
    "photo": "NULL",
    "encounter_label": "e.label",
    "name": "i.name",
    "species": "ifnull(nullif(i.species, ''), s.species)",
}
_SIGHTING_COLUMNS = ", ".join(_NOT_AS_STORED.get(each.name, f"s.{each.name}") for each in fields(Sighting))
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "taken_at": lambda text: text and datetime.fromisoformat(text),
    "box": lambda text: text and Box(*json.loads(text)),
    "clock_suspect": bool,
    "is_seed": bool,
}
"""Every other field of `Photo` and `Sighting` is its column, as it is."""
_OPINIONS = "SELECT id, sighting_id, who, at, about_name, agrees, note, other_name, settled FROM opinion"
IS_COPIED_IN = f"relative_path GLOB 'photos/{'[0-9a-f]' * 16}/*'"
"""Of a photo whose original lies in the catalogue, in a folder that is named by its hash and means nothing."""
NAME_OF_COPY = "substr(relative_path, 25)"
ORDERS = {
    "added": "s.id DESC",
    "newest": "p.taken_at DESC, s.id DESC",
    "oldest": "p.taken_at IS NULL, p.taken_at, s.id",
    "name": "i.name IS NULL, i.name COLLATE NOCASE, s.id",
    "file": "p.path, s.id",
}


@dataclass(frozen=True)
class SightingSearch:
    text: str = ""
    status: str = ""
    """A sighting's status, or "seed"."""
    side: str = ""
    location: str = ""
    since: date | None = None
    until: date | None = None
    order: str = "added"


Filter = SightingSearch
"""The name that the manual gives it."""


def sighting_ids(catalogue: Catalogue, wanted: SightingSearch) -> list[int]:
    """Ids alone, so that a gallery can fetch the rest as it comes into view."""
    conditions = [
        (
            f"""instr(fold(ifnull(i.name || ' ' || i.other_names || ' ' || i.former_names, '') || ' ' ||
                iif({IS_COPIED_IN}, {NAME_OF_COPY}, path) || ' ' || p.location), ?)""",
            wanted.text.casefold(),
        ),
        ("? IN (s.status, iif(s.is_seed, 'seed', ''))", wanted.status),
        ("s.side = ?", wanted.side),
        ("p.location = ?", wanted.location),
        ("date(p.taken_at) >= ?", wanted.since and wanted.since.isoformat()),
        ("date(p.taken_at) <= ?", wanted.until and wanted.until.isoformat()),
    ]
    used = {condition: value for condition, value in conditions if value}
    sql = f"SELECT s.id {_JOINED} WHERE {' AND '.join(used) or 1} ORDER BY {ORDERS[wanted.order]}"
    return catalogue.column(sql, *used.values())


def sighting_count(catalogue: Catalogue) -> int:
    return catalogue.value("SELECT count(*) FROM sighting")


def sightings(catalogue: Catalogue, ids: Sequence[int] | None = None) -> list[Sighting]:
    """All of them, or those of `ids` that still exist, in that order."""
    if ids is None:
        return sightings_where(catalogue, "1")
    found = {
        each.id: each for each in sightings_where(catalogue, "s.id IN (SELECT value FROM json_each(?))", as_list(ids))
    }
    return [found[each] for each in ids if each in found]


def sighting(catalogue: Catalogue, sighting_id: int) -> Sighting:
    found = sightings_where(catalogue, "s.id = ?", sighting_id)
    if not found:
        raise PiebaldError("That photo is no longer in the catalogue.")
    return found[0]


def sightings_of(catalogue: Catalogue, individual_id: int) -> list[Sighting]:
    return sightings_where(catalogue, "s.individual_id = ?", individual_id)


def sightings_in_photo(catalogue: Catalogue, photo_id: int) -> list[Sighting]:
    return sightings_where(catalogue, "s.photo_id = ?", photo_id)


def sightings_of_picture(catalogue: Catalogue, loaded: Loaded) -> list[Sighting]:
    """All in that photo or frame. `loaded` has been through `pictures.recognised`."""
    return sightings_where(catalogue, "p.hash = ? AND p.frame_ms IS ?", loaded.photo_hash, loaded.entry.frame_ms)


def sighting_with_crop(catalogue: Catalogue, crop_key: str) -> Sighting | None:
    return next(iter(sightings_where(catalogue, "s.crop_key = ?", crop_key)), None)


def with_status(catalogue: Catalogue, status: str) -> list[Sighting]:
    return sightings_where(catalogue, "s.status = ?", status)


def count_with_status(catalogue: Catalogue, status: str) -> int:
    return catalogue.value("SELECT count(*) FROM sighting WHERE status = ?", status)


def seeds(catalogue: Catalogue) -> list[Sighting]:
    return sightings_where(catalogue, "s.is_seed")


def sightings_where(catalogue: Catalogue, condition: str, *values: Any) -> list[Sighting]:
    sql = f"SELECT {_SIGHTING_COLUMNS}, {_PHOTO_COLUMNS} {_JOINED} WHERE {condition} ORDER BY s.id"
    width = len(fields(Sighting))
    return [_sighting((row[0], _photo(row[width:]), *row[2:width])) for row in catalogue.tuples(sql, *values)]


def photos(catalogue: Catalogue) -> list[Photo]:
    return photos_where(catalogue, "1")


def photos_where(catalogue: Catalogue, condition: str, *values: Any) -> list[Photo]:
    sql = f"SELECT {_PHOTO_COLUMNS} FROM photo p WHERE {condition} ORDER BY id"
    return [_photo(row) for row in catalogue.tuples(sql, *values)]


def counts(catalogue: Catalogue) -> dict[str, int]:
    tables = {f"{table}s": table for table in ("photo", "sighting", "encounter", "seed")}
    tables["pending"] = "sighting WHERE status = 'pending'"
    return {name: catalogue.value(f"SELECT count(*) FROM {rows}") for name, rows in tables.items()}


def species_of_animals(catalogue: Catalogue) -> list[str]:
    return catalogue.column("SELECT DISTINCT species FROM individual WHERE species != ''")


def has_sites(catalogue: Catalogue) -> bool:
    return bool(catalogue.value("SELECT 1 FROM site"))


def encounters_waiting(catalogue: Catalogue) -> int:
    return catalogue.value("SELECT count(DISTINCT encounter_id) FROM sighting WHERE status = 'pending'")


def newest_seed_keys(catalogue: Catalogue, individual_id: int, most: int) -> list[str]:
    sql = "SELECT crop_key FROM seed WHERE individual_id = ? ORDER BY id DESC LIMIT ?"
    return catalogue.column(sql, individual_id, most)


def disputed_sightings(catalogue: Catalogue) -> set[int]:
    """Those whose present name somebody disputes."""
    disputes = open_disputes(catalogue)
    if not disputes:
        return set()
    directory = Directory(catalogue)
    owners = {each.id: each.individual_id for each in sightings(catalogue, [each.sighting_id for each in disputes])}

    def animals_meant(name: str) -> list[int | None]:
        return [each.id for each in directory.candidates(name)] if name else [None]

    return {each.sighting_id for each in disputes if owners.get(each.sighting_id, 0) in animals_meant(each.about_name)}


def individuals(catalogue: Catalogue, only: int | None = None) -> list[Individual]:
    """In natural name order: 9 before 10."""
    rows = catalogue.rows(
        f"""SELECT i.id, i.name, i.uid, {", ".join(f"i.{each}" for each in ANIMAL_FIELDS)},
                  count(s.id) AS sightings, ifnull(sum(s.is_seed), 0) AS seeds, max(p.taken_at) AS last_seen,
                  ifnull((SELECT crop_key FROM cover c JOIN sighting t ON t.id = c.sighting_id AND t.side = c.side
                          WHERE c.individual_id = i.id AND +t.individual_id = i.id ORDER BY c.side LIMIT 1),
                         (SELECT crop_key FROM sighting WHERE individual_id = i.id ORDER BY is_seed DESC, id LIMIT 1)
                  ) AS portrait
           FROM individual i LEFT JOIN sighting s ON s.individual_id = i.id LEFT JOIN photo p ON p.id = s.photo_id
           WHERE {"? IS NULL" if only is None else "i.id = ?"} GROUP BY i.id""",
        only,
    )
    return sorted((Individual(**row) for row in rows), key=lambda each: natural_order(each.name))


def individual(catalogue: Catalogue, individual_id: int) -> Individual:
    found = individuals(catalogue, individual_id)
    if not found:
        raise PiebaldError("That animal is no longer in the catalogue.")
    return found[0]


def individual_named(catalogue: Catalogue, name: str) -> int | None:
    return catalogue.value("SELECT id FROM individual WHERE name = ?", name)


def names(catalogue: Catalogue) -> list[str]:
    return sorted(catalogue.column("SELECT name FROM individual"), key=natural_order)


def names_by_id(catalogue: Catalogue) -> dict[int, str]:
    """In natural name order."""
    rows = catalogue.rows("SELECT id, name FROM individual")
    return {row["id"]: row["name"] for row in sorted(rows, key=lambda row: natural_order(row["name"]))}


def next_free_name(catalogue: Catalogue) -> str:
    """Counts on from the newest name that ends in a number: T-009 gives T-010."""
    taken = catalogue.column("SELECT name FROM individual ORDER BY id DESC")
    numbered = next(filter(None, (re.fullmatch(r"(.*?)([0-9]+)", name) for name in taken)), None)
    stem, digits = numbered.groups() if numbered else ("Animal ", "0")
    used, number = Directory(catalogue), int(digits) + 1
    while (name := f"{stem}{number:0{len(digits)}}") in used:
        number += 1
    return name


def locations(catalogue: Catalogue) -> list[str]:
    return catalogue.column("SELECT DISTINCT location FROM photo WHERE location != '' ORDER BY 1")


def opinions(catalogue: Catalogue, sighting_id: int) -> list[Opinion]:
    return [Opinion(**row) for row in catalogue.rows(f"{_OPINIONS} WHERE sighting_id = ?", sighting_id)]


def open_disputes(catalogue: Catalogue) -> list[Opinion]:
    """People's disputes, and merges' conflicts about who is in a photo."""
    disputes = [Opinion(**row) for row in catalogue.rows(f"{_OPINIONS} WHERE NOT agrees AND NOT settled")]
    for each in open_conflicts(catalogue):
        if each.sighting_id and each.other_name is not None:
            name = sighting(catalogue, each.sighting_id).name or ""
            disputes.append(
                Opinion(each.id, each.sighting_id, each.who, each.at, name, False, str(each), each.other_name, False)
            )
    return disputes


def details(catalogue: Catalogue) -> dict[int, dict[str, str]]:
    """Each animal's values of the fields that people defined, by the field's name."""
    found: dict[int, dict[str, str]] = {}
    for individual_id, name, value in catalogue.rows(
        "SELECT individual_id, f.name, value FROM detail JOIN field f ON f.id = field_id ORDER BY f.id"
    ):
        found.setdefault(individual_id, {})[name] = value
    return found


def _decoder(record: type[R]) -> Callable[[Sequence[Any]], R]:
    """From a row that has the record's fields, in their order."""
    special = [(place, _DECODERS[each.name]) for place, each in enumerate(fields(record)) if each.name in _DECODERS]

    def decode(row: Sequence[Any]) -> R:
        values = list(row)
        for place, convert in special:
            values[place] = convert(values[place])
        return record(*values)

    return decode


_photo, _sighting = _decoder(Photo), _decoder(Sighting)
