"""Making our rows what a plan says."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from piebald.catalogue.decisions.decision import Decision, Row, new_uid
from piebald.catalogue.kinds import EXISTS, KINDS, Cell
from piebald.catalogue.merge import lineage
from piebald.catalogue.merge.cells import Head, essence
from piebald.catalogue.merge.ledger import Value, first_and_latest
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.merge.thing import Thing
from piebald.photos.box import Box
from piebald.photos.crop import crop_key

Signed = Mapping[str, tuple[str, str]]
"""Who made a step, and when, by its uid."""


def key_of(plan: Plan, sighting: Thing, box: str | None) -> str:
    """The key that this box's crop has in our catalogue."""
    photo = plan.things[sighting.fixed["photo_id"]]
    same_file = not photo.their_row or photo.their_row["hash"] == photo.fixed["hash"]
    for row in (sighting.our_row, same_file and sighting.their_row):
        if row and row["box"] == box:
            return row["crop_key"]
    return crop_key(photo.fixed["hash"], photo.fixed["frame_ms"], Box(*json.loads(box)) if box else None)


class Writer:
    def __init__(self, decision: Decision, plan: Plan, places: Mapping[str, Row], signed: Signed, origin: str) -> None:
        """`places` has the path columns of each photo that is new to us, by its hash."""
        self.decision, self.plan, self._places, self._signed, self._origin = decision, plan, places, signed, origin
        self.ids = {root: thing.our_row["id"] for root, thing in plan.things.items() if thing.our_row}
        self._encounters: dict[tuple[Any, ...], int] = {}

    def write(self, things: Sequence[Thing]) -> None:
        """`things` are in the order of their kinds."""
        alive = [each for each in things if each.is_alive]
        self._claim_encounters([each for each in alive if each.kind.table == "sighting"])
        for thing in alive:
            self._write_row(thing)
        for thing in alive:
            # Her mother may have come after her.
            if any(target == thing.kind.table and thing.shown[c][0] for c, target in thing.kind.refers.items()):
                self.decision.update(thing.kind.table, self.ids[thing.root], **self._row(thing))
        for thing in reversed(things):
            for record in thing.pair.ours[thing.is_alive :]:
                if record.row:
                    self.decision.delete(record.table, record.row["id"])
        left = {r.row["encounter_id"] for t in things if t.kind.table == "sighting" for r in t.pair.ours if r.row}
        for encounter_id in sorted(left - set(self._encounters.values())):
            self.decision.delete("encounter", encounter_id)
        for thing in things:
            self._write_conflicts(thing)
            self._write_lineage(thing)
        for thing in alive:
            self._note_names_taken(thing)

    def plain_additions(self, sightings: Sequence[Thing]) -> list[Thing]:
        """Those that can be added before the rest is written, with what they need: new, and in no conflict."""
        found: dict[str, Thing] = {}
        for sighting in sightings:
            photo = self.plan.things[sighting.fixed["photo_id"]]
            needed, waiting = {}, [] if photo.our_row else [sighting]
            while waiting:
                thing = waiting.pop()
                if thing.root not in self.ids and thing.root not in needed:
                    needed[thing.root] = thing
                    waiting += self.plan.needed_by(thing)
            if all(map(self._is_plain, needed.values())):
                found |= needed
        return in_order(found.values())

    def _is_plain(self, thing: Thing) -> bool:
        is_taken = thing.kind.is_named and self.decision.ids(thing.kind.table, name=thing.shown["name"][0])
        return not (thing.pair.ours or is_taken or any(thing.held_back()))

    def _note_names_taken(self, thing: Thing) -> None:
        """What they filed under a name that we have since given up rests on the step that did so."""
        if not (row := thing.their_row):
            return
        values = thing.values()
        for column, target in thing.kind.refers.items():
            if (
                KINDS[target].is_named
                and values[column]
                and (thing.our_row or {}).get(column) != self.ids[values[column]]
            ):
                their = self.plan.theirs.rows[target].get(row[column])
                name = their["name"] if their else row.get("location")
                if name and name != self.plan.things[values[column]].shown["name"][0]:
                    self.decision.took(name, target, self.ids[values[column]])

    def _write_row(self, thing: Thing) -> None:
        table, values, ours = thing.kind.table, self._row(thing), thing.our_row
        if ours and all(ours[column] == value for column, value in values.items()):
            return
        for column in values.keys() & {"name", "crop_key"}:
            for holder in set(self.decision.ids(table, **{column: values[column]})) - {self.ids.get(thing.root)}:
                self.decision.update(table, holder, **{column: new_uid().zfill(32)})  # Until its own turn comes.
        if ours:
            self.decision.update(table, ours["id"], **values)
        else:
            place = self._places.get(values["hash"], {}) if table == "photo" else {}
            self.ids[thing.root] = self.decision.insert(table, uid=thing.uid, **(values | place))

    def _row(self, thing: Thing) -> Row:
        values = thing.values()
        row = values | {column: self.ids.get(values[column]) for column in thing.kind.refers}
        if thing.kind.table == "sighting":
            row["encounter_id"] = self._encounters[_encounter_key(thing)]
            row["crop_key"] = key_of(self.plan, thing, values["box"])
        return row

    def _claim_encounters(self, sightings: Sequence[Thing]) -> None:
        """Our encounters are kept where they can be, so that a merge disturbs as few rows as it may."""
        groups = defaultdict(list)
        for each in sightings:
            if (key := _encounter_key(each)) not in self._encounters:
                groups[key].append(each)
        rows, claimed = self.plan.ours.rows["encounter"], set(self._encounters.values())
        for only_its_own in (True, False):
            for key, members in groups.items():
                uid, label = max(each.shown["encounter_id"][0] for each in members)
                for row in (rows[each.our_row["encounter_id"]] for each in members if each.our_row):
                    is_its_own = key[0] is None or row["uid"] == uid
                    is_free = key not in self._encounters and row["id"] not in claimed and row["label"] == label
                    if is_free and (is_its_own or not only_its_own):
                        self._encounters[key] = row["id"]
                        claimed.add(row["id"])
                        if not is_its_own:
                            self.decision.update("encounter", row["id"], uid=uid)
                if key not in self._encounters and not only_its_own:
                    self._encounters[key] = self.decision.insert("encounter", uid=uid, label=label)

    def _write_conflicts(self, thing: Thing) -> None:
        wanted: defaultdict[tuple[str, Value], list[Head]] = defaultdict(list)
        for cell, head in thing.held_back():
            wanted[cell.name, essence(cell, head.value)].append(head)
        ours = thing.pair.ours[0].conflicts if thing.our_row and thing.is_alive else []
        present = {each["id"] for each in ours}
        for (name, value), heads in wanted.items():
            cell, former = thing.cell(name), thing.former.get(name)
            earlier = [head.held_back for head in heads if head.held_back]
            row: Row = {
                "value": json.dumps(self._local(thing, cell, min((head.value for head in heads), key=repr))),
                "stamps": json.dumps(sorted({head.stamp for head in heads})),
            }
            # A head that both sides hold back may have come from their conflict, and is still the one that we have.
            own = next(
                (
                    each
                    for each in ours
                    if each["id"] in present
                    and (any(each is e for e in earlier) or (each["cell"], each["stamps"]) == (name, row["stamps"]))
                ),
                None,
            )
            if own:
                present.remove(own["id"])
                self.decision.update("conflict", own["id"], **row)
                continue
            signed = self._signed.get(heads[0].stamp.step, (self._origin, ""))
            who, at = (earlier[0]["who"], earlier[0]["at"]) if earlier else signed
            row |= {"who": who, "at": at, "is_ours": int(former is not None and essence(cell, former) == value)}
            self.decision.insert("conflict", kind=thing.kind.table, row_id=self.ids[thing.root], cell=name, **row)
        for conflict_id in sorted(present):
            self.decision.delete("conflict", conflict_id)

    def _local(self, thing: Thing, cell: Cell, value: Value) -> list[Any]:
        things = self.plan.things
        return [
            things[each].uid if (column == EXISTS or column in thing.kind.refers) and each in things else each
            for column, each in zip(cell.columns, value, strict=True)
        ]

    def _write_lineage(self, thing: Thing) -> None:
        if thing.kind.table == "photo" and not thing.is_alive:
            return
        records, ours = thing.pair.ours + thing.pair.theirs, thing.pair.ours
        aliases = {uid for each in records for uid in (each.uid, *each.aliases)}
        held_back = [head for _, head in thing.held_back()]
        stamps = {
            name: sorted({head.stamp for head in heads if not any(head is each for each in held_back)})
            for name, heads in thing.heads.items()
            if thing.is_alive or name == EXISTS
        }
        fate = False if thing.is_alive else thing.shown[EXISTS][0]
        if len(ours) == 1 and bool(thing.our_row) == thing.is_alive:
            stamps = {name: each for name, each in stamps.items() if each != sorted(ours[0].stamps(name))}
            if not stamps and aliases == ours[0].aliases | {thing.uid}:
                return
        db, line_id = self.decision.catalogue.db, self.decision.record()
        known_as = sorted(aliases) if len(aliases) > 1 else []
        record: Row = {"aliases": known_as, "fate": fate, "stamps": stamps}
        if lists := [cell for cell in thing.kind.cells if cell.separator and cell.name in stamps]:
            record["items"] = {cell.name: self.plan.items_of(thing, cell) for cell in lists}
        if cells := {name for each in records for name in each.replaced}:
            record["replaced"] = {
                name: first_and_latest(value for each in records for value in each.replaced.get(name, ()))
                for name in sorted(cells)
            }
        if not thing.is_alive and (last := next((each.last for each in records if each.last), None)):
            record["last"] = last
        lineage.write(db, line_id, thing.kind.table, thing.uid, **record)


def in_order(things: Iterable[Thing]) -> list[Thing]:
    """By kind, then as the catalogues had them, so that a queue keeps its order."""
    place = {table: number for number, table in enumerate(KINDS)}
    return sorted(
        things,
        key=lambda each: (
            place[each.kind.table],
            not each.our_row,
            (each.our_row or each.their_row or {}).get("id", 0),
        ),
    )


def _encounter_key(sighting: Thing) -> tuple[Any, ...]:
    """An encounter never spans two animals, and one animal has one encounter to a label."""
    (uid, label), animal = sighting.shown["encounter_id"][0], sighting.shown["naming"][1]
    return None if animal and label else uid, label, animal
