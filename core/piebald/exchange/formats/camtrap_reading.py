"""A Camtrap DP package's observations to entries."""

import os
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import unquote

from piebald import limits
from piebald.catalogue.places.sites import Site
from piebald.errors import PiebaldError
from piebald.exchange.formats.camtrap_tables import (
    ANYWHERE_METRES,
    BOX,
    FIELDS,
    FROM_PHOTOS,
    UNDATED,
    Row,
    files_of,
    read_rows,
)
from piebald.exchange.source import ReadOptions, Source, locate
from piebald.exchange.tables import columns
from piebald.exchange.tables.cells import Record, apart_by_place, entries_from
from piebald.exchange.tables.coordinates import parse_position
from piebald.exchange.tables.dates import parse_time
from piebald.exchange.tables.site_table import gathered, parse_period
from piebald.photos.entry import Entry
from piebald.wording import count

Observed = list[tuple[int, Row]]
_SLACK = timedelta(days=1)  # A deployment's times are often noted by hand, and in another zone.
_TAKEN_FOR = {
    "path": "filePath",
    "identity": "individualID",
    "encounter": "eventID",
    "date": "timestamp",
    "location": "locationName",
    "latitude": "latitude",
    "longitude": "longitude",
    "camera": "cameraID",
    "species": "scientificName",
    "sex": "sex",
    "bbox": "bboxX",
}
_ALSO_READ = {
    *BOX,
    *["deploymentID", "locationID", "coordinateUncertainty", "deploymentStart", "deploymentEnd", "timestampIssues"],
    *["mediaID", "fileName", "observationID", "eventStart", "eventEnd", "observationLevel", "observationType", "count"],
    *["classificationMethod", "observationTags"],
}


def read_package(folder: Path, how: ReadOptions) -> Source:
    deployments = {row["deploymentID"]: row for _, row in read_rows(folder, "deployments")}
    media = {row["mediaID"]: row for _, row in read_rows(folder, "media", "mediaID", "filePath")}
    observations = read_rows(folder, "observations", "observationType")
    if any(row["sequenceID"] and not row["eventStart"] for _, row in observations):
        raise PiebaldError(f"{folder} is a package from before Camtrap DP 1.0; export it again as version 1.0.")
    source = Source("Camtrap DP package", files=[file for name in FIELDS for file in files_of(folder, name)])
    source.files.append(folder / "datapackage.json")
    rows = [*deployments.values(), *media.values(), *(row for _, row in observations)]
    filled = dict.fromkeys(heading for row in rows for heading, cell in row.items() if cell)
    headings = list(dict.fromkeys([*filled, *" ".join(FIELDS.values()).split()]))
    stated = columns.stated(folder, headings, how.columns, columns.SYNONYMS, "that Piebald reads")
    mapped = {field: "" if place is None else headings[place] for field, place in stated.items()}
    source.columns = {field: heading for field, heading in (_TAKEN_FOR | mapped).items() if heading in filled}
    if (heading := mapped.pop("identity", None)) is not None:
        for _, row in observations:
            row["individualID"] = row[heading] or media.get(row["mediaID"], row)[heading]
    if unread := [heading for heading in filled if heading not in {*source.columns.values(), *_ALSO_READ}]:
        source.left_out.append(f"Left out the columns {', '.join(unread)}.")
    source.sites = _sites(deployments.values(), source.warnings)
    labels = apart_by_place([(row["deploymentID"], row["eventID"]) for _, row in observations])
    own: dict[str, Observed] = defaultdict(list)
    for label, (number, row) in zip(labels, observations, strict=True):
        row["eventID"] = label
        if row["observationType"].lower() != "unclassified":  # Nobody has looked, so its event speaks for it.
            own[row["mediaID"]].append((number, row))
    events = _events_by_medium(_animals(own.pop("", [])), list(media.values()), source.warnings)
    records: list[Record] = []
    for key in dict.fromkeys([*own, *events]):
        medium = media.get(key, defaultdict(str))
        seen = _animals(own[key]) if key in own else events[key][:1]
        for number, row in seen:
            cells = _cells(row, medium, place := deployments.get(row["deploymentID"], defaultdict(str)))
            cells |= {field: row[each] or medium[each] or place[each] for field, each in mapped.items()}
            if key not in own:
                cells |= {f: "" for f in ("species", "sex") if len({e[_TAKEN_FOR[f]] for _, e in events[key]}) > 1}
            if "://" in medium["filePath"]:
                cells["path"] = _downloaded(medium, how.root or folder, folder / "media") or cells["path"]
                cells["remote"] = medium["filePath"]
            records.append((number, cells | _name(row, seen, events.get(key, []))))
    if unseen := len(media.keys() - events.keys() - {key for key, rows in own.items() if _animals(rows)}):
        source.left_out.append(f"Left out {count(unseen, 'file')} of media in which no animal was observed.")
    records.sort(key=lambda record: record[0])
    source.entries = entries_from(folder / "observations.csv", records, how, source.warnings, folder / "media")
    addresses = [cells.get("remote", "") for _, cells in records]
    source.entries = _each_its_own_file(source.entries, addresses)
    if remote := {url for e, url in zip(source.entries, addresses, strict=True) if url and not os.path.isfile(e.path)}:
        source.warnings.append(
            f"{count(len(remote), 'photo is', 'photos are')} on the web, and Piebald downloads none; "
            f"save each as {folder / 'media' / 'deploymentID' / 'fileName'}."
        )
    return source


