"""What every screen of an open catalogue has."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from piebald.catalogue.storage.store import Catalogue
from piebald_app.gui import theme
from piebald_app.gui.jobs import Job
from piebald_app.gui.widgets.basics import Part, column, empty_state, focus_kept, label, row
from piebald_app.gui.workspace import Workspace

_HEADER_PX = 36


class Screen(QWidget):
    """It reads the catalogue off the GUI thread, only while it is shown, and never twice at once."""

    wants_place = Signal(str)
    wants_animal = Signal(int)
    wants_sighting = Signal(int)
    wants_camera = Signal()
    wants_questions = Signal(object)
    """With pairs of sighting ids, to be asked first."""
    hands_over = Signal(str, list)
    """With a place, and files for that screen to take."""
    filled_by: tuple[str, ...] = ("Identifying", "Importing", "Enrolling", "Merging", "Preparing the demo")
    """Titles of the jobs that will give it something to show, besides those started on it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._pages = QStackedWidget()
        self._is_reading = self._is_stale = False
        self._is_empty = False
        self._own_jobs: list[Job] = []
        self.busy: QWidget | None = None
        workspace.changed.connect(self.refresh)
        workspace.began.connect(self._note_job)

    def build(
        self,
        title: str,
        tools: Sequence[Part],
        body: QWidget,
        empty: QWidget | None = None,
        above: QWidget | None = None,
    ) -> None:
        """What is `above` shows whether or not the screen is empty."""
        self.title = label(title, "title", shrink=True)
        for page in filter(None, (body, empty)):
            self._pages.addWidget(page)
        self._header = row(self.title, *tools, stretch=self.title)
        self._header.addStrut(_HEADER_PX)
        layout = column(self._header, *filter(None, [above]), self._pages, stretch=self._pages)
        layout.setContentsMargins(theme.WIDE, theme.GAP, theme.WIDE, theme.GAP)
        self.setLayout(layout)

    def set_tabs(self, tabs: QWidget) -> None:
        """The screens behind one door name each other, in the title's place."""
        self.title.clear()
        self._header.insertWidget(0, tabs)

    def say(self, message: str) -> None:
        """What has just been done. It shows in the status bar until the person leaves this screen."""
        self.workspace.said.emit(message)

    def warn(self, message: str) -> None:
        """What the person must know. It stays with this screen until dismissed."""
        self.workspace.runner.noticed.emit(message)

    def set_empty(self, is_empty: bool) -> None:
        """While a job is filling it, an empty screen says so instead of inviting the person to start one."""
        self._is_empty = is_empty
        with focus_kept(self):
            self._turn_page(is_empty)

    def _turn_page(self, is_empty: bool) -> None:
        if self.busy:
            self._pages.removeWidget(self.busy)
            self.busy.hide()
            self.busy.deleteLater()
            self.busy = None
        filling = [job for job in self.workspace.runner.jobs if job.title in self.filled_by or job in self._own_jobs]
        if is_empty and filling:
            advice = "What it finds will show here. You can use the other screens meanwhile."
            self.busy = empty_state("timer-sand", f"{filling[0].title}…", advice)
            self._pages.setCurrentIndex(self._pages.addWidget(self.busy))
        else:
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

    def _note_job(self, job: Job) -> None:
        self._own_jobs = [each for each in self._own_jobs if each in self.workspace.runner.jobs]
        if self.isVisible():
            self._own_jobs.append(job)
        if self._is_empty:
            self.set_empty(True)

    def _read_ended(self) -> None:
        self._is_reading = False
        if self._is_stale:
            self.refresh()
