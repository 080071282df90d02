"""Play a pass with its box; split it, or join it with another."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence, QPainter, QPaintEvent, QPen, QShortcut
from PySide6.QtWidgets import QWidget

from piebald.catalogue import passes, reading
from piebald.catalogue.passes import StoredWay
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.photos.box import Box
from piebald.photos.stretch import box_at
from piebald.workflows.passes import join, pictures_of, split
from piebald_app.gui import theme
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.pictures import as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, column, label, named, row, set_role, slider
from piebald_app.gui.widgets.painting import fitted
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace

_LONGEST_PX = 720
_NEAR_MS, _MOST_NEAR = 30_000, 6
_SLOWEST_STEP_MS = 700


def open_pass(parent: QWidget, workspace: Workspace, sighting_id: int) -> "PassPlayer":
    player = PassPlayer(parent, workspace, sighting_id)
    player.open()
    return player


@dataclass(frozen=True)
class _Shown:
    way: StoredWay
    title: str
    crop_key: str


class _Stage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(640, 360)
        self.image, self.text = QImage(), "Reading the clip…"
        self.boxes: list[tuple[Box, str, bool]] = []
        """Each with its label, and whether it is the pass that is played."""

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("stage"))
            if self.image.isNull():
                painter.setPen(theme.colour("on_stage"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.text)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            area = fitted(self.image, QRectF(self.rect()))
            painter.drawImage(area, self.image)
            painter.translate(area.topLeft())
            width, height = area.width(), area.height()
            for box, _text, is_own in self.boxes:
                frame = QRectF(box.x * width, box.y * height, box.width * width, box.height * height)
                style = Qt.PenStyle.SolidLine if is_own else Qt.PenStyle.DashLine
                for colour, thickness in (("stage", 5), ("on_stage", 3)) if is_own else (("on_stage", 1),):
                    painter.setPen(QPen(theme.colour(colour), thickness, style))
                    painter.drawRect(frame)
            for box, text, is_own in self.boxes:  # Over every box, since animals touch.
                painter.setFont(theme.font(bold=is_own))
                tag = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(0, 0, 2 * theme.GAP, theme.TIGHT)
                tag.moveTo(box.x * width, max(box.y * height - tag.height(), 0))
                painter.fillRect(tag, theme.colour("stage"))
                painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


class PassPlayer(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, sighting_id: int) -> None:
        super().__init__(parent, "The pass")
        self.workspace, self.sighting_id = workspace, sighting_id
        self.own: _Shown | None = None
        self.near: list[_Shown] = []
        self.film: list[tuple[int, QImage]] = []
        self._job: Job | None = None
        self._was_split = False
        self.stage = named(_Stage(), "The pass, with a box on the animal")
        self.heading, self.note, self._clock = label("The pass", "heading"), label(role="quiet", wrap=True), label()
        self.play = button("Pause", self._toggle, "pause", tip="Space")
        self.play.setMinimumWidth(96)  # Room for both of its texts, so that the slider stays put.
        self.moment = slider("Moment in the pass", 0, 0)
        self.moment.valueChanged.connect(self._draw)
        self.moment.actionTriggered.connect(lambda _action: self._run(False))
        self.split = button("Split here", self._split, "content-cut", tip="From here on, the box is on another animal")
        self.join = button("Join with this one", self._join, "link-variant", tip="Both passes show one animal")
        self.others = TileView(workspace, many=False, name="Other passes near this one")
        self.others.setFixedWidth(230)
        self.others.selectionModel().selectionChanged.connect(lambda *_changes: self._draw())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance)
        QShortcut(QKeySequence(Qt.Key.Key_Space), self.moment, self._toggle, context=Qt.ShortcutContext.WidgetShortcut)
        controls = row(self.play, self.moment, self._clock, self.split, stretch=self.moment)
        left = column(self.stage, controls, stretch=self.stage)
        right = column(label("Before and after", "quiet"), self.others, self.join, stretch=self.others)
        body = row(left, right, spacing=theme.WIDE, stretch=left)
        self.fill(
            column(self.heading, body, row(self.note, button("Close", self.reject), stretch=self.note), stretch=body)
        )
        self.resize(1080, 620)
        self.moment.setFocus()
        self.finished.connect(lambda _result: self._job and self._job.cancel())
        self._read(
            "If the box jumps to another animal, stop there and split. If she goes on in another pass, join them."
        )

    def _read(self, note: str) -> None:
        self._say(note)
        self._run(False)
        self.own, self.film, self.stage.image = None, [], QImage()
        self._draw()
        sighting_id = self.sighting_id
        self.workspace.read(
            lambda catalogue: _passes(catalogue, sighting_id), self._show, failed=self._fail, owner=self
        )

    def _show(self, found: list[_Shown]) -> None:
        before = set(self.others.ids)
        self.own, *self.near = found
        own, catalogue = self.own.way, self.workspace.catalogue
        self.heading.setText(f"{self.own.title}, {(own.end_ms - own.start_ms) / 1000:.0f} s in view")
        tiles = [Tile(each.crop_key, each.title, _when(each.way, own)) for each in self.near]
        self.others.set_tiles([each.way.encounter_id for each in self.near], tiles.__getitem__)
        if self._was_split:
            self.others.select([each for each in self.others.ids if each not in before][:1])
            self.others.scrollTo(self.others.currentIndex())
        if self._job:
            self._job.cancel()

        def decode(job: Job) -> list[tuple[int, QImage]]:
            return [(ms, as_image(pixels)) for ms, pixels in pictures_of(catalogue, own, _LONGEST_PX, job)]

        self._job = self.workspace.runner.run(Lane.EVIDENCE, decode, self._start, failed=self._fail, owner=self)

    def _start(self, film: list[tuple[int, QImage]]) -> None:
        self.film = film
        self.moment.setRange(0, max(len(film) - 1, 0))
        self.moment.setValue(0)
        self._draw()
        self._run(len(film) > 1)

    def _fail(self, error: Exception) -> None:
        self.stage.text = str(error)
        self.stage.update()

    def _toggle(self) -> None:
        self._run(not self._timer.isActive() and len(self.film) > 1)

    def _run(self, is_playing: bool) -> None:
        self.play.setText("Pause" if is_playing else "Play")
        self.play.setIcon(theme.icon("pause" if is_playing else "play"))
        if is_playing:
            place = self.moment.value()
            step = self.film[(place + 1) % len(self.film)][0] - self.film[place][0]
            self._timer.start(step if 0 < step < _SLOWEST_STEP_MS else _SLOWEST_STEP_MS)
        else:
            self._timer.stop()

    def _advance(self) -> None:
        self.moment.setValue((self.moment.value() + 1) % len(self.film))
        self._run(True)

    def go_to(self, ms: int) -> None:
        self._run(False)
        self.moment.setValue(bisect_left([at for at, _ in self.film], ms))

    def _draw(self) -> None:
        self.play.setEnabled(len(self.film) > 1)
        self.join.setEnabled(bool(self.own and self._chosen()))
        self.split.setEnabled(bool(self.film))
        if self.own and self.film:
            ms, self.stage.image = self.film[min(self.moment.value(), len(self.film) - 1)]
            boxes = ((box_at(each.way.way, ms), each) for each in (*self.near, self.own))
            self.stage.boxes = [(box, each.title, each is self.own) for box, each in boxes if box]
            self._clock.setText(f"{max(ms - self.own.way.start_ms, 0) / 1000:4.1f} s")
        self.stage.update()

    def _chosen(self) -> _Shown | None:
        return next((each for each in self.near if each.way.encounter_id in self.others.selected_ids()), None)

    def _split(self) -> None:
        self._run(False)
        self._decide(split, self.film[self.moment.value()][0], "Split in two. The other part is marked on the right.")

    def _join(self) -> None:
        if other := self._chosen():
            self._decide(join, other.way.sighting_ids[0], "Joined.")

    def _decide(self, decision: Callable[[Catalogue, int, int], None], argument: int, said: str) -> None:
        catalogue, sighting_id = self.workspace.catalogue, self.sighting_id
        self._was_split = decision is split
        self.workspace.runner.run(
            Lane.DECIDE,
            lambda _job: decision(catalogue, sighting_id, argument),
            lambda _nothing: self._read(said),
            failed=lambda error: self._say(str(error), "alarm"),
            owner=self,
            changes=True,
        )

    def _say(self, text: str, role: str = "quiet") -> None:
        self.note.setText(text)
        set_role(self.note, role)


def _passes(catalogue: Catalogue, sighting_id: int) -> list[_Shown]:
    """Its own first, then the nearest others in order of time."""
    own = passes.pass_of(catalogue, sighting_id)
    if own is None:
        raise PiebaldError("That photo is not part of a pass.")
    near = passes.passes_near(catalogue, own, _NEAR_MS)
    nearest = sorted(near, key=lambda each: max(each.start_ms - own.end_ms, own.start_ms - each.end_ms))[:_MOST_NEAR]
    shown = []
    for place, way in enumerate([own, *(each for each in near if each in nearest)]):
        sighting = reading.sighting(catalogue, way.sighting_ids[len(way.parts) // 2])
        shown.append(_Shown(way, sighting.name or (f"Other {place}" if place else "This animal"), sighting.crop_key))
    return shown


def _when(other: StoredWay, own: StoredWay) -> str:
    if other.start_ms >= own.end_ms:
        return f"{(other.start_ms - own.end_ms) / 1000:.0f} s after"
    if other.end_ms <= own.start_ms:
        return f"{(own.start_ms - other.end_ms) / 1000:.0f} s before"
    return "In view at the same time"
