"""Set aside every frame in which Piebald saw no animal, after seeing which they are."""

from PySide6.QtWidgets import QWidget

from piebald.catalogue.waiting import empty_frames
from piebald.wording import count
from piebald.workflows import review
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.prompts import Form
from piebald_app.gui.widgets.tiles import TileView, sighting_tiles
from piebald_app.gui.workspace import Workspace


def ask_clear_empty(parent: QWidget, workspace: Workspace) -> None:
    def ask(ids: list[int]) -> None:
        if ids:
            EmptyFramesDialog(parent, workspace, ids).open()
        else:
            workspace.said.emit("None of the waiting photos seems to be empty.")

    workspace.read(empty_frames, ask, owner=parent)


class EmptyFramesDialog(Form):
    def __init__(self, parent: QWidget, workspace: Workspace, sighting_ids: list[int]) -> None:
        self.tiles = TileView(workspace, 150)
        self.tiles.setSelectionMode(TileView.SelectionMode.MultiSelection)
        self.tiles.setMinimumSize(780, 340)
        text = (
            f"Piebald saw no animal in {count(len(sighting_ids), 'photo')}. Click any that does show one, to keep it "
            "in the queue. The others are set aside as unusable; no file is deleted, and one Undo takes it all back."
        )
        super().__init__(parent, "Clear the empty frames", text, "Set aside", self._clear, {"": self.tiles})
        self.workspace = workspace
        self.tiles.chosen.connect(self._count)
        self.tiles.set_lazy(sighting_ids, sighting_tiles)

    @property
    def _empty(self) -> list[int]:
        kept = set(self.tiles.selected_ids())
        return [each for each in self.tiles.ids if each not in kept]

    def _count(self) -> None:
        self.go.setText(f"Set aside {count(len(self._empty), 'photo')}")
        self.go.setEnabled(bool(self._empty))

    def _clear(self) -> None:
        workspace, ids = self.workspace, self._empty
        workspace.work("Clearing", lambda job: review.clear_empty(workspace.catalogue, ids, job), lane=Lane.ERRAND)
