import pytest

import piebald
from tests.helpers import tiny_photo, write_table


@pytest.fixture
def farm(tmp_path):
    """Bella twice, Daisy, Rosie, and one photo that waits. No model is loaded."""
    names = ["Bella", "Bella", "Daisy", "Rosie", ""]
    rows = [(tiny_photo(tmp_path / "in" / f"{n}.jpg", n), name, "2025-03-31") for n, name in enumerate(names)]
    with piebald.Catalogue(tmp_path / "farm", person="Me") as catalogue:
        table = write_table(tmp_path / "farm.csv", "path identity date", *rows)
        piebald.enrol(catalogue, table, queue_unnamed=True, study=False)
        yield catalogue
