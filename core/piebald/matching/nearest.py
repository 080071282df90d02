"""Each of a query's keypoints against each of many seeds'. The sums are whole numbers, so every device agrees."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from piebald.features.graphs import LARGEST_WEIGHT, Graph

_SCALE = 160
"""Whitened components have a deviation of an eighth, so hardly any is clipped."""
_OFFSET = 128


class Neighbours(NamedTuple):
    """For each of S seeds, the nearest to each of a query's N keypoints. All are (S, N)."""

    distance: np.ndarray
    column: np.ndarray
    """Which of the seed's keypoints it is."""
    mutual: np.ndarray

    @classmethod
    def of(cls, product: np.ndarray, column: np.ndarray, mutual: np.ndarray) -> "Neighbours":
        """A seed without keypoints has products of 0, which is the distance of unrelated descriptors."""
        return cls(np.sqrt(np.maximum(2 - 2 * product.astype(np.float32) / _SCALE**2, 0)), column, mutual)


def as_matrix(vectors: np.ndarray) -> np.ndarray:
    """(N, width) unit vectors as (width, N) int8."""
    return np.ascontiguousarray(np.round(vectors.T * _SCALE).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT), np.int8)


def neighbours(query: np.ndarray, seeds: Sequence[np.ndarray]) -> Neighbours:
    """On this thread's core, a seed at a time, so that its products stay in the cache. All come from `as_matrix`."""
    rows, places = np.arange(query.shape[1]), np.arange(len(seeds))[:, None]
    unsigned = np.ascontiguousarray(query.T.astype(np.int16) + _OFFSET, np.uint8)
    index, best = np.zeros((len(seeds), len(rows)), np.intp), np.zeros((len(seeds), len(rows)), np.int32)
    best_for_theirs = np.full((len(seeds), max([1, *(seed.shape[1] for seed in seeds)])), -1, np.int32)
    for place, seed in enumerate(seeds):
        if seed.size and query.size:
            (products,) = _multiplier().run(None, {"query": unsigned, "seed": seed})
            best[place] = products[rows, products.argmax(1, out=index[place])]
            np.maximum.reduce(products, 0, out=best_for_theirs[place, : seed.shape[1]])
    return Neighbours.of(best, index, best_for_theirs[places, index] == best)


@cache
def _multiplier() -> Any:
    graph = Graph()
    graph.add("MatMulInteger", "query", "seed", np.array(_OFFSET, np.uint8))
    return graph.session(query=np.uint8, seed=np.int8)
