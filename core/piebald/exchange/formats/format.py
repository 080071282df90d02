"""How a format declares itself. `piebald.exchange.formats.registry` lists them all."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from piebald.exchange.formats.outgoing import Export
from piebald.exchange.source import ReadOptions, Source
from piebald.exchange.tables import columns, sheets
from piebald.files import open_regular


@dataclass(frozen=True)
class Given:
    """A path to be read. It is parsed once, however many formats look at it."""

    path: Path
    headings: tuple[str, ...] = ()
    """Those that the person has mapped to fields."""

    @cached_property
    def sheet(self) -> tuple[list[str], sheets.Body]:
        """A table's header and numbered rows; both empty for anything else."""
        if self.path.suffix.lower() not in sheets.SUFFIXES or self.path.is_dir():
            return [], []
        return sheets.read_sheet(self.path, columns.favouring(columns.header_fitness, self.headings))

    @cached_property
    def document(self) -> dict[str, Any]:
        """A JSON file's object; empty for anything else."""
        if self.path.suffix.lower() != ".json" or self.path.is_dir():
            return {}
        sheets.check_size(self.path, self.path.stat().st_size)
        with open_regular(self.path) as file:
            return dict(json.load(file))


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    suffix: str
    """Of what it writes; empty for a folder."""
    write: Callable[[Export], int] | None = None
    """Returns how many sightings went out."""
    recognises: Callable[[Given], bool] | None = None
    read: Callable[[Given, ReadOptions], Source] | None = None
    options: tuple[str, ...] = ()
    """The fields of `Export` that only some formats use, and this one does."""
    counts: str = "sighting"
    """What the number that `write` returns is of."""
    label: str = ""
    """Follows the catalogue's name in the name that is offered for the file."""
    selection: str = ""
    """Which of the photos that pass the filter it takes, if not all."""
    is_whole: bool = False
    """It holds everything, whatever the filter."""
    is_for_studies: bool = False
    """A farm is not offered it."""
