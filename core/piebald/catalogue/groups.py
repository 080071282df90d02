"""The stored groups of waiting photos.

A group is the photos that share a label. A photo keeps its label when it is named, so undoing that brings it back.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.decision import Decision, new_uid
from piebald.catalogue.storage.store import Catalogue, as_list

_LABEL = "coalesce(chosen, kept, proposed)"
_AMONG = "IN (SELECT value FROM json_each(?))"
_WAITING = "grouped g CROSS JOIN sighting s ON s.id = g.sighting_id AND +s.status = 'pending'"
_MEMBERS = f"SELECT s.id, s.encounter_id, s.photo_id, {_LABEL}, coalesce(chosen, kept) IS NOT NULL FROM {_WAITING}"


class Member(NamedTuple):
    id: int
    """Of the sighting."""
    encounter_id: int
    photo_id: int
    label: str
    is_sorted: bool
    """By a person, so that grouping again leaves it where it is."""


def number_of(label: str) -> int:
    """What people call the group. The rest of a label keeps two catalogues' groups apart in a merge."""
    digits = label.partition("-")[0]
    return int(digits) if digits.isdecimal() else 0


def new_labels(catalogue: Catalogue) -> Iterator[str]:
    """Numbers are padded, so the index has the highest last."""
    number = number_of(catalogue.value(f"SELECT max({_LABEL}) FROM grouped") or "")
    while True:
        number += 1
        yield f"{number:07}-{new_uid()[-10:]}"


def members(catalogue: Catalogue, labels: Collection[str] | None = None) -> list[Member]:
    """Those that still wait, of these groups or of all."""
    if labels is None:
        return [Member(*row) for row in catalogue.rows(f"{_MEMBERS} WHERE {_LABEL} IS NOT NULL ORDER BY s.id")]
    return [
        Member(*row) for row in catalogue.rows(f"{_MEMBERS} WHERE {_LABEL} {_AMONG} ORDER BY s.id", as_list(labels))
    ]


def labels_of(catalogue: Catalogue, sighting_ids: Collection[int]) -> dict[int, str]:
    sql = f"SELECT s.id, {_LABEL} FROM {_WAITING} WHERE g.sighting_id {_AMONG} AND {_LABEL} IS NOT NULL"
    return dict(map(tuple, catalogue.rows(sql, as_list(sighting_ids))))


def summaries(catalogue: Catalogue, labels: Collection[str]) -> dict[str, tuple[str, int, bool]]:
    """Each group's first crop, its size, and whether a person has sorted it."""
    rows = catalogue.rows(
        f"""SELECT {_LABEL}, s.crop_key, count(*), total(coalesce(chosen, kept) IS NOT NULL), min(s.id)
            FROM {_WAITING} WHERE {_LABEL} {_AMONG} GROUP BY {_LABEL}""",
        as_list(labels),
    )
    return {row[0]: (row[1], row[2], bool(row[3])) for row in rows}


def propose(decision: Decision, sighting_id: int, label: str) -> None:
    editing.set_keyed(decision, "grouped", {"sighting_id": sighting_id}, {"proposed": label})


def choose(decision: Decision, sighting_ids: Collection[int], label: str) -> None:
    for each in sighting_ids:
        editing.set_keyed(decision, "grouped", {"sighting_id": each}, {"chosen": label})


def keep(decision: Decision, labels: Collection[str]) -> None:
    """These groups now count as sorted by a person, with all that is in them."""
    for row_id, label in decision.catalogue.rows(
        f"SELECT g.id, proposed FROM {_WAITING} WHERE {_LABEL} {_AMONG} AND coalesce(chosen, kept) IS NULL",
        as_list(labels),
    ):
        decision.update("grouped", row_id, kept=label)


def release(decision: Decision, sighting_id: int) -> None:
    """It is in no group, and counts as never sorted."""
    editing.set_keyed(decision, "grouped", {"sighting_id": sighting_id}, None)


class Overview:
    """Which groups there are. `follow` costs only as much as has changed, however many photos wait."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        """In the order of their numbers. It is replaced when it changes, so another thread may keep it."""
        self._label_of: dict[int, str] = {}
        self._sizes: Counter[str] = Counter()
        self._revision: int | None = None

    @property
    def photos(self) -> int:
        return len(self._label_of)

    def nearest(self, label: str) -> str | None:
        """That group, or the next if it has gone."""
        return self.labels[min(bisect_left(self.labels, label), len(self.labels) - 1)] if self.labels else None

    def follow(self, catalogue: Catalogue) -> None:
        read = f"SELECT g.id, {_LABEL} FROM {_WAITING} WHERE {_LABEL} IS NOT NULL"
        with catalogue.snapshot():
            if self._revision is None:
                changed, rows = [], catalogue.rows(read)
            else:
                changed = catalogue.column(
                    """SELECT row_id FROM change WHERE id > ?1 AND +kind = 'grouped' UNION SELECT g.id
                       FROM change c CROSS JOIN grouped g ON g.sighting_id = c.row_id
                       WHERE c.id > ?1 AND +c.kind = 'sighting'""",
                    self._revision,
                )
                rows = catalogue.rows(f"{read} AND g.id {_AMONG}", as_list(changed))
            self._revision = catalogue.revision
        left = [self._label_of.pop(each) for each in changed if each in self._label_of]
        new = {label for _, label in rows if label not in self._sizes}
        self._label_of.update(map(tuple, rows))
        self._sizes.subtract(left)
        self._sizes.update(label for _, label in rows)
        gone = {label for label in left if not self._sizes[label]}
        for label in gone:
            del self._sizes[label]
        if new or gone:
            self.labels = sorted([each for each in self.labels if each not in gone] + list(new))
