"""What can never be one animal, however alike it looks. Photos are known by their place, 0 to N - 1."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Whereabouts:
    """Of the photos that have a position and a time to trust."""

    places: np.ndarray
    """(P,)"""
    xyz: np.ndarray
    """(P, 3) in metres."""
    seconds: np.ndarray
    slack: np.ndarray
    """(P,) seconds by which each time may be off."""
    speed: float
    """Metres a second."""
    near: float
    """Metres that count as no way at all."""

    def too_far(self, groups: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """For each pair of groups. If any two of their photos are too far apart, two that follow each other are."""
        order = np.argsort(groups[self.places], kind="stable")
        wanted, held = np.concatenate([one, other]), groups[self.places][order]
        start = np.searchsorted(held, wanted)
        sizes = np.searchsorted(held, wanted, "right") - start
        asked = np.repeat(np.arange(len(wanted)), sizes)
        photo = order[np.arange(len(asked)) + np.repeat(start - (np.cumsum(sizes) - sizes), sizes)]
        is_other, pair = np.divmod(asked, max(len(one), 1))
        in_time = np.lexsort((self.seconds[photo], pair))
        photo, pair, is_other = photo[in_time], pair[in_time], is_other[in_time]
        metres = np.linalg.norm(np.diff(self.xyz[photo], axis=0), axis=1) - self.near
        longest = np.diff(self.seconds[photo]) + np.maximum(self.slack[photo[1:]], self.slack[photo[:-1]])
        faults = (np.diff(pair) == 0) & (np.diff(is_other) != 0) & (metres > self.speed * longest)
        return np.isin(np.arange(len(one)), pair[1:][faults])


@dataclass(frozen=True)
class Limits:
    apart: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), int))
    """(M, 2) photos that show two animals: in view at once, or told apart by a person."""
    species: np.ndarray | None = None
    """(N,) 0 where it is not known."""
    whereabouts: Whereabouts | None = None

    def bar(self, groups: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """For each pair of groups, whether they must stay two."""
        barred = np.isin(pair_codes(one, other), pair_codes(*groups[self.apart.T]))
        if self.species is not None:
            species = np.zeros(groups.max(initial=0) + 1, int)
            np.maximum.at(species, groups, self.species)
            barred |= (species[one] != species[other]) & (species[one] * species[other] > 0)
        if self.whereabouts:
            barred |= self.whereabouts.too_far(groups, one, other)
        return barred


def pair_codes(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One number for each pair, in either order."""
    return np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)
