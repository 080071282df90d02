"""Who was seen today, and who has not been seen for a while."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QSpinBox

from piebald.catalogue.store import Catalogue
from piebald.wording import count
from piebald.workflows import herd, watching
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace


class HerdListScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._shown: list[herd.Roll] = []
        self.table = Table({"Animal": 240, "Last seen": 280, "Waiting for your check": 260, "Photos": 80})
        self.table.activated.connect(lambda index: self.wants_animal.emit(self._shown[index.row()].animal.id))
        self.who = choice({"Everyone": "", "Seen today": "today", "Not seen for at least": "missing"}, self.refresh)
        self.days = QSpinBox(minimum=1, maximum=999, value=3, suffix=" days")
        self.days.valueChanged.connect(self.refresh)
        self.summary, self._watched = label(role="heading"), label(role="quiet", shrink=True)
        self.watch = button("", self._toggle_watch, "cctv")
        body = column(row(self.summary, None, self.who, self.days), self.table, self._watched)
        enrol = button("Go to Animals", lambda: self.wants_place.emit("gallery"), primary=True)
        self.build(
            "Herd list",
            [self.watch],
            boxed(body),
            empty_state(
                "clipboard-check-outline",
                "No animals yet",
                "Enrol your animals, and this list shows who has been seen.",
                enrol,
            ),
        )
        workspace.state_read.connect(self._show_watch)
        self._show_watch()

    def query(self) -> Callable[[Catalogue], Any]:
        threshold, days = self.workspace.threshold, max(self.days.value(), 7)
        return lambda catalogue: [
            each for each in herd.roll_call(catalogue, threshold, within_days=days) if not each.animal.retired_on
        ]

    def display(self, rolls: list[herd.Roll]) -> None:
        self.set_empty(not rolls)
        days = self.days.value()
        today = [each for each in rolls if each.seen_within(1)]
        missing = [each for each in rolls if not each.seen_within(days)]
        self.summary.setText(
            f"{len(today)} of {len(rolls)} seen today · {len(missing)} not seen for {count(days, 'day')}"
        )
        self._shown = sorted(
            {"today": today, "missing": missing}.get(self.who.currentData(), rolls),
            key=lambda each: each.seen_within(days),
        )
        rows = [
            (
                each.animal.name,
                _last_seen(each),
                "" if each.days_since_suggested is None else f"Probably seen {_ago(each.days_since_suggested)}",
                str(each.animal.sightings),
            )
            for each in self._shown
        ]
        self.table.set_rows(rows, ["text" if each.seen_within(days) else "caution" for each in self._shown])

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


def _last_seen(roll: herd.Roll) -> str:
    dated, undated = roll.days_unseen, roll.days_since_undated
    if undated is not None and (dated is None or undated < dated):
        return f"Confirmed {_ago(undated)}, in an undated photo"
    return "No dated photo" if dated is None else _ago(dated).capitalize()


def _ago(days: int) -> str:
    return "today" if days <= 0 else "yesterday" if days == 1 else f"{days:,} days ago"
