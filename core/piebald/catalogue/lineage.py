"""Which step last wrote each cell, and which steps a catalogue has seen: all that a three-way merge needs.

It is worked out from the history when a merge asks, so an ordinary decision pays nothing for it. No common ancestor
is stored. A value is superseded where the other catalogue has seen its stamp and no longer holds it.
"""

import heapq
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from piebald.catalogue.decision import MERGED_INTO, Row
from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.reversal import is_undone
from piebald.catalogue.store import Catalogue

COPIED, CREATED, IN_PASSING, DELIBERATE = range(4)
"""How much a write meant. COPIED is by a merge of format 1, which kept no stamps."""
OLD_MERGE = "Merged in the catalogue "


class Stamp(NamedTuple):
    step: str
    """The uid of a line of some catalogue's history."""
    number: int
    rank: int


class Write(NamedTuple):
    stamps: tuple[Stamp, ...]
    before: Row | None
    """The columns that it changed, as they were. None if it counts as a change whatever it replaced."""


@dataclass(eq=False)
class Record:
    """One thing in one catalogue, also after its deletion."""

    table: str
    uid: str
    row: Row | None = None
    aliases: set[str] = field(default_factory=set)
    fate: bool | str = False
    """While it has no row: False, or the uid of what it was merged into."""
    writes: dict[str, list[Write]] = field(default_factory=dict)
    """By cell, oldest first."""
    conflicts: list[Row] = field(default_factory=list)
    as_copied: Row | None = None
    """The row as a merge of format 1 brought it."""
    is_disputed: bool = False
    """A merge of format 1 found another name for it, and nobody has settled that."""

    def stamps(self, cell: str) -> tuple[Stamp, ...]:
        return self.writes[cell][-1].stamps if cell in self.writes else ()


@dataclass
class Ledger:
    seen: dict[str, int]
    """Each step that the catalogue has made or merged, with the last change of it: a job may have been under way."""
    records: dict[str, dict[str, Record]]
    """By table and uid."""
    rows: dict[str, dict[int, Row]]

    def knows(self, stamp: Stamp) -> bool:
        return stamp.number <= self.seen.get(stamp.step, -1)


def read(catalogue: Catalogue) -> Ledger:
    """Inside a snapshot or a transaction."""
    tables = (*KINDS, "encounter", "conflict")
    rows = {table: {row["id"]: dict(row) for row in catalogue.rows(f"SELECT * FROM {table}")} for table in tables}
    ledger = Ledger({catalogue.uid: 0}, {table: {} for table in KINDS}, rows)
    lines = {
        row["id"]: row
        for row in catalogue.rows(
            f"""SELECT line.id, line.uid, step.id AS step, step.action, step.summary, step.is_merge,
                    {is_undone("step.id")} AS undone
                FROM history line JOIN history step ON step.id = ifnull(line.target, line.id) WHERE line.origin = ''"""
        )
    }
    void = _void_lines(lines)
    ledger.seen |= {line["uid"]: 0 for line_id, line in lines.items() if line_id not in void}
    for line_id, steps in catalogue.rows("SELECT history_id, steps FROM learned"):
        if line_id not in void:
            learn(ledger.seen, json.loads(steps))
    uids = {(table, row_id): row["uid"] for table in KINDS for row_id, row in rows[table].items()}
    changes = [
        (row[0], 0, row)
        for row in catalogue.rows("SELECT id, history_id, kind, row_id, before, after FROM change ORDER BY id")
        if row[1] not in void and not lines[row[1]]["is_merge"] and row[2] in KINDS
    ]
    uids |= {(row[2], row[3]): json.loads(row[4])["uid"] for *_, row in changes if row[5] is None}
    for _, is_merge, row in heapq.merge(changes, _merges(catalogue, void), key=lambda event: event[:2]):
        if is_merge:
            _take_merged(ledger.records[row["kind"]], row["kind"], row["uid"], json.loads(row["record"]))
        elif uid := uids.get((row[2], row[3])):
            line, records = lines[row[1]], ledger.records[row[2]]
            ledger.seen[line["uid"]] = row[0]
            _take_change(records.get(uid) or records.setdefault(uid, Record(row[2], uid)), line, row)
            if row[2] == "opinion" and row[4] is None and _is_old_merge(line):
                _take_old_conflict(ledger, line, row)
    _attach_rows(ledger, Write((Stamp(catalogue.uid, 0, CREATED),), None))
    return ledger


def learn(seen: dict[str, int], more: dict[str, int]) -> None:
    seen.update((step, last) for step, last in more.items() if last > seen.get(step, -1))


def stamps_from(packed: Iterable[list[Any]]) -> tuple[Stamp, ...]:
    return tuple(Stamp(*each) for each in packed)


def write(db: sqlite3.Connection, line_id: int, table: str, uid: str, **record: Any) -> None:
    """`record` has `aliases`, `fate` and `stamps` by cell."""
    db.execute(
        """INSERT INTO lineage (history_id, after_change, kind, uid, record)
           VALUES (?, (SELECT ifnull(max(id), 0) FROM change), ?, ?, ?)""",
        (line_id, table, uid, json.dumps(record, separators=(",", ":"))),
    )


