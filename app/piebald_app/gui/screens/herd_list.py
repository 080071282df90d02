"""The roll call: who was seen on each day, who was not, and who still needs photos."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QSpinBox

from piebald.catalogue import arrivals, attendance, reading
from piebald.catalogue.attendance import GUESS, MACHINE
from piebald.catalogue.records import Individual
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.tables.sheets import SUFFIXES
from piebald.wording import count
from piebald.workflows import annotating, roll_words, rolls
from piebald.workflows.rolls import SEEN, STATUSES, Line, Register
from piebald_app.gui.dialogs.enrol import EnrolDialog
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, named, row, set_role
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.register import DAYS, RegisterView, legend
from piebald_app.gui.workspace import Workspace

_WHO = {"Everyone": "", "Seen": "seen", "Not seen for at least": "missing", "Need photos": "no photos"}
_UNDATED = "A clip that waits on Identify has no date, so the animals in it count on no day."


@dataclass(frozen=True)
class _Listing:
    register: Register
    lines: list[Line]
    details: Callable[[Individual], str]
    summary: str
    undated: list[int]
    """Sightings from clips that count on no day."""


class HerdListScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._day: date | None = workspace.filter.until
        """None follows today."""
        self._until = self._day
        self._order: dict[int, int] = {}
        """Kept while the person works down the list, so that a ticked animal stays under the pointer."""
        self._undated: list[int] = []
        self.table = RegisterView(workspace.thumbnails)
        self.table.activated.connect(lambda index: self.wants_animal.emit(self.table.lines[index.row()].animal.id))
        self.table.selectionModel().currentChanged.connect(self._enable)
        QShortcut("Space", self.table, self._tick, context=Qt.ShortcutContext.WidgetShortcut)
        self.bar = FilterBar(workspace)
        self.who = choice(_WHO, self._start_again, name="Who to show")
        self.days = named(QSpinBox(minimum=1, maximum=999, value=1), "Days without being seen")
        self.days.valueChanged.connect(self._start_again)
        self.summary, self.alarm = label(role="heading", shrink=True), label(role="quiet", shrink=True)
        self.earlier = button("", partial(self._step, -1), "chevron-left", tip="The day before")
        self.later = button("", partial(self._step, 1), "chevron-right", tip="The day after")
        self.saw = button("I saw her", self._tick, "check", primary=True, tip="On the chosen day (Space)")
        self.saw.setMinimumWidth(180)  # Room for both of its texts, so that its neighbours stay put.
        self.date_clips = button(
            "Use the file's own time",
            lambda: workspace.decide(annotating.date_by_files, self._undated),
            "calendar-clock",
            tip="When the clip's file was last written. Copying can change that, so check the result",
        )
        self.check = button("Check the pass", self._check, "image-search-outline", tip="See the evidence, on Identify")
        self.add_photos = button("Add photos…", self._ask_photos, "image-plus", tip="Of the selected animal")
        self.import_list = button("Import a list…", self._ask_list, "table-arrow-left", tip="No photos are needed")
        self.sites = button(
            "Sites", lambda: self.wants_place.emit("sites"), "map-marker-outline", tip="Where photos were taken"
        )
        body = column(
            row(self.summary, self.who, self.days, self.earlier, self.later, stretch=self.summary),
            self.alarm,
            self.bar,
            self.table,
            row(self.saw, self.check, self.add_photos, None, legend()),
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
        self.build("Roll call", [self.date_clips, self.sites, self.import_list], boxed(body), empty)
        self.date_clips.hide()
        workspace.filter_changed.connect(self._follow_filter)
        self._enable()

    def query(self) -> Callable[[Catalogue], Any]:
        workspace, who = self.workspace, self.who.currentData()
        return partial(_listing, workspace.threshold, workspace.filter, self._day, who, self.days.value())

    def display(self, found: _Listing) -> None:
        register = found.register
        self.set_empty(not register.lines and self._day is None)
        self.summary.setText(found.summary)
        self._undated = found.undated
        self.date_clips.setVisible(bool(found.undated))
        self._show_cameras(register)
        lines = sorted(found.lines, key=lambda each: self._order.get(each.animal.id, -1))
        self._order = {each.animal.id: place for place, each in enumerate(lines)}
        self.table.show_lines(lines, register.days, found.details)
        self._enable()

    def showEvent(self, event: QShowEvent) -> None:
        self._order = {}
        super().showEvent(event)

    def take(self, paths: list[Path], where: QPoint | None = None) -> None:
        if all(path.suffix.lower() in SUFFIXES for path in paths):
            open_import(self, self.workspace, paths, folder_names=False)
        else:
            super().take(paths, where)

    def _show_cameras(self, register: Register) -> None:
        working = f"{count(len(register.cameras), 'camera is', 'cameras are')} watching."
        none = "A camera over the lane can keep this list up to date: see Cameras, above."
        warnings = [*register.alarms, *[_UNDATED] * bool(self._undated)]
        self.alarm.setText(f"⚠ {' '.join(warnings)}" if warnings else working if register.cameras else none)
        set_role(self.alarm, "alarm" if register.alarms else "caution" if warnings else "quiet")

    def _start_again(self) -> None:
        self._order = {}
        self.refresh()

    def _follow_filter(self) -> None:
        """The filter's dates choose the day. They never hide an animal, least of all one that was absent."""
        if self.workspace.filter.until != self._until:
            self._day = self._until = self.workspace.filter.until
        self._start_again()

    def _step(self, days: int) -> None:
        day = min(self._day or date.max, date.today()) + timedelta(days=days)
        self._day = day if day < date.today() else None
        if self._day is None:
            self.table.setFocus()  # The button is about to be disabled, and Space would be typed into the search.
        self._start_again()

    def _enable(self) -> None:
        mark = self.table.chosen[2] if self.table.chosen else None
        self.saw.setText("Take the tick back" if mark and mark.is_ticked else "I saw her")
        self.saw.setEnabled(mark is not None)
        self.check.setEnabled(bool(mark and mark.sign and mark.sign.by in (MACHINE, GUESS) and mark.sign.sighting_id))
        self.add_photos.setEnabled(mark is not None)
        self.later.setEnabled(self._day is not None and self._day < date.today())
        self.days.setSuffix(" day" if self.days.value() == 1 else " days")
        self.days.setEnabled(self.who.currentData() == "missing")

    def _tick(self) -> None:
        if self.table.chosen:
            line, day, mark = self.table.chosen
            self.workspace.decide(rolls.tick, line.animal.id, day, seen=not mark.is_ticked)

    def _check(self) -> None:
        if self.table.chosen and (sign := self.table.chosen[2].sign) and (shown := sign.sighting_id):
            self.workspace.decide(arrivals.ask_about, shown, done=lambda _: self.wants_sighting.emit(shown), owner=self)

    def _ask_photos(self) -> None:
        if self.table.chosen:
            EnrolDialog(self, self.workspace, self.table.chosen[0].animal.name).open()

    def _ask_list(self) -> None:
        prompts.choose_table(
            self, "Your herd list", lambda path: open_import(self, self.workspace, [path], folder_names=False)
        )


