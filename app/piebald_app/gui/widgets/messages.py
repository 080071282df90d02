"""Each screen's own messages. Only those of the screen in front are shown."""

from collections import defaultdict

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QPlainTextEdit, QWidget

from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import button, label, row
from piebald_app.gui.widgets.prompts import Form

_LONGEST = 400


class Messages(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._front = ""
        self._said: dict[str, str] = {}
        self._warnings: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.said, self.banner = label(shrink=True), Banner()
        self.banner.dismissed.connect(self.changed)
        layout = row(self.banner, self.said, stretch=self.said)
        layout.setStretchFactor(self.banner, 3)
        self.setLayout(layout)
        self._show()

    @property
    def warned(self) -> set[str]:
        """The screens that have a warning."""
        return {place for place, warnings in self._warnings.items() if warnings}

    def say(self, place: str, message: str) -> None:
        self._said[place] = message
        self._show()

    def warn(self, place: str, message: str) -> None:
        self._warnings[place][message] = None
        self._show()
        self.changed.emit()

    def bring_to_front(self, place: str) -> None:
        if place != self._front:
            self._said.pop(self._front, None)  # It has been read.
            self._front = place
            self._show()

    def forget(self) -> None:
        self._front = ""
        self._said.clear()
        self._warnings.clear()
        self._show()

    def _show(self) -> None:
        said = self._said.get(self._front, "")
        self.said.setText(said)
        self.said.setVisible(bool(said))
        self.banner.show_messages(self._warnings[self._front])


class Banner(QFrame):
    """Warnings. It never takes the keyboard, so a skipped file does not interrupt a review."""

    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.messages: dict[str, None] = {}
        self.setObjectName("banner")
        sign = QLabel()
        sign.setPixmap(theme.icon("alert-outline", tone="caution").pixmap(18, 18))
        self.text, self._more = label(role="small", wrap=True, shrink=True), button("", self._show_all)
        layout = row(sign, self.text, self._more, button("Dismiss", self.dismiss), stretch=self.text)
        layout.setContentsMargins(theme.GAP, 0, theme.TIGHT, 0)
        self.setLayout(layout)

    def show_messages(self, messages: dict[str, None]) -> None:
        self.messages = messages
        self.text.setText(next(reversed(messages), "")[:_LONGEST])
        self._more.setText(f"Show all {len(messages):,}" if len(messages) > 1 else "Read more")
        self.setVisible(bool(messages))
        self._fit()

    def dismiss(self) -> None:
        self.messages.clear()
        self.hide()
        self.dismissed.emit()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        is_cut = self.text.heightForWidth(self.text.width()) > self.height() or len(self.text.text()) == _LONGEST
        self._more.setVisible(is_cut or len(self.messages) > 1)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop if is_cut else Qt.AlignmentFlag.AlignVCenter)

    def _show_all(self) -> None:
        text = QPlainTextEdit("\n\n".join(self.messages), readOnly=True)
        text.setMinimumSize(640, 320)
        Form(self, "Messages", "", "", None, {"": text}).open()
