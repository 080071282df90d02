"""An animal's details: one editor for each built-in field, and for each that people defined."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QScrollArea, QSizePolicy, QWidget

from piebald.catalogue.fields import Field
from piebald.catalogue.records import Individual
from piebald_app.gui.widgets.basics import label
from piebald_app.gui.widgets.field_editor import Choice, Editor, editor_for, show_value, value_of

_LABEL_WIDTH = 96


class AnimalForm(QScrollArea):
    edited = Signal()
    entered = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(self.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)
        self.editors: dict[str, Editor] = {}
        self._fields: list[Field] = []
        self._animal_id = 0
        self._shown: dict[str, Any] = {}
        """What each editor held before the person touched it."""
        self._unsaved: dict[int, dict[str, Any]] = {}

    def show_animal(
        self, animal: Individual, fields: Sequence[Field], own: Mapping[str, str], names: Mapping[int, str]
    ) -> None:
        """What was typed about an animal stays until it is saved. `names` has every animal, by id."""
        self._unsaved[self._animal_id] = self.edits()
        typed = self._unsaved.pop(animal.id, {})
        self._animal_id, self._shown = animal.id, {}
        if (wanted := [each for each in fields if each.in_form]) != self._fields:
            self._lay_out(wanted)
        others = {key: name for key, name in names.items() if key != animal.id}
        for field in self._fields:
            name, editor = field.name, self.editors[field.name]
            stored = own.get(name) if field.id else getattr(animal, name)
            show_value(editor, field, typed.get(name, stored), others)
            self._shown[name] = (stored or "") if name in typed else value_of(editor)
        self.edited.emit()

    def edits(self) -> dict[str, Any]:
        """Only what the person changed, so that saving does not put back a change that was merged in meanwhile."""
        return {name: now for name, shown in self._shown.items() if (now := value_of(self.editors[name])) != shown}

    def saved(self, animal_id: int, edits: Mapping[str, Any]) -> None:
        """From here on these follow the catalogue again, which may have tidied them."""
        if animal_id == self._animal_id:
            self._shown |= {name: value for name, value in edits.items() if name in self._shown}
        else:
            self._unsaved.pop(animal_id, None)

    def _lay_out(self, fields: list[Field]) -> None:
        self._fields, self.editors = fields, {each.name: editor_for(each) for each in fields}
        page = QWidget()
        layout = QFormLayout(page)
        layout.setContentsMargins(0, 0, 2, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for field in sorted(fields, key=lambda each: isinstance(self.editors[each.name], QPlainTextEdit)):
            title, editor = label(field.label, wrap=len(field.label) > 13), self.editors[field.name]
            (editor.currentIndexChanged if isinstance(editor, Choice) else editor.textChanged).connect(self.edited)
            if isinstance(editor, QLineEdit):
                editor.returnPressed.connect(self.entered)
            if isinstance(editor, QPlainTextEdit):
                editor.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
                layout.addRow(title)
                layout.addRow(editor)
            else:
                title.setMaximumWidth(_LABEL_WIDTH)
                layout.addRow(title, editor)
        self.setWidget(page)
        page.setAutoFillBackground(False)
