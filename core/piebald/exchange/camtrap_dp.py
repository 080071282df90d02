"""Camtrap DP 1.0: deployments.csv, media.csv and observations.csv, described by datapackage.json."""

import json
import math
import mimetypes
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

from piebald.catalogue import reading
from piebald.catalogue.records import Photo, Sighting
from piebald.errors import PiebaldError
from piebald.exchange import sheets
from piebald.exchange.camtrap_reading import read_package
from piebald.exchange.camtrap_tables import ANYWHERE_METRES, BOX, FIELDS, MISSING, UNDATED, package_of
from piebald.exchange.clocks import far_from_the_rest
from piebald.exchange.format import Format
from piebald.exchange.names import doubt_about
from piebald.exchange.outgoing import Export, UniqueNames
from piebald.files import safe_name, write_atomically
from piebald.photos.clock import LocalTime

_STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0"
_ONE_SITE_METRES = 100
_METRES_PER_DEGREE = 111_195


def write_package(export: Export) -> int:
    export.require_empty_folder()
    confirmed = export.confirmed()
    if not confirmed:
        raise PiebaldError(f"{export.catalogue.folder} has no confirmed photos to export.")
    sexes = {each.id: each.sex.lower() for each in reading.individuals(export.catalogue)}
    names = UniqueNames(lambda stem: safe_name(re.sub(r"\.+", "_", stem)))
    deployments, deployment_of = _deployments(confirmed, export.locations)
    media: dict[Path, dict[str, Any]] = {}
    observations = []
    for each in export.tracked(confirmed):
        photo = each.photo
        when, deployment = _timestamp(_time_of(each)), deployment_of[each.id]
        whole = export.write_photo(photo, export.out / "media", names)
        file = whole or export.write_animal(each, export.out / "media", names)
        medium = media.setdefault(
            file, _medium(f"m{len(media) + 1}", deployment, file, when, dated=bool(photo.taken_at))
        )
        observations.append(
            {
                "observationID": f"o{each.id}",
                "deploymentID": deployment,
                "mediaID": medium["mediaID"],
                "eventID": f"e{each.encounter_id}",
                "eventStart": when,
                "eventEnd": when,
                "observationLevel": "media",
                "observationType": "animal",
                "scientificName": each.species,
                "count": 1,
                "sex": sex if (sex := sexes[each.individual_id or 0]) in ("female", "male") else "",
                "individualID": f"{each.name} (name)" if each.name in MISSING else each.name,
                "classificationMethod": "human",
                "classifiedBy": each.decided_by,
                "classificationTimestamp": each.decided_at,
                "observationTags": f"seed:{'yes' if each.is_seed else 'no'}"
                + (f"|side:{each.side}" if each.side else "")
                + (f"|name:{quote(each.name)}" if each.name and _would_be_misread(each.name) else ""),
            }
        )
        if each.box and whole:
            shares = (
                each.box.x / photo.width,
                each.box.y / photo.height,
                each.box.width / photo.width,
                each.box.height / photo.height,
            )
            observations[-1] |= dict(zip(BOX, shares, strict=True))
    tables = {"deployments": deployments, "media": list(media.values()), "observations": observations}
    for name, rows in tables.items():
        header = FIELDS[name].split()
        sheets.write_data(export.out / f"{name}.csv", header, ([row.get(field) for field in header] for row in rows))
    descriptor = _descriptor(export, tables["deployments"], sorted({each.species for each in confirmed} - {""}))
    write_atomically(export.out / "datapackage.json", json.dumps(descriptor, indent=2).encode())
    return len(confirmed)


def _would_be_misread(name: str) -> bool:
    return name in MISSING or name.startswith(("'", '="')) or bool(doubt_about(name))


def _time_of(sighting: Sighting) -> LocalTime:
    if sighting.photo.taken_at:
        return LocalTime(sighting.photo.taken_at, sighting.photo.utc_offset)
    return LocalTime.from_iso(sighting.decided_at or "") or LocalTime(datetime.now())


def _timestamp(time: LocalTime) -> str:
    return time.instant.isoformat(timespec="seconds")


def _metres(one: tuple[float, ...], other: tuple[float, ...]) -> float:
    return _METRES_PER_DEGREE * math.hypot(one[0] - other[0], (one[1] - other[1]) * math.cos(math.radians(one[0])))


