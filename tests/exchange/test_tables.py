from datetime import datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook

from piebald import PiebaldError, ReadOptions, limits
from piebald.errors import AmbiguousDates
from piebald.exchange.sources import read_sources
from piebald.exchange.tables import sheets
from piebald.exchange.tables.dates import parse_date
from piebald.photos.box import Box

CLEAN = "path,identity,date\nsub/é.jpg,007,2025-03-31\nb.jpg,998240000050839,2025-04-01\nc.jpg,NA,\n"
EXPECTED = [
    ("sub/é.jpg", "007", datetime(2025, 3, 31)),
    ("b.jpg", "998240000050839", datetime(2025, 4, 1)),
    ("c.jpg", "NA", None),
]


def read(tmp_path, text, encoding="utf-8", **how):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    return read_sources(tmp_path / "t.csv", ReadOptions(**how))


def facts(source, folder):
    return [(each.path.relative_to(folder).as_posix(), each.identity, each.date) for each in source.entries]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("path,identity,date", "File Name,Ear Tag,DATE"),
        "Photos\nexported, today\n\n" + CLEAN.replace("\nb", "\n,,\n\nb"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("sub/", "sub\\"),
        CLEAN.replace("007", '="007"'),
        CLEAN.replace("2025-03-31", "31/03/2025").replace("2025-04-01", "01/04/2025"),
        CLEAN.replace("2025-03-31", "3/31/25").replace("2025-04-01", "4/1/25"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, text, encoding):
    assert facts(read(tmp_path, text, encoding), tmp_path) == EXPECTED


def test_utf_16_without_its_mark_is_refused_by_name(tmp_path):
    with pytest.raises(PiebaldError, match=r"t\.csv .* byte-order mark"):
        read(tmp_path, CLEAN, "utf-16-le")


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-03",
        "2025/4/3",
        "03.04.2025",
        "3 Apr 2025",
        "April 3, 2025",
        "03-Apr-25",
        "20250403",
        "45750",
        "2025:04:03",
        "2025年4月3日",
    ],
)
def test_date_spellings(text):
    assert parse_date(text) == datetime(2025, 4, 3)


def test_ambiguous_dates_are_asked_about_and_unreadable_ones_are_named(tmp_path):
    text = "path,date\na.jpg,01/02/2025\nb.jpg,spring\n"
    with pytest.raises(AmbiguousDates, match=r"t\.csv, row 2: the date 01/02/2025"):
        read(tmp_path, text)
    source = read(tmp_path, text, day_first=False)
    assert [each.date for each in source.entries] == [datetime(2025, 1, 2), None]
    assert "row 3: the date “spring”" in source.warnings[0]


def test_a_workbook_keeps_tags_and_refuses_mangled_ones(tmp_path):
    book = Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet()
    for row in [
        ["Herd"],
        [],
        ["Photo", "Tag"],
        *(["a.jpg", tag] for tag in ("007", 7, 998240000050839, 9.9824e14, datetime(2025, 3, 12))),
    ]:
        sheet.append(row)
    sheet["B5"].number_format = "0000"
    book.save(tmp_path / "t.xlsx")
    entries = read_sources(tmp_path / "t.xlsx").entries
    assert [each.identity for each in entries] == ["007", "0007", "998240000050839", "", ""]
    assert "Excel has shortened" in entries[3].problem
    assert "into the date" in entries[4].problem


@given(
    name=st.text("=+-@'\",;\t<>/\\ é牛07aN", min_size=1).map(str.strip).filter(bool),
    suffix=st.sampled_from([".csv", ".tsv", ".xlsx"]),
)
@example(name="é牛", suffix=".csv")
def test_any_name_stays_text_and_comes_back(tmp_path, name, suffix):
    sheets.write_rows(tmp_path / f"t{suffix}", ["path", "identity"], [["a.jpg", name]])
    entry = read_sources(tmp_path / f"t{suffix}").entries[0]
    assert entry.identity == name or (not entry.identity and f"“{name}”" in entry.doubt)
    if suffix == ".csv":
        assert (tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()[1][6:].lstrip('"')[:1] not in (
            "=",
            "+",
            "-",
            "@",
        ) or name[0] == '"'


def test_wildlife_datasets_columns(tmp_path):
    text = "image_id,identity,path,bbox,orientation\n"
    text += '1,t1,a.jpg,"[1, 2, 30, 40]",Left\n2,unknown,b.jpg,,\n3,t1,c.jpg,[1 2],\n'
    first, second, third = read(tmp_path, text).entries
    assert (first.box, first.side, second.identity) == (Box(1, 2, 30, 40), "left", "")
    assert "not four numbers" in third.problem


def test_suggestions_do_not_pass_for_names(tmp_path):
    source = read(tmp_path, "path,identity,confidence,candidate_1\na.jpg,Bella,0.9,Bella\n")
    assert source.entries[0].identity == ""
    assert "suggestions" in source.warnings[0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no “path” column"),
        ("a,b\n1,2\n", "no “path” column"),
        ("path\n", "no photos"),
        ("path,id,name\na,1,x\n", "two columns"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, text, reason):
    with pytest.raises(PiebaldError, match=reason):
        read(tmp_path, text)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROWS_PER_TABLE", 2)
    with pytest.raises(PiebaldError, match="limit of 2"):
        read(tmp_path, CLEAN)
