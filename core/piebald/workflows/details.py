"""Decisions about fields of one's own, animals' values of them, and cover photos. Each is one undo step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from piebald.catalogue import animals, fields, reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.fields import CHOICE, OWN_TYPES, TEXT, Field
from piebald.catalogue.history import decide
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.wording import count


def set_values(
    catalogue: Catalogue, individual_ids: Sequence[int], values: Mapping[str, Any], *, add_to_lists: bool = False
) -> None:
    """For one animal or many, by each field's name or label. A blank clears, and a mother is given by her id.

    With `add_to_lists`, notes and other names are added to what each animal has.
    """
    chosen = [(_field(catalogue, name), value) for name, value in values.items()]
    is_one = len(individual_ids) == 1
    whom = reading.individual(catalogue, individual_ids[0]).name if is_one else count(len(individual_ids), "animal")
    what = ", ".join(field.label for field, _ in chosen)
    with decide(catalogue, "edit", f"Edited the details of {whom}: {what}") as decision:
        for individual_id in individual_ids:
            row = decision.require("individual", individual_id)
            for field, value in chosen:
                is_added = add_to_lists and field.separator
                new = field.merged(row[field.name], field.stored(value)) if is_added else value
                animals.set_value(decision, individual_id, field, new)


def add_field(catalogue: Catalogue, name: str, type: str = TEXT, choices: Sequence[str] = ()) -> None:
    """`type` is text, number, date or choice."""
    wanted = _checked(catalogue, Field(name, name, type, choices=tuple(choices)))
    with decide(catalogue, "field", f"Added the field {wanted.name}") as decision:
        animals.define(decision, wanted.name, wanted.type, wanted.choices)


def change_field(catalogue: Catalogue, name: str, new_name: str, type: str, choices: Sequence[str] = ()) -> None:
    """The values stay, so another type is refused unless they all fit it."""
    field, field_id = _own(catalogue, name)
    wanted = _checked(catalogue, replace(field, name=new_name, type=type, choices=tuple(choices)))
    said = f"Changed the field {field.name}" + f" to {wanted.name}" * (wanted.name != field.name)
    with decide(catalogue, "field", said) as decision:
        decision.update("field", field_id, name=wanted.name, type=wanted.type, choices="\n".join(wanted.choices))
        for individual_id, value in animals.values_of_field(catalogue, field_id).items():
            try:
                animals.set_value(decision, individual_id, wanted, value)
            except PiebaldError as error:
                animal = reading.individual(catalogue, individual_id)
                raise PiebaldError(f"{error} Change that on the page of {animal.name} first.") from error


def delete_field(catalogue: Catalogue, name: str) -> None:
    """With every animal's value of it."""
    field, field_id = _own(catalogue, name)
    with decide(catalogue, "delete", f"Deleted the field {field.name}") as decision:
        editing.delete(decision, "field", field_id)


def set_cover(catalogue: Catalogue, sighting_id: int, is_cover: bool = True) -> None:
    """The photo that stands for that side of her, in lists and in the ID book."""
    sighting = reading.sighting(catalogue, sighting_id)
    if sighting.name is None:
        raise PiebaldError("Only a confirmed photo can be a cover.")
    what = " ".join(filter(None, (sighting.side, "cover photo of", sighting.name)))
    with decide(catalogue, "cover", f"{'Chose' if is_cover else 'Dropped'} the {what}") as decision:
        animals.set_cover(decision, sighting_id, is_cover=is_cover)


def _field(catalogue: Catalogue, name: str) -> Field:
    return fields.require(fields.all_fields(catalogue), name)


def _own(catalogue: Catalogue, name: str) -> tuple[Field, int]:
    field = _field(catalogue, name)
    if field.id is None:
        raise PiebaldError(f"{field.label} is one of Piebald's own fields, so it cannot be changed or deleted.")
    return field, field.id


def _checked(catalogue: Catalogue, field: Field) -> Field:
    name = fields.clean_name(field.name)
    if field.type not in OWN_TYPES:
        raise PiebaldError(f"A field's type is one of {', '.join(OWN_TYPES)}, and not “{field.type}”.")
    twin = fields.called((each for each in fields.all_fields(catalogue) if not each.id or each.id != field.id), name)
    if twin or fields.is_reserved(name):
        raise PiebaldError(f"There is already a field called {twin.label if twin else name}; choose another name.")
    choices = tuple(dict.fromkeys(filter(None, (" ".join(each.split()) for each in field.choices))))
    if field.type == CHOICE and not choices:
        raise PiebaldError(f"{name} needs something to choose from.")
    return replace(field, name=name, label=name, choices=choices if field.type == CHOICE else ())
