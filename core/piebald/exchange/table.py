"""A table with one row per photo: Piebald's own, a person's, wildlife-datasets' or AnimalCLEF's."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from piebald.catalogue.records import SIDES
from piebald.errors import PiebaldError
from piebald.exchange import columns, dates, sheets
from piebald.exchange.source import Reading, Source, locate
from piebald.metrics import NEW_INDIVIDUAL
from piebald.photos.box import Box
from piebald.photos.entry import Entry

Record = tuple[int, dict[str, str]]
"""A row's number as a spreadsheet shows it, and its cells by field."""

_BLANK = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "-", "?"})
_SHORTENED = re.compile(r"\d([.,]\d+E\+?|E\+)\d\d", re.IGNORECASE)
_VAGUE = ("id", "label", "name")


def split_header(rows: sheets.Rows) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and the numbered rows under it that are neither empty nor the header again."""
    if not rows:
        return [], []
    top = max(range(min(len(rows), sheets.HEADER_WITHIN)), key=lambda place: columns.header_fitness(rows[place]))
    header = rows[top]
    body = enumerate(rows[top + 1 :], top + 2)
    return header, [
        (number, row + [""] * (len(header) - len(row))) for number, row in body if any(row) and row != header
    ]


def read_table(path: Path, header: list[str], body: list[tuple[int, list[str]]], reading: Reading) -> Source:
    source = Source("table", headings=header)
    chosen = _chosen_columns(path, source, reading)
    source.columns = {field: header[place] for field, place in chosen.items()}
    records = [(number, {field: row[place] for field, place in chosen.items()}) for number, row in body]
    source.entries = entries_from(path, records, reading, source.warnings)
    return source


def entries_from(
    path: Path, records: Sequence[Record], reading: Reading, warnings: list[str], *folders: Path
) -> list[Entry]:
    day_first = reading.day_first
    if day_first is None:
        day_first = dates.day_comes_first(((number, cells.get("date", "")) for number, cells in records), path)
    entries = []
    for number, cells in records:
        entry = Entry(locate(cells["path"], reading.root, path.parent, *folders), cells["path"], row=number)
        unread: list[str] = []
        try:
            entry = _filled(entry, cells, day_first, unread)
        except ValueError as error:
            entry = replace(entry, problem=str(error))
        warnings += [f"{path.name}, row {number}: {what} was not understood, and is left out." for what in unread]
        entries.append(entry)
    return entries


def _chosen_columns(path: Path, source: Source, reading: Reading) -> dict[str, int]:
    header = source.headings
    found = columns.recognise(header)
    words = [columns.squeezed(heading) for heading in header]
    if "candidate1" in words and "identity" in found and "identity" not in reading.columns:
        del found["identity"]
        source.warnings.append(
            f"{path.name} holds Piebald's suggestions, so its names are not taken as confirmed; "
            "once you have checked them, delete its candidate columns."
        )
    for field, heading in reading.columns.items():
        if field not in columns.SYNONYMS:
            raise PiebaldError(
                f"“{field}” is not a field that Piebald reads; choose among {', '.join(columns.SYNONYMS)}."
            )
        if heading and columns.squeezed(heading) not in words:
            raise PiebaldError(f"{path} has no column called “{heading}”.")
        found[field] = [words.index(columns.squeezed(heading))] if heading else []
    if not found.get("path"):
        has = ", ".join(filter(None, header))[:200] or "nothing"
        raise PiebaldError(f"{path} has no “path” column that names the photos (its header has: {has}).")
    for field in ("path", "identity"):
        if len(places := found.get(field, [])) > 1:
            best, second = (words[place] for place in places[:2])
            if best == second or (field == "identity" and best in _VAGUE):
                raise PiebaldError(
                    f"{path} has two columns that could be the {field}, "
                    f"“{header[places[0]]}” and “{header[places[1]]}”; "
                    f"rename one, or choose with --column {field}=HEADING."
                )
    return {field: places[0] for field, places in found.items() if places}


def _filled(entry: Entry, cells: dict[str, str], day_first: bool, unread: list[str]) -> Entry:
    if not entry.given:
        raise ValueError("the row names no photo")
    given = {field: text for field, text in cells.items() if text.casefold() not in _BLANK}
    day = dates.parse_date(given["date"], day_first) if "date" in given else None
    if day and "time" in given:
        day = dates.parse_date(f"{day.date()} {given['time']}") or day
    side = next(
        (
            each
            for each in SIDES
            if given.get("side", "").casefold().removesuffix(" flank").removesuffix(" side") in (each, each[0])
        ),
        "",
    )
    latitude, longitude = _degrees(given.get("latitude"), 90), _degrees(given.get("longitude"), 180)
    understood = {"date": day, "latitude": latitude, "longitude": longitude}
    unread += [
        f"the {field} “{given[field]}”" for field, value in understood.items() if value is None and field in given
    ]
    if not given.get("frame_ms", "0").isdecimal():
        raise ValueError(f"its frame_ms “{given['frame_ms']}” is not a whole number")
    retired = dates.parse_date(given.get("retired_on", ""), day_first)
    return replace(
        entry,
        identity=_identity(cells),
        date=day,
        side=side,
        latitude=None if longitude is None else latitude,
        longitude=None if latitude is None else longitude,
        box=_box(given["bbox"]) if "bbox" in given else None,
        frame_ms=int(given["frame_ms"]) if "frame_ms" in given else None,
        seed=given.get("seed", "").casefold() not in ("no", "false", "0"),
        retired_on=retired.date().isoformat() if retired else "",
        encounter=str(given.get("encounter", "")),
        location=given.get("location", ""),
        species=given.get("species", ""),
        sex=given.get("sex", ""),
        notes=cells.get("notes", ""),
        other_names=cells.get("other_names", ""),
        split=given.get("split", "").casefold(),
        dataset=given.get("dataset", ""),
        image_id=cells.get("image_id", ""),
    )


def _identity(cells: dict[str, str]) -> str:
    name = cells.get("identity", "")
    if "seed" in cells and not isinstance(name, sheets.ExcelDate) and not ("+" in name and _SHORTENED.fullmatch(name)):
        return name  # Piebald's own export holds confirmed names only, even one that reads "unknown".
    if _SHORTENED.fullmatch(name):
        raise ValueError(
            f"Excel has shortened its tag to {name} and lost digits; format the column as Text and enter the tags again"
        )
    if isinstance(name, sheets.ExcelDate):
        raise ValueError(
            f"Excel has turned its name into the date {name}; format the column as Text and enter it again"
        )
    return "" if name.casefold() in ("unknown", NEW_INDIVIDUAL) else name


def _degrees(text: str | None, limit: int) -> float | None:
    try:
        value = float((text or "").replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if abs(value) <= limit else None


def _box(text: str) -> Box | None:
    inside = text.strip("[]() ")
    if not inside:
        return None
    try:
        x, y, width, height = numbers = [float(part) for part in re.split(r"[\s,;]+", inside)]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f"its bbox “{text}” is not four numbers, [x, y, width, height]")
    return Box(x, y, width, height, relative=max(numbers) <= 1)
