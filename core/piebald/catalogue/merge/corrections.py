"""What people corrected or deleted.

Two people who import one list make two unrelated things of each row. Only the values that a correction replaced can
show that the other's is the uncorrected one, and only a deleted row's last values that it was the same thing.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.kinds import KINDS, Cell
from piebald.catalogue.merge.ledger import Ledger, Record, first_and_latest

ChangeRow = tuple[int, int, str, int, str, str]
"""Of the table `change`: its id, line, table, row, before and after."""


class Corrections:
    def __init__(self, ledger: Ledger, uid_of: Callable[[str, int], str], changes: Iterable[ChangeRow]) -> None:
        self._ledger, self._uid_of = ledger, uid_of
        self._changes: defaultdict[tuple[str, int], list[ChangeRow]] = defaultdict(list)
        for change in changes:
            if change[4]:
                self._changes[change[2:4]].append(change)

    def take(self, record: Record, change: ChangeRow) -> None:
        """An update or a deletion, by a person's step that stands."""
        kind, before = KINDS[record.table], json.loads(change[4])
        if not change[5]:
            columns = (*kind.fixed, *(column for cell in kind.cells for column in cell.blanks), "crop_key")
            record.last = self._with_uids(record, {each: before[each] for each in columns if each in before})
            return
        for cell in kind.cells:
            if cell.name != "encounter_id" and not before.keys().isdisjoint(cell.blanks):
                former = self._with_uids(record, self._cell_before(cell, change))
                if former != cell.blanks or cell.name in kind.key:
                    values = [*record.replaced.get(cell.name, ()), tuple(former[each] for each in cell.blanks)]
                    record.replaced[cell.name] = first_and_latest(values)

    def _cell_before(self, cell: Cell, change: ChangeRow) -> Row:
        """A change records only what it altered. The other columns are as the next change found them, or as now."""
        values: Row = {}
        for later in (each for each in self._changes[change[2:4]] if each[0] >= change[0]):
            values = json.loads(later[4]) | values
            if values.keys() >= cell.blanks.keys():
                break
        now = self._ledger.rows[change[2]].get(change[3], {})
        return {column: values.get(column, now.get(column, blank)) for column, blank in cell.blanks.items()}

    def _with_uids(self, record: Record, values: Row) -> Row:
        refers = KINDS[record.table].refers
        return values | {c: self._uid_of(refers[c], values[c]) for c in refers.keys() & values.keys() if values[c]}
