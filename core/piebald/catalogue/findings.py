"""What the last audit found, and what people have said is right. Only the second is part of the history."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass, replace

from piebald.catalogue import links
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.decision import Decision, now
from piebald.catalogue.storage.store import Catalogue

MISLABEL, DUPLICATE, LUMPED = "mislabel", "duplicate", "lumped"
_STRONG_FROM, _FAIR_FROM = 0.85, 0.5
_INSERT = "INSERT INTO finding VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
_KEPT_IN_FORMAT_1 = "Checked in the audit:"
"""How the note of an agreeing opinion starts, which was that format's "this is right"."""


@dataclass(frozen=True)
class Finding:
    fault: str
    confidence: float
    """From 0 to 1. It ranks the findings, and is not calibrated, so people are shown `strength` instead."""
    sighting_id: int
    individual_id: int
    other_id: int
    """The sighting to compare it with."""
    other_individual_id: int
    part: tuple[int, ...] = ()
    """Of LUMPED: the sightings that seem to be a second animal."""

    @property
    def subject(self) -> tuple[object, ...]:
        """What it is about, whichever photos show it best."""
        if self.fault == MISLABEL:
            return self.fault, self.sighting_id
        return self.fault, *sorted((self.individual_id, self.other_individual_id))


def strength(confidence: float) -> str:
    return "strong" if confidence >= _STRONG_FROM else "fair" if confidence >= _FAIR_FROM else "weak"


@dataclass(frozen=True)
class LastAudit:
    at: str
    checked: int
    """Fewer than `seeds` if it was stopped."""
    seeds: int


class Answers:
    """Everything that people have said is right."""

    def __init__(self, catalogue: Catalogue) -> None:
        rows = catalogue.rows(
            """SELECT fault, individual_id, other_individual_id, sighting_id FROM checked
               UNION ALL SELECT ?, s.individual_id, NULL, s.id FROM opinion o JOIN sighting s ON s.id = o.sighting_id
               JOIN individual i ON i.id = s.individual_id AND i.name = o.about_name WHERE instr(o.note, ?) = 1""",
            MISLABEL,
            _KEPT_IN_FORMAT_1,
        )
        self._given = set(map(tuple, rows))
        self._same: defaultdict[int, set[int]] = defaultdict(set)
        for one, other, ours, theirs, said in catalogue.tuples(
            """SELECT a.id, b.id, a.individual_id, b.individual_id, answer FROM link
               CROSS JOIN sighting a ON a.id = sighting_id CROSS JOIN sighting b ON b.id = other_sighting_id"""
        ):
            if said == links.DIFFERENT:
                self._given.add((DUPLICATE, ours, theirs, None))
            elif said == links.SAME and ours == theirs:
                self._same[one].add(other)
                self._same[other].add(one)

    def about_photos(self, fault: str, individual_id: int | None, sighting_ids: Collection[int]) -> bool:
        return any((fault, individual_id, None, each) in self._given for each in sighting_ids)

    def cover(self, finding: Finding) -> bool:
        one, other = finding.individual_id, finding.other_individual_id
        if finding.fault == DUPLICATE:
            return not self._given.isdisjoint({(DUPLICATE, one, other, None), (DUPLICATE, other, one, None)})
        part = {finding.sighting_id, *finding.part}
        return self.about_photos(finding.fault, one, part) or any(self._same[each] - part for each in part)


def answer(
    decision: Decision, fault: str, individual_id: int, other_individual_id: int | None, sighting_id: int | None
) -> None:
    """A duplicate is about two animals, and any other fault about one animal's photo."""
    decision.require("individual", individual_id)
    if other_individual_id:
        decision.require("individual", other_individual_id)
    if sighting_id:
        decision.require("sighting", sighting_id)
    about = {"individual_id": individual_id, "other_individual_id": other_individual_id, "sighting_id": sighting_id}
    editing.set_keyed(decision, "checked", {"fault": fault, **about}, {})


def ask_again(decision: Decision, individual_ids: Collection[int]) -> None:
    """Before a merge: that each name covered one animal says nothing about the two together."""
    for individual_id in individual_ids:
        for row_id in decision.ids("checked", fault=LUMPED, individual_id=individual_id):
            decision.delete("checked", row_id)


def save(
    catalogue: Catalogue, findings: Sequence[Finding], checked: int, seeds: int, not_reached: Collection[int] = ()
) -> None:
    """In place of the last audit's, but for those about seeds that this one has `not_reached`."""
    with catalogue.transaction() as db:
        subjects = {each.subject for each in findings}
        earlier = [
            each
            for each in _stored(catalogue)
            if each.subject not in subjects
            and any(seed in not_reached for seed in (each.sighting_id, each.other_id, *each.part))
        ]
        db.execute("DELETE FROM finding")
        db.execute("DELETE FROM last_audit")
        db.executemany(_INSERT, map(_columns, (*findings, *earlier)))
        db.execute("INSERT INTO last_audit VALUES (?, ?, ?)", (now(), checked, seeds))


def add(catalogue: Catalogue, findings: Sequence[Finding]) -> None:
    """Beside the last audit's. Those about former names stay hidden, and come back if the renaming is undone."""
    with catalogue.transaction() as db:
        known = {(each.subject, each.sighting_id, each.part) for each in _stored(catalogue)}
        db.executemany(_INSERT, (_columns(f) for f in findings if (f.subject, f.sighting_id, f.part) not in known))


def _columns(finding: Finding) -> tuple[object, ...]:
    return *astuple(finding)[:-1], json.dumps(finding.part)


def last_audit(catalogue: Catalogue) -> LastAudit | None:
    return next((LastAudit(**row) for row in catalogue.rows("SELECT * FROM last_audit")), None)


def version(catalogue: Catalogue) -> tuple[object, ...]:
    """It changes with the findings, which are no part of the history."""
    return catalogue.tuples("SELECT count(*), total(confidence), total(sighting_id + other_id) FROM finding")[0]


def standing(catalogue: Catalogue, most: int | None = None) -> list[Finding]:
    """Worst first: those whose photos still have the names that they had, and which nobody has answered."""
    with catalogue.snapshot():
        answers, found = Answers(catalogue), _stored(catalogue)
        open_ones: dict[object, Finding] = {}
        for each in found:
            if len(open_ones) == most:
                break
            if not answers.cover(each):
                open_ones.setdefault(each.subject, each)
        return list(open_ones.values())


def _stored(catalogue: Catalogue) -> Iterator[Finding]:
    rows = catalogue.rows(
        """SELECT fault, f.confidence, sighting_id, f.individual_id, other_id, other_individual_id, part
           FROM finding f CROSS JOIN sighting s ON s.id = sighting_id AND +s.individual_id = f.individual_id
           CROSS JOIN sighting o ON o.id = other_id AND +o.individual_id = other_individual_id
           ORDER BY f.confidence DESC, f.id"""
    )
    return (replace(Finding(**row), part=tuple(json.loads(row["part"]))) for row in rows)
