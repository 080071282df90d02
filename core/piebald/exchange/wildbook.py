"""Wildbook's bulk import sheet: one row per encounter, naming photo files that are uploaded with it."""

import re
from collections import defaultdict
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.records import CONFIRMED
from piebald.exchange import columns, sheets, table
from piebald.exchange.outgoing import Export, UniqueNames
from piebald.exchange.source import Reading, Source
from piebald.files import safe_name

_FIELDS = {
    "identity": "MarkedIndividual.individualID",
    "genus": "Encounter.genus",
    "epithet": "Encounter.specificEpithet",
    "sex": "Encounter.sex",
    "year": "Encounter.year",
    "month": "Encounter.month",
    "day": "Encounter.day",
    "hour": "Encounter.hour",
    "minutes": "Encounter.minutes",
    "encounter": "Encounter.otherCatalogNumbers",
    "location": "Encounter.locationID",
    "latitude": "Encounter.decimalLatitude",
    "longitude": "Encounter.decimalLongitude",
}


def is_wildbook(header: list[str]) -> bool:
    return "encountermediaasset0" in map(columns.squeezed, header)


def read_wildbook(path: Path, header: list[str], body: list[tuple[int, list[str]]], how: Reading) -> Source:
    words = [columns.squeezed(heading) for heading in header]
    names = {"identity": "Encounter.individualID"} if "markedindividualindividualid" not in words else {}
    places = {
        field: words.index(word)
        for field, name in (_FIELDS | names).items()
        if (word := columns.squeezed(name)) in words
    }
    media = [place for place, word in enumerate(words) if re.fullmatch(r"encountermediaasset\d+", word)]
    records = []
    for number, row in body:
        cells = defaultdict(str, {field: row[place] for field, place in places.items()})
        files = [row[place] for place in media if row[place]]
        cells["species"] = f"{cells['genus']} {cells['epithet']}".strip()
        cells["date"] = "-".join(cells[part] for part in ("year", "month", "day") if cells[part])
        cells["time"] = cells["hour"] and f"{cells['hour']}:{cells['minutes'] or 0:0>2}"
        cells["encounter"] = cells["encounter"] or (f"{path.stem} row {number}" if len(files) > 1 else "")
        records += [(number, dict(cells, path=file)) for file in files or [""]]
    source = Source("Wildbook sheet")
    source.entries = table.entries_from(path, records, how, source.warnings, _photo_folder(path))
    return source


def write_wildbook(export: Export) -> int:
    animals = {each.id: each for each in reading.individuals(export.catalogue)}
    confirmed = reading.with_status(export.catalogue, CONFIRMED)
    # Wildbook finds a photo by its bare file name, and is safest with plain letters.
    names = UniqueNames(lambda stem: safe_name(re.sub(r"[^A-Za-z0-9]", "_", stem)))
    encounters = defaultdict(list)
    for sighting in export.tracked(confirmed):
        encounters[sighting.encounter_id].append(
            (sighting, export.write_animal(sighting, _photo_folder(export.out), names).name)
        )
    rows = []
    for members in encounters.values():
        first = members[0][0]
        photo, sex = first.photo, animals[first.individual_id or 0].sex.lower()
        genus, _, epithet = first.species.partition(" ")
        when = photo.taken_at.timetuple()[:5] if photo.taken_at else (None,) * 5
        where = (photo.location, photo.latitude, photo.longitude) if export.locations else (None,) * 3
        sex = sex if sex in ("male", "female") else ""
        rows.append(
            [first.name, genus, epithet, sex, *when, first.encounter_label, *where, *(file for _, file in members)]
        )
    media = [f"Encounter.mediaAsset{number}" for number in range(max(map(len, encounters.values()), default=1))]
    sheets.write_workbook(export.out, [*_FIELDS.values(), *media], rows)
    if any(not row[2] or not row[4] for row in rows):
        export.progress.notice(
            "Wildbook needs a genus, a species and a year in every row; fill in the blank ones before uploading."
        )
    export.progress.notice(f"The photos to upload with it are in {_photo_folder(export.out)}.")
    return len(confirmed)


def _photo_folder(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}-photos")
