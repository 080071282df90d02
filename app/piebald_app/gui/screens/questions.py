"""Same or different? The questions that will change the count most, one pair of photos at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QStackedWidget

from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count, percent
from piebald.workflows import auditing, linking, questioning
from piebald.workflows.linking import MATTERS_FROM, Outlook, Question
from piebald.workflows.questioning import Posed
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.count_range import CountRange
from piebald_app.gui.widgets.pair_judge import PairJudge
from piebald_app.gui.widgets.tiles import Strip, Tile
from piebald_app.gui.workspace import Workspace

_COMPARING = "Comparing photos"
_AHEAD = 6
_LOOP_PX, _MOST_IN_A_LOOP = 96, 8
_MOST_UNDONE = 50
_WORTH_JOINING = 3
"""Fewer are as quickly answered."""


class QuestionsScreen(Screen):
    filled_by = ("Grouping", _COMPARING)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.shown: Posed | None = None
        self.outlook: Outlook | None = None
        self._ahead: list[Posed] = []
        """About other groups than the one on show, so that any answer leaves them worth asking."""
        self._chosen: list[tuple[int, int]] = []
        self._answered: deque[Question] = deque(maxlen=_MOST_UNDONE)
        """An undo opens one of these again, and the next key is meant for that very pair."""
        self._answers = self._unwritten = 0
        self._keeps_pair = True
        self._is_counting = self._is_count_stale = False
        self.tally, self.range = label(role="heading"), CountRange()
        self.advice = label(role="quiet", wrap=True)
        self._titles = label(role="heading", shrink=True), label(role="heading", shrink=True)
        for each in self._titles:
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.loop = Strip(workspace, "Answers that contradict each other", across=_MOST_IN_A_LOOP)
        self.loop.setFixedHeight(_LOOP_PX)
        self.loop.hide()
        self.evidence = button("Evidence (E)", None, "magnify", tip="The markings that match, and how sure Piebald is")
        self.evidence.setCheckable(True)
        self.evidence.toggled.connect(self._show_evidence)
        self.chance = label(role="quiet")
        above = column(self.loop, row(*self._titles))
        self.judge = PairJudge(workspace, above, self.advice, row(None, self.chance, self.evidence))
        self.judge.answered.connect(self._answer)
        QShortcut("E", self.judge).activated.connect(self.evidence.click)
        self.compare = button(
            "Compare new photos", self._compare, "compare", tip="Group what waits, and check the names"
        )
        self.join = button("Join the sure", self._join, "set-merge", tip="The groups that Piebald has become sure of")
        self.join.setEnabled(False)
        self.build("Same or different?", [self.tally, self.range, self.join, self.compare], self.judge, self._endings())
        workspace.stepped.connect(self._start_over)

    def _endings(self) -> QStackedWidget:
        self.ending = QStackedWidget()
        advice = "Give Piebald some unnamed photos. It joins what is sure, and asks you about the rest here."
        to_groups = partial(self.wants_place.emit, "groups")
        start = button("Go to Groups", to_groups, "select-group", primary=True)
        self.ending.addWidget(empty_state("help-circle-outline", "Nothing to ask yet", advice, start))
        advice = "Piebald compares the photos with each other first, and then asks about what it is not sure of."
        self.begin = button("Compare the photos", self._compare, "compare", primary=True)
        self.ending.addWidget(empty_state("compare", "Some photos are not compared yet", advice, self.begin))
        advice = "No pair is left that is likely to change the count. What doubt remains, these photos cannot settle."
        self.name = button("Name the groups", to_groups, "tag-multiple-outline", primary=True)
        self.ending.addWidget(empty_state("check-circle-outline", "No more questions are worth it", advice, self.name))
        return self.ending

    def ask(self, pairs: Sequence[tuple[int, int]]) -> None:
        """These pairs of sightings come first."""
        self._chosen = list(pairs)
        self._answered.clear()
        self._start_over()

    def query(self) -> Callable[[Catalogue], Any]:
        shown, state = self.shown if self._keeps_pair else None, self._state()
        chosen, answered = list(self._chosen), list(self._answered)
        return lambda catalogue: (state, questioning.upcoming(catalogue, _AHEAD, chosen, shown, answered))

    def display(self, found: tuple[object, list[Posed]]) -> None:
        state, posed = found
        if state != self._state() or self._unwritten:  # It was read before the last answer, and is read again.
            return
        self._keeps_pair = True
        self._ahead = posed
        self._advance()
        self.set_empty(self.shown is None)
        self._count()

    def _state(self) -> object:
        return self._answers, self._unwritten, self._keeps_pair

    def _start_over(self) -> None:
        """After an undo, the question that it opened again should be the one on show."""
        self._keeps_pair = False
        self.refresh()

    def _advance(self) -> None:
        self.shown = shown = self._ahead.pop(0) if self._ahead else None
        self.judge.set_open(shown is not None)
        if shown is None:
            return
        panel, loop = self.judge.panel, shown.loop[-_MOST_IN_A_LOOP:] if len(shown.loop) > 1 else []
        ahead = [(each.first.crop_key, each.second.crop_key) for each in self._ahead[:1]]
        panel.prefetch(*(photo for each in reversed(self._ahead[:2]) for photo in (each.first, each.second)))
        panel.compare(shown.first, [shown.second], ahead)
        for title, text in zip(self._titles, shown.titles, strict=True):
            title.setText(text)
        self.loop.setVisible(bool(loop))
        self.loop.set_tiles(range(1, len(loop) + 1), lambda place: _loop_tile(*loop[place]))
        self.advice.setText(_advice(shown, self.outlook))
        self._show_evidence()

    def _show_evidence(self) -> None:
        self.judge.panel.set_marks(is_on := self.evidence.isChecked())
        self.chance.setText(f"{percent(self.shown.question.chance)} likely the same" if is_on and self.shown else "")

    def _answer(self, same: bool | None) -> None:
        if not (shown := self.shown):
            return
        one, other = shown.first, shown.second
        if not (same and one.name and other.name and one.name != other.name):
            self._write(shown, same)
            return
        names = choice({str(each.name): each.individual_id for each in shown.best_known_first})
        text = f"{one.name} and {other.name} become one animal. The other name is kept among her other names."

        def merge() -> None:
            self._write(shown, True, names.currentData())

        prompts.Form(self, "Which name stays?", text, "Merge them", merge, {"Name": names}).open()

    def _write(self, shown: Posed, same: bool | None, keep: int | None = None) -> None:
        def ended() -> None:
            self._unwritten -= 1

        self._answers, self._unwritten = self._answers + 1, self._unwritten + 1
        self._chosen = [each for each in self._chosen if set(each) != {shown.first.id, shown.second.id}]
        pair = {shown.question.first, shown.question.second}
        for earlier in [each for each in self._answered if {each.first, each.second} == pair]:
            self._answered.remove(earlier)
        self._answered.append(shown.question)
        said = shown.outcome(same)
        self.workspace.decide(
            linking.answer, shown.question, same, keep=keep, done=lambda _: self.say(said), ended=ended, owner=self
        )
        if shown.loop:  # What to ask next depends on the answer.
            self._ahead = []
        self._advance()

    def _count(self) -> None:
        """Beside the questions, since it takes many draws."""
        self._is_count_stale = self._is_counting
        if self._is_counting:
            return

        def ended() -> None:
            self._is_counting = False
            if self._is_count_stale and self.isVisible():
                self._count()

        self._is_counting, catalogue = True, self.workspace.catalogue
        self.workspace.runner.run(
            Lane.ERRAND, lambda _job: linking.outlook(catalogue), self._show_count, ended=ended, owner=self
        )

    def _show_count(self, outlook: Outlook) -> None:
        self.outlook, counted = outlook, outlook.count
        self.tally.setText(_count_in_words(outlook) if counted.high else "")
        self.range.set_count(counted)
        self.range.setVisible(bool(counted.high))
        self.compare.setEnabled(bool(outlook.ungrouped or outlook.unchecked))
        self.ending.setCurrentIndex(0 if not counted.high else 1 if outlook.ungrouped or outlook.unchecked else 2)
        self.name.setVisible(bool(self.workspace.waiting))
        self.join.setEnabled(outlook.sure > 0)
        if self.shown:
            self.advice.setText(_advice(self.shown, outlook))

    def _join(self) -> None:
        self.join.setEnabled(False)
        self.workspace.decide(linking.join_the_sure, done=lambda _: self._start_over(), owner=self)

    def _compare(self) -> None:
        workspace = self.workspace

        def work(job: Job) -> None:
            changed = partial(workspace.runner.post, workspace.trickle)
            linking.link(workspace.catalogue, progress=job, on_change=changed)
            if linking.outlook(workspace.catalogue).unchecked:
                auditing.audit(workspace.catalogue, progress=job, on_change=changed)

        workspace.work(_COMPARING, work)


def _count_in_words(outlook: Outlook) -> str:
    low, best, high = outlook.count
    return count(best, "animal") if low == high else f"About {count(best, 'animal')} ({low:,} to {high:,})"


def _advice(shown: Posed, outlook: Outlook | None) -> str:
    if len(shown.loop) == 1:
        return "An earlier answer and today's names disagree. Please look again."
    if shown.loop:
        return "The answers above cannot all be right. Please look at this pair again."
    if outlook and outlook.sure >= _WORTH_JOINING:
        return f"Piebald is now sure of more groups: “Join the sure” saves {count(outlook.sure, 'question')}."
    if outlook and outlook.questions:
        return f"{count(outlook.questions, 'question')} may well change the count. Each answer can be undone."
    if outlook and outlook.ungrouped:
        return f"Compare new photos first: {count(outlook.ungrouped, 'photo is', 'photos are')} in no question yet."
    if outlook and shown.question.doubt < MATTERS_FROM:
        then = "here" if shown.first.name and shown.second.name else "and name the groups"
        return f"You may stop {then}: the questions that are left will seldom change the count."
    return "Each answer can be undone."


def _loop_tile(photo: Sighting, same: bool) -> Tile:
    if same:
        return Tile(photo.crop_key, "Same as the next", "", "good", "equal")
    return Tile(photo.crop_key, "Not the first", "", "alarm", "not-equal-variant")
