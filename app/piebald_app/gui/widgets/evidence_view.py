"""Two photos side by side, with lines between the spots that they share."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from piebald.matching.terms import LINE_COLOURS
from piebald_app.gui.pictures import Shown
from piebald_app.gui.widgets.tiles import fitted

_BACKDROP = QColor("#1c2024")
_CAPTION = 26
_MOST_LINES = 70
_CELLS = 16
_LOUPE = 132


class EvidenceView(QWidget):
    """Scroll to zoom and drag to pan; the other photo follows to the same spot on the animal."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self.images: list[QImage | None] = [None, None]
        self.captions = ("", "")
        self.zoom = 1.0
        self.hovered: int | None = None
        self.ends = np.zeros((0, 2, 2))
        """(lines, photo, xy), in each photo's pixels."""
        self._pens: list[QColor] = []
        self._centres = [QPointF(), QPointF()]
        self._grabbed: tuple[int, QPointF] | None = None
        self._seed_on_top = False
        self._blink = QTimer(self, interval=550)
        self._blink.timeout.connect(self._flip)
        self.setMouseTracking(True)
        self.setMinimumSize(360, 180)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setToolTip("Scroll to zoom, drag to move, double-click to see all. Point at a line's end to magnify it.")

    @property
    def is_blinking(self) -> bool:
        return self._blink.isActive() and self.shown is not None and self.shown.aligned is not None

    def set_pictures(self, query: QImage | None, seed: QImage | None, shown: Shown | None) -> None:
        self.images, self.shown = [query, seed], shown
        self.reset_zoom()

    def set_lines(self, kinds: Sequence[str], *, outliers: bool) -> int:
        """Returns how many there are; only the strongest are drawn, or they would hide the animal."""
        found = [
            (float(lines.strength[place]), bool(lines.inlier[place]), kind, lines.query_xy[place], lines.seed_xy[place])
            for kind, lines in (self.shown.evidence.lines.items() if self.shown else ())
            if kind in kinds
            for place in np.flatnonzero(lines.inlier | outliers)
        ]
        drawn = []
        for inliers in (False, True):
            # One line for each part of the photo, or the strongest would all crowd onto one marking.
            cell = max(self.shown.query.width(), self.shown.query.height()) / _CELLS if self.shown else 1
            ordered = sorted((line for line in found if line[1] == inliers), key=lambda line: line[0])
            spread = {tuple(line[3] // cell): line for line in ordered}
            drawn += sorted(spread.values(), key=lambda line: line[0])[-_MOST_LINES if inliers else -_MOST_LINES // 3 :]
        self.ends = np.array([line[3:] for line in drawn]).reshape(-1, 2, 2) + 0.5
        self._pens = [
            QColor(*(LINE_COLOURS[kind] if inlier else (204, 121, 167)), int(35 + 150 * strength))
            for strength, inlier, kind, *_ in drawn
        ]
        self.hovered = None
        self.update()
        return len(found)

    def set_blinking(self, on: bool) -> None:
        (self._blink.start if on else self._blink.stop)()
        self.update()

    def reset_zoom(self) -> None:
        self.zoom = 1.0
        self._centres = [QPointF() if image is None else QRectF(image.rect()).center() for image in self.images]
        self.update()

    def on_screen(self) -> np.ndarray:
        """`ends`, in this widget's coordinates."""
        maps = [self._transform(side) for side in (0, 1)]
        return self.ends * np.array([[each.m11()] for each in maps]) + np.array(
            [[each.dx(), each.dy()] for each in maps]
        )

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(_BACKDROP)
            painter.drawRoundedRect(self.rect(), 8, 8)
            if self.is_blinking and self.shown:
                self._paint_photo(
                    painter,
                    0,
                    self.shown.aligned if self._seed_on_top else self.images[0],
                    self.captions[self._seed_on_top],
                )
                return
            for side in (0, 1):
                self._paint_photo(painter, side, self.images[side], self.captions[side])
            self._paint_lines(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        side = self._side_at(event.position())
        spot = self._transform(side).inverted()[0].map(event.position())
        self.zoom = min(self.zoom * 1.25 ** (event.angleDelta().y() / 120), 16)
        if self.zoom <= 1:
            self.reset_zoom()
        else:
            self._hold(side, spot, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        side = self._side_at(event.position())
        self._grabbed = side, self._transform(side).inverted()[0].map(event.position())

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self._grabbed = None

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.reset_zoom()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            self._hold(*self._grabbed, event.position())
            return
        hovered = None
        if len(self.ends) and not self.is_blinking:
            ends, cursor = self.on_screen(), np.array([event.position().x(), event.position().y()])
            along = ends[:, 1] - ends[:, 0]
            share = (((cursor - ends[:, 0]) * along).sum(1) / ((along**2).sum(1) + 1e-9)).clip(0, 1)
            to_line = np.linalg.norm(ends[:, 0] + share[:, None] * along - cursor, axis=1)
            to_end = np.linalg.norm(ends - cursor, axis=2).min(1)
            hovered = (
                int(to_end.argmin()) if to_end.min() < 10 else int(to_line.argmin()) if to_line.min() < 4 else None
            )
        if hovered != self.hovered:
            self.hovered = hovered
            self.update()

    def leaveEvent(self, _event: QEvent) -> None:
        self.hovered = None
        self.update()

    def _flip(self) -> None:
        self._seed_on_top = not self._seed_on_top
        self.update()

    def _side_at(self, point: QPointF) -> int:
        return int(point.x() > self.width() / 2 and not self.is_blinking)

    def _pane(self, side: int) -> QRectF:
        width = self.width() if self.is_blinking else self.width() / 2
        return QRectF(side * width, 0, width, self.height()).adjusted(6, _CAPTION, -6, -6)

    def _transform(self, side: int) -> QTransform:
        image, pane = self.images[side], self._pane(side)
        if image is None or image.isNull():
            return QTransform()
        scale = self.zoom * fitted(image, pane).width() / image.width()
        shift = pane.center() - self._centres[side] * scale
        return QTransform(scale, 0, 0, scale, shift.x(), shift.y())

    def _hold(self, side: int, spot: QPointF, under: QPointF) -> None:
        """Put that spot of the photo under the cursor, and bring the other photo along."""
        centre = self._centres[side] = spot + (self._pane(side).center() - under) / self._transform(side).m11()
        here, there = self.images[side], self.images[1 - side]
        if self.shown and (pose := self.shown.evidence.to_seed) is not None:
            to_seed = QTransform(*pose.T.ravel().tolist())
            self._centres[1 - side] = (to_seed.inverted()[0] if side else to_seed).map(centre)
        elif here is not None and there is not None and not here.isNull():
            self._centres[1 - side] = QPointF(
                centre.x() * there.width() / here.width(), centre.y() * there.height() / here.height()
            )
        self.update()

    def _paint_photo(self, painter: QPainter, side: int, image: QImage | None, caption: str) -> None:
        pane = self._pane(side)
        painter.setPen(QColor("#e8edef"))
        text = painter.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideRight, int(pane.width()))
        painter.drawText(QRectF(pane.left(), 0, pane.width(), _CAPTION), Qt.AlignmentFlag.AlignCenter, text)
        if image is not None:
            painter.save()
            painter.setClipRect(pane)
            painter.setTransform(self._transform(side), True)
            painter.drawImage(0, 0, image)
            painter.restore()

    def _paint_lines(self, painter: QPainter) -> None:
        panes = self._pane(0), self._pane(1)
        lines = [QLineF(*each) for each in self.on_screen().reshape(-1, 4).tolist()]
        for line, colour in zip(lines, self._pens, strict=True):
            if panes[0].contains(line.p1()) and panes[1].contains(line.p2()):
                painter.setPen(QPen(colour, 1))
                painter.drawLine(line)
                painter.setPen(QPen(QColor(colour.rgb()), 4, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
                painter.drawPoints([line.p1(), line.p2()])
        if self.hovered is not None:
            painter.setPen(QPen(QColor("white"), 2))
            painter.drawLine(lines[self.hovered])
            for side in (0, 1):
                self._paint_loupe(painter, side, QPointF(*self.ends[self.hovered, side].tolist()))

    def _paint_loupe(self, painter: QPainter, side: int, spot: QPointF) -> None:
        image = self.images[side]
        assert image is not None
        reach = 0.09 * (image.width() * image.height()) ** 0.5
        is_low = self.on_screen()[self.hovered or 0, 0, 1] > self.height() / 2
        frame = QRectF(
            self.width() / 2 + (4 if side else -_LOUPE - 4),
            _CAPTION + 4 if is_low else self.height() - _LOUPE - 10,
            _LOUPE,
            _LOUPE,
        )
        painter.fillRect(frame, _BACKDROP)
        painter.drawImage(frame, image, QRectF(spot.x() - reach, spot.y() - reach, 2 * reach, 2 * reach))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(frame)
        painter.drawEllipse(frame.center(), 5, 5)
