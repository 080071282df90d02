"""Groups, questions and the count, on photos that are measured by decree."""

import random
import shutil

import pytest

import piebald
from piebald.catalogue import conflicts, groups, history, links, reading
from piebald.exchange.formats import archive
from piebald.matching.linking.rows import Row
from piebald.photos.box import Box
from piebald.reports.link_words import method_sentences
from piebald.study import plausible
from piebald.study.agreement import Agreement
from piebald.workflows import annotating, auditing, blind_review, grouping, herd, linking, review, sorting
from piebald.workflows.linking import Question
from tests.helpers import contents, id_of, photos_of, tiny_photo
from tests.linking.rows import EVEN, heap, measured, rows_for

TRUTH = "AAABBBCCDDEFGH"
HARD = dict.fromkeys([(1, 3), (2, 3), (7, 8), (11, 12)], EVEN)
"""Two true matches that are not sure, and two strangers who look as alike."""


def parts(catalogue):
    found = {}
    for sighting_id, group in linking.groups(catalogue).items():
        found.setdefault(group, []).append(sighting_id)
    return sorted(found.values())


def true_parts(truth):
    return sorted([n for n, each in enumerate(truth, 1) if each == animal] for animal in set(truth))


def say(catalogue, first, second, same, **options):
    linking.answer(catalogue, Question(first, second, 0.5), same, **options)


def answer_all(catalogue, truth):
    asked = []
    while question := linking.next_question(catalogue):
        assert linking.chance(catalogue, question.first, question.second) not in (0, 1), "it follows from answers"
        asked.append({question.first, question.second})
        linking.answer(catalogue, question, truth[question.first - 1] == truth[question.second - 1])
    return asked


def name_all(catalogue):
    sorting.name_all(catalogue, list(sorting.nameable(catalogue, 0.5).encounters), "Z1")


@pytest.fixture
def survey(empty, tmp_path):
    linking.link(heap(empty, tmp_path / "card", TRUTH, HARD))
    return empty


def many_even_pairs(catalogue, folder):
    """Twelve animals with two photos each, which match no better than the model's doubt."""
    truth = "".join(2 * each for each in "ABCDEFGHIJKL")
    linking.link(heap(catalogue, folder, truth, {(n, n + 1): EVEN for n in range(1, len(truth), 2)}))
    return truth


def test_what_the_answers_have_made_sure_is_joined_only_when_asked_and_in_one_step(empty, tmp_path):
    truth = many_even_pairs(empty, tmp_path / "card")
    assert linking.outlook(empty).sure == 0
    for first in range(1, 12, 2):
        say(empty, first, first + 1, True)
    before = parts(empty)
    assert linking.outlook(empty).sure == len(before) - 12 > 0
    linking.join_the_sure(empty)
    assert (parts(empty), linking.outlook(empty).sure) == (true_parts(truth), 0)
    history.undo(empty)
    assert parts(empty) == before

    piebald.enrol(empty, [tiny_photo(tmp_path / "new.jpg", 99)], queue_unnamed=True, study=False)
    linking.join_the_sure(empty)
    assert len(parts(empty)) == 13 and len(groups.members(empty)) == len(truth), "what was never compared gets no group"


def test_only_the_sure_are_joined_and_questions_find_the_rest(survey):
    assert parts(survey) == [[1, 2], [3], [4, 5, 6], [7], [8], [9, 10], [11], [12], [13], [14]]
    before, start = linking.count(survey), contents(survey)
    assert before.low <= 8 <= before.high and before.low < before.high
    assert linking.chance(survey, 4, 5) > 0.9 > linking.chance(survey, 7, 8) > 0.1 > linking.chance(survey, 1, 4)
    asked = answer_all(survey, TRUTH)
    after = linking.count(survey)
    assert parts(survey) == true_parts(TRUTH)
    assert len({each.label for each in groups.members(survey)}) == after.best == 8
    assert after.high - after.low < before.high - before.low
    assert (linking.chance(survey, 7, 8), linking.chance(survey, 11, 12)) == (1, 0)
    for _ in asked:
        assert history.undo(survey).summary.startswith(("Answered “same” about", "Answered “different” about"))
    assert contents(survey) == start


