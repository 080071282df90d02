"""Accept every suggestion above a confidence, after seeing which they are."""

from PySide6.QtWidgets import QSpinBox, QWidget

from piebald.catalogue import reading
from piebald.catalogue.storage.store import Catalogue
from piebald.matching.terms import KNOWN_FROM
from piebald.wording import count, percent
from piebald.workflows import review
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.prompts import Form
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace


def ask_accept_all(parent: QWidget, workspace: Workspace) -> None:
    title = "Finding the sure ones"
    if not any(job.title == title for job in workspace.runner.jobs):
        workspace.runner.run(  # A long queue takes seconds, for which the screens' own reading must not wait.
            Lane.ERRAND,
            lambda _job: _with_seeds(workspace.catalogue),
            lambda found: AcceptAllDialog(parent, workspace, *found).open(),
            title=title,
            owner=parent,
        )


def _with_seeds(catalogue: Catalogue) -> tuple[list[review.Waiting], dict[int, str]]:
    """The queue, and the crop key of each seed that leads in it."""
    with catalogue.snapshot():
        waiting = review.queue(catalogue)
        leaders = {best.seed_id for each in waiting if each.suggestion for best in each.suggestion.candidates[:1]}
        return waiting, {each.id: each.crop_key for each in reading.sightings(catalogue, list(leaders))}


class AcceptAllDialog(Form):
    def __init__(
        self, parent: QWidget, workspace: Workspace, waiting: list[review.Waiting], seeds: dict[int, str]
    ) -> None:
        self.least = QSpinBox(
            minimum=round(100 * KNOWN_FROM),
            maximum=99,
            value=max(90, round(100 * workspace.threshold)),
            suffix="% sure",
        )
        self.least.setFixedWidth(120)
        self.tiles = TileView(workspace, 390, name="Each photo beside a seed. The selected ones are left out")
        self.tiles.set_tile_width(390, 132)
        self.tiles.setSelectionMode(TileView.SelectionMode.MultiSelection)
        super().__init__(
            parent, "Accept all the sure ones", " ", "Accept", self._accept, {"At least": self.least, "": self.tiles}
        )
        self.resize(parent.window().size() * 0.9)
        self.workspace, self._waiting, self._seeds = workspace, waiting, seeds
        self.sure: list[review.Waiting] = []
        """Those that will be confirmed."""
        self._offered: list[review.Waiting] = []
        self._left_out: set[int] = set()
        self.least.valueChanged.connect(self._offer)
        self.tiles.chosen.connect(self._count)
        self._offer()

    def _offer(self) -> None:
        self._offered = review.sure_ones(self._waiting, self.least.value() / 100)[::-1]
        left_out = list(self._left_out)
        self.tiles.set_tiles([each.ids[0] for each in self._offered], self._tile)
        self.tiles.select(left_out)
        self._count()

    def _tile(self, row: int) -> Tile:
        item = self._offered[row]
        assert item.suggestion
        best, key = item.suggestion.candidates[0], item.sightings[0].crop_key
        if item.ids[0] in self._left_out:
            return Tile(key, best.name, "Left out: it goes on waiting", "alarm", "close", self._seeds[best.seed_id])
        return Tile(key, best.name, f"{percent(best.confidence)} sure", beside=self._seeds[best.seed_id])

    def _count(self) -> None:
        self._left_out = set(self.tiles.selected_ids()) | (self._left_out - set(self.tiles.ids))
        sure = self.sure = [each for each in self._offered if each.ids[0] not in self._left_out]
        best = [each.suggestion.candidates[0] for each in sure if each.suggestion]
        photos = count(sum(len(each.sightings) for each in sure), "photo")
        mistakes = sum(1 - each.confidence for each in best)
        self.text.setText(
            f"This confirms {photos} of {count(len({each.name for each in best}), 'animal')}. "
            f"Expect {f'about {mistakes:.0f}' if mistakes >= 1 else 'fewer than one'} to be wrong.\n"
            "Each new photo is on the left of the animal's own, the least sure first. Click a pair to leave it out."
            if self._offered
            else "No waiting photo is that sure.\nAsk for less, or review them one by one."
        )
        self.go.setText(f"Accept {photos}")
        self.go.setEnabled(bool(sure))

    def _accept(self) -> None:
        workspace, sure = self.workspace, self.sure
        workspace.said.emit("")
        workspace.work("Accepting", lambda job: review.accept_all(workspace.catalogue, sure, job), lane=Lane.ERRAND)
