"""Accept every suggestion above a confidence, after seeing which they are."""

from collections import Counter

from PySide6.QtWidgets import QSpinBox, QWidget

from piebald.matching.terms import KNOWN_FROM
from piebald.wording import count, percent
from piebald.workflows import review
from piebald_app.gui.dialogs.prompts import Form
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace


def ask_accept_all(parent: QWidget, workspace: Workspace) -> None:
    title = "Finding the sure ones"
    if not any(job.title == title for job in workspace.runner.jobs):
        workspace.runner.run(  # A long queue takes seconds, for which the screens' own reading must not wait.
            Lane.ERRAND,
            lambda _job: review.queue(workspace.catalogue),
            lambda waiting: AcceptAllDialog(parent, workspace, waiting).open(),
            title=title,
            owner=parent,
        )


class AcceptAllDialog(Form):
    def __init__(self, parent: QWidget, workspace: Workspace, waiting: list[review.Waiting]) -> None:
        self.least = QSpinBox(
            minimum=round(100 * KNOWN_FROM),
            maximum=99,
            value=max(90, round(100 * workspace.threshold)),
            suffix="% sure",
        )
        self.least.setFixedWidth(120)
        self.tiles = TileView(workspace, 150, many=False)
        self.tiles.setMinimumSize(780, 340)
        super().__init__(
            parent, "Accept all the sure ones", " ", "Accept", self._accept, {"At least": self.least, "": self.tiles}
        )
        self.workspace, self._waiting = workspace, waiting
        self.sure: list[review.Waiting] = []
        self.least.valueChanged.connect(self._preview)
        self._preview()

    def _preview(self) -> None:
        sure = self.sure = review.sure_ones(self._waiting, self.least.value() / 100)[::-1]
        best = [each.suggestion.candidates[0] for each in sure if each.suggestion]
        photos = count(sum(len(each.sightings) for each in sure), "photo")
        mistakes = sum(1 - each.confidence for each in best)
        self.text.setText(
            f"This confirms {photos} of {count(len(Counter(each.name for each in best)), 'animal')}, "
            "shown below with the least sure first. "
            f"Expect {f'about {mistakes:.0f}' if mistakes >= 1 else 'fewer than one'} to be wrong. "
            "One Undo takes it all back."
        )
        self.tiles.set_tiles(
            [each.ids[0] for each in sure],
            lambda row: Tile(
                sure[row].sightings[0].crop_key, f"{best[row].name}?", f"{percent(best[row].confidence)} sure"
            ),
        )
        self.go.setText(f"Accept {photos}")
        self.go.setEnabled(bool(sure))

    def _accept(self) -> None:
        workspace, sure = self.workspace, self.sure
        workspace.work("Accepting", lambda job: review.accept_all(workspace.catalogue, sure, job), lane=Lane.ERRAND)
