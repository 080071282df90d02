from datetime import date

import pytest

import piebald
from piebald.catalogue import reading
from piebald.catalogue.decisions.decision import decide
from piebald.catalogue.search import filters
from piebald.catalogue.search.filters import Filter
from piebald.errors import PiebaldError
from piebald.workflows import herd
from tests.helpers import id_of, tiny_photo, write_table

PHOTOS = [
    ("Asha", "2024-12-31 23:59", "left", "Ridge", "F", "a Scar on the 100% white ear"),
    ("Asha", "2025-01-01 00:00", "right", "Río", "F", ""),
    ("Bagh", "2025-03-01 12:00", "left", "Ridge", "male", "scar on the nose"),
    ("Chota", "", "", "", "", "seen with a female"),
    ("", "2025-03-02 12:00", "left", "Río", "", ""),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scar")
    rows = [(tiny_photo(folder / f"IMG_{n}.jpg", n), *row) for n, row in enumerate(PHOTOS)]
    table = write_table(folder / "photos.csv", "path identity date side location sex notes", *rows)
    with piebald.Catalogue(folder / "study") as catalogue:
        piebald.enrol(catalogue, table, queue_unnamed=True, study=False)
        asha, bagh = id_of(catalogue, "Asha"), id_of(catalogue, "Bagh")
        herd.set_details(catalogue, bagh, mother_id=asha, born_on="2023-05-06", species="Tiger")
        herd.set_details(catalogue, herd.add_individual(catalogue, "Dev"), sex="Male", mother_id=asha)
        with decide(catalogue, "edit", "Weighed") as decision:
            weight = decision.insert("field", name="Weight", type="number")
            for animal, value in ((asha, "95.5"), (bagh, "210")):
                decision.insert("detail", individual_id=animal, field_id=weight, value=value)
        yield catalogue


@pytest.mark.parametrize(
    ("wanted", "photos", "animals"),
    [
        (Filter(), "01234", "ABCD"),
        (Filter(until=date(2024, 12, 31)), "0", "A"),
        (Filter(date(2025, 1, 1), date(2025, 3, 1)), "12", "AB"),
        (Filter(site="RÍO"), "14", "A"),
        (Filter(side="left", sex="female"), "0", "A"),
        (Filter(sex="m"), "2", "BD"),
        (Filter(species="tiger"), "2", "B"),
        (Filter(words="the female with the scar"), "01", "A"),
        (Filter(words="scar male"), "2", "B"),
        (Filter(words="male"), "2", "BD"),
        (Filter(words="ridge asha"), "0", "A"),
        (Filter(words="img_4"), "4", ""),
        (Filter(words="scar"), "012", "AB"),
        (Filter(words="%"), "01", "A"),
        (Filter(words="' OR 1 --"), "", ""),
        (Filter().where("dam=asha"), "2", "BD"),
        (Filter().where("weight=100.."), "2", "B"),
        (Filter().where("Weight=95.50"), "01", "A"),
        (Filter().where("weight="), "3", "CD"),
        (Filter().where("birth date=2023"), "2", "B"),
        (Filter().where("name=Asha", "name=Dev"), "01", "AD"),
        (Filter().where("site="), "3", "C"),
    ],
    ids=str,
)
def test_what_passes(study, wanted, photos, animals):
    filters.check(study, wanted)
    passed = reading.sightings(study, filters.sighting_ids(study, wanted))
    assert "".join(sorted(each.photo.path[-5] for each in passed)) == photos
    assert filters.count(study, wanted) == len(photos)
    names = reading.names_by_id(study)
    assert "".join(sorted(names[each][0] for each in filters.individual_ids(study, wanted))) == animals


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("colour=red", "no field called “colour”"),
        ("weight=heavy", "a number"),
        ("side=up", "not a side"),
        ("x", "sex="),
        pytest.param("notes=caf\udce9", "not UTF-8", id="latin-1"),
    ],
)
def test_a_slip_is_named(study, where, cause):
    with pytest.raises(PiebaldError, match=cause):
        filters.check(study, Filter().where(where))


def test_choices_are_the_values_in_use(study):
    found = filters.choices(study)
    assert (found.sites, found.sides, found.sexes) == (("Ridge", "Río"), ("left", "right"), ("female", "male"))
    assert {field.label: values for field, values in found.fields}["Mother"] == ("Asha",)


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """Copied in, as from a memory card, so that each original lies in a folder named by its hash."""
    folder = tmp_path_factory.mktemp("numbered")
    names = ["F1", "F10", "Cow 1", "Cow 12", "7", "Zed", ""]
    rows = [(tiny_photo(folder / f"F1_7_{n}.jpg", n), name) for n, name in enumerate(names)]
    with piebald.Catalogue(folder / "herd") as catalogue:
        table = write_table(folder / "photos.csv", "path identity", *rows)
        piebald.enrol(catalogue, table, queue_unnamed=True, study=False, copy=True)
        herd.set_details(catalogue, id_of(catalogue, "Zed"), other_names="G10, Old Zed")
        herd.set_details(catalogue, id_of(catalogue, "7"), other_names="G1", mother_id=id_of(catalogue, "Zed"))
        herd.rename(catalogue, id_of(catalogue, "Zed"), "Zelda")
        yield catalogue


def names_passing(catalogue, wanted):
    filters.check(catalogue, wanted)
    return {each.name for each in reading.sightings(catalogue, filters.sighting_ids(catalogue, wanted))}


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        (Filter(words="f1"), {"F1", None}),
        (Filter(words="7"), {"7", None}),
        (Filter(words="cow 1"), {"Cow 1"}),
        (Filter(words="cow"), {"Cow 1", "Cow 12"}),
        (Filter(words="g1"), {"7"}),
        (Filter().where("other_names=g1"), {"7"}),
        (Filter().where("name=old zed"), {"Zelda"}),
        (Filter().where("name=ZED"), {"Zelda"}),
        (Filter(words="zed"), {"Zelda"}),
        (Filter().where("mother=G10"), {"7"}),
    ],
    ids=lambda value: str(value) if isinstance(value, Filter) else "",
)
def test_a_name_counts_only_whole(numbered, wanted, names):
    assert names_passing(numbered, wanted) == names


def test_the_folder_of_a_copied_photo_is_not_searched(numbered):
    for word in ("photos", *(each.hash[:8] for each in reading.photos(numbered))):
        assert names_passing(numbered, Filter(words=word)) == set()
        assert reading.sighting_ids(numbered, reading.Filter(text=word)) == []


def test_long_filters_work_up_to_their_limit(study):
    for field, hit in (("weight", "210"), ("notes", "nose"), ("species", "tiger"), ("sex", "m")):
        wanted = Filter().where(*(f"{field}={n}" for n in range(1000, 2200)), f"{field}={hit}")
        assert names_passing(study, wanted) == {"Bagh"}
    with pytest.raises(PiebaldError, match="up to 5,000 values"):
        filters.count(study, Filter().where(*(f"notes={n}" for n in range(5001))))
    with pytest.raises(PiebaldError, match="up to 50 words"):
        filters.check(study, Filter(words="a " * 51))


def test_a_dispute_outlasts_a_rename(empty, tmp_path):
    piebald.enrol(empty, tiny_photo(tmp_path / "a.jpg", 1), name="Ann", study=False)
    (photo,) = reading.sightings(empty)
    herd.give_opinion(empty, photo.id, agrees=False)
    herd.rename(empty, photo.individual_id, "Anna")
    assert reading.disputed_sightings(empty) == {photo.id}
