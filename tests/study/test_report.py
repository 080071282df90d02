import json
import re
from dataclasses import replace

import pytest
from PIL import Image

import piebald
from piebald.catalogue.places.positions import Position
from piebald.catalogue.search.filters import Filter
from piebald.reports.study.company import CompanyView
from piebald.reports.study.discovery import DiscoveryView
from piebald.reports.study.drawing import Look
from piebald.reports.study.firmness import FirmnessView
from piebald.reports.study.occasions import OccasionsView
from piebald.reports.study.population import PopulationView
from piebald.reports.study.site_map import MapView
from piebald.reports.study.underlay import set_underlay, underlay_of
from piebald.reports.study.view import Paper, save_picture, save_table
from piebald.study.estimators.choosing import QUANTITIES, Request
from piebald.study.population import population_of
from piebald.study.schedule import Schedule
from piebald.study.survey import survey_of
from piebald.workflows import review, sites
from tests.helpers import photos_of
from tests.study import simulating

VIEWS = (DiscoveryView, OccasionsView, MapView, CompanyView, FirmnessView)


def words_of(page):
    return re.sub(r'src="data:[^"]*"', "", page.read_text(encoding="utf-8"))


def test_the_report_stands_alone_keeps_names_as_text_and_can_keep_places_secret(study, tmp_path):
    review.confirm(study, photos_of(study, "Bo"), r"<b>$\frac$")
    review.set_threshold(study, 0.62)
    piebald.export(study, "study", tmp_path / "a.html")
    page = words_of(tmp_path / "a.html")
    assert all(each in page for each in ("&lt;b&gt;$", "Salt lick", "39.04", "by hand to 0.62", "Tester (8)"))
    assert not re.search(r"<b>|src=|href=|url\(", page)
    piebald.export(study, "study", tmp_path / "b.html", locations=False, filter=piebald.Filter(words="ridge"))
    assert not re.search(r"(?i)ridge|salt|creek|39\.0|latitude", words_of(tmp_path / "b.html"))


def test_every_view_copes_with_one_photo_and_with_none(enrol_rows, tmp_path):
    catalogue = enrol_rows("identity site date", ("=Ann", "Ridge", "2025-03-01"), ("Bo", "", ""))
    sites.edit_site(catalogue, "Ridge", "Ridge", Position(-33, 179.9), [])
    for words, charts in (("ann", 4), ("bo", 2), ("nobody", 1)):
        views = [each(survey_of(catalogue, piebald.Filter(words=words))) for each in VIEWS]
        assert sum(each.has_chart for each in views) == charts
        for view in (each for each in views if each.has_chart and words == "ann"):
            drawing = view.draw(Look(220, 160, 1))
            mark, x, y = drawing.marks()[0]
            assert drawing.pixels().shape == (160, 220, 4)
            assert drawing.mark_at(x, y).sightings() == mark.sightings() == photos_of(catalogue, "=Ann")
    view = OccasionsView(survey_of(catalogue))
    assert "'=Ann" in save_table(catalogue, view, tmp_path / "t.csv").read_text(encoding="utf-8")
    assert b"<svg" in save_picture(catalogue, view, tmp_path / "p.svg").read_bytes()


