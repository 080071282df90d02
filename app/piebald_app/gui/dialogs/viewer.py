"""A photo as it was taken, large, with what is known of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QMouseEvent,
    QPainter,
    QPen,
    QPixmap,
    QResizeEvent,
    QShortcut,
    QWheelEvent,
)
from PySide6.QtWidgets import QFormLayout, QGraphicsScene, QGraphicsView, QWidget

from piebald.catalogue import animals, passes, reading
from piebald.catalogue.files import pictures
from piebald.catalogue.places.sites import sites_of
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.photos.box import Box
from piebald.photos.entry import whole_picture
from piebald.wording import percent
from piebald.workflows import details
from piebald_app.gui import theme
from piebald_app.gui.dialogs.pass_player import open_pass
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.pictures import as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, column, label, row
from piebald_app.gui.workspace import Workspace

_LONGEST_PX = 4096
_MOST_ZOOM = 8


@dataclass(frozen=True)
class _Picture:
    image: QImage
    original: Path | None = None
    box: Box | None = None
    """In the image's own pixels."""
    remark: str = ""


class _Canvas(QGraphicsView):
    """The wheel zooms, a drag moves, and a double click shows it whole again."""

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setDragMode(self.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(self.ViewportAnchor.AnchorUnderMouse)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setBackgroundBrush(theme.colour("window"))
        self.setFrameShape(self.Shape.NoFrame)
        self._fitted = 1.0

    def show_picture(self, picture: _Picture) -> None:
        self.scene().clear()
        item = self.scene().addPixmap(QPixmap.fromImage(picture.image))
        item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        if box := picture.box:
            pen = QPen(theme.colour("accent"), 2)
            pen.setCosmetic(True)
            self.scene().addRect(QRectF(box.x, box.y, box.width, box.height), pen)
        self.setSceneRect(item.boundingRect())
        self.fit()

    def fit(self) -> None:
        self.fitInView(self.sceneRect(), Qt.AspectRatioMode.KeepAspectRatio)
        self._fitted = self.transform().m11()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.fit()

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        now = self.transform().m11()
        wanted = max(min(now * 1.25 ** (event.angleDelta().y() / 120), _MOST_ZOOM), self._fitted)
        self.scale(wanted / now, wanted / now)


class Viewer(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, sighting_ids: Sequence[int], first: int) -> None:
        super().__init__(parent, "Photo")
        self.workspace, self._ids = workspace, list(sighting_ids)
        self._place, self._is_cover = self._ids.index(first), False
        self._loading: Job | None = None
        self.picture = _Picture(QImage())
        self.facts: dict[str, str] = {}
        self.canvas = _Canvas()
        self.heading, self._remark = label(role="heading", wrap=True), label(role="caution", wrap=True)
        self._rows, self._count = QFormLayout(), label(role="quiet")
        self.cover = button("", self._toggle_cover, "star-outline", tip="It stands for this side, also in the ID book")
        self.play = button("Play the pass", lambda: open_pass(self, workspace, self._ids[self._place]), "play")
        self.play.hide()
        self._folder = button("Open its folder", self._open_folder, "folder-outline")
        self.back = button("", lambda: self._step(-1), "chevron-left", tip="Previous photo (Left)")
        self.on = button("", lambda: self._step(1), "chevron-right", tip="Next photo (Right)")
        for key, step in (("Left", -1), ("Right", 1)):
            QShortcut(key, self).activated.connect(lambda step=step: self._step(step))
        side = boxed(
            column(self.heading, self._rows, self._remark, None, self.play, self.cover, self._folder), "card", 12
        )
        side.setFixedWidth(300)
        hint = label("Scroll to zoom, and drag to move.", "quiet")
        below = row(self.back, self.on, self._count, None, hint, button("Close", self.accept))
        self.fill(column(row(self.canvas, side, stretch=self.canvas), below))
        self.resize(parent.window().size() * 0.9)
        workspace.changed.connect(self._read_facts)
        self._step(0)

    def _step(self, by: int) -> None:
        if not 0 <= self._place + by < len(self._ids):
            return
        self._place += by
        self.back.setEnabled(self._place > 0)
        self.on.setEnabled(self._place + 1 < len(self._ids))
        self._count.setText(f"{self._place + 1:,} of {len(self._ids):,}")
        self._show_picture(_Picture(QImage()))  # The last photo must not stand beside this one's name.
        self._read_facts()
        if self._loading:
            self._loading.cancel()
        wanted, catalogue = self._ids[self._place], self.workspace.catalogue
        self._loading = self.workspace.runner.run(
            Lane.PICTURES,
            lambda _job: _picture_of(catalogue, wanted),
            lambda picture: wanted == self._ids[self._place] and self._show_picture(picture),
            owner=self,
        )

    def _read_facts(self) -> None:
        wanted = self._ids[self._place]
        self.workspace.read(
            lambda catalogue: _about(catalogue, wanted),
            lambda found: wanted == self._ids[self._place] and self._show_facts(*found),
            owner=self,
        )

    def _show_picture(self, picture: _Picture) -> None:
        self.picture = picture
        self.canvas.show_picture(picture)
        self._remark.setText(picture.remark)
        self._folder.setEnabled(picture.original is not None)

    def _show_facts(self, sighting: Sighting | None, facts: dict[str, str], is_cover: bool, is_pass: bool) -> None:
        self.play.setVisible(is_pass)
        self.facts, self._is_cover = facts, is_cover
        unnamed = "Not named yet" if sighting and sighting.status == PENDING else "Unusable"
        self.heading.setText(sighting.name or unnamed if sighting else "No longer in the catalogue")
        while self._rows.rowCount():
            self._rows.removeRow(0)
        for title, text in facts.items():
            value = label(text.replace("_", "_\u200b") if title == "File" else text, wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._rows.addRow(label(title, "quiet"), value)
        self.cover.setEnabled(bool(sighting and sighting.name))
        self.cover.setText("Stop using as a cover" if is_cover else "Use as a cover")

    def _toggle_cover(self) -> None:
        self.workspace.decide(details.set_cover, self._ids[self._place], not self._is_cover)

    def _open_folder(self) -> None:
        if self.picture.original:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.picture.original.parent)))


