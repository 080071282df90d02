"""What every view of a study has: a sentence or two, a chart, and the chart's table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from piebald.catalogue.captures import Capture
from piebald.catalogue.files import outputs
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.tables import sheets
from piebald.files import write_atomically
from piebald.reports.study.drawing import PIXELS_PER_INCH, Drawing, Look, Mark
from piebald.study.survey import Survey

NO_DATES = "No confirmed sighting has a date."
PICTURES = {"png": "PNG, a picture in pixels", "svg": "SVG, a drawing that can be edited", "pdf": "PDF, for print"}
WIDTHS_MM, RESOLUTIONS_DPI = (70, 400), (72, 1200)
_MM_PER_INCH = 25.4
_MOST_PIXELS = 150_000_000


@dataclass(frozen=True)
class Paper:
    """How a figure is to be printed. Its text has the same size in points at any resolution."""

    width_mm: float = 180
    dpi: int = 300
    has_caption: bool = True

    def __post_init__(self) -> None:
        if (
            not WIDTHS_MM[0] <= self.width_mm <= WIDTHS_MM[1]
            or not RESOLUTIONS_DPI[0] <= self.dpi <= RESOLUTIONS_DPI[1]
        ):
            raise PiebaldError(
                "A figure can be {} to {} mm wide, at {} to {} dpi.".format(*WIDTHS_MM, *RESOLUTIONS_DPI)
            )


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
    headline = ""
    """The answer in a few words, where the view has one."""
    summary: str
    caption = ""
    """For the chart on paper, where it must make sense alone."""
    sheet: Sheet
    has_chart = True

    def __init__(self, survey: Survey) -> None:
        self.survey = survey

    def draw(self, look: Look) -> Drawing:
        raise NotImplementedError

    def height_at(self, width: float) -> int:
        """Of the chart on paper. Both are in the pixels of a `Look`."""
        return round(max(width * 0.53, 260))

    def on_paper(self, paper: Paper) -> Look:
        width = paper.width_mm / _MM_PER_INCH * PIXELS_PER_INCH
        scope = f" Filtered to {self.survey.wanted}." if self.survey.wanted else ""
        caption = self.caption + scope if paper.has_caption else ""
        return Look(width, self.height_at(width), paper.dpi / PIXELS_PER_INCH, caption=caption)

    def table(self) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        """As it is saved."""
        return self.sheet.headings, self.sheet.rows

    def name(self, animal: int) -> str:
        return self.survey.animals[animal].name


def mark_of(title: str, captures: Iterable[Capture]) -> Mark:
    kept = list(captures)
    return Mark(title, lambda: list(dict.fromkeys(each.id for each in kept)))


def save_picture(catalogue: Catalogue, view: View, out: Path, paper: Paper | None = None) -> Path:
    """Returns where it went, as does `save_table`."""
    kind, look = out.suffix[1:].lower(), view.on_paper(paper or Paper())
    if kind not in PICTURES:
        raise PiebaldError(f"{out.name} should end in .png, .svg or .pdf.")
    if kind != "png":
        look = replace(look, scale=min(look.scale, 3))  # Only the measuring of text is done in pixels.
    if look.width * look.height * look.scale**2 > _MOST_PIXELS:
        raise PiebaldError(
            f"{out.name} would be over {_MOST_PIXELS // 10**6} megapixels; lower the dpi, or save a PDF."
        )
    with outputs.staged(out, catalogue) as output:
        write_atomically(output.path, view.draw(look).encoded(kind))
    return output.final


def save_table(catalogue: Catalogue, view: View, out: Path) -> Path:
    with outputs.staged(out, catalogue) as output:
        if out.suffix.lower() == ".xlsx":
            sheets.write_workbook(output.path, *view.table())
        else:
            sheets.write_text(output.path, *view.table(), bom=True)
    return output.final
