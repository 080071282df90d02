from datetime import datetime, timedelta

import pytest

import piebald
from piebald.catalogue import reading
from piebald.catalogue.storage import backups
from piebald.catalogue.storage.store import restore_backup
from piebald.workflows import herd

START = datetime(2025, 3, 1, 9)


@pytest.fixture
def use(tmp_path, monkeypatch):
    """Opens the catalogue while the clock shows that moment, and returns the days of its backups."""
    monkeypatch.setattr(backups, "DAILY_BACKUPS_KEPT", 4)

    def use(moment, animal=None):
        monkeypatch.setattr(backups, "datetime", type("Clock", (), {"now": lambda: moment}))
        with piebald.Catalogue(tmp_path) as catalogue:
            if animal:
                herd.add_individual(catalogue, animal)
        return [each.name[:10] for each in backups.list_backups(tmp_path)]

    return use


def test_a_backup_from_the_future_is_one_like_any_other(use):
    use(START, "A")
    use(START.replace(year=2031), "B")
    for minute in range(6):
        days = use(START + timedelta(1, minutes=minute), f"C{minute}")
    assert days == ["2025-03-02", "2031-03-01", "2025-03-01"]
    for day in range(2, 6):
        days = use(START + timedelta(day), f"D{day}")
    assert days == ["2025-03-06", "2025-03-05", "2025-03-04", "2025-03-03"]


def test_a_backup_from_the_past_is_still_the_newest(use, tmp_path):
    for day in range(5):
        use(START + timedelta(day), f"A{day}")
    assert use(datetime(1970, 1, 1))[:2] == ["1970-01-01", "2025-03-05"]
    restore_backup(tmp_path, backups.list_backups(tmp_path)[0])
    assert "before-restore" in backups.list_backups(tmp_path)[0].name
    with piebald.Catalogue(tmp_path, read_only=True) as catalogue:
        assert len(reading.names(catalogue)) == 5


def test_a_clock_that_keeps_jumping_pushes_no_work_out(use):
    for day in range(4):
        use(START + timedelta(day), f"A{day}")
    for year in range(2030, 2036):
        days = use(START.replace(year=year))
    assert days[1:] == ["2025-03-04", "2025-03-03", "2025-03-02"]


def test_a_clock_that_starts_the_same_day_again_still_gets_backups(use):
    use(START + timedelta(hours=2), "A")
    assert len(use(START, "B")) == 2
