"""Importing a table of sites, after a look at how it was understood."""

from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from piebald.errors import AmbiguousDates
from piebald.exchange.source import Reading
from piebald.exchange.tables.site_table import SiteTable, read_sites
from piebald.workflows.sites import import_sites
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import choice
from piebald_app.gui.workspace import Workspace


def ask_import_sites(parent: QWidget, workspace: Workspace, path: Path, day_first: bool | None = None) -> None:
    how = Reading(day_first=day_first)

    def start() -> None:
        workspace.runner.run(
            Lane.DECIDE,
            lambda job: import_sites(workspace.catalogue, path, how, job, quietly=True),
            lambda report: workspace.said.emit(str(report)),
            changes=True,
        )

    def show(table: SiteTable) -> None:
        account = QPlainTextEdit(readOnly=True)
        account.setPlainText("\n".join([f"Sites: {', '.join(each.name for each in table.sites)}", *table.remarks]))
        prompts.Form(parent, f"Import {path.name}", str(table), "Import", start, {"": account}).open()

    def failed(error: Exception) -> None:
        if not isinstance(error, AmbiguousDates):
            workspace.runner.failed.emit(error)
            return
        order = choice({"01/02 is 1 February": True, "01/02 is 2 January": False})
        prompts.Form(
            parent,
            "Is the day or the month first?",
            f"The dates in {path.name} could be read either way.",
            "Go on",
            lambda: ask_import_sites(parent, workspace, path, order.currentData()),
            {"": order},
        ).open()

    workspace.runner.run(Lane.READ, lambda _job: read_sites(path, how), show, failed=failed, owner=parent)
