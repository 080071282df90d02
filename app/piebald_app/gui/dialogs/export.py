"""Choose a format, then where it goes."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from piebald.wording import count
from piebald.workflows.exporting import FORMATS, export_to
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import choice
from piebald_app.gui.workspace import Workspace


def ask_export(parent: QWidget, workspace: Workspace) -> None:
    days, submitter = QSpinBox(minimum=1, maximum=3650, suffix=" day"), QLineEdit()
    days.valueChanged.connect(lambda number: days.setSuffix(" day" if number == 1 else " days"))

    def show_what_applies() -> None:
        rows = form.findChild(QFormLayout)
        assert rows
        for option, field in (("occasion_days", days), ("submitter", submitter)):
            rows.setRowVisible(field, option in FORMATS[kind.currentData()].options)
        form.adjustSize()

    kind = choice({each.title: name for name, each in FORMATS.items()}, show_what_applies)
    secret = QCheckBox("Leave out locations (for poached species)")

    def ask_where() -> None:
        name, locations, length = kind.currentData(), not secret.isChecked(), days.value()
        user = submitter.text().strip()

        def write(path: Path) -> None:
            workspace.work(
                "Exporting",
                lambda job: export_to(
                    workspace.catalogue,
                    name,
                    path,
                    locations=locations,
                    occasion_days=length,
                    progress=job,
                    submitter=user,
                    excel=True,
                ),
                lambda done: workspace.said.emit(f"Exported {count(done.sightings, 'photo')} to {done.path}."),
                lane=Lane.ERRAND,
            )

        prompts.choose_target(
            parent, "Export to", f"{workspace.catalogue.name}{FORMATS[name].suffix or f' {name}'}", write
        )

    text = "Only names that a person has confirmed are exported as identities."
    form = prompts.Form(
        parent,
        "Export",
        text,
        "Choose where…",
        ask_where,
        {"Format": kind, "Occasion": days, "Wildbook user": submitter, "": secret},
    )
    show_what_applies()
    form.open()
