import pytest
from PySide6.QtCore import Qt

import piebald
from piebald.workflows import herd
from piebald_app.gui import upkeep
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.mark_photos import MarkPhotos
from piebald_app.gui.dialogs.prompts import Form
from piebald_app.gui.pictures import Evidences
from tests.helpers import id_of, tiny_photo, write_table


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(upkeep.Upkeep, "ask", lambda _self: None)
    monkeypatch.setattr(Evidences, "want", lambda *_arguments: None)


def test_folders_and_a_table_become_sites_that_merge_and_undo(no_models, person, tmp_path):
    rows = [(tiny_photo(tmp_path / "in" / site / f"{n}.jpg", n), "Ann", "2025-03-01") for n, site in enumerate("KKM")]
    with piebald.Catalogue(tmp_path / "study") as catalogue:
        piebald.enrol(catalogue, write_table(tmp_path / "photos.csv", "path identity date", *rows), study=False)
        herd.set_details(catalogue, id_of(catalogue, "Ann"), born_on="2025-06-01")
    person.open(tmp_path / "study")
    screen = person.go("sites")

    def listed():
        person.settle()
        return [(name, photos, ran) for name, _, photos, _, ran in screen.table.rows]

    person.click(screen.from_folders)
    person.answer()
    assert listed() == [("K", "2", ""), ("M", "1", "")]
    person.file_menu("Import a table")
    person.choose(write_table(tmp_path / "sites.csv", "site lat lon from to", ("m", 1, 36, "01/03/2025", "02/03/2025")))
    assert "month first" in person.dialog(Form).windowTitle()
    person.answer()
    person.answer()
    assert listed() == [("K", "2", ""), ("M", "1", "2025-03-01 to 2025-03-02")]
    screen.table.selectAll()
    person.click(screen.merge)
    person.answer()
    assert listed() == [("M", "3", "2025-03-01 to 2025-03-02")]
    person.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert len(listed()) == 2

    screen.table.selectRow(0)
    person.click(screen.photos)
    photos = person.dialog(MarkPhotos)
    assert len(photos.tiles.ids) == 2
    person.click(photos.photo_actions.evidence)
    evidence = person.dialog(CompareDialog)
    person.settle()
    assert "before Ann was born on 2025-06-01" in evidence.panel.warnings.text()
