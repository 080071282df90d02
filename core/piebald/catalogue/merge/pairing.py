"""Which of our things and theirs are one."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.kinds import KINDS, Kind
from piebald.catalogue.merge import namesakes
from piebald.catalogue.merge.ledger import Ledger, Record, first_and_latest
from piebald.photos.box import Box

_SAME_BOX = 0.7
"""Overlap. Two people never draw quite the same box."""


@dataclass
class Pair:
    ours: list[Record] = field(default_factory=list)
    theirs: list[Record] = field(default_factory=list)


class Pairing:
    """Sets of uids that are one thing. Each is known by its smallest uid, its root, in every catalogue alike."""

    def __init__(
        self, ours: Ledger, theirs: Ledger, met: Sequence[tuple[str, str]] = (), parted: Sequence[set[str]] = ()
    ) -> None:
        """`met` has the uids of things from format 1 that are known to be one, and `parted` of those that a person
        showed to be two, by undoing a merge.
        """
        self._parted = parted
        self.outdone: set[Record] = set()
        """Those that hold nothing but what the other side imported too, and then deleted."""
        self.ours, self.theirs = ours, theirs
        self._parent: dict[str, str] = {}
        for ledger in (ours, theirs):
            for records in ledger.records.values():
                for record in records.values():
                    for alias in record.aliases:
                        self.join(record.uid, alias)
        if met:
            self._join_strangers(met)
        for kind in KINDS.values():
            self._introduce(kind)

    def root(self, uid: str) -> str:
        while uid in self._parent:
            uid = self._parent[uid]
        return uid

    def join(self, one: str, other: str) -> None:
        first, second = sorted((self.root(one), self.root(other)))
        if first != second:
            self._parent[second] = first

    def pairs(self, table: str) -> dict[str, Pair]:
        """By root. On each side, what still has a row comes first."""
        found: defaultdict[str, Pair] = defaultdict(Pair)
        for ledger in (self.ours, self.theirs):
            for record in sorted(ledger.records[table].values(), key=lambda r: (not r.row, r.row and r.row["id"])):
                pair = found[self.root(record.uid)]
                (pair.ours if ledger is self.ours else pair.theirs).append(record)
        return found

    def _join_strangers(self, met: Sequence[tuple[str, str]]) -> None:
        pairs = (each for table in KINDS for each in self.pairs(table).items())
        strangers = {root for root, pair in pairs if not (pair.ours and pair.theirs)}
        for one, other in met:
            if (roots := {self.root(one), self.root(other)}) <= strangers:
                strangers -= roots
                self.join(one, other)

    def _introduce(self, kind: Kind) -> None:
        """Only things that the other side has never met are matched by what they look like."""
        if kind.table == "photo":
            for column in ("hash", "pixel_hash"):
                self._join_photos(column)
        elif kind.is_named:
            self._match_named(kind)
        else:
            self._match(kind, lambda ledger, row: self._values(kind, ledger, row, kind.key or kind.fixed))
        if kind.table == "sighting":
            self._match(kind, lambda ledger, row: self._values(kind, ledger, row, ("photo_id",)), _boxes_overlap)
        if kind.key and kind.table != "photo":
            self._match_corrected(kind)

    def _strangers(self, table: str) -> tuple[list[Record], list[Record]]:
        pairs = [pair for pair in self.pairs(table).values() if not (pair.ours and pair.theirs)]
        return [each for pair in pairs for each in pair.ours], [each for pair in pairs for each in pair.theirs]

    def _match_named(self, kind: Kind) -> None:
        if any(each.as_copied for side in self._strangers(kind.table) for each in side):
            self._match(kind, lambda _ledger, row: row["name"])
        ours, theirs = self._strangers(kind.table)
        for one, other in namesakes.pairs(kind.table, (self.ours, ours), (self.theirs, theirs), self._parted):
            self._join_records(kind, one, other)

    def _match_corrected(self, kind: Kind) -> None:
        """What one side has since deleted, or changed in its key, is known by what it was."""
        strangers = self._strangers(kind.table)
        if not any(each.last or not each.replaced.keys().isdisjoint(kind.key) for side in strangers for each in side):
            return
        for ledger, side in zip((self.ours, self.theirs), strangers, strict=True):
            self._inherit(kind, ledger, [each for each in side if each.last])
        waiting = defaultdict(list)
        for record in strangers[0]:
            for key in self._keys(kind, self.ours, record):
                waiting[key].append(record)
        taken: set[Record] = set()
        for their in sorted(strangers[1], key=lambda each: not each.row):
            found = (our for key in self._keys(kind, self.theirs, their) for our in waiting.get(key, ()))
            for our in sorted(found, key=lambda each: not each.row):
                is_fair = namesakes.may_be_one((self.ours, our), (self.theirs, their))
                if is_fair and our not in taken and their not in taken:
                    taken |= {our, their}
                    self._join_records(kind, our, their)

    def _inherit(self, kind: Kind, ledger: Ledger, deleted: list[Record]) -> None:
        """To clear a value and enter another is to correct it."""
        gone = {self._keys(kind, ledger, each)[0]: each.last for each in deleted}
        for record in ledger.records[kind.table].values() if gone else ():
            if record.row and (last := gone.get(self._keys(kind, ledger, record)[0])):
                for cell in (each for each in kind.cells if each.name not in (*kind.key, "encounter_id")):
                    value = tuple(last.get(column, blank) for column, blank in cell.blanks.items())
                    record.replaced[cell.name] = first_and_latest([*record.replaced.get(cell.name, ()), value])

    def _keys(self, kind: Kind, ledger: Ledger, record: Record) -> list[Hashable]:
        """Its latest key, then its first."""
        if not (row := self._shared(kind, ledger, record)):
            return []
        first = row | {name: record.replaced[name][0][0] for name in kind.key if name in record.replaced}
        keys = [tuple(self._rooted(kind, column, each.get(column)) for column in kind.key) for each in (row, first)]
        return [row["crop_key"], *keys] if kind.table == "sighting" else [*keys]  # Its photo may have gone with it.

    def _shared(self, kind: Kind, ledger: Ledger, record: Record) -> Row | None:
        if not (row := record.row):
            return record.last
        return row | {c: ledger.rows[target][row[c]]["uid"] for c, target in kind.refers.items() if row[c]}

    def _rooted(self, kind: Kind, column: str, value: Any) -> Hashable:
        return self.root(value) if value and column in kind.refers else value

    def _join_records(self, kind: Kind, our: Record, their: Record) -> None:
        self.join(our.uid, their.uid)
        for ledger, kept, gone in ((self.ours, our, their), (self.theirs, their, our)):
            if kept.row and gone.last and self._adds_nothing(kind, ledger, kept, gone):
                self.outdone.add(kept)

    def _adds_nothing(self, kind: Kind, ledger: Ledger, kept: Record, gone: Record) -> bool:
        row = self._shared(kind, ledger, kept) or {}
        for cell in kind.cells:
            if cell.name not in kept.replaced and (cell.decided_by or cell.name == "name"):
                continue
            last = tuple((gone.last or {}).get(column, blank) for column, blank in cell.blanks.items())
            had = [
                last,
                *(() if cell.name in kept.replaced else (*gone.replaced.get(cell.name, ()), cell.blanks.values())),
            ]
            value, *known = (
                [self._rooted(kind, column, value) for column, value in zip(cell.blanks, each, strict=True)]
                for each in ([row[column] for column in cell.blanks], *had)
            )
            if value not in known:
                return False
        return True

    def _join_photos(self, column: str) -> None:
        ours = {(row[column], row["frame_ms"]): row["uid"] for row in self.ours.rows["photo"].values() if row[column]}
        for row in self.theirs.rows["photo"].values():
            if uid := ours.get((row[column], row["frame_ms"])):
                self.join(uid, row["uid"])

    def _match(
        self, kind: Kind, key: Callable[[Ledger, Row], Hashable], fits: Callable[[Row, Row], bool] | None = None
    ) -> None:
        ours, theirs = self._strangers(kind.table)
        waiting = defaultdict(list)
        for record, row in _rows_of(ours):
            waiting[key(self.ours, row)].append((record, row))
        taken: set[Record] = set()
        for their, their_row in _rows_of(theirs):
            for our, our_row in waiting.get(key(self.theirs, their_row), ()):
                if our not in taken and their not in taken and (fits is None or fits(our_row, their_row)):
                    taken |= {our, their}
                    self.join(our.uid, their.uid)

    def _values(self, kind: Kind, ledger: Ledger, row: Row, columns: tuple[str, ...]) -> Hashable:
        if kind.table == "sighting" and row["photo_id"] not in ledger.rows["photo"]:
            return row["crop_key"]

        def value(column: str) -> Hashable:
            if column not in kind.refers:
                return row.get(column)
            target = ledger.rows[kind.refers[column]].get(row[column])
            return self.root(target["uid"]) if target else row["uid"]

        return tuple(map(value, columns))

    def match_removed_copies(self) -> None:
        """A photo that a merge of format 1 brought, and that was removed since, is known by its crop alone."""
        for one, other in ((self.ours, self.theirs), (self.theirs, self.ours)):
            present = {row["crop_key"]: row["uid"] for row in other.rows["sighting"].values()}
            for record in one.records["sighting"].values():
                if record.as_copied and not record.row and record.as_copied["crop_key"] in present:
                    self.join(record.uid, present[record.as_copied["crop_key"]])


def _rows_of(records: list[Record]) -> Iterator[tuple[Record, Row]]:
    """What a merge of format 1 copied is first sought as it was then, though renamed or deleted since."""
    yield from ((each, each.as_copied) for each in records if each.as_copied)
    yield from ((each, each.row) for each in records if each.row)


def _boxes_overlap(one: Row, other: Row) -> bool:
    if not (one["box"] and other["box"]):
        return False
    return Box(*json.loads(one["box"])).overlap(Box(*json.loads(other["box"]))) > _SAME_BOX
