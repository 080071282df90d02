"""Unnamed photos in likely individuals, to name, split and join."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QStackedWidget, QWidget

import piebald
from piebald.catalogue import groups, links, reading, seeds
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.ways import UNNAMED
from piebald.wording import count, percent
from piebald.workflows import linking, sorting
from piebald.workflows.sorting import Group, Match, title
from piebald_app.gui import theme
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.name_all import ask_name_all
from piebald_app.gui.dialogs.name_group import ask_group_name
from piebald_app.gui.jobs import Job
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, check_box, column, empty_state, label, row, set_primary
from piebald_app.gui.widgets.tiles import Tile, TileView
from piebald_app.gui.workspace import Workspace

_SHAKY = 0.8
"""Photos that belong with a lower chance are marked."""


@dataclass(frozen=True)
class _Found:
    revision: int
    ids: list[int]
    """Of the list's rows."""
    grouped: int
    waiting: int
    has_names: bool
    group: Group | None
    joins: list[Tile]
    asked_for: str | None


class GroupsScreen(Screen):
    filled_by = ("Grouping",)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.group: Group | None = None
        """The one on show."""
        self._overview = groups.Overview()
        self._ids = _Ids()
        self._wanted: str | None = None
        self._revision: int | None = None
        self._is_filling = self._is_in_use = False
        self._photos_at: object = None
        self.list = TileView(workspace, 200, as_list=True, many=False, name="Groups")
        self.list.setFixedWidth(236)
        self.list.chosen.connect(self._choose)
        self.list.drag_ids = self._member_ids
        self.list.setAcceptDrops(True)
        self.list.dropped_on.connect(lambda ids, target: self._move(ids, self._ids.labels.get(target)))
        self.list.opened.connect(lambda _id: self._ask_name())
        self.photos = TileView(workspace, 220, name="The group's photos")
        self.photos.chosen.connect(self._enable)
        for view in (self.list, self.photos):
            view.setDragEnabled(True)
        self.heading, self.tally = label(role="heading", shrink=True), label(role="quiet")
        self.regroup = button(
            "Group the waiting photos", lambda: self.take([]), "select-group", tip="No group loses a photo"
        )
        self.name_all = button("Name all…", lambda: ask_name_all(self, workspace), "tag-multiple-outline")
        middle = column(self.heading, self.photos, self._photo_tools(), self._group_tools(), stretch=self.photos)
        self.begin = button("", lambda: self.take([]), "select-group", primary=True)
        self.begin.hide()
        self._choose_folder = button(
            "Choose a folder…",
            lambda: prompts.choose_folder(self, "Unnamed photos", lambda path: self.take([path])),
            "folder-open-outline",
            primary=True,
        )
        self.ask = button("Firm the count", lambda: self.wants_place.emit("questions"), "scale-balance", primary=True)
        self._nothing = QStackedWidget()
        advice = (
            "Drop unnamed photos here. Piebald joins those that surely show one animal, and asks you about the rest."
        )
        heading = "Sort unnamed photos into animals"
        self._nothing.addWidget(empty_state("select-group", heading, advice, self.begin, self._choose_folder))
        self._more = button("Add more photos…", self._choose_folder.click, "folder-open-outline")
        advice = "Naming checks nothing. Questions show whether two names are one animal, or one name is two."
        self._nothing.addWidget(
            empty_state("check-circle-outline", "Every photo has a name", advice, self.ask, self._more)
        )
        self.build(
            "Groups",
            [self.tally, self.name_all, self.regroup],
            boxed(row(self.list, middle, self._advice(), spacing=theme.WIDE, stretch=middle)),
            self._nothing,
        )

    def _photo_tools(self) -> QWidget:
        self.split = button("Split off", lambda: self._move(self.photos.selected_ids(), None), "call-split")
        self.split.setToolTip("The selected photos become a new group. Or drag them onto the group where they belong")
        self._compare = button(
            "Compare", lambda: self._look(*self.photos.selected_ids()), "compare", tip="Select two photos"
        )
        self.whole_bursts = check_box("Whole bursts", True, "A photo takes along those taken moments before and after")
        return boxed(row(self.split, self._compare, self.whole_bursts, None))

    def _group_tools(self) -> QWidget:
        self.name = button("Name this group…", self._ask_name, "tag-outline", primary=True)
        self.keep = button("Looks right", self._keep, "check", tip="You will not be asked about its links")
        hint = label("Drag photos, or a group, onto another group.", "quiet", shrink=True)
        return boxed(row(self.name, self.keep, hint, stretch=hint))

    def _advice(self) -> QWidget:
        self.weakest, self._no_joins = label(role="quiet", wrap=True), label(role="quiet", wrap=True)
        self.select_loose = button("Select", lambda: self.group and self.photos.select(self.group.loose))
        self.select_loose.setToolTip("Select the photos that hang by this link")
        self.see_weakest = button(
            "Compare", lambda: self._look_at(self.group.weakest if self.group else None), "compare"
        )
        self.joins = TileView(self.workspace, 200, as_list=True, many=False, name="Likeliest to join")
        self.joins.chosen.connect(self._enable)
        self.joins.opened.connect(lambda each: self._go_to(self._ids.labels[each]))
        self.join = button("Join", self._join, "call-merge", tip="Bring that group's photos into this one")
        self.see_join = button("Compare", lambda: self._look_at(self._join_link()), "compare")
        panel = boxed(
            column(
                label("Weakest link", "heading"),
                self.weakest,
                row(self.select_loose, self.see_weakest),
                label("Likeliest to join", "heading"),
                self._no_joins,
                self.joins,
                row(self.join, self.see_join),
                stretch=self.joins,
            )
        )
        panel.setFixedWidth(244)
        return panel

    def query(self) -> Callable[[Catalogue], Any]:
        overview, ids, wanted, threshold = self._overview, self._ids, self._wanted, self.workspace.threshold

        def read(catalogue: Catalogue) -> _Found:
            overview.follow(catalogue)
            shown = overview.nearest(wanted or "")
            group = sorting.group(catalogue, shown, threshold) if shown else None
            return _Found(
                catalogue.revision,
                ids.of_all(overview.labels),
                overview.photos,
                links.waiting_count(catalogue),
                seeds.has_any(catalogue),
                group,
                _join_tiles(catalogue, group) if group else [],
                wanted,
            )

        return read

    def display(self, found: _Found) -> None:
        self.regroup.setEnabled(bool(found.waiting))
        self.begin.setText(f"Group the {count(found.waiting, 'waiting photo')}")
        self.begin.setVisible(bool(found.waiting))
        set_primary(self._choose_folder, not found.waiting, "folder-open-outline")
        self.name_all.setEnabled(bool(found.ids))
        left = found.waiting - found.grouped
        self.tally.setText(
            " · ".join(
                [count(len(found.ids), "group")] * bool(found.ids)
                + [f"{count(left, 'photo')} not grouped"] * (left > 0)
            )
        )
        self._nothing.setCurrentIndex(int(found.has_names and not found.waiting))
        self.set_empty(not found.ids)
        self._is_filling = True
        if found.revision != self._revision:
            self._revision = found.revision
            self.list.set_lazy(found.ids, partial(_group_tiles, self._ids.labels))
        if found.asked_for == self._wanted:  # Else the person has moved on, and that is being read.
            self._show(found)
        self._is_filling = False

    def take(self, paths: list[Path], _where: QPoint | None = None) -> None:
        workspace, detect = self.workspace, self.workspace.find_animals

        def work(job: Job) -> bool:
            catalogue = workspace.catalogue
            if paths:
                source = UNNAMED.read(paths)
                # That the one folder which holds the heap names nothing is not worth a warning.
                source.levels = [each for each in source.levels if each.meaning != "nothing" or len(each.names) > 1]
                piebald.enrol(catalogue, source, queue_unnamed=True, detect=detect, study=False, progress=job)
            linking.link(catalogue, progress=job, on_change=lambda: workspace.runner.post(workspace.trickle))
            return linking.next_question(catalogue) is not None

        def done(has_questions: bool) -> None:
            if has_questions and self.isVisible() and not self._is_in_use:
                self.wants_place.emit("questions")

        self._is_in_use = False
        workspace.work("Grouping", work, done, owner=self)

    def _show(self, found: _Found) -> None:
        group = self.group = found.group
        self._wanted = group.label if group else None
        if group:
            if self.list.selected_ids() != [self._ids[group.label]]:
                self.list.select([self._ids[group.label]])
                self.list.scrollTo(self.list.currentIndex())
            facts = [title(group.label), *([f"probably {group.known_as}"] if group.known_as else [])]
            encounters = len({each.encounter_id for each in group.members})
            facts.append(f"{count(len(group.members), 'photo')} in {count(encounters, 'encounter')}")
            self.heading.setText(" · ".join(facts))
            self.weakest.setText(_weakest_in_words(group))
            self._no_joins.setText("No other group looks like this one." if group.is_measured else "Not measured yet.")
            self._no_joins.setVisible(not group.joins)
            self.joins.set_tiles([self._ids[each] for each in group.joins], found.joins.__getitem__)
            if not self.joins.selected_ids():
                self.joins.select(self.joins.ids[:1])
        state = group and (found.revision, group.label, group.weakest)
        if state != self._photos_at:
            self._photos_at = state
            self.photos.set_lazy(self._member_ids(), partial(_photo_tiles, set(_shaky(group))))
        self._enable()

    def _choose(self) -> None:
        chosen = next((self._ids.labels[each] for each in self.list.selected_ids()), self._wanted)
        if not self._is_filling and chosen != self._wanted:
            self._go_to(chosen)

    def _go_to(self, group_label: str | None) -> None:
        self._is_in_use = True  # So that the end of a job does not take the person away.
        self._wanted, self.group = group_label, None  # No button may act on the group that is being left.
        self._enable()
        self.refresh()

    def _member_ids(self) -> list[int]:
        return [each.id for each in self.group.members] if self.group else []

    def _enable(self) -> None:
        group, selected = self.group, len(self.photos.selected_ids()) if self.group else 0
        self.name.setEnabled(bool(group))
        self.keep.setEnabled(bool(group and not all(each.is_sorted for each in group.members)))
        self.split.setEnabled(selected > 0)
        self._compare.setEnabled(selected == 2)
        for each in (self.select_loose, self.see_weakest):
            each.setEnabled(bool(group and group.weakest))
        for each in (self.join, self.see_join):
            each.setEnabled(self._join_link() is not None)

    def _join_label(self) -> str:
        return next((self._ids.labels[each] for each in self.joins.selected_ids()), "")

    def _join_link(self) -> Match | None:
        return self.group.joins.get(self._join_label()) if self.group else None

    def _look(self, one: int, other: int) -> None:
        CompareDialog(self, self.workspace, one, other).open()

    def _look_at(self, link: Match | None) -> None:
        if link:
            self._look(link.one, link.other)

    def _move(self, ids: list[int], target: str | None) -> None:
        if ids:
            self.workspace.decide(sorting.move, ids, target, whole_bursts=self.whole_bursts.isChecked())

    def _join(self) -> None:
        if self.group:
            self.workspace.decide(sorting.join, self._join_label(), self.group.label)

    def _keep(self) -> None:
        if self.group:
            self.workspace.decide(sorting.keep, self.group.label)

    def _ask_name(self) -> None:
        if self.group:
            ask_group_name(self, self.workspace, self.group)


