import json
import threading
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

import piebald
from piebald.catalogue import reading
from piebald.engine.engine import engine_for
from piebald.matching.evidence.overlay import AGREE
from piebald.photos.box import Box
from piebald.photos.synthetic import draw_cow
from piebald.reports.evidence_style import Tone
from piebald.workflows import annotating, explaining, review
from piebald.workflows.identifying import HEADER
from piebald_app.cli import main
from tests.helpers import contents, cow_photo, photos_of, tiny_photo


@pytest.mark.parametrize("preset", ["balanced", "fast"])
def test_the_column_counts_what_the_evidence_draws(herd, drawn, preset):
    (result,) = piebald.identify(herd, drawn / "new" / "Clover.jpg", queue=True, preset=preset)
    query = reading.sighting(herd, result.sighting_id)
    right, wrong = (
        explaining.compare(herd, query.crop_key, reading.sighting(herd, each.seed_id).crop_key, kinds=())
        for each in result.candidates[:2]
    )
    assert dict(zip(HEADER, result.row(), strict=True))["telling"] == right.count >= 10
    assert result.candidates[1].telling == wrong.count <= right.count / 4
    assert len(wrong.lines["sift"]) > 50
    assert right.overlaid.share(AGREE) > 2 * (wrong.overlaid.share(AGREE) if wrong.overlaid else 0)
    assert right.usual.same[0] > right.usual.different[1]
    compared = piebald.compare(herd, drawn / "new" / "Clover.jpg", "Clover", preset=preset)
    assert (compared.confidence, compared.telling) == (pytest.approx(result.confidence), result.telling)


def test_photos_and_animals_are_compared_and_nothing_is_added(herd, drawn, tmp_path):
    before, bella, stranger = contents(herd), drawn / "new" / "Bella.jpg", drawn / "new" / "stranger.jpg"
    same = [(bella, cow_photo(tmp_path / "b.jpg", 0, 51)), (stranger, cow_photo(tmp_path / "s.jpg", 8, 51))]
    for pair in same:
        found = piebald.compare(herd, *pair)
        assert found.confidence > 0.5 and found.telling >= 10, pair
    for pair in [(bella, stranger), ("Daisy", bella), ("Bella", "Hazel")]:
        assert piebald.compare(herd, *pair).confidence < 0.3, pair
    assert contents(herd) == before


def test_two_waiting_files_are_not_taken_for_one_encounter(herd, drawn):
    pair = drawn / "new" / "Bella.jpg", drawn / "new" / "Daisy.jpg"
    piebald.enrol(herd, pair, how=piebald.Reading(folder_names=False), queue_unnamed=True, study=False)
    assert len(review.queue(herd)) == 2
    assert not piebald.compare(herd, *pair).odds.cautions


def test_a_tiny_picture_gets_a_caution(herd, drawn, tmp_path):
    Image.open(drawn / "new" / "Bella.jpg").resize((20, 20)).save(tmp_path / "tiny.png")
    assert "under 64 pixels" in str(piebald.compare(herd, tmp_path / "tiny.png", "Bella"))


def test_one_animal_under_two_names_and_a_caution_about_flanks(herd, drawn):
    piebald.enrol(herd, drawn / "new" / "Hazel.jpg", name="Twin")
    found = piebald.compare(herd, "Twin", "Hazel")
    assert found.confidence > 0.8 and found.telling >= 10 and not found.odds.cautions
    annotating.set_side(herd, photos_of(herd, "Twin"), "left")
    annotating.set_side(herd, photos_of(herd, "Hazel"), "right")
    assert "opposite flanks" in str(piebald.compare(herd, "Twin", "Hazel"))


def test_an_empty_catalogue_and_odd_pictures_can_be_compared(empty, drawn, tmp_path):
    Image.new("RGB", (300, 200), "grey").save(blank := tmp_path / "blank.png")
    draw_cow(0, 1).resize((900, 12)).save(sliver := tmp_path / "sliver.png")
    bella = drawn / "new" / "Bella.jpg"
    assert piebald.compare(empty, bella, drawn / "known" / "Bella" / "0.jpg").telling >= 10
    for pair in [(blank, bella), (bella, blank), (sliver, sliver), (tiny_photo(tmp_path / "tiny.png", 1), bella)]:
        found = piebald.compare(empty, *pair)
        found.save(tmp_path / "odd.png")
        assert blank not in pair or (found.telling == 0 and found.confidence < 0.1 and "blank" in str(found))


