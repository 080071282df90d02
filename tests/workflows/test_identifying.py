import shutil
from datetime import date

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFilter

import piebald
from piebald.catalogue import reading
from piebald.engine.engine import engine_for
from piebald.features.describer import Describer
from piebald.matching import cascade, matcher
from piebald.matching.index.seed_index import SeedIndex
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry, load
from piebald.photos.synthetic import draw_cow
from piebald.workflows import annotating, explaining, review
from piebald.workflows import herd as decisions
from piebald.workflows.enrolling import study_seeds
from tests.conftest import HERD
from tests.helpers import contents, cow_photo, id_of, photos_of, rows_of, write_table


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_a, **_k: pytest.fail(f"{name} was called"))


def names(result):
    return [each.name for each in result.candidates]


@pytest.mark.parametrize("preset", ["fast", "balanced", "thorough"])
def test_each_preset_names_the_herd_and_adds_nothing(herd, drawn, preset):
    before = contents(herd)
    results = piebald.identify(herd, drawn / "new", preset=preset)
    assert [each.identity for each in results] == [*HERD, "new_individual"]
    assert [each.verdict for each in results[:4]] == ["known"] * 4
    assert results[4].verdict in ("new", "unsure") and results[4].p_new > 10 * max(e.p_new for e in results[:4])
    assert all(sorted(names(each)) == list(HERD) for each in results)
    assert contents(herd) == before


def test_the_baseline_names_a_known_cow(empty, drawn):
    piebald.enrol(empty, [drawn / "known" / name / f"{n}.jpg" for name in HERD[:2] for n in (0, 1)], study=False)
    (result,) = piebald.identify(empty, drawn / "new" / "Clover.jpg", preset="wildfusion")
    assert result.identity == "Clover"
    assert [signal for signal, _ in result.candidates[0].shares] == ["embedding", "aliked", "disk"]


def test_real_faces_across_days(empty, photo_sets, tmp_path):
    folder = photo_sets / "cow-faces"
    seeds = rows_of(folder / "database.csv")
    chosen = sorted({each["identity"] for each in seeds})[:10]
    rows = [
        (folder / each["path"], each["identity"], each["encounter"]) for each in seeds if each["identity"] in chosen
    ]
    piebald.enrol(empty, write_table(tmp_path / "seeds.csv", "path identity encounter", *rows), study=False)
    known = [each for each in rows_of(folder / "answers.csv") if each["identity"] in chosen]
    results = piebald.identify(empty, [folder / each["path"] for each in known])
    assert np.mean([names(result)[0] == each["identity"] for result, each in zip(results, known, strict=True)]) >= 0.72
    assert {each.bbox for each in results} == {None}, "a face is all animal, and stays whole"


def test_one_cow_with_one_photo_is_found_again(empty, drawn):
    piebald.enrol(empty, drawn / "known" / "Bella" / "0.jpg")
    *herd, look_alike = piebald.identify(empty, drawn / "new")
    assert [(each.identity, each.verdict) for each in herd] == [("Bella", "known")] + [("new_individual", "new")] * 3
    assert look_alike.verdict in ("new", "unsure")


def test_bad_blank_and_odd_photos(herd, drawn, tmp_path, listener):
    (tmp_path / "a-broken.jpg").write_text("no")
    Image.new("RGB", (300, 200), "white").save(tmp_path / "b-blank.png")
    Image.new("RGB", (1, 1)).save(tmp_path / "c-dot.png")
    Image.effect_noise((3000, 3), 60).save(tmp_path / "d-strip.png")
    files = sorted(tmp_path.glob("?-*"))
    results = piebald.identify(herd, [*files, drawn / "new" / "Bella.jpg"], preset="thorough", progress=listener)
    assert [each.identity for each in results] == ["", *["new_individual"] * 3, "Bella"]
    assert [each.verdict for each in results[:3]] == ["", "empty", "empty"]
    assert "a-broken.jpg: it is not a JPEG" in listener.notices[0]
    piebald.enrol(herd, files[1:], name="Nothing")
    assert piebald.identify(herd, drawn / "new" / "Daisy.jpg")[0].identity == "Daisy"


def test_other_formats_give_the_same_identity(herd, tmp_path):
    cow = draw_cow(2, 50)
    pillow_heif.from_pillow(cow).save(tmp_path / "x-a.heic")
    for name, image in {
        "b.png": cow.convert("L"),
        "c.jpg": cow.convert("CMYK"),
        "d.png": cow.convert("P"),
    }.items():
        image.save(tmp_path / f"x-{name}")
    assert {each.identity for each in piebald.identify(herd, sorted(tmp_path.glob("x-*")))} == {"Daisy"}


