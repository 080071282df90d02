"""One thing in a merge: its records on both sides, the heads of its cells, and what is to be shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from piebald.catalogue.decisions.decision import Row
from piebald.catalogue.kinds import EXISTS, Cell, Kind
from piebald.catalogue.merge.cells import EXISTENCE, Head, essence
from piebald.catalogue.merge.ledger import Value
from piebald.catalogue.merge.pairing import Pair
from piebald.catalogue.records import CONFIRMED


@dataclass(eq=False, slots=True)
class Thing:
    kind: Kind
    root: str
    pair: Pair
    heads: dict[str, list[Head]] = field(default_factory=dict)
    shown: dict[str, Value] = field(default_factory=dict)
    former: dict[str, Value | None] = field(default_factory=dict)
    """What we showed before."""
    fixed: Row = field(default_factory=dict)

    @property
    def our_row(self) -> Row | None:
        return self.pair.ours[0].row if self.pair.ours else None

    @property
    def their_row(self) -> Row | None:
        return self.pair.theirs[0].row if self.pair.theirs else None

    @property
    def has_values(self) -> bool:
        return bool(self.our_row or self.their_row)

    @property
    def is_alive(self) -> bool:
        return self.shown[EXISTS] == (True,)

    @property
    def uid(self) -> str:
        """The one that it goes by in our catalogue."""
        return (self.pair.ours or self.pair.theirs)[0].uid

    def cell(self, name: str) -> Cell:
        return EXISTENCE if name == EXISTS else self.kind.cell[name]

    def values(self) -> Row:
        return self.fixed | {
            column: value
            for cell in self.kind.cells
            for column, value in zip(cell.columns, self.shown[cell.name], strict=True)
        }

    def held_back(self) -> Iterator[tuple[Cell, Head]]:
        for name, heads in self.heads.items() if self.is_alive else ():
            cell = self.cell(name)
            shown = essence(cell, self.shown[name])
            if name != "is_seed" or self.shown["naming"][0] == CONFIRMED:
                yield from ((cell, head) for head in heads if essence(cell, head.value) != shown)
