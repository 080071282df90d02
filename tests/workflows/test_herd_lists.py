import random
import zipfile
from datetime import date

import pytest

import piebald
from piebald.catalogue import animals, fields, reading, roster
from piebald.errors import AmbiguousDates, PiebaldError
from piebald.exchange.tables import sheets
from piebald.workflows import annotating, details, herd, importing, review
from piebald.workflows.herd_lists import import_herd_list, preview
from piebald_app.cli import main
from tests.helpers import contents, id_of, photos_of, rows_of, tiny_photo, write_table

LIST = """Spring list
;;
Ear tag;Name;SEX;Date of birth;Dam;Weight (kg);Location;Calved
007;Bella;F;31/03/2019;;612,5;Top field;02/01/2024
7;Star;f;01/02/2022;007;480;;

0812;;M;02/01/2024;Bella;n/a;Barn;
Total: 3;;;;;;;
"""


def known(catalogue):
    """All about the animals, in terms that two catalogues share."""
    everyone, own = reading.individuals(catalogue), reading.details(catalogue)
    names, every_field = reading.names_by_id(catalogue), fields.all_fields(catalogue)
    return {
        each.name: {f.label: text for f in every_field if (text := animals.shown(f, each, own.get(each.id, {}), names))}
        for each in everyone
    }


def defined(catalogue):
    return [(each.name, each.type, each.choices) for each in fields.own_fields(catalogue)]


@pytest.fixture
def farm(tmp_path):
    rows = [("Bella", "left"), ("Bella", "left"), ("Bella", "right"), ("Daisy", "left")]
    photos = [(tiny_photo(tmp_path / "in" / f"{n}.jpg", n), *row, f"202{n}-03-31") for n, row in enumerate(rows)]
    with piebald.Catalogue(tmp_path / "farm") as catalogue:
        piebald.enrol(catalogue, write_table(tmp_path / "in.csv", "path identity side date", *photos), study=False)
        yield catalogue


def listing(folder, text, name="list.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_a_list_adds_and_updates_by_tag_as_one_step(farm, tmp_path):
    table, before = listing(tmp_path, LIST), contents(farm)
    assert importing.kind_of(table) == importing.ANIMALS
    assert importing.kind_of(tmp_path / "in.csv") == importing.PHOTOS
    plan = preview(farm, table)
    assert str(plan) == "2 new animals, 1 updated, 1 skipped. 2 still need photos: 7, 0812."
    assert "Row 4: 007 is taken for the catalogue's Bella." in plan.account()
    assert contents(farm) == before
    import_herd_list(farm, table)
    assert known(farm)["0812"] == {
        "Sex": "male",
        "Born on": "2024-01-02",
        "Mother": "Bella",
        "Location as listed": "Barn",
    }
    assert known(farm)["7"] == {
        "Sex": "female", "Other names": "Star", "Born on": "2022-02-01", "Mother": "Bella", "Weight (kg)": "480",
    }  # fmt: skip
    assert known(farm)["Bella"]["Weight (kg)"] == "612.5"
    assert [each[:2] for each in defined(farm)] == [
        ("Weight (kg)", "number"), ("Location as listed", "text"), ("Calved", "date"),
    ]  # fmt: skip
    revision = farm.revision
    assert str(import_herd_list(farm, table)).startswith("0 new animals, 3 unchanged")
    assert farm.revision == revision

    update = import_herd_list(farm, listing(tmp_path, "tag,weight (KG),sex\n007,630,\n7,heavy,\n", "autumn.csv"))
    assert str(update.steps[0]) == "Weight (kg): 612.5 → 630"
    assert "autumn.csv, row 3: Weight (kg) “heavy” is left out, because it is not a number." in update.account()
    assert (known(farm)["Bella"]["Sex"], known(farm)["7"]["Weight (kg)"]) == ("female", "480")
    piebald.undo(farm), piebald.undo(farm)
    assert contents(farm) == before


def test_a_workbook_reads_as_the_text_does(tmp_path):
    sheets.write_workbook(tmp_path / "list.xlsx", [], [line.split(";") for line in LIST.splitlines()])
    text, book = (preview(None, each) for each in (listing(tmp_path, LIST), tmp_path / "list.xlsx"))
    assert [(each.name, str(each)) for each in text.steps] == [(each.name, str(each)) for each in book.steps]
    assert len(text.steps) == 4


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("A,,\nA,Zoe,", "Row 3 is skipped: A is already in row 2."),
        ("A,,B\nB,,A", "would make B her own ancestor"),
        ("A,,A", "would make A her own ancestor"),
        ("A,Zoe,\nB,Zoe,\nC,,Zoe", "could be A or B"),
        ("A,,Gran", "so they are added: Gran"),
        ("A,,\n9.9824E+14,,", "Excel has shortened"),
        ("A,,\n,Zoe,", "Row 3 is skipped: it has no tag."),
        ("007,,\n7,,", "“7” and “007” are taken for different animals"),
        ("A,,\nB,Big, black,X", "slipped"),
    ],
)
def test_nothing_is_guessed_in_silence(farm, tmp_path, rows, said):
    assert said in "\n".join(import_herd_list(farm, listing(tmp_path, f"tag,name,dam\n{rows}\n")).account())


