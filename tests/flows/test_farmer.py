from datetime import datetime, timedelta

from PIL import Image, ImageFilter

from piebald.catalogue import reading
from piebald_app.gui.dialogs.camera_form import CameraForm
from piebald_app.gui.dialogs.enrol import EnrolDialog
from tests.helpers import cow_photo, id_of, photos_of


def enrol(person, photos, name):
    person.drop(photos)
    dialog = person.dialog(EnrolDialog)
    person.qtbot.keyClicks(dialog.name, name)
    person.click(dialog.go)
    return dialog


def test_a_farmer_enrols_watches_and_retires(person, tmp_path):
    week_ago = datetime.now() - timedelta(days=7)

    def shots(coat, *numbers):
        return [
            cow_photo(tmp_path / "phone" / f"IMG_{coat}{n:02}.jpg", coat, n, week_ago - timedelta(days=n))
            for n in numbers
        ]

    person.open(tmp_path / "farm")
    person.go("gallery")
    for coat, tag in ((0, "007"), (1, "7")):
        enrol(person, shots(coat, 0, 1, 2), tag)
        person.until(lambda tag=tag: tag in reading.names(person.catalogue))
        person.settle()
    assert person.workspace.health[id_of(person.catalogue, "007")].verdict == "Enough seeds"

    again = enrol(person, shots(0, 3, 4), "Buttercup")
    assert "enrolled already, as 007" in person.until(again.warning.text)
    person.click(again.instead)
    person.settle()
    assert len(photos_of(person.catalogue, "007")) == 5

    good, (odd,), (blurred,) = shots(2, 0, 1, 2), shots(5, 0), shots(2, 3)
    Image.open(blurred).filter(ImageFilter.GaussianBlur(7)).save(blurred)
    mixed = enrol(person, [*good, odd, blurred], "Marigold")
    warnings = person.until(mixed.warning.text)
    assert f"{blurred.name} is blurred" in warnings
    assert f"{odd.name} does not look like the other photos" in warnings
    person.look("enrol", mixed)
    person.click(mixed.without)
    person.settle()
    assert len(photos_of(person.catalogue, "Marigold")) == 3

    (tmp_path / "barn").mkdir()
    person.click(person.go("cameras").add)
    form = person.dialog(CameraForm)
    person.click(form.browse)
    person.choose(tmp_path / "barn")
    person.click(form.go)
    person.settle()
    roll = person.go("herd")
    assert roll.summary.text() == "Nobody counted today"
    cow_photo(tmp_path / "barn" / "cam.jpg", 1, 60)
    person.until(lambda: roll.summary.text() == "1 of 3 seen today · 2 not seen")
    person.until(lambda: "barn" in roll.table.words(1)[3])
    person.settle()
    name, _, when, how, mark = roll.table.words(1)
    assert (name, when[:5], how, mark) == ("7", "Today", "barn · recognised by Piebald", "seen")
    assert person.workspace.waiting == 0
    person.look("herd-list")
    roll.table.selectRow(1)
    person.click(roll.check)
    person.until(lambda: person.window.desk.place == "identify" and person.workspace.waiting == 1)

    person.window.desk.show_animal(id_of(person.catalogue, "7"))
    page = person.window.desk.current
    person.settle()
    person.look("animal")
    person.click(page.retire)
    person.answer()
    person.settle()
    assert "retired on" in page.title.text()
    assert len(photos_of(person.catalogue, "7")) == 3
    assert "7" not in [each.name for each in person.go("identify").state.candidates]
