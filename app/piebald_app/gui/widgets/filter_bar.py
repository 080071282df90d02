"""Shows and sets `Workspace.filter`. Every screen's bar shows the same one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from PySide6.QtCore import QDate, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from piebald.catalogue import fields
from piebald.catalogue.changes import Changes
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import Choices, Filter
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, choice, day_field, day_of, literal, row, search_box
from piebald_app.gui.workspace import Workspace

_CHOICES_COME_FROM = frozenset({"photo", "sighting", "site", "individual", "field", "detail"})
_HINTS = {fields.NUMBER: "Such as 400, 300..450 or 300..", fields.DATE: "Such as 2024 or 2024-03-01..2024-05-31"}


class FilterBar(QWidget):
    """A screen puts it above its body, and connects `workspace.filter_changed` to its `refresh`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._choices = Choices()
        self._is_stale, self._is_reading = True, False
        self._soon = QTimer(self, singleShot=True, interval=300)  # The screen's own reading goes first.
        self._soon.timeout.connect(self._read_choices)
        self.search = search_box("Search: any words, in any order", lambda: self._set(words=self.search.text()))
        self.search.setMinimumWidth(130)
        self.dates = button("", self.ask_dates, "calendar-range")
        self.site, self.side, self.species, self.sex = map(self._box, ("site", "side", "species", "sex"))
        self.more = button("", self.ask_field, "filter-variant", tip="Age, mother, or a field of your own")
        self.clear = button("Show all", lambda: workspace.set_filter(Filter()), "filter-off-outline", primary=True)
        boxes = (self.site, self.side, self.species, self.sex)
        self.setLayout(row(self.search, self.dates, *boxes, self.more, self.clear, spacing=6, stretch=self.search))
        workspace.filter_changed.connect(self._show)
        workspace.fed.connect(self._follow)
        self._show()

    def showEvent(self, _event: QShowEvent) -> None:
        self._read_choices()

    def ask_dates(self) -> None:
        wanted, today = self.workspace.filter, date.today()
        first, last = self._choices.days or (today, today)
        since, until = day_field(), day_field()

        def show(days: Sequence[date] | None) -> None:
            for field, day in zip((since, until), days or (first, last), strict=True):
                field.setDate(QDate(day.year, day.month, day.day))
                field.setEnabled(bool(days))

        spans: dict[str, Any] = {"These days": (wanted.since or first, wanted.until or last), "Any date": None}
        for year in range(last.year, max(first.year, last.year - 30) - 1, -1):
            spans[str(year)] = (date(year, 1, 1), date(year, 12, 31))
        span = choice({text: text for text in spans}, lambda: show(spans[span.currentText()]))
        show(spans["These days"])

        def apply() -> None:
            days = sorted((day_of(since), day_of(until))) if since.isEnabled() else [None, None]
            self._set(since=days[0], until=days[1])

        rows: dict[str, Any] = {"Show": span, "From": since, "To": until}
        prompts.Form(self, "Filter by date", "Photos without a date are left out.", "Filter", apply, rows).open()

    def ask_field(self) -> None:
        self.workspace.read(filters.choices, self._offer_fields, owner=self)

    def _offer_fields(self, choices: Choices) -> None:
        offered = {field.label: (field, values) for field, values in choices.fields}
        value = QComboBox(editable=True)
        value.setMinimumWidth(280)

        def offer() -> None:
            field, values = offered[which.currentText()]
            value.clear()
            value.addItems([] if field.type in _HINTS else list(values))
            if editor := value.lineEdit():
                editor.setPlaceholderText(_HINTS.get(field.type, ""))

        which = choice({text: text for text in offered}, offer)
        which.setCurrentIndex(next((n for n, (_, values) in enumerate(offered.values()) if values), 0))
        offer()

        def apply() -> None:
            pair = (offered[which.currentText()][0].label, value.currentText().strip())
            wanted = replace(self.workspace.filter, fields=tuple(dict.fromkeys((*self.workspace.filter.fields, pair))))
            self.workspace.read(
                lambda catalogue: filters.check(catalogue, wanted), lambda _fine: self.workspace.set_filter(wanted)
            )

        advice = "Leave the value empty to find animals that lack it. Add the same field again to allow either value."
        prompts.Form(self, "Filter by a detail", advice, "Filter", apply, {"Field": which, "Value": value}).open()

    def _box(self, name: str) -> QComboBox:
        box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.setMaximumWidth(150)
        box.setAccessibleName(f"Filter by {name}")
        box.currentIndexChanged.connect(lambda _index: self._set(**{name: box.currentData() or ""}))
        return box

    def _set(self, **values: Any) -> None:
        self.workspace.set_filter(replace(self.workspace.filter, **values))

    def _follow(self, changes: Changes) -> None:
        if changes.tables & _CHOICES_COME_FROM:
            self._is_stale = True
            self._soon.start()

    def _read_choices(self) -> None:
        def take(choices: Choices) -> None:
            self._choices = choices
            self._show()

        def ended() -> None:
            self._is_reading = False
            self._read_choices()

        if self._is_stale and self.isVisible() and not self._is_reading:
            self._is_stale, self._is_reading = False, True
            self.workspace.read(filters.choices, take, ended=ended, owner=self)

    def _show(self) -> None:
        wanted, known = self.workspace.filter, self._choices
        if self.search.text() != wanted.words:
            self.search.setText(wanted.words)
        self.dates.setText(_days(wanted))
        _offer(self.site, "Any site", known.sites, wanted.site)
        _offer(self.side, "Any side", known.sides, wanted.side)
        _offer(self.species, "Any species", known.species if len(known.species) > 1 else (), wanted.species)
        _offer(self.sex, "Any sex", known.sexes, wanted.sex)
        asked = str(Filter(fields=wanted.fields)) if wanted.fields else "More…"
        self.more.setText(literal(asked if len(asked) <= 26 else f"{asked[:25]}…"))
        self.clear.setVisible(bool(wanted))


def _days(wanted: Filter) -> str:
    since, until = wanted.since, wanted.until
    if since and until and (since, until) == (date(since.year, 1, 1), date(since.year, 12, 31)):
        return str(since.year)
    return (
        " – ".join(f"{day.day} {day:%b %y}" if day else "…" for day in (since, until)) if since or until else "Any date"
    )


def _offer(box: QComboBox, anything: str, values: Sequence[str], chosen: str) -> None:
    """Hidden while there is nothing to choose."""
    offered = list(dict.fromkeys(["", *values, chosen]))
    box.blockSignals(True)
    if [box.itemData(place) for place in range(box.count())] != offered:
        box.clear()
        for value in offered:
            box.addItem(value or anything, value)
    box.setCurrentIndex(offered.index(chosen))
    box.blockSignals(False)
    box.setHidden(len(offered) == 1)
