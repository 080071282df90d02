"""From an empty window to results, counting what a person does. Choosing a file counts twice: pick it, and confirm."""

import threading
from pathlib import Path

import pytest

import piebald
from piebald.cameras import settings
from piebald.catalogue import reading, roster
from piebald.workflows import herd, linking, review, rolls, standing, watching, work_kind
from piebald_app.gui.dialogs import import_preview
from piebald_app.gui.dialogs.camera_form import CameraForm
from piebald_app.gui.dialogs.import_preview import ImportDialog
from piebald_app.gui.dialogs.list_import import ListDialog
from piebald_app.gui.widgets.cards import Start
from tests.helpers import cow_photo, id_of, photos_of, write_table


@pytest.fixture
def newcomer(person, monkeypatch, tmp_path):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    person.actions = 0

    def counted(act, actions):
        def do(*arguments):
            person.actions += actions
            act(*arguments)

        return do

    person.click, person.choose = counted(person.click, 1), counted(person.choose, 2)
    return person


def test_cows_in_folders_and_their_list_are_enrolled_in_eight_actions(newcomer, drawn, tmp_path):
    names = sorted(each.name for each in (drawn / "known").iterdir())
    table = write_table(tmp_path / "herd.csv", "Tag Sex", *[(name, "F") for name in names])
    newcomer.click(newcomer.window.welcome.starts.cards[Start.FOLDERS])
    newcomer.choose(drawn / "known")
    newcomer.click(newcomer.dialog(ImportDialog).go)
    newcomer.settle()
    home = newcomer.window.desk.current
    assert home.news.text() == "4 animals are enrolled"
    newcomer.look("home")
    newcomer.click(home.next)
    newcomer.choose(table)
    newcomer.click(newcomer.dialog(ListDialog).go)
    newcomer.settle()
    assert [(each.name, each.sex, bool(each.seeds)) for each in roster.everyone(newcomer.catalogue)] == [
        (name, "female", True) for name in names
    ]
    assert newcomer.actions == 8
    assert newcomer.catalogue.folder == tmp_path / "Piebald" / "My animals"

    newcomer.drop([drawn / "new" / "Hazel.jpg"])
    newcomer.until(lambda: newcomer.workspace.waiting)
    assert newcomer.window.desk.place == "identify"


def test_a_heap_is_grouped_and_counted_in_three_actions(newcomer, tmp_path):
    for number in range(4):
        cow_photo(tmp_path / "heap" / ("Mpala", "Sosian")[number // 2] / f"{number}.jpg", number % 2, number)
    newcomer.click(newcomer.window.welcome.starts.cards[Start.HEAP])
    newcomer.choose(tmp_path / "heap")
    newcomer.settle()
    place = "questions" if linking.next_question(newcomer.catalogue) else "groups"
    assert (newcomer.actions, newcomer.window.desk.place) == (3, place)
    assert newcomer.workspace.kind == work_kind.WILDLIFE
    assert reading.locations(newcomer.catalogue) == ["Mpala", "Sosian"]
    home = newcomer.go("home")
    assert home.standing.step.place == place
    assert home.figures[0].accessibleName().startswith(f"{linking.count(newcomer.catalogue).best} animals in")


def test_a_camera_leads_to_its_form_and_no_catalogue_is_reused(no_models, newcomer, tmp_path):
    piebald.Catalogue(tmp_path / "Piebald" / "My herd").close()
    newcomer.click(newcomer.window.welcome.starts.cards[Start.CAMERA])
    newcomer.dialog(CameraForm).reject()
    assert newcomer.catalogue.folder.name == "My herd 2"


@pytest.mark.parametrize("use", ["", "animal", "camera", "file"])
def test_a_start_that_comes_to_nothing_leaves_no_catalogue(no_models, newcomer, tmp_path, use):
    newcomer.click(newcomer.window.welcome.starts.cards[Start.CAMERA])
    newcomer.dialog(CameraForm).reject()
    newcomer.settle()
    newcomer.workspace.watcher.stop()
    catalogue = newcomer.catalogue
    assert not newcomer.workspace.undoable
    if use == "animal":
        herd.add_individual(catalogue, "Calf")
    elif use == "camera":
        watching.save_camera(catalogue, settings.camera_for(str(tmp_path)))
    elif use == "file":
        (catalogue.folder / "notes.txt").write_text("Mine")
    newcomer.quit()
    newcomer.start()
    assert catalogue.folder.exists() == bool(use)


def test_a_slow_preview_holds_up_no_screen(no_models, person, drawn, tmp_path, monkeypatch):
    person.open(tmp_path / "farm")
    go_on, preview = threading.Event(), import_preview.preview
    monkeypatch.setattr(import_preview, "preview", lambda *given: go_on.wait(30) and preview(*given))
    dialog, read = ImportDialog(person.window, person.workspace, [drawn / "known"], folder_names=True), []
    person.workspace.read(reading.sighting_count, read.append)
    person.qtbot.waitUntil(lambda: read == [0], timeout=20_000)
    go_on.set()
    person.until(lambda: dialog.plan)
    dialog.reject()


def test_the_next_step_follows_the_work(herd_folder):
    with piebald.Catalogue(herd_folder) as catalogue:

        def step():
            found = standing.standing(catalogue, work_kind.HERD, 0.5).step
            return found.news, found.place

        herd.add_individual(catalogue, "Calf")
        assert step() == ("1 animal needs photos", standing.ENROL_MORE)
        rolls.tick(catalogue, id_of(catalogue, "Bella"))
        assert step() == ("3 animals not seen today", "herd")
        found = standing.standing(catalogue, work_kind.HERD, 0.5)
        assert {each.id for each in found.animals[:3]} == found.not_seen
        assert found.statuses[id_of(catalogue, "Bella")] == rolls.SEEN
        first, second, *_ = photos_of(catalogue, "Daisy")
        herd.give_opinion(catalogue, first, agrees=False, note="")
        assert step() == ("1 name is disputed", "audit")
        review.send_back(catalogue, [second])
        assert step() == ("1 photo waits", "identify")
