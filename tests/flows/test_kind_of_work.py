from PySide6.QtCore import Qt
from PySide6.QtWidgets import QRadioButton

from piebald.catalogue.storage.store import Catalogue
from piebald.workflows import herd, work_kind


def listed(person):
    navigation = person.window.desk.navigation
    items = [navigation.item(row) for row in range(navigation.count())]
    return [each.text() for each in items if not each.isHidden()]


def pick(person, start):
    next(each for each in person.dialog().findChildren(QRadioButton) if each.text().startswith(start)).click()
    person.answer()


def test_the_kind_of_work_chooses_the_screens(no_models, person, tmp_path):
    person.click(person.window.welcome.new)
    person.look("kind-of-work", person.dialog())
    pick(person, "A wildlife")
    person.choose(tmp_path / "study")
    person.settle()
    assert "Groups" in listed(person)
    assert "Herd list" not in listed(person)
    assert listed(person)[-1] == "Fine-tune"
    assert person.window.desk.offered[-3:] == ["accuracy", "threshold", "training"]
    person.press(Qt.Key.Key_3, Qt.KeyboardModifier.ControlModifier)
    assert person.window.desk.place == "groups"
    person.look("sidebar")

    person.menu(person.window.menuBar().actions()[1].menu(), "Kind of work")
    pick(person, "A herd")
    person.settle()
    assert "Herd list" in listed(person)
    assert not {"Groups", "Study", "Sites"} & set(listed(person))
    person.go("groups")
    assert "Groups" in listed(person)

    person.window.close_catalogue()
    person.open(tmp_path / "study")
    assert person.workspace.is_herd


def test_a_catalogue_that_was_never_asked_hides_nothing_in_doubt(tmp_path):
    with Catalogue(tmp_path / "old") as catalogue:
        assert work_kind.guessed(catalogue) == work_kind.BOTH
        herd.add_individual(catalogue, "1")
        for species, kind in (("Bos taurus", work_kind.HERD), ("tiger", work_kind.WILDLIFE)):
            herd.set_details(catalogue, 1, species=species)
            assert work_kind.guessed(catalogue) == kind
