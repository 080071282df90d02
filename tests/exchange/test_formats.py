import json
import re
import shutil
import zipfile
from collections import defaultdict

import pytest
from openpyxl import load_workbook
from PIL import ExifTags, Image

import piebald
from piebald import limits
from piebald.catalogue import history, reading
from piebald.exchange.formats.archive import unpack
from piebald.exchange.sources import read_sources
from piebald.photos.box import Box
from piebald.workflows import auditing, review
from piebald.workflows import herd as decisions
from tests.helpers import contents, photos_of, rows_of, tiny_photo, write_table

NAMES = ["007", "=1+1", "<b>x</b>", "../x", "NA", "a b", "a_b", "*/ 1;"]


@pytest.fixture
def study(empty, tmp_path):
    rows = [
        (
            tiny_photo(tmp_path / "in" / f"{n}.jpg", n),
            NAMES[n % 8],
            f"visit {n % 2}",
            f"2025-03-{n + 1:02} 06:30",
            "left",
            "Secret Ridge",
            "Panthera tigris",
            43.25,
            131.5,
            "",
        )
        for n in range(10)
    ]
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (43.0, 15.0, 0.0), 3: "E", 4: (131.0, 30.0, 0.0)})
    Image.open(rows[0][0]).save(rows[0][0], exif=exif)
    rows[9] = (*rows[9][:-1], "[5, 6, 60, 50]")
    rows.append((tiny_photo(tmp_path / "in" / "waiting.jpg", 30), *[""] * 9))
    table = write_table(
        tmp_path / "in.csv", "path identity encounter date side location species latitude longitude bbox", *rows
    )
    piebald.enrol(empty, table, queue_unnamed=True, study=False)
    return empty


def facts(catalogue, *fields):
    confirmed = reading.with_status(catalogue, "confirmed")
    sizes = defaultdict(int)
    for each in confirmed:
        sizes[each.encounter_id] += 1
    return sorted(
        (each.name, sizes[each.encounter_id], *(str((vars(each) | vars(each.photo))[field]) for field in fields))
        for each in confirmed
    )


@pytest.mark.parametrize(
    ("kind", "out", "kept"),
    [
        ("csv", "o.csv", "hash box side is_seed encounter_label"),
        ("xlsx", "o.xlsx", "hash box side is_seed encounter_label"),
        ("camtrap-dp", "package", "hash box side is_seed"),
        ("wildbook", "o.xlsx", "encounter_label"),
    ],
)
def test_what_can_be_read_back_survives_the_round_trip(study, tmp_path, kind, out, kept):
    assert piebald.export(study, kind, tmp_path / out) == 10
    fields = [*kept.split(), "species", "location", "latitude"] + ["taken_at"] * (kind != "wildbook")
    with piebald.Catalogue(tmp_path / "again") as again:
        assert not piebald.enrol(again, tmp_path / out, study=False).skipped
        assert facts(again, *fields) == facts(study, *fields)


def test_no_name_becomes_a_formula_or_leaves_its_folder(study, tmp_path):
    piebald.export(study, "xlsx", tmp_path / "o.xlsx")
    assert {cell.data_type for cell in load_workbook(tmp_path / "o.xlsx").active["B"]} == {"s"}
    piebald.export(study, "folders", tmp_path / "out" / "folders")
    assert len(list((tmp_path / "out" / "folders").iterdir())) == len(NAMES)
    assert len(list((tmp_path / "out").glob("folders/*/*.jpg"))) == 10


def test_capture_histories(study, tmp_path):
    piebald.export(study, "mark", tmp_path / "o.inp", occasion_days=4)
    lines = (tmp_path / "o.inp").read_text().splitlines()
    assert "/* 007 */ 101 1;" in lines
    assert len(lines) == 8
    assert all(re.fullmatch(r"/\* [^*;]+ \*/ [01]{3} 1;", line) for line in lines)
    piebald.export(study, "secr", tmp_path / "o.txt", occasion_days=4)
    rows = [line.split(" ") for line in (tmp_path / "o.txt").read_text().splitlines()[1:]]
    assert ["2025-03-01", "007", "3", "Secret-Ridge"] in rows
    assert {len(row) for row in rows} == {4}
    assert len({row[1] for row in rows}) == 8


def test_camtrap_dp_has_what_its_schema_requires(study, tmp_path):
    piebald.export(study, "camtrap-dp", tmp_path / "p", locations=False)
    required = {
        "deployments": (24, "deploymentID latitude longitude deploymentStart deploymentEnd"),
        "media": (11, "mediaID deploymentID timestamp filePath filePublic fileMediatype"),
        "observations": (28, "observationID deploymentID eventStart eventEnd observationLevel observationType"),
    }
    for name, (width, fields) in required.items():
        rows = rows_of(tmp_path / "p" / f"{name}.csv")
        assert all(len(row) == width and all(row[field] for field in fields.split()) for row in rows)
    assert re.fullmatch(r"2025-03-01T06:30:00[+-]\d\d:\d\d", rows[0]["eventStart"])
    package = json.loads((tmp_path / "p" / "datapackage.json").read_text())
    assert {"resources", "profile", "created", "contributors", "project", "spatial", "temporal", "taxonomic"} <= set(
        package
    )
    text = (tmp_path / "p" / "observations.csv").read_text()
    (tmp_path / "p" / "observations.csv").write_text(text.replace("human", "machine"))
    assert {each.identity for each in read_sources(tmp_path / "p").entries} == {""}


