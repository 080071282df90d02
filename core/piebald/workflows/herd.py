"""Decisions about individuals. Each is one undo step."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from piebald.catalogue import conflicts, fields, findings, names, passes, reading
from piebald.catalogue.decisions import editing, settling
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.fields import ANIMAL_FIELDS
from piebald.catalogue.history import decide, now
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.wording import count
from piebald.workflows import review
from piebald.workflows.rolls import Roll as Roll
from piebald.workflows.rolls import roll_call as roll_call


def add_individual(catalogue: Catalogue, name: str, *, unless_known: bool = False) -> int:
    """Another's former or other name means the new animal from now on, or with `unless_known` is refused."""
    name = clean_name(name)
    with decide(catalogue, "add", f"Added {name}") as decision:
        _refuse_taken(catalogue, name)
        if unless_known and (known := names.Directory(catalogue).candidates(name)):
            raise PiebaldError(
                f"There is already an animal called {name}: {known[0]}. "
                "If this is another animal, take that name off her page first."
            )
        return decision.insert("individual", name=name)


def rename(catalogue: Catalogue, individual_id: int, name: str) -> None:
    """She is still known by her former name, until another animal is given it."""
    former, name = reading.individual(catalogue, individual_id).name, clean_name(name)
    if name != former:
        with decide(catalogue, "rename", f"Renamed {former} to {name}") as decision:
            _refuse_taken(catalogue, name, but=individual_id)
            editing.rename(decision, "individual", individual_id, name)


def forget_name(catalogue: Catalogue, individual_id: int, name: str) -> None:
    """She is no longer known by this former or other name, as when her tag goes to a calf."""
    animal = reading.individual(catalogue, individual_id)
    with decide(catalogue, "edit", f"Took the name {name} off {animal.name}") as decision:
        row, without = decision.require("individual", individual_id), frozenset({name})
        if name not in names.aliases_of("individual", row):
            raise PiebaldError(f"“{name}” is not a former or other name of {animal.name}.")
        decision.update(
            "individual",
            individual_id,
            former_names=fields.joined([row["former_names"]], "\n", without),
            other_names=fields.joined([row["other_names"]], ", ", without),
        )


def set_details(catalogue: Catalogue, individual_id: int, **values: Any) -> None:
    """Any of `fields.ANIMAL_FIELDS`: sex, species, notes, other_names, born_on and so on. The rest stay."""
    if unknown := values.keys() - ANIMAL_FIELDS.keys():
        raise PiebaldError(f"An animal has no field called {min(unknown)}; choose among {', '.join(ANIMAL_FIELDS)}.")
    stored = {name: ANIMAL_FIELDS[name].stored(value) for name, value in values.items()}
    name = reading.individual(catalogue, individual_id).name
    with decide(catalogue, "edit", f"Edited the details of {name}") as decision:
        if stored.get("mother_id"):
            decision.require("individual", stored["mother_id"])
        decision.update("individual", individual_id, **stored)


def retire(catalogue: Catalogue, individual_id: int, on: date | None) -> None:
    """Her records stay, and she is no longer a candidate. None brings her back."""
    name = reading.individual(catalogue, individual_id).name
    with decide(
        catalogue, "retire", f"Retired {name} on {on}" if on else f"Brought {name} back from retirement"
    ) as decision:
        decision.update("individual", individual_id, retired_on=on and on.isoformat())


def merge(catalogue: Catalogue, gone_id: int, kept_id: int) -> None:
    """Two names for one animal. The name that goes is kept among her other names."""
    if gone_id == kept_id:
        raise PiebaldError("An animal cannot be merged with itself.")
    gone, kept = reading.individual(catalogue, gone_id), reading.individual(catalogue, kept_id)
    with decide(catalogue, "merge", f"Merged {gone.name} into {kept.name}") as decision:
        passes.check_apart(catalogue, decision.ids("sighting", individual_id=gone_id), kept_id)
        findings.ask_again(decision, (gone_id, kept_id))
        editing.merge_rows(decision, "individual", gone_id, kept_id)


