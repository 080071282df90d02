"""The doors down the window's left side."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from piebald_app.gui import theme
from piebald_app.gui.widgets.painting import paint_mark

_WIDTH, _TALLEST, _ICON = 80, 64, 24
_ROOM_FOR_TITLES = 48
"""A lower door shows only its icon."""
_DOOR = Qt.ItemDataRole.UserRole


@dataclass(frozen=True)
class Door:
    title: str
    icon: str
    tip: str
    waiting: int = 0
    has_warning: bool = False


class Sidebar(QListWidget):
    entered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.doors: dict[str, Door] = {}
        self.setObjectName("navigation")
        self.setAccessibleName("Screens")
        self.setFixedWidth(_WIDTH)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setItemDelegate(_Painter(self))
        self.currentItemChanged.connect(self._enter)
        self.itemClicked.connect(self._enter)

    @property
    def door_height(self) -> int:
        return min((self.height() - theme.GAP) // max(self.count(), 1), _TALLEST)

    def show_doors(self, doors: Mapping[str, Door], current: str) -> None:
        if doors == self.doors and self.currentRow() == list(doors).index(current):
            return
        was_blocked = self.blockSignals(True)
        if list(doors) != list(self.doors):
            self.clear()
            for name in doors:
                QListWidgetItem(self).setData(_DOOR, name)
        self.doors = dict(doors)
        for place, door in enumerate(doors.values()):
            item = self.item(place)
            item.setText(door.title)
            item.setToolTip(door.tip)
            news = [f"{door.waiting:,} waiting"] * bool(door.waiting) + ["has a message"] * door.has_warning
            item.setData(Qt.ItemDataRole.AccessibleTextRole, ", ".join([door.title, *news]))
        self.setCurrentRow(list(doors).index(current))
        self.blockSignals(was_blocked)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.scheduleDelayedItemsLayout()
        super().resizeEvent(event)

    def _enter(self, item: QListWidgetItem | None) -> None:
        if item:
            self.entered.emit(item.data(_DOOR))


class _Painter(QStyledItemDelegate):
    def __init__(self, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._sidebar = sidebar

    def sizeHint(self, _option: QStyleOptionViewItem, _index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_WIDTH - 2, self._sidebar.door_height)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        door, frame = self._sidebar.doors[index.data(_DOOR)], option.rect.adjusted(5, 2, -5, -2)
        is_open, is_titled = (
            bool(option.state & QStyle.StateFlag.State_Selected),
            option.rect.height() >= _ROOM_FOR_TITLES,
        )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_open or option.state & QStyle.StateFlag.State_MouseOver:
            has_focus = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QPen(theme.colour("on_stage"), 2) if has_focus else Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("primary") if is_open else theme.colour("stage").lighter(170))
            painter.drawRoundedRect(frame, theme.RADIUS, theme.RADIUS)
        tone = "on_stage" if is_open else "quiet_on_stage"
        icon = QRect(0, 0, _ICON, _ICON)
        icon.moveCenter(frame.adjusted(0, 0, 0, -16 * is_titled).center())
        theme.paint_icon(painter, icon, door.icon, tone)
        painter.setFont(theme.font("small"))
        if is_titled:
            painter.setPen(theme.colour(tone))
            painter.drawText(
                QRect(frame.left(), icon.bottom() + 2, frame.width(), 16), Qt.AlignmentFlag.AlignCenter, door.title
            )
        if door.waiting:
            text = f"{door.waiting // 1000}k" if door.waiting > 999 else str(door.waiting)
            badge = QRectF(
                icon.right() - 4, icon.top() - 5, max(painter.fontMetrics().horizontalAdvance(text) + 8, 16), 16
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("on_stage"))
            painter.drawRoundedRect(badge, 8, 8)
            painter.setPen(theme.colour("stage"))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
        if door.has_warning:
            paint_mark(painter, QRectF(icon.left() - 14, icon.top() - 5, 16, 16), "exclamation-thick", "caution")
        painter.restore()
