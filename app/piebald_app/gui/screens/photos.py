"""Every photo, with search, sort and filters."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox

from piebald.catalogue import reading
from piebald.catalogue.store import Catalogue
from piebald.wording import count
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.annotate import SIDE_CHOICES
from piebald_app.gui.dialogs.photo_actions import PhotoActions
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import (
    boxed,
    button,
    choice,
    column,
    day_field,
    day_of,
    empty_state,
    label,
    row,
    search_box,
)
from piebald_app.gui.widgets.tiles import Tile, TileView, sighting_tile
from piebald_app.gui.workspace import Workspace

_STATUSES = {
    "Any status": "",
    "Confirmed": "confirmed",
    "Seeds": "seed",
    "Not named yet": "pending",
    "Unusable": "unusable",
}
_ORDERS = {
    "Last added first": "added",
    "Newest first": "newest",
    "Oldest first": "oldest",
    "By animal": "name",
    "By file": "file",
}


class PhotosScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.tiles = TileView(workspace, 188)
        self.photo_actions = PhotoActions(self.tiles)
        self.search = search_box("Search names, files and places", self.refresh)
        self.status, self.order = choice(_STATUSES, self.refresh), choice(_ORDERS, self.refresh)
        self.side = choice({"Any side": ""} | {text: side for text, side in SIDE_CHOICES.items() if side}, self.refresh)
        self.place = choice({"Any place": ""}, self.refresh)
        self.place.setMaximumWidth(180)
        self.dated = QCheckBox("From")
        self.since, self.until = day_field(months_ago=1), day_field()
        for day in (self.since, self.until):
            day.setEnabled(False)
            day.dateChanged.connect(self.refresh)
            self.dated.toggled.connect(day.setEnabled)
        self.dated.toggled.connect(self.refresh)
        self._count = label(role="quiet")
        filters = row(
            self.search,
            self.status,
            self.side,
            self.place,
            self.dated,
            self.since,
            label("to"),
            self.until,
            stretch=self.search,
        )
        body = column(
            filters, self.tiles, row(*self.photo_actions.buttons, None, self._count, self.tiles.size_slider())
        )
        add = button(
            "Choose photos…",
            lambda: prompts.choose_photos(self, "Photos to identify", self.take),
            "image-plus",
            primary=True,
        )
        self.build(
            "Photos",
            [self.order],
            boxed(body),
            empty_state(
                "image-multiple-outline", "No photos yet", "Drop photos or folders here to have them identified.", add
            ),
        )

    def query(self) -> Callable[[Catalogue], Any]:
        since, until = (day_of(day) if self.dated.isChecked() else None for day in (self.since, self.until))
        wanted = reading.Filter(
            self.search.text(),
            self.status.currentData(),
            self.side.currentData(),
            self.place.currentData(),
            since,
            until,
            self.order.currentData(),
        )
        return lambda catalogue: (
            reading.sighting_ids(catalogue, wanted),
            reading.sighting_count(catalogue),
            reading.locations(catalogue),
        )

    def display(self, found: tuple[list[int], int, list[str]]) -> None:
        ids, total, places = found
        self.set_empty(not total)
        self._count.setText(count(total, "photo") if len(ids) == total else f"{len(ids):,} of {count(total, 'photo')}")
        for place in places:
            if self.place.findData(place) < 0:
                self.place.addItem(place, place)
        self.tiles.set_lazy(ids, _tiles)


def _tiles(catalogue: Catalogue, ids: Sequence[int]) -> dict[int, Tile]:
    return {each.id: sighting_tile(each) for each in reading.sightings(catalogue, ids)}
