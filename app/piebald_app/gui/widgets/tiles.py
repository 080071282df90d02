"""Lists and grids of thumbnails. Only what is in view is fetched or painted, so 50,000 cost no more than 50."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QDrag,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QPainter,
    QPen,
    QPixmap,
    QPixmapCache,
    QResizeEvent,
)
from PySide6.QtWidgets import QListView, QSlider, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from piebald.catalogue import reading
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald_app.gui import theme
from piebald_app.gui.widgets.basics import slider
from piebald_app.gui.widgets.painting import paint_mark, paint_thumbnail
from piebald_app.gui.workspace import Workspace

DRAGGED_IDS = "application/x-piebald-ids"
_PAGE = 100
_CAPTION = 42
_PAGES_KEPT = 30
_NARROWEST = 60
_MARK_PX = 24
_CHOSEN = QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus
Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True)
class Tile:
    key: str | None
    title: str
    detail: str = ""
    tone: str = "quiet"
    """The theme's colour for the detail and the mark."""
    mark: str = ""
    """An icon on the picture's corner, which says what the colour says."""
    beside: str | None = None
    """A second picture, to hold against the first."""


def sighting_tile(sighting: Sighting, is_disputed: bool = False) -> Tile:
    """Only a confirmed name is ever a title."""
    when = sighting.photo.taken_at
    facts = [f"{when:%d %b %Y}" if when else Path(sighting.photo.path).name, sighting.side, "seed" * sighting.is_seed]
    title = sighting.name or ("Not named yet" if sighting.status == PENDING else "Unusable")
    detail = " · ".join(filter(None, facts))
    if is_disputed:
        return Tile(sighting.crop_key, title, f"Disputed · {detail}", "alarm", "flag")
    if sighting.status == PENDING:
        return Tile(sighting.crop_key, title, detail, "caution", "help")
    return Tile(sighting.crop_key, title, detail)


def sighting_tiles(catalogue: Catalogue, ids: Sequence[int]) -> dict[int, Tile]:
    disputed = reading.disputed_sightings(catalogue)
    return {each.id: sighting_tile(each, each.id in disputed) for each in reading.sightings(catalogue, ids)}


