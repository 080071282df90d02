"""A table of animals or of sites, shown before anything changes; and the choice between that and a photo import."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QWidget

from piebald.catalogue.store import Catalogue
from piebald.errors import AmbiguousDates, PiebaldError
from piebald.exchange import herd_list
from piebald.exchange.site_table import read_sites
from piebald.exchange.source import Reading
from piebald.wording import count
from piebald.workflows import herd_lists, importing, sites
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.import_preview import DATE_ORDERS, ImportDialog, without_flags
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
            if kind != importing.PHOTOS:
                ListDialog(parent, workspace, path, kind).open()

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
    tones: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)


class ListDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, path: Path, kind: str) -> None:
        super().__init__(parent, "Import")
        self.workspace, self._path, self._of_animals = workspace, path, kind == importing.ANIMALS
        self._columns: dict[str, str] = {}
        self.mapping = {meaning: choice({}) for meaning in _MAPPED if self._of_animals}
        grid = QGridLayout()
        for place, (meaning, box) in enumerate(self.mapping.items()):
            box.activated.connect(lambda _index, meaning=meaning: self._map(meaning))
            grid.addWidget(label(_MAPPED[meaning], "quiet"), 0, place)
            grid.addWidget(box, 1, place)
        self.table = Table(
            {"Row": 50, "Animal": 160, "Outcome": 100, "Details": 200}
            if self._of_animals
            else {"Site": 220, "Position": 200, "Camera ran": 200}
        )
        self.account = QPlainTextEdit(readOnly=True, maximumHeight=120)
        self.dates = choice(DATE_ORDERS, self._read)
        self.summary = label(wrap=True)
        self.go = button("Import", self._import, primary=True)
        advice = (
            "by tag. A blank cell changes nothing, and other columns become fields" if self._of_animals else "by name"
        )
        self.fill(
            column(
                label(f"Import the {kind} in {path.name}", "heading", shrink=True),
                label(f"They are added or updated {advice}.", "quiet", wrap=True),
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
        path, preview = self._path, _of_animals if self._of_animals else _of_sites
        self.workspace.read(
            lambda catalogue: preview(catalogue, path, how),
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
        take: Callable[..., Any] = herd_lists.import_herd_list if self._of_animals else sites.import_sites
        tells = not self._of_animals  # A list's remarks were all in the preview.
        workspace.runner.run(
            Lane.DECIDE,
            lambda job: str(take(workspace.catalogue, path, how, job if tells else None)),
            workspace.said.emit,
            title="Importing",
            changes=True,
        )
        self.accept()


def _of_animals(catalogue: Catalogue, path: Path, how: Reading) -> _Preview:
    plan = herd_lists.preview(catalogue, path, how)
    steps = sorted(plan.steps, key=lambda each: _FIRST_TO_LAST.index(each.outcome))
    return _Preview(
        [(str(each.row.row), each.name, each.outcome.capitalize(), str(each)) for each in steps],
        plan.account(),
        str(plan),
        [_TONES.get(each.outcome, "text") for each in steps],
        plan.source.columns,
    )


def _of_sites(_catalogue: Catalogue, path: Path, how: Reading) -> _Preview:
    table = read_sites(path, how)
    rows: list[tuple[str, ...]] = [
        (
            site.name,
            "{:.5f}, {:.5f}".format(*site.position) if site.position else "",
            "; ".join(f"{each.first_day} to {each.last_day or 'now'}" for each in site.periods),
        )
        for site in table.sites
    ]
    return _Preview(rows, table.remarks, f"{count(len(rows), 'site')} will be added or updated.")
