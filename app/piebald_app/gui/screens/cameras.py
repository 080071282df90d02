"""The cameras, the room that they may take, and the morning message."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from datetime import time as time_of_day
from functools import partial
from typing import Any

from PySide6.QtCore import QTime
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QLineEdit, QStackedWidget, QTimeEdit

from piebald.cameras import messages, settings, status
from piebald.cameras.settings import Camera, Setup
from piebald.cameras.status import Status
from piebald.catalogue import arrivals
from piebald.catalogue.storage.store import Catalogue
from piebald.workflows import morning, roll_words, rolls, watching
from piebald_app.gui import theme
from piebald_app.gui.dialogs.camera_form import CameraForm
from piebald_app.gui.jobs import Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, card, column, empty_state, label, named, row, set_role
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace


@dataclass(frozen=True)
class _Shown:
    status: Status
    camera: Camera | None
    """None if only a command was given its address."""
    tile: Tile
    about: str


@dataclass(frozen=True)
class _Found:
    setup: Setup
    cameras: list[_Shown]
    bytes_used: int
    last_message: tuple[datetime | None, str]


class CamerasScreen(Screen):
    filled_by = ()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._found: _Found | None = None
        self.tiles = TileView(workspace, 380, many=False, name="Cameras")
        self.tiles.opened.connect(lambda _place: self._change())
        self.tiles.chosen.connect(self._enable)
        self.add = button("Add a camera…", self.ask_camera, "cctv", primary=True)
        self.change = button("Change…", self._change, "pencil-outline")
        self.remove = button("Remove", self._remove, "delete-outline")
        self.about = label(role="quiet", shrink=True)
        advice = (
            "Add a camera over the lane, or the folder that one saves into, and the roll call fills itself in. "
            "It is watched while this window is open; the manual says how to go on without it."
        )
        self._upper = QStackedWidget()
        self._upper.addWidget(empty_state("cctv", "No camera yet", advice, button("Add a camera…", self.ask_camera)))
        self._upper.addWidget(boxed(column(self.tiles, row(self.change, self.remove, self.about, stretch=self.about))))
        below = row(self._room_card(), message := self._message_card(), spacing=theme.WIDE, stretch=message)
        self.build("Cameras", [self.add], boxed(column(self._upper, below, stretch=self._upper)))
        self._enable()

    def query(self) -> Callable[[Catalogue], Any]:
        return _read

    def display(self, found: _Found) -> None:
        before, self._found, setup = self._found, found, found.setup
        self.tiles.set_tiles(range(len(found.cameras)), lambda place: found.cameras[place].tile)
        self.tiles.select(self.tiles.selected_ids() or [0])
        self._upper.setCurrentIndex(bool(found.cameras))
        if before is None or before.setup != setup:  # Or a new pass would wipe what is being typed.
            self.allowance.setValue(setup.allowance_gb)
            self.address.setText(setup.message_address)
            self.at.setTime(QTime(setup.message_at.hour, setup.message_at.minute))
        is_full = found.bytes_used > setup.allowance_gb * 1e9
        self.used.setText(f"{found.bytes_used / 1e9:.1f} GB used{': raise it' * is_full}")
        set_role(self.used, "alarm" if is_full else "quiet")
        if before is None or (before.last_message, before.setup) != (found.last_message, setup):
            at, trouble = found.last_message
            first = f"It goes each day at {setup.message_at:%H:%M}, while Piebald is running."
            sent = f"Last sent {roll_words.moment(at.isoformat())}." if at else first
            self._say_of_message(*((trouble, "alarm") if trouble else (sent, "quiet")) if setup.message_address else ())
        self._enable()

    def ask_camera(self) -> None:
        CameraForm(self, self.workspace).open()

    def _room_card(self) -> QFrame:
        self.allowance = named(QDoubleSpinBox(minimum=0.1, maximum=100_000, decimals=1, suffix=" GB"), "Disk allowance")
        self.allowance.editingFinished.connect(lambda: self._keep(allowance_gb=self.allowance.value()))
        self.used = label(role="quiet")
        advice = "When it is full, the oldest passes make room. Those that you confirmed always stay."
        made = card(
            label("Disk space", "heading"),
            label(advice, "quiet", wrap=True),
            row(self.allowance, self.used, None),
            None,
        )
        made.setFixedWidth(330)
        return made

    def _message_card(self) -> QFrame:
        hint = "ntfys://ntfy.sh/TOPIC, tgram://BOT_TOKEN/CHAT_ID or mailtos://USER:PASSWORD@example.com"
        hidden = QLineEdit.EchoMode.PasswordEchoOnEdit
        self.address = named(QLineEdit(placeholderText=hint, echoMode=hidden), "Where the morning message goes")
        self.address.returnPressed.connect(self._keep_message)
        self.at = named(QTimeEdit(), "When the morning message is sent")
        self.at.setDisplayFormat("HH:mm")
        self.test = button("Test", self._test, "send-outline", tip="Send today's message now")
        self.keep = button("Save", self._keep_message)
        self.about_message = label(shrink=True)
        advice = (
            "Who was not seen, who is new, and which camera is silent: to your phone by ntfy or Telegram, or by mail."
        )
        return card(
            label("Morning message", "heading"),
            label(advice, "quiet", wrap=True),
            row(self.address, label("at"), self.at, self.test, self.keep, stretch=self.address),
            self.about_message,
        )

    @property
    def _chosen(self) -> _Shown | None:
        cameras = self._found.cameras if self._found else []
        return next((cameras[place] for place in self.tiles.selected_ids() if place < len(cameras)), None)

    def _enable(self) -> None:
        self.change.setEnabled(bool(self._chosen and self._chosen.camera))
        self.remove.setEnabled(bool(self._chosen))
        self.about.setText(self._chosen.about if self._chosen else "")

    def _change(self) -> None:
        if self._chosen and self._chosen.camera:
            CameraForm(self, self.workspace, self._chosen.camera).open()

    def _remove(self) -> None:
        if self._chosen:
            camera = self._chosen.status
            text = "Its address is forgotten. The passes that it brought stay."
            remove = partial(self.workspace.decide, watching.remove_camera, camera.key)
            prompts.Form(self, f"Remove the camera {camera.name}?", text, "Remove", remove).open()

    def _keep(self, **values: Any) -> None:
        def keep(_job: object) -> None:
            if values.get("message_address"):
                messages.check(values["message_address"])
            settings.save(folder, replace(settings.load(folder), **values))

        folder = self.workspace.catalogue.folder
        if self._found and replace(self._found.setup, **values) != self._found.setup:
            self.workspace.runner.run(Lane.DECIDE, keep, lambda _: self._kept(), failed=self._failed, owner=self)

    def _kept(self) -> None:
        self.say("Saved.")
        self.refresh()

    def _keep_message(self) -> None:
        at = time_of_day(self.at.time().hour(), self.at.time().minute())
        self._keep(message_address=self.address.text().strip(), message_at=at)

    def _test(self) -> None:
        address, catalogue = self.address.text(), self.workspace.catalogue
        is_saved = self._found and self._found.setup.message_address == address.strip()
        sent = "✓ Sent." if is_saved else "✓ Sent. If it has arrived, press Save."
        self._say_of_message("Sending…", "quiet")
        self.workspace.runner.run(
            Lane.CAMERAS,
            lambda _job: morning.send(catalogue, address),
            lambda _none: self._say_of_message(sent, "good"),
            failed=self._failed,
            owner=self,
        )

    def _failed(self, error: Exception) -> None:
        self._say_of_message(f"⚠ {error}", "alarm")

    def _say_of_message(self, text: str = "None is sent until you give an address.", role: str = "quiet") -> None:
        self.about_message.setText(text)
        set_role(self.about_message, role)


def _read(catalogue: Catalogue) -> _Found:
    now, set_up = time.time(), {each.key: each for each in rolls.cameras_of(catalogue)}
    statuses = status.of_all(catalogue.folder, list(set_up.values()), now)
    cameras = [_shown(catalogue, each, set_up.get(each.key), each.fault(now)) for each in statuses]
    used = arrivals.bytes_used(catalogue)
    return _Found(settings.load(catalogue.folder), cameras, used, morning.last_try(catalogue.folder))


def _shown(catalogue: Catalogue, state: Status, camera: Camera | None, fault: str) -> _Shown:
    picture, at = arrivals.newest_from(catalogue, state.key)
    source = camera.shown_source if camera else state.folder or "Its address was given to the watch command"
    about = " · ".join(filter(None, (source, camera.site if camera else "", fault)))
    if fault:
        tile = Tile(picture, state.name, f"Silent: {fault.partition(': ')[2]}", "alarm", "close")
    else:
        last = f"last animal {roll_words.moment(at)}" if at else "no animal yet"
        tile = Tile(picture, state.name, f"Watching · {last}", "good", "check")
    return _Shown(state, camera, tile, about)
