"""How new photos are identified."""

from PySide6.QtWidgets import QWidget

from piebald_app.gui.widgets.basics import check_box, choice
from piebald_app.gui.widgets.prompts import Form
from piebald_app.gui.widgets.site_choice import SiteChoice
from piebald_app.gui.workspace import Workspace

TITLE = "How new photos are identified"
_PRESETS = {"Balanced": "balanced", "Fast": "fast", "Thorough": "thorough", "Research baseline": "wildfusion"}


def ask_how_to_identify(parent: QWidget, workspace: Workspace) -> None:
    preset, sites = choice(_PRESETS), SiteChoice(workspace)
    preset.setCurrentIndex(preset.findData(workspace.preset))
    sites.names = workspace.seen_at
    several = check_box("Several animals: name every one, not only the main one", workspace.find_animals)

    def save() -> None:
        workspace.upkeep.preset, workspace.seen_at = preset.currentData(), sites.names
        workspace.set_find_animals(several.isChecked())
        workspace.changed.emit()

    fields: dict[str, QWidget] = {"Work for each photo": preset, "Compare with": sites, "In each photo": several}
    Form(parent, TITLE, "", "Save", save, fields).open()
