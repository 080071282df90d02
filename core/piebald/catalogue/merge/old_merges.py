"""Merges made in format 1. They kept no stamps, but the lines that they copied say what they had seen."""

import json
import sqlite3
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.decisions.reversal import is_undone
from piebald.catalogue.kinds import EXISTS, KINDS
from piebald.catalogue.merge import lineage
from piebald.catalogue.merge.ledger import Ledger, Write
from piebald.catalogue.merge.records import wording
from piebald.catalogue.storage.store import Catalogue

_KNOWN_BY = ("hash", "frame_ms", "name", "crop_key", "who", "at", "about_name", "agrees", "note")


class Party(NamedTuple):
    catalogue: Catalogue
    ledger: Ledger
    lines: list[sqlite3.Row]


def credit(taker: Party, giver: Party) -> list[tuple[str, str]]:
    """Add what `taker` saw of `giver` to its ledger. Returns the uids of what it took to be one thing, newest first."""
    same: list[tuple[str, str]] = []
    for taker_line, giver_line in sorted(_meetings(taker, giver).items(), reverse=True):
        steps, own_steps = _steps(giver, giver_line), _steps(taker, taker_line)
        lineage.learn(taker.ledger.seen, {step: giver.ledger.seen[step] for step in steps & giver.ledger.seen.keys()})
        taken = dict(_things_at(taker.catalogue, taker_line))
        for key, (table, given) in _things_at(giver.catalogue, giver_line):
            if key in taken:
                own = taken[key][1]
                same.append((own["uid"], given["uid"]))
                one, other = taker.ledger.records[table].get(own["uid"]), giver.ledger.records[table].get(given["uid"])
                if one and other and own["uid"] != given["uid"]:
                    for cell in _agreeing(table, own, given):
                        _second(one.writes.get(cell, []), own_steps, other.writes.get(cell, []), steps)
    return same


def _steps(party: Party, last_line: int) -> set[str]:
    return {line["uid"] for line in party.lines if line["id"] <= last_line and not line["origin"]}


def _agreeing(table: str, one: Row, other: Row) -> list[str]:
    """An encounter's number means nothing in another catalogue."""
    cells = (each for each in KINDS[table].cells if each.name != "encounter_id")
    return [EXISTS, *(each.name for each in cells if all(one.get(c) == other.get(c) for c in each.blanks))]


def _second(own: list[Write], own_steps: set[str], given: list[Write], given_steps: set[str]) -> None:
    """A value that both held has both their stamps, as after a merge of today, so a later change of theirs arrives."""
    seen = [each for each in given if each.stamps and all(stamp.step in given_steps for stamp in each.stamps)]
    has_changed = seen and seen[-1] is not given[-1]
    if has_changed and own and own[-1].stamps and all(stamp.step in own_steps for stamp in own[-1].stamps):
        own[-1] = own[-1]._replace(stamps=tuple(dict.fromkeys(own[-1].stamps + seen[-1].stamps)))


def _meetings(taker: Party, giver: Party) -> dict[int, int]:
    """The last line of each history at each merge that still stands."""
    copies = [line for line in taker.lines if line["uid"] is None]
    if not copies:
        return {}
    merges = taker.catalogue.rows(
        f"""SELECT id, summary, {is_undone("line.id")} AS undone FROM history line
            WHERE origin = '' AND action = 'import' AND NOT is_merge AND summary LIKE ? ORDER BY id""",
        f"{lineage.OLD_MERGE}%",
    )
    # A merge that was undone and made again did not copy the lines a second time.
    made_again = {
        each["id"]: next((m["id"] for m in merges[n:] if m["summary"] == each["summary"] and not m["undone"]), 0)
        for n, each in enumerate(merges)
    }
    copied_after, last_own = {}, 0
    for line in taker.lines:
        if not line["origin"]:
            last_own = line["id"]
        elif line["uid"] is None:
            copied_after[wording(line)] = made_again.get(last_own, last_own)
    unmatched = Counter(wording(line) for line in taker.lines if line["id"] <= copies[-1]["id"])
    meetings = {}
    for line in giver.lines:
        unmatched[wording(line)] -= 1
        if not line["origin"] and unmatched[wording(line)] >= 0 and copied_after.get(wording(line)):
            meetings[copied_after[wording(line)]] = line["id"]
    return meetings


def _things_at(catalogue: Catalogue, line_id: int) -> Iterator[tuple[Hashable, tuple[str, Row]]]:
    """The table and row of each thing after this line, by what format 1 knew it by. Animals are given by name."""
    rows: dict[str, dict[int, Row]] = {each: {} for each in ("photo", "individual", "sighting", "opinion", "rejection")}
    for table, row_id, after in catalogue.rows(
        "SELECT kind, row_id, after FROM change WHERE history_id <= ? ORDER BY id", line_id
    ):
        if table in rows:
            before = rows[table].pop(row_id, {})
            if after:
                rows[table][row_id] = before | json.loads(after)
    names = {row_id: row.get("name") for row_id, row in rows["individual"].items()}
    crops = {row_id: row.get("crop_key") for row_id, row in rows["sighting"].items()}
    for table, found in rows.items():
        for row in (each for each in found.values() if "uid" in each):
            own = (row.get(column) for column in _KNOWN_BY)
            animal = names.get(row.get("individual_id", 0))
            key = table, crops.get(row.get("sighting_id", 0)), table == "rejection" and animal, *own
            yield key, (table, row | {"individual_id": animal})
