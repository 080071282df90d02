from datetime import datetime, timedelta

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QDateTimeEdit

from piebald.catalogue import reading
from piebald_app.gui.dialogs.accept_all import AcceptAllDialog
from piebald_app.gui.dialogs.annotate import AnnotateDialog
from piebald_app.gui.widgets.prompts import Form
from tests.helpers import cow_photo, group_sizes, id_of, photos_of

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
DAWN = datetime(2025, 5, 1, 6, 0)


def test_a_biologist_goes_from_a_memory_card_to_capture_histories(person, tmp_path):
    card = tmp_path / "card" / "DCIM"
    for number in range(12):
        cow_photo(card / f"{number:04}.JPG", number % 3, number, DAWN + timedelta(days=number))
    person.open(tmp_path / "study")
    catalogue = person.catalogue

    groups = person.go("groups")
    person.drop([card])
    person.until(lambda: groups.group)
    person.settle()
    assert group_sizes(catalogue) == [4, 4, 4]
    assert groups.group.weakest
    person.look("groups")
    for name in ("T-01", None, None):
        person.click(groups.name)
        person.answer(name)
        person.settle()
    assert reading.names(catalogue) == ["T-01", "T-02", "T-03"]

    # A burst of a known animal, a stranger on two days, and three more known photos.
    later = DAWN + timedelta(days=20)
    trip = [(0, 0), (0, 2), (8, 600), (8, 90_000), (1, 91_000), (2, 92_000), (1, 93_000)]
    review = person.go("identify")
    person.drop(
        [
            cow_photo(tmp_path / "trip" / f"{n}.jpg", coat, 70 + n, later + timedelta(seconds=s))
            for n, (coat, s) in enumerate(trip)
        ]
    )
    person.until(lambda: review.state.waiting)
    person.settle()
    assert [len(each.sightings) for each in review.state.waiting] == [2, 1, 1, 1, 1, 1]
    person.press(Key.Key_Return)
    person.settle()
    assert len(photos_of(catalogue, "T-01")) == 6
    person.press(Key.Key_N)
    person.answer()
    person.settle()
    assert review.news.isVisible(), "the rest of the queue has met the new animal"
    person.press(Key.Key_F5)
    assert review.state.answer.name == "T-04"
    person.press(Key.Key_S)
    runner_up = review.state.candidates[1].name
    person.press(Key.Key_2)
    assert review.accept.text() == f"It is {runner_up} (Enter)"
    person.press(Key.Key_X)
    person.settle()
    assert runner_up not in [each.name for each in review.state.candidates]
    person.press(Key.Key_U)
    person.settle()
    assert len(review.state.waiting) == 3
    person.press(Key.Key_Z, CONTROL)
    person.settle()
    assert len(review.state.waiting) == 4

    person.press(Key.Key_B)
    marking = person.dialog(AnnotateDialog)
    person.until(lambda: not marking.editor.image.isNull())
    area = marking.editor.picture

    def drag(start, end):
        points = [(area.topLeft() + QPointF(x * area.width(), y * area.height())).toPoint() for x, y in (start, end)]
        person.qtbot.mousePress(marking.editor, Qt.MouseButton.LeftButton, pos=points[0])
        person.qtbot.mouseRelease(marking.editor, Qt.MouseButton.LeftButton, pos=points[1])
        person.settle()

    drag((0.1, 0.1), (0.9, 0.9))
    drag((0.5, 0.5), (0.55, 0.5))
    drag((0.01, 0.6), (0.1, 0.8))
    box = marking.editor.sightings[0].box
    assert (box.x, box.width) == pytest.approx((0.15 * 560, 0.8 * 560), abs=3)
    assert len(marking.editor.sightings) == 2
    person.look("annotate", marking)
    person.click(marking.delete)
    person.settle()
    marking.side.setCurrentIndex(2)
    marking.side.activated.emit(2)
    person.settle()
    assert [each.side for each in marking.editor.sightings] == ["right"]
    marking.accept()

    person.click(review.accept_all)
    preview = person.dialog(AcceptAllDialog)
    assert "This confirms 4 photos" in preview.text.text()
    assert len(review.state.waiting) == 4
    person.look("accept-all", preview)
    person.click_tile(preview.tiles, 0)
    assert "This confirms 3 photos" in preview.text.text()
    person.click_tile(preview.tiles, 0)
    person.click(preview.go)
    person.settle()
    assert not review.state.waiting

    photos = person.go("photos")
    person.look("photos")
    person.qtbot.keyClicks(photos.search, "t-04")
    person.settle()
    photos.tiles.selectAll()
    assert sorted(photos.tiles.selected_ids()) == photos_of(catalogue, "T-04")
    person.menu(photos.photo_actions.more.menu(), "Correct the camera's clock")
    clock = person.dialog(Form).findChild(QDateTimeEdit)
    clock.setDateTime(clock.dateTime().addDays(-20))
    person.answer()

    person.settle()
    photos.search.clear()  # The filter holds on every screen.
    person.settle()
    gallery = person.go("gallery")
    person.click_tile(gallery.tiles, 1)
    person.click_tile(gallery.tiles, 2, CONTROL)
    person.click(gallery.merge)
    person.answer()
    person.settle()
    person.window.desk.show_animal(id_of(catalogue, "T-01"))
    person.settle()
    person.click(person.window.desk.current.rename)
    person.answer("Raja")
    person.settle()
    person.quit()
    person.start()
    person.open(tmp_path / "study")
    history = person.go("history")
    history.table.selectRow([each.action for each in history.lines].index("merge"))
    person.click(history.undo)
    person.settle()
    person.look("history")
    assert reading.names(person.catalogue) == ["Raja", "T-02", "T-03", "T-04"]

    person.file_menu("Export")
    form = person.dialog(Form)
    form.fields["Format"].setCurrentIndex(form.fields["Format"].findData("mark"))
    form.fields["Occasions"].days.setValue(7)
    person.answer()
    person.choose(tmp_path / "study.inp")
    person.settle()
    assert (tmp_path / "study.inp").read_text().splitlines() == [
        "/* Raja */ 1110 1;",
        "/* T-02 */ 1101 1;",
        "/* T-03 */ 1101 1;",
        "/* T-04 */ 1000 1;",
    ]
