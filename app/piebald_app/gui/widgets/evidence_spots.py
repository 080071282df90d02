"""The few most telling spots, each as a pair of enlarged patches."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from piebald_app.gui import theme

SPOT_PX, MOST_SPOTS = 72, 4
_MARGIN, _HEADING = 6, 26


class SpotPairs(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[tuple[QImage, QImage]] = []
        self._is_ready = False
        self.setFixedWidth(2 * SPOT_PX + 2 * _MARGIN + 2)
        self.setAccessibleName("The most telling spots")
        self.setToolTip("The same spot in both photos, enlarged. Click a pair, or press Z, to zoom in on it.")

    @property
    def room(self) -> int:
        return max((self.height() - _HEADING) // (SPOT_PX + _MARGIN), 0)

    def set_pairs(self, pairs: Sequence[tuple[QImage, QImage]] | None) -> None:
        """None while they are not known."""
        self.pairs, self._is_ready = list(pairs or ()), pairs is not None
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(theme.colour("on_stage"))
            heading = "Most telling spots" if self.pairs else "No telling spots" * self._is_ready
            painter.drawText(QRectF(0, 0, self.width(), _HEADING), Qt.AlignmentFlag.AlignCenter, heading)
            for place, pair in enumerate(self.pairs[: self.room]):
                top = _HEADING + place * (SPOT_PX + _MARGIN)
                for side, patch in enumerate(pair):
                    painter.drawImage(QRectF(_MARGIN + side * (SPOT_PX + 2), top, SPOT_PX, SPOT_PX), patch)
                painter.fillRect(badge := QRectF(_MARGIN, top, 15, 15), theme.colour("stage"))
                painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, str(place + 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = int((event.position().y() - _HEADING) // (SPOT_PX + _MARGIN))
        if 0 <= place < min(len(self.pairs), self.room):
            self.chosen.emit(place)
