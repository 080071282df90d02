"""Other tools' files as they are really met: moved, reduced, half classified and at odds with themselves."""

import json

import av
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save

import piebald
from piebald.catalogue import reading
from piebald.catalogue.records import PENDING
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import read_sources
from piebald.exchange.tables import sheets
from piebald.features import hub_models
from piebald.workflows.importing import preview
from tests.helpers import tiny_photo, write_table

BOX = {"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.4, 0.4]}
OTHER_BOX = BOX | {"bbox": [0.5, 0.5, 0.4, 0.4]}


def json_in(folder, **document):
    (folder / "a.json").write_text(json.dumps(document))
    return folder / "a.json"


def package(folder, media, header, *observations):
    """Each medium is its ID, deployment, day in April, and path."""
    span = ("2021-04-01T00:00:00Z", "2021-04-20T00:00:00Z", "heath")
    write_table(folder / "deployments.csv", "deploymentID deploymentStart deploymentEnd habitat", ("d", *span))
    rows = [(key, place, f"2021-04-{day}T10:00:00+02:00", path, "1.jpg") for key, place, day, path in media]
    write_table(folder / "media.csv", "mediaID deploymentID timestamp filePath fileName", *rows)
    write_table(folder / "observations.csv", f"deploymentID mediaID observationType {header}", *observations)
    return read_sources(folder)


def event(day):
    return f"2021-04-{day}T00:00:00Z", f"2021-04-{day}T23:00:00Z"


def test_camtrap_names_that_the_package_itself_puts_in_doubt(tmp_path):
    source = package(
        tmp_path,
        [(f"m{day}", "d", day, f"{day}.jpg") for day in (11, 12, 13, 14, 25)],
        "individualID count classificationMethod observationTags eventStart eventEnd bboxX bboxY bboxWidth bboxHeight",
        ("d", "m11", "animal", "A", 1, "machine"),
        ("d", "m12", "animal", "A", 2, "human", "", "", "", 0, 0, 0.5, 0.5),
        ("d", "m13", "animal", "A", 1),
        ("d", "", "animal", "B", 1, "human", "", *event(13)),
        ("d", "m14", "unclassified"),
        ("d", "", "animal", "C", 1, "human", "", *event(14)),
        ("d", "m25", "animal", "Renamed", 1, "human", "name:Old"),
    )
    found = [(each.identity, bool(each.doubt), each.clock_suspect) for each in source.entries]
    assert found == [("", True, False)] * 3 + [("C", False, False), ("Renamed", False, True)]
    assert (source.columns["identity"], source.left_out) == ("individualID", ["Left out the columns habitat."])


def test_a_machines_name_for_an_event_is_told(tmp_path):
    seen = [("d", "m", "animal"), ("d", "", "animal", "A", "machine", *event(11))]
    header = "individualID classificationMethod eventStart eventEnd"
    (entry,) = package(tmp_path, [("m", "d", 11, "a.jpg")], header, *seen).entries
    assert (entry.identity, entry.doubt) == ("", "a machine named it, and no person")


def test_an_event_of_two_species_gives_neither(tmp_path):
    seen = [("d", "", "animal", species, *event(11)) for species in ("Lynx lynx", "Vulpes vulpes")]
    (entry,) = package(tmp_path, [("m", "d", 11, "a.jpg")], "scientificName eventStart eventEnd", *seen).entries
    assert entry.species == ""


def test_two_cameras_share_no_event_and_no_file(tmp_path):
    media = [(place, place, 11, f"https://example.invalid/{place}") for place in "de"]
    seen = [(place, place, "animal", "1") for place in "de"]
    tiny_photo(tmp_path / "media/1.jpg", 0)
    assert all("this file name" in each.problem for each in package(tmp_path, media, "eventID", *seen).entries)
    files = [tiny_photo(tmp_path / "media" / place / "1.jpg", 0) for place in "de"]
    found = [(each.path, each.encounter, each.problem) for each in read_sources(tmp_path).entries]
    assert found == [(files[0], "d 1", ""), (files[1], "e 1", "")]


def test_an_older_camtrap_package_is_called_that(tmp_path):
    with pytest.raises(piebald.PiebaldError, match="from before Camtrap DP"):
        package(tmp_path, [], "sequenceID", ("d", "", "animal", "s"))


def test_wildbooks_sides_unknown_hours_and_chosen_columns(tmp_path):
    fields = "mediaAsset0 mediaAsset1 mediaAsset0.keywords mediaAsset1.keywords year month day hour individualID other"
    rows = [["a.jpg", "b.jpg", "left_scar", "Right", 2020, 3, 4, -1, "L1", "Ada"], ["c.jpg", "", "", "", 2020, -1]]
    sheets.write_workbook(tmp_path / "w.xlsx", [f"Encounter.{each}" for each in fields.split()], rows)
    source = read_sources(tmp_path / "w.xlsx", ReadOptions(columns={"identity": "Encounter.other"}))
    found = [(each.identity, each.side, str(each.date)) for each in source.entries[:2]]
    assert found == [("Ada", side, "2020-03-04 00:00:00") for side in ("left", "right")]
    assert source.warnings == ["w.xlsx, row 3: “2020” names no day, so it is left out."]


@pytest.mark.parametrize("start", ["D:\\field\\2023\\", "/content/drive/2023/"])
def test_another_computers_paths_are_found_but_never_by_a_bare_name(tmp_path, start):
    files = [tiny_photo(tmp_path / camera / "1.jpg", 0) for camera in ("cam1", "cam2")]
    photos = [{"filepath": f"{start}{camera}/1.jpg", "detections": [BOX]} for camera in ("cam1", "cam2")]
    source = read_sources(json_in(tmp_path, predictions=photos))
    assert [each.path for each in source.entries] == files
    assert "is not on this computer" in source.warnings[0]
    table = write_table(tmp_path / "cam2/t.csv", "path identity", (f"{start}cam1/1.jpg", "A"))
    assert preview(None, table).problems == ["there is no such file"]
    assert read_sources(table, ReadOptions(root=tmp_path)).entries[0].path == files[0]


def test_a_wider_group_is_no_species(tmp_path):
    classes = dict(enumerate(["mammal", "cat family", "rodent", "no cv result", "bobcat"]))
    images = [{"file": f"{n}.jpg", "detections": [BOX | {"classifications": [[str(n), 0.9]]}]} for n in classes]
    taxonomy = {"2": "i;mammalia;rodentia;;;;rodent"}
    file = json_in(
        tmp_path, images=images, classification_categories=classes, classification_category_descriptions=taxonomy
    )
    assert [each.species for each in read_sources(file).entries] == ["", "", "", "", "bobcat"]


def test_speciesnet_without_a_box_and_with_a_person(tmp_path):
    photos = [
        {"filepath": "a.jpg", "prediction": "i;c;o;f;lynx;rufus;bobcat", "latitude": "1.5", "longitude": 2},
        {"filepath": "b.jpg", "prediction": "i;c;o;f;homo;sapiens;human", "detections": [BOX]},
    ]
    cat, human = read_sources(json_in(tmp_path, predictions=photos)).entries
    assert (cat.species, cat.latitude, cat.problem, bool(human.problem)) == ("Lynx rufus", 1.5, "", True)


def test_a_species_that_no_seed_has_and_an_assumed_zone_are_told(tmp_path, empty):
    seed, new = (tiny_photo(tmp_path / f"{number}.jpg", number) for number in range(2))
    piebald.enrol(empty, write_table(tmp_path / "a.csv", "path identity species", (seed, "A", "Lynx")), study=False)
    table = write_table(tmp_path / "b.csv", "path species date", (new, "bobcat", "2020-01-01T10:00:00Z"))
    species, zone = preview(empty, table).warnings
    assert "“bobcat”, so 1 photo will match no animal" in species
    assert "this computer's time zone" in zone


def test_cocos_boxes_follow_a_reduced_photo_and_its_dates_are_settled_together(tmp_path):
    tiny_photo(tmp_path / "a.jpg", 0)
    sizes = [(800, 700, "03/04/2020"), (700, 800, "03/25/2020")]
    images = [
        {"id": n, "file_name": "a.jpg", "width": across, "height": down, "datetime": day}
        for n, (across, down, day) in enumerate(sizes)
    ]
    notes = [{"image_id": str(n), "bbox": [100, 100, 400, 300]} for n in range(3)]
    source = read_sources(json_in(tmp_path, images=images, annotations=notes))
    reduced, turned = source.entries
    assert (str(reduced.box.within(80, 70)), reduced.date.month) == ("[10, 10, 40, 30]", 3)
    assert "700 × 800" in turned.problem
    assert "1 image that the file does not list" in source.left_out[0]


def test_cocos_export_stamp_is_no_date_and_a_count_of_two_no_seed(tmp_path):
    files = [tiny_photo(tmp_path / f"IMG_2021030{day}.jpg", day) for day in (1, 2, 3)]
    images = [{"id": n, "file_name": f.name, "date_captured": "2024-05-05T10:00:00"} for n, f in enumerate(files)]
    notes = [{"image_id": n, "name": "A", "count": n + 1} for n in range(3)]
    entries = read_sources(json_in(tmp_path, images=images, annotations=notes)).entries
    assert [(each.date.day, each.identity) for each in entries] == [(1, "A"), (2, ""), (3, "")]


def test_one_name_for_all_passes_over_a_photo_of_two_animals(tmp_path, empty):
    found = [[BOX], [BOX, OTHER_BOX]]
    images = [{"file": tiny_photo(tmp_path / f"{n}.jpg", n).name, "detections": each} for n, each in enumerate(found)]
    report = piebald.enrol(empty, json_in(tmp_path, images=images), name="A", study=False)
    assert (report.added, report.queued, report.skipped) == (1, 2, [])


@pytest.mark.parametrize(("boxes", "encounters"), [([BOX], 1), ([BOX, OTHER_BOX], 4)])
def test_a_waiting_clip_of_one_animal_is_one_encounter(tmp_path, empty, boxes, encounters):
    with av.open(tmp_path / "a.mp4", "w") as clip:
        stream = clip.add_stream("mpeg4", 25, width=64, height=48)
        for grey in (50, 200):
            clip.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 48), (grey,) * 3))))
        clip.mux(stream.encode())
    found = [box | {"frame_number": number} for box in boxes for number in (0, 1)]
    file = json_in(tmp_path, images=[{"file": "a.mp4", "detections": found}])
    piebald.enrol(empty, file, how=ReadOptions(folder_names=False), queue_unnamed=True, study=False)
    assert len({each.encounter_id for each in reading.with_status(empty, PENDING)}) == encounters


