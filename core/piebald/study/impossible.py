"""Matches that cannot be right: too far away too soon, before her birth, or after her death.

No score or suggestion depends on them, since the clock or the date may be what is wrong. Grouping, though, does not
join across one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from piebald.catalogue import captures
from piebald.catalogue.captures import Animal, Capture
from piebald.catalogue.places.positions import ONE_SITE_METRES, distance_in_words
from piebald.catalogue.places.sites import Site, Sites, sites_of
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import duration

TOO_FAR, BEFORE_BIRTH, AFTER_DEATH = "too far", "before birth", "after death"
TOP_SPEED = "top_speed"
"""The catalogue's setting, in km/h."""
USUAL_TOP_SPEED = 20.0
_CLOCK_SLACK = timedelta(minutes=2)


@dataclass(frozen=True)
class Impossibility:
    kind: str
    sighting_id: int
    individual_id: int
    name: str
    reason: str
    """A whole sentence."""
    other_id: int | None = None
    """Of TOO_FAR: her sighting just before."""


def top_speed(catalogue: Catalogue) -> float:
    return catalogue.setting(TOP_SPEED, USUAL_TOP_SPEED)


def in_catalogue(catalogue: Catalogue, wanted: Filter = EVERYTHING) -> list[Impossibility]:
    """Among confirmed sightings; one for each encounter and kind."""
    with catalogue.snapshot():
        sites, animals, speed = sites_of(catalogue), captures.animals(catalogue), top_speed(catalogue)
        by_animal = defaultdict(list)
        for each in captures.captures(catalogue, sites, wanted):
            by_animal[each.animal].append(each)
    found: dict[tuple[int, str], Impossibility] = {}
    for key, animal in animals.items():
        encounter = {each.id: each.encounter for each in by_animal[key]}
        for fault in _faults(animal, by_animal[key], sites, speed):
            found.setdefault((encounter[fault.sighting_id], fault.kind), fault)
    return list(found.values())


def warnings(catalogue: Catalogue, sighting_ids: int | Sequence[int], individual_id: int) -> list[str]:
    """Why these sightings, named or not, could not be of that animal: at most one sentence of each kind."""
    ids = [sighting_ids] if isinstance(sighting_ids, int) else list(sighting_ids)
    with catalogue.snapshot():
        sites, speed = sites_of(catalogue), top_speed(catalogue)
        animal = captures.animals(catalogue, individual_id).get(individual_id)
        hers = captures.captures_of(catalogue, sites, individual_id, ids)
    faults = _faults(animal, hers, sites, speed) if animal else ()
    return list({each.kind: each.reason for each in faults if {each.sighting_id, each.other_id} & set(ids)}.values())


def _faults(animal: Animal, hers: Sequence[Capture], sites: Sites, speed: float) -> Iterator[Impossibility]:
    born, retired = (each and date.fromisoformat(each[:10]) for each in (animal.born_on, animal.retired_on))
    dated = [(each, each.at) for each in hers if each.at]
    for each, at in dated if born or retired else ():
        if born and at.date() < born:
            reason = f"This photo is of {at.date()}, before {animal.name} was born on {born}."
            yield Impossibility(BEFORE_BIRTH, each.id, each.animal, animal.name, reason + _doubt(each))
        if retired and at.date() > retired:
            reason = f"This photo is of {at.date()}, after {animal.name} died or left on {retired}."
            yield Impossibility(AFTER_DEATH, each.id, each.animal, animal.name, reason + _doubt(each))
    placed = [(each, at, spot) for each, at in dated if (spot := _spot(each, sites)).is_placed]
    if all(each.utc_offset is not None for each, _, _ in placed):
        placed = [(each, at - timedelta(minutes=each.utc_offset or 0), position) for each, at, position in placed]
        placed.sort(key=lambda each: each[1])
    for (one, left_at, here), (other, came_at, there) in pairwise(placed):
        metres, is_timed = here.metres_to(there) or 0, _is_timed(one.at) and _is_timed(other.at)
        longest = came_at - left_at + _CLOCK_SLACK + timedelta(days=not is_timed)
        if metres - 2 * ONE_SITE_METRES > speed / 3.6 * longest.total_seconds():
            taken = duration((came_at - left_at if is_timed else longest - _CLOCK_SLACK).total_seconds())
            reason = (
                f"{animal.name} would have gone {distance_in_words(metres)}, from {one.site} to {other.site}, "
                f"within {taken} on {other.at:%Y-%m-%d}: "
                f"faster than {speed:g} km/h."
            )
            yield Impossibility(TOO_FAR, other.id, other.animal, animal.name, reason + _doubt(one, other), one.id)


def _spot(seen: Capture, sites: Sites) -> Site:
    site = sites.at(seen.place)
    return Site(seen.site, sites.position_at(seen.place), grid=site.grid if site else None)


def _is_timed(at: datetime | None) -> bool:
    return at is not None and at.time() != time()


def _doubt(*seen: Capture) -> str:
    return " The camera's clock is in doubt." * any(each.clock_suspect for each in seen)