@pytest.mark.parametrize(("angle", "expand"), [(90, True), (137, True), (200, False)])
def test_a_turned_query_is_found_and_its_lines_join_the_same_spots(herd, tmp_path, angle, expand):
    seed = reading.sighting(herd, photos_of(herd, "Clover")[0])
    turned = Image.open(seed.photo.path).rotate(angle, Image.Resampling.BICUBIC, expand)
    turned.save(tmp_path / "turned.jpg", quality=95)
    (result,) = piebald.identify(herd, tmp_path / "turned.jpg", queue=True)
    assert result.identity == "Clover"
    evidence = explaining.compare(herd, reading.sighting(herd, result.sighting_id).crop_key, seed.crop_key)
    for kind in ("sift", "aliked", "disk"):
        lines = evidence.lines[kind]
        query, known = (
            (xy[lines.inlier] - np.array(size) / 2) @ [1, -1j]
            for xy, size in ((lines.query_xy, turned.size), (lines.seed_xy, (560, 380)))
        )
        assert len(query) > 20
        assert np.median(np.abs(known * np.exp(1j * np.radians(angle)) - query)) < 4


def test_sides_species_and_retirement_limit_the_candidates(herd, drawn, tmp_path):
    annotating.set_side(herd, photos_of(herd, "Bella"), "right")
    decisions.set_details(herd, id_of(herd, "Clover"), sex="", species="Zebu", notes="", other_names="")
    photo = drawn / "new" / "Bella.jpg"
    table = write_table(
        tmp_path / "q.csv", "path side species", (photo, "right", "zebu"), (photo, "left", ""), (photo, "", "yak")
    )
    same, other_flank, other_species = piebald.identify(herd, table)
    assert (same.identity, "Clover" in names(same)) == ("Bella", True)
    assert "Bella" not in names(other_flank)
    assert other_flank.verdict != "new", "Bella is known from the other flank only, so this may be her"
    assert "Clover" not in names(other_species)
    decisions.retire(herd, id_of(herd, "Bella"), date(2025, 1, 1))
    assert "Bella" not in names(piebald.identify(herd, photo)[0])


def test_photos_under_one_label_are_pooled_only_where_they_match(herd, drawn, tmp_path):
    bella, daisy, stranger = (drawn / "new" / f"{name}.jpg" for name in ("Bella", "Daisy", "stranger"))
    first, second = (cow_photo(tmp_path / f"{shot}.jpg", 7, shot) for shot in (0, 1))
    rows = [(bella, "morning"), (stranger, "morning"), (first, "noon"), (daisy, "noon"), (second, "noon")]
    results = piebald.identify(herd, write_table(tmp_path / "q.csv", "path encounter", *rows), queue=True, alone=True)
    new = piebald.NEW_INDIVIDUAL
    assert [each.identity for each in results] == ["Bella", new, new, "Daisy", new]
    assert [each.ids for each in review.queue(herd) if len(each.ids) > 1] == [[e.sighting_id for e in results[2::2]]]
    assert results[2].p_new == results[4].p_new


def test_strangers_that_match_each_other_are_one_new_animal_in_any_order_unless_judged_alone(herd, drawn, tmp_path):
    photos = [cow_photo(tmp_path / f"{shot}.jpg", 7, shot) for shot in (0, 1)] + sorted((drawn / "new").iterdir())
    together = piebald.identify(herd, photos)
    assert [each.new_group for each in together] == [1, 1, *[None] * 5]
    assert piebald.identify(herd, photos[::-1]) == together[::-1]
    alone = piebald.identify(herd, photos[:2], alone=True)
    assert alone == list(piebald.identify_each(herd, photos[:2]))
    assert alone[0].new_group is None and alone[0].p_new < together[0].p_new


