import math

import pytest
import timm
import torch

import piebald
from piebald.engine.engine import engine_for
from piebald.errors import Cancelled
from piebald.features.backbones import Backbone, load_backbone
from piebald.features.model_file import ModelCard, read_card
from piebald.training import learners
from piebald.training.fit import trained_on
from piebald.training.loop import Trainer
from piebald.training.losses import loss_for
from piebald.training.recipes import RECIPES, recipe_named
from piebald.workflows.datasets import opened
from piebald.workflows.training import compare_embedding, switch_back, use_embedding

SMALL = {"backbone": "resnet-18", "size": 64, "epochs": 3, "batch_size": 4}
POINTS, LABELS = torch.tensor([[0.0], [1.0], [3.0], [5.0], [7.0]]), torch.tensor([0, 0, 0, 1, 1])


def test_the_reciprocal_triplet_loss_by_hand():
    # The farthest positive and nearest negative of each anchor: (3, 5), (2, 4), (3, 2), (2, 2), (2, 4).
    triplet = (3 + 1 / 5 + 2 + 1 / 4 + 3 + 1 / 2 + 2 + 1 / 2 + 2 + 1 / 4) / 5
    loss = loss_for(RECIPES["triplet"], 2, 1)
    torch.nn.init.zeros_(loss.classifier.weight)
    torch.nn.init.zeros_(loss.classifier.bias)
    assert loss(POINTS, LABELS).item() == pytest.approx(math.log(2) + 0.01 * triplet, abs=1e-5)
    with_margin = loss_for(recipe_named("triplet", {"reciprocal": "false"}), 2, 1)
    assert with_margin.triplet(POINTS, LABELS).item() == pytest.approx((1.5 + 0.5) / 5, abs=1e-4)


def test_the_arcface_loss_by_hand():
    loss, angle = loss_for(RECIPES["arcface"], 2, 2), 0.6
    next(loss.parameters()).data = torch.eye(2)
    own, other = 64 * math.cos(angle + 0.5), 64 * math.sin(angle)
    value = loss(torch.tensor([[math.cos(angle), math.sin(angle)]]), torch.tensor([0]))
    assert value.item() == pytest.approx(math.log1p(math.exp(other - own)), abs=1e-3)


def test_swin_b_takes_training_steps(herd, tmp_path):
    name, recipe = "swin_base_patch4_window7_224", recipe_named("arcface", {"epochs": 1, "batch_size": 2})
    with opened(herd, None, piebald.Progress()) as (dataset, _):
        learner = learners.whole_network(
            Backbone(timm.create_model(name, num_classes=0), ModelCard(name, 224)), recipe, dataset.read_picture
        )
        before = next(learner.network.parameters()).clone()
        trainer = Trainer(
            learner, recipe, dataset.samples[2:4], dataset.samples[:1], torch.device("cpu"), tmp_path / "checkpoint"
        )
        assert math.isfinite(trainer._train_one(1, piebald.Progress()))
    assert learner.dimensions == 1024
    assert not torch.equal(before, next(learner.network.parameters()))


@pytest.mark.parametrize(("recipe", "width"), [("triplet", 128), ("arcface", 512)])
def test_a_stopped_run_resumes_to_the_very_same_model(herd, tmp_path, listener, recipe, width):
    def stop(epoch):
        if epoch.number == 1:
            raise Cancelled

    options = {"recipe": recipe, "settings": SMALL, "device": "cpu"}
    whole = piebald.train(herd, tmp_path / "whole.safetensors", **options)
    with pytest.raises(Cancelled):
        piebald.train(herd, tmp_path / "resumed.safetensors", on_epoch=stop, **options)
    resumed = piebald.train(herd, tmp_path / "resumed.safetensors", progress=listener, **options)
    assert "Going on from epoch 1" in listener.notices[0]
    assert "will take about" in listener.notices[1]
    assert resumed.epochs == whole.epochs
    assert resumed.path.read_bytes() == whole.path.read_bytes()
    card = read_card(whole.path)
    assert (card.recipe["name"], card.data["individuals"], card.data["held_out_top1"]) == (
        recipe,
        4,
        max(e.accuracy for e in whole.epochs),
    )
    assert trained_on(str(whole.path)).isdisjoint(each.key[:8] for each in whole.held_out)
    assert load_backbone(str(whole.path), listener).network.eval()(torch.zeros(1, 3, 64, 64)).shape == (1, width)


def test_training_that_only_harms_keeps_the_untrained_network_and_says_so(herd, tmp_path, listener, monkeypatch):
    def ruin(trainer, *_arguments):
        """Every photo then gets the same embedding, on any CPU."""
        for weights in trainer.learner.network.parameters():
            torch.nn.init.zeros_(weights)
        return 1.0

    monkeypatch.setattr(Trainer, "_train_one", ruin)
    ruinous = SMALL | {"epochs": 1, "size": 160}  # Any smaller, and the untrained network may do no better.
    trained = piebald.train(
        herd, tmp_path / "m.safetensors", recipe="arcface", settings=ruinous, device="cpu", progress=listener
    )
    assert trained.best.number == 0 and trained.epochs[0].accuracy > trained.epochs[1].accuracy
    assert "untrained network" in listener.notices[-1]


def test_switching_never_mixes_features(herd, drawn, tmp_path):
    model = str(piebald.train(herd, tmp_path / "m.safetensors", recipe="triplet", settings=SMALL | {"epochs": 1}).path)
    assert compare_embedding(herd, model).photos == 4
    for switch, width in ((lambda: use_embedding(herd, model), 128), (lambda: switch_back(herd), 384)):
        switch()
        assert piebald.identify(herd, drawn / "new" / "Daisy.jpg")[0].identity == "Daisy"
        assert engine_for(herd).matcher(piebald.Progress()).gallery.index.embeddings.shape == (12, width)
