"""Changes that a merge held back because two people changed the same thing, and settling them."""

import json
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from piebald.catalogue import groups
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.decision import Decision, Row
from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.records import CONFIRMED, PENDING
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.photos.box import Box
from piebald.photos.crop import crop_key

SETTLED = "Settled a conflict"
"""How the summary of a settling starts. After its colon, it quotes both sides."""
_SHOWN_CHARACTERS = 120


@dataclass(frozen=True)
class Conflict:
    id: int
    """Its number, which no dispute shares."""
    subject: str
    """An animal's or a site's name, or a photo's path."""
    field: str
    ours: str
    theirs: str
    who: str
    """Who made the change that is held back."""
    at: str
    sighting_id: int | None = None
    """A photo to show with it."""
    other_name: str | None = None
    """Set if it is about who is in that photo: the other side's name for the animal, or "" if it has none."""

    def __str__(self) -> str:
        if self.field == EXISTS:
            return f"{self.subject} was {self.ours} here, but {self.theirs} there."
        return f"{self.subject}: the {self.field} is {self.ours} here, but {self.theirs} there."


def open_conflicts(catalogue: Catalogue) -> list[Conflict]:
    """Oldest first. One whose sides have come to agree is no longer open."""
    with catalogue.snapshot():
        described = (_described(catalogue, dict(row)) for row in catalogue.rows("SELECT * FROM conflict ORDER BY id"))
        return [each for each in described if each]


def conflict(catalogue: Catalogue, number: int) -> Conflict | None:
    row = _row(catalogue, "conflict", id=number)
    return _described(catalogue, row) if row else None


def settle(decision: Decision, number: int, *, take: bool) -> None:
    """Either answer is a new change, which replaces both sides in every catalogue that it reaches."""
    held_back = decision.require("conflict", number)
    decision.delete("conflict", number)
    table, row_id, name = held_back["kind"], held_back["row_id"], held_back["cell"]
    if take != bool(held_back["is_ours"]):
        _apply(decision, table, row_id, name, json.loads(held_back["value"]))
    if decision.get(table, row_id):
        decision.affirm(table, row_id, *(("uid",) if name == EXISTS else KINDS[table].cell[name].blanks))


def _apply(decision: Decision, table: str, row_id: int, name: str, value: list[Any]) -> None:
    catalogue, kind = decision.catalogue, KINDS[table]
    if name == EXISTS:
        successor = _row(catalogue, table, uid=value[0]) if value[0] else None
        if successor and successor["id"] != row_id:
            editing.merge_rows(decision, table, row_id, successor["id"])
        else:
            editing.delete(decision, table, row_id)
        return
    values = dict(zip(kind.cell[name].columns, value, strict=True))
    for column in values.keys() & kind.refers.keys():
        target = values[column] and _row(catalogue, kind.refers[column], uid=values[column])
        if values[column] and not target:
            noun = KINDS[kind.refers[column]].noun
            raise PiebaldError(f"The {noun} that the other side chose has been deleted here, so keep this side.")
        values[column] = target and target["id"]
    if name == "name" and (twin := _row(catalogue, table, name=values["name"])) and twin["id"] != row_id:
        editing.merge_rows(decision, table, row_id, twin["id"])
    elif table == "sighting":
        _apply_to_sighting(decision, row_id, name, values)
    else:
        decision.update(table, row_id, **values)


def _apply_to_sighting(decision: Decision, sighting_id: int, name: str, values: Row) -> None:
    row = decision.require("sighting", sighting_id)
    if name == "encounter_id":
        uid, label = values[name]
        fitting = [
            each
            for each in decision.ids("encounter", uid=uid)
            if decision.ids("sighting", encounter_id=each, individual_id=row["individual_id"])
        ]
        encounter_id = fitting[0] if fitting else decision.insert("encounter", uid=uid, label=label)
        editing.move_to_encounter(decision, [sighting_id], encounter_id)
        return
    if name == "box":
        photo = decision.require("photo", row["photo_id"])
        box = Box(*json.loads(values[name])) if values[name] else None
        values["crop_key"] = crop_key(photo["hash"], photo["frame_ms"], box)
        if set(decision.ids("sighting", crop_key=values["crop_key"])) - {sighting_id}:
            raise PiebaldError("This photo already has that very box, so keep this side.")
    elif name == "naming":
        editing.part_from_encounters(decision, [sighting_id], values["individual_id"])
        is_first = not decision.ids("sighting", individual_id=values["individual_id"], is_seed=1)
        values["is_seed"] = int(values["status"] == CONFIRMED and bool(row["is_seed"] or is_first))
    elif name == "is_seed" and row["status"] != CONFIRMED:
        return
    decision.update("sighting", sighting_id, **values)
    if values.get("individual_id"):
        editing.gather_encounters(decision, values["individual_id"])


