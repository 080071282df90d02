"""Reviewing eight animals while a long job runs. The suggestions are written by the test, so no model is needed."""

import threading
from datetime import datetime
from types import SimpleNamespace

import pytest
from PIL import Image, ImageEnhance, ImageStat
from PySide6.QtCore import QDateTime, Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDateTimeEdit, QListView, QSlider

import piebald
from piebald.catalogue import history, reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import pictures
from piebald.catalogue.records import Candidate, Suggestion
from piebald.photos.entry import Entry, load
from piebald.photos.synthetic import draw_cow
from piebald.workflows import annotating, herd, review
from piebald_app.gui import upkeep
from piebald_app.gui.dialogs.accept_all import AcceptAllDialog
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.dialogs.empty_frames import EmptyFramesDialog
from piebald_app.gui.dialogs.manual import ManualDialog
from piebald_app.gui.dialogs.naming import NewAnimalDialog, WhoDialog
from piebald_app.gui.jobs import Lane
from piebald_app.gui.widgets.tiles import Tile, TileView
from tests.helpers import id_of, tiny_photo
from tests.workflows.test_groups import propose

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
NAMES = ("Ada", "Bo", "Cleo", "Dot", "Edda", "Fay", "Gus", "Hazel")
VERDICTS = ("known", "unsure", "new", "empty", "empty", "empty")
KNOWN, UNSURE, NEW, *EMPTY = range(9, 15)
ASK_FOR_UPKEEP = upkeep.Upkeep.ask


def suggest(catalogue, sighting_id, verdict, names=NAMES):
    first = {"known": 0.95, "unsure": 0.6}.get(verdict, 0.06)
    ids = [id_of(catalogue, name) for name in names]
    candidates = tuple(Candidate(each, "", first / (1 + 30 * rank), each) for rank, each in enumerate(ids))
    made = Suggestion(candidates, "test", 0.9 if verdict == "new" else 0.02, verdict)
    suggestions.save(catalogue, {reading.sighting(catalogue, sighting_id): made}, catalogue.revision)


class Reviewer:
    def __init__(self, person):
        self.person, self.job_may_end = person, threading.Event()
        person.workspace.work("Identifying", lambda _job: self.job_may_end.wait(120))
        self.screen = person.window.desk.go("identify")
        self.wait()

    def wait(self):
        jobs = self.person.workspace.runner.jobs
        self.person.until(lambda: all(job.lane == Lane.LONG for job in jobs))

    def press(self, *keys):
        for key in keys:
            self.person.press(*(key if isinstance(key, tuple) else (key,)))
            self.wait()

    def name_of(self, sighting_id):
        return reading.sighting(self.person.catalogue, sighting_id).name


@pytest.fixture
def reviewer(no_models, person, tmp_path):
    with piebald.Catalogue(tmp_path / "study") as catalogue:
        with history.decide(catalogue, "enrol", "Enrolled") as decision:
            for number in range(len(NAMES) + len(VERDICTS)):
                path = tiny_photo(tmp_path / f"IMG_{number + 1}.png", number)
                (loaded,) = load(Entry(path, str(path), side="left" * (number < len(NAMES))))
                pictures.save_crop(catalogue, loaded.crop)
                animal = number < len(NAMES) and editing.individual_for(decision, NAMES[number])
                named = editing.confirmed_as(decision, animal, seed=True) if animal else {}
                editing.add_sighting(decision, loaded, path, decision.insert("encounter", label=""), **named)
        for sighting_id, verdict in enumerate(VERDICTS, KNOWN):
            suggest(catalogue, sighting_id, verdict)
    person.open(tmp_path / "study")
    reviewer = Reviewer(person)
    yield reviewer
    reviewer.job_may_end.set()


def test_what_is_shown_holds_still_until_the_person_asks(person, reviewer):
    screen = reviewer.screen
    suggest(person.catalogue, KNOWN, "known", NAMES[::-1])
    person.workspace.changed.emit()
    reviewer.wait()
    assert screen.headline.text().startswith("Probably Ada")
    assert screen.news.isVisible()
    person.look("newer-suggestion")
    reviewer.press(Key.Key_1, Key.Key_Return)
    assert reviewer.name_of(KNOWN) == "Ada"

    reviewer.press((Key.Key_Z, CONTROL))
    assert screen.headline.text().startswith("Probably Hazel")
    suggest(person.catalogue, KNOWN, "known")
    person.workspace.automatic_threshold = 0.99
    person.workspace.threshold_changed.emit()
    person.workspace.changed.emit()
    reviewer.wait()
    assert screen.accept.text() == "It is Hazel (Enter)"
    reviewer.press(Key.Key_F5)
    assert screen.accept.text() == "It is Ada"


