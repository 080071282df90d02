"""What becomes of one cell that two catalogues may both have changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from piebald.catalogue import fields
from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.kinds import EXISTS, KINDS, Cell
from piebald.catalogue.merge.ledger import COPIED, CREATED, DELIBERATE, Ledger, Record, Stamp, Value

EXISTENCE = Cell(EXISTS, "", {EXISTS: False})


class Head(NamedTuple):
    """A value that nobody has yet replaced knowingly. A cell with different heads is in conflict."""

    stamp: Stamp
    value: Value
    held_back: Row | None = None
    """The conflict that it comes from, if it is not the value shown."""


@dataclass
class Replica:
    ledger: Ledger
    records: Sequence[Record]
    shown: Value | None = None
    """None where this side has nothing to say."""
    heads: list[Head] = field(default_factory=list)
    is_undecided: bool = False
    """It has seen another value, but nobody has chosen between them."""
    replaced: set[Value] = field(default_factory=set)
    """Values that it once held, and that somebody corrected."""


def essence(cell: Cell, value: Value) -> Value:
    return value[: len(cell.blanks)]


def reconcile(cell: Cell, ours: Replica, theirs: Replica, fresh: Stamp) -> list[Head]:
    """Symmetrical, so that catalogues which have seen the same steps hold the same heads. `fresh` stamps a value that
    is made here out of two.
    """
    if not (ours.heads and theirs.heads) or ours.heads == theirs.heads:
        return _combined(cell, ours.heads or theirs.heads, ours, theirs, fresh)
    if heads := _surviving(ours, theirs) + _surviving(theirs, ours):
        return _combined(cell, heads, ours, theirs, fresh)
    # Nothing survives where a catalogue has gone back in time, or a merge of format 1 passed over a change. All is kept
    # for a person to see, and ours is stamped anew, or the next merge would take it for superseded.
    heads = _combined(cell, ours.heads + theirs.heads, ours, theirs, fresh)
    if _agree(cell, heads):
        return heads
    return [h._replace(stamp=fresh._replace(rank=h.stamp.rank)) if h in ours.heads else h for h in heads]


def item_stamps(cell: Cell, text: str, ours: Replica, theirs: Replica) -> dict[str, list[Stamp]]:
    """The writes that added each item of a merged list, less those that a side has seen and no longer holds."""
    found = {}
    for item in fields.items_of(text, cell.separator):
        one, other = (set(_added_by(cell, replica).get(item, ())) for replica in (ours, theirs))
        standing = {s for s in one if s in other or not theirs.ledger.knows(s)}
        standing |= {s for s in other if not ours.ledger.knows(s)}
        found[item] = sorted(standing or one | other)
    return found


def _combined(cell: Cell, heads: list[Head], ours: Replica, theirs: Replica, fresh: Stamp) -> list[Head]:
    if _agree(cell, heads):
        return heads
    idle = {each for one, other in ((ours, theirs), (theirs, ours)) for each in _idle_stamps(cell, one, other)}
    idle |= {each for one, other in ((ours, theirs), (theirs, ours)) for each in _seconding_stamps(cell, one, other)}
    blank = tuple(cell.blanks.values())
    copied, entered = _corrected_stamps(cell, ours, theirs)
    weaknesses: tuple[Callable[[Head], bool], ...] = (
        lambda head: head.stamp.rank == COPIED,
        lambda head: head.stamp in copied,
        lambda head: head.stamp.rank == CREATED and essence(cell, head.value) == blank,
        lambda head: head.stamp in idle,
        lambda head: head.stamp in entered,
    )
    for is_weak in weaknesses:
        heads = [head for head in heads if not is_weak(head)] or heads
    if _agree(cell, heads):
        return heads
    if cell.decided_by:
        by_stamp = {head.stamp: head for head in sorted(heads, key=lambda head: repr(head.value))}
        deliberate = [head for head in by_stamp.values() if head.stamp.rank == DELIBERATE]
        return deliberate or [by_stamp[max(by_stamp, key=lambda stamp: (stamp.rank, stamp))]]
    if cell.separator and not any(head.held_back for head in heads):
        both_ways = (ours, theirs), (theirs, ours)
        rewritten = any(_dropped_lately(cell, one, other) - _items(cell, other) for one, other in both_ways)
        taken_out = [_taken_out(cell, one, other) for one, other in both_ways]
        if not (rewritten or taken_out[0] & taken_out[1]):  # Else both rewrote the same item.
            dropped = _dropped_items(cell, ours, theirs) | _dropped_items(cell, theirs, ours)
            texts = sorted({head.value[0] for head in heads}, key=lambda text: (-len(text), text))
            return [Head(fresh, (fields.joined(texts, cell.separator, dropped),))]
    return heads


def _agree(cell: Cell, heads: list[Head]) -> bool:
    return len(heads) < 2 or len({essence(cell, head.value) for head in heads}) == 1


def _surviving(one: Replica, other: Replica) -> list[Head]:
    held = {head.stamp for head in other.heads}
    return [
        head for head in one.heads if head.stamp in held or other.is_undecided or not other.ledger.knows(head.stamp)
    ]


def _corrected_stamps(cell: Cell, ours: Replica, theirs: Replica) -> tuple[set[Stamp], set[Stamp]]:
    """Heads with a value that the other side had too, and has corrected: those that came from a list, and those that
    a person entered, short of correcting something themselves.
    """
    copied, entered = set(), set()
    for one, other in ((ours, theirs), (theirs, ours)):
        for head in one.heads:
            if essence(cell, head.value) in other.replaced and not other.ledger.knows(head.stamp):
                if head.stamp.step in one.ledger.imports:
                    copied.add(head.stamp)
                elif head.stamp.rank == CREATED or not one.replaced:
                    entered.add(head.stamp)
    return copied, entered


def _seconding_stamps(cell: Cell, one: Replica, other: Replica) -> list[Stamp]:
    """Two people gave one value, as in naming an animal alike. Whoever then replaces the one replaces the other too."""
    surviving = _surviving(one, other)
    replaced = {essence(cell, head.value) for head in one.heads if head not in surviving}
    return [
        head.stamp
        for head in surviving
        if essence(cell, head.value) in replaced and (cell is not EXISTENCE or head.stamp.rank != DELIBERATE)
    ]


def _idle_stamps(cell: Cell, one: Replica, other: Replica) -> tuple[Stamp, ...]:
    """A change that was taken back again before the other side heard of it is no change."""
    if len(one.records) != 1 or any(head.held_back for head in one.heads):
        return ()
    record = one.records[0]
    if record.last and not any(map(other.ledger.knows, (s for w in record.writes[EXISTS] for s in w.stamps))):
        return ()  # The other side has it all the same, from the same list.
    unheard = (s for write in record.writes.get(cell.name, ()) for s in write.stamps if not other.ledger.knows(s))
    if one.replaced & other.replaced and any(stamp.step in one.ledger.imports for stamp in unheard):
        return ()  # Both imported a value, and this side's correction was to clear it.
    now = {EXISTS: record.row is not None} | (record.row or {})
    base = _base(record, cell.name, other)
    if not base or any(now.get(column) != value for column, value in base.items()):
        return ()
    if cell is EXISTENCE and record.row:
        bases = [_base(record, name, other) for name in KINDS[record.table].cell]
        if any(each is None or any(now[column] != value for column, value in each.items()) for each in bases):
            return ()
    return record.stamps(cell.name)


def _base(record: Record, cell: str, other: Replica) -> Row | None:
    """The columns changed since the other side last heard of this cell, as they were. None if that is not known."""
    base: Row = {}
    for write in reversed(record.writes.get(cell, ())):
        if write.stamps and all(map(other.ledger.knows, write.stamps)):
            return None if base and any(head.stamp in write.stamps for head in other.heads) else base
        if write.before is None:
            return None
        base |= write.before
    return base


def _dropped_items(cell: Cell, one: Replica, other: Replica) -> frozenset[str]:
    """What `one` once had and took out, however many merges ago."""
    met = {item for item, stamps in _added_by(cell, other).items() if any(map(one.ledger.knows, stamps))}
    imported = {
        item for item, stamps in _added_by(cell, other).items() if all(s.step in other.ledger.imports for s in stamps)
    }
    return _dropped_lately(cell, one, other) | (met - _items(cell, one)) | (imported & _taken_out(cell, one, other))


def _taken_out(cell: Cell, one: Replica, other: Replica) -> frozenset[str]:
    """By corrections that the other side has not heard of, whoever had put it in."""
    writes = one.records[0].writes.get(cell.name, ()) if one.shown else ()
    unheard = (each.before for each in writes if each.before and not all(map(other.ledger.knows, each.stamps)))
    texts = (before[cell.name] for before in unheard if (before[cell.name],) in one.replaced)
    return frozenset(item for text in texts for item in fields.items_of(text, cell.separator)) - _items(cell, one)


def _dropped_lately(cell: Cell, one: Replica, other: Replica) -> frozenset[str]:
    """Since the other side last heard of this cell."""
    base = _base(one.records[0], cell.name, other) if one.shown else None
    if not base:
        return frozenset()
    return frozenset(fields.items_of(base[cell.name], cell.separator)) - _items(cell, one)


def _items(cell: Cell, replica: Replica) -> set[str]:
    texts = [value[0] for value in (replica.shown, *(head.value for head in replica.heads)) if value]
    return {item for text in texts for item in fields.items_of(text, cell.separator)}


def _added_by(cell: Cell, replica: Replica) -> dict[str, tuple[Stamp, ...]]:
    return replica.records[0].items.get(cell.name, {}) if replica.shown else {}