@pytest.mark.parametrize(
    ("cell", "kind", "value"),
    [
        ("1,480.25", "number", "1480.25"),
        ("1.480,25", "number", "1480.25"),
        ("1,250", "text", "1,250"),
        ("007", "text", "007"),
    ],
)
def test_a_column_is_a_number_only_beyond_doubt(tmp_path, cell, kind, value):
    plan = preview(None, listing(tmp_path, f"tag;size\nA;{cell}\n"))
    assert (plan.new_fields[0].type, str(plan.steps[0])) == (kind, f"size: {value}")


def test_the_command_imports_a_list_and_asks_about_dates(tmp_path, capsys):
    table, folder = listing(tmp_path, "tag,born\nA,01/02/2020\n"), tmp_path / "new"
    with pytest.raises(AmbiguousDates):
        preview(None, table)
    assert main(["import", str(folder), str(table)]) != 0
    assert main(["import", str(folder), str(table), "--month-first", "--preview"]) == 0
    assert not folder.exists()
    assert main(["import", str(folder), str(table), "--month-first"]) == 0
    assert capsys.readouterr().out.endswith("1 new animal. 1 still needs photos: A.\n")
    with piebald.Catalogue(folder) as catalogue:
        assert known(catalogue) == {"A": {"Born on": "2020-01-02"}}


@pytest.fixture
def detailed(farm):
    bella, daisy = id_of(farm, "Bella"), id_of(farm, "Daisy")
    details.add_field(farm, "Position", "choice", ["Lead", "None"])  # In a table of photos it would mean the side.
    details.add_field(farm, "Code")
    details.add_field(farm, "Height", "number")
    details.add_field(farm, "Vaccinated", "date")
    details.set_values(farm, [bella, daisy], {"position": "none", "Code": "12", "notes": "Calm"})
    details.set_values(farm, [daisy], {"dam": bella, "born_on": "2022-05-06", "Height": -1.5, "age class": "young"})
    details.set_cover(farm, photos_of(farm, "Bella")[1])
    return farm


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_table_enrols_again_to_the_same_catalogue(detailed, tmp_path, kind):
    piebald.export(detailed, kind, tmp_path / f"out.{kind}")
    with piebald.Catalogue(tmp_path / "again") as again:
        piebald.enrol(again, tmp_path / f"out.{kind}", study=False)
        assert (known(again), defined(again)) == (known(detailed), defined(detailed))
        assert [e.portrait for e in reading.individuals(again)] == [e.portrait for e in reading.individuals(detailed)]
        assert [e.side for e in reading.sightings(again)] == [e.side for e in reading.sightings(detailed)]
        piebald.undo(again)
        assert not any(contents(again).values())


def test_an_exported_list_carries_animals_without_photos(detailed, tmp_path):
    details.set_values(detailed, [herd.add_individual(detailed, "=calf")], {"Code": "007"})
    assert piebald.export(detailed, "herd-list", tmp_path / "out.csv") == 3
    with piebald.Catalogue(tmp_path / "again") as again:
        import_herd_list(again, tmp_path / "out.csv")
        assert (known(again), defined(again)) == (known(detailed), defined(detailed))


