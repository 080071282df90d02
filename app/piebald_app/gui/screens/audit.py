"""Likely mistakes, worst first, each with its evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget

from piebald.catalogue import findings, reading
from piebald.catalogue.changes import Changes
from piebald.catalogue.conflicts import Conflict, open_conflicts
from piebald.catalogue.findings import DUPLICATE, LUMPED, MISLABEL, LastAudit, strength
from piebald.catalogue.kinds import EXISTS
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.study import impossible
from piebald.wording import count
from piebald.workflows import auditing, herd, review
from piebald.workflows.auditing import DISPUTE, Doubt
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, column, empty_state, label, literal, row, set_primary
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.widgets.tiles import Tile, TileView, sighting_tile
from piebald_app.gui.workspace import Workspace

_CHECK, _CHECKING = "Check every seed", "Checking every seed"
_MOST_LISTED = 100
"""Of the audit's findings, and of impossible matches. More come as these are dealt with."""
_NOT_ABOUT_TIME_OR_PLACE = frozenset(
    {"checked", "grouped", "link", "blind_answer", "opinion", "rejection", "cover", "detail", "field"}
)


@dataclass(frozen=True)
class Clash:
    """A merge's conflict about anything but who is in a photo, which is shown as a dispute."""

    conflict: Conflict
    sighting: Sighting | None
    kind: str = "conflict"


