"""Every animal, with a picture of each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint

from piebald.catalogue import roster
from piebald.catalogue.records import Individual
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.photos.finding import CLIP_SUFFIXES, PHOTO_SUFFIXES
from piebald.wording import count
from piebald.workflows import herd
from piebald_app.gui.dialogs.enrol import EnrolDialog, take_seeds
from piebald_app.gui.dialogs.export import ask_export
from piebald_app.gui.dialogs.fields import EditManyDialog
from piebald_app.gui.dialogs.walk import WalkDialog
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.evidence_comparison import ComparisonBox
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.words import words_for
from piebald_app.gui.workspace import Workspace

_ORDERS: dict[str, tuple[Callable[[Individual], Any], bool]] = {
    "By name": (lambda _each: 0, False),
    "Last seen first": (lambda each: each.last_seen or "", True),
    "Most photos first": (lambda each: each.sightings, True),
    "Fewest seeds first": (lambda each: each.seeds, False),
    "Youngest first": (lambda each: each.born_on or "", True),
}
_STATUSES: dict[str, Callable[[Individual], object]] = {
    "present": lambda each: not each.retired_on,
    "no photos": lambda each: not each.retired_on and not each.sightings,
    "retired": lambda each: each.retired_on,
    "": lambda _each: True,
}


class GalleryScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.animals: list[Individual] = []
        self.tiles = TileView(workspace, 226, name="Animals")
        self.tiles.opened.connect(self.wants_animal)
        self.tiles.chosen.connect(self._enable)
        words = self._words = words_for(workspace.kind)
        self.bar = FilterBar(workspace)
        self.search = self.bar.search
        self.order = choice({name: name for name in _ORDERS}, self.refresh, "Order")
        self.status = choice(
            dict(zip((words.present, "Need photos", words.retired, "All"), _STATUSES, strict=True)),
            self.refresh,
            "Which animals",
        )
        self.book = button("ID book…", lambda: ask_export(self, workspace, "id-book"), "book-open-variant")
        self.enrol = button("Enrol an animal", self._ask_enrol, "plus", primary=True)
        self.open = button(
            "Open", lambda: self.wants_animal.emit(self.tiles.selected_ids()[0]), "card-account-details-outline"
        )
        self.edit = button(
            "Edit…",
            lambda: EditManyDialog(self, workspace, self.tiles.selected_ids()).open(),
            "pencil-outline",
            tip="Give all the selected animals one value. Ctrl+A selects all that are shown",
        )
        self.merge = button("Merge…", self._ask_merge, "call-merge", tip="Select two names that are one animal")
        self.delete = button(
            "Delete",
            lambda: workspace.decide(herd.delete_individuals, self.tiles.selected_ids()),
            "delete-outline",
            tip="Undo brings them back",
        )
        self.count = label(role="quiet")
        body = column(
            self.bar,
            self.tiles,
            row(self.open, self.edit, self.merge, self.delete, None, self.count, self.tiles.size_slider()),
        )
        advice = (
            f"Drop a few photos of one animal here, and type {words.a_name}. You can also drop a folder "
            "with one subfolder per animal, or a spreadsheet of photos or of animals."
        )
        unnamed = button("My photos have no names yet", lambda: self.wants_place.emit("groups"))
        empty = empty_state(
            words.icon,
            "No animals yet",
            advice,
            button("Enrol the first animal", self._ask_enrol, "plus", primary=True),
            unnamed,
        )
        walk = button(
            "From a walk…",
            lambda: WalkDialog(self, workspace).open(),
            "video-outline",
            tip="Enrol a herd from one clip",
        )
        self.build("Animals", [self.status, self.order, self.book, walk, self.enrol], boxed(body), empty)
        workspace.filter_changed.connect(self.refresh)
        workspace.health_changed.connect(self.tiles.redraw)
        self._enable()

    def query(self) -> Callable[[Catalogue], Any]:
        return partial(_matching, self.workspace.filter, self.status.currentData(), self.order.currentData())

    def display(self, found: tuple[list[Individual], int]) -> None:
        animals, total = found
        self.animals = animals
        self.set_empty(not total)
        self.count.setText(
            count(total, "animal") if len(animals) == total else f"{len(animals):,} of {count(total, 'animal')}"
        )
        self.tiles.set_tiles([each.id for each in animals], lambda place: self._tile(animals[place]))

    def take(self, paths: list[Path], where: QPoint | None = None) -> None:
        """Photos dropped on an animal's picture are more seeds of her."""
        under = (
            self.tiles.indexAt(self.tiles.viewport().mapFromGlobal(where)).row()
            if where and self.tiles.isVisible()
            else -1
        )
        take_seeds(
            self,
            self.workspace,
            paths,
            self.animals[under].name if under >= 0 and all(map(_looks_like_photo, paths)) else "",
        )

    def _tile(self, animal: Individual) -> Tile:
        if animal.retired_on:
            return Tile(animal.portrait, animal.name, f"{self._words.retired_on} {animal.retired_on}")
        if not animal.sightings:
            return Tile(None, animal.name, "Needs photos", "caution")
        health = self.workspace.health.get(animal.id)
        detail = count(animal.seeds, "seed") + (
            f" · {health.verdict.lower().removesuffix(' seeds')}" if health and animal.seeds else ""
        )
        detail = " · ".join(filter(None, (animal.other_names, detail)))
        if health and not health.enough:
            return Tile(animal.portrait, animal.name, detail, "caution", "camera-plus-outline")
        return Tile(animal.portrait, animal.name, detail)

    def _enable(self) -> None:
        selected = len(self.tiles.selected_ids())
        self.open.setEnabled(selected == 1)
        self.merge.setEnabled(selected == 2)
        self.edit.setEnabled(selected > 0)
        self.delete.setEnabled(selected > 0)

    def _ask_enrol(self) -> None:
        EnrolDialog(self, self.workspace).open()

    def _ask_merge(self) -> None:
        ids = self.tiles.selected_ids()
        kept = choice({each.name: each.id for each in self.animals if each.id in ids})

        def merge() -> None:
            self.workspace.decide(
                herd.merge, next(each for each in ids if each != kept.currentData()), kept.currentData()
            )

        form = prompts.Form(
            self,
            "Merge two names",
            "Their photos become one animal's. The History screen can undo this at any time.",
            "Merge",
            merge,
            {"": ComparisonBox.of_animals(self.workspace, *ids), "Keep the name": kept},
        )
        form.setMinimumWidth(920)
        kept.setFocus()
        form.open()


def _looks_like_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES | CLIP_SUFFIXES


def _matching(wanted: Filter, status: str, order: str, catalogue: Catalogue) -> tuple[list[Individual], int]:
    everyone = roster.everyone(catalogue)
    passed = filters.individual_ids(catalogue, wanted) if wanted else None
    shown = [each for each in filter(_STATUSES[status], everyone) if passed is None or each.id in passed]
    key, backwards = _ORDERS[order]
    return sorted(shown, key=key, reverse=backwards), len(everyone)
