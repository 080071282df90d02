"""What LightGlue takes. It stands apart so that using it does not import kornia."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class KeypointSet:
    """One picture of a pair, the way up that it should be matched: LightGlue fails past about 45° of turn."""

    xy: np.ndarray
    """(N, 2) in unit coordinates."""
    vectors: np.ndarray
    """(N, 128)"""
