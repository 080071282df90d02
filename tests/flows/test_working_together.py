import shutil

import piebald
from piebald.catalogue import reading
from piebald.workflows import herd
from piebald_app.gui.upkeep import Upkeep
from tests.helpers import cow_photo


def test_a_conflict_is_settled_in_the_window_and_a_failing_screen_recovers(person, tmp_path, monkeypatch):
    monkeypatch.setattr(Upkeep, "_round", lambda *_: None)  # Nothing here needs a model.
    with piebald.Catalogue(tmp_path / "mine") as mine:
        piebald.enrol(mine, cow_photo(tmp_path / "1.jpg", 0, 0), name="Bella", study=False)
    with piebald.Catalogue(shutil.copytree(mine.folder, tmp_path / "theirs")) as theirs:
        herd.set_details(theirs, 1, sex="female")
    with piebald.Catalogue(mine.folder) as mine:
        herd.set_details(mine, 1, sex="male")
        piebald.merge_catalogue(mine, theirs.folder)
    person.open(mine.folder)
    audit = person.go("audit")
    person.look("conflict")
    errors = []
    person.workspace.runner.failed.disconnect()
    person.workspace.runner.failed.connect(errors.append)
    with monkeypatch.context() as patch:
        patch.setattr(audit, "display", lambda _: 1 / 0)
        audit.refresh()
        person.until(lambda: errors)
    person.click(audit.fix)
    person.settle()
    assert (reading.individual(person.catalogue, 1).sex, audit.doubts) == ("female", [])