def test_a_weak_link_inside_a_stored_group_is_tested(empty, tmp_path):
    heap(empty, tmp_path, TRUTH)
    grouping.store(empty, [[1, 2, 3, 4, 5, 6], [7, 8]])
    linking.link(empty)
    question, counted = linking.next_question(empty), linking.count(empty)
    assert question.is_joined and {TRUTH[question.first - 1], TRUTH[question.second - 1]} == {"A", "B"}
    assert counted.high > len(parts(empty)) == 7
    linking.answer(empty, question, False)
    assert parts(empty) == true_parts(TRUTH)


def test_new_photos_join_and_nothing_is_undone(survey, tmp_path):
    say(survey, 7, 8, True)
    sorting.move(survey, [6])
    heap(survey, tmp_path / "card", f"{TRUTH}CD", HARD)
    linking.link(survey)
    assert {(4, 5), (6,), (7, 8, 15), (9, 10, 16)} <= set(map(tuple, parts(survey)))


def test_one_answer_against_all_evidence_leaves_the_other_pairs_sure(survey):
    say(survey, 4, 5, False)
    assert linking.chance(survey, 9, 10) > 0.99


def test_answers_teach_the_probability(empty, tmp_path):
    linking.link(heap(empty, tmp_path, "ABCDEFGHIJKLMNOP", {(n, n + 1): EVEN for n in range(1, 16, 2)}))
    before = linking.chance(empty, 15, 16)
    for first in range(1, 14, 2):
        say(empty, first, first + 1, False)
    assert linking.chance(empty, 15, 16) < 0.8 * before


def test_cannot_tell_brings_another_pair_and_then_none(survey):
    for pair in ((7, 8), (11, 12)):
        say(survey, *pair, None)
    tried = []
    while question := linking.next_question(survey):
        tried.append({question.first, question.second})
        linking.answer(survey, question, None)
    assert {1, 3} in tried and {2, 3} in tried and {7, 8} not in tried
    assert linking.count(survey).low < 10 == len(parts(survey))


def test_sides_species_shared_photos_and_distances_are_hard_limits(empty, tmp_path):
    sides, species = ["left", "right"] + [""] * 12, ["", "", "zebra", "horse"] + [""] * 10
    dates, latitudes = [f"2025-05-01 06:{n:02}:07" for n in range(14)], [""] * 14
    latitudes[4:6] = 10, 11
    longitudes = [each and 20 for each in latitudes]
    header = "side species date latitude longitude"
    heap(empty, tmp_path, "AABBCCDDEFGHIJ", None, header, sides, species, dates, latitudes, longitudes)
    annotating.move_box(empty, 9, Box(0, 0, 40, 60))
    annotating.add_box(empty, reading.sighting(empty, 9).photo.id, Box(44, 0, 40, 60))
    measured(empty, "AABBCCDDEFGHIJE")
    linking.link(empty)
    assert [each for each in parts(empty) if len(each) > 1] == [[7, 8]]
    assert not [each for each in answer_all(empty, "ABCDEFGGHIJKLMN") if each in ({1, 2}, {3, 4}, {5, 6}, {9, 15})]
    with pytest.raises(piebald.PiebaldError, match="same time"):
        say(empty, 9, 15, True)


def test_different_parts_a_burst(empty, tmp_path):
    dates = [f"2025-05-01 {6 + n // 2:02}:00:0{1 + n % 2}" for n in range(12)]
    linking.link(heap(empty, tmp_path, "ABCCDDEEFFGG", None, "date", dates))
    assert [1, 2] in parts(empty)
    say(empty, 1, 2, False)
    assert len(parts(empty)) == len(review.queue(empty)) == 7


