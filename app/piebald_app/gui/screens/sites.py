"""Every site, in a list and on a map."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QPoint
from PySide6.QtWidgets import QDoubleSpinBox, QPushButton, QSplitter

from piebald.catalogue.places import site_folders
from piebald.catalogue.places.sites import Site, sighting_ids_at, sites_of
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.tables.sheets import SUFFIXES
from piebald.reports.study.drawing import Mark
from piebald.reports.study.site_map import MapView
from piebald.reports.study.underlay import set_underlay, underlay_of
from piebald.study import impossible
from piebald.study.survey import survey_of
from piebald.wording import count
from piebald.workflows import sites
from piebald_app.gui.dialogs.mark_photos import show_mark
from piebald_app.gui.dialogs.site_form import SiteForm
from piebald_app.gui.dialogs.site_import import ask_import_sites, periods_in_words, position_in_words
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.study_chart import MAP_SUFFIXES, StudyChart
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace

_TABLES = f"Tables ({' '.join(f'*{each}' for each in SUFFIXES)})"


@dataclass(frozen=True)
class _Found:
    view: MapView
    rows: list[tuple[str, ...]]
    top_speed: float
    without_site: int


class SitesScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.sites: list[Site] = []
        self._top_speed = impossible.USUAL_TOP_SPEED
        self.table = Table({"Site": 150, "Position": 160, "Photos": 60, "Animals": 66, "A camera ran": 100}, "Sites")
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.table.activated.connect(self._edit)
        self.map = StudyChart(workspace, "No site has a position yet")
        self.map.mark_clicked.connect(lambda mark: show_mark(self, workspace, mark))
        halves = QSplitter(childrenCollapsible=False, handleWidth=8)
        for half in (self.table, self.map):
            halves.addWidget(half)
        halves.setSizes([6000, 4000])
        self.summary = label(role="quiet", wrap=True)
        self.edit = button("Edit…", self._edit, "pencil-outline")
        self.photos = button("Photos", self._show_photos, "image-multiple-outline")
        self.merge = button("Merge…", self._ask_merge, "call-merge", tip="Select two or more that are one place")
        self.delete = button("Delete", self._delete, "delete-outline", tip="Only a site without photos")
        self.speed = button("Top speed…", self._ask_speed, "speedometer", tip="For flagging impossible matches")
        self.add, self.from_folders, self.load = self._ways_to_add()
        body = column(self.summary, halves, row(self.edit, self.photos, self.merge, self.delete, None, self.speed))
        body.setStretchFactor(halves, 1)
        advice = (
            "Sites come from your photos' folders and GPS, or from a table with the columns site, latitude, longitude, "
            "start and end, or camtrapR's own. You can drop the table here."
        )
        empty = empty_state("map-marker-outline", "No sites yet", advice, *self._ways_to_add()[1:])
        self.build("Sites", [self.add, self.from_folders, self.load], boxed(body), empty)

    @property
    def selected(self) -> list[Site]:
        return [self.sites[each.row()] for each in self.table.selectionModel().selectedRows()]

    def query(self) -> Callable[[Catalogue], Any]:
        return _read

    def display(self, found: _Found) -> None:
        selected = {each.name for each in self.selected}
        self.sites, self._top_speed = list(found.view.survey.sites.values()), found.top_speed
        self.set_empty(not self.sites)
        self.table.set_rows(found.rows, ["text" if each.is_placed else "caution" for each in self.sites])
        self._select(selected)
        self.map.set_view(found.view)
        said = f"{count(len(self.sites), 'site')}."
        if unplaced := sum(not each.is_placed for each in self.sites):
            said += f" {count(unplaced, 'has', 'have')} no position, which the map and a trap file need."
        if untimed := sum(not each.periods for each in self.sites):
            said += f" {count(untimed, 'has', 'have')} no camera period, from which effort is counted."
        if apart := sum(e.is_placed for e in self.sites) - len(found.view.at):
            said += f" Some are in degrees and some in metres with no UTM zone, so {apart:,} cannot be on the map."
        if found.without_site:
            said += f" {count(found.without_site, 'photo has', 'photos have')} no site."
        self.summary.setText(said)
        self._enable()

    def take(self, paths: list[Path], where: QPoint | None = None) -> None:
        if paths[0].suffix.lower() in SUFFIXES:
            self._import(paths[0])
        elif paths[0].suffix.lower() in MAP_SUFFIXES:
            self.workspace.decide(set_underlay, paths[0])
        else:
            super().take(paths, where)

    def _ways_to_add(self) -> tuple[QPushButton, QPushButton, QPushButton]:
        def choose() -> None:
            prompts.choose_file(self, "A table of sites", _TABLES, self._import)

        add = button("Add a site…", lambda: SiteForm(self, self.workspace).open(), "plus")
        folders = button(
            "From folders…",
            lambda: self.workspace.read(site_folders.levels, self._ask_level, owner=self),
            "folder-outline",
            tip="For photos that have no site yet",
        )
        return add, folders, button("Import a table…", choose, "table-arrow-left", primary=True)

    def _ask_level(self, levels: list[site_folders.Level]) -> None:
        if not levels:
            self.workspace.said.emit("No photo that lacks a site lies in a folder of yours.")
            return
        level = choice({})
        for each in levels:
            names = ", ".join(list(each)[:4]) + ", …" * (len(each) > 4)
            level.addItem(f"{names} ({count(sum(map(len, each.values())), 'photo')})")
        level.setCurrentIndex(min(1, len(levels) - 1))
        prompts.Form(
            self,
            "Which folders are sites?",
            "Each photo that has no named site gets the name of its folder at this level.",
            "Use these",
            lambda: self.workspace.decide(sites.place_by_folder, levels[level.currentIndex()]),
            {"": level},
        ).open()

    def _import(self, path: Path) -> None:
        ask_import_sites(self, self.workspace, path)

    def _select(self, names: set[str]) -> None:
        """So that the person keeps their place while they edit one site after another."""
        flags = QItemSelectionModel.SelectionFlag
        for place, site in enumerate(self.sites):
            if site.name in names:
                self.table.selectionModel().setCurrentIndex(
                    self.table.model().index(place, 0), flags.Select | flags.Rows
                )

    def _enable(self) -> None:
        chosen = self.selected
        self.edit.setEnabled(len(chosen) == 1)
        self.photos.setEnabled(len(chosen) == 1 and bool(chosen[0].photos))
        self.merge.setEnabled(len(chosen) > 1)
        self.delete.setEnabled(len(chosen) == 1 and not chosen[0].photos)

    def _edit(self) -> None:
        for site in self.selected[:1]:
            SiteForm(self, self.workspace, site).open()

    def _delete(self) -> None:
        self.workspace.decide(sites.delete_site, self.selected[0].name)

    def _show_photos(self) -> None:
        name, catalogue = self.selected[0].name, self.workspace.catalogue
        show_mark(self, self.workspace, Mark(name, lambda: sighting_ids_at(catalogue, name)))

    def _ask_merge(self) -> None:
        names = [each.name for each in sorted(self.selected, key=lambda e: (not e.is_surveyed, not e.is_named))]
        kept = choice({name: name for name in names})
        prompts.Form(
            self,
            f"Merge {len(names)} sites",
            "The one that you keep gets the others' photos and camera periods, and keeps its own position.",
            "Merge",
            lambda: self.workspace.decide(sites.merge_sites, names, kept.currentData()),
            {"Keep": kept},
        ).open()

    def _ask_speed(self) -> None:
        speed = QDoubleSpinBox(minimum=0.01, maximum=1000, decimals=2, suffix=" km/h")
        speed.setValue(self._top_speed)
        prompts.Form(
            self,
            "How fast can your animals travel?",
            "A match that would need more, from one site to the next, is flagged in review and in the audit.",
            "Save",
            lambda: self.workspace.decide(sites.set_top_speed, speed.value()),
            {"At most": speed},
        ).open()


def _read(catalogue: Catalogue) -> _Found:
    view = MapView(survey_of(catalogue), underlay_of(catalogue))
    rows: list[tuple[str, ...]] = [
        (name, position_in_words(site), f"{site.photos:,}", f"{view.animals[name]:,}", periods_in_words(site))
        for name, site in view.survey.sites.items()
    ]
    return _Found(view, rows, impossible.top_speed(catalogue), sites_of(catalogue).photos_without)
