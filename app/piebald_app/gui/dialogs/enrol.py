"""Enrol a cow: drop photos, type the tag, done."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

import piebald
from piebald.catalogue import reading
from piebald.catalogue.decisions.rules import clean_name
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.exchange.source import Source
from piebald.exchange.sources import read_sources
from piebald.photos.entry import Entry, load
from piebald.workflows import advice, herd
from piebald_app.gui.dialogs.import_preview import ImportDialog
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.dialogs.walk import WalkDialog
from piebald_app.gui.jobs import Lane
from piebald_app.gui.pictures import as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, column, dropped_paths, label, literal, named, row
from piebald_app.gui.workspace import Workspace

_PREVIEWS = 24


def take_seeds(parent: QWidget, workspace: Workspace, paths: Sequence[Path], name: str = "") -> None:
    """Photos of one animal open the enrol dialog; a table, or folders of several animals, the import preview; and a
    clip of nobody in particular, the walk.
    """

    def route(source: Source) -> None:
        folders = {entry.identity for entry in source.entries}
        # Photos that lie together get different names only from their keywords.
        named = {(entry.path.parent, entry.identity) for entry in source.entries if entry.identity}
        are_several = len(named) > len({folder for folder, _ in named})
        if not name and len(source.entries) == 1 and source.entries[0].is_whole_clip:
            WalkDialog(parent, workspace, source.entries[0].path).open()
        elif (
            are_several
            or source.kind not in ("photo", "folder", "files")
            or (not name and (len(folders) > 1 or len(source.levels) > 1) and not all(path.is_file() for path in paths))
        ):
            ImportDialog(parent, workspace, paths, folder_names=True).open()
        else:
            EnrolDialog(
                parent, workspace, name or (min(folders) if source.kind == "folder" else ""), source.entries
            ).open()

    def failed(_error: Exception) -> None:
        open_import(parent, workspace, paths, folder_names=True)  # It explains, and can ask about dates and columns.

    workspace.read(lambda _catalogue: read_sources(paths), route, failed=failed, owner=parent)


class EnrolDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, name: str = "", entries: Sequence[Entry] = ()) -> None:
        super().__init__(parent, "Enrol an animal")
        self.workspace = workspace
        self.entries: list[Entry] = []
        self.concerns: list[advice.Concern] = []
        self.name = prompts.name_field(name)
        self.name.setPlaceholderText("Ear tag or name")
        self.name.textEdited.connect(lambda _text: self._show([]))
        self._photos = named(QListWidget(), "Its photos")
        self._photos.setViewMode(QListWidget.ViewMode.IconMode)
        self._photos.setMovement(QListWidget.Movement.Static)
        self._photos.setIconSize(QSize(124, 88))
        self._photos.setGridSize(QSize(140, 118))
        self._photos.setMinimumSize(730, 140)
        self._photos.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.warning = label(role="caution", wrap=True)
        self.go = button("Enrol", self._go, primary=True)
        self.go.setDefault(True)
        self.without = button("Leave those out", self._enrol_the_rest)
        self.instead = button("", lambda: self._enrol(self._known_as(), self.entries))
        hint = label("Drop three to five photos from different days, or a clip from all her sides.", "quiet")
        more = button(
            "Choose photos…", lambda: prompts.choose_photos(self, "Photos of this animal", self.add_paths), "image-plus"
        )
        buttons = row(None, button("Cancel", self.reject), self.instead, self.without, self.go)
        self.fill(
            column(
                label("Enrol an animal", "heading"),
                self.name,
                row(hint, None, more),
                self._photos,
                self.warning,
                buttons,
                spacing=10,
            )
        )
        self.setAcceptDrops(True)
        self.name.setFocus()
        self._add(entries)
        workspace.read(reading.names, lambda names: self.name.completer().model().setStringList(names), owner=self)  # type: ignore[attr-defined]

    def add_paths(self, paths: Sequence[Path]) -> None:
        self.workspace.read(lambda _catalogue: read_sources(paths).entries, self._add, failed=self._refuse, owner=self)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_paths(dropped_paths(event))

    def _add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self.entries.append(entry)
            if len(self.entries) <= _PREVIEWS:
                self._add_preview(entry)
        self._show([])

    def _add_preview(self, entry: Entry) -> None:
        item = QListWidgetItem(entry.path.name, self._photos)
        item.setSizeHint(QSize(136, 114))
        self.workspace.runner.run(
            Lane.PICTURES,
            lambda _job: _preview(entry),
            lambda image: item.setIcon(QIcon(QPixmap.fromImage(image))),
            owner=self,
        )

    def _show(self, concerns: list[advice.Concern]) -> None:
        self.concerns = concerns
        self.warning.setText("\n".join(each.message for each in concerns[:8]))
        self.warning.setVisible(bool(concerns))
        self.without.setVisible(0 < len({each.entry.path for each in concerns if each.entry}) < len(self.entries))
        self.instead.setVisible(bool(self._known_as()))
        self.instead.setText(literal(f"Add to {self._known_as()[:24]} instead"))
        self.go.setText("Enrol anyway" if concerns else "Enrol")
        self.go.setEnabled(True)

    def _refuse(self, error: Exception) -> None:
        self._show([])
        self.warning.setText(str(error))
        self.warning.show()

    def _known_as(self) -> str:
        return next((each.known_as for each in self.concerns if each.known_as), "")

    def _go(self) -> None:
        try:
            name = clean_name(self.name.text())
        except PiebaldError as error:
            self._refuse(error)
            return
        entries, catalogue = list(self.entries), self.workspace.catalogue
        if not entries:
            self.workspace.decide(herd.add_individual, name, unless_known=True)
            self.accept()
        elif self.concerns:
            self._enrol(name, entries)
        else:
            self.go.setEnabled(False)
            self.go.setText("Checking the photos…")
            self.workspace.work(
                "Checking the photos",
                lambda job: advice.check_enrolment(catalogue, name, Source("files", entries), job),
                lambda concerns: self._show(concerns) if concerns else self._enrol(name, entries),
                lane=Lane.ERRAND,
                failed=self._refuse,
                ended=lambda: self.go.isEnabled() or self._show([]),
                owner=self,
            )

    def _enrol_the_rest(self) -> None:
        doubted = {each.entry.path for each in self.concerns if each.entry}
        self._enrol(self.name.text(), [entry for entry in self.entries if entry.path not in doubted])

    def _enrol(self, name: str, entries: list[Entry]) -> None:
        workspace, source = self.workspace, Source("files", list(entries))
        workspace.work(
            "Enrolling",
            lambda job: f"{name}: {piebald.enrol(workspace.catalogue, source, name=name, study=False, progress=job)}",
            workspace.said.emit,
            lane=Lane.ERRAND,
        )
        self.accept()


def _preview(entry: Entry) -> QImage:
    try:
        return as_image(load(entry)[0].crop.reduced(256))
    except UnreadablePhoto:
        return QImage()
