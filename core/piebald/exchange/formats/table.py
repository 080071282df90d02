"""A table with one row per photo: Piebald's own, a person's, Timelapse's, wildlife-datasets' or AnimalCLEF's."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from piebald.catalogue.fields import DATE, Field
from piebald.errors import PiebaldError
from piebald.exchange.formats.format import Format, Given
from piebald.exchange.source import HerdList, Listed, ReadOptions, Source, locate
from piebald.exchange.tables import columns, dates, herd_list, sheets
from piebald.exchange.tables.cells import degrees, entries_from, is_blank
from piebald.photos.finding import is_media

_VAGUE = ("id", "label", "name")
_BOXES = (("x", "y", "width", "height"), ("x", "y", "x_max", "y_max"))
_DATE = ("year", "month", "day")
_TIME = ("hour", "minute", "second")
_PARTS = {*_BOXES[0], *_BOXES[1], *_DATE, *_TIME}
_BEYOND_ANY_PHOTO = 70_000
"""Pixels. An x or y past this is a map's."""
_SAMPLE = 50


def read_table(given: Given, how: ReadOptions) -> Source:
    return read_sheet(given.path, *given.sheet, how)


def read_sheet(path: Path, header: list[str], body: sheets.Body, how: ReadOptions) -> Source:
    stated = columns.stated(path, header, how.columns, columns.SYNONYMS, "that Piebald reads")
    how = replace(how, columns={field: "" if place is None else header[place] for field, place in stated.items()})
    source = Source("table", headings=header)
    chosen, doubt = _chosen_columns(path, source, body, how)
    of_animals = _animal_columns(header, body, chosen)
    source.columns = {field: header[place] for field, place in chosen.items()}
    widest = max([len(header), *(len(row) for _, row in body if path.suffix.lower().startswith(".xls"))])
    source.left_out = [
        f"Left out the column “{header[place]}”."
        if header[place : place + 1] > [""]
        else f"Left out column {place + 1}, which has no heading."
        for place in range(widest)
        if place not in (*chosen.values(), *of_animals)
        and header[place : place + 1] != [herd_list.FIELD_TYPES]
        and any(any(row[place : place + 1]) for _, row in body)
    ]
    usual = max(widest, min((len(row) for _, row in body), default=0))
    records = []
    for number, row in body:
        cells = _joined({field: row[place] for field, place in chosen.items()})
        if isinstance(row, sheets.StrayQuote):
            source.warnings.append(f'{path.name}, row {number}: a quote (") is opened and not closed.')
        if any(row[widest:]) or len(row) > usual:
            why = "its row has more cells than the header, so they may have slipped; put quotes around text with commas"
            cells = {"path": cells["path"], "doubt": why}
        elif isinstance(row, sheets.StrayQuote) and '"' in cells.get("identity", ""):
            cells["doubt"] = "its name has a stray quote"
        records.append((number, {"doubt": doubt} | cells))
    source.entries = entries_from(path, records, how, source.warnings, na_is_name=True)
    if of_animals:
        source.animals = [_animals(path, source, body, of_animals, how)]
        source.columns |= source.animals[0].columns
    return source


def _animal_columns(header: list[str], body: sheets.Body, chosen: dict[str, int]) -> dict[int, Field]:
    """Birth date, age class and mother; and people's own fields, if Piebald wrote the table."""
    if "identity" not in chosen:
        return {}
    declared = herd_list.declared_fields(header, body)
    rest = [place for place in range(len(header)) if place not in chosen.values()]
    found = herd_list.built_in_columns(header, rest, without=("sex", "species", "notes", "other_names", "retired_on"))
    return found | herd_list.own_columns(header, body, [place for place in rest if header[place] in declared])


