"""Positions as people write them: degrees, or metres on UTM or a grid of their own. Each raises ValueError with why."""

import re
from collections.abc import Collection

from piebald.catalogue.places.positions import FARTHEST_METRES, GridPoint, Position
from piebald.exchange.tables.cells import degrees

_SEXAGESIMAL = re.compile(
    r"([NSEW]?)\s*(\d+(?:\.\d+)?)\s*[°º]?\s*(?:(\d+(?:\.\d+)?)\s*['′’]\s*)?(?:(\d+(?:\.\d+)?)\s*(?:\"|″|”|'')\s*)?([NSEW]?)"
)
_ZONE = re.compile(r"(?:WGS ?84\W*)?(?:UTM\W*)?(?:ZONE\W*)?0?(\d\d?)\s*(NORTH|SOUTH|[C-HJ-NP-X])")
_EPSG = re.compile(r"(?:EPSG\W*)?32([67])(\d\d)")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_BAND_S = (3_540_000, 4_440_000)
"""The northings of UTM's band S, which lies north of the equator."""


def parse_position(latitude: str, longitude: str) -> Position | None:
    """From decimal degrees, or degrees, minutes and seconds."""
    if not latitude.strip() and not longitude.strip():
        return None
    return Position(_degrees(latitude, "latitude", 90, "NS"), _degrees(longitude, "longitude", 180, "EW"))


def halves(position: str) -> list[str]:
    """Of a latitude and a longitude in one cell."""
    found = re.split(r"\s*;\s*|,\s+|(?<=[NS])\s+(?=\d)", position)
    found = found if len(found) == 2 else re.split(r"[,\s]+", position)
    if len(found) != 2:
        raise ValueError(f"its position “{position}” is not a latitude and a longitude")
    return found


def parse_grid(easting: str, northing: str, thousands: str | None = None) -> GridPoint | None:
    """`thousands` is what `thousands_mark` makes of a whole table."""
    if not easting.strip() and not northing.strip():
        return None
    thousands = thousands_mark([easting, northing]) if thousands is None else thousands
    return GridPoint(_metres(easting, "easting", thousands), _metres(northing, "northing", thousands))


def thousands_mark(numbers: Collection[str], *, is_utm: bool = False) -> str:
    """A comma or a point; empty if they mark only decimals, and ? if nothing shows which they mark."""
    marked = [(each, marks) for each in map(_bare, numbers) if (marks := re.findall("[.,]", each))]
    if sure := next((marks[0] for _, marks in marked if len(marks) > 1), ""):
        return sure
    if not marked or not all(_THOUSANDS.fullmatch(each) for each, _ in marked):
        return ""
    return marked[0][1][0] if is_utm else "?"  # No UTM easting is under 1,000.


def on_earth(point: GridPoint, zone: str) -> Position:
    """`zone` is a WGS 84 UTM zone: 36N, 36 south, 36M by its band, or EPSG:32736."""
    import utm

    if code := _EPSG.fullmatch(zone.strip().upper()):
        number, is_north = int(code[2]), code[1] == "6"
    elif parts := _ZONE.fullmatch(zone.strip().upper()):
        number, half = int(parts[1]), parts[2]
        if half == "S" and _BAND_S[0] <= point.northing <= _BAND_S[1]:
            raise ValueError(f"the zone “{zone}” could be the south or the band S; write {number} south or {number}N")
        is_north = half == "NORTH" or (half not in ("S", "SOUTH") and half >= "N")
    else:
        raise ValueError(f"“{zone}” is not a UTM zone such as 36N, 36 south or EPSG:32736")
    try:
        return Position(*map(float, utm.to_latlon(*point, number, northern=is_north)))
    except utm.OutOfRangeError as error:
        raise ValueError(f"{point} does not lie in a UTM zone {zone}") from error


def _bare(number: str) -> str:
    return re.sub(r"[\s'’]|m[EN]?$", "", number.strip())


def _metres(text: str, what: str, thousands: str) -> float:
    plain = _bare(text)
    if thousands == "?" and _THOUSANDS.fullmatch(plain):
        raise ValueError(f"the mark in the {what} “{text}” could be of thousands or decimals")
    if thousands in (",", "."):
        plain = re.sub(rf"[{thousands}](?=\d{{3}}(?!\d))", "", plain)
    if (value := degrees(plain, FARTHEST_METRES)) is None:
        raise ValueError(f"the {what} “{text}” is not a number of metres")
    return value


def _degrees(text: str, what: str, limit: int, sides: str) -> float:
    value = degrees(text.strip().removesuffix("°"), limit)
    if value is None and (parts := _SEXAGESIMAL.fullmatch(text.strip().upper().replace(",", "."))):
        side, (whole, minutes, seconds) = parts[1] + parts[5], (float(each or 0) for each in parts.group(2, 3, 4))
        if side in ("", *sides) and max(minutes, seconds) < 60:
            value = degrees(str((whole + minutes / 60 + seconds / 3600) * (-1 if side == sides[1] else 1)), limit)
    if value is None:
        raise ValueError(f"the {what} “{text}” is not degrees between −{limit} and {limit}")
    return value
