"""Enrol a herd from one walk: drop the clip, type the tags in walking order."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QImage, QKeyEvent, QKeySequence, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QProgressBar, QScrollArea, QStackedWidget, QWidget

from piebald.catalogue import reading
from piebald.catalogue.storage.store import Catalogue
from piebald.photos.finding import CLIP_SUFFIXES
from piebald.wording import count
from piebald.workflows import walks
from piebald.workflows.walks import Walker
from piebald_app.gui import theme
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.pictures import as_image
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import (
    boxed,
    button,
    check_box,
    column,
    dropped_paths,
    empty_state,
    label,
    named,
    row,
    set_role,
)
from piebald_app.gui.workspace import Workspace

_ACROSS, _WIDTH, _HEIGHT = 4, 232, 124
_MOST_PORTRAITS = 3
_CLIPS = f"Clips ({' '.join(f'*{each} *{each.upper()}' for each in sorted(CLIP_SUFFIXES))})"
_HINT = "Type each tag and press Enter, or paste a list into the first. One without a tag waits in Identify."


@dataclass(frozen=True)
class _Found:
    walkers: list[Walker]
    portraits: dict[str, QImage]
    names: list[str]
    is_undated: bool


class _Card(QFrame):
    def __init__(self, walker: Walker, found: _Found) -> None:
        super().__init__()
        self.walker = walker
        self.setObjectName("card")
        self.title = label()
        self.tag = prompts.name_field(walker.known_as, found.names)
        self.tag.setPlaceholderText("Ear tag or name")
        self.wanted = check_box("Enrol", True, "Untick what is no animal of yours")
        self.wanted.toggled.connect(self.tag.setEnabled)
        self.apart = button("Not the same", None, tip="These passes show different animals")
        self.note = label(role="quiet", shrink=True)
        if len(walker.passes) > 1:
            self.note.setText("Came twice" if len(walker.passes) == 2 else f"Came {len(walker.passes)} times")
        elif walker.known_as:
            self.note.setText("Enrolled already")
        shown = walker.portraits[:_MOST_PORTRAITS]
        pictures = [self._picture(found.portraits[each.crop.key], len(shown)) for each in shown]
        parts = column(
            row(self.title, None, self.wanted),
            row(*pictures, spacing=theme.TIGHT),
            self.tag,
            row(self.note, self.apart, stretch=self.note),
            None,
            spacing=theme.TIGHT,
        )
        parts.setContentsMargins(*[theme.GAP] * 4)
        self.setLayout(parts)
        self.apart.setVisible(len(walker.passes) > 1)
        self.setFixedWidth(_WIDTH + 2 * theme.GAP + 2)

    def number(self, place: int) -> None:
        self.title.setText(f"{place + 1}  ·  at {self.walker.moments.split(' and ')[0]}")
        self.tag.setAccessibleName(f"Tag of animal {place + 1}")
        self.wanted.setAccessibleName(f"Enrol animal {place + 1}")

    def _picture(self, image: QImage, among: int) -> QLabel:
        made, ratio = named(QLabel(alignment=Qt.AlignmentFlag.AlignCenter), "Her picture"), self.devicePixelRatioF()
        made.setFixedSize(_WIDTH // among - theme.TIGHT * (among > 1), _HEIGHT)
        keep, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        pixmap = QPixmap.fromImage(image.scaled(made.size() * ratio, keep, smooth))
        pixmap.setDevicePixelRatio(ratio)
        made.setPixmap(pixmap)
        return made


class WalkDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, clip: Path | None = None) -> None:
        super().__init__(parent, "Enrol from a walk")
        self.workspace = workspace
        self.cards: list[_Card] = []
        self._found: _Found | None = None
        self._job: Job | None = None
        choose = button("Choose a clip…", lambda: prompts.choose_file(self, "The walk", _CLIPS, self.follow), "video")
        advice = "Film the animals as they walk past, one after another, each whole in the picture for a moment."
        self._bar, self._doing = named(QProgressBar(textVisible=False), "Progress"), label(role="heading")
        self._doing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._grid = QGridLayout()
        self._grid.setSpacing(theme.GAP)
        self._scroll = named(QScrollArea(widgetResizable=True), "The animals")
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setWidget(boxed(column(row(self._grid, None), None)))
        self._pages = QStackedWidget()
        self._pages.addWidget(empty_state("video-outline", "Drop the clip here", advice, choose))
        self._pages.addWidget(boxed(column(None, self._doing, self._bar, None), "card", 4 * theme.SECTION))
        self._pages.addWidget(self._scroll)
        self.heading, self.note = label("Enrol a herd from one walk", "heading"), label(role="quiet", wrap=True)
        self.file_time = check_box("The clip has no date: use the file's own time", True)
        self.go = button("Enrol", self._check, primary=True)
        self.go.setEnabled(False)
        buttons = row(self.file_time, None, button("Cancel", self.reject), self.go)
        self.fill(column(self.heading, self.note, self._pages, buttons, stretch=self._pages))
        self.file_time.hide()
        self.resize(_ACROSS * (_WIDTH + 3 * theme.GAP + 2) + 3 * theme.WIDE, 660)
        self.setAcceptDrops(True)
        self._ticks = QTimer(self, interval=200)
        self._ticks.timeout.connect(self._show_progress)
        self.finished.connect(lambda _result: self._job and self._job.cancel())
        if clip:
            self.follow(clip)

    def follow(self, clip: Path) -> None:
        catalogue = self.workspace.catalogue
        self._say("")
        self._pages.setCurrentIndex(1)
        self._job = self.workspace.work(
            "Following the animals",
            lambda job: _find(catalogue, clip, job),
            self._show,
            lane=Lane.ERRAND,
            failed=lambda error: self._say(str(error), "alarm"),
            ended=self._followed,
            owner=self,
        )
        self._ticks.start()

    def paste(self, card: _Card, text: str) -> None:
        """From this card on, passing over those that are left out."""
        tags, cards = (
            walks.tags_in(text),
            [each for each in self.cards[self.cards.index(card) :] if each.tag.isEnabled()],
        )
        for each, tag in zip(cards, tags, strict=False):
            each.tag.setText(tag)
        if len(tags) == len(cards):
            self._say(_HINT)
        else:
            pasted = f"{count(len(tags), 'tag')} were pasted for {count(len(cards), 'animal')}"
            self._say(f"{pasted}. Check the pictures to see where the list and the walk part.", "caution")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        card = next((each for each in self.cards if each.tag is watched), None)
        if card and event.type() == QEvent.Type.FocusIn:
            self._scroll.ensureWidgetVisible(card)
        if card and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            text = QGuiApplication.clipboard().text() if event.matches(QKeySequence.StandardKey.Paste) else ""
            if len(walks.tags_in(text)) > 1:
                self.paste(card, text)
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                following = [each.tag for each in self.cards[self.cards.index(card) + 1 :] if each.tag.isEnabled()]
                [*following, self.go][0].setFocus(Qt.FocusReason.TabFocusReason)
                self.go.setAutoDefault(True)
                return True
        return False

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self._pages.currentIndex() == 0 and bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.follow(dropped_paths(event)[0])

    def _show_progress(self) -> None:
        if self._job:
            self._doing.setText(f"{self._job.label}…")
            self._bar.setRange(0, self._job.total)
            self._bar.setValue(self._job.done)

    def _followed(self) -> None:
        self._job = None
        self._ticks.stop()
        self._pages.setCurrentIndex(2 if self.cards else 0)
        if self.cards:
            self.cards[0].tag.setFocus()

    def _show(self, found: _Found) -> None:
        self._found = found
        self.file_time.setVisible(found.is_undated)
        self._say(_HINT)
        self._lay_out([self._card(each) for each in found.walkers])

    def _card(self, walker: Walker) -> _Card:
        assert self._found
        card = _Card(walker, self._found)
        card.tag.installEventFilter(self)
        card.tag.textChanged.connect(self._count)
        card.tag.textEdited.connect(lambda _text: self._say(_HINT))
        card.wanted.toggled.connect(self._count)
        card.apart.clicked.connect(lambda: self._part(card))
        return card

    def _part(self, card: _Card) -> None:
        parts = [self._card(each) for each in card.walker.apart()]
        parts[0].tag.setText(card.tag.text())
        cards = {id(each.walker): each for each in [*self.cards, *parts] if each is not card}
        card.deleteLater()
        self._lay_out([cards[id(each)] for each in walks.in_walking_order([each.walker for each in cards.values()])])
        parts[1].tag.setFocus()

    def _lay_out(self, cards: Sequence[_Card]) -> None:
        for card in self.cards:
            self._grid.removeWidget(card)
        self.cards = list(cards)
        before: QWidget = self._scroll
        for place, card in enumerate(cards):
            self._grid.addWidget(card, *divmod(place, _ACROSS))
            card.number(place)
            for control in (card.wanted, card.tag, card.apart):
                self.setTabOrder(before, control)
                before = control
        self.heading.setText(f"{count(len(cards), 'animal')} walked past")
        self._count()

    def _count(self) -> None:
        tagged = len({tag for tag in self._chosen()[1] if tag})
        self.go.setText(f"Enrol {count(tagged, 'animal')}" if tagged else "Enrol")
        self.go.setEnabled(bool(tagged))

    def _chosen(self) -> tuple[list[Walker], list[str]]:
        cards = [each for each in self.cards if each.wanted.isChecked()]
        return [each.walker for each in cards], [each.tag.text().strip() for each in cards]

    def _check(self) -> None:
        walkers, tags = self._chosen()
        self.workspace.read(
            lambda catalogue: walks.check_tags(catalogue, walkers, tags),
            lambda _nothing: self._enrol(walkers, tags),
            failed=lambda error: self._say(str(error), "alarm"),
            owner=self,
        )

    def _enrol(self, walkers: list[Walker], tags: list[str]) -> None:
        workspace, by_file = self.workspace, self.file_time.isVisible() and self.file_time.isChecked()

        def enrol(job: Job) -> str:
            dated = walks.at_file_time(walkers) if by_file else walkers
            report = walks.enrol_walk(workspace.catalogue, dated, tags, study=False, progress=job)
            return f"{count(len(set(tags) - {''}), 'animal')}: {report}"

        def done(said: str) -> None:
            self.accept()
            workspace.said.emit(said)

        # It stays open until the work is done, or a failure would lose every tag that was typed.
        self.go.setEnabled(False)
        self._say("Enrolling…")
        workspace.work(
            "Enrolling",
            enrol,
            done,
            lane=Lane.ERRAND,
            failed=lambda error: self._say(str(error), "alarm"),
            ended=self._count,
            owner=self,
        )

    def _say(self, text: str, role: str = "quiet") -> None:
        self.note.setText(text)
        set_role(self.note, role)


def _find(catalogue: Catalogue, clip: Path, job: Job) -> _Found:
    walkers = walks.find_walkers(catalogue, clip, progress=job)
    portraits = {
        each.crop.key: as_image(each.crop.reduced(2 * _WIDTH)) for walker in walkers for each in walker.portraits
    }
    return _Found(walkers, portraits, list(reading.names(catalogue)), walkers[0].frames[0].entry.date is None)
