"""Enrolling from a walk and putting passes right, in the real window, with the real models."""

from datetime import datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from piebald.catalogue import passes, reading
from piebald.photos.synthetic import film_walk
from piebald_app.gui.dialogs.enrol import take_seeds
from piebald_app.gui.dialogs.pass_player import open_pass
from piebald_app.gui.dialogs.walk import WalkDialog


@pytest.fixture
def walk(tmp_path):
    """The third follows the second nose to tail, and the first comes again."""
    film_walk(tmp_path / "walk.mp4", [0, 1, 2, 0], datetime(2025, 3, 31, 6, 0, 10))
    return tmp_path / "walk.mp4"


def test_a_herd_is_enrolled_from_one_walk_and_a_pass_is_split_and_joined(person, walk, tmp_path):
    person.open(tmp_path / "farm")
    take_seeds(person.window, person.workspace, [walk])
    dialog = person.dialog(WalkDialog)
    person.until(lambda: dialog.cards)
    assert [len(each.walker.passes) for each in dialog.cards] == [2, 1, 1]
    QGuiApplication.clipboard().setText("007\n102\n")
    person.qtbot.keyClick(dialog.cards[0].tag, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert "2 tags were pasted for 3 animals" in dialog.note.text()
    person.qtbot.keyClicks(dialog.cards[2].tag, "102")
    person.click(dialog.go)
    person.until(lambda: "in view at the same time" in dialog.note.text())
    person.qtbot.keyClicks(dialog.cards[2].tag, "\b3")
    person.look("walk", dialog)
    person.click(dialog.go)
    person.until(lambda: len(reading.names(person.catalogue)) == 3)
    person.until(lambda: not any(job.title == "Enrolling" for job in person.workspace.runner.jobs))
    seeds = reading.seeds(person.catalogue)
    assert len({each.encounter_id for each in seeds if each.name == "007"}) == 2
    assert {each.side for each in seeds} - {""} == {"right"}

    own = passes.pass_of(person.catalogue, next(each.id for each in seeds if each.name == "103"))
    player = open_pass(person.window, person.workspace, own.sighting_ids[0])
    person.until(lambda: player.film)
    player.go_to(own.parts[-1].at_ms)
    assert "103" in [text for _, text, is_own in player.stage.boxes if is_own]
    person.look("pass", player)
    person.click(player.split)
    person.until(lambda: person.workspace.waiting == 1 and len(player.near) == 4)
    other = next(n for n, each in enumerate(player.near) if each.title.startswith("Other"))
    assert player.others.selected_ids() == [player.others.ids[other]]
    person.click_tile(player.others, other)
    person.click(player.join)
    person.until(lambda: person.workspace.waiting == 0)
    assert passes.pass_of(person.catalogue, own.sighting_ids[0]).way == own.way
    player.reject()
