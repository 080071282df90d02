"""What the previews of a list of animals and of a table of sites share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from piebald.catalogue.storage.store import Catalogue
from piebald.errors import AmbiguousDates, PiebaldError
from piebald.exchange.source import ReadOptions
from piebald.progress import Progress
from piebald_app.gui.dialogs.import_preview import DATE_ORDERS, without_flags
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, choice, column, label, named, row
from piebald_app.gui.widgets.column_mapping import ColumnMapping
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace


@dataclass(frozen=True)
class Preview:
    rows: list[tuple[str, ...]]
    account: list[str]
    summary: str
    tones: list[str]
    columns: dict[str, str]


@dataclass(frozen=True)
class TableKind:
    noun: str
    advice: str
    fields: Mapping[str, str]
    """Those that can be mapped, with their words on screen."""
    widths: dict[str, int]
    headings_of: Callable[[Path], list[str]]
    preview: Callable[[Catalogue, Path, ReadOptions], Preview]
    take_in: Callable[[Catalogue, Path, ReadOptions, Progress], object]
    """Returns what is said afterwards."""


class TablePreview(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, path: Path, kind: TableKind, *more: QWidget) -> None:
        super().__init__(parent, "Import")
        self.workspace, self._path, self._kind = workspace, path, kind
        self.mapping = ColumnMapping(kind.fields, self._read)
        self.table = Table(kind.widths, f"The {kind.noun} as they were read")
        self.account = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "How the table was understood")
        self.account.setMaximumHeight(120)
        self.dates = choice(DATE_ORDERS, self._read, "Order of day and month")
        self.summary = label(wrap=True)
        self.go = button("Import", self._import, primary=True)
        self.fill(
            column(
                label(f"Import the {kind.noun} in {path.name}", "heading", shrink=True),
                label(kind.advice, "quiet", wrap=True),
                self.mapping,
                self.table,
                self.account,
                self.summary,
                row(self.dates, *more, None, button("Cancel", self.reject), self.go),
            )
        )
        self.dates.hide()
        self.resize(1000, 620)
        workspace.read(
            lambda _: kind.headings_of(path), self.mapping.offer, lane=Lane.PREVIEW, failed=lambda _: None, owner=self
        )
        self._read()

    def _read(self) -> None:
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        how = self._how = ReadOptions(day_first=self.dates.currentData(), columns=dict(self.mapping.chosen))
        path, preview = self._path, self._kind.preview
        self.workspace.read(
            lambda catalogue: preview(catalogue, path, how),
            lambda found: self._how is how and self._show(found),
            lane=Lane.PREVIEW,
            failed=lambda error: self._how is how and self._explain(error),
            owner=self,
        )

    def _show(self, found: Preview) -> None:
        self.table.set_rows(found.rows, found.tones)
        self.account.setPlainText("\n".join(map(without_flags, found.account)))
        self.summary.setText(found.summary)
        self.mapping.show_columns(found.columns)
        self.go.setEnabled(True)

    def _explain(self, error: Exception) -> None:
        self.table.set_rows([])
        self.account.clear()
        if isinstance(error, AmbiguousDates):
            self.dates.show()
            self.summary.setText(f"{str(error).rpartition(';')[0]}. Choose which comes first, below.")
        elif isinstance(error, PiebaldError):
            self.summary.setText(without_flags(str(error)))
        else:
            self.workspace.runner.failed.emit(error)

    def _import(self) -> None:
        workspace, path, how, take_in = self.workspace, self._path, self._how, self._kind.take_in
        workspace.runner.run(
            Lane.DECIDE,
            lambda job: str(take_in(workspace.catalogue, path, how, job)),
            workspace.said.emit,
            title="Importing",
            changes=True,
        )
        self.accept()
