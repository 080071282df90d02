"""Two people who each imported the same lists."""

import shutil
import zipfile

import pytest

import piebald
from piebald.catalogue import conflicts, history, reading
from piebald.catalogue.merge import alike
from piebald.catalogue.places.sites import Sites
from piebald.photos.box import Box
from piebald.workflows import annotating, details, herd, herd_lists, review, sites
from tests.catalogue.colleagues import animal, edit_period, edit_site, import_lists, weight
from tests.catalogue.machine import meaning
from tests.helpers import id_of, photos_of, tiny_photo, write_table


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    for name in ("mine", "theirs"):
        with piebald.Catalogue(folder / name) as catalogue:
            import_lists(catalogue, folder, ("K-1", "K-2", "K-3"))
    return folder


@pytest.fixture
def both(imported, tmp_path):
    mine, theirs = (shutil.copytree(imported / name, tmp_path / name) for name in ("mine", "theirs"))
    with piebald.Catalogue(mine) as one, piebald.Catalogue(theirs) as other:
        yield one, other


class Heard(piebald.Progress):
    said = ""

    def notice(self, message):
        self.said += message


def merge(ours, theirs, progress=None):
    return piebald.merge_catalogue(ours, theirs.folder, progress=progress).conflicts


def set_value(catalogue, field, value):
    details.set_values(catalogue, [id_of(catalogue, "K-1")], {field: value})


def enrol(catalogue, number, name, site=""):
    photo = tiny_photo(catalogue.folder.parent / f"{number}.png", number)
    table = write_table(catalogue.folder.parent / "more.csv", "path identity site", (photo, name, site))
    piebald.enrol(catalogue, table, study=False)


CORRECTIONS = {
    "value": lambda c: set_value(c, "Weight", "310"),
    "cleared": lambda c: [set_value(c, each, "") for each in ("Weight", "sex", "notes")],
    "entered anew": lambda c: [set_value(c, "Weight", each) for each in ("", "310")],
    "field": lambda c: details.change_field(c, "Weight", "Mass", "text"),
    "field deleted": lambda c: details.delete_field(c, "Weight"),
    "renamed": lambda c: herd.rename(c, id_of(c, "K-1"), "Juno"),
    "swapped": lambda c: [herd.rename(c, id_of(c, a), b) for a, b in (("K-1", "x"), ("K-2", "K-1"), ("x", "K-2"))],
    "merged": lambda c: herd.merge(c, id_of(c, "K-1"), id_of(c, "K-2")),
    "deleted": lambda c: herd.delete_individuals(c, [id_of(c, "K-1")]),
    "box": lambda c: annotating.move_box(c, photos_of(c, "K-1")[0], Box(0, 0, 30, 30)),
    "period": lambda c: edit_period(c, "Ridge", started_at="2025-03-10"),
    "no period": lambda c: edit_site(c, "Ridge", periods=[]),
    "site": lambda c: edit_site(c, "Ridge", name="Crest", position=(5, 5)),
    "sites merged": lambda c: sites.merge_sites(c, ["Lick"], "Ridge"),
}


@pytest.mark.parametrize("correction", CORRECTIONS)
@pytest.mark.parametrize("who_first", [1, -1])
def test_a_correction_stands_on_both_sides_without_a_conflict(both, correction, who_first):
    def held(catalogue):  # Each of them signed their own import.
        return meaning(catalogue) | {"sighting": sorted((s.crop_key, s.name) for s in reading.sightings(catalogue))}

    CORRECTIONS[correction](both[0])
    corrected = held(both[0])
    first, second = both[::who_first]
    assert merge(first, second) == merge(second, first) == []
    assert held(first) == held(second) == corrected


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (lambda c: set_value(c, "Weight", "310"), lambda c: set_value(c, "Weight", "320")),
        (lambda c: set_value(c, "Weight", ""), lambda c: set_value(c, "Weight", "320")),
        (lambda c: set_value(c, "sex", ""), lambda c: set_value(c, "sex", "male")),
        (lambda c: set_value(c, "notes", "lame, left"), lambda c: set_value(c, "notes", "lame, right")),
        (lambda c: herd.rename(c, 1, "Juno"), lambda c: herd.rename(c, 1, "Hera")),
        (lambda c: edit_site(c, "Ridge", name="Crest"), lambda c: edit_site(c, "Ridge", name="Top")),
        (
            lambda c: edit_period(c, "Lick", started_at="2025-03-05"),
            lambda c: edit_period(c, "Lick", started_at="2025-03-09"),
        ),
    ],
)
def test_two_different_corrections_are_one_conflict(both, mine, theirs):
    mine(both[0]), theirs(both[1])
    assert len(merge(*both)) == len(merge(*both[::-1])) == 1


