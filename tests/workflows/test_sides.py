from piebald.catalogue import history, reading
from piebald.workflows import annotating, review, sides
from tests.helpers import photos_of


def test_a_side_is_suggested_only_where_the_markings_match(herd):
    left, right, neither = (photos_of(herd, name) for name in ("Bella", "Clover", "Daisy"))
    review.confirm(herd, [*right, neither[0]], "Bella")
    annotating.set_side(herd, left[:2], "left")
    annotating.set_side(herd, right[:2], "right")
    found = sides.suggest_sides(herd, [*left, *right, *neither])
    assert {each.id: side for each, side in found.items()} == {left[2]: "left", right[2]: "right"}
    sides.set_sides(herd, found)
    assert reading.sighting(herd, right[2]).side == "right"
    history.undo(herd)
    assert {each.side for each in reading.sightings(herd, [left[2], right[2]])} == {""}
