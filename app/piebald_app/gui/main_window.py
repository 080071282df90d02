"""The window: the welcome screen, or one open catalogue."""

import logging
from collections.abc import Callable
from itertools import count
from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from piebald import home
from piebald.catalogue.storage.store import DATABASE, Catalogue, restore_backup
from piebald.errors import CatalogueDamaged, PiebaldError
from piebald.exchange.formats.archive import is_archive
from piebald.workflows import demo, opening, work_kind
from piebald_app.gui.desk import Desk
from piebald_app.gui.dialogs.import_preview import without_flags
from piebald_app.gui.dialogs.person import ask_person
from piebald_app.gui.dialogs.trouble import offer_backups, show_crash
from piebald_app.gui.dialogs.work_kind import ask_kind
from piebald_app.gui.jobs import JobRunner, Lane
from piebald_app.gui.menus import CatalogueActions, Menus
from piebald_app.gui.screens.home import HomeScreen
from piebald_app.gui.screens.welcome import Welcome
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import dropped_paths
from piebald_app.gui.widgets.cards import Start
from piebald_app.gui.widgets.status import StatusBar
from piebald_app.gui.workspace import Workspace

_SMALLEST, _ROOMY = QSize(720, 460), QSize(1440, 860)
_FRAME = QSize(24, 64)
"""Room for the title bar and borders, whose size is unknown until the window is shown."""
_FOLDER_NAMES = {work_kind.HERD: "My herd", work_kind.WILDLIFE: "My study", work_kind.BOTH: "My animals"}
_KINDS: dict[Start | None, str] = {Start.HEAP: work_kind.WILDLIFE, Start.CAMERA: work_kind.HERD}


