"""The recipes and their settings. The defaults are the papers' values."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from piebald.errors import PiebaldError

QUICK = "quick"


@dataclass(frozen=True)
class Recipe:
    name: str
    backbone: str
    epochs: int = 100
    batch_size: int = 64
    size: int = 224
    dimensions: int = 0
    """Of the embedding; 0 keeps the backbone's own."""
    optimiser: str = "sgd"
    learning_rate: float = 0.001
    final_learning_rate: float = 0.0
    """Where a cosine schedule ends; 0 keeps the rate constant."""
    momentum: float = 0.9
    weight_decay: float = 0.0
    margin: float = 0.5
    scale: float = 64.0
    triplet_weight: float = 0.01
    reciprocal: bool = True
    """False uses the ordinary triplet loss with `margin`; the reciprocal loss has none."""
    rotation: float = 15.0
    shift: float = 0.05
    zoom: float = 0.05
    colour_shift: float = 15.0
    distortion: int = 20
    """RandAugment's magnitude, 1 to 30, in the arcface recipe; 0 uses the triplet recipe's changes instead."""
    per_individual: int = 0
    """Photos of each individual in a batch; 0 shuffles freely, as both papers do."""
    validation_share: float = 0.2
    seed: int = 0


RECIPES = {
    "arcface": Recipe("arcface", "swin-b", final_learning_rate=1e-6),
    "triplet": Recipe("triplet", "resnet-50", batch_size=32, dimensions=128, weight_decay=1e-4),
    QUICK: Recipe(QUICK, "", epochs=40, batch_size=256, optimiser="adamw", learning_rate=3e-4, margin=0.2, scale=16.0),
}
_LEAST = {"epochs": 1, "batch_size": 2, "size": 32}


def recipe_named(name: str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Overrides may be text, as typed on the command line."""
    if name not in RECIPES:
        raise PiebaldError(f"“{name}” is not a recipe; choose one of {', '.join(RECIPES)}.")
    recipe = RECIPES[name]
    settings = [each.name for each in fields(Recipe) if each.name != "name"]
    for key, value in (overrides or {}).items():
        setting = key.replace("-", "_")
        if setting not in settings:
            raise PiebaldError(f"“{key}” is not a setting; choose among {', '.join(settings)}.")
        kind = type(getattr(recipe, setting))
        try:
            typed: Any = {"true": True, "false": False}[str(value).lower()] if kind is bool else kind(value)
        except (ValueError, KeyError) as error:
            raise PiebaldError(f"“{value}” is not a value that {key} can have.") from error
        if kind is not str and not _LEAST.get(setting, 0) <= typed < 1e9:
            raise PiebaldError(f"{key} must be at least {_LEAST.get(setting, 0)}.")
        recipe = replace(recipe, **{setting: typed})
    if recipe.optimiser not in ("sgd", "adamw"):
        raise PiebaldError("The optimiser must be sgd or adamw.")
    return recipe


@dataclass(frozen=True)
class Epoch:
    """Epoch 0 is the network before any training."""

    number: int
    loss: float | None
    accuracy: float
    """Top-1 of the held-out photos, by nearest training photo."""
