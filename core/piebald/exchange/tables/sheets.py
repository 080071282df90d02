"""CSV, TSV and xlsx as rows of text, in and out. Text stays text both ways."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from bs4 import UnicodeDammit

from piebald import limits
from piebald.errors import PiebaldError
from piebald.files import open_regular, replacing
from piebald.photos.finding import is_media

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm")
Rows = list[list[str]]
Body = list[tuple[int, list[str]]]
HEADER_WITHIN = 50
_NOT_IN_XML = re.compile("[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\ud800-\\udfff\\ufffe\\uffff]")
_END = "\0"
_FORMULA = re.compile(r"'*[=+\-@\t\r\n]")


class ExcelDate(str):
    """A cell that Excel holds as a date, whatever was typed into it."""


class StrayQuote(list[str]):
    """A row that opens a quote and does not close it. It was split as if quotes were letters."""


def read_sheet(path: Path, fitness: Callable[[list[str]], float]) -> tuple[list[str], Body]:
    try:
        return split_header(read_rows(path, fitness), fitness)
    except OSError as error:
        raise PiebaldError(f"{path} cannot be read: {error.strerror or error}.") from error


def split_header(rows: Rows, fitness: Callable[[list[str]], float]) -> tuple[list[str], Body]:
    """The header, and the numbered rows under it that are neither empty nor the header again."""
    if not rows:
        return [], []
    top = max(range(min(len(rows), HEADER_WITHIN)), key=lambda place: fitness(rows[place]))
    header = rows[top]
    body = [(number, row) for number, row in enumerate(rows[top + 1 :], top + 2) if any(row) and row != header]
    for _, row in body:
        row += [""] * (len(header) - len(row))
    return header, body


def read_rows(path: Path, fitness: Callable[[list[str]], float]) -> Rows:
    """Of a workbook's sheets, or a text's separators, takes the one whose best header row has most `fitness`."""

    def best(rows: Iterable[list[str]]) -> float:
        return max(map(fitness, islice(rows, HEADER_WITHIN)), default=0)

    check_size(path, path.stat().st_size)
    try:
        rows = _workbook_rows(path, best) if path.suffix.lower().startswith(".xls") else _text_rows(path, best)
        kept = list(islice(rows, limits.ROWS_PER_TABLE + HEADER_WITHIN + 1))
    except (csv.Error, gzip.BadGzipFile, zlib.error, EOFError) as error:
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


def write_text(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], *, bom: bool = False) -> None:
    """Without a byte-order mark Excel garbles accents; with one, many scripts misread the first heading."""
    encoding = "utf-8-sig" if bom else "utf-8"
    with replacing(path) as scratch, scratch.open("w", newline="", encoding=encoding, errors="replace") as file:
        write_csv(file, header, rows, "\t" if path.suffix.lower() == ".tsv" else ",")


def write_data(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """CSV for programs, not spreadsheets: every cell exactly as it is."""
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8", errors="replace") as file:
        file.writelines(_lines(chain([header], rows), ","))


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ",") -> None:
    """A leading apostrophe keeps a spreadsheet from running text as a formula; reading takes it off again."""
    guarded = (
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in chain([header], rows)
    )
    file.writelines(_lines(guarded, separator))


def _lines(rows: Iterable[Sequence[Any]], separator: str) -> Iterator[str]:
    """`csv` quotes only the line breaks that its own rows end with, so each is written with both and then cut."""
    for row in rows:
        csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\r\n").writerow(row)
        yield line.getvalue()[:-2] + "\n"


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import Cell

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Piebald"

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        text = Cell(sheet, value=_NOT_IN_XML.sub("\ufffd", value))
        text.data_type, text.number_format = "s", "@"
        return text

    for row in (header, *rows):
        sheet.append([cell(value) for value in row])
    with replacing(path) as scratch:
        scratch.write_bytes(_packed(book))


def _packed(book: Any) -> bytes:
    """In memory: on a full disk, openpyxl's half-written files print tracebacks as they are collected."""
    from openpyxl.worksheet._writer import WorksheetWriter
    from openpyxl.writer.excel import ExcelWriter

    class InMemory(ExcelWriter):
        def write_worksheet(self, sheet: Any) -> None:
            writer = WorksheetWriter(sheet, io.BytesIO())
            writer.write()
            sheet._rels, sheet._drawing = writer._rels, None
            archive.writestr(sheet.path[1:], writer.read())
            self.manifest.append(sheet)

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        InMemory(book, archive).write_data()
    return packed.getvalue()


def _text_rows(path: Path, best: Callable[[Iterable[list[str]]], float]) -> Iterable[list[str]]:
    with open_regular(path) as file:
        data = (gzip.GzipFile(fileobj=file) if path.suffix.lower() == ".gz" else file).read(limits.BYTES_PER_TABLE + 1)
    check_size(path, len(data))
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise PiebaldError(f"{path} is not text, or is UTF-16 without a byte-order mark; save it again as CSV UTF-8.")
    return _split(text, max("\t,;|", key=lambda separator: best(_split(text[:100_000], separator))))


def _split(text: str, separator: str) -> Iterator[list[str]]:
    """A quote left open would swallow the rows after it, so its line is split alone and reading goes on below it."""
    lines = [*io.StringIO(text, newline=""), _END]
    start = width = 0
    while start < len(lines) - 1:
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))), delimiter=separator, skipinitialspace=True
        )
        try:
            row = next(reader)
        except csv.Error:
            if reader.line_num == 1:
                raise
            row = [_END]
        own = lines[start : start + reader.line_num]
        # A note may run over several lines and name a photo; only a whole row inside it shows a quote left open.
        least = width if len(row) == width else min(width, 2)
        swallows = any(_is_like_a_row(line.split(separator), width, least) for line in own[1:])
        is_unpaired = len(row) < width and sum(line.count('"') for line in own) % 2
        if (row and _END in row[-1]) or swallows or is_unpaired:
            yield StrayQuote(re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in lines[start].split(separator))
            start += 1
        else:
            yield [_unguarded(cell.strip()) for cell in row]
            start, width = start + reader.line_num, max(width, len(row))


def _is_like_a_row(cells: list[str], width: int, least: int) -> bool:
    names_a_photo = any(is_media(cell.strip('" \r\n')) for cell in cells)
    return len(cells) >= width >= 8 or (names_a_photo and len(cells) >= least)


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
        with open_regular(path) as file:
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
