import numpy as np
import pytest
import torch
from kornia.feature import DISK

from piebald import PiebaldError, Progress
from piebald.features import device, weights
from piebald.features.backbones import load_backbone
from piebald.features.embedding import Embedder
from piebald.features.learned_keypoints import Disk
from piebald.features.lightglue import Side
from piebald.features.networks import networks_on
from piebald.photos.synthetic import draw_cow

CPU = torch.device("cpu")
COWS = [np.array(draw_cow(0, shot).resize((256, 176))) for shot in (0, 1)]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.fixture
def full_precision(monkeypatch):
    monkeypatch.setattr(device, "reduced_precision", lambda _device: torch.float32)


def test_disk_at_keypoints_only_equals_the_whole_network(full_precision):
    path = weights.obtain(weights.KNOWN["disk"], Progress())
    whole = DISK().eval()
    whole.load_state_dict(torch.load(path, "cpu", weights_only=True)["extractor"])
    with torch.no_grad():
        theirs = whole(torch.from_numpy(COWS[0]).permute(2, 0, 1)[None] / 255, n=100)[0]
    ours = Disk(path, CPU).extract(COWS[:1])[0]
    by_place = dict(zip(map(tuple, ours.xy[:110].tolist()), ours.descriptors, strict=False))
    for xy, descriptor in zip(theirs.keypoints.tolist(), theirs.descriptors.numpy(), strict=True):
        assert by_place[tuple(xy)] @ descriptor > 0.999


def test_dinov2_through_timm_equals_the_published_model(full_precision):
    from transformers import AutoModel

    ours = Embedder(load_backbone("facebook/dinov2-small", Progress()), CPU)
    with torch.no_grad():
        theirs = AutoModel.from_pretrained("facebook/dinov2-small")(ours._input(COWS[:1])).pooler_output[0]
    assert ours.embed(COWS[:1])[0] @ (theirs / theirs.norm()).numpy() > 0.99


@pytest.mark.parametrize(
    ("name", "width"), [("resnet18.a1_in1k", 512), ("timm/resnet18.a1_in1k", 512), ("microsoft/resnet-50", 2048)]
)
def test_timm_and_hugging_face_names(name, width):
    first, second = Embedder(load_backbone(name, Progress()), CPU).embed(COWS)
    assert first.shape == (width,)
    assert 0.5 < first @ second < 0.999


def test_an_unknown_device_or_model_is_refused():
    with pytest.raises(PiebaldError, match="not a device"):
        device.choose_device("abacus")
    with pytest.raises(PiebaldError, match="no model that timm knows"):
        load_backbone("no_such_network", Progress())


def test_out_of_memory_halves_the_batch_then_moves_to_the_cpu():
    runner, tried = device.Runner(torch.nn.Identity(), torch.device("meta")), []

    def work(batch):
        tried.append((runner.device.type, len(batch)))
        if runner.device.type != "cpu":
            raise torch.OutOfMemoryError("CUDA out of memory")
        return batch

    assert runner.run(work, list(range(32))) == list(range(32))
    assert tried[:7] == [("meta", size) for size in (32, 16, 8, 4, 2, 1)] + [("cpu", 8)]


@needs_gpu
def test_the_gpus_embedding_agrees_with_the_cpus():
    cpu, gpu = (networks_on(name).embedder("dinov2-small", Progress()).embed(COWS) for name in ("cpu", "cuda"))
    assert min(a @ b for a, b in zip(cpu, gpu, strict=True)) > 0.99


@needs_gpu
@pytest.mark.parametrize("kind", ["aliked", "disk"])
def test_the_gpus_matches_agree_with_the_cpus(kind):
    counts = []
    for name in ("cpu", "cuda"):
        networks = networks_on(name)
        sides = tuple(
            Side(each.xy[:256] / 256 - 0.5, each.descriptors[:256])
            for each in networks.extractor(kind, Progress()).extract(COWS)
        )
        counts.append(sum((each.confidence > 0.5).sum() for each in networks.glue(kind, Progress()).match([sides] * 3)))
    assert counts[1] == pytest.approx(counts[0], rel=0.15)