def test_answers_travel_and_a_contradiction_shows_its_loop(survey, tmp_path):
    piebald.export(survey, "archive", tmp_path / "a.zip")
    with piebald.Catalogue(archive.unpack(tmp_path / "a.zip", tmp_path / "theirs", piebald.Progress())) as theirs:
        say(survey, 11, 12, True)
        say(theirs, 12, 13, True)
        say(theirs, 7, 8, True)
        say(survey, 8, 7, True)
        piebald.merge_catalogue(survey, theirs.folder)
        assert [11, 12, 13] in parts(survey) and len(links.answers(survey)) == 3
        say(theirs, 11, 13, False)
        piebald.merge_catalogue(survey, theirs.folder)
    assert not conflicts.open_conflicts(survey)
    question = linking.next_question(survey)
    assert sorted(each.same for each in question.loop) == [False, True, True]
    assert {question.first, question.second} == {12, 13}, "the answer that the pictures support least"
    assert linking.groups(survey)[11] != linking.groups(survey)[13]
    linking.answer(survey, question, True)
    question = linking.next_question(survey)
    assert {question.first, question.second} == {11, 12}
    linking.answer(survey, question, False)
    assert [12, 13] in parts(survey) and not linking.next_question(survey).loop


def test_two_people_who_disagree_on_one_pair_are_asked_again(survey, tmp_path):
    survey.close()
    shutil.copytree(survey.folder, tmp_path / "theirs")
    with piebald.Catalogue(survey.folder) as ours, piebald.Catalogue(tmp_path / "theirs") as theirs:
        say(ours, 7, 8, True)
        say(theirs, 7, 8, False)
        piebald.merge_catalogue(ours, theirs.folder)
        question = linking.next_question(ours)
        assert len(question.loop) == 2
        linking.answer(ours, question, True)
        piebald.merge_catalogue(theirs, ours.folder)
        assert [7, 8] in parts(theirs) and not linking.next_question(theirs).loop


def test_naming_all_settles_nothing_and_the_report_says_so(survey):
    before = linking.count(survey)
    say(survey, 1, 2, True)
    name_all(survey)
    assert linking.count(survey).low <= before.low + 1 < 10
    (sentence,) = method_sentences(survey, range(1, 15))
    assert "4 links" in sentence and "a person judged 1 " in sentence and "made 3 alone" in sentence
    say(survey, 7, 8, True, keep=reading.sighting(survey, 8).individual_id)
    kept = reading.sighting(survey, 8).name
    answer_all(survey, TRUTH)
    assert parts(survey) == true_parts(TRUTH) and len(reading.names(survey)) == 8
    assert photos_of(survey, kept) == [7, 8]


def test_the_audits_findings_and_new_photos_are_settled_by_questions(empty, tmp_path):
    truth = "AAABBBCCCDDEEFFGGHHAI"
    names = [*"AAAAAACCcDDEEFFGGHH", "", ""]
    names[8] = "Twin"
    heap(empty, tmp_path, truth, None, "identity", names)
    assert linking.count(empty).high <= 10
    linking.link(empty)
    assert {each.kind for each in auditing.kept_doubts(empty)} == {"lumped", "duplicate"}
    before = contents(empty)
    asked = answer_all(empty, truth)
    assert parts(empty) == true_parts(truth) and not auditing.kept_doubts(empty)
    assert id_of(empty, "Twin") is None
    for _ in asked:
        history.undo(empty)
    assert contents(empty) == before


def test_a_lump_that_a_merge_of_two_names_makes_is_asked_about(empty, tmp_path):
    truth = "AAABBBCCDDEEFFGGAH"
    linking.link(heap(empty, tmp_path, truth, None, "identity", "AAABBBCCDDEEFFGGXX"))
    say(empty, 1, 17, True)
    answer_all(empty, truth)
    assert parts(empty) == true_parts(truth)


def test_a_lump_whose_halves_never_listed_each_other_is_asked_about(empty, tmp_path):
    heap(empty, tmp_path, TRUTH)
    keys, rows = {each.id: each.crop_key for each in reading.sightings(empty)}, rows_for(TRUTH)
    for photo in range(1, 7):
        row = rows[photo]
        kept = (row.others > 6) | ((row.others > 3) == (photo > 3))
        links.save_neighbours(empty, [(photo, keys[photo], *Row(row.others[kept], row.values[kept], 14).stored())])
    grouping.store(empty, [[1, 2, 3, 4, 5, 6]])
    linking.link(empty)
    answer_all(empty, TRUTH)
    assert parts(empty) == true_parts(TRUTH)


