"""The steps that decisions are made of. Each runs inside an open `Decision`."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from piebald.catalogue import pictures, reading
from piebald.catalogue.history import Decision, now
from piebald.catalogue.records import CONFIRMED, PENDING
from piebald.catalogue.rules import clean_name
from piebald.photos.box import Box
from piebald.photos.entry import Loaded


def individual_for(decision: Decision, name: str, **details: str) -> int:
    """Found or made. Details fill only what is still blank."""
    name = clean_name(name)
    individual_id = reading.individual_named(decision.catalogue, name)
    if individual_id is None:
        return decision.insert("individual", name=name, **details)
    row = decision.require("individual", individual_id)
    decision.update(
        "individual", individual_id, **{key: value for key, value in details.items() if value and not row[key]}
    )
    return individual_id


def encounter_for(decision: Decision, individual_id: int | None, label: str) -> int:
    """The key is (individual, label); a blank label is an encounter of its own."""
    existing = label and decision.catalogue.value(
        """SELECT e.id FROM sighting s JOIN encounter e ON e.id = s.encounter_id
           WHERE s.individual_id = ? AND +e.label = ? LIMIT 1""",
        individual_id,
        label,
    )
    return existing or decision.insert("encounter", label=label)


def photo_for(decision: Decision, loaded: Loaded, path: Path) -> int:
    entry = loaded.entry
    existing = decision.catalogue.value(
        "SELECT id FROM photo WHERE hash = ? AND frame_ms IS ?", loaded.photo_hash, entry.frame_ms
    )
    return existing or decision.insert(
        "photo",
        hash=loaded.photo_hash,
        frame_ms=entry.frame_ms,
        width=loaded.width,
        height=loaded.height,
        pixel_hash=loaded.pixel_hash or None,
        utc_offset=entry.utc_offset,
        clock_suspect=int(entry.clock_suspect),
        taken_at=entry.date and entry.date.isoformat(timespec="seconds"),
        location=entry.location,
        latitude=entry.latitude,
        longitude=entry.longitude,
        **pictures.path_columns(decision.catalogue, path),
    )


def add_sighting(decision: Decision, loaded: Loaded, path: Path, encounter_id: int, **decided: Any) -> int:
    """It waits for review unless `decided` says otherwise. Its crop must already be saved."""
    return decision.insert(
        "sighting",
        photo_id=photo_for(decision, loaded, path),
        encounter_id=encounter_id,
        crop_key=loaded.crop.key,
        box=box_column(loaded.entry.box),
        side=loaded.entry.side,
        species=loaded.entry.species,
        **({"status": PENDING} | decided),
    )


def box_column(box: Box | None) -> str | None:
    return json.dumps([box.x, box.y, box.width, box.height]) if box else None


def confirmed_as(
    decision: Decision, individual_id: int, *, seed: bool, confidence: float | None = None
) -> dict[str, Any]:
    return {
        "status": CONFIRMED,
        "individual_id": individual_id,
        "is_seed": int(seed),
        "confidence": confidence,
    } | _signed(decision)


def unnamed(decision: Decision, status: str) -> dict[str, Any]:
    signature = {"decided_by": None, "decided_at": None} if status == PENDING else _signed(decision)
    return {"status": status, "individual_id": None, "is_seed": 0, "confidence": None} | signature


def part_from_encounters(decision: Decision, sighting_ids: Sequence[int], individual_id: int | None) -> None:
    """Before naming some sightings of an encounter: an encounter never spans two individuals."""
    leaving = defaultdict(list)
    for sighting in reading.sightings(decision.catalogue, sighting_ids):
        leaving[sighting.encounter_id, sighting.encounter_label].append(sighting.id)
    for (encounter_id, label), ids in leaving.items():
        members = decision.catalogue.rows("SELECT id, individual_id FROM sighting WHERE encounter_id = ?", encounter_id)
        if any(member not in ids and owner != individual_id for member, owner in members):
            move_to_encounter(decision, ids, encounter_for(decision, individual_id, label))


def move_to_encounter(decision: Decision, sighting_ids: Collection[int], encounter_id: int) -> None:
    for sighting_id in sighting_ids:
        former = decision.require("sighting", sighting_id)["encounter_id"]
        decision.update("sighting", sighting_id, encounter_id=encounter_id)
        _delete_if_unused(decision, "encounter", former)


def delete_sighting(decision: Decision, sighting_id: int) -> None:
    row = decision.require("sighting", sighting_id)
    for table in ("rejection", "opinion"):
        for row_id in decision.catalogue.column(f"SELECT id FROM {table} WHERE sighting_id = ?", sighting_id):
            decision.delete(table, row_id)
    decision.delete("sighting", sighting_id)
    _delete_if_unused(decision, "encounter", row["encounter_id"])
    _delete_if_unused(decision, "photo", row["photo_id"])


def set_setting(decision: Decision, name: str, value: Any) -> None:
    """None goes back to the default."""
    row_id = decision.catalogue.value("SELECT id FROM setting WHERE name = ?", name)
    if row_id and value is None:
        decision.delete("setting", row_id)
    elif row_id:
        decision.update("setting", row_id, value=json.dumps(value))
    elif value is not None:
        decision.insert("setting", name=name, value=json.dumps(value))


def _signed(decision: Decision) -> dict[str, str]:
    return {"decided_by": decision.catalogue.person, "decided_at": now()}


def _delete_if_unused(decision: Decision, table: str, row_id: int) -> None:
    if not decision.catalogue.value(f"SELECT 1 FROM sighting WHERE {table}_id = ?", row_id):
        decision.delete(table, row_id)