@pytest.mark.parametrize("kind", ["csv", "xlsx", "folders", "wildbook", "camtrap-dp", "secr", "archive"])
def test_locations_can_be_left_out(study, tmp_path, kind):
    piebald.export(study, kind, tmp_path / "out" / "o", locations=False)
    for file in [each for each in (tmp_path / "out").rglob("*") if each.is_file() and zipfile.is_zipfile(each)]:
        zipfile.ZipFile(file).extractall(tmp_path / "out" / "unzipped")
    files = [each for each in (tmp_path / "out").rglob("*") if each.is_file()]
    assert files
    for file in files:
        assert not re.search(rb"Secret|43\.25|131\.5", file.read_bytes()), file
        assert file.suffix != ".jpg" or not Image.open(file).getexif()


def test_an_archive_opens_on_another_computer(study, tmp_path):
    piebald.export(study, "archive", tmp_path / "a.piebald")
    shutil.rmtree(tmp_path / "in")
    with piebald.Catalogue(unpack(tmp_path / "a.piebald", tmp_path / "elsewhere")) as opened:
        assert piebald.info(opened) == piebald.info(study) | {"missing_photos": 0}
        assert history.lines(opened) == history.lines(study)


def test_an_archive_past_the_limit_or_pointing_outside_is_refused(study, tmp_path, monkeypatch):
    piebald.export(study, "archive", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("crops/../../escaped", "x")
    with pytest.raises(piebald.PiebaldError, match="points outside"):
        unpack(tmp_path / "a.zip", tmp_path / "new")
    monkeypatch.setattr(limits, "BYTES_PER_ARCHIVE", 100)
    with pytest.raises(piebald.PiebaldError, match="limit"):
        unpack(tmp_path / "a.zip", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_merging_lists_conflicts_keeps_history_and_undoes_as_one(study, tmp_path):
    piebald.export(study, "archive", tmp_path / "ours.zip")
    with piebald.Catalogue(unpack(tmp_path / "ours.zip", tmp_path / "theirs"), person="Colleague") as theirs:
        review.confirm(theirs, photos_of(theirs, "NA"), "007")
        review.confirm(theirs, review.queue(theirs)[0].ids, "Fresh")
        piebald.enrol(theirs, tiny_photo(tmp_path / "more.jpg", 35), name="Extra", study=False)
        piebald.export(theirs, "archive", tmp_path / "theirs.zip")
    (tmp_path / "more.jpg").unlink()
    review.confirm(study, photos_of(study, "NA"), "Ours")
    before = contents(study)
    merged = piebald.merge_catalogue(study, tmp_path / "theirs.zip")
    assert (merged.added, len(merged.conflicts), piebald.info(study)["missing_photos"]) == (1, 1, 0)
    assert len(photos_of(study, "Fresh")) == len(photos_of(study, "Ours")) == 1
    assert sum(line.who == "Colleague" for line in history.lines(study)) == 3
    after = contents(study), history.lines(study)
    piebald.merge_catalogue(study, tmp_path / "theirs.zip")
    assert (contents(study), history.lines(study)) == after
    (conflict,) = auditing.disputes(study)
    decisions.settle(study, conflict.opinion.id, conflict.suggested)
    assert (photos_of(study, "Ours"), auditing.disputes(study)) == ([], [])
    piebald.undo(study)
    piebald.undo(study)
    assert contents(study) == before


def test_megadetector_and_coco_boxes(tmp_path):
    found = [{"category": c, "conf": p, "bbox": [0.1, 0.2, 0.3, 0.4]} for c, p in (("1", 0.9), ("1", 0.01), ("2", 0.9))]
    (tmp_path / "md.json").write_text(
        json.dumps({"images": [{"file": "a.jpg", "detections": found}, {"file": "b.jpg", "failure": "no access"}]})
    )
    animal, failed = read_sources(tmp_path / "md.json").entries
    assert animal.box.within(100, 50) == Box(10, 10, 30, 20)
    assert "no access" in failed.problem
    notes = [{"image_id": 4, "category_id": 1, "bbox": [1, 2, 3, 4], "name": name} for name in ("007", "7")]
    coco = {
        "images": [{"id": 4, "file_name": "a.jpg"}],
        "annotations": notes,
        "categories": [{"id": 1, "name": "zebra"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    assert [(e.identity, e.species, e.box) for e in read_sources(tmp_path / "coco.json").entries] == [
        (n, "zebra", Box(1, 2, 3, 4)) for n in ("007", "7")
    ]


def test_the_cow_datasets_are_read_as_they_come(tmp_path):
    tiny_photo(tmp_path / "open/identification/images/test/007/1.jpg", 0)
    tiny_photo(tmp_path / "multi/2023Aug14/012/00000001_2.jpg", 0)
    opencows, multicam = (read_sources(tmp_path / name).entries[0] for name in ("open", "multi"))
    assert (opencows.identity, opencows.split, multicam.identity, multicam.encounter) == (
        "007",
        "test",
        "012",
        "2023Aug14",
    )
