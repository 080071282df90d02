import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel

import piebald
from piebald.catalogue import animals, reading
from piebald.catalogue.places.sites import Sites
from piebald.workflows import details, herd, work_kind
from piebald_app.gui import warm_up
from piebald_app.gui.dialogs.export import ExportDialog
from piebald_app.gui.dialogs.fields import EditManyDialog, FieldsDialog
from piebald_app.gui.dialogs.list_import import ListDialog
from piebald_app.gui.dialogs.table_preview import TablePreview
from piebald_app.gui.dialogs.viewer import Viewer
from piebald_app.gui.upkeep import Upkeep
from piebald_app.gui.widgets.prompts import Form
from tests.helpers import id_of, rows_of, tiny_photo, write_table

PHOTOS = [
    ("Asha", "2025-03-02 06:00", "left", "Lake"),
    ("Asha", "2025-01-05 18:00", "right", "Ridge"),
    ("<b>Bagh", "2025-03-02 06:30", "left", "Lake"),
    ("Chota", "2025-03-02 06:31", "left", "Lake"),
    ("Chota", "2025-01-05 18:00", "left", "Lake"),
]


@pytest.fixture
def opened(person, tmp_path, monkeypatch):
    monkeypatch.setattr(Upkeep, "ask", lambda *_: None)  # Nothing here needs a model.
    monkeypatch.setattr(warm_up, "import_engine", lambda: None)

    def open_as(kind):
        rows = [(tiny_photo(tmp_path / "in" / f"{n}.jpg", n), *row) for n, row in enumerate(PHOTOS)]
        with piebald.Catalogue(tmp_path / "ours") as catalogue:
            table = write_table(tmp_path / "in.csv", "path identity date side location", *rows)
            piebald.enrol(catalogue, table, study=False)
            work_kind.set_kind(catalogue, kind)
        person.open(catalogue.folder)

    return open_as


def choose(box, text):
    box.setCurrentText(text)
    assert box.currentText() == text
    box.activated.emit(box.currentIndex())


def test_a_farmer_imports_a_list_edits_many_and_exports_a_part(person, opened, tmp_path):
    opened(work_kind.HERD)
    (table := tmp_path / "list.csv").write_text(
        "Ohrmarke;Sex;Born;Dam;Weight\nAsha;F;01/02/2019;;610\n007;M;03/04/2024;Asha;95,5\n008;F;;Asha;\n;F;;;\n"
    )
    roll = person.go("herd")
    person.drop([table])
    dialog = person.dialog(ListDialog)
    person.until(lambda: "which column has the tags" in dialog.summary.text() and dialog.mapping["tag"].count())
    choose(dialog.mapping["tag"], "Ohrmarke")
    person.until(dialog.dates.isVisible)
    choose(dialog.dates, "01/02 is 1 February")
    person.until(dialog.go.isEnabled)
    assert dialog.summary.text() == "2 new animals, 1 updated, 1 skipped. 2 still need photos: 007, 008."
    person.look("list-import", dialog)
    person.click(dialog.go)
    person.settle()
    person.look("herd-list-imported")
    choose(roll.who, "Need photos")
    person.settle()
    assert roll.table.words(0)[:3] == ("007", "male · born 2024-04-03 · dam Asha · Weight: 95.5", "Needs photos")
    assert len(roll.table.lines) == 2 and roll.summary.text().endswith("2 need photos")

    gallery = person.go("gallery")
    person.menu(person.window.menuBar().actions()[1].menu(), "Your own fields")
    editor = person.dialog(FieldsDialog)
    editor.name.setText("Pen")
    choose(editor.type, "Choice from a list")
    person.click(editor.go)
    assert "something to choose" in person.until(editor.problem.text)
    editor.choices.setPlainText("North\nSouth")
    person.look("fields", editor)
    person.click(editor.go)
    person.until(lambda: len(editor.table.rows) == 2)
    editor.accept()

    choose(gallery.bar.sex, "female")
    person.settle()
    assert [each.name for each in gallery.animals] == ["008", "Asha"]
    gallery.tiles.selectAll()
    person.click(gallery.edit)
    many = person.dialog(EditManyDialog)
    person.until(many.field.count)
    choose(many.field, "Pen")
    choose(many.editor, "South")
    person.look("edit-many", many)
    person.click(many.go)
    person.settle()
    person.click(gallery.bar.clear)
    person.click(gallery.bar.more)
    choose(person.dialog(Form).fields["Field"], "Pen")
    person.answer()
    person.settle()
    assert gallery.count.text() == "2 of 5 animals"

    photos = person.go("photos")
    person.qtbot.keyClicks(photos.search, "ridge female")
    person.settle()
    assert photos.count.text() == "1 of 5 photos" and gallery.search.text() == "ridge female"
    person.file_menu("Export")
    export = person.dialog(ExportDialog)
    assert person.until(export.passing.text) == "1 of 5 confirmed photos. The filter leaves out 4."
    assert export.kind.findData("secr") < 0
    person.click(export.go)
    person.choose(tmp_path / "part.csv")
    person.until((tmp_path / "part.csv").exists)
    assert [(e["identity"], e["side"], e["Pen"]) for e in rows_of(tmp_path / "part.csv")] == [
        ("Asha", "right", "South")
    ]


