"""The append-only log. Every write goes through a `Decision`, which records how to take it back."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from piebald.catalogue import rules
from piebald.catalogue.schema import DECIDED_TABLES
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError

Row = dict[str, Any]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Decision:
    """One line of the history. A long job opens `batch()` many times, and still undoes as one."""

    def __init__(
        self,
        catalogue: Catalogue,
        action: str,
        summary: str,
        *,
        models: str = "",
        confidence: float | None = None,
        target: int | None = None,
    ) -> None:
        self.catalogue = catalogue
        self.id: int | None = None
        self._line = (catalogue.person, action, summary, models, confidence, target)
        self._touched: set[int] = set()

    @contextmanager
    def running(self) -> Iterator["Decision"]:
        yield self

    @contextmanager
    def batch(self) -> Iterator["Decision"]:
        committed_id = self.id
        self._touched.clear()
        try:
            with self.catalogue.transaction():
                yield self
                rules.check(self.catalogue, self._touched)
        except BaseException:
            self.id = committed_id
            raise

    def get(self, table: str, row_id: int) -> Row | None:
        found = self.catalogue.rows(f"SELECT * FROM {_checked(table)} WHERE id = ?", row_id)
        return dict(found[0]) if found else None

    def require(self, table: str, row_id: int) -> Row:
        row = self.get(table, row_id)
        if row is None:
            raise PiebaldError(f"That {table} is no longer in the catalogue.")
        return row

    def insert(self, table: str, **values: Any) -> int:
        sql = (
            f"INSERT INTO {_checked(table)} ({', '.join(map(_quoted, values))}) VALUES ({', '.join('?' * len(values))})"
        )
        row_id = self.catalogue.db.execute(sql, tuple(values.values())).lastrowid
        assert row_id is not None
        self._log(table, row_id, None, self.get(table, row_id))
        return row_id

    def update(self, table: str, row_id: int, **values: Any) -> None:
        row = self.require(table, row_id)
        changed = {column: value for column, value in values.items() if row[column] != value}
        if changed:
            assignments = ", ".join(f"{_quoted(column)} = ?" for column in changed)
            self.catalogue.db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*changed.values(), row_id))
            self._log(table, row_id, {column: row[column] for column in changed}, changed)

    def delete(self, table: str, row_id: int) -> None:
        row = self.require(table, row_id)
        self.catalogue.db.execute(f"DELETE FROM {table} WHERE id = ?", (row_id,))
        self._log(table, row_id, row, None)

    def record(self) -> int:
        """Write the line. It otherwise waits for the first change, so that doing nothing leaves no trace."""
        if self.id is None:
            self.id = self.catalogue.db.execute(
                "INSERT INTO history (at, who, action, summary, models, confidence, target) VALUES (?,?,?,?,?,?,?)",
                (now(), *self._line),
            ).lastrowid
        assert self.id is not None
        return self.id

    def _log(self, table: str, row_id: int, before: Row | None, after: Row | None) -> None:
        if table == "sighting":
            self._touched.add(row_id)
        self.catalogue.db.execute(
            "INSERT INTO change (history_id, kind, row_id, before, after) VALUES (?, ?, ?, ?, ?)",
            (self.record(), table, row_id, before and json.dumps(before), after and json.dumps(after)),
        )


@contextmanager
def decide(catalogue: Catalogue, action: str, summary: str, **details: Any) -> Iterator[Decision]:
    """A decision made in one transaction."""
    with Decision(catalogue, action, summary, **details).batch() as decision:
        yield decision


@dataclass(frozen=True)
class HistoryLine:
    id: int
    at: str
    who: str
    action: str
    summary: str
    models: str
    confidence: float | None
    target: int | None
    origin: str
    """The catalogue that this line was merged in from, if any."""
    undone: bool

    @property
    def can_undo(self) -> bool:
        return self.target is None and not self.origin and not self.undone


_LINES = """
    SELECT id, at, who, action, summary, models, confidence, target, origin,
    (SELECT action FROM history later WHERE later.target = line.id ORDER BY id DESC LIMIT 1) IS 'undo' AS
    undone
    FROM history line
