"""Sites: named places, with a position and the periods when a camera ran there.

A photo's place name or GPS fix *implies* a site, with no decision and nothing stored. So older catalogues have sites
too, and no import depends on another. A site is stored once a person or a table says something about it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from piebald.catalogue.places.positions import (
    GridPoint,
    Neighbourhood,
    Position,
    metres_between,
    middle_of,
    position_of,
)
from piebald.catalogue.places.site_names import SiteNames, folded
from piebald.catalogue.records import Photo
from piebald.catalogue.storage.memoize import memoize
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.errors import PiebaldError
from piebald.wording import natural_order

Place = tuple[int | None, str, float | None, float | None]
"""What a photo says of where it was taken: its site_id, location, latitude and longitude."""
PLACE_COLUMNS = "site_id, location, latitude, longitude"
SITES_COME_FROM = ("photo", "site", "camera_period", "camera_outage")
Stretch = tuple[datetime, datetime]
"""On the camera's clock, up to but without its end."""


@dataclass(frozen=True)
class Period:
    """When a camera ran, or was down. Each end is an ISO date, whose whole day counts, or a date and time."""

    started_at: str
    ended_at: str | None = None
    """None while it still runs."""
    camera: str = ""

    @property
    def first_day(self) -> date:
        return date.fromisoformat(self.started_at[:10])

    @property
    def last_day(self) -> date | None:
        return date.fromisoformat(self.ended_at[:10]) if self.ended_at else None

    def covers(self, day: date) -> bool:
        return self.first_day <= day <= (self.last_day or date.max)

    @property
    def stretch(self) -> Stretch:
        start = datetime.fromisoformat(self.started_at).replace(tzinfo=None)
        if not self.ended_at or len(self.ended_at) == len("2025-03-31"):
            return start, end_of_day(self.last_day or date.max)
        return start, datetime.fromisoformat(self.ended_at).replace(tzinfo=None)

    def less(self, outages: Iterable["Period"]) -> list[Stretch]:
        """What is left of it. A down time that names no camera is of all; one with no end stops with its period."""
        start, end = self.stretch
        left = [(start, end)]
        for outage in outages:
            down, up = outage.stretch
            is_its_own = not outage.camera or not self.camera or folded(outage.camera) == folded(self.camera)
            if is_its_own and (outage.ended_at or self.first_day <= outage.first_day):
                left = [part for a, b in left for part in ((a, min(b, down)), (max(a, up), b))]
                left = [(a, b) for a, b in left if a < b]
        return left


def end_of_day(day: date) -> datetime:
    return datetime.max if day == date.max else datetime.combine(day, time()) + timedelta(days=1)


def distinct_periods(periods: Iterable[Period]) -> tuple[Period, ...]:
    """A site keeps one for each camera and start. The longest stays, so that no effort is lost."""
    kept: dict[tuple[str, str], Period] = {}
    for each in periods:
        key = each.camera, each.started_at
        kept[key] = max(kept.get(key, each), each, key=lambda one: (one.last_day or date.max, one.ended_at or ""))
    return tuple(kept.values())


@dataclass(frozen=True)
class Site:
    name: str
    position: Position | None = None
    periods: tuple[Period, ...] = ()
    notes: str = ""
    id: int | None = None
    """None unless it is stored."""
    is_surveyed: bool = False
    """Its position was given, and is not the middle of its photos' GPS fixes."""
    is_named: bool = True
    """False if it is called after its position."""
    photos: int = 0
    grid: GridPoint | None = None
    """Where it lies, if that was given in metres with no zone."""
    outages: tuple[Period, ...] = ()
    """When a camera was down."""
    other_names: tuple[str, ...] = ()
    """Former ones too."""

    @property
    def is_placed(self) -> bool:
        return bool(self.position or self.grid)

    def metres_to(self, other: "Site") -> float | None:
        if self.position and other.position:
            return metres_between(self.position, other.position)
        return math.dist(self.grid, other.grid) if self.grid and other.grid else None


