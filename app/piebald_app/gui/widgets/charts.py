"""The window's three small charts."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from piebald_app.gui import theme

Align = Qt.AlignmentFlag


class Chart(QWidget):
    def __init__(self, height: int) -> None:
        super().__init__()
        self.setMinimumHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(48, 32, -48, -30)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.colour("line"))
            painter.setBrush(theme.colour("surface"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            self.draw(painter, self.area)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    @staticmethod
    def write(
        painter: QPainter,
        x: float,
        y: float,
        text: str,
        tone: str = "quiet",
        align: Qt.AlignmentFlag = Align.AlignHCenter,
    ) -> None:
        left = {Align.AlignLeft: x, Align.AlignRight: x - 600}.get(align, x - 300)
        painter.setPen(theme.colour(tone))
        painter.drawText(QRectF(left, y - 10, 600, 20), align | Align.AlignVCenter, text)


class Histograms(Chart):
    """Known animals above the axis and strangers below it, with a line to drag."""

    moved = Signal(float)
    released = Signal(float)

    def __init__(self) -> None:
        super().__init__(220)
        self.known = self.strangers = np.zeros(0)
        self.threshold = 0.5
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        middle = area.center().y()
        known, strangers = (np.histogram(each, 25, (0, 1))[0] for each in (self.known, self.strangers))
        # One linear scale for both halves: each bar's share of its own group.
        top = np.ceil(10 * max(0.1, *(each.max() / max(each.sum(), 1) for each in (known, strangers)))) / 10
        reach = area.height() / 2 - 26
        for step in (-1, -0.5, 0, 0.5, 1):
            y = middle + step * reach
            painter.setPen(theme.colour("line"))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            self.write(painter, area.left() - 8, y, f"{abs(step) * top:.0%}", align=Align.AlignRight)
        for counts, tone, direction, title in (
            (known, "accent", -1, "known animals"),
            (strangers, "caution", 1, "strangers"),
        ):
            for place, photos in enumerate(counts):
                height = direction * max(reach * photos / max(counts.sum(), 1) / top, 1.5 * bool(photos))
                bar = QRectF(
                    area.left() + area.width() * place / 25 + 1, middle, area.width() / 25 - 2, height
                ).normalized()
                painter.fillRect(
                    bar,
                    QBrush(
                        theme.colour(tone), Qt.BrushStyle.SolidPattern if direction < 0 else Qt.BrushStyle.Dense2Pattern
                    ),
                )
                if photos:
                    self.write(painter, bar.center().x(), middle + height + 11 * direction, str(photos))
            self.write(
                painter,
                area.left(),
                middle + direction * (area.height() / 2 + 2),
                f"Share of the {counts.sum():,} photos tried as {title}",
                tone,
                Align.AlignLeft,
            )
        for tick in range(0, 101, 20):
            self.write(painter, area.left() + area.width() * tick / 100, area.bottom() + 19, f"{tick}% sure")
        x = area.left() + area.width() * self.threshold
        painter.setPen(QPen(theme.colour("text"), 2))
        painter.setBrush(theme.colour("surface"))
        painter.drawLine(QPointF(x, area.top() - 6), QPointF(x, area.bottom() + 6))
        painter.drawEllipse(QPointF(x, middle), 8, 8)
        self.write(painter, x - 8, 15, "← given no name", "text", Align.AlignRight)
        self.write(painter, x + 8, 15, "given a name →", "text", Align.AlignLeft)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.moved.emit(self._value_at(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.moved.emit(self._value_at(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.released.emit(self._value_at(event))

    def _value_at(self, event: QMouseEvent) -> float:
        return round(min(max((event.position().x() - self.area.left()) / self.area.width(), 0.01), 0.99), 2)


class Curve(Chart):
    def __init__(self, title: str, tone: str, *, shares: bool) -> None:
        super().__init__(160)
        self.title, self.tone, self.shares = title, tone, shares
        self.points: list[tuple[int, float]] = []
        self.last = 1

    def draw(self, painter: QPainter, area: QRectF) -> None:
        self.write(painter, area.left(), 16, self.title, "text", Align.AlignLeft)
        top = 1.0 if self.shares else max((value for _, value in self.points), default=1) or 1
        for share in (0, 0.5, 1):
            y = area.bottom() - share * area.height()
            self.write(
                painter,
                area.left() - 6,
                y,
                f"{share:.0%}" if self.shares else f"{share * top:.2f}",
                align=Align.AlignRight,
            )
            painter.setPen(theme.colour("line"))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
        self.write(painter, area.left(), area.bottom() + 16, "start")
        self.write(painter, area.right(), area.bottom() + 16, f"round {self.last}")
        painter.setPen(QPen(theme.colour(self.tone), 2))
        painter.drawPolyline(
            [
                QPointF(area.left() + area.width() * x / self.last, area.bottom() - area.height() * y / top)
                for x, y in self.points
            ]
        )