"""


def lines(catalogue: Catalogue, limit: int = -1) -> list[HistoryLine]:
    """Newest first."""
    return [HistoryLine(**row) for row in catalogue.rows(f"{_LINES} ORDER BY id DESC LIMIT ?", limit)]


def sightings_changed_by(catalogue: Catalogue, line_id: int) -> list[int]:
    return catalogue.column("SELECT DISTINCT row_id FROM change WHERE history_id = ? AND kind = 'sighting'", line_id)


def next_undo(catalogue: Catalogue) -> HistoryLine | None:
    return _line(catalogue, "target IS NULL AND origin = '' AND NOT undone ORDER BY id DESC")


def next_redo(catalogue: Catalogue) -> HistoryLine | None:
    """The decision undone last, unless a new one has been made since."""
    newest = catalogue.value("SELECT id FROM history WHERE target IS NULL AND origin = '' ORDER BY id DESC LIMIT 1")
    undone = "SELECT target FROM history WHERE id > ? AND action = 'undo' AND target IS NOT NULL ORDER BY id DESC"
    for target in catalogue.column(undone, newest):
        if line := _line(catalogue, "id = ? AND undone", target):
            return line
    return None


def undo(catalogue: Catalogue, line_id: int | None = None) -> HistoryLine | None:
    """Take back the last decision, or an older one by itself. Returns what was undone."""
    line = next_undo(catalogue) if line_id is None else _line(catalogue, "id = ?", line_id)
    if line is None:
        return None
    if not line.can_undo:
        raise PiebaldError(f"“{line.summary}” cannot be undone here.")
    last_redo = catalogue.value("SELECT max(id) FROM history WHERE target = ?", line.id)
    _reverse(catalogue, "undo", line, last_redo or line.id)
    return line


def redo(catalogue: Catalogue) -> HistoryLine | None:
    line = next_redo(catalogue)
    if line is not None:
        _reverse(catalogue, "redo", line, catalogue.value("SELECT max(id) FROM history WHERE target = ?", line.id))
    return line


def _line(catalogue: Catalogue, condition: str, *values: Any) -> HistoryLine | None:
    found = catalogue.rows(f"{_LINES} WHERE {condition} LIMIT 1", *values)
    return HistoryLine(**found[0]) if found else None


def _reverse(catalogue: Catalogue, action: str, line: HistoryLine, source_id: int) -> None:
    summary = f"{'Undid' if action == 'undo' else 'Redid'}: {line.summary}"
    changes = catalogue.rows("SELECT * FROM change WHERE history_id = ? ORDER BY id DESC", source_id)
    try:
        with decide(catalogue, action, summary, target=line.id) as decision:
            decision.record()
            for change in changes:
                before, after = (change[moment] and json.loads(change[moment]) for moment in ("before", "after"))
                _reverse_change(decision, change["kind"], change["row_id"], before, after)
    except sqlite3.IntegrityError as error:
        raise PiebaldError(f"Later decisions build on “{line.summary}”; undo those first.") from error


def _reverse_change(decision: Decision, table: str, row_id: int, before: Row | None, after: Row | None) -> None:
    """Whatever a later decision has changed again stays as that one left it."""
    current = decision.get(table, row_id)
    if after is None:
        decision.insert(table, **(before or {}))
    elif current is None:
        return
    elif before is None:
        if current.get("status") != after.get("status"):
            raise sqlite3.IntegrityError("a person has decided this sighting since")
        decision.delete(table, row_id)
    else:
        intact = {column: value for column, value in before.items() if current[column] == after[column]}
        if "individual_id" not in before or "individual_id" in intact:
            decision.update(table, row_id, **intact)


def _checked(table: str) -> str:
    if table not in DECIDED_TABLES:
        raise PiebaldError(f"The history names an unknown table, {table!r}.")
    return table


def _quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'
