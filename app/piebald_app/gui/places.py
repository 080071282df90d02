"""The sidebar: every screen, one line each, in the order shown."""

from dataclasses import dataclass

from piebald.workflows.work_kind import BOTH, HERD, WILDLIFE
from piebald_app.gui.screens.accuracy import AccuracyScreen
from piebald_app.gui.screens.audit import AuditScreen
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.screens.gallery import GalleryScreen
from piebald_app.gui.screens.groups import GroupsScreen
from piebald_app.gui.screens.herd_list import HerdListScreen
from piebald_app.gui.screens.history import HistoryScreen
from piebald_app.gui.screens.identify import IdentifyScreen
from piebald_app.gui.screens.photos import PhotosScreen
from piebald_app.gui.screens.sites import SitesScreen
from piebald_app.gui.screens.study import StudyScreen
from piebald_app.gui.screens.threshold import ThresholdScreen
from piebald_app.gui.screens.training import TrainingScreen

DAILY, RESULTS, CHECK, TUNE = "Daily work", "Results", "Check", "Fine-tune"


@dataclass(frozen=True)
class Place:
    section: str
    title: str
    icon: str
    screen: type[Screen]
    only_for: str | None = None
    """A kind of work. The others still reach the screen by a button that leads there."""

    def suits(self, kind: str) -> bool:
        return self.only_for in (None, kind) or kind == BOTH


PLACES = {
    "gallery": Place(DAILY, "Animals", "paw", GalleryScreen),
    "identify": Place(DAILY, "Identify", "image-search-outline", IdentifyScreen),
    "herd": Place(DAILY, "Herd list", "clipboard-check-outline", HerdListScreen, HERD),
    "groups": Place(DAILY, "Groups", "select-group", GroupsScreen, WILDLIFE),
    "photos": Place(DAILY, "Photos", "image-multiple-outline", PhotosScreen),
    "study": Place(RESULTS, "Study", "chart-bell-curve-cumulative", StudyScreen, WILDLIFE),
    "sites": Place(RESULTS, "Sites", "map-marker-outline", SitesScreen, WILDLIFE),
    "audit": Place(CHECK, "Audit", "shield-search", AuditScreen),
    "history": Place(CHECK, "History", "history", HistoryScreen),
    "accuracy": Place(TUNE, "Accuracy", "chart-line", AccuracyScreen),
    "threshold": Place(TUNE, "Threshold", "tune-variant", ThresholdScreen),
    "training": Place(TUNE, "Training", "school-outline", TrainingScreen),
}
SECTIONS = (DAILY, RESULTS, CHECK, TUNE)
