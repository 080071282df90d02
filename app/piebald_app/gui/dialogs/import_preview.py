"""An import, shown before anything changes."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from piebald.errors import AmbiguousDates, PiebaldError
from piebald.exchange.layout import MEANINGS
from piebald.exchange.source import Level, Reading
from piebald.exchange.sources import headings_of
from piebald.photos.finding import is_on_memory_card
from piebald.workflows.importing import Preview, import_source, preview
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.widgets.basics import boxed, button, check_box, choice, column, label, row
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace

_FIELDS = {
    "path": "Photo",
    "identity": "Name",
    "encounter": "Encounter",
    "date": "Date",
    "side": "Side",
    "location": "Place",
    "species": "Species",
    "bbox": "Box",
}
_SHOWN_ROWS = 5000
DATE_ORDERS = {"Is the day or the month first?": None, "01/02 is 1 February": True, "01/02 is 2 January": False}


class ImportDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, paths: Sequence[Path], *, folder_names: bool) -> None:
        super().__init__(parent, "Import")
        self.workspace, self.paths = workspace, list(paths)
        self._top = os.path.join(paths[0].parent, "")
        self.plan: Preview | None = None
        self._root: Path | None = None
        self._columns: dict[str, str] = {}
        self.mapping: dict[str, QComboBox] = {}
        grid = QGridLayout()
        for place, (field, title) in enumerate(_FIELDS.items()):
            box = self.mapping[field] = choice({})
            box.activated.connect(lambda _index, field=field: self._map(field))
            grid.addWidget(label(title, "quiet"), 0, place)
            grid.addWidget(box, 1, place)
        self._mapping = boxed(grid)
        self._layout = ""
        self.levels: list[QComboBox] = []
        self._level_grid = QGridLayout()
        self.pattern = QLineEdit(placeholderText="Names in the file names? Such as {animal}_{side}_*")
        self.keyword = QLineEdit(placeholderText="Names in keywords? The keyword that they lie under")
        for line in (self.pattern, self.keyword):
            line.editingFinished.connect(lambda line=line: self._read_if_changed(line))
        self.account = QPlainTextEdit(readOnly=True)
        self.account.setFixedHeight(130)
        self.dates = choice(DATE_ORDERS, self._read)
        self.folder_names = check_box("Folder names are the animals' names", folder_names)
        self.folder_names.toggled.connect(self._guess_levels)
        self.copy = check_box("Copy the photos into the catalogue", any(map(is_on_memory_card, paths)))
        self.detect = check_box("Several animals in a photo")
        self.table = Table({"Row": 50, "Photo": 330, "Name": 120, "Date": 110, "Problem": 200})
        self._problem = label(role="caution", wrap=True)
        self.table.selectionModel().currentChanged.connect(self._show_problem)
        self.summary = label("Reading…", wrap=True)
        self.go = button("Import", self._import, primary=True)
        self._elsewhere = button(
            "The photos are elsewhere…",
            lambda: prompts.choose_folder(self, "Where do the table's paths start?", self._set_root),
        )
        heading = label(f"Import {paths[0].name}" if len(paths) == 1 else "Import", "heading", shrink=True)
        options, buttons = (
            row(self.folder_names, self.copy, self.detect, None, self.dates),
            row(self._elsewhere, None, button("Cancel", self.reject), self.go),
        )
        self.fill(
            column(
                heading,
                self._mapping,
                self._level_grid,
                row(self.pattern, self.keyword),
                self.account,
                self.table,
                self._problem,
                options,
                self.summary,
                buttons,
                spacing=10,
            )
        )
        for widget in (self.dates, self._mapping, self._elsewhere, self.pattern, self.keyword):
            widget.hide()
        self.resize(1000, 660)
        workspace.read(
            lambda _catalogue: headings_of(paths[0]), self._offer_columns, failed=lambda _error: None, owner=self
        )
        self._read()

    def _offer_columns(self, headings: list[str]) -> None:
        self._mapping.setVisible(bool(headings))
        for box in self.mapping.values():
            for text in ["", *filter(None, headings)]:
                box.addItem(text or "(none)", text)

    def _map(self, field: str) -> None:
        self._columns[field] = self.mapping[field].currentData()
        self._read()

    def _offer_levels(self, levels: Sequence[Level]) -> None:
        if self.levels:
            for box, level in zip(self.levels, levels, strict=False):
                box.setCurrentIndex(box.findData(level.meaning))
            return
        for place, level in enumerate(levels):
            box = choice({each.capitalize(): each for each in MEANINGS})
            box.setCurrentIndex(box.findData(level.meaning))
            box.activated.connect(lambda _index, box=box: self._set_level(box))
            self._level_grid.addWidget(label(f"Folders: {level.examples}", "quiet", shrink=True), 0, place)
            self._level_grid.addWidget(box, 1, place)
            self.levels.append(box)

    def _set_level(self, chosen: QComboBox) -> None:
        for box in self.levels:
            if box is not chosen and box.currentData() == chosen.currentData() == "animal":
                box.setCurrentIndex(box.findData("nothing"))
        self._layout = "/".join(box.currentData() for box in self.levels)
        self._read()

    def _guess_levels(self) -> None:
        self._layout = ""
        self._read()

    def _read_if_changed(self, line: QLineEdit) -> None:
        if line.isModified():
            line.setModified(False)
            self._read()

    def _set_root(self, root: Path) -> None:
        self._root = root
        self._read()

    def _read(self) -> None:
        self.go.setEnabled(False)
        how = Reading(
            self._root,
            self.dates.currentData(),
            dict(self._columns),
            self.folder_names.isChecked(),
            self._layout,
            self.pattern.text().strip(),
            self.keyword.text().strip(),
        )
        self._asked = how  # An earlier reading must not be shown, or imported, in its place.
        self.summary.setText("Reading…")
        self.workspace.read(
            lambda catalogue: _with_rows(preview(catalogue, self.paths, how), self._top),
            lambda read: self._show(read) if self._asked is how else None,
            failed=lambda error: self._explain(error) if self._asked is how else None,
            owner=self,
        )

    def _show(self, read: tuple[Preview, list[tuple[str, ...]]]) -> None:
        plan, rows = read
        self.plan = plan
        self.table.set_rows(rows, ["caution" if each[-1] else "text" for each in rows])
        self._show_problem()
        for field, box in self.mapping.items():
            box.setCurrentIndex(max(box.findData(plan.source.columns.get(field, "")), 0))
        self.folder_names.setVisible(not any(entry.row for entry in plan.source.entries[:1]))
        self._elsewhere.setVisible("there is no such file" in plan.problems)
        self._offer_levels(plan.source.levels)
        for line in (self.pattern, self.keyword):
            line.setVisible(bool(plan.source.levels))
        account = "\n".join(map(without_flags, [*plan.warnings, *plan.account()][:_SHOWN_ROWS]))
        self.account.setPlainText(account.replace(f" {self._top}", " "))  # Whole paths would crowd out the names.
        self.summary.setText(plan.summary)
        self.go.setEnabled(not all(plan.problems))

    def _show_problem(self) -> None:
        """In full, as its cell is often too narrow."""
        _, photo, *_, problem = self.table.rows[self.table.current_row or 0] if self.table.rows else ("", "", "")
        self._problem.setText(problem and f"{photo}: {problem}")

    def _explain(self, error: Exception) -> None:
        self.table.set_rows([])
        self.account.clear()
        self._problem.clear()
        if isinstance(error, AmbiguousDates):
            self.dates.show()
            self.summary.setText(f"{str(error).rpartition(';')[0]}. Choose which comes first, above.")
        elif isinstance(error, PiebaldError):
            self.summary.setText(without_flags(str(error)))
        else:
            self.workspace.runner.failed.emit(error)

    def _import(self) -> None:
        assert self.plan
        workspace, source, copy, detect = (
            self.workspace,
            self.plan.source,
            self.copy.isChecked(),
            self.detect.isChecked(),
        )
        workspace.work(
            "Importing",
            lambda job: str(
                import_source(workspace.catalogue, source, copy=copy, detect=detect, study=False, progress=job)
            ),
            workspace.said.emit,
        )
        self.accept()


def _short(path: str) -> str:
    """Enough to show site, animal and side."""
    return "/".join(re.split(r"[/\\]", path)[-4:])


def without_flags(text: str) -> str:
    """A message's hint about the command line, in brackets, means nothing here."""
    return re.sub(r" \((see )?--[^)]*\)", "", text)


def _with_rows(plan: Preview, top: str) -> tuple[Preview, list[tuple[str, ...]]]:
    """Those with a problem first."""
    pairs = sorted(
        zip(plan.source.entries, plan.problems, strict=True), key=lambda pair: not (pair[1] or pair[0].doubt)
    )[:_SHOWN_ROWS]
    return plan, [
        (
            str(entry.row or ""),
            _short(entry.given.removeprefix(top)),
            entry.identity,
            f"{entry.date:%d %b %Y}" if entry.date else "",
            problem or (entry.doubt and f"Waits for review: {without_flags(entry.doubt)}"),
        )
        for entry, problem in pairs
    ]
