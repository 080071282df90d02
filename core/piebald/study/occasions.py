"""Capture histories: which animal was seen on which occasion."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from piebald import limits
from piebald.catalogue.captures import Capture
from piebald.errors import PiebaldError
from piebald.study.survey import Survey
from piebald.wording import count


@dataclass(frozen=True)
class Occasions:
    """Equal spans of days from `first`, counted from 0. The last may be cut short."""

    first: date
    last: date
    days: int = 1

    def __post_init__(self) -> None:
        if self.days < 1:
            raise PiebaldError("An occasion must be at least one day long.")
        if len(self) > limits.OCCASIONS_PER_HISTORY:
            raise PiebaldError(
                f"{self.first} to {self.last} is over {limits.OCCASIONS_PER_HISTORY:,} occasions; "
                "check for a wrong camera clock."
            )

    def __len__(self) -> int:
        return self.of(self.last) + 1

    def __str__(self) -> str:
        short = (self.last - self.first).days % self.days + 1
        said = f"Occasion 1 starts on {self.first}; each lasts {count(self.days, 'day')}"
        return f"{said}; there {'is 1' if len(self) == 1 else f'are {len(self):,}'}, up to {self.last}" + (
            f", and the last has only {count(short, 'day')}" if short < self.days else ""
        )

    def of(self, day: date) -> int:
        return (day - self.first).days // self.days

    def start_of(self, occasion: int) -> date:
        return self.first + timedelta(days=occasion * self.days)


@dataclass(frozen=True)
class Histories:
    occasions: Occasions
    seen: dict[int, dict[int, list[Capture]]]
    """By animal, in the order first seen, then by occasion."""

    @property
    def captures(self) -> int:
        """An animal counts once on an occasion, however many photos show her."""
        return sum(map(len, self.seen.values()))

    @property
    def recaptures(self) -> int:
        return self.captures - len(self.seen)

    def of(self, animal: int) -> str:
        """Such as 10110."""
        marks = bytearray(b"0" * len(self.occasions))
        for occasion in self.seen[animal]:
            marks[occasion] = ord("1")
        return marks.decode()


def span_of(survey: Survey, start: date | None = None) -> tuple[date, date] | None:
    """The filter's dates; where it has none, from the first camera or sighting to the last. None without a sighting."""
    if not survey.dated or (start and start > survey.dated[-1][1]):
        return None
    first = min([survey.dated[0][1], *(each for _, each, _ in survey.running)])
    last = max([survey.dated[-1][1], *(min(each, date.today()) for _, _, each in survey.running)])
    return start or survey.wanted.since or first, max(min(survey.wanted.until or last, date.today()), last)


def histories(survey: Survey, occasions: Occasions) -> Histories:
    seen: defaultdict[int, defaultdict[int, list[Capture]]] = defaultdict(lambda: defaultdict(list))
    for capture, day in survey.dated:
        if occasions.first <= day <= occasions.last:
            seen[capture.animal][occasions.of(day)].append(capture)
    return Histories(occasions, {animal: dict(each) for animal, each in seen.items()})


def usage(survey: Survey, occasions: Occasions) -> dict[str, set[int]]:
    """For each site that has camera periods, the occasions on any day of which a camera ran."""
    used: dict[str, set[int]] = {name: set() for name, site in survey.sites.items() if site.periods}
    for name, first, last in survey.running:
        if (first := max(first, occasions.first)) <= (last := min(last, occasions.last)):
            used[name].update(range(occasions.of(first), occasions.of(last) + 1))
    return used


SESSIONS = {"one": "One session", "year": "One for each year", "season": "One for each season"}
BETWEEN_SEASONS = 30
"""Days with no camera running and no sighting."""


def sessions(survey: Survey, span: tuple[date, date], by: str = "one") -> list[tuple[date, date]]:
    """The first and last day of each. Only the first one is sure to start where `span` does."""
    if by not in SESSIONS:
        raise PiebaldError(f"“{by}” is not a way to divide sessions; choose one of {', '.join(SESSIONS)}.")
    if by == "one":
        return [span]
    worked = [(first, last) for _, first, last in survey.running] + [(day, day) for day in {d for _, d in survey.dated}]
    days = sorted(
        {
            day
            for one, other in worked
            for day in range(max(one, span[0]).toordinal(), min(other, span[1]).toordinal() + 1)
        }
    )
    found: list[tuple[date, date]] = []
    for day in map(date.fromordinal, days):
        if not found:
            found.append((span[0] if by == "season" or span[0].year == day.year else day, day))
        elif day.year > found[-1][1].year if by == "year" else (day - found[-1][1]).days > BETWEEN_SEASONS:
            found.append((day, day))
        else:
            found[-1] = found[-1][0], day
    return found
