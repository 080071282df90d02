"""From a catalogue's dates and sites to an estimate."""

from datetime import date

import numpy as np
import pytest

import piebald
from piebald.catalogue.captures import Animal, Capture
from piebald.catalogue.places.positions import GridPoint
from piebald.catalogue.places.sites import Period, Site
from piebald.reports.study import population_words as words
from piebald.reports.study.site_map import MapView
from piebald.reports.study.view import Paper
from piebald.study.estimators.survival import cjs
from piebald.study.occasions import Occasions, usage
from piebald.study.population import population_of
from piebald.study.survey import Survey, survey_of
from piebald.workflows import sites
from piebald.workflows.estimating import Request, Schedule, estimate, estimate_file
from tests.study import simulating


def survey_from(sample, days, sites=()):
    rows = sorted(sample.detections.tolist(), key=lambda each: each[1])
    captures = [
        Capture(n, animal, np.datetime64(f"{days[at]}T09:00").item(), sites[site].name if sites else "")
        for n, (animal, at, site) in enumerate(rows)
    ]
    return Survey(captures, {e: Animal(str(e)) for e in sample.animals.tolist()}, {e.name: e for e in sites})


@pytest.mark.parametrize("unit", ["season", "year"])
def test_survival_is_by_the_year_however_far_apart_the_fieldwork_was(unit):
    days = np.array(["2015-03-01", "2016-09-01", "2017-03-01", "2018-03-01", "2019-11-01"], "datetime64[D]")
    sample = simulating.open_population(np.random.default_rng(0), 60, 0.8, 0.6, np.diff(days).astype(int) / 365.25)
    found = population_of(survey_from(sample, days), Schedule(unit=unit), Request("survival"))
    main = found.answer.quoted.main
    assert main.value == pytest.approx(cjs(sample).main.value) and main.low < 0.8 < main.high
    assert "survive each year" in words.headline(found)


def test_sightings_before_the_start_and_an_occasion_cut_short_are_told():
    sample = simulating.open_population(np.random.default_rng(0), 30, 0.8, 0.6, [1] * 5)
    survey = survey_from(sample, np.datetime64("2025-03-01") + 7 * np.arange(6))
    found = population_of(survey, Schedule(7, date(2025, 3, 8)), Request("survival"))
    early, thin = found.notes
    assert early.endswith("first occasion: 30 sightings.") and thin.startswith("1 occasion had under half")


def test_sites_in_plain_metres_give_a_density_and_a_map():
    metres = simulating.grid(4, 100)
    sample = simulating.spatial(np.random.default_rng(0), metres, 2, 0.3, 70, np.ones((16, 6)))
    placed = [Site(f"T{n}", grid=GridPoint(*xy), photos=1) for n, xy in enumerate(metres.tolist())]
    survey = survey_from(sample, np.datetime64("2025-03-01") + np.arange(6), placed)
    found = population_of(survey, Schedule(), Request("density"))
    assert found.answer.quoted.main.low < 2 < found.answer.quoted.main.high
    assert "Only sites with photos are known" in found.notes[-1]
    view = MapView(survey)
    drawn = view.draw(view.on_paper(Paper(85))).zoomable
    assert (drawn.get_xlabel(), drawn.get_ylabel()) == ("East (m)", "North (m)")
    assert {"0", "200"} <= {each.get_text() for each in drawn.get_xticklabels()}


def test_each_session_is_estimated_apart_from_the_catalogue_and_from_its_secr_files(enrol_rows, tmp_path):
    rows = [
        (f"T{n}", "AB"[n % 2], f"{year}-03-0{day}")
        for year, animals, days in ((2023, 4, "123"), (2024, 6, "1234"))
        for n in range(animals)
        for day in days
    ]
    catalogue = enrol_rows("identity site date", *rows)
    periods = [Period("2023-03-01", "2023-03-03"), Period("2024-03-01", "2024-03-04")]
    for name, east in (("A", 0), ("B", 500)):
        sites.edit_site(catalogue, name, name, GridPoint(east, 0), periods)
    piebald.export(catalogue, "secr", tmp_path / "t.txt", sessions="year")
    traps = "t-traps.txt", "t-traps-2023-03-01.txt", "t-traps-2024-03-01.txt"
    for found in (
        estimate(catalogue, sessions="year"),
        *(estimate_file(tmp_path / "t.txt", traps=tmp_path / each) for each in traps),
    ):
        sizes = {name: (each.answer.quoted.main.value, len(each.sample.times)) for name, each in found.items()}
        assert sizes == {"2023-03-01": (4, 3), "2024-03-01": (6, 4)}


def test_usage_is_the_occasions_on_which_each_camera_ran(study):
    found = usage(survey_of(study), Occasions(date(2025, 3, 1), date(2025, 3, 6), 2))
    assert found == {"Ridge": {0, 1, 2}, "Creek": {0, 2}, "Salt lick": {1, 2}, "Dune": {2}}