def _sites(deployments: Iterable[Row], warnings: list[str]) -> list[Site]:
    """Also those where nothing was observed: a camera that saw nothing is still effort."""
    found = []
    for row in deployments:
        try:
            is_placed = row["coordinateUncertainty"] != str(ANYWHERE_METRES)
            position = parse_position(row["latitude"], row["longitude"]) if is_placed else None
            ends = row["deploymentStart"], row["deploymentEnd"]
            is_known = any(ends) and FROM_PHOTOS not in row["deploymentComments"]
            periods = (parse_period(*ends, row["cameraID"]),) if is_known else ()
        except ValueError as error:
            warnings.append(f"The deployment {row['deploymentID']} gives no site: {error}.")
            continue
        if (name := row["locationName"] or row["locationID"]) or position:
            found.append(Site(name[: limits.CHARACTERS_PER_NAME], position, periods))
    return gathered(found, warnings)


def _downloaded(medium: Row, *folders: Path) -> str:
    """A remote photo's place here, if it was saved in a folder for its deployment."""
    path = f"{medium['deploymentID']}/{medium['fileName']}"
    return path if os.path.isfile(locate(path, *folders)) else ""


def _each_its_own_file(entries: list[Entry], addresses: Sequence[str]) -> list[Entry]:
    """Cameras repeat file names, so a name alone may stand for several remote photos."""
    stands_for = Counter(
        path for path, url in {(e.path, url) for e, url in zip(entries, addresses, strict=True)} if url
    )
    why = "several photos of the package have this file name; put each in a folder named by its deploymentID"
    return [replace(entry, problem=why) if stands_for[entry.path] > 1 else entry for entry in entries]


def _animals(observed: Observed) -> Observed:
    return [(number, row) for number, row in observed if row["observationType"].lower() == "animal"]


def _instant(text: str) -> datetime | None:
    time = parse_time(text)
    return time.instant if time else None


def _events_by_medium(events: Observed, media: Sequence[Row], warnings: list[str]) -> dict[str, Observed]:
    timed = defaultdict(list)
    for instant, medium in sorted(((at, m) for m in media if (at := _instant(m["timestamp"]))), key=lambda p: p[0]):
        timed[medium["deploymentID"]].append((instant, medium["mediaID"]))
    covering: dict[str, Observed] = defaultdict(list)
    for number, row in events:
        start, end, taken = _instant(row["eventStart"]), _instant(row["eventEnd"]), timed[row["deploymentID"]]
        first = bisect_left(taken, start, key=lambda pair: pair[0]) if start else len(taken)
        within = taken[first : bisect_right(taken, end, key=lambda pair: pair[0]) if end else 0]
        for _, key in within:
            covering[key].append((number, row))
        if not within:
            warnings.append(f"observations, row {number}: no photo was taken during this event, so it is left out.")
    return covering


def _tags(row: Row) -> dict[str, str]:
    return dict(tag.strip().partition(":")[::2] for tag in row["observationTags"].split("|"))


def _stated_name(row: Row) -> str:
    return "" if row["classificationMethod"].lower() == "machine" else row["individualID"]


def _name(row: Row, in_photo: Observed, events: Observed) -> dict[str, str]:
    """An observation's own name needs a box or a photo to itself; an event's needs the whole event to itself."""

    def is_one_animal(rows: Observed) -> bool:
        return len(rows) == 1 and rows[0][1]["count"] in ("", "1")

    if row["mediaID"] and (name := _stated_name(row)):
        if (exact := unquote(_tags(row).get("name", ""))) and name in (exact, f"{exact} (name)"):
            return {"identity": exact, "confirmed_by": "Piebald"}
        in_event = [_stated_name(event) for _, event in events if event["scientificName"] == row["scientificName"]]
        if in_event and all(in_event) and name not in in_event and "seed" not in _tags(row):  # Not Piebald's own.
            return {"identity": name, "doubt": f"it is named “{name}”, but its event is named “{in_event[0]}”"}
        is_clear = bool(row["bboxWidth"] and row["count"] in ("", "1")) or all(
            _stated_name(other) == name and other["count"] in ("", "1")
            for _, other in in_photo
            if other["classificationMethod"].lower() != "machine"
        )
    else:
        name = ", ".join(dict.fromkeys(filter(None, (_stated_name(event) for _, event in events))))
        is_clear = is_one_animal(events) and is_one_animal(in_photo)
        if not name and (row["individualID"] or any(event["individualID"] for _, event in events)):
            return {"doubt": "a machine named it, and no person"}
    doubt = f"several animals were observed, and nothing says which of them is “{name}”"
    return {"identity": name, "doubt": doubt if name and not is_clear else ""}


def _cells(row: Row, medium: Row, place: Row) -> dict[str, str]:
    tags = _tags(row)
    when, start = parse_time(medium["timestamp"]), parse_time(place["deploymentStart"])
    date = medium["timestamp"]
    if when and when.zone_assumed and start and start.utc_offset is not None and not start.zone_assumed:
        date = when.instant.astimezone(start.instant.tzinfo).isoformat()
    end = _instant(place["deploymentEnd"])
    is_outside = when and start and end and max(start.instant - when.instant, when.instant - end) > _SLACK
    cells = {
        "path": medium["fileName"] if "://" in medium["filePath"] and medium["fileName"] else medium["filePath"],
        "date": "" if medium["mediaComments"] == UNDATED else date,
        "clock_suspect": "true" if is_outside else place["timestampIssues"],
        "encounter": row["eventID"],
        "species": row["scientificName"],
        "sex": row["sex"],
        "side": tags.get("side", ""),
        "seed": tags.get("seed", ""),
        "location": place["locationName"] or place["locationID"],
        "camera": place["cameraID"],
        "bbox": " ".join(row[part] for part in BOX).strip() if row["mediaID"] else "",
    }
    if place["coordinateUncertainty"] != str(ANYWHERE_METRES):
        cells |= {"latitude": place["latitude"], "longitude": place["longitude"]}
    return cells
