"""The screens of an open catalogue, and the way between them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QAbstractButton, QScrollArea, QStackedWidget, QWidget

from piebald_app.gui import theme
from piebald_app.gui.places import DOORS, PLACES
from piebald_app.gui.screens.animal import AnimalScreen
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.screens.cameras import CamerasScreen
from piebald_app.gui.screens.identify import IdentifyScreen
from piebald_app.gui.screens.questions import QuestionsScreen
from piebald_app.gui.widgets.basics import boxed, button, row
from piebald_app.gui.widgets.messages import Messages
from piebald_app.gui.widgets.sidebar import Door, Sidebar
from piebald_app.gui.workspace import Workspace

_FIRST = "home"


class _Stack(QStackedWidget):
    """Needs only the room of the screen in front. A window smaller than that scrolls."""

    def minimumSizeHint(self) -> QSize:
        front = self.currentWidget()
        return front.minimumSizeHint() if front else QSize()

    def heightForWidth(self, _width: int) -> int:
        return self.minimumSizeHint().height()  # Qt would ask for the height that it prefers.


class Desk(QWidget):
    """A screen is built when first visited."""

    def __init__(self, workspace: Workspace, messages: Messages) -> None:
        super().__init__()
        self.workspace, self._messages = workspace, messages
        self.place = _FIRST
        self._screens: dict[str, Screen] = {}
        self._last_behind: dict[str, str] = {}
        self._stack = _Stack()
        self.scroll_area = QScrollArea(widgetResizable=True)
        self.scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_area.setWidget(self._stack)
        self.navigation = Sidebar()
        self.navigation.entered.connect(self._enter)
        for number in range(1, 11):
            QShortcut(f"Ctrl+{number % 10}", self).activated.connect(partial(self._go_to_number, number))
        QShortcut("Alt+Home", self).activated.connect(partial(self.go, _FIRST))
        self.setLayout(row(self.navigation, self.scroll_area, spacing=0))
        workspace.state_read.connect(self._show_doors)
        workspace.kind_changed.connect(self._start_again)
        messages.changed.connect(self._show_doors)
        self.go(_FIRST)

    @property
    def current(self) -> Screen:
        screen = self._stack.currentWidget()
        assert isinstance(screen, Screen)
        return screen

    @property
    def offered(self) -> list[str]:
        """The places of this kind of work, from the top."""
        return [name for name, place in PLACES.items() if place.suits(self.workspace.kind)]

    def go(self, place: str) -> Screen:
        self.place = self._last_behind[PLACES[place].door] = place
        self.workspace.runner.bring_to_front(place)
        self._messages.bring_to_front(place)
        self._show_doors()
        return self._raise(place, PLACES[place].screen)

    def show_animal(self, individual_id: int) -> None:
        self.go("gallery")
        screen = self._raise("animal", AnimalScreen)
        assert isinstance(screen, AnimalScreen)
        screen.show_individual(individual_id)

    @property
    def _numbered(self) -> list[str]:
        return [place for place in self.offered if PLACES[place].is_numbered][:10]

    def _behind(self, door: str) -> list[str]:
        listed = {*self.offered, self.place}
        return [name for name, place in PLACES.items() if place.door == door and name in listed]

    def _show_doors(self) -> None:
        doors = {}
        for door, icon in DOORS.items():
            if places := self._behind(door):
                doors[door] = Door(
                    door if len(places) > 1 else PLACES[places[0]].title,
                    "cow" if door == "Animals" and self.workspace.is_herd else icon,
                    "\n".join(map(self._with_key, places)),
                    self.workspace.waiting * ("identify" in places),
                    bool(self._messages.warned.intersection(places) - {self.place}),
                )
        self.navigation.show_doors(doors, PLACES[self.place].door)

    def _with_key(self, place: str) -> str:
        if place == _FIRST:
            return f"{PLACES[place].title} (Alt+Home)"
        numbered = self._numbered
        return PLACES[place].title + (f" (Ctrl+{(numbered.index(place) + 1) % 10})" if place in numbered else "")

    def _enter(self, door: str) -> None:
        """To the screen behind it that has a message waiting, or else to where the person last was."""
        places, last = self._behind(door), self._last_behind.get(door)
        self.go(min(places, key=lambda place: (place not in self._messages.warned, place != last)))

    def _go_to_number(self, number: int) -> None:
        if number <= len(self._numbered):
            self.go(self._numbered[number - 1])

    def _lead_to(self, place: str) -> Screen:
        """A screen that sends the person on sends its jobs' messages along."""
        for job in self.workspace.runner.jobs:
            if job.place == self.place:
                job.place = place
        return self.go(place)

    def _review(self, sighting_id: int) -> None:
        screen = self._lead_to("identify")
        assert isinstance(screen, IdentifyScreen)
        screen.show_sighting(sighting_id)

    def _ask_questions(self, pairs: Sequence[tuple[int, int]]) -> None:
        screen = self._lead_to("questions")
        assert isinstance(screen, QuestionsScreen)
        screen.ask(pairs)

    def _ask_camera(self) -> None:
        screen = self._lead_to("cameras")
        assert isinstance(screen, CamerasScreen)
        screen.ask_camera()

    def _start_again(self) -> None:
        """Screens choose their words when they are built. The old ones stay, hidden, for jobs that report to them."""
        self._screens.clear()
        self.go(self.place if self.place in self.offered else _FIRST)

    def _raise(self, place: str, kind: type[Screen]) -> Screen:
        if place not in self._screens:
            screen = self._screens[place] = kind(self.workspace)
            screen.wants_place.connect(self._lead_to)
            screen.hands_over.connect(lambda other, paths: self._lead_to(other).take(paths))
            screen.wants_sighting.connect(self._review)
            screen.wants_questions.connect(self._ask_questions)
            screen.wants_camera.connect(self._ask_camera)
            screen.wants_animal.connect(self.show_animal)
            if place in PLACES and len(neighbours := self._behind(PLACES[place].door)) > 1:
                screen.set_tabs(self._tabs(neighbours, place))
            self._stack.addWidget(screen)
            if not self.navigation.hasFocus():
                screen.setFocus()
        self._stack.setCurrentWidget(self._screens[place])
        if isinstance(self.focusWidget(), QAbstractButton):  # Qt chose it, and Enter would press it.
            self._screens[place].setFocus()
        self._stack.updateGeometry()
        return self._screens[place]

    def _tabs(self, places: list[str], current: str) -> QWidget:
        tabs = [button(PLACES[place].title, partial(self.go, place), tip=self._with_key(place)) for place in places]
        for place, tab in zip(places, tabs, strict=True):
            tab.setProperty("role", "current tab" if place == current else "tab")
            tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return boxed(row(*tabs, spacing=theme.WIDE), "tabs")
