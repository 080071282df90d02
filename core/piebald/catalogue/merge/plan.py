"""What our catalogue should hold once it has taken in theirs. Nothing is written here.

Where the heads of a cell differ, ours is shown. Where showing a head would break a rule, something else is shown.
Either way, every head that is not shown becomes a conflict.
"""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.kinds import EXISTS, KINDS, Cell, Kind
from piebald.catalogue.merge.cells import EXISTENCE, Head, Replica, Value, essence, item_stamps, reconcile
from piebald.catalogue.merge.lineage import DELIBERATE, Ledger, Record, Stamp, stamps_from
from piebald.catalogue.merge.pairing import Pair, Pairing
from piebald.catalogue.records import CONFIRMED, PENDING

_WAITING = (PENDING, None, None, None, None)


@dataclass(eq=False)
class Thing:
    kind: Kind
    root: str
    pair: Pair
    heads: dict[str, list[Head]] = field(default_factory=dict)
    shown: dict[str, Value] = field(default_factory=dict)
    former: dict[str, Value | None] = field(default_factory=dict)
    """What we showed before."""
    fixed: Row = field(default_factory=dict)

    @property
    def our_row(self) -> Row | None:
        return self.pair.ours[0].row if self.pair.ours else None

    @property
    def their_row(self) -> Row | None:
        return self.pair.theirs[0].row if self.pair.theirs else None

    @property
    def has_values(self) -> bool:
        return bool(self.our_row or self.their_row)

    @property
    def is_alive(self) -> bool:
        return self.shown[EXISTS] == (True,)

    @property
    def uid(self) -> str:
        """The one that it goes by in our catalogue."""
        return (self.pair.ours or self.pair.theirs)[0].uid

    def cell(self, name: str) -> Cell:
        return EXISTENCE if name == EXISTS else self.kind.cell[name]

    def values(self) -> Row:
        return self.fixed | {
            column: value
            for cell in self.kind.cells
            for column, value in zip(cell.columns, self.shown[cell.name], strict=True)
        }

    def held_back(self) -> Iterator[tuple[Cell, Head]]:
        for name, heads in self.heads.items() if self.is_alive else ():
            cell = self.cell(name)
            shown = essence(cell, self.shown[name])
            if name != "is_seed" or self.shown["naming"][0] == CONFIRMED:
                yield from ((cell, head) for head in heads if essence(cell, head.value) != shown)


class Plan:
    def __init__(self, ours: Ledger, theirs: Ledger, fresh: Stamp, met: Sequence[tuple[str, str]] = ()) -> None:
        self.ours, self.theirs, self._fresh = ours, theirs, fresh
        self.pairing = Pairing(ours, theirs, met)
        self.pairing.match_removed_copies()
        self.things: dict[str, Thing] = {}
        self._reconcile_all()
        while self._join_duplicates():
            self._reconcile_all()
        for kind in KINDS.values():
            if kind.is_named:
                self._part_names(kind)
        self._part_animals_in_one_photo()
        self._part_circles_of_mothers()
        self._keep_what_is_needed()
        for each in self.alive("sighting"):
            if each.shown["naming"][0] != CONFIRMED:
                each.shown["is_seed"] = (0,)
            else:
                _keep_seed_with_its_name(each)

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
            heads = thing.heads[cell.name] = reconcile(cell, ours, theirs, self._fresh)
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
            return self._successor(ledger.rows[kind.refers[column]][value]["uid"])
        return value

    def _held_back(self, kind: Kind, cell: Cell, stored: list[Any]) -> Value:
        if cell is EXISTENCE:
            return (self.pairing.root(stored[0]) if isinstance(stored[0], str) else stored[0],)
        return tuple(
            self._successor(value)
            if column in kind.refers and value
            else tuple(value)
            if type(value) is list
            else value
            for column, value in zip(cell.columns, stored, strict=True)
        )

    def _successor(self, uid: str) -> str:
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

    def _part_names(self, kind: Kind) -> None:
        things = sorted(self.alive(kind.table), key=lambda each: (each.shown["name"] != each.former["name"], each.root))
        holders: dict[Value, Thing] = {}
        for thing in [each for each in things if holders.setdefault(each.shown["name"], each) is not each]:
            numbered = ((f"{thing.shown['name'][0]} ({number})",) for number in itertools.count(2))
            options = itertools.chain(filter(None, [thing.former["name"]]), numbered)
            thing.shown["name"] = next(name for name in options if name not in holders)
            holders[thing.shown["name"]] = thing

    def _part_circles_of_mothers(self) -> None:
        """Two changes that are each sound can make an animal her own ancestor."""
        sound: set[str] = set()
        for start in sorted(each.root for each in self.alive("individual")):
            while circle := self._circle_above(start, sound):
                calf = min(circle, key=lambda each: (each.shown["mother_id"] == each.former["mother_id"], each.root))
                (former,) = calf.former["mother_id"] or (None,)
                if (former,) == calf.shown["mother_id"]:  # Their merging of two animals closed it, so it is theirs.
                    former = calf.former["mother_id"] = None
                calf.shown["mother_id"] = (former if former and self.things[former].is_alive else None,)

    def _circle_above(self, root: str | None, sound: set[str]) -> list[Thing]:
        line: list[str] = []
        while root and root not in sound:
            if root in line:
                return [self.things[each] for each in line[line.index(root) :]]
            line.append(root)
            (root,) = self.things[root].shown["mother_id"]
        sound.update(line)
        return []

    def _part_animals_in_one_photo(self) -> None:
        in_photo = defaultdict(list)
        for thing in self.alive("sighting"):
            in_photo[thing.fixed["photo_id"]].append(thing)
        for things in (each for each in in_photo.values() if len(each) > 1):
            things.sort(key=lambda each: (each.shown["naming"][:2] != (each.former["naming"] or ())[:2], each.root))
            holders: dict[str, Thing] = {}
            named = [each for each in things if each.shown["naming"][1]]
            for thing in [each for each in named if holders.setdefault(each.shown["naming"][1], each) is not each]:
                former = thing.former["naming"]
                is_free = former and (not former[1] or (former[1] not in holders and self.things[former[1]].is_alive))
                thing.shown["naming"] = former if former and is_free else _WAITING
                holders[thing.shown["naming"][1] or ""] = thing


def _keep_seed_with_its_name(sighting: Thing) -> None:
    """Taking a photo's name away stops its use as a seed, and that must not arrive while the name itself stays."""
    shown, former, heads = sighting.shown["naming"][:2], sighting.former, sighting.heads["is_seed"]
    if former["is_seed"] == (1,) and (former["naming"] or ())[:2] == shown:
        is_contested = sighting.their_row and sighting.their_row["status"] != CONFIRMED
        is_contested = is_contested or any(head.value[:2] != shown for head in sighting.heads["naming"])
        if is_contested and all(head.stamp.rank != DELIBERATE for head in heads):
            sighting.heads["is_seed"] = [head._replace(value=(1,)) for head in heads]
            sighting.shown["is_seed"] = (1,)
