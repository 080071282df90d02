"""What is trained: a whole network on photos, or a projection on frozen features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn

from piebald.errors import PiebaldError
from piebald.features.backbones import Backbone, with_head
from piebald.features.embedding import square
from piebald.features.model_file import ModelCard
from piebald.features.views import base_view
from piebald.matching.whitening import EmbeddingSpace
from piebald.parallel import read_ahead
from piebald.photos.close_up import Picture
from piebald.training.augmentations import augmentation_for
from piebald.training.recipes import Recipe

Inputs = Callable[[Sequence[str], bool], torch.Tensor]
"""Crop keys, and whether to augment, to a batch."""


@dataclass(frozen=True)
class Learner:
    network: nn.Module
    dimensions: int
    inputs: Inputs
    card: ModelCard


def whole_network(backbone: Backbone, recipe: Recipe, read_picture: Callable[[str], Picture]) -> Learner:
    if not backbone.card.backbone or backbone.card.frozen or isinstance(backbone.network, nn.Sequential):
        raise PiebaldError(f"{recipe.backbone} is not a timm backbone, so only the quick recipe can build on it.")
    base, card = backbone.network, replace(backbone.card, size=recipe.size)
    if recipe.size != backbone.card.size and hasattr(base, "set_input_size"):
        base.set_input_size(img_size=(recipe.size, recipe.size))
        card = replace(card, options={"img_size": recipe.size})
    with torch.no_grad():
        width = base.eval()(torch.zeros(1, 3, recipe.size, recipe.size)).shape[1]
    augment = augmentation_for(recipe)
    mean, std = (torch.tensor(values)[:, None, None] for values in (card.mean, card.std))

    def inputs(keys: Sequence[str], augmented: bool) -> torch.Tensor:
        squares = read_ahead(
            lambda key: square(base_view(read_picture(key).animal.pixels)[0].pixels, recipe.size), keys
        )
        images = [torch.from_numpy(each).permute(2, 0, 1) for each in squares]
        batch = torch.stack([augment(each) for each in images] if augmented else images)
        return ((batch / 255 - mean) / std).contiguous(memory_format=torch.channels_last)

    head = nn.Linear(width, recipe.dimensions) if recipe.dimensions else nn.Identity()
    return Learner(
        with_head(base, head).to(memory_format=torch.channels_last), recipe.dimensions or width, inputs, card
    )


def projection(
    features: Callable[[Sequence[str]], np.ndarray], keys: Sequence[str], labels: np.ndarray, card: ModelCard
) -> Learner:
    """It starts as the whitening that `keys` and `labels` give, which is most of what so few photos can teach."""
    vectors = features(keys[:3000])
    space = EmbeddingSpace.fit(vectors, labels[:3000])
    matrix = torch.from_numpy(np.eye(vectors.shape[1], dtype=np.float32) - space.axes.T * space.shrink @ space.axes)
    head = nn.Linear(len(matrix), len(matrix))
    head.load_state_dict({"weight": matrix, "bias": -matrix @ torch.from_numpy(space.mean)})

    def inputs(batch: Sequence[str], augmented: bool) -> torch.Tensor:
        return nn.functional.dropout(torch.from_numpy(features(batch)), 0.1, augmented)

    return Learner(with_head(nn.Identity(), head), len(matrix), inputs, replace(card, frozen=True))
