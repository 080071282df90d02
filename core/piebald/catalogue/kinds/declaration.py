"""How a kind of thing, and its cells, are declared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Row = dict[str, Any]
EXISTS = "exists"
"""A cell of every kind but photos. It holds True, False, or the uid of the animal that this one was merged into."""


@dataclass(frozen=True)
class Cell:
    """Columns that change together, and so win or lose together."""

    name: str
    label: str
    blanks: Mapping[str, Any]
    """Each column, with the value that says nothing."""
    signature: tuple[str, ...] = ()
    """Columns that travel with the value, but never make two values differ."""
    separator: str = ""
    """Of a list, whose items merge."""
    decided_by: str = ""
    """If set, other actions change the cell only in passing, and only two changes by this one are a conflict."""
    is_given: bool = False
    """A source gives it: `Entry` and the record have an attribute of each column's name."""
    shapes_seed: bool = False
    """Matching must look at a seed again when it changes."""

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return (*self.blanks, *self.signature)


@dataclass(frozen=True)
class Kind:
    table: str
    noun: str
    cells: tuple[Cell, ...]
    fixed: tuple[str, ...] = ()
    """Columns that never change, or that each catalogue keeps for itself."""
    refers: Mapping[str, str] = field(default_factory=dict)
    """Column to table."""
    key: tuple[str, ...] = ()
    """Two rows that agree in these columns are one thing."""
    is_named: bool = False
    """It has a unique name, by which two catalogues that each made it know it for one."""
    is_trifle: bool = False
    """It goes without a question when what it refers to is deleted."""

    @cached_property
    def cell(self) -> dict[str, Cell]:
        return {each.name: each for each in self.cells}

    def given(self, holder: object) -> Row:
        """The columns that a source gives, from an `Entry` or a record."""
        return {column: getattr(holder, column) for cell in self.cells if cell.is_given for column in cell.blanks}


def cell(column: str, label: str, blank: Any = "", **more: Any) -> Cell:
    return Cell(column, label, {column: blank}, **more)


NAME = cell("name", "name")
POSITION = Cell("position", "position", {"latitude": None, "longitude": None})
OWNER = cell("individual_id", "animal", None)
