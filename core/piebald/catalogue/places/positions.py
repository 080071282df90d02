"""Positions on the Earth, taken as a sphere, and the metres between them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from piebald.photos.gps import is_placeholder

EARTH_RADIUS = 6_371_008.8
METRES_PER_DEGREE = math.radians(EARTH_RADIUS)
ONE_SITE_METRES = 100
"""No two GPS fixes of one spot agree."""
FARTHEST_METRES = 100_000_000
"""No map's eastings and northings go past this, also with a zone's number in front."""
T = TypeVar("T")


class Position(NamedTuple):
    latitude: float
    longitude: float

    def __str__(self) -> str:
        return f"{self.latitude:.5f}, {self.longitude:.5f}"


class GridPoint(NamedTuple):
    """Metres on a map whose origin is not known: UTM without its zone, or a survey's own grid."""

    easting: float
    northing: float

    def __str__(self) -> str:
        return f"{self.easting:.0f} E, {self.northing:.0f} N"


def position_of(latitude: float | None, longitude: float | None) -> Position | None:
    """None also for a placeholder, which older catalogues may hold."""
    if latitude is None or longitude is None or is_placeholder(latitude, longitude):
        return None
    return Position(latitude, longitude)


def metres_between(one: Position, other: Position) -> float:
    """Along the great circle."""
    north, east = math.radians(other[0] - one[0]), math.radians(other[1] - one[1])
    parallels = math.cos(math.radians(one[0])) * math.cos(math.radians(other[0]))
    haversine = math.sin(north / 2) ** 2 + parallels * math.sin(east / 2) ** 2
    return 2 * EARTH_RADIUS * math.asin(min(math.sqrt(haversine), 1))


def middle_of(positions: Sequence[Position]) -> Position:
    """The median, so that one wild fix does not move it. It holds across the 180th meridian."""
    first, half = positions[0].longitude, (len(positions) - 1) // 2
    longitudes = sorted((each.longitude for each in positions), key=lambda each: _wrapped(each - first))
    return Position(sorted(each.latitude for each in positions)[half], longitudes[half])


def east_and_north(position: Position, origin: Position) -> tuple[float, float]:
    """Metres on a flat map that is true to scale at the origin's latitude."""
    east = _wrapped(position[1] - origin[1]) * math.cos(math.radians(origin[0]))
    return east * METRES_PER_DEGREE, (position[0] - origin[0]) * METRES_PER_DEGREE


def distance_in_words(metres: float) -> str:
    return f"{metres:,.0f} m" if metres < 999.5 else f"{metres / 1000:,.1f} km"


class Neighbourhood(Generic[T]):
    """Finds what lies within `ONE_SITE_METRES` of a fix, without measuring to everything."""

    def __init__(self) -> None:
        self._cubes: defaultdict[tuple[int, ...], list[tuple[tuple[float, ...], T]]] = defaultdict(list)

    def add(self, position: Position, thing: T) -> None:
        point = _in_space(position)
        reaches = ({_cube(each - ONE_SITE_METRES), _cube(each + ONE_SITE_METRES)} for each in point)
        xs, ys, zs = reaches
        for cube in ((x, y, z) for x in xs for y in ys for z in zs):
            self._cubes[cube].append((point, thing))

    def nearest(self, position: Position) -> T | None:
        point = x, y, z = _in_space(position)
        found, least = None, float(ONE_SITE_METRES)
        for other, thing in self._cubes.get((_cube(x), _cube(y), _cube(z)), ()):
            if (metres := math.dist(point, other)) < least:
                found, least = thing, metres
        return found


def _cube(metres: float) -> int:
    return int(metres // (2 * ONE_SITE_METRES))


def _in_space(position: Position) -> tuple[float, float, float]:
    north, east = math.radians(position[0]), math.radians(position[1])
    across = EARTH_RADIUS * math.cos(north)
    return across * math.cos(east), across * math.sin(east), EARTH_RADIUS * math.sin(north)


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
