"""Taking one step back exactly.

An older step may go only if the later ones could all still be undone after it. That is not reasoned about but tried,
in a savepoint, so it holds for every kind of step and every rule. The records only say which steps are worth trying,
and which one to name in a refusal.
"""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from piebald.catalogue.decisions import dependence, rules
from piebald.catalogue.decisions.decision import MERGED_INTO, Decision
from piebald.catalogue.decisions.dependence import Change, recorded
from piebald.catalogue.decisions.rules import Culprit
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError


class _DoesNotFit(Exception):
    """The catalogue is not as a change needs it, or would break a rule afterwards."""

    def __init__(self, culprits: Sequence[Culprit]) -> None:
        self.culprits = culprits


def is_undone(line_id: str) -> str:
    """As SQL, about an expression."""
    return f"((SELECT action FROM history last WHERE last.target = {line_id} ORDER BY id DESC LIMIT 1) IS 'undo')"


_STANDING = f"target IS NULL AND origin = '' AND NOT {is_undone('line.id')}"


def take_back(decision: Decision, step: int) -> None:
    catalogue = decision.catalogue
    later = catalogue.column(f"SELECT id FROM history line WHERE id > ? AND {_STANDING} ORDER BY id DESC", step)
    if _is_merge(catalogue, step) and (merges := [each for each in later if _is_merge(catalogue, each)]):
        raise _builds_on(catalogue, step, merges[0])  # What it left out, it left out for having been seen.
    decision.record()
    _leave_behind(decision, step, later)
    changes = _standing(catalogue, step)
    tables = {each.table for each in changes} if later else set()
    faults, names_taken = rules.faults(catalogue, tables), dependence.names_taken(catalogue, later)
    oldest = min(dependence.related(catalogue, changes, later), default=None)
    later_too = [each for each in later if oldest and each >= oldest]
    exactly = True
    with _trial(catalogue) as trial:
        if misfit := _misfit(decision, step):
            exactly = False
            _refuse_if_blocked(decision, step, later, misfit)
        for culprits in rules.faults(catalogue, tables).keys() - faults.keys():
            if blocker := dependence.last_to_write(catalogue, culprits, later):
                raise _builds_on(catalogue, step, blocker)
        if mistaken := names_taken - dependence.names_taken(catalogue, later):
            raise _builds_on(catalogue, step, max(mistaken)[0])
        if not later_too:
            trial.keep()
            return
        stuck = _unwind(decision, later_too)
    if stuck:
        with _trial(catalogue):
            catalogue.db.execute("DELETE FROM left_behind WHERE undo_id = ?", [decision.id])
            stuck -= _unwind(decision, later_too)
    if stuck:
        raise _builds_on(catalogue, step, max(stuck))
    _misfit(decision, step, exactly=exactly)


def make_again(decision: Decision, step: int) -> None:
    catalogue = decision.catalogue
    undo_id = catalogue.value("SELECT max(id) FROM history WHERE target = ?", step)
    changes = [each.reversed() for each in reversed(recorded(catalogue, undo_id))]
    successors = {each[:2]: each.before for each in recorded(catalogue, step) if MERGED_INTO in (each.before or ())}
    decision.record()
    try:
        _apply(decision, [c._replace(before=successors.get(c[:2], c.before)) if not c.after else c for c in changes])
    except _DoesNotFit as error:
        raise PiebaldError(
            f"“{_summary(catalogue, step)}” cannot be redone, because the catalogue has changed since."
        ) from error


def _misfit(decision: Decision, step: int, *, exactly: bool = True) -> _DoesNotFit | None:
    """Reverse a step. If it does not fit, all is as before."""
    with _trial(decision.catalogue) as trial:
        try:
            changes = [each.reversed() for each in reversed(_standing(decision.catalogue, step))]
            _apply(decision, changes, exactly=exactly)
        except _DoesNotFit as misfit:
            return misfit
        trial.keep()
    return None


def _unwind(decision: Decision, steps: Sequence[int]) -> set[int]:
    """Reverse each as well as it goes. Returns those that did not fit."""
    stuck = set()
    for step in steps:
        if _misfit(decision, step):
            stuck.add(step)
            _misfit(decision, step, exactly=False)
    return stuck


def _refuse_if_blocked(decision: Decision, step: int, later: list[int], misfit: _DoesNotFit) -> None:
    """Else it is reversed as well as it goes: format 1 undid old steps in part, so its history can be out of step."""
    catalogue = decision.catalogue
    # An older job may have gone on past `step`.
    suspects = later + catalogue.column(
        f"""SELECT id FROM history line WHERE id < ?1 AND {_STANDING} AND id IN (
                SELECT history_id FROM change WHERE id > (SELECT min(id) FROM change WHERE history_id = ?1))
            ORDER BY id DESC""",
        step,
    )
    blocker = dependence.last_to_write(catalogue, misfit.culprits, suspects) or _by_trial(decision, step, suspects)
    if blocker:
        raise _builds_on(catalogue, step, blocker)
    if _misfit(decision, step, exactly=False):
        raise PiebaldError(f"“{_summary(catalogue, step)}” no longer fits the catalogue, so it cannot be undone.")


