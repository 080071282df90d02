"""LightGlue, through kornia."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from kornia.feature import LightGlue

from piebald.features.lightglue_input import KeypointSet
from piebald.features.runner import Runner


@dataclass(frozen=True)
class Glued:
    pairs: np.ndarray
    """(M, 2) indices into the two sides."""
    confidence: np.ndarray
    """(M,)"""


class Glue:
    def __init__(self, weights: Path, device: str) -> None:
        # No pruning and no early exit: then pairs share a batch, and each one's result is its own.
        network = LightGlue(None, input_dim=128, depth_confidence=-1, width_confidence=-1, filter_threshold=0.1)
        state = torch.load(weights, map_location="cpu", weights_only=True)
        renamed = {
            re.sub(r"^(self_attn|cross_attn)\.(\d+)", r"transformers.\2.\1", key): value
            for key, value in state.items()
            if not key.endswith(".r")
        }
        network.load_state_dict({"confidence_thresholds": network.confidence_thresholds} | renamed)
        self.runner = Runner(network, device, cpu_batch=5)

    def match(self, pairs: Sequence[tuple[KeypointSet, KeypointSet]]) -> list[Glued]:
        return self.runner.run_by_shape(self._match, pairs, [(len(a.xy), len(b.xy)) for a, b in pairs])

    def _match(self, pairs: Sequence[tuple[KeypointSet, KeypointSet]]) -> list[Glued]:
        if not all(len(side.xy) for side in pairs[0]):
            return [Glued(np.zeros((0, 2), int), np.zeros(0, np.float32)) for _ in pairs]
        inputs = {}
        for name, sides in zip(("image0", "image1"), zip(*pairs, strict=True), strict=True):
            xy = torch.from_numpy(np.stack([side.xy for side in sides])).to(self.runner.device)
            reach = xy.abs().amax(dim=(1, 2), keepdim=True).clamp(min=0.5) * 1.001
            inputs[name] = {
                "keypoints": xy + reach,
                "descriptors": self.runner.tensor(np.stack([side.vectors for side in sides])),
                "image_size": 2 * reach[:, 0].expand(-1, 2),
            }
        output = self.runner.module(inputs)
        return [
            Glued(matches.cpu().numpy(), scores.float().cpu().numpy())
            for matches, scores in zip(output["matches"], output["scores"], strict=True)
        ]
