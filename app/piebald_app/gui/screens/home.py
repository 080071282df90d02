"""Where the work stands, and the one next step."""

import html
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QWidget

from piebald.catalogue import reading
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.sources import read_sources
from piebald.exchange.ways import UNNAMED, ways_to_read
from piebald.wording import count
from piebald.workflows import demo, rolls, standing
from piebald.workflows.linking import Outlook
from piebald.workflows.standing import Standing
from piebald_app.gui import theme
from piebald_app.gui.dialogs.enrol import EnrolDialog, take_seeds
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.dialogs.pass_player import open_pass
from piebald_app.gui.dialogs.person import ask_person
from piebald_app.gui.dialogs.walk import WalkDialog
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, column, label, literal, menu_button, row
from piebald_app.gui.widgets.cards import FigureCard, Start, StartCards
from piebald_app.gui.widgets.tiles import Strip, Tile, TileView, sighting_tile
from piebald_app.gui.workspace import Workspace

_FIGURES = 4
_COUNTED_AT_ONCE = 500
"""Sightings. With more, the count of animals follows a moment after the rest."""


class HomeScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.standing: Standing | None = None
        self._outlook: Outlook | None = None
        self._count_soon = QTimer(self, singleShot=True, interval=700)
        self._count_soon.timeout.connect(self._count)
        self.figures = [FigureCard(partial(self._open_figure, place)) for place in range(_FIGURES)]
        self.animals = TileView(workspace, 150, many=False, name="Animals")
        self.animals.setObjectName("bare")
        self.animals.opened.connect(self._open_tile)
        body = column(self._next_step(), row(*self.figures, spacing=theme.WIDE), self.animals, spacing=theme.WIDE)
        self.starts = StartCards()
        self.starts.chosen.connect(self.begin)
        self.person = button("", lambda: ask_person(self, workspace, self._show_person), "account-outline")
        self.person.setToolTip("The name under which your decisions are noted")
        self.enrol = menu_button(
            "Enrol",
            {
                "One animal, from a few photos…": lambda: EnrolDialog(self, workspace).open(),
                "Many, from a folder for each…": partial(self._do, standing.ENROL_MORE),
                "A herd, from a clip of it walking past…": lambda: WalkDialog(self, workspace).open(),
                "A list, without photos…": partial(self._do, standing.IMPORT_LIST),
            },
            "plus",
        )
        self.add = button("Add photos…", partial(self._do, standing.IDENTIFY_MORE), "image-plus")
        self.walk = button("Watch them walk past", self._play_demo, "play", tip="Piebald follows each cow in a clip")
        actions = [self.walk, self.person, self.enrol, self.add]
        self.build(workspace.catalogue.name, actions, boxed(body), self._first_question())
        self.walk.setVisible(workspace.catalogue.folder == demo.demo_folder())
        self.title.setToolTip(f"<p>This catalogue is the folder {html.escape(str(workspace.catalogue.folder))}</p>")
        self._show_person()

    def query(self) -> Callable[[Catalogue], Any]:
        kind, threshold, last = self.workspace.kind, self.workspace.threshold, self._outlook

        def read(catalogue: Catalogue) -> tuple[Standing | None, bool]:
            """Also whether the count is up to date."""
            is_quick = reading.sighting_count(catalogue) <= _COUNTED_AT_ONCE
            outlook = standing.outlook_of(catalogue, kind) if is_quick else last
            return standing.standing(catalogue, kind, threshold, outlook), is_quick

        return read

    def display(self, read: tuple[Standing | None, bool]) -> None:
        found, is_counted = read
        if not is_counted:
            self._count_soon.start()
        self.standing = found
        self.set_empty(found is None)
        self._show_person()
        if found is None:
            return
        step, animals = found.step, found.animals
        self.news.setText(step.news)
        self.advice.setText(step.advice)
        self.next.setText(literal(step.action))
        self.faces.set_tiles(range(len(step.faces)), lambda n: Tile(step.faces[n].crop_key, step.faces[n].name))
        for card, figure in zip(self.figures, found.figures, strict=True):
            card.show_figure(figure.value, figure.caption)
        if animals:
            self.animals.set_tiles([each.id for each in animals], lambda place: _tile(animals[place], found))
        else:
            self.animals.set_tiles([each.id for each in found.unnamed], lambda n: sighting_tile(found.unnamed[n]))

    def begin(self, start: Start, paths: list[Path]) -> None:
        if start == Start.HEAP:
            self.hands_over.emit("groups", paths)
        elif start == Start.CAMERA:
            self.wants_camera.emit()
        else:
            open_import(self, self.workspace, paths, folder_names=True)

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        """Whatever is dropped here goes where it belongs."""
        has_seeds = bool(self.standing and self.standing.has_seeds)

        def place_for(job: Job) -> str:
            source = read_sources(paths)
            job.check()
            ways, names = ways_to_read(source), {entry.identity for entry in source.entries}
            is_unnamed = ways[:1] == [UNNAMED]
            if has_seeds:
                return "identify" if is_unnamed or (ways and len(names) == 1) else ""
            return "groups" if is_unnamed else ""

        def go_on(place: str) -> None:
            if place:
                self.hands_over.emit(place, paths)
            else:
                take_seeds(self, self.workspace, paths)

        self.workspace.runner.run(
            Lane.ERRAND, place_for, go_on, title="Looking at the files", failed=lambda _error: go_on(""), owner=self
        )

    def _count(self) -> None:
        def take(outlook: Outlook | None) -> None:
            if outlook != self._outlook:
                self._outlook = outlook
                self.refresh()

        catalogue, kind = self.workspace.catalogue, self.workspace.kind
        self.workspace.runner.run(Lane.FIT, lambda _job: standing.outlook_of(catalogue, kind), take, owner=self)

    def _next_step(self) -> QWidget:
        self.news, self.advice = label(role="hero", wrap=True), label(wrap=True)
        self.next = button(
            "", lambda: self.standing and self._do(self.standing.step.place), "arrow-right", primary=True
        )
        self.next.setObjectName("large")
        self.next.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.faces = Strip(self.workspace, "Whom the next step is about", across=standing.MOST_FACES)
        self.faces.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.faces.setSelectionMode(Strip.SelectionMode.NoSelection)
        for signal in (self.faces.clicked, self.faces.activated):
            signal.connect(lambda index: self._open_face(index.row()))
        words = column(None, self.news, self.advice, None, row(self.next, None))
        both = row(words, self.faces, spacing=theme.SECTION)
        both.setStretch(0, 2)
        both.setStretch(1, 3)
        made = boxed(both, "hero", theme.SECTION)
        made.setFixedHeight(228)
        return made

    def _first_question(self) -> QWidget:
        where = label(f"This catalogue is the folder {self.workspace.catalogue.folder}", "quiet", wrap=True)
        texts = label("What do you have?", "hero"), label("Choose one, or drop it here.", "quiet"), where
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return boxed(column(None, *texts[:2], row(None, self.starts, None), where, None, spacing=theme.WIDE))

    def _do(self, step: str) -> None:
        if step == standing.IDENTIFY_MORE:
            prompts.choose_photos(self, "Photos to identify", self.take)
        elif step == standing.ENROL_MORE:
            prompts.choose_folder(
                self, "A folder with a folder for each", lambda path: self.begin(Start.FOLDERS, [path])
            )
        elif step == standing.IMPORT_LIST:
            prompts.choose_table(self, "Your herd list", lambda path: self.begin(Start.LIST, [path]))
        else:
            self.wants_place.emit(step)

    def _open_tile(self, tile_id: int) -> None:
        if self.standing and self.standing.animals:
            self.wants_animal.emit(tile_id)
        else:
            self.next.click()

    def _open_figure(self, place: int) -> None:
        if self.standing:
            self._do(self.standing.figures[place].place)

    def _open_face(self, place: int) -> None:
        if self.standing and (individual_id := self.standing.step.faces[place].individual_id):
            self.wants_animal.emit(individual_id)
        else:
            self.next.click()

    def _play_demo(self) -> None:
        def play(sighting_id: int | None) -> None:
            if sighting_id:
                open_pass(self, self.workspace, sighting_id)
            else:
                self.say("The clip of the lane is not in the catalogue yet.")

        self.workspace.read(demo.pass_to_play, play, owner=self)

    def _show_person(self) -> None:
        self.person.setText(literal(self.workspace.catalogue.person[:24]))


def _seen(at: str) -> str:
    day = date.fromisoformat(at[:10])
    recently = {0: "Seen today", 1: "Seen yesterday"}
    return recently.get((date.today() - day).days, f"Seen {day.day} {day:%b %Y}")


def _tile(animal: Individual, found: Standing) -> Tile:
    """A roll call has the last word: her own date counts only confirmed photos, and would seem to contradict it."""
    if not animal.sightings:
        return Tile(None, animal.name, "Needs photos", "caution")
    status = found.statuses.get(animal.id)
    if status == rolls.NOT_SEEN:
        return Tile(animal.portrait, animal.name, "Not seen today", "alarm", "close")
    if status in (rolls.SEEN, rolls.PROBABLY_SEEN):
        return Tile(animal.portrait, animal.name, f"{status.capitalize()} today")
    if status is None and animal.last_seen:
        return Tile(animal.portrait, animal.name, _seen(animal.last_seen))
    return Tile(animal.portrait, animal.name, count(animal.sightings, "photo"))
