"""One animal's life in date order: her birth, each encounter with its place and company, her young, and her end."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from piebald.catalogue import animals
from piebald.catalogue.places.sites import Sites
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.study.company import USUAL_MINUTES

BORN, SEEN, GAVE_BIRTH, RETIRED = "born", "seen", "gave birth", "retired"
_ORDER_IN_A_DAY = (BORN, GAVE_BIRTH, SEEN, RETIRED)
_NEAR = timedelta(minutes=USUAL_MINUTES)


@dataclass(frozen=True)
class Event:
    kind: str
    at: datetime | None
    """Midnight means that only the day is known."""
    site: str = ""
    others: tuple[int, ...] = ()
    """Her mother, her young, or those that she was seen with."""
    sighting_ids: tuple[int, ...] = ()


def story_of(catalogue: Catalogue, animal: Individual, sightings: Sequence[Sighting], sites: Sites) -> list[Event]:
    """Of these sightings of hers. Undated encounters come last."""
    encounters = defaultdict(list)
    for each in sightings:
        site = sites.of(each.photo)
        encounters[each.encounter_id, site.name if site else ""].append(each)
    events = [_encounter(catalogue, animal, members, site, sites) for (_, site), members in encounters.items()]
    if animal.born_on:
        events.append(Event(BORN, _midnight(animal.born_on), others=tuple(filter(None, [animal.mother_id]))))
    litters = defaultdict(list)
    for young, born_on in animals.offspring(catalogue, animal.id):
        litters[born_on].append(young)
    events += [Event(GAVE_BIRTH, _midnight(day), others=tuple(young)) for day, young in litters.items() if day]
    if animal.retired_on:
        events.append(Event(RETIRED, _midnight(animal.retired_on)))
    return sorted(
        events, key=lambda e: (e.at.date() if e.at else date.max, _ORDER_IN_A_DAY.index(e.kind), e.at or datetime.max)
    )


def _encounter(catalogue: Catalogue, animal: Individual, members: list[Sighting], site: str, sites: Sites) -> Event:
    """Company is as in `company.ties`: in one photo, or at one site within half an hour on one day."""
    times = sorted(each.photo.taken_at for each in members if each.photo.taken_at)
    company = animals.in_photos(catalogue, [each.photo.id for each in members])
    for first, last in _spans([each for each in times if each.time() != time()]) if site else ():
        company |= {
            other for other, place in animals.seen_between(catalogue, first, last) if sites.name_at.get(place) == site
        }
    others = tuple(sorted(company - {animal.id}))
    return Event(SEEN, times[0] if times else None, site, others, tuple(each.id for each in members))


def _spans(times: list[datetime]) -> list[tuple[datetime, datetime]]:
    """The stretches of time that are near any of these, less midnight, which means that no time is known."""
    spans: list[tuple[datetime, datetime]] = []
    for at in times:
        dawn, dusk = datetime.combine(at, time(second=1)), datetime.combine(at, time(23, 59, 59))
        first, last = at - min(_NEAR, at - dawn), at + min(_NEAR, dusk - at)
        spans.append((spans.pop()[0], last) if spans and first <= spans[-1][1] else (first, last))
    return spans


def _midnight(day: str) -> datetime:
    return datetime.fromisoformat(day[:10])
