"""One calm look, light or dark as the system is. Blue and orange carry meaning, and always beside words."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication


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
    caution: str
    notice: str


LIGHT = Colours(
    "#f3f5f6", "#ffffff", "#1d2529", "#5b686f", "#d6dde0", "#0b6b96", "#0b6b96", "#dcedf5", "#9a5400", "#fdf1d6"
)
DARK = Colours(
    "#1a1f22", "#242b2f", "#e8edef", "#9dabb2", "#3a444a", "#62bbe8", "#176f99", "#254354", "#f0b04a", "#493c1d"
)
_current = [LIGHT]


def colour(name: str) -> QColor:
    return QColor(getattr(_current[0], name))


def icon(name: str, *, on_primary: bool = False) -> QIcon:
    """The grey reads on both light and dark, so icons need no redrawing when the system switches."""
    return qtawesome.icon(f"mdi6.{name}", color="white" if on_primary else "#72858f", color_disabled="#9dabb2")


def app_icon() -> QIcon:
    return QIcon(str(files("piebald_app.resources") / "piebald.svg"))


def follow_system(application: QApplication) -> None:
    application.setStyle("Fusion")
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
    application.setStyleSheet(
        Template((files("piebald_app.resources") / "style.qss").read_text(encoding="utf-8")).substitute(asdict(colours))
    )
