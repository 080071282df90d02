"""The review queue: new photos, their candidates and the evidence, all by keyboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QBoxLayout, QPushButton, QSizePolicy, QWidget

from piebald.catalogue import reading
from piebald.catalogue.records import EMPTY, KNOWN, NEW, Candidate, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.matching.terms import KNOWN_FROM
from piebald.workflows import review
from piebald.workflows.explaining import in_plain_words
from piebald.workflows.review_state import SHOWN, ReviewState
from piebald_app.gui import theme
from piebald_app.gui.dialogs import identifying
from piebald_app.gui.dialogs.accept_all import ask_accept_all
from piebald_app.gui.dialogs.empty_frames import ask_clear_empty
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.screens.identify_actions import IdentifyActions
from piebald_app.gui.screens.identify_words import aside, candidate_tile, headline, main_reasons, queue_tile
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import (
    boxed,
    button,
    column,
    empty_state,
    label,
    literal,
    menu_button,
    row,
    set_primary,
)
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.widgets.impossible_note import ImpossibleNote
from piebald_app.gui.widgets.threshold_slider import ThresholdSlider
from piebald_app.gui.widgets.tiles import Strip
from piebald_app.gui.workspace import Workspace

_PREFETCH = 3
_QUEUE_PX, _DECISIONS_PX = 128, 88
_ROOM_FOR_THE_LIST = 1000
"""On a narrower screen, the list of waiting photos gives way to the evidence."""
_ROOM_FOR_ONE_ROW = 860
_PAGE = 20
"""Encounters listed at first, and added each time that the person nears the end."""


class IdentifyScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.state = ReviewState(workspace.threshold)
        self._seeds: dict[int, Sighting] = {}
        self._own_seeds: list[Sighting] = []
        self._do = IdentifyActions(self, self.state, self._show)
        self._listed = _PAGE
        self._called_up = self._awaited = 0
        """A sighting that another screen asked for, which is listed wherever it waits; and that, until it is shown."""
        self._chosen_threshold = workspace.chosen_threshold
        self.queue = Strip(workspace, "Waiting photos")
        self.queue.setFixedWidth(_QUEUE_PX)
        self.queue.chosen.connect(
            lambda: self.queue.selected_ids() and self._act(self.state.go_to, self.queue.selected_ids()[0])
        )
        self.candidates = Strip(workspace, "The likeliest animals, on keys 1 to 5", across=SHOWN)
        self.candidates.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.candidates.clicked.connect(lambda index: self._act(self.state.pick, index.row()))
        self.panel = EvidencePanel(workspace)
        self._impossible = ImpossibleNote(self.panel)
        self.candidates.setFixedHeight(_DECISIONS_PX)
        self._decisions = row(self._decision_buttons(), self.candidates, stretch=self.candidates)
        right = column(self.panel, self._settings(), self._decisions, stretch=self.panel)
        self.aside = label(role="quiet")
        self.news = button(
            "Newer suggestion (F5)",
            partial(self._act, self.state.show_news),
            "refresh",
            tip="Piebald has changed its mind since this photo came on screen",
        )
        self.through = button("", self._do.show_voucher, "link-variant")
        self.accept_all = button("Accept all…", partial(ask_accept_all, self, workspace), "check-all")
        add = button("Add photos…", self._ask_photos, "image-plus")
        advice = "Drop photos, clips or whole folders here. Piebald suggests who is in each, and you decide."
        empty = empty_state(
            "image-search-outline",
            "Nothing to review",
            advice,
            button("Choose photos…", self._ask_photos, "image-plus", primary=True),
            button("Options…", partial(identifying.ask_how_to_identify, self, workspace), tip=identifying.TITLE),
        )
        body = boxed(row(self.queue, right, spacing=theme.TIGHT))
        self.build("Identify", [self.aside, self.through, self.news, self.accept_all, add], body, empty)
        self.headline = self.title
        self._add_shortcuts()
        workspace.threshold_changed.connect(self._follow_threshold)
        workspace.stepped.connect(self.state.release)
        self.queue.verticalScrollBar().valueChanged.connect(self._list_more)

    def _decision_buttons(self) -> QWidget:
        self.accept = button("", self._do.confirm_shown, "check")
        self.unusable = button("", partial(self._do.settle, review.mark_unusable), "broom")
        self.new = button("", self._do.ask_new, "plus")
        for each in (self.accept, self.unusable, self.new):
            each.setObjectName("large")
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # A long name moves no button.
        self.other = button("Someone else… (O)", self._do.ask_other, tip="Search all the animals")
        self.skip = button("Skip (S)", partial(self._act, self.state.step, 1))
        self.more = menu_button(
            "More",
            {
                "It is not this animal (X)": self._do.reject,
                "The photo is unusable (U)": self.unusable.click,
                "It is the left side (L)": partial(self._do.set_side, "left"),
                "It is the right side (R)": partial(self._do.set_side, "right"),
                "Set the date… (D)": self._do.ask_date,
                "Draw boxes… (B)": self._do.annotate,
                "Next photo of this encounter (Space)": partial(self._act, self.state.next_photo),
                "Play the pass (F)": self._do.play,
                "This photo is not part of this encounter": self._do.separate,
                "Clear all the empty frames… (E)": partial(ask_clear_empty, self, self.workspace),
                f"{identifying.TITLE}…": partial(identifying.ask_how_to_identify, self, self.workspace),
            },
        )
        buttons = boxed(column(row(self.accept, self.unusable, self.new), row(self.other, self.skip, self.more)))
        buttons.setMinimumWidth(500)
        return buttons

    def _settings(self) -> QWidget:
        """Shown with the evidence's own tools."""
        self.reasons, self.slider = label(role="quiet", shrink=True), ThresholdSlider(self.workspace)
        self.side = button("", self._take_side, tip="It matches a photo of that side of this animal")
        settings = boxed(row(self.reasons, self.side, self.slider, stretch=self.reasons))
        settings.hide()
        self.panel.closer.toggled.connect(settings.setVisible)
        return settings

    def query(self) -> Callable[[Catalogue], Any]:
        began, listed, called_up = self.state.moment(), self._listed, self._called_up

        def read(catalogue: Catalogue) -> tuple[Any, ...]:
            waiting = review.queue(catalogue, listed, also=called_up)
            seeds = {each.id: each for each in reading.sightings(catalogue, list(_seed_ids(waiting)))}
            return waiting, began, seeds, reading.next_free_name(catalogue)

        return read

    def display(self, found: tuple[Any, ...]) -> None:
        waiting, began, seeds, self._do.free_name = found
        was_empty = not self.state.waiting
        self.state.load(waiting, began)
        for asked in [each for each in self.state.waiting if self._awaited in each.ids]:
            self.state.go_to(asked.ids[0])
            self._awaited = 0
        held = _seed_ids(self.state.waiting[self.state.place :][:1]) - seeds.keys()
        self._seeds = seeds | {each: self._seeds[each] for each in held}
        self._show()
        if was_empty and self.queue.isVisible():
            self.queue.setFocus()

    def show_sighting(self, sighting_id: int) -> None:
        self._called_up = self._awaited = sighting_id
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._own_seeds = []
        self.state.release()
        super().showEvent(event)

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        self.workspace.identify(paths)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._leave(*[self.queue] * (self.width() < _ROOM_FOR_THE_LIST))
        self.queue.setVisible(self.width() >= _ROOM_FOR_THE_LIST)
        is_wide, ways = self.width() >= _ROOM_FOR_ONE_ROW, QBoxLayout.Direction
        self._decisions.setDirection(ways.LeftToRight if is_wide else ways.BottomToTop)

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint() - QSize(_QUEUE_PX * self.queue.isVisibleTo(self), 0)

    def _add_shortcuts(self) -> None:
        keys: dict[str, Callable[[], object]] = {
            str(rank + 1): partial(self._act, self.state.pick, rank) for rank in range(5)
        }
        keys |= {
            "Return": partial(self._press_or, self._do_default),
            "Enter": partial(self._press_or, self._do_default),
            "N": self._do.ask_new,
            "X": self._do.reject,
            "O": self._do.ask_other,
            "B": self._do.annotate,
            "F": self._do.play,
            "U": self.unusable.click,
            "S": self.skip.click,
            "Up": lambda: self.state.place and self._act(self.state.step, -1),
            "Down": self.skip.click,
            "L": partial(self._do.set_side, "left"),
            "R": partial(self._do.set_side, "right"),
            "T": self._take_side,
            "D": self._do.ask_date,
            "F5": self.news.click,
            "Space": partial(self._press_or, partial(self._act, self.state.next_photo)),
            "A": self.accept_all.click,
            "E": partial(ask_clear_empty, self, self.workspace),
            "[": partial(self.panel.step, -1),
            "]": partial(self.panel.step, 1),
        }
        self.keys = list(keys)
        for each in self.findChildren(QAbstractButton):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click must not change what Enter does.
        for key, act in keys.items():
            shortcut = QShortcut(QKeySequence(key), self, autoRepeat=False)
            shortcut.activated.connect(act)

    def _press_or(self, act: Callable[[], object]) -> None:
        """A button that the person has gone to with Tab comes first."""
        focused = self.focusWidget()
        (focused.click if isinstance(focused, QAbstractButton) else act)()

    def _leave(self, *going: QWidget) -> None:
        """Or Qt would hand the keyboard to the next button, which Enter would then press."""
        if self.focusWidget() in going:
            self.setFocus()

    def _act(self, change: Callable[..., object], *arguments: object) -> None:
        change(*arguments)
        self._show()

    def _show(self) -> None:
        state = self.state
        waiting, current, candidates = state.waiting, state.current, state.candidates
        if bool(waiting) != self.accept_all.isEnabled():
            self.setFocus()
        self.set_empty(not waiting)
        self.accept_all.setEnabled(bool(waiting))
        self.workspace.upkeep.reviewing = min(current.ids) if current else 0
        self.queue.blockSignals(True)
        self.queue.set_tiles(
            [each.ids[0] for each in waiting],
            lambda place: queue_tile(
                waiting[place], state.threshold if waiting[place] is current else self.workspace.threshold
            ),
        )
        if current and self.queue.selected_ids() != current.ids[:1]:
            self.queue.select(current.ids[:1])
            self.queue.scrollTo(self.queue.currentIndex())
        self.queue.blockSignals(False)
        tiles = [candidate_tile(each, self._seeds[each.seed_id], key) for key, each in enumerate(candidates, 1)]
        self.candidates.set_tiles([each.individual_id for each in candidates], tiles.__getitem__)
        self.candidates.select([state.candidate.individual_id] if state.candidate else [])
        self._show_verdict(state.candidate)
        self._show_evidence()
        self._list_more()

    def _show_verdict(self, candidate: Candidate | None) -> None:
        state = self.state
        self.headline.setText(headline(state) if state.current else "Identify")
        shares = sorted(candidate.shares if candidate and state.verdict != EMPTY else (), key=lambda each: -each[1])
        self.reasons.setText(main_reasons(shares))
        self.reasons.setToolTip(in_plain_words(shares))
        default = self._default_button()
        for each, text, key, icon in (
            (
                self.accept,
                literal(f"It is {self._shortened(candidate.name)}") if candidate else "No candidate",
                "",
                "check",
            ),
            (self.new, "New animal", " (N)", "plus"),
            (self.unusable, "It is empty", " (U)", "broom"),
        ):
            each.setText(text + (" (Enter)" if each is default else key))
            each.setAccessibleName(text)
            is_own_pick = state.picked and not (state.verdict == KNOWN and state.picked == state.candidates[0])
            set_primary(each, each is default and not is_own_pick, icon)
        self._leave(self.accept, self.unusable, self.news, self.side, self.through)
        self.accept.setEnabled(candidate is not None)
        self.accept.setVisible(default is not self.unusable)
        self.unusable.setVisible(default is self.unusable)
        self.news.setVisible(state.has_news)
        self._show_voucher(candidate)
        side = self._suggested_side()
        self.side.setText(f"{side.capitalize()} side? (T)")
        self.side.setVisible(bool(side))
        self.aside.setText(aside(state, side, self.workspace.seen_at))

    def _show_voucher(self, candidate: Candidate | None) -> None:
        self.through.setVisible(bool(candidate and candidate.through))
        if candidate and candidate.through:
            self.through.setText(literal(f"Through {candidate.through[-24:]}"))
            self.through.setToolTip(
                f"This photo matches that one, which matches {candidate.name}. Click to see the two"
            )

    def _shortened(self, name: str) -> str:
        return self.accept.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 96)

    def _default_button(self) -> QPushButton | None:
        """What Enter presses. There is none while Piebald is unsure and the person has not picked."""
        return self.accept if self.state.answer else {NEW: self.new, EMPTY: self.unusable}.get(self.state.verdict)

    def _suggested_side(self) -> str:
        sighting, answer = self.state.sighting, self.state.answer
        is_match = answer and answer.confidence >= KNOWN_FROM
        return self._seeds[answer.seed_id].side if sighting and not sighting.side and answer and is_match else ""

    def _follow_threshold(self) -> None:
        chosen = self.workspace.chosen_threshold
        self.state.follow_threshold(self.workspace.threshold, at_once=chosen != self._chosen_threshold)
        self._chosen_threshold = chosen
        if self.isVisible():
            self._show()

    def _list_more(self) -> None:
        bar, listed = self.queue.verticalScrollBar(), len(self.state.waiting)
        is_near_the_end = listed - self.state.place <= _PREFETCH + 1 or 0 < bar.maximum() == bar.value()
        if is_near_the_end and self._listed - _PAGE // 2 < listed < self.workspace.waiting:
            self._listed += _PAGE
            self.refresh()

    def _show_evidence(self) -> None:
        state, candidate = self.state, self.state.candidate
        others = [self._seeds[candidate.seed_id]] if candidate else []
        if candidate and self._own_seeds and self._own_seeds[0].individual_id == candidate.individual_id:
            others += [each for each in self._own_seeds if each.is_seed and each.id != candidate.seed_id]
        elif candidate:
            self.workspace.read(
                lambda catalogue: reading.sightings_of(catalogue, candidate.individual_id),
                self._set_own_seeds,
                owner=self,
            )
        ahead = [
            (each.sightings[0], best)
            for each in state.upcoming(_PREFETCH)
            if each.suggestion
            for best in each.suggestion.candidates[:1]
        ]
        self.panel.compare(
            state.sighting,
            others,
            [(sighting.crop_key, self._seeds[best.seed_id].crop_key) for sighting, best in ahead],
        )
        self._impossible.check(
            [state.sighting.id] if state.sighting else [], candidate.individual_id if candidate else None
        )

    def _set_own_seeds(self, sightings: list[Sighting]) -> None:
        if sightings and self.state.candidate and sightings[0].individual_id == self.state.candidate.individual_id:
            self._own_seeds = sightings
            self._show_evidence()

    def _do_default(self) -> None:
        if default := self._default_button():
            default.click()

    def _take_side(self) -> None:
        self._do.set_side(self._suggested_side())

    def _ask_photos(self) -> None:
        prompts.choose_photos(self, "Photos to identify", self.take)


def _seed_ids(waiting: list[review.Waiting]) -> set[int]:
    return {candidate.seed_id for each in waiting if each.suggestion for candidate in each.suggestion.candidates}
