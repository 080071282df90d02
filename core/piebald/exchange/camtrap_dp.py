"""Camtrap DP 1.0: deployments.csv, media.csv and observations.csv, described by datapackage.json."""

import json
import mimetypes
import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from piebald.catalogue import reading
from piebald.catalogue.records import CONFIRMED, Sighting
from piebald.errors import PiebaldError
from piebald.exchange import sheets, table
from piebald.exchange.outgoing import Export, UniqueNames
from piebald.exchange.source import Reading, Source
from piebald.files import safe_name, write_atomically

_STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0"
FIELDS = {
    "deployments": "deploymentID locationID locationName latitude longitude coordinateUncertainty deploymentStart "
    "deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight cameraDepth cameraTilt cameraHeading "
    "detectionDistance timestampIssues baitUse featureType habitat deploymentGroups deploymentTags deploymentComments",
    "media": "mediaID deploymentID captureMethod timestamp filePath filePublic fileName fileMediatype exifData "
    "favorite mediaComments",
    "observations": "observationID deploymentID mediaID eventID eventStart eventEnd observationLevel observationType "
    "cameraSetupType scientificName count lifeStage sex behavior individualID individualPositionRadius "
    "individualPositionAngle individualSpeed bboxX bboxY bboxWidth bboxHeight classificationMethod classifiedBy "
    "classificationTimestamp classificationProbability observationTags observationComments",
}
_BOX = ("bboxX", "bboxY", "bboxWidth", "bboxHeight")
# The standard demands a position and a time. These mark the stand-ins, so that reading leaves them out again.
_ANYWHERE_METRES = 20_000_000
_UNDATED = "The time of this photo is not known; the timestamp is when it was named."


def is_package(folder: Path) -> bool:
    return all((folder / f"{name}.csv").is_file() for name in ("media", "observations"))


def read_package(folder: Path, how: Reading) -> Source:
    deployments = {row.get("deploymentID"): row for _, row in _rows(folder, "deployments")}
    media = {row.get("mediaID"): row for _, row in _rows(folder, "media", "mediaID", "filePath")}
    observations = [
        (n, row) for n, row in _rows(folder, "observations", "observationType") if row["observationType"] == "animal"
    ]
    by_deployment = defaultdict(list)
    for medium in media.values():
        by_deployment[medium["deploymentID"]].append(medium)
    itemised = {row["mediaID"] for _, row in observations}
    records = []
    for number, row in observations:
        in_event = (
            m for m in by_deployment[row["deploymentID"]] if row["eventStart"] <= m["timestamp"] <= row["eventEnd"]
        )
        shown = (
            [media.get(row["mediaID"], defaultdict(str))]
            if row["mediaID"]
            else [m for m in in_event if m["mediaID"] not in itemised]
        )
        place = deployments.get(row["deploymentID"], defaultdict(str))
        tags = dict(tag.strip().partition(":")[::2] for tag in row["observationTags"].split("|"))
        cells = {
            "identity": "" if row["classificationMethod"].lower() == "machine" else row["individualID"],
            "encounter": row["eventID"],
            "species": row["scientificName"],
            "sex": row["sex"],
            "side": tags.get("side", ""),
            "location": place["locationName"] or place["locationID"],
            "bbox": " ".join(row[part] for part in _BOX).strip(),
        }
        if place["coordinateUncertainty"] != str(_ANYWHERE_METRES):
            cells |= {"latitude": place["latitude"], "longitude": place["longitude"]}
        if "seed" in tags:
            cells["seed"] = tags["seed"]
        for medium in shown:
            date = "" if medium["mediaComments"] == _UNDATED else medium["timestamp"]
            file = medium["fileName"] if "://" in medium["filePath"] and medium["fileName"] else medium["filePath"]
            records.append((number, cells | {"path": file, "date": date}))
    source = Source("Camtrap DP package")
    source.entries = table.entries_from(folder / "observations.csv", records, how, source.warnings, folder / "media")
    return source


