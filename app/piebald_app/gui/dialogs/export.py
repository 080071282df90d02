"""Choose a format and what goes into it, then where it goes."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from piebald.catalogue import fields
from piebald.catalogue.fields import CHOICE, TEXT, Field
from piebald.catalogue.records import CONFIRMED
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import EVERYTHING, Filter
from piebald.catalogue.storage.store import Catalogue
from piebald.exchange.formats.options import SCHEDULE_OPTIONS
from piebald.study.company import USUAL_MINUTES
from piebald.study.schedule import SESSIONS, Schedule
from piebald.wording import count
from piebald.workflows.exporting import FORMATS, Format, export_to
from piebald.workflows.work_kind import HERD
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, check_box, choice, day_field, day_of, label, named, row
from piebald_app.gui.widgets.filter_bar import FilterBar
from piebald_app.gui.widgets.schedule_editor import ScheduleEditor
from piebald_app.gui.workspace import Workspace


def ask_export(
    parent: QWidget,
    workspace: Workspace,
    format: str = "csv",
    schedule: Schedule | None = None,
    together_minutes: int = USUAL_MINUTES,
) -> None:
    ExportDialog(parent, workspace, format, schedule, together_minutes).open()


class ExportDialog(prompts.Form):
    def __init__(
        self, parent: QWidget, workspace: Workspace, format: str, schedule: Schedule | None, together_minutes: int
    ) -> None:
        is_farm = workspace.kind == HERD
        kind = choice({e.title: name for name, e in FORMATS.items() if not (is_farm and e.is_for_studies)})
        kind.setCurrentIndex(max(kind.findData(format), 0))
        self.occasions, has_start, start = (
            ScheduleEditor(schedule),
            check_box("Start on"),
            named(day_field(), "First day"),
        )
        start.setEnabled(False)
        has_start.toggled.connect(start.setEnabled)
        printed = QListWidget()
        printed.setMaximumHeight(112)
        printed.setWrapping(True)
        bar, passing = FilterBar(workspace), label(role="quiet", wrap=True)
        group_by, sessions, submitter = choice({"None": ""}), choice({e: by for by, e in SESSIONS.items()}), QLineEdit()
        secret = QCheckBox("Leave out locations" if is_farm else "Leave out locations (for poached species)")
        rows: dict[str, tuple[str, QWidget]] = {
            "Format": ("", kind),
            "Only": ("filter", bar),
            "Goes out": ("", passing),
            "Occasions": ("occasion_days", self.occasions),
            "First occasion": ("start", boxed(row(has_start, start, None))),
            "Groups": ("group_by", group_by),
            "Sessions": ("sessions", sessions),
            "Wildbook user": ("submitter", submitter),
            "Print": ("fields", printed),
            "": ("", secret),
        }
        text = "Only names that a person has confirmed are exported as identities."
        widgets = {title: widget for title, (_, widget) in rows.items()}
        super().__init__(parent, "Export", text, "Choose where…", lambda: self._ask_where(parent), widgets)
        self.workspace, self.kind, self.bar, self.passing, self.printed = workspace, kind, bar, passing, printed
        self._by_option = {option: widget for option, widget in rows.values() if option}
        self._options = lambda: {
            "locations": not secret.isChecked(),
            **dict(zip(SCHEDULE_OPTIONS, astuple(self.occasions.schedule()), strict=True)),
            "together_minutes": together_minutes,
            "start": day_of(start) if has_start.isChecked() else None,
            "group_by": group_by.currentData(),
            "sessions": sessions.currentData(),
            "submitter": submitter.text().strip(),
        }
        self._group_by, self._start, self._has_start = group_by, start, has_start
        self.text.setMinimumWidth(760)
        if layout := self.layout():  # It fits the format's options, and widens as the filter grows.
            layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        kind.currentIndexChanged.connect(self._show_what_applies)
        workspace.filter_changed.connect(self._count)
        workspace.read(fields.all_fields, self._offer_fields, owner=self)
        workspace.read(filters.choices, self._offer_start, owner=self)
        self._show_what_applies()

    @property
    def _format(self) -> Format:
        return FORMATS[self.kind.currentData()]

    @property
    def _filter(self) -> Filter:
        return EVERYTHING if self._format.is_whole else self.workspace.filter

    def _show_what_applies(self) -> None:
        rows, chosen = self.findChild(QFormLayout), self._format
        assert rows
        for option, widget in self._by_option.items():
            rows.setRowVisible(widget, not chosen.is_whole if option == "filter" else option in chosen.options)
        self._count()

    def _offer_fields(self, known: list[Field]) -> None:
        for field in known:
            item = QListWidgetItem(field.label, self.printed)
            item.setData(Qt.ItemDataRole.UserRole, field.name)
            item.setCheckState(Qt.CheckState.Checked)
            if field.type in (CHOICE, TEXT) and not field.separator:
                self._group_by.addItem(f"By {field.label}", field.name)

    def _offer_start(self, choices: filters.Choices) -> None:
        """Today would come after every photo."""
        first = self.workspace.filter.since or (choices.days[0] if choices.days else None)
        if first and not self._has_start.isChecked():
            self._start.setDate(QDate(first.year, first.month, first.day))

    def _count(self) -> None:
        chosen, wanted = self._format, self._filter
        of_animals = chosen.counts == "animal" and not chosen.selection

        def say(catalogue: Catalogue) -> str:
            if chosen.is_whole:
                return "Everything, whatever the filter: also the photos that wait, and the history."
            if of_animals:
                passed, total = (len(filters.individual_ids(catalogue, each)) for each in (wanted, EVERYTHING))
            else:
                passed, total = (filters.count(catalogue, each, CONFIRMED) for each in (wanted, EVERYTHING))
            everything = count(total, "animal" if of_animals else "confirmed photo")
            said = (
                f"{passed:,} of {everything}. The filter leaves out {total - passed:,}." if wanted else f"{everything}."
            )
            return f"{chosen.selection}, from {said}" if chosen.selection else said

        self.workspace.read(say, self.passing.setText, owner=self)

    def _ask_where(self, parent: QWidget) -> None:
        workspace, chosen = self.workspace, self._format
        items = [self.printed.item(place) for place in range(self.printed.count())]
        ticked = [each.data(Qt.ItemDataRole.UserRole) for each in items if each.checkState() == Qt.CheckState.Checked]
        options: dict[str, Any] = self._options() | {"filter": self._filter, "excel": True}
        options["fields"] = None if len(ticked) == len(items) else ticked
        has_photos = chosen.counts == "sighting" and "occasion_days" not in chosen.options
        noun = "photo" if has_photos else chosen.counts

        def write(path: Path) -> None:
            workspace.work(
                "Exporting",
                lambda job: export_to(workspace.catalogue, chosen.name, path, job, **options),
                lambda done: workspace.said.emit(f"Exported {count(done.sightings, noun)} to {done.path}."),
                lane=Lane.ERRAND,
            )

        what = f" {chosen.label}".rstrip()
        prompts.choose_target(
            parent, "Export to", f"{workspace.catalogue.name}{what}{chosen.suffix or f' {chosen.name}'}", write
        )
