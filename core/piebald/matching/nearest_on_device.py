"""The same neighbours as one batched product in torch, with the seeds' descriptors kept on the device."""

from collections.abc import Sequence

import numpy as np
import torch

from piebald.features.runner import Runner
from piebald.lru_cache import LruCache
from piebald.matching.nearest import Neighbours

_KEPT_MATRICES = 6000
"""At most 77 kB each."""


class DeviceNeighbours:
    def __init__(self, device: str) -> None:
        self._runner = Runner(torch.nn.Identity(), device, reduced=False)
        self._kept: LruCache[tuple[np.ndarray, torch.Tensor]] = LruCache(_KEPT_MATRICES)

    def __call__(self, query: np.ndarray, seeds: Sequence[np.ndarray]) -> Neighbours:
        best, index, mutual = (np.zeros((len(seeds), query.shape[1]), kind) for kind in (np.int32, np.intp, bool))
        usable = [place for place, seed in enumerate(seeds) if seed.size and query.size]
        found = self._runner.run(lambda batch: self._against(query, batch), [seeds[place] for place in usable])
        for place, each in zip(usable, found, strict=True):
            best[place], index[place], mutual[place] = each
        return Neighbours.of(best, index, mutual)

    def _against(self, query: np.ndarray, seeds: Sequence[np.ndarray]) -> list[tuple[np.ndarray, ...]]:
        counts = self._runner.tensor([seed.shape[1] for seed in seeds])
        padded = torch.nn.utils.rnn.pad_sequence([self._on_device(seed) for seed in seeds], batch_first=True)
        products = self._runner.tensor(query).T @ padded.float().mT
        is_padding = torch.arange(padded.shape[1], device=counts.device) >= counts[:, None]
        best, index = products.masked_fill_(is_padding[:, None], -torch.inf).max(2)
        mutual = products.amax(1).gather(1, index) == best
        return list(zip(*(each.cpu().numpy() for each in (best, index, mutual)), strict=True))

    def _on_device(self, seed: np.ndarray) -> torch.Tensor:
        """The array is kept too, so that no other can get its id."""
        device = self._runner.device
        return self._kept.get_or_make((id(seed), device), lambda: (seed, torch.from_numpy(seed.T.copy()).to(device)))[1]