class MainWindow(QMainWindow):
    def __init__(self, device: str | None = None) -> None:
        super().__init__()
        self.device = device
        self.workspace: Workspace | None = None
        self.desk: Desk | None = None
        self._on_trial: Workspace | None = None
        """Made by a start card, whose dialog the person may yet cancel."""
        self._doors = JobRunner()  # One lane opens and closes catalogues, so that reopening waits for the lock.
        self._doors.failed.connect(self.report)
        self.status = StatusBar(self._doors)
        self.banner = self.status.messages.banner
        self.welcome = Welcome(self.ask_new, self.ask_open, self.open_demo, self.open_catalogue)
        self.welcome.starts.chosen.connect(self.begin)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.menus = Menus(
            self,
            CatalogueActions(self.ask_new, self.ask_open, self.open_catalogue, self.restore, self.close_catalogue),
        )
        self.welcome.setFocus()
        self.setAcceptDrops(True)
        self.setWindowTitle("Piebald")
        self.setMinimumSize(_SMALLEST)
        stored = home.user_settings().get("window")
        if not (isinstance(stored, str) and self.restoreGeometry(QByteArray.fromBase64(stored.encode()))):
            self.resize((self.screen().availableSize() - _FRAME).boundedTo(_ROOMY))

    def ask_new(self) -> None:
        def ask_folder(kind: str) -> None:
            prompts.choose_target(
                self,
                "Name the new catalogue's folder",
                _FOLDER_NAMES[kind],
                lambda path: self.open_catalogue(path, create=True, then=lambda w: w.settle_kind(kind)),
            )

        ask_kind(self, work_kind.HERD, "Continue", ask_folder)

    def begin(self, start: Start | None, paths: list[Path]) -> None:
        """In a new catalogue, without a question: Home says where it is. With no `start`, Home works that out."""
        kind = _KINDS.get(start, work_kind.BOTH)

        def go_on(workspace: Workspace) -> None:
            self._on_trial = workspace
            workspace.settle_kind(kind)
            first = self.desk and self.desk.current
            assert isinstance(first, HomeScreen)
            if start:
                first.begin(start, paths)
            else:
                first.take(paths)

        self.open_catalogue(_unused(Path.home() / "Piebald", _FOLDER_NAMES[kind]), create=True, then=go_on)

    def ask_open(self) -> None:
        prompts.choose_folder(self, "Open a catalogue's folder", self.open_catalogue)

    def open_catalogue(
        self, path: Path, *, create: bool = False, then: Callable[[Workspace], object] | None = None
    ) -> None:
        if any(job.title == "Opening" for job in self._doors.jobs):
            return  # The second half of a double click.
        if self._on_trial and path.resolve().is_relative_to(self._on_trial.catalogue.folder.resolve()):
            self._on_trial = None
        self.close_catalogue()

        def failed(error: Exception) -> None:
            if isinstance(error, CatalogueDamaged):
                offer_backups(self, path, str(error), self.restore)
            self.report(error)

        def opened(catalogue: Catalogue) -> None:
            workspace = self._show(catalogue)
            if not (create or home.user_settings().get("person")):  # It may be somebody else's.
                ask_person(self, workspace)
            if then:
                then(workspace)

        self._doors.run(
            Lane.LONG,
            lambda job: opening.open_catalogue(path, create=create, progress=job),
            opened,
            title="Opening",
            failed=failed,
        )

    def open_demo(self) -> None:
        def fill(workspace: Workspace) -> None:
            workspace.work(
                "Preparing the demo",
                lambda job: demo.run_demo(workspace.catalogue, progress=job),
                lambda _: self.desk and self.desk.place == "home" and self.desk.go("identify"),
            )

        self.open_catalogue(demo.demo_folder(), create=True, then=fill)

    def restore(self, folder: Path, backup: Path) -> None:
        self._on_trial = None
        self.close_catalogue()
        self._doors.run(
            Lane.LONG,
            lambda _job: restore_backup(folder, backup),
            title="Restoring",
            ended=lambda: self.open_catalogue(folder),
        )

    def close_catalogue(self) -> None:
        workspace, desk = self.workspace, self.desk
        if workspace is None or desk is None:
            return
        desk.hide()  # While decisions are still taken: a page saves what was typed on it when it is left.
        self.workspace = self.desk = None
        workspace.stop()
        self._doors.run(Lane.LONG, lambda _job: workspace.finish(), title="Closing")
        if workspace is self._on_trial:
            self._on_trial, folder = None, workspace.catalogue.folder
            self._doors.run(Lane.LONG, lambda _job: opening.discard_if_unused(folder), ended=self.welcome.refresh)
        self._pages.removeWidget(desk)
        desk.deleteLater()
        self.status.follow(None)
        self.menus.follow(None)
        self.welcome.refresh()
        self.setWindowTitle("Piebald")

    def warn(self, message: str) -> None:
        self.status.messages.warn(self.workspace.runner.place if self.workspace else "", without_flags(message))

    def report(self, error: BaseException) -> None:
        if isinstance(error, PiebaldError):
            self.warn(str(error))
        else:
            logging.getLogger("piebald").error("Unexpected error", exc_info=error)
            show_crash(self, error)

    def wait_until_closed(self) -> None:
        """After the event loop has ended."""
        self.close_catalogue()
        self._doors.wait()

    def closeEvent(self, event: QCloseEvent) -> None:
        geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        self.close_catalogue()
        self._doors.run(Lane.LONG, lambda _job: home.remember(window=geometry), failed=lambda _error: None)
        event.accept()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        paths, where = dropped_paths(event), self.mapToGlobal(event.position().toPoint())
        if paths:
            event.accept()
            # Later, so that the file manager is not kept waiting by a dialog.
            QTimer.singleShot(0, self, lambda: self._take(paths, where))

    def _take(self, paths: list[Path], where: QPoint) -> None:
        if self.desk:
            self.desk.current.take(paths, where)
        elif (paths[0] / DATABASE).exists() or is_archive(paths[0]):
            self.open_catalogue(paths[0])
        else:
            self.begin(None, paths)

    def _show(self, catalogue: Catalogue) -> Workspace:
        self.close_catalogue()
        workspace = self.workspace = Workspace(catalogue, self.device)
        workspace.runner.failed.connect(self.report)
        workspace.runner.noticed.connect(self.warn)
        self.status.follow(workspace)
        self.desk = Desk(workspace, self.status.messages)
        self.menus.follow(self.desk)
        self._pages.setCurrentIndex(self._pages.addWidget(self.desk))
        self.desk.current.setFocus()
        self.setWindowTitle(f"{catalogue.name} – Piebald")
        for warning in opening.warnings_about(catalogue):
            self.warn(warning)
        workspace.start()
        return workspace


def _unused(parent: Path, name: str) -> Path:
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(parent / each for each in names if not (parent / each).exists())
