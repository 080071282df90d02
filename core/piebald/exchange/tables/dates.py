"""Dates as people spell them."""

import re
import warnings
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from dateutil import parser

from piebald.errors import AmbiguousDates, PiebaldError
from piebald.photos.clock import LocalTime

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})[./\- ] ?(\d{1,2})[./\- ] ?(\d{4}|\d{2})(?!\d)")
_YEAR_FIRST = re.compile(r"^(\d{4})[:年]\s*(\d{1,2})[:月]\s*(\d{1,2})日?")
_MONTH_BETWEEN = re.compile(r"(?<=\d)([A-Za-z]{3,})(?=\d)")
_IN_UTC = re.compile(r"(Z|UTC|GMT)$")
_EXCEL_EPOCH = datetime(1899, 12, 30)


def day_comes_first(texts: Iterable[tuple[int, str]], table: Path) -> bool:
    """Settled by the whole column: one 31/03 decides every 01/02 beside it."""
    found = [(row, text, int(match[1]), int(match[2])) for row, text in texts if (match := _YEAR_LAST.search(text))]
    day_first = next((text for _, text, first, second in found if first > 12 >= second), None)
    month_first = next((text for _, text, first, second in found if second > 12 >= first), None)
    if day_first and month_first:
        raise PiebaldError(
            f"{table} mixes day-first dates ({day_first}) with month-first ones ({month_first}); spell them one way."
        )
    if not day_first and not month_first:
        for row, text, first, second in found:
            if first != second and max(first, second) <= 12:
                raise AmbiguousDates(
                    f"{table}, row {row}: the date {text} is ambiguous, "
                    "as its day and month could be either way round; "
                    "say which with --day-first or --month-first."
                )
    return not month_first


def parse_date(text: str, day_first: bool = True) -> datetime | None:
    """The time on the clock where it was taken. None unless it names a whole day."""
    time = parse_time(text, day_first)
    return time.clock if time else None


def parse_time(text: str, day_first: bool = True) -> LocalTime | None:
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):
        return LocalTime(_EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400)))
    if re.match(r"\d{4}-\d\d-\d\d", text) and (standard := LocalTime.from_iso(text)):
        return standard
    spelt = _MONTH_BETWEEN.sub(r" \1 ", _YEAR_FIRST.sub(r"\1-\2-\3 ", text))
    first = day_first and bool(_YEAR_LAST.search(spelt))
    try:
        with warnings.catch_warnings(action="ignore"):
            # Whatever the text leaves out comes from the default, so two defaults show whether it left anything out.
            one, other = (parser.parse(spelt, default=datetime(2000 + n, n, n), dayfirst=first) for n in (1, 3))
        if one != other:
            return None
        return LocalTime.of_instant(one) if one.tzinfo and _IN_UTC.search(text) else LocalTime.of(one)
    except (ValueError, OverflowError):
        return None


def is_day(label: str) -> bool:
    """Whether an encounter label is only a date, which many animals may share."""
    day = parse_date(label) if len(label) >= 6 else None
    return day is not None and day.time() == datetime.min.time() and 1900 < day.year < 2100
