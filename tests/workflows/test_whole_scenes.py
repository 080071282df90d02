"""Fixed cameras, with each cow seeded at a station of her own."""

import shutil

import pytest

import piebald
from piebald.catalogue import reading
from piebald.catalogue.files import close_ups
from piebald.photos.box import Box
from piebald.workflows import advice, annotating
from tests.helpers import frame, photos_of

NAMES = ("Bella", "Clover", "Daisy")


@pytest.fixture(scope="module")
def stations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stations")
    for coat, name in enumerate(NAMES):
        for shot in range(2):
            frame(folder / "seeds" / name / f"{shot}.jpg", coat, coat, shot)
    with piebald.Catalogue(folder / "catalogue") as catalogue:
        piebald.enrol(catalogue, folder / "seeds")
    return folder


@pytest.fixture
def catalogue(stations, tmp_path):
    with piebald.Catalogue(shutil.copytree(stations / "catalogue", tmp_path / "catalogue")) as opened:
        yield opened


def test_the_ground_earns_the_resident_nothing(catalogue, tmp_path):
    box = frame(tmp_path / "q" / "1.jpg", 0, 1, 50)
    frame(tmp_path / "q" / "2.jpg", 0, 8, 51)
    frame(tmp_path / "q" / "3.jpg", 0)
    visitor, stranger, nobody = piebald.identify(catalogue, tmp_path / "q")
    assert (visitor.identity, visitor.bbox.overlap(box) > 0.5) == ("Clover", True)
    assert (stranger.identity, stranger.verdict in ("new", "unsure")) == ("new_individual", True)
    assert (nobody.identity, nobody.verdict, nobody.bbox) == ("new_individual", "empty", None)
    assert [each.verdict for each in piebald.identify(catalogue, tmp_path / "q" / "3.jpg", detect=True)] == ["empty"]


def test_an_empty_frame_is_not_the_animal_that_was_missed_in_a_seed(catalogue, tmp_path):
    frame(tmp_path / "Ghost" / "1.jpg", 7)
    frame(tmp_path / "q.jpg", 7, shot=1)
    piebald.enrol(catalogue, tmp_path / "Ghost")
    (result,) = piebald.identify(catalogue, tmp_path / "q.jpg")
    assert (result.identity, result.verdict) == ("new_individual", "empty")


def test_whole_scenes_are_checked_before_they_are_enrolled(catalogue, tmp_path):
    for shot in range(3):
        frame(tmp_path / "new" / f"{shot}.jpg", 2, 1, 60 + shot)
    assert [each.known_as for each in advice.check_enrolment(catalogue, "Rose", tmp_path / "new")] == ["Clover"]


def test_the_found_box_outlasts_the_original_and_the_cache_and_can_be_corrected(catalogue, tmp_path):
    frame(photo := tmp_path / "q.jpg", 2, 0, 50)
    (result,) = piebald.identify(catalogue, photo, queue=True)
    sighting = reading.sighting(catalogue, result.sighting_id)
    assert (sighting.box, close_ups.box_of(catalogue, sighting)) == (None, result.bbox)
    assert annotating.add_box(catalogue, sighting.id, Box(0, 0, 20, 20)) != sighting.id, "a second animal"
    annotating.move_box(catalogue, sighting.id, Box(10, 10, 900, 700))
    assert close_ups.box_of(catalogue, reading.sighting(catalogue, sighting.id)) == Box(10, 10, 900, 700)

    seed = reading.sighting(catalogue, photos_of(catalogue, "Bella")[0])
    assert close_ups.picture(catalogue, seed.crop_key).animal.pixels.shape[1] == close_ups.box_of(catalogue, seed).width
    catalogue.close()
    shutil.rmtree(catalogue.folder / "cache")
    with piebald.Catalogue(catalogue.folder) as reopened, pytest.MonkeyPatch.context() as patch:
        patch.setattr(close_ups.pictures, "original", lambda *_: None)
        (again,) = piebald.identify(reopened, photo)
    assert (again.identity, again.confidence) == ("Bella", pytest.approx(result.confidence, abs=0.005))
