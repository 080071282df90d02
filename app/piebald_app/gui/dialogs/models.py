"""Which weights are on this computer, their licences, and how to get the rest."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from piebald.features import weights
from piebald.workflows import engine
from piebald.workflows.training import embedding_title
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.jobs import Job
from piebald_app.gui.widgets.basics import button, column, label, row
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace


class ModelsDialog(prompts.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Models and licences")
        self.workspace = workspace
        self.table = Table({"Model": 220, "Licence": 160, "State": 100})
        self._embedding = label(wrap=True)
        fetch = button("Download what is missing", lambda: self._get(weights.fetch_all), "download")
        take = button(
            "Import from a folder…",
            lambda: prompts.choose_folder(self, "A folder with weight files", self.take_folder),
            "folder-open-outline",
        )
        advice = label(
            "Without a network, download the files on another computer, "
            "and import their folder here. Their names do not matter.",
            "quiet",
            wrap=True,
        )
        self.fill(
            column(
                label("Models and licences", "heading"),
                self._embedding,
                self.table,
                advice,
                row(fetch, take, None, button("Close", self.accept)),
            )
        )
        self.resize(620, 390)
        self._refresh()

    def take_folder(self, folder: Path) -> None:
        self._get(lambda _job: weights.import_folder(folder))

    def _get(self, obtain: Callable[[Job], object]) -> None:
        workspace = self.workspace

        def work(job: Job) -> None:
            obtain(job)
            engine.restart(workspace.catalogue)
            workspace.evidences.forget()

        workspace.work("Getting weights", work, lambda _: self._refresh(), owner=self)

    def _refresh(self) -> None:
        self.workspace.read(
            lambda _catalogue: [
                (each.title, each.licence, "Here" if weights.find(each) else "Missing")
                for each in weights.KNOWN.values()
            ],
            lambda rows: self.table.set_rows(rows, ["text" if each[-1] == "Here" else "caution" for each in rows]),
            owner=self,
        )
        self.workspace.read(
            embedding_title,
            lambda title: self._embedding.setText(
                f"This catalogue's embedding is {title}. The Training screen can change it."
            ),
            owner=self,
        )
