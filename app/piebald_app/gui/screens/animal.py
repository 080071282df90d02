"""One animal's page."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint

from piebald.catalogue import reading
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.store import Catalogue
from piebald.wording import count
from piebald.workflows import herd
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.enrol import EnrolDialog, take_seeds
from piebald_app.gui.dialogs.photo_actions import PhotoActions
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.animal_form import AnimalForm
from piebald_app.gui.widgets.basics import boxed, button, column, day_field, day_of, label, row
from piebald_app.gui.widgets.charts import Timeline
from piebald_app.gui.widgets.tiles import Tile, TileView, sighting_tile
from piebald_app.gui.workspace import Workspace


class AnimalScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.animal: Individual | None = None
        self.sightings: list[Sighting] = []
        self._id = 0
        self.tiles = TileView(workspace, 200)
        self.photo_actions = PhotoActions(self.tiles)
        self.timeline = Timeline()
        self.timeline.chosen.connect(
            lambda encounter: self.tiles.select([each.id for each in self.sightings if each.encounter_id == encounter])
        )
        self.verdict, self.advice, self._sides = (
            label(role="heading"),
            label(role="quiet", wrap=True),
            label(role="quiet"),
        )
        self.form = AnimalForm()
        self.save = button("Save details", self._save)
        self.rename = button("Rename…", self._ask_rename, "pencil-outline")
        self.retire = button(
            "Retire…", self._ask_retire, "archive-outline", tip="For a sold or dead animal: the records stay"
        )
        details = boxed(
            column(self.verdict, self.advice, self.form, self.save, spacing=6, stretch=self.form), "card", 12
        )
        details.setFixedWidth(290)
        photos = column(self.timeline, self.tiles, row(*self.photo_actions.buttons, None, self._sides))
        add = button(
            "Add photos",
            lambda: self.animal and EnrolDialog(self, workspace, self.animal.name).open(),
            "image-plus",
            primary=True,
        )
        self.build(
            "",
            [
                button("All animals", lambda: self.wants_place.emit("gallery"), "arrow-left"),
                self.rename,
                self.retire,
                add,
            ],
            boxed(row(photos, details)),
        )
        workspace.health_changed.connect(self._show_health)

    def show_individual(self, individual_id: int) -> None:
        self._id = individual_id
        self.workspace.check_seeds_of(individual_id)
        self.refresh()

    def query(self) -> Callable[[Catalogue], Any]:
        wanted = self._id
        return lambda catalogue: (
            wanted,
            reading.individuals(catalogue, wanted),
            reading.sightings_of(catalogue, wanted),
            reading.names_by_id(catalogue),
        )

    def display(self, found: tuple[int, list[Individual], list[Sighting], dict[int, str]]) -> None:
        asked, animals, sightings, names = found
        if asked != self._id:
            return
        if not animals:
            self.wants_place.emit("gallery")
            return
        self.form.show_animal(animals[0], names)
        animal = self.animal = animals[0]
        ordered = self.sightings = sorted(sightings, key=lambda each: (not each.is_seed, each.side or "~"))
        self.title.setText(animal.name + (f" (retired on {animal.retired_on})" if animal.retired_on else ""))
        self.retire.setText("Bring back" if animal.retired_on else "Retire…")
        self.tiles.set_tiles([each.id for each in ordered], lambda place: _tile(ordered[place]))
        self.timeline.encounters = list(
            {each.encounter_id: each.photo.taken_at for each in sightings if each.photo.taken_at}.items()
        )
        self.timeline.title = (
            f"{count(len(sightings), 'photo')} from "
            f"{count(len({each.encounter_id for each in sightings}), 'encounter')}"
        )
        self.timeline.update()
        sides = Counter(each.side or "with no side set" for each in ordered if each.is_seed)
        self._sides.setText(f"Seeds: {', '.join(f'{number} {side}' for side, number in sides.items()) or 'none'}")
        self._show_health()

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        if self.animal:
            take_seeds(self, self.workspace, paths, self.animal.name)

    def _show_health(self) -> None:
        health = self.workspace.health.get(self._id)
        is_retired = self.animal and self.animal.retired_on
        self.verdict.setText("Retired" if is_retired else health.verdict if health else "Checking the seeds…")
        self.advice.setText(
            "This animal is no longer suggested for new photos." if is_retired else health.advice if health else ""
        )

    def _save(self) -> None:
        if not self.animal:
            return
        animal_id, edits = self.animal.id, self.form.edits()

        def done(_result: None) -> None:
            self.form.saved(animal_id, edits)
            self.workspace.said.emit("Saved.")
            self.refresh()

        self.workspace.decide(herd.set_details, animal_id, done=done, owner=self, **edits)

    def _ask_rename(self) -> None:
        if self.animal:
            prompts.ask_text(
                self,
                "Rename",
                "",
                self.animal.name,
                "Rename",
                lambda name: self.workspace.decide(herd.rename, self._id, name),
            )

    def _ask_retire(self) -> None:
        if self.animal and self.animal.retired_on:
            self.workspace.decide(herd.retire, self._id, None)
            return
        day = day_field()

        def retire() -> None:
            self.workspace.decide(herd.retire, self._id, day_of(day))

        prompts.Form(
            self,
            "Retire this animal",
            "The records stay, but new photos will no longer be given this name.",
            "Retire",
            retire,
            {"Sold or died on": day},
        ).open()


def _tile(sighting: Sighting) -> Tile:
    role = " · ".join(filter(None, ("Seed" if sighting.is_seed else "Not a seed", sighting.side)))
    return Tile(sighting.crop_key, role, sighting_tile(sighting).detail.split(" · ")[0])
