"""What was measured between one photo and its neighbours. Imports no model."""

from dataclasses import dataclass

import numpy as np

MARKINGS = ("sift", "patches", "overlay", "fine", "bent")
MEASURES = (*MARKINGS, "cosine")


@dataclass(frozen=True, eq=False)
class Row:
    others: np.ndarray
    """(K,) the photos that it was compared with, best voted first; decoys are negative."""
    values: np.ndarray
    """(K, len(MEASURES)); 0 for a signal that did not run."""
    among: int = 0
    """How many photos there were to choose them from."""
    is_quick: bool = False

    @classmethod
    def empty(cls, among: int = 0) -> "Row":
        """Of a photo with nothing to compare it with; without `among`, of one that is blank or cannot be read."""
        return cls(np.zeros(0, int), np.zeros((0, len(MEASURES)), np.float32), among)

    def stored(self) -> tuple[int, bool, bytes, bytes]:
        return self.among, self.is_quick, self.others.astype("<i8").tobytes(), self.values.astype("<f4").tobytes()

    @classmethod
    def from_stored(cls, among: int, is_quick: int, others: bytes, values: bytes) -> "Row":
        measured = np.frombuffer(values, "<f4").reshape(-1, len(MEASURES))
        return cls(np.frombuffer(others, "<i8"), measured, among, bool(is_quick))
