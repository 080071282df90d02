"""Any embedding, on any device."""

from collections.abc import Sequence

import numpy as np
import torch

from piebald.features.backbones import Backbone
from piebald.features.embedding import Described, normalised
from piebald.features.runner import Runner


class TorchEmbedder:
    def __init__(self, backbone: Backbone, device: str) -> None:
        self.card = backbone.card
        self.runner = Runner(backbone.network, device)

    def embed(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        inputs = [normalised(each, self.card) for each in images]
        return self.runner.run(lambda batch: list(_unit(self.runner.module(self._stacked(batch)))), inputs)

    def embed_with_tokens(self, images: Sequence[np.ndarray], size_px: int = 0) -> list[Described]:
        def work(batch: Sequence[np.ndarray]) -> list[Described]:
            tokens = self.runner.module.forward_features(self._stacked(batch))
            return list(zip(_unit(tokens[:, 0]), tokens[:, 1:].float().cpu().numpy(), strict=True))

        return self.runner.run(work, [normalised(each, self.card, size_px) for each in images])

    def _stacked(self, inputs: Sequence[np.ndarray]) -> torch.Tensor:
        return self.runner.tensor(np.stack(inputs)).permute(0, 3, 1, 2)


def _unit(vectors: torch.Tensor) -> np.ndarray:
    return torch.nn.functional.normalize(vectors.float()).cpu().numpy()