def test_a_split_by_hand_is_an_answer_and_name_all_follows_merged_answers(survey):
    sorting.move(survey, [6])
    assert [each.same for each in links.answers(survey)] == [False]
    with history.decide(survey, "merge", "Merged") as decision:
        links.record(decision, 1, 2, False)
        links.record(decision, 7, 8, True)
    name_all(survey)
    assert {(1,), (2,), (4, 5), (6,), (7, 8)} <= set(map(tuple, parts(survey)))


def test_without_doubts_every_draw_is_the_names(empty, tmp_path):
    assert linking.count(empty) == (0, 0, 0) and linking.next_question(empty) is None and linking.groups(empty) == {}
    heap(empty, tmp_path, "AABC", None, "identity side", "AABC", ["left", "left", "right", ""])
    with piebald.Catalogue(empty.folder, read_only=True) as reader:
        assert set(plausible.plausible(reader, 20).counts) == {3}


def test_photos_that_were_never_compared_may_be_any_number_of_animals(survey):
    with survey.transaction() as db:
        db.execute("DELETE FROM neighbours")
    assert len(parts(survey)) == linking.count(survey).high == 10
    history.undo(survey)
    assert linking.count(survey).low <= 2 and linking.outlook(survey).ungrouped == 14


@pytest.mark.parametrize("seed", range(3))
def test_any_answers_keep_the_catalogue_whole_and_undo(survey, seed):
    draw, before = random.Random(seed), contents(survey)
    for _ in range(25):
        first, second = draw.sample(range(1, 15), 2)
        if draw.random() < 0.15:
            review.confirm(survey, [first], draw.choice("XY"))
        elif draw.random() < 0.05:
            herd.delete_sightings(survey, [first])
            history.undo(survey)
        else:
            say(survey, first, second, draw.choice([True, False, False, None]))
        found, asked = linking.groups(survey), linking.next_question(survey)
        if not (asked and asked.loop):
            assert all((found[a] == found[b]) == same for a, b, same, _ in links.answers(survey) if same is not None)
    counted = linking.count(survey)
    assert 1 <= counted.low <= counted.best <= counted.high <= 14
    while history.next_undo(survey).action != "group":
        history.undo(survey)
    assert contents(survey) == before


def test_a_blind_review_gives_agreement_and_disputes(empty, tmp_path):
    truth = "AAABBBCCCDDDEEEFFF"
    heap(empty, tmp_path, truth, {(1, 4): 0.7}, "identity", truth)
    empty.person = "Second Reader"
    pairs = blind_review.sample(empty)
    is_link = [truth[each.first - 1] == truth[each.second - 1] for each in pairs]
    assert (sum(is_link), len(pairs)) == (12, 20) and is_link not in (sorted(is_link), sorted(is_link, reverse=True))
    assert {1, 4} in [{each.first, each.second} for each in pairs]
    for place, (pair, same) in enumerate(zip(pairs, is_link, strict=True)):
        assert blind_review.sample(empty)[0] == pair
        blind_review.judge(empty, pair, None if place == 19 else same != (place == 0))
    assert not blind_review.sample(empty)
    (dispute,) = auditing.disputes(empty)
    assert (dispute.sighting.id, dispute.other.id) == (pairs[0].first, pairs[0].second)
    assert (
        "agreed on 95% of 19 pairs (95% interval 75% to 99%); Cohen's kappa was 0."
        in method_sentences(empty, range(19))[1]
    )


def test_kappa_and_the_interval_are_the_textbooks():
    from scipy.stats import binomtest
    from sklearn.metrics import cohen_kappa_score

    found = Agreement(links=25, links_upheld=20, non_matches=15, non_matches_upheld=13, undecided=2)
    assert found.kappa == pytest.approx(cohen_kappa_score([1] * 25 + [0] * 15, [1] * 20 + [0] * 18 + [1] * 2))
    assert found.interval == pytest.approx(tuple(binomtest(33, 40).proportion_ci(method="wilson")))


def test_only_the_questions_that_matter_are_counted(survey, monkeypatch):
    doubts = sorted(each.doubt for each in plausible.open_links(survey))
    monkeypatch.setattr(linking, "MATTERS_FROM", doubts[1])
    assert linking.outlook(survey).questions == len(doubts) - 1
