import random
from datetime import date

import pytest

import piebald
from piebald.catalogue import fields, history, reading
from piebald.catalogue.places import site_folders
from piebald.catalogue.places.positions import Neighbourhood, Position, metres_between
from piebald.catalogue.places.sites import Period, Site, Sites
from piebald.catalogue.search import filters
from piebald.exchange.source import ReadOptions
from piebald.exchange.tables.site_table import is_site_table, read_sites
from piebald.workflows import annotating, details, sites
from piebald_app.cli import main
from tests.helpers import contents, photos_of, rows_of, tiny_photo


def photos_at(catalogue):
    return {each.name: each.photos for each in Sites(catalogue)}


def test_places_and_near_fixes_are_sites_with_nothing_stored(enrol_rows):
    rows = [
        ("Salt_Lick", 1, 36),
        ("salt lick", "", ""),
        ("", 1.0005, 36),
        ("", 2, 36),
        ("", 2.0008, 36),
        ("", 2.01, 36),
    ]
    catalogue = enrol_rows("site lat lon identity", *((*row, "Ann") for row in [*rows, ("", "", "")]))
    assert photos_at(catalogue) == {"GPS 2.0000, 36.0000": 2, "GPS 2.0100, 36.0000": 1, "Salt_Lick": 3}
    assert not contents(catalogue)["site"]
    assert filters.count(catalogue, piebald.Filter(site="GPS 2.0000, 36.0000")) == 2
    sites.edit_site(catalogue, "GPS 2.0000, 36.0000", "Pond", Position(2, 36), [])
    assert photos_at(enrol_rows("lat lon identity", (2.0002, 36, "Ann")))["Pond"] == 3


def test_a_person_says_which_folders_are_sites(empty, tmp_path):
    for number, folder in enumerate(("Fig tree/100MEDIA", "Fig tree/101MEDIA", "K7/100MEDIA")):
        tiny_photo(tmp_path / "cards" / folder / f"{number}.jpg", number)
    piebald.enrol(empty, tmp_path / "cards", how=ReadOptions(folder_names=False), queue_unnamed=True, study=False)
    levels = site_folders.levels(empty)
    assert list(map(list, levels)) == [["cards"], ["Fig tree", "K7"], ["100MEDIA", "101MEDIA"]]
    sites.place_by_folder(empty, levels[1])
    assert photos_at(empty) == {"Fig tree": 2, "K7": 1}
    assert not site_folders.levels(empty)


def test_the_nearest_is_found_anywhere_on_earth():
    chance = random.Random(0)
    for latitude, longitude in ((0, 0), (-45, 179.999), (89.99, 10)):
        fixes = [Position(latitude + chance.uniform(0, 0.004), longitude + chance.uniform(0, 0.004)) for _ in range(90)]
        near = Neighbourhood()
        for each in fixes[:10]:
            near.add(each, each)
        for fix in fixes[10:]:
            metres, nearest = min((metres_between(fix, each), each) for each in fixes[:10])
            assert near.nearest(fix) == (nearest if metres < 100 else None)


def test_editing_and_merging_undo_whole_and_old_names_still_lead_there(study, enrol_rows):
    before = contents(study)
    sites.edit_site(study, "Ridge", "High ridge", Position(0.001, 39), [Period("2025-02-01")], "Windy")
    sites.merge_sites(study, ["Creek", "High ridge"], "High ridge")
    sites.delete_site(study, "Dune")
    ridge = Sites(study).named("ridge")
    assert (ridge.name, ridge.position, ridge.photos, len(ridge.periods)) == ("High ridge", (0.001, 39), 7, 3)
    enrol_rows("identity site", ("Eve", "creek"))
    assert reading.sighting(study, photos_of(study, "Eve")[0]).photo.location == "High ridge"
    annotating.set_location(study, photos_of(study, "Eve"), "Salt lick")
    assert photos_at(study) == {"High ridge": 7, "Salt lick": 3}
    for _ in range(5):
        history.undo(study)
    assert contents(study) == before


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda c: sites.add_site(c, "RIDGE"), "already a site"),
        (lambda c: sites.add_site(c, " "), "needs a name"),
        (lambda c: sites.add_site(c, "Far", Position(91, 0)), "latitude"),
        (lambda c: sites.add_site(c, "Odd", None, [Period("2025-03-02", "2025-03-01")]), "before it starts"),
        (lambda c: sites.delete_site(c, "Ridge"), "merge it"),
    ],
)
def test_a_slip_changes_nothing(study, change, why):
    before = contents(study)
    with pytest.raises(piebald.PiebaldError, match=why):
        change(study)
    assert contents(study) == before


def test_a_table_as_people_save_it(tmp_path, capsys):
    table = tmp_path / "stations.csv"
    lines = [
        "Cameras 2025",
        "",
        "Station;LAT;Long;Set up;Retrieved;Habitat",
        "007;-1,5;36,25;13/03/2025;01/04/2025;bush",
    ]
    lines += ["", "Ford;1°30'S;36°15′36″E;14.03.2025;;", "Bad;123;36;;;", "Late;1;36;02/04/2025;01/04/2025;"]
    table.write_text("\r\n".join(lines), encoding="utf-16")
    assert main(["import", str(tmp_path / "cat"), str(table)]) == 0
    said = "".join(capsys.readouterr())
    assert all(each in said for each in ("2 sites added", "row 7", "123", "row 8", "before it starts", "Habitat"))
    with piebald.Catalogue(tmp_path / "cat") as catalogue:
        assert [(each.name, each.position, each.periods) for each in Sites(catalogue)] == [
            ("007", (-1.5, 36.25), (Period("2025-03-13", "2025-04-01"),)),
            ("Ford", (-1.5, pytest.approx(36.26)), (Period("2025-03-14"),)),
        ]
        assert sites.import_sites(catalogue, table).unchanged == 2
        assert len(history.lines(catalogue)) == 1
    table.write_text("site,lat,lon\nA,x,y\n")
    with pytest.raises(piebald.PiebaldError, match=r"stations\.csv has no usable site.*row 2"):
        read_sites(table, ReadOptions())
    for other in (
        "tag,site\n7,Barn\n",
        "name,location\nBella,Barn\n",
        "no,location,breed\n7,Barn,Jersey\n",
        "file,site,lat,lon\na.jpg,A,1,2\n",
    ):
        table.write_text(other)
        assert not is_site_table(table)


