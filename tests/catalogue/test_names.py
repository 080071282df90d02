import sys

import pytest

import piebald
from piebald.catalogue import history, names, reading
from piebald.workflows import herd, herd_lists, review
from tests.helpers import id_of, photos_of, tiny_photo, write_table


@pytest.fixture
def renamed(farm):
    """Bella has become Juno, and Daisy part of Rosie. Both go by Pet too."""
    herd.rename(farm, id_of(farm, "Bella"), "Juno")
    herd.merge(farm, id_of(farm, "Daisy"), id_of(farm, "Rosie"))
    herd.set_details(farm, id_of(farm, "Juno"), other_names="Pet")
    herd.set_details(farm, id_of(farm, "Rosie"), other_names="Daisy, Pet")
    return farm


def test_every_name_leads_to_her_and_says_how(renamed):
    assert [str(names.find(renamed, each)) for each in ("JUNO", "bella", "Daisy")] == [
        "“JUNO” is another spelling of Juno",
        "“bella” is a former name of Juno",
        "“Daisy” is another name of Rosie",
    ]
    assert names.find(renamed, "Jun") is None
    with pytest.raises(names.AmbiguousName, match="could be Juno or Rosie"):
        names.find(renamed, "pet")


def test_a_sheet_goes_by_any_name_and_an_ambiguous_one_waits(renamed, tmp_path):
    given = ["Bella", "daisy", "ROSIE", "Pet", "Ida", "IDA", "Ida"]
    rows = [(tiny_photo(tmp_path / f"{n}.png", 10 + n), name) for n, name in enumerate(given)]
    report = piebald.enrol(renamed, write_table(tmp_path / "next.csv", "path identity", *rows), study=False)
    assert {each: len(photos_of(renamed, each)) for each in reading.names(renamed)} == {"Ida": 3, "Juno": 3, "Rosie": 4}
    assert report.queued == 1


def test_a_herd_list_goes_by_any_name_for_tags_and_mothers(renamed, tmp_path):
    table = write_table(tmp_path / "herd.csv", "tag sex dam", ("bella", "f", "DAISY"), ("Pet", "m", ""))
    plan = herd_lists.import_herd_list(renamed, table)
    juno = reading.individual(renamed, id_of(renamed, "Juno"))
    assert (reading.names(renamed), juno.sex, juno.mother_id) == (["Juno", "Rosie"], "female", id_of(renamed, "Rosie"))
    assert plan.steps[1].problem == "“Pet” could be Juno or Rosie"


def test_a_merge_outlasts_the_list_that_caused_it_but_a_reused_tag_is_a_new_animal(farm, tmp_path):
    table = write_table(tmp_path / "herd.csv", "tag born", ("Rosie", "2020-03-01"), ("Daisy", "2021-03-01"))
    herd_lists.import_herd_list(farm, table)
    herd.rename(farm, id_of(farm, "Daisy"), "Dot")
    herd.merge(farm, id_of(farm, "Dot"), id_of(farm, "Rosie"))
    for again in (table, write_table(tmp_path / "hers.csv", "tag born", ("Daisy", "2021-03-01"))):
        herd_lists.import_herd_list(farm, again)
        assert reading.names(farm) == ["Bella", "Rosie"]
        assert reading.individual(farm, id_of(farm, "Rosie")).born_on == "2020-03-01"
    herd_lists.import_herd_list(farm, write_table(tmp_path / "next.csv", "tag born", ("Daisy", "2026-03-01")))
    assert reading.names(farm) == ["Bella", "Daisy", "Rosie"]


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere file names are always Unicode.")
def test_a_list_whose_file_name_is_latin_1_is_imported(farm, tmp_path):
    herd_lists.import_herd_list(farm, write_table(tmp_path / "b\udceates.csv", "tag sex", ("Ida", "f")))
    assert history.next_undo(farm).summary == "Imported the list b?tes.csv"


def test_a_typed_name_may_be_a_former_one_unless_the_animal_is_said_to_be_new(renamed):
    review.confirm(renamed, [5], "bella")
    assert reading.sighting(renamed, 5).name == "Juno"
    herd.split(renamed, [5], "Bella")
    assert names.find(renamed, "Bella").id != id_of(renamed, "Juno")


def test_a_name_is_free_only_once_it_is_taken_off_her(renamed):
    for name in ("juno", "Bella", "Daisy"):
        with pytest.raises(piebald.PiebaldError, match="already an animal called"):
            herd.add_individual(renamed, name, unless_known=True)
    herd.forget_name(renamed, id_of(renamed, "Juno"), "Bella")
    assert herd.add_individual(renamed, "Bella", unless_known=True) == names.find(renamed, "Bella").id


def test_a_program_may_give_a_new_animal_a_name_that_another_had(renamed):
    for name in ("Bella", "Daisy"):
        assert herd.add_individual(renamed, name) == names.find(renamed, name).id


def test_a_rename_is_undone_though_a_later_sheet_used_the_former_name(farm, tmp_path):
    herd.rename(farm, id_of(farm, "Bella"), "Juno")
    step = history.next_undo(farm)
    piebald.enrol(farm, tiny_photo(tmp_path / "new.png", 10), name="Bella", study=False)
    history.undo(farm, step.id)
    assert len(photos_of(farm, "Bella")) == 3