class TileView(QListView):
    chosen = Signal()
    opened = Signal(int)
    dropped_on = Signal(list, int)
    """The dragged ids, and the id they fell on (0 for none)."""

    def __init__(
        self, workspace: Workspace, width: int = 190, *, as_list: bool = False, many: bool = True, name: str = "Photos"
    ) -> None:
        """A grid's tiles are about `width` wide: as many as fill each row."""
        super().__init__()
        self.setAccessibleName(name)
        self.workspace, self.as_list = workspace, as_list
        self.ids: list[int] = []
        self.drag_ids: Callable[[], list[int]] = self.selected_ids
        self.tile_size = QSize()
        self._has_blanks = False
        self._wanted_size = width, 0
        self._tile_at: Callable[[int], Tile | None] = lambda _row: None
        # A model in C++: one in Python would be asked about every row whenever the view is laid out.
        self._model = QStringListModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection if many else self.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(self.ResizeMode.Adjust)
        if not as_list:
            self.setFlow(self.Flow.LeftToRight)
            self.setWrapping(True)
        self.set_tile_width(width)
        workspace.thumbnails.arrived.connect(self._fill_blanks)
        self.selectionModel().selectionChanged.connect(self.chosen)
        self.activated.connect(lambda index: self.opened.emit(self.ids[index.row()]))

    def set_tile_width(self, width: int, picture_height: int = 0) -> None:
        self._wanted_size = width, picture_height
        if (size := self._size_of_tiles()) != self.tile_size:
            self.tile_size = size
            self.verticalScrollBar().setSingleStep(30)
            self.scheduleDelayedItemsLayout()

    def _size_of_tiles(self) -> QSize:
        width, picture_height = self._wanted_size
        if self.isWrapping():  # Qt keeps room for the scroll bar, shown or not.
            room = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width() - 1
            width = max(room // max(round(room / width), 1), _NARROWEST)
        return QSize(width, 66 if self.as_list else (picture_height or width * 2 // 3) + _CAPTION + theme.GAP)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_tile_width(*self._wanted_size)
        super().resizeEvent(event)

    def currentChanged(self, current: Index, previous: Index) -> None:
        """The model is blank, but for the words of the tile that a screen reader is about to ask for."""
        if current.isValid() and self.hasFocus() and (tile := self.tile(current.row())):
            self._model.setData(current, f"{tile.title}, {tile.detail}")
        super().currentChanged(current, previous)

    def size_slider(self) -> QSlider:
        size = slider("Thumbnail size", 110, 380)
        size.setValue(self._wanted_size[0])
        size.setFixedWidth(100)
        size.valueChanged.connect(self.set_tile_width)
        return size

    def set_tiles(self, ids: Sequence[int], tile_at: Callable[[int], Tile | None]) -> None:
        """`tile_at` gives a row's tile when it is painted. What was selected stays so."""
        self._tile_at = tile_at
        if list(ids) != self.ids:
            selected, scrolled = self.selected_ids(), self.verticalScrollBar().value()
            was_blocked = self.blockSignals(True)
            self.ids = list(ids)
            self._model.setStringList([""] * len(ids))
            self.select(selected)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.blockSignals(was_blocked)
            self.chosen.emit()
        self.redraw()

    def set_lazy(self, ids: Sequence[int], fetch: Callable[[Catalogue, Sequence[int]], dict[int, Tile]]) -> None:
        """Tiles are read from the catalogue a page at a time."""
        pages: dict[int, dict[int, Tile]] = {}

        def arrived(page: int, tiles: dict[int, Tile]) -> None:
            pages[page] = tiles
            self.redraw()

        def tile_at(row: int) -> Tile | None:
            page = row // _PAGE
            if page not in pages:
                if len(pages) > _PAGES_KEPT:
                    del pages[next(iter(pages))]
                pages[page] = {}
                wanted = ids[page * _PAGE : (page + 1) * _PAGE]
                self.workspace.read(
                    lambda catalogue: fetch(catalogue, wanted), lambda tiles: arrived(page, tiles), owner=self
                )
            return pages[page].get(ids[row])

        self.set_tiles(ids, tile_at)

    def tile(self, row: int) -> Tile | None:
        return self._tile_at(row)

    def redraw(self) -> None:
        self.viewport().update()

    def paint_picture(self, painter: QPainter, key: str | None, area: QRectF) -> bool:
        is_ready = paint_thumbnail(painter, self.workspace.thumbnails, key, area)
        self._has_blanks |= not is_ready
        return is_ready

    def _fill_blanks(self) -> None:
        if self._has_blanks:
            self._has_blanks = False
            self.redraw()

    def selected_ids(self) -> list[int]:
        ranges = self.selectionModel().selection()
        return [
            each
            for part in range(ranges.count())
            for each in self.ids[ranges.at(part).top() : ranges.at(part).bottom() + 1]
        ]

    def select(self, ids: Sequence[int]) -> None:
        wanted, selection = set(ids), QItemSelection()
        rows = [row for row, each in enumerate(self.ids) if each in wanted] if wanted else []
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):  # Qt is slow with many ranges.
            neighbours = [row for _, row in run]
            selection.select(self._model.index(neighbours[0]), self._model.index(neighbours[-1]))
        if rows:
            self.selectionModel().setCurrentIndex(
                self._model.index(rows[0]), QItemSelectionModel.SelectionFlag.NoUpdate
            )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def startDrag(self, _actions: Qt.DropAction) -> None:
        drag = QDrag(self)
        drag.setMimeData(self.dragged())
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
        drag.exec(Qt.DropAction.MoveAction)

    def dragged(self) -> QMimeData:
        data = QMimeData()
        data.setData(DRAGGED_IDS, " ".join(map(str, self.drag_ids())).encode())
        return data

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(DRAGGED_IDS))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # It scrolls at the edges.
        event.setAccepted(event.mimeData().hasFormat(DRAGGED_IDS))

    def dropEvent(self, event: QDropEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        event.accept()
        self.dropped_on.emit(
            [int(each) for each in bytes(event.mimeData().data(DRAGGED_IDS).data()).split()],
            self.ids[row] if row >= 0 else 0,
        )


class _Painter(QStyledItemDelegate):
    def __init__(self, view: TileView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return self._view.tile_size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, tile = self._view, self._view.tile(index.row()) or Tile(None, "")
        frame = QRectF(option.rect).adjusted(2, 2, -2, -2)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if is_selected or option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(
                QPen(theme.colour("accent"), 2, Qt.PenStyle.SolidLine if is_selected else Qt.PenStyle.DotLine)
            )
            painter.setBrush(theme.colour("chosen") if is_selected else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(frame, theme.RADIUS, theme.RADIUS)
        if view.as_list:
            picture, caption = frame.adjusted(4, 4, 78 - frame.width(), -4), frame.adjusted(86, 12, -4, 0)
        else:
            picture, caption = (
                frame.adjusted(4, 4, -4, -_CAPTION),
                frame.adjusted(6, frame.height() - _CAPTION + 4, -4, 0),
            )
        if tile.beside:
            picture.adjust(0, 0, -theme.SECTION, 0)  # So that a row reads as pairs.
            half = picture.width() / 2 + 1
            view.paint_picture(painter, tile.beside, picture.adjusted(half, 0, 0, 0))
            picture.adjust(0, 0, -half, 0)
        view.paint_picture(painter, tile.key, picture)
        if tile.mark:
            paint_mark(painter, QRectF(picture.left() + 4, picture.top() + 4, _MARK_PX, _MARK_PX), tile.mark, tile.tone)
        for text, is_bold, tone, down in ((tile.title, True, "text", 0), (tile.detail, False, tile.tone, 18)):
            painter.setFont(theme.font(bold=is_bold))
            painter.setPen(theme.colour(tone))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(caption.width()))
            painter.drawText(caption.adjusted(0, down, 0, 0), Qt.TextFlag.TextSingleLine, shown)
        painter.restore()


class Strip(TileView):
    """A row or a column of small pictures, each with one line of words on it."""

    def __init__(self, workspace: Workspace, name: str, *, across: int = 0) -> None:
        """A row of so many `across`; or else a column that scrolls."""
        self._across = across
        super().__init__(workspace, many=False, name=name)
        self.setObjectName("bare")
        self.setWrapping(False)
        self.setFlow(self.Flow.LeftToRight if across else self.Flow.TopToBottom)
        self.setItemDelegate(_StripPainter(self))
        policies = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policies.ScrollBarAlwaysOff if across else policies.ScrollBarAlwaysOn)

    def _size_of_tiles(self) -> QSize:
        room = self.viewport().size()
        return QSize(room.width() // self._across, room.height()) if self._across else QSize(room.width(), 84)


class _StripPainter(_Painter):
    """Each tile is drawn once and kept, since every decision paints both strips several times."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, size = self._view, option.rect.size()
        tile, ratio, drawn = view.tile(index.row()) or Tile(None, ""), view.devicePixelRatioF(), QPixmap()
        is_chosen = bool(option.state & _CHOSEN)
        name = f"{tile} {is_chosen} {size.toTuple()} {ratio} {theme.colour('window').rgb()}"
        if not QPixmapCache.find(name, drawn):
            drawn = QPixmap(size * ratio)
            drawn.setDevicePixelRatio(ratio)
            drawn.fill(Qt.GlobalColor.transparent)
            with QPainter(drawn) as own:
                is_whole = self._draw(own, QRectF(4, 4, size.width() - 8, size.height() - 8), tile, is_chosen)
            if is_whole:
                QPixmapCache.insert(name, drawn)
        painter.drawPixmap(option.rect.topLeft(), drawn)

    def _draw(self, painter: QPainter, picture: QRectF, tile: Tile, is_chosen: bool) -> bool:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if is_chosen:
            painter.setBrush(theme.colour("accent"))
            painter.drawRoundedRect(picture.adjusted(-3, -3, 3, 3), theme.RADIUS, theme.RADIUS)
        is_whole = self._view.paint_picture(painter, tile.key, picture)
        band = picture.adjusted(0, picture.height() - 18 * bool(tile.title), 0, 0)
        painter.setClipRect(band)
        painter.setBrush(theme.colour("primary" if is_chosen else "stage"))
        painter.drawRoundedRect(picture, theme.RADIUS - 2, theme.RADIUS - 2)
        painter.setClipping(False)
        band.adjust(5, 0, -5, 0)
        painter.setPen(theme.colour("on_stage"))
        painter.setFont(theme.font("small"))
        painter.drawText(band, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, tile.detail)
        room = int(band.width()) - painter.fontMetrics().horizontalAdvance(tile.detail)
        painter.setFont(theme.font("small", bold=True))
        title = painter.fontMetrics().elidedText(tile.title, Qt.TextElideMode.ElideMiddle, room)
        painter.drawText(band, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, title)
        if tile.mark:
            paint_mark(painter, QRectF(picture.left() + 3, picture.top() + 3, 20, 20), tile.mark, tile.tone)
        return is_whole
