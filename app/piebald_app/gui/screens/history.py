"""Who decided what, when, and with which models."""

from collections.abc import Callable
from functools import partial
from typing import Any

from piebald.catalogue import history
from piebald.catalogue.history import HistoryLine
from piebald.catalogue.store import Catalogue
from piebald.wording import percent
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, column, empty_state, label, row, search_box
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace


class HistoryScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.lines: list[HistoryLine] = []
        self.table = Table({"When": 140, "Who": 130, "What": 470, "Piebald was": 100, "Models": 100})
        self.table.selectionModel().currentChanged.connect(self._enable)
        self.table.activated.connect(self._show_evidence)
        self.search = search_box("Search the history", self.refresh)
        self.search.setFixedWidth(260)
        self.undo = button("Undo just this", lambda: self.current and workspace.undo(self.current.id), "undo")
        self.evidence = button("Evidence", self._show_evidence, "compare")
        hint = label("Only people's decisions are listed, never Piebald's suggestions.", "quiet")
        body = column(self.table, row(self.undo, self.evidence, None, hint))
        self.build(
            "History",
            [self.search],
            boxed(body),
            empty_state("history", "No decisions yet", "Enrol an animal or review a photo, and it is recorded here."),
        )

    @property
    def current(self) -> HistoryLine | None:
        return None if self.table.current_row is None else self.lines[self.table.current_row]

    def query(self) -> Callable[[Catalogue], Any]:
        return partial(_read, self.search.text().casefold())

    def display(self, found: tuple[list[HistoryLine], list[tuple[str, ...]]]) -> None:
        self.lines, rows = found
        self.set_empty(not rows and not self.search.text())
        self.table.set_rows(rows, ["quiet" if each.undone or each.target else "text" for each in self.lines])
        self._enable()

    def _enable(self) -> None:
        self.undo.setEnabled(bool(self.current and self.current.can_undo))
        self.evidence.setEnabled(
            bool(self.current and self.current.can_undo and self.current.action in ("confirm", "name", "move", "enrol"))
        )

    def _show_evidence(self) -> None:
        line = self.current
        if line and self.evidence.isEnabled():
            self.workspace.read(
                lambda catalogue: history.sightings_changed_by(catalogue, line.id),
                lambda ids: ids and CompareDialog(self, self.workspace, ids[0]).open(),
                owner=self,
            )


def _read(text: str, catalogue: Catalogue) -> tuple[list[HistoryLine], list[tuple[str, ...]]]:
    lines = [each for each in history.lines(catalogue) if text in f"{each.at} {each.who} {each.summary}".casefold()]
    return lines, [
        (
            each.at[:16].replace("T", " "),
            each.who,
            each.summary + " (undone)" * each.undone + (f" (in {each.origin})" if each.origin else ""),
            "" if each.confidence is None else f"{percent(each.confidence)} sure",
            each.models,
        )
        for each in lines
    ]
