"""A population estimate from a catalogue's confirmed sightings, or from histories that were read from a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from piebald.catalogue.captures import Capture
from piebald.study.effort import effort, seen_without_effort, worked
from piebald.study.estimators.choosing import Answer, Request, answer
from piebald.study.estimators.density import DENSITY
from piebald.study.estimators.estimate import Estimate, NoEstimate
from piebald.study.estimators.sample import NO_SITE, Sample
from piebald.study.estimators.survival import SURVIVAL
from piebald.study.mixing import mixing
from piebald.study.occasions import Occasions, Span, day_of, histories, occasions_of, occasions_over
from piebald.study.plane import plane_of
from piebald.study.schedule import Schedule
from piebald.study.survey import Survey
from piebald.wording import count

_DAYS_PER_YEAR = 365.25


@dataclass(frozen=True)
class Lever:
    """An open question about two sightings, and what the estimate would be if its answer changed the names."""

    first: Capture
    second: Capture
    chance: float
    """That they show one animal."""
    otherwise: Estimate | None


@dataclass(frozen=True)
class NamingDoubt:
    draws: int
    estimate: Estimate | None
    """Over all the plausible catalogues. None if too many of them give no estimate."""
    levers: Sequence[Lever] = ()
    """Those whose answers would narrow it most, best first."""


@dataclass(frozen=True)
class Population:
    request: Request
    answer: Answer | None = None
    refusal: str = ""
    """Why there is no answer."""
    sample: Sample | None = None
    captures: Sequence[Capture] = ()
    """Behind each of the sample's detections, if it came from a catalogue."""
    occasions: Occasions | None = None
    period: str = "interval"
    """What survival is over, such as “year” or “7 days”."""
    periods_per_year: float | None = None
    species: str = ""
    notes: Sequence[str] = ()
    """What was left out or taken for granted."""
    doubt: NamingDoubt | None = None


def population_of(
    survey: Survey,
    schedule: Schedule,
    request: Request,
    check: Callable[[], None] = lambda: None,
    span: Span | None = None,
) -> Population:
    """Over `span`, or else the whole survey. `check` may raise to stop it."""
    try:
        return fitted(_prepared(survey, schedule, request, span), check)
    except NoEstimate as error:
        return Population(request, refusal=str(error))


def fitted(population: Population, check: Callable[[], None] = lambda: None) -> Population:
    """With the answer from its sample, or the refusal."""
    assert population.sample
    try:
        return replace(population, answer=answer(population.sample, population.request, check))
    except NoEstimate as error:
        return replace(population, refusal=str(error))


def _prepared(survey: Survey, schedule: Schedule, request: Request, span: Span | None) -> Population:
    if mixed := mixing(survey):
        raise NoEstimate(" ".join(mixed))
    every = occasions_over(survey, schedule, span) if span else occasions_of(survey, schedule)
    if every is None:
        raise NoEstimate("No confirmed sighting has a date within these occasions, and an estimate needs dates.")
    occasions, notes = worked(survey, every), []
    found = [(e, at) for hers in histories(survey, occasions).seen.values() for at, some in hers.items() for e in some]
    if not found:
        raise NoEstimate(f"No animal was seen from {every.first} to {every.last}.")
    start = schedule.start or survey.wanted.since or date.min
    if early := sum(day_of(each.at, schedule.hour) < start for each in survey.captures if each.at):
        notes.append(f"Left out because they come before the first occasion: {count(early, 'sighting')}.")
    if request.quantity == SURVIVAL and (thin := _thinly_watched(survey, occasions)):
        notes.append(
            f"{count(thin, 'occasion')} had under half the usual effort, which one chance of recapture for all does "
            "not allow for."
        )
    if undated := len(survey.captures) - len(survey.dated):
        notes.append(f"Left out for want of a date: {count(undated, 'sighting')}.")
    places: dict[str, int] = {}
    metres = shares = None
    if request.quantity == DENSITY:
        places, metres, shares = _layout(survey, occasions, {each.site for each, _ in found}, notes)
        if unplaced := sum(not each.site for each, _ in found):
            notes.append(f"Left out for want of a site: {count(unplaced, 'sighting')}.")
            found = [each for each in found if each[0].site]
    detections = np.array([(e.animal, at, places.get(e.site, NO_SITE)) for e, at in found], int).reshape(-1, 3)
    period, days = {
        "days": ("day" if occasions.days == 1 else f"{occasions.days:,} days", occasions.days),
        "month": ("month", _DAYS_PER_YEAR / 12),
    }.get(occasions.unit, ("year", _DAYS_PER_YEAR))
    return Population(
        request,
        sample=Sample(detections, _days(occasions, found) / days, metres, shares),
        captures=[each for each, _ in found],
        occasions=occasions,
        period=period,
        periods_per_year=_DAYS_PER_YEAR / days,
        species=max((each.species.strip() for each in survey.animals.values()), default=""),
        notes=notes,
    )


def _thinly_watched(survey: Survey, occasions: Occasions) -> int:
    """How many occasions. Without camera periods, only one that was cut short is known to be."""
    if survey.running:
        totals = np.sum(list(effort(survey, occasions).values()), axis=0)
    else:
        totals = np.array(occasions.lengths if occasions.unit == "days" else [1])
    return int((totals < np.median(totals) / 2).sum())


def _days(occasions: Occasions, found: Sequence[tuple[Capture, int]]) -> np.ndarray:
    """When each occasion was. A month, season or year was when its animals were seen, as fieldwork seldom fills it."""
    if occasions.unit == "days":
        return np.cumsum([0.0, *occasions.intervals])
    days = np.array([(first.toordinal() + last.toordinal()) / 2 for first, last in occasions.spans])
    _, which, seen = np.array(list({(e.animal, at, e.at.toordinal()) for e, at in found if e.at})).T
    times = np.bincount(which, minlength=len(days))
    days = np.where(times, np.bincount(which, seen, len(days)) / np.maximum(times, 1), days)
    return np.maximum.accumulate(days - np.arange(len(days))) + np.arange(len(days)) - days[0]


def _layout(
    survey: Survey, occasions: Occasions, visited: set[str], notes: list[str]
) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
    """Each site's number, then their metres and their effort."""
    metres, shares = plane_of(survey.sites.values()).metres, effort(survey, occasions)
    if not visited - {""}:
        raise NoEstimate("A density needs to know where each animal was seen, and no sighting has a site.")
    if lacking := [name for name in survey.sites if name in visited and name not in metres]:
        raise NoEstimate(
            f"A density needs every site's position, and {count(len(lacking), 'site has', 'sites have')} none "
            f"({_listed(lacking)}). Give them on Sites."
        )
    if idle := [name for name in survey.sites if name not in metres and shares[name].any()]:
        notes.append(f"Left out for want of a position: {count(len(idle), 'site')} that saw nothing.")
    if assumed := sum(not survey.sites[name].periods for name in metres):
        notes.append(f"Taken as always watched, for want of camera periods: {count(assumed, 'site')}.")
    if not any(each.periods or not each.photos for each in survey.sites.values()):
        notes.append("Only sites with photos are known. Add any that saw nothing on Sites, or this is too high.")
    if odd := seen_without_effort(survey, occasions):
        notes.append(
            f"Check the periods and the clocks: on {count(len(odd), 'occasion')} a site saw an animal while its camera "
            "was not running. Those days count as effort."
        )
    places = {name: place for place, name in enumerate(metres)}
    return places, np.array(list(metres.values())), np.array([shares[name] for name in metres])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + ", …" * (len(names) > 6)
