"""Who was seen today, who has not been seen for a while, and who still needs photos."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QSpinBox

from piebald.catalogue import filters, reading
from piebald.catalogue.filters import Filter
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.tables.sheets import SUFFIXES
from piebald.wording import count
from piebald.workflows import herd, watching
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.enrol import EnrolDialog
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace

_WHO = {"Everyone": "", "Seen today": "today", "Not seen for at least": "missing", "Need photos": "no photos"}


@dataclass(frozen=True)
class _Rows(Sequence[tuple[str, ...]]):
    """Worded as they come into view, since a herd may have thousands."""

    rolls: list[herd.Roll]
    names: Mapping[int, str]
    own_values: Mapping[int, Mapping[str, str]]

    def __len__(self) -> int:
        return len(self.rolls)

    def __getitem__(self, place: Any) -> Any:
        roll = self.rolls[place]
        return _row(roll, self.names, self.own_values.get(roll.animal.id, {}))


@dataclass(frozen=True)
class _Listing:
    animals: list[Individual]
    rows: _Rows
    tones: list[str]
    summary: str
    is_empty: bool


class HerdListScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._shown: list[Individual] = []
        self.table = Table(
            {"Animal": 160, "Last seen": 260, "Waiting for your check": 190, "Photos": 70, "Details": 200}
        )
        self.table.activated.connect(lambda index: self.wants_animal.emit(self._shown[index.row()].id))
        self.table.selectionModel().currentChanged.connect(self._enable)
        self.bar = FilterBar(workspace)
        self.who = choice(_WHO, self.refresh)
        self.days = QSpinBox(minimum=1, maximum=999, value=3, suffix=" days")
        self.days.valueChanged.connect(self.refresh)
        self.summary, self._watched = label(role="heading", shrink=True), label(role="quiet", shrink=True)
        self.watch = button("", self._toggle_watch, "cctv")
        self.add_photos = button("Add photos…", self._ask_photos, "image-plus", tip="Of the selected animal")
        self.import_list = button("Import a list…", self._ask_list, "table-arrow-left", tip="No photos are needed")
        self.sites = button(
            "Sites", lambda: self.wants_place.emit("sites"), "map-marker-outline", tip="Where photos were taken"
        )
        body = column(
            self.bar,
            row(self.summary, self.who, self.days, stretch=self.summary),
            self.table,
            row(self.add_photos, self._watched, self.sites, stretch=self._watched),
        )
        advice = (
            "Import your herd list: a spreadsheet with a tag for each animal, and perhaps name, sex, birth date "
            "and dam. This screen then shows who needs photos, and who has been seen."
        )
        empty = empty_state(
            "clipboard-check-outline",
            "No animals yet",
            advice,
            button("Import a list…", self._ask_list, primary=True),
            button("Start from photos", lambda: self.wants_place.emit("gallery")),
        )
        self.build("Herd list", [self.import_list, self.watch], boxed(body), empty)
        workspace.state_read.connect(self._show_watch)
        workspace.filter_changed.connect(self.refresh)
        self._show_watch()

    def query(self) -> Callable[[Catalogue], Any]:
        workspace = self.workspace
        return partial(_listing, workspace.threshold, workspace.filter, self.who.currentData(), self.days.value())

    def display(self, found: _Listing) -> None:
        self.set_empty(found.is_empty)
        self._shown = found.animals
        self.summary.setText(found.summary)
        self.table.set_rows(found.rows, found.tones)
        self._enable()

    def take(self, paths: list[Path], where: QPoint | None = None) -> None:
        if all(path.suffix.lower() in SUFFIXES for path in paths):
            open_import(self, self.workspace, paths, folder_names=False)
        else:
            super().take(paths, where)

    def _enable(self) -> None:
        self.add_photos.setEnabled(self.table.current_row is not None)

    def _ask_photos(self) -> None:
        if (place := self.table.current_row) is not None:
            EnrolDialog(self, self.workspace, self._shown[place].name).open()

    def _ask_list(self) -> None:
        kinds = f"Tables ({' '.join(f'*{each}' for each in SUFFIXES)})"
        prompts.choose_file(
            self, "Your herd list", kinds, lambda path: open_import(self, self.workspace, [path], folder_names=False)
        )

    def _show_watch(self) -> None:
        watcher = self.workspace.watcher
        self.watch.setText("Stop watching" if watcher else "Watch a camera's folder…")
        self._watched.setText(
            f"Watching {watcher.folder}: new photos there are identified while this window is open."
            if watcher
            else "If a barn camera saves its photos into a folder, Piebald can watch it and keep this list up to date."
        )

    def _toggle_watch(self) -> None:
        if self.workspace.watcher:
            self.workspace.decide(watching.watch, None)
        else:
            prompts.choose_folder(
                self,
                "The folder that the camera saves into",
                lambda folder: self.workspace.decide(watching.watch, folder),
            )


def _listing(threshold: float, wanted: Filter, who: str, days: int, catalogue: Catalogue) -> _Listing:
    everyone = herd.roll_call(catalogue, threshold, within_days=max(days, 7))
    names = {each.animal.id: each.animal.name for each in everyone}
    present = [each for each in everyone if not each.animal.retired_on]
    passed = filters.individual_ids(catalogue, wanted) if wanted else names
    rolls = [each for each in present if each.animal.id in passed]
    lately = {each.animal.id for each in rolls if each.seen_within(days)}
    groups = {
        "today": [each for each in rolls if each.animal.id in lately and each.seen_within(1)],
        "missing": [each for each in rolls if each.animal.sightings and each.animal.id not in lately],
        "no photos": [each for each in rolls if not each.animal.sightings],
    }
    said = [
        f"{len(groups['today']):,} of {len(rolls):,} seen today",
        f"{len(groups['missing']):,} not seen for {count(days, 'day')}",
    ]
    if waiting := len(groups["no photos"]):
        said.append(f"{waiting:,} need{'s' * (waiting == 1)} photos")
    if hidden := len(present) - len(rolls):
        said.append(f"{hidden:,} hidden by the filter")
    shown = sorted(groups.get(who, rolls), key=lambda each: (each.animal.id in lately, not each.animal.sightings))
    return _Listing(
        [each.animal for each in shown],
        _Rows(shown, names, reading.details(catalogue)),
        ["text" if each.animal.id in lately else "caution" if each.animal.sightings else "quiet" for each in shown],
        " · ".join(said),
        not present,
    )


def _row(roll: herd.Roll, names: Mapping[int, str], own: Mapping[str, str]) -> tuple[str, ...]:
    animal, suggested = roll.animal, roll.days_since_suggested
    born = f"born {animal.born_on}" if animal.born_on else animal.age_class
    facts = (animal.other_names, animal.sex, born, f"dam {names[animal.mother_id]}" if animal.mother_id else "")
    return (
        animal.name,
        _last_seen(roll) if animal.sightings else "Needs photos",
        "" if suggested is None else f"Probably seen {_ago(suggested)}",
        str(animal.sightings),
        " · ".join(filter(None, (*facts, *(f"{field}: {value}" for field, value in own.items())))),
    )


def _last_seen(roll: herd.Roll) -> str:
    dated, undated = roll.days_unseen, roll.days_since_undated
    if undated is not None and (dated is None or undated < dated):
        return f"Confirmed {_ago(undated)}, in an undated photo"
    return "No dated photo" if dated is None else _ago(dated).capitalize()


def _ago(days: int) -> str:
    return "today" if days <= 0 else "yesterday" if days == 1 else f"{days:,} days ago"
