import shutil

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from piebald.catalogue import reading
from piebald_app.gui.dialogs.import_preview import ImportDialog
from tests.helpers import photos_of, rows_of


def test_the_main_job_on_real_cows(person, photo_sets, tmp_path):
    cows = photo_sets / "cows"
    answers = rows_of(cows / "answers.csv")
    names = list(dict.fromkeys(each["identity"] for each in answers if each["enrolled"] == "yes"))[:6]
    for row in rows_of(cows / "database.csv"):
        if row["identity"] in names:
            (tmp_path / "seeds" / row["identity"]).mkdir(parents=True, exist_ok=True)
            shutil.copy(cows / row["path"], tmp_path / "seeds" / row["identity"])
    queries = [next(cows / each["path"] for each in answers if each["identity"] == name) for name in names]

    person.look("welcome")
    person.click(person.window.welcome.new)
    person.answer()
    person.choose(tmp_path / "farm")
    person.settle()
    person.look("empty-home")
    person.drop([tmp_path / "seeds"])
    preview = person.dialog(ImportDialog)
    person.until(preview.go.isEnabled)
    assert "18 photos of 6 animals" in preview.summary.text()
    person.click(preview.go)
    person.settle()
    assert [each.name for each in person.go("gallery").animals] == sorted(names)
    person.look("gallery")

    screen = person.go("identify")
    person.drop(queries)
    person.until(lambda: len(screen.state.waiting) == 6)
    person.settle()
    assert [each.suggestion.candidates[0].name for each in screen.state.waiting] == names
    assert len(screen.candidates.ids) == 5
    assert person.until(person.window.status.device.text).startswith("Running on")

    view = screen.panel.view
    person.until(lambda: view.shown)
    person.click(screen.panel.closer)
    drawn = {}
    for kind in ("aliked", "disk"):
        screen.panel.kind.setCurrentIndex(screen.panel.kind.findData(kind))
        person.until(lambda: view.shown)
        drawn[kind] = view.ends.tolist()
        assert len(drawn[kind]) > 10
    assert drawn["aliked"] != drawn["disk"]
    screen.panel.kind.setCurrentIndex(0)
    person.until(lambda: view.shown)
    person.look("identify")
    before, spot = view.on_screen(), QPointF(200, 150)
    QApplication.sendEvent(
        view,
        QWheelEvent(
            spot,
            spot,
            QPoint(),
            QPoint(0, 360),
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        ),
    )
    assert view.zoom > 1.9
    assert (view.on_screen()[:, 1] != before[:, 1]).any(), "the seed zooms along with the query"

    def labels():
        return [screen.queue.tile(row).title for row in range(6)]

    screen.slider.slider.setValue(1)
    assert [each.removesuffix("?") for each in labels()] == names
    screen.slider.slider.setValue(99)
    assert "Not sure" in labels(), "a photo that is given no name is not therefore a stranger"
    screen.slider.slider.setValue(40)
    person.qtbot.wait(600)
    person.click(screen.accept)
    person.settle()

    person.quit()
    person.start()
    person.qtbot.mouseClick(person.window.welcome.recent.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 12))
    person.settle()
    assert person.window.windowTitle() == "farm – Piebald"
    assert reading.names(person.catalogue) == sorted(names)
    assert len(photos_of(person.catalogue, names[0])) == 4
    assert person.workspace.threshold == 0.4
    assert [each.suggestion.candidates[0].name for each in person.go("identify").state.waiting] == names[1:]