def test_the_command_writes_json_and_a_picture_and_explains_bad_input(herd_folder, drawn, tmp_path, capsys):
    photo, out = str(drawn / "new" / "Daisy.jpg"), tmp_path / "evidence.png"
    assert main(["compare", str(herd_folder), photo, "Daisy", "--out", str(out), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["confidence"] > 0.8 and facts["telling"] >= 10 and Image.open(out).width > 1000
    (broken := tmp_path / "broken.jpg").write_text("no photo")
    for arguments, said in [
        ([photo, "Daisie"], "neither a file nor the name"),
        ([str(broken), "Daisy"], "broken.jpg cannot be compared"),
        (["Daisy", "Daisy"], "two different animals"),
        ([photo, "Daisy", "--out", photo], "is the input"),
        ([photo, "Daisy", "--out", str(tmp_path / "x.csv")], ".png or .jpg"),
    ]:
        assert main(["compare", str(herd_folder), *arguments]) == 1
        assert said in capsys.readouterr().err


def test_unnamed_photos_are_each_others_rivals(empty, tmp_path):
    photos = [cow_photo(tmp_path / f"{n}.jpg", coat, n) for n, coat in enumerate([0, 0, 1, 2, 3, 4, 5, 6, 7, 8])]
    assert "cannot know" in str(piebald.compare(empty, *photos[1:3]))
    piebald.enrol(empty, photos, how=piebald.Reading(folder_names=False), queue_unnamed=True, study=False)
    same, different = piebald.compare(empty, *photos[:2]), piebald.compare(empty, *photos[1:3])
    assert same.confidence > 0.8 > 0.2 > different.confidence
    assert same.telling > 4 * different.telling and not same.odds.cautions


def test_evidence_does_not_wait_for_a_job_that_takes_in_seeds(herd):
    first, second = (each.crop_key for each in reading.sightings(herd, photos_of(herd, "Bella")[:2]))
    found, engine = [], engine_for(herd)
    engine.matcher(piebald.Progress())
    with engine._updating:
        thread = threading.Thread(target=lambda: found.append(explaining.compare(herd, first, second, kinds=())))
        thread.start()
        thread.join(60)
        assert found[0].count >= 10


def test_the_report_has_a_summary_a_key_and_both_dates(herd, tmp_path):
    piebald.enrol(herd, cow_photo(tmp_path / "a.jpg", 9, 0, datetime(2024, 3, 1, 9)), name="<b>Zoë</b>")
    (result,) = piebald.identify(herd, cow_photo(tmp_path / "b.jpg", 9, 1, datetime(2025, 6, 2, 9)), queue=True)
    review.confirm(herd, [result.sighting_id], "<b>Zoë</b>")
    explaining.write_report(herd, [result.sighting_id], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for expected in (
        "1 confirmed",
        "<h2>Key",
        "1 Mar 2024",
        "2 Jun 2025",
        "telling matches.",
        "&lt;b&gt;Zoë",
        "image/jpeg",
    ):
        assert expected in page


def test_zooming_gets_the_originals_detail_while_it_is_there(empty, tmp_path):
    draw_cow(0, 0).resize((2800, 1900)).save(path := tmp_path / "large.jpg")
    piebald.enrol(empty, path, name="Bella")
    (sighting_id,) = photos_of(empty, "Bella")
    annotating.move_box(empty, sighting_id, Box(200, 100, 2000, 1500))
    (sighting,) = reading.sightings(empty)
    assert np.array_equal(explaining.full_detail(empty, sighting), np.asarray(Image.open(path))[100:1600, 200:2200])
    path.unlink()
    assert explaining.full_detail(empty, sighting) is None


def test_only_dark_photos_are_lifted_by_themselves():
    day = np.asarray(draw_cow(0, 0))
    assert Tone().applied(day) is day
    assert Tone().applied(day // 8).mean() > 3 * (day // 8).mean()
    assert Tone(brightness=2).applied(day).mean() > day.mean() > Tone(brightness=-2).applied(day).mean()
    assert Tone(contrast=-2).applied(day).std() < day.std()
