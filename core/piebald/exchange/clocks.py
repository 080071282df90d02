"""Dates that a wrong camera clock must have made."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import pairwise

from piebald.wording import count

_LEAST_GAP = timedelta(days=2 * 365)
_GAP_IN_SPANS = 3
_FACTORY_DAYS = 60  # A reset clock starts on 1 January, and runs on from there until the next visit.


def far_from_the_rest(moments: Iterable[datetime | date]) -> set[date]:
    """Days in the future, and a minority that lies years from the rest, and much farther than the rest are spread.

    A minority of over a tenth must also look like a factory date, because two seasons years apart are a fair study.
    """
    days = sorted(each.date() if isinstance(each, datetime) else each for each in moments)
    past = days[: bisect_left(days, date.today() + timedelta(days=2))]
    cuts = [place for place, (one, other) in enumerate(pairwise(past), 1) if other - one > _LEAST_GAP]
    runs = [past[start:end] for start, end in pairwise([0, *cuts, len(past)])]
    main = max(runs, key=lambda run: (not _is_factory(run), len(run), run[-1:]))
    far = set(days[len(past) :])
    for run in runs:
        if run is not main:
            gap = max(main[0] - run[-1], run[0] - main[-1])
            is_few = len(run) <= len(past) / 10 or (len(run) < len(main) and gap > 4 * _LEAST_GAP)
            if (_is_factory(run) and run < main) or (is_few and gap > _GAP_IN_SPANS * (main[-1] - main[0])):
                far.update(run)
    return far


def clock_warnings(dated: Iterable[tuple[str, datetime | None, bool]]) -> list[str]:
    """From each photo's name, its date, and whether its source doubts the clock."""
    photos = [(name, moment.date(), flagged) for name, moment, flagged in dated if moment]
    far = far_from_the_rest(day for _, day, _ in photos)
    groups = {
        "dated far from all the rest, or in the future": [each for each in photos if each[1] in far],
        "from a camera whose times are marked as wrong, or lie outside its deployment": [
            each for each in photos if each[2] and each[1] not in far
        ],
    }
    return [
        f"Check the camera's clock: {count(len(odd), 'photo is', 'photos are')} {why} "
        f"({', '.join(f'{name} on {day}' for name, day, _ in odd[:3])}{', …' * (len(odd) > 3)})."
        for why, odd in groups.items()
        if odd
    ]


def _is_factory(run: list[date]) -> bool:
    return bool(run) and run[0].timetuple().tm_yday <= 2 and (run[-1] - run[0]).days <= _FACTORY_DAYS