def write_summary(catalogue: Catalogue, db: sqlite3.Connection, line_id: int, without: Collection[str]) -> None:
    """Into a copy that loses its undo records. `without` names the tables and cells that it will say nothing of."""
    ledger = read(catalogue)
    db.execute("INSERT INTO learned VALUES (?, ?)", (line_id, json.dumps(ledger.seen)))
    for table in ledger.records.keys() - without:
        for record in ledger.records[table].values():
            stamps = {cell: () if cell in without else record.stamps(cell) for cell in record.writes}
            write(db, line_id, table, record.uid, aliases=sorted(record.aliases), fate=record.fate, stamps=stamps)


def _void_lines(lines: dict[int, sqlite3.Row]) -> set[int]:
    """An undone merge never happened, and nor did the steps that were made on top of it and undone to get at it."""
    void: set[int] = set()
    last_line = {line["step"]: line_id for line_id, line in sorted(lines.items())}
    undone = [(step, last) for step, last in last_line.items() if lines[step]["undone"]]
    for merge, undo_id in (each for each in undone if lines[each[0]]["is_merge"]):
        void.update(step for step, last in undone if step >= merge and last <= undo_id)
    return {line_id for line_id, line in lines.items() if line["step"] in void}


def _merges(catalogue: Catalogue, void: set[int]) -> Iterator[tuple[int, int, sqlite3.Row]]:
    """A merge that was redone takes its place in time from the redo."""
    redone = dict(
        map(
            tuple,
            catalogue.rows(
                """SELECT line.target, (SELECT max(id) FROM change WHERE history_id = line.id) FROM history line
                   WHERE action = 'redo' AND target IN (SELECT id FROM history WHERE is_merge) ORDER BY id"""
            ),
        )
    )
    rows = [row for row in catalogue.rows("SELECT * FROM lineage ORDER BY id") if row["history_id"] not in void]
    events = ((redone.get(row["history_id"]) or row["after_change"], 1, row) for row in rows)
    return iter(sorted(events, key=lambda event: event[0]))


def _take_merged(records: dict[str, Record], table: str, uid: str, merged: Row) -> None:
    for alias in set(merged["aliases"]) - {uid}:
        records.pop(alias, None)
    record = records.setdefault(uid, Record(table, uid))
    record.aliases, record.fate, record.as_copied = set(merged["aliases"]), merged["fate"], None
    record.writes |= {cell: [Write(stamps_from(stamps), None)] for cell, stamps in merged["stamps"].items()}


def _is_old_merge(line: sqlite3.Row) -> bool:
    return line["action"] == "import" and line["summary"].startswith(OLD_MERGE) and not line["undone"]


def _take_old_conflict(ledger: Ledger, line: sqlite3.Row, change: sqlite3.Row) -> None:
    """Format 1 kept our name for a photo, and listed the other as a dispute."""
    opinion = ledger.rows["opinion"].get(change[3])
    if opinion and opinion["note"].endswith(f" in {line['summary'].removeprefix(OLD_MERGE)}."):
        record = ledger.records["sighting"].get(ledger.rows["sighting"][opinion["sighting_id"]]["uid"])
        if record:
            record.writes.setdefault("naming", []).append(Write((Stamp(line["uid"], change[0], DELIBERATE),), None))
            record.is_disputed |= not opinion["settled"]


def _take_change(record: Record, line: sqlite3.Row, change: sqlite3.Row) -> None:
    cells = KINDS[record.table].cells
    is_copy = _is_old_merge(line)

    def wrote(cell: str, rank: int, before: Row | None) -> None:
        stamp = Stamp(line["uid"], change[0], COPIED if is_copy else rank)
        record.writes.setdefault(cell, []).append(Write((stamp,), before))

    if change[4] is None:
        if is_copy:
            record.as_copied = json.loads(change[5])
        wrote(EXISTS, CREATED, {EXISTS: False})
        for cell in cells:
            if cell.name not in record.writes:  # Else a deletion is undone, which changes no value.
                wrote(cell.name, CREATED, dict(cell.blanks))
        return
    before = json.loads(change[4])
    if change[5] is None:
        record.fate = before.get(MERGED_INTO, False)
        wrote(EXISTS, DELIBERATE, {EXISTS: True})
        return
    is_affirmed = change[4] == change[5]
    counts = is_affirmed
    for cell in cells:
        if touched := {column: before[column] for column in cell.blanks if column in before}:
            is_deliberate = is_affirmed or cell.decided_by in ("", line["action"])
            wrote(cell.name, DELIBERATE if is_deliberate else IN_PASSING, None if is_affirmed else touched)
            counts |= is_deliberate
    if counts:  # To change a thing is to want it kept, so a change and a deletion conflict.
        wrote(EXISTS, DELIBERATE, None if is_affirmed else {EXISTS: True})


def _attach_rows(ledger: Ledger, unrecorded: Write) -> None:
    conflicts = defaultdict(list)
    for conflict in ledger.rows["conflict"].values():
        conflicts[conflict["kind"], conflict["row_id"]].append(conflict)
    for table, records in ledger.records.items():
        for row_id, row in ledger.rows[table].items():
            record = records.get(row["uid"]) or records.setdefault(row["uid"], Record(table, row["uid"]))
            record.row, record.fate, record.conflicts = row, False, conflicts.get((table, row_id), [])
            for cell in (EXISTS, *KINDS[table].cell):
                if cell not in record.writes:
                    record.writes[cell] = [unrecorded]
    ledger.records["photo"] = {uid: each for uid, each in ledger.records["photo"].items() if each.row}
