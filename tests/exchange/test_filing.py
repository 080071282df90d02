from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import piebald
from piebald.catalogue import reading
from piebald.exchange import layout, names
from piebald.exchange.clocks import far_from_the_rest
from piebald.exchange.sources import read_sources
from piebald_app.cli import main
from tests.helpers import tiny_photo


def filed(root, paths, **how):
    for number, path in enumerate(paths.split()):
        tiny_photo(root / (path if path.endswith(".jpg") else f"{path}/{number}.jpg"), number)
    return read_sources(root, piebald.Reading(**how))


def said(source):
    return " ".join(":".join(filter(None, (e.identity or "?", e.side, e.location))) for e in source.entries)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("F01/Left F01/Right M02/Left M02", "F01:left F01:right M02 M02:left"),
        ("L/F01 R/F01", "F01:left F01:right"),
        ("Ridge/F01/L Creek/F01/R Creek/M02/L", "F01:right:Creek M02:left:Creek F01:left:Ridge"),
        ("F01/Ridge M02/Creek", "F01:Ridge M02:Creek"),
        ("F01/Ansa F01/Boru M02/Ansa", "F01:Ansa F01:Boru M02:Ansa"),
        ("F01/2024-03-01 M02/2024-03-02/100RECNX", "F01 M02"),
        ("Bella Meadow Tiger 2019", "2019 Bella Meadow Tiger"),
        ("F01_left F01_right", "F01:left F01:right"),
        ("F01 Unknown F01+M02 F03?", "F01 ? ? ?"),
        ("F01/1 F01/2 M02/1", "? ? ?"),
        ("Tiger/1 Leopard/1 Leopard/2", "? 2 ?"),
        ("Site1/2024-03-01 Site2/2024-03-01", "?:Site1 ?:Site2"),
        ("Bella Daisy Daisy/udder loose.jpg", "? Bella Daisy ?"),
        ("F01_1.jpg M02_1.jpg", "? ?"),
        ("Left Right", "Kruger:left Kruger:right"),
    ],
)
def test_each_folder_level_is_worked_out_or_the_photo_waits(tmp_path, paths, expected):
    source = filed(tmp_path / "Kruger", paths)
    assert said(source) == expected
    assert all(bool(each.identity) != bool(each.doubt) for each in source.entries)


def test_a_layout_or_a_pattern_settles_it(tmp_path):
    assert said(filed(tmp_path / "a", "F01/1 M02/1", layout="animal/nothing")) == "F01 M02"
    assert said(filed(tmp_path / "b", "F01_L_1.jpg x.jpg", name_pattern="{animal}_{side}_*")) == "F01:left ?"
    with pytest.raises(piebald.PiebaldError, match="“cow” is not"):
        filed(tmp_path / "c", "F01", layout="cow")


@given(st.permutations(["site", "animal", "side", "date"]))
def test_levels_are_told_apart_in_any_order(order):
    values = {"site": ("Ridge", "Creek"), "animal": ("F01", "M02"), "side": ("L", "R"), "date": ("2024-03-01",) * 2}
    placed = layout.guess({("Kruger", *(values[level][n] for level in order)): [] for n in (0, 1)})
    assert set(placed.values()) == {layout.Placed(("nothing", *order))}


def test_keywords_name_photos_and_a_contradicted_folder_waits(tmp_path):
    def packet(name):
        keywords = f"<lr:hierarchicalSubject><li>Individual|{name}</li></lr:hierarchicalSubject>"
        return f'<a xmlns:lr="http://ns.adobe.com/lightroom/1.0/">{keywords}</a>'

    filed(tmp_path / "a", "roll/a.jpg roll/b.jpg roll/c.jpg")
    Image.new("RGB", (9, 9)).save(tmp_path / "a/roll/a.jpg", xmp=packet("F01").encode())
    (tmp_path / "a/roll/b.xmp").write_text(packet("M02"))
    assert said(read_sources(tmp_path / "a")) == "F01 M02 ?"
    filed(tmp_path / "b", "F01/a.jpg M02/b.jpg")
    (tmp_path / "b/F01/a.jpg.xmp").write_text(packet("M02"))
    assert said(read_sources(tmp_path / "b")) == "? M02"


@pytest.mark.parametrize("word", ["#N/A", "#REF!", "____", "n/a", "Unknown 3", "?", "F01?", "F01; M02", "F01/M02"])
def test_words_that_are_not_one_name(word):
    assert word in names.doubt_about(word)


@pytest.mark.parametrize("word", ["Nan", "0", "UK 123/456", "Una", "Newton", "#12", "Daisy May", "牛"])
def test_names_that_only_look_odd(word):
    assert names.doubt_about(word) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('path,identity,notes\n0.jpg,A,"lame\n1.jpg,B,\n2.jpg,C,"x"\n', "A B C"),
        ('path,identity,notes\n0.jpg,A,"two\nlines, fine"\n1.jpg,"B\n', "A ?"),
        ("path,notes,identity\n0.jpg,lame, left leg,A\n1.jpg,,B\n", "? B"),
        ("id,path,name\n1,0.jpg,A\n2,1.jpg,A\n", "A A"),
        ("id,path,Kuh\n1,0.jpg,A\n2,1.jpg,A\n", "? ?"),
    ],
)
def test_a_table_is_not_misread_in_silence(tmp_path, text, expected):
    (tmp_path / "t.csv").write_text(text)
    source = read_sources(tmp_path / "t.csv")
    assert said(source) == expected
    assert source.warnings or source.entries[0].doubt


def test_fields_split_over_columns_and_absurd_numbers(tmp_path, empty):
    tiny_photo(tmp_path / "a/b/1.jpg", 0)
    rows = ["10,20,50,60,", "0,0,1e308,1e308,", ",,,," + "9" * 23]
    header = "File,RelativePath,Individual,Year,Month,Day,xmin,ymin,xmax,ymax,frame_ms\n"
    (tmp_path / "t.csv").write_text(header + "".join(f"1.jpg,a\\b,F01,2024,3,4,{row}\n" for row in rows))
    assert [each.entry.row for each in piebald.enrol(empty, tmp_path / "t.csv", study=False).skipped] == [3, 4]
    (seed,) = reading.seeds(empty)
    assert (str(seed.box), seed.photo.taken_at) == ("[10, 20, 40, 40]", datetime(2024, 3, 4))


def test_the_preview_and_enrolling_say_the_same(tmp_path, empty, listener, capsys):
    filed(tmp_path / "in", "F01/L/2024-03-01.jpg F01/R/2024-03-05.jpg M02/L/2000-01-01.jpg unknown/L")
    (tmp_path / "in/scan.pdf").touch()
    assert main(["enrol", str(tmp_path / "new"), str(tmp_path / "in"), "--preview"]) == 0
    shown = capsys.readouterr().out
    report = piebald.enrol(empty, tmp_path / "in", study=False, progress=listener)
    assert (report.added, report.queued) == (3, 1)
    assert all(notice in shown for notice in listener.notices)
    for part in (
        "F01 (2), M02 (1)",
        "2000-01-01 to 2024-03-05",
        "such as L, R were taken for the side",
        "scan.pdf",
        "clock",
    ):
        assert part in shown


def test_two_seasons_are_no_wrong_clock():
    seasons = [date(year, 5, day) for year in (2018, 2023) for day in (1, 9)]
    assert far_from_the_rest([*seasons, date(1970, 1, 1), date(2999, 5, 5)]) == {date(1970, 1, 1), date(2999, 5, 5)}
    assert far_from_the_rest(seasons) == far_from_the_rest([]) == set()
