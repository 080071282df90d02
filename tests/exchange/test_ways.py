import pytest

from piebald.exchange.sources import read_sources
from piebald.exchange.ways import UNNAMED, ways_to_read
from piebald.workflows.importing import preview
from tests.exchange.test_filing import filed, said


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("Bella Daisy", "Bella Daisy"),
        ("F01/1 F01/2 M02/1", "F01 F01 M02"),
        ("F01_1.jpg F01_2.jpg M02_1.jpg", "F01 F01 M02"),
        ("Bella.jpg Daisy.jpg", "Bella Daisy"),
        ("IMG_1.jpg IMG_2.jpg", "Kruger Kruger"),
        (" ".join(f"{number}.jpg" for number in range(13)), " ".join("?" * 13)),
        ("Creek Ridge", "?:Creek ?:Ridge"),
        ("A1/DCIM/100RECNX B2/DCIM/100RECNX", "?:A1 ?:B2"),
        ("2023 2024", "? ?"),
    ],
)
def test_the_likeliest_way_comes_first(tmp_path, paths, expected):
    ways = ways_to_read(filed(tmp_path / "Kruger", paths))
    assert said(ways[0].read([tmp_path / "Kruger"])) == expected
    assert UNNAMED in ways


def test_a_cow_may_be_called_like_a_site_or_a_year(tmp_path):
    for folder, paths in ((tmp_path / "a", "Meadow Ridge"), (tmp_path / "b", "2023 2024")):
        assert paths in [said(way.read([folder])) for way in ways_to_read(filed(folder, paths))]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("Mpala/2024 Sosian/2024", "?:Mpala ?:Sosian"),
        ("2024/Mpala 2024/Sosian", "?:Mpala ?:Sosian"),
        ("Ridge/A1 Ridge/B2", "?:Ridge ?:Ridge"),
        ("2023 2024", "? ?"),
        ("a.jpg b.jpg", "? ?"),
    ],
)
def test_the_folders_of_a_heap_are_its_sites(tmp_path, paths, expected):
    filed(tmp_path / "heap", paths)
    assert said(UNNAMED.read([tmp_path / "heap"])) == expected


def test_site_folders_that_are_given_one_by_one_are_sites_too(tmp_path):
    filed(tmp_path, "Mpala Sosian")
    assert said(UNNAMED.read([tmp_path / "Mpala", tmp_path / "Sosian"])) == "?:Mpala ?:Sosian"


def test_a_year_that_is_taken_for_a_date_is_not_also_doubted(tmp_path):
    filed(tmp_path / "survey", "Creek/2024 Ridge/2024")
    plan = preview(None, read_sources(tmp_path / "survey"))
    assert "“2024”" not in " ".join(plan.warnings)
    assert "Dates: none (a year such as 2024 gives no photo its day)" in plan.account()