class AuditScreen(Screen):
    filled_by = (_CHECKING,)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.doubts: list[Doubt | Clash] = []
        self._ids: dict[object, int] = {}
        self._impossible: list[impossible.Impossibility] = []
        self._times_changed, self._is_reading_times = True, False
        self._shown: Doubt | Clash | None = None
        self._last: LastAudit | None = None
        self.list = TileView(workspace, 200, as_list=True, many=False, name="Doubts")
        self.list.setMinimumWidth(200)
        self.list.setMaximumWidth(280)
        self.list.chosen.connect(self._show)
        self.panel = EvidencePanel(workspace)
        self.strip = TileView(workspace, 120, name="Her photos")
        self.strip.set_tile_width(120, 56)
        self.strip.setWrapping(False)
        self.strip.setHorizontalScrollBarPolicy(self.strip.verticalScrollBarPolicy())
        self.strip.setFixedHeight(124)
        self.strip.chosen.connect(self._offer_split)
        self.headline, self._detail = label(role="heading", shrink=True), label(role="quiet", wrap=True)
        self.fix, self.keep = button("", self._fix, primary=True), button("", self._keep)
        self.run, self.state = button(_CHECK, self._run, "shield-search"), label(role="quiet")
        right = column(
            self.headline, self._detail, self.panel, self.strip, row(self.fix, self.keep, None), stretch=self.panel
        )
        self.build("Audit", [self.state, self.run], boxed(row(self.list, right, spacing=12)), self._endings())
        self._times_soon = QTimer(self, singleShot=True, interval=500)  # After the decision has been shown.
        self._times_soon.timeout.connect(self._read_times)
        workspace.fed.connect(self._note_changes)

    def _endings(self) -> QStackedWidget:
        self._ending = QStackedWidget()
        advice = (
            "Piebald can check every seed against all the others, to find photos with the wrong name, one animal "
            "under two names, and two animals under one. Disputed and impossible matches show here too."
        )
        start = button(_CHECK, self._run, primary=True)
        self._ending.addWidget(empty_state("shield-search", "The names are not checked yet", advice, start))
        advice = (
            "The audit has no doubt left about the seeds that it checked. It does not question what a person has "
            "answered: a blind second review does."
        )
        self.second = button("Second review", lambda: self.wants_place.emit("blind"), "eye-off-outline", primary=True)
        self._ending.addWidget(empty_state("shield-check", "Nothing to look at", advice, self.second))
        return self._ending

    def query(self) -> Callable[[Catalogue], Any]:
        if not self._times_soon.isActive():
            self._read_times()
        cannot_be = self._impossible

        def read(catalogue: Catalogue) -> tuple[list[Doubt | Clash], LastAudit | None]:
            clashes = [
                Clash(each, reading.sighting(catalogue, each.sighting_id) if each.sighting_id else None)
                for each in open_conflicts(catalogue)
                if each.other_name is None
            ]
            return [
                *auditing.disputes(catalogue),
                *clashes,
                *auditing.impossibilities(catalogue, cannot_be, _MOST_LISTED),
                *auditing.kept_doubts(catalogue, _MOST_LISTED),
            ], findings.last_audit(catalogue)

        return read

    def display(self, found: tuple[list[Doubt | Clash], LastAudit | None]) -> None:
        place = self.list.ids.index(chosen[0]) if (chosen := self.list.selected_ids()) else 0
        doubts, self._last = found
        self.doubts = doubts
        self._ending.setCurrentIndex(int(bool(self._last and 0 < self._last.seeds <= self._last.checked)))
        self.set_empty(not doubts)
        self._show_state()
        # Rows are known by what they are about, so a running audit never swaps the one that is being read.
        ids = [self._ids.setdefault(_subject(each), len(self._ids) + 1) for each in doubts]
        self.list.set_tiles(ids, lambda each: _tile(doubts[each]))
        if not self.list.selected_ids():
            self.list.select(ids[place : place + 1] or ids[-1:])
        self._show()

    @property
    def current(self) -> Doubt | Clash | None:
        return next((self.doubts[self.list.ids.index(each)] for each in self.list.selected_ids()), None)

    def _note_changes(self, changes: Changes) -> None:
        if changes.tables - _NOT_ABOUT_TIME_OR_PLACE:
            self._times_changed = True
            self._times_soon.start()

    def _read_times(self) -> None:
        """Impossible matches take a pass over every confirmed photo, so the list does not wait for them."""

        def arrived(found: list[impossible.Impossibility]) -> None:
            if found != self._impossible:
                self._impossible = found
                self.refresh()

        def ended() -> None:
            self._is_reading_times = False
            self._times_soon.start()

        if self._times_changed and not self._is_reading_times and self.isVisible():
            self._times_changed, self._is_reading_times = False, True
            catalogue = self.workspace.catalogue
            self.workspace.runner.run(
                Lane.ERRAND, lambda _job: impossible.in_catalogue(catalogue), arrived, ended=ended, owner=self
            )

    def _run(self) -> None:
        workspace = self.workspace
        if running := self._running():
            running.cancel()
            return
        workspace.work(
            _CHECKING,
            lambda job: auditing.audit(
                workspace.catalogue, progress=job, on_change=lambda: workspace.runner.post(workspace.trickle)
            ),
            lambda doubts: self.say(f"The audit found {count(len(doubts), 'doubt') if doubts else 'no doubt'}."),
            lane=Lane.AUDIT,
        )
        self._show_state()

    def _running(self) -> Job | None:
        return next((job for job in self.workspace.runner.jobs if job.lane == Lane.AUDIT), None)

    def _show_state(self) -> None:
        last = self._last
        is_partial = last and last.checked < last.seeds
        self.run.setText("Stop checking" if self._running() else "Go on checking" if is_partial else _CHECK)
        if last and is_partial:
            self.state.setText(f"{last.checked:,} of {count(last.seeds, 'seed')} checked")
        elif last:
            self.state.setText(f"{count(last.seeds, 'seed')} checked on {datetime.fromisoformat(last.at):%d %b %Y}")

    def _show(self) -> None:
        doubt = self.current
        if doubt is None or doubt == self._shown:
            return
        is_same = self._shown is not None and _subject(self._shown) == _subject(doubt)
        self._shown = doubt
        headline, detail, fix, keep = _words(doubt)
        self.headline.setText(headline)
        self._detail.setText(detail)
        self.fix.setText(literal(fix))
        self.fix.setEnabled(doubt.kind != LUMPED)
        self.keep.setText(literal(keep))
        self.strip.setVisible(doubt.kind == LUMPED)
        if isinstance(doubt, Clash):
            set_primary(self.fix, False)
            self.panel.compare(doubt.sighting, [])
            return
        set_primary(self.fix, doubt.kind in (MISLABEL, DUPLICATE, LUMPED) and doubt.confidence >= 0.5)
        self.panel.compare(doubt.sighting, [doubt.other] if doubt.other else [])
        if doubt.kind == LUMPED:
            if not is_same:
                self.strip.set_tiles([], lambda _place: sighting_tile(doubt.sighting))
            arrived = partial(self._show_parts, doubt, is_same)
            self.workspace.read(lambda catalogue: auditing.second_animal(catalogue, doubt), arrived, owner=self)
        elif doubt.kind == MISLABEL:
            arrived = partial(self._show_own, doubt)
            self.workspace.read(lambda each: auditing.other_seeds(each, doubt.sighting), arrived, owner=self)

    def _show_own(self, doubt: Doubt, own: list[Sighting]) -> None:
        if doubt is self._shown and doubt.other:
            self.panel.compare(doubt.sighting, list(dict.fromkeys([doubt.other, *own])))

    def _show_parts(self, doubt: Doubt, is_same: bool, parts: tuple[list[Sighting], list[Sighting]]) -> None:
        if doubt is self._shown:
            photos = parts[0] + parts[1]
            self.strip.set_tiles([each.id for each in photos], lambda place: sighting_tile(photos[place]))
            if not is_same or not self.strip.selected_ids():
                self.strip.select([each.id for each in parts[0]])
            self._offer_split()

    def _offer_split(self) -> None:
        if self._shown and self._shown.kind == LUMPED:
            selected = len(self.strip.selected_ids())
            self.fix.setText(f"Split off the {count(selected, 'selected photo')}…")
            self.fix.setEnabled(0 < selected < len(self.strip.ids))

    def _fix(self) -> None:
        doubt, decide = self.current, self.workspace.decide
        if doubt is None:
            return
        if isinstance(doubt, Clash):
            decide(herd.settle_conflict, doubt.conflict.id, take=True)
        elif doubt.kind == DUPLICATE and doubt.other:
            decide(herd.merge, doubt.sighting.individual_id, doubt.other.individual_id)
        elif doubt.kind == LUMPED:
            self.workspace.read(reading.next_free_name, partial(self._ask_split, self.strip.selected_ids()), owner=self)
        elif not doubt.suggested:
            decide(review.send_back, [doubt.sighting.id])
        elif doubt.opinion:
            decide(herd.settle, doubt.opinion.id, doubt.suggested)
        else:
            decide(review.confirm, [doubt.sighting.id], doubt.suggested, must_exist=True)

    def _ask_split(self, ids: list[int], free_name: str) -> None:
        text = f"This makes a new animal of {count(len(ids), 'photo')}."
        split = partial(self.workspace.decide, herd.split, ids)
        prompts.ask_text(self, "Name the second animal", text, free_name, "Split off", split)

    def _keep(self) -> None:
        doubt = self.current
        if isinstance(doubt, Clash):
            self.workspace.decide(herd.settle_conflict, doubt.conflict.id, take=False)
        elif doubt and doubt.opinion:
            self.workspace.decide(herd.settle, doubt.opinion.id)
        elif doubt:
            self.workspace.decide(auditing.mark_right, doubt)


