"""Nearest descriptors among all seeds, behind one small interface."""

import sys
from typing import Any, Protocol

import numpy as np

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
        import faiss

        faiss.omp_set_num_threads(1)  # For this thread: every core has a query of its own.
        squared, slots = self._index.search(vectors, count)
        return np.sqrt(squared.clip(0, 4)), slots

    def to_arrays(self) -> dict[str, np.ndarray]:
        import faiss

        return {"faiss": faiss.serialize_index(self._index)}


def new_search(sample: np.ndarray, expected: int) -> Search:
    """`sample` trains the compression; `expected` is how many vectors will be added."""
    too_few_to_compress = len(sample) < 1000
    kind = _torch_search() if sys.platform == "darwin" or too_few_to_compress else FaissSearch
    return kind.trained(sample, expected)


def saved_search(arrays: dict[str, np.ndarray]) -> Search:
    if "faiss" in arrays and sys.platform == "darwin":
        raise ValueError("this index was built on another system")
    return (FaissSearch if "faiss" in arrays else _torch_search())(arrays)


def _torch_search() -> Any:
    from piebald.matching.index.torch_search import TorchSearch

    return TorchSearch
