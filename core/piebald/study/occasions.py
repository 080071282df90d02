"""Capture histories: which animal was seen on which occasion."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import pairwise

from piebald import limits
from piebald.catalogue.captures import Capture
from piebald.errors import PiebaldError
from piebald.study.schedule import SESSIONS, Schedule
from piebald.study.survey import Survey
from piebald.wording import count

Span = tuple[date, date]
"""A first and a last day. Both count."""
BETWEEN_SEASONS = 30
"""Days with no camera running and no sighting."""
_DAY = timedelta(days=1)
_MIDNIGHT = time()


def day_of(at: datetime, hour: int = 0) -> date:
    """Where days start at `hour`. A photo with a date but no time stays on that date."""
    is_early = at.hour < hour and at.time() != _MIDNIGHT and at.date() > date.min
    return at.date() - _DAY if is_early else at.date()


@dataclass(frozen=True)
class Occasions:
    """Counted from 0. Unless `listed`, they are equal spans of days from `first`, and the last may be cut short."""

    first: date
    last: date
    days: int = 1
    """Of a full occasion: the longest, where they differ."""
    hour: int = 0
    """At which each day starts."""
    listed: tuple[Span, ...] = ()
    """In order. There may be gaps between them."""
    unit: str = "days"

    def __post_init__(self) -> None:
        if self.days < 1:
            raise PiebaldError("An occasion must be at least one day long.")
        if len(self) > limits.OCCASIONS_PER_HISTORY:
            raise PiebaldError(
                f"{self.first} to {self.last} is over {limits.OCCASIONS_PER_HISTORY:,} occasions; "
                "check for a wrong camera clock."
            )

    def __len__(self) -> int:
        return len(self.listed) or (self.last - self.first).days // self.days + 1

    def __str__(self) -> str:
        start = f"{self.first} at {self.hour:02}:00" if self.hour else self.first
        length = f"lasts {count(self.days, 'day')}" if self.unit == "days" else f"is a {self.unit}"
        number = "is 1" if len(self) == 1 else f"are {len(self):,}"
        said, short = (
            f"Occasion 1 starts on {start}; each {length}; there {number}, up to {self.last}",
            self.lengths[-1],
        )
        return said + f", and the last has only {count(short, 'day')}" * (self.unit == "days" and short < self.days)

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        last = self.last.toordinal()
        return self.listed or tuple(
            (date.fromordinal(start), date.fromordinal(min(start + self.days - 1, last)))
            for start in range(self.first.toordinal(), last + 1, self.days)
        )

    @property
    def lengths(self) -> list[int]:
        """In days."""
        return [(last - first).days + 1 for first, last in self.spans]

    @property
    def intervals(self) -> list[float]:
        """Days from the middle of each occasion to that of the next. One that was cut short counts as whole."""
        middles = [
            first.toordinal() + (self.days if self.unit == "days" else length) / 2
            for (first, _), length in zip(self.spans, self.lengths, strict=True)
        ]
        return [later - earlier for earlier, later in pairwise(middles)]

    @cached_property
    def _starts(self) -> list[date]:
        return [first for first, _ in self.spans]

    def of(self, day: date) -> int | None:
        occasion = bisect_right(self._starts, day) - 1
        return occasion if occasion >= 0 and day <= self.spans[occasion][1] else None

    def at(self, moment: datetime) -> int | None:
        return self.of(day_of(moment, self.hour))

    def start_of(self, occasion: int) -> date:
        return self.spans[occasion][0]

    def end_of(self, occasion: int) -> date:
        return self.spans[occasion][1]

    def only(self, occasions: Iterable[int]) -> "Occasions":
        """These, of which there must be one, numbered anew."""
        kept = tuple(self.spans[each] for each in occasions)
        return replace(self, first=kept[0][0], last=kept[-1][1], listed=kept)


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


def span_of(survey: Survey, start: date | None = None, hour: int = 0) -> Span | None:
    """The filter's dates; where it has none, from the first camera or sighting to the last. None without a sighting."""
    seen = _days_seen(survey, hour)
    start = start or survey.wanted.since
    if not seen or (start and start > max(seen)):
        return None
    first = min([*seen, *(each for _, each, _ in survey.running)])
    last = max([*seen, *(min(each, date.today()) for _, _, each in survey.running)])
    return start or first, max(min(survey.wanted.until or last, date.today()), last)


