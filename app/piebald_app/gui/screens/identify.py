"""The review queue: new photos, their candidates and the evidence, all by keyboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut

from piebald.catalogue import reading
from piebald.catalogue.records import EMPTY, KNOWN, NEW, Candidate, Sighting
from piebald.catalogue.store import Catalogue
from piebald.matching.terms import verdict_at
from piebald.wording import count, percent
from piebald.workflows import annotating, review
from piebald.workflows.explaining import in_plain_words
from piebald.workflows.review_state import ReviewState
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.accept_all import AcceptAllDialog
from piebald_app.gui.dialogs.annotate import AnnotateDialog
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import (
    boxed,
    button,
    check_box,
    choice,
    column,
    empty_state,
    label,
    literal,
    menu_button,
    row,
)
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.widgets.threshold_slider import ThresholdSlider
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace

_PRESETS = {"Balanced": "balanced", "Fast": "fast", "Thorough": "thorough", "Research baseline": "wildfusion"}
_PREFETCH = 3
_LISTED = 500


class IdentifyScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.state = ReviewState()
        self._seeds: dict[int, Sighting] = {}
        self._own_seeds: list[Sighting] = []
        self._free_name = ""
        self._names: list[str] = []
        self.queue = TileView(workspace, 200, as_list=True, many=False)
        self.queue.chosen.connect(
            lambda: self.queue.selected_ids() and self._act(self.state.go_to, self.queue.selected_ids()[0])
        )
        self.candidates = TileView(workspace, 170, many=False)
        self.candidates.setWrapping(False)
        self.candidates.setFixedHeight(128)
        self.candidates.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.candidates.clicked.connect(lambda index: self._act(self.state.pick, index.row()))
        self.headline, self.reasons = label(role="heading", shrink=True), label(role="quiet", shrink=True)
        self.panel, self.slider = EvidencePanel(workspace), ThresholdSlider(workspace)
        self.accept = button("Accept", self._accept, "check", primary=True)
        self.new = button("New animal (N)", self._ask_new, "plus")
        self.reject = button(
            "Not this one (X)", self._reject, "close", tip="Never suggest this animal for this photo again"
        )
        self.unusable = button("Unusable (U)", partial(self._settle, review.mark_unusable))
        self.skip = button("Skip (S)", partial(self._act, self.state.step, 1))
        self.more = menu_button(
            "More",
            {
                "Another animal, by name… (O)": self._ask_other,
                "Draw boxes, set the side… (B)": self._annotate,
                "Next photo of this encounter (Space)": partial(self._act, self.state.next_photo),
                "This photo is not part of this encounter": lambda: (
                    self.state.sighting and workspace.decide(annotating.separate, [self.state.sighting.id])
                ),
            },
        )
        self.preset = choice(_PRESETS, lambda: setattr(workspace, "preset", self.preset.currentData()))
        self.preset.setToolTip("How much work each new photo gets")
        scenes = check_box(
            "Several animals",
            workspace.find_animals,
            "Identify every animal in a photo, not only the main one",
        )
        scenes.toggled.connect(workspace.set_find_animals)
        self.accept_all = button("Accept all…", self._ask_accept_all, "check-all")
        left = boxed(column(self.queue, self.slider))
        left.setFixedWidth(256)
        buttons = row(self.accept, self.new, self.reject, self.unusable, self.skip, None, self.more)
        right = column(self.headline, self.reasons, self.panel, self.candidates, buttons, spacing=6, stretch=self.panel)
        advice = "Drop photos, clips or whole folders here. Piebald suggests who is in each, and you decide."
        empty = empty_state(
            "image-search-outline",
            "Nothing to review",
            advice,
            button("Choose photos…", self._ask_photos, "image-plus", primary=True),
        )
        self.build(
            "Identify",
            [scenes, self.preset, self.accept_all, button("Add photos…", self._ask_photos, "image-plus")],
            boxed(row(left, right, spacing=12)),
            empty,
        )
        self._add_shortcuts()
        workspace.threshold_changed.connect(self._show)

    def query(self) -> Callable[[Catalogue], Any]:
        settled = self.state.written.copy()

        def read(catalogue: Catalogue) -> tuple[Any, ...]:
            waiting = review.queue(catalogue, _LISTED)
            seed_ids = {
                candidate.seed_id for each in waiting if each.suggestion for candidate in each.suggestion.candidates
            }
            seeds = {each.id: each for each in reading.sightings(catalogue, list(seed_ids))}
            return waiting, settled, seeds, reading.next_free_name(catalogue), reading.names(catalogue)

        return read

    def display(self, found: tuple[Any, ...]) -> None:
        waiting, settled, self._seeds, self._free_name, self._names = found
        was_empty = not self.state.waiting
        self.state.load(waiting, settled)
        self._show()
        if was_empty:
            self.queue.setFocus()

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        self.workspace.identify(paths)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.candidates.set_tile_width(max((self.width() - 306) // 5, 90), 74)

    def _add_shortcuts(self) -> None:
        keys: dict[str, Callable[[], object]] = {
            str(rank + 1): partial(self._act, self.state.pick, rank) for rank in range(5)
        }
        keys |= {
            "Return": self._accept,
            "Enter": self._accept,
            "N": self._ask_new,
            "X": self._reject,
            "O": self._ask_other,
            "B": self._annotate,
        }
        keys |= {
            "U": self.unusable.click,
            "S": self.skip.click,
            "Space": partial(self._act, self.state.next_photo),
            "A": self.accept_all.click,
        }
        keys |= {"[": partial(self.panel.step, -1), "]": partial(self.panel.step, 1)}
        for key, act in keys.items():
            shortcut = QShortcut(QKeySequence(key), self, autoRepeat=False)
            shortcut.activated.connect(act)

    def _act(self, change: Callable[..., object], *arguments: object) -> None:
        change(*arguments)
        self._show()

    def _show(self) -> None:
        state = self.state
        waiting, current, candidates = state.waiting, state.current, state.candidates
        self.set_empty(not waiting)
        self.accept_all.setEnabled(bool(waiting))
        self.queue.blockSignals(True)
        self.queue.set_tiles([each.ids[0] for each in waiting], lambda place: self._queue_tile(waiting[place]))
        if current and self.queue.selected_ids() != current.ids[:1]:
            self.queue.select(current.ids[:1])
            self.queue.scrollTo(self.queue.currentIndex())
        self.queue.blockSignals(False)
        tiles = [
            Tile(self._seeds[each.seed_id].crop_key, f"{rank}   {each.name}", f"{percent(each.confidence)} sure")
            for rank, each in enumerate(candidates, 1)
        ]
        self.candidates.set_tiles([each.individual_id for each in candidates], tiles.__getitem__)
        self.candidates.select([state.candidate.individual_id] if state.candidate else [])
        self._show_verdict(state.candidate)
        self._show_evidence()

    def _show_verdict(self, candidate: Candidate | None) -> None:
        current, answer = self.state.current, self.state.answer(self.workspace.threshold)
        suggestion = current.suggestion if current else None
        verdict = suggestion and verdict_at(suggestion, self.workspace.threshold)
        closest = f". The closest is {candidate.name}: {percent(candidate.confidence)}" if candidate else ""
        if suggestion is None:
            headline = "Not identified yet"
        elif answer:
            is_known = verdict == KNOWN and answer == suggestion.candidates[0]
            headline = f"{'Probably' if is_known else 'Could be'} {answer.name}: {percent(answer.confidence)} sure"
        elif verdict == EMPTY:
            headline = "No animal seen in this photo"
        elif verdict == NEW:
            headline = f"Probably a new animal: {percent(suggestion.p_new)} sure{closest}"
        else:
            headline = f"Not sure who this is{closest}"
        photos = (
            f"  (photo {self.state.photo + 1} of {len(current.sightings)} in this encounter)"
            if current and len(current.sightings) > 1
            else ""
        )
        self.headline.setText(headline + photos)
        shares = in_plain_words(candidate.shares) if candidate and verdict != EMPTY else ""
        self.reasons.setText(shares and f"Likeness comes from: {shares}")
        without_name = {NEW: "Name it (Enter)", EMPTY: "It is empty (Enter)"}.get(
            verdict or "", "Click an animal to choose"
        )
        self.accept.setText(literal(f"It is {answer.name[:18]} (Enter)") if answer else without_name)
        self.accept.setEnabled(answer is not None or verdict in (NEW, EMPTY))
        self.reject.setEnabled(candidate is not None)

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

    def _set_own_seeds(self, sightings: list[Sighting]) -> None:
        if sightings and self.state.candidate and sightings[0].individual_id == self.state.candidate.individual_id:
            self._own_seeds = sightings
            self._show_evidence()

    def _queue_tile(self, item: review.Waiting) -> Tile:
        first, suggestion, threshold = item.sightings[0], item.suggestion, self.workspace.threshold
        what = Path(first.photo.path).name if len(item.sightings) == 1 else count(len(item.sightings), "photo")
        if suggestion is None:
            return Tile(first.crop_key, "Waiting…", what, "quiet")
        if best := suggestion.known(threshold):
            return Tile(first.crop_key, f"{best.name}?", f"{percent(best.confidence)} · {what}", "accent")
        if best := suggestion.best(threshold):
            return Tile(first.crop_key, f"Could be {best.name}", f"{percent(best.confidence)} · {what}", "text")
        titles = {NEW: ("New animal?", "caution"), EMPTY: ("No animal", "quiet")}
        title, tone = titles.get(verdict_at(suggestion, threshold), ("Not sure", "text"))
        return Tile(first.crop_key, title, what, tone)

    def _settle(
        self, decision: Callable[..., object], *arguments: object, item: review.Waiting | None = None, **options: Any
    ) -> None:
        """The next item shows at once; if the decision fails, this one comes back."""
        item = item or self.state.current
        if item:
            self.state.settle(item)
            self.workspace.decide(decision, item.ids, *arguments, ended=partial(self.state.wrote, item), **options)
            self._show()

    def _accept(self) -> None:
        if answer := self.state.answer(self.workspace.threshold):
            self._settle(
                review.confirm,
                answer.name,
                done=lambda _: self.workspace.said.emit(f"Confirmed {answer.name}. Ctrl+Z takes it back."),
            )
        elif self.state.current and (suggestion := self.state.current.suggestion):
            verdict = verdict_at(suggestion, self.workspace.threshold)
            if verdict == EMPTY:
                self.unusable.click()
                self.workspace.said.emit("Set the empty photo aside as unusable. Ctrl+Z takes it back.")
            elif verdict == NEW:
                self._ask_new()

    def _reject(self) -> None:
        if self.state.current and self.state.candidate:
            self.workspace.decide(review.reject, self.state.current.ids, self.state.candidate.individual_id)
            self._act(self.state.drop_candidate)

    def _ask_new(self) -> None:
        if item := self.state.current:
            prompts.ask_text(
                self,
                "Name the new animal",
                "",
                self._free_name,
                "Add",
                lambda name: self._settle(review.confirm, name, item=item, must_be_new=True),
            )

    def _ask_other(self) -> None:
        if item := self.state.current:
            prompts.ask_text(
                self,
                "Who is it?",
                "",
                "",
                "Confirm",
                lambda name: self._settle(review.confirm, name, item=item),
                self._names,
            )

    def _annotate(self) -> None:
        if self.state.sighting:
            AnnotateDialog(self, self.workspace, self.state.sighting).open()

    def _ask_accept_all(self) -> None:
        self.workspace.read(
            review.queue, lambda waiting: AcceptAllDialog(self, self.workspace, waiting).open(), owner=self
        )

    def _ask_photos(self) -> None:
        prompts.choose_photos(self, "Photos to identify", self.take)
