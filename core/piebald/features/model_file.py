"""A trained embedding on disk: safetensors, with its recipe and data summary as metadata."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from piebald.errors import PiebaldError
from piebald.files import write_atomically

FORMAT = 1


@dataclass(frozen=True)
class ModelCard:
    backbone: str
    """A timm architecture whose weights are in the file; with `frozen`, the embedding that the projection sits on."""
    size: int
    frozen: bool = False
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)
    options: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)


DINOV2_CARD = ModelCard("vit_small_patch14_dinov2", 224, options={"img_size": 224})


def save_model(path: Path, card: ModelCard, tensors: dict[str, Any]) -> None:
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, save(plain, {"piebald": json.dumps({"format": FORMAT} | asdict(card))}))


def read_card(path: Path) -> ModelCard:
    try:
        with safe_open(path, "numpy") as file:
            fields = json.loads((file.metadata() or {})["piebald"])
        if fields.pop("format") > FORMAT:
            raise PiebaldError(f"{path} was saved by a newer Piebald; update Piebald to use it.")
        return ModelCard(**fields)
    except (SafetensorError, OSError, KeyError, ValueError, TypeError) as error:
        raise PiebaldError(
            f"{path} is not a model that Piebald trained; for other weights, "
            f"name their network too: resnet50={path.name}."
        ) from error