def test_a_correction_reaches_a_third_person_by_way_of_a_fourth(both, tmp_path):
    set_value(both[0], "Weight", ""), set_value(both[0], "sex", "male")
    with piebald.Catalogue(tmp_path / "office") as office:
        assert merge(office, both[0]) == merge(office, both[1]) == []
        assert (weight(office, "K-1"), animal(office, "K-1").sex) == ("", "male")


def test_an_import_that_was_undone_takes_nothing_from_a_colleague(both):
    while history.undo(both[0]):
        pass
    assert (merge(*both), reading.names(both[0]), weight(both[0], "K-1")) == ([], ["K-1", "K-2", "K-3"], "3000")


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (
            lambda c: edit_period(c, "Lick", started_at="2025-05-01"),
            lambda c: edit_period(c, "Lick", ended_at="2025-04-01"),
        ),
        (lambda c: details.change_field(c, "Horn", "Horn", "number"), lambda c: set_value(c, "Horn", "long")),
    ],
)
@pytest.mark.parametrize("who_first", [1, -1])
def test_sound_changes_that_typing_would_refuse_together_are_a_conflict_that_cannot_be_taken(
    both, mine, theirs, who_first
):
    details.add_field(both[0], "Horn")
    merge(*both), merge(*both[::-1])
    mine(both[0]), theirs(both[1])
    taker, giver = both[::who_first]
    assert len(merge(taker, giver)) == 1
    with pytest.raises(piebald.PiebaldError, match="keep this side"):
        herd.settle_conflict(taker, conflicts.open_conflicts(taker)[0].id, take=True)


def test_a_merge_knows_animals_and_sites_by_any_name_and_says_so(both, tmp_path):
    mine, theirs = both
    herd_lists.import_herd_list(mine, write_table(tmp_path / "more.csv", "tag name", ("0410", "Bella"), ("K-9", "")))
    sites.merge_sites(mine, ["Lick"], "Ridge")
    enrol(theirs, 10, "Bella", "LICK"), enrol(theirs, 11, "k-9")
    assert merge(mine, theirs, heard := Heard()) == merge(theirs, mine) == []
    assert reading.names(mine) == reading.names(theirs) == ["0410", "K-1", "K-2", "K-3", "K-9"]
    assert [each.name for each in Sites(mine)] == reading.locations(mine) == ["Ridge"]
    assert "“Bella” is your 0410" in heard.said and "“Lick” is your Ridge" in heard.said


def test_a_merge_says_which_site_a_place_on_their_photos_was_taken_for(both, tmp_path):
    edit_site(both[0], "Lick", name="Salt")
    with piebald.Catalogue(tmp_path / "field") as field:
        enrol(field, 10, "Cy", "Lick")
        merge(both[0], field, heard := Heard())
    assert "their “Lick” is your Salt" in heard.said


def test_a_name_that_could_mean_two_joins_none_and_is_pointed_out(both, tmp_path):
    for name in ("K-1", "K-2"):
        herd.set_details(both[0], id_of(both[0], name), other_names="Bella")
    enrol(both[1], 10, "Bella")
    merge(*both, heard := Heard())
    assert "Bella" in reading.names(both[0]) and "Bella could be your K-1 or K-2" in heard.said


@pytest.mark.parametrize("who_first", [1, -1])
def test_renaming_after_an_undone_merge_keeps_two_animals_apart(both, who_first):
    enrol(both[0], 10, "Spot"), enrol(both[1], 11, "Spot")
    merge(*both)
    history.undo(both[0])
    herd.rename(both[0], id_of(both[0], "Spot"), "Dot")
    merge(*both[::who_first])
    assert {"Spot", "Dot"} <= set(reading.names(both[::who_first][0]))


@pytest.mark.parametrize("who_first", [1, -1])
@pytest.mark.parametrize(
    ("give_up", "now"),
    [(lambda c, her: herd.rename(c, her, "Dot"), "Dot"), (lambda c, her: herd.merge(c, her, 1), "K-1")],
)
def test_a_name_that_each_gave_to_a_new_animal_joins_none_once_it_is_given_up(both, give_up, now, who_first):
    for number, each in enumerate(both, 10):
        enrol(each, number, "K-3")
        review.confirm(each, photos_of(each, "K-3")[-1:], "K-4")
    give_up(both[0], id_of(both[0], "K-4"))
    taker, giver = both[::who_first]
    assert merge(taker, giver, heard := Heard()) == []
    assert [each.name for each in sorted(reading.sightings(taker), key=lambda s: s.photo.width)[3:]] == [now, "K-4"]
    assert "K-4" in heard.said and "could be" in heard.said


