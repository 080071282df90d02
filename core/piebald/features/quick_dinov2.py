"""DINOv2-small for CPUs: int8 products in ONNX Runtime, built straight from the published weights, without torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from piebald.features.embedding import Described, normalised
from piebald.features.graphs import LARGEST_WEIGHT, Graph
from piebald.features.model_file import DINOV2_CARD

_PATCH = 14
_WIDTH, _HEADS, _LAYERS = 384, 6, 12
_EPSILON = 1e-6


class QuickDinov2:
    """One picture at a time, on the calling thread: so its tokens depend on no batch, and threads may share it."""

    card = DINOV2_CARD

    def __init__(self, weights: Path) -> None:
        published = load_file(weights)
        self._positions, self._first = published["embeddings.position_embeddings"][0], published["embeddings.cls_token"]
        self._offsets = cache(self._offsets_for)
        self._session = _network(published).session("patches", "offsets")

    def embed(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [vector for vector, _ in self.embed_with_tokens(images)]

    def embed_with_tokens(self, images: Sequence[np.ndarray], size_px: int = 0) -> list[Described]:
        tokens = (self._tokens(normalised(each, self.card, size_px)) for each in images)
        return [(each[0] / np.linalg.norm(each[0]), each[1:]) for each in tokens]

    def _tokens(self, image: np.ndarray) -> np.ndarray:
        """A normalised (side, side, 3) picture to (1 + patches, 384) tokens."""
        grid = len(image) // _PATCH
        patches = image.reshape(grid, _PATCH, grid, _PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(1, grid * grid, -1)
        return self._session.run(None, {"patches": patches, "offsets": self._offsets(grid)})[0][0]

    def _offsets_for(self, grid: int) -> np.ndarray:
        """Position embeddings, resampled as timm does it: bicubic, with antialiasing. The class token goes in too."""
        trained = round(np.sqrt(len(self._positions) - 1))
        planes = self._positions[1:].T.reshape(-1, trained, trained)
        resampled = [Image.fromarray(each).resize((grid, grid), Image.Resampling.BICUBIC) for each in planes]
        first = self._positions[:1] + self._first[0]
        return np.concatenate([first, np.array(resampled).reshape(_WIDTH, -1).T])[None]


def _network(published: dict[str, np.ndarray]) -> Graph:
    graph = Graph()

    def part(name: str) -> tuple[np.ndarray, np.ndarray]:
        return published[f"{name}.weight"], published[f"{name}.bias"]

    def layer_norm(tokens: str, gain: np.ndarray, shift: np.ndarray) -> str:
        return graph.add("LayerNormalization", tokens, gain, shift, epsilon=_EPSILON)

    def linear(tokens: str, weight: np.ndarray, bias: np.ndarray) -> str:
        step = np.abs(weight).max(axis=1) / LARGEST_WEIGHT + np.float32(1e-12)
        whole = np.round(weight.T / step).astype(np.int8)
        return graph.add("com.microsoft.DynamicQuantizeMatMul", tokens, whole, step, "", bias)

    def after_norm(tokens: str, norm: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """Half of the norm's gain goes into the weights, so that neither side's range is set by a few channels."""
        gain, shift = part(norm)
        kept = np.sqrt((np.abs(gain) + 1e-4) / (np.abs(weight).max(axis=0) + 1e-6))
        return linear(layer_norm(tokens, gain / kept, 0 * shift), weight * kept, bias + weight @ shift)

    def added(tokens: str, branch: str, name: str, scale: str) -> str:
        (weight, bias), gain = part(name), published[f"{scale}.lambda1"]
        return graph.add("Add", tokens, linear(branch, weight * gain[:, None], bias * gain))

    weight, bias = part("embeddings.patch_embeddings.projection")
    tokens = graph.add("Add", graph.add("MatMul", "patches", weight.reshape(_WIDTH, -1).T), bias)
    tokens = graph.add("Add", graph.add("Pad", tokens, np.array([0, 1, 0, 0, 0, 0])), "offsets")
    for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        heads = (
            after_norm(tokens, f"{layer}.norm1", *part(f"{layer}.attention.attention.{each}"))
            for each in ("query", "key", "value")
        )
        attended = graph.add("com.microsoft.MultiHeadAttention", *heads, num_heads=_HEADS)
        tokens = added(tokens, attended, f"{layer}.attention.output.dense", f"{layer}.layer_scale1")
        wide = graph.add("Gelu", after_norm(tokens, f"{layer}.norm2", *part(f"{layer}.mlp.fc1")))
        tokens = added(tokens, wide, f"{layer}.mlp.fc2", f"{layer}.layer_scale2")
    layer_norm(tokens, *part("layernorm"))
    return graph