def occasions_of(survey: Survey, schedule: Schedule | None = None) -> Occasions | None:
    """None if no sighting has a date within them."""
    schedule = schedule or Schedule()
    schedule.refuse_unused_seasons()
    span = span_of(survey, schedule.start, schedule.hour)
    return occasions_over(survey, schedule, span) if span else None


def occasions_over(survey: Survey, schedule: Schedule, span: Span) -> Occasions:
    if schedule.unit == "days":
        return Occasions(*span, schedule.days, schedule.hour)
    starts = {"month": [(month, 1) for month in range(1, 13)], "year": [(1, 1)], "season": []}[schedule.unit]
    if starts := sorted(schedule.season_starts) or starts:
        listed = _divided(span, starts)
    else:
        listed = _runs(_days_worked(survey, span, schedule.hour)) or [span]
    longest = max((last - first).days + 1 for first, last in listed)
    return Occasions(listed[0][0], listed[-1][1], longest, schedule.hour, tuple(listed), schedule.unit)


def histories(survey: Survey, occasions: Occasions) -> Histories:
    seen: defaultdict[int, defaultdict[int, list[Capture]]] = defaultdict(lambda: defaultdict(list))
    for capture in survey.captures:
        if capture.at and (occasion := occasions.at(capture.at)) is not None:
            seen[capture.animal][occasion].append(capture)
    return Histories(occasions, {animal: dict(sorted(each.items())) for animal, each in seen.items()})


def usage(survey: Survey, occasions: Occasions) -> dict[str, set[int]]:
    """For each site that has camera periods, the occasions on any day of which a camera ran. `effort` has how much."""
    used: dict[str, set[int]] = {name: set() for name, site in survey.sites.items() if site.periods}
    for name, first, last in survey.running:
        used[name].update(at for at, (start, end) in enumerate(occasions.spans) if start <= last and first <= end)
    return used


def sessions(survey: Survey, span: Span, by: str = "one", schedule: Schedule | None = None) -> list[Span]:
    """The first and last day of each. Only the first one is sure to start where `span` does."""
    if by not in SESSIONS:
        raise PiebaldError(f"“{by}” is not a way to divide sessions; choose one of {', '.join(SESSIONS)}.")
    schedule = schedule or Schedule()
    days = _days_worked(survey, span, schedule.hour)
    if by == "one" or not days:
        return [span]
    if by == "season" and not schedule.season_starts:
        found = _runs(days)
        return [(span[0], found[0][1]), *found[1:]]
    parts = _divided(span, sorted(schedule.season_starts) if by == "season" else [(1, 1)])
    within = ((first, [day for day in days if first <= day <= last]) for first, last in parts)
    return [(first if first == span[0] else worked[0], worked[-1]) for first, worked in within if worked]


def _days_seen(survey: Survey, hour: int) -> set[date]:
    return {day_of(each.at, hour) for each in survey.captures if each.at}


def _days_worked(survey: Survey, span: Span, hour: int) -> list[date]:
    """Those on which a camera ran or an animal was seen, in order."""
    worked = {(first, last) for _, first, last in survey.running} | {(day, day) for day in _days_seen(survey, hour)}
    days = {
        day
        for one, other in worked
        for day in range(max(one, span[0]).toordinal(), min(other, span[1]).toordinal() + 1)
    }
    return list(map(date.fromordinal, sorted(days)))


def _runs(days: list[date]) -> list[Span]:
    found: list[Span] = []
    for day in days:
        if found and (day - found[-1][1]).days <= BETWEEN_SEASONS:
            found[-1] = found[-1][0], day
        else:
            found.append((day, day))
    return found


def _divided(span: Span, starts: list[tuple[int, int]]) -> list[Span]:
    """At these months and days of every year."""
    first, last = span
    every = (date(year, *start) for year in range(first.year, last.year + 1) for start in starts)
    cuts = [day for day in every if first < day <= last]
    return list(zip([first, *cuts], [*(day - _DAY for day in cuts), last], strict=True))
