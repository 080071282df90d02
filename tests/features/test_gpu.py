import numpy as np
import pytest
import torch

import piebald
from piebald import Progress
from piebald.errors import Cancelled
from piebald.features.device import choose_device
from piebald.features.lightglue import KeypointSet
from piebald.features.networks import networks_on
from piebald.features.runner import Runner
from piebald.matching import nearest
from piebald.matching.nearest_on_device import DeviceNeighbours
from piebald.matching.whitening import unit_length
from piebald.photos.synthetic import draw_cow

COWS = [np.array(draw_cow(0, shot).resize((256, 176))) for shot in (0, 1)]
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


def test_the_gpu_is_chosen():
    assert choose_device() == "cuda"


def test_the_gpus_embedding_agrees_with_the_cpus():
    cpu, gpu = (networks_on(name).embedder("dinov2-small", Progress()).embed(COWS) for name in ("cpu", "cuda"))
    assert min(a @ b for a, b in zip(cpu, gpu, strict=True)) > 0.97


@pytest.mark.parametrize("kind", ["aliked", "disk"])
def test_the_gpus_matches_agree_with_the_cpus(kind):
    counts = []
    for name in ("cpu", "cuda"):
        networks = networks_on(name)
        sides = tuple(
            KeypointSet(each.xy[:256] / 256 - 0.5, each.descriptors[:256])
            for each in networks.extractor(kind, Progress()).extract(COWS)
        )
        counts.append(sum((each.confidence > 0.5).sum() for each in networks.glue(kind, Progress()).match([sides] * 3)))
    assert counts[1] == pytest.approx(counts[0], rel=0.15)


def test_the_gpus_neighbours_are_exactly_the_cpus():
    random = np.random.default_rng(0)
    query, *seeds = (
        nearest.as_matrix(unit_length(random.normal(size=(n, 64)))) for n in (900, 1200, 0, *range(1, 400, 9))
    )
    for ours, theirs in zip(DeviceNeighbours("cuda")(query, seeds), nearest.neighbours(query, seeds), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("preset", ["fast", "balanced", "thorough", "wildfusion"])
def test_the_gpu_names_the_cows_as_the_cpu_does(drawn, tmp_path, preset):
    names = {}
    for device in ("cpu", "cuda"):
        with piebald.Catalogue(tmp_path / device) as catalogue:
            piebald.enrol(catalogue, drawn / "known", device=device)
            names[device] = [
                r.identity for r in piebald.identify(catalogue, drawn / "new", preset=preset, device=device)
            ]
    assert names["cuda"] == names["cpu"]
    assert names["cuda"][:4] == ["Bella", "Clover", "Daisy", "Hazel"]


@pytest.mark.parametrize(("megabytes_each", "ends_on"), [(64, "cuda"), (600, "cpu")])
def test_a_card_that_really_runs_out_of_memory_finishes_the_work(megabytes_each, ends_on):
    runner = Runner(torch.nn.Identity(), "cuda", cpu_batch=1)

    def work(batch):
        return torch.ones(len(batch), megabytes_each << 20, dtype=torch.int8, device=runner.device)[:, 0].tolist()

    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 3e8) / torch.cuda.mem_get_info()[1])
    try:
        assert runner.run(work, range(6)) == [1] * 6
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert runner.device.type == ends_on


@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
def test_training_resumes_on_the_other_device(herd, tmp_path, listener, devices):
    def stop(epoch):
        if epoch.number == 1:
            raise Cancelled

    settings = {"backbone": "dinov2-small", "size": 56, "epochs": 3, "batch_size": 4}
    model, options = tmp_path / "model.safetensors", {"recipe": "arcface", "settings": settings}
    with pytest.raises(Cancelled):
        piebald.train(herd, model, on_epoch=stop, device=devices[0], **options)
    resumed = piebald.train(herd, model, progress=listener, device=devices[1], **options)
    assert "Going on from epoch 1" in listener.notices[0]
    assert resumed.epochs[-1].number == 3