def test_a_merge_says_when_an_animal_goes_into_one_that_they_merged_her_namesake_into(both):
    enrol(both[0], 10, "Spot"), enrol(both[1], 11, "Spot")
    herd.merge(both[1], id_of(both[1], "Spot"), 1)
    merge(*both, heard := Heard())
    assert "their “K-1” is your Spot" in heard.said


def test_an_animal_without_photos_that_each_merged_into_another_is_pointed_out_once(both):
    herd.add_individual(both[0], "Spot")
    merge(*both[::-1])
    for number, each in enumerate(both, 1):
        herd.merge(each, id_of(each, "Spot"), number)
    merge(*both, heard := Heard()), merge(*both, heard)
    assert heard.said.count("Spot was merged into K-1 and, by somebody else, into K-2") == 1


def test_a_merge_looks_only_at_the_photos_that_differ(both):
    merge(*both), merge(*both[::-1])
    herd.rename(both[1], 1, "Juno")
    annotating.set_side(both[1], photos_of(both[1], "K-2"), "left")
    assert sorted(alike.passed_over(*both)[0].ids["sighting"]) == photos_of(both[0], "K-1") + photos_of(both[0], "K-3")
    report = piebald.merge_catalogue(both[0], both[1].folder)
    assert (report.already_there, report.changed, meaning(both[0])) == (3, 2, meaning(both[1]))


@pytest.mark.parametrize("mishap", ["deleted", "replaced"])
def test_a_merge_brings_the_originals_and_crops_that_are_missing(farm, tmp_path, mishap):
    piebald.export(farm, "archive", tmp_path / "whole.zip")
    lost = tmp_path / "in" / "0.jpg"
    lost.unlink() if mishap == "deleted" else tiny_photo(lost, 33)
    shutil.rmtree(farm.folder / "crops")
    assert piebald.merge_catalogue(farm, tmp_path / "whole.zip").originals == 1
    assert (piebald.info(farm)["missing_photos"], len(list(farm.folder.glob("crops/*/*.jpg")))) == (0, 5)
    assert len(list(farm.folder.glob("photos/*/*"))) == 1


@pytest.mark.parametrize(
    ("old", "later"),
    [
        (lambda c: sites.merge_sites(c, ["Lick"], "Ridge"), lambda c: enrol(c, 10, "Cy", "Lick")),
        (lambda c: edit_site(c, "Lick", name="Salt"), lambda c: enrol(c, 10, "Cy", "Salt")),
        (lambda c: herd.merge(c, 1, 2), lambda c: enrol(c, 10, "K-1")),
        (
            lambda c: edit_period(c, "Lick", ended_at="2025-09-01"),
            lambda c: edit_period(c, "Lick", started_at="2025-08-01"),
        ),
        (lambda c: details.change_field(c, "Weight", "Weight", "text"), lambda c: set_value(c, "Weight", "heavy")),
        (lambda c: herd.rename(c, 1, "Juno"), lambda c: herd.rename(c, 2, "k-1")),
    ],
)
def test_an_old_step_that_a_later_one_rests_on_is_not_undone(both, old, later):
    catalogue = both[0]
    old(catalogue)
    step = history.next_undo(catalogue)
    later(catalogue)
    with pytest.raises(piebald.PiebaldError, match=f"undo “{history.next_undo(catalogue).summary}” first"):
        history.undo(catalogue, step.id)
    history.undo(catalogue)
    assert history.undo(catalogue, step.id)


@pytest.mark.parametrize("take", [True, False])
def test_the_name_that_loses_a_conflict_is_still_hers(both, take):
    herd.rename(both[0], 1, "Juno"), herd.rename(both[1], 1, "Hera")
    merge(*both)
    herd.settle_conflict(both[0], conflicts.open_conflicts(both[0])[0].id, take=take)
    assert merge(*both[::-1]) == []
    assert {animal(each, name).name for each in both for name in ("Juno", "Hera")} == {"Hera" if take else "Juno"}


def test_an_archive_without_locations_carries_corrections_but_no_earlier_place(both, tmp_path):
    mine, theirs = both
    set_value(mine, "notes", "den at Quarry"), set_value(mine, "notes", "lame"), set_value(mine, "Weight", "")
    sites.merge_sites(mine, ["Lick"], "Ridge")
    enrol(mine, 10, "Cy", "Lick")
    piebald.export(mine, "archive", tmp_path / "out.zip", locations=False)
    database = zipfile.ZipFile(tmp_path / "out.zip").read("catalogue.sqlite")
    assert [word for word in (b"Quarry", b"Lick", b"Ridge") if word in database] == []
    assert (piebald.merge_catalogue(theirs, tmp_path / "out.zip").conflicts, weight(theirs, "K-1")) == ([], "")
