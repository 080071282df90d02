"""What can be done with selected photos, on any screen that shows them."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QDateTime, Qt
from PySide6.QtWidgets import QDateTimeEdit, QPushButton

from piebald.catalogue import reading
from piebald.catalogue.records import Sighting
from piebald.wording import count
from piebald.workflows import annotating, explaining, herd, review
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.annotate import SIDE_CHOICES, AnnotateDialog
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import button, choice, menu_button
from piebald_app.gui.widgets.tiles import TileView


class PhotoActions:
    """`buttons` go under the view; the longer list is also its right-click menu."""

    def __init__(self, view: TileView) -> None:
        self._view, self._workspace = view, view.workspace
        decide, ids = self._workspace.decide, view.selected_ids
        actions: dict[str, Callable[[], object]] = {
            "Name, or move to another animal…": self._move,
            "Split off as a new animal…": self._split,
            "Use as seeds": lambda: decide(herd.set_seed, ids(), True),
            "Stop using as seeds": lambda: decide(herd.set_seed, ids(), False),
            "Set the side…": self._side,
            "Set the place…": self._place,
            "Correct the camera's clock…": lambda: self._with_first(self._clock),
            "Make one encounter": lambda: decide(annotating.join_encounter, ids()),
            "Make separate encounters": lambda: decide(annotating.separate, ids()),
            "Send back to review": lambda: decide(review.send_back, ids()),
            "Mark unusable": lambda: decide(review.mark_unusable, ids()),
            "Remove from the catalogue": lambda: decide(herd.delete_sightings, ids()),
        }
        self.evidence = button(
            "Evidence",
            lambda: CompareDialog(view, self._workspace, *ids()[:2]).open(),
            "compare",
            tip="Select two photos to compare them",
        )
        self.boxes = button(
            "Boxes…",
            lambda: self._with_first(lambda first: AnnotateDialog(view, self._workspace, first).open()),
            "vector-rectangle",
        )
        self.report = button(
            "Report…",
            self._ask_report,
            "file-document-outline",
            tip="One file with these matches, to send to a colleague",
        )
        self.more = menu_button("Change", actions)
        self.buttons: list[QPushButton] = [self.evidence, self.boxes, self.report, self.more]
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(
            lambda point: ids() and self.more.menu().popup(view.viewport().mapToGlobal(point))
        )
        view.opened.connect(lambda sighting_id: CompareDialog(view, self._workspace, sighting_id).open())
        view.chosen.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        selected = len(self._view.selected_ids())
        for each, most in zip(self.buttons, (2, 1, 500, selected), strict=True):
            each.setEnabled(0 < selected <= most)
        self.evidence.setText("Compare" if selected == 2 else "Evidence")

    def _with_first(self, act: Callable[[Sighting], object]) -> None:
        first = self._view.selected_ids()[0]
        self._workspace.read(lambda catalogue: reading.sighting(catalogue, first), act, owner=self._view)

    def _move(self) -> None:
        ids = self._view.selected_ids()

        def ask(names: list[str]) -> None:
            title = f"Who is in {count(len(ids), 'photo')}?"
            prompts.ask_text(
                self._view,
                title,
                "An existing name, or a new one.",
                "",
                "Confirm",
                lambda name: self._workspace.decide(review.confirm, ids, name),
                names,
            )

        self._workspace.read(reading.names, ask, owner=self._view)

    def _split(self) -> None:
        ids = self._view.selected_ids()

        def ask(free: str) -> None:
            prompts.ask_text(
                self._view,
                "Name the new animal",
                "",
                free,
                "Split off",
                lambda name: self._workspace.decide(herd.split, ids, name),
            )

        self._workspace.read(reading.next_free_name, ask, owner=self._view)

    def _side(self) -> None:
        ids, side = self._view.selected_ids(), choice(SIDE_CHOICES)
        text = "A left side is never matched against a right one."
        prompts.Form(
            self._view,
            "Set the side",
            text,
            "Set",
            lambda: self._workspace.decide(annotating.set_side, ids, side.currentData()),
            {"": side},
        ).open()

    def _place(self) -> None:
        ids = self._view.selected_ids()
        prompts.ask_text(
            self._view,
            "Where were they taken?",
            "",
            "",
            "Set",
            lambda place: self._workspace.decide(annotating.set_location, ids, place),
        )

    def _clock(self, first: Sighting) -> None:
        ids, stated = self._view.selected_ids(), first.photo.taken_at
        if stated is None:
            prompts.Form(
                self._view, "Correct the camera's clock", "The first selected photo has no time to correct.", "", None
            ).open()
            return
        true = QDateTimeEdit(QDateTime.fromString(stated.isoformat(), Qt.DateFormat.ISODate), calendarPopup=True)
        true.setDisplayFormat("d MMM yyyy HH:mm:ss")

        def shift() -> None:
            self._workspace.decide(
                annotating.shift_clock,
                ids,
                datetime.fromisoformat(true.dateTime().toString("yyyy-MM-ddTHH:mm:ss")) - stated,
            )

        text = (
            f"The first selected photo says {stated:%d %b %Y %H:%M:%S}. "
            f"All {len(ids):,} selected move by the same amount."
        )
        prompts.Form(self._view, "Correct the camera's clock", text, "Correct", shift, {"It really was": true}).open()

    def _ask_report(self) -> None:
        workspace, ids = self._workspace, self._view.selected_ids()

        def write(path: Path) -> None:
            workspace.work(
                "Writing the report",
                lambda job: explaining.write_report(workspace.catalogue, ids, path, job),
                lambda _: workspace.said.emit(f"Saved {path}."),
                lane=Lane.ERRAND,
            )

        prompts.choose_target(self._view, "Save the report", "matches.html", write)
