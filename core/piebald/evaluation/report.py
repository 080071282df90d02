"""An evaluation's findings, and the two files that hold them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from piebald.evaluation.html import write_page
from piebald.files import write_atomically


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    rows: Sequence[Sequence[object]] = ()
    """The first is the header."""
    pictures: Sequence[tuple[str, str]] = ()
    """Caption and data address."""


@dataclass
class Report:
    title: str
    metrics: dict[str, Any] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        write_atomically(
            folder / "metrics.json", json.dumps(self.metrics | {"warnings": self.warnings}, indent=2).encode()
        )
        write_page(folder / "report.html", "report.html", **vars(self))


@dataclass(frozen=True)
class GoesBy:
    sentence: str
    learned_from: str
    shares: tuple[tuple[str, float], ...]
    """Each signal's plain label and its part in setting the right animal apart, largest first."""
