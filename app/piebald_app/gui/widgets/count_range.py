"""The count within its range, over the wider range that the questions began with."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from piebald.workflows.linking import Count
from piebald_app.gui import theme

_BAR_PX, _DOT_PX = 8, 7


class CountRange(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._count: Count | None = None
        self._widest = 0, 0
        self.setFixedSize(180, 3 * _DOT_PX)

    def set_count(self, count: Count) -> None:
        low, high = self._widest
        is_elsewhere = self._count is None or count.low > high or count.high < low
        self._widest = (count.low, count.high) if is_elsewhere else (min(low, count.low), max(high, count.high))
        self._count = count
        said = f"Now {count.low:,} to {count.high:,} animals; it was {self._widest[0]:,} to {self._widest[1]:,}."
        self.setToolTip(f"{said} The true count lies in this range 19 times in 20.")
        self.setAccessibleName(said)
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self._count is None:
            return
        (low, high), middle, room = self._widest, self.height() / 2, self.width() - 2 * _DOT_PX

        def at(animals: float) -> float:
            return _DOT_PX + room * (animals - low + 0.5) / (high - low + 1)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for start, end, colour in ((low, high, "line"), (self._count.low, self._count.high, "accent")):
                painter.setBrush(theme.colour(colour))
                bar = QRectF(at(start - 0.5), middle - _BAR_PX / 2, at(end + 0.5) - at(start - 0.5), _BAR_PX)
                painter.drawRoundedRect(bar, _BAR_PX / 2, _BAR_PX / 2)
            painter.setBrush(theme.colour("text"))
            painter.drawEllipse(QPointF(at(self._count.best), middle), _DOT_PX, _DOT_PX)
