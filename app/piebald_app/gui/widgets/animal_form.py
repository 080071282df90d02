"""An animal's details: one editor for each field of the registry."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from piebald.catalogue.fields import ANIMAL, ANIMAL_FIELDS, CHOICE, DATE, Field
from piebald.catalogue.records import Individual
from piebald_app.gui.widgets.basics import label

Editor = QComboBox | QLineEdit | QPlainTextEdit
_UNKNOWN = "Not known"


class AnimalForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.editors = {name: _editor(field) for name, field in ANIMAL_FIELDS.items() if field.in_form}
        self._animal_id = 0
        self._shown: dict[str, Any] = {}
        """What each editor held before the person touched it."""
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, editor in sorted(self.editors.items(), key=lambda each: isinstance(each[1], QPlainTextEdit)):
            editor.setAccessibleName(ANIMAL_FIELDS[name].label)
            if isinstance(editor, QPlainTextEdit):
                layout.addRow(label(ANIMAL_FIELDS[name].label))
                layout.addRow(editor)
            else:
                layout.addRow(label(ANIMAL_FIELDS[name].label), editor)

    def show_animal(self, animal: Individual, names: Mapping[int, str]) -> None:
        """What is being typed about the same animal stays. `names` has every animal, by id."""
        typed = self.edits() if animal.id == self._animal_id else {}
        self._animal_id = animal.id
        for name, editor in self.editors.items():
            field, stored = ANIMAL_FIELDS[name], getattr(animal, name)
            wanted = typed.get(name, stored)
            if isinstance(editor, QComboBox):
                if field.type == ANIMAL:
                    options: dict[Any, str] = {key: text for key, text in names.items() if key != animal.id}
                else:
                    options = {each: each.capitalize() for each in field.choices}
                    options |= {each: each for each in (stored, wanted) if each and each not in options}
                _offer(editor, {"": _UNKNOWN} | options, wanted or "")
            elif name not in typed and _value(editor) != (stored or ""):
                set_text = editor.setText if isinstance(editor, QLineEdit) else editor.setPlainText
                set_text(str(stored or ""))
            self._shown[name] = (stored or "") if name in typed else _value(editor)

    def edits(self) -> dict[str, Any]:
        """Only what the person changed, so that saving does not put back a change that was merged in meanwhile."""
        return {name: now for name, shown in self._shown.items() if (now := _value(self.editors[name])) != shown}

    def saved(self, animal_id: int, edits: Mapping[str, Any]) -> None:
        """From here on these follow the catalogue again, which may have tidied them."""
        if animal_id == self._animal_id:
            self._shown |= edits


def _editor(field: Field) -> Editor:
    if field.type in (CHOICE, ANIMAL):
        # A long name must not widen the form.
        return QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    if field.separator == "\n":
        return QPlainTextEdit(tabChangesFocus=True)
    return QLineEdit(placeholderText="YYYY-MM-DD" if field.type == DATE else "")


def _value(editor: Editor) -> Any:
    if isinstance(editor, QComboBox):
        return editor.currentData()
    return editor.text() if isinstance(editor, QLineEdit) else editor.toPlainText()


def _offer(box: QComboBox, options: Mapping[Any, str], chosen: Any) -> None:
    if [(box.itemData(row), box.itemText(row)) for row in range(box.count())] != list(options.items()):
        box.clear()
        for value, text in options.items():
            box.addItem(text, value)
    box.setCurrentIndex(list(options).index(chosen) if chosen in options else 0)
