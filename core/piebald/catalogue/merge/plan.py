"""What our catalogue should hold once it has taken in theirs. Nothing is written here.

Where the heads of a cell differ, ours is shown. Where showing a head would break a rule, something else is shown.
Either way, every head that is not shown becomes a conflict.
"""

import json
from collections.abc import Sequence
from typing import Any

from piebald.catalogue import names
from piebald.catalogue.kinds import EXISTS, KINDS, Cell, Kind
from piebald.catalogue.merge.cells import EXISTENCE, Head, Replica, essence, item_stamps, reconcile
from piebald.catalogue.merge.ledger import CREATED, Ledger, Record, Stamp, Value, stamps_from
from piebald.catalogue.merge.mending import Mender, keep_seed_with_its_name
from piebald.catalogue.merge.pairing import Pairing
from piebald.catalogue.merge.thing import Thing
from piebald.catalogue.records import CONFIRMED


class Plan:
    def __init__(
        self, ours: Ledger, theirs: Ledger, fresh: Stamp, met: Sequence[tuple[str, str]], parted: Sequence[set[str]]
    ) -> None:
        """`met` and `parted` are as for `Pairing`."""
        self.ours, self.theirs, self._fresh = ours, theirs, fresh
        self.pairing = Pairing(ours, theirs, met, parted)
        self.pairing.match_removed_copies()
        self.things: dict[str, Thing] = {}
        self._reconcile_all()
        while self._join_duplicates():
            self._reconcile_all()
        Mender(self.things).mend()
        self._keep_what_is_needed()
        for each in self.alive("sighting"):
            if each.shown["naming"][0] != CONFIRMED:
                each.shown["is_seed"] = (0,)
            else:
                keep_seed_with_its_name(each)

    def alive(self, table: str) -> list[Thing]:
        return [each for each in self.things.values() if each.kind.table == table and each.is_alive]

    def needed_by(self, thing: Thing) -> list[Thing]:
        values = thing.values()
        return [self.things[values[column]] for column in thing.kind.refers if values[column]]

    def items_of(self, thing: Thing, cell: Cell) -> dict[str, list[Stamp]]:
        """Of the list that it shows, the writes that added each item."""
        text = thing.shown[cell.name][0]
        return item_stamps(cell, text, *self._replicas(thing, cell)) if text else {}

    def _reconcile_all(self) -> None:
        self.things = {
            root: Thing(kind, root, pair)
            for kind in KINDS.values()
            for root, pair in self.pairing.pairs(kind.table).items()
        }
        for thing in self.things.values():
            self._reconcile_existence(thing)
        for thing in self.things.values():
            if thing.has_values:
                self._reconcile_values(thing)
        self._keep_what_is_needed()

    def _reconcile_existence(self, thing: Thing) -> None:
        if thing.kind.table == "photo":  # It is there while a sighting is in it.
            thing.shown[EXISTS] = (False,)
            return
        ours, theirs = self._replicas(thing, EXISTENCE)
        for replica in (ours, theirs):
            if replica.records and self.pairing.outdone.issuperset(replica.records):
                replica.heads = []
        heads = thing.heads[EXISTS] = reconcile(EXISTENCE, ours, theirs, self._fresh)
        thing.former[EXISTS] = ours.shown
        fates = {head.value for head in heads}
        if (True,) in fates and thing.has_values:
            thing.shown[EXISTS] = (True,)  # Until a person says otherwise, so that nothing is lost.
        else:
            thing.shown[EXISTS] = max(fates - {(True,)}, key=lambda fate: fate[0] or "", default=(False,))

    def _reconcile_values(self, thing: Thing) -> None:
        kind = thing.kind
        ledger, row = (self.ours, thing.our_row) if thing.our_row else (self.theirs, thing.their_row)
        assert row
        thing.fixed = {column: self._shared(kind, ledger, column, row[column]) for column in kind.fixed}
        for cell in kind.cells:
            ours, theirs = self._replicas(thing, cell)
            is_name = kind.is_named and cell.name == "name" and ours.shown and theirs.shown
            if is_name:
                _note_aliases(thing, ours, theirs)
            heads = reconcile(cell, ours, theirs, self._fresh)
            heads = thing.heads[cell.name] = _one_spelling(kind.table, heads) if is_name else heads
            thing.former[cell.name] = ours.shown
            offered = [head.value for head in heads if not head.held_back or self._can_show(kind, cell, head.value)]
            if len(offered) > 1:
                ours_now = ours.shown and essence(cell, ours.shown)
                # Of those who agree, whoever said it first signs it.
                offered.sort(key=lambda value: (essence(cell, value) != ours_now, repr(value)))
            shown = offered[0] if offered else ours.shown or theirs.shown
            assert shown
            thing.shown[cell.name] = shown

    def _replicas(self, thing: Thing, cell: Cell) -> tuple[Replica, Replica]:
        replicas = Replica(self.ours, thing.pair.ours), Replica(self.theirs, thing.pair.theirs)
        replicas[1].is_undecided = cell.name == "naming" and any(each.is_disputed for each in thing.pair.theirs)
        for replica in replicas:
            for record in replica.records:
                if record.row or cell is EXISTENCE:
                    value = self._value(thing.kind, cell, replica.ledger, record)
                    replica.shown = replica.shown or value
                    replica.heads += [Head(stamp, value) for stamp in record.stamps(cell.name)]
                for value in record.replaced.get(cell.name, ()):
                    replica.replaced.add(self._held_back(thing.kind, cell, value))
                for conflict in record.conflicts:
                    if conflict["cell"] == cell.name:
                        value = self._held_back(thing.kind, cell, json.loads(conflict["value"]))
                        replica.heads += [
                            Head(each, value, conflict) for each in stamps_from(json.loads(conflict["stamps"]))
                        ]
        return replicas

    def _value(self, kind: Kind, cell: Cell, ledger: Ledger, record: Record) -> Value:
        if cell is EXISTENCE:
            return (True,) if record.row else self._held_back(kind, cell, [record.fate])
        row = record.row
        assert row
        return tuple(self._shared(kind, ledger, column, row[column]) for column in cell.columns)

    def _shared(self, kind: Kind, ledger: Ledger, column: str, value: Any) -> Any:
        """A column's value in terms that both catalogues share."""
        if column == "encounter_id":
            return ledger.rows["encounter"][value]["uid"], ledger.rows["encounter"][value]["label"]
        if column in kind.refers and value is not None:
            return self.successor(ledger.rows[kind.refers[column]][value]["uid"])
        return value

    def _held_back(self, kind: Kind, cell: Cell, stored: Sequence[Any]) -> Value:
        if cell is EXISTENCE:
            return (self.pairing.root(stored[0]) if isinstance(stored[0], str) else stored[0],)
        return tuple(
            self.successor(value) if column in kind.refers and value else tuple(value) if type(value) is list else value
            for column, value in zip(cell.columns, stored, strict=False)
        )

    def successor(self, uid: str) -> str:
        """What is said of an animal that somebody merged away is said of the one that she was merged into."""
        root = last = self.pairing.root(uid)
        passed = set()
        while root in self.things and root not in passed:
            passed.add(root)
            thing = self.things[root]
            last = root if thing.has_values else last
            fates = {head.value[0] for head in thing.heads.get(EXISTS, ())}
            if not fates or True in fates or not (root := max(each or "" for each in fates)):
                break
        return last

    def _can_show(self, kind: Kind, cell: Cell, value: Value) -> bool:
        return all(
            target in self.things and self.things[target].has_values
            for column, target in zip(cell.columns, value, strict=True)
            if column in kind.refers and target
        )

    def _keep_what_is_needed(self) -> None:
        """What somebody deleted stays, as a conflict, while something that another made or changed refers to it."""
        for thing in self.things.values():
            if thing.kind.table == "photo":
                thing.shown[EXISTS] = (False,)
        waiting = [each for each in self.things.values() if each.is_alive and not each.kind.is_trifle]
        while waiting:
            for needed in self.needed_by(waiting.pop()):
                if not needed.is_alive:
                    needed.shown[EXISTS] = (True,)
                    waiting.append(needed)
        for thing in self.things.values():
            if thing.kind.is_trifle and thing.is_alive and not all(each.is_alive for each in self.needed_by(thing)):
                thing.shown[EXISTS], thing.heads[EXISTS] = (False,), []

    def _join_duplicates(self) -> bool:
        first: dict[tuple[Any, ...], Thing] = {}
        joined = False
        for thing in self.things.values():
            if thing.kind.key and thing.is_alive:
                values = thing.values()
                twin = first.setdefault((thing.kind.table, *(values[column] for column in thing.kind.key)), thing)
                if twin is not thing:
                    self.pairing.join(twin.root, thing.root)
                    joined = True
        return joined


def _note_aliases(thing: Thing, ours: Replica, theirs: Replica) -> None:
    """Where one side made it under what is a former or other name to the other side, the latter knows better."""
    table = thing.kind.table
    for row, one, other in ((thing.our_row, ours, theirs), (thing.their_row, theirs, ours)):
        if row and ours.shown != theirs.shown:
            known = {names.spelling(table, each) for each in names.aliases_of(table, row)}
            made = (head.value for head in other.heads if head.stamp.rank == CREATED)
            one.replaced.update(value for value in made if names.spelling(table, value[0]) in known)


def _one_spelling(table: str, heads: list[Head]) -> list[Head]:
    """K-14 and k-14 are no conflict, unless somebody renamed it so."""
    if len({names.spelling(table, head.value[0]) for head in heads}) > 1:
        return heads
    first = min((head.value for head in heads), default=())
    chosen = {head.value for head in heads if head.stamp.rank != CREATED} or {first}
    return [head for head in heads if head.value in chosen]
