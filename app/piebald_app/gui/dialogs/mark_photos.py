"""The photos behind a mark of a chart, or a row of its table."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from piebald.catalogue import reading
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.reports.study.drawing import Mark
from piebald.wording import count
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.photo_actions import PhotoActions
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, column, label, row
from piebald_app.gui.widgets.tiles import Tile, TileView, sighting_tile
from piebald_app.gui.workspace import Workspace


class MarkPhotos(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, title: str, sighting_ids: Sequence[int]) -> None:
        super().__init__(parent, "Photos")
        self._ids = sighting_ids
        self.heading, self.tiles = label(title, "heading", shrink=True), TileView(workspace, 220)
        self.photo_actions = PhotoActions(self.tiles)
        number = label(count(len(sighting_ids), "photo"), "quiet")
        tools = row(*self.photo_actions.buttons, None, number, button("Close", self.accept, primary=True))
        self.fill(column(self.heading, self.tiles, tools, stretch=self.tiles))
        self.resize(parent.window().size().boundedTo(QSize(960, 600)))
        workspace.changed.connect(self._show)
        self._show()
        self.tiles.select(sighting_ids[:1])

    def _show(self) -> None:
        self.tiles.set_lazy(self._ids, _tiles)


def show_mark(parent: QWidget, workspace: Workspace, mark: Mark) -> None:
    def show(ids: Sequence[int]) -> None:
        (
            CompareDialog(parent, workspace, *ids) if mark.is_pair else MarkPhotos(parent, workspace, mark.title, ids)
        ).open()

    workspace.read(lambda _catalogue: mark.sightings(), show, owner=parent)


def _tiles(catalogue: Catalogue, ids: Sequence[int]) -> dict[int, Tile]:
    def tile(each: Sighting) -> Tile:
        when = each.photo.taken_at
        facts = (f"{when:%d %b %Y %H:%M}".removesuffix(" 00:00") if when else "", each.photo.location, each.side)
        return replace(sighting_tile(each), detail=" · ".join(filter(None, facts)))

    return {each.id: tile(each) for each in reading.sightings(catalogue, ids)}
