"""What a merge knows of one catalogue: its things, who wrote each of their cells, and the steps that it has seen."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from piebald.catalogue.decisions.decision import Row

COPIED, CREATED, IN_PASSING, DELIBERATE = range(4)
"""How much a write meant. COPIED is by a merge of format 1, which kept no stamps."""
Value = tuple[Any, ...]
"""A cell's columns, then its signature. Another row is named by its uid, or in a plan by its root."""
_REPLACED_KEPT = 8


class Stamp(NamedTuple):
    step: str
    """The uid of a line of some catalogue's history."""
    number: int
    rank: int


class Write(NamedTuple):
    stamps: tuple[Stamp, ...]
    before: Row | None
    """The columns that it changed, as they were. None if it counts as a change whatever it replaced."""


@dataclass(eq=False, slots=True)
class Record:
    """One thing in one catalogue, also after its deletion."""

    table: str
    uid: str
    row: Row | None = None
    aliases: set[str] = field(default_factory=set)
    fate: bool | str = False
    """While it has no row: False, or the uid of what it was merged into."""
    writes: dict[str, list[Write]] = field(default_factory=dict)
    """By cell, oldest first."""
    items: dict[str, dict[str, tuple[Stamp, ...]]] = field(default_factory=dict)
    """By cell that is a list: the writes that added each of its items."""
    conflicts: list[Row] = field(default_factory=list)
    replaced: dict[str, list[Value]] = field(default_factory=dict)
    """By cell: values that somebody corrected, oldest first."""
    last: Row | None = None
    """The row as it was when somebody deleted it, with uids for ids. Undoing its creation leaves none."""
    as_copied: Row | None = None
    """The row as a merge of format 1 brought it."""
    is_disputed: bool = False
    """A merge of format 1 found another name for it, and nobody has settled that."""

    def stamps(self, cell: str) -> tuple[Stamp, ...]:
        return self.writes[cell][-1].stamps if cell in self.writes else ()


@dataclass
class Ledger:
    seen: dict[str, int]
    """Each step that the catalogue has made or merged, with the last change of it: a job may have been under way."""
    records: dict[str, dict[str, Record]]
    """By table and uid."""
    rows: dict[str, dict[int, Row]]
    imports: set[str]
    """The steps, anyone's, that only copied from a list or a folder."""

    def knows(self, stamp: Stamp) -> bool:
        return stamp.number <= self.seen.get(stamp.step, -1)


class PassedOver(NamedTuple):
    """Rows that both catalogues hold alike, and that a ledger therefore leaves out."""

    ids: Mapping[str, set[int]] = {}
    uids: Collection[str] = ()


def stamps_from(packed: Iterable[list[Any]]) -> tuple[Stamp, ...]:
    return tuple(Stamp(*each) for each in packed)


def first_and_latest(values: Iterable[Value]) -> list[Value]:
    """As many replaced values of one cell as are worth carrying along."""
    first, *rest = dict.fromkeys(values)
    return [first, *rest[1 - _REPLACED_KEPT :]]
