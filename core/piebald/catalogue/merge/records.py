"""What a merge notes about the other catalogue's history."""

import json
import sqlite3
from collections import Counter

from piebald.catalogue import lineage
from piebald.catalogue.decision import Decision
from piebald.catalogue.kinds import EXISTS
from piebald.catalogue.lineage import Ledger
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.reversal import is_undone
from piebald.catalogue.store import Catalogue

_SHOWN = f"(merge_id IS NULL OR NOT {is_undone('line.merge_id')})"


def lines_of(catalogue: Catalogue) -> list[sqlite3.Row]:
    """Oldest first. Merges are left out: two people would hand each other theirs for ever."""
    return catalogue.rows(
        f"""SELECT * FROM history line WHERE {_SHOWN} AND NOT is_merge
            AND ifnull(target, 0) NOT IN (SELECT id FROM history WHERE is_merge) ORDER BY id"""
    )


def credit_old_merges(ledger: Ledger, lines: list[sqlite3.Row], other: Ledger, other_lines: list[sqlite3.Row]) -> None:
    """A merge of format 1 kept no stamps, but the lines that it copied say which steps it had seen."""
    if any(record.as_copied for records in ledger.records.values() for record in records.values()):
        copied = {_wording(line) for line in lines if line["uid"] is None}
        steps = (line["uid"] for line in other_lines if _wording(line) in copied and line["uid"] in other.seen)
        lineage.learn(ledger.seen, {step: other.seen[step] for step in steps})


def take_history(
    decision: Decision, plan: Plan, our_lines: list[sqlite3.Row], their_lines: list[sqlite3.Row], origin: str
) -> None:
    """Their lines are a record only: they are undone by undoing the merge."""
    held_back, applied = set(), set()
    for thing in plan.things.values():
        lost = {(cell.name, head.stamp) for cell, head in thing.held_back()}
        held_back |= {stamp.step for _, stamp in lost}
        for name, heads in thing.heads.items():
            is_news = thing.shown[name] != thing.former.get(name) and not thing.cell(name).decided_by
            if is_news and (thing.is_alive or name == EXISTS):
                applied |= {head.stamp.step for head in heads if (name, head.stamp) not in lost}
    have = {line["uid"] for line in our_lines}
    have_unnamed = Counter(map(_wording, our_lines))
    old_copies = {_wording(line) for line in our_lines if line["uid"] is None}
    db = decision.catalogue.db
    for line in their_lines:
        if line["uid"] is None:
            have_unnamed[_wording(line)] -= 1
            if have_unnamed[_wording(line)] >= 0:
                continue
        elif line["uid"] in have or _wording(line) in old_copies:
            continue
        outcome = ("partly" if line["uid"] in applied else "conflict") if line["uid"] in held_back else ""
        copied = ("at", "who", "action", "summary", "models", "confidence", "uid")
        db.execute(
            f"INSERT INTO history ({', '.join(copied)}, origin, merge_id, outcome) VALUES (?,?,?,?,?,?,?,?,?,?)",
            (*(line[column] for column in copied), line["origin"] or origin, decision.record(), outcome),
        )


def take_knowledge(decision: Decision, before: dict[str, int], *seen: dict[str, int]) -> None:
    """A merge that brought nothing leaves no trace."""
    if decision.id is not None:
        news: dict[str, int] = {}
        for each in seen:
            lineage.learn(news, {step: last for step, last in each.items() if last > before.get(step, -1)})
        decision.catalogue.db.execute("INSERT INTO learned VALUES (?, ?)", (decision.id, json.dumps(news)))


def _wording(line: sqlite3.Row) -> tuple[str, str, str]:
    return line["at"], line["who"], line["summary"]
