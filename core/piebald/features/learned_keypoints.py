"""ALIKED and DISK, through kornia."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from kornia.feature import ALIKED, DISK
from torch.nn import functional

from piebald.features.legacy_checkpoint import read_legacy_checkpoint
from piebald.features.runner import Runner

MOST_KEYPOINTS = 768


@dataclass(frozen=True)
class Detected:
    """Strongest first."""

    xy: np.ndarray
    """(N, 2), in pixels."""
    descriptors: np.ndarray
    """(N, 128)"""


class Extractor(ABC):
    runner: Runner
    multiple: int

    def extract(self, images: Sequence[np.ndarray]) -> list[Detected]:
        """Images are (height, width, 3) uint8, their sides multiples of `multiple`."""
        return self.runner.run_by_shape(
            lambda batch: self._detect(self.runner.tensor(np.stack(batch)).permute(0, 3, 1, 2) / 255),
            images,
            [image.shape for image in images],
        )

    @abstractmethod
    def _detect(self, images: torch.Tensor) -> list[Detected]: ...


class Aliked(Extractor):
    multiple = 32

    def __init__(self, weights: Path, device: str) -> None:
        network = ALIKED("aliked-n16", max_num_keypoints=512, detection_threshold=0.0)
        network.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
        # Always float32: its grid_sample is unsafe in half precision on a CPU.
        self.runner = Runner(network.to(memory_format=torch.channels_last), device, reduced=False, cpu_batch=1)

    def _detect(self, images: torch.Tensor) -> list[Detected]:
        with torch.autocast("cuda", enabled=images.is_cuda):
            features = self.runner.module(images)
        orders = [each.keypoint_scores.argsort(descending=True) for each in features]
        return [
            _detected(each.keypoints[order], each.descriptors[order])
            for each, order in zip(features, orders, strict=True)
        ]


class Disk(Extractor):
    """DISK's last layer is most of its cost, and only the descriptors at keypoints are used, so it runs only there."""

    multiple = 16

    def __init__(self, weights: Path, device: str) -> None:
        network = DISK()
        network.load_state_dict(read_legacy_checkpoint(weights)["extractor"])
        last_block = network.unet.path_up[-1].conv
        parts = torch.nn.ModuleDict({"trunk": network.unet, "head": last_block[-1]})
        last_block[-1] = torch.nn.Identity()
        self.runner = Runner(parts.to(memory_format=torch.channels_last), device, cpu_batch=1)

    def _detect(self, images: torch.Tensor) -> list[Detected]:
        head = self.runner.module["head"]
        trunk = self.runner.module["trunk"](images)
        heat = functional.conv2d(trunk, head.weight[128:], head.bias[128:], padding=2).float()
        heat += 1e-4 * functional.avg_pool2d(heat, 3, 1, 1)  # In half precision, neighbours often tie.
        peaks = heat == functional.max_pool2d(heat, 5, 1, 2)
        describe = head.weight[:128].permute(0, 2, 3, 1).flatten(1)
        window = torch.arange(-2, 3, device=images.device)
        found = []
        for features, scores, is_peak in zip(trunk, heat[:, 0], peaks[:, 0], strict=True):
            places = is_peak[2:-2, 2:-2].nonzero() + 2
            y, x = places[scores[places[:, 0], places[:, 1]].argsort(descending=True)[:MOST_KEYPOINTS]].T
            around = features.permute(1, 2, 0)[y[:, None, None] + window[:, None], x[:, None, None] + window]
            found.append(
                _detected(torch.stack([x, y], 1), functional.linear(around.flatten(1), describe, head.bias[:128]))
            )
        return found


def _detected(xy: torch.Tensor, descriptors: torch.Tensor) -> Detected:
    return Detected(xy.float().cpu().numpy(), functional.normalize(descriptors.float()).cpu().numpy())
