"""Camtrap DP 1.0: deployments.csv, media.csv and observations.csv, described by datapackage.json."""

import json
import math
import mimetypes
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

from piebald.catalogue import reading
from piebald.catalogue.fields import plain_sex
from piebald.catalogue.places.positions import metres_between, position_of
from piebald.catalogue.places.sites import Period, Site, sites_of
from piebald.catalogue.records import Sighting
from piebald.errors import PiebaldError
from piebald.exchange.clocks import far_from_the_rest
from piebald.exchange.formats.camtrap_reading import read_package
from piebald.exchange.formats.camtrap_tables import (
    ANYWHERE_METRES,
    BOX,
    FIELDS,
    FROM_PHOTOS,
    MISSING,
    UNDATED,
    package_of,
)
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.outgoing import Export, UniqueNames
from piebald.exchange.names import doubt_about
from piebald.exchange.tables import sheets
from piebald.files import safe_name, write_atomically
from piebald.photos.clock import LocalTime
from piebald.study.survey import survey_of

_STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0"


def write_package(export: Export) -> int:
    export.require_empty_folder()
    confirmed = export.confirmed()
    if not confirmed:
        raise PiebaldError(f"{export.catalogue.folder} has no confirmed photos to export.")
    sexes = {each.id: plain_sex(each.sex).casefold() for each in reading.individuals(export.catalogue)}
    names = UniqueNames(lambda stem: safe_name(re.sub(r"\.+", "_", stem)))
    deployments, deployment_of = _deployments(export, confirmed)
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
    observations += _events(observations, {each["mediaID"] for each in media.values() if not each["mediaComments"]})
    tables = {"deployments": deployments, "media": list(media.values()), "observations": observations}
    for name, rows in tables.items():
        header = FIELDS[name].split()
        sheets.write_data(export.out / f"{name}.csv", header, ([row.get(field) for field in header] for row in rows))
    descriptor = _descriptor(export, tables["deployments"], sorted({each.species for each in confirmed} - {""}))
    write_atomically(export.out / "datapackage.json", json.dumps(descriptor, indent=2).encode())
    return len(confirmed)


def _events(observations: Sequence[dict[str, Any]], dated: set[str]) -> list[dict[str, Any]]:
    """One for each animal's encounter at a deployment. camtraptor and camtrapdp count only these."""
    groups = defaultdict(list)
    for row in observations:
        groups[row["eventID"], row["deploymentID"], row["individualID"]].append(row)
    events = []
    for rows in groups.values():
        timed = [row for row in rows if row["mediaID"] in dated] or rows
        times = sorted((row["eventStart"] for row in timed), key=datetime.fromisoformat)
        sides = {tag for row in rows for tag in row["observationTags"].split("|") if tag.startswith("side:")}
        events.append(
            {field: value for field, value in rows[0].items() if field not in (*BOX, "mediaID")}
            | {"observationID": f"{rows[0]['observationID']}e", "observationLevel": "event"}
            | {"eventStart": times[0], "eventEnd": times[-1], "observationTags": "|".join(sorted(sides))}
        )
    return events


def _would_be_misread(name: str) -> bool:
    return name in MISSING or name.startswith(("'", '="')) or bool(doubt_about(name))


def _time_of(sighting: Sighting) -> LocalTime:
    if sighting.photo.taken_at:
        return LocalTime(sighting.photo.taken_at, sighting.photo.utc_offset)
    return LocalTime.from_iso(sighting.decided_at or "") or LocalTime(datetime.now())


def _timestamp(moment: LocalTime) -> str:
    return moment.instant.isoformat(timespec="seconds")