def tagged(folder, keyword):
    tiny_photo(folder / "roll/a.jpg", 0)
    keywords = f"<d:TagsList><li>{keyword}</li></d:TagsList>"
    (folder / "roll/a.xmp").write_text(f'<a xmlns:d="http://www.digikam.org/ns/1.0/">{keywords}</a>')
    return folder / "roll"


@pytest.mark.parametrize(
    ("keyword", "name", "side"),
    [("F01/Left", "F01", "left"), ("Females/F01", "F01", ""), ("Uncertain/F01", "", ""), ("F01/cub", "", "")],
)
def test_keywords_of_several_levels(tmp_path, keyword, name, side):
    (entry,) = read_sources(tagged(tmp_path, f"Individuals/{keyword}")).entries
    assert (entry.identity, entry.side) == (name, side)


def test_keywords_that_name_nothing_are_pointed_out(tmp_path):
    roll = tagged(tmp_path, "Wild/Lynxes/F01")
    assert "Keywords lie under Lynxes" in read_sources(roll).notes[0]
    with pytest.raises(piebald.PiebaldError, match="under the keyword “Linx”"):
        read_sources(roll, ReadOptions(keyword="Linx"))
    assert read_sources(roll, ReadOptions(keyword="Wild/Lynxes")).entries[0].identity == "F01"


def test_a_namesake_or_a_cut_file_is_not_imported_as_a_model(tmp_path, monkeypatch):
    monkeypatch.setenv("PIEBALD_HOME", str(tmp_path / "home"))
    folder, weights = tmp_path / "resnet-50", save({"a": np.zeros(9)})
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(weights)
    (folder / "config.json").write_text('{"model_type": "resnet"}')
    assert hub_models.import_folder(folder) == []
    (folder / "config.json").write_text('{"architecture": "resnet50"}')
    assert [each.name for each in hub_models.import_folder(folder)] == ["resnet-50"]
    (folder / "model.safetensors").write_bytes(weights[:-1])
    with pytest.raises(piebald.PiebaldError, match="cut short"):
        hub_models.import_folder(folder)
