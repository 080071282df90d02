"""Every screen and dialog, as a screen reader and a keyboard meet it."""

from itertools import product

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QCalendarWidget,
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QSlider,
    QTabBar,
    QTextEdit,
    QWidget,
)

from piebald.catalogue import reading
from piebald_app.gui import theme
from piebald_app.gui.dialogs.annotate import AnnotateDialog
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.enrol import EnrolDialog
from piebald_app.gui.dialogs.fields import EditManyDialog
from piebald_app.gui.dialogs.list_import import open_import
from piebald_app.gui.dialogs.naming import WhoDialog
from piebald_app.gui.dialogs.viewer import Viewer
from piebald_app.gui.places import PLACES
from tests.helpers import write_table

CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QTextEdit,
)


def is_part_of_another(widget):
    parent = widget.parentWidget()
    while parent and not isinstance(parent, (*CONTROLS, QCalendarWidget)):
        parent = parent.parentWidget()
    return parent is not None or isinstance(widget, QHeaderView) or widget.objectName().startswith("qt_")


def faults_of(top, where):
    """Hidden controls count too. One that takes no focus must name the keys that stand for it."""
    for each in top.findChildren(QWidget):
        if isinstance(each, CONTROLS) and each.window() is top.window() and not is_part_of_another(each):
            text = each.text() if isinstance(each, QAbstractButton) else ""
            name = each.accessibleName() or text
            if not name and not (isinstance(each, QAbstractButton) and not each.isVisible()):  # Worded when shown.
                yield f"{where}: a {type(each).__name__} has no name ({each.toolTip()})"
            has_keys = "key" in name or (isinstance(each, QRadioButton) and not each.isChecked())  # The arrow keys.
            if not (has_keys or each.focusPolicy().value & Qt.FocusPolicy.TabFocus.value):
                yield f"{where}: “{name}” cannot be reached by keyboard"


def test_every_control_has_a_name_and_a_way_by_keyboard(no_models, person, herd_folder, drawn, tmp_path):
    window = person.window
    faults = list(faults_of(window, "welcome"))
    person.open(herd_folder)
    workspace, sighting = person.workspace, reading.sighting(person.catalogue, 1)
    for place in PLACES:
        faults += faults_of(person.go(place), place)
        person.look(f"every-{place}")
    window.desk.show_animal(1)
    person.settle()
    faults += faults_of(window, "animal")

    file, edit, _ = (each.menu() for each in window.menuBar().actions())
    for open_dialog in (
        lambda: person.menu(file, "Export"),
        lambda: person.menu(file, "Restore"),
        lambda: person.menu(file, "Enrol a herd"),
        *(lambda title=title: person.menu(edit, title) for title in ("Your own", "Your name", "Kind", "How", "Models")),
        lambda: person.press(Qt.Key.Key_F1),
        lambda: open_import(window, workspace, [drawn / "known"], folder_names=True),
        lambda: open_import(
            window, workspace, [write_table(tmp_path / "a.csv", "Tag Sex", (1, "F"))], folder_names=True
        ),
        lambda: EnrolDialog(window, workspace).open(),
        lambda: EditManyDialog(window, workspace, [1, 2]).open(),
        lambda: AnnotateDialog(window, workspace, sighting).open(),
        lambda: CompareDialog(window, workspace, 1).open(),
        lambda: Viewer(window, workspace, [1], 1).open(),
        lambda: WhoDialog(window, workspace, sighting, (), print).open(),
        lambda: window.desk.go("cameras").ask_camera(),
    ):
        open_dialog()
        dialog = person.dialog(QDialog)
        person.settle()
        faults += faults_of(dialog, dialog.windowTitle())
        dialog.reject()
    assert not faults, "\n".join(dict.fromkeys(faults))


def luminance(colour):
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(colour).getRgbF()[:3]
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    pairs = [
        *product(("text", "quiet", "accent", "good", "caution", "alarm"), ("window", "surface", "chosen")),
        *product(("on_stage", "quiet_on_stage"), ("stage",)),
        ("on_stage", "primary"),
        ("text", "notice"),
    ]
    for pair in pairs:
        darker, lighter = sorted(luminance(getattr(colours, name)) for name in pair)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
