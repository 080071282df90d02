from PySide6.QtCore import Qt

from piebald_app.gui.dialogs.enrol import take_seeds
from piebald_app.gui.dialogs.import_preview import ImportDialog
from tests.helpers import tiny_photo


def shown(dialog):
    return [(tile.title, tile.detail) for tile in map(dialog.tiles.tile, range(len(dialog.tiles.ids)))]


def test_the_likeliest_reading_is_chosen_and_the_others_are_one_click_away(no_models, person, tmp_path):
    for number, folder in enumerate(["F01/1/Left", "F01/2/Right", "M02/1/Left"]):
        tiny_photo(tmp_path / "survey" / folder / f"IMG_2024030{number + 1}.jpg", number)
    person.open(tmp_path / "study")
    person.file_menu("Import a folder")
    person.choose(tmp_path / "survey")
    dialog = person.dialog(ImportDialog)
    person.until(dialog.go.isEnabled)
    assert shown(dialog) == [("F01", "2 photos"), ("M02", "1 photo")]
    assert not person.until(lambda: person.workspace.thumbnails.get(dialog.tiles.tile(0).key, 128)).isNull()
    assert not dialog.details.isVisible()
    person.look("import", dialog)
    person.click(next(each for each in dialog.ways if each.text().endswith("1, 2")))
    person.until(dialog.go.isEnabled)
    assert shown(dialog) == [("1", "2 photos"), ("2", "1 photo")]

    person.click(dialog.more)
    levels = dialog.details.levels
    levels[1].setCurrentIndex(levels[1].findData("animal"))
    levels[1].activated.emit(levels[1].currentIndex())
    person.until(dialog.go.isEnabled)
    assert [box.currentData() for box in levels] == ["nothing", "animal", "nothing", "side"]
    assert "Names: F01 (2), M02 (1)\nDates: 2024-03-01 to 2024-03-03" in dialog.details.account.toPlainText()
    dialog.reject()


def test_photos_with_different_keywords_are_not_enrolled_as_one_animal(no_models, person, tmp_path):
    files = [tiny_photo(tmp_path / "roll" / f"{number}.jpg", number) for number in range(2)]
    for file, name, mother in zip(files, ("F01", "M02"), ("F08", "F09"), strict=True):
        keywords = f"<d:TagsList><li>Individual/{name}</li><li>Mother/{mother}</li></d:TagsList>"
        file.with_suffix(".xmp").write_text(f'<a xmlns:d="http://www.digikam.org/ns/1.0/">{keywords}</a>')
    person.open(tmp_path / "study")
    take_seeds(person.window, person.workspace, files)
    dialog = person.dialog(ImportDialog)
    person.until(dialog.go.isEnabled)
    assert "Names: F01 (1), M02 (1)" in dialog.details.account.toPlainText()
    person.click(dialog.more)
    person.qtbot.keyClicks(dialog.details.keyword, "Mother")
    person.qtbot.keyClick(dialog.details.keyword, Qt.Key.Key_Return)
    assert dialog.isVisible()
    person.until(dialog.go.isEnabled)
    assert "Names: F08 (1), F09 (1)" in dialog.details.account.toPlainText()
    dialog.reject()