def _fix(photo: Photo) -> tuple[float, float] | None:
    return None if photo.latitude is None or photo.longitude is None else (photo.latitude, photo.longitude)


def _by_site(sightings: Sequence[Sighting]) -> list[list[Sighting]]:
    """A place's name is a site. Without one, GPS fixes near each other are: no two fixes of one spot agree."""
    sites: dict[object, list[Sighting]] = defaultdict(list)
    bands: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for each in sightings:
        site: object = each.photo.location
        if not site and (fix := _fix(each.photo)):
            band = round(fix[0] * _METRES_PER_DEGREE / _ONE_SITE_METRES)
            near = (first for step in (0, -1, 1) for first in bands[band + step])
            site = next((first for first in near if _metres(first, fix) <= _ONE_SITE_METRES), fix)
            if site is fix:
                bands[band].append(fix)
        sites[site].append(each)
    return list(sites.values())


def _deployments(sightings: Sequence[Sighting], locations: bool) -> tuple[list[dict[str, Any]], dict[int, str]]:
    """The rows, and each sighting's deployment."""
    far = far_from_the_rest(each.photo.taken_at for each in sightings if each.photo.taken_at)
    rows = []
    deployment_of: dict[int, str] = {}
    for number, members in enumerate(_by_site(sightings), 1):
        times = sorted(map(_time_of, members), key=lambda time: time.instant)
        photos = [each.photo for each in members]
        row: dict[str, Any] = {
            "deploymentID": f"d{number}",
            "locationName": photos[0].location if locations else "",
            "deploymentStart": _timestamp(times[0]),
            "deploymentEnd": _timestamp(times[-1]),
        }
        if any(not each.taken_at or each.clock_suspect or each.taken_at.date() in far for each in photos):
            row["timestampIssues"] = "true"
        if locations and (fixes := list(filter(None, map(_fix, photos)))):
            centre = tuple(map(median, zip(*fixes, strict=True)))
            spread = math.ceil(max(_metres(centre, fix) for fix in fixes))
            row |= {"latitude": centre[0], "longitude": centre[1], "coordinateUncertainty": spread or None}
        else:
            row |= {"latitude": 0, "longitude": 0, "coordinateUncertainty": ANYWHERE_METRES}
            row["deploymentComments"] = "No position is given."
        rows.append(row)
        deployment_of |= {each.id: row["deploymentID"] for each in members}
    return rows, deployment_of


def _medium(media_id: str, deployment: str, file: Path, when: str, *, dated: bool) -> dict[str, Any]:
    return {
        "mediaID": media_id,
        "deploymentID": deployment,
        "timestamp": when,
        "filePath": f"media/{file.name}",
        "filePublic": "false",
        "fileName": file.name,
        "fileMediatype": mimetypes.guess_type(file.name)[0] or f"image/{file.suffix[1:].lower()}",
        "mediaComments": "" if dated else UNDATED,
    }


def _descriptor(export: Export, deployments: list[dict[str, Any]], species: list[str]) -> dict[str, Any]:
    return {
        "profile": f"{_STANDARD}/camtrap-dp-profile.json",
        "created": _timestamp(LocalTime(datetime.now())),
        "contributors": [{"title": export.catalogue.person, "role": "contact"}],
        "project": {
            "title": export.catalogue.name,
            "samplingDesign": "opportunistic",
            "captureMethod": ["activityDetection"],
            "individualAnimals": True,
            "observationLevel": ["media"],
        },
        "spatial": {"type": "MultiPoint", "coordinates": [[row["longitude"], row["latitude"]] for row in deployments]},
        "temporal": {
            "start": min(row["deploymentStart"] for row in deployments)[:10],
            "end": max(row["deploymentEnd"] for row in deployments)[:10],
        },
        "taxonomic": [{"scientificName": name} for name in species],
        "resources": [
            {
                "name": name,
                "path": f"{name}.csv",
                "profile": "tabular-data-resource",
                "format": "csv",
                "mediatype": "text/csv",
                "encoding": "utf-8",
                "schema": f"{_STANDARD}/{name}-table-schema.json",
            }
            for name in FIELDS
        ],
    }


FORMAT = Format(
    "camtrap-dp",
    "Camtrap DP package",
    "",
    write_package,
    lambda given: package_of(given.path) is not None,
    lambda given, how: read_package(package_of(given.path) or given.path, how),
)
