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

from piebald.catalogue import fields
from piebald.catalogue.decisions.decision import MERGED_INTO, Row
from piebald.catalogue.decisions.reversal import is_undone
from piebald.catalogue.kinds import EXISTS, KINDS, Cell
from piebald.catalogue.storage.store import Catalogue

COPIED, CREATED, IN_PASSING, DELIBERATE = range(4)
"""How much a write meant. COPIED is by a merge of format 1, which kept no stamps."""
OLD_MERGE = "Merged in the catalogue "
_Cells = dict[tuple[str, int], set[str]]
"""By table and row."""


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
    items: dict[str, dict[str, tuple[Stamp, ...]]] = field(default_factory=dict)
    """By cell that is a list: the writes that added each of its items."""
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
    void, unmerged = _undone_merges(catalogue, lines)
    ledger.seen |= {line["uid"]: 0 for line_id, line in lines.items() if line_id not in void}
    for line_id, steps in catalogue.rows("SELECT history_id, steps FROM learned"):
        if line_id not in void:
            learn(ledger.seen, json.loads(steps))
    uids = {(table, row_id): row["uid"] for table in KINDS for row_id, row in rows[table].items()}
    changes = [
        (row[0], 0, row)
        for row in catalogue.rows("SELECT id, history_id, kind, row_id, before, after FROM change ORDER BY id")
        if not lines[row[1]]["is_merge"] and row[2] in KINDS
    ]
    uids |= {(row[2], row[3]): json.loads(row[4])["uid"] for *_, row in changes if row[5] is None}
    for _, is_merge, row in heapq.merge(changes, _merges(catalogue, void), key=lambda event: event[:2]):
        if is_merge:
            _take_merged(ledger.records[row["kind"]], row["kind"], row["uid"], json.loads(row["record"]))
        elif uid := uids.get((row[2], row[3])):
            line, records = lines[row[1]], ledger.records[row[2]]
            ledger.seen[line["uid"]] = row[0]
            void_cells = unmerged.get(line["step"], {}).get((row[2], row[3]), ())
            if EXISTS in void_cells:
                continue
            _take_change(records.get(uid) or records.setdefault(uid, Record(row[2], uid)), line, row, void_cells)
            if row[2] == "opinion" and row[4] is None and _is_old_merge(line):
                _take_old_conflict(ledger, line, row)
    _attach_rows(ledger, Write((Stamp(catalogue.uid, 0, CREATED),), None))
    return ledger


def learn(seen: dict[str, int], more: dict[str, int]) -> None:
    seen.update((step, last) for step, last in more.items() if last > seen.get(step, -1))


def stamps_from(packed: Iterable[list[Any]]) -> tuple[Stamp, ...]:
    return tuple(Stamp(*each) for each in packed)


def write(db: sqlite3.Connection, line_id: int, table: str, uid: str, **record: Any) -> None:
    """`record` has `aliases`, `fate`, and `stamps` and `items` by cell."""
    db.execute(
        """INSERT INTO lineage (history_id, after_change, kind, uid, record)
           VALUES (?, (SELECT ifnull(max(id), 0) FROM change), ?, ?, ?)""",
        (line_id, table, uid, json.dumps(record, separators=(",", ":"))),
    )


def write_summary(catalogue: Catalogue, db: sqlite3.Connection, line_id: int, without: Collection[str]) -> None:
    """Into a copy that loses its undo records. `without` has the tables, cells and uids that it says nothing of."""
    ledger = read(catalogue)
    db.execute("INSERT INTO learned VALUES (?, ?)", (line_id, json.dumps(ledger.seen)))
    for table in ledger.records.keys() - without:
        for record in (each for each in ledger.records[table].values() if each.uid not in without):
            stamps = {cell: () if cell in without else record.stamps(cell) for cell in record.writes}
            known = {"aliases": sorted(record.aliases), "fate": record.fate, "stamps": stamps}
            write(db, line_id, table, record.uid, **known, items=record.items if record.row else {})


