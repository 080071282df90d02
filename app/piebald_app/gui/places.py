"""The sidebar's doors, and the screens behind them, in the order shown. Screens that share a door are its tabs."""

from dataclasses import dataclass

from piebald.workflows.work_kind import BOTH, HERD, WILDLIFE
from piebald_app.gui.screens.accuracy import AccuracyScreen
from piebald_app.gui.screens.audit import AuditScreen
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.screens.blind import BlindScreen
from piebald_app.gui.screens.cameras import CamerasScreen
from piebald_app.gui.screens.gallery import GalleryScreen
from piebald_app.gui.screens.groups import GroupsScreen
from piebald_app.gui.screens.herd_list import HerdListScreen
from piebald_app.gui.screens.history import HistoryScreen
from piebald_app.gui.screens.home import HomeScreen
from piebald_app.gui.screens.identify import IdentifyScreen
from piebald_app.gui.screens.photos import PhotosScreen
from piebald_app.gui.screens.questions import QuestionsScreen
from piebald_app.gui.screens.sites import SitesScreen
from piebald_app.gui.screens.study import StudyScreen
from piebald_app.gui.screens.threshold import ThresholdScreen
from piebald_app.gui.screens.training import TrainingScreen


@dataclass(frozen=True)
class Place:
    door: str
    title: str
    screen: type[Screen]
    only_for: str | None = None
    """A kind of work. The others still reach the screen by a button that leads there."""
    is_numbered: bool = True
    """Whether Ctrl and a digit count it. Screens that come later do not, so that each key keeps its screen."""

    def suits(self, kind: str) -> bool:
        return self.only_for in (None, kind) or kind == BOTH


DOORS = {
    "Home": "home-outline",
    "Animals": "paw",
    "Identify": "image-search-outline",
    "Herd list": "clipboard-check-outline",
    "Groups": "select-group",
    "Photos": "image-multiple-outline",
    "Study": "chart-bell-curve-cumulative",
    "Check": "shield-search",
    "Fine-tune": "tune-variant",
}
"""Each one's icon."""
PLACES = {
    "home": Place("Home", "Home", HomeScreen, is_numbered=False),
    "gallery": Place("Animals", "Animals", GalleryScreen),
    "identify": Place("Identify", "Identify", IdentifyScreen),
    "herd": Place("Herd list", "Roll call", HerdListScreen, HERD),
    "cameras": Place("Herd list", "Cameras", CamerasScreen, HERD, is_numbered=False),
    "groups": Place("Groups", "Groups", GroupsScreen, WILDLIFE),
    "questions": Place("Groups", "Same or different?", QuestionsScreen, WILDLIFE, is_numbered=False),
    "photos": Place("Photos", "Photos", PhotosScreen),
    "study": Place("Study", "Study", StudyScreen, WILDLIFE),
    "sites": Place("Study", "Sites", SitesScreen, WILDLIFE),
    "audit": Place("Check", "Audit", AuditScreen),
    "blind": Place("Check", "Second review", BlindScreen, is_numbered=False),
    "history": Place("Check", "History", HistoryScreen),
    "accuracy": Place("Fine-tune", "Accuracy", AccuracyScreen),
    "threshold": Place("Fine-tune", "Threshold", ThresholdScreen),
    "training": Place("Fine-tune", "Training", TrainingScreen),
}