def test_details_and_covers_arrive_in_a_merge(detailed, tmp_path):
    with piebald.Catalogue(tmp_path / "theirs") as theirs:
        piebald.merge_catalogue(theirs, detailed.folder)
        assert (known(theirs), defined(theirs)) == (known(detailed), defined(detailed))
        assert len(animals.covers(theirs)) == 1


def test_many_are_edited_at_once_and_fields_change_without_loss(detailed):
    both, before = [id_of(detailed, "Bella"), id_of(detailed, "Daisy")], contents(detailed)
    details.set_values(detailed, both, {"notes": "Sold", "Code": ""}, add_to_lists=True)
    assert [(each["Notes"], "Code" in each) for each in known(detailed).values()] == [("Calm\nSold", False)] * 2
    piebald.undo(detailed)
    for refused, cause in (
        (lambda: details.set_values(detailed, both, {"Code": "x", "Height": "tall"}), "must be a number"),
        (lambda: details.change_field(detailed, "Code", "Code", "date"), "page of Bella"),
        (lambda: details.add_field(detailed, "birth date"), "already a field called Born on"),
        (lambda: details.add_field(detailed, "Site"), "already a field"),
        (lambda: details.delete_field(detailed, "sex"), "Piebald's own"),
    ):
        with pytest.raises(PiebaldError, match=cause):
            refused()
    assert contents(detailed) == before
    details.change_field(detailed, "Code", "Pen", "number")
    details.delete_field(detailed, "Position")
    assert known(detailed)["Bella"] == {"Notes": "Calm", "Pen": "12"}


def test_a_cover_lapses_with_its_name_or_side(detailed):
    (cover,) = animals.covers(detailed)
    key = reading.sighting(detailed, cover).crop_key
    assert reading.individual(detailed, id_of(detailed, "Bella")).portrait == key
    for change in (
        lambda: review.confirm(detailed, [cover], "Daisy"),
        lambda: annotating.set_side(detailed, [cover], ""),
    ):
        change()
        assert not animals.covers(detailed)
        assert reading.individual(detailed, id_of(detailed, "Bella")).portrait != key
        piebald.undo(detailed)
    assert animals.covers(detailed) == {cover}


def test_an_export_is_filtered_and_says_what_it_left_out(detailed, tmp_path, capsys):
    def export(*more, kind="csv"):
        status = main(["export", str(detailed.folder), "--format", kind, "--out", str(tmp_path / "out.csv"), *more])
        return status, " ".join(capsys.readouterr().err.split())

    status, said = export("--from", "2021-03-31", "--to", "2022-12-31", "--where", "side=left", "--where", "code=12")
    assert [(each["identity"], each["date"][:4]) for each in rows_of(tmp_path / "out.csv")] == [("Bella", "2021")]
    assert status == 0 and "3 confirmed photos, and so 1 animal altogether" in said
    assert "no field called “pen”" in export("--where", "pen=A")[1]
    assert "No confirmed photo passes" in export("--where", "sex=male")[1]
    assert "cannot be filtered" in export("--where", "side=left", kind="archive")[1]
    assert len(rows_of(tmp_path / "out.csv")) == 1
    wanted = piebald.Filter(until=date(2021, 12, 31))
    for kind in ("folders", "wildbook", "camtrap-dp", "xlsx"):
        assert piebald.export(detailed, kind, tmp_path / f"{kind}{'.xlsx' * (kind[0] in 'wx')}", filter=wanted) == 2


