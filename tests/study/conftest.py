import pytest

import piebald
from piebald.workflows import sites
from tests.helpers import tiny_photo, write_table

# On the equator, 0.01° is 1,111.95 m either way, so these three make a 3-4-5 triangle. Dune sees nothing.
SITES = [
    ("Ridge", 0, 39, "2025-03-01", "2025-03-06"),
    ("Creek", 0.03, 39, "2025-03-01", "2025-03-02"),
    ("Creek", 0.03, 39, "2025-03-05", "2025-03-06"),
    ("Salt lick", 0.03, 39.04, "2025-03-03", "2025-03-06"),
    ("Dune", 0, 39.04, "2025-03-06", "2025-03-06"),
]
SEEN = [
    ("Ann", "Ridge", "2025-03-01 06:00", "left", "F"),
    ("Bo", "Ridge", "2025-03-01 06:10", "left", "M"),
    ("Ann", "Creek", "2025-03-02 07:00", "right", "F"),
    ("Bo", "Ridge", "2025-03-03 06:00", "left", "M"),
    ("Ann", "Salt lick", "2025-03-04 18:00", "left", "F"),
    ("Cy", "Salt lick", "2025-03-04 21:00", "right", ""),
    ("Ann", "Ridge", "2025-03-05 06:00", "left", "F"),
    ("Di", "Creek", "2025-03-06 06:00", "right", "F"),
    ("", "Creek", "2025-03-06 09:00", "", ""),
]


@pytest.fixture
def enrol_rows(empty, tmp_path):
    made = []

    def enrol(header, *rows):
        paths = [tiny_photo(tmp_path / "in" / f"{len(made) + n}.jpg", len(made) + n) for n in range(len(rows))]
        made.extend(paths)
        table = write_table(
            tmp_path / f"{len(made)}.csv", f"path {header}", *((p, *r) for p, r in zip(paths, rows, strict=True))
        )
        piebald.enrol(empty, table, queue_unnamed=True, study=False)
        return empty

    return enrol


@pytest.fixture
def unplaced(enrol_rows):
    return enrol_rows("identity site date side sex", *SEEN)


@pytest.fixture
def study(unplaced, tmp_path):
    sites.import_sites(unplaced, write_table(tmp_path / "sites.csv", "site latitude longitude start end", *SITES))
    return unplaced
