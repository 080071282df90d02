"""A small study in the real window, from site folders of unnamed photos to the files that leave it.

The three sites lie on the equator as a 3-4-5 triangle, whose unit is 0.01°, or 1,111.95 m.
"""

import json
import math
from datetime import datetime

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox

from piebald.catalogue import reading
from piebald.workflows import annotating, herd
from piebald_app.gui.dialogs.mark_photos import MarkPhotos
from piebald_app.gui.dialogs.site_form import SiteForm
from piebald_app.gui.dialogs.table_preview import TablePreview
from piebald_app.gui.widgets.prompts import Form
from tests.helpers import cow_photo, id_of, photos_of, rows_of, write_table

COATS = {"Ann": 0, "Bo": 1, "Cy": 2}
SEEN = [  # Animal, site, day of March, hour, minute.
    ("Ann", "Ridge", 1, 6, 0),
    ("Bo", "Ridge", 1, 6, 10),
    ("Ann", "Creek", 2, 7, 0),
    ("Bo", "Ridge", 3, 6, 0),
    ("Ann", "Pond", 4, 18, 0),
    ("Cy", "Pond", 4, 21, 0),
    ("Ann", "Ridge", 5, 6, 0),
    ("Bo", "Ridge", 5, 6, 20),
    ("Cy", "Creek", 6, 6, 0),
]
CAMERAS = [
    ("Ridge", 0, 39, "2025-03-01", "2025-03-06"),
    ("Creek", 0.03, 39, "2025-03-01", "2025-03-02"),
    ("Creek", 0.03, 39, "2025-03-05", "2025-03-06"),
]


