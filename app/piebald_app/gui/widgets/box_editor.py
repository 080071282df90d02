"""Draw, move and resize boxes on a photo."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from piebald.catalogue.records import Sighting
from piebald.photos.box import Box
from piebald_app.gui.widgets.painting import fitted

_HANDLE = 9


class BoxEditor(QWidget):
    drawn = Signal(object)
    moved = Signal(int, object)
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.sightings: list[Sighting] = []
        self.found: set[int] = set()
        """The sightings whose box Piebald found by itself."""
        self.current = 0
        self._held: Sighting | None = None
        self._anchor: QPointF | None = None
        """The corner that stays put while drawing or resizing."""
        self._pressed = QPointF()
        self._dragged: QRectF | None = None
        self.setMinimumSize(760, 440)
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def picture(self) -> QRectF:
        return fitted(self.image, QRectF(self.rect()))

    def rectangle_of(self, sighting: Sighting) -> QRectF:
        assert sighting.box
        box, scale = sighting.box, self.picture.width() / sighting.photo.width
        return QRectF(box.x * scale, box.y * scale, box.width * scale, box.height * scale).translated(
            self.picture.topLeft()
        )

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#1c2024"))
            if self.image.isNull():
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.picture, self.image)
            for each in self._boxed():
                if self._dragged is None or each is not self._held:
                    self._paint_box(
                        painter,
                        self.rectangle_of(each),
                        " · ".join(filter(None, (each.name, each.side, "found by Piebald" * (each.id in self.found)))),
                        each.id == self.current,
                    )
            if self._dragged is not None:
                self._paint_box(painter, self._dragged, "", True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self._pressed = event.position()
        self._held, self._anchor = None, point
        # The smallest first, so that a box inside another can be reached. Shift always draws a new one.
        for each in (
            []
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            else sorted(self._boxed(), key=lambda each: self.rectangle_of(each).width())
        ):
            rectangle = self.rectangle_of(each)
            corner = next(
                (corner for corner in _corners(rectangle) if (corner - point).manhattanLength() < 2 * _HANDLE), None
            )
            if corner is not None or rectangle.contains(point):
                self._held, self.current = each, each.id
                self._anchor = None if corner is None else rectangle.center() * 2 - corner
                self.chosen.emit()
                break
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._anchor is not None:
            self._dragged = QRectF(self._anchor, event.position()).normalized()
        elif self._held:
            self._dragged = self.rectangle_of(self._held).translated(event.position() - self._pressed)
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        picture, dragged, self._dragged = self.picture, self._dragged, None
        if dragged is None or self.image.isNull() or (event.position() - self._pressed).manhattanLength() < 3:
            return
        kept = dragged.intersected(picture).translated(-picture.topLeft())
        if min(kept.width(), kept.height()) >= 8:
            box = Box(
                kept.x() / picture.width(),
                kept.y() / picture.height(),
                kept.width() / picture.width(),
                kept.height() / picture.height(),
                relative=True,
            )
            if self._held:
                self.moved.emit(self._held.id, box)
            else:
                self.drawn.emit(box)

    def _boxed(self) -> list[Sighting]:
        return [each for each in self.sightings if each.box]

    def _paint_box(self, painter: QPainter, rectangle: QRectF, caption: str, is_current: bool) -> None:
        colour = QColor("#56b4e9" if is_current else "#f0e442")
        painter.setPen(QPen(colour, 2, Qt.PenStyle.SolidLine if is_current else Qt.PenStyle.DashLine))
        painter.drawRect(rectangle)
        for corner in _corners(rectangle) if is_current else ():
            painter.fillRect(QRectF(corner.x() - _HANDLE / 2, corner.y() - _HANDLE / 2, _HANDLE, _HANDLE), colour)
        if caption:
            tag = QRectF(
                rectangle.left() + 6, rectangle.top() + 6, painter.fontMetrics().horizontalAdvance(caption) + 10, 20
            )
            painter.fillRect(tag, colour)
            painter.setPen(QColor("black"))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, caption)


def _corners(rectangle: QRectF) -> list[QPointF]:
    return [rectangle.topLeft(), rectangle.topRight(), rectangle.bottomLeft(), rectangle.bottomRight()]
