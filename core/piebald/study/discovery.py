"""The discovery curve: animals known, against time and against effort."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import groupby

import numpy as np

from piebald.catalogue.captures import Capture
from piebald.study.survey import Survey

CAMERA_DAYS, ENCOUNTERS = "camera-days", "encounters"


@dataclass(frozen=True)
class Step:
    """The end of a day on which an animal was seen."""

    day: date
    known: int
    effort: int
    """All so far."""
    captures: list[Capture]
    newcomers: list[int]


@dataclass(frozen=True)
class Discovery:
    steps: list[Step]
    unit: str
    """Camera-days, if every site with a sighting has camera periods; else encounters."""
    effort: int
    """In all: cameras may have run on after the last sighting."""

    @property
    def found_late(self) -> int:
        """How many animals were first seen in the last quarter of the effort."""
        return sum(len(each.newcomers) for each in self.steps if each.effort > 0.75 * self.effort)


def discovery(survey: Survey) -> Discovery:
    """A site counts one camera-day for a day, however many cameras stand there."""
    places = {each.site for each, _ in survey.dated} - {""}
    has_periods = bool(places and survey.running) and all(survey.sites[each].periods for each in places)
    worked = _camera_days(survey) if has_periods else None
    known: set[int] = set()
    encounters: set[int] = set()
    steps = []
    for day, group in groupby(survey.dated, key=lambda pair: pair[1]):
        captures = [each for each, _ in group]
        newcomers = list(dict.fromkeys(each.animal for each in captures if each.animal not in known))
        known.update(newcomers)
        encounters.update(each.encounter for each in captures)
        effort = len(encounters) if worked is None else int(worked.searchsorted(day.toordinal(), "right"))
        steps.append(Step(day, len(known), effort, captures, newcomers))
    return Discovery(steps, *((ENCOUNTERS, len(encounters)) if worked is None else (CAMERA_DAYS, len(worked))))


def _camera_days(survey: Survey) -> np.ndarray:
    """Each one's date as an ordinal, sorted."""
    days: defaultdict[str, set[int]] = defaultdict(set)
    for name, first, last in survey.running:
        days[name].update(range(first.toordinal(), min(last, date.today()).toordinal() + 1))
    return np.sort(np.array([day for each in days.values() for day in each], int))
