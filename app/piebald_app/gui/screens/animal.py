"""One animal's page: her story, her photos, her family and her details."""

import html
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLabel

from piebald.catalogue import animals, fields, names, reading, roster
from piebald.catalogue.fields import Field
from piebald.catalogue.places.sites import Sites, sites_of
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.study.story import Event, story_of
from piebald.wording import count
from piebald.workflows import details, herd
from piebald_app.gui import theme
from piebald_app.gui.dialogs.enrol import EnrolDialog, take_seeds
from piebald_app.gui.dialogs.fields import FieldsDialog
from piebald_app.gui.dialogs.mark_photos import show_mark
from piebald_app.gui.dialogs.photo_actions import PhotoActions
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.animal_form import AnimalForm
from piebald_app.gui.widgets.basics import (
    boxed,
    button,
    column,
    day_field,
    day_of,
    label,
    literal,
    menu_button,
    row,
    set_primary,
)
from piebald_app.gui.widgets.site_map import SiteMap
from piebald_app.gui.widgets.story import StoryTable
from piebald_app.gui.widgets.tiles import Tile, TileView, sighting_tile
from piebald_app.gui.words import words_for
from piebald_app.gui.workspace import Workspace

_STORY_HEIGHT = 200


@dataclass(frozen=True)
class _Page:
    animal: Individual
    sightings: list[Sighting]
    """Those that pass the filter, in date order."""
    covers: set[int]
    story: list[Event]
    sites: Sites
    fields: list[Field]
    own_values: dict[str, str]
    family: dict[str, list[int]]
    names: dict[int, str]
    former_names: list[str]
    disputed: set[int]


class AnimalScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.animal: Individual | None = None
        self.sightings: list[Sighting] = []
        self._id = 0
        self._mapped: object = None
        self._words = words_for(workspace.kind)
        self.tiles = TileView(workspace, 230)
        self.photo_actions = PhotoActions(self.tiles)
        self.story = StoryTable(self._words)
        self.story.selectionModel().currentChanged.connect(self._show_event)
        self.story.activated.connect(self._open_event)
        self.map = SiteMap(workspace)
        self.map.mark_clicked.connect(lambda mark: show_mark(self, workspace, mark))
        self.map.setFixedWidth(280)
        self.summary, self._sides = label(shrink=True), label(role="quiet")
        self.show_all = button("Show all", lambda: workspace.set_filter(Filter()), "filter-off-outline")
        self.verdict, self.advice = label(role="heading"), label(role="quiet", wrap=True)
        self.family = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.family.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.family.linkActivated.connect(lambda link: self.wants_animal.emit(int(link)))
        self.form = AnimalForm()
        self.save = button("Save details", self._save, tip="Enter saves too, and so does leaving this page")
        self.form.edited.connect(lambda: set_primary(self.save, bool(self.form.edits())))
        self.form.entered.connect(self._save)
        self.add_field = button("Your own fields…", lambda: FieldsDialog(self, workspace).open())
        self.formerly = menu_button("", {}, "tag-outline")
        self.formerly.setToolTip("Lists and folders that use a former name still find this animal")
        self.rename = button("Rename…", self._ask_rename, "pencil-outline")
        self.retire = button(self._words.retire, self._ask_retire, "archive-outline", tip="The records stay")
        buttons = row(self.add_field, self.save, stretch=self.save)
        card = boxed(column(self.verdict, self.advice, self.form, buttons, spacing=6, stretch=self.form), "card", 12)
        card.setFixedWidth(310)
        life = boxed(row(self.story, self.map, stretch=self.story))
        life.setMaximumHeight(_STORY_HEIGHT)
        photos = column(
            row(self.summary, self.show_all, stretch=self.summary),
            self.family,
            self.tiles,
            row(*self.photo_actions.buttons, None, self._sides),
            life,
            stretch=self.tiles,
        )
        photos.setStretchFactor(life, 1)
        add = button(
            "Add photos",
            lambda: self.animal and EnrolDialog(self, workspace, self.animal.name).open(),
            "image-plus",
            primary=True,
        )
        back = button("All animals", lambda: self.wants_place.emit("gallery"), "arrow-left")
        self.build("", [back, self.formerly, self.rename, self.retire, add], boxed(row(photos, card)))
        workspace.health_changed.connect(self._show_health)
        workspace.filter_changed.connect(self.refresh)

    def show_individual(self, individual_id: int) -> None:
        self._id = individual_id
        self.workspace.check_seeds_of(individual_id)
        self.refresh()

    def query(self) -> Callable[[Catalogue], Any]:
        return partial(_read, self._id, self.workspace.filter.of_photos)

    def display(self, found: tuple[int, _Page | None]) -> None:
        asked, page = found
        if asked != self._id:
            return
        if page is None:
            self.animal = None
            self.wants_place.emit("gallery")
            return
        animal, shown = self.animal, self.sightings = page.animal, page.sightings
        self.form.show_animal(animal, page.fields, page.own_values, page.names)
        retired = f" ({self._words.retired_on.lower()} {animal.retired_on})" if animal.retired_on else ""
        self.title.setText(animal.name + retired)
        self._show_former_names(page.former_names)
        self.retire.setText("Bring back" if animal.retired_on else self._words.retire)
        self.tiles.set_tiles([each.id for each in shown], lambda place: _tile(shown[place], page))
        self.story.show_story(page.story, page.names)
        if (whereabouts := (animal.id, [(e.at, e.sighting_ids) for e in page.story], page.sites)) != self._mapped:
            self._mapped = whereabouts  # Drawing is slow, and most decisions do not move her.
            self.map.show_animal(animal.id)
        self.summary.setText(_summary(page, self.workspace.filter.of_photos))
        self.show_all.setVisible(len(shown) < animal.sightings)
        self.family.setText(_family_links(page))
        self.family.setVisible(bool(page.family))
        sides = Counter(f"from the {each.side}" if each.side else "with no side set" for each in shown if each.is_seed)
        self._sides.setText(f"Seeds: {', '.join(f'{number} {side}' for side, number in sides.items()) or 'none'}")
        self._show_health()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous() and self.form.edits():
            self._save()

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        if self.animal:
            take_seeds(self, self.workspace, paths, self.animal.name)

    def _show_former_names(self, former: list[str]) -> None:
        self.formerly.setText(literal(f"Formerly {', '.join(former)}"[:40]))
        self.formerly.setVisible(bool(former))
        self.formerly.menu().clear()
        for name in former:
            forget = partial(self.workspace.decide, herd.forget_name, self._id, name)
            self.formerly.menu().addAction(literal(f"Forget the name {name}"), forget)

    def _show_event(self, index: QModelIndex) -> None:
        if index.isValid():
            self.tiles.select(self.story.events[index.row()].sighting_ids)

    def _open_event(self, index: QModelIndex) -> None:
        event = self.story.events[index.row()]
        if event.sighting_ids:
            self.tiles.opened.emit(event.sighting_ids[0])
        elif event.others:
            self.wants_animal.emit(event.others[0])

    def _show_health(self) -> None:
        health = self.workspace.health.get(self._id)
        if self.animal and self.animal.retired_on:
            verdict, advice = self._words.retired, "This animal is no longer suggested for new photos."
        elif self.animal and not self.animal.sightings:
            verdict, advice = "Needs photos", "Drop three to five here, so that Piebald can recognise this animal."
        else:
            verdict, advice = (health.verdict, health.advice) if health else ("Checking the seeds…", "")
        self.verdict.setText(verdict)
        self.advice.setText(advice)

    def _save(self) -> None:
        if not self.animal:
            return
        animal_id, name, edits = self.animal.id, self.animal.name, self.form.edits()

        def done(_result: None) -> None:
            self.form.saved(animal_id, edits)
            self.workspace.said.emit(f"Saved the details of {name}.")
            self.refresh()

        self.workspace.decide(details.set_values, [animal_id], edits, done=done, owner=self)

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
            self._words.retire_title,
            "The records stay, but new photos will no longer be given this name.",
            "Save",
            retire,
            {self._words.retire_day: day},
        ).open()


