"""Each kind of thing that people share, as cells. Merging, conflicts, undo and deleting all work from this table.

A new column is one more `Cell`; a new table is one more `Kind`, after those that it refers to.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from piebald.catalogue.fields import ANIMAL, ANIMAL_FIELDS
from piebald.catalogue.records import PENDING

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


def _cell(column: str, label: str, blank: Any = "", **more: Any) -> Cell:
    return Cell(column, label, {column: blank}, **more)


_NAME = _cell("name", "name")
_POSITION = Cell("position", "position", {"latitude": None, "longitude": None})
_OWNER = _cell("individual_id", "animal", None)
_ONLY_IN_PASSING = "no action"

KINDS = {
    each.table: each
    for each in (
        Kind(
            "site",
            "site",
            (
                _NAME,
                _POSITION,
                _cell("notes", "notes", separator="\n"),
                _cell("other_names", "former names", separator="\n"),
            ),
            is_named=True,
        ),
        Kind(
            "camera_period",
            "camera period",
            (
                _cell("site_id", "site", None),
                _cell("camera", "camera"),
                _cell("started_at", "start"),
                _cell("ended_at", "end", None),
            ),
            refers={"site_id": "site"},
            key=("site_id", "camera", "started_at"),
        ),
        Kind(
            "field",
            "field",
            (_NAME, _cell("type", "type"), _cell("choices", "choices", separator="\n")),
            is_named=True,
        ),
        Kind(
            "individual",
            "animal",
            (_NAME, *(_cell(f.name, f.label.lower(), f.blank, separator=f.separator) for f in ANIMAL_FIELDS.values())),
            refers={each.name: "individual" for each in ANIMAL_FIELDS.values() if each.type == ANIMAL},
            is_named=True,
        ),
        Kind(
            "photo",
            "photo",
            (
                _cell("taken_at", "time", None),
                _cell("utc_offset", "time zone", None),
                _cell("clock_suspect", "doubt about the clock", 0),
                _cell("location", "place"),
                _cell("location_id", "place's code"),
                _POSITION,
                _cell("site_id", "site", None),
            ),
            fixed=("hash", "pixel_hash", "frame_ms", "width", "height", "path", "relative_path"),
            refers={"site_id": "site"},
            key=("hash", "frame_ms"),
        ),
        Kind(
            "sighting",
            "photo",
            (
                Cell(
                    "naming",
                    "name",
                    {"status": PENDING, "individual_id": None},
                    signature=("decided_at", "decided_by", "confidence"),
                ),
                _cell("is_seed", "use for matching", 0, decided_by="seed"),
                _cell("box", "box", None, decided_by="box"),
                _cell("encounter_id", "encounter", None, decided_by="encounter"),
                _cell("side", "side"),
                _cell("species", "species"),
            ),
            fixed=("photo_id",),
            refers={"photo_id": "photo", "individual_id": "individual"},
            key=("photo_id", "box"),
        ),
        Kind(
            "opinion",
            "opinion",
            (_cell("settled", "settling", 0),),
            fixed=("sighting_id", "who", "at", "about_name", "agrees", "note", "other_name"),
            refers={"sighting_id": "sighting"},
        ),
        Kind(
            "rejection",
            "ruled-out name",
            (_OWNER,),
            fixed=("sighting_id",),
            refers={"sighting_id": "sighting", "individual_id": "individual"},
            key=("sighting_id", "individual_id"),
            is_trifle=True,
        ),
        Kind(
            "cover",
            "cover photo",
            (_OWNER, _cell("sighting_id", "photo", None)),
            fixed=("side",),
            refers={"individual_id": "individual", "sighting_id": "sighting"},
            key=("individual_id", "side"),
        ),
        Kind(
            "detail",
            "detail",
            (_OWNER, _cell("value", "value")),
            fixed=("field_id",),
            refers={"individual_id": "individual", "field_id": "field"},
            key=("individual_id", "field_id"),
        ),
        Kind(
            "grouped",
            "place in a group",
            (
                _cell("chosen", "group", None),
                _cell("kept", "sorted group", None, decided_by=_ONLY_IN_PASSING),
                _cell("proposed", "proposed group", None, decided_by=_ONLY_IN_PASSING),
            ),
            fixed=("sighting_id",),
            refers={"sighting_id": "sighting"},
            key=("sighting_id",),
            is_trifle=True,
        ),
        Kind(
            "checked",
            "answer to the audit",
            (_OWNER, _cell("other_individual_id", "other animal", None)),
            fixed=("fault", "sighting_id"),
            refers={"individual_id": "individual", "other_individual_id": "individual", "sighting_id": "sighting"},
            key=("fault", "individual_id", "other_individual_id", "sighting_id"),
            is_trifle=True,
        ),
    )
}

REFERENCES = (
    *((kind.table, column, target) for kind in KINDS.values() for column, target in kind.refers.items()),
    ("sighting", "encounter_id", "encounter"),
)
"""Table, column, and the table that it points into."""
