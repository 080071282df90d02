"""A list of animals, shown before anything changes; and the choice between that, sites and photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QWidget

from piebald.catalogue.storage.store import Catalogue
from piebald.errors import AmbiguousDates, PiebaldError
from piebald.exchange.source import Reading
from piebald.exchange.tables import herd_list
from piebald.workflows import herd_lists, importing
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.import_preview import DATE_ORDERS, ImportDialog, without_flags
from piebald_app.gui.dialogs.site_import import ask_import_sites
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import boxed, button, choice, column, label, row
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace

_MAPPED = {"tag": "Tag", "name": "Name", "sex": "Sex", "born_on": "Born on", "mother": "Mother"}
_FIRST_TO_LAST = (herd_lists.SKIPPED, herd_lists.UPDATED, herd_lists.NEW, herd_lists.UNCHANGED)
_TONES = {herd_lists.SKIPPED: "caution", herd_lists.UNCHANGED: "quiet"}


def open_import(parent: QWidget, workspace: Workspace, paths: Sequence[Path], *, folder_names: bool) -> None:
    """The preview that suits each source."""

    def route(kinds: list[str]) -> None:
        if photos := [path for path, kind in zip(paths, kinds, strict=True) if kind == importing.PHOTOS]:
            ImportDialog(parent, workspace, photos, folder_names=folder_names).open()
        for path, kind in zip(paths, kinds, strict=True):
            if kind == importing.ANIMALS:
                ListDialog(parent, workspace, path).open()
            elif kind == importing.SITES:
                ask_import_sites(parent, workspace, path)

    workspace.read(
        lambda _catalogue: list(map(importing.kind_of, paths)),
        route,
        failed=lambda _error: route([importing.PHOTOS] * len(paths)),  # That dialog explains what cannot be read.
        owner=parent,
    )


@dataclass(frozen=True)
class _Preview:
    rows: list[tuple[str, ...]]
    account: list[str]
    summary: str
    tones: list[str]
    columns: dict[str, str]


class ListDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, path: Path) -> None:
        super().__init__(parent, "Import")
        self.workspace, self._path = workspace, path
        self._columns: dict[str, str] = {}
        self.mapping = {meaning: choice({}) for meaning in _MAPPED}
        grid = QGridLayout()
        for place, (meaning, box) in enumerate(self.mapping.items()):
            box.activated.connect(lambda _index, meaning=meaning: self._map(meaning))
            grid.addWidget(label(_MAPPED[meaning], "quiet"), 0, place)
            grid.addWidget(box, 1, place)
        self.table = Table({"Row": 50, "Animal": 160, "Outcome": 100, "Details": 200})
        self.account = QPlainTextEdit(readOnly=True)
        self.account.setMaximumHeight(120)
        self.dates = choice(DATE_ORDERS, self._read)
        self.summary = label(wrap=True)
        self.go = button("Import", self._import, primary=True)
        advice = "They are added or updated by tag. A blank cell changes nothing, and other columns become fields."
        self.fill(
            column(
                label(f"Import the animals in {path.name}", "heading", shrink=True),
                label(advice, "quiet", wrap=True),
                boxed(grid),
                self.table,
                self.account,
                self.summary,
                row(self.dates, None, button("Cancel", self.reject), self.go),
                spacing=10,
            )
        )
        self.dates.hide()
        self.resize(1000, 620)
        workspace.read(lambda _: herd_list.headings_of(path), self._offer_columns, failed=lambda _: None, owner=self)
        self._read()

    def _offer_columns(self, headings: list[str]) -> None:
        for box in self.mapping.values():
            for text in ["", *filter(None, headings)]:
                box.addItem(text or "(none)", text)

    def _map(self, meaning: str) -> None:
        self._columns[meaning] = self.mapping[meaning].currentData()
        self._read()

    def _read(self) -> None:
        self.go.setEnabled(False)
        self.summary.setText("Reading…")
        how = self._how = Reading(day_first=self.dates.currentData(), columns=dict(self._columns))
        path = self._path
        self.workspace.read(
            lambda catalogue: _preview(catalogue, path, how),
            lambda found: self._how is how and self._show(found),
            failed=lambda error: self._how is how and self._explain(error),
            owner=self,
        )

    def _show(self, found: _Preview) -> None:
        self.table.set_rows(found.rows, found.tones)
        self.account.setPlainText("\n".join(found.account))
        self.summary.setText(found.summary)
        for meaning, box in self.mapping.items():
            box.setCurrentIndex(max(box.findData(found.columns.get(meaning, "")), 0))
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
        workspace, path, how = self.workspace, self._path, self._how
        workspace.runner.run(
            Lane.DECIDE,
            lambda _job: str(herd_lists.import_herd_list(workspace.catalogue, path, how)),
            workspace.said.emit,
            title="Importing",
            changes=True,
        )
        self.accept()


def _preview(catalogue: Catalogue, path: Path, how: Reading) -> _Preview:
    plan = herd_lists.preview(catalogue, path, how)
    steps = sorted(plan.steps, key=lambda each: _FIRST_TO_LAST.index(each.outcome))
    return _Preview(
        [(str(each.row.row), each.name, each.outcome.capitalize(), str(each)) for each in steps],
        plan.account(),
        str(plan),
        [_TONES.get(each.outcome, "text") for each in steps],
        plan.source.columns,
    )
