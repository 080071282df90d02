"""A row's cells, by field, to an entry."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from piebald import limits
from piebald.exchange import names
from piebald.exchange.source import ReadOptions, locate_all
from piebald.exchange.tables import dates, sheets
from piebald.photos.box import Box
from piebald.photos.entry import Entry
from piebald.photos.gps import fix_of, is_placeholder
from piebald.wording import count

Record = tuple[int, dict[str, str]]
"""A row's number as a spreadsheet shows it, and its cells by field.

A reader may add `doubt`, why the name is not to be believed, or `confirmed_by`, if Piebald itself wrote the name.
"""

_BLANK = frozenset({"", "na", "n/a", "nan", "none", "null", "unknown", "-", "?"})
_SHORTENED = re.compile(r"\d([.,]\d+E\+?|E\+)\d\d", re.IGNORECASE)


def entries_from(
    path: Path,
    records: Sequence[Record],
    how: ReadOptions,
    warnings: list[str],
    *folders: Path,
    na_is_name: bool = False,
) -> list[Entry]:
    day_first = how.day_first
    if day_first is None:
        day_first = dates.day_comes_first(((number, cells.get("date", "")) for number, cells in records), path)
    stated = {cells.get("identity", "") for _, cells in records}
    entries = []
    files = locate_all([cells["path"] for _, cells in records], how.root, path.parent, *folders, warnings=warnings)
    for file, (number, cells) in zip(files, records, strict=True):
        entry = Entry(file, cells["path"], row=number)
        unread: list[str] = []
        try:
            entry = _filled(entry, cells, day_first, unread).named(*name_in(cells, stated, na_is_name))
        except ValueError as error:
            entry = replace(entry, problem=str(error))
        warnings += [f"{path.name}, row {number}: {what} was not understood, and is left out." for what in unread]
        entries.append(entry)
    if unplaced := [number for number, cells in records if _has_placeholder(cells)]:
        warnings.append(
            f"{path.name}: a placeholder such as 0, 0 is no position, and is left out of "
            f"{count(len(set(unplaced)), 'row')}, from row {unplaced[0]}."
        )
    sides = {cells.get("side", "") for _, cells in records}
    if odd := sorted(side for side in sides if not is_blank(side) and not names.side_of(side)):
        warnings.append(f"{path.name}: these are not sides that Piebald knows, and are left out: {', '.join(odd[:8])}.")
    return entries


def apart_by_place(labelled: Sequence[tuple[str, str]]) -> list[str]:
    """From each photo's place and event. Some tools number the events of every camera from 1."""
    places = Counter(label for _, label in set(labelled))
    return [f"{place} {label}".strip() if label and places[label] > 1 else label for place, label in labelled]


def degrees(text: str | None, limit: int) -> float | None:
    try:
        value = float(unicodedata.normalize("NFKC", text or "").replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if abs(value) <= limit else None


def is_blank(text: str) -> bool:
    return text.casefold() in _BLANK or bool(names.EXCEL_ERROR.fullmatch(text))


def _has_placeholder(cells: dict[str, str]) -> bool:
    latitude, longitude = degrees(cells.get("latitude"), 90), degrees(cells.get("longitude"), 180)
    return latitude is not None and longitude is not None and is_placeholder(latitude, longitude)


def _filled(entry: Entry, cells: dict[str, str], day_first: bool, unread: list[str]) -> Entry:
    if not entry.given:
        raise ValueError("the row names no photo")
    given = {field: text for field, text in cells.items() if not is_blank(text)}
    when = dates.parse_time(given["date"], day_first) if "date" in given else None
    if when and "time" in given:
        timed = dates.parse_time(f"{when.clock.date()} {_with_colons(given['time'])}")
        unread += [] if timed else [f"the time “{given['time']}”"]
        when = timed or when
    latitude, longitude = degrees(given.get("latitude"), 90), degrees(given.get("longitude"), 180)
    understood = {"date": when, "latitude": latitude, "longitude": longitude}
    unread += [
        f"the {field} “{given[field]}”" for field, value in understood.items() if value is None and field in given
    ]
    latitude, longitude = fix_of(latitude, longitude)
    frame = given.get("frame_ms", "0")
    if not frame.isdecimal() or float(frame) > limits.MILLISECONDS_PER_CLIP:
        raise ValueError(f"its frame_ms “{frame}” is not a whole number of milliseconds within a clip")
    retired = dates.parse_date(given.get("retired_on", ""), day_first)
    return replace(
        entry.at(when),
        side=names.side_of(given.get("side", "")),
        latitude=latitude,
        longitude=longitude,
        box=_box(given["bbox"], corners="corners" in cells) if "bbox" in given else None,
        frame_ms=int(frame) if "frame_ms" in given else None,
        seed=given.get("seed", "").casefold() not in ("no", "false", "0"),
        is_cover=given.get("cover", "").casefold() == "yes",
        clock_suspect=given.get("clock_suspect", "").casefold() in ("true", "1"),
        retired_on=retired.date().isoformat() if retired else "",
        encounter=str(given.get("encounter", "")),
        location=given.get("location", ""),
        location_id=given.get("location_id", ""),
        camera=given.get("camera", ""),
        species=given.get("species", ""),
        sex=given.get("sex", ""),
        notes=cells.get("notes", ""),
        other_names=cells.get("other_names", ""),
        split=given.get("split", "").casefold(),
        dataset=given.get("dataset", ""),
        image_id=cells.get("image_id", ""),
    )


def _with_colons(time: str) -> str:
    """From Excel's share of a day, and from 930 or 14.30."""
    if re.fullmatch(r"0[.,](\d|\d{3,})", time):
        return str(timedelta(seconds=round(float(time.replace(",", ".")) * 86_400)))
    parts = re.fullmatch(r"(\d\d?)[.h]?(\d\d)(?:\.?(\d\d))?", time)
    return ":".join(parts.groups("00")) if parts else time


def name_in(cells: dict[str, str], others: Collection[str], na_is_name: bool) -> tuple[str, str]:
    """And the doubt about it."""
    name, is_confirmed = cells.get("identity", ""), bool(cells.get("confirmed_by"))
    if _SHORTENED.fullmatch(name) and ("+" in name or not is_confirmed):
        raise ValueError(
            f"Excel has shortened its tag to {name} and lost digits; format the column as Text and enter the tags again"
        )
    if isinstance(name, sheets.ExcelDate):
        raise ValueError(
            f"Excel has turned its name into the date {name}; format the column as Text and enter it again"
        )
    is_believed = is_confirmed and not names.EXCEL_ERROR.fullmatch(name)
    return name, cells.get("doubt") or ("" if is_believed else names.doubt_about(name, others, na_is_name=na_is_name))


def _box(text: str, *, corners: bool) -> Box | None:
    inside = text.strip("[]() ")
    if not inside:
        return None
    try:
        x, y, width, height = numbers = [float(part) for part in re.split(r"[\s,;]+", inside)]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f"its bbox “{text}” is not four numbers, [x, y, width, height]")
    return Box(x, y, width - x * corners, height - y * corners, relative=max(numbers) <= 1)
