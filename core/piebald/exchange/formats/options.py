"""The choices that only some formats offer. Each is a field of `Export`, a flag, and a control in the dialog."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from piebald.errors import PiebaldError
from piebald.study.schedule import SESSIONS, UNITS, parse_season_starts


@dataclass(frozen=True)
class Option:
    name: str
    flag: str
    metavar: str | None
    help: str
    default: Any = None
    parse: Callable[[str], Any] = str
    choices: Mapping[str, str] | None = None
    """Each with its words on screen."""
    repeats: bool = False
    is_strict: bool = True
    """The command refuses it for a format that has no use for it."""


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise PiebaldError(f"“{text}” is not a date such as 2025-03-31.") from error


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError as error:
        raise PiebaldError(f"“{text}” is not a whole number.") from error


SCHEDULE = (  # In the order of `Schedule`'s fields.
    Option(
        "occasion_days",
        "--occasion-days",
        "N",
        "the length of an occasion (default: 1)",
        1,
        _whole_number,
        is_strict=False,
    ),
    Option("start", "--start", "DATE", "the first occasion's first day", None, parse_day),
    Option(
        "start_hour",
        "--start-hour",
        "H",
        "the hour at which occasions start; with 12, one night is one occasion (default: 0)",
        0,
        _whole_number,
    ),
    Option("occasions", "--occasions", None, "what an occasion is (default: days)", "days", choices=UNITS),
    Option(
        "season_starts",
        "--season-starts",
        "MM-DD,…",
        "the days on which seasons start (default: a season ends after 30 days with no camera running and no sighting)",
        (),
        parse_season_starts,
    ),
)
SCHEDULE_OPTIONS = tuple(each.name for each in SCHEDULE)
OPTIONS = (
    *SCHEDULE,
    Option("group_by", "--group-by", "FIELD", "a group for each value, as of sex", ""),
    Option("sessions", "--sessions", None, "how sessions are divided (default: one)", "one", choices=SESSIONS),
    Option("submitter", "--submitter", "USER", "your user name there", "", is_strict=False),
    Option(
        "fields",
        "--field",
        "NAME",
        "a field to print; give it once for each (default: all that have a value)",
        repeats=True,
    ),
)