def _animals(path: Path, source: Source, body: sheets.Body, chosen: dict[int, Field], how: ReadOptions) -> HerdList:
    """Of an animal's rows, the first that says anything counts."""
    cells, first = dict(body), dict[str, Listed]()
    for entry in source.entries:
        if entry.identity and any(cells[entry.row][place] for place in chosen):
            name = unicodedata.normalize("NFC", entry.identity)
            first.setdefault(name, Listed(entry.row, name))
    if how.day_first is None and "date" in source.columns:  # One table spells all its dates one way.
        place = source.headings.index(source.columns["date"])
        days = [place, *(place for place, each in chosen.items() if each.type == DATE)]
        how = replace(how, day_first=dates.day_comes_first(((n, row[p]) for n, row in body for p in days), path))
    found = HerdList(path, headings=source.headings)
    herd_list.read_rows(found, body, chosen, how, {each.row: each for each in first.values()})
    return found


def _joined(cells: dict[str, str]) -> dict[str, str]:
    """With the fields that were split over columns put together."""
    if cells.get("folder") and cells["path"] and not os.path.isabs(cells["path"]):
        cells["path"] = cells["folder"].rstrip("/\\") + ("\\" if "\\" in cells["folder"] else "/") + cells["path"]
    if "x" in cells:
        parts = _BOXES["x_max" in cells]
        cells["bbox"] = " ".join(cells[part].replace(",", ".") for part in parts if not is_blank(cells[part]))
        cells |= {"corners": "yes"} if "x_max" in cells else {}
    if "year" in cells:
        year, month, day = (cells[part].removesuffix(".0") for part in _DATE)
        if len(year) == 2 and year.isdecimal():
            year = str(date.today().year - (date.today().year - int(year)) % 100)
        cells["date"] = "-".join(part for part in (year, month, day) if not is_blank(part))
    if not is_blank(cells.get("hour", "")):
        cells["time"] = ":".join("00" if is_blank(cells.get(part, "")) else cells[part].zfill(2) for part in _TIME)
    return cells


def _chosen_columns(path: Path, source: Source, body: sheets.Body, how: ReadOptions) -> tuple[dict[str, int], str]:
    """Each field's column, and any doubt about all the names."""
    header, declared = source.headings, herd_list.declared_fields(source.headings, body)
    found = columns.recognise(["" if heading in declared else heading for heading in header])
    words = [columns.squeezed(heading) for heading in header]
    if "candidate1" in words and "identity" in found and "identity" not in how.columns:
        del found["identity"]
        source.warnings.append(
            f"{path.name} holds Piebald's suggestions, so its names are not taken as confirmed; "
            "once you have checked them, delete its candidate columns."
        )
    _find_folder(found, body, (how.root, path.parent))
    doubt = "" if "identity" in how.columns else _drop_row_numbers(found, source, body)
    stated = {field: [header.index(heading)] if heading else [] for field, heading in how.columns.items()}
    taken = {place for places in stated.values() for place in places}
    found = {field: [each for each in places if each not in taken] for field, places in found.items()} | stated
    if not found.get("path"):
        has = ", ".join(filter(None, header))[:200] or "nothing"
        raise PiebaldError(
            f"{path} has no “path” column that names the photos (its header has: {has}); "
            "a list of animals or sites is for import."
        )
    for field in ("path", "identity"):
        if len(places := found.get(field, [])) > 1:
            best, second = (words[place] for place in places[:2])
            if best == second or (field == "identity" and best in _VAGUE):
                raise PiebaldError(
                    f"{path} has two columns that could be the {field}, "
                    f"“{header[places[0]]}” and “{header[places[1]]}”; "
                    f"rename one, or choose with --column {field}=HEADING."
                )
    chosen = {field: places[0] for field, places in found.items() if places}
    if "seed" not in chosen:  # Only Piebald's own export vouches for its names.
        chosen.pop("confirmed_by", None)
        chosen.pop("cover", None)
    if chosen.get("folder") == chosen["path"]:
        del chosen["folder"]
    if "x" not in how.columns and _is_on_a_map(chosen, words, body):
        del chosen["x"]
    if "time" in chosen and not {"date", "year", "day"} & chosen.keys() and "date" not in how.columns:
        times = [row[chosen["time"]] for _, row in body[:_SAMPLE]]
        place = chosen.pop("time")  # By itself it is of use only if it holds the date too.
        chosen |= {"date": place} if any(re.search(r"\d[-/.]\d+[-/.]\d", each) for each in times) else {}
    return _without_loose_parts(chosen, how), doubt


