"""Shows a view's chart. It is drawn off the GUI thread; a click on a mark leads to its photos."""

import html
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from piebald.reports.study.drawing import Drawing, Limits, Look, Mark
from piebald.reports.study.view import View
from piebald_app.gui import theme
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import button, column, row
from piebald_app.gui.workspace import Workspace

MAP_SUFFIXES = (".geojson", ".json")
_ZOOM_STEP = 1.5
_DRAG_FROM = 5


class StudyChart(QWidget):
    drawn = Signal()
    mark_clicked = Signal(object)

    def __init__(self, workspace: Workspace, nothing: str = "Nothing to draw") -> None:
        super().__init__()
        self.workspace, self.nothing = workspace, nothing
        self.view: View | None = None
        self.drawing: Drawing | None = None
        self._image = QImage()
        self._limits: Limits | None = None
        self._pressed: QPointF | None = None
        self._shift = QPointF()
        self._is_drawing = self._is_stale = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw)
        self.zoom_in = button("", lambda: self.zoom(_ZOOM_STEP**2), "plus", tip="Zoom in; or turn the wheel, and drag")
        self.whole = button("", self.show_whole, "fit-to-screen-outline", tip="Show it all")
        layout = column(None, row(None, self.whole, self.zoom_in, spacing=4))
        layout.setContentsMargins(6, 6, 6, 6)
        self.setLayout(layout)
        self.setMouseTracking(True)
        self.setMinimumSize(220, 160)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._show(None)

    def set_view(self, view: View | None) -> None:
        if type(view) is not type(self.view) or not (view and view.has_chart):
            self._limits = None
            self._show(None)
        self.view = view
        self.setAccessibleName(view.title if view else "")
        self._soon.start()

    def show_whole(self) -> None:
        self._limits = None
        self._soon.start()

    def zoom(self, by: float, about: QPointF | None = None) -> None:
        if self.drawing and self.drawing.zoomable:
            point = about or QRectF(self.rect()).center()
            self._limits = self.drawing.moved(point.x(), point.y(), by)
            self._soon.start()

    def showEvent(self, _event: QShowEvent) -> None:
        self._soon.start()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._soon.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._soon.start()

    def paintEvent(self, _event: QPaintEvent) -> None:
        card = QPainterPath()
        card.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(card, theme.colour("surface"))
            painter.setClipPath(card)
            painter.drawImage(self._shift, self._image)
            painter.setClipping(False)
            painter.strokePath(card, theme.colour("line"))
            if self.view and not self.view.has_chart:
                painter.setPen(theme.colour("quiet"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.nothing)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.setAccepted(bool(self.drawing and self.drawing.zoomable))
        self.zoom(_ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position() if event.button() == Qt.MouseButton.LeftButton else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and self.drawing and self.drawing.zoomable:
            self._shift = event.position() - self._pressed
            self.update()
            return
        mark = self._mark_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if mark else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(
            event.globalPosition().toPoint(), f"<nobr>{html.escape(mark.title)}</nobr>" if mark else "", self
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed is None:
            return
        shift = event.position() - pressed
        if shift.manhattanLength() < _DRAG_FROM:
            self._shift = QPointF()
            self.update()
            if mark := self._mark_at(pressed):
                self.mark_clicked.emit(mark)
        elif self.drawing and self.drawing.zoomable:
            self._limits = self.drawing.moved(0, 0, shift=(shift.x(), shift.y()))
            self._soon.start()

    def _mark_at(self, point: QPointF) -> Mark | None:
        return self.drawing.mark_at(point.x(), point.y()) if self.drawing else None

    def _draw(self) -> None:
        view, self._is_stale = self.view, self._is_drawing
        if self._is_drawing or not (view and view.has_chart and self.isVisible()):
            return
        tones = ("surface", "text", "quiet", "line", "accent")
        look = replace(
            Look(self.width(), self.height(), self.devicePixelRatioF(), limits=self._limits),
            **{tone: theme.colour(tone).name() for tone in tones},  # type: ignore[arg-type]
        )
        self._is_drawing = True
        self.workspace.runner.run(
            Lane.EVIDENCE,
            lambda _job: painted(view, look),
            lambda done: type(view) is type(self.view) and self.view and self.view.has_chart and self._show(*done),
            ended=self._ended,
            owner=self,
        )

    def _ended(self) -> None:
        self._is_drawing = False
        if self._is_stale:
            self._draw()

    def _show(self, drawing: Drawing | None, image: QImage | None = None) -> None:
        self.drawing, self._image, self._shift = drawing, image or QImage(), QPointF()
        self.zoom_in.setVisible(bool(drawing and drawing.zoomable))
        self.whole.setVisible(bool(drawing and drawing.look.limits))
        self.update()
        if drawing:
            self.drawn.emit()


def painted(view: View, look: Look) -> tuple[Drawing, QImage]:
    drawing = view.draw(look)
    pixels = drawing.pixels()
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888).copy()
    image.setDevicePixelRatio(look.scale)
    return drawing, image