def test_the_map_and_its_scale_bar_are_true_at_any_zoom(study):
    view, look = MapView(survey_of(study)), Look(700, 400, 1)
    for _ in range(2):
        drawing = view.draw(look)
        at = {mark.title.split(":")[0]: (x, y) for mark, x, y in drawing.marks()}
        metres_per_pixel = 3335.85 / (at["Ridge"][1] - at["Creek"][1])
        assert (at["Salt lick"][0] - at["Creek"][0]) * metres_per_pixel == pytest.approx(4447.8, abs=1)
        (left, right), said = drawing.zoomable.lines[-1].get_xdata(), drawing.zoomable.texts[-2].get_text()
        assert (right - left) * drawing.zoomable.bbox.width * metres_per_pixel == pytest.approx(
            1000 * float(said[:-3]), abs=1
        )
        look = replace(look, limits=drawing.moved(100, 100, zoom=0.3, shift=(20, 10)))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("<kml/>", "not GeoJSON"),
        ('{"type": "Topology"}', "not GeoJSON"),
        ('{"type": "FeatureCollection", "features": []}', "no points"),
        ('{"type": "Point", "coordinates": [500000, 3316]}', "WGS 84"),
    ],
)
def test_a_bad_map_is_named_and_the_old_one_stays(empty, tmp_path, text, why):
    square = [[[0, 0, 5], [1, 0, 5], [1, 1, 5], [0, 0, 5]]]
    geometries = [{"type": "MultiPolygon", "coordinates": [square, square]}, None]
    features = [{"type": "Feature", "geometry": each} for each in geometries]
    (file := tmp_path / "park.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    set_underlay(empty, file)
    file.write_text(text)
    with pytest.raises(piebald.PiebaldError, match=f"park.geojson.*{why}"):
        set_underlay(empty, file)
    assert len(underlay_of(empty)) == 2


def test_figures_have_the_width_and_resolution_asked_for_and_nothing_is_cut_off(empty, tmp_path):
    survey = survey_of(simulating.enrol_tigers(empty, tmp_path / "in"))
    views = [each(survey) for each in VIEWS[:3]]
    views += [PopulationView(survey, population_of(survey, Schedule(5), Request(each))) for each in QUANTITIES]
    for view in views:
        drawing = view.draw(view.on_paper(Paper(85, 100)))
        drawing.pixels()
        (left, bottom), (right, top) = drawing.figure.get_tightbbox().get_points()
        assert min(left, bottom) >= 0 and right <= 85 / 25.4 and top <= drawing.figure.get_figheight(), view.title
        assert " ".join(drawing.figure.texts[0].get_text().split()) == view.caption
    with Image.open(save_picture(empty, views[2], tmp_path / "map.png", Paper(127, 200))) as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (1000, 200)
    assert b'width="360pt"' in save_picture(empty, views[2], tmp_path / "map.svg", Paper(127)).read_bytes()
    assert b"/Type3" not in save_picture(empty, views[2], tmp_path / "map.pdf").read_bytes()


def test_a_saved_figure_says_what_it_was_filtered_to(empty, tmp_path):
    view = DiscoveryView(survey_of(simulating.enrol_tigers(empty, tmp_path / "in"), Filter(site="Camera 6")))
    assert view.on_paper(Paper()).caption == f"{view.caption} Filtered to site Camera 6."


def test_the_maps_coordinates_lie_where_they_say_and_can_be_kept_secret(study):
    axes = (drawing := MapView(survey_of(study)).draw(Look(700, 500, 1))).zoomable
    x, y = next((x, 500 - y) for mark, x, y in drawing.marks() if mark.title.startswith("Dune"))
    at = {each.get_text(): each.get_position() for each in (*axes.get_xticklabels(), *axes.get_yticklabels())}
    assert axes.transData.transform((at["39.04°E"][0], at["0.00°"][1])) == pytest.approx((x, y), abs=0.01)
    assert not MapView(survey_of(study), locations=False).draw(Look()).zoomable.axison


def test_the_report_gives_each_estimate_with_its_method_and_references(empty, tmp_path):
    piebald.export(simulating.enrol_tigers(empty, tmp_path / "in"), "study", tmp_path / "a.html", occasion_days=6)
    page = words_of(tmp_path / "a.html")
    assert re.search(r"About \d+ tigers, \d+ to \d+", page) and re.search(r"About [\d.]+ tigers per 100 km²", page)
    assert all(each in page for each in ("(Otis et al. 1978)", "Biometrics 64", "habitat mask", "records no model"))
    assert "dinov2" not in page.lower()