def test_a_page_tells_her_story_and_a_photo_opens_in_the_viewer(person, opened, tmp_path):
    opened(work_kind.WILDLIFE)
    catalogue = person.catalogue
    asha, bagh = id_of(catalogue, "Asha"), id_of(catalogue, "<b>Bagh")
    herd.set_details(catalogue, asha, born_on="2018-04-01")
    herd.set_details(catalogue, bagh, born_on="2025-02-01", mother_id=asha)
    details.add_field(catalogue, "Marks")
    person.drop([write_table(tmp_path / "sites.csv", "site lat lon", ("Lake", 26, 76.4), ("Ridge", 26.02, 76.43))])
    person.until(person.dialog(TablePreview).go.isEnabled)
    person.click(person.dialog(TablePreview).go)
    person.settle()
    assert Sites(catalogue).named("Ridge").position == (26.02, 76.43)

    person.window.desk.show_animal(asha)
    page = person.window.desk.current
    person.settle()
    assert page.story.rows == [
        ("01 Apr 2018", "", "", "Born"),
        ("05 Jan 2025, 18:00", "Ridge", "1", "Seen"),
        ("01 Feb 2025", "", "", "Gave birth to <b>Bagh"),
        ("02 Mar 2025, 06:00", "Lake", "1", "Seen with <b>Bagh"),
    ]
    assert page.map.isVisible() and person.until(lambda: page.map.drawing)
    assert "Offspring" in page.family.text() and "&lt;b&gt;Bagh" in page.family.text()
    page.form.editors["Marks"].setText("scar")
    person.click(page.save)
    person.settle()
    assert animals.own_values(catalogue, asha) == {"Marks": "scar"}

    page.story.selectRow(1)
    person.click(page.photo_actions.look)
    viewer = person.dialog(Viewer)
    person.until(lambda: viewer.picture.original and viewer.facts)
    assert (viewer.facts["Site"], viewer.facts["File"], viewer.picture.image.width()) == ("Ridge", "1.jpg", 81)
    (tmp_path / "in" / "0.jpg").unlink()
    person.click(viewer.on)
    person.until(lambda: "smaller copy" in viewer.picture.remark and viewer.facts["Side"] == "Left")
    person.click(viewer.cover)
    person.until(lambda: viewer.cover.text().startswith("Stop"))
    viewer.accept()
    assert [reading.sighting(catalogue, each).side for each in animals.covers(catalogue)] == ["left"]

    person.workspace.set_filter(piebald.Filter(site="Lake", sex="male"))
    person.settle()
    assert page.summary.text() == "1 of 2 photos pass the filter: site Lake"
    person.click(page.show_all)
    person.click(page.retire)
    windows = person.window.findChildren(QLabel) + person.window.findChildren(QAbstractButton)
    words = [each.text() for each in windows] + [each.itemText(0) for each in person.window.findChildren(QComboBox)]
    assert not [
        each for each in words if any(word in each.lower() for word in ("sold", "herd ", "ear tag", "the herd"))
    ]
    person.qtbot.keyClick(person.dialog(Form), Qt.Key.Key_Return)
    person.settle()
    assert page.story.rows[-1][3] == "Dead or gone"
    page.family.linkActivated.emit(str(bagh))
    person.settle()
    assert page.story.rows[0][3] == "Born to Asha"
