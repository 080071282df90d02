import pickle
import time

import numpy as np
import pytest
import torch
from kornia.feature import DISK

from piebald import PiebaldError, Progress
from piebald.features import device, weights
from piebald.features.backbones import load_backbone
from piebald.features.embedding import normalised
from piebald.features.learned_keypoints import Disk
from piebald.features.legacy_checkpoint import read_legacy_checkpoint
from piebald.features.networks import networks_on
from piebald.features.runner import Runner
from piebald.features.torch_embedder import TorchEmbedder
from piebald.parallel import read_ahead
from piebald.photos.synthetic import draw_cow

CPU = "cpu"
COWS = [np.array(draw_cow(0, shot).resize((256, 176))) for shot in (0, 1)]


def test_an_old_checkpoint_gives_its_tensors_and_runs_no_code(tmp_path):
    whole = torch.arange(12.0).reshape(3, 4)
    saved = {"whole": whole, "view": whole[1:].T, "other": -whole}
    torch.save(saved, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    torch.testing.assert_close(read_legacy_checkpoint(tmp_path / "old.pth"), saved)
    torch.save({"code": print}, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    with pytest.raises(pickle.UnpicklingError, match="print is no part"):
        read_legacy_checkpoint(tmp_path / "old.pth")


def test_disk_at_keypoints_only_equals_the_whole_network():
    path = weights.obtain(weights.KNOWN["disk"], Progress())
    whole = DISK().eval()
    whole.load_state_dict(read_legacy_checkpoint(path)["extractor"])
    with torch.no_grad():
        theirs = whole(torch.from_numpy(COWS[0]).permute(2, 0, 1)[None] / 255, n=100)[0]
    ours = Disk(path, CPU).extract(COWS[:1])[0]
    by_place = dict(zip(map(tuple, ours.xy[:110].tolist()), ours.descriptors, strict=False))
    for xy, descriptor in zip(theirs.keypoints.tolist(), theirs.descriptors.numpy(), strict=True):
        assert by_place[tuple(xy)] @ descriptor > 0.999


def test_both_of_our_dinov2s_agree_with_the_published_model():
    from transformers import AutoModel

    plain = TorchEmbedder(load_backbone("facebook/dinov2-small", Progress()), CPU)
    quick = networks_on(CPU).embedder("dinov2-small", Progress())
    published = AutoModel.from_pretrained("facebook/dinov2-small")
    with torch.no_grad():
        picture = torch.from_numpy(normalised(COWS[0], plain.card)).permute(2, 0, 1)[None]
        theirs = torch.nn.functional.normalize(published(picture).pooler_output)[0].numpy()
    assert plain.embed(COWS[:1])[0] @ theirs > 0.99
    for size_px, least in ((224, 0.97), (112, 0.9)):
        (vector, tokens), (int8_vector, int8_tokens) = (
            each.embed_with_tokens(COWS[:1], size_px)[0] for each in (plain, quick)
        )
        assert vector @ int8_vector > least
        assert torch.cosine_similarity(torch.tensor(tokens), torch.tensor(int8_tokens)).mean() > least


@pytest.mark.parametrize(
    ("name", "width"), [("resnet18.a1_in1k", 512), ("timm/resnet18.a1_in1k", 512), ("microsoft/resnet-50", 2048)]
)
def test_timm_and_hugging_face_names(name, width):
    first, second = TorchEmbedder(load_backbone(name, Progress()), CPU).embed(COWS)
    assert first.shape == (width,)
    assert 0.5 < first @ second < 0.999


def test_an_unknown_device_or_model_is_refused():
    with pytest.raises(PiebaldError, match="not a device"):
        device.choose_device("abacus")
    with pytest.raises(PiebaldError, match="no model that timm knows"):
        load_backbone("no_such_network", Progress())


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory"),
        RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"),
    ],
)
def test_out_of_memory_halves_the_batch_then_moves_to_the_cpu(error):
    runner, tried = Runner(torch.nn.Identity(), torch.device("meta")), []

    def work(batch):
        tried.append((runner.device.type, len(batch)))
        if runner.device.type != "cpu":
            raise error
        return batch

    assert runner.run(work, list(range(32))) == list(range(32))
    assert tried[:7] == [("meta", size) for size in (32, 16, 8, 4, 2, 1)] + [("cpu", 8)]


def test_a_device_is_proved_by_real_work():
    assert device.fault_of("cpu") == ""
    assert device.fault_of("meta")  # It takes any tensor, and computes nothing.


def test_a_card_that_cannot_work_is_passed_over_with_the_reason(monkeypatch):
    monkeypatch.setattr(device, "_gpus_present", lambda: ["cuda:99"])
    assert device.choose_device() == "cpu"
    assert device.fault_of("cuda:99") in device.device_name("cpu").partition("unused: ")[2] != ""
    with pytest.raises(PiebaldError, match="try --device cpu"):
        device.choose_device("cuda:99")


def test_threads_take_turns_on_mps():
    inside, most = [], []

    def work(_):
        with device.lock_for("mps:0"):
            inside.append(1)
            time.sleep(0.002)
            most.append(len(inside))
            inside.pop()

    list(read_ahead(work, range(12), workers=4))
    assert most == [1] * 12
