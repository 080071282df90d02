from PySide6.QtCore import QPoint, Qt

import piebald
from piebald.catalogue import reading
from piebald.photos.synthetic import draw_cow
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.widgets.evidence_comparison import ComparisonBox
from piebald_app.gui.widgets.evidence_view import Mode
from piebald_app.gui.widgets.prompts import Form
from tests.helpers import photos_of


def test_looking_into_a_suggestion_by_keyboard(person, herd_folder, tmp_path):
    draw_cow(1, 50).resize((1680, 1140)).save(photo := tmp_path / "new.jpg", quality=92)
    with piebald.Catalogue(herd_folder) as catalogue:
        (result,) = piebald.identify(catalogue, photo, queue=True)
    person.open(herd_folder)
    panel = person.go("identify").panel
    view = panel.view
    person.until(lambda: view.shown)
    assert len(view.ends) == result.telling
    assert panel.summary.text().startswith(f"{result.telling} telling matches. Photos of one animal here usually have")
    assert not view.is_dense
    person.press(Qt.Key.Key_V)
    assert panel.spots.pairs
    person.press(Qt.Key.Key_P)
    assert view.is_dense
    person.press(Qt.Key.Key_M)
    assert len(view.ends) > result.telling and "Any two animals" in panel.summary.text()
    person.press(Qt.Key.Key_H)
    assert not len(view.ends)
    for key, mode in [(Qt.Key.Key_G, Mode.SHADED), (Qt.Key.Key_W, Mode.WIPE), (Qt.Key.Key_K, Mode.BLINK)]:
        person.press(key)
        view.grab()
        assert view.showing == mode and "markings agree on" in panel.summary.text()
    person.press(Qt.Key.Key_K)
    assert view.showing == Mode.MATCHES

    zooms = [person.press(Qt.Key.Key_Z) or view.zoom for _ in range(len(panel.spots.pairs) + 1)]
    assert min(zooms[:-1]) > zooms[-1] == 1
    person.qtbot.mouseClick(panel.spots, Qt.MouseButton.LeftButton, pos=QPoint(40, 60))
    person.until(lambda: view.details[0])
    assert view.details[0].width() > view.images[0].width()
    before = view.images[0].pixelColor(20, 20).lightness()
    person.press(Qt.Key.Key_Plus)
    assert view.images[0].pixelColor(20, 20).lightness() > before
    assert view.zoom > 1


def test_comparing_photos_and_animals_before_a_merge(person, herd_folder, drawn):
    with piebald.Catalogue(herd_folder) as catalogue:
        piebald.enrol(catalogue, drawn / "new" / "Hazel.jpg", name="Twin")
    person.open(herd_folder)
    bella, daisy = (photos_of(person.catalogue, name) for name in ("Bella", "Daisy"))
    dialog = CompareDialog(person.window, person.workspace, bella[0], bella[1])
    dialog.open()
    assert person.until(lambda: dialog.comparison.odds).confidence > 0.5
    assert "these two photos show one animal" in dialog.comparison.chance.text()
    dialog.accept()

    dialog = CompareDialog(person.window, person.workspace, daisy[0])
    dialog.open()
    person.until(dialog.animal.count)
    person.qtbot.keyClicks(dialog.animal, "Bella")
    person.qtbot.keyClick(dialog.animal, Qt.Key.Key_Return)
    assert person.until(lambda: dialog.comparison.odds).confidence < 0.3
    assert dialog.panel.other.name == "Bella"
    dialog.accept()

    gallery = person.go("gallery")
    names = [each.name for each in gallery.animals]
    person.click_tile(gallery.tiles, names.index("Hazel"))
    person.click_tile(gallery.tiles, names.index("Twin"), Qt.KeyboardModifier.ControlModifier)
    person.click(gallery.merge)
    box = person.dialog(Form).findChild(ComparisonBox)
    assert person.until(lambda: box.odds).confidence > 0.8
    person.until(lambda: box.panel.view.shown)
    person.answer()
    person.settle()
    assert len(reading.names(person.catalogue)) == 4
