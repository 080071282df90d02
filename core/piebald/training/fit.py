"""Labelled photos to a model file."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from piebald.errors import PiebaldError, WeightsUnavailable
from piebald.features.backbones import load_backbone
from piebald.features.cache import FeatureCache
from piebald.features.describer import EMBEDDING, Describer
from piebald.features.model_file import read_card, save_model
from piebald.features.networks import networks_on
from piebald.features.weights import canonical
from piebald.progress import Progress
from piebald.training import learners
from piebald.training.dataset import Dataset, Sample, by_individual, hold_out, without_occasions
from piebald.training.loop import Trainer
from piebald.training.recipes import QUICK, Epoch, Recipe


@dataclass(frozen=True)
class Trained:
    path: Path
    epochs: list[Epoch]
    best: Epoch
    training: list[Sample]
    held_out: list[Sample]


def fit(
    dataset: Dataset,
    samples: Sequence[Sample],
    recipe: Recipe,
    out: Path,
    *,
    device: str | None,
    progress: Progress,
    on_epoch: Callable[[Epoch], None] = lambda _epoch: None,
) -> Trained:
    """Sees the labels of `samples` alone. After a kill, the same call goes on from the last finished epoch."""
    individuals = by_individual(samples)
    if len(individuals) < 2:
        raise PiebaldError(
            f"Training needs named photos of at least two animals, and {dataset.name} has {len(individuals)}."
        )
    training, held_out = hold_out(samples, recipe.validation_share, np.random.default_rng(recipe.seed))
    if not held_out:
        training, held_out = hold_out(
            without_occasions(samples), recipe.validation_share, np.random.default_rng(recipe.seed)
        )
        if not held_out:
            raise PiebaldError(f"Training needs several photos of some animals, and {dataset.name} has one of each.")
        progress.notice(
            "Every animal was seen in one encounter only, so the held-out photos are near-duplicates of the "
            "training ones, and their accuracy is too good."
        )
    networks = networks_on(device)
    torch.manual_seed(recipe.seed)
    if recipe.name == QUICK:
        learner = _projection(dataset, recipe, training, held_out, device, progress)
    else:
        learner = learners.whole_network(load_backbone(recipe.backbone, progress), recipe, dataset.read_picture)
    trainer = Trainer(learner, recipe, training, held_out, networks.device, out.with_name(f"{out.name}.checkpoint"))
    weights = trainer.run(progress, on_epoch)
    # The quick recipe's epoch 0 is already fitted to the photos.
    if not trainer.best_epoch.number and recipe.name != QUICK:
        progress.notice(
            "Every epoch did worse on the held-out photos than the untrained network, so that one is kept. "
            "Try more epochs, a lower learning_rate, or distortion=0."
        )
    data = {
        "source": dataset.name,
        "individuals": len(individuals),
        "training_photos": len(training),
        "held_out_photos": len(held_out),
        "best_epoch": trainer.best_epoch.number,
        "held_out_top1": trainer.best_epoch.accuracy,
        # So that a later comparison can tell which photos this model has never seen.
        "trained_on": "".join(sorted(each.key[:8] for each in training)),
    }
    save_model(out, replace(learner.card, recipe=asdict(recipe), data=data), weights)
    trainer.checkpoint.unlink(missing_ok=True)
    return Trained(out, trainer.epochs, trainer.best_epoch, training, held_out)


def trained_on(embedding: str) -> set[str]:
    """The first 8 characters of the key of each crop that a model file was trained on."""
    packed = read_card(Path(embedding)).data.get("trained_on", "") if Path(embedding).is_file() else ""
    return {packed[start : start + 8] for start in range(0, len(packed), 8)}


def _projection(
    dataset: Dataset,
    recipe: Recipe,
    training: list[Sample],
    held_out: list[Sample],
    device: str | None,
    progress: Progress,
) -> learners.Learner:
    if Path(recipe.backbone.rpartition("=")[2]).exists():
        raise PiebaldError(
            "The quick recipe builds on a named embedding, "
            "so that its file works on any computer; choose one with --backbone."
        )
    describer = Describer(
        networks_on(device), recipe.backbone, FeatureCache(dataset.cache), dataset.read_picture, progress
    )
    if describer.embedder is None:
        raise WeightsUnavailable(describer.networks.missing[describer.embedding_id])
    keys = [each.key for each in training + held_out]
    describer.prepare(keys, [EMBEDDING], progress)
    vectors = dict(zip(keys, describer.get(keys, EMBEDDING), strict=True))
    describer.cache.close()
    labels = np.unique([each.identity for each in training], return_inverse=True)[1]
    card = replace(describer.embedder.card, backbone=canonical(recipe.backbone), options={})
    return learners.projection(
        lambda batch: np.stack([vectors[key] for key in batch]), keys[: len(training)], labels, card
    )
