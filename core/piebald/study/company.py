"""Who is seen with whom: the half-weight index, with a day as the sampling period."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import chain, combinations, product
from typing import NamedTuple

from piebald.catalogue.captures import Capture
from piebald.study.occasions import day_of
from piebald.study.survey import Survey

SAME_PHOTO, SAME_DAY = 0, 24 * 60
USUAL_MINUTES = 30
_MIDNIGHT = time()


class Tie(NamedTuple):
    one: int
    other: int
    together: int
    """Days, as are the next two."""
    one_seen: int
    other_seen: int

    @property
    def half_weight(self) -> float:
        """x / (x + yAB + (yA + yB) / 2), in which the divisor is the mean of the days that each was seen."""
        return 2 * self.together / (self.one_seen + self.other_seen)


def together_means(minutes: int) -> str:
    if minutes == SAME_PHOTO:
        return "in one photo"
    return "at one site on one day" if minutes >= SAME_DAY else f"at one site within {minutes} minutes"


def ties(survey: Survey, minutes: int = USUAL_MINUTES, hour: int = 0) -> list[Tie]:
    """Every pair that was ever together, the strongest first. Two animals in one photo always are.

    Days start at `hour`, and a meeting across that hour counts for the day on which it began.
    """
    days = _by_day(survey.captures, hour)
    seen = Counter(animal for captures in days.values() for animal in {each.animal for each in captures})
    together: Counter[tuple[int, int]] = Counter()
    for day, captures in days.items():
        groups = _groups(captures, minutes), _overnight(captures, days.get(day + 1, ()), minutes)
        animals = {frozenset(each.animal for each in group) for group in chain(*groups)}
        together.update({pair for group in animals for pair in combinations(sorted(group), 2)})
    # One who was seen on a single day can have met the other at both its ends.
    found = [Tie(a, b, min(number, seen[a], seen[b]), seen[a], seen[b]) for (a, b), number in together.items()]
    return sorted(found, key=lambda tie: (-tie.half_weight, -tie.together, tie.one, tie.other))


def meetings(survey: Survey, one: int, other: int, minutes: int = USUAL_MINUTES, hour: int = 0) -> list[Capture]:
    """The sightings in which the two were together."""
    theirs = [each for each in survey.captures if each.animal in (one, other)]
    days = _by_day(theirs, hour)
    groups = (
        group
        for day, captures in days.items()
        for group in chain(_groups(captures, minutes), _overnight(captures, days.get(day + 1, ()), minutes))
    )
    met = {each.id for group in groups if len({each.animal for each in group}) == 2 for each in group}
    return [each for each in theirs if each.id in met]


def _by_day(captures: Iterable[Capture], hour: int) -> dict[int, list[Capture]]:
    """By the day's ordinal."""
    days = defaultdict(list)
    for each in captures:
        if each.at:
            days[day_of(each.at, hour).toordinal()].append(each)
    return days


def _by_site(captures: Iterable[Capture], minutes: int) -> dict[str, list[tuple[datetime, Capture]]]:
    sites = defaultdict(list)
    for each in captures:
        # A photo with a date but no time is not near in time to anything.
        if each.site and minutes and each.at and (minutes >= SAME_DAY or each.at.time() != _MIDNIGHT):
            sites[each.site].append((each.at, each))
    return sites


def _groups(captures: Sequence[Capture], minutes: int) -> Iterator[Sequence[Capture]]:
    """Of one day's, in time order: runs in which each was together with every other."""
    photos = defaultdict(list)
    for each in captures:
        photos[each.photo].append(each)
    yield from (each for each in photos.values() if len(each) > 1)
    window = timedelta(minutes=minutes) if minutes < SAME_DAY else timedelta.max
    for there in _by_site(captures, minutes).values():
        end = 0
        for start, (at, _) in enumerate(there):
            reached = end
            while end < len(there) and there[end][0] - at <= window:
                end += 1
            if end > reached and end - start > 1:
                yield [each for _, each in there[start:end]]


def _overnight(today: Sequence[Capture], tomorrow: Sequence[Capture], minutes: int) -> Iterator[Sequence[Capture]]:
    """The pairs that the turn of the day would part."""
    if minutes >= SAME_DAY or not tomorrow or not (last := today[-1].at) or not (first := tomorrow[0].at):
        return
    window = timedelta(minutes=minutes)
    late = _by_site((each for each in today if each.at and first - each.at <= window), minutes)
    early = _by_site((each for each in tomorrow if each.at and each.at - last <= window), minutes)
    for site in late.keys() & early.keys():
        pairs = product(late[site], early[site])
        yield from ((one, other) for (before, one), (after, other) in pairs if after - before <= window)
