"""How a person asks for a survey to be cut into occasions."""

import re
from dataclasses import dataclass
from datetime import date

from piebald.errors import PiebaldError

UNITS = {"days": "Days", "month": "Months", "season": "Seasons", "year": "Years"}
SESSIONS = {"one": "One session", "year": "One for each year", "season": "One for each season"}


@dataclass(frozen=True)
class Schedule:
    days: int = 1
    """Of an occasion, where the unit is days."""
    start: date | None = None
    """The first occasion's first day."""
    hour: int = 0
    """At which each day starts. With 12, a night is not cut in two."""
    unit: str = "days"
    season_starts: tuple[tuple[int, int], ...] = ()
    """The month and day on which each season or year starts. Without them, a season is a run of fieldwork."""

    def __post_init__(self) -> None:
        if self.days < 1:
            raise PiebaldError("An occasion must be at least one day long.")
        if self.hour not in range(24):
            raise PiebaldError(f"Occasions start at an hour from 0 to 23, and {self.hour} is not.")
        if self.unit not in UNITS:
            raise PiebaldError(f"“{self.unit}” is not a kind of occasion; choose one of {', '.join(UNITS)}.")
        if self.unit != "days" and self.days != 1:
            raise PiebaldError(f"An occasion is either {self.days} days or a {self.unit}; choose one.")
        if self.season_starts and (self.unit == "month" or (self.unit == "year" and len(self.season_starts) > 1)):
            raise PiebaldError(f"A {self.unit} cannot start on those days; make the occasions seasons.")

    def refuse_unused_seasons(self) -> None:
        """Where no sessions are divided by them either."""
        if self.season_starts and self.unit == "days":
            raise PiebaldError("The seasons' first days are given, but occasions are days (see --occasions season).")


def parse_season_starts(text: str) -> tuple[tuple[int, int], ...]:
    """From such as "04-01, 10-01"."""
    found = set()
    for word in text.replace(",", " ").split():
        parts = re.fullmatch(r"(\d\d?)-(\d\d?)", word)
        try:
            day = date(2001, *map(int, parts.groups() if parts else (0, 0)))  # No leap year: every year must have it.
        except ValueError as error:
            raise PiebaldError(f"“{word}” is not a month and a day, such as 04-01 for 1 April.") from error
        found.add((day.month, day.day))
    return tuple(sorted(found))