class Sites:
    """All of a catalogue's sites at one moment, in natural name order, and the one that each photo belongs to."""

    def __init__(self, catalogue: Catalogue) -> None:
        photos: Counter[Place] = Counter(catalogue.tuples(f"SELECT {PLACE_COLUMNS} FROM photo ORDER BY id"))
        self._finder = finder = _Finder(catalogue)
        self.name_at: dict[Place, str] = {}
        fixes: defaultdict[str, list[Position]] = defaultdict(list)
        for place in (each for each in photos if each[0] or each[1]):
            if name := finder.by_name(place) or (place[1].strip() and finder.names.add(place[1].strip())):
                self.name_at[place] = name
                fixes[name] += filter(None, [position_of(*place[2:])])
        positions = {name: middle_of(each) for name, each in fixes.items() if each}
        for name in positions.keys() - finder.surveyed.keys():
            finder.near.add(positions[name], name)
        unnamed = defaultdict(list)
        for place in photos:
            if place not in self.name_at and (fix := position_of(*place[2:])):
                if not (name := finder.near.nearest(fix) or ""):
                    finder.near.add(fix, name := finder.names.add(name_for(fix)))
                self.name_at[place] = name
                if name not in positions:
                    unnamed[name].append(fix)
        positions |= {name: middle_of(each) for name, each in unnamed.items()} | finder.surveyed
        counts: defaultdict[str, int] = defaultdict(int)
        for place, name in self.name_at.items():
            counts[name] += photos[place]
        self.photos_without: int = sum(photos.values()) - sum(counts.values())
        periods, outages = _periods(catalogue, "camera_period"), _periods(catalogue, "camera_outage")
        self.names: SiteNames = finder.names
        self._by_name: dict[str, Site] = {}
        for name in sorted({*counts, *finder.stored}, key=natural_order):
            site_id, notes, grid, others = finder.stored.get(name, (None, "", None, ""))
            self._by_name[name] = Site(
                name,
                positions.get(name),
                tuple(periods.get(site_id, ())),
                notes,
                site_id,
                is_surveyed=name in finder.surveyed,
                is_named=not (name in positions and name.startswith(_NEAR)),
                photos=counts[name],
                grid=grid,
                outages=tuple(outages.get(site_id, ())),
                other_names=tuple(others.splitlines()),
            )

    def __iter__(self) -> Iterator[Site]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def named(self, name: str) -> Site | None:
        """In any case, and by any of its names. None also if two could be meant."""
        return self._by_name.get(name) or self._by_name.get(self.names.meant(name))

    def require(self, name: str) -> Site:
        if site := self.named(name):
            return site
        if doubt := self.names.doubt(name):
            raise PiebaldError(f"{doubt}; say which.")
        nearest = "".join(f"; the nearest is “{each}”" for each in get_close_matches(name, self._by_name, 1))
        raise PiebaldError(f"There is no site called “{name}”{nearest}.")

    def near(self, position: Position) -> Site | None:
        return self._by_name.get(self._finder.near.nearest(position) or "")

    def of(self, photo: Photo) -> Site | None:
        return self.at((photo.site_id, photo.location, photo.latitude, photo.longitude))

    def at(self, place: Place) -> Site | None:
        return self._by_name.get(self.name_at.get(place, ""))

    def whereabouts(self, photo: Photo) -> tuple[str, float | None, float | None]:
        """For other tools: its site's name as it now is, and its own fix, or else its site's position."""
        site = self.of(photo)
        position = position_of(photo.latitude, photo.longitude) or (site.position if site else None)
        name = site.name if site and (site.is_named or photo.location) else ""
        return (name, *position) if position else (name, None, None)

    def position_at(self, place: Place) -> Position | None:
        """The best that is known: a surveyed site's, else the photo's own fix, else that of the site's other photos."""
        site = self.at(place)
        own = None if site and site.is_surveyed else position_of(*place[2:])
        return own or (site.position if site else None)