def test_a_vouched_answer_leads_to_its_voucher_and_an_unopposed_one_claims_nothing(person, reviewer):
    screen, catalogue = reviewer.screen, person.catalogue
    vouched = Candidate(1, "", 0.95, 1, through="IMG_10.png", through_id=UNSURE)
    made = {KNOWN: Suggestion((vouched,), "test", 0.02, "known"), UNSURE: Suggestion((), "test", 1.0, "new")}
    suggestions.save(catalogue, {reading.sighting(catalogue, i): each for i, each in made.items()}, catalogue.revision)
    screen.state.release()
    person.workspace.changed.emit()
    reviewer.wait()
    assert screen.through.text() == "Through IMG_10.png"
    person.click(screen.through)
    compare = person.dialog(CompareDialog)
    person.until(lambda: not compare.dispute.isVisible())
    compare.close()
    reviewer.press(Key.Key_S)
    assert screen.headline.text() == "No named animal to compare it with" and not screen.through.isVisible()


def test_the_choice_under_the_pointer_can_be_read(person, reviewer):
    box = reviewer.screen.panel.kind
    person.click(reviewer.screen.panel.closer)
    box.showPopup()
    view = box.view()
    chosen = view.viewport().grab(view.visualRect(view.currentIndex())).toImage()
    box.hidePopup()
    assert chosen.pixelColor(chosen.width() - 4, chosen.height() // 2).lightness() < 160, "its text is white"


def test_every_candidate_can_be_ruled_out_in_turn(reviewer):
    for name in NAMES:
        assert reviewer.screen.state.candidate.name == name
        reviewer.press(Key.Key_X)
    assert not reviewer.screen.accept.isEnabled()
    reviewer.press((Key.Key_Z, CONTROL))
    assert reviewer.screen.state.candidate.name == "Hazel"


def test_enter_follows_the_verdict(person, reviewer):
    screen = reviewer.screen

    def highlighted():
        return [each for each in (screen.accept, screen.new, screen.unusable) if each.property("role") == "primary"]

    assert highlighted() == [screen.accept]
    reviewer.press(Key.Key_S, Key.Key_Return)
    assert (highlighted(), screen.state.sighting.id, reviewer.name_of(UNSURE)) == ([], UNSURE, None)
    reviewer.press(Key.Key_2)
    assert highlighted() == []
    reviewer.press(Key.Key_Return)
    assert reviewer.name_of(UNSURE) == "Bo"

    assert highlighted() == [screen.new]
    reviewer.press(Key.Key_Return)
    naming = person.dialog(NewAnimalDialog)
    assert [each.name for each in naming.listed] == list(NAMES[:5])
    assert naming.panel.other.name == "Ada"
    naming.field.setText("hazel")
    assert not naming.go.isEnabled()
    assert naming.otherwise.text() == "It is Hazel after all"
    naming.field.clear()
    person.answer("Ivy")
    reviewer.wait()
    assert reviewer.name_of(NEW) == "Ivy"
    assert highlighted() == [screen.unusable]


def test_a_typo_in_the_search_makes_no_animal(person, reviewer):
    reviewer.press(Key.Key_O)
    who = person.dialog(WhoDialog)
    person.qtbot.keyClicks(who.field, "Hazle")
    person.qtbot.keyClick(who.field, Key.Key_Return)
    assert who.isVisible()
    assert [each.name for each in who.listed] == ["Hazel"]
    person.click_tile(who.list, 0)
    reviewer.wait()
    assert who.panel.other.name == "Hazel"
    person.answer()
    reviewer.wait()
    assert (reviewer.name_of(KNOWN), reading.names(person.catalogue)) == ("Hazel", list(NAMES))


def test_a_group_is_named_beside_the_known_animals_and_a_typo_makes_none(person, reviewer):
    screen = person.window.desk.go("groups")
    reviewer.wait()
    assert screen.begin.isVisible() and screen.begin.text() == "Group the 6 waiting photos"
    propose(person.catalogue, [KNOWN, UNSURE], [NEW])
    person.workspace.changed.emit()
    person.click(screen.name)
    who = person.dialog(WhoDialog)
    assert person.until(lambda: who.chosen).name == "Ada"
    person.qtbot.keyClicks(who.field, "Adda")
    assert not who.go.isEnabled()
    who.field.clear()
    person.answer("ada")
    reviewer.wait()
    assert reviewer.name_of(KNOWN) == reviewer.name_of(UNSURE) == "Ada"

    person.click(screen.name)
    naming = person.dialog(NewAnimalDialog)
    assert [each.name for each in person.until(lambda: naming.listed)] == list(NAMES[:5])
    person.answer("Ivy")
    reviewer.wait()
    assert reviewer.name_of(NEW) == "Ivy"


def test_the_status_bar_and_the_key_undo_the_same_step(person, reviewer):
    reviewer.press(Key.Key_Return)
    person.workspace.decide(herd.rename, 2, "Bob")
    reviewer.wait()
    offered = person.window.status.undo.accessibleName().removeprefix("Undo: ")
    reviewer.press((Key.Key_Z, CONTROL))
    assert person.window.status.message.text() == f"Undid: {offered}"
    assert reviewer.name_of(KNOWN) == "Ada"
    person.click(person.window.status.undo)
    reviewer.wait()
    assert reviewer.name_of(KNOWN) is None


def test_no_older_step_is_offered_while_a_decision_is_being_written(person, reviewer):
    undo, may_write = person.window.status.undo, threading.Event()
    person.workspace.decide(lambda _catalogue: may_write.wait(20))
    person.press(Key.Key_Return)
    person.until(lambda: undo.accessibleName() == "Undo: your last step")
    may_write.set()
    person.until(lambda: undo.accessibleName() == "Undo: Confirmed 1 photo as Ada")


def test_a_side_and_a_date_are_set_by_key_and_the_history_names_the_photo(person, reviewer):
    assert reviewer.screen.side.text() == reviewer.screen.aside.text() == "Left side? (T)"
    for key, side in ((Key.Key_T, "left"), (Key.Key_R, "right")):
        reviewer.press(key)
        assert reading.sighting(person.catalogue, KNOWN).side == side
    reviewer.press(Key.Key_D)
    person.dialog().findChild(QDateTimeEdit).setDateTime(QDateTime(2025, 3, 4, 5, 6, 0))
    person.answer()
    reviewer.wait()
    assert reading.sighting(person.catalogue, KNOWN).photo.taken_at == datetime(2025, 3, 4, 5, 6)
    assert reviewer.screen.panel.view.captions[0].startswith("4 Mar 2025 05:06")
    reviewer.press(Key.Key_X, Key.Key_S, Key.Key_U)
    lines = person.window.desk.go("history")
    reviewer.wait()
    assert [row[3] for row in lines.table.rows[:5]] == ["IMG_10.png", *["IMG_9.png"] * 4]
    lines.search.setText("img_10")
    reviewer.wait()
    assert [each.action for each in lines.lines] == ["unusable", "enrol"]


def test_an_animal_just_confirmed_in_an_undated_photo_is_not_missing(person, reviewer):
    person.workspace.decide(annotating.set_date, [UNSURE], datetime.now())
    suggest(person.catalogue, UNSURE, "known", NAMES[1:])
    reviewer.press(Key.Key_Return, Key.Key_F5)
    rolls = herd.roll_call(person.catalogue, 0.5)
    assert [each.animal.name for each in rolls if each.seen_within(3)] == ["Ada", "Bo"]
    reviewer.press(Key.Key_X)
    assert [each.animal.name for each in herd.roll_call(person.catalogue, 0.5) if each.seen_within(3)] == ["Ada"]


def test_empty_frames_are_cleared_at_once_but_for_those_clicked(person, reviewer):
    reviewer.press(Key.Key_E)
    frames = person.dialog(EmptyFramesDialog)
    assert frames.tiles.ids == EMPTY
    person.click_tile(frames.tiles, 1)
    person.click(frames.go)
    reviewer.wait()
    assert [each.id for each in reading.with_status(person.catalogue, "unusable")] == [EMPTY[0], EMPTY[2]]
    assert reviewer.screen.state.sighting.id == KNOWN
    reviewer.press((Key.Key_Z, CONTROL))
    assert len(review.queue(person.catalogue)) == len(VERDICTS)


def test_decisions_leave_learning_to_finish_and_a_new_animal_interrupts_it_once(person, reviewer, monkeypatch):
    begun, may_end = [], threading.Event()

    def learn(_catalogue, progress):
        begun.append(progress)
        while not may_end.wait(0.01):
            progress.check()
        return SimpleNamespace(replay=None, threshold=0.5)

    monkeypatch.setattr(upkeep, "study_seeds", learn)
    monkeypatch.setattr(
        upkeep, "engine_for", lambda *_arguments: SimpleNamespace(device_name="CPU", reindex=lambda _job: None)
    )
    monkeypatch.setattr(upkeep, "refresh_queue", lambda *_arguments, **_options: 0)
    monkeypatch.setattr(upkeep.advice, "seed_health", lambda *_arguments: ())
    monkeypatch.setattr(upkeep.Upkeep, "ask", ASK_FOR_UPKEEP)
    reviewer.job_may_end.set()
    person.until(lambda: begun)
    for key, learnings in ((Key.Key_Return, 1), (Key.Key_N, 2), (Key.Key_N, 2)):
        reviewer.press(key)
        if key == Key.Key_N:
            person.answer()
        person.until(lambda learnings=learnings: len(begun) >= learnings)
        person.qtbot.wait(600)
        assert len(begun) == learnings
        begun[-1].check()
    may_end.set()
    person.settle()
    assert len(begun) == 3


def test_the_photos_have_the_screen_until_more_is_asked_for(person, reviewer):
    screen = reviewer.screen

    def controls():
        kinds = QAbstractButton, QComboBox, QSlider, QListView
        return [each for kind in kinds for each in screen.findChildren(kind) if each.isVisible()]

    assert len(controls()) == 10
    assert screen.panel.view.width() >= 1100 and screen.panel.view.height() >= 470
    reviewer.press(Key.Key_S)
    assert screen.headline.text().count("%") <= 1
    person.click(screen.panel.closer)
    assert {screen.panel.kind, screen.slider.slider} <= set(controls())
    person.look("closer")


def test_one_of_the_sure_ones_is_left_out(person, reviewer):
    suggest(person.catalogue, UNSURE, "known", NAMES[1:])
    reviewer.press(Key.Key_A)
    preview = person.dialog(AcceptAllDialog)
    tile = preview.tiles.tile(preview.tiles.ids.index(UNSURE))
    assert [tile.key, tile.beside] == [reading.sighting(person.catalogue, each).crop_key for each in (UNSURE, 2)]
    person.click_tile(preview.tiles, preview.tiles.ids.index(KNOWN))
    for least in (99, 90):
        preview.least.setValue(least)
    person.click(preview.go)
    reviewer.wait()
    assert (reviewer.name_of(KNOWN), reviewer.name_of(UNSURE)) == (None, "Bo")


def test_doubt_is_sorted_first_marked_and_remembered_in_review(person, reviewer):
    reviewer.press(Key.Key_Return)
    person.workspace.decide(herd.give_opinion, KNOWN, agrees=False, note="The ear is torn")
    reviewer.wait()
    photos = person.window.desk.go("photos")
    photos.order.setCurrentText("Most doubtful first")
    reviewer.wait()
    assert photos.tiles.ids == [KNOWN, *EMPTY, UNSURE, NEW, *range(1, 9)]
    photos.status.setCurrentText("Disputed")
    reviewer.wait()
    assert photos.tiles.ids == [KNOWN]
    tile = person.until(lambda: photos.tiles.tile(0))
    assert tile.mark and "Disputed" in tile.detail
    photos.tiles.activated.emit(photos.tiles.model().index(0))
    person.dialog(CompareDialog).reject()

    person.workspace.decide(review.send_back, [KNOWN])
    reviewer.wait()
    person.window.desk.go("identify")
    reviewer.wait()
    person.click_tile(reviewer.screen.queue, 0)
    assert person.until(reviewer.screen.panel.warnings.text) == "Tester disputed that this is Ada: The ear is torn"


def test_a_message_stays_with_its_screen_and_moves_nothing(person, reviewer):
    window, may_go_on = person.window, threading.Event()

    def places():
        person.qtbot.wait(20)
        return [
            each.mapTo(window, each.rect().bottomRight()) for each in (window.desk.navigation, reviewer.screen.skip)
        ]

    before = places()
    person.workspace.runner.run(Lane.ERRAND, lambda job: may_go_on.wait(20) and job.notice("Skipped a.jpg. " * 40))
    window.desk.go("photos")
    may_go_on.set()
    reviewer.wait()
    assert not window.banner.isVisible()
    assert window.desk.navigation.doors["Identify"].has_warning
    window.desk.go("identify")
    assert window.banner.isVisible() and "Skipped" in window.banner.text.text()
    assert places() == before
    window.banner.dismiss()
    window.desk.go("photos")
    assert not window.desk.navigation.doors["Identify"].has_warning


def test_another_screen_calls_up_a_photo_from_far_down_the_queue(person, reviewer):
    reviewer.screen._listed = 2
    person.window.desk.go("photos").wants_sighting.emit(EMPTY[-1])
    reviewer.wait()
    assert person.window.desk.current.state.sighting.id == EMPTY[-1]


def test_enter_presses_a_button_only_when_tab_has_led_there(person, reviewer):
    screen = reviewer.screen
    for _ in range(20):
        if not screen.skip.hasFocus():
            reviewer.press(Key.Key_Tab)
    reviewer.press(Key.Key_Return, Key.Key_Space)
    assert (screen.state.sighting.id, reviewer.name_of(KNOWN)) == (NEW, None)
    person.click_tile(screen.queue, 0)
    person.click(screen.panel.closer)
    person.window.resize(1000, 700)
    person.until(screen.queue.isHidden)
    for place in ("photos", "identify"):
        person.window.desk.go(place)
        reviewer.wait()
    reviewer.press(Key.Key_Return)
    assert reviewer.name_of(KNOWN) == "Ada"


def test_a_grid_fills_its_width(person, reviewer):
    tiles = person.window.desk.go("photos").tiles
    for width in (1366, 1250, 1111):
        person.window.resize(width, 700)
        reviewer.wait()
        person.qtbot.wait(30)
        right = max(tiles.visualRect(tiles.model().index(row)).right() for row in range(len(tiles.ids)))
        assert 0 < tiles.viewport().width() - right < 24


def test_a_night_photo_is_lifted_in_the_lists_too(person, reviewer, tmp_path):
    ImageEnhance.Brightness(draw_cow(1, 1)).enhance(0.12).save(path := tmp_path / "night.png")
    (loaded,) = load(Entry(path, str(path)))
    pictures.save_crop(person.catalogue, loaded.crop)
    tile = person.until(lambda: person.workspace.thumbnails.get(loaded.crop.key, 128))
    middle = tile.scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation).pixelColor(0, 0)
    assert middle.lightness() > 2 * ImageStat.Stat(Image.open(path).convert("L")).mean[0]


