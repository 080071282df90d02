import random
from datetime import date, datetime, timedelta
from itertools import combinations

import pytest

import piebald
from piebald.catalogue import findings
from piebald.catalogue.captures import Animal, Capture
from piebald.catalogue.search import filters
from piebald.study import company, impossible
from piebald.study.discovery import discovery
from piebald.study.firmness import firmness
from piebald.study.movements import routes
from piebald.study.occasions import Occasions, histories, span_of
from piebald.study.survey import Survey, survey_of
from piebald.workflows import herd, sites
from tests.helpers import contents, id_of, photos_of


def test_a_small_study_by_hand(study):
    survey = survey_of(study)
    name = {key: each.name for key, each in survey.animals.items()}
    assert survey.account() == "4 animals in 8 confirmed sightings. 1 sighting still waits for review, uncounted."
    curve = discovery(survey)
    assert [(each.known, each.effort) for each in curve.steps] == [(2, 2), (2, 4), (2, 6), (3, 8), (3, 11), (4, 15)]
    found = histories(survey, Occasions(*span_of(survey), 2))
    assert {name[each]: found.of(each) for each in found.seen} == {"Ann": "111", "Bo": "110", "Cy": "010", "Di": "001"}
    assert found.recaptures == 3
    assert [round(each.metres) for each in routes(survey)] == [3336, 4448, 5560]
    assert [(name[e.one], name[e.other], e.half_weight) for e in company.ties(survey)] == [("Ann", "Bo", 1 / 3)]
    assert [each.half_weight for each in company.ties(survey, company.SAME_DAY)] == [0.4, 1 / 3]
    assert not company.ties(survey, 5)
    firm = firmness(survey)
    assert [[name[each] for each in ids] for ids in (firm.seen_once, firm.left_only)] == [["Cy", "Di"], ["Bo"]]
    assert (firm.counted, firm.with_flanks_paired, firm.fewest) == (4, 3, 2)
    herd.set_details(study, id_of(study, "Cy"), sex="female")
    assert firmness(survey_of(study)).with_flanks_paired == 4, "a male's left is no female's right"
    pair = [each for name in ("Cy", "Di") for each in (photos_of(study, name)[0], id_of(study, name))]
    findings.save(study, [findings.Finding(findings.DUPLICATE, 0.9, *pair)], 8, 8)
    assert firmness(survey_of(study)).without_duplicates == 3

    part = survey_of(study, piebald.Filter(since=date(2025, 3, 3), site="ridge"))
    assert (len(part.captures), part.waiting, discovery(part).effort) == (2, 0, 4)


def test_the_half_weight_index_equals_its_definition():
    chance, dawn = random.Random(1), datetime(2025, 1, 1, 6)
    times = sorted(dawn + timedelta(days=chance.randrange(12), minutes=chance.randrange(200)) for _ in range(150))
    seen = [Capture(n, chance.randrange(6), at, chance.choice("AB"), n, n) for n, at in enumerate(times)]
    survey = Survey(seen, {each: Animal(str(each)) for each in range(6)})
    found = {(each.one, each.other): each.half_weight for each in company.ties(survey, 20)}
    for one, other in combinations(range(6), 2):
        hers, his = ([each for each in seen if each.animal == animal] for animal in (one, other))
        met = [(a, b) for a in hers for b in his if a.site == b.site and abs(a.at - b.at) <= timedelta(minutes=20)]
        x, a, b = ({each.at.date() for each in some} for some in ([a for a, _ in met], hers, his))
        assert found.get((one, other), 0) == pytest.approx(len(x) / (len(x) + len(a & b - x) + len(a ^ b) / 2))
        assert set(company.meetings(survey, one, other, 20)) == {each for pair in met for each in pair}


def test_two_animals_in_one_photo_are_never_one():
    animals = {1: Animal("L", flanks=frozenset({"left"})), 2: Animal("R", flanks=frozenset({"right"}))}
    for photo, fewest in ((1, 2), (2, 1)):
        firm = firmness(Survey([Capture(1, 1, None, "", 1, 1), Capture(2, 2, None, "", 2, photo)], animals))
        assert firm.with_flanks_paired == firm.fewest == fewest


def test_impossible_matches_are_flagged_and_change_nothing(study, enrol_rows):
    assert not impossible.in_catalogue(study)
    enrol_rows("identity site date", ("", "Salt lick", "2025-03-01 06:05"), ("Ann", "Creek", "2025-03-01"))
    before, waiting = contents(study), filters.sighting_ids(study, piebald.Filter(), "pending")[-1]
    assert impossible.warnings(study, waiting, id_of(study, "Ann")) == [
        "Ann would have gone 5.6 km, from Ridge to Salt lick, within 5 minutes on 2025-03-01: faster than 20 km/h."
    ]
    assert not impossible.warnings(study, waiting, id_of(study, "Di"))
    assert contents(study) == before
    sites.set_top_speed(study, 60)
    assert not impossible.warnings(study, waiting, id_of(study, "Ann"))
    herd.set_details(study, id_of(study, "Bo"), born_on="2025-03-02")
    herd.retire(study, id_of(study, "Ann"), date(2025, 3, 4))
    assert [(each.name, each.kind) for each in impossible.in_catalogue(study)] == [
        ("Ann", impossible.AFTER_DEATH),
        ("Bo", impossible.BEFORE_BIRTH),
    ]
