import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

import piebald
from piebald.features.device import choose_device
from piebald.matching.grouping import join
from piebald.parallel import read_ahead
from piebald.workflows import identifying
from piebald.workflows.watching import Watcher
from tests.helpers import tiny_photo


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


@pytest.mark.parametrize("seed", range(10))
def test_sparse_average_linkage_equals_scipys(seed):
    random = np.random.default_rng(seed)
    strength = np.triu(random.uniform(0, 3, (30, 30)) * (random.random((30, 30)) < 0.3), 1)
    strength += strength.T
    joined = join({(a, b): strength[a, b] for a, b in np.argwhere(strength).tolist()}, 0.8, set())
    expected = fcluster(linkage(squareform(3 - strength, checks=False), "average"), 3 - 0.8, "distance")
    assert adjusted_rand_score(expected, [joined.get(n, n) for n in range(30)]) == 1


def test_a_watched_folder_is_listed_only_where_it_changed(empty, tmp_path, monkeypatch):
    camera = tmp_path / "camera"
    old = tiny_photo(camera / "monday" / "1.png", 1)
    for folder in (camera, old.parent):
        os.utime(folder, (1e9, 1e9))
    watcher, listed, scandir = Watcher(empty, camera), [], os.scandir
    assert (watcher.arrivals(), watcher.arrivals()) == ([], [old])
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(os.path.basename(path)) or scandir(path))
    assert (watcher.arrivals(), listed) == ([old], [])
    new = tiny_photo(camera / "tuesday" / "morning" / "2.png", 2)
    assert (watcher.arrivals(), watcher.arrivals()) == ([old], [old, new])
    assert set(listed) == {"camera", "tuesday", "morning"}
