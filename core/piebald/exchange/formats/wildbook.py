"""Wildbook's bulk import sheet: one row per encounter, naming photo files that are uploaded with it."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.fields import plain_sex
from piebald.catalogue.places.sites import sites_of
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.formats.outgoing import Export, UniqueNames
from piebald.exchange.names import doubt_about, side_of
from piebald.exchange.source import ReadOptions, Source
from piebald.exchange.tables import columns, sheets
from piebald.exchange.tables.cells import Record, entries_from
from piebald.files import safe_name

_FIELDS = {  # The first heading of each is the one written.
    "identity": "MarkedIndividual.individualID Encounter.individualID",
    "genus": "Encounter.genus",
    "epithet": "Encounter.specificEpithet",
    "sex": "Encounter.sex",
    "year": "Encounter.year Occurrence.year Sighting.year",
    "month": "Encounter.month Occurrence.month Sighting.month",
    "day": "Encounter.day Occurrence.day Sighting.day",
    "hour": "Encounter.hour Occurrence.hour Sighting.hour",
    "minutes": "Encounter.minutes Occurrence.minutes Sighting.minutes",
    "encounter": "Encounter.otherCatalogNumbers",
    "location_id": "Encounter.locationID",
    "latitude": "Encounter.decimalLatitude Encounter.latitude Occurrence.decimalLatitude Sighting.decimalLatitude",
    "longitude": "Encounter.decimalLongitude Encounter.longitude Occurrence.decimalLongitude Sighting.decimalLongitude",
    "location": "Encounter.verbatimLocality",
    "remarks": "Encounter.identificationRemarks",
}
_READ = _FIELDS | {
    "milliseconds": "Encounter.dateInMilliseconds Occurrence.dateInMilliseconds Occurrence.millis "
    "Sighting.dateInMilliseconds Sighting.millis"
}
_WHOLE = ("date", "time", "species", "side", "camera", "notes", "bbox")
"""Fields that Wildbook splits over columns or lacks, and a person may still map to one."""
_VOUCHED = "This name was confirmed in Piebald as it is written."


def is_wildbook(given: Given) -> bool:
    return "encountermediaasset0" in map(columns.squeezed, given.sheet[0])


def read_wildbook(given: Given, how: ReadOptions) -> Source:
    path, (header, body) = given.path, given.sheet
    words = [columns.squeezed(heading) for heading in header]
    places = {
        field: [words.index(word) for word in map(columns.squeezed, headings.split()) if word in words]
        for field, headings in _READ.items()
    }
    for field, pattern in (("path", r"encountermediaasset\d+"), ("side", r"encounter(mediaasset\d+)?keywords?\d*")):
        places[field] = [place for place, word in enumerate(words) if re.fullmatch(pattern, word)]
    stated = columns.stated(path, header, how.columns, places | columns.SYNONYMS, "that Piebald reads")
    places |= {field: [] if place is None else [place] for field, place in stated.items()}
    whole = {field: stated[field] for field in _WHOLE if field in stated}
    source = Source("Wildbook sheet", headings=header)
    records: list[Record] = []
    for number, row in body:
        cells = {field: next(filter(None, (row[p] for p in found)), "") for field, found in places.items()}
        assets = [place for place in places["path"] if row[place]]
        files = [row[place] for place in assets]
        keywords = [(words[place], row[place]) for place in places["side"]]
        sides = [_side(words[place], keywords, is_alone=len(assets) == 1) for place in assets]
        cells["species"] = f"{cells['genus']} {cells['epithet']}".strip()
        cells["location"] = cells["location"] or cells["location_id"]
        cells["confirmed_by"] = "Piebald" * (cells["remarks"] == _VOUCHED)
        cells["encounter"] = cells["encounter"] or (f"{path.stem} row {number}, {files[0]}" if len(files) > 1 else "")
        if any(row[len(header) :]) and not path.suffix.lower().startswith(".xls"):
            cells["doubt"] = "its row has more cells than the header"
        if isinstance(row, sheets.StrayQuote):
            source.warnings.append(f'{path.name}, row {number}: a quote (") is opened and not closed.')
            cells |= {"doubt": "its name has a stray quote"} if '"' in cells["identity"] else {}
        cells |= _when(cells)
        if re.fullmatch(r"\d{4}(-\d\d?)?", cells["date"]):
            source.warnings.append(f"{path.name}, row {number}: “{cells['date']}” names no day, so it is left out.")
            cells["date"] = ""
        mapped = {field: "" if place is None else row[place] for field, place in whole.items()}
        for file, side in zip(files or [""], sides or [""], strict=True):
            records.append((number, cells | {"path": file, "side": side} | mapped))
    in_photo = defaultdict(set)
    for _, cells in records:
        in_photo[cells["path"]].add(cells["identity"])
    for _, cells in records:
        if cells["identity"] and len(in_photo[cells["path"]]) > 1:
            cells["doubt"] = "several encounters share this photo, and nothing says which animal is which"
    source.columns = {field: header[found[0]] for field, found in places.items() if found}
    used = {place for found in places.values() for place in found}
    source.left_out = [
        f"Left out the column “{each}”." for place, each in enumerate(header) if each and place not in used
    ]
    source.entries = entries_from(path, records, how, source.warnings, _photo_folder(path))
    return source


def _side(asset: str, keywords: list[tuple[str, str]], *, is_alone: bool) -> str:
    """From headings and their cells. A keyword of the whole encounter is no one photo's among several."""
    own = (
        cell
        for heading, cell in keywords
        if heading.startswith(f"{asset}keyword") or (is_alone and "mediaasset" not in heading)
    )
    sides = {side_of(word) for cell in own for word in (cell, *re.split(r"[_,;]", cell))} - {""}
    return sides.pop() if len(sides) == 1 else ""


