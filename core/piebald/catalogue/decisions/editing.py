"""The steps that decisions are made of. Each runs inside an open `Decision`."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from piebald.catalogue import fields, names, reading
from piebald.catalogue.decisions.decision import Decision, Row, now
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.files import pictures
from piebald.catalogue.kinds import KINDS, REFERENCES
from piebald.catalogue.places import sites
from piebald.catalogue.records import CONFIRMED, PENDING
from piebald.photos import gps
from piebald.photos.box import Box
from piebald.photos.entry import Loaded


def individual_for(decision: Decision, name: str, **details: str) -> int:
    """Found by her present name, or made. Details fill only what is still blank."""
    name = clean_name(name)
    individual_id = reading.individual_named(decision.catalogue, name)
    if individual_id is None:
        return decision.insert("individual", name=name, **details)
    row = decision.require("individual", individual_id)
    decision.update(
        "individual", individual_id, **{key: value for key, value in details.items() if value and not row[key]}
    )
    return individual_id


def present_name(decision: Decision, name: str) -> str:
    """Of the animal that a person means by any of her names; the name itself if it is nobody's."""
    match = names.find(decision.catalogue, name := clean_name(name))
    if match and match.relation:
        decision.took(name, "individual", match.id)
    return match.name if match else name


def rename(decision: Decision, table: str, row_id: int, name: str) -> None:
    """It is still known by the name that it had."""
    row = decision.require(table, row_id)
    if name != row["name"]:
        decision.update(table, row_id, name=name, **names.remembering(table, row, [row["name"]]))
        _rename_in_photos(decision, table, row_id)


def place_columns(decision: Decision, location: str) -> Row:
    """For a photo whose place is called this."""
    columns = sites.place_columns(decision.catalogue, location)
    if columns["site_id"] and columns["location"] != location:
        decision.took(location, "site", columns["site_id"])
    return columns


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
    latitude, longitude = gps.fix_of(entry.latitude, entry.longitude)
    return existing or decision.insert(
        "photo",
        hash=loaded.photo_hash,
        frame_ms=entry.frame_ms,
        width=loaded.width,
        height=loaded.height,
        pixel_hash=loaded.pixel_hash or None,
        taken_at=entry.date and entry.date.isoformat(timespec="seconds"),
        **place_columns(decision, entry.location),
        **KINDS["photo"].given(entry),
        latitude=latitude,
        longitude=longitude,
        **pictures.path_columns(decision.catalogue, path),
    )


def add_sighting(decision: Decision, loaded: Loaded, path: Path, encounter_id: int, **decided: Any) -> int:
    """It waits for review unless `decided` says otherwise. Its crop must already be saved."""
    sighting_id = decision.insert(
        "sighting",
        photo_id=photo_for(decision, loaded, path),
        encounter_id=encounter_id,
        crop_key=loaded.crop.key,
        box=box_column(loaded.entry.box),
        **KINDS["sighting"].given(loaded.entry),
        **({"status": PENDING} | decided),
    )
    if stretch := loaded.entry.stretch:
        decision.insert("stretch", sighting_id=sighting_id, **stretch.columns())
    return sighting_id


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


def own_encounter(decision: Decision, sighting_ids: Collection[int]) -> None:
    """Its id follows from its photos, so two people who group them alike are in no conflict."""
    keys = sorted(decision.require("sighting", each)["crop_key"] for each in sighting_ids)
    uid = hashlib.sha256(" ".join(keys).encode()).hexdigest()[:24]
    is_taken = any(
        set(decision.ids("sighting", encounter_id=each)) - set(sighting_ids)
        for each in decision.ids("encounter", uid=uid)
    )
    move_to_encounter(decision, sighting_ids, decision.insert("encounter", label="", uid=None if is_taken else uid))


def gather_encounters(decision: Decision, individual_id: int) -> None:
    """One animal has one encounter to a label."""
    first: dict[str, int] = {}
    for sighting_id, encounter_id, label in decision.catalogue.rows(
        """SELECT s.id, e.id, e.label FROM sighting s JOIN encounter e ON e.id = s.encounter_id
           WHERE s.individual_id = ? AND +e.label != '' ORDER BY e.id""",
        individual_id,
    ):
        if first.setdefault(label, encounter_id) != encounter_id:
            move_to_encounter(decision, [sighting_id], first[label])


def delete_sighting(decision: Decision, sighting_id: int) -> None:
    delete(decision, "sighting", sighting_id)


