"""Small builders. Every label is plain text, so a name such as <b>x</b> shows as typed."""

import html
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QDate, QEvent, QSize, Qt
from PySide6.QtGui import QCursor, QDropEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDateEdit,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from piebald_app.gui import theme

L = TypeVar("L", bound=QBoxLayout)
W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | None
"""None is a stretching gap."""


class _Elided(QLabel):
    """One line that ends in … where it is cut off, and is then whole under the pointer."""

    def _shown(self) -> str:
        return self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._shown() == self.text():
            return super().paintEvent(event)
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self._shown())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and not self.toolTip() and self._shown() != self.text():
            QToolTip.showText(QCursor.pos(), f"<p>{html.escape(self.text())}</p>", self)
            return True
        return super().event(event)


def label(text: str = "", role: str = "", *, wrap: bool = False, shrink: bool = False) -> QLabel:
    """With `shrink`, a long text is cut off rather than widening the window."""
    made = (_Elided if shrink and not wrap else QLabel)(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setProperty("role", role)
    if shrink:
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def literal(text: str) -> str:
    """For buttons and menus, where & would underline the next letter."""
    return text.replace("&", "&&")


def button(
    text: str, act: Callable[[], object] | None, icon: str = "", *, primary: bool = False, tip: str = ""
) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setToolTip(tip)
    made.setAccessibleName("" if text else tip)  # Its text is its name, also when that changes.
    if icon:
        made.setIcon(theme.icon(icon, on_primary=primary))
        made.setIconSize(QSize(18, 18))
    if primary:
        made.setProperty("role", "primary")
    if act:
        made.clicked.connect(lambda: act())
    return made


def set_primary(made: QPushButton, is_primary: bool, icon: str = "") -> None:
    """Highlight a button only while it is what Piebald would advise."""
    if (made.property("role") == "primary") != is_primary:
        set_role(made, "primary" if is_primary else "")
        if icon:
            made.setIcon(theme.icon(icon, on_primary=is_primary))


def set_role(widget: QWidget, role: str) -> None:
    """Restyle a label or button that is already on screen."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def menu_button(text: str, actions: Mapping[str, Callable[[], object]], icon: str = "chevron-down") -> QPushButton:
    made = button(text, None, icon)
    menu = QMenu(made)
    for title, act in actions.items():
        menu.addAction(title, act)
    made.setMenu(menu)
    return made


def named(widget: W, name: str) -> W:
    """What a screen reader calls a control that has no text of its own."""
    widget.setAccessibleName(name)
    return widget


def choice(options: Mapping[str, Any], changed: Callable[[], object] | None = None, name: str = "") -> QComboBox:
    """Shown text to value; `currentData()` is the value. In a `Form`, its label is its name."""
    made = named(QComboBox(), name)
    for text, value in options.items():
        made.addItem(text, value)
    if changed:
        made.currentIndexChanged.connect(lambda _index: changed())
    return made


def check_box(text: str, is_on: bool = False, tip: str = "") -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(is_on)
    made.setToolTip(tip)
    return made


def slider(name: str, lowest: int, highest: int) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(lowest, highest)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


def day_field(months_ago: int = 0) -> QDateEdit:
    made = QDateEdit(QDate.currentDate().addMonths(-months_ago))
    made.setCalendarPopup(True)
    made.setDisplayFormat("d MMM yyyy")
    return made


def day_of(field: QDateEdit) -> date:
    return date(field.date().year(), field.date().month(), field.date().day())


def search_box(hint: str, changed: Callable[[], object]) -> QLineEdit:
    made = named(QLineEdit(placeholderText=hint, clearButtonEnabled=True), hint)
    made.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
    made.textChanged.connect(lambda _text: changed())
    return made


def row(*parts: Part, spacing: int = theme.GAP, stretch: Part = None) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, stretch)


def column(*parts: Part, spacing: int = theme.GAP, stretch: Part = None) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, stretch)


def boxed(layout: QLayout, name: str = "", margin: int = 0) -> QFrame:
    frame = QFrame()
    frame.setObjectName(name)
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame


def card(*parts: Part, stretch: Part = None) -> QFrame:
    return boxed(column(*parts, stretch=stretch), "card", theme.WIDE)


def empty_state(icon: str, heading: str, advice: str, *buttons: QPushButton) -> QFrame:
    """What a screen shows when it has nothing: what to do next."""
    picture = QLabel()
    picture.setPixmap(theme.icon(icon).pixmap(72, 72))
    texts = [picture, label(heading, "heading"), label(advice, "quiet", wrap=True)]
    for text in texts:
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    texts[-1].setFixedWidth(min(520, 12 * len(advice)))
    parts = column(None, *texts[:2], row(None, texts[2], None), row(None, *buttons, None), None, spacing=theme.WIDE)
    return boxed(parts, "card", theme.SECTION)


@contextmanager
def focus_kept(holder: QWidget) -> Iterator[None]:
    """Where the focused widget is hidden, Qt hands the keyboard to the next button, which Space would then press."""
    before = holder.window().focusWidget()
    yield
    after = holder.window().focusWidget()
    if after is not before and isinstance(after, QAbstractButton):
        holder.setFocus()


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def _filled(layout: L, parts: tuple[Part, ...], spacing: int, stretch: Part) -> L:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is stretch))
        else:
            layout.addWidget(part, int(part is stretch))
    return layout
