from PySide6.QtCore import Qt

from piebald_app.gui.dialogs.enrol import take_seeds
from piebald_app.gui.dialogs.import_preview import ImportDialog
from tests.helpers import tiny_photo


def test_a_person_says_what_an_unclear_folder_level_means(person, tmp_path):
    for number, folder in enumerate(["F01/1/Left", "F01/2/Right", "M02/1/Left"]):
        tiny_photo(tmp_path / "survey" / folder / f"IMG_2024030{number + 1}.jpg", number)
    person.open(tmp_path / "study")
    person.drop([tmp_path / "survey"])
    dialog = person.dialog(ImportDialog)
    person.until(dialog.go.isEnabled)
    assert "3 photos without a name will wait" in dialog.summary.text()
    person.look("import-unclear", dialog)
    dialog.levels[1].setCurrentIndex(dialog.levels[1].findData("animal"))
    dialog.levels[1].activated.emit(dialog.levels[1].currentIndex())
    person.until(dialog.go.isEnabled)
    assert [box.currentData() for box in dialog.levels] == ["nothing", "animal", "nothing", "side"]
    assert "Names: F01 (2), M02 (1)\nDates: 2024-03-01 to 2024-03-03" in dialog.account.toPlainText()
    dialog.reject()


def test_photos_with_different_keywords_are_not_enrolled_as_one_animal(person, tmp_path):
    files = [tiny_photo(tmp_path / "roll" / f"{number}.jpg", number) for number in range(2)]
    for file, name, mother in zip(files, ("F01", "M02"), ("F08", "F09"), strict=True):
        keywords = f"<d:TagsList><li>Individual/{name}</li><li>Mother/{mother}</li></d:TagsList>"
        file.with_suffix(".xmp").write_text(f'<a xmlns:d="http://www.digikam.org/ns/1.0/">{keywords}</a>')
    person.open(tmp_path / "study")
    take_seeds(person.window, person.workspace, files)
    dialog = person.dialog(ImportDialog)
    person.until(dialog.go.isEnabled)
    assert "Names: F01 (1), M02 (1)" in dialog.account.toPlainText()
    person.qtbot.keyClicks(dialog.keyword, "Mother")
    person.qtbot.keyClick(dialog.keyword, Qt.Key.Key_Return)
    assert dialog.isVisible()
    person.until(dialog.go.isEnabled)
    assert "Names: F08 (1), F09 (1)" in dialog.account.toPlainText()
    dialog.reject()
