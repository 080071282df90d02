"""Every animal, with a picture of each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint

from piebald.catalogue import reading
from piebald.catalogue.records import Individual
from piebald.catalogue.store import Catalogue
from piebald.photos.finding import CLIP_SUFFIXES, PHOTO_SUFFIXES
from piebald.wording import count
from piebald.workflows import herd
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.enrol import EnrolDialog, take_seeds
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row, search_box
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace

_ORDERS: dict[str, tuple[Callable[[Individual], Any], bool]] = {
    "By name": (lambda _each: 0, False),
    "Last seen first": (lambda each: each.last_seen or "", True),
    "Most photos first": (lambda each: each.sightings, True),
    "Fewest seeds first": (lambda each: each.seeds, False),
}


class GalleryScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.animals: list[Individual] = []
        self.tiles = TileView(workspace, 226)
        self.tiles.opened.connect(self.wants_animal)
        self.tiles.chosen.connect(self._enable)
        self.search = search_box("Search names and notes", self.refresh)
        self.order = choice({name: name for name in _ORDERS}, self.refresh)
        self.status = choice({"In the herd": "present", "Retired": "retired", "All": ""}, self.refresh)
        self.enrol = button("Enrol an animal", self._ask_enrol, "plus", primary=True)
        self.open = button(
            "Open", lambda: self.wants_animal.emit(self.tiles.selected_ids()[0]), "card-account-details-outline"
        )
        self.merge = button("Merge…", self._ask_merge, "call-merge", tip="Select two names that are one animal")
        self.delete = button(
            "Delete",
            lambda: workspace.decide(herd.delete_individuals, self.tiles.selected_ids()),
            "delete-outline",
            tip="Undo brings them back",
        )
        self._count = label(role="quiet")
        body = column(self.tiles, row(self.open, self.merge, self.delete, None, self._count, self.tiles.size_slider()))
        advice = (
            "Drop a few photos of one animal here, and type its ear tag or name. "
            "You can also drop a folder with one subfolder per animal, or a spreadsheet."
        )
        unnamed = button("My photos have no names yet", lambda: self.wants_place.emit("groups"))
        empty = empty_state(
            "cow",
            "No animals yet",
            advice,
            button("Enrol the first animal", self._ask_enrol, "plus", primary=True),
            unnamed,
        )
        self.build("Animals", [self.search, self.status, self.order, self.enrol], boxed(body), empty)
        self.search.setFixedWidth(240)
        workspace.health_changed.connect(self.tiles.redraw)
        self._enable()

    def query(self) -> Callable[[Catalogue], Any]:
        return partial(_matching, self.search.text().casefold(), self.status.currentData(), self.order.currentData())

    def display(self, found: tuple[list[Individual], int]) -> None:
        animals, total = found
        self.animals = animals
        self.set_empty(not total)
        self._count.setText(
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
            return Tile(animal.portrait, animal.name, f"Retired on {animal.retired_on}")
        health = self.workspace.health.get(animal.id)
        detail = count(animal.seeds, "seed") + (
            f" · {health.verdict.lower().removesuffix(' seeds')}" if health and animal.seeds else ""
        )
        return Tile(animal.portrait, animal.name, detail, "caution" if health and not health.enough else "quiet")

    def _enable(self) -> None:
        selected = len(self.tiles.selected_ids())
        self.open.setEnabled(selected == 1)
        self.merge.setEnabled(selected == 2)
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

        prompts.Form(
            self,
            "Merge two names",
            "Their photos become one animal's. The History screen can undo this at any time.",
            "Merge",
            merge,
            {"Keep the name": kept},
        ).open()


def _looks_like_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES | CLIP_SUFFIXES


def _matching(text: str, status: str, order: str, catalogue: Catalogue) -> tuple[list[Individual], int]:
    everyone = reading.individuals(catalogue)
    shown = [
        each
        for each in everyone
        if status in ("", "retired" if each.retired_on else "present")
        and text in f"{each.name} {each.other_names} {each.notes} {each.species}".casefold()
    ]
    key, backwards = _ORDERS[order]
    return sorted(shown, key=key, reverse=backwards), len(everyone)
