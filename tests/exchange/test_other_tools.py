import errno
import gzip
import json
import math
from datetime import datetime

import frictionless
import pytest
from openpyxl import load_workbook

import piebald
from piebald.exchange.formats import animalclef
from piebald.exchange.formats.camtrap_tables import FIELDS
from piebald.exchange.sources import read_sources
from piebald.exchange.tables import sheets
from tests.helpers import rows_of, tiny_photo, write_table


def entries_of(folder, document):
    (folder / "a.json").write_text(json.dumps(document))
    return read_sources(folder / "a.json").entries


def test_an_events_name_goes_only_where_it_is_unambiguous(tmp_path):
    media = [(f"m{hour}", "d", f"2021-04-11T{hour}:00:01+01:00", f"{hour}.jpg") for hour in (11, 12, 13, 14)]
    plain = write_table(tmp_path / "m", "mediaID deploymentID timestamp filePath", *media)
    (tmp_path / "m.csv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    seen = [(10, "A", 1), (11, "B", 1), (11, "C", 1), (12, "D", 2), (13, "NA", "NA")]
    rows = [("d", "NA", f"2021-04-11T{h}:00:00Z", f"2021-04-11T{h}:00:05Z", "animal", *rest) for h, *rest in seen]
    write_table(
        tmp_path / "o.csv", "deploymentID mediaID eventStart eventEnd observationType individualID count", *rows
    )
    resources = [{"name": "media", "path": "m.csv.gz"}, {"name": "observations", "path": ["o.csv"]}]
    (tmp_path / "datapackage.json").write_text(json.dumps({"resources": resources}))
    found = [(each.date.hour, each.identity, bool(each.doubt)) for each in read_sources(tmp_path).entries]
    assert found == [(11, "A", False), (12, "", True), (13, "", True), (14, "", False)]


def test_exports_have_one_deployment_a_site_and_pass_frictionless(tmp_path, empty):
    places = [("=1", "", 1.0), ("B", "", 1.0002), ("NA", "Ridge", 2.0)]
    rows = [(tiny_photo(tmp_path / f"{n}.jpg", n), *row, 36, "2024-03-01T06:00+03:00") for n, row in enumerate(places)]
    piebald.enrol(empty, write_table(tmp_path / "t.csv", "path identity site lat lon date", *rows), study=False)
    piebald.export(empty, "camtrap-dp", tmp_path / "p")
    assert len(rows_of(tmp_path / "p/deployments.csv")) == 2
    first = rows_of(tmp_path / "p/observations.csv")[0]
    assert (first["individualID"], first["eventStart"]) == ("=1", "2024-03-01T06:00:00+03:00")

    def field(name):
        if name.lower().endswith(("start", "end", "timestamp")):
            return {"name": name, "type": "datetime", "format": "%Y-%m-%dT%H:%M:%S%z"}
        return {"name": name, "type": "number" if name.endswith("itude") else "string"}

    # The standard's schemas are remote, so their types and keys are stated here.
    resources = json.loads((tmp_path / "p/datapackage.json").read_text())["resources"]
    for each in resources:
        fields = FIELDS[each["name"]].split()
        links = {"deploymentID": "deployments", "mediaID": "media"}
        keys = [{"fields": k, "reference": {"resource": to, "fields": k}} for k, to in links.items() if k in fields[1:]]
        each["schema"] = {"fields": list(map(field, fields)), "primaryKey": fields[0], "foreignKeys": keys}
    report = frictionless.Package.from_descriptor({"resources": resources}, basepath=str(tmp_path / "p")).validate()
    assert (report.flatten(["message"]), len(report.tasks)) == ([], 3)

    piebald.export(empty, "wildbook", tmp_path / "w.xlsx")
    header, *_, last = load_workbook(tmp_path / "w.xlsx").active.values
    row = dict(zip(header, last, strict=True))
    assert (row["Encounter.verbatimLocality"], row["Encounter.locationID"]) == ("Ridge", None)


def test_wildbooks_other_headings(tmp_path):
    header = [f"Encounter.{each}" for each in ("mediaAsset0", "individualID", "dateInMilliseconds", "verbatimLocality")]
    sheets.write_workbook(tmp_path / "w.xlsx", header, [["a.jpg", "L1", 1500000001000, "Ridge\uffff"], ["b.jpg", "NA"]])
    first, second = read_sources(tmp_path / "w.xlsx").entries
    assert (first.identity, first.time.instant.timestamp(), first.location[:5]) == ("L1", 1500000001, "Ridge")
    assert (second.identity, second.doubt) == ("", "“NA” is not a name")


def test_detectors_species_and_frames(tmp_path):
    box = {"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.5, 0.5]}
    found = [box | {"frame_number": 7, "classifications": [["0", 0.9]]}, box | {"frame_number": 2}]
    document = {"classification_categories": {"0": "fox"}, "images": [{"file": "a.mp4", "detections": found}]}
    assert [(e.frame_number, e.species) for e in entries_of(tmp_path, document)] == [(2, ""), (7, "fox")]
    photo = {"filepath": "a.jpg", "detections": [box], "prediction": "i;c;o;f;lynx;rufus;bobcat"}
    assert entries_of(tmp_path, {"predictions": [photo]})[0].species == "Lynx rufus"


def test_cocos_dialects(tmp_path):
    images = [{"id": 1, "file_name": "a.jpg", "date_captured": "2020-01-02 03:04:05", "seq_id": "s"}]
    turned = {"image_id": 1, "bbox": [10, 20, 40, 20], "theta": math.pi / 2, "viewpoint": "backleft", "name": "____"}
    notes = [turned, {"image_id": 1, "bbox_relative": [0, 0, 0.5, 0.5], "name": "L1"}]
    one, other = entries_of(tmp_path, {"images": images, "annotations": notes})
    assert (one.identity, one.side, one.encounter, str(one.box)) == ("", "left", "s", "[20, 10, 20, 40]")
    assert (other.identity, other.date, other.box.relative) == ("L1", datetime(2020, 1, 2, 3, 4, 5), True)


def test_an_animalclef_submission_has_the_test_rows_in_order(tmp_path):
    rows = [(n, f"{n}.jpg", "test" if n else "train", dataset) for n, dataset in enumerate("AABAA")]
    source = read_sources(write_table(tmp_path / "t.csv", "image_id path split dataset", *rows))
    made = animalclef.submission(source, lambda part: [7, None, 7][: len(part.entries)])
    assert made == [("1", "cluster_A_0"), ("2", "cluster_B_0"), ("3", "cluster_A_1"), ("4", "cluster_A_0")]


def test_a_workbook_on_a_full_disk_is_one_plain_error(tmp_path, monkeypatch):
    def full(*_arguments, **_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    monkeypatch.setattr("openpyxl.worksheet._writer.create_temporary_file", full)
    with pytest.raises(piebald.PiebaldError, match="disk is full"):
        sheets.write_workbook(tmp_path / "a.xlsx", ["a"], [["b"]])
    assert not list(tmp_path.iterdir())
