"""Pictures and marks, painted alike wherever they stand."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QImage, QPainter, QPixmap, QPixmapCache

from piebald_app.gui import theme
from piebald_app.gui.pictures import Thumbnails

_MOST_ENLARGED = 1.2
"""How far a thumbnail may overflow its frame in order to fill it. More would cut off a head or a tail."""


def fitted(image: QImage, area: QRectF) -> QRectF:
    rectangle = QRectF(area.topLeft(), image.size().toSizeF().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rectangle.moveCenter(area.center())
    return rectangle


def paint_thumbnail(painter: QPainter, thumbnails: Thumbnails, key: str | None, area: QRectF) -> bool:
    """A blank frame and False until the picture is ready; `thumbnails.arrived` says when to paint again."""
    ratio, frame = painter.device().devicePixelRatioF(), area.toRect()
    image = thumbnails.get(key, max(area.width(), area.height()) * ratio) if key else None
    if image is not None and not image.isNull():
        painter.drawPixmap(frame.topLeft(), _framed(image, frame.size(), ratio))
        return True
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour("window"))
    painter.drawRoundedRect(frame, theme.RADIUS - 2, theme.RADIUS - 2)
    if key is None or image is not None:
        middle = QRect(0, 0, 24, 24)
        middle.moveCenter(frame.center())
        theme.paint_icon(painter, middle, "image-off-outline" if key else "camera-outline", "quiet")
        return True
    return False


def paint_mark(painter: QPainter, area: QRectF, icon: str, tone: str) -> None:
    """A disc with an icon, which reads on any photo."""
    painter.setPen(theme.colour("surface"))
    painter.setBrush(theme.colour(tone))
    painter.drawEllipse(area)
    inset = area.width() / 8
    theme.paint_icon(painter, area.adjusted(inset, inset, -inset, -inset).toRect(), icon, "surface")


def _framed(image: QImage, size: QSize, ratio: float) -> QPixmap:
    """With round corners, and its own colours in what it leaves free. Kept, since scaling is most of a grid's time."""
    name, framed = f"{image.cacheKey()} {size.width()} {size.height()} {ratio}", QPixmap()
    if QPixmapCache.find(name, framed):
        return framed
    flat = QImage(size * ratio, QImage.Format.Format_RGB32)
    whole = QRectF(flat.rect())
    inner = fitted(image, whole)
    needed = max(whole.width() / max(inner.width(), 1), whole.height() / max(inner.height(), 1))
    inner.setSize(inner.size() * (needed if needed <= _MOST_ENLARGED else 1))
    inner.moveCenter(whole.center())
    with QPainter(flat) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if needed > _MOST_ENLARGED:
            painter.drawImage(whole, image.scaled(3, 3, mode=Qt.TransformationMode.SmoothTransformation))
            painter.setOpacity(0.6)
            painter.fillRect(whole, theme.LIGHT.stage)
            painter.setOpacity(1)
        painter.drawImage(inner, image)
    framed = QPixmap(flat.size())
    framed.fill(Qt.GlobalColor.transparent)
    with QPainter(framed) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QBrush(flat))
        painter.drawRoundedRect(whole, (theme.RADIUS - 2) * ratio, (theme.RADIUS - 2) * ratio)
    framed.setDevicePixelRatio(ratio)
    QPixmapCache.insert(name, framed)
    return framed
