"""An import in full: each folder level, file names and keywords, and every photo's row."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from piebald.exchange.layout import MEANINGS
from piebald.exchange.source import Level, ReadOptions
from piebald_app.gui.widgets.basics import choice, column, label, named, row
from piebald_app.gui.widgets.table import Table


class ImportDetails(QWidget):
    told = Signal(object)
    """With the `ReadOptions` that the person has spelt out."""

    def __init__(self) -> None:
        super().__init__()
        self._how = ReadOptions()
        self.levels: list[QComboBox] = []
        self._level_grid = QGridLayout()
        self.pattern = QLineEdit(placeholderText="Names in the file names? Such as {animal}_{side}_*")
        self.keyword = QLineEdit(placeholderText="Names in keywords? The keyword that they lie under")
        for line in (self.pattern, self.keyword):
            line.setAccessibleName(line.placeholderText())
            line.editingFinished.connect(lambda line=line: self._tell_if_changed(line))
        self.account = named(QPlainTextEdit(readOnly=True), "How it was understood")
        self.account.setFixedHeight(110)
        self.table = Table({"Row": 50, "Photo": 330, "Name": 120, "Date": 110, "Problem": 200}, "Every photo")
        self._problem = label(role="caution", wrap=True)
        self.table.selectionModel().currentChanged.connect(self._show_problem)
        self.setLayout(
            column(self._level_grid, row(self.pattern, self.keyword), self.account, self.table, self._problem)
        )
        self.show_result([], [], [])

    def show_reading(self, how: ReadOptions) -> None:
        self._how = how
        self.pattern.setText(how.name_pattern)
        self.keyword.setText(how.keyword)

    def show_result(self, levels: Sequence[Level], account: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self._offer_levels(levels)
        for line in (self.pattern, self.keyword):
            line.setVisible(bool(self.levels))
        self.account.setPlainText("\n".join(account))
        self.table.set_rows(rows, ["caution" if each[-1] else "text" for each in rows])
        self._show_problem()

    def _offer_levels(self, levels: Sequence[Level]) -> None:
        for place, level in enumerate([] if self.levels else levels):
            title = f"Folders: {level.examples}"
            box = choice({each.capitalize(): each for each in MEANINGS}, name=title)
            box.activated.connect(lambda _index, box=box: self._set_level(box))
            self._level_grid.addWidget(label(title, "quiet", shrink=True), 0, place)
            self._level_grid.addWidget(box, 1, place)
            self.levels.append(box)
        for box, level in zip(self.levels, levels, strict=False):
            box.setCurrentIndex(box.findData(level.meaning))

    def _set_level(self, chosen: QComboBox) -> None:
        for box in self.levels:
            if box is not chosen and box.currentData() == chosen.currentData() == "animal":
                box.setCurrentIndex(box.findData("nothing"))
        self.told.emit(replace(self._how, layout="/".join(box.currentData() for box in self.levels)))

    def _tell_if_changed(self, line: QLineEdit) -> None:
        if line.isModified():
            line.setModified(False)
            typed = self.pattern.text().strip(), self.keyword.text().strip()
            self.told.emit(replace(self._how, name_pattern=typed[0], keyword=typed[1]))

    def _show_problem(self) -> None:
        """In full, as its cell is often too narrow."""
        _, photo, *_, problem = self.table.rows[self.table.current_row or 0] if self.table.rows else ("", "", "")
        self._problem.setText(problem and f"{photo}: {problem}")
