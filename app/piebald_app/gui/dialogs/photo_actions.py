"""What can be done with selected photos, on any screen that shows them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QPushButton, QWidget

from piebald.catalogue import reading, suggestions
from piebald.catalogue.records import Candidate, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count
from piebald.workflows import annotating, details, explaining, herd, review, sides
from piebald_app.gui.dialogs import dating
from piebald_app.gui.dialogs.annotate import SIDE_CHOICES, AnnotateDialog
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.naming import WhoDialog
from piebald_app.gui.dialogs.viewer import Viewer
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, choice, menu_button
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace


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
            "Use as the cover of its side": lambda: decide(details.set_cover, ids()[0]),
            "Set the side… (L or R)": self._side,
            "Suggest sides from the animal's other photos…": self._suggest_sides,
            "Set the place…": self._place,
            "Set the date…": lambda: self._date(dating.ask_date),
            "Correct the camera's clock…": lambda: self._date(dating.ask_clock),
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
            tip="Or double-click a photo. Select two to compare them",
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
        self.look = button("View", self._look, "magnify-plus-outline", tip="The whole photo, with its details (Space)")
        self.buttons: list[QPushButton] = [self.look, self.evidence, self.boxes, self.report, self.more]
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(
            lambda point: ids() and self.more.menu().popup(view.viewport().mapToGlobal(point))
        )
        view.opened.connect(lambda sighting_id: CompareDialog(view, self._workspace, sighting_id).open())
        keys = {"L": partial(self._set_side, "left"), "R": partial(self._set_side, "right"), "Space": self.look.click}
        for key, act in keys.items():
            shortcut = QShortcut(key, view)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(act)
        view.chosen.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        selected = len(self._view.selected_ids())
        for each, most in zip(self.buttons, (selected, 2, 1, 500, selected), strict=True):
            each.setEnabled(0 < selected <= most)
        self.evidence.setText("Compare" if selected == 2 else "Evidence")

    def _look(self) -> None:
        Viewer(self._view, self._workspace, self._view.ids, self._view.selected_ids()[0]).open()

    def _with_first(self, act: Callable[[Sighting], object]) -> None:
        first = self._view.selected_ids()[0]
        self._workspace.read(lambda catalogue: reading.sighting(catalogue, first), act, owner=self._view)

    def _move(self) -> None:
        ids, workspace = self._view.selected_ids(), self._workspace

        def name(name: str, is_new: bool) -> None:
            workspace.decide(review.confirm, ids, name, must_be_new=is_new, must_exist=not is_new)

        def read(catalogue: Catalogue) -> tuple[Sighting, tuple[Candidate, ...]]:
            suggestion = suggestions.read(catalogue, ids[:1]).get(ids[0])
            return reading.sighting(catalogue, ids[0]), suggestion.candidates if suggestion else ()

        workspace.read(
            read, lambda found: WhoDialog(self._view, workspace, found[0], found[1], name).open(), owner=self._view
        )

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

    def _set_side(self, side: str) -> None:
        if ids := self._view.selected_ids():
            self._workspace.decide(annotating.set_side, ids, side)

    def _suggest_sides(self) -> None:
        workspace, ids = self._workspace, self._view.selected_ids()

        def offer(found: dict[Sighting, str]) -> None:
            title, photos = "Suggested sides", list(found)
            if not found:
                text = (
                    "Piebald has no side to suggest. It compares a named photo that has no side with the same "
                    "animal's photos that have one, so first set a few of each side with L and R."
                )
                prompts.Form(self._view, title, text, "", None).open()
                return
            tiles = TileView(workspace, 180, many=False)
            tiles.setMinimumSize(760, 340)
            tiles.set_tiles(
                [each.id for each in photos],
                lambda row: Tile(photos[row].crop_key, f"{found[photos[row]].capitalize()}?", photos[row].name or ""),
            )
            text = "Each has the same markings as a photo of that side of the animal."
            verb = f"Set {count(len(found), 'side')}"
            prompts.Form(
                self._view, title, text, verb, lambda: workspace.decide(sides.set_sides, found), {"": tiles}
            ).open()

        workspace.work(
            "Looking at the sides",
            lambda job: sides.suggest_sides(workspace.catalogue, ids, job),
            offer,
            lane=Lane.ERRAND,
            owner=self._view,
        )

    def _date(self, ask: Callable[[QWidget, Workspace, Sequence[int], Sighting], None]) -> None:
        ids = self._view.selected_ids()
        self._with_first(lambda first: ask(self._view, self._workspace, ids, first))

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
