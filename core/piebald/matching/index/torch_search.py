"""The search without faiss."""

import numpy as np
import torch

from piebald.matching.whitening import DESCRIPTOR_WIDTH


class TorchSearch:
    """An inverted file of 8-bit vectors. For macOS, where faiss and torch crash together, and for few seeds."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._centres = torch.from_numpy(arrays["centres"].copy())
        ends = np.cumsum(arrays["sizes"])[:-1]
        self._codes, self._slots = np.split(arrays["codes"], ends), np.split(arrays["slots"], ends)

    @classmethod
    def trained(cls, sample: np.ndarray, expected: int) -> "TorchSearch":
        lists = int(np.clip(np.sqrt(expected) / 8, 1, max(min(1024, len(sample) // 20), 1)))
        points = torch.from_numpy(sample if len(sample) else np.ones((1, DESCRIPTOR_WIDTH), np.float32))
        centres = points[:: len(points) // lists][:lists]
        for _ in range(5):
            centres = torch.nn.functional.normalize(centres.index_add(0, (points @ centres.T).argmax(1), points))
        empty: dict[str, np.ndarray] = {
            "codes": np.zeros((0, DESCRIPTOR_WIDTH), np.int8),
            "slots": np.zeros(0, np.int32),
        }
        return cls({"centres": centres.numpy(), "sizes": np.zeros(lists, int)} | empty)

    def add(self, vectors: np.ndarray, slots: np.ndarray) -> None:
        homes = (torch.from_numpy(vectors) @ self._centres.T).argmax(1).numpy()
        for home in np.unique(homes):
            self._codes[home] = np.concatenate(
                [self._codes[home], np.round(vectors[homes == home] * 127).astype(np.int8)]
            )
            self._slots[home] = np.concatenate([self._slots[home], slots[homes == home].astype(np.int32)])

    def nearest(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        queries = torch.from_numpy(vectors)
        probes = (queries @ self._centres.T).topk(min(4, len(self._centres))).indices.numpy()
        likeness, slots = np.full((*probes.shape, count), -1, np.float32), np.full((*probes.shape, count), -1)
        for home in np.unique(probes):
            rows, probe = np.nonzero(probes == home)
            best = (queries[rows] @ torch.tensor(self._codes[home]).float().T / 127).topk(
                min(count, len(self._codes[home]))
            )
            likeness[rows, probe, : best.values.shape[1]] = best.values.numpy()
            slots[rows, probe, : best.values.shape[1]] = self._slots[home][best.indices.numpy()]
        best = torch.from_numpy(likeness).flatten(1).topk(count)
        return np.sqrt((2 - 2 * best.values.numpy()).clip(0)), torch.from_numpy(slots).flatten(1).gather(
            1, best.indices
        ).numpy()

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "centres": self._centres.numpy(),
            "sizes": np.array([len(each) for each in self._slots]),
            "codes": np.concatenate(self._codes),
            "slots": np.concatenate(self._slots),
        }
