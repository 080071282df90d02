"""What a person can do with the photo on show in the review queue."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QDialog

from piebald.catalogue import passes
from piebald.workflows import annotating, review
from piebald.workflows.review_state import ReviewState
from piebald_app.gui.dialogs.annotate import AnnotateDialog
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.dating import ask_date
from piebald_app.gui.dialogs.naming import NewAnimalDialog, WhoDialog
from piebald_app.gui.dialogs.pass_player import open_pass
from piebald_app.gui.screens.base import Screen


class IdentifyActions:
    def __init__(self, screen: Screen, state: ReviewState, show: Callable[[], object]) -> None:
        """`show` puts the state on screen."""
        self.workspace, self.state, self._screen, self._show = screen.workspace, state, screen, show
        self.free_name = ""

    def settle(
        self, decision: Callable[..., object], *arguments: object, item: review.Waiting | None = None, **options: Any
    ) -> None:
        """The next item shows at once; if the decision fails, this one comes back."""
        item = item or self.state.current
        if item:
            self.state.settle(item)
            self.workspace.decide(decision, item.ids, *arguments, ended=partial(self.state.wrote, item), **options)
            self._show()

    def confirm_shown(self) -> None:
        if self.state.current and self.state.candidate:
            self._name(self.state.current, self.state.candidate.name, False)

    def _name(self, item: review.Waiting, name: str, is_new: bool) -> None:
        self.settle(review.confirm, name, item=item, must_be_new=is_new, must_exist=not is_new)
        if is_new:
            self.workspace.upkeep.meet_new_animal()

    def reject(self) -> None:
        if self.state.current and self.state.candidate:
            self.workspace.decide(review.reject, self.state.current.ids, self.state.candidate.individual_id)
            self.state.drop_candidate()
            self._show()

    def ask_new(self) -> None:
        self._ask_name(partial(NewAnimalDialog, free_name=self.free_name))

    def ask_other(self) -> None:
        self._ask_name(WhoDialog)

    def _ask_name(self, kind: Callable[..., QDialog]) -> None:
        item, sighting = self.state.latest, self.state.sighting
        if item and sighting:
            candidates = item.suggestion.candidates if item.suggestion else ()
            dialog = kind(self._screen, self.workspace, sighting, candidates, partial(self._name, item))
            dialog.finished.connect(self._show)  # Its evidence took the place of ours in the queue of work.
            dialog.open()

    def set_side(self, side: str) -> None:
        if side and self.state.sighting:
            self.workspace.decide(annotating.set_side, [self.state.sighting.id], side)

    def ask_date(self) -> None:
        if (item := self.state.current) and (sighting := self.state.sighting):
            undated = [each.id for each in item.sightings if not each.photo.taken_at]
            ask_date(self._screen, self.workspace, [sighting.id] if sighting.photo.taken_at else undated, sighting)

    def play(self) -> None:
        if sighting := self.state.sighting:
            self.workspace.read(
                lambda catalogue: passes.pass_of(catalogue, sighting.id),
                lambda found: (
                    open_pass(self._screen, self.workspace, sighting.id)
                    if found
                    else self._screen.say("This is no clip.")
                ),
                owner=self._screen,
            )

    def separate(self) -> None:
        if self.state.sighting:
            self.workspace.decide(annotating.separate, [self.state.sighting.id])

    def annotate(self) -> None:
        if self.state.sighting:
            AnnotateDialog(self._screen, self.workspace, self.state.sighting).open()

    def show_voucher(self) -> None:
        sighting, candidate = self.state.sighting, self.state.candidate
        if sighting and candidate and candidate.through_id:
            dialog = CompareDialog(self._screen, self.workspace, sighting.id, candidate.through_id)
            dialog.finished.connect(self._show)
            dialog.open()
