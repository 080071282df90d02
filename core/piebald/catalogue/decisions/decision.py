"""Every write goes through a `Decision`, which records how to take it back."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from piebald.catalogue.decisions import rules
from piebald.catalogue.files import outputs
from piebald.catalogue.kinds import DECIDED_TABLES, KINDS, REFERENCES
from piebald.catalogue.kinds.declaration import Row as Row
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError

MERGED_INTO = "_into"
"""In the record of a deleted row: the uid of the one that took its place."""

_NUMBERED_TOGETHER = ("opinion", "conflict")
"""A person settles either by its number."""
_unattended = ContextVar("unattended", default=False)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def new_uid() -> str:
    return uuid.uuid4().hex[-24:]


@contextmanager
def unattended() -> Iterator[None]:
    """Decisions begun inside are Piebald's own doing, so the person's Undo passes over them."""
    token = _unattended.set(True)
    try:
        yield
    finally:
        _unattended.reset(token)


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
        is_merge: bool = False,
    ) -> None:
        self.catalogue, self.action = catalogue, action
        self.summary = summary.encode(errors="replace").decode()  # It may quote a file name that is not UTF-8.
        self.id: int | None = None
        self.uid = new_uid()
        self.settles_conflicts = target is None and not is_merge and action not in ("merge", "settle")
        """Whether writing a cell also answers the open conflicts about it."""
        self._is_merge = is_merge
        self._line = (catalogue.person, models, confidence, target, _unattended.get(), is_merge)
        self._touched: set[int] = set()
        self._calves: set[int] = set()
        self._photo_paths: set[str] = set()
        self._names_taken: set[tuple[str, int, str]] = set()
        self._revision = 0
        self._others_wrote: set[tuple[str, Any]] = set()

    @contextmanager
    def running(self) -> Iterator["Decision"]:
        """Around all of a job's batches: it cannot be undone until it is over."""
        self.catalogue.running.add(self)
        try:
            yield self
        finally:
            self.catalogue.running.discard(self)

    @contextmanager
    def batch(self) -> Iterator["Decision"]:
        committed = self.id, self.uid
        self._touched, self._calves, self._photo_paths = set(), set(), set()
        try:
            with self.catalogue.transaction():
                start = self.catalogue.revision
                yield self
                rules.check(self.catalogue, self._touched)
                rules.check_descent(self.catalogue, self._calves)
                outputs.note_originals(self._photo_paths)
                if committed[0] is not None and not self._is_merge:
                    self._stay_undoable(start)
                if self.id is not None:
                    self.catalogue.db.executemany(
                        "INSERT OR IGNORE INTO name_taken VALUES (?, ?, ?, ?)",
                        ((self.id, *each) for each in self._names_taken),
                    )
                self._revision = self.catalogue.revision
        except BaseException:
            self.id, self.uid = committed
            raise

    def get(self, table: str, row_id: int) -> Row | None:
        found = self.catalogue.rows(f"SELECT * FROM {_checked(table)} WHERE id = ?", row_id)
        return dict(found[0]) if found else None

    def require(self, table: str, row_id: int) -> Row:
        row = self.get(table, row_id)
        if row is None:
            raise PiebaldError(f"That {KINDS[table].noun if table in KINDS else table} is no longer in the catalogue.")
        return row

    def ids(self, table: str, **values: Any) -> list[int]:
        """Of the rows that have these values."""
        condition = " AND ".join(f"{_quoted(column)} IS ?" for column in values)
        return self.catalogue.column(
            f"SELECT id FROM {_checked(table)} WHERE {condition} ORDER BY id", *values.values()
        )

    def insert(self, table: str, **values: Any) -> int:
        if table in _NUMBERED_TOGETHER and "id" not in values:
            last = self.catalogue.value(f"SELECT max(seq) FROM sqlite_sequence WHERE name IN {_NUMBERED_TOGETHER}")
            values["id"] = (last or 0) + 1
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
            if self.settles_conflicts and table in KINDS:
                for cell in KINDS[table].cells:
                    if cell.decided_by in ("", self.action) and not changed.keys().isdisjoint(cell.blanks):
                        self._drop_conflicts(kind=table, row_id=row_id, cell=cell.name)

    def affirm(self, table: str, row_id: int, *columns: str) -> None:
        """Record that a person chose to leave these as they are, which a merge must respect like a change."""
        row = self.require(table, row_id)
        values = {column: row[column] for column in columns}
        self._log(table, row_id, values, values)

    def took(self, name: str, table: str, row_id: int) -> None:
        """Record that a former or other name was taken for this row, so that this step rests on what made it so."""
        self._names_taken.add((table, row_id, name))

    def delete(self, table: str, row_id: int, *, into: str | None = None) -> None:
        """`into` is the uid of the row that it is merged into."""
        row = self.require(table, row_id)
        if table in KINDS and self._line[3] is None:
            self._drop_conflicts(kind=table, row_id=row_id)
        self.catalogue.db.execute(f"DELETE FROM {table} WHERE id = ?", (row_id,))
        self._log(table, row_id, row | ({MERGED_INTO: into} if into else {}), None)

    def record(self) -> int:
        """Write the line. It otherwise waits for the first change, so that doing nothing leaves no trace."""
        if self.id is None:
            self.id = self.catalogue.db.execute(
                """INSERT INTO history (at, uid, action, summary, who, models, confidence, target, unattended, is_merge)
                   VALUES (?,?,?,?,?,?,?,?,?,?)""",
                (now(), self.uid, self.action, self.summary, *self._line),
            ).lastrowid
        assert self.id is not None
        return self.id

    def _drop_conflicts(self, **about: Any) -> None:
        for conflict_id in self.ids("conflict", **about):
            self.delete("conflict", conflict_id)

    def _log(self, table: str, row_id: int, before: Row | None, after: Row | None) -> None:
        if table == "sighting" and after and not after.keys().isdisjoint(("individual_id", "encounter_id")):
            self._touched.add(row_id)
        elif table == "individual" and after and after.get("mother_id"):
            self._calves.add(row_id)
        elif table == "photo" and after and "path" in after:
            self._photo_paths.add(after["path"])
        self.catalogue.db.execute(
            "INSERT INTO change (history_id, kind, row_id, before, after) VALUES (?, ?, ?, ?, ?)",
            (self.record(), table, row_id, before and json.dumps(before), after and json.dumps(after)),
        )

    def _stay_undoable(self, start: int) -> None:
        """A batch goes on as a new line if the job's line was undone meanwhile, or if it builds on a step made since
        the job began: that step may build on the job in turn, and then neither could be undone first.
        """
        catalogue = self.catalogue
        if start > self._revision:
            self._others_wrote |= self._subjects(self._revision, start, referred_to=False)
        if not self._others_wrote or catalogue.revision == start:
            return
        was_undone = catalogue.value("SELECT 1 FROM history WHERE target = ?", self.id)
        if was_undone or self._others_wrote & self._subjects(start, catalogue.revision, referred_to=True):
            self.id, self.uid, self._others_wrote = None, new_uid(), set()
            self.summary = f"{self.summary.removesuffix(' (continued)')} (continued)"
            catalogue.db.execute("UPDATE change SET history_id = ? WHERE id > ?", (self.record(), start))

    def _subjects(self, after: int, last: int, *, referred_to: bool) -> set[tuple[str, Any]]:
        """The rows that some changes wrote, and the unique values that they took or gave up."""
        found: set[tuple[str, Any]] = set()
        for table, row_id, *moments in self.catalogue.rows(
            "SELECT kind, row_id, before, after FROM change WHERE id > ? AND id <= ?", after, last
        ):
            found.add((table, row_id))
            for values in (json.loads(each) for each in moments if each):
                found.update((column, values[column]) for column in values.keys() & {"name", "crop_key", "hash"})
                found.update(
                    (target, values[column])
                    for source, column, target in REFERENCES
                    if source == table and values.get(column) and (referred_to or target != "individual")
                )
        return found


@contextmanager
def decide(catalogue: Catalogue, action: str, summary: str, **details: Any) -> Iterator[Decision]:
    """A decision made in one transaction."""
    with Decision(catalogue, action, summary, **details).batch() as decision:
        yield decision


def _checked(table: str) -> str:
    if table not in DECIDED_TABLES:
        raise PiebaldError(f"The history names an unknown table, {table!r}.")
    return table


def _quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'
