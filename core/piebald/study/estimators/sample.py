"""What every estimator reads, whether it came from a catalogue or from a MARK or secr file."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

NO_SITE = -1


@dataclass(frozen=True, eq=False)
class Sample:
    detections: np.ndarray
    """(n, 3) animal, occasion and site. Occasions and sites count from 0; any number names an animal."""
    times: np.ndarray
    """(occasions,) when each was, in the unit that survival is given for."""
    sites: np.ndarray | None = None
    """(sites, 2) metres east and north."""
    effort: np.ndarray | None = None
    """(sites, occasions) how much each site was watched, where 1 is a whole occasion. None means always."""
    removed: frozenset[int] = frozenset()
    """Animals that were not released after their last capture."""

    @cached_property
    def animals(self) -> np.ndarray:
        return np.unique(self.detections[:, 0])

    @cached_property
    def seen(self) -> np.ndarray:
        """(animals, occasions) the capture histories."""
        seen = np.zeros((len(self.animals), len(self.times)), bool)
        seen[np.searchsorted(self.animals, self.detections[:, 0]), self.detections[:, 1]] = True
        return seen

    def watched(self) -> "Sample":
        """Without the occasions on which nobody looked, which say nothing about the chance of being seen."""
        if self.effort is None:
            return self
        kept = self.effort.sum(0) > 0
        kept[self.detections[:, 1]] = True
        detections = self.detections.copy()
        detections[:, 1] = (np.cumsum(kept) - 1)[detections[:, 1]]
        return replace(self, detections=detections, times=self.times[kept], effort=self.effort[:, kept])

    def renamed(self, animals: np.ndarray) -> "Sample":
        """With another animal for each detection."""
        return replace(self, detections=np.column_stack([animals, self.detections[:, 1:]]))


def sample_of(seen: np.ndarray) -> Sample:
    """From (animals, occasions) of ones and zeros, with the occasions one unit of time apart."""
    animals, occasions = np.nonzero(seen)
    detections = np.column_stack([animals, occasions, np.full(len(animals), NO_SITE)])
    return Sample(detections, np.arange(np.shape(seen)[1], dtype=float))


def first_and_last(seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each animal's first and last occasion."""
    return seen.argmax(1), seen.shape[1] - 1 - seen[:, ::-1].argmax(1)
