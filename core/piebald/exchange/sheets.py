"""CSV, TSV and xlsx as rows of text, in and out. Text stays text both ways."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from bs4 import UnicodeDammit

from piebald import limits
from piebald.errors import PiebaldError
from piebald.files import replacing

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm")
Rows = list[list[str]]
HEADER_WITHIN = 50
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


class ExcelDate(str):
    """A cell that Excel holds as a date, whatever was typed into it."""


def read_rows(path: Path, fitness: Callable[[list[str]], float]) -> Rows:
    """Of a workbook's sheets, or a text's separators, takes the one whose best header row has most `fitness`."""

    def best(rows: Iterable[list[str]]) -> float:
        return max(map(fitness, islice(rows, HEADER_WITHIN)), default=0)

    check_size(path, path.stat().st_size)
    rows = _workbook_rows(path, best) if path.suffix.lower().startswith(".xls") else _text_rows(path, best)
    try:
        kept = list(islice(rows, limits.ROWS_PER_TABLE + HEADER_WITHIN + 1))
    except csv.Error as error:
        raise PiebaldError(f"{path} is not a readable table: {error}.") from error
    if sum(map(any, kept)) > limits.ROWS_PER_TABLE + 1 or len(kept) > limits.ROWS_PER_TABLE + HEADER_WITHIN:
        raise PiebaldError(f"{path} has more rows than the limit of {limits.ROWS_PER_TABLE:,}; split it.")
    return kept


def check_size(path: Path, size: int) -> None:
    if size > limits.BYTES_PER_TABLE:
        raise PiebaldError(f"{path} holds more than the limit of {limits.BYTES_PER_TABLE // 10**9} GB for a table.")


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The format follows the name's ending; CSV if it says nothing."""
    if path.suffix.lower() == ".xlsx":
        write_workbook(path, header, rows)
    else:
        write_text(path, header, rows)


def write_text(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8", errors="replace") as file:
        write_csv(file, header, rows, "\t" if path.suffix.lower() == ".tsv" else ",")


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ",") -> None:
    """A leading apostrophe keeps a spreadsheet from running text as a formula; reading takes it off again."""
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Piebald")

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type, text.number_format = "s", "@"
        return text

    sheet.append(list(header))
    for row in rows:
        sheet.append([cell(value) for value in row])
    with replacing(path) as scratch:
        book.save(scratch)


def _text_rows(path: Path, best: Callable[[Iterable[list[str]]], float]) -> Iterable[list[str]]:
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise PiebaldError(f"{path} is not text, or is UTF-16 without a byte-order mark; save it again as CSV UTF-8.")

    def split(source: str, separator: str) -> Iterable[list[str]]:
        rows = csv.reader(io.StringIO(source, newline=""), delimiter=separator, skipinitialspace=True)
        return ([_unguarded(cell.strip()) for cell in row] for row in rows)

    return split(text, max("\t,;|", key=lambda separator: best(split(text[:100_000], separator))))


def _unguarded(cell: str) -> str:
    if cell.startswith('="') and cell.endswith('"'):  # How other programs keep Excel from eating leading zeros.
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _workbook_rows(path: Path, best: Callable[[Iterable[list[str]]], float]) -> Iterable[list[str]]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterable[list[str]]:
        sheet.reset_dimensions()  # Some programs state a wrong size.
        return ([_shown(cell) for cell in row] for row in sheet.iter_rows())

    try:
        with path.open("rb") as file:
            check_size(path, sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            book = load_workbook(file, read_only=True, data_only=True)
            yield from rows(max(book.worksheets, key=lambda sheet: best(rows(sheet))))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise PiebaldError(f"{path} is not a readable Excel workbook; save it again as .xlsx or .csv.") from error


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return ExcelDate(value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds"))
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        digits = str(int(value))
        # Excel keeps 15 digits, and a trip through its short form keeps 6.
        if len(digits) > 15 or (len(digits) > 11 and not digits[6:].strip("0")):
            return f"{value:.5E}"
        return digits.zfill(len(cell.number_format)) if set(cell.number_format) == {"0"} else digits
    return "" if value is None else str(value).strip()