class _Ids(dict[str, int]):
    """A list knows its rows by number, and two groups of a merged catalogue can have one."""

    def __init__(self) -> None:
        self.labels: dict[int, str] = {}
        self._last: tuple[Sequence[str], list[int]] = (), []

    def __missing__(self, group_label: str) -> int:
        self[group_label] = number = len(self) + 1
        self.labels[number] = group_label
        return number

    def of_all(self, labels: Sequence[str]) -> list[int]:
        if labels is not self._last[0]:
            self._last = labels, list(map(self.__getitem__, labels))
        return self._last[1]


def _shaky(group: Group | None) -> list[int]:
    return group.loose if group and group.weakest and group.weakest.chance < _SHAKY else []


def _weakest_in_words(group: Group) -> str:
    if len({each.encounter_id for each in group.members}) == 1:
        return "None: this is one photo." if len(group.members) == 1 else "None: these are one burst."
    if not group.weakest:
        return "Not measured yet: group the waiting photos."
    photos = f"{count(len(group.loose), 'photo')} {'belongs' if len(group.loose) == 1 else 'belong'}"
    return f"The chance that {photos} here is {percent(group.weakest.chance)}."


def _group_tiles(labels: dict[int, str], catalogue: Catalogue, ids: Sequence[int]) -> dict[int, Tile]:
    found = groups.summaries(catalogue, [labels[each] for each in ids])
    tiles = {
        name: Tile(key, title(name), count(size, "photo") + " · sorted" * is_sorted)
        for name, (key, size, is_sorted) in found.items()
    }
    return {each: tiles[labels[each]] for each in ids if labels[each] in tiles}


def _join_tiles(catalogue: Catalogue, group: Group) -> list[Tile]:
    found = groups.summaries(catalogue, group.joins)
    return [
        Tile(
            reading.sighting(catalogue, link.other).crop_key,
            f"{title(name)} ({found[name][1]:,})",
            f"{percent(link.chance)} likely",
            "quiet" if link.chance < 0.5 else "accent",
        )
        for name, link in group.joins.items()
    ]


def _photo_tiles(shaky: set[int], catalogue: Catalogue, ids: Sequence[int]) -> dict[int, Tile]:
    tiles = {}
    for each in reading.sightings(catalogue, ids):
        when = f"{each.photo.taken_at:%d %b %Y %H:%M}" if each.photo.taken_at else ""
        detail, tone = ("Weak link", "caution") if each.id in shaky else (when, "quiet")
        tiles[each.id] = Tile(each.crop_key, Path(each.photo.path).name, detail, tone, "help" * (each.id in shaky))
    return tiles
