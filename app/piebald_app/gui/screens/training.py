"""Train on your own animals, see what it brings, and only then switch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QSpinBox

from piebald.catalogue.storage.store import Catalogue
from piebald.features.weights import EMBEDDINGS
from piebald.files import copy_atomically
from piebald.training.recipes import QUICK, RECIPES, Epoch
from piebald.workflows import training
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, choice, column, label, menu_button, named, row, set_primary
from piebald_app.gui.widgets.charts import Curve
from piebald_app.gui.workspace import Workspace

_RECIPES = {
    "Quick: about a minute on a laptop": QUICK,
    "Deep: hours without a graphics card": "triplet",
    "Deepest: needs a graphics card": "arcface",
}


class TrainingScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._job: Job | None = None
        self._offered = ""
        self.recipe = choice(
            _RECIPES, lambda: self.epochs.setValue(RECIPES[self.recipe.currentData()].epochs), "Recipe"
        )
        self.recipe.setToolTip("Deep retrains the network with a triplet loss, and Deepest with ArcFace")
        self.epochs = named(QSpinBox(minimum=1, maximum=1000, value=RECIPES[QUICK].epochs, suffix=" rounds"), "Rounds")
        self.start = button("Train", self._train, "play", primary=True)
        self.cancel = button("Cancel", lambda: self._job and self._job.cancel())
        self.loss = Curve("Error on the training photos (lower is better)", "caution", shares=False)
        self.accuracy = Curve("Right on photos kept back, by overall look alone", "accent", shares=True)
        self.verdict, self.outcome = (
            label("Before and after", "heading"),
            label("Train, or try another model, to compare it with the one in use.", wrap=True),
        )
        self.use = button("Use the new model", self._use, "swap-horizontal")
        self._save = button(
            "Save it for another catalogue…",
            lambda: prompts.choose_target(self, "Save the model", "model.safetensors", self._save_to),
            "content-save-outline",
        )
        self.back = button("Switch back", lambda: workspace.decide(training.switch_back), "undo")
        self._in_use = label(role="quiet", shrink=True)
        others: dict[str, Callable[[], object]] = {
            f"{each.title}, {each.licence}": partial(self._try, name) for name, each in EMBEDDINGS.items()
        }
        others["A model file…"] = lambda: prompts.choose_file(
            self, "A trained model", "Models (*.safetensors)", lambda path: self._try(str(path))
        )
        others["By its timm or Hugging Face name…"] = lambda: prompts.ask_text(
            self, "The model's name", "", "", "Compare", self._try
        )
        self._other = menu_button("Try another model", others)
        about = label(
            "Piebald works without training. Training teaches it what your animals look like, "
            "which can help when each has photos from several days.",
            "quiet",
            wrap=True,
        )
        card = boxed(column(self.verdict, self.outcome, row(self.use, self._save, None)), "card", 14)
        curves = row(self.loss, self.accuracy)
        body = column(
            about,
            row(self.recipe, self.epochs, self.start, self.cancel, None),
            curves,
            card,
            row(self._in_use, self.back, stretch=self._in_use),
            stretch=curves,
        )
        self.build("Training", [self._other], boxed(body))
        self._enable()

    def query(self) -> Callable[[Catalogue], Any]:
        return lambda catalogue: (training.embedding_title(catalogue), catalogue.setting("previous_embedding"))

    def display(self, found: tuple[str, str | None]) -> None:
        self._in_use.setText(f"In use: {found[0]}")
        self.back.setEnabled(found[1] is not None)

    def _enable(self) -> None:
        for widget in (self.start, self.recipe, self.epochs, self._other):
            widget.setEnabled(self._job is None)
        self.cancel.setEnabled(self._job is not None)
        self.use.setEnabled(bool(self._offered))
        self._save.setEnabled(self._offered.endswith(".safetensors"))

    def _train(self) -> None:
        workspace, recipe, epochs = self.workspace, self.recipe.currentData(), self.epochs.value()
        out = training.candidate_path(workspace.catalogue, recipe)
        for curve in (self.loss, self.accuracy):
            curve.points, curve.last = [], epochs

        def train(job: Job) -> str:
            def draw(epoch: Epoch) -> None:
                workspace.runner.post(partial(self._draw, epoch))

            return str(
                training.train(
                    workspace.catalogue,
                    out,
                    recipe=recipe,
                    settings={"epochs": epochs},
                    device=workspace.device,
                    progress=job,
                    on_epoch=draw,
                ).path
            )

        self._compare("Training", train)

    def _try(self, model: str) -> None:
        self._compare("Comparing", lambda _job: model)

    def _compare(self, title: str, obtain: Callable[[Job], str]) -> None:
        workspace = self.workspace

        def work(job: Job) -> tuple[str, training.Comparison | None]:
            model = obtain(job)
            return model, training.compare_embedding(workspace.catalogue, model, device=workspace.device, progress=job)

        self._offered = ""
        self.verdict.setText(f"{title}…")
        self.outcome.clear()
        self._job = workspace.work(title, work, self._show_comparison, ended=self._ended)
        self._enable()

    def _draw(self, epoch: Epoch) -> None:
        self.accuracy.points.append((epoch.number, epoch.accuracy))
        if epoch.loss is not None:
            self.loss.points.append((epoch.number, epoch.loss))
        self.loss.update()
        self.accuracy.update()

    def _show_comparison(self, found: tuple[str, training.Comparison | None]) -> None:
        self._offered, comparison = found
        helps = bool(comparison and comparison.helps)
        set_primary(self.use, helps, "swap-horizontal")
        self.use.setText("Use the new model" if helps else "Use it anyway")
        self.verdict.setText(
            "They cannot be compared"
            if comparison is None
            else "The new model does better"
            if comparison.helps
            else "The new model is no better: keep the one in use"
        )
        self.outcome.setText(str(comparison or "No animal has photos from two encounters, so none can be tested."))

    def _ended(self) -> None:
        self._job = None
        if not self._offered:
            self.verdict.setText("Stopped")
            self.outcome.setText("Training goes on from its last finished round if you start it again.")
        self._enable()

    def _use(self) -> None:
        workspace, model = self.workspace, self._offered
        workspace.work(
            "Switching",
            lambda job: training.use_embedding(workspace.catalogue, model, device=workspace.device, progress=job),
            lambda _: workspace.said.emit("Switched. The seeds are being studied again in the background."),
        )

    def _save_to(self, path: Path) -> None:
        model = Path(self._offered)
        self.workspace.runner.run(
            Lane.ERRAND, lambda _job: copy_atomically(model, path), lambda _: self.workspace.said.emit(f"Saved {path}.")
        )
