"""A blind second review: pairs of confirmed photos, without names, scores or lines."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QLabel

from piebald.catalogue import reading
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.reports.link_words import agreement_in_words
from piebald.study.agreement import Agreement
from piebald.workflows import blind_review
from piebald.workflows.blind_review import USUAL_SAMPLE, Pair
from piebald_app.gui.dialogs.person import ask_person
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import button, empty_state, label, literal, row
from piebald_app.gui.widgets.pair_judge import PairJudge
from piebald_app.gui.workspace import Workspace

_AHEAD = 6
Photos = tuple[Sighting, Sighting]


class BlindScreen(Screen):
    """The agreement shows only between rounds, or each answer would give away what the catalogue says."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.pairs: list[Photos] = []
        """The one on show first."""
        self._judged = self._goal = self._unwritten = self._answers = 0
        self.position, self.reviewer = label(role="heading"), button("", self._ask_reviewer, "account-outline")
        self.reviewer.setToolTip("Not you? Each reviewer has their own sample and agreement")
        advice = label("Do these two photos show one animal? Go by the markings alone.", "quiet", wrap=True)
        self.judge = PairJudge(workspace, None, advice, row(None))
        self.judge.panel.show_captions = False
        self.judge.answered.connect(self._answer)
        self.start = button("", self._start, "eye-off-outline", primary=True)
        self.disputes = button("See the disputes", lambda: self.wants_place.emit("audit"), "flag-outline")
        between = empty_state("eye-off-outline", "Blind second review", "." * 80, self.start, self.disputes)
        self.result = between.findChildren(QLabel)[-1]
        self.build("Second review", [self.position, self.reviewer], self.judge, between)

    def query(self) -> Callable[[Catalogue], Any]:
        state = self._answers, self._unwritten

        def read(catalogue: Catalogue) -> tuple[object, list[Photos], Agreement]:
            pairs = [
                (reading.sighting(catalogue, each.first), reading.sighting(catalogue, each.second))
                for each in blind_review.sample(catalogue, _AHEAD)
            ]
            return state, pairs, blind_review.agreement(catalogue, catalogue.person)

        return read

    def display(self, found: tuple[object, list[Photos], Agreement]) -> None:
        state, pairs, agreement = found
        if state != (self._answers, 0):  # It was read before the last answer, and is read again.
            return
        self.pairs, self._judged = pairs, agreement.judged + agreement.undecided
        self.reviewer.setText(literal(f"Reviewer: {self.workspace.catalogue.person}"))
        self.result.setText(_result(agreement, bool(pairs)))
        self.start.setText(f"Judge up to {USUAL_SAMPLE} {'more ' * bool(self._judged)}pairs")
        self.start.setEnabled(bool(pairs))
        self.disputes.setVisible(agreement.judged > agreement.links_upheld + agreement.non_matches_upheld)
        self._show()
        self.set_empty(not pairs or self._judged >= self._goal)

    def _ask_reviewer(self) -> None:
        def start_over() -> None:
            self._goal = 0
            self.refresh()

        ask_person(self, self.workspace, start_over)

    def _start(self) -> None:
        self._goal = self._judged + USUAL_SAMPLE
        self._show()
        self.set_empty(False)
        self.judge.setFocus()  # Or the first answer would get it, and look advised.

    def _show(self) -> None:
        is_open = bool(self.pairs) and self._judged < self._goal
        self.judge.set_open(is_open)
        self.position.setText(f"Pair {self._judged + 1:,} of {self._goal:,}" * is_open)
        if is_open:
            self.judge.panel.prefetch(*(photo for pair in self.pairs[2:0:-1] for photo in pair))
            self.judge.panel.compare(self.pairs[0][0], self.pairs[0][1:])

    def _answer(self, same: bool | None) -> None:
        def ended() -> None:
            self._unwritten -= 1

        one, other = self.pairs.pop(0)
        self._answers, self._unwritten, self._judged = self._answers + 1, self._unwritten + 1, self._judged + 1
        self.workspace.decide(blind_review.judge, Pair(one.id, other.id), same, ended=ended, owner=self)
        self._show()


def _result(agreement: Agreement, has_more: bool) -> str:
    if agreement.judged:
        return f"{agreement_in_words(agreement)} The study's report says so too."
    if not has_more:
        return "There is nothing to review until an animal has been named in two encounters."
    return (
        "You get a random sample of the confirmed matches, mixed with look-alikes, without names, scores or lines. "
        "Piebald then says how often you agreed with the catalogue. Where you did not, it opens a dispute."
    )
