"""Large buttons: a figure that leads to its screen, and the ways to begin."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QLabel, QLayout, QPushButton, QSizePolicy, QWidget

from piebald_app.gui import theme
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import column, label, row


class Card(QPushButton):
    def __init__(self, contents: QLayout, act: Callable[[], object], height: int) -> None:
        super().__init__()
        self._height = height
        self.setObjectName("card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        contents.setContentsMargins(theme.WIDE, theme.GAP, theme.WIDE, theme.GAP)
        self.setLayout(contents)
        self.clicked.connect(lambda: act())

    def sizeHint(self) -> QSize:
        return QSize(0, self._height)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class FigureCard(Card):
    def __init__(self, act: Callable[[], object]) -> None:
        self.value, self.caption = label(role="hero"), label(role="quiet", shrink=True)
        super().__init__(column(self.value, self.caption, spacing=0), act, 84)

    def show_figure(self, value: str, caption: str) -> None:
        self.value.setText(value)
        self.caption.setText(caption)
        self.setAccessibleName(f"{value} {caption}")


class Start(Enum):
    """What a person has: its icon, its name, and what Piebald does with it."""

    HEAP = (
        "image-multiple-outline",
        "A heap of photos",
        "No names yet. Piebald sorts them into animals and counts them.",
    )
    FOLDERS = "folder-multiple-image", "Named folders", "A folder of photos for each animal. Piebald learns them all."
    LIST = "table", "A list", "A spreadsheet of your animals, or of photos and who is in them."
    CAMERA = "cctv", "A camera", "It looks at a lane or a barn. Piebald says who passed, and who did not."


class StartCards(QWidget):
    chosen = Signal(object, list)
    """With the `Start`, and the paths that the person then chose."""

    def __init__(self) -> None:
        super().__init__()
        self.cards = {start: self._card(start) for start in Start}
        self.setLayout(row(*self.cards.values(), spacing=theme.WIDE))
        self.setMaximumWidth(980)

    def sizeHint(self) -> QSize:
        return QSize(self.maximumWidth(), super().sizeHint().height())

    def _card(self, start: Start) -> Card:
        icon, title, advice = start.value
        picture = QLabel()
        picture.setPixmap(theme.icon(icon, tone="primary").pixmap(48, 48))
        texts = picture, label(title, "heading", wrap=True), label(advice, "quiet", wrap=True)
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        made = Card(column(*texts, None), lambda: self._ask(start), 184)
        picture.setContentsMargins(0, theme.WIDE, 0, 0)
        made.setAccessibleName(title)
        made.setAccessibleDescription(advice)
        return made

    def _ask(self, start: Start) -> None:
        def go_on(path: Path) -> None:
            self.chosen.emit(start, [path])

        if start == Start.CAMERA:
            self.chosen.emit(start, [])
        elif start == Start.LIST:
            prompts.choose_table(self, "Your list", go_on)
        else:
            title = "The folder of photos" if start == Start.HEAP else "The folder that holds a folder for each animal"
            prompts.choose_folder(self, title, go_on)
