"""Start from nothing: unnamed photos in likely individuals, to name, split and join."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint

import piebald
from piebald.catalogue import reading
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError
from piebald.exchange.source import Reading
from piebald.wording import count
from piebald.workflows import review
from piebald.workflows.grouping import Groups, group_queue
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.jobs import Job
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, column, empty_state, label, row
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace


class GroupsScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.groups: dict[int, list[Sighting]] = {}
        self._all = Groups()
        self._waiting: set[int] = set()
        self._free_name = ""
        self._names: list[str] = []
        self.list, self.photos = TileView(workspace, 200, as_list=True, many=False), TileView(workspace, 178)
        self.list.setFixedWidth(256)
        self.list.chosen.connect(self._show_members)
        self.list.drag_ids = lambda: [each.id for each in self._members()]
        self.list.setAcceptDrops(True)
        self.list.dropped_on.connect(lambda ids, target: self._move(ids, target or None))
        self.list.opened.connect(self._ask_name)
        for view in (self.list, self.photos):
            view.setDragEnabled(True)
        self.name = button("Name this group…", self._ask_name, "tag-outline", primary=True)
        self.split = button(
            "Split off the selected", lambda: self._move(self.photos.selected_ids(), None), "call-split"
        )
        self._compare = button(
            "Compare",
            lambda: CompareDialog(self, workspace, *self.photos.selected_ids()).open(),
            "compare",
            tip="Select two photos",
        )
        self.photos.chosen.connect(self._enable)
        self.regroup = button("Group the waiting photos", lambda: self.take([]), "select-group")
        hint = label("Drag photos, or a whole group, onto the group where they belong.", "quiet", shrink=True)
        body = row(
            self.list, column(self.photos, row(self.name, self.split, self._compare, hint, stretch=hint)), spacing=12
        )
        choose = button(
            "Choose a folder…",
            lambda: prompts.choose_folder(self, "Unnamed photos", lambda path: self.take([path])),
            "folder-open-outline",
            primary=True,
        )
        advice = (
            "Drop unnamed photos here. Piebald sorts them, "
            "with any that wait for review, into likely individuals for you to name."
        )
        self.build(
            "Groups", [self.regroup], boxed(body), empty_state("select-group", "Start from nothing", advice, choose)
        )

    def query(self) -> Callable[[Catalogue], Any]:
        return lambda catalogue: (
            set(reading.sighting_ids(catalogue, reading.Filter(status=PENDING))),
            reading.next_free_name(catalogue),
            reading.names(catalogue),
        )

    def display(self, found: tuple[set[int], str, list[str]]) -> None:
        self._waiting, self._free_name, self._names = found
        self.regroup.setEnabled(bool(self._waiting))
        self._show()

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        catalogue, detect = self.workspace.catalogue, self.workspace.find_animals

        def work(job: Job) -> Groups:
            if paths:
                piebald.enrol(
                    catalogue,
                    paths,
                    how=Reading(folder_names=False),
                    queue_unnamed=True,
                    detect=detect,
                    study=False,
                    progress=job,
                )
            return Groups(group_queue(catalogue, job))

        self.workspace.work("Grouping", work, lambda groups: setattr(self, "_all", groups))

    def _members(self) -> list[Sighting]:
        return next((self.groups[number] for number in self.list.selected_ids() if number in self.groups), [])

    def _show(self) -> None:
        self.groups = self._all.among(self._waiting)
        tiles = [
            Tile(members[0].crop_key, f"Group {number}", count(len(members), "photo"))
            for number, members in self.groups.items()
        ]
        self.set_empty(not tiles)
        self.list.set_tiles(list(self.groups), tiles.__getitem__)
        if not self.list.selected_ids():
            self.list.select(self.list.ids[:1])
        self._show_members()

    def _show_members(self) -> None:
        members = self._members()
        tiles = [
            Tile(
                each.crop_key,
                Path(each.photo.path).name,
                f"{each.photo.taken_at:%d %b %Y %H:%M}" if each.photo.taken_at else "",
            )
            for each in members
        ]
        self.photos.set_tiles([each.id for each in members], tiles.__getitem__)
        self._enable()

    def _enable(self) -> None:
        self.name.setEnabled(bool(self.photos.ids))
        self.split.setEnabled(bool(self.photos.selected_ids()))
        self._compare.setEnabled(len(self.photos.selected_ids()) == 2)

    def _move(self, ids: list[int], target: int | None) -> None:
        try:
            self._all.move(set(ids), target)
        except PiebaldError as error:
            self.workspace.runner.failed.emit(error)
        self._show()

    def _ask_name(self) -> None:
        ids = [each.id for each in self._members()]
        text = f"This confirms {count(len(ids), 'photo')} as one animal. An existing name adds them to that animal."
        prompts.ask_text(
            self,
            "Name this group",
            text,
            self._free_name,
            "Confirm",
            lambda name: self.workspace.decide(review.confirm, ids, name),
            self._names,
        )
