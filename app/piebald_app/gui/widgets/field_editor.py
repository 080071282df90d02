"""The widget for one field's value, whatever its type."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit

from piebald.catalogue.fields import ANIMAL, CHOICE, DATE, NUMBER, Field

_UNKNOWN = "Not known"


class Choice(QComboBox):
    """It may list thousands of mothers, so its values stay in Python and it is refilled only when they change."""

    def __init__(self) -> None:
        # A long name must not widen the form.
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setStyleSheet("combobox-popup: 0")  # A list that scrolls, and not one as tall as the screen.
        self._options: dict[Any, str] = {}

    @property
    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self._options else ""

    def offer(self, options: Mapping[Any, str], chosen: Any) -> None:
        options = {"": _UNKNOWN} | dict(options)
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems(list(options.values()))
        self.setCurrentIndex(list(self._options).index(chosen) if chosen in options else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the form must not change her mother.


Editor = Choice | QLineEdit | QPlainTextEdit


def editor_for(field: Field) -> Editor:
    editor: Editor
    if field.type in (CHOICE, ANIMAL):
        editor = Choice()
    elif field.separator == "\n":
        editor = QPlainTextEdit(tabChangesFocus=True)
        editor.setMinimumHeight(64)
    else:
        editor = QLineEdit(placeholderText={DATE: "YYYY-MM-DD", NUMBER: "A number"}.get(field.type, ""))
    editor.setAccessibleName(field.label)
    return editor


def show_value(editor: Editor, field: Field, value: Any, names: Mapping[int, str]) -> None:
    """`names` are the animals to choose from, by id."""
    if isinstance(editor, Choice) and field.type == ANIMAL:
        editor.offer(names, value)
    elif isinstance(editor, Choice):
        options = {each: each if field.id else each.capitalize() for each in field.choices}
        editor.offer(options | ({value: value} if value and value not in options else {}), value)
    elif value_of(editor) != (value or ""):
        (editor.setText if isinstance(editor, QLineEdit) else editor.setPlainText)(str(value or ""))


def value_of(editor: Editor) -> Any:
    if isinstance(editor, Choice):
        return editor.value
    return editor.text() if isinstance(editor, QLineEdit) else editor.toPlainText()