def test_a_busy_screen_invites_nobody(person, reviewer):
    reviewer.press(*[Key.Key_U] * len(VERDICTS))
    assert reviewer.screen.busy.isVisible()
    person.look("busy")
    reviewer.job_may_end.set()
    person.settle()
    assert reviewer.screen.busy is None


def test_a_large_selection_survives_a_change_of_the_list(person, reviewer):
    view = TileView(person.workspace)
    view.set_tiles(range(3000), lambda _row: Tile(None, ""))
    view.select(wanted := [each for each in range(3000) if each % 3])
    view.set_tiles(range(-5, 2999), lambda _row: Tile(None, ""))
    assert view.selected_ids() == wanted[:-1]


def test_the_window_shrinks_and_remembers_its_size(person, reviewer):
    person.window.resize(1040, 640)
    person.until(lambda: not reviewer.screen.queue.isVisible())
    person.until(lambda: person.window.desk.scroll_area.horizontalScrollBar().maximum() == 0)
    reviewer.press(Key.Key_Down)
    assert reviewer.screen.state.sighting.id == UNSURE
    desk = person.window.desk
    for size in ((920, 460), (1200, 600)):
        person.window.resize(*size)
        last = desk.navigation.item(desk.navigation.count() - 1)
        person.until(lambda last=last: desk.navigation.rect().contains(desk.navigation.visualItemRect(last)))
        person.until(lambda: desk.scroll_area.horizontalScrollBar().maximum() == 0)
    person.window.resize(760, 500)
    reviewer.job_may_end.set()
    person.quit()
    person.window = type(person.window)()
    person.window.show()
    assert (person.window.width(), person.window.height()) == (760, 500)


def test_help_opens_the_manual_and_lists_every_key_of_the_review(person, reviewer):
    reviewer.press(Key.Key_F1)
    manual = person.dialog(ManualDialog)
    assert manual.contents.count() > 5
    person.look("manual", manual)
    manual.close()
    person.menu(person.window.menuBar().actions()[2].menu(), "Keys")
    manual = person.dialog(ManualDialog)
    person.look("keys", manual)
    listed = manual.view.toPlainText().replace(",", " ").split()
    assert set(reviewer.screen.keys) - set(listed) <= {"2", "3", "4", "Return"}


def test_a_cancelled_job_says_how_to_go_on(person, reviewer, monkeypatch, tmp_path):
    def identify_each(*_arguments, progress, **_options):
        progress.cancel()
        progress.check()

    said = []
    monkeypatch.setattr("piebald_app.gui.workspace.identify_each", identify_each)
    person.workspace.said.connect(said.append)
    person.workspace.identify([tmp_path])
    reviewer.job_may_end.set()
    assert "add the same photos again" in person.until(lambda: said)[-1]
