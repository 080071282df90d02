"""Every photo, with search, sort and filters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from piebald.catalogue import doubt, reading
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count, percent
from piebald_app.gui.dialogs.photo_actions import PhotoActions
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.tiles import Tile, TileView, sighting_tiles
from piebald_app.gui.workspace import Workspace

_DISPUTED, _DOUBT = "disputed", "doubt"
_STATUSES = {
    "Any status": "",
    "Confirmed": "confirmed",
    "Seeds": "seed",
    "Not named yet": "pending",
    "Disputed": _DISPUTED,
    "Unusable": "unusable",
}
_ORDERS = {
    "Last added first": "added",
    "Most doubtful first": _DOUBT,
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
        self.bar = FilterBar(workspace)
        self.search = self.bar.search
        self.status, self.order = choice(_STATUSES, self.refresh, "Status"), choice(_ORDERS, self.refresh, "Order")
        self.count = label(role="quiet")
        body = column(
            self.bar, self.tiles, row(*self.photo_actions.buttons, None, self.count, self.tiles.size_slider())
        )
        add = button(
            "Choose photos…",
            lambda: prompts.choose_photos(self, "Photos to identify", self.take),
            "image-plus",
            primary=True,
        )
        self.build(
            "Photos",
            [self.status, self.order],
            boxed(body),
            empty_state(
                "image-multiple-outline", "No photos yet", "Drop photos or folders here to have them identified.", add
            ),
        )
        workspace.filter_changed.connect(self.refresh)

    def query(self) -> Callable[[Catalogue], Any]:
        wanted = self.workspace.filter, self.status.currentData(), self.order.currentData()
        return lambda catalogue: (_ids(catalogue, *wanted), reading.sighting_count(catalogue))

    def display(self, found: tuple[list[int], int]) -> None:
        ids, total = found
        self.set_empty(not total)
        self.count.setText(count(total, "photo") if len(ids) == total else f"{len(ids):,} of {count(total, 'photo')}")
        self.tiles.set_lazy(ids, _tiles_with_doubt if self.order.currentData() == _DOUBT else sighting_tiles)


def _ids(catalogue: Catalogue, wanted: Filter, status: str, order: str) -> list[int]:
    ids = filters.sighting_ids(catalogue, wanted, "" if status == _DISPUTED else status, order)
    if status == _DISPUTED:
        ids = list(filter(reading.disputed_sightings(catalogue).__contains__, ids))
    return doubt.most_doubtful_first(catalogue, ids) if order == _DOUBT else ids


def _tiles_with_doubt(catalogue: Catalogue, ids: Sequence[int]) -> dict[int, Tile]:
    sureness = doubt.sureness(catalogue, ids)
    return {
        each: replace(tile, detail=f"{percent(sureness[each])} sure · {tile.detail}") if each in sureness else tile
        for each, tile in sighting_tiles(catalogue, ids).items()
    }
