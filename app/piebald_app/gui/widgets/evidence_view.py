"""Two photos, side by side with their matches or laid over each other."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from piebald.matching.terms import LINE_COLOURS
from piebald.reports import evidence_style as style
from piebald_app.gui import theme
from piebald_app.gui.pictures import Shown
from piebald_app.gui.widgets.painting import fitted

if TYPE_CHECKING:
    from piebald.matching.evidence.matches import Lines

_CAPTION = 26
_LOUPE = 132
_SPOT_ZOOM = 4
_CROWD = 80
_UNDER_THE_POINTER = 44
"""Screen pixels, within which matches show while they are not all drawn."""
_RING = 0.72 * style.SPOT_REACH


class Mode(Enum):
    MATCHES = auto()
    SHADED = auto()
    WIPE = auto()
    BLINK = auto()


class EvidenceView(QWidget):
    """Scroll to zoom and drag to pan; the other photo follows to the same spot on the animal.

    A few rings stand around the most telling spots, and leave the markings themselves bare.
    """

    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self.images: list[QImage | None] = [None, None]
        self.details: list[QImage | None] = [None, None]
        """The same pictures from the originals, once a person has zoomed in."""
        self.captions = ("", "")
        self.mode, self.zoom, self.wiped = Mode.MATCHES, 1.0, 0.5
        self.hovered: int | None = None
        self.ends = np.zeros((0, 2, 2))
        """(matches, photo, xy), in each photo's pixels."""
        self._colours: list[QColor] = []
        self._joined: list[int] = []
        self._spots: list[np.ndarray] = []
        self._is_bare = False
        self._zoomed_spot = -1
        self.is_dense = False
        """Whether every match is drawn, and not only those under the pointer."""
        self._near: list[int] = []
        self._centres = [QPointF(), QPointF()]
        self._grabbed: tuple[int, QPointF] | None = None
        self._seed_on_top = False
        self._blink = QTimer(self, interval=550)
        self._blink.timeout.connect(self._flip)
        self.setMouseTracking(True)
        self.setMinimumSize(360, 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("The two photos")
        self.setAccessibleDescription("Scroll to zoom, drag to move, double-click to see all.")

    @property
    def showing(self) -> Mode:
        """`mode`, unless the photos cannot be laid over each other."""
        return self.mode if self.shown and self.shown.aligned is not None else Mode.MATCHES

    @property
    def is_blinking(self) -> bool:
        return self.showing == Mode.BLINK

    def set_pictures(
        self, query: QImage | None, seed: QImage | None, shown: Shown | None, *, keep_zoom: bool = False
    ) -> None:
        sizes = [[None if each is None else each.size() for each in both] for both in (self.images, [query, seed])]
        self.images, self.details, self.shown = [query, seed], [None, None], shown
        if not keep_zoom or sizes[0] != sizes[1]:
            self.reset_zoom()
        self.update()

    def set_details(self, details: list[QImage | None]) -> None:
        self.details = details
        self.update()

    def set_lines(
        self, lines: "Lines | None", kind: str, spots: Sequence[np.ndarray], *, is_hidden: bool, is_dense: bool = False
    ) -> None:
        """`spots` are the ends, (photo, xy), of the matches to number."""
        self.ends, self._colours, self._joined, self.hovered = np.zeros((0, 2, 2)), [], [], None
        self._spots, self._is_bare, self.is_dense, self._near = [each + 0.5 for each in spots], is_hidden, is_dense, []
        if lines is not None and self.shown and not is_hidden:
            self.ends = np.stack([lines.query_xy, lines.seed_xy], axis=1) + 0.5
            stray, fitting = QColor(*style.STRAY_COLOUR), QColor(*LINE_COLOURS[kind])
            self._colours = [fitting if fits else stray for fits in lines.inlier]
            self._joined = style.joined_by_lines(self.shown.evidence, lines) if is_dense else []
        self.update()

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        (self._blink.start if mode == Mode.BLINK else self._blink.stop)()
        self.update()

    def zoom_to_spot(self, place: int) -> None:
        if place < len(self._spots):
            self._zoomed_spot = place
            self.zoom, self._centres = _SPOT_ZOOM, [QPointF(*each) for each in self._spots[place].tolist()]
            self.zoomed.emit()
            self.update()

    def zoom_to_next_spot(self) -> None:
        """After the last, the whole photos again."""
        if self._zoomed_spot + 1 < len(self._spots):
            self.zoom_to_spot(self._zoomed_spot + 1)
        else:
            self.reset_zoom()

    def reset_zoom(self) -> None:
        self.zoom, self._zoomed_spot = 1.0, -1
        self._centres = [QPointF() if image is None else QRectF(image.rect()).center() for image in self.images]
        self.update()

    def on_screen(self, ends: np.ndarray | None = None) -> np.ndarray:
        """The matches' ends, or these, in this widget's coordinates."""
        maps = [self._transform(side) for side in (0, 1)]
        scales, shifts = np.array([[each.m11()] for each in maps]), np.array([[each.dx(), each.dy()] for each in maps])
        return (self.ends if ends is None else ends) * scales + shifts

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self._paint_photo(painter, 0, self._best(0))
            if not self._is_stacked:
                self._paint_photo(painter, 1, self._best(1))
            if self.is_blinking:
                self._paint_caption(painter, self._pane(0), self.captions[self._seed_on_top])
            else:
                for side, caption in enumerate(self.captions):
                    self._paint_caption(painter, QRectF(side * self.width() / 2, 0, self.width() / 2, 1), caption)
            if self.shown is None or self.showing == Mode.MATCHES:
                self._paint_lines(painter)
            elif self.showing == Mode.SHADED:
                self._paint_photo(painter, 0, self.shown.shading)
                self._paint_key(painter)
            elif self.showing == Mode.WIPE:
                edge = self.wiped * self.width()
                self._paint_photo(painter, 0, self.shown.aligned, start=edge)
                _outlined(painter, QLineF(edge, _CAPTION, edge, self.height() - 6), QColor("white"), 2)
            elif self._seed_on_top:
                self._paint_photo(painter, 0, self.shown.aligned)

    def wheelEvent(self, event: QWheelEvent) -> None:
        side = self._side_at(event.position())
        spot = self._transform(side).inverted()[0].map(event.position())
        self.zoom = min(self.zoom * 1.25 ** (event.angleDelta().y() / 120), 16)
        if self.zoom <= 1:
            self.reset_zoom()
        else:
            self._hold(side, spot, event.position())
            self.zoomed.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        side = self._side_at(event.position())
        self._grabbed = side, self._transform(side).inverted()[0].map(event.position())

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self._grabbed = None

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.reset_zoom()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cursor, hovered, near = np.array([event.position().x(), event.position().y()]), None, []
        if self.showing == Mode.WIPE:
            self.wiped = float(np.clip(cursor[0] / self.width(), 0, 1))
            self.update()
        if self._grabbed and self.zoom > 1:
            self._hold(*self._grabbed, event.position())
        elif len(self.ends) and self.showing == Mode.MATCHES:
            to_end = np.linalg.norm(self.on_screen() - cursor, axis=2).min(1)
            hovered = int(to_end.argmin()) if to_end.min() < 10 else None
            near = np.flatnonzero(to_end < _UNDER_THE_POINTER).tolist()
        if (hovered, near) != (self.hovered, self._near):
            self.hovered, self._near = hovered, near
            self.update()

    def leaveEvent(self, _event: QEvent) -> None:
        self.hovered, self._near = None, []
        self.update()

    @property
    def _is_stacked(self) -> bool:
        return self.showing in (Mode.WIPE, Mode.BLINK)

    def _best(self, side: int) -> QImage | None:
        return self.images[side] if self.zoom <= 1 or self.details[side] is None else self.details[side]

    def _flip(self) -> None:
        self._seed_on_top = not self._seed_on_top
        self.update()

    def _side_at(self, point: QPointF) -> int:
        return int(point.x() > self.width() / 2 and not self._is_stacked)

    def _pane(self, side: int) -> QRectF:
        width = self.width() if self._is_stacked else self.width() / 2
        return QRectF(side * width, 0, width, self.height()).adjusted(3, _CAPTION, -3, 0)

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

    def _paint_caption(self, painter: QPainter, over: QRectF, caption: str) -> None:
        painter.setPen(theme.colour("on_stage"))
        text = painter.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideRight, int(over.width()) - 12)
        painter.drawText(QRectF(over.left(), 0, over.width(), _CAPTION), Qt.AlignmentFlag.AlignCenter, text)

    def _paint_photo(self, painter: QPainter, side: int, image: QImage | None, start: float = 0) -> None:
        """`image` is stretched over that side's photo, and painted from `start` rightwards."""
        photo, pane = self.images[side], self._pane(side)
        if image is not None and photo is not None:
            painter.save()
            painter.setClipRect(pane.adjusted(max(start - pane.left(), 0), 0, 0, 0))
            painter.drawImage(self._transform(side).mapRect(QRectF(photo.rect())), image)
            painter.restore()

    def _paint_key(self, painter: QPainter) -> None:
        widths = [painter.fontMetrics().horizontalAdvance(name) + 30 for name in style.SHADES]
        left, top = self._pane(0).center().x() - sum(widths) / 2, self.height() - _CAPTION
        painter.fillRect(QRectF(left - 8, top, sum(widths) + 8, _CAPTION), theme.colour("stage"))
        painter.setPen(theme.colour("on_stage"))
        for (name, colour), width in zip(style.SHADES.items(), widths, strict=True):
            painter.fillRect(QRectF(left, top + 7, 12, 12), QColor(*colour))
            painter.drawText(QRectF(left + 17, top, width, _CAPTION), Qt.AlignmentFlag.AlignVCenter, name)
            left += width

    def _paint_lines(self, painter: QPainter) -> None:
        panes, ends = (self._pane(0), self._pane(1)), self.on_screen().reshape(-1, 4)
        lines = {place: QLineF(*ends[place].tolist()) for place in (range(len(ends)) if self.is_dense else self._near)}
        for place in self._joined:
            if panes[0].contains(lines[place].p1()) and panes[1].contains(lines[place].p2()):
                _outlined(painter, lines[place], self._colours[place], 1)
        radius = 3.2 if len(ends) < _CROWD * self.zoom else 2.3
        painter.setPen(QPen(QColor("black"), radius / 4))
        for place, line in lines.items():
            painter.setBrush(self._colours[place])
            for pane, point in zip(panes, (line.p1(), line.p2()), strict=True):
                if pane.contains(point):
                    painter.drawEllipse(point, radius, radius)
        for side in () if self._is_bare else (0, 1):
            self._paint_rings(painter, side)
        if self.hovered is not None:
            _outlined(painter, lines[self.hovered], QColor("white"), 2)
            for side in (0, 1):
                self._paint_loupe(painter, side, QPointF(*self.ends[self.hovered, side].tolist()))

    def _paint_rings(self, painter: QPainter, side: int) -> None:
        """Each one's number stands outside it, on the side away from the others."""
        image = self.images[side]
        if image is None or not self._spots:
            return
        radius = _RING * (image.width() * image.height()) ** 0.5 * self._transform(side).m11()
        centres = self.on_screen(np.array(self._spots))[:, side]
        away = centres - centres.mean(0) - [0, 1]
        numbers_at = centres + away / np.linalg.norm(away, axis=1, keepdims=True).clip(1e-6) * (radius + 8)
        painter.save()
        painter.setClipRect(self._pane(side))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(QColor(0, 0, 0, 150), 4), QPen(QColor(*style.RING_COLOUR), 2)):
            painter.setPen(pen)
            for x, y in centres.tolist():
                painter.drawEllipse(QPointF(x, y), radius, radius)
        painter.setFont(theme.font("small", bold=True))
        painter.setPen(QColor("black"))
        painter.setBrush(QColor(*style.RING_COLOUR))
        for number, (x, y) in enumerate(numbers_at.tolist(), 1):
            painter.drawEllipse(badge := QRectF(x - 8, y - 8, 16, 16))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(number))
        painter.restore()

    def _paint_loupe(self, painter: QPainter, side: int, spot: QPointF) -> None:
        image = self.images[side]
        assert image is not None
        reach = style.SPOT_REACH * (image.width() * image.height()) ** 0.5
        is_low = self.on_screen()[self.hovered or 0, 0, 1] > self.height() / 2
        frame = QRectF(
            self.width() / 2 + (4 if side else -_LOUPE - 4),
            _CAPTION + 4 if is_low else self.height() - _LOUPE - 10,
            _LOUPE,
            _LOUPE,
        )
        painter.fillRect(frame, theme.colour("stage"))
        painter.drawImage(frame, image, QRectF(spot.x() - reach, spot.y() - reach, 2 * reach, 2 * reach))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(frame)
        painter.drawEllipse(frame.center(), 5, 5)


def _outlined(painter: QPainter, line: QLineF, colour: QColor, width: float) -> None:
    """The dark edge keeps it visible on any coat."""
    for pen in (QPen(QColor(0, 0, 0, 110), width + 2), QPen(colour, width)):
        painter.setPen(pen)
        painter.drawLine(line)
