"""How much of each occasion each site's camera ran."""

from collections import defaultdict
from datetime import datetime

import numpy as np

from piebald.study.occasions import Occasions, day_of
from piebald.study.survey import Survey

_SECONDS_PER_DAY = 86_400


def effort(survey: Survey, occasions: Occasions) -> dict[str, np.ndarray]:
    """For every site, the share of a full occasion, 0 to 1, on each. Two cameras at one site count once.

    A site without periods always runs, but for its down times. Where the periods give an occasion nothing, each day
    with a sighting counts: a photo proves that a camera ran.
    """
    found = _recorded(survey, occasions)
    for (site, occasion), days in _seen_without(survey, occasions, found).items():
        found[site][occasion] = days / occasions.days
    return found


def seen_without_effort(survey: Survey, occasions: Occasions) -> list[tuple[str, int]]:
    """Each site and occasion with a sighting, although by its periods no camera ran."""
    return sorted(_seen_without(survey, occasions, _recorded(survey, occasions)))


def worked(survey: Survey, occasions: Occasions) -> Occasions:
    """Less those on which no camera ran and nothing was seen. With no periods at all, every one counts."""
    if not survey.running:
        return occasions
    used = np.sum(list(effort(survey, occasions).values()), axis=0) > 0
    used[[at for each in survey.captures if each.at and (at := occasions.at(each.at)) is not None]] = True
    return occasions if used.all() or not used.any() else occasions.only(np.flatnonzero(used).tolist())


def _recorded(survey: Survey, occasions: Occasions) -> dict[str, np.ndarray]:
    edges = np.array([(first.toordinal(), last.toordinal() + 1) for first, last in occasions.spans])
    edges = edges * _SECONDS_PER_DAY + occasions.hour * 3600
    found = {}
    for name, stretches in survey.uptime.items():
        seconds = np.zeros(len(edges), np.int64)
        for start, end in stretches:
            seconds += np.diff(edges.clip(_seconds(start), _seconds(end)))[:, 0]
        # To the minute, so that a period that ends at 23:59:59 fills its day.
        found[name] = np.round(seconds / 60) / (occasions.days * 24 * 60)
    return found


def _seen_without(survey: Survey, occasions: Occasions, recorded: dict[str, np.ndarray]) -> dict[tuple[str, int], int]:
    days: defaultdict[tuple[str, int], int] = defaultdict(int)
    for site, day in {(each.site, day_of(each.at, occasions.hour)) for each in survey.captures if each.at}:
        if site in recorded and (occasion := occasions.of(day)) is not None and not recorded[site][occasion]:
            days[site, occasion] += 1
    return days


def _seconds(moment: datetime) -> int:
    return moment.toordinal() * _SECONDS_PER_DAY + moment.hour * 3600 + moment.minute * 60 + moment.second
