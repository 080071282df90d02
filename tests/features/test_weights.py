import hashlib
import http.server
import pickle
import shutil
import socket
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch

from piebald import PiebaldError, Progress
from piebald.errors import WeightsUnavailable
from piebald.features import all_models, weights
from piebald.features.backbones import load_backbone
from piebald_app.log import start_logging
from tests.helpers import command, rows_of

DATA = b"weights" * 1000


@pytest.fixture
def file_at(tmp_path, monkeypatch):
    monkeypatch.setenv("PIEBALD_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    return lambda port: replace(
        weights.KNOWN["disk"],
        file_name="test.bin",
        sha256=hashlib.sha256(DATA).hexdigest(),
        url=f"http://127.0.0.1:{port}/w",
    )


@pytest.mark.parametrize("served", [DATA, b"a hotel's login page"])
def test_a_download_is_kept_only_if_its_sum_is_right(file_at, served):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(served)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request).start()
        file, progress = file_at(server.server_port), Progress()
        if served == DATA:
            assert weights.obtain(file, progress).read_bytes() == DATA
            assert progress.done == len(DATA)
        else:
            with pytest.raises(WeightsUnavailable, match="not the expected file"):
                weights.obtain(file, progress)
            assert weights.find(file) is None


def test_a_dead_connection_is_given_up_and_not_tried_again(file_at, monkeypatch):
    monkeypatch.setattr(weights, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for reason in ("timed out", "does not answer"):
            with pytest.raises(WeightsUnavailable, match=reason):
                weights.obtain(file_at(silent.getsockname()[1]), Progress())


def test_a_field_station_goes_on_without_weights_then_imports_them(tmp_path, drawn):
    stick = tmp_path / "stick"
    stick.mkdir()
    shutil.copy(weights.obtain(weights.KNOWN["aliked"], Progress()), stick / "anything.bin")
    (stick / "depth-save.pth").write_text("not really")
    offline = {name: str(tmp_path / "bare") for name in ("PIEBALD_HOME", "TORCH_HOME", "HF_HOME", "HF_HUB_CACHE")} | {
        "HF_HUB_OFFLINE": "1"
    }
    assert command("enrol", tmp_path / "cat", drawn / "known", **offline).returncode == 0
    run = command("identify", tmp_path / "cat", drawn / "new" / "Daisy.jpg", "--out", tmp_path / "r.csv", **offline)
    assert "Some weights are missing" in run.stderr
    assert "piebald models import" in run.stderr
    assert rows_of(tmp_path / "r.csv")[0]["identity"] == "Daisy"
    assert command("models", "import", stick, **offline).stdout.strip() == "Imported ALIKED."
    listed = command("models", "list", **offline).stdout
    assert (listed.count("present"), listed.count("missing")) == (1, 4)
    assert "CC BY-NC" in listed


def test_a_pickle_that_runs_code_is_never_loaded(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "w.pth").write_bytes(pickle.dumps(Payload(), 2))
    for name in (str(tmp_path / "w.pth"), f"resnet18={tmp_path / 'w.pth'}"):
        with pytest.raises(PiebaldError, match=r"w\.pth is not"):
            load_backbone(name, Progress())
    assert not (tmp_path / "ran").exists()


def test_an_optional_model_is_asked_for_plainly_offline_then_imported(tmp_path, monkeypatch):
    monkeypatch.setenv("PIEBALD_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(WeightsUnavailable, match=r"not on this computer.*models fetch resnet-18"):
        load_backbone("resnet-18", Progress())
    network = timm.create_model("resnet18.a1_in1k")
    timm.models.save_for_hf(network, tmp_path / "stick" / "any", safe_serialization=True)
    assert [each.name for each in all_models.import_folder(tmp_path / "stick")] == ["resnet-18"]
    torch.save({"model": network.state_dict(), "rng": np.random.get_state()}, tmp_path / "wildlife-tools.pth")
    for name in ("resnet-18", f"resnet18={tmp_path / 'wildlife-tools.pth'}"):
        assert torch.equal(load_backbone(name, Progress()).network.conv1.weight, network.conv1.weight)


def test_a_windowed_program_gets_streams_to_write_to(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    start_logging()
    assert sys.stderr.write("a progress bar") == 14
