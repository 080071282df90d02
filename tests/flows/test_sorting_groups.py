import threading

from PySide6.QtCore import QPointF, Qt

from piebald.catalogue import reading
from piebald.workflows import auditing, review
from piebald_app.gui.upkeep import Upkeep
from tests.helpers import group_sizes
from tests.linking.rows import measured
from tests.workflows.test_groups import bring, propose, shot


def test_sorting_is_undone_step_by_step_and_outlasts_closing(person, empty, tmp_path, monkeypatch):
    monkeypatch.setattr(Upkeep, "_round", lambda *_: None)  # Nothing here needs a model.
    bring(empty, [shot(tmp_path / "card" / f"{n:02}.jpg", n, 600 * n) for n in range(1, 17)])
    propose(empty, [1, 2, 3], *([n, n + 1] for n in range(4, 16, 2)), [16])
    measured(empty, "AABAACCDDEEFFGGH")
    empty.close()
    person.open(empty.folder)
    screen = person.go("groups")
    assert screen.weakest.text().startswith("The chance that 1 photo belongs here is ")
    person.click(screen.select_loose)
    person.click(screen.split)
    person.settle()
    assert group_sizes(person.catalogue) == [2] * 7 + [1, 1]
    person.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    person.settle()
    assert (screen.photos.ids, len(screen.list.ids)) == ([1, 2, 3], 8)
    person.click(screen.join)
    person.settle()
    assert screen.photos.ids == [1, 2, 3, 4, 5]
    person.click_tile(screen.list, 1)
    person.settle()
    first = screen.list.visualRect(screen.list.model().index(0)).center()
    person.drop_data(screen.list.dragged(), screen.list.viewport(), QPointF(first))
    person.settle()

    person.quit()
    person.start()
    person.open(empty.folder)
    screen = person.go("groups")
    assert screen.photos.ids == list(range(1, 8))
    person.click(screen.name_all)
    person.answer("T-1")
    person.settle()
    assert (reading.names(person.catalogue), screen.photos.ids) == ([f"T-{n}" for n in range(1, 6)], [16])


def test_a_running_audit_holds_up_nothing_and_stops_when_asked(person, empty, tmp_path, monkeypatch):
    def endless(_catalogue, progress, on_change):
        while not threading.Event().wait(0.01):
            progress.check()

    monkeypatch.setattr(Upkeep, "_round", lambda *_: None)
    monkeypatch.setattr(auditing, "audit", endless)
    empty.close()
    person.open(empty.folder)
    audit = person.go("audit")
    person.click(audit.run)
    person.workspace.work("Importing", lambda _job: bring(person.catalogue, shot(tmp_path / "1.jpg", 1, 0)))
    person.until(lambda: reading.sighting_count(person.catalogue))
    person.workspace.decide(review.confirm, [1], "Bella")
    person.until(lambda: reading.names(person.catalogue))
    assert audit.run.text() == "Stop checking"
    person.click(audit.run)
    person.settle()
    assert audit.run.text() == "Check every seed"