def _deployments(export: Export, sightings: Sequence[Sighting]) -> tuple[list[dict[str, Any]], dict[int, str]]:
    """The rows, and each sighting's deployment: one for each camera period, and one for a site's other photos."""
    survey, sites = survey_of(export.catalogue, export.filter), sites_of(export.catalogue)
    since, until = export.filter.since or date.min, export.filter.until or date.max
    running = {site.name: _running(site) for site in sites}
    export.tell_of_plain_metres(survey.sites.values())
    members: dict[tuple[Site | None, Period | None], list[Sighting]] = {
        (site, period): []
        for site in survey.sites.values()
        for period in running[site.name]
        if period.first_day <= until and (period.last_day or date.max) >= since
    }
    for each in sightings:
        site = sites.of(each.photo)
        members.setdefault((site, _period_of(running[site.name], each) if site else None), []).append(each)
    far = far_from_the_rest(each.photo.taken_at for each in sightings if each.photo.taken_at)
    rows = []
    deployment_of: dict[int, str] = {}
    for number, ((site, period), seen) in enumerate(members.items(), 1):
        times, photos = [_time_of(each).instant for each in seen], [each.photo for each in seen]
        if period:
            last = period.ended_at or max(survey.last_photo or date.min, period.first_day).isoformat()
            times += [_instant(max(period.started_at, str(since))), _instant(min(last, f"{until}~"), is_end=True)]
        row: dict[str, Any] = {
            "deploymentID": f"d{number}",
            "locationName": site.name if site and site.is_named and export.locations else "",
            "deploymentStart": min(times).isoformat(timespec="seconds"),
            "deploymentEnd": max(times).isoformat(timespec="seconds"),
            "cameraID": period.camera if period and export.locations else "",
            "deploymentComments": "" if period else FROM_PHOTOS,
        }
        if any(not each.taken_at or each.clock_suspect or each.taken_at.date() in far for each in photos):
            row["timestampIssues"] = "true"
        if export.locations and site and site.position:
            fixes = () if site.is_surveyed else (position_of(each.latitude, each.longitude) for each in photos)
            spread = math.ceil(max((metres_between(site.position, fix) for fix in fixes if fix), default=0))
            row |= site.position._asdict() | {"coordinateUncertainty": spread or None}
        else:
            row |= {"latitude": 0, "longitude": 0, "coordinateUncertainty": ANYWHERE_METRES}
            row["deploymentComments"] = f"No position is given. {row['deploymentComments']}".strip()
        rows.append(row)
        deployment_of |= {each.id: row["deploymentID"] for each in seen}
    return rows, deployment_of


def _running(site: Site) -> list[Period]:
    """The standard has no down times, and its readers count a whole deployment as effort, so each ends one."""
    found = []
    for period in site.periods:
        (first, last), zone = period.stretch, datetime.fromisoformat(period.started_at).tzinfo
        for start, end in period.less(site.outages):
            ended = (end - timedelta(seconds=end.time() == time())).replace(tzinfo=zone).isoformat()
            started = period.started_at if start == first else start.replace(tzinfo=zone).isoformat()
            found.append(Period(started, period.ended_at if end == last else ended, period.camera))
    return found


def _period_of(periods: Sequence[Period], sighting: Sighting) -> Period | None:
    """On a day when one ends and the next begins, the time of day decides."""
    taken = sighting.photo.taken_at
    covering = [each for each in periods if taken and each.covers(taken.date())]
    begun = [each for each in covering if taken and each.started_at[:19] <= taken.isoformat()]
    return begun[-1] if begun else next(iter(covering), None)


def _instant(moment: str, *, is_end: bool = False) -> datetime:
    """A bare date stands for the start or the end of that day."""
    moment = moment.removesuffix("~")
    stated = datetime.fromisoformat(f"{moment}T23:59:59" if is_end and "T" not in moment else moment)
    return LocalTime.of(stated).instant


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
            "title": export.title("Identified animals"),
            "samplingDesign": "opportunistic",
            "captureMethod": ["activityDetection"],
            "individualAnimals": True,
            "observationLevel": ["media", "event"],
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
    is_for_studies=True,
)