def test_sites_travel_through_camtrap_dp_and_merges(study, tmp_path):
    def facts(catalogue):
        return [(e.name, e.position, [(p.first_day, p.last_day) for p in e.periods]) for e in Sites(catalogue)]

    piebald.export(study, "camtrap-dp", tmp_path / "p")
    assert len(rows_of(tmp_path / "p" / "deployments.csv")) == 5
    with piebald.Catalogue(tmp_path / "again") as again:
        piebald.enrol(again, tmp_path / "p", study=False)
        assert facts(again) == facts(study)
        history.undo(again)
        assert not facts(again)
        piebald.merge_catalogue(again, study.folder)
        assert facts(again) == facts(study)
    piebald.export(study, "camtrap-dp", tmp_path / "q", filter=piebald.Filter(date(2025, 3, 2), date(2025, 3, 3)))
    rows = rows_of(tmp_path / "q" / "deployments.csv")
    assert [(e["locationName"], e["deploymentStart"][8:10], e["deploymentEnd"][8:10]) for e in rows] == [
        ("Creek", "02", "02"),
        ("Ridge", "02", "03"),
        ("Salt lick", "03", "03"),
    ]


@pytest.mark.parametrize(
    ("text", "is_of_sites"),
    [
        ('Name,Position\nA,"1, 2"', True),
        ('Site,GPS,Habitat\nA,"1, 2",bush', True),
        ("Camera ID,Latitude,Longitude,Start,End\nA,1,2,2025-01-01,ongoing", True),
        ("Site ID,Name,Start,End\nA,Ford,2025-01-01,2025-01-02", True),
        ("Site,Habitat\nA,bush", True),
        ("Name,Position\nBella,leader", False),
        ("Location,Name,Breed\nBarn,Bella,Jersey", False),
        ("Location,No,Breed\nBarn,7,Jersey", False),
        ("Individual ID,Location,Lat,Lon\nAnn,Ford,1,2", False),
        ("Ear tag no,Location,From\n7,Barn,2025-01-01", False),
    ],
)
def test_sites_and_animals_are_not_taken_for_each_other(tmp_path, text, is_of_sites):
    (table := tmp_path / "t.csv").write_text(text)
    assert is_site_table(table) == is_of_sites
    assert not is_of_sites or [each.name for each in read_sites(table, ReadOptions()).sites] == ["A"]


def test_importing_again_after_a_merge_moves_nothing(study, tmp_path, listener):
    sites.merge_sites(study, ["Salt lick", "Ridge"], "Ridge")
    before = contents(study)
    sites.import_sites(study, tmp_path / "sites.csv", progress=listener)
    assert contents(study) == before
    assert "former name of Ridge, which keeps its position, 5.6 km away" in " ".join(listener.notices)


def test_cameras_that_start_on_one_day_lose_no_effort(empty, tmp_path, listener):
    short, long = Period("2025-01-01", "2025-01-05"), Period("2025-01-01", "2025-01-25")
    sites.add_site(empty, "Pond", None, [short])
    sites.add_site(empty, "Pool", None, [long, short])
    sites.merge_sites(empty, ["Pond", "Pool"], "Pond")
    (table := tmp_path / "t.csv").write_text("site,start,end\nFord,2025-01-01,2025-01-25\nFord,2025-01-01,2025-01-05")
    sites.import_sites(empty, table)
    assert [each.periods for each in Sites(empty)] == [(long,), (long,)]
    table.write_text("site,start,end\nFord,2025-01-10,2025-01-25\nPond,2025-01-25,2025-02-25")
    sites.import_sites(empty, table, progress=listener)
    assert [each[:42] for each in listener.notices if "overlaps" in each] == [
        "Ford also keeps its period from 2025-01-01"
    ]


def test_unnamed_deployments_at_one_spot_are_one_site(study, listener):
    spots = [Position(0.0003, 39), Position(5, 39), Position(5.0003, 39)]
    with history.decide(study, "site", "Took in sites") as decision:
        assert sites.take_in(decision, [Site("", each) for each in spots], listener).added == 1
    assert Sites(study).named("Ridge").position == (0, 39)


def test_a_colleagues_spelling_makes_no_second_site_or_field(study, tmp_path):
    details.add_field(study, "Coat")
    before = contents(study)
    with piebald.Catalogue(tmp_path / "theirs") as theirs:
        sites.add_site(theirs, "salt_lick", None, [Period("2025-04-01", "2025-04-05")])
        details.add_field(theirs, "coat", "number")
    for _ in range(2):
        piebald.merge_catalogue(study, tmp_path / "theirs")
    lick = Sites(study).named("salt_lick")
    assert (len(Sites(study)), lick.name, lick.photos, len(lick.periods)) == (4, "Salt lick", 2, 2)
    assert [(each.name, each.type) for each in fields.own_fields(study)] == [("Coat", "text")]
    assert [(e[1], e[3]) for e in contents(study)["conflict"]] == [("field", "type")], "a spelling is no conflict"
    history.undo(study)
    assert contents(study) == before
