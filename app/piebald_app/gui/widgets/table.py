"""A read-only table of text."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from piebald_app.gui import theme

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_TEXT, _COLOUR = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ForegroundRole


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView, headings: Sequence[str]) -> None:
        super().__init__(parent)
        self.headings = headings
        self.rows: Sequence[Sequence[str]] = ()
        self.tones: Sequence[str] = ()

    def rowCount(self, _parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, _parent: Index = _ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        return self.headings[section] if role == _TEXT and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            return self.rows[index.row()][index.column()]
        return theme.colour(self.tones[index.row()]) if role == _COLOUR and self.tones else None


class Table(QTableView):
    def __init__(self, widths: dict[str, int], name: str = "") -> None:
        """Heading to width; the last column takes the rest."""
        super().__init__()
        self._model = _Model(self, list(widths))
        self.setModel(self._model)
        self.setAccessibleName(name or f"Table: {', '.join(widths)}")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for place, width in enumerate(widths.values()):
            self.setColumnWidth(place, width)

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        return self._model.rows

    @property
    def current_row(self) -> int | None:
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    def set_headings(self, headings: Sequence[str]) -> None:
        """Other headings empty the table."""
        if headings != self._model.headings:
            self._model.beginResetModel()
            self._model.headings, self._model.rows = headings, ()
            self._model.endResetModel()

    def set_rows(self, rows: Sequence[Sequence[str]], tones: Sequence[str] = ()) -> None:
        """`tones` are each row's theme colour."""
        if (rows, tones) != (self._model.rows, self._model.tones):
            self._model.beginResetModel()
            self._model.rows, self._model.tones = rows, tones
            self._model.endResetModel()
