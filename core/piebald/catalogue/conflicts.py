"""Changes that a merge held back because two people changed the same thing."""

import json
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.kinds.declaration import Row
from piebald.catalogue.names import Directory
from piebald.catalogue.records import CONFIRMED, PENDING
from piebald.catalogue.storage.store import Catalogue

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
    row = row_with(catalogue, "conflict", id=number)
    return _described(catalogue, row) if row else None


def _described(catalogue: Catalogue, held_back: Row) -> Conflict | None:
    table, name, value = held_back["kind"], held_back["cell"], json.loads(held_back["value"])
    kind, row = KINDS[table], row_with(catalogue, table, id=held_back["row_id"])
    if row is None:
        return None
    other_name = None
    if name == EXISTS:
        successor = row_with(catalogue, table, uid=value[0]) if value[0] else None
        label, shown = EXISTS, "kept and changed"
        other = f"merged into {_title(catalogue, table, successor)}" if successor else "deleted"
    else:
        cell = kind.cell[name]
        theirs = dict(zip(cell.blanks, value, strict=False))
        for column in theirs.keys() & kind.refers.keys():
            theirs[column] = theirs[column] and (
                row_with(catalogue, kind.refers[column], uid=theirs[column]) or {}
            ).get("id", -1)
        if all(row[column] == each for column, each in theirs.items()):
            return None
        label, shown, other = cell.label, _text(catalogue, table, name, row), _text(catalogue, table, name, theirs)
        if name == "naming":
            other_name = (row_with(catalogue, "individual", id=theirs["individual_id"]) or {}).get("name", "")
        elif name == "name" and (twin := Directory(catalogue, table).namesake(theirs["name"], but=row["id"])):
            other += f" (which makes it one {kind.noun} with the other {twin})"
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
        return f"Group {values[name].partition('-')[0].lstrip('0')}"
    if name in ("is_seed", "settled", "clock_suspect"):
        return "on" if values[name] else "off"
    parts = []
    for column in [each for each in kind.cell[name].blanks if each != "status" and values[each] not in (None, "")]:
        target = kind.refers.get(column)
        row = row_with(catalogue, target, id=values[column]) if target else None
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
        if column in (kind.key or kind.fixed) and (owner := row_with(catalogue, target, id=row[column]))
    ]
    return owners[0] if table == "sighting" else f"{', '.join(owners)} ({kind.noun})"


def _sighting_of(catalogue: Catalogue, table: str, row: Row) -> int | None:
    if table == "sighting":
        return row["id"]
    if table in ("photo", "individual"):
        return catalogue.value(f"SELECT min(id) FROM sighting WHERE {table}_id = ?", row["id"])
    return row.get("sighting_id")


def row_with(catalogue: Catalogue, table: str, **value: Any) -> Row | None:
    found = catalogue.rows(f"SELECT * FROM {table} WHERE {next(iter(value))} = ?", *value.values())
    return dict(found[0]) if found else None
