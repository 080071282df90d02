"""A site's names, position, camera periods, down times and notes."""

from collections.abc import Sequence

from PySide6.QtWidgets import (
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from piebald.catalogue.places.positions import GridPoint, Position
from piebald.catalogue.places.sites import Period, Site
from piebald.errors import PiebaldError
from piebald.exchange.tables.coordinates import on_earth, parse_grid, parse_position
from piebald.exchange.tables.site_table import parse_period, split_names
from piebald.workflows import sites
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import boxed, button, choice, column, label, named, row
from piebald_app.gui.workspace import Workspace


class PeriodTable(QTableWidget):
    def __init__(self, noun: str, periods: Sequence[Period]) -> None:
        super().__init__(0, 3)
        self._noun = noun
        self.setAccessibleName(f"Each {noun}")
        self.setHorizontalHeaderLabels(["From", "To", "Camera"])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.setTabKeyNavigation(False)
        for period in (*periods, None):
            self.add(period)

    def with_buttons(self) -> QWidget:
        more = button("", self.add, "plus", tip=f"Add a {self._noun}")
        fewer = button("", lambda: self.removeRow(self.currentRow()), "minus", tip=f"Remove the chosen {self._noun}")
        return boxed(row(self, column(more, fewer, None), stretch=self))

    def add(self, period: Period | None = None) -> None:
        self.insertRow(place := self.rowCount())
        ends = [(each or "").replace("T", " ") for each in (period.started_at, period.ended_at)] if period else ["", ""]
        for cell, text in enumerate([*ends, period.camera if period else ""]):
            self.setItem(place, cell, QTableWidgetItem(text))

    def typed(self) -> list[Period]:
        """Raises ValueError with the reason."""
        found = []
        for place in range(self.rowCount()):
            start, end, camera = (each.text().strip() if (each := self.item(place, n)) else "" for n in range(3))
            if not all(each[:4].isdecimal() for each in (start, end) if each):
                raise ValueError(f"{self._noun} {place + 1} needs the year first, as in 2025-03-31")
            try:
                found += [parse_period(start, end, camera)] if start or end or camera else []
            except ValueError as error:
                raise ValueError(f"{self._noun} {place + 1} cannot be used, as {error}") from error
        return found


class SiteForm(prompts.Dialog):
    """It stays open until what was typed has been saved."""

    def __init__(self, parent: QWidget, workspace: Workspace, site: Site | None = None) -> None:
        super().__init__(parent, "Edit the site" if site else "Add a site")
        self.workspace, self._site = workspace, site
        shown = site or Site("")
        self.name = named(QLineEdit(shown.name), "Name")
        self.other_names = named(QLineEdit("; ".join(shown.other_names)), "Also called")
        self.other_names.setPlaceholderText("Other names in your folders and tables, with ; between them")
        self.units = choice({"Degrees": False, "Metres (UTM or your own grid)": True}, self._show_units, "Position in")
        self.latitude = named(QLineEdit(placeholderText="Latitude: -1.2921 or 1°17′32″S"), "Latitude")
        self.longitude = named(QLineEdit(placeholderText="Longitude: 36.8219 or 36°49′19″E"), "Longitude")
        self.easting = named(QLineEdit(placeholderText="East (x)"), "Metres east")
        self.northing = named(QLineEdit(placeholderText="North (y)"), "Metres north")
        self.zone = named(QLineEdit(placeholderText="Zone, if UTM: 36N"), "UTM zone")
        for field, degrees in zip((self.latitude, self.longitude), shown.position or (), strict=False):
            if shown.is_surveyed:
                field.setText(str(degrees))
            else:
                field.setPlaceholderText(f"{degrees:.5f}, from its photos")
        for field, metres in zip((self.easting, self.northing), shown.grid or (), strict=False):
            field.setText(str(metres).removesuffix(".0"))
        self._degrees = boxed(row(self.latitude, self.longitude))
        self._metres = boxed(row(self.easting, self.northing, self.zone))
        self.periods, self.outages = PeriodTable("period", shown.periods), PeriodTable("down time", shown.outages)
        self.notes = named(QPlainTextEdit(tabChangesFocus=True), "Notes")
        self.notes.setPlainText(shown.notes)
        self.notes.setFixedHeight(56)
        self.problem = label(role="caution", wrap=True)
        self.go = button("Save", self._save, primary=True)
        self.go.setDefault(True)
        advice = "Dates such as 2025-03-31, with a time if you like. Leave “To” empty while it lasts."
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.addRow("Also called", self.other_names)
        form.addRow("Position", column(row(self.units, None), self._degrees, self._metres))
        form.addRow("A camera ran", self.periods.with_buttons())
        form.addRow("But was down", self.outages.with_buttons())
        form.addRow("", label(advice, "quiet", wrap=True))
        form.addRow("Notes", self.notes)
        self.fill(column(form, self.problem, row(None, button("Cancel", self.reject), self.go)))
        self.units.setCurrentIndex(int(bool(shown.grid) and not shown.is_surveyed))
        self._show_units()
        self.resize(720, 600)

    def _show_units(self) -> None:
        self._degrees.setVisible(not self.units.currentData())
        self._metres.setVisible(self.units.currentData())

    def _position(self) -> Position | GridPoint | None:
        if not self.units.currentData():
            return parse_position(self.latitude.text(), self.longitude.text())
        point = parse_grid(self.easting.text(), self.northing.text())
        return on_earth(point, self.zone.text()) if point and self.zone.text().strip() else point

    def _save(self) -> None:
        self.go.setFocus()  # Ends the editing of a cell.
        try:
            position, periods, outages = self._position(), self.periods.typed(), self.outages.typed()
        except ValueError as error:
            self.problem.setText(f"Not saved: {error}.")
            return
        site, catalogue, others = self._site, self.workspace.catalogue, split_names(self.other_names.text())
        values = self.name.text(), position, periods, self.notes.toPlainText()

        def save(_job: object) -> None:
            if site:
                sites.edit_site(catalogue, site.name, *values, outages=outages, other_names=others)
            else:
                sites.add_site(catalogue, *values, outages=outages, other_names=others)

        self.workspace.runner.run(
            Lane.DECIDE, save, lambda _: self.accept(), failed=self._failed, owner=self, changes=True
        )

    def _failed(self, error: Exception) -> None:
        if isinstance(error, PiebaldError):
            self.problem.setText(str(error))
        else:
            self.workspace.runner.failed.emit(error)
