"""Choose a format, then where it goes."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from piebald.wording import count
from piebald.workflows.exporting import FORMATS, export
from piebald_app.gui.dialogs import prompts
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.basics import choice
from piebald_app.gui.workspace import Workspace


def ask_export(parent: QWidget, workspace: Workspace) -> None:
    days = QSpinBox(minimum=1, maximum=3650, suffix=" days")
    days.setEnabled(False)
    submitter = QLineEdit()
    submitter.setEnabled(False)

    def enable() -> None:
        days.setEnabled("occasion_days" in FORMATS[kind.currentData()].options)
        submitter.setEnabled("submitter" in FORMATS[kind.currentData()].options)

    kind = choice({each.title: name for name, each in FORMATS.items()}, enable)
    secret = QCheckBox("Leave out locations (for poached species)")

    def ask_where() -> None:
        name, locations, length = kind.currentData(), not secret.isChecked(), days.value()
        user = submitter.text().strip()

        def write(path: Path) -> None:
            workspace.work(
                "Exporting",
                lambda job: export(
                    workspace.catalogue,
                    name,
                    path,
                    locations=locations,
                    occasion_days=length,
                    progress=job,
                    submitter=user,
                    excel=True,
                ),
                lambda written: workspace.said.emit(f"Exported {count(written, 'photo')} to {path}."),
                lane=Lane.ERRAND,
            )

        prompts.choose_target(
            parent, "Export to", f"{workspace.catalogue.name}{FORMATS[name].suffix or f' {name}'}", write
        )

    text = "Only names that a person has confirmed are exported as identities."
    prompts.Form(
        parent,
        "Export",
        text,
        "Choose where…",
        ask_where,
        {"Format": kind, "Occasion": days, "Wildbook user": submitter, "": secret},
    ).open()
