"""Which step last wrote each cell, and which steps a catalogue has seen: all that a three-way merge needs.

It is worked out from the history when a merge asks, so an ordinary decision pays nothing for it. No common ancestor
is stored. A value is superseded where the other catalogue has seen its stamp and no longer holds it.
"""

import heapq
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from piebald.catalogue import fields
from piebald.catalogue.decisions.decision import MERGED_INTO, Row
from piebald.catalogue.decisions.reversal import is_undone
from piebald.catalogue.kinds import EXISTS, KINDS, Cell
from piebald.catalogue.merge.corrections import ChangeRow, Corrections
from piebald.catalogue.merge.ledger import (
    COPIED,
    CREATED,
    DELIBERATE,
    IN_PASSING,
    Ledger,
    PassedOver,
    Record,
    Stamp,
    Write,
    stamps_from,
)
from piebald.catalogue.storage.store import Catalogue, as_list

OLD_MERGE = "Merged in the catalogue "
STANDING_LINES = f"SELECT id FROM history line WHERE NOT (is_merge AND origin = '' AND {is_undone('line.id')})"
"""As SQL: all but merges that were undone."""
_LINES = "history line JOIN history step ON step.id = ifnull(line.target, line.id)"
_IMPORTS = """SELECT uid FROM history
              WHERE action IN ('import', 'enrol') AND NOT is_merge OR action = 'site' AND summary LIKE 'Imported %'"""
_Cells = dict[tuple[str, int], set[str]]
"""By table and row."""


def seen_by(catalogue: Catalogue) -> dict[str, int]:
    """As `Ledger.seen`."""
    seen = {catalogue.uid: 0}
    seen.update(
        catalogue.tuples(
            f"""SELECT line.uid,
                    iif(step.is_merge, 0, (SELECT ifnull(max(id), 0) FROM change WHERE history_id = line.id))
                FROM {_LINES} WHERE line.origin = '' AND NOT (step.is_merge AND {is_undone("step.id")})"""
        )
    )
    for steps in catalogue.column(f"SELECT steps FROM learned WHERE history_id IN ({STANDING_LINES})"):
        learn(seen, json.loads(steps))
    return seen


def read(catalogue: Catalogue, without: PassedOver = PassedOver()) -> Ledger:  # noqa: B008
    """Inside a snapshot or a transaction."""
    rows = {table: _rows(catalogue, table, without) for table in (*KINDS, "conflict")}
    encounters = as_list({row["encounter_id"] for row in rows["sighting"].values()})
    sql = "SELECT * FROM encounter WHERE id IN (SELECT value FROM json_each(?))"
    rows["encounter"] = {row["id"]: dict(row) for row in catalogue.rows(sql, encounters)}
    ledger = Ledger(seen_by(catalogue), {table: {} for table in KINDS}, rows, set(catalogue.column(_IMPORTS)))
    lines = {
        row["id"]: row
        for row in catalogue.rows(
            f"""SELECT line.id, line.uid, step.id AS step, step.action, step.summary, step.is_merge, step.unattended,
                    {is_undone("step.id")} AS undone FROM {_LINES} WHERE line.origin = ''"""
        )
    }
    void, unmerged = _undone_merges(catalogue, lines)
    uids = {(table, row_id): row["uid"] for table in KINDS for row_id, row in rows[table].items()}
    changes = sorted(
        (row[0], 0, row)
        for table in KINDS
        for row in catalogue.tuples(
            """SELECT id, history_id, kind, row_id, before, after FROM change
               WHERE kind = ? AND row_id IN (SELECT value FROM json_each(?))""",
            table,
            _ids(catalogue, f"SELECT json_group_array(row_id) FROM change WHERE kind = '{table}'", table, without),
        )
        if not lines[row[1]]["is_merge"]
    )
    uids |= {(row[2], row[3]): json.loads(row[4])["uid"] for *_, row in changes if row[5] is None}

    def uid_of(table: str, row_id: int) -> str:
        return uids.get((table, row_id)) or catalogue.value(f"SELECT uid FROM {table} WHERE id = ?", row_id) or "gone"

    corrections = Corrections(ledger, uid_of, (row for *_, row in changes))
    for _, is_merge, row in heapq.merge(changes, _merges(catalogue, void, without), key=lambda event: event[:2]):
        if is_merge:
            _take_merged(ledger.records[row["kind"]], row["kind"], row["uid"], json.loads(row["record"]))
        elif (uid := uids.get((row[2], row[3]))) and uid not in without.uids:
            line, records = lines[row[1]], ledger.records[row[2]]
            void_cells = unmerged.get(line["step"], {}).get((row[2], row[3]), ())
            if EXISTS in void_cells:
                continue
            record = records.get(uid) or records.setdefault(uid, Record(row[2], uid))
            _take_change(record, line, row, void_cells)
            if row[4] and line["id"] == line["step"] and not (line["undone"] or line["unattended"]):
                corrections.take(record, row)
            if row[2] == "opinion" and row[4] is None and _is_old_merge(line):
                _take_old_conflict(ledger, line, row)
    _attach_rows(ledger, Write((Stamp(catalogue.uid, 0, CREATED),), None))
    return ledger


def parted(catalogue: Catalogue) -> list[set[str]]:
    """The uids of animals, sites and fields that a merge took to be one, where a person then undid that merge."""
    sql = """SELECT json_extract(record, '$.aliases') FROM lineage
              WHERE history_id IN (SELECT value FROM json_each(?)) AND kind IN (SELECT value FROM json_each(?))"""
    undone = catalogue.column(f"SELECT id FROM history line WHERE is_merge AND {is_undone('line.id')}")
    named = [kind.table for kind in KINDS.values() if kind.is_named]
    return [set(json.loads(each)) for each in catalogue.column(sql, as_list(undone), as_list(named))] if undone else []


