"""Nearest descriptors among all seeds, behind one small interface."""

import sys
from typing import Protocol

import numpy as np
import torch

from piebald.matching.whitening import DESCRIPTOR_WIDTH


class Search(Protocol):
    def add(self, vectors: np.ndarray, slots: np.ndarray) -> None:
        """(N, DESCRIPTOR_WIDTH) unit vectors, and the seed slot that each belongs to."""

    def nearest(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """(N, count) distances, nearest first, and their slots; -1 where there are too few."""

    def to_arrays(self) -> dict[str, np.ndarray]: ...


class FaissSearch:
    """An inverted file of 16-byte codes."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        import faiss

        self._index = faiss.deserialize_index(arrays["faiss"])
        self._index.nprobe = 6

    @classmethod
    def trained(cls, sample: np.ndarray, expected: int) -> "FaissSearch":
        import faiss

        lists = int(np.clip(np.sqrt(expected) / 3, 1, min(2048, len(sample) // 20)))
        index = faiss.index_factory(DESCRIPTOR_WIDTH, f"IVF{lists},PQ32x4fs")
        index.cp.niter = index.pq.cp.niter = 8
        index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1
        index.train(sample)
        return cls({"faiss": faiss.serialize_index(index)})

    def add(self, vectors: np.ndarray, slots: np.ndarray) -> None:
        self._index.add_with_ids(vectors, slots.astype(np.int64))

    def nearest(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        squared, slots = self._index.search(vectors, count)
        return np.sqrt(squared.clip(0, 4)), slots

    def to_arrays(self) -> dict[str, np.ndarray]:
        import faiss

        return {"faiss": faiss.serialize_index(self._index)}


class TorchSearch:
    """The same inverted file with 8-bit vectors. For macOS, where faiss and torch crash together, and for few seeds."""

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


def new_search(sample: np.ndarray, expected: int) -> Search:
    """`sample` trains the compression; `expected` is how many vectors will be added."""
    too_few_to_compress = len(sample) < 1000
    return (TorchSearch if sys.platform == "darwin" or too_few_to_compress else FaissSearch).trained(sample, expected)


def saved_search(arrays: dict[str, np.ndarray]) -> Search:
    if "faiss" in arrays and sys.platform == "darwin":
        raise ValueError("this index was built on another system")
    return (FaissSearch if "faiss" in arrays else TorchSearch)(arrays)
