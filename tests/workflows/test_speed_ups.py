import sqlite3
import subprocess
import sys
import time
from functools import partial

import pytest

import piebald
from piebald.catalogue import reading
from piebald.catalogue.storage.connections import Connections
from piebald.engine.engine import engine_for
from piebald.errors import Cancelled
from piebald.features.device import choose_device
from piebald.matching.learning.calibration import Calibration
from piebald.matching.signals import SIGNALS
from piebald.parallel import read_ahead
from piebald.workflows import explaining, identifying
from tests.helpers import cow_photo


@pytest.mark.parametrize("preset", ["fast", "balanced"])
def test_answers_are_the_same_on_any_number_of_cores(herd, drawn, monkeypatch, preset):
    rows = []
    for workers in (4, 1):
        monkeypatch.setattr(identifying, "read_ahead", partial(read_ahead, workers=workers))
        rows.append([each.row() for each in piebald.identify(herd, drawn / "new", preset=preset)])
    assert rows[0] == rows[1]
    assert [row[3] for row in rows[0][:4]] == ["Bella", "Clover", "Daisy", "Hazel"]


@pytest.mark.skipif(sys.platform == "darwin" or choose_device() != "cpu", reason="torch does the work here")
def test_identifying_on_a_cpu_does_not_wait_for_torch(herd_folder, drawn):
    code = "import sys, piebald; r = piebald.identify(piebald.Catalogue(sys.argv[1]), sys.argv[2]); "
    code += "print(r[0].identity, *{'torch', 'timm', 'kornia', 'sklearn', 'matplotlib'} & set(sys.modules))"
    said = subprocess.check_output([sys.executable, "-c", code, herd_folder, drawn / "new" / "Daisy.jpg"], text=True)
    assert said.split() == ["Daisy"]


def test_a_refuted_signal_is_not_computed_and_the_evidence_still_agrees(herd, drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(Calibration, "refuted", lambda _self: ("fine",))
    piebald.enrol(herd, drawn / "new" / "Bella.jpg", name="Bella")
    herd.close()
    with piebald.Catalogue(herd.folder) as reopened:
        monkeypatch.undo()
        (result,) = piebald.identify(reopened, cow_photo(tmp_path / "new.jpg", 1, 77), queue=True)
        key, describer = reading.sighting(reopened, result.sighting_id).crop_key, engine_for(reopened).describer
        computed = {each.name for each in SIGNALS if describer.cache.has(key, describer.cache_name(each.feature))}
        assert (result.identity, computed) == ("Clover", {"sift", "patches", "overlay", "embedding", "bent"})
        seed = reading.sighting(reopened, result.candidates[0].seed_id)
        assert explaining.compare(reopened, key, seed.crop_key, kinds=()).count == result.telling >= 10


def test_no_worker_outlives_a_cancelled_job():
    progress, finished = piebald.Progress(), []
    with pytest.raises(Cancelled) as kept:
        for _ in progress.track("", read_ahead(lambda n: time.sleep(0.005) or finished.append(n), range(99), 4), 99):
            progress.cancel()
    at_cancel = len(finished)
    time.sleep(0.05)
    assert len(finished) == at_cancel < 99, kept


def test_the_connections_of_ended_threads_are_closed():
    opened = []
    connections = Connections(lambda: opened.append(sqlite3.connect(":memory:", check_same_thread=False)) or opened[-1])
    list(read_ahead(lambda _: (connections.mine(), time.sleep(0.01)), range(8), workers=4))
    connections.mine().execute("SELECT 1")
    assert len(opened) > 2
    for each in opened[:-1]:
        with pytest.raises(sqlite3.ProgrammingError):
            each.execute("SELECT 1")
