"""What every screen of an open catalogue has."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from piebald.catalogue.store import Catalogue
from piebald_app.gui.widgets.basics import Part, column, label, row
from piebald_app.gui.workspace import Workspace


class Screen(QWidget):
    """It reads the catalogue off the GUI thread, only while it is shown, and never twice at once."""

    wants_place = Signal(str)
    wants_animal = Signal(int)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._pages = QStackedWidget()
        self._is_reading = self._is_stale = False
        workspace.changed.connect(self.refresh)

    def build(self, title: str, tools: list[Part], body: QWidget, empty: QWidget | None = None) -> None:
        self.title = label(title, "title", shrink=True)
        for page in filter(None, (body, empty)):
            self._pages.addWidget(page)
        layout = column(row(self.title, *tools, stretch=self.title), self._pages, spacing=10, stretch=self._pages)
        layout.setContentsMargins(16, 12, 16, 10)
        self.setLayout(layout)

    def set_empty(self, is_empty: bool) -> None:
        self._pages.setCurrentIndex(int(is_empty))

    def query(self) -> Callable[[Catalogue], Any]:
        """Called in the GUI thread; what it returns runs in another, and must touch no widget."""
        return lambda _catalogue: None

    def display(self, found: Any) -> None:
        """Show what the query found."""

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        """Dropped files are identified, unless a screen has a better use for them."""
        self.workspace.identify(paths)
        self.wants_place.emit("identify")

    def refresh(self) -> None:
        self._is_stale = True
        if self.isVisible() and not self._is_reading:
            query = self.query()  # First, so that an error in it does not leave the screen marked as reading.
            self._is_reading, self._is_stale = True, False
            self.workspace.read(query, self.display, ended=self._read_ended, owner=self)

    def showEvent(self, _event: QShowEvent) -> None:
        self.refresh()

    def _read_ended(self) -> None:
        self._is_reading = False
        if self._is_stale:
            self.refresh()
