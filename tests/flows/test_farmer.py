from datetime import datetime, timedelta

from PIL import Image, ImageFilter

from piebald.catalogue import reading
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

    roll = person.go("herd")
    (tmp_path / "barn").mkdir()
    person.click(roll.watch)
    person.choose(tmp_path / "barn")
    person.settle()
    cow_photo(tmp_path / "barn" / "cam.jpg", 1, 60)
    person.until(lambda: roll.summary.text().startswith("1 of 3 seen today · 2 not seen for 3 days"))
    assert ("7", "7 days ago", "Probably seen today", "3", "") in roll.table.rows
    person.look("herd-list")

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
