import pytest
from PySide6.QtCore import Qt

import piebald
from piebald.catalogue.places.sites import Period
from piebald.workflows import herd, sites
from piebald_app.gui import upkeep, warm_up
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.mark_photos import MarkPhotos
from piebald_app.gui.dialogs.site_form import SiteForm
from piebald_app.gui.dialogs.table_preview import TablePreview
from piebald_app.gui.pictures import Evidences
from tests.helpers import id_of, tiny_photo, write_table


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(upkeep.Upkeep, "ask", lambda _self: None)
    monkeypatch.setattr(warm_up, "import_engine", lambda: None)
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
    preview = person.dialog(TablePreview)
    person.until(preview.dates.isVisible)
    preview.dates.setCurrentIndex(1)
    person.until(preview.go.isEnabled)
    assert preview.table.rows[0][:2] == ("m", "Known as M")
    person.click(preview.go)
    assert listed() == [("K", "2", ""), ("M", "1", "2025-03-01 to 2025-03-02")]
    screen.table.selectAll()
    person.click(screen.merge)
    person.answer()
    assert listed() == [("M", "3", "2025-03-01 to 2025-03-02")]
    person.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert len(listed()) == 2

    screen.table.clearSelection()
    screen.table.selectRow(0)
    person.click(screen.photos)
    photos = person.dialog(MarkPhotos)
    assert len(photos.tiles.ids) == 2
    person.click(photos.photo_actions.evidence)
    evidence = person.dialog(CompareDialog)
    person.settle()
    assert "before Ann was born on 2025-06-01" in evidence.panel.warnings.text()

    evidence.reject()
    photos.accept()

    (tmp_path / "river.geojson").write_text('{"type": "LineString", "coordinates": [[35.9, 1], [36.1, 1]]}')
    person.drop([tmp_path / "river.geojson"])
    person.workspace.decide(sites.add_site, "A", None, [], "")
    assert len(listed()) == 3
    assert (len(screen.map.view.underlay), [each.name for each in screen.selected]) == (1, ["K"])

    study = person.go("study")
    study.tabs.setCurrentIndex(2)
    person.settle()
    assert study.table.horizontalScrollBar().maximum() == 0
    person.drop([write_table(tmp_path / "more.csv", "site lat lon", ("K", 1.01, 36))])
    person.until(person.dialog(TablePreview).go.isEnabled)
    person.click(person.dialog(TablePreview).go)
    person.until(lambda: study.view.survey.sites["K"].position)
    study.tabs.setCurrentIndex(4)
    person.settle()
    assert study.account.text().endswith("3 matches are impossible as dated: see the audit.")
    person.workspace.set_filter(piebald.Filter(words="nobody"))
    person.settle()
    assert study.summary.text() == "No confirmed sighting passes the filter."


def test_a_foreign_table_is_mapped_and_a_down_time_typed(no_models, person, tmp_path):
    piebald.Catalogue(tmp_path / "study").close()
    person.open(tmp_path / "study")
    screen = person.go("sites")
    person.drop(
        [write_table(tmp_path / "orte.csv", "Ort Rechts Hoch", ("Grat", 526000, 604000), ("Bach", 523000, 606000))]
    )
    preview = person.dialog(TablePreview)
    person.until(lambda: "no column of site names" in preview.summary.text() and preview.mapping["site"].count())
    for field, heading in (("site", "Ort"), ("easting", "Rechts"), ("northing", "Hoch")):
        preview.mapping[field].setCurrentText(heading)
        preview.mapping[field].activated.emit(0)
    person.until(lambda: preview.summary.text().startswith("2 sites, 2 with a position"))
    person.click(preview.go)
    person.settle()
    screen.table.selectRow(0)
    person.click(screen.edit)
    form = person.dialog(SiteForm)
    assert form.easting.isVisible() and form.easting.text() == "523000"
    form.periods.add(Period("2025-03-01", "2025-03-20"))
    form.outages.add(Period("2025-03-05", "2025-03-06"))
    person.click(form.go)
    person.settle()
    assert screen.table.rows[0][1::3] == ("523000 E, 606000 N", "2025-03-01 to 2025-03-20, down once")
