"""A stream's passes. They have no original file, so each kept frame becomes a photo of its own."""

import json
import os
import shutil
import uuid
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide, unattended
from piebald.catalogue.records import PENDING, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.suggesting import suggest
from piebald.errors import UnreadablePhoto, writing_to
from piebald.files import SCRATCH, write_atomically
from piebald.matching.presets import DEFAULT_PRESET
from piebald.photos.box import Box
from piebald.photos.clock import LocalTime
from piebald.photos.crop import encode_jpeg
from piebald.photos.entry import Entry, load
from piebald.photos.stretch import Stretch, shared_out, way_columns, way_from
from piebald.progress import Progress, Within
from piebald.workflows.loading import keep_files

if TYPE_CHECKING:
    from piebald.tracking.passes import Pass

_NOTES = "pass.json"
_QUALITY = 88


@dataclass(frozen=True)
class StoredPass:
    encounter_id: int
    sighting_ids: list[int]
    suggestion: Suggestion | None
    """None if a person has decided it already."""


def spool(finished: "Pass", folder: Path, *, recording: str, site: str = "") -> Path:
    """Write a pass, whose times are Unix times, to a folder of its own in `folder`. That needs no catalogue, so nothing
    is lost while one is locked. The folders' names sort by time, and a half-written one is hidden.
    """
    name = f"{finished.start_ms:014}-{uuid.uuid4().hex[:8]}"
    scratch = folder / f"{SCRATCH}{name}"
    frames = [{"ms": each.frame.ms, "box": astuple(each.box)[:4], "side": each.side} for each in finished.frames]
    notes = {"recording": recording, "site": site, "way": way_columns(finished.way)["way"], "frames": frames}
    try:
        for each in finished.frames:
            write_atomically(scratch / f"{each.frame.ms}.jpg", encode_jpeg(each.frame.image(), _QUALITY))
        write_atomically(scratch / _NOTES, json.dumps(notes).encode())
        with writing_to(folder):
            os.replace(scratch, folder / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return folder / name


def store(
    catalogue: Catalogue,
    spooled: Path,
    *,
    preset: str = DEFAULT_PRESET,
    device: str | None = None,
    progress: Progress | None = None,
) -> StoredPass:
    """Put a spooled pass into the review queue as one encounter, and identify it. Run again after an interruption,
    it adds nothing twice. Raises UnreadablePhoto if the folder is damaged.
    """
    progress = progress or Progress()
    frames = [load(entry)[0] for entry in _entries(spooled)]
    paths = [keep_files(catalogue, each, copy=True) for each in frames]
    with unattended(), decide(catalogue, "queue", "Added a camera's pass to the review queue") as decision:
        ids, encounter_id = [], None
        for frame, path in zip(frames, paths, strict=True):
            if existing := reading.sighting_with_crop(catalogue, frame.crop.key):
                ids.append(existing.id)
            else:
                encounter_id = encounter_id or decision.insert("encounter", label=frame.entry.encounter)
                ids.append(editing.add_sighting(decision, frame, path, encounter_id))
    sightings = reading.sightings(catalogue, list(dict.fromkeys(ids)))
    if waiting := [each for each in sightings if each.status == PENDING]:
        suggest(engine_for(catalogue, device, progress), waiting, preset, Within(progress))
    suggested = suggestions.read(catalogue, [each.id for each in waiting[:1]])
    return StoredPass(sightings[0].encounter_id, [each.id for each in sightings], next(iter(suggested.values()), None))


def _entries(spooled: Path) -> list[Entry]:
    try:
        notes = json.loads((spooled / _NOTES).read_bytes())
        way, frames = way_from(notes["way"]), notes["frames"]
        return [
            Entry(
                path := spooled / f"{int(frame['ms'])}.jpg",
                str(path),
                encounter=f"pass {spooled.name}",
                side=frame["side"],
                location=notes["site"],
                box=replace(Box(*frame["box"][:4]), relative=True),
                stretch=Stretch(notes["recording"], 1, (way[0][0], way[-1][0]), frame["ms"], part),
            ).at(LocalTime.of(datetime.fromtimestamp(frame["ms"] / 1000).astimezone()))
            for frame, part in zip(frames, shared_out(way, [each["ms"] for each in frames]), strict=True)
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UnreadablePhoto(f"the notes on the pass in {spooled} are damaged") from error
