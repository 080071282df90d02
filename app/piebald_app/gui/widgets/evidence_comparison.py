"""Any two things in the catalogue: how likely they are one animal, above the evidence."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from piebald.catalogue import reading
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.workflows import comparing
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.widgets.basics import column, label
from piebald_app.gui.widgets.evidence_panel import EvidencePanel
from piebald_app.gui.workspace import Workspace

Things = Callable[[Catalogue], tuple[Sighting | Individual, Sighting | Individual]]


class ComparisonBox(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.panel = workspace, EvidencePanel(workspace)
        self.chance = label(role="heading", wrap=True)
        self.odds: comparing.Odds | None = None
        self._things: Things | None = None
        self.setLayout(column(self.chance, self.panel, stretch=self.panel))
        self.clear()

    @classmethod
    def of_animals(cls, workspace: Workspace, first_id: int, second_id: int) -> "ComparisonBox":
        box = cls(workspace)
        box.setMinimumHeight(420)
        box.weigh(lambda catalogue: (reading.individual(catalogue, first_id), reading.individual(catalogue, second_id)))
        return box

    def clear(self) -> None:
        self.odds = self._things = None
        self.chance.hide()
        self.panel.set_warnings([])
        self.panel.saved_heading = ""

    def weigh(self, things: Things) -> None:
        """`things` reads the two from the catalogue, in the background."""
        catalogue = self.workspace.catalogue

        def work(job: Job) -> Callable[[], None]:
            try:
                first, second = things(catalogue)
                odds = comparing.odds_of(catalogue, first, second, job, self.workspace.device)
            except PiebaldError as error:  # Not a failed job: they may have been merged, and this box closed.
                return partial(self._say, str(error))
            others = reading.sightings_of(catalogue, second.id) if isinstance(second, Individual) else []
            return partial(self._show, odds, others)

        self.clear()
        self._things = things
        self.chance.setText("Comparing…")
        self.chance.show()
        self.panel.compare(None, [])
        self.workspace.runner.run(Lane.EVIDENCE, work, lambda show: self._things is things and show(), owner=self)

    def _show(self, odds: comparing.Odds, others: list[Sighting]) -> None:
        self.odds = odds
        self.chance.setText(str(odds))
        self.panel.set_warnings(odds.cautions)
        self.panel.saved_heading = " ".join([str(odds), *odds.cautions])
        rest = [each for each in others if each.is_seed and each != odds.first.sighting]
        self.panel.compare(odds.first.sighting, list(dict.fromkeys(filter(None, [odds.second.sighting, *rest]))))

    def _say(self, text: str) -> None:
        self.chance.setText(text)
