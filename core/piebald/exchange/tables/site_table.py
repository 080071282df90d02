"""A table of sites, with one row for each site or for each period that a camera ran there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from piebald.catalogue import fields
from piebald.catalogue.positions import ONE_SITE_METRES, Position, distance_in_words, metres_between
from piebald.catalogue.sites import Period, Site, distinct_periods, folded
from piebald.errors import PiebaldError
from piebald.exchange.source import Reading
from piebald.exchange.tables import columns, dates, sheets
from piebald.exchange.tables.cells import degrees, is_blank
from piebald.photos.finding import is_media
from piebald.wording import count

_SITE = "site sitename locationname station stationname location place trap detector locality"
_SITE += " siteid sitecode stationid locationid trapid"
_HEADINGS = {
    "site": f"{_SITE} name deploymentid id",
    "latitude": "latitude lat decimallatitude latdd gpslat gpslatitude",
    "longitude": "longitude lon lng long decimallongitude londd longdd gpslon gpslong gpslongitude",
    "position": "position coordinates gps latlon latlong",
    "start": "start startdate started deploymentstart from setup setupdate dateset set deployed datedeployed "
    "installed firstday begin activefrom datefrom camerastart",
    "end": "end enddate ended deploymentend to until retrieval retrievaldate retrieved dateretrieved removed "
    "lastday stop activeto dateto cameraend",
    "camera": "camera cameraid cameraname",
    "notes": "notes note comments comment remarks deploymentcomments",
}
_MEANING = {word: (meaning, rank) for meaning, words in _HEADINGS.items() for rank, word in enumerate(words.split())}
_OF_ANIMALS = re.compile(r"(identity|individual|animal|(ear)?tag|cow)(id|no|number|name)?|sex|dam|mother|[ev]id|rfid")
_STILL_RUNNING = {"ongoing", "running", "still running", "active", "present", "current"}
_GRID = {"x", "y", "easting", "northing", "utmx", "utmy"}
_SEXAGESIMAL = re.compile(
    r"([NSEW]?)\s*(\d+(?:\.\d+)?)\s*[°º]?\s*(?:(\d+(?:\.\d+)?)\s*['′’]\s*)?(?:(\d+(?:\.\d+)?)\s*(?:\"|″|”|'')\s*)?([NSEW]?)"
)


@dataclass
class SiteTable:
    sites: list[Site] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """How it was understood, and what was left out."""

    def __str__(self) -> str:
        placed, periods = sum(bool(each.position) for each in self.sites), sum(len(each.periods) for each in self.sites)
        return f"{count(len(self.sites), 'site')}, {placed:,} with a position; {count(periods, 'camera period')}."


def is_site_table(path: Path) -> bool:
    """It names sites, and neither photos nor animals."""
    if path.suffix.lower() not in sheets.SUFFIXES or not path.is_file():
        return False
    header, body = _sheet(path)
    words, found = set(map(columns.squeezed, header)), _recognise(header)
    if any(map(_OF_ANIMALS.fullmatch, words)) or "site" not in found or "path" in words:
        return False
    if any(is_media(cell) for _, row in body[:50] for cell in row):
        return False
    if {"latitude", "longitude"} <= found.keys() or len(words & _GRID) > 1:
        return True
    if "position" in found and any(_is_position(row[found["position"]]) for _, row in body[:50]):
        return True
    # A list of animals may say where each is kept, so without positions the sites must come before any other name.
    leads = columns.squeezed(header[0]) in _SITE.split()
    if words & {"name", "id", "no", "number"}:
        return leads and "start" in found
    return leads or (bool(words & set(_SITE.split())) and ("start" in found or len(found) == len(words - {""})))


def read_sites(path: Path, how: Reading) -> SiteTable:
    try:
        header, body = _sheet(path)
    except OSError as error:
        raise PiebaldError(f"{path} cannot be read: {error.strerror or error}.") from error
    chosen, table = _recognise(header), SiteTable()
    if "site" not in chosen:
        raise PiebaldError(f"{path} has no column of site names; head one “site”.")
    if ("latitude" in chosen) != ("longitude" in chosen):
        raise PiebaldError(f"{path} needs both a “latitude” and a “longitude” column, or neither.")
    table.remarks += [f"{meaning}: the column “{header[place]}”" for meaning, place in chosen.items()]
    if unread := [heading for place, heading in enumerate(header) if place not in chosen.values() and heading]:
        table.remarks.append(f"Left out the columns {', '.join(unread)}.")
    if "latitude" not in chosen and _GRID & set(map(columns.squeezed, header)):
        table.remarks.append(f"{path.name}: positions are read only from columns headed latitude and longitude.")
    records = [(number, {m: row[p] for m, p in chosen.items() if not is_blank(row[p])}, row) for number, row in body]
    days = [(number, cells[end]) for number, cells, _ in records for end in ("start", "end") if end in cells]
    day_first = dates.day_comes_first(days, path) if how.day_first is None else how.day_first
    rows = []
    for number, cells, row in records:
        try:
            if any(row[len(header) :]):
                raise ValueError("it has more cells than the header")
            rows.append(_site(cells | {"site": row[chosen["site"]]}, day_first))
        except ValueError as error:
            table.remarks.append(f"{path.name}, row {number} is left out: {error}.")
    if not rows:
        raise PiebaldError(f"{path} has no usable site. {table.remarks[-1] if records else ''}".strip())
    table.sites = gathered(rows, table.remarks)
    return table


def gathered(rows: Iterable[Site], remarks: list[str]) -> list[Site]:
    """One for each name, with the periods of all its rows and the first position given."""
    sites: dict[object, Site] = {}
    for row in rows:
        key = folded(row.name) or row.position
        first = sites.setdefault(key, row)
        apart = metres_between(first.position, row.position) if first.position and row.position else 0
        if apart > ONE_SITE_METRES:
            remarks.append(f"{row.name} has two positions, {distance_in_words(apart)} apart; the first is used.")
        sites[key] = replace(
            first,
            position=first.position or row.position,
            periods=distinct_periods(first.periods + row.periods),
            notes=fields.joined([first.notes, row.notes], "\n"),
        )
    return list(sites.values())


def parse_position(latitude: str, longitude: str) -> Position | None:
    """From decimal degrees, or degrees, minutes and seconds. Raises ValueError with the reason."""
    if not latitude.strip() and not longitude.strip():
        return None
    return Position(_degrees(latitude, "latitude", 90, "NS"), _degrees(longitude, "longitude", 180, "EW"))


def parse_period(start: str, end: str, camera: str = "", day_first: bool = True) -> Period:
    """Raises ValueError with the reason."""
    period = Period(_moment(start, "start", day_first), _moment(end, "end", day_first) if end else None, camera)
    if not period.covers(period.first_day):
        raise ValueError(f"it ends on {period.last_day}, before it starts on {period.first_day}")
    return period


def _site(cells: dict[str, str], day_first: bool) -> Site:
    if not cells["site"]:
        raise ValueError("it names no site")
    halves = [cells.get("latitude", ""), cells.get("longitude", "")]
    if "position" in cells and not any(halves):
        halves = _halves(cells["position"])
    end = cells.get("end", "")
    ends = cells.get("start", ""), "" if end.casefold() in _STILL_RUNNING else end
    periods = (parse_period(*ends, cells.get("camera", ""), day_first),) if any(ends) else ()
    return Site(cells["site"], parse_position(*halves), periods, cells.get("notes", ""))


def _halves(position: str) -> list[str]:
    halves = re.split(r"\s*;\s*|,\s+|(?<=[NS])\s+(?=\d)", position)
    halves = halves if len(halves) == 2 else re.split(r"[,\s]+", position)
    if len(halves) != 2:
        raise ValueError(f"its position “{position}” is not a latitude and a longitude")
    return halves


def _is_position(text: str) -> bool:
    try:
        return bool(parse_position(*_halves(text)))
    except ValueError:
        return False


def _degrees(text: str, what: str, limit: int, sides: str) -> float:
    value = degrees(text.strip().removesuffix("°"), limit)
    if value is None and (parts := _SEXAGESIMAL.fullmatch(text.strip().upper().replace(",", "."))):
        side, (whole, minutes, seconds) = parts[1] + parts[5], (float(each or 0) for each in parts.group(2, 3, 4))
        if side in ("", *sides) and max(minutes, seconds) < 60:
            value = degrees(str((whole + minutes / 60 + seconds / 3600) * (-1 if side == sides[1] else 1)), limit)
    if value is None:
        raise ValueError(f"the {what} “{text}” is not degrees between −{limit} and {limit}")
    return value


def _moment(text: str, what: str, day_first: bool) -> str:
    time = dates.parse_time(text.strip(), day_first)
    if time is None:
        raise ValueError(f"its {what} “{text}” is not a date" if text else f"it has no {what}")
    if time.utc_offset is not None:
        return time.instant.isoformat()
    return (time.clock if time.has_time else time.clock.date()).isoformat()


def _recognise(header: list[str]) -> dict[str, int]:
    known = [(*_MEANING[word], place) for place, word in enumerate(map(columns.squeezed, header)) if word in _MEANING]
    chosen: dict[str, int] = {}
    for meaning, _, place in sorted(known, key=lambda each: each[1]):
        chosen.setdefault(meaning, place)
    if "site" not in chosen and "camera" in chosen:  # Many surveys know a place only by its camera.
        chosen["site"] = chosen.pop("camera")
    return dict(sorted(chosen.items(), key=lambda each: each[1]))


def _sheet(path: Path) -> tuple[list[str], sheets.Body]:
    def fitness(row: list[str]) -> int:
        return len(_recognise(row))

    return sheets.split_header(sheets.read_rows(path, fitness), fitness)
