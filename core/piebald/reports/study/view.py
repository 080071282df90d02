"""What every view of a study has: a sentence or two, a chart, and the chart's table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from piebald.catalogue.captures import Capture
from piebald.catalogue.files import outputs
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.tables import sheets
from piebald.files import write_atomically
from piebald.reports.study.drawing import Drawing, Look, Mark
from piebald.study.survey import Survey

NO_DATES = "No confirmed sighting has a date."
_PICTURES = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Sheet:
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    mark: Callable[[int], Mark]
    """Of a row."""

    def as_text(self, most: int) -> list[list[str]]:
        return [["" if cell is None else str(cell) for cell in row] for row in self.rows[:most]]


class View:
    title = ""
    summary: str
    sheet: Sheet
    has_chart = True

    def __init__(self, survey: Survey) -> None:
        self.survey = survey

    def draw(self, look: Look) -> Drawing:
        raise NotImplementedError

    def paper(self) -> Look:
        return Look()

    def table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        """As it is saved."""
        return self.sheet.headings, self.sheet.rows

    def name(self, animal: int) -> str:
        return self.survey.animals[animal].name


def mark_of(title: str, captures: Iterable[Capture]) -> Mark:
    kept = list(captures)
    return Mark(title, lambda: list(dict.fromkeys(each.id for each in kept)))


def save_picture(catalogue: Catalogue, view: View, out: Path) -> Path:
    """Returns where it went, as does `save_table`."""
    kind = out.suffix[1:].lower()
    if kind not in _PICTURES:
        raise PiebaldError(f"{out.name} should end in .png, .svg or .pdf.")
    with outputs.staged(out, catalogue) as output:
        write_atomically(output.path, view.draw(view.paper()).encoded(kind))
    return output.final


def save_table(catalogue: Catalogue, view: View, out: Path) -> Path:
    with outputs.staged(out, catalogue) as output:
        if out.suffix.lower() == ".xlsx":
            sheets.write_workbook(output.path, *view.table())
        else:
            sheets.write_text(output.path, *view.table(), bom=True)
    return output.final