def test_several_boxes_give_several_rows_and_never_one_name_twice(herd, tmp_path):
    scene = Image.new("RGB", (1800, 500), "green")
    for place, (coat, shot) in enumerate([(3, 50), (1, 50), (1, 51)]):
        scene.paste(draw_cow(coat, shot), (600 * place, 60))
    scene.save(tmp_path / "scene.jpg")
    rows = [("scene.jpg", f"[{600 * place}, 60, 560, 380]") for place in range(3)]
    results = piebald.identify(herd, write_table(tmp_path / "q.csv", "path bbox", *rows))
    assert [str(each.bbox) for each in results] == [box for _, box in rows]
    assert sorted(each.identity for each in results) == ["Clover", "Hazel", "new_individual"]
    detected = piebald.identify(herd, tmp_path / "scene.jpg", detect=True)
    assert [each.bbox.x // 600 for each in detected] == [0, 1, 2]
    assert detected[0].identity == "Hazel"


def test_an_easy_photo_leaves_early_and_nothing_is_computed_twice(herd_folder, drawn, monkeypatch):
    forbid(monkeypatch, cascade, "look_closer")
    forbid(monkeypatch, matcher, "calibrate")
    forbid(monkeypatch, SeedIndex, "trained_on")
    for _ in range(2):
        with piebald.Catalogue(herd_folder, read_only=True) as catalogue:
            assert piebald.identify(catalogue, drawn / "new" / "Hazel.jpg", preset="thorough")[0].identity == "Hazel"
        forbid(monkeypatch, Describer, "_keep")


def test_the_same_seeds_give_the_same_answers_whatever_batches_they_came_in(herd, empty, drawn):
    shutil.copytree(herd.folder / "cache", empty.folder / "cache", ignore=shutil.ignore_patterns("*.npz"))
    for names_at_once in (HERD[2:], HERD[:2]):
        piebald.enrol(empty, [drawn / "known" / name for name in names_at_once])
    photos = [drawn / "new" / "Daisy.jpg", drawn / "new" / "stranger.jpg"]
    for one, other in zip(piebald.identify(herd, photos), piebald.identify(empty, photos), strict=True):
        assert (names(one), one.verdict) == (names(other), other.verdict)
        assert (one.confidence, one.p_new) == pytest.approx((other.confidence, other.p_new), abs=0.005)


def test_calibration_never_pairs_photos_of_one_encounter(herd):
    for name in HERD[:3]:
        annotating.join_encounter(herd, photos_of(herd, name))
    replay = study_seeds(herd).replay
    assert set(replay.known.individuals) == {id_of(herd, "Hazel")}
    assert len(replay.strangers) == 12


def test_the_same_photo_is_one_photo_and_two_names_are_a_conflict(herd, drawn, tmp_path):
    copy = shutil.copy(drawn / "known" / "Bella" / "0.jpg", tmp_path / "copy.jpg")
    assert piebald.enrol(herd, copy, name="Bella").already_there == 1
    report = piebald.enrol(herd, [copy, drawn / "new" / "Daisy.jpg"], name="Daisy", study=False)
    assert "already enrolled as Bella" in report.skipped[0].reason
    assert piebald.info(herd)["photos"] == 13


def test_a_confirmed_photo_is_a_seed_unless_poor_or_a_repeat(herd, tmp_path):
    draw_cow(0, 60).save(tmp_path / "q-1.jpg")
    draw_cow(0, 60).save(tmp_path / "q-2.jpg", quality=60)
    draw_cow(0, 61).filter(ImageFilter.GaussianBlur(6)).save(tmp_path / "q-3.jpg")
    ids = [each.sighting_id for each in piebald.identify(herd, sorted(tmp_path.glob("q-*")), queue=True)]
    assert {each.name for each in reading.sightings(herd, ids)} == {None}
    review.confirm(herd, ids, "Bella")
    assert [each.is_seed for each in reading.sightings(herd, ids)] == [True, False, False]


@pytest.mark.parametrize(("copies", "many"), [(1, 1000), (3, 1000), (2, 10)])
def test_grouping_few_animals_with_few_or_many_photos(tmp_path, monkeypatch, copies, many):
    monkeypatch.setattr("piebald.workflows.measuring.MANY_PHOTOS", many)
    coats = [0, 1, 2, 0, 1, 0] * copies + [7]
    grouped = piebald.group([cow_photo(tmp_path / f"{n}.jpg", coat, n) for n, coat in enumerate(coats)])
    assert (
        len({(coat, each.group) for coat, each in zip(coats, grouped, strict=True)})
        == len({each.group for each in grouped})
        == 4
    )


def test_thorough_grouping_of_many_photos_is_that_of_few(tmp_path, monkeypatch):
    photos = [cow_photo(tmp_path / f"{n}.jpg", coat, n) for n, coat in enumerate([0, 1, 0, 1])]
    monkeypatch.setattr("piebald.workflows.measuring.MANY_PHOTOS", 3)
    forbid(monkeypatch, Describer, "in_low_res")
    first, second, third, fourth = (each.group for each in piebald.group(photos, thorough=True))
    assert first == third != second == fourth


def test_a_small_look_is_moved_toward_the_full_look(herd, drawn):
    engine = engine_for(herd)
    photos = sorted((drawn / "new").glob("*.jpg"))
    keys = [engine.describer.lend(Picture.of(load(Entry(each, each.name))[0])) for each in photos]
    gallery, small = engine.matcher(piebald.Progress()).gallery, engine.describer.in_low_res()
    before, after = (
        sum(embedding(key) @ engine.describer.embedding(key) for key in keys)
        for embedding in (small.embedding, lambda key: gallery.embedding(small, key))
    )
    assert after > before > 0