def test_the_roster_always_equals_a_fresh_reading(farm):
    chance = random.Random(1)

    def animal():
        return chance.choice(list(reading.names_by_id(farm)) or [0])

    def photo():
        return chance.choice([each.id for each in reading.sightings(farm)] or [0])

    steps = [
        lambda: review.confirm(farm, [photo()], chance.choice("ABC")),
        lambda: review.send_back(farm, [photo()]),
        lambda: herd.rename(farm, animal(), str(chance.randrange(99))),
        lambda: herd.merge(farm, animal(), animal()),
        lambda: herd.delete_sightings(farm, [photo()]),
        lambda: herd.delete_individuals(farm, [animal()]),
        lambda: details.set_cover(farm, photo()),
        lambda: annotating.set_side(farm, [photo()], chance.choice(["left", "right"])),
        lambda: annotating.shift_clock(farm, [photo()], date(2001, 1, 1) - date(2000, 1, 1)),
        *[lambda: piebald.undo(farm)] * 5,
    ]
    for _ in range(150):
        try:
            chance.choice(steps)()
        except PiebaldError:
            continue
        if not reading.sighting_count(farm):
            piebald.undo(farm) or piebald.redo(farm)
        assert roster.everyone(farm) == reading.individuals(farm)


def test_fields_about_places_stay_home_with_the_locations(farm, tmp_path, listener):
    import_herd_list(farm, listing(tmp_path, "tag,Location,Lat,Plate,@SUM(1)\nBella,Hiddenvale,12.3456,B7,x"))
    for name in ("csv", "herd-list"):
        piebald.export(farm, name, tmp_path / "out.csv", locations=False, progress=listener)
        text = (tmp_path / "out.csv").read_text()
        assert ",Plate,'@SUM(1)," in text
        assert not any(each in text for each in ("Hiddenvale", "12.3456", "Location"))
    assert "Left out with the locations: Location as listed, Lat." in listener.notices
    assert str(preview(farm, tmp_path / "out.csv")).startswith("0 new animals, 2 unchanged")
    there = piebald.Filter().where("location as listed=Hiddenvale")
    piebald.export(farm, "study", tmp_path / "out.html", locations=False, filter=there)
    assert "Hiddenvale" not in (tmp_path / "out.html").read_text()
    with pytest.raises(PiebaldError, match="would name places"):
        piebald.export(farm, "mark", tmp_path / "out.inp", locations=False, group_by="lat")
    piebald.export(farm, "archive", tmp_path / "out.piebald", locations=False)
    with zipfile.ZipFile(tmp_path / "out.piebald") as archive:
        assert not any(b"Hiddenvale" in archive.read(each) for each in archive.namelist())
    before = known(farm)
    with piebald.Catalogue(tmp_path / "colleague") as colleague:
        piebald.merge_catalogue(colleague, tmp_path / "out.piebald")
        assert known(colleague)["Bella"] == {"Plate": "B7", "@SUM(1)": "x"}
        for source in (tmp_path / "out.piebald", colleague.folder):
            piebald.merge_catalogue(farm, source)
        piebald.merge_catalogue(colleague, farm.folder)
        assert known(colleague) == known(farm) == before


def test_a_second_list_says_what_it_replaces_and_spares_a_namesake(farm, tmp_path, listener):
    import_herd_list(farm, listing(tmp_path, "tag;name;dob;Weight\n007;Bella;2019-03-31;600\n8;Daisy;2018-01-01;"))
    text = "tag;name;dob;dam;Weight\n91;Bella;;7;1.250\n92;Daisy;2025-02-02;BELLA;\n007;;;;612,5"
    import_herd_list(farm, listing(tmp_path, text), progress=listener)
    assert known(farm)["Daisy"]["Born on"] == "2018-01-01"
    assert known(farm)["91"] == {"Other names": "Bella", "Mother": "Bella"}
    assert set(known(farm)) == {"Bella", "Daisy", "91", "92"}
    assert "The list replaces Bella's Weight (600 → 612.5)." in listener.notices
    assert "could mark thousands" in " ".join(listener.notices)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ("--where name=bella --where name=Daisi", "the nearest is “Daisy”"),
        ("--where site=Barn", "no site called “Barn”"),
        ("--start 2021-01-01", "--start is only for mark, secr and study"),
    ],
)
def test_an_export_ignores_nothing_that_it_was_asked(farm, tmp_path, capsys, options, why):
    assert main(["export", str(farm.folder), "--format", "csv", "--out", str(tmp_path / "o.csv"), *options.split()])
    assert why in capsys.readouterr().err