def _listing(threshold: float, wanted: Filter, day: date | None, who: str, days: int, catalogue: Catalogue) -> _Listing:
    day, wanted = min(day or date.max, date.today()), replace(wanted, since=None, until=None)
    register = rolls.register(catalogue, day, days=DAYS, threshold=threshold)
    passed = filters.individual_ids(catalogue, wanted) if wanted else None
    lines = [each for each in register.lines if passed is None or each.animal.id in passed]
    summary, hidden = roll_words.summary(lines, roll_words.on(day)), len(register.lines) - len(lines)
    lately = (day - timedelta(days=days - 1)).isoformat()
    tests: dict[str, Callable[[Line], object]] = {
        "": lambda _line: True,
        "seen": lambda line: line.marks[-1].status == SEEN,
        "missing": lambda line: line.animal.sightings and not (line.last and line.last.at >= lately),
        "no photos": lambda line: not line.animal.sightings,
    }
    shown = sorted(filter(tests[who], lines), key=lambda line: STATUSES.index(line.marks[-1].status))
    details = partial(_details, reading.names_by_id(catalogue), reading.details(catalogue))
    summary += f" · {hidden:,} hidden by the filter" * bool(hidden)
    return _Listing(register, shown, details, summary, attendance.undated_frames(catalogue))


def _details(names: Mapping[int, str], own: Mapping[int, Mapping[str, str]], animal: Individual) -> str:
    born = f"born {animal.born_on}" if animal.born_on else animal.age_class
    facts = (animal.other_names, animal.sex, born, f"dam {names[animal.mother_id]}" if animal.mother_id else "")
    return " · ".join(filter(None, (*facts, *(f"{field}: {value}" for field, value in own.get(animal.id, {}).items()))))
