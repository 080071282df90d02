from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication

import piebald
from piebald.catalogue import findings, links, reading
from piebald.reports.study.firmness import FirmnessView
from piebald.workflows import auditing, linking
from piebald_app.gui.dialogs.compare import CompareDialog
from piebald_app.gui.widgets.prompts import Form
from tests.linking.rows import heap
from tests.linking.test_questions import HARD, TRUTH, many_even_pairs, parts, say, true_parts

KEYS = {True: Qt.Key.Key_S, False: Qt.Key.Key_D, None: Qt.Key.Key_C}


def is_same(one, other):
    return TRUTH[one.id - 1] == TRUTH[other.id - 1]


def test_from_grouping_to_a_firm_count(person, empty, tmp_path, no_models):
    heap(empty, tmp_path / "card", TRUTH, HARD).close()
    person.open(empty.folder)
    groups = person.go("groups")
    person.click(groups.begin)
    person.until(lambda: not groups.isVisible())
    screen = person.go("questions")
    first, wide = screen.shown, screen.outlook.count
    assert screen.tally.text().startswith("About ")
    person.look("questions")
    person.press(KEYS[False])
    assert screen.shown.question != first.question, "the next pair does not wait for the answer to be written"
    person.settle()
    person.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    person.settle()
    assert screen.shown.question == first.question
    while screen.shown:
        person.press(KEYS[is_same(screen.shown.first, screen.shown.second)])
        if not screen.shown:
            person.settle()
    assert parts(person.catalogue) == true_parts(TRUTH)
    assert screen.name.isVisible() and screen.outlook.count.high - screen.outlook.count.low < wide.high - wide.low

    person.click(screen.name)
    person.click(groups.name_all)
    person.dialog(Form).fields["Fewest encounters in a group"].setValue(1)
    person.answer("Z1")
    person.settle()
    assert groups.ask.isVisible() and not groups.begin.isVisible()
    screen = person.go("questions")
    ruled_out = {TRUTH[each - 1] for each in range(1, 13) if not linking.chance(person.catalogue, 13, each)}
    other = next(each for each in range(1, 13) if TRUTH[each - 1] not in ruled_out)
    screen.ask([(13, other)])
    person.settle()
    assert (screen.shown.first.id, screen.shown.second.id) == (13, other)
    kept = screen.shown.second.name
    person.press(KEYS[True])
    person.dialog(Form).fields["Name"].setCurrentText(kept)
    person.answer()
    person.settle()
    assert reading.sighting(person.catalogue, 13).name == kept


def test_answers_make_others_sure_and_one_click_joins_those(person, empty, tmp_path, no_models):
    truth = many_even_pairs(empty, tmp_path / "card")
    empty.close()
    person.open(empty.folder)
    screen = person.go("questions")
    assert not screen.join.isEnabled()
    for _ in range(6):
        person.press(KEYS[True])
        person.settle()
    assert "Join the sure" in screen.advice.text()
    person.look("join")
    left = len(parts(person.catalogue)) - screen.outlook.sure
    person.click(screen.join)
    person.settle()
    assert len(parts(person.catalogue)) == left and not screen.join.isEnabled()
    assert all(len({truth[each - 1] for each in part}) == 1 for part in parts(person.catalogue))


def test_a_contradiction_shows_its_loop(person, empty, tmp_path, no_models):
    linking.link(heap(empty, tmp_path / "card", TRUTH, HARD))
    for first, second, same in ((11, 12, True), (12, 13, True), (11, 13, False)):
        say(empty, first, second, same)
    empty.close()
    person.open(empty.folder)
    screen = person.go("questions")
    assert screen.loop.isVisible() and len(screen.loop.ids) == 3 and "cannot all be right" in screen.advice.text()
    person.look("loop")
    person.press(KEYS[False])
    person.settle()
    assert not screen.loop.isVisible()


def test_a_blind_review_shows_no_name_and_ends_in_disputes(person, empty, tmp_path, no_models):
    heap(empty, tmp_path / "card", TRUTH, HARD, "identity", TRUTH).close()
    person.open(empty.folder)
    screen = person.go("blind")
    person.click(screen.start)
    assert screen.judge.panel.view.captions == ("", "")
    person.look("blind")
    person.press(KEYS[not is_same(*screen.pairs[0])])
    while screen.pairs:
        person.press(KEYS[is_same(*screen.pairs[0])])
        if not screen.pairs:
            person.settle()
    assert len(links.blind_answers(person.catalogue)) == 10
    assert "agreed on 90% of 10 pairs" in screen.result.text() and screen.disputes.isVisible()
    assert len(auditing.disputes(person.catalogue)) == 1
    assert not isinstance(QApplication.focusWidget(), QAbstractButton), "Space would press it"
    piebald.export(person.catalogue, "study", tmp_path / "study.html")
    method = (tmp_path / "study.html").read_text(encoding="utf-8")
    assert "In a blind review by Tester" in method
    assert not any(each in method for each in ("No second opinion", "An occasion was", "Distances between"))

    person.click(screen.reviewer)
    person.answer("Colleague")
    person.settle()
    assert screen.reviewer.text() == "Reviewer: Colleague" and "agreed on" not in screen.result.text()


def test_undo_brings_back_the_very_pair_though_another_is_worth_more(person, empty, tmp_path, no_models):
    linking.link(heap(empty, tmp_path / "card", TRUTH, HARD))
    empty.close()
    person.open(empty.folder)
    screen = person.go("questions")
    screen.ask([(1, 4), (3, 9)])
    person.settle()
    for _ in range(2):
        person.click(screen.judge.buttons[True])
        person.settle()
    assert not screen.judge.buttons[True].hasFocus(), "no answer is marked for the next pair"
    for pair in ((3, 9), (1, 4)):
        person.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
        person.settle()
        assert (screen.shown.first.id, screen.shown.second.id) == pair


def test_the_history_shows_the_two_photos_of_an_answer(person, empty, tmp_path, no_models):
    linking.link(heap(empty, tmp_path / "card", TRUTH, HARD))
    say(empty, 7, 8, False)
    say(empty, 7, 8, True)
    empty.close()
    person.open(empty.folder)
    screen = person.go("history")
    for place in range(2):
        screen.table.selectRow(place)
        person.settle()
        assert screen.photos.ids == [7, 8]
        assert screen.table.model().index(place, 4).data().endswith("% likely the same")
    person.click(screen.evidence)
    person.dialog(CompareDialog).close()


def test_a_checked_catalogue_without_dates_says_where_it_stands(person, empty, tmp_path, no_models):
    heap(empty, tmp_path / "card", TRUTH, None, "identity", TRUTH).close()
    person.open(empty.folder)
    study = person.go("study")
    assert isinstance(study.view, FirmnessView) and " 0 " not in study.summary.text()
    audit = person.go("audit")
    assert not audit.second.isVisible()
    findings.save(person.catalogue, [], len(TRUTH), len(TRUTH))
    audit.refresh()
    person.settle()
    assert audit.second.isVisible()
