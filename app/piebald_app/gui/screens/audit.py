"""Likely mistakes, worst first, each with its evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from piebald.catalogue import reading
from piebald.catalogue.conflicts import Conflict, open_conflicts
from piebald.catalogue.kinds import EXISTS
from piebald.catalogue.records import Sighting
from piebald.catalogue.store import Catalogue
from piebald.wording import count, percent
from piebald.workflows import auditing, herd, review
from piebald.workflows.auditing import DISPUTE, DUPLICATE, Doubt
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, column, empty_state, label, literal, row
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace


@dataclass(frozen=True)
class Clash:
    """A merge's conflict about anything but who is in a photo, which is shown as a dispute."""

    conflict: Conflict
    sighting: Sighting | None
    kind: str = "conflict"


class AuditScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.doubts: list[Doubt | Clash] = []
        self._found: list[Doubt] = []
        self.list = TileView(workspace, 200, as_list=True, many=False)
        self.list.setFixedWidth(300)
        self.list.chosen.connect(self._show)
        self.panel = EvidencePanel(workspace)
        self.headline, self._detail = label(role="heading", shrink=True), label(role="quiet", wrap=True)
        self.fix, self.keep = button("", self._fix, primary=True), button("", self._keep)
        self.run = button("Check every seed", self._run, "shield-search")
        body = row(
            self.list,
            column(self.headline, self._detail, self.panel, row(self.fix, self.keep, None), stretch=self.panel),
            spacing=12,
        )
        advice = (
            "Piebald can check every seed against all the others, "
            "to find photos with the wrong name and animals enrolled twice. Disputed matches show here too."
        )
        self.build(
            "Audit",
            [self.run],
            boxed(body),
            empty_state(
                "shield-search", "Nothing to look at", advice, button("Check every seed", self._run, primary=True)
            ),
        )

    def query(self) -> Callable[[Catalogue], Any]:
        found = self._found

        def read(catalogue: Catalogue) -> list[Doubt | Clash]:
            involved = [each.id for doubt in found for each in (doubt.sighting, doubt.other) if each]
            owner = {each.id: each.individual_id for each in reading.sightings(catalogue, involved)}
            still = [
                doubt
                for doubt in found
                if all(owner.get(each.id) == each.individual_id for each in (doubt.sighting, doubt.other) if each)
            ]
            clashes = [
                Clash(each, reading.sighting(catalogue, each.sighting_id) if each.sighting_id else None)
                for each in open_conflicts(catalogue)
                if each.other_name is None
            ]
            return [*auditing.disputes(catalogue), *clashes, *still]

        return read

    def display(self, doubts: list[Doubt | Clash]) -> None:
        self.doubts = doubts
        self.set_empty(not doubts)
        self.list.set_tiles(range(len(doubts)), lambda place: _tile(doubts[place]))
        if not self.list.selected_ids():
            self.list.select([0])
        self._show()

    @property
    def current(self) -> Doubt | Clash | None:
        return next((self.doubts[place] for place in self.list.selected_ids() if place < len(self.doubts)), None)

    def _run(self) -> None:
        def keep(doubts: list[Doubt]) -> None:
            self._found = doubts
            self.workspace.said.emit(f"The audit found {count(len(doubts), 'thing')} worth a look.")

        self.workspace.work(
            "Checking every seed", lambda job: auditing.audit(self.workspace.catalogue, progress=job), keep
        )

    def _show(self) -> None:
        doubt = self.current
        if doubt is None:
            return
        if isinstance(doubt, Clash):
            self.headline.setText(f"Two people changed {doubt.conflict.subject} differently")
            self._detail.setText(f"{doubt.conflict} “There” is the catalogue that was merged in.")
            self.fix.setText("Take theirs")
            self.keep.setText("Keep mine")
            self.panel.compare(doubt.sighting, [])
            return
        name, other = doubt.sighting.name or "unnamed", doubt.suggested
        if doubt.opinion:
            headline, detail = f"{doubt.opinion.who} disputes that this is {name}", doubt.opinion.note
        elif doubt.kind == DUPLICATE:
            headline, detail = (
                f"{name} and {other} may be one animal",
                f"Their photos are taken for each other's ({percent(doubt.confidence)} sure).",
            )
        else:
            headline, detail = (
                f"This photo of {name} may show {other}",
                f"Piebald is {percent(doubt.confidence)} sure. {doubt.sighting.decided_by} confirmed it.",
            )
        self.headline.setText(headline)
        self._detail.setText(detail)
        self.fix.setText(
            literal(
                f"Merge {name[:20]} into {other[:20]}"
                if doubt.kind == DUPLICATE
                else f"It is {other[:20]}"
                if other
                else "Send back to review"
            )
        )
        self.keep.setText(literal("They are two animals" if doubt.kind == DUPLICATE else f"Keep it as {name[:20]}"))
        self.panel.compare(doubt.sighting, [doubt.other] if doubt.other else [])

    def _fix(self) -> None:
        doubt, decide = self.current, self.workspace.decide
        if doubt is None:
            return
        if isinstance(doubt, Clash):
            decide(herd.settle_conflict, doubt.conflict.id, take=True)
        elif doubt.kind == DUPLICATE and doubt.other:
            decide(herd.merge, doubt.sighting.individual_id, doubt.other.individual_id)
        elif not doubt.suggested:
            decide(review.send_back, [doubt.sighting.id])
        elif doubt.opinion:
            decide(herd.settle, doubt.opinion.id, doubt.suggested)
        else:
            decide(review.confirm, [doubt.sighting.id], doubt.suggested)

    def _keep(self) -> None:
        doubt = self.current
        if isinstance(doubt, Clash):
            self.workspace.decide(herd.settle_conflict, doubt.conflict.id, take=False)
        elif doubt and doubt.opinion:
            self.workspace.decide(herd.settle, doubt.opinion.id)
        elif doubt:
            self._found = [each for each in self._found if each is not doubt]
            self.workspace.decide(
                herd.give_opinion,
                doubt.sighting.id,
                agrees=True,
                note=f"Checked in the audit: it is not {doubt.suggested}.",
            )


def _tile(doubt: Doubt | Clash) -> Tile:
    if isinstance(doubt, Clash):
        about = "Keep or delete?" if doubt.conflict.field == EXISTS else f"Which {doubt.conflict.field}?"
        return Tile(doubt.sighting.crop_key if doubt.sighting else None, doubt.conflict.subject, about, "caution")
    name, key = doubt.sighting.name or "Unnamed", doubt.sighting.crop_key
    if doubt.kind == DISPUTE:
        return Tile(key, name, "Disputed", "caution")
    if doubt.kind == DUPLICATE:
        return Tile(key, f"{name} = {doubt.suggested}?", f"Enrolled twice? {percent(doubt.confidence)}", "accent")
    return Tile(key, f"{name}, or {doubt.suggested}?", f"Wrong name? {percent(doubt.confidence)}", "caution")