def _described(catalogue: Catalogue, held_back: Row) -> Conflict | None:
    table, name, value = held_back["kind"], held_back["cell"], json.loads(held_back["value"])
    kind, row = KINDS[table], _row(catalogue, table, id=held_back["row_id"])
    if row is None:
        return None
    other_name = None
    if name == EXISTS:
        successor = _row(catalogue, table, uid=value[0]) if value[0] else None
        label, shown = EXISTS, "kept and changed"
        other = f"merged into {_title(catalogue, table, successor)}" if successor else "deleted"
    else:
        cell = kind.cell[name]
        theirs = dict(zip(cell.blanks, value, strict=False))
        for column in theirs.keys() & kind.refers.keys():
            theirs[column] = theirs[column] and (_row(catalogue, kind.refers[column], uid=theirs[column]) or {}).get(
                "id", -1
            )
        if all(row[column] == each for column, each in theirs.items()):
            return None
        label, shown, other = cell.label, _text(catalogue, table, name, row), _text(catalogue, table, name, theirs)
        if name == "naming":
            other_name = (_row(catalogue, "individual", id=theirs["individual_id"]) or {}).get("name", "")
        elif name == "name" and _row(catalogue, table, name=theirs["name"]):
            other += f" (which makes it one {kind.noun} with the other {theirs['name']})"
    sides = (other, shown) if held_back["is_ours"] else (shown, other)
    return Conflict(
        held_back["id"],
        _title(catalogue, table, row),
        label,
        *sides,
        held_back["who"],
        held_back["at"],
        _sighting_of(catalogue, table, row),
        None if held_back["is_ours"] else other_name,
    )


def _text(catalogue: Catalogue, table: str, name: str, values: Row) -> str:
    kind = KINDS[table]
    if name == "naming" and values["status"] != CONFIRMED:
        return "not yet decided" if values["status"] == PENDING else "“unusable”"
    if name == "encounter_id":
        return "grouped another way" if isinstance(values[name], list) else "grouped one way"
    if table == "grouped" and values[name]:
        return f"Group {groups.number_of(values[name])}"
    if name in ("is_seed", "settled", "clock_suspect"):
        return "on" if values[name] else "off"
    parts = []
    for column in [each for each in kind.cell[name].blanks if each != "status" and values[each] not in (None, "")]:
        target = kind.refers.get(column)
        row = _row(catalogue, target, id=values[column]) if target else None
        parts.append(
            _title(catalogue, target, row) if target and row else "one since deleted" if target else values[column]
        )
    text = " ".join(", ".join(map(str, parts)).split())
    return f"{text[:_SHOWN_CHARACTERS]}…" if len(text) > _SHOWN_CHARACTERS else text or "blank"


def _title(catalogue: Catalogue, table: str, row: Row) -> str:
    kind = KINDS[table]
    if kind.is_named:
        return row["name"]
    if table == "photo":
        return PureWindowsPath(row["path"]).name
    owners = [
        _title(catalogue, target, owner)
        for column, target in kind.refers.items()
        if column in (kind.key or kind.fixed) and (owner := _row(catalogue, target, id=row[column]))
    ]
    return owners[0] if table == "sighting" else f"{', '.join(owners)} ({kind.noun})"


def _sighting_of(catalogue: Catalogue, table: str, row: Row) -> int | None:
    if table == "sighting":
        return row["id"]
    if table in ("photo", "individual"):
        return catalogue.value(f"SELECT min(id) FROM sighting WHERE {table}_id = ?", row["id"])
    return row.get("sighting_id")


def _row(catalogue: Catalogue, table: str, **value: Any) -> Row | None:
    found = catalogue.rows(f"SELECT * FROM {table} WHERE {next(iter(value))} = ?", *value.values())
    return dict(found[0]) if found else None
