"""The append-only log of decisions, and undo and redo."""

from dataclasses import dataclass
from typing import Any

from piebald.catalogue.decisions import reversal
from piebald.catalogue.decisions.decision import Decision as Decision
from piebald.catalogue.decisions.decision import Row as Row
from piebald.catalogue.decisions.decision import decide as decide
from piebald.catalogue.decisions.decision import now as now
from piebald.catalogue.decisions.decision import unattended as unattended
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError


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
    unattended: bool = False
    """Piebald did it by itself, as when photos arrive in a watched folder."""

    @property
    def can_undo(self) -> bool:
        return self.target is None and not self.origin and not self.undone


# A colleague's line is shown while the merge that brought it stands, and claims no more than that merge applied.
_LINES = f"""
    SELECT id, at, who, iif(outcome = 'conflict', outcome, action) AS action,
        CASE outcome WHEN 'conflict' THEN 'Made a change that was held back as a conflict'
            WHEN 'partly' THEN summary || ' (part of it was held back as a conflict)' ELSE summary END AS summary,
        models, confidence, target, origin, {reversal.is_undone("line.id")} AS undone, unattended
    FROM history line WHERE (merge_id IS NULL OR NOT {reversal.is_undone("line.merge_id")})
"""
_PERSONS_OWN = "target IS NULL AND origin = '' AND NOT unattended"


def lines(catalogue: Catalogue, limit: int = -1) -> list[HistoryLine]:
    """Newest first."""
    return [HistoryLine(**row) for row in catalogue.rows(f"{_LINES} ORDER BY id DESC LIMIT ?", limit)]


def lines_about(catalogue: Catalogue, text: str, limit: int) -> list[HistoryLine]:
    """The newest whose time, person or summary has this text, or that changed a photo whose path has it."""
    if not text:
        return lines(catalogue, limit)
    rows = catalogue.rows(
        f"""{_LINES} AND (instr(fold(at || ' ' || who || ' ' || summary), ?1) OR id IN (
                SELECT history_id FROM change WHERE kind = 'sighting' AND row_id IN (
                    SELECT s.id FROM photo p JOIN sighting s ON s.photo_id = p.id WHERE instr(fold(p.path), ?1))))
            ORDER BY id DESC LIMIT ?2""",
        text.casefold(),
        limit,
    )
    return [HistoryLine(**row) for row in rows]


def photo_paths(catalogue: Catalogue, line_id: int, most: int) -> list[str]:
    """Of the first photos that a line changed, as far as they are still in the catalogue."""
    return catalogue.column(
        """SELECT DISTINCT p.path FROM change c
           LEFT JOIN sighting s ON s.id = CASE c.kind WHEN 'sighting' THEN c.row_id
               WHEN 'rejection' THEN json_extract(ifnull(c.after, c.before), '$.sighting_id')
               WHEN 'opinion' THEN json_extract(ifnull(c.after, c.before), '$.sighting_id') END
           JOIN photo p ON p.id = iif(c.kind = 'photo', c.row_id, s.photo_id) WHERE c.history_id = ? LIMIT ?""",
        line_id,
        most,
    )


def sightings_changed_by(catalogue: Catalogue, line_id: int) -> list[int]:
    return catalogue.column("SELECT DISTINCT row_id FROM change WHERE history_id = ? AND kind = 'sighting'", line_id)


def pair_judged_in(catalogue: Catalogue, line_id: int) -> list[int]:
    """The two sightings of an answer, blind or not. Empty for any other line, and once either is gone."""
    found = catalogue.tuples(
        """SELECT a.id, b.id FROM change c LEFT JOIN link l ON c.kind = 'link' AND l.id = c.row_id
           JOIN sighting a ON a.id = ifnull(json_extract(c.after, '$.sighting_id'), l.sighting_id)
           JOIN sighting b ON b.id = ifnull(json_extract(c.after, '$.other_sighting_id'), l.other_sighting_id)
           WHERE c.history_id = ? AND c.kind IN ('link', 'blind_answer') LIMIT 2""",
        line_id,
    )
    return list(found[0]) if len(found) == 1 else []


def next_undo(catalogue: Catalogue) -> HistoryLine | None:
    return _line(catalogue, f"{_PERSONS_OWN} AND NOT undone ORDER BY id DESC")


def next_redo(catalogue: Catalogue) -> HistoryLine | None:
    """The decision undone last, unless the person has made a new one since."""
    newest = catalogue.value(f"SELECT id FROM history WHERE {_PERSONS_OWN} ORDER BY id DESC LIMIT 1") or 0
    undone = "SELECT target FROM history WHERE id > ? AND action = 'undo' AND +target IS NOT NULL ORDER BY id DESC"
    for target in catalogue.column(undone, newest):
        if line := _line(catalogue, "id = ? AND undone", target):
            return line
    return None


def undo(catalogue: Catalogue, line_id: int | None = None) -> HistoryLine | None:
    """Take back the person's last decision, or an older one by itself. Returns what was undone.

    Where a later step builds on it, nothing changes, and the error names that step.
    """
    with catalogue.write_lock:
        line = next_undo(catalogue) if line_id is None else _line(catalogue, "id = ?", line_id)
        if line is None:
            return None
        if not line.can_undo:
            raise PiebaldError(f"“{line.summary}” cannot be undone here.")
        if any(each.id == line.id for each in list(catalogue.running)):
            raise PiebaldError(f"“{line.summary}” is still under way; let it finish, or cancel it, and then undo it.")
        with decide(catalogue, "undo", f"Undid: {line.summary}", target=line.id) as decision:
            reversal.take_back(decision, line.id)
        return line


def redo(catalogue: Catalogue) -> HistoryLine | None:
    """Make the decision that was undone last again. Returns it."""
    with catalogue.write_lock:
        line = next_redo(catalogue)
        if line is not None:
            with decide(catalogue, "redo", f"Redid: {line.summary}", target=line.id) as decision:
                reversal.make_again(decision, line.id)
        return line


def _line(catalogue: Catalogue, condition: str, *values: Any) -> HistoryLine | None:
    found = catalogue.rows(f"{_LINES} AND {condition} LIMIT 1", *values)
    return HistoryLine(**found[0]) if found else None
