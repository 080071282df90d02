"""What a merge notes about the other catalogue's history."""

import json
import sqlite3
from collections import Counter

from piebald.catalogue.decisions.decision import Decision
from piebald.catalogue.decisions.reversal import is_undone
from piebald.catalogue.kinds import EXISTS
from piebald.catalogue.merge import lineage
from piebald.catalogue.merge.plan import Plan
from piebald.catalogue.storage.store import Catalogue

_SHOWN = f"(merge_id IS NULL OR NOT {is_undone('line.merge_id')})"


def lines_of(catalogue: Catalogue) -> list[sqlite3.Row]:
    """Oldest first. Merges are left out: two people would hand each other theirs for ever."""
    return catalogue.rows(
        f"""SELECT * FROM history line WHERE {_SHOWN} AND NOT is_merge
            AND ifnull(target, 0) NOT IN (SELECT id FROM history WHERE is_merge) ORDER BY id"""
    )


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
    have_unnamed = Counter(map(wording, our_lines))
    old_copies = {wording(line) for line in our_lines if line["uid"] is None}
    db = decision.catalogue.db
    for line in their_lines:
        if line["uid"] is None:
            have_unnamed[wording(line)] -= 1
            if have_unnamed[wording(line)] >= 0:
                continue
        elif line["uid"] in have or wording(line) in old_copies:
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


def wording(line: sqlite3.Row) -> tuple[str, str, str]:
    return line["at"], line["who"], line["summary"]
