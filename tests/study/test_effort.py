import random
from datetime import date, datetime, timedelta

import pytest

import piebald
from piebald.catalogue.captures import Animal, Capture
from piebald.catalogue.places.sites import Period, Site
from piebald.study import company
from piebald.study.discovery import discovery
from piebald.study.effort import effort, worked
from piebald.study.mixing import mixing
from piebald.study.occasions import histories, occasions_of
from piebald.study.schedule import Schedule, parse_season_starts
from piebald.study.survey import Survey, survey_of


def survey_with(seen, *sites):
    """`seen` are an animal's number, a time and perhaps a site."""
    captures = [
        Capture(n, animal, datetime.fromisoformat(at), site[0] if site else "A", n, n)
        for n, (animal, at, *site) in enumerate(seen)
    ]
    animals = {each.animal: Animal(str(each.animal)) for each in captures}
    return Survey(sorted(captures, key=lambda e: e.at), animals, {e.name: e for e in sites or [Site("A")]})


def test_effort_is_the_share_of_an_occasion_that_a_camera_ran():
    weeks = (Period("2025-03-01", "2025-03-21", "one"),)
    survey = survey_with(
        [(1, "2025-03-02 10:00"), (1, "2025-03-20 10:00", "Late")],
        Site("A", periods=weeks, outages=(Period("2025-03-08", "2025-03-13"),)),
        Site(
            "Pair",
            periods=(*weeks, Period("2025-03-01", "2025-03-14", "two")),
            outages=(Period("2025-03-08", None, "ONE"),),
        ),
        Site("Late", periods=(Period("2025-03-07T12:00+02:00", "2025-03-08T23:59:59"),)),
        Site("Untimed", outages=(Period("2025-03-01", "2025-03-02"),)),
    )
    days = {name: (7 * each).tolist() for name, each in effort(survey, occasions_of(survey, Schedule(7))).items()}
    assert days == {"A": [7, 1, 7], "Pair": [7, 7, 0], "Late": [0.5, 1, 1], "Untimed": [5, 7, 7]}
    assert discovery(survey).effort == 15 + 14 + 2


def test_effort_equals_a_count_of_hours():
    chance, start = random.Random(3), datetime(2025, 1, 1)

    def some(number):
        hours = [sorted(chance.sample(range(1, 500), 2)) for _ in range(number)]
        periods = tuple(Period(*((start + timedelta(hours=h)).isoformat() for h in each)) for each in hours)
        return periods, {hour for each in hours for hour in range(*each)}

    for _ in range(30):
        (periods, on), (outages, off) = some(3), some(2)
        survey = survey_with(
            [(1, "2025-01-01 23:30", "B"), (1, "2025-01-23 23:30", "B")],
            Site("A", None, periods, outages=outages),
            Site("B"),
        )
        schedule = Schedule(chance.randint(1, 7), hour=chance.randrange(24))
        occasions = occasions_of(survey, schedule)
        hours = [occasions.at(start + timedelta(hours=each, minutes=30)) for each in on - off]
        expected = [hours.count(each) / 24 / schedule.days for each in range(len(occasions))]
        assert effort(survey, occasions)["A"] == pytest.approx(expected)


def test_from_noon_one_night_is_one_occasion():
    survey = survey_with([(1, "2025-03-01 23:00"), (1, "2025-03-02 04:00"), (2, "2025-03-02 20:00"), (3, "2025-03-02")])
    found = histories(survey, occasions_of(survey, Schedule(hour=12)))
    assert [found.of(each) for each in (1, 2, 3)] == ["10", "01", "01"]
    assert histories(survey, occasions_of(survey)).of(1) == "11"


def test_occasions_can_be_seasons_of_fieldwork_or_of_the_calendar():
    periods = Period("2023-06-01", "2023-06-30"), Period("2025-06-01", "2025-06-30")
    survey = survey_with([(1, "2023-06-10 10:00"), (1, "2025-06-02 10:00")], Site("A", periods=periods))
    seasons = occasions_of(survey, Schedule(unit="season"))
    assert (histories(survey, seasons).of(1), seasons.intervals) == ("11", [731])
    halves = occasions_of(survey, Schedule(unit="season", season_starts=parse_season_starts("10-01, 4-1")))
    assert (histories(survey, halves).of(1), halves.start_of(1)) == ("10001", date(2023, 10, 1))
    years = occasions_of(survey, Schedule(unit="year"))
    assert (len(years), [each.year for each, _ in worked(survey, years).spans]) == (3, [2023, 2025])
    with pytest.raises(piebald.PiebaldError, match="occasions are days"):
        occasions_of(survey, Schedule(season_starts=((4, 1),)))
    for wrong in (lambda: parse_season_starts("02-29"), lambda: Schedule(hour=24), lambda: Schedule(7, unit="year")):
        with pytest.raises(piebald.PiebaldError):
            wrong()


def test_company_holds_across_midnight():
    seen = [(1, "2025-03-01 23:58"), (2, "2025-03-02 00:03"), (3, "2025-03-02 00:31"), (4, "2025-03-02 00:01", "B")]
    survey = survey_with(seen)
    assert [(e.one, e.other, e.half_weight) for e in company.ties(survey, 30)] == [(1, 2, 1), (2, 3, 1)]
    assert [each.animal for each in company.meetings(survey, 1, 2, 30)] == [1, 2]
    assert len(company.ties(survey, company.SAME_DAY, hour=12)) == 3


def test_mixed_species_and_flanks_are_caught_in_exports(enrol_rows, tmp_path, listener):
    rows = [
        ("Ann", "2025-03-01", "left", "Tiger"),
        ("Bo", "2025-03-02", "right", "tiger"),
        ("Cy", "2025-03-02", "left", "Leopard"),
    ]
    catalogue = enrol_rows("identity date side species", *rows)
    for format in ("mark", "secr"):
        listener.notices.clear()
        piebald.export(catalogue, format, tmp_path / format, progress=listener)
        said = " ".join(listener.notices)
        assert "2 species (2 Tiger, 1 Leopard)" in said and "only from the left, and 1 only from the right" in said
    assert not mixing(survey_of(catalogue, piebald.Filter(side="left", species="tiger")))