def _undone_merges(catalogue: Catalogue, lines: dict[int, sqlite3.Row]) -> tuple[set[int], dict[int, _Cells]]:
    """An undone merge never happened. Returns its lines, and the cells that it wrote, by each step that was made on
    top of it and undone to get at it. Such a step did happen, for a colleague may have it, but not in those cells.
    """
    unmerged: dict[int, _Cells] = {}
    last_line = {line["step"]: line_id for line_id, line in sorted(lines.items())}
    undone = {step: last for step, last in last_line.items() if lines[step]["undone"]}
    merges = {step for step in undone if lines[step]["is_merge"]}
    for merge in merges:
        on_top = [step for step, last in undone.items() if step > merge and last < undone[merge]]
        written = _cells_written(catalogue, merge) if on_top else {}
        for step in on_top:
            earlier = unmerged.get(step, {})
            unmerged[step] = written | {row: cells | written.get(row, set()) for row, cells in earlier.items()}
    return {line_id for line_id, line in lines.items() if line["step"] in merges}, unmerged


def _cells_written(catalogue: Catalogue, merge: int) -> _Cells:
    """With those that it found in conflict. EXISTS stands for the whole row."""
    written: _Cells = defaultdict(set)
    for table, row_id, before, after in catalogue.rows(
        "SELECT kind, row_id, before, after FROM change WHERE history_id = ?", merge
    ):
        values = json.loads(after or before)
        if table == "conflict" and "cell" in values:
            written[values["kind"], values["row_id"]].add(values["cell"])
        elif table in KINDS:
            cells = [each.name for each in KINDS[table].cells if not values.keys().isdisjoint(each.blanks)]
            written[table, row_id].update(cells if before and after else [EXISTS])
    return written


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
    for cell in merged["stamps"].keys() & {each.name for each in KINDS[table].cells if each.separator}:
        items = merged.get("items", {}).get(cell, {})
        record.items[cell] = {item: stamps_from(stamps) for item, stamps in items.items()}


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


def _take_change(record: Record, line: sqlite3.Row, change: sqlite3.Row, void_cells: Collection[str]) -> None:
    cells = [each for each in KINDS[record.table].cells if each.name not in void_cells]
    is_copy = _is_old_merge(line)

    def wrote(cell: str, rank: int, before: Row | None) -> None:
        stamp = Stamp(line["uid"], change[0], COPIED if is_copy else rank)
        record.writes.setdefault(cell, []).append(Write((stamp,), before))

    def listed(cell: Cell, *, anew: bool = False) -> None:
        if cell.separator:
            known = {} if anew else record.items.get(cell.name, {})
            items = fields.items_of(json.loads(change[5]).get(cell.name, ""), cell.separator)
            record.items[cell.name] = {item: known.get(item, record.stamps(cell.name)) for item in items}

    if change[4] is None:
        if is_copy:
            record.as_copied = json.loads(change[5])
        wrote(EXISTS, CREATED, {EXISTS: False})
        for cell in cells:
            if cell.name not in record.writes:  # Else a deletion is undone, which changes no value.
                wrote(cell.name, CREATED, dict(cell.blanks))
                listed(cell)
        return
    before = json.loads(change[4])
    if change[5] is None:
        record.fate = before.get(MERGED_INTO, False)
        wrote(EXISTS, DELIBERATE, {EXISTS: True})
        return
    is_affirmed = change[4] == change[5]
    counts = is_affirmed and not void_cells
    for cell in cells:
        if touched := {column: before[column] for column in cell.blanks if column in before}:
            is_deliberate = is_affirmed or cell.decided_by in ("", line["action"])
            wrote(cell.name, DELIBERATE if is_deliberate else IN_PASSING, None if is_affirmed else touched)
            listed(cell, anew=is_affirmed)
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
