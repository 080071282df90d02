"""Inputs that lie close to one that is read another way."""

from datetime import datetime

import pytest
from openpyxl import load_workbook

import piebald
from piebald.exchange import names
from piebald.exchange.sources import read_sources
from tests.helpers import tiny_photo, write_table


def table(folder, text):
    (folder / "t.csv").write_text(text, encoding="utf-8")
    return read_sources(folder / "t.csv")


def filed(folder, *places):
    for number, place in enumerate(places):
        tiny_photo(folder / "in" / place / "1.png", number)
    by_place = {
        each.path.parent.relative_to(folder / "in").as_posix(): each for each in read_sources(folder / "in").entries
    }
    return [by_place[place] for place in places]


def test_a_note_over_two_lines_that_names_a_photo_is_one_note(tmp_path):
    read = table(tmp_path, 'path,identity,notes\na.jpg,A,"see also\nb.jpg, which is better"\nc.jpg,C,\n')
    assert [each.identity for each in read.entries] == ["A", "C"]
    assert not read.warnings


def test_a_stray_quote_inside_a_row_is_named_and_shifts_no_name(tmp_path):
    read = table(tmp_path, 'path,notes,identity,sex\n"a.jpg","oops,"Bella","F"\n"b.jpg","x","Daisy","F"\n')
    assert [each.identity for each in read.entries] == ["Bella", "Daisy"]
    assert "row 2" in read.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "Bella (L) & Daisy (R)",
        "F01 / M102",
        "Bella/Rose",
        "Bella-Daisy",
        "UnknownMale",
        "can't tell",
        "Needs ID",
        "Rejects",
    ],
)
def test_doubtful_names(text):
    assert names.doubt_about(text, {"Bella", "Daisy", text})


@pytest.mark.parametrize(
    "text", ["UK 123/456", "Mary-Jane", "Bella II", "McNew", "Bella (Red)", "NL/0123", "Uncle Tom"]
)
def test_good_names(text):
    assert not names.doubt_about(text, {"Bella", "Daisy", text})


def test_l_and_r_are_sides_beside_an_odd_folder(tmp_path):
    entries = filed(tmp_path, "Bella/L", "Bella/R", "Daisy/L", "Daisy/closeup")
    assert [(each.identity, each.side) for each in entries[:3]] == [
        ("Bella", "left"),
        ("Bella", "right"),
        ("Daisy", "left"),
    ]
    assert entries[3].identity == "Daisy"


@pytest.mark.parametrize("tags", [("SD01", "SD02"), ("LOC001", "LOC002")])
def test_tags_like_cards_are_animals_only_with_no_animal_below(tmp_path, tags):
    assert tuple(each.identity for each in filed(tmp_path / "herd", *tags)) == tags
    assert [each.identity for each in filed(tmp_path / "cards", f"{tags[0]}/Bella", f"{tags[1]}/Rose")] == [
        "Bella",
        "Rose",
    ]


def test_folders_taken_for_something_else_say_so(tmp_path):
    assert "“Bear” is taken for a species" in filed(tmp_path, "Bear", "Fox")[0].doubt


def test_map_coordinates_are_no_box(tmp_path):
    read = table(tmp_path, "path,identity,x,y,width,height\na.jpg,A,512345,4567890,40,40\n")
    assert read.entries[0].box is None
    assert "Left out the column “x”." in read.left_out


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("date,time", "2024-03-15,0.5", "2024-03-15 12:00"),
        ("date,time", "2024-03-15,930", "2024-03-15 09:30"),
        ("date,time", "2024-03-15,14.30", "2024-03-15 14:30"),
        ("date,hour,minute", "2024-03-15,14,NA", "2024-03-15 14:00"),
        ("time", "2024-03-15 10:00", "2024-03-15 10:00"),
        ("year,month,day", "98,3,4", "1998-03-04"),
    ],
)
def test_times_as_people_write_them(tmp_path, header, cells, expected):
    assert table(tmp_path, f"path,identity,{header}\na.jpg,A,{cells}\n").entries[0].date == datetime.fromisoformat(
        expected
    )


def test_an_impossible_time_is_named(tmp_path):
    assert "the time “25:99”" in table(tmp_path, "path,identity,date,time\na.jpg,A,2024-03-15,25:99\n").warnings[0]


@pytest.mark.parametrize(("locations", "expected"), [(True, "Mpala.North"), (False, None)])
def test_a_location_id_from_wildbook_goes_back_to_it(empty, tmp_path, locations, expected):
    header = "MarkedIndividual.individualID Encounter.locationID Encounter.mediaAsset0"
    sheet = write_table(tmp_path / "in.csv", header, ("Z1", "Mpala.North", tiny_photo(tmp_path / "a.png", 0).name))
    piebald.enrol(empty, sheet, study=False)
    piebald.export(empty, "wildbook", tmp_path / "out.xlsx", locations=locations)
    row = dict(zip(*load_workbook(tmp_path / "out.xlsx").active.values, strict=True))
    assert row["Encounter.locationID"] == expected