def _read(animal_id: int, wanted: Filter, catalogue: Catalogue) -> tuple[int, _Page | None]:
    everyone = roster.everyone(catalogue)
    if (animal := next((each for each in everyone if each.id == animal_id), None)) is None:
        return animal_id, None
    sightings, sites = filters.sightings_of(catalogue, wanted, animal_id), sites_of(catalogue)
    sightings.sort(key=lambda each: str(each.photo.taken_at or "~"))
    family = {"Offspring": [young for young, _ in animals.offspring(catalogue, animal_id)]}
    if mother := animal.mother_id:
        siblings = [young for young, _ in animals.offspring(catalogue, mother) if young != animal_id]
        family = {"Mother": [mother], "Siblings": siblings} | family
    return animal_id, _Page(
        animal,
        sightings,
        animals.covers(catalogue, animal_id),
        story_of(catalogue, animal, sightings, sites),
        sites,
        fields.all_fields(catalogue),
        animals.own_values(catalogue, animal_id),
        {kin: ids for kin, ids in family.items() if ids},
        {each.id: each.name for each in everyone},
        names.former_names(catalogue, animal_id),
        reading.disputed_sightings(catalogue),
    )


def _summary(page: _Page, wanted: Filter) -> str:
    shown, total = page.sightings, page.animal.sightings
    if len(shown) < total:
        return f"{len(shown):,} of {count(total, 'photo')} pass the filter: {wanted}"
    sites = {each.site for each in page.story if each.site}
    seen = f"{count(total, 'photo')} from {count(len({each.encounter_id for each in shown}), 'encounter')}"
    return seen + f", at {count(len(sites), 'site')}" * bool(sites) if total else "No photos yet"


def _family_links(page: _Page) -> str:
    colour = theme.colour("accent").name()

    def link(animal_id: int) -> str:
        return f'<a href="{animal_id}" style="color: {colour}">{html.escape(page.names[animal_id])}</a>'

    return " &nbsp;·&nbsp; ".join(f"{kin}: {', '.join(map(link, ids))}" for kin, ids in page.family.items())


def _tile(sighting: Sighting, page: _Page) -> Tile:
    roles = (sighting.side, "seed" if sighting.is_seed else "not a seed", "cover" * (sighting.id in page.covers))
    day = sighting_tile(sighting).detail.split(" · ")[0]
    if sighting.id in page.disputed:
        return Tile(sighting.crop_key, day, "Disputed", "alarm", "flag")
    return Tile(sighting.crop_key, day, " · ".join(filter(None, roles)), "accent" if roles[-1] else "quiet")