def _picture_of(catalogue: Catalogue, sighting_id: int) -> _Picture:
    try:
        for sighting in reading.sightings(catalogue, [sighting_id]):
            photo, box = sighting.photo, sighting.box
            if (original := pictures.original(catalogue, photo)) is None:
                crop = as_image(pictures.read_crop(catalogue, sighting.crop_key).pixels)
                return _Picture(
                    crop, remark="The original is away or replaced, so this is the catalogue's smaller copy."
                )
            whole = whole_picture(original, photo.frame_ms, _LONGEST_PX).convert("RGB")
            scale = whole.width / photo.width
            frame = box and Box(box.x * scale, box.y * scale, box.width * scale, box.height * scale)
            return _Picture(as_image(np.asarray(whole)), original, frame)
    except UnreadablePhoto as error:
        return _Picture(QImage(), remark=f"It cannot be shown: {error}.")
    return _Picture(QImage())


def _about(catalogue: Catalogue, sighting_id: int) -> tuple[Sighting | None, dict[str, str], bool, bool]:
    if not (found := reading.sightings(catalogue, [sighting_id])):
        return None, {}, False, False
    sighting, photo = found[0], found[0].photo
    at, site = photo.taken_at, sites_of(catalogue).of(photo)
    taken = "No date" if at is None else f"{at:%d %b %Y}" + f", {at:%H:%M:%S}" * (at.time() != time())
    others = [each.name for each in reading.sightings_in_photo(catalogue, photo.id) if each.id != sighting_id]
    is_cover = bool(sighting.individual_id) and sighting_id in animals.covers(catalogue, sighting.individual_id)
    uses = ["matching (a seed)"] * sighting.is_seed + ["a cover"] * is_cover
    facts = {
        "Taken": taken + " (the clock may have been wrong)" * photo.clock_suspect,
        "Site": site.name if site else "",
        "Position": "" if photo.latitude is None else f"{photo.latitude:.5f}, {photo.longitude or 0:.5f}",
        "Side": sighting.side.capitalize(),
        "Species": sighting.species,
        "With": ", ".join(name or "an unnamed animal" for name in others),
        "Encounter": sighting.encounter_label,
        "Used for": " and ".join(uses).capitalize(),
        "Decided by": ", ".join(filter(None, (sighting.decided_by, (sighting.decided_at or "")[:10]))),
        "Piebald was": "" if sighting.confidence is None else f"{percent(sighting.confidence)} sure",
        "Disputed by": ", ".join(
            e.who for e in reading.opinions(catalogue, sighting_id) if not e.agrees and not e.settled
        ),
        "File": photo.path.replace("\\", "/").rpartition("/")[2],
        "In the clip": "" if photo.frame_ms is None else f"At {photo.frame_ms / 1000:.1f} seconds",
        "Size": f"{photo.width:,} × {photo.height:,} pixels",
    }
    is_pass = passes.pass_of(catalogue, sighting_id) is not None
    return sighting, {title: text for title, text in facts.items() if text}, is_cover, is_pass
