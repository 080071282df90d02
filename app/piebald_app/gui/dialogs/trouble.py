"""When something has gone wrong."""

import platform
import traceback
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from piebald.catalogue.storage.backups import list_backups
from piebald.version import VERSION
from piebald_app.gui.widgets.basics import button, choice
from piebald_app.gui.widgets.prompts import Form
from piebald_app.log import log_path

_CRASH = "Something went wrong"


def show_crash(parent: QWidget, error: BaseException) -> None:
    if any(form.isVisible() and form.windowTitle() == _CRASH for form in parent.findChildren(Form)):
        return  # An error in painting would otherwise open one dialog per frame.
    details = f"Piebald {VERSION} on {platform.platform()}\n{''.join(traceback.format_exception(error))}"
    log = QPlainTextEdit(details, readOnly=True)
    log.setMinimumSize(640, 260)
    copy = button("Copy the log", lambda: QApplication.clipboard().setText(details), "content-copy")
    text = (
        "Your decisions so far are saved, and you can go on working. "
        f"To report this, copy the log below; it is also in {log_path()}."
    )
    Form(parent, _CRASH, text, "", None, {"": log, " ": copy}).open()


def offer_backups(parent: QWidget, folder: Path, reason: str, restore: Callable[[Path, Path], object]) -> None:
    backups = list_backups(folder)
    if not backups:
        Form(
            parent,
            "Restore a backup",
            f"{reason} There is no backup yet. One is made on each day that the catalogue is used.".strip(),
            "",
            None,
        ).open()
        return
    which = choice(
        {
            f"{each.name[:10]} at {each.name[11:13]}:{each.name[13:15]}:{each.name[15:17]} "
            f"({each.stem.split('_')[-1]})": str(each)
            for each in backups
        }
    )
    text = f"{reason} The catalogue goes back to how it was then. What it holds now is kept as another backup.".strip()
    Form(
        parent,
        "Restore a backup",
        text,
        "Restore",
        lambda: restore(folder, Path(which.currentData())),
        {"Backup": which},
    ).open()