def _by_trial(decision: Decision, step: int, suspects: list[int]) -> int | None:
    """The newest step whose undoing, with all after it, would make way."""
    catalogue = decision.catalogue
    places = {each: place for place, each in enumerate(suspects)}
    related = [places[each] for each in dependence.related(catalogue, recorded(catalogue, step), suspects)]

    def makes_way(last: int) -> bool:
        with _trial(catalogue):
            catalogue.db.execute("DELETE FROM left_behind WHERE undo_id = ?", [decision.id])
            _unwind(decision, suspects[: last + 1])
            return not _misfit(decision, step)

    for tried in (related, range(len(suspects))):
        if (found := bisect_left(tried, True, key=makes_way)) < len(tried):
            return suspects[tried[found]]
    return None


class _Trial:
    is_kept = False

    def keep(self) -> None:
        self.is_kept = True


@contextmanager
def _trial(catalogue: Catalogue) -> Iterator[_Trial]:
    catalogue.db.execute("SAVEPOINT trial")
    trial = _Trial()
    try:
        yield trial
    finally:
        if catalogue.db.in_transaction:  # A full disk ends the whole transaction.
            if not trial.is_kept:
                catalogue.db.execute("ROLLBACK TO trial")
            catalogue.db.execute("RELEASE trial")


def _apply(decision: Decision, changes: Sequence[Change], *, exactly: bool = True) -> None:
    for change in changes:
        try:
            _apply_one(decision, change, exactly)
        except sqlite3.IntegrityError as error:
            raise _DoesNotFit(_holders(decision, change)) from error
    try:
        rules.check_rows(decision.catalogue, changes, tidy=exactly)
    except rules.BrokenRule as error:
        raise _DoesNotFit(error.culprits) from error


def _holders(decision: Decision, change: Change) -> list[Culprit]:
    """The rows that have a unique value which this change needs."""
    values = change.after or {}
    return [
        Culprit(change.table, row_id, (column,))
        for column in values.keys() & dependence.UNIQUE_COLUMNS
        for row_id in decision.ids(change.table, **{column: values[column]})
    ]


def _apply_one(decision: Decision, change: Change, exactly: bool) -> None:
    table, row_id = change.table, change.row_id
    before, after = ({c: v for c, v in (each or {}).items() if c != MERGED_INTO} for each in change[2:])
    current = decision.get(table, row_id)
    differing = {column for column, value in before.items() if current and current[column] != value}
    # Packing points each photo into the archive, outside the history. A step that moved it also changed `path`.
    if differing - {"relative_path"} or (current is None) != (not before):
        if exactly:
            raise _DoesNotFit([Culprit(table, row_id, tuple(differing) or ("id",))])
        if current is None or not before or "individual_id" in differing:
            return
    if not before:
        decision.insert(table, **after)
    elif not after:
        decision.delete(table, row_id, into=(change.before or {}).get(MERGED_INTO))
    elif before != after:
        decision.update(table, row_id, **{column: value for column, value in after.items() if column not in differing})
    else:
        decision.affirm(table, row_id, *after)


def _standing(catalogue: Catalogue, step: int) -> list[Change]:
    """A step's changes, as they stand now that older merges of two animals may have been undone."""
    active = "undo_id = (SELECT max(id) FROM history WHERE target = (SELECT target FROM history WHERE id = undo_id))"
    came_from = dict(
        map(
            tuple,
            catalogue.rows(
                f"SELECT sighting_id, individual_id FROM left_behind WHERE later_id = ? AND {active} ORDER BY undo_id",
                step,
            ),
        )
    )
    left = set(
        catalogue.column(
            f"SELECT sighting_id FROM left_behind JOIN history h ON h.id = undo_id WHERE h.target = ? AND {active}",
            step,
        )
    )
    changes = []
    for change in recorded(catalogue, step):
        if _moves_a_photo(change) and change.row_id in left:
            continue
        if _moves_a_photo(change) and change.row_id in came_from:
            change = change._replace(before=(change.before or {}) | {"individual_id": came_from.pop(change.row_id)})
        changes.append(change)
    return changes


def _leave_behind(decision: Decision, step: int, later: list[int]) -> None:
    """Parting two merged animals again leaves a photo that has been moved since where it is. Undoing that move then
    returns it to the animal that it first came from.
    """
    catalogue = decision.catalogue
    if not later or catalogue.value("SELECT action FROM history WHERE id = ?", step) != "merge":
        return
    for change in filter(_moves_a_photo, _standing(catalogue, step)):
        mover = catalogue.value(
            f"""SELECT line.id FROM change c JOIN history line ON line.id = c.history_id
                WHERE kind = 'sighting' AND row_id = ? AND line.id > ? AND {_STANDING}
                AND json_type(before, '$.individual_id') IS NOT NULL ORDER BY c.id LIMIT 1""",
            change.row_id,
            step,
        )
        if mover and change.before:
            row = (decision.id, mover, change.row_id, change.before["individual_id"])
            catalogue.db.execute("INSERT INTO left_behind VALUES (?, ?, ?, ?)", row)


def _moves_a_photo(change: Change) -> bool:
    return change.table == "sighting" and "individual_id" in (change.before or ())


def _is_merge(catalogue: Catalogue, step: int) -> bool:
    return bool(catalogue.value("SELECT is_merge FROM history WHERE id = ?", step))


def _summary(catalogue: Catalogue, step: int) -> str:
    return catalogue.value("SELECT summary FROM history WHERE id = ?", step)


def _builds_on(catalogue: Catalogue, step: int, blocker: int) -> PiebaldError:
    return PiebaldError(
        f"Later decisions build on “{_summary(catalogue, step)}”; undo “{_summary(catalogue, blocker)}” first."
    )
