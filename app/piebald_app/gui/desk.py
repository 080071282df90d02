"""The screens of an open catalogue, and the way between them."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QScrollArea, QStackedWidget, QWidget

from piebald.workflows.work_kind import HERD
from piebald_app.gui import theme
from piebald_app.gui.places import PLACES, SECTIONS
from piebald_app.gui.screens.animal import AnimalScreen
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import row
from piebald_app.gui.workspace import Workspace

_PLACE = Qt.ItemDataRole.UserRole
_WIDE, _NARROW = 176, 58
_ROOM_FOR_TITLES = 1040
"""In a narrower window, the sidebar shows only its icons."""


class _Stack(QStackedWidget):
    """Needs only the room of the screen in front. A window smaller than that scrolls."""

    def minimumSizeHint(self) -> QSize:
        front = self.currentWidget()
        return front.minimumSizeHint() if front else QSize()

    def heightForWidth(self, _width: int) -> int:
        return self.minimumSizeHint().height()  # Qt would ask for the height that it prefers.


class Desk(QWidget):
    """A screen is built when first visited."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.place = "gallery"
        self._screens: dict[str, Screen] = {}
        self._stack = _Stack()
        self.scroll_area = QScrollArea(widgetResizable=True)
        self.scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_area.setWidget(self._stack)
        self.navigation = QListWidget()
        self.navigation.setObjectName("navigation")
        self.navigation.setFixedWidth(_WIDE)
        self.navigation.setIconSize(QSize(20, 20))
        self.navigation.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.navigation.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._headings: dict[str, QListWidgetItem] = {}
        self._items: dict[str, QListWidgetItem] = {}
        for section in SECTIONS:
            self._add_section(section)
        for number in range(1, 11):
            QShortcut(f"Ctrl+{number % 10}", self).activated.connect(lambda n=number: self._go_to_number(n))
        self.navigation.currentItemChanged.connect(self._follow_navigation)
        self.navigation.itemClicked.connect(self._follow_navigation)
        self.setLayout(row(self.navigation, self.scroll_area, spacing=0))
        workspace.state_read.connect(self._count_waiting)
        workspace.kind_changed.connect(self._start_again)
        self._is_new = self._is_wide = True
        self.go("gallery")

    @property
    def current(self) -> Screen:
        screen = self._stack.currentWidget()
        assert isinstance(screen, Screen)
        return screen

    @property
    def offered(self) -> list[str]:
        """The places of this kind of work, from the top. Ctrl and a digit go to the first ten."""
        return [place for place in self._items if PLACES[place].suits(self.workspace.kind)]

    def go(self, place: str) -> Screen:
        self.place = place
        self._list_places()
        self.navigation.setCurrentItem(self._items[place])
        return self._raise(place, PLACES[place].screen)

    def show_animal(self, individual_id: int) -> None:
        self.go("gallery")
        screen = self._raise("animal", AnimalScreen)
        assert isinstance(screen, AnimalScreen)
        screen.show_individual(individual_id)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        is_wide = self.width() >= _ROOM_FOR_TITLES
        if is_wide != self._is_wide:
            self._is_wide = is_wide
            self.navigation.setFixedWidth(_WIDE if is_wide else _NARROW)
            policies = Qt.ScrollBarPolicy
            self.navigation.setVerticalScrollBarPolicy(
                policies.ScrollBarAsNeeded if is_wide else policies.ScrollBarAlwaysOff
            )
            self._list_places()
            self._title_places()

    def _title_places(self) -> None:
        waiting = self.workspace.waiting
        for place, item in self._items.items():
            title = PLACES[place].title + (f" ({waiting:,})" if waiting and place == "identify" else "")
            item.setText(title if self._is_wide else "")
            item.setToolTip("" if self._is_wide else title)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, title)

    def _add_section(self, section: str) -> None:
        heading = self._headings[section] = QListWidgetItem(section.upper(), self.navigation)
        heading.setFlags(Qt.ItemFlag.NoItemFlags)
        font = heading.font()
        font.setPixelSize(10)
        font.setBold(True)
        heading.setFont(font)
        heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        for name, place in PLACES.items():
            if place.section == section:
                self._items[name] = QListWidgetItem(theme.icon(place.icon), place.title, self.navigation)
                self._items[name].setData(_PLACE, name)

    def _list_places(self) -> None:
        listed = {*self.offered, self.place}
        for place, item in self._items.items():
            item.setHidden(place not in listed)
        for section, heading in self._headings.items():
            heading.setHidden(not (self._is_wide and any(PLACES[place].section == section for place in listed)))
        self._items["gallery"].setIcon(theme.icon("cow" if self.workspace.kind == HERD else PLACES["gallery"].icon))

    def _go_to_number(self, number: int) -> None:
        if number <= len(self.offered):
            self.go(self.offered[number - 1])

    def _follow_navigation(self, item: QListWidgetItem | None) -> None:
        if place := item and item.data(_PLACE):
            self.go(place)

    def _start_again(self) -> None:
        """Screens choose their words when they are built. The old ones stay, hidden, for jobs that report to them."""
        self._screens.clear()
        self.go(self.place if self.place in self.offered else "gallery")

    def _raise(self, place: str, kind: type[Screen]) -> Screen:
        if place not in self._screens:
            screen = self._screens[place] = kind(self.workspace)
            screen.wants_place.connect(self.go)
            screen.wants_animal.connect(self.show_animal)
            self._stack.addWidget(screen)
        self._stack.setCurrentWidget(self._screens[place])
        self._stack.updateGeometry()
        return self._screens[place]

    def _count_waiting(self) -> None:
        self._title_places()
        if self._is_new and self.workspace.waiting and self.place == "gallery":
            self.go("identify")
        self._is_new = False
