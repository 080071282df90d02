"""What the confirmed sightings add up to: six views, each a chart and its table."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QSplitter, QTabBar, QWidget

from piebald.catalogue import findings
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.formats.options import SCHEDULE_OPTIONS
from piebald.exchange.tables.sheets import SUFFIXES
from piebald.reports.study.company import CompanyView
from piebald.reports.study.discovery import DiscoveryView
from piebald.reports.study.firmness import FirmnessView
from piebald.reports.study.occasions import OccasionsView
from piebald.reports.study.population import PopulationView
from piebald.reports.study.site_map import MapView
from piebald.reports.study.underlay import set_underlay, underlay_of
from piebald.reports.study.view import Paper, View, save_picture, save_table
from piebald.study import impossible
from piebald.study.company import SAME_DAY, SAME_PHOTO, USUAL_MINUTES, together_means
from piebald.study.estimators.choosing import Request
from piebald.study.estimators.closed import ABUNDANCE
from piebald.study.estimators.density import DENSITY
from piebald.study.estimators.survival import SURVIVAL
from piebald.study.survey import Survey, survey_of
from piebald.wording import count
from piebald.workflows.exporting import export_to
from piebald_app.gui.dialogs.export import ask_export
from piebald_app.gui.dialogs.mark_photos import show_mark
from piebald_app.gui.dialogs.save_figure import SaveFigure
from piebald_app.gui.dialogs.site_import import ask_import_sites
from piebald_app.gui.jobs import Job, Lane
from piebald_app.gui.screens.base import Screen
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, card, choice, column, empty_state, label, named, row
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.population_fitter import PopulationFitter
from piebald_app.gui.widgets.schedule_editor import ScheduleEditor
from piebald_app.gui.widgets.study_chart import MAP_SUFFIXES, StudyChart
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.workspace import Workspace

VIEWS = (DiscoveryView, OccasionsView, MapView, CompanyView, FirmnessView, PopulationView)
_QUANTITIES = {"How many are there?": ABUNDANCE, "How many survive?": SURVIVAL, "How densely do they live?": DENSITY}
_SHOWN_ROWS, _SHOWN_QUESTIONS = 5000, 3
_BETWEEN_COLUMNS = 12
_MAPS = "GeoJSON (*.geojson *.json)"


@dataclass(frozen=True)
class _Found:
    key: object
    survey: Survey
    account: str
    view: View | None = None


class StudyScreen(Screen):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.view: View | None = None
        self._kept: _Found | None = None
        self._figure = "png", Paper()
        self.filter_bar, self.account = FilterBar(workspace), label(role="quiet", wrap=True)
        self.tabs = named(QTabBar(drawBase=False, expanding=False), "Views")
        for each in VIEWS:
            self.tabs.addTab(each.title)
        self.summary, self.chart = label(wrap=True), StudyChart(workspace)
        self.chart.mark_clicked.connect(lambda mark: show_mark(self, workspace, mark))
        self.table = Table({}, "The chart's values")
        self.table.horizontalHeader().setResizeContentsPrecision(20)
        self.table.activated.connect(self._open_row)
        halves = self._halves = QSplitter(childrenCollapsible=False, handleWidth=8)
        self.headline, self.questions = label(role="title", wrap=True), label(wrap=True)
        self.answer = button("", self._ask_questions, "help-circle-outline", primary=True)
        self.answer.setAccessibleName("Answer the questions that would narrow the estimate")
        self._narrowing = card(self.questions, row(self.answer, None))
        self._narrowing.hide()
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        for half in (self.chart, boxed(column(self.table, self._narrowing, stretch=self.table))):
            halves.addWidget(half)
        halves.setSizes([6000, 4000])
        self._is_split_by_hand = False
        halves.splitterMoved.connect(lambda: setattr(self, "_is_split_by_hand", True))
        self.schedule = ScheduleEditor()
        self.schedule.changed.connect(self.refresh)
        self.quantity = choice(_QUANTITIES, self.refresh, name="What to estimate")
        self.fitter = PopulationFitter(workspace, self)
        self.fitter.fitted.connect(self._show_population)
        self.together = choice(
            {together_means(each): each for each in (SAME_PHOTO, 5, USUAL_MINUTES, 120, SAME_DAY)},
            name="Together means",
        )
        self.together.setCurrentIndex(self.together.findData(USUAL_MINUTES))
        self.together.currentIndexChanged.connect(self.refresh)
        self.underlay = button("Lay a map under it…", self._ask_underlay, "map-plus", tip="Your own GeoJSON file")
        self.no_underlay = button("Remove my map", lambda: self._set_underlay(None))
        self.audit = button("Look for duplicates", lambda: self.wants_place.emit("audit"), "shield-search")
        self.firm = button("Firm the count", lambda: self.wants_place.emit("questions"), "scale-balance")
        sites = button("Sites", lambda: self.wants_place.emit("sites"))
        self._options: dict[QWidget, tuple[type[View], ...]] = {
            self.quantity: (PopulationView,),
            boxed(row(label("Occasions:"), self.schedule)): (OccasionsView, PopulationView),
            boxed(row(sites, self.underlay, self.no_underlay)): (MapView,),
            boxed(row(label("Together means"), self.together)): (CompanyView,),
            boxed(row(self.firm, self.audit)): (FirmnessView,),
        }
        self.save_picture = button("Save figure…", self._ask_figure, "image-outline", tip="As PNG, SVG or PDF")
        self.save_table = button("Save table…", lambda: self._save(self.view, save_table, ".csv"), "table")
        self.save_table.setToolTip("As CSV; or end the name in .xlsx")
        self.report = button("Report…", self._ask_report, "file-document-outline", tip="All six views in one file")
        self.export = button("Export…", self._ask_export, "export", tip="ID book, secr, MARK")
        hint = label("Click a mark, or double-click a row, to see its photos.", "quiet", shrink=True)
        tools = row(*self._options, hint, self.save_picture, self.save_table, stretch=hint)
        body = column(
            self.filter_bar, self.account, self.tabs, self.headline, self.summary, halves, tools, stretch=halves
        )
        advice = "Only sightings that a person has named are counted. Name some on Groups or Identify."
        start = button("Go to Groups", lambda: self.wants_place.emit("groups"), primary=True)
        empty = empty_state("chart-bell-curve-cumulative", "Nothing is confirmed yet", advice, start)
        self.build("Study", [self.report, self.export], boxed(body), empty)
        self.tabs.currentChanged.connect(self._change_view)
        workspace.filter_changed.connect(self.refresh)
        self._change_view()

    @property
    def _kind(self) -> type[View]:
        return VIEWS[self.tabs.currentIndex()]

    def query(self) -> Callable[[Catalogue], Any]:
        kind, wanted, kept = self._kind, self.workspace.filter, self._kept
        schedule, minutes = self.schedule.schedule(), self.together.currentData()

        def read(catalogue: Catalogue) -> _Found:
            key = catalogue.revision, wanted, findings.last_audit(catalogue)  # An audit is no decision.
            survey = kept.survey if kept and kept.key == key else survey_of(catalogue, wanted)
            account = survey.account()
            if kind is PopulationView:  # It is fitted apart, so that no other query waits for it.
                return _Found(key, survey, account)
            options: dict[type[View], Any] = {OccasionsView: [schedule], CompanyView: [minutes, schedule.hour]}
            view = MapView(survey, underlay_of(catalogue)) if kind is MapView else kind(survey, *options.get(kind, ()))
            if kind is FirmnessView and (flagged := len(impossible.in_catalogue(catalogue, wanted))):
                account += f" {count(flagged, 'match is', 'matches are')} impossible as dated: see the audit."
            return _Found(key, survey, account, view)

        return read

    def display(self, found: _Found) -> None:
        is_first, self._kept = not (self._kept and self._kept.survey.captures), found
        if is_first and found.survey.captures and not found.survey.dated and self._kind is DiscoveryView:
            self.tabs.setCurrentIndex(VIEWS.index(FirmnessView))  # The one view that needs no dates.
            return
        self.set_empty(not found.survey.captures and not found.survey.wanted)
        self.account.setText(found.account)
        if found.view:
            self._show(found.view)
        elif self._kind is PopulationView and self.isVisible():
            self.fitter.fit(found.survey, self.schedule.schedule(), Request(self.quantity.currentData()))
            self._show_population()

    def hideEvent(self, _event: QHideEvent) -> None:
        self.fitter.stop()

    def _show_population(self) -> None:
        view = self.fitter.view
        self._show(view)
        if view and view.has_chart and self.fitter.is_working:
            self.summary.setText(f"{self.summary.text()} Now working out what doubtful matches do to it…")

    def _show(self, view: View | None) -> None:
        """None while a population is being fitted."""
        self.view = view
        headline = view.headline if view else "Working it out…" * self.fitter.is_working
        self.headline.setText(headline)
        self.headline.setVisible(bool(headline))
        rows, summary = view.sheet.as_text(_SHOWN_ROWS) if view else [], view.summary if view else ""
        if view and not view.survey.captures:
            summary = "No confirmed sighting passes the filter."
        if view and len(rows) < len(view.sheet.rows):
            summary += f" The table shows its first {_SHOWN_ROWS:,} rows; save it for all."
        self.summary.setText(summary)
        asked = [view.question(each) for each in view.levers] if isinstance(view, PopulationView) else []
        self.questions.setText("\n".join(asked[:_SHOWN_QUESTIONS]))
        self.answer.setText(f"Answer {count(len(asked), 'question')} that would narrow it")
        self._narrowing.setVisible(bool(asked))
        self.table.set_headings(view.sheet.headings if view else ())
        self.table.set_rows(rows)
        self._fit_table()
        self.chart.set_view(view)
        self.no_underlay.setVisible(isinstance(view, MapView) and bool(view.underlay))
        self.save_picture.setEnabled(bool(view and view.has_chart))
        self.save_table.setEnabled(bool(rows or (view and view.has_chart)))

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
        self.fitter.stop()
        for options, kinds in self._options.items():
            options.setVisible(self._kind in kinds)
        self.refresh()

    def _open_row(self, index: QModelIndex) -> None:
        if self.view:
            show_mark(self, self.workspace, self.view.sheet.mark(index.row()))

    def _ask_underlay(self) -> None:
        prompts.choose_file(self, "A map to lay under the sites", _MAPS, self._set_underlay)

    def _set_underlay(self, path: Path | None) -> None:
        self.workspace.decide(set_underlay, path)

    def _ask_questions(self) -> None:
        if isinstance(self.view, PopulationView):
            self.wants_questions.emit([(each.first.id, each.second.id) for each in self.view.levers])

    def _ask_figure(self) -> None:
        def save(kind: str, paper: Paper) -> None:
            self._figure = kind, paper
            self._save(view, partial(save_picture, paper=paper), f".{kind}")

        if view := self.view:
            SaveFigure(self, self.workspace, view, self._figure, save).open()

    def _save(self, view: View | None, save: Callable[[Catalogue, View, Path], Path], suffix: str) -> None:
        if view:
            name = f"{self.workspace.catalogue.name} {view.title.lower().rstrip('?')}{suffix}"
            self._write(name, lambda path, _job: save(self.workspace.catalogue, view, path))

    def _ask_export(self) -> None:
        ask_export(self, self.workspace, "secr", self.schedule.schedule(), self.together.currentData())

    def _ask_report(self) -> None:
        catalogue, secret = self.workspace.catalogue, QCheckBox("Leave out locations (for poached species)")

        def ask_where() -> None:
            options = {
                "filter": self.workspace.filter,
                "together_minutes": self.together.currentData(),
                **dict(zip(SCHEDULE_OPTIONS, astuple(self.schedule.schedule()), strict=True)),
            }
            locations = not secret.isChecked()
            self._write(
                f"{catalogue.name} study.html",
                lambda path, job: export_to(catalogue, "study", path, job, locations=locations, **options).path,
            )

        text = "One file with all six views, as they are filtered now, with method and references."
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
