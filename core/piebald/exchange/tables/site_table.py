"""A table of sites, with one row for each site or for each period that a camera ran there."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from piebald.catalogue import fields
from piebald.catalogue.places.positions import ONE_SITE_METRES, distance_in_words, position_of
from piebald.catalogue.places.site_names import folded
from piebald.catalogue.places.sites import Period, Site, distinct_periods
from piebald.errors import PiebaldError
from piebald.exchange.source import ReadOptions
from piebald.exchange.tables import columns, dates, sheets
from piebald.exchange.tables.cells import degrees, is_blank
from piebald.exchange.tables.coordinates import halves, on_earth, parse_grid, parse_position, thousands_mark
from piebald.photos.finding import is_media
from piebald.wording import count

_SITE = "site sitename locationname station stationname location place trap detector locality"
_SITE += " siteid sitecode stationid locationid trapid"
_HEADINGS = {
    "site": f"{_SITE} name deploymentid id",
    "latitude": "latitude lat decimallatitude latdd gpslat gpslatitude",
    "longitude": "longitude lon lng long decimallongitude londd longdd gpslon gpslong gpslongitude",
    "position": "position coordinates gps latlon latlong",
    "easting": "easting eastings utmx utme utmeasting utmeast xutm east xcoord xcoordinate coordx x",
    "northing": "northing northings utmy utmn utmnorthing utmnorth yutm north ycoord ycoordinate coordy y",
    "zone": "utmzone epsg crs zone",
    "start": "start startdate started deploymentstart from setup setupdate dateset set deployed datedeployed "
    "installed firstday begin activefrom datefrom camerastart",
    "end": "end enddate ended deploymentend to until retrieval retrievaldate retrieved dateretrieved removed "
    "lastday stop activeto dateto cameraend",
    "camera": "camera cameraid cameraname",
    "down_from": "",
    "down_to": "",
    "other_names": "othernames formernames formername alias aliases alsocalled",
    "notes": "notes note comments comment remarks deploymentcomments",
}
_MEANING = {word: (meaning, rank) for meaning, words in _HEADINGS.items() for rank, word in enumerate(words.split())}
_OF_ANIMALS = re.compile(r"(identity|individual|animal|(ear)?tag|cow)(id|no|number|name)?|sex|dam|mother|[ev]id|rfid")
_STILL_RUNNING = {"ongoing", "running", "still running", "active", "present", "current"}
_DOWN = re.compile(r"(?:problem|down|downtime|outage|failure|malfunction)(\d*)(?:(from|start)|to|end|until)(\d*)")
_NO_METRES = (-999, -9999, -99999)
_FAR_FROM_ORIGIN = 100_000
"""Metres. Where every other site lies so far from 0, 0, that is a filled blank and no corner of a grid."""


@dataclass
class SiteTable:
    sites: list[Site] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """How it was understood, and what was left out."""
    columns: dict[str, str] = field(default_factory=dict)
    """Each field's heading."""

    def __str__(self) -> str:
        placed, periods = sum(each.is_placed for each in self.sites), sum(len(each.periods) for each in self.sites)
        down = sum(len(each.outages) for each in self.sites)
        said = f"{count(len(self.sites), 'site')}, {placed:,} with a position; {count(periods, 'camera period')}"
        return said + f", {count(down, 'down time')}" * bool(down) + "."


def is_site_table(path: Path, how: ReadOptions | None = None) -> bool:
    """It names sites, and neither photos nor animals."""
    if path.suffix.lower() not in sheets.SUFFIXES or not path.is_file():
        return False
    mapping = how.columns if how else {}
    if not all(columns.field_called(word, _HEADINGS) for word, heading in mapping.items() if heading):
        return False
    header, body = _sheet(path, how)
    for word, heading in mapping.items():  # As if it were headed so.
        if heading and (place := columns.place_of(heading, header)) is not None:
            header[place] = columns.field_called(word, _HEADINGS)
    words, found = set(map(columns.squeezed, header)), _recognise(header)
    if any(map(_OF_ANIMALS.fullmatch, words)) or "site" not in found or "path" in words:
        return False
    if any(is_media(cell) for _, row in body[:50] for cell in row):
        return False
    if found.keys() >= {"latitude", "longitude"} or found.keys() >= {"easting", "northing"} or "down_from" in found:
        return True
    if "position" in found and any(_is_position(row[found["position"]]) for _, row in body[:50]):
        return True
    # A list of animals may say where each is kept, so without positions the sites must come before any other name.
    leads = columns.squeezed(header[0]) in _SITE.split()
    if words & {"name", "id", "no", "number"}:
        return leads and "start" in found
    return leads or (bool(words & set(_SITE.split())) and ("start" in found or len(found) == len(words - {""})))


def headings_of(path: Path) -> list[str]:
    return _sheet(path)[0]


