"""Estimates a population from a catalogue, or from the capture files of MARK and secr."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.clocks import clock_warnings
from piebald.exchange.formats.mark_reading import is_inp, read_inp
from piebald.exchange.formats.secr_reading import read_secr
from piebald.progress import Progress
from piebald.study.estimators.choosing import Request as Request
from piebald.study.estimators.density import DENSITY
from piebald.study.estimators.sample import Sample
from piebald.study.naming_doubt import with_naming_doubt
from piebald.study.occasions import sessions as sessions_of
from piebald.study.occasions import span_of
from piebald.study.population import Population, fitted, population_of
from piebald.study.schedule import Schedule as Schedule
from piebald.study.survey import survey_of
from piebald.wording import count


def estimate(
    catalogue: Catalogue,
    request: Request | None = None,
    *,
    filter: Filter = EVERYTHING,
    schedule: Schedule | None = None,
    sessions: str = "one",
    progress: Progress | None = None,
) -> dict[str, Population]:
    """One for each session, by its first day. Each has an answer with the doubt of naming, or a refusal."""
    request, schedule, progress = request or Request(), schedule or Schedule(), progress or Progress()
    if sessions != "season":
        schedule.refuse_unused_seasons()
    filters.check(catalogue, filter)
    with catalogue.snapshot():
        survey = survey_of(catalogue, filter)
        if not survey.captures:
            which = f" that pass the filter ({filter})" * bool(filter)
            raise PiebaldError(f"{catalogue.folder} has no confirmed sightings{which} to estimate from.")
        for warning in clock_warnings((survey.animals[e.animal].name, e.at, e.clock_suspect) for e in survey.captures):
            progress.notice(warning)
        if survey.waiting:
            progress.notice(f"Left out because they still wait for review: {count(survey.waiting, 'sighting')}.")
        span = span_of(survey, schedule.start, schedule.hour)
        return {
            str(each[0]) if each else "": with_naming_doubt(
                catalogue, population_of(survey, schedule, request, progress.check, each), progress
            )
            for each in (sessions_of(survey, span, sessions, schedule) if span else [None])
        }


def estimate_file(
    path: str | os.PathLike[str],
    request: Request | None = None,
    *,
    traps: str | os.PathLike[str] | None = None,
    intervals: Sequence[float] = (),
    groups: int | None = None,
    progress: Progress | None = None,
) -> dict[str, Population]:
    """One for each session of secr's capture file, or one for a MARK `.inp`.

    `intervals` are the times between occasions, in the unit that survival is wanted for. `groups` is how many of the
    numbers after a MARK history are frequencies.
    """
    path, request, progress = Path(path), request or Request(), progress or Progress()
    if is_inp(path):
        if traps or request.quantity == DENSITY:
            raise PiebaldError(
                f"{path} has no sites, as no MARK file has; a density needs secr's files or a catalogue."
            )
        if groups is not None and groups < 1:
            raise PiebaldError(f"{path} has at least one group, not {groups}.")
        samples = {"": read_inp(path, progress, groups)}
    elif request.quantity == DENSITY and not traps:
        raise PiebaldError(f"A density from {path} needs its trap file too; give that with --traps.")
    else:
        samples = read_secr(path, Path(traps) if traps else None)
    period = "unit of time" if intervals else "interval"
    return {
        name: fitted(
            Population(request, sample=_spaced(path, each, intervals).watched(), period=period), progress.check
        )
        for name, each in samples.items()
    }


def _spaced(path: Path, sample: Sample, intervals: Sequence[float]) -> Sample:
    if not intervals:
        return sample
    if len(intervals) != len(sample.times) - 1 or not all(0 < each < np.inf for each in intervals):
        raise PiebaldError(
            f"{path} has {count(len(sample.times), 'occasion')}, so it needs {count(len(sample.times) - 1, 'interval')}"
            ", each more than 0."
        )
    return replace(sample, times=np.cumsum([0.0, *intervals]))
