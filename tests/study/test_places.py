"""Tables of sites as surveys keep them, and the names and positions that reach other tools."""

import json
import zipfile

import pytest
from openpyxl import load_workbook

import piebald
from piebald.catalogue import history
from piebald.catalogue.places.positions import GridPoint, Position
from piebald.catalogue.places.sites import Period, Sites, animals_seen_at
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import read_sources
from piebald.exchange.tables.coordinates import on_earth, parse_grid
from piebald.exchange.tables.site_table import is_site_table, read_sites
from piebald.study.movements import routes
from piebald.study.survey import survey_of
from piebald.workflows import sites
from piebald.workflows.merging import merge_catalogue
from tests.helpers import id_of, rows_of, write_table

STATIONS = (
    "Station utm_y utm_x Setup_date Retrieval_date Problem1_from Problem1_to Problem2_from Problem2_to",
    ("Ridge", 604000, 526000, "14/03/2025", "23/03/2025", "NA", "NA", "", ""),
    ("Creek", 606000, 523000, "14/03/2025", "23/03/2025", "16/03/2025", "17/03/2025", "22/03/2025", ""),
)


@pytest.fixture
def stations(enrol_rows, tmp_path):
    seen = ("Ann", "Ridge", "2025-03-15 21:00", "F", "left"), ("Ann", "Creek", "2025-03-19 03:00", "F", "right")
    catalogue = enrol_rows("identity site date sex side", *seen)
    sites.import_sites(catalogue, write_table(tmp_path / "stations.csv", *STATIONS))
    return catalogue


def test_camtrapr_s_station_table_gives_metres_and_down_days(stations, tmp_path):
    piebald.export(stations, "secr", tmp_path / "o.txt")
    assert (tmp_path / "o-traps.txt").read_text().splitlines()[1:] == [
        "Creek 523000.0 606000.0 1100111100",
        "Ridge 526000.0 604000.0 1111111111",
    ]
    assert [round(each.metres) for each in routes(survey_of(stations))] == [3606]
    piebald.export(stations, "camtrap-dp", tmp_path / "dp")
    creek = [each for each in rows_of(tmp_path / "dp" / "deployments.csv") if each["locationName"] == "Creek"]
    assert [(e["deploymentStart"][8:16], e["deploymentEnd"][8:16]) for e in creek] == [
        ("14T00:00", "15T23:59"),
        ("18T00:00", "21T23:59"),
    ]


def test_metres_and_down_times_travel_in_merges_and_undo(stations, tmp_path):
    with piebald.Catalogue(tmp_path / "other") as other:
        merge_catalogue(other, stations.folder)
        creek = Sites(other).named("Creek")
        assert (creek.grid, len(creek.outages)) == ((523000, 606000), 2)
        sites.edit_site(other, "Creek", "Creek", GridPoint(0, 0), creek.periods, outages=[Period("2025-03-20")])
    merge_catalogue(stations, tmp_path / "other")
    assert (Sites(stations).named("Creek").grid, Sites(stations).named("Creek").outages) == (
        (0, 0),
        (Period("2025-03-20"),),
    )
    history.undo(stations)
    assert Sites(stations).named("Creek").outages == creek.outages


@pytest.mark.parametrize(
    ("zone", "latitude"), [("37N", 81.06), ("37 north", 81.06), ("37S", -9.05), ("37L", -9.05), ("EPSG:32737", -9.05)]
)
def test_a_utm_zone_makes_degrees(zone, latitude):
    assert on_earth(parse_grid("500 000", "9,000,000"), zone) == pytest.approx((latitude, 39), abs=0.01)


def test_what_could_be_read_two_ways_is_not_guessed(tmp_path):
    with pytest.raises(ValueError, match="south or the band S"):
        on_earth(GridPoint(500000, 4000000), "19S")
    with pytest.raises(ValueError, match="thousands or decimals"):
        parse_grid("526,000", "1")
    table = write_table(tmp_path / "xy.csv", "site x y", ("A", 117.21, 5.43))
    read = read_sites(table, ReadOptions())
    assert not read.sites[0].is_placed and "could be degrees or metres" in " ".join(read.remarks)
    assert read_sites(table, ReadOptions(columns={"lon": "x", "lat": "y"})).sites[0].position == (5.43, 117.21)


