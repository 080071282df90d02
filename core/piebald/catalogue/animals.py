"""More about each animal than her row holds: her own fields' values, her cover photos and her family."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.decision import Decision
from piebald.catalogue.fields import ANIMAL, Field
from piebald.catalogue.places.sites import PLACE_COLUMNS, Place
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue, as_list

_COVERS = "cover c JOIN sighting s ON s.id = c.sighting_id AND +s.individual_id = c.individual_id AND s.side = c.side"
"""A cover lapses while its photo is filed under another animal or side."""


def own_values(catalogue: Catalogue, individual_id: int) -> dict[str, str]:
    """Of the fields that people defined, by the field's name."""
    sql = "SELECT f.name, value FROM detail JOIN field f ON f.id = field_id WHERE individual_id = ?"
    return {row["name"]: row["value"] for row in catalogue.rows(sql, individual_id)}


def values_of_field(catalogue: Catalogue, field_id: int) -> dict[int, str]:
    """By animal."""
    rows = catalogue.rows("SELECT individual_id, value FROM detail WHERE field_id = ?", field_id)
    return {row["individual_id"]: row["value"] for row in rows}


def shown(field: Field, animal: Individual, own: Mapping[str, str], names: Mapping[int, str]) -> str:
    """Her value as text; a mother by her name."""
    value: Any = own.get(field.name) if field.id else getattr(animal, field.name)
    return names.get(value, "") if field.type == ANIMAL else value or ""


def set_value(decision: Decision, individual_id: int, field: Field, value: Any) -> None:
    """A blank clears it."""
    stored = field.stored(value)
    if field.id:
        key = {"individual_id": individual_id, "field_id": field.id}
        editing.set_keyed(decision, "detail", key, {"value": stored} if stored else None)
        return
    if field.type == ANIMAL and stored:
        decision.require("individual", stored)
    decision.update("individual", individual_id, **{field.name: stored})


def define(decision: Decision, name: str, kind: str, choices: tuple[str, ...] = ()) -> Field:
    field_id = decision.insert("field", name=name, type=kind, choices="\n".join(choices))
    return Field(name, name, kind, choices=choices, id=field_id)


def covers(catalogue: Catalogue, individual_id: int | None = None) -> set[int]:
    """The sightings that people chose to show her, or everyone: at most one for each animal and side."""
    if individual_id is None:
        return set(catalogue.column(f"SELECT s.id FROM {_COVERS}"))
    return set(catalogue.column(f"SELECT s.id FROM {_COVERS} WHERE c.individual_id = ?", individual_id))


def set_cover(decision: Decision, sighting_id: int, *, is_cover: bool = True) -> None:
    row = decision.require("sighting", sighting_id)
    key = {"individual_id": row["individual_id"], "side": row["side"]}
    if is_cover or decision.ids("cover", sighting_id=sighting_id, **key):
        editing.set_keyed(decision, "cover", key, {"sighting_id": sighting_id} if is_cover else None)


def offspring(catalogue: Catalogue, mother_id: int) -> list[tuple[int, str | None]]:
    """Each one's id and birth date, eldest first."""
    sql = "SELECT id, born_on FROM individual WHERE mother_id = ? ORDER BY born_on IS NULL, born_on, id"
    return [(row["id"], row["born_on"]) for row in catalogue.rows(sql, mother_id)]


def in_photos(catalogue: Catalogue, photo_ids: Sequence[int]) -> set[int]:
    """The named animals."""
    sql = "SELECT individual_id FROM sighting WHERE photo_id IN (SELECT value FROM json_each(?))"
    return set(filter(None, catalogue.column(sql, as_list(photo_ids))))


def seen_between(catalogue: Catalogue, first: datetime, last: datetime) -> list[tuple[int, Place]]:
    """Who, and where."""
    rows = catalogue.rows(
        f"""SELECT DISTINCT individual_id, {PLACE_COLUMNS} FROM photo p JOIN sighting ON photo_id = p.id
            WHERE taken_at BETWEEN ? AND ? AND +individual_id IS NOT NULL""",
        first.isoformat(),
        last.isoformat(),
    )
    return [(each[0], each[1:]) for each in rows]
