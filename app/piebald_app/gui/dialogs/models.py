"""Which weights are on this computer, their licences, and how to get the rest."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from piebald.engine import engine
from piebald.features import all_models, weights
from piebald.workflows.training import embedding_title
from piebald_app.gui.jobs import Job
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, column, label, row
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace


class ModelsDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Models and licences")
        self.workspace = workspace
        self.table = Table({"Model": 220, "Licence": 300, "State": 100})
        self._embedding = label(wrap=True)
        fetch = button("Download what is missing", lambda: self._get(weights.fetch_all), "download")
        take = button(
            "Import from a folder…",
            lambda: prompts.choose_folder(self, "A folder with weight files", self.take_folder),
            "folder-open-outline",
        )
        self.fetch_chosen = button("Download the chosen one", self._fetch_chosen)
        self.fetch_chosen.setEnabled(False)
        self.table.selectionModel().currentChanged.connect(lambda now: self.fetch_chosen.setEnabled(now.isValid()))
        advice = label(
            "Without a network, download the files on another computer, "
            "and import their folder here. Keep an optional model's files together, in a folder named after it.",
            "quiet",
            wrap=True,
        )
        self.fill(
            column(
                label("Models and licences", "heading"),
                self._embedding,
                self.table,
                advice,
                row(
                    fetch,
                    self.fetch_chosen,
                    take,
                    None,
                    button("Close", self.accept),
                ),
            )
        )
        self.resize(760, 560)
        self._refresh()

    def take_folder(self, folder: Path) -> None:
        self._get(lambda _job: all_models.import_folder(folder))

    def _fetch_chosen(self) -> None:
        if (place := self.table.current_row) is not None:
            self._get(lambda job: all_models.fetch([all_models.every()[place].name], job))

    def _get(self, obtain: Callable[[Job], object]) -> None:
        workspace = self.workspace

        def work(job: Job) -> None:
            obtain(job)
            engine.restart(workspace.catalogue)
            workspace.evidences.forget()

        workspace.work("Getting weights", work, lambda _: self._refresh(), owner=self)

    def _refresh(self) -> None:
        self.workspace.read(
            lambda _catalogue: [(each.title, each.licence, _state(each)) for each in all_models.every()],
            lambda rows: self.table.set_rows(rows, ["caution" if each[-1] == "Missing" else "text" for each in rows]),
            owner=self,
        )
        self.workspace.read(
            embedding_title,
            lambda title: self._embedding.setText(
                f"This catalogue's embedding is {title}. The Training screen can change it."
            ),
            owner=self,
        )


def _state(model: all_models.Model) -> str:
    return "Here" if all_models.find(model) else "Missing" if model.name in weights.KNOWN else "Optional"