def _when(cells: dict[str, str]) -> dict[str, str]:
    cells = {field: "" if text == "-1" else text for field, text in cells.items()}  # Wildbook's "not known"
    if cells["milliseconds"] and not cells["day"]:
        with suppress(ValueError, OverflowError, OSError):
            return {"date": f"{datetime.fromtimestamp(float(cells['milliseconds']) / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"}
        return {"date": cells["milliseconds"]}
    return {
        "date": "-".join(cells[part] for part in ("year", "month", "day") if cells[part]),
        "time": cells["hour"] and f"{cells['hour']}:{cells['minutes'] or 0:0>2}",
    }


def write_wildbook(export: Export) -> int:
    animals = {each.id: each for each in reading.individuals(export.catalogue)}
    confirmed, sites = export.confirmed(), sites_of(export.catalogue)
    # Wildbook finds a photo by its bare file name, and is safest with plain letters.
    names = UniqueNames(lambda stem: safe_name(re.sub(r"[^A-Za-z0-9]", "_", stem)))
    encounters = defaultdict(list)
    for sighting in export.tracked(confirmed):
        encounters[sighting.encounter_id].append(
            (sighting, export.write_animal(sighting, _photo_folder(export.out), names).name)
        )
    rows, submitter = [], [export.submitter] if export.submitter else []
    most, has_sides = max(map(len, encounters.values()), default=1), any(each.side for each in confirmed)
    for members in encounters.values():
        first = members[0][0]
        photo, sex = first.photo, plain_sex(animals[first.individual_id or 0].sex).casefold()
        genus, _, epithet = first.species.partition(" ")
        when = photo.taken_at.timetuple()[:5] if photo.taken_at else (None,) * 5
        # Wildbook rejects a locationID that it does not know, so a place's name goes out as free text.
        site, *position = sites.whereabouts(photo)
        place = (photo.location_id, *position, site)
        where = place if export.locations else (None,) * 4
        sex = sex if sex in ("male", "female") else ""
        remarks = _VOUCHED if doubt_about(first.name or "") else ""
        files = [file for _, file in members] + [""] * (most - len(members))
        files += [each.side for each, _ in members] * has_sides
        rows.append(
            [first.name, genus, epithet, sex, *when, first.encounter_label, *where, remarks, *submitter, *files]
        )
    header = [headings.split()[0] for headings in _FIELDS.values()] + ["Encounter.submitterID"] * len(submitter)
    header += [f"Encounter.mediaAsset{number}" for number in range(most)]
    header += [f"Encounter.mediaAsset{number}.keywords" for number in range(most)] * has_sides
    export.tell_of_plain_metres(sites.of(each.photo) for each in confirmed)
    sheets.write_workbook(export.out, header, rows)
    if any(not row[2] or not row[4] for row in rows):
        export.progress.notice(
            "Wildbook needs a genus, a species and a year in every row; fill in the blank ones before uploading."
        )
    export.progress.notice(f"The photos to upload with it are in {_photo_folder(export.final)}.")
    return len(confirmed)


def _photo_folder(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}-photos")


FORMAT = Format(
    "wildbook",
    "Wildbook bulk import",
    ".xlsx",
    write_wildbook,
    is_wildbook,
    read_wildbook,
    ("submitter",),
    is_for_studies=True,
)
