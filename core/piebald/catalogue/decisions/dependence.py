"""Which later steps rest on an older one, as far as their records say."""

import json
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from piebald.catalogue import names
from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.decisions.rules import Culprit
from piebald.catalogue.kinds import DECIDED_TABLES, KINDS, REFERENCES
from piebald.catalogue.storage.store import Catalogue, as_list

UNIQUE_COLUMNS = ("name", "crop_key", "hash")
_REFERS = {table: {c: target for source, c, target in REFERENCES if source == table} for table in DECIDED_TABLES}


class Change(NamedTuple):
    table: str
    row_id: int
    before: Row | None
    after: Row | None

    def reversed(self) -> "Change":
        return self._replace(before=self.after, after=self.before)


def recorded(catalogue: Catalogue, line_id: int) -> list[Change]:
    rows = catalogue.tuples("SELECT kind, row_id, before, after FROM change WHERE history_id = ? ORDER BY id", line_id)
    return [Change(row[0], row[1], *(each and json.loads(each) for each in row[2:])) for row in rows]


def last_to_write(catalogue: Catalogue, culprits: Iterable[Culprit], steps: Collection[int]) -> int | None:
    """The newest of these steps that changed any of those columns."""
    among, found = set(steps), []
    for table, row_id, columns in culprits:
        for step, before, after in catalogue.tuples(
            "SELECT history_id, before, after FROM change WHERE kind = ? AND row_id = ?", table, row_id
        ):
            if step in among and before != after and not json.loads(after or before).keys().isdisjoint(columns):
                found.append(step)
    return max(found, default=None)


def names_taken(catalogue: Catalogue, steps: Collection[int]) -> set[tuple[int, str, int, str]]:
    """Each step, table, row and name, where the name still means what that step took it for."""
    rows = catalogue.tuples(
        "SELECT history_id, kind, row_id, name FROM name_taken WHERE history_id IN (SELECT value FROM json_each(?))",
        as_list(steps),
    )
    directories = {table: names.Directory(catalogue, table) for table in {row[1] for row in rows}}
    return {row for row in rows if row[2] in (each.id for each in directories[row[1]].candidates(row[3]))}


def related(catalogue: Catalogue, changes: Sequence[Change], steps: Sequence[int]) -> Iterator[int]:
    """Of these steps, newest first, those that have to do with the changes. Hardly any of a camera's hundreds has."""
    if not steps:
        return
    subjects = {each for change in changes for each in _subjects(catalogue, change)}
    made = {change[:2] for change in changes if not (change.before and change.after)}
    needed = {each for change in changes for each in _referred_to(change)}
    for step in steps:
        if shared := [
            change[:2]
            for change in recorded(catalogue, step)
            if not (subjects.isdisjoint(_subjects(catalogue, change)) and made.isdisjoint(_referred_to(change)))
            or (change[:2] in needed and not (change.before and change.after))
        ]:
            subjects.update(shared)  # Older steps may have found them in the same encounter.
            yield step


def _subjects(catalogue: Catalogue, change: Change) -> Iterator[Hashable]:
    """What two changes must share if a rule is to bind them."""
    table, moments = change.table, [each for each in change[2:] if isinstance(each, dict)]
    yield change[:2]
    if len(moments) == 2 and (table == "conflict" or (table in KINDS and KINDS[table].key)):
        # An update does not say whose the row is.
        moments += map(dict, catalogue.rows(f"SELECT * FROM {table} WHERE id = ?", change.row_id))
    for values in moments:
        yield from ((column, values[column]) for column in UNIQUE_COLUMNS if column in values)
        for column in values.keys() & _REFERS.get(table, {}).keys():
            target = _REFERS[table][column]
            if target == table:
                yield "descent" if values[column] else change[:2]
            elif values[column] and (table, target) not in (("sighting", "individual"), ("photo", "site")):
                yield target, values[column]
        if table == "conflict" and "kind" in values:
            yield values["kind"], values["row_id"]


def _referred_to(change: Change) -> Iterator[tuple[str, int]]:
    for values in filter(None, (change.before, change.after)):
        yield from (
            (target, values[column]) for column, target in _REFERS.get(change.table, {}).items() if column in values
        )