def _subject(doubt: Doubt | Clash) -> object:
    if isinstance(doubt, Clash):
        return doubt.kind, doubt.conflict.id
    if doubt.opinion:
        return doubt.kind, doubt.opinion.id
    if doubt.kind in (DUPLICATE, LUMPED):
        return doubt.kind, doubt.sighting.individual_id, doubt.suggested
    return doubt.kind, doubt.sighting.id, doubt.suggested


def _words(doubt: Doubt | Clash) -> tuple[str, str, str, str]:
    """The headline, the detail, and the buttons that change it and keep it."""
    if isinstance(doubt, Clash):
        detail = f"{doubt.conflict} “There” is the catalogue that was merged in."
        return f"Two people changed {doubt.conflict.subject} differently", detail, "Take theirs", "Keep mine"
    name, other = doubt.sighting.name or "unnamed", doubt.suggested
    fix, keep = f"Change it to {other[:20]}" if other else "Send back to review", f"Keep it as {name[:20]}"
    if doubt.opinion:
        return f"{doubt.opinion.who} disputes that this is {name}", doubt.opinion.note, fix, keep
    if doubt.kind == DUPLICATE:
        fix = f"Merge {name[:20]} into {other[:20]}"
        return f"{name} and {other} may be one animal", doubt.reason, fix, "They are two animals"
    if doubt.kind == LUMPED:
        sides = "" if doubt.sighting.side else " If they show the other flank, set their side instead."
        return f"{name} may be two animals", doubt.reason + sides, "Split off…", "They are all one animal"
    named_by = f" {doubt.sighting.decided_by} named it {name}." if doubt.sighting.decided_by else ""
    if doubt.kind == MISLABEL:
        return f"This photo of {name} may show {other or 'another animal'}", doubt.reason + named_by, fix, keep
    return f"This cannot be {name}, unless a date or a place is wrong", doubt.reason + named_by, fix, keep


def _tile(doubt: Doubt | Clash) -> Tile:
    if isinstance(doubt, Clash):
        about = "Keep or delete?" if doubt.conflict.field == EXISTS else f"Which {doubt.conflict.field}?"
        return Tile(doubt.sighting.crop_key if doubt.sighting else None, doubt.conflict.subject, about, "caution")
    name, key = doubt.sighting.name or "Unnamed", doubt.sighting.crop_key
    chance, tone = f"({strength(doubt.confidence)})", "caution" if doubt.confidence >= 0.5 else "quiet"
    if doubt.kind == DUPLICATE:
        return Tile(key, f"{name} = {doubt.suggested}?", f"Enrolled twice? {chance}", tone)
    if doubt.kind == LUMPED:
        return Tile(key, name, f"Two animals? {chance}", tone)
    if doubt.kind == MISLABEL:
        return Tile(key, f"{name}, or {doubt.suggested or 'another'}?", f"Wrong name? {chance}", tone)
    return Tile(key, name, "Disputed" if doubt.kind == DISPUTE else f"Impossible: {doubt.kind}", tone)
