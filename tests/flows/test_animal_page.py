import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

import piebald
from piebald.catalogue import reading
from piebald.catalogue.fields import ANIMAL_FIELDS
from piebald.workflows import herd
from piebald_app.gui import warm_up
from piebald_app.gui.dialogs.fields import EditManyDialog
from piebald_app.gui.screens.animal import AnimalScreen
from piebald_app.gui.upkeep import Upkeep
from piebald_app.gui.widgets.prompts import Form
from tests.helpers import cow_photo


@pytest.fixture
def page(person, tmp_path, monkeypatch):
    monkeypatch.setattr(Upkeep, "ask", lambda *_: None)  # Nothing here needs a model.
    monkeypatch.setattr(warm_up, "import_engine", lambda: None)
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


def test_details_are_not_lost_by_leaving_the_page_or_by_a_stray_enter(person, page):
    def visit(animal_id):
        page.wants_animal.emit(animal_id)
        person.settle()

    page.form.editors["notes"].setPlainText("Kicks")
    page.form.editors["born_on"].setText("last spring")
    visit(2)
    assert (reading.individual(person.catalogue, 1).notes, page.form.edits()) == ("", {})
    visit(1)
    assert page.form.edits() == {"notes": "Kicks", "born_on": "last spring"}
    page.form.editors["born_on"].clear()
    page.form.editors["sex"].setCurrentText("Female")
    gallery = person.go("gallery")
    assert reading.individual(person.catalogue, 1).notes == "Kicks"

    gallery.tiles.selectAll()
    person.click(gallery.edit)
    many = person.dialog(EditManyDialog)
    person.until(many.field.count)
    person.qtbot.keyClick(many, Qt.Key.Key_Return)
    person.settle()
    assert reading.individual(person.catalogue, 1).sex == "female"
    assert many.go.text() == "Clear it for all"
    person.click(many.go)
    person.settle()
    assert not reading.individual(person.catalogue, 1).sex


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
        assert form.fields["Occasions"].isVisible() == has_days
        person.look(f"export-{name}", form)
    person.answer()
    person.dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    person.choose(wanted)
    person.until(lambda: any(each.startswith("Exported") for each in said))
    assert said[-1] == f"Exported 2 photos to {tmp_path / 'out (2).csv'}."


def test_details_are_saved_when_the_catalogue_is_closed(person, page):
    folder = person.catalogue.folder
    page.form.editors["notes"].setPlainText("Kicks")
    person.window.close_catalogue()
    person.until(lambda: not person.window._doors.jobs)
    with piebald.Catalogue(folder) as catalogue:
        assert reading.individual(catalogue, 1).notes == "Kicks"