def read_sites(path: Path, how: ReadOptions) -> SiteTable:
    (header, body), table = _sheet(path, how), SiteTable()
    chosen = _chosen(path, header, body, how, table.remarks)
    table.columns = {meaning: header[place] for meaning, place in chosen.items()}
    table.remarks[:0] = [f"{meaning}: the column “{heading}”" for meaning, heading in table.columns.items()]
    if unread := [heading for place, heading in enumerate(header) if place not in chosen.values() and heading]:
        table.remarks.append(f"Left out the columns {', '.join(unread)}.")
    records = [(number, {m: row[p] for m, p in chosen.items() if not is_blank(row[p])}, row) for number, row in body]
    dated = ("start", "end", "down_")
    days = [(number, text) for number, cells, _ in records for key, text in cells.items() if key.startswith(dated)]
    day_first = dates.day_comes_first(days, path) if how.day_first is None else how.day_first
    metres = [cells[axis] for _, cells, _ in records for axis in ("easting", "northing") if axis in cells]
    rows, thousands = [], thousands_mark(metres, is_utm=_says_utm(table))
    for number, cells, row in records:
        try:
            if any(row[len(header) :]):
                raise ValueError("it has more cells than the header")
            rows.append((_site(cells | {"site": row[chosen["site"]]}, day_first, thousands), cells.get("zone", "")))
        except ValueError as error:
            table.remarks.append(f"{path.name}, row {number} is left out: {error}.")
    if not rows:
        raise PiebaldError(f"{path} has no usable site. {table.remarks[-1] if records else ''}".strip())
    table.sites = gathered(_in_their_zones(path, rows, table), table.remarks)
    table.remarks += [
        f"{site.name}'s down time from {outage.first_day} lies outside its camera periods in {path.name}; check the "
        "dates."
        for site in table.sites
        for outage in site.outages
        if site.periods and not any(_share_a_day(outage, each) for each in site.periods)
    ]
    return table


def _share_a_day(one: Period, other: Period) -> bool:
    return one.covers(other.first_day) or other.covers(one.first_day)


def _chosen(path: Path, header: list[str], body: sheets.Body, how: ReadOptions, remarks: list[str]) -> dict[str, int]:
    stated = columns.stated(path, header, how.columns, _HEADINGS, "of a table of sites")
    found = _recognise(["" if place in stated.values() else each for place, each in enumerate(header)], stated)
    chosen = {meaning: place for meaning, place in (found | stated).items() if place is not None}
    if "site" not in chosen:
        raise PiebaldError(f"{path} has no column of site names; say which it is (--column site=HEADING).")
    if ("latitude" in chosen) != ("longitude" in chosen):
        raise PiebaldError(f"{path} needs both a “latitude” and a “longitude” column, or neither.")
    axes = [chosen[each] for each in ("easting", "northing") if each in chosen]
    is_unsure = len(axes) == 2 and "easting" not in stated and _could_be_degrees(body, *axes)
    if is_unsure and "latitude" not in chosen:
        x, y = (header[each] for each in axes)
        remarks.append(
            f"{path.name}: “{x}” and “{y}” could be degrees or metres, so no position is read; "
            f"say which (--column longitude={x} --column latitude={y}, or easting= and northing=)."
        )
    unused = ("easting", "northing", "zone") if is_unsure or len(axes) < 2 else ()
    return {meaning: place for meaning, place in sorted(chosen.items(), key=lambda e: e[1]) if meaning not in unused}


def _could_be_degrees(body: sheets.Body, x: int, y: int) -> bool:
    """A grid of traps under 90 m across is laid out in whole or half metres."""
    pairs = [(degrees(row[x], 180), degrees(row[y], 90)) for _, row in body if not is_blank(row[x])]
    numbers = [each for pair in pairs for each in pair]
    return None not in numbers and any(each and each % 0.5 for each in numbers)


def _says_utm(table: SiteTable) -> bool:
    return "utm" in table.columns.get("easting", "").casefold()


def _in_their_zones(path: Path, rows: list[tuple[Site, str]], table: SiteTable) -> list[Site]:
    """Metres with a UTM zone become degrees. The others stay metres."""
    others = [math.hypot(*site.grid) for site, _ in rows if site.grid and any(site.grid)]
    is_utm = _says_utm(table) or min(others, default=0) > _FAR_FROM_ORIGIN
    found, unknown = [], {}
    for site, zone in rows:
        if site.grid and (site.grid.easting in _NO_METRES or ((is_utm or zone) and not any(site.grid))):
            table.remarks.append(f"{site.name} gets no position, since {site.grid} is a placeholder.")
            site = replace(site, grid=None)
        if site.grid and zone and not site.position:
            try:
                site = replace(site, position=on_earth(site.grid, zone), grid=None)
            except ValueError as error:
                unknown[zone] = str(error)
        found.append(site)
    if len(unknown) > 1 and columns.squeezed(table.columns["zone"]) != "zone":  # That may be a zone of the park.
        raise PiebaldError(f"{path} has metres in several zones, and {next(iter(unknown.values()))}.")
    plain = list(dict.fromkeys(each.name for each in found if each.grid and not each.position))
    why = f", since {next(iter(unknown.values()))}" if unknown else ""
    if plain and any(each.position for each in found):
        table.remarks.append(
            f"Only plain metres are kept for {count(len(plain), 'site')}, such as {plain[0]}{why}. Those cannot share "
            "a map or a density with the others, which are in degrees; give each its UTM zone, such as 36N."
        )
    elif plain:
        table.remarks.append(
            f"Positions are kept as plain metres{why}. That does for the map, density and secr; "
            "Wildbook and Camtrap DP need degrees, or a column “zone” with the UTM zone, such as 36N."
        )
    return found


