"""The screens of an open catalogue, and the way between them."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from piebald_app.gui import theme
from piebald_app.gui.screens.accuracy import AccuracyScreen
from piebald_app.gui.screens.animal import AnimalScreen
from piebald_app.gui.screens.audit import AuditScreen
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.screens.gallery import GalleryScreen
from piebald_app.gui.screens.groups import GroupsScreen
from piebald_app.gui.screens.herd_list import HerdListScreen
from piebald_app.gui.screens.history import HistoryScreen
from piebald_app.gui.screens.identify import IdentifyScreen
from piebald_app.gui.screens.photos import PhotosScreen
from piebald_app.gui.screens.threshold import ThresholdScreen
from piebald_app.gui.screens.training import TrainingScreen
from piebald_app.gui.widgets.basics import row
from piebald_app.gui.workspace import Workspace

PLACES: dict[str, tuple[str, str, type[Screen]]] = {
    "gallery": ("Animals", "cow", GalleryScreen),
    "identify": ("Identify", "image-search-outline", IdentifyScreen),
    "herd": ("Herd list", "clipboard-check-outline", HerdListScreen),
    "photos": ("Photos", "image-multiple-outline", PhotosScreen),
    "groups": ("Groups", "select-group", GroupsScreen),
    "threshold": ("Threshold", "tune-variant", ThresholdScreen),
    "audit": ("Audit", "shield-search", AuditScreen),
    "history": ("History", "history", HistoryScreen),
    "accuracy": ("Accuracy", "chart-line", AccuracyScreen),
    "training": ("Training", "school-outline", TrainingScreen),
}


class Desk(QWidget):
    """A screen is built when first visited."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._screens: dict[str, Screen] = {}
        self._stack = QStackedWidget()
        self.navigation = QListWidget()
        self.navigation.setObjectName("navigation")
        self.navigation.setFixedWidth(168)
        self.navigation.setIconSize(QSize(22, 22))
        self.navigation.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for number, (place, (title, icon, _)) in enumerate(PLACES.items(), 1):
            QListWidgetItem(theme.icon(icon), title, self.navigation)
            QShortcut(f"Ctrl+{number % 10}", self).activated.connect(lambda place=place: self.go(place))
        self.navigation.currentRowChanged.connect(self._follow_navigation)
        self.navigation.clicked.connect(self._follow_navigation)
        self.setLayout(row(self.navigation, self._stack, spacing=0))
        workspace.state_read.connect(self._count_waiting)
        self._is_new = True
        self.go("gallery")

    @property
    def current(self) -> Screen:
        screen = self._stack.currentWidget()
        assert isinstance(screen, Screen)
        return screen

    def go(self, place: str) -> Screen:
        self.navigation.setCurrentRow(list(PLACES).index(place))
        return self._raise(place, PLACES[place][2])

    def show_animal(self, individual_id: int) -> None:
        self.go("gallery")
        screen = self._raise("animal", AnimalScreen)
        assert isinstance(screen, AnimalScreen)
        screen.show_individual(individual_id)

    def _follow_navigation(self) -> None:
        place = list(PLACES)[self.navigation.currentRow()]
        self._raise(place, PLACES[place][2])

    def _raise(self, place: str, kind: type[Screen]) -> Screen:
        if place not in self._screens:
            screen = self._screens[place] = kind(self.workspace)
            screen.wants_place.connect(self.go)
            screen.wants_animal.connect(self.show_animal)
            self._stack.addWidget(screen)
        self._stack.setCurrentWidget(self._screens[place])
        return self._screens[place]

    def _count_waiting(self) -> None:
        waiting = self.workspace.waiting
        self.navigation.item(1).setText(f"Identify ({waiting:,})" if waiting else "Identify")
        if self._is_new and waiting and self.navigation.currentRow() == 0:
            self.go("identify")
        self._is_new = False
