"""What the confirmed sightings add up to: five views, each a chart and its table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, QPoint
from PySide6.QtWidgets import QCheckBox, QSpinBox, QSplitter, QTabBar, QWidget

from piebald.catalogue import findings
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.tables.sheets import SUFFIXES
from piebald.reports.study.company import CompanyView
from piebald.reports.study.discovery import DiscoveryView
from piebald.reports.study.firmness import FirmnessView
from piebald.reports.study.occasions import OccasionsView
from piebald.reports.study.site_map import MapView
from piebald.reports.study.underlay import set_underlay, underlay_of
from piebald.reports.study.view import View, save_picture, save_table
from piebald.study import impossible
from piebald.study.company import SAME_DAY, SAME_PHOTO, USUAL_MINUTES, together_means
from piebald.study.schedule import Schedule
from piebald.study.survey import Survey, survey_of
from piebald.wording import count
from piebald.workflows.exporting import export_to
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.dialogs.export import ask_export
from piebald_app.gui.dialogs.mark_photos import show_mark
from piebald_app.gui.dialogs.site_import import ask_import_sites
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets.basics import boxed, button, choice, column, empty_state, label, row
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.study_chart import MAP_SUFFIXES, StudyChart
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace

VIEWS = (DiscoveryView, OccasionsView, MapView, CompanyView, FirmnessView)
_SHOWN_ROWS = 5000
_BETWEEN_COLUMNS = 12
_MAPS = "GeoJSON (*.geojson *.json)"


@dataclass(frozen=True)
class _Found:
    view: View
    account: str
    rows: list[list[str]]


class StudyScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.view: View | None = None
        self._kept: tuple[object, Survey] | None = None
        self.filter_bar, self.account = FilterBar(workspace), label(role="quiet", wrap=True)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        for each in VIEWS:
            self.tabs.addTab(each.title)
        self.summary, self.chart = label(wrap=True), StudyChart(workspace)
        self.table = Table({})
        self.table.horizontalHeader().setResizeContentsPrecision(20)
        self.table.activated.connect(self._open_row)
        halves = self._halves = QSplitter(childrenCollapsible=False, handleWidth=8)
        for half in (self.chart, self.table):
            halves.addWidget(half)
        halves.setSizes([6000, 4000])
        self._is_split_by_hand = False
        halves.splitterMoved.connect(lambda: setattr(self, "_is_split_by_hand", True))
        self.days = QSpinBox(minimum=1, maximum=3650, suffix=" day")
        self.days.setKeyboardTracking(False)
        self.days.valueChanged.connect(lambda number: self.days.setSuffix(" day" if number == 1 else " days"))
        self.days.valueChanged.connect(self.refresh)
        self.together = choice({together_means(each): each for each in (SAME_PHOTO, 5, USUAL_MINUTES, 120, SAME_DAY)})
        self.together.setCurrentIndex(self.together.findData(USUAL_MINUTES))
        self.together.currentIndexChanged.connect(self.refresh)
        self.underlay = button("Lay a map under it…", self._ask_underlay, "map-plus", tip="Your own GeoJSON file")
        self.no_underlay = button("Remove my map", lambda: self._set_underlay(None))
        self.audit = button("Look for duplicates", lambda: self.wants_place.emit("audit"), "shield-search")
        self._options: dict[type[View], QWidget] = {
            OccasionsView: boxed(row(label("An occasion is"), self.days)),
            MapView: boxed(
                row(button("Sites", lambda: self.wants_place.emit("sites")), self.underlay, self.no_underlay)
            ),
            CompanyView: boxed(row(label("Together means"), self.together)),
            FirmnessView: self.audit,
        }
        self.save_picture = button("Save picture…", lambda: self._save(save_picture, ".png"), "image-outline")
        self.save_picture.setToolTip("As PNG; or end the name in .svg or .pdf")
        self.save_table = button("Save table…", lambda: self._save(save_table, ".csv"), "table")
        self.save_table.setToolTip("As CSV; or end the name in .xlsx")
        self.report = button("Report…", self._ask_report, "file-document-outline", tip="All five views in one file")
        self.export = button("Export…", self._ask_export, "export", tip="ID book, secr, MARK")
        hint = label("Click a mark, or double-click a row, to see its photos.", "quiet", shrink=True)
        tools = row(*self._options.values(), hint, self.save_picture, self.save_table, stretch=hint)
        body = column(self.filter_bar, self.account, self.tabs, self.summary, halves, tools, stretch=halves)
        advice = "Only sightings that a person has named are counted. Name some on Groups or Identify."
        start = button("Go to Groups", lambda: self.wants_place.emit("groups"), primary=True)
        empty = empty_state("chart-bell-curve-cumulative", "Nothing is confirmed yet", advice, start)
        self.build("Study", [self.report, self.export], boxed(body), empty)
        self.tabs.currentChanged.connect(self._change_view)
        workspace.filter_changed.connect(self.refresh)
        self._change_view()

    def query(self) -> Callable[[Catalogue], Any]:
        kind, wanted, kept = VIEWS[self.tabs.currentIndex()], self.workspace.filter, self._kept
        days, minutes = self.days.value(), self.together.currentData()

        def read(catalogue: Catalogue) -> tuple[object, _Found]:
            key = catalogue.revision, wanted, findings.last_audit(catalogue)  # An audit is no decision.
            survey = kept[1] if kept and kept[0] == key else survey_of(catalogue, wanted)
            options: dict[type[View], Any] = {OccasionsView: [days], CompanyView: [minutes]}
            view = MapView(survey, underlay_of(catalogue)) if kind is MapView else kind(survey, *options.get(kind, ()))
            account = survey.account()
            if kind is FirmnessView and (flagged := len(impossible.in_catalogue(catalogue, wanted))):
                account += f" {count(flagged, 'match is', 'matches are')} impossible as dated: see the audit."
            return key, _Found(view, account, view.sheet.as_text(_SHOWN_ROWS))

        return read

    def display(self, found: tuple[object, _Found]) -> None:
        key, read = found
        view = self.view = read.view
        self._kept = key, view.survey
        self.set_empty(not view.survey.captures and not view.survey.wanted)
        self.account.setText(read.account)
        cut = len(read.rows) < len(view.sheet.rows)
        summary = view.summary if view.survey.captures else "No confirmed sighting passes the filter."
        self.summary.setText(summary + f" The table shows its first {_SHOWN_ROWS:,} rows; save it for all." * cut)
        self.table.set_headings(view.sheet.headings)
        self.table.set_rows(read.rows)
        self._fit_table()
        self.chart.set_view(view)
        self.no_underlay.setVisible(isinstance(view, MapView) and bool(view.underlay))
        self.save_picture.setEnabled(view.has_chart)
        self.save_table.setEnabled(bool(read.rows) or view.has_chart)

    def take(self, paths: list[Path], where: QPoint | None = None) -> None:
        if paths[0].suffix.lower() in MAP_SUFFIXES:
            self.tabs.setCurrentIndex(VIEWS.index(MapView))
            self._set_underlay(paths[0])
        elif paths[0].suffix.lower() in SUFFIXES and isinstance(self.view, MapView):
            ask_import_sites(self, self.workspace, paths[0])
        else:
            super().take(paths, where)

    def _fit_table(self) -> None:
        """The table takes up to half the room, rather than hide its last columns."""
        header = self.table.horizontalHeader()
        widths = [
            max(self.table.sizeHintForColumn(place) + _BETWEEN_COLUMNS, header.sectionSizeHint(place))
            for place in range(header.count())
        ]
        if not self._is_split_by_hand:
            room = self._halves.width()
            needed = sum(widths) + self.table.verticalScrollBar().sizeHint().width() + _BETWEEN_COLUMNS
            share = min(max(needed, room * 2 // 5), room // 2)
            self._halves.setSizes([room - share, share])
        for place, width in enumerate(widths):
            self.table.setColumnWidth(place, width)

    def _change_view(self) -> None:
        for kind, options in self._options.items():
            options.setVisible(kind is VIEWS[self.tabs.currentIndex()])
        self.refresh()

    def _open_row(self, index: QModelIndex) -> None:
        if self.view:
            show_mark(self, self.workspace, self.view.sheet.mark(index.row()))

    def _ask_underlay(self) -> None:
        prompts.choose_file(self, "A map to lay under the sites", _MAPS, self._set_underlay)

    def _set_underlay(self, path: Path | None) -> None:
        self.workspace.decide(set_underlay, path)

    def _save(self, save: Callable[[Catalogue, View, Path], Path], suffix: str) -> None:
        if view := self.view:
            name = f"{self.workspace.catalogue.name} {view.title.lower().rstrip('?')}{suffix}"
            self._write(name, lambda path, _job: save(self.workspace.catalogue, view, path))

    def _ask_export(self) -> None:
        ask_export(self, self.workspace, "secr", Schedule(self.days.value()), self.together.currentData())

    def _ask_report(self) -> None:
        catalogue, secret = self.workspace.catalogue, QCheckBox("Leave out locations (for poached species)")

        def ask_where() -> None:
            options = {
                "filter": self.workspace.filter,
                "occasion_days": self.days.value(),
                "together_minutes": self.together.currentData(),
            }
            locations = not secret.isChecked()
            self._write(
                f"{catalogue.name} study.html",
                lambda path, job: export_to(catalogue, "study", path, job, locations=locations, **options).path,
            )

        text = "One file with all five views, as they are filtered now, and a paragraph on method."
        prompts.Form(self, "Study report", text, "Choose where…", ask_where, {"": secret}).open()

    def _write(self, name: str, write: Callable[[Path, Job], Path]) -> None:
        def start(path: Path) -> None:
            self.workspace.runner.run(
                Lane.ERRAND,
                lambda job: write(path, job),
                lambda saved: self.workspace.said.emit(f"Saved {saved}."),
                title="Saving",
            )

        prompts.choose_target(self, "Save as", name, start)
