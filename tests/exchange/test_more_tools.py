"""MatchyPatchy's export, Wildbook's newer columns, and what photo managers write beside EXIF."""

import csv
import io
import os
import struct

import pytest

import piebald
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import read_sources
from piebald.exchange.tables import sheets
from piebald.photos.decode import read_facts
from tests.helpers import tiny_photo, write_table


def test_matchypatchy_s_names_boxes_sides_and_stations(tmp_path):
    header = "id frame bbox_x bbox_y bbox_w bbox_h viewpoint individual_id filepath name station.id station.name"
    table = write_table(
        tmp_path / "export.csv",
        header,
        (1, 0, 0, 0, 0.5, 1, "0.0", "7.0", "a.jpg", "Amber", 1, "Ridge"),
        (2, 0, 0.5, 0, 0.5, 1, 1, "8.0", "a.jpg", "Birch", 1, "Ridge"),
        (3, 0, -1, -1, -1, -1, "", "", "b.jpg", "", 2, "Creek"),
        (4, 50, 0, 0, 1, 1, 0, "7.0", "away.mp4", "Amber", 2, "Creek"),
    )
    *photos, clip = read_sources(table).entries
    assert [(e.identity, e.side, e.location, e.box and e.box.x) for e in photos] == [
        ("Amber", "left", "Ridge", 0),
        ("Birch", "right", "Ridge", 0.5),
        ("", "", "Creek", None),
    ]
    assert "clip cannot be opened" in clip.problem


def test_wildbook_s_sighting_columns(tmp_path):
    header = "Encounter.mediaAsset0 Sighting.decimalLatitude Sighting.decimalLongitude Sighting.dateInMilliseconds"
    (entry,) = read_sources(write_table(tmp_path / "w.csv", header, ("a.jpg", -1.4, 35.02, 1742040000000))).entries
    assert (entry.latitude, entry.longitude, entry.date.year, entry.date.month) == (-1.4, 35.02, 2025, 3)


@pytest.mark.parametrize(
    ("latitude", "longitude", "expected"),
    [("1,30.0S", "36,45,36E", (-1.5, 36.76)), ("-1.5", "36.76", (-1.5, 36.76)), ("0,0N", "0,0E", (None, None))],
)
def test_a_position_in_a_sidecar(tmp_path, latitude, longitude, expected):
    photo = tiny_photo(tmp_path / "a.jpg", 1)
    (tmp_path / "a.xmp").write_text(
        f'<d xmlns:e="http://ns.adobe.com/exif/1.0/" e:GPSLatitude="{latitude}">'
        f"<e:GPSLongitude>{longitude}</e:GPSLongitude></d>"
    )
    facts = read_facts(photo)
    assert (facts.latitude, facts.longitude) == pytest.approx(expected)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc_keywords_name_the_animal(tmp_path, encoding):
    photo = tiny_photo(tmp_path / "in" / "a.jpg", 1)
    words = [each.encode(encoding) for each in ("individual|Zoë", "dusk")]
    records = b"".join(b"\x1c\x02\x19" + struct.pack(">H", len(each)) + each for each in words)
    block = b"Photoshop 3.0\08BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    jpeg = photo.read_bytes()
    photo.write_bytes(jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + jpeg[2:])
    assert read_sources(photo.parent).entries[0].identity == "Zoë"


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx", "data.csv"])
def test_text_stays_in_its_cell(tmp_path, name):
    notes = ["lame\r=2+2", "a\n=1", "a\r\nb", 'a\t"b",c']
    write = sheets.write_data if name == "data.csv" else sheets.write_rows
    write(tmp_path / name, ["tag", "notes"], [["Ann", each] for each in notes])
    if name.endswith("xlsx"):
        rows = sheets.read_rows(tmp_path / name, len)
    else:
        text = io.StringIO((tmp_path / name).read_bytes().decode(), newline="")
        rows = list(csv.reader(text, delimiter="\t" if name.endswith("tsv") else ","))
    assert [(tag, note.split()) for tag, note in rows[1:]] == [("Ann", each.split()) for each in notes]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.json"])
def test_a_pipe_is_refused_at_once(tmp_path, name):
    os.mkfifo(tmp_path / name)
    with pytest.raises(piebald.PiebaldError, match=name):
        read_sources(tmp_path / name)


def test_a_camtrap_package_s_names_come_from_the_column_that_is_chosen(tmp_path):
    tiny_photo(tmp_path / "a.jpg", 0)
    (tmp_path / "datapackage.json").write_text('{"resources": [{"name": "observations", "path": "observations.csv"}]}')
    write_table(tmp_path / "deployments.csv", "deploymentID locationName", ("d", "Ridge"))
    write_table(tmp_path / "media.csv", "mediaID deploymentID filePath mediaComments", ("m", "d", "a.jpg", "Cy"))
    header = "observationID deploymentID mediaID observationLevel observationType individualID observationComments"
    write_table(tmp_path / "observations.csv", header, ("o", "d", "m", "media", "animal", "Ann", "Bo"))
    for heading, name in (("individualID", "Ann"), ("observationComments", "Bo"), ("mediaComments", "Cy"), ("", "")):
        (entry,) = read_sources(tmp_path, ReadOptions(columns={"identity": heading})).entries
        assert (entry.identity or "") == name
