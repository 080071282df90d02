"""One scale of type, spacing and colour, light or dark as the system is. A colour never carries meaning alone."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap, QPixmapCache
from PySide6.QtWidgets import QApplication

TIGHT, GAP, WIDE, SECTION = 4, 8, 16, 24
"""Spacing: within a control, between controls, around a screen or card, and between its parts."""
RADIUS = 8
TYPE = {"small": 11, "heading": 16, "title": 21, "hero": 34}
"""Pixels, by a label's role. Body text is the system's own."""


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    text: str
    quiet: str
    line: str
    accent: str
    primary: str
    chosen: str
    good: str
    caution: str
    alarm: str
    notice: str
    stage: str = "#1c2024"
    """Behind large photos, and the sidebar: dark in both looks, so that a coat looks the same in both."""
    on_stage: str = "#e8edef"
    quiet_on_stage: str = "#a9b6bd"


LIGHT = Colours(
    window="#f3f5f6",
    surface="#ffffff",
    text="#1d2529",
    quiet="#56636a",
    line="#d6dde0",
    accent="#0b6b96",
    primary="#0b6b96",
    chosen="#dcedf5",
    good="#186c3b",
    caution="#8f4e00",
    alarm="#b3261e",
    notice="#fdf1d6",
)
DARK = Colours(
    window="#22282c",
    surface="#2b3338",
    text="#e8edef",
    quiet="#a9b6bd",
    line="#424d54",
    accent="#6fc3ed",
    primary="#176f99",
    chosen="#254354",
    good="#6fd39a",
    caution="#f0b04a",
    alarm="#ff9b8f",
    notice="#493c1d",
    stage="#14171a",
)
_GREY = "#72858f"
_current = [LIGHT]
_TILES_KEPT_KB = 64 * 1024
"""A screenful of thumbnails at 200% is past Qt's own limit."""
_RESOURCES = Path(str(files("piebald_app.resources")))


def colour(name: str) -> QColor:
    return QColor(getattr(_current[0], name))


def font(role: str = "", *, bold: bool = False) -> QFont:
    """For what is painted by hand. `role` is one of `TYPE`."""
    made = QApplication.font()
    if role:
        made.setPixelSize(TYPE[role])
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return made


def icon(name: str, *, on_primary: bool = False, tone: str = "") -> QIcon:
    """The usual grey reads on both light and dark. One in a `tone` does not, so ask for it each time it is painted."""
    return _icon(name, colour(tone).name() if tone else "white" if on_primary else _GREY)


def paint_icon(painter: QPainter, area: QRect, name: str, tone: str) -> None:
    painter.drawPixmap(area, _pixmap(name, colour(tone).name(), area.width(), painter.device().devicePixelRatioF()))


@cache
def _pixmap(name: str, colour_name: str, size_px: int, ratio: float) -> QPixmap:
    """An icon draws itself from its font each time, in Python."""
    return _icon(name, colour_name).pixmap(QSize(size_px, size_px), ratio)


@cache
def _icon(name: str, colour_name: str) -> QIcon:
    return qtawesome.icon(f"mdi6.{name}", color=colour_name, color_disabled=(_GREY, 90))


def app_icon() -> QIcon:
    return QIcon(str(_RESOURCES / "piebald.svg"))


def follow_system(application: QApplication) -> None:
    application.setStyle("Fusion")
    QPixmapCache.setCacheLimit(_TILES_KEPT_KB)
    hints = application.styleHints()
    hints.colorSchemeChanged.connect(lambda scheme: apply(application, scheme))
    apply(application, hints.colorScheme())


def apply(application: QApplication, scheme: Qt.ColorScheme) -> None:
    colours = _current[0] = DARK if scheme == Qt.ColorScheme.Dark else LIGHT
    palette, role = QPalette(colour("surface"), colour("window")), QPalette.ColorRole
    roles = {
        "surface": (role.Base, role.ToolTipBase),
        "text": (role.Text, role.WindowText, role.ButtonText, role.ToolTipText),
        "quiet": (role.PlaceholderText,),
        "primary": (role.Highlight, role.Accent),
        "accent": (role.Link,),
    }
    for name, targets in roles.items():
        for target in targets:
            palette.setColor(target, colour(name))
    palette.setColor(role.HighlightedText, QColor("white"))
    for target in roles["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, target, colour("quiet"))
    application.setPalette(palette)
    sheet = Template((_RESOURCES / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(colours), radius=RADIUS, resources=_RESOURCES.as_posix(), **TYPE))
