"""The evidence for a confirmed match, or for any two sightings, with room for a second opinion."""

from PySide6.QtWidgets import QLineEdit, QWidget

from piebald.catalogue import reading
from piebald.catalogue.records import Opinion, Sighting
from piebald.catalogue.store import Catalogue
from piebald.workflows import explaining, herd
from piebald.workflows.auditing import other_seeds
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.widgets.basics import boxed, button, column, label, row
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.workspace import Workspace


class CompareDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, sighting_id: int, other_id: int | None = None) -> None:
        super().__init__(parent, "Evidence")
        self.workspace, self._ids = workspace, (sighting_id, other_id)
        self.heading, self.standing, self.opinions = (
            label(role="heading", shrink=True),
            label(role="quiet", wrap=True),
            label(wrap=True),
        )
        self.panel = EvidencePanel(workspace)
        self.note = QLineEdit(placeholderText="A second opinion: add a note, then agree or dispute")
        self.agree = button("Agree", lambda: self._give(True), "check")
        self.dispute = button("Dispute", lambda: self._give(False), "flag-outline")
        self._second = boxed(row(self.note, self.agree, self.dispute))
        self.fill(
            column(
                self.heading,
                self.standing,
                self.panel,
                self.opinions,
                row(self._second, button("Close", self.accept), stretch=self._second),
                stretch=self.panel,
            )
        )
        self.resize(1100, 640)
        self._refresh()

    def _refresh(self) -> None:
        sighting_id, other_id = self._ids

        def query(catalogue: Catalogue) -> tuple[Sighting, list[Sighting], explaining.Standing, list[Opinion]]:
            sighting = reading.sighting(catalogue, sighting_id)
            standing = explaining.standing_of(catalogue, sighting)
            others = (
                [reading.sighting(catalogue, other_id)]
                if other_id
                else list(dict.fromkeys(filter(None, [standing.other, *other_seeds(catalogue, sighting)])))
            )
            return sighting, others, standing, reading.opinions(catalogue, sighting_id)

        self.workspace.read(query, lambda found: self._show(*found), owner=self)

    def _show(
        self, sighting: Sighting, others: list[Sighting], standing: explaining.Standing, opinions: list[Opinion]
    ) -> None:
        is_pair = self._ids[1] is not None
        self.heading.setText(
            " and ".join(each.name or "an unnamed photo" for each in (sighting, *others)) if is_pair else standing.title
        )
        self.standing.setText(
            "" if is_pair else standing.text + (f" It rested on: {standing.reasons}." if standing.reasons else "")
        )
        self.opinions.setText(
            "\n".join(
                f"{each.who} {'agreed' if each.agrees else 'disputed'} on {each.at[:10]}. {each.note}"
                for each in opinions[-3:]
            )
        )
        self._second.setEnabled(sighting.name is not None)
        self.panel.compare(sighting, others)

    def _give(self, agrees: bool) -> None:
        self.workspace.decide(
            herd.give_opinion,
            self._ids[0],
            agrees=agrees,
            note=self.note.text(),
            done=lambda _: self._refresh(),
            owner=self,
        )
        self.note.clear()
