"""What every site and camera period obeys, whether it was typed, imported, merged in or brought back by an undo."""

import math
from collections.abc import Mapping
from typing import Any

from piebald import limits
from piebald.catalogue.places.positions import FARTHEST_METRES
from piebald.photos.clock import LocalTime
from piebald.photos.gps import is_placeholder

PERIOD_TABLES = {"camera_period": "camera period", "camera_outage": "down time"}


def broken_rule(table: str, row: Mapping[str, Any], site: str = "") -> str:
    """A sentence, or nothing if the row is in order. `site` is the name of a period's site, for the wording."""
    if table in PERIOD_TABLES:
        return _of_period(f"A {PERIOD_TABLES[table]}{f' of {site}' if site else ''}", row)
    return _of_site(row) if table == "site" else ""


def _of_site(row: Mapping[str, Any]) -> str:
    name, latitude, longitude = row["name"], row["latitude"], row["longitude"]
    if not 0 < len(name) <= limits.CHARACTERS_PER_NAME:
        return f"A site needs a name of at most {limits.CHARACTERS_PER_NAME} characters."
    if latitude is not None and longitude is not None:
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            return f"The latitude of {name} must lie within ±90°, and its longitude within ±180°."
        if is_placeholder(latitude, longitude):
            return f"{latitude:g}, {longitude:g} is what tools write for no position; leave that of {name} blank."
    metres = [row.get(axis) or 0 for axis in ("easting", "northing")]
    if not all(math.isfinite(each) and abs(each) <= FARTHEST_METRES for each in metres):
        return f"The metres east and north of {name} must lie within ±{FARTHEST_METRES:,}."
    return ""


def _of_period(what: str, row: Mapping[str, Any]) -> str:
    start, end = row["started_at"] or "?", row["ended_at"]
    for moment in filter(None, (start, end)):
        if not LocalTime.from_iso(moment) or moment[4:5] != "-":
            return f"{what} needs dates such as 2025-03-31, and “{moment}” is not."
    return f"{what} ends on {end[:10]}, before it starts." if end and end[:10] < start[:10] else ""
