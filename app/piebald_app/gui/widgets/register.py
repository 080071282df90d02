"""Animals by days: each with her face, when she was last seen, and a mark for each day."""

import html
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from piebald.catalogue.attendance import MACHINE
from piebald.catalogue.records import Individual
from piebald.workflows import roll_words
from piebald.workflows.rolls import NOT_SEEN, PROBABLY_SEEN, SEEN, UNKNOWN, Line, Mark
from piebald_app.gui import theme
from piebald_app.gui.pictures import Thumbnails
from piebald_app.gui.widgets.basics import label, row
from piebald_app.gui.widgets.painting import paint_thumbnail
from piebald_app.gui.widgets.table import Index

DAYS = 7
_FIRST_DAY = 2
_ROW_PX, _FACE_PX, _DAY_PX, _MARK_PX = 58, 76, 76, 26
_ROOT = QModelIndex()
_LOOKS = {
    SEEN: ("check-circle", "good", "Seen by a person"),
    MACHINE: ("check-circle-outline", "good", "Seen by Piebald"),
    PROBABLY_SEEN: ("help-circle", "caution", "Probably"),
    NOT_SEEN: ("close-circle", "alarm", "Not seen"),
    UNKNOWN: ("minus", "quiet", "Cannot tell"),
}


class _Model(QAbstractTableModel):
    """Worded as rows come into view, since a herd may have thousands."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.lines: Sequence[Line] = ()
        self.days: Sequence[date] = ()
        self.details: Callable[[Individual], str] = lambda _animal: ""

    def rowCount(self, _parent: Index = _ROOT) -> int:
        return len(self.lines)

    def columnCount(self, _parent: Index = _ROOT) -> int:
        return _FIRST_DAY + DAYS

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or not self.days:
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft if section < _FIRST_DAY else Qt.AlignmentFlag.AlignHCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if section < _FIRST_DAY:
            return ("Animal", "Last seen")[section]
        day = self.days[section - _FIRST_DAY]
        return "Today" if day == date.today() else f"{day:%a} {day.day}"

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return ", ".join(self.words(index.row(), index.column()))
        if role == Qt.ItemDataRole.ToolTipRole:
            return f"<p>{'<br>'.join(map(html.escape, filter(None, self.words(index.row(), index.column()))))}</p>"
        return None

    def words(self, place: int, column: int) -> tuple[str, ...]:
        line = self.lines[place]
        if column < _FIRST_DAY:
            return roll_words.last_seen(line) if column else (line.animal.name, self.details(line.animal))
        day = column - _FIRST_DAY
        return roll_words.of_mark(line.marks[day]), roll_words.day_name(self.days[day])


class _Delegate(QStyledItemDelegate):
    def __init__(self, parent: QTableView, model: _Model, thumbnails: Thumbnails) -> None:
        super().__init__(parent)
        self._model, self._thumbnails = model, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area, state = QRect(option.rect), option.state  # type: ignore[attr-defined]
        line, column = self._model.lines[index.row()], index.column()
        painter.save()
        if state & QStyle.StateFlag.State_Selected:
            painter.fillRect(area, theme.colour("chosen"))
        painter.setPen(theme.colour("line"))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        inner = area.adjusted(theme.TIGHT, theme.TIGHT, -theme.TIGHT, -theme.TIGHT)
        if column >= _FIRST_DAY:
            is_last = column == _FIRST_DAY + DAYS - 1
            look = _look_of(line.marks[column - _FIRST_DAY])
            _paint_look(painter, inner, look, _MARK_PX if is_last else 20, is_past=not is_last)
        else:
            if column == 0:
                face = QRectF(inner.x(), inner.y(), _FACE_PX, inner.height())
                paint_thumbnail(painter, self._thumbnails, line.animal.portrait, face)
                inner.setLeft(inner.left() + _FACE_PX + theme.GAP)
            _paint_words(painter, inner, self._model.words(index.row(), column), is_bold=column == 0)
        if state & QStyle.StateFlag.State_HasFocus and column >= _FIRST_DAY:
            painter.setPen(theme.colour("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(inner, theme.TIGHT, theme.TIGHT)
        painter.restore()


class RegisterView(QTableView):
    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self, self._model, thumbnails))
        self.setAccessibleName("Animals by days")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_PX)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultSectionSize(_DAY_PX)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for column in range(_FIRST_DAY):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        thumbnails.arrived.connect(self.viewport().update)

    @property
    def lines(self) -> Sequence[Line]:
        return self._model.lines

    @property
    def chosen(self) -> tuple[Line, date, Mark] | None:
        """On the day of the chosen column, or else the last."""
        index = self.currentIndex()
        if not index.isValid():
            return None
        line, day = self.lines[index.row()], index.column() - _FIRST_DAY if index.column() >= _FIRST_DAY else -1
        return line, self._model.days[day], line.marks[day]

    def words(self, place: int) -> tuple[str, ...]:
        """What a row says of its animal, and of its last day."""
        return *self._model.words(place, 0), *self._model.words(place, 1), self.lines[place].marks[-1].status

    def show_lines(self, lines: Sequence[Line], days: Sequence[date], details: Callable[[Individual], str]) -> None:
        """The chosen animal stays chosen, and the list stays where it was scrolled to."""
        chosen, column, scrolled = self.chosen, self.currentIndex().column(), self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.lines, self._model.days, self._model.details = lines, days, details
        self._model.endResetModel()
        for place, line in enumerate(lines if chosen else ()):
            if chosen and line.animal.id == chosen[0].animal.id:
                self.setCurrentIndex(self._model.index(place, column))
        self.verticalScrollBar().setValue(scrolled)


class _Sample(QWidget):
    def __init__(self, look: str) -> None:
        super().__init__()
        self._look = look
        self.setFixedSize(18, 18)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            _paint_look(painter, self.rect(), self._look, self.width())


def legend() -> QWidget:
    made = QWidget()
    pairs = (row(_Sample(look), label(words, "quiet"), spacing=theme.TIGHT) for look, (*_, words) in _LOOKS.items())
    made.setLayout(row(*pairs, spacing=theme.WIDE))
    return made


def _look_of(mark: Mark) -> str:
    return MACHINE if mark.sign and mark.sign.by == MACHINE else mark.status


def _paint_look(painter: QPainter, area: QRect, look: str, size_px: int, *, is_past: bool = False) -> None:
    middle = QRect(0, 0, size_px, size_px)
    middle.moveCenter(area.center())
    icon, tone = ("close", "quiet") if is_past and look == NOT_SEEN else _LOOKS[look][:2]  # Or all would be red.
    theme.icon(icon, tone=tone).paint(painter, middle)


def _paint_words(painter: QPainter, area: QRect, words: Sequence[str], *, is_bold: bool) -> None:
    shown = list(filter(None, words))
    step = painter.fontMetrics().height() + 2
    top = area.center().y() - step * len(shown) // 2
    for place, text in enumerate(shown):
        painter.setFont(theme.font(bold=is_bold and place == 0))
        painter.setPen(theme.colour("quiet" if place else "text"))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(QRect(area.x(), top + place * step, area.width(), step), Qt.AlignmentFlag.AlignVCenter, text)