def gathered(rows: Iterable[Site], remarks: list[str]) -> list[Site]:
    """One for each name, with the periods of all its rows and the first position given."""
    sites: dict[object, Site] = {}
    for row in rows:
        if row.position and not position_of(*row.position):
            spelt = "{:g}, {:g}".format(*row.position)
            remarks.append(f"{row.name or 'A site'} gets no position, since {spelt} is a placeholder.")
            row = replace(row, position=None)
        if not (key := folded(row.name) or row.position):
            continue
        first = sites.setdefault(key, row)
        if (apart := first.metres_to(row) or 0) > ONE_SITE_METRES:
            remarks.append(f"{row.name} has two positions, {distance_in_words(apart)} apart; the first is used.")
        sites[key] = replace(
            first,
            position=first.position or row.position,
            grid=first.grid or row.grid,
            periods=distinct_periods(first.periods + row.periods),
            outages=distinct_periods(first.outages + row.outages),
            other_names=tuple(dict.fromkeys(first.other_names + row.other_names)),
            notes=fields.joined([first.notes, row.notes], "\n"),
        )
    return list(sites.values())


def parse_period(start: str, end: str, camera: str = "", day_first: bool = True) -> Period:
    """Raises ValueError with the reason."""
    period = Period(_moment(start, "start", day_first), _moment(end, "end", day_first) if end else None, camera)
    if not period.covers(period.first_day):
        raise ValueError(f"it ends on {period.last_day}, before it starts on {period.first_day}")
    return period


def _site(cells: dict[str, str], day_first: bool, thousands: str) -> Site:
    if not re.search(r"\w", cells["site"]):
        raise ValueError("it names no site")
    if re.fullmatch(r"(grand|sub)?totals?", columns.squeezed(cells["site"])):
        raise ValueError("it is a total")
    both = [cells.get("latitude", ""), cells.get("longitude", "")]
    if "position" in cells and not any(both):
        both = halves(cells["position"])
    start, end, camera = cells.get("start", ""), _end(cells.get("end", "")), cells.get("camera", "")
    periods = (parse_period(start, end, camera, day_first),) if start or end else ()
    outages = []
    for number in sorted({re.sub(r"\D", "", key) for key in cells if key.startswith("down_")}):
        down, up = cells.get(f"down_from{number}", ""), _end(cells.get(f"down_to{number}", ""))
        try:
            outages.append(parse_period(down, up or end, camera, day_first))
        except ValueError as error:
            raise ValueError(f"a down time cannot be used, as {error}") from error
    return Site(
        cells["site"],
        parse_position(*both),
        periods,
        cells.get("notes", ""),
        grid=parse_grid(cells.get("easting", ""), cells.get("northing", ""), thousands),
        outages=tuple(outages),
        other_names=split_names(cells.get("other_names", "")),
    )


def split_names(text: str) -> tuple[str, ...]:
    """Not at commas, which a place's name may have."""
    return tuple(filter(None, map(str.strip, re.split(r"[;|\r\n]", text))))


def _end(text: str) -> str:
    return "" if text.casefold() in _STILL_RUNNING else text


def _is_position(text: str) -> bool:
    try:
        return bool(parse_position(*halves(text)))
    except ValueError:
        return False


def _moment(text: str, what: str, day_first: bool) -> str:
    time = dates.parse_time(text.strip(), day_first)
    if time is None:
        raise ValueError(f"its {what} “{text}” is not a date" if text else f"it has no {what}")
    if time.utc_offset is not None:
        return time.instant.isoformat()
    return (time.clock if time.has_time else time.clock.date()).isoformat()


def _recognise(header: list[str], stated: Collection[str] = ()) -> dict[str, int]:
    """The first down time is `down_from` and `down_to`, and each further one has its number after those."""
    words = list(map(columns.squeezed, header))
    known = [(*_MEANING[word], place) for place, word in enumerate(words) if word in _MEANING]
    chosen: dict[str, int] = {}
    for meaning, _, place in sorted(known, key=lambda each: each[1]):
        chosen.setdefault(meaning, place)
    for place, down in enumerate(map(_DOWN.fullmatch, words)):
        if down:
            number = down[1] + down[3]
            chosen.setdefault(f"down_{'from' if down[2] else 'to'}{number * (number != '1')}", place)
    if "site" not in (*chosen, *stated) and "camera" in chosen:  # Many surveys know a place only by its camera.
        chosen["site"] = chosen.pop("camera")
    return chosen


def _sheet(path: Path, how: ReadOptions | None = None) -> tuple[list[str], sheets.Body]:
    def fitness(row: list[str]) -> float:
        return len(_recognise(row)) + 0.5 * (sum(map(bool, row)) > 1)

    return sheets.read_sheet(path, columns.favouring(fitness, how.columns.values() if how else ()))
