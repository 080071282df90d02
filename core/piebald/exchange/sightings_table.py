"""Confirmed sightings as a table that enrols again to the same catalogue."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from piebald.catalogue import pictures, reading
from piebald.catalogue.fields import ANIMAL, ANIMAL_FIELDS
from piebald.exchange import sheets
from piebald.exchange.outgoing import Export
from piebald.wording import count

_COLUMNS = (
    "path identity encounter date side species bbox frame_ms seed "
    "sex notes other_names retired_on confirmed_by confirmed_at"
)
_PLACE = "location latitude longitude"


def write_csv(export: Export) -> int:
    rows = list(_rows(export))
    sheets.write_text(export.out, _header(export), rows, bom=export.excel)
    return len(rows)


def write_xlsx(export: Export) -> int:
    rows = list(_rows(export))
    sheets.write_workbook(export.out, _header(export), rows)
    return len(rows)


def _header(export: Export) -> list[str]:
    return _COLUMNS.split() + (_PLACE.split() if export.locations else []) + list(_further_fields(export))


def _further_fields(export: Export) -> dict[str, dict[int, Any]]:
    """By heading and animal: the other built-in fields and people's own, where any animal has a value."""
    animals = {each.id: each for each in reading.individuals(export.catalogue)}
    found: dict[str, dict[int, Any]] = {}
    for field in (each for each in ANIMAL_FIELDS.values() if each.name not in _COLUMNS.split()):
        for animal in animals.values():
            if value := getattr(animal, field.name):
                found.setdefault(field.heading, {})[animal.id] = animals[value].name if field.type == ANIMAL else value
    for animal_id, details in reading.details(export.catalogue).items():
        for name, value in details.items():
            found.setdefault(name, {})[animal_id] = value
    return found


def _rows(export: Export) -> Iterator[list[Any]]:
    catalogue = export.catalogue
    animals = {each.id: each for each in reading.individuals(catalogue)}
    confirmed = export.confirmed()
    sizes = Counter(each.encounter_id for each in confirmed)
    further, away = _further_fields(export).values(), 0
    for each in export.tracked(confirmed):
        animal, photo = animals[each.individual_id or 0], each.photo
        original = pictures.original(catalogue, photo)
        away += original is None
        yield [
            str(original or pictures.crop_path(catalogue, each.crop_key)),
            animal.name,
            each.encounter_label or (f"encounter {each.encounter_id}" if sizes[each.encounter_id] > 1 else ""),
            photo.taken_at.isoformat(" ") if photo.taken_at else "",
            each.side,
            each.species,
            str(each.box) if each.box and original else "",
            photo.frame_ms if original else None,
            "yes" if each.is_seed else "no",
            *(animal.sex, animal.notes, animal.other_names, animal.retired_on, each.decided_by, each.decided_at),
            *((photo.location, photo.latitude, photo.longitude) if export.locations else ()),
            *(values.get(animal.id) for values in further),
        ]
    if away:
        export.progress.notice(
            f"For {count(away, 'photo')} the original is away or replaced, so the table names the catalogue's own copy."
        )
