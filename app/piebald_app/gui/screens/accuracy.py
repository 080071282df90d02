"""How good is it on my animals? The report of `piebald evaluate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QTextBrowser

import piebald
from piebald.catalogue.files import outputs
from piebald.catalogue.storage.store import Catalogue
from piebald_app.gui import theme
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, empty_state, label, named
from piebald_app.gui.workspace import Workspace


class AccuracyScreen(Screen):
    filled_by = ("Measuring",)
    _page = ""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._report = workspace.catalogue.folder / "cache" / "evaluation" / "report.html"
        self.view = named(QTextBrowser(openLinks=False), "The report")
        self.measure = button("Measure", self._measure, "chart-line")
        self._save = button(
            "Save the report…",
            lambda: prompts.choose_target(self, "Save the report", "report.html", self._save_to),
            "content-save-outline",
        )
        advice = (
            "Piebald tests itself on your confirmed photos, and tells you how often "
            "it is right and how many photos each animal needs. It takes a few minutes."
        )
        self.goes_by = label(wrap=True)
        self.build(
            "Accuracy",
            [self._save, self.measure],
            self.view,
            empty_state(
                "chart-line", "How good is it on your animals?", advice, button("Find out", self._measure, primary=True)
            ),
            above=self.goes_by,
        )
        workspace.upkeep.learned.connect(self.refresh)

    def query(self) -> Callable[[Catalogue], Any]:
        report, calibration = self._report, self.workspace.upkeep.calibration

        def read(_catalogue: Catalogue) -> tuple[str, str]:
            page = report.read_text(encoding="utf-8", errors="replace") if report.exists() else ""
            if calibration is None:
                return page, "Piebald is still studying the seeds…"
            from piebald.evaluation.goes_by import goes_by_of

            said = goes_by_of(calibration)
            return page, f"{said.sentence} {said.learned_from}"

        return read

    def display(self, found: tuple[str, str]) -> None:
        page, goes_by = found
        self.goes_by.setText(goes_by)
        self.set_empty(not page)
        self._save.setEnabled(bool(page))
        if page != self._page:
            self._page = page
            self._show_page()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._page:
            self._show_page()
        super().changeEvent(event)

    def _show_page(self) -> None:
        """The file is coloured for paper; here it takes the window's colours."""
        text, surface, quiet, notice = (theme.colour(each).name() for each in ("text", "surface", "quiet", "notice"))
        colours = (
            f"body {{ color: {text}; background-color: {surface}; }} "
            f".quiet {{ color: {quiet}; }} .warning {{ background-color: {notice}; }}"
        )
        self.view.setHtml(self._page.replace("</style>", f"{colours}</style>", 1))

    def _measure(self) -> None:
        workspace, folder = self.workspace, self._report.parent
        workspace.work(
            "Measuring",
            lambda job: piebald.evaluate(workspace.catalogue, folder, device=workspace.device, progress=job),
        )

    def _save_to(self, path: Path) -> None:
        def save(job: Job) -> Path:
            with outputs.staged(path, self.workspace.catalogue, job) as output:
                output.path.write_bytes(self._report.read_bytes())
            return output.final

        self.workspace.runner.run(
            Lane.ERRAND,
            save,
            lambda saved: self.workspace.said.emit(f"Saved {saved}."),
        )
