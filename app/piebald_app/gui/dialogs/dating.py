"""Give photos a date, or correct a camera's clock."""

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QDateTime, Qt
from PySide6.QtWidgets import QDateTimeEdit, QWidget

from piebald.catalogue.records import Sighting
from piebald.wording import count
from piebald.workflows import annotating
from piebald_app.gui.widgets.basics import button
from piebald_app.gui.widgets.prompts import Form
from piebald_app.gui.workspace import Workspace


def ask_date(parent: QWidget, workspace: Workspace, ids: Sequence[int], first: Sighting) -> None:
    field = _moment_field(first.photo.taken_at or datetime.now().replace(second=0), "d MMM yyyy HH:mm")
    by_files = button(
        "Use each file's own time", lambda: (form.reject(), workspace.decide(annotating.date_by_files, ids))
    )
    by_files.setToolTip("When the file was last written. Copying can change that, so check the result")
    form = Form(
        parent,
        f"When {'was it' if len(ids) == 1 else 'were they'} taken?",
        f"The catalogue notes this for {count(len(ids), 'photo')}, in place of any date so far. No file is changed.",
        "Set the date",
        lambda: workspace.decide(annotating.set_date, ids, _moment_of(field)),
        {"Taken on": field} | ({} if first.photo.taken_at else {" ": by_files}),
    )
    form.open()


def ask_clock(parent: QWidget, workspace: Workspace, ids: Sequence[int], first: Sighting) -> None:
    stated = first.photo.taken_at
    if stated is None:
        text = "The first selected photo has no time to correct. “Set the date” gives it one."
        Form(parent, "Correct the camera's clock", text, "", None).open()
        return
    field = _moment_field(stated, "d MMM yyyy HH:mm:ss")
    Form(
        parent,
        "Correct the camera's clock",
        f"The first selected photo says {stated:%d %b %Y %H:%M:%S}. Any others selected move by the same amount.",
        "Correct",
        lambda: workspace.decide(annotating.shift_clock, ids, _moment_of(field) - stated),
        {"It really was": field},
    ).open()


def _moment_field(moment: datetime, shape: str) -> QDateTimeEdit:
    stated = QDateTime.fromString(moment.isoformat(timespec="seconds"), Qt.DateFormat.ISODate)
    field = QDateTimeEdit(stated, calendarPopup=True)
    field.setDisplayFormat(shape)
    return field


def _moment_of(field: QDateTimeEdit) -> datetime:
    return datetime.fromisoformat(field.dateTime().toString("yyyy-MM-ddTHH:mm:ss"))
