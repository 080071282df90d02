"""What each recipe minimises."""

import torch
from pytorch_metric_learning import distances, losses, miners
from torch import nn

from piebald.training.recipes import Recipe


class SoftmaxTriplet(nn.Module):
    """Softmax + weight × triplet loss on each anchor's hardest pair. Reciprocal: d(a, p) + 1 / d(a, n)."""

    def __init__(self, classes: int, dimensions: int, recipe: Recipe) -> None:
        super().__init__()
        self.classifier = nn.Linear(dimensions, classes)
        self.miner = miners.BatchHardMiner(distance=distances.LpDistance(normalize_embeddings=False))
        self.recipe = recipe

    def forward(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        softmax = nn.functional.cross_entropy(self.classifier(embeddings), labels)
        return softmax + self.recipe.triplet_weight * self.triplet(embeddings, labels)

    def triplet(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        anchors, positives, negatives = self.miner(embeddings, labels)
        if not len(anchors):
            return embeddings.sum() * 0
        near, far = (
            nn.functional.pairwise_distance(embeddings[anchors], embeddings[other]) for other in (positives, negatives)
        )
        return (near + 1 / far if self.recipe.reciprocal else (near - far + self.recipe.margin).relu()).mean()


def loss_for(recipe: Recipe, classes: int, dimensions: int) -> nn.Module:
    if recipe.name == "triplet":
        return SoftmaxTriplet(classes, dimensions, recipe)
    loss = losses.ArcFaceLoss(classes, dimensions, scale=recipe.scale)
    loss.margin = recipe.margin  # In radians. The argument is in degrees before the library's version 3.
    return loss