def learn(seen: dict[str, int], more: dict[str, int]) -> None:
    seen.update((step, last) for step, last in more.items() if last > seen.get(step, -1))


def write(db: sqlite3.Connection, line_id: int, table: str, uid: str, **record: Any) -> None:
    """`record` has `aliases`, `fate`, and `last`, and `stamps`, `items` and `replaced` by cell."""
    db.execute(
        """INSERT INTO lineage (history_id, after_change, kind, uid, record)
           VALUES (?, (SELECT ifnull(max(id), 0) FROM change), ?, ?, ?)""",
        (line_id, table, uid, json.dumps(record, separators=(",", ":"))),
    )


def write_summary(catalogue: Catalogue, db: sqlite3.Connection, line_id: int, without: Collection[str]) -> None:
    """Into a copy that loses its undo records. `without` has the tables, cells and uids that it says nothing of."""
    ledger = read(catalogue)
    db.execute("DELETE FROM name_taken")
    told = {each.uid for each in ledger.records["field"].values() if each.row and each.uid not in without}
    db.execute("INSERT INTO learned VALUES (?, ?)", (line_id, json.dumps(ledger.seen)))
    for table in ledger.records.keys() - without:
        for record in (each for each in ledger.records[table].values() if each.uid not in without):
            stamps = {cell: () if cell in without else record.stamps(cell) for cell in record.writes}
            known: Row = {"aliases": sorted(record.aliases), "fate": record.fate, "stamps": stamps}
            # What was deleted stays behind, but for the value of a field that is known to be about no place.
            if record.row or (record.last or {}).get("field_id") in told:
                # So do earlier notes, from which somebody may have struck a place.
                plain = {cell.name for cell in KINDS[table].cells if not cell.separator and cell.name not in without}
                replaced = {cell: values for cell, values in record.replaced.items() if cell in plain}
                known |= {"replaced": replaced, "last": record.last}
            write(db, line_id, table, record.uid, **known, items=record.items if record.row else {})


def _rows(catalogue: Catalogue, table: str, without: PassedOver) -> dict[int, Row]:
    ids = _ids(catalogue, f"SELECT json_group_array(id) FROM {table}", table, without)
    sql = f"SELECT * FROM {table} WHERE id IN (SELECT value FROM json_each(?))"
    return {row["id"]: dict(row) for row in catalogue.db.execute(sql, [ids])}


def _ids(catalogue: Catalogue, sql: str, table: str, without: PassedOver) -> str:
    """Several times quicker than NOT IN, where nearly all are left out."""
    return as_list(set(json.loads(catalogue.value(sql))).difference(without.ids.get(table, ())))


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


def _merges(catalogue: Catalogue, void: set[int], without: PassedOver) -> Iterator[tuple[int, int, Any]]:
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
    ids = as_list(each for each, uid in catalogue.tuples("SELECT id, uid FROM lineage") if uid not in without.uids)
    rows = catalogue.rows("SELECT * FROM lineage WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id", ids)
    rows = [row for row in rows if row["history_id"] not in void]
    events = ((redone.get(row["history_id"]) or row["after_change"], 1, row) for row in rows)
    return iter(sorted(events, key=lambda event: event[0]))


def _take_merged(records: dict[str, Record], table: str, uid: str, merged: Row) -> None:
    for alias in set(merged["aliases"]) - {uid}:
        records.pop(alias, None)
    record = records.setdefault(uid, Record(table, uid))
    record.aliases, record.fate, record.as_copied = set(merged["aliases"]), merged["fate"], None
    record.last = merged.get("last")
    record.replaced |= {cell: list(map(tuple, values)) for cell, values in merged.get("replaced", {}).items()}
    record.writes |= {cell: [Write(stamps_from(stamps), None)] for cell, stamps in merged["stamps"].items()}
    for cell in merged["stamps"].keys() & {each.name for each in KINDS[table].cells if each.separator}:
        items = merged.get("items", {}).get(cell, {})
        record.items[cell] = {item: stamps_from(stamps) for item, stamps in items.items()}


def _is_old_merge(line: sqlite3.Row) -> bool:
    return line["action"] == "import" and line["summary"].startswith(OLD_MERGE) and not line["undone"]


def _take_old_conflict(ledger: Ledger, line: sqlite3.Row, change: ChangeRow) -> None:
    """Format 1 kept our name for a photo, and listed the other as a dispute."""
    opinion = ledger.rows["opinion"].get(change[3])
    if opinion and opinion["note"].endswith(f" in {line['summary'].removeprefix(OLD_MERGE)}."):
        record = ledger.records["sighting"].get(ledger.rows["sighting"][opinion["sighting_id"]]["uid"])
        if record:
            record.writes.setdefault("naming", []).append(Write((Stamp(line["uid"], change[0], DELIBERATE),), None))
            record.is_disputed |= not opinion["settled"]


def _take_change(record: Record, line: sqlite3.Row, change: ChangeRow, void_cells: Collection[str]) -> None:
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
            record.last, has_history = None, EXISTS in record.writes
            record.writes.setdefault(EXISTS, [unrecorded])
            for cell in (each for each in KINDS[table].cells if each.name not in record.writes):
                # A merge in an older format did not know of this cell. While it is blank, nobody has said anything.
                is_unsaid = has_history and all(row[column] == blank for column, blank in cell.blanks.items())
                record.writes[cell.name] = [Write((), None) if is_unsaid else unrecorded]
    ledger.records["photo"] = {uid: each for uid, each in ledger.records["photo"].items() if each.row}