def _is_on_a_map(chosen: dict[str, int], words: list[str], body: sheets.Body) -> bool:
    """Whether plain x and y columns are coordinates on the ground, and so no part of a box."""
    places = [chosen[part] for part in "xy" if part in chosen and words[chosen[part]] == part]
    numbers = [degrees(row[place], 10**9) or 0 for _, row in body[:_SAMPLE] for place in places]
    return "x" in chosen and any(abs(each) > _BEYOND_ANY_PHOTO for each in numbers)


def _without_loose_parts(chosen: dict[str, int], how: ReadOptions) -> dict[str, int]:
    """A part of a box or a date counts only with all the others, and where no one column has the whole."""
    has = chosen.keys()
    if "day" in has and not {"date", "month"} & has and "date" not in how.columns:
        chosen["date"] = chosen["day"]
    used: set[str] = set()
    if "bbox" not in has and "bbox" not in how.columns:
        used.update(next((parts for parts in _BOXES[::-1] if has >= set(parts)), ()))
    if "date" not in has and "date" not in how.columns and has >= set(_DATE):
        used.update(_DATE)
    if "time" not in has and "hour" in has:
        used.update(_TIME)
    return {field: place for field, place in chosen.items() if field in used or field not in _PARTS}


def _find_folder(found: dict[str, list[int]], body: sheets.Body, starts: Sequence[Path | None]) -> None:
    """A column called Path or RelativePath may hold only the folder; and a Folder column may be no part of the path."""
    rows = [row for _, row in body[:_SAMPLE]]
    files = [place for place in found.get("path", []) if any(is_media(row[place]) for row in rows)]
    if not files:
        return
    folders = [place for place in found["path"] if place not in files] + found.get("folder", [])

    def hits(folder: int | None) -> int:
        cells = ({"path": row[files[0]], "folder": "" if folder is None else row[folder]} for row in rows)
        return sum(os.path.isfile(locate(_joined(each)["path"], *starts)) for each in cells)

    is_bare = not any(mark in row[files[0]] for row in rows for mark in "/\\")
    best = max([*folders, None] if is_bare else [None, *folders], key=hits) if folders else None
    found["path"], found["folder"] = files, [] if best is None else [best]


def _drop_row_numbers(found: dict[str, list[int]], source: Source, body: sheets.Body) -> str:
    """Returns a doubt if what looks like row numbers is all that could name the animals."""
    header, places = source.headings, found.get("identity", [])
    if not places or len(body) < 2 or columns.squeezed(heading := header[places[0]]) == "identity":
        return ""
    counted = [place for place in places if _counts_rows([row[place] for _, row in body])]
    others = [place for place in places if place not in counted and any(row[place] for _, row in body)]
    if not counted:
        return ""
    if others and (
        places[0] not in counted or columns.squeezed(header[others[0]]) != "label" or heading.lower() == "id"
    ):
        found["identity"] = others
        source.warnings += [
            f"The column “{header[p]}” only counts the rows, so it is not taken for names." for p in counted
        ]
    elif columns.squeezed(heading) == "id" and (len(body) > 2 or places[0] == 0):
        return f"the column “{heading}” seems only to count the rows (--column identity={heading} takes it)"
    return ""


def _counts_rows(cells: Sequence[str]) -> bool:
    """From 0 or 1, each number once, in any order, and perhaps with a few rows deleted."""
    if not all(cell.isdecimal() and len(cell) < 9 and cell == str(int(cell)) for cell in cells):
        return False
    numbers = Counter(map(int, cells))
    return len(numbers) == len(cells) and min(numbers) <= 1 and max(numbers) <= 1.5 * len(cells)


def _is_table(given: Given) -> bool:
    return given.path.suffix.lower() in sheets.SUFFIXES


FORMAT = Format("table", "Table of photos", ".csv", None, _is_table, read_table)