def delete(decision: Decision, table: str, row_id: int) -> None:
    """With all that belongs to it. What merely points at it, as a calf at her mother, stays."""
    row = decision.require(table, row_id)
    for source, column, target in REFERENCES:
        for referrer in decision.ids(source, **{column: row_id}) if target == table else ():
            if source in ("individual", "photo"):
                decision.update(source, referrer, **{column: None})
            elif decision.get(source, referrer):
                delete(decision, source, referrer)
    decision.delete(table, row_id)
    if table == "sighting":
        _delete_if_unused(decision, "encounter", row["encounter_id"])
        _delete_if_unused(decision, "photo", row["photo_id"])


def merge_rows(decision: Decision, table: str, gone_id: int, kept_id: int) -> None:
    """Two animals, sites or fields are one. All that pointed at the one that goes points at the other."""
    gone, kept = decision.require(table, gone_id), decision.require(table, kept_id)
    for source, column, target in REFERENCES:
        for referrer in decision.ids(source, **{column: gone_id}) if target == table else ():
            row = decision.require(source, referrer) | {column: kept_id}
            key = KINDS[source].key
            if column in key and decision.ids(source, **{each: row[each] for each in key}):
                decision.delete(source, referrer)
            else:
                decision.update(
                    source, referrer, **{column: None if (source, referrer) == (table, kept_id) else kept_id}
                )
    for conflict_id, value in decision.catalogue.rows(
        "SELECT id, value FROM conflict WHERE instr(value, ?)", gone["uid"]
    ):
        decision.update("conflict", conflict_id, value=value.replace(gone["uid"], kept["uid"]))
    gone, kept = decision.require(table, gone_id), decision.require(table, kept_id)
    decision.delete(table, gone_id, into=kept["uid"])
    if table == "individual":
        gather_encounters(decision, kept_id)
        gone["other_names"] = fields.joined([gone["name"], gone["other_names"]], ", ", frozenset({kept["name"]}))
        gone |= {column: None for column in KINDS[table].refers if gone[column] == kept_id}
        merged = {name: each.merged(kept[name], gone[name]) for name, each in fields.ANIMAL_FIELDS.items()}
        unlisted = [gone["name"]] * ("," in gone["name"])  # Commas part her other names.
        merged |= names.remembering(table, kept, [gone["former_names"], *unlisted])
    else:
        blanks = [cell.blanks for cell in KINDS[table].cells if all(kept[c] in (None, "") for c in cell.blanks)]
        merged = {column: gone[column] for columns in blanks for column in columns}
        merged |= names.remembering(table, kept, [gone["name"], *names.aliases_of(table, gone)])
    decision.update(table, kept_id, **merged)
    _rename_in_photos(decision, table, kept_id)


def set_keyed(decision: Decision, table: str, key: dict[str, Any], values: dict[str, Any] | None) -> None:
    """The one row that has this key gets these values; None deletes it."""
    row_id = next(iter(decision.ids(table, **key)), None)
    if row_id and values is None:
        delete(decision, table, row_id)
    elif row_id and values:
        decision.update(table, row_id, **values)
    elif values is not None:
        decision.insert(table, **key, **values)


def set_rows(decision: Decision, table: str, owner: Row, wanted: Sequence[Row]) -> None:
    """The rows that have the values of `owner` become `wanted`. One that a person edited stays the row that it was,
    so that a merge sees a correction, and not a deletion beside an addition.
    """
    key = [column for column in KINDS[table].key if column not in owner]
    left = {each: decision.require(table, each) for each in decision.ids(table, **owner)}
    waiting = dict(enumerate(wanted))

    def likeness(pair: tuple[int, int]) -> tuple[bool, int]:
        row, values = left[pair[0]], waiting[pair[1]]
        return all(row[c] == values[c] for c in key), sum(row[c] == value for c, value in values.items())

    for row_id, place in sorted(product(left, waiting), key=likeness, reverse=True):
        if row_id in left and place in waiting:
            del left[row_id]
            decision.update(table, row_id, **waiting.pop(place))
    for row_id in left:
        delete(decision, table, row_id)
    for values in waiting.values():
        decision.insert(table, **owner, **values)


def set_setting(decision: Decision, name: str, value: Any) -> None:
    """None goes back to the default."""
    set_keyed(decision, "setting", {"name": name}, None if value is None else {"value": json.dumps(value)})


def _rename_in_photos(decision: Decision, table: str, row_id: int) -> None:
    """A photo repeats the name of its site."""
    for photo_id in decision.ids("photo", site_id=row_id) if table == "site" else ():
        decision.update("photo", photo_id, location=decision.require(table, row_id)["name"])


def _signed(decision: Decision) -> dict[str, str]:
    return {"decided_by": decision.catalogue.person, "decided_at": now()}


def _delete_if_unused(decision: Decision, table: str, row_id: int) -> None:
    if not decision.catalogue.value(f"SELECT 1 FROM sighting WHERE {table}_id = ?", row_id):
        decision.delete(table, row_id)
