"""Each of a query's keypoints against each of many seeds'. The sums are whole numbers, so every device agrees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from piebald.features.graphs import LARGEST_WEIGHT, Graph

_SCALE = 160
"""Whitened components have a deviation of an eighth, so hardly any is clipped."""
_OFFSET = 128
_UNRELATED = 1.4


@dataclass(frozen=True)
class Neighbours:
    """For each of a query's N keypoints, its nearest in one seed."""

    distance: np.ndarray
    index: np.ndarray
    mutual: np.ndarray

    @classmethod
    def of(cls, product: np.ndarray, index: np.ndarray, mutual: np.ndarray) -> "Neighbours":
        return cls(np.sqrt((2 - 2 * product.astype(np.float32) / _SCALE**2).clip(0)), index, mutual)

    @classmethod
    def none(cls, count: int) -> "Neighbours":
        return cls(np.full(count, _UNRELATED, np.float32), np.zeros(count, int), np.zeros(count, bool))


def as_matrix(vectors: np.ndarray) -> np.ndarray:
    """(N, width) unit vectors as (width, N) int8."""
    return np.ascontiguousarray(np.round(vectors.T * _SCALE).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT), np.int8)


def neighbours(query: np.ndarray, seeds: Sequence[np.ndarray]) -> list[Neighbours]:
    """On this thread's core. All come from `as_matrix`."""
    rows = np.arange(query.shape[1])
    unsigned = np.ascontiguousarray(query.T.astype(np.int16) + _OFFSET, np.uint8)

    def against(seed: np.ndarray) -> Neighbours:
        (products,) = _multiplier().run(None, {"query": unsigned, "seed": seed})
        index = products.argmax(1)
        best = products[rows, index]
        return Neighbours.of(best, index, products.max(0)[index] == best)

    return [against(seed) if seed.size and query.size else Neighbours.none(len(rows)) for seed in seeds]


@cache
def _multiplier() -> Any:
    graph = Graph()
    graph.add("MatMulInteger", "query", "seed", np.array(_OFFSET, np.uint8))
    return graph.session(query=np.uint8, seed=np.int8)
