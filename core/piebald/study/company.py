"""Who is seen with whom: the half-weight index, with a day as the sampling period."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from itertools import combinations
from typing import NamedTuple

from piebald.catalogue.captures import Capture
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


def ties(survey: Survey, minutes: int = USUAL_MINUTES) -> list[Tie]:
    """Every pair that was ever together, the strongest first. Two animals in one photo always are."""
    days = _by_day(survey.dated)
    seen = Counter(animal for captures in days for animal in {each.animal for each in captures})
    together: Counter[tuple[int, int]] = Counter()
    for captures in days:
        groups = {frozenset(each.animal for each in group) for group in _groups(captures, minutes)}
        together.update({pair for group in groups for pair in combinations(sorted(group), 2)})
    found = [Tie(one, other, number, seen[one], seen[other]) for (one, other), number in together.items()]
    return sorted(found, key=lambda tie: (-tie.half_weight, -tie.together, tie.one, tie.other))


def meetings(survey: Survey, one: int, other: int, minutes: int = USUAL_MINUTES) -> list[Capture]:
    """The sightings in which the two were together."""
    theirs = [(each, day) for each, day in survey.dated if each.animal in (one, other)]
    groups = (group for captures in _by_day(theirs) for group in _groups(captures, minutes))
    met = {each.id for group in groups if len({each.animal for each in group}) == 2 for each in group}
    return [each for each, _ in theirs if each.id in met]


def _by_day(dated: Iterable[tuple[Capture, date]]) -> list[list[Capture]]:
    days = defaultdict(list)
    for capture, day in dated:
        days[day].append(capture)
    return list(days.values())


def _groups(captures: Sequence[Capture], minutes: int) -> Iterator[Sequence[Capture]]:
    """Of one day's, in time order: runs in which each was together with every other."""
    photos, sites = defaultdict(list), defaultdict(list)
    for each in captures:
        photos[each.photo].append(each)
        # A photo with a date but no time is not near in time to anything.
        if each.site and minutes and each.at and (minutes >= SAME_DAY or each.at.time() != _MIDNIGHT):
            sites[each.site].append((each.at, each))
    yield from (each for each in photos.values() if len(each) > 1)
    window = timedelta(minutes=minutes)
    for there in sites.values():
        end = 0
        for start, (at, _) in enumerate(there):
            reached = end
            while end < len(there) and there[end][0] - at <= window:
                end += 1
            if end > reached and end - start > 1:
                yield [each for _, each in there[start:end]]
