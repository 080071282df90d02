"""The menu bar."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

import piebald
from piebald.workflows import work_kind
from piebald.workflows.merging import Merged
from piebald_app.gui.desk import Desk
from piebald_app.gui.dialogs import identifying
from piebald_app.gui.dialogs.export import ask_export
from piebald_app.gui.dialogs.fields import FieldsDialog
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.dialogs.manual import ManualDialog
from piebald_app.gui.dialogs.models import ModelsDialog
from piebald_app.gui.dialogs.person import ask_person
from piebald_app.gui.dialogs.trouble import offer_backups
from piebald_app.gui.dialogs.walk import WalkDialog
from piebald_app.gui.dialogs.work_kind import ask_kind
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import literal
from piebald_app.gui.workspace import Workspace

_ARCHIVES = "Piebald archives (*.piebald *.zip)"
Keys = QKeySequence.StandardKey


@dataclass(frozen=True)
class CatalogueActions:
    ask_new: Callable[[], None]
    ask_open: Callable[[], None]
    open: Callable[[Path], None]
    restore: Callable[[Path, Path], None]
    close: Callable[[], None]


class Menus:
    def __init__(self, window: QMainWindow, catalogues: CatalogueActions) -> None:
        self._window = window
        self._desk: Desk | None = None
        self._need_catalogue: list[QAction] = []
        file, edit, help_menu = (window.menuBar().addMenu(title) for title in ("&File", "&Edit", "&Help"))
        file.addAction("New catalogue…", QKeySequence(Keys.New), catalogues.ask_new)
        file.addAction("Open catalogue…", QKeySequence(Keys.Open), catalogues.ask_open)
        file.addAction(
            "Open an archive…", lambda: prompts.choose_file(window, "Open an archive", _ARCHIVES, catalogues.open)
        )
        file.addSeparator()
        self._add(
            file,
            "Import a table or another tool's file…",
            lambda w: prompts.choose_table(window, "Import", lambda p: self._import(w, p)),
        )
        self._add(
            file,
            "Import a folder or memory card…",
            lambda w: prompts.choose_folder(window, "Import", lambda p: self._import(w, p)),
        )
        self._add(file, "Enrol a herd from a walk…", lambda w: WalkDialog(window, w).open())
        self._add(
            file,
            "Merge a colleague's catalogue…",
            lambda w: prompts.choose_folder(window, "Merge a catalogue", lambda p: self.merge(w, p)),
        )
        self._add(
            file,
            "Merge a colleague's archive…",
            lambda w: prompts.choose_file(window, "Merge an archive", _ARCHIVES, lambda p: self.merge(w, p)),
        )
        self._add(file, "Export…", lambda w: ask_export(window, w))
        file.addSeparator()
        self._add(
            file,
            "Find moved photos…",
            lambda w: prompts.choose_folder(window, "Where are the photos now?", lambda p: self.relink(w, p)),
        )
        self._add(
            file, "Restore a backup…", lambda w: offer_backups(window, w.catalogue.folder, "", catalogues.restore)
        )
        self._add(file, "Close catalogue", lambda _w: catalogues.close())
        file.addAction("Quit", QKeySequence("Ctrl+Q"), window.close)
        self.undo = self._add(edit, "Undo", Workspace.undo)
        self.undo.setShortcuts(Keys.Undo)
        self.redo = self._add(edit, "Redo", Workspace.redo)
        self.redo.setShortcuts(Keys.Redo)
        edit.addSeparator()
        self._add(edit, "Your own fields…", lambda w: FieldsDialog(window, w).open())
        self._add(edit, "Your name…", lambda w: ask_person(window, w))
        self._add(
            edit,
            "Kind of work…",
            lambda w: ask_kind(window, w.kind, "Save", lambda kind: w.decide(work_kind.set_kind, kind)),
        )
        self._add(edit, f"{identifying.TITLE}…", lambda w: identifying.ask_how_to_identify(window, w))
        self._add(edit, "Models and licences…", lambda w: ModelsDialog(window, w).open())
        about = (
            f"Piebald {piebald.__version__} tells individual animals apart in photos. "
            "It runs on this computer alone, and never changes your photos."
        )
        help_menu.addAction("Manual", QKeySequence("F1"), self._open_manual)
        help_menu.addAction("Keys", QKeySequence("?"), lambda: ManualDialog(window, "keys").show())
        help_menu.addAction("About Piebald", lambda: prompts.Form(window, "About Piebald", about, "", None).open())
        self._update()

    @property
    def _workspace(self) -> Workspace | None:
        return self._desk.workspace if self._desk else None

    def follow(self, desk: Desk | None) -> None:
        self._desk = desk
        if desk:
            desk.workspace.state_read.connect(self._update)
        self._update()

    def _update(self) -> None:
        workspace = self._workspace
        for action in self._need_catalogue:
            action.setEnabled(workspace is not None)
        for action, verb, what in (
            (self.undo, "Undo", workspace and workspace.undoable),
            (self.redo, "Redo", workspace and workspace.redoable),
        ):
            action.setText(f"{verb}: {literal(what[:60])}" if what else verb)

    def merge(self, workspace: Workspace, path: Path) -> None:
        def show(merged: Merged) -> None:
            if merged.conflicts and self._desk:
                self._desk.go("audit")
            workspace.said.emit(str(merged))
            for conflict in merged.conflicts:
                workspace.runner.noticed.emit(conflict)

        workspace.work("Merging", lambda job: piebald.merge_catalogue(workspace.catalogue, path, progress=job), show)

    def relink(self, workspace: Workspace, folder: Path) -> None:
        workspace.work(
            "Looking for the photos",
            lambda job: str(piebald.relink(workspace.catalogue, folder, progress=job)),
            workspace.said.emit,
        )

    def _open_manual(self) -> None:
        workspace = self._workspace
        is_study = workspace and workspace.kind == work_kind.WILDLIFE
        ManualDialog(self._window, "biologist" if is_study else "farmer").show()

    def _import(self, workspace: Workspace, path: Path) -> None:
        open_import(self._window, workspace, [path], folder_names=path.is_dir())

    def _add(self, menu: QMenu, text: str, act: Callable[[Workspace], object]) -> QAction:
        self._need_catalogue.append(menu.addAction(text, lambda: self._workspace and act(self._workspace)))
        return self._need_catalogue[-1]
