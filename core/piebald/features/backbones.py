"""An embedding's name to a network with trained weights, or a clear refusal. Never random weights."""

import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from piebald.errors import PiebaldError
from piebald.features import hub_models, weights
from piebald.features.model_file import DINOV2_CARD, ModelCard, read_card
from piebald.progress import Progress

_DINOV2_KEYS = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer": "blocks",
    "attention.attention.query": "attn.qkv",
    "attention.output.dense": "attn.proj",
    "layer_scale": "ls",
    "lambda1": "gamma",
    "layernorm": "norm",
}


@dataclass(frozen=True)
class Backbone:
    network: nn.Module
    """(B, 3, size, size) normalised images to (B, D) vectors."""
    card: ModelCard


def load_backbone(name: str, progress: Progress) -> Backbone:
    """`name`: an offered name, a timm or Hugging Face name, a trained file, a model's folder, or ARCHITECTURE=FILE."""
    name = weights.canonical(name)
    if name == weights.DEFAULT_EMBEDDING:
        return _dinov2(weights.obtain(weights.KNOWN[name], progress))
    if os.path.isfile(name):
        return _trained(Path(name), progress)
    architecture, _, file = name.partition("=")
    if file:
        return _from_checkpoint(architecture, Path(file))
    if name.endswith((".safetensors", ".pth", ".pt", ".bin")):
        raise PiebaldError(f"The model file {name} does not exist.")
    source = weights.EMBEDDINGS[name].source if name in weights.EMBEDDINGS else name
    if "/" not in source and not os.path.isdir(source) and not timm.is_model(source):
        raise PiebaldError(f"“{name}” is no model that timm knows; `piebald models list` shows some.")
    if name in weights.EMBEDDINGS:
        source = f"local-dir:{hub_models.obtain(hub_models.OFFERED[name], progress)}"
    progress.start(f"Loading {name}")
    try:
        return _from_hub(source)
    except Exception as error:  # Hubs, HTTP clients and loaders share no base class.
        raise hub_models.unavailable(name, error) from error


class _UnitLength(nn.Module):
    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return nn.functional.normalize(vectors)


def with_head(backbone: nn.Module, head: nn.Module) -> nn.Sequential:
    """The layout of a model file's weights: "0." is the backbone and "1." the head."""
    return nn.Sequential(backbone, head)


def _from_hub(source: str) -> Backbone:
    if ("/" in source and not source.startswith(("hf-hub:", "local-dir:"))) or os.path.isdir(source):
        from transformers import PretrainedConfig

        if "architecture" not in PretrainedConfig.get_config_dict(source)[0]:
            return _from_transformers(source)
        source = f"local-dir:{source}" if os.path.isdir(source) else f"hf-hub:{source}"
    return _described(timm.create_model(source, pretrained=True, num_classes=0))


def _described(network: Any) -> Backbone:
    config = network.pretrained_cfg
    card = ModelCard(config["architecture"], config["input_size"][-1], mean=config["mean"], std=config["std"])
    return Backbone(network, card)


class _Pooled(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        output = self.model(pixel_values=images)
        pooled = getattr(output, "pooler_output", None)
        return output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)


def _from_transformers(source: str) -> Backbone:
    from transformers import AutoImageProcessor, AutoModel

    model, loaded = AutoModel.from_pretrained(
        source, trust_remote_code=False, weights_only=True, output_loading_info=True
    )
    if any(not key.startswith("pooler.") for key in loaded["missing_keys"]):
        raise ValueError("its file lacks some of the network's weights")
    if loaded["missing_keys"]:
        model.pooler = None  # Classifiers are saved without one, and it would be random.
    vision = getattr(model, "vision_model", model)
    processor = AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
    size = min(getattr(vision.config, "image_size", 224), 384)
    return Backbone(
        _Pooled(vision), ModelCard("", size, mean=tuple(processor.image_mean), std=tuple(processor.image_std))
    )


def _dinov2(path: Path) -> Backbone:
    published = load_file(path)
    state = {}
    for key, value in published.items():
        if ".query." in key:
            value = torch.cat([published[key.replace("query", part)] for part in ("query", "key", "value")])
        elif any(part in key for part in ("mask_token", ".key.", ".value.")):
            continue
        for theirs, timms in _DINOV2_KEYS.items():
            key = key.replace(theirs, timms)
        state[key] = value
    network = timm.create_model(DINOV2_CARD.backbone, weight_init="skip", dynamic_img_size=True, **DINOV2_CARD.options)
    network.load_state_dict(timm.models.vision_transformer.checkpoint_filter_fn(state, network))
    return Backbone(network, DINOV2_CARD)


def _trained(path: Path, progress: Progress) -> Backbone:
    card, state = read_card(path), load_file(path)
    if card.frozen and os.path.exists(card.backbone.rpartition("=")[2]):
        raise PiebaldError(f"{path} builds on a local file, which no model saved by Piebald does.")
    if not card.frozen and (not timm.is_model(card.backbone) or set(card.options) - {"img_size"}):
        raise PiebaldError(f"{path} needs the network {card.backbone}, which this Piebald does not have.")
    if card.frozen:  # A projection is learned on cached embeddings, which have unit length.
        base = nn.Sequential(load_backbone(card.backbone, progress).network, _UnitLength())
    else:
        base = timm.create_model(card.backbone, num_classes=0, **card.options)
    network = with_head(base, nn.Linear(*reversed(state["1.weight"].shape)) if "1.weight" in state else nn.Identity())
    try:
        network.load_state_dict((network.state_dict() if card.frozen else {}) | state)
    except RuntimeError as error:
        raise PiebaldError(f"{path} is damaged: its weights do not fit {card.backbone}.") from error
    return Backbone(network, card)


def _from_checkpoint(architecture: str, path: Path) -> Backbone:
    if not timm.is_model(architecture):
        raise PiebaldError(f"“{architecture}” is no network that timm knows.")
    network = timm.create_model(architecture, num_classes=0)
    try:
        state = load_file(path) if path.suffix == ".safetensors" else _plain_weights(path)
        missing = network.load_state_dict(state, strict=False).missing_keys
    except (OSError, RuntimeError, EOFError, AttributeError, pickle.UnpicklingError, SafetensorError) as error:
        raise PiebaldError(f"{path} is not a file of plain weights for {architecture}.") from error
    if missing:
        raise PiebaldError(f"{path} lacks weights that {architecture} needs, such as {missing[0]}.")
    return _described(network)


def _plain_weights(path: Path) -> dict[str, torch.Tensor]:
    """wildlife-tools keeps them under "model", beside its random state, which holds a numpy array."""
    array = np.zeros(1, np.uint32)
    rebuild: Any = array.__reduce__()[0]
    plain = [rebuild, (rebuild, "numpy.core.multiarray._reconstruct"), np.ndarray, np.dtype, type(array.dtype)]
    with torch.serialization.safe_globals(plain):
        saved = torch.load(path, map_location="cpu", weights_only=True)
    return {
        key.removeprefix("module."): value for key, value in saved.get("state_dict", saved.get("model", saved)).items()
    }
