import math
import re
from datetime import date

import pytest

import piebald
from piebald.catalogue.places.positions import Position
from piebald.catalogue.places.sites import Period
from piebald.workflows import review, sites
from tests.helpers import photos_of


def rows(path):
    return [line.split() for line in path.read_text().splitlines() if not line.startswith("#")]


def test_secr_gets_traps_in_metres_with_usage_and_sex(study, tmp_path):
    assert piebald.export(study, "secr", tmp_path / "o.txt", occasion_days=2) == 8
    assert [" ".join(row) for row in rows(tmp_path / "o.txt") if row[2] == "2"] == [
        "2025-03-01 Ann 2 Salt-lick female",
        "2025-03-01 Bo 2 Ridge male",
        "2025-03-01 Cy 2 Salt-lick NA",
    ]
    traps = {name: ((float(x), float(y)), used) for name, x, y, *used in rows(tmp_path / "o-traps.txt")}
    assert {name: " ".join(used) for name, (_, used) in traps.items()} == {
        "Creek": "1 0 1",
        "Dune": "0 0 0.5",
        "Ridge": "1 1 1",
        "Salt-lick": "0 1 1",
    }
    assert traps["Ridge"][0] == (500_000, 0), "the equator, on the central meridian of UTM zone 37"
    assert math.dist(traps["Ridge"][0], traps["Salt-lick"][0]) == pytest.approx(5560, rel=0.005)

    piebald.export(study, "secr", tmp_path / "s.txt", locations=False)
    hidden = rows(tmp_path / "s-traps.txt")
    assert [float(each) for row in hidden for each in row[1:3]] == pytest.approx(
        [0, 3316, 4451, 0, 0, 0, 4451, 3316], abs=1
    )
    assert {row[3] for row in rows(tmp_path / "s.txt")} <= {row[0] for row in hidden} == {f"site{n}" for n in "1234"}
    assert "UTM" not in (tmp_path / "s-traps.txt").read_text()


def test_without_positions_secr_is_told_why_there_are_no_traps(unplaced, tmp_path, listener):
    piebald.export(unplaced, "secr", tmp_path / "o.txt", progress=listener)
    assert len(rows(tmp_path / "o.txt")) == 8
    assert not (tmp_path / "o-traps.txt").exists()
    assert "no trap file, because 3 sites have no position (Creek, Ridge, Salt lick)" in " ".join(listener.notices)


def test_each_session_has_its_own_usage(study, enrol_rows, tmp_path, listener):
    sites.add_site(
        study, "Pond", Position(0.01, 39), [Period("2025-09-01", "2025-09-02"), Period("2026-02-01", "2026-02-03")]
    )
    enrol_rows("identity site date", ("Eve", "Ridge", "2025-09-02 10:00"))
    review.confirm(study, photos_of(study, "Eve"), "NONE")
    piebald.export(study, "secr", tmp_path / "o.txt", sessions="season", progress=listener)
    assert rows(tmp_path / "o.txt")[-1][:4] == ["2025-09-01", "NONE_", "2", "Ridge"]
    assert "Left out 2026-02-01 to 2026-02-03: secr refuses a session without captures." in listener.notices
    used = {row[0]: row[3] for row in rows(tmp_path / "o-traps-2025-09-01.txt")}
    assert used == {"Creek": "00", "Dune": "00", "Pond": "11", "Ridge": "01", "Salt-lick": "00"}
    assert "outside the camera's periods (Ridge on 2025-09-02)" in " ".join(listener.notices)
    piebald.export(study, "secr", tmp_path / "y.txt", sessions="year")
    assert {row[0] for row in rows(tmp_path / "y.txt")} == {"2025-03-01"}


def test_mark_gets_groups_a_start_and_a_range(study, tmp_path):
    wanted = piebald.Filter(until=date(2025, 3, 5))
    piebald.export(
        study, "mark", tmp_path / "o.inp", occasion_days=2, group_by="Sex", start=date(2025, 2, 28), filter=wanted
    )
    assert (tmp_path / "o.inp").read_text().splitlines() == [
        "/* Group 1 = female */",
        "/* Group 2 = male */",
        "/* Group 3 = not known */",
        "/* Ann */ 111 1 0 0;",
        "/* Bo */ 110 0 1 0;",
        "/* Cy */ 001 0 0 1;",
    ]
    with pytest.raises(piebald.PiebaldError, match="no field called “pack”"):
        piebald.export(study, "mark", tmp_path / "p.inp", group_by="pack")


def test_a_place_name_that_covers_a_park_is_no_silent_detector(enrol_rows, tmp_path, listener):
    rows = [("Ann", "Mara", "2025-03-01", 1, 36), ("Ann", "Mara", "2025-03-02", 1.1, 36)]
    piebald.export(enrol_rows("identity site date lat lon", *rows), "secr", tmp_path / "o.txt", progress=listener)
    assert "some photos of Mara were taken over 1,000 m from it" in " ".join(listener.notices)


def test_secr_gets_no_occasion_without_a_detector_in_use(study, enrol_rows, tmp_path, listener):
    sites.add_site(study, "Pond", Position(0.01, 39), [Period("2025-03-10", "2025-03-11")])
    sites.add_site(study, "Nowhere", None, [Period("2025-03-08", "2025-03-08")])
    enrol_rows("identity site date", ("Eve", "Pond", "2025-03-11 10:00"))
    piebald.export(study, "secr", tmp_path / "o.csv", progress=listener)
    used = {name: usage for name, _, _, usage in rows(tmp_path / "o-traps.txt")}
    assert all("1" in each for each in zip(*used.values(), strict=True)) and used["Pond"] == "00000011"
    assert (tmp_path / "o.csv").read_text().splitlines()[-1] == "2025-03-01,Eve,8,Pond,NA", (
        "secr splits a .csv at commas"
    )
    assert "Left out 3 occasions on which no camera ran" in " ".join(listener.notices)
    assert listener.notices[-1].endswith('covnames = "sex", noccasions = c(8))')
    piebald.export(study, "secr", tmp_path / "o.txt", occasion_days=7, progress=listener)
    assert "binary.usage = FALSE" in listener.notices[-1]


def test_rmark_gets_each_record_on_one_line(study, tmp_path, listener):
    piebald.export(study, "mark", tmp_path / "o.inp", start=date(2024, 3, 1), group_by="sex", progress=listener)
    records = [each for each in (tmp_path / "o.inp").read_text().splitlines() if "Group" not in each]
    assert [bool(re.fullmatch(r"/\* \w+ \*/ [01]{371}( [01]){3};", each)) for each in records] == [True] * 4
    assert listener.notices[-1] == (
        'In R: convert.inp("o.inp", group.df = data.frame(group = c("female", "male", "not known")))'
    )