def split(catalogue: Catalogue, sighting_ids: Sequence[int], name: str) -> None:
    """These sightings are another, new animal."""
    review.confirm(catalogue, sighting_ids, name, must_be_new=True)


def set_seed(catalogue: Catalogue, sighting_ids: Sequence[int], is_seed: bool) -> None:
    named = [each for each in reading.sightings(catalogue, sighting_ids) if each.name]
    if not named:
        raise PiebaldError("Only a confirmed photo can be a seed.")
    summary = (
        f"{'Started' if is_seed else 'Stopped'} using {count(len(named), 'photo')} of {named[0].name} for matching"
    )
    with decide(catalogue, "seed", summary) as decision:
        for each in named:
            decision.update("sighting", each.id, is_seed=int(is_seed))


def delete_sightings(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    """From the catalogue only; no file is touched."""
    with decide(catalogue, "delete", f"Removed {count(len(sighting_ids), 'photo')}") as decision:
        for each in reading.sightings(catalogue, sighting_ids):
            editing.delete_sighting(decision, each.id)


def delete_individuals(catalogue: Catalogue, individual_ids: Sequence[int]) -> None:
    """With their sightings."""
    gone = [reading.individual(catalogue, each).name for each in individual_ids]
    with decide(
        catalogue, "delete", f"Deleted {gone[0] if len(gone) == 1 else count(len(gone), 'animal')}"
    ) as decision:
        for individual_id in individual_ids:
            editing.delete(decision, "individual", individual_id)


def give_opinion(catalogue: Catalogue, sighting_id: int, *, agrees: bool, note: str = "") -> None:
    """A second person's word on a confirmed match. It changes no name; a dispute goes to the audit."""
    sighting = reading.sighting(catalogue, sighting_id)
    if sighting.name is None:
        raise PiebaldError("Only a confirmed match can be agreed with or disputed.")
    summary = f"{'Agreed with' if agrees else 'Disputed'} a photo of {sighting.name}" + (f": {note}" if note else "")
    with decide(catalogue, "opinion", summary) as decision:
        decision.insert(
            "opinion",
            sighting_id=sighting_id,
            who=catalogue.person,
            at=now(),
            about_name=sighting.name,
            agrees=int(agrees),
            note=note,
        )


def settle(catalogue: Catalogue, opinion_id: int, name: str | None = None) -> None:
    """Close a dispute or a merge's conflict, keeping the photo's name or giving it `name`."""
    conflict = conflicts.conflict(catalogue, opinion_id)
    if conflict and (not name or name == conflict.other_name):
        settle_conflict(catalogue, opinion_id, take=bool(name))
        return
    with decide(
        catalogue, "settle", f"Settled a dispute: the photo is {name}" if name else "Settled a dispute: the name stays"
    ) as decision:
        if conflict and conflict.sighting_id:
            sighting_id = conflict.sighting_id
            settling.settle(decision, opinion_id, take=False)
        else:
            sighting_id = decision.require("opinion", opinion_id)["sighting_id"]
            decision.update("opinion", opinion_id, settled=1)
        if name:
            individual_id = editing.individual_for(decision, editing.present_name(decision, name))
            review.name_sightings(decision, reading.sightings(catalogue, [sighting_id]), individual_id)


def settle_conflict(catalogue: Catalogue, number: int, *, take: bool) -> None:
    """Close any of `conflicts.open_conflicts`, keeping this catalogue's side or taking the other."""
    conflict = conflicts.conflict(catalogue, number)
    if conflict is None:
        raise PiebaldError(f"{number} is not an open conflict.")
    summary = f"{conflicts.SETTLED}, {'taking the other side' if take else 'keeping this side'}: {conflict}"
    with decide(catalogue, "settle", summary) as decision:
        settling.settle(decision, number, take=take)


def _refuse_taken(catalogue: Catalogue, name: str, but: int | None = None) -> None:
    if namesake := names.Directory(catalogue).namesake(name, but):
        raise PiebaldError(f"There is already an animal called {namesake}; merge the two if they are one.")