def sites_of(catalogue: Catalogue) -> Sites:
    """Worked out again only when a photo or a site has changed."""
    return memoize(catalogue, Sites, SITES_COME_FROM, lambda: Sites(catalogue))


def photo_ids_at(catalogue: Catalogue, names: Iterable[str], sites: Sites | None = None) -> list[int]:
    sites = sites_of(catalogue) if sites is None else sites
    wanted = {site.name for site in map(sites.named, names) if site}
    rows = catalogue.tuples(f"SELECT {PLACE_COLUMNS}, id FROM photo")
    return [each[4] for each in rows if sites.name_at.get(each[:4]) in wanted]


def sighting_ids_at(catalogue: Catalogue, name: str) -> list[int]:
    return catalogue.column(
        """SELECT s.id FROM sighting s JOIN photo p ON p.id = s.photo_id
           WHERE p.id IN (SELECT value FROM json_each(?)) ORDER BY p.taken_at, s.id""",
        as_list(photo_ids_at(catalogue, [name])),
    )


def animals_seen_at(catalogue: Catalogue, names: Iterable[str]) -> frozenset[int]:
    """With a confirmed sighting at any of these sites. Refuses a name that is no site's."""
    sites = sites_of(catalogue)
    photo_ids = photo_ids_at(catalogue, [sites.require(name).name for name in names], sites)
    seen = """SELECT DISTINCT individual_id FROM sighting
              WHERE status = 'confirmed' AND photo_id IN (SELECT value FROM json_each(?))"""
    return frozenset(catalogue.column(seen, as_list(photo_ids)))


def place_columns(catalogue: Catalogue, location: str) -> dict[str, Any]:
    """For a photo whose place is called this: a stored site's name now stands for its other ones."""
    rows = catalogue.rows("SELECT name, other_names, id FROM site ORDER BY id") if location.strip() else []
    name = _names_of(tuple(each[:2] for each in rows)).meant(location)
    site_id = next((each["id"] for each in rows if each["name"] == name), None)
    return {"location": name or location, "site_id": site_id}


_names_of = lru_cache(4)(SiteNames)  # An import asks for every photo.
_NEAR = "GPS "


def name_for(position: Position) -> str:
    """Not a number, or two people's first sites would merge as one."""
    return f"{_NEAR}{position.latitude:.4f}, {position.longitude:.4f}"


class _Finder:
    def __init__(self, catalogue: Catalogue) -> None:
        rows = catalogue.rows("SELECT * FROM site ORDER BY id")
        self.stored = {e["name"]: (e["id"], e["notes"], _grid(e), e["other_names"]) for e in rows}
        self.names = SiteNames((each["name"], each["other_names"]) for each in rows)
        self.surveyed = {e["name"]: at for e in rows if (at := position_of(e["latitude"], e["longitude"]))}
        self.near: Neighbourhood[str] = Neighbourhood()
        for name, position in self.surveyed.items():
            self.near.add(position, name)
        self._with_id = {each["id"]: each["name"] for each in rows}
        self._seen = {"": ""}

    def by_name(self, place: Place) -> str:
        if place[0] in self._with_id:
            return self._with_id[place[0]]
        if not self._seen.get(place[1]):
            self._seen[place[1]] = self.names.meant(place[1])
        return self._seen[place[1]]


def _grid(row: Any) -> GridPoint | None:
    return None if None in (row["easting"], row["northing"]) else GridPoint(row["easting"], row["northing"])


def _periods(catalogue: Catalogue, table: str) -> dict[int | None, list[Period]]:
    found = defaultdict(list)
    for site_id, *rest in catalogue.rows(f"SELECT site_id, started_at, ended_at, camera FROM {table} ORDER BY 2, 4"):
        found[site_id].append(Period(*rest))
    return found