def test_a_study_runs_from_site_folders_to_the_id_book_and_secr(person, tmp_path):
    for number, (name, site, *when) in enumerate(SEEN):
        cow_photo(tmp_path / "cards" / site / f"{number}.jpg", COATS[name], number, datetime(2025, 3, *when))
    person.open(tmp_path / "study")
    catalogue, decide = person.catalogue, person.workspace.decide

    groups = person.go("groups")
    person.drop([tmp_path / "cards"])
    person.until(lambda: reading.sighting_count(catalogue) == len(SEEN))
    person.settle()
    questions = person.go("questions")
    while shown := questions.shown:
        one, other = (SEEN[int(each.photo.path[-5])][0] for each in (shown.first, shown.second))
        person.click(questions.judge.buttons[one == other])
        person.settle()
    assert questions.tally.text() == "3 animals"
    person.go("groups")
    assert len(groups.list.ids) == 3
    for _ in COATS:
        person.click_tile(groups.list, 0)
        person.settle()
        photo = reading.sighting(catalogue, groups.photos.ids[0]).photo
        person.click(groups.name)
        person.answer(SEEN[int(photo.path[-5])][0])
        person.settle()
    assert [len(photos_of(catalogue, name)) for name in COATS] == [4, 3, 2]
    decide(annotating.set_side, photos_of(catalogue, "Bo"), "left")
    decide(annotating.set_side, photos_of(catalogue, "Cy"), "right")
    decide(herd.set_details, id_of(catalogue, "Ann"), sex="female")

    sites = person.go("sites")
    assert [row[:3] for row in sites.table.rows] == [
        ("Creek", "Not known", "2"),
        ("Pond", "Not known", "2"),
        ("Ridge", "Not known", "5"),
    ]
    person.drop([write_table(tmp_path / "cameras.csv", "station lat lon start end", *CAMERAS)])
    person.click(person.dialog(TablePreview).go)
    person.settle()
    sites.table.selectRow(1)
    person.click(sites.edit)
    form = person.dialog(SiteForm)
    for field, text in ((form.latitude, "0.03"), (form.longitude, "390.4")):
        person.qtbot.keyClicks(field, text)
    form.periods.item(0, 0).setText("2025-03-03")
    person.click(form.go)
    assert "390.4" in form.problem.text()
    form.longitude.setText("39.04")
    person.click(form.go)
    person.settle()
    assert sites.table.rows[1] == ("Pond", "0.03000, 39.04000", "2", "2", "2025-03-03 to now")
    person.look("sites")

    study = person.go("study")
    assert study.account.text() == "3 animals in 9 confirmed sightings. None wait for review or are disputed."

    def view(tab):
        study.tabs.setCurrentIndex(tab)
        person.settle()
        person.look(f"study-{tab}")
        return [" ".join(row).strip() for row in study.table.rows]

    def photos_behind(title):
        x, y = next((x, y) for mark, x, y in study.chart.drawing.marks() if mark.title.startswith(title))
        person.qtbot.mouseClick(study.chart, Qt.MouseButton.LeftButton, pos=QPoint(round(x), round(y)))
        dialog = person.dialog(MarkPhotos)
        numbers = sorted(int(each.photo.path[-5]) for each in reading.sightings(catalogue, dialog.tiles.ids))
        dialog.accept()
        return numbers

    # Ridge runs 6 days, Creek 2 + 2 and Pond 4: two cameras a day, then three.
    assert [row[8:] for row in view(0)] == ["01 2 2 2", "02 0 2 4", "03 0 2 6", "04 1 3 8", "05 0 3 11", "06 0 3 14"]
    assert photos_behind("2025-03-04") == [4, 5]
    study.schedule.days.setValue(2)
    view(1)
    assert study.summary.text().startswith("8 captures on 3 occasions of 2 days: 3 first, and 5 recaptures.")
    assert photos_behind("Ann on occasion 1") == [0, 2]
    person.click(study.save_table)
    person.choose(tmp_path / "grid.csv")
    person.settle()
    assert ["".join(list(row.values())[-3:]) for row in rows_of(tmp_path / "grid.csv")] == ["111", "111", "011"]

    river = {"type": "LineString", "coordinates": [[38.99, 0.01], [39.05, 0.02]]}
    (tmp_path / "river.geojson").write_text(json.dumps(river))
    person.drop([tmp_path / "river.geojson"])
    assert view(2)[3:] == ["Creek ↔ Pond 2  2 4448", "Creek ↔ Ridge 1  1 3336", "Pond ↔ Ridge 1  1 5560"]
    assert len(study.view.underlay) == 1
    assert photos_behind("Pond ↔ Ridge") == [4, 6]
    assert photos_behind("Creek:") == [2, 8]
    person.click(study.chart.zoom_in)
    person.settle()
    assert not any(mark.title.startswith("Ridge:") for mark, _, _ in study.chart.drawing.marks())
    person.click(study.save_picture)
    person.answer()
    person.choose(tmp_path / "map.png")
    person.settle()
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")

    # Ann is seen on 4 days and Bo on 3; they are together on 2, so 2 / (2 + (2 + 1) / 2).
    assert view(3) in (["Ann Bo 0.571 2 4 3"], ["Bo Ann 0.571 2 3 4"])
    assert photos_behind("") == [0, 1, 6, 7]
    assert view(4) == ["Bo Left side only", "Cy Right side only"]
    assert study.view.headline == "2 to 3 animals"
    assert study.summary.text().startswith("3 animals as named.")
    assert photos_behind("2 animals that may be counted twice") == [1, 3, 5, 7, 8]

    study.filter_bar.site.setCurrentIndex(study.filter_bar.site.findText("Ridge"))
    study.filter_bar.site.activated.emit(study.filter_bar.site.currentIndex())
    person.settle()
    assert study.account.text().startswith("2 animals in 5 confirmed sightings.")
    person.click(study.filter_bar.clear)

    def export(kind, name):
        person.click(study.export)
        formats = person.dialog(Form).findChild(QComboBox)
        formats.setCurrentIndex(formats.findData(kind))
        person.answer()
        person.choose(tmp_path / name)
        person.settle()
        return tmp_path / name

    assert export("id-book", "book.pdf").read_bytes().startswith(b"%PDF")
    assert "/* Cy */ 011 1;" in export("mark", "cows.inp").read_text()  # The occasions of two days, as on the screen.
    study.schedule.days.setValue(1)
    assert sorted(line[11:] for line in export("secr", "cows.txt").read_text().splitlines()[1:]) == sorted(
        f"{name} {day} {site} {'female' if name == 'Ann' else 'NA'}" for name, site, day, *_ in SEEN
    )
    traps = {row[0]: row[1:] for row in map(str.split, (tmp_path / "cows-traps.txt").read_text().splitlines()[1:])}
    assert {name: row[2] for name, row in traps.items()} == {"Creek": "110011", "Pond": "001111", "Ridge": "111111"}
    # UTM is on the ellipsoid, where a degree north is 0.6% shorter at the equator than on a sphere.
    assert math.dist(*(map(float, traps[each][:2]) for each in ("Pond", "Ridge"))) == pytest.approx(5560, rel=0.003)
    person.click(study.report)
    person.answer()
    person.choose(tmp_path / "study.html")
    person.settle()
    page = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert (page.count("data:image/png"), "named by Tester (9)" in page) == (5, True)
    assert "the software made 6 alone" in page

    # Ann again, 5.6 km from where she was five minutes before.
    review = person.go("identify")
    person.drop([cow_photo(tmp_path / "later" / "9.jpg", 0, 9, datetime(2025, 3, 5, 6, 5))])
    person.until(lambda: review.state.candidate)
    person.settle()
    assert not review.panel.warnings.text()
    decide(annotating.set_location, [review.state.sighting.id], "Pond")
    person.settle()
    assert review.state.candidate.name == "Ann"
    assert "5.6 km, from Ridge to Pond, within 5 minutes" in review.panel.warnings.text()
    person.look("impossible")
    assert "1 sighting still waits" in person.go("study").account.text()
