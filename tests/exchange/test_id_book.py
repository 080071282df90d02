import shutil
import subprocess

import pytest
from matplotlib import font_manager
from PIL import Image, ImageFilter

import piebald
from piebald.catalogue import reading
from piebald.exchange.formats.id_book import best
from piebald.workflows import details, herd
from tests.helpers import cow_photo, id_of, photos_of, write_table

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext reads the book back")


class Told(piebald.Progress):
    def __init__(self):
        super().__init__()
        self.notices = []

    def notice(self, message):
        self.notices.append(message)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    rows = [("Ася", "left"), ("Ася", "left"), ("Ася", "right"), ("{nb} **b**", "left"), ("花子", ""), ("T-9", "right")]
    photos = [(cow_photo(folder / f"{n}.jpg", 0, n), *row, f"2025-03-0{n + 1}") for n, row in enumerate(rows)]
    Image.open(folder / "1.jpg").filter(ImageFilter.GaussianBlur(4)).save(folder / "1.jpg")
    with piebald.Catalogue(folder / "study") as catalogue:
        piebald.enrol(catalogue, write_table(folder / "in.csv", "path identity side date", *photos), study=False)
        details.add_field(catalogue, "Marks")
        details.set_values(catalogue, [id_of(catalogue, "Ася")], {"Marks": "torn ear", "sex": "female"})
        details.set_values(catalogue, [id_of(catalogue, "T-9")], {"notes": "long " * 200})
        herd.add_individual(catalogue, "Unseen")
        yield catalogue


def book(study, path, **options):
    told = Told()
    piebald.export(study, "id-book", path, progress=told, **options)
    text = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout
    return text, " ".join(told.notices)


@needs_poppler
def test_the_book_has_each_animal_and_reports_what_it_cannot_print(study, tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    text, said = book(study, tmp_path / "book.pdf")
    for printed in ("Ася", "{nb} **b**", "[U+82B1][U+5B50]", "Marks: torn ear", "No photo of the right side"):
        assert printed in text
    assert "Left · 01 Mar 2025" in text and "Right · 03 Mar 2025" in text
    assert text.count("\f") == 2
    assert "(花子)" in said and "details of T-9 were too long" in said and "no photo: 1 animal" in said


@needs_poppler
def test_the_book_follows_the_filter_and_the_chosen_fields(study, tmp_path):
    text, _ = book(study, tmp_path / "book.pdf", filter=piebald.Filter(sex="f"), fields=["marks"])
    assert "Marks: torn ear" in text and "Sex:" not in text and "T-9" not in text


def test_a_cover_beats_the_sharpest_photo(study):
    sharp, blurred = lefts = reading.sightings(study, photos_of(study, "Ася")[:2])
    assert best(study, lefts, set())[0] == sharp
    assert best(study, lefts, {blurred.id})[0] == blurred
