from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

import piebald
from piebald import home
from piebald.catalogue import reading
from piebald.workflows import review
from piebald_app.gui import theme
from piebald_app.gui.dialogs.compare import CompareDialog
from tests.helpers import cow_photo, photos_of


def test_a_reviewer_checks_somebody_elses_catalogue(person, herd_folder, tmp_path, application):
    with piebald.Catalogue(herd_folder, person="Owner") as theirs:
        for coat, name in ((5, "Olive"), (6, "Poppy"), (7, "Willow")):
            piebald.enrol(theirs, [cow_photo(tmp_path / name / f"{n}.jpg", coat, n) for n in range(2)], study=False)
        piebald.enrol(theirs, [cow_photo(tmp_path / "Twin" / f"{n}.jpg", 3, 20 + n) for n in range(2)], study=False)
        wrong = photos_of(theirs, "Bella")[0]
        review.confirm(theirs, [wrong], "Clover")
    home.remember(person="")
    person.window.open_catalogue(herd_folder)
    person.answer("Second Reader")
    person.settle()
    catalogue = person.catalogue

    audit = person.go("audit")
    person.click(audit.run)
    person.until(lambda: audit.doubts)
    person.settle()
    kinds = [each.kind for each in audit.doubts]
    person.click_tile(audit.list, kinds.index("mislabel"))
    assert (audit.current.sighting.id, audit.current.suggested) == (wrong, "Bella")
    person.until(lambda: audit.panel.view.shown)
    person.look("audit")
    person.click(audit.fix)
    person.until(lambda: wrong not in [each.sighting.id for each in audit.doubts if each.kind == "mislabel"])
    assert wrong in photos_of(catalogue, "Bella")
    person.click_tile(audit.list, [each.kind for each in audit.doubts].index("duplicate"))
    assert {audit.current.sighting.name, audit.current.suggested} == {"Hazel", "Twin"}
    person.click(audit.fix)
    person.until(lambda: len(reading.names(catalogue)) == 7)

    photos = person.go("photos")
    person.click_tile(photos.tiles, photos.tiles.ids.index(photos_of(catalogue, "Hazel")[-1]))
    person.click(photos.photo_actions.evidence)
    evidence = person.dialog(CompareDialog)
    panel, view = evidence.panel, evidence.panel.view
    person.until(lambda: view.shown)
    assert "Confirmed by Owner" in evidence.standing.text()
    first = panel.other.id
    person.click(panel.closer)
    person.click(panel.forward)
    person.until(lambda: view.shown)
    assert panel.other.id != first
    agreed = int(panel.summary.text().split()[0])
    panel.everything.setChecked(True)
    assert int(panel.summary.text().split()[0]) > agreed
    panel.everything.setChecked(False)
    spot, none = QPointF(*view.on_screen()[-1, 0]), Qt.MouseButton.NoButton
    QApplication.sendEvent(
        view, QMouseEvent(QEvent.Type.MouseMove, spot, spot, none, none, Qt.KeyboardModifier.NoModifier)
    )
    assert view.hovered is not None
    person.look("evidence", evidence)
    panel.blink.setChecked(True)
    assert view.is_blinking
    panel.save(tmp_path / "evidence.png")
    person.qtbot.keyClicks(evidence.note, "<i>ear</i> differs")
    person.click(evidence.dispute)
    assert "Second Reader disputed" in person.until(evidence.opinions.text)
    evidence.accept()
    person.click(photos.photo_actions.report)
    person.choose(tmp_path / "matches.html")
    person.settle()
    page = (tmp_path / "matches.html").read_text(encoding="utf-8")
    assert "data:image/jpeg;base64," in page
    assert "&lt;i&gt;ear&lt;/i&gt; differs" in page
    assert Image.open(tmp_path / "evidence.png").width > 1000
    assert person.go("audit").doubts[0].kind == "dispute"

    threshold = person.go("threshold")
    chart = threshold.chart
    assert len(chart.known) == len(chart.strangers) == 20
    person.qtbot.mouseClick(chart, Qt.MouseButton.LeftButton, pos=QPoint(0, 50))
    person.settle()
    assert threshold.strangers.text() == "Of 100 strangers, about 100 would get a known name."
    threshold.rate.setValue(0)
    person.click(threshold.limit)
    assert threshold.strangers.text() == "Of 100 strangers, about 0 would get a known name."
    person.click(threshold.balance)
    person.settle()
    assert catalogue.setting("threshold") is None
    person.look("threshold")

    history = person.go("history")
    assert {row[1] for row in history.table.rows} == {"Tester", "Owner", "Second Reader"}
    theme.apply(application, Qt.ColorScheme.Dark)
    person.go("audit")
    person.look("dark")
    assert person.window.palette().window().color().lightness() < 60
    theme.apply(application, Qt.ColorScheme.Light)