@pytest.mark.parametrize(
    ("header", "creek", "ridge"),
    [
        ("site x y", ("523.000", "606.000,5"), ("526.000", "604.000")),
        ("site x y", ("523,000", "606,000.5"), ("526,000", "604,000")),
        ("site x y", ("523000", "606000,5"), ("526000,000", "604 000")),
        ("site utm_x utm_y", ("523.000", "606.001"), ("526.000", "604.000")),
    ],
)
def test_a_table_s_own_numbers_show_its_mark_of_thousands(tmp_path, header, creek, ridge):
    table = write_table(tmp_path / "s.csv", header, ("Creek", *creek), ("Ridge", *ridge), ("Total", "", ""))
    assert [each.grid for each in read_sites(table, ReadOptions()).sites] == [
        pytest.approx((523000, 606000.5), abs=0.5),
        (526000, 604000),
    ]


def test_a_placeholder_is_no_position_through_any_door(enrol_rows, tmp_path):
    catalogue = enrol_rows("identity lat lon", ("Ann", 0, 0), ("Bo", -1, -1), ("Cy", 0, 36))
    assert [each.position for each in Sites(catalogue)] == [(0, 36)]
    for header in ("site lat lon", "site utm_x utm_y"):
        read = read_sites(write_table(tmp_path / "s.csv", header, ("A", 0, 0)), ReadOptions())
        assert not read.sites[0].is_placed and "placeholder" in " ".join(read.remarks)
    grid = read_sites(write_table(tmp_path / "s.csv", "trap x y", ("A", 0, 0), ("B", 0, 20)), ReadOptions())
    assert [each.grid for each in grid.sites] == [(0, 0), (0, 20)], "the corner of a grid is a place"
    with pytest.raises(piebald.PiebaldError, match="no position"):
        sites.add_site(catalogue, "Null Island", Position(0, 0))


def test_one_mapping_suits_every_kind_of_table(tmp_path):
    table = tmp_path / "orte.csv"
    table.write_text(
        "Kameras im Frühjahr\nOrt;Rechts;Hoch;Aus;Wieder\nGrat;526000,5;604000;16.03.2025;17.03.2025\n", "utf-8"
    )
    names = {"Location": "Ort", "easting": "Rechts", "northing": "hoch", "down-from": "Aus", "down_to": "Wieder"}
    assert is_site_table(table, ReadOptions(columns=names)) and not is_site_table(
        table, ReadOptions(columns={"tag": "Ort"})
    )
    (site,) = read_sites(table, ReadOptions(columns=names)).sites
    assert (site.name, site.grid, site.outages) == ("Grat", (526000.5, 604000), (Period("2025-03-16", "2025-03-17"),))
    mapping = ReadOptions(columns={"site": "Ort", "tag": "Tier", "date": "Tag"})
    for first in ("path", "Encounter.mediaAsset0"):
        photos = write_table(tmp_path / "p.csv", f"{first} Ort Tier Tag", ("a.jpg", "Grat", "Ann", "2025-03-01"))
        (entry,) = read_sources(photos, mapping).entries
        assert (entry.location, entry.identity, entry.date.day) == ("Grat", "Ann", 1)
    with pytest.raises(piebald.PiebaldError, match="no column called “Nord”"):
        read_sites(table, ReadOptions(columns={"site": "Ort", "northing": "Nord"}))


def test_a_site_is_known_by_all_its_names(study, enrol_rows, tmp_path, listener):
    ridge = Sites(study).named("Ridge")
    sites.edit_site(study, "ridge", "High ridge", ridge.position, ridge.periods, other_names=["R1"])
    sites.merge_sites(study, ["Dune"], "r1")
    enrol_rows("identity site", ("Eve", "RIDGE"), ("Fay", "dune"), ("Gus", "r1"), ("Hal", "high_ridge"))
    assert [each.name for each in Sites(study)] == ["Creek", "High ridge", "Salt lick"]
    there = {id_of(study, each) for each in ("Ann", "Bo", "Eve", "Fay", "Gus", "Hal")}
    assert animals_seen_at(study, ["Dune"]) == there
    sites.import_sites(study, write_table(tmp_path / "s.csv", "site notes", ("R1", "windy")), progress=listener)
    assert "“R1” is the site High ridge, by another or a former name." in listener.notices
    with pytest.raises(piebald.PiebaldError, match="already a site called High ridge"):
        sites.add_site(study, "Pond", other_names=["dune"])


