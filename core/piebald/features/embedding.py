"""One vector for the whole animal."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from piebald.features.backbones import Backbone
from piebald.features.device import Runner


class Embedder:
    def __init__(self, backbone: Backbone, device: torch.device) -> None:
        self.card = backbone.card
        self.runner = Runner(backbone.network, device)

    def embed(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """RGB images of any size to (D,) vectors of unit length."""
        return self.runner.run(lambda batch: list(_unit(self.runner.module(self._input(batch)))), images)

    def embed_with_tokens(self, images: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For DINOv2: the embedding and the (patches, D) tokens, from one pass."""

        def work(batch: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
            tokens = self.runner.module.forward_features(self._input(batch))
            return list(zip(_unit(tokens[:, 0]), tokens[:, 1:].float().cpu().numpy(), strict=True))

        return self.runner.run(work, images)

    def _input(self, images: Sequence[np.ndarray]) -> torch.Tensor:
        squares = torch.from_numpy(np.stack([square(image, self.card.size) for image in images]))
        scaled = (squares / 255 - torch.tensor(self.card.mean)) / torch.tensor(self.card.std)
        return self.runner.tensor(scaled).permute(0, 3, 1, 2)


def square(image: np.ndarray, size: int) -> np.ndarray:
    return cv2.resize(
        image, (size, size), interpolation=cv2.INTER_AREA if min(image.shape[:2]) > size else cv2.INTER_LINEAR
    )


def _unit(vectors: torch.Tensor) -> np.ndarray:
    return torch.nn.functional.normalize(vectors.float()).cpu().numpy()
