"""Whatever is derived follows the change feed."""

import numpy as np
import pytest
from PIL import Image

import piebald
from piebald.catalogue import links, reading, suggestions
from piebald.catalogue.history import decide
from piebald.engine.engine import engine_for
from piebald.engine.suggesting import refresh_queue
from piebald.errors import Cancelled
from piebald.features import cache
from piebald.matching import priors
from piebald.matching.index.seed_index import SeedIndex
from piebald.workflows import annotating, review
from piebald.workflows import herd as decisions
from tests.helpers import cow_photo, id_of, photos_of, write_table


def first(catalogue):
    return review.queue(catalogue)[0].suggestion


def test_a_suggestion_follows_removed_seeds_sides_and_their_undoing(herd, drawn):
    annotating.set_side(herd, photos_of(herd, "Bella"), "right")
    (result,) = piebald.identify(herd, drawn / "new" / "Bella.jpg", queue=True)
    assert refresh_queue(herd) == 0

    decisions.delete_sightings(herd, [result.candidates[0].seed_id])
    assert first(herd).candidates[0].name == "Bella", "at once, by another of her seeds"
    assert (refresh_queue(herd), refresh_queue(herd)) == (1, 0)

    annotating.set_side(herd, [result.sighting_id], "left")
    refresh_queue(herd)
    assert "Bella" not in [each.name for each in first(herd).candidates]
    piebald.undo(herd)
    refresh_queue(herd)
    assert first(herd).known(0.5).name == "Bella"

    review.reject(herd, [result.sighting_id], id_of(herd, "Bella"))
    assert (first(herd).verdict, review.sure_ones(review.queue(herd), 0)) == ("unsure", [])


def test_a_photo_taken_out_of_an_encounter_takes_its_answer_with_it(herd, drawn, tmp_path):
    Image.new("RGB", (300, 200)).save(tmp_path / "black.png")
    photos = [tmp_path / "black.png", drawn / "new/Bella.jpg", drawn / "new/stranger.jpg"]
    black, bella, stranger = piebald.identify(herd, photos, queue=True)
    annotating.join_encounter(herd, [black.sighting_id, bella.sighting_id, stranger.sighting_id])
    refresh_queue(herd)
    pooled = suggestions.read(herd, [black.sighting_id, stranger.sighting_id])
    assert (pooled[black.sighting_id].verdict, pooled[stranger.sighting_id].known(0.5).name) == ("empty", "Bella")
    annotating.separate(herd, [bella.sighting_id])
    refresh_queue(herd)
    assert [each.ids for each in review.sure_ones(review.queue(herd), 0.5)] == [[bella.sighting_id]]


def test_a_waiting_photo_vouches_until_a_person_contradicts_it(herd, drawn, monkeypatch):
    (easy,) = piebald.identify(herd, drawn / "new" / "Bella.jpg", queue=True)
    monkeypatch.setattr("piebald.matching.vouching.chances", lambda *_, **__: {(1, 2): 0.99})
    monkeypatch.setitem(priors.shipped().vouching, "on_names", 3)
    (hard,) = piebald.identify(herd, drawn / "new" / "stranger.jpg", queue=True)
    alone = suggestions.read(herd, [hard.sighting_id], alone=True)
    assert (hard.through, hard.candidates[0].through_id) == ("Bella.jpg", easy.sighting_id)
    assert review.queue(herd)[1].suggestion.candidates[:5] == hard.candidates
    with decide(herd, "link", "Told two apart") as decision:
        links.record(decision, easy.sighting_id, hard.sighting_id, False)
    assert suggestions.read(herd, [hard.sighting_id]) == alone
    piebald.undo(herd)
    assert suggestions.read(herd, [hard.sighting_id]) != alone
    review.reject(herd, [easy.sighting_id], id_of(herd, "Bella"))
    assert suggestions.read(herd, [hard.sighting_id]) == alone


def test_a_first_seed_of_the_other_flank_reaches_the_queue(herd, tmp_path):
    annotating.set_side(herd, [each.id for each in reading.seeds(herd)], "left")
    rows = [(cow_photo(tmp_path / f"{shot}.jpg", 9, shot), "right") for shot in (0, 1)]
    table = write_table(tmp_path / "q.csv", "path side", *rows)
    one, _ = piebald.identify(herd, table, queue=True)
    review.confirm(herd, [one.sighting_id], "Bella")
    assert piebald.identify(herd, table, queue=True)[1].identity == "Bella"


def test_strangers_are_counted_from_decisions(herd, drawn):
    known, stranger = piebald.identify(herd, [drawn / "new" / f"{n}.jpg" for n in ("Bella", "stranger")], queue=True)
    assert suggestions.strangers_met(herd) == (0, 0)
    review.confirm(herd, [stranger.sighting_id], "Olive")
    review.confirm(herd, [known.sighting_id], "Bella")
    assert suggestions.strangers_met(herd) == (1, 2)
    assert engine_for(herd).matcher(piebald.Progress()).stranger_share == pytest.approx(11 / 42)


def test_indexing_that_was_stopped_can_be_undone(herd, drawn, tmp_path, monkeypatch):
    add = SeedIndex.add

    def stopped(*arguments):
        add(*arguments)
        raise Cancelled

    with monkeypatch.context() as patch, pytest.raises(Cancelled):
        patch.setattr(SeedIndex, "add", stopped)
        piebald.enrol(herd, cow_photo(tmp_path / "Olive" / "1.jpg", 5, 0))
    piebald.undo(herd)
    assert piebald.identify(herd, drawn / "new" / "Hazel.jpg")[0].identity == "Hazel"


def test_the_cache_keeps_what_is_in_use_and_the_newest_of_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SPARE_BYTES", 1_000_000)
    features = cache.FeatureCache(tmp_path)
    features.keys_in_use = lambda: {"0"}
    for number in range(200):
        features.put([(str(number), "kind", {"values": np.zeros(50_000, np.uint8)})])
    kept = [number for number in range(200) if features.has(str(number), "kind")]
    assert (kept[0], kept[-1], kept[1] >= 180) == (0, 199, True)
    features.close()