def test_a_name_that_two_sites_have_had_is_never_guessed(empty, enrol_rows):
    for new in ("North", "South"):
        sites.add_site(empty, "Camp")
        sites.edit_site(empty, "Camp", new, None, [])
    with pytest.raises(piebald.PiebaldError, match="could be the site North or South"):
        animals_seen_at(empty, ["camp"])
    assert "could be the site North or South" in Sites(empty).names.account(["Camp"])[0]
    enrol_rows("identity site", ("Ann", "Camp"))
    assert {each.name: each.photos for each in Sites(empty)} == {"Camp": 1, "North": 0, "South": 0}


def test_sex_side_and_a_site_s_position_reach_every_format(study, tmp_path):
    piebald.export(study, "wildbook", tmp_path / "w.xlsx")
    header, first, *_ = load_workbook(tmp_path / "w.xlsx").active.values
    row = dict(zip(header, first, strict=True))
    assert [row[f"Encounter.{e}"] for e in ("sex", "decimalLongitude", "mediaAsset0.keywords")] == [
        "female",
        39,
        "left",
    ]
    assert read_sources(tmp_path / "w.xlsx").entries[0].side == "left"
    piebald.export(study, "csv", tmp_path / "t.csv")
    assert rows_of(tmp_path / "t.csv")[0]["longitude"] == "39.0"
    piebald.export(study, "camtrap-dp", tmp_path / "dp")
    events = [each for each in rows_of(tmp_path / "dp" / "observations.csv") if each["observationLevel"] == "event"]
    assert len(events) == 8 and not any(each["mediaID"] for each in events)
    assert (events[0]["sex"], events[0]["observationTags"]) == ("female", "side:left")
    assert "event" in json.loads((tmp_path / "dp" / "datapackage.json").read_text())["project"]["observationLevel"]


def test_without_locations_no_catalogue_or_site_is_named(stations, enrol_rows, tmp_path):
    sites.edit_site(stations, "Creek", "Stream", None, [])
    enrol_rows("identity site", ("Bo", "Creek"))
    with piebald.Catalogue(tmp_path / "Mukogodo") as named, piebald.Catalogue(tmp_path / "Laikipia") as both:
        merge_catalogue(named, stations.folder)
        merge_catalogue(both, named.folder)
        history.undo(both)
        history.redo(both)
        sites.import_sites(both, write_table(tmp_path / "s.csv", "site notes", ("Creek", "wet")))
        piebald.export(both, "camtrap-dp", tmp_path / "dp", locations=False)
        piebald.export(both, "archive", tmp_path / "a.piebald", locations=False)
    held = (
        zipfile.ZipFile(tmp_path / "a.piebald").read("catalogue.sqlite")
        + (tmp_path / "dp" / "datapackage.json").read_bytes()
    )
    assert [each for each in (b"Mukogodo", b"Laikipia", b"Creek", b"Stream", b"2025-03-16") if each in held] == []


def test_a_down_time_outside_its_period_and_one_site_without_its_zone_are_pointed_out(tmp_path):
    table = write_table(
        tmp_path / "stations.csv",
        "Station utm_x utm_y zone Setup_date Retrieval_date Problem1_from Problem1_to",
        ("Ridge", 526000, 604000, "50N", "2025-04-02", "2025-05-27", "2025-07-04", "2025-07-05"),
        ("Creek", 523000, 606000, "", "2025-04-02", "2025-05-27", "2025-04-01", "2025-04-03"),
    )
    metres, down = read_sites(table, piebald.Reading()).remarks[8:]
    assert "1 site, such as Creek. Those cannot share a map" in metres
    assert down.startswith("Ridge's down time from 2025-07-04 lies outside")
