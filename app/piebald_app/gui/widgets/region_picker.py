"""A camera's picture, on which to drag out the part to look at."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from piebald.cameras.settings import SMALLEST_REGION
from piebald.photos.box import Box
from piebald_app.gui import theme
from piebald_app.gui.widgets.painting import fitted

_WHOLE = QRectF(0, 0, 1, 1)
_STEP = 0.025
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class RegionPicker(QWidget):
    changed = Signal()

    def __init__(self, region: Box | None) -> None:
        super().__init__()
        self.image, self.words = QImage(), ""
        self._part = QRectF(region.x, region.y, region.width, region.height) if region else QRectF(_WHOLE)
        self._anchor = QPointF()
        self.setMinimumSize(560, 315)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The camera's picture")
        self.setToolTip("Drag out the part to look at. Shift and the arrow keys size it, and the arrow keys move it.")

    @property
    def region(self) -> Box | None:
        part = self._part
        shares = (round(each, 3) for each in (part.x(), part.y(), part.width(), part.height()))
        return None if part == _WHOLE else Box(*shares, relative=True)  # type: ignore[misc, arg-type]

    def show_picture(self, image: QImage, words: str = "") -> None:
        """`words` stand in place of a null image."""
        self.image, self.words = image, words
        self.setAccessibleDescription(words)
        self.update()

    def look_everywhere(self) -> None:
        self._choose(_WHOLE)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("stage"))
            if self.image.isNull():
                painter.setPen(theme.colour("on_stage"))
                inner = self.rect().adjusted(theme.SECTION, 0, -theme.SECTION, 0)
                painter.drawText(inner, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.words)
            else:
                self._paint_picture(painter)
            if self.hasFocus():
                painter.setPen(QPen(theme.colour("accent"), 3))
                painter.drawRect(self.rect())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._anchor = self._share(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.image.isNull():
            self._choose(QRectF(self._anchor, self._share(event.position())).normalized())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _ARROWS:
            return super().keyPressEvent(event)
        across, down = (each * _STEP for each in _ARROWS[Qt.Key(event.key())])
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return self._choose(self._part.adjusted(0, 0, across, down))
        return self._choose(self._part.translated(across, down))

    def _paint_picture(self, painter: QPainter) -> None:
        picture, part = fitted(self.image, QRectF(self.rect())), self._part
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(picture, self.image)
        if part != _WHOLE:
            corner = picture.topLeft() + QPointF(part.x() * picture.width(), part.y() * picture.height())
            chosen = QRectF(corner.x(), corner.y(), part.width() * picture.width(), part.height() * picture.height())
            outside, shade = QPainterPath(), theme.colour("stage")
            outside.addRect(picture)
            outside.addRect(chosen)
            shade.setAlphaF(0.65)
            painter.fillPath(outside, shade)
            painter.setPen(QPen(theme.colour("on_stage"), 2))
            painter.drawRect(chosen)

    def _share(self, point: QPointF) -> QPointF:
        picture = fitted(self.image, QRectF(self.rect()))
        inside = point - picture.topLeft()
        return QPointF(inside.x() / max(picture.width(), 1), inside.y() / max(picture.height(), 1))

    def _choose(self, part: QRectF) -> None:
        part = part.intersected(_WHOLE)
        if min(part.width(), part.height()) >= SMALLEST_REGION:
            self._part = part
            self.changed.emit()
            self.update()
