"""Each recipe's random changes to a training photo. None mirrors it: a mirrored coat is another animal's."""

import torch
from torchvision.transforms import v2

from piebald.training.recipes import Recipe


class ColourShift(torch.nn.Module):
    """Adds one random amount to each of red, green and blue."""

    def __init__(self, most: float) -> None:
        super().__init__()
        self.most = most

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return (image + (torch.rand(3, 1, 1) * 2 - 1) * self.most).clamp(0, 255).to(torch.uint8)


def augmentation_for(recipe: Recipe) -> v2.Transform:
    """(3, size, size) uint8 in and out."""
    if recipe.name == "arcface" and recipe.distortion:
        return v2.Compose(
            [
                v2.RandomResizedCrop(recipe.size, scale=(0.8, 1.0)),
                v2.RandAugment(num_ops=2, magnitude=min(recipe.distortion, 30)),
            ]
        )
    smooth = v2.InterpolationMode.BILINEAR
    moved = v2.RandomAffine(
        recipe.rotation, (recipe.shift, recipe.shift), (1 - recipe.zoom, 1 + recipe.zoom), interpolation=smooth
    )
    return v2.Compose([v2.RandomApply([moved], 0.5), v2.RandomApply([ColourShift(recipe.colour_shift)], 0.5)])
