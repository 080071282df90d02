import pytest
from PySide6.QtWidgets import QFileDialog

import piebald
from piebald.catalogue import reading
from piebald.catalogue.fields import ANIMAL_FIELDS
from piebald.workflows import herd
from piebald_app.gui.dialogs.prompts import Form
from piebald_app.gui.screens.animal import AnimalScreen
from piebald_app.gui.upkeep import Upkeep
from tests.helpers import cow_photo


@pytest.fixture
def page(person, tmp_path, monkeypatch):
    monkeypatch.setattr(Upkeep, "ask", lambda *_: None)  # Nothing here needs a model.
    with piebald.Catalogue(tmp_path / "farm") as farm:
        for coat, name in enumerate(["Bella", "Daisy"]):
            piebald.enrol(farm, cow_photo(tmp_path / f"{name}.jpg", coat, 0), name=name, study=False)
    person.open(farm.folder)
    person.go("gallery").wants_animal.emit(1)
    person.settle()
    return person.window.findChild(AnimalScreen)


def test_every_field_is_edited_in_the_form_and_typing_outlasts_another_change(person, page):
    editors = page.form.editors
    assert editors.keys() == ANIMAL_FIELDS.keys() - {"retired_on"}
    editors["mother_id"].setCurrentText("Daisy")
    editors["born_on"].setText(" 2021-04-05")
    editors["notes"].setPlainText("Kicks")
    person.workspace.decide(herd.set_details, 1, sex="freemartin")
    person.settle()
    person.click(page.save)
    person.settle()
    person.look("animal-form")
    bella = reading.individual(person.catalogue, 1)
    assert (bella.mother_id, bella.born_on, bella.notes, bella.sex) == (2, "2021-04-05", "Kicks", "freemartin")
    person.workspace.decide(piebald.undo)
    person.settle()
    assert (editors["born_on"].text(), editors["mother_id"].currentText(), page.form.edits()) == ("", "Not known", {})


def test_the_export_dialog_names_the_file_that_was_written(person, page, tmp_path, monkeypatch):
    (wanted := tmp_path / "out.csv").write_text("held open")
    move = type(wanted).replace

    def refuse(self, target):
        if target == wanted:
            raise PermissionError
        return move(self, target)

    monkeypatch.setattr(type(wanted), "replace", refuse)
    said = []
    person.workspace.said.connect(said.append)
    person.file_menu("Export")
    form = person.dialog(Form)
    for name, has_days in (("mark", True), ("csv", False)):
        form.fields["Format"].setCurrentIndex(form.fields["Format"].findData(name))
        assert form.fields["Occasion"].isVisible() == has_days
        person.look(f"export-{name}", form)
    person.answer()
    person.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    person.choose(wanted)
    person.until(lambda: any(each.startswith("Exported") for each in said))
    assert said[-1] == f"Exported 2 photos to {tmp_path / 'out (2).csv'}."
