"""Confirmed sightings as a table that enrols again to the same catalogue."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from piebald.catalogue import animals, fields, reading
from piebald.catalogue.files import pictures
from piebald.catalogue.places.sites import sites_of
from piebald.catalogue.records import Individual, Sighting
from piebald.exchange.formats import herd_list
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.outgoing import Export
from piebald.exchange.tables import sheets
from piebald.exchange.tables.herd_list import FIELD_TYPES
from piebald.wording import count

_COLUMNS = (
    "path identity encounter date side species bbox frame_ms seed "
    "sex notes other_names retired_on confirmed_by confirmed_at"
)
_PLACE = "location latitude longitude"


def write_csv(export: Export) -> int:
    header, rows = _table(export)
    sheets.write_text(export.out, header, rows, bom=export.excel)
    return len(rows)


def write_xlsx(export: Export) -> int:
    header, rows = _table(export)
    sheets.write_workbook(export.out, header, rows)
    return len(rows)


def _table(export: Export) -> tuple[list[str], list[list[Any]]]:
    """After the fixed columns come those of the other fields and of covers, where the catalogue has any."""
    catalogue, fixed = export.catalogue, _COLUMNS.split() + (_PLACE.split() if export.locations else [])
    everyone, confirmed = {each.id: each for each in reading.individuals(catalogue)}, export.confirmed()
    further = [each for each in export.shareable(fields.all_fields(catalogue)) if each.name not in fixed]
    values = herd_list.columns_of(catalogue, everyone.values(), further)
    more: dict[str, list[Any]] = {
        field.heading: [values[field.heading].get(each.individual_id or 0) for each in confirmed]
        for field in further
        if field.id or values[field.heading]
    }
    if covers := animals.covers(catalogue):
        more["cover"] = ["yes" * (each.id in covers) for each in confirmed]
    if types := herd_list.declaration(further):
        more[FIELD_TYPES] = [types * (each is confirmed[0]) for each in confirmed]
    if not export.filter and (unseen := sum(not each.sightings for each in everyone.values())):
        export.progress.notice(
            f"Left out because they have no photo: {count(unseen, 'animal')}. The format herd-list has them."
        )
    rows = enumerate(_rows(export, everyone, confirmed))
    return fixed + list(more), [row + [column[place] for column in more.values()] for place, row in rows]


def _rows(export: Export, everyone: dict[int, Individual], confirmed: list[Sighting]) -> Iterator[list[Any]]:
    catalogue, away, sites = export.catalogue, 0, sites_of(export.catalogue)
    sizes = Counter(each.encounter_id for each in confirmed)
    for each in export.tracked(confirmed):
        animal, photo = everyone[each.individual_id or 0], each.photo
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
            *(sites.whereabouts(photo) if export.locations else ()),
        ]
    if away:
        export.progress.notice(
            f"For {count(away, 'photo')} the original is away or replaced, so the table names the catalogue's own copy."
        )


CSV = Format("csv", "Table (CSV)", ".csv", write_csv)
XLSX = Format("xlsx", "Excel workbook", ".xlsx", write_xlsx)
