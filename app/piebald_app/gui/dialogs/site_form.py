"""A site's name, position, camera periods and notes."""

from PySide6.QtWidgets import (
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from piebald.catalogue.sites import Period, Site
from piebald.errors import PiebaldError
from piebald.exchange.tables.site_table import parse_period, parse_position
from piebald.workflows import sites
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import button, column, label, row
from piebald_app.gui.workspace import Workspace


class SiteForm(prompts.Dialog):
    """It stays open until what was typed has been saved."""

    def __init__(self, parent: QWidget, workspace: Workspace, site: Site | None = None) -> None:
        super().__init__(parent, "Edit the site" if site else "Add a site")
        self.workspace, self._site = workspace, site
        self.name, self.notes = QLineEdit(site.name if site else ""), QPlainTextEdit(site.notes if site else "")
        self.notes.setFixedHeight(56)
        self.notes.setTabChangesFocus(True)
        self.latitude = QLineEdit(placeholderText="Such as -1.2921 or 1°17′32″S")
        self.longitude = QLineEdit(placeholderText="Such as 36.8219 or 36°49′19″E")
        for field, degrees in zip((self.latitude, self.longitude), site.position or () if site else (), strict=False):
            if site and site.is_surveyed:
                field.setText(str(degrees))
            else:
                field.setPlaceholderText(f"{degrees:.5f}, from its photos")
        self.periods = QTableWidget(0, 3)
        self.periods.setHorizontalHeaderLabels(["From", "To", "Camera"])
        self.periods.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.periods.verticalHeader().hide()
        self.periods.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        for period in site.periods if site else ():
            self.add_period(period)
        self.add_period()
        self.problem = label(role="caution", wrap=True)
        self.go = button("Save", self._save, primary=True)
        self.go.setDefault(True)
        advice = label("Dates such as 2025-03-31. Leave “To” empty while the camera still runs.", "quiet", wrap=True)
        more = button("Add a period", self.add_period, "plus")
        fewer = button("Remove", lambda: self.periods.removeRow(self.periods.currentRow()), "minus")
        form = QFormLayout()
        for title, part in (("Name", self.name), ("Latitude", self.latitude), ("Longitude", self.longitude)):
            form.addRow(title, part)
        form.addRow("A camera ran", column(self.periods, advice, row(more, fewer, None)))
        form.addRow("Notes", self.notes)
        self.fill(column(form, self.problem, row(None, button("Cancel", self.reject), self.go)))
        self.resize(640, 460)

    def add_period(self, period: Period | None = None) -> None:
        place = self.periods.rowCount()
        self.periods.insertRow(place)
        ends = [(each or "").replace("T", " ") for each in (period.started_at, period.ended_at)] if period else ["", ""]
        for cell, text in enumerate([*ends, period.camera if period else ""]):
            self.periods.setItem(place, cell, QTableWidgetItem(text))

    def _periods(self) -> list[Period]:
        found = []
        for place in range(self.periods.rowCount()):
            start, end, camera = (
                each.text().strip() if (each := self.periods.item(place, n)) else "" for n in range(3)
            )
            if not all(each[:4].isdecimal() for each in (start, end) if each):
                raise ValueError(f"period {place + 1} needs the year first, as in 2025-03-31")
            try:
                found += [parse_period(start, end, camera)] if start or end or camera else []
            except ValueError as error:
                raise ValueError(f"period {place + 1} cannot be used, as {error}") from error
        return found

    def _save(self) -> None:
        self.go.setFocus()  # Ends the editing of a cell.
        try:
            position, periods = parse_position(self.latitude.text(), self.longitude.text()), self._periods()
        except ValueError as error:
            self.problem.setText(f"Not saved: {error}.")
            return
        site, catalogue = self._site, self.workspace.catalogue
        values = self.name.text(), position, periods, self.notes.toPlainText()
        self.workspace.runner.run(
            Lane.DECIDE,
            lambda _job: sites.edit_site(catalogue, site.name, *values) if site else sites.add_site(catalogue, *values),
            lambda _: self.accept(),
            failed=self._failed,
            owner=self,
            changes=True,
        )

    def _failed(self, error: Exception) -> None:
        if isinstance(error, PiebaldError):
            self.problem.setText(str(error))
        else:
            self.workspace.runner.failed.emit(error)
