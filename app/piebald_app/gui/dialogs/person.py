"""Who is deciding."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from piebald_app.gui.widgets import prompts
from piebald_app.gui.workspace import Workspace


def ask_person(parent: QWidget, workspace: Workspace, then: Callable[[], object] = lambda: None) -> None:
    def save(name: str) -> None:
        workspace.name_person(name)
        then()

    why = "Piebald notes who made each decision, so that others can check it later."
    prompts.ask_text(parent, "What is your name?", why, workspace.catalogue.person, "Save", save)
