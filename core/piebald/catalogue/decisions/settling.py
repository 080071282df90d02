"""Answering a conflict that a merge has left."""

import json
from typing import Any

from piebald.catalogue import names
from piebald.catalogue.conflicts import row_with
from piebald.catalogue.decisions import editing, rules
from piebald.catalogue.decisions.decision import Decision, Row
from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.records import CONFIRMED
from piebald.errors import PiebaldError
from piebald.photos.box import Box
from piebald.photos.crop import crop_key


def settle(decision: Decision, number: int, *, take: bool) -> None:
    """Either answer is a new change, which replaces both sides in every catalogue that it reaches."""
    held_back = decision.require("conflict", number)
    decision.delete("conflict", number)
    table, row_id, name = held_back["kind"], held_back["row_id"], held_back["cell"]
    if take != bool(held_back["is_ours"]):
        earlier = rules.faults(decision.catalogue, [table])
        _apply(decision, table, row_id, name, json.loads(held_back["value"]))
        for culprits, fault in rules.faults(decision.catalogue, [table]).items():
            if culprits not in earlier:
                raise PiebaldError(f"{fault} That does not fit, so keep this side, or change that first.")
    elif name == "name" and (theirs := json.loads(held_back["value"])[0]) not in names.Directory(
        decision.catalogue, table
    ):
        # The other side's sheets may go on using it.
        decision.update(table, row_id, **names.remembering(table, decision.require(table, row_id), [theirs]))
    if decision.get(table, row_id):
        decision.affirm(table, row_id, *(("uid",) if name == EXISTS else KINDS[table].cell[name].blanks))


def _apply(decision: Decision, table: str, row_id: int, name: str, value: list[Any]) -> None:
    catalogue, kind = decision.catalogue, KINDS[table]
    if name == EXISTS:
        successor = row_with(catalogue, table, uid=value[0]) if value[0] else None
        if successor and successor["id"] != row_id:
            editing.merge_rows(decision, table, row_id, successor["id"])
        else:
            editing.delete(decision, table, row_id)
        return
    values = dict(zip(kind.cell[name].columns, value, strict=True))
    for column in values.keys() & kind.refers.keys():
        target = values[column] and row_with(catalogue, kind.refers[column], uid=values[column])
        if values[column] and not target:
            noun = KINDS[kind.refers[column]].noun
            raise PiebaldError(f"The {noun} that the other side chose has been deleted here, so keep this side.")
        values[column] = target and target["id"]
    if name == "name" and (twin := names.Directory(catalogue, table).namesake(values["name"], but=row_id)):
        editing.merge_rows(decision, table, row_id, decision.ids(table, name=twin)[0])
    elif name == "name":
        editing.rename(decision, table, row_id, values["name"])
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
