"""A Camtrap DP package's observations to entries."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from piebald.exchange.camtrap_tables import ANYWHERE_METRES, BOX, FIELDS, UNDATED, Row, files_of, read_rows
from piebald.exchange.cells import Record, entries_from
from piebald.exchange.dates import parse_time
from piebald.exchange.source import Reading, Source
from piebald.wording import count

Observed = list[tuple[int, Row]]


def read_package(folder: Path, how: Reading) -> Source:
    deployments = {row["deploymentID"]: row for _, row in read_rows(folder, "deployments")}
    media = {row["mediaID"]: row for _, row in read_rows(folder, "media", "mediaID", "filePath")}
    observations = read_rows(folder, "observations", "observationType")
    source = Source("Camtrap DP package", files=[file for name in FIELDS for file in files_of(folder, name)])
    source.files.append(folder / "datapackage.json")
    own: dict[str, Observed] = defaultdict(list)
    for number, row in observations:
        own[row["mediaID"]].append((number, row))
    events = _events_by_medium(_animals(own.pop("", [])), list(media.values()), source.warnings)
    records: list[Record] = []
    for key in dict.fromkeys([*own, *events]):
        medium = media.get(key, defaultdict(str))
        seen = _animals(own[key]) if key in own else events[key][:1]
        for number, row in seen:
            cells = _cells(row, medium, deployments.get(row["deploymentID"], defaultdict(str)))
            records.append((number, cells | _name(row, seen, events.get(key, []))))
    if unseen := len(media.keys() - events.keys() - {key for key, rows in own.items() if _animals(rows)}):
        source.left_out.append(f"Left out {count(unseen, 'file')} of media in which no animal was observed.")
    records.sort(key=lambda record: record[0])
    source.entries = entries_from(folder / "observations.csv", records, how, source.warnings, folder / "media")
    return source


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
        is_clear = bool(row["bboxWidth"]) or all(
            _stated_name(other) == name and other["count"] in ("", "1")
            for _, other in in_photo
            if other["classificationMethod"].lower() != "machine"
        )
        if exact := unquote(_tags(row).get("name", "")):
            return {"identity": exact, "confirmed_by": "Piebald"}
    else:
        name = ", ".join(dict.fromkeys(filter(None, (_stated_name(event) for _, event in events))))
        is_clear = is_one_animal(events) and is_one_animal(in_photo)
    doubt = f"several animals were observed, and nothing says which of them is “{name}”"
    return {"identity": name, "doubt": doubt if name and not is_clear else ""}


def _cells(row: Row, medium: Row, place: Row) -> dict[str, str]:
    tags = _tags(row)
    when, start = parse_time(medium["timestamp"]), parse_time(place["deploymentStart"])
    date = medium["timestamp"]
    if when and when.zone_assumed and start and start.utc_offset is not None and not start.zone_assumed:
        date = when.instant.astimezone(start.instant.tzinfo).isoformat()
    cells = {
        "path": medium["fileName"] if "://" in medium["filePath"] and medium["fileName"] else medium["filePath"],
        "date": "" if medium["mediaComments"] == UNDATED else date,
        "clock_suspect": place["timestampIssues"],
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
