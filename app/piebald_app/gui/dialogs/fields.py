"""The fields that people define, and editing many animals at once."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from piebald.catalogue import animals, fields, reading
from piebald.catalogue.fields import CHOICE, DATE, NUMBER, TEXT, Field
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.wording import count
from piebald.workflows import details
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets import prompts
from piebald_app.gui.widgets.basics import button, choice, column, label, named, row
from piebald_app.gui.widgets.field_editor import Choice, editor_for, show_value, value_of
from piebald_app.gui.widgets.table import Table
from piebald_app.gui.words import words_for
from piebald_app.gui.workspace import Workspace

_TYPES = {"Text": TEXT, "Number": NUMBER, "Date": DATE, "Choice from a list": CHOICE}


class _Decider(prompts.Dialog):
    """A refusal shows in the dialog, so that what was typed can be corrected."""

    def __init__(self, parent: QWidget, workspace: Workspace, title: str) -> None:
        super().__init__(parent, title)
        self.workspace = workspace
        self.problem = label(role="caution", wrap=True)
        self.problem.hide()

    def decide(self, decision: Callable[[Catalogue], object], done: Callable[[], object]) -> None:
        self.problem.hide()
        runner, catalogue = self.workspace.runner, self.workspace.catalogue
        runner.run(
            Lane.DECIDE,
            lambda _job: decision(catalogue),
            lambda _: done(),
            failed=self._refused,
            owner=self,
            changes=True,
        )

    def _refused(self, error: Exception) -> None:
        if isinstance(error, PiebaldError):
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.workspace.runner.failed.emit(error)


class FieldsDialog(_Decider):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, workspace, "Your own fields")
        self._fields: list[Field] = []
        self._chosen: Field | None = None
        self.table = Table({"Field": 200, "Type": 150, "Filled in for": 100})
        self.table.selectionModel().currentChanged.connect(lambda now, _before: self._choose(now.row()))
        self.name = named(QLineEdit(placeholderText="Such as Marks, Weight or Group"), "Name")
        self.choices = named(QPlainTextEdit(placeholderText="One on each line", tabChangesFocus=True), "Choices")
        self.choices.setMaximumHeight(90)
        self._rows = QFormLayout()
        self.type = choice(
            _TYPES, lambda: self._rows.setRowVisible(self.choices, self.type.currentData() == CHOICE), "Kind"
        )
        for title, editor in (("Name", self.name), ("Type", self.type), ("Choices", self.choices)):
            self._rows.addRow(label(title), editor)
        self._rows.setRowVisible(self.choices, False)
        self.go = button("", self._save, primary=True)
        self.go.setDefault(True)
        self.new = button("New field", lambda: self._choose(-1), "plus")
        self.delete = button("Delete", self._delete, "delete-outline", tip="With its values. Undo brings them back")
        advice = "Every animal gets these, beside sex, birth date and mother. You can filter by them and export them."
        self.fill(
            column(
                label(self.windowTitle(), "heading"),
                label(advice, wrap=True),
                self.table,
                self._rows,
                self.problem,
                row(self.new, self.delete, None, button("Close", self.accept), self.go),
                spacing=10,
            )
        )
        self.resize(540, 500)
        self._choose(-1)
        self._read()

    def _read(self) -> None:
        def query(catalogue: Catalogue) -> list[tuple[Field, int]]:
            own = fields.own_fields(catalogue)
            return [(each, len(animals.values_of_field(catalogue, each.id or 0))) for each in own]

        def show(found: list[tuple[Field, int]]) -> None:
            self._fields, titles = [each for each, _ in found], {kind: title for title, kind in _TYPES.items()}
            self.table.set_rows([(each.name, titles[each.type], count(number, "animal")) for each, number in found])

        self.workspace.read(query, show, owner=self)

    def _choose(self, place: int) -> None:
        field = self._chosen = self._fields[place] if place >= 0 else None
        if field is None:
            self.table.selectionModel().reset()
            self.table.viewport().update()
        self.name.setText(field.name if field else "")
        self.type.setCurrentIndex(self.type.findData(field.type if field else TEXT))
        self.choices.setPlainText("\n".join(field.choices) if field else "")
        self.go.setText("Save changes" if field else "Add field")
        for each in (self.new, self.delete):
            each.setVisible(field is not None)
        self.name.setFocus()

    def _save(self) -> None:
        field = self._chosen
        wanted = self.name.text(), self.type.currentData(), self.choices.toPlainText().splitlines()
        self.decide(
            lambda c: details.change_field(c, field.name, *wanted) if field else details.add_field(c, *wanted),
            self._done,
        )

    def _delete(self) -> None:
        if field := self._chosen:
            self.decide(lambda catalogue: details.delete_field(catalogue, field.name), self._done)

    def _done(self) -> None:
        self._choose(-1)
        self._read()


class EditManyDialog(_Decider):
    def __init__(self, parent: QWidget, workspace: Workspace, individual_ids: Sequence[int]) -> None:
        super().__init__(parent, workspace, f"Edit {count(len(individual_ids), 'animal')}")
        self._ids = list(individual_ids)
        self._fields: list[Field] = []
        self._names: dict[int, str] = {}
        self.field = choice({}, self._offer_editor, "Field")
        self.editor = editor_for(Field("", "Value"))
        self._advice = label(role="quiet", wrap=True)
        self._rows = QFormLayout()
        self._rows.addRow(label("Field"), self.field)
        self._rows.addRow(label("Value"), self.editor)
        self.go = button("Change them", self._save, primary=True)
        self.go.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.go)
        self.fill(column(label(self.windowTitle(), "heading"), self._rows, self._advice, self.problem, buttons))
        self.setMinimumWidth(460)
        workspace.read(lambda c: (fields.all_fields(c), reading.names_by_id(c)), self._offer_fields, owner=self)

    def _offer_fields(self, found: tuple[list[Field], dict[int, str]]) -> None:
        self._fields, self._names = [each for each in found[0] if each.name != "other_names"], found[1]
        retire_day = words_for(self.workspace.kind).retire_day
        self.field.addItems([retire_day if each.name == "retired_on" else each.label for each in self._fields])

    def _offer_editor(self) -> None:
        field = self._fields[self.field.currentIndex()]
        self._rows.removeRow(1)
        self.editor = editor_for(field)
        show_value(self.editor, field, "", self._names)
        self._rows.addRow(label("Value"), self.editor)
        self.setTabOrder(self.field, self.editor)
        self._advice.setText(
            "It is added to what each one has."
            if field.separator
            else "It replaces what each one has. Leave it empty to clear that."
        )
        changed = self.editor.currentIndexChanged if isinstance(self.editor, Choice) else self.editor.textChanged
        changed.connect(self._word_button)
        self._word_button()
        self.adjustSize()

    def _word_button(self) -> None:
        """The dialog opens on an empty value, and Enter must not wipe that field unasked."""
        is_empty = not str(value_of(self.editor)).strip()
        self.go.setText("Clear it for all" if is_empty else "Change them")
        self.go.setDefault(not is_empty)
        self.go.setEnabled(not (is_empty and self._fields[self.field.currentIndex()].separator))

    def _save(self) -> None:
        if self._fields:
            values, ids = {self._fields[self.field.currentIndex()].name: value_of(self.editor)}, self._ids
            self.decide(lambda catalogue: details.set_values(catalogue, ids, values, add_to_lists=True), self._done)

    def _done(self) -> None:
        self.workspace.said.emit(f"Set {self.field.currentText()} for {count(len(self._ids), 'animal')}.")
        self.accept()
