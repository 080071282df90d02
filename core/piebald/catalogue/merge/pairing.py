"""Which of our things and theirs are one."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.kinds import KINDS, Kind
from piebald.catalogue.merge.lineage import Ledger, Record
from piebald.catalogue.sites import folded
from piebald.photos.box import Box

_SAME_BOX = 0.7
"""Overlap. Two people never draw quite the same box."""


@dataclass
class Pair:
    ours: list[Record] = field(default_factory=list)
    theirs: list[Record] = field(default_factory=list)


class Pairing:
    """Sets of uids that are one thing. Each is known by its smallest uid, its root, in every catalogue alike."""

    def __init__(self, ours: Ledger, theirs: Ledger, met: Sequence[tuple[str, str]] = ()) -> None:
        """`met` has the uids of things from format 1 that are known to be one."""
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
            self._match(kind, lambda _ledger, row: row["name"])
            if kind.table != "individual":  # One catalogue, too, takes Ridge and ridge for one site or field.
                self._match(kind, lambda _ledger, row: folded(row["name"]))
        else:
            self._match(kind, lambda ledger, row: self._values(kind, ledger, row, kind.key or kind.fixed))
        if kind.table == "sighting":
            self._match(kind, lambda ledger, row: self._values(kind, ledger, row, ("photo_id",)), _boxes_overlap)

    def _join_photos(self, column: str) -> None:
        ours = {(row[column], row["frame_ms"]): row["uid"] for row in self.ours.rows["photo"].values() if row[column]}
        for row in self.theirs.rows["photo"].values():
            if uid := ours.get((row[column], row["frame_ms"])):
                self.join(uid, row["uid"])

    def _match(
        self, kind: Kind, key: Callable[[Ledger, Row], Hashable], fits: Callable[[Row, Row], bool] | None = None
    ) -> None:
        strangers = [pair for pair in self.pairs(kind.table).values() if not (pair.ours and pair.theirs)]
        waiting = defaultdict(list)
        for record, row in _rows_of([each for pair in strangers for each in pair.ours]):
            waiting[key(self.ours, row)].append((record, row))
        taken: set[Record] = set()
        for their, their_row in _rows_of([each for pair in strangers for each in pair.theirs]):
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