def write_package(export: Export) -> int:
    export.require_empty_folder()
    confirmed = reading.with_status(export.catalogue, CONFIRMED)
    if not confirmed:
        raise PiebaldError(f"{export.catalogue.folder} has no confirmed photos to export.")
    sexes = {each.id: each.sex.lower() for each in reading.individuals(export.catalogue)}
    names = UniqueNames(lambda stem: safe_name(re.sub(r"\.+", "_", stem)))
    deployments: dict[tuple[Any, ...], dict[str, Any]] = {}
    media: dict[Path, dict[str, Any]] = {}
    observations = []
    for each in export.tracked(confirmed):
        photo = each.photo
        when = _timestamp(photo.taken_at or datetime.fromisoformat(each.decided_at or datetime.now().isoformat()))
        deployment = _deployment(deployments, each, when, export.locations)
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
                "individualID": each.name,
                "classificationMethod": "human",
                "classifiedBy": each.decided_by,
                "classificationTimestamp": each.decided_at,
                "observationTags": f"seed:{'yes' if each.is_seed else 'no'}"
                + (f"|side:{each.side}" if each.side else ""),
            }
        )
        if each.box and whole:
            shares = (
                each.box.x / photo.width,
                each.box.y / photo.height,
                each.box.width / photo.width,
                each.box.height / photo.height,
            )
            observations[-1] |= dict(zip(_BOX, shares, strict=True))
    tables = {"deployments": list(deployments.values()), "media": list(media.values()), "observations": observations}
    for name, rows in tables.items():
        header = FIELDS[name].split()
        sheets.write_text(export.out / f"{name}.csv", header, ([row.get(field) for field in header] for row in rows))
    descriptor = _descriptor(export, tables["deployments"], sorted({each.species for each in confirmed} - {""}))
    write_atomically(export.out / "datapackage.json", json.dumps(descriptor, indent=2).encode())
    return len(confirmed)


def _rows(folder: Path, name: str, *required: str) -> list[tuple[int, dict[str, str]]]:
    path, known = folder / f"{name}.csv", {field.lower(): field for field in FIELDS[name].split()}
    if not path.is_file():
        return []
    rows = sheets.read_rows(path, lambda row: sum(cell.lower() in known for cell in row))
    numbered = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    header = [known.get(cell.lower(), cell) for cell in numbered[0][1]] if numbered else []
    for field in required:
        if field not in header:
            raise PiebaldError(f"{path} has no {field} column, which Camtrap DP 1.0 requires.")
    return [(number, defaultdict(str, zip(header, row, strict=False))) for number, row in numbered[1:]]


def _timestamp(moment: datetime) -> str:
    """Cameras record no time zone, so theirs is taken to be this computer's."""
    return moment.astimezone().isoformat(timespec="seconds")


def _deployment(
    deployments: dict[tuple[Any, ...], dict[str, Any]], sighting: Sighting, when: str, locations: bool
) -> str:
    photo = sighting.photo
    row = deployments.setdefault(
        (photo.location, photo.latitude, photo.longitude),
        {"deploymentID": f"d{len(deployments) + 1}", "deploymentStart": when, "deploymentEnd": when},
    )
    row["deploymentStart"], row["deploymentEnd"] = min(row["deploymentStart"], when), max(row["deploymentEnd"], when)
    row["locationName"] = photo.location if locations else ""
    if locations and photo.latitude is not None:
        row |= {"latitude": photo.latitude, "longitude": photo.longitude}
    else:
        row |= {
            "latitude": 0,
            "longitude": 0,
            "coordinateUncertainty": _ANYWHERE_METRES,
            "deploymentComments": "No position is given.",
        }
    if photo.taken_at is None:
        row["timestampIssues"] = "true"
    return row["deploymentID"]


def _medium(media_id: str, deployment: str, file: Path, when: str, *, dated: bool) -> dict[str, Any]:
    return {
        "mediaID": media_id,
        "deploymentID": deployment,
        "timestamp": when,
        "filePath": f"media/{file.name}",
        "filePublic": "false",
        "fileName": file.name,
        "fileMediatype": mimetypes.guess_type(file.name)[0] or f"image/{file.suffix[1:].lower()}",
        "mediaComments": "" if dated else _UNDATED,
    }


def _descriptor(export: Export, deployments: list[dict[str, Any]], species: list[str]) -> dict[str, Any]:
    return {
        "profile": f"{_STANDARD}/camtrap-dp-profile.json",
        "created": _timestamp(datetime.now()),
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
