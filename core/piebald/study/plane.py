"""Sites in metres on one flat map."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from piebald.catalogue.places.positions import Position, east_and_north, middle_of
from piebald.catalogue.places.sites import Site

_UTM_LATITUDES = (-80, 84)
_UTM_REACH = 9
"""Degrees of longitude from the middle site. Farther out, one zone's metres are off by a percent or more."""


class Plane(NamedTuple):
    metres: dict[str, tuple[float, float]]
    """East and north, by the site's name."""
    frame: str
    """What they count from, in words."""


def plane_of(sites: Iterable[Site], *, locations: bool = True) -> Plane:
    """Degrees and plain metres cannot share a map, so the kind that more sites have is taken, and the rest left out."""
    sites = list(sites)
    positions = {each.name: each.position for each in sites if each.position}
    given: dict[str, tuple[float, float]] = {each.name: each.grid for each in sites if each.grid}
    plane = _projected(positions) if positions and len(positions) >= len(given) else Plane(given, "metres as given")
    if locations or not plane.metres:
        return plane
    west, south = map(min, zip(*plane.metres.values(), strict=True))
    moved = {name: (x - west, y - south) for name, (x, y) in plane.metres.items()}
    return Plane(moved, "metres from an arbitrary origin")


def _projected(positions: Mapping[str, Position]) -> Plane:
    """All lie in the UTM zone of the middle site."""
    import utm

    middle, (south, north) = middle_of(list(positions.values())), _UTM_LATITUDES
    if not all(
        south <= latitude <= north and abs((longitude - middle.longitude + 180) % 360 - 180) <= _UTM_REACH
        for latitude, longitude in positions.values()
    ):
        flat = {name: east_and_north(each, middle) for name, each in positions.items()}
        return Plane(flat, f"metres east and north of {middle}")
    zone, is_north = utm.latlon_to_zone_number(*middle), middle.latitude >= 0
    projected = (utm.from_latlon(*each, zone, force_northern=is_north) for each in positions.values())
    return Plane(
        {name: (float(x), float(y)) for name, (x, y, *_) in zip(positions, projected, strict=True)},
        f"metres in UTM zone {zone}{'N' if is_north else 'S'}, EPSG:{(32600 if is_north else 32700) + zone}",
    )
