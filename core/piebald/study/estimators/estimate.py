"""What every estimator gives: figures with their 95% intervals, or the reason why there are none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from piebald.errors import PiebaldError
from piebald.wording import count

Z_95 = 1.959964
PROFILE_DROP = Z_95**2 / 2
"""How far the log-likelihood falls at the ends of a 95% profile interval."""
FEWEST_RECAPTURES, AMPLE_RECAPTURES = 5, 20


class NoEstimate(PiebaldError):
    """The captures cannot support a number. The message says why, and what would help."""


@dataclass(frozen=True)
class Estimate:
    quantity: str
    model: str
    value: float
    low: float
    high: float
    occasion: int | None = None
    """Counted from 0, for a figure that changes with time. Survival is from this occasion to the next."""


@dataclass(frozen=True)
class Fit:
    estimates: Sequence[Estimate]
    """What was asked for comes first."""
    aic: float | None = None
    """Comparable between fits to the same histories for the same quantity."""

    @property
    def main(self) -> Estimate:
        return self.estimates[0]


def require_recaptures(recaptures: np.ndarray) -> None:
    """`recaptures` has each animal's."""
    total = int(recaptures.sum())
    if total < FEWEST_RECAPTURES:
        raise NoEstimate(
            f"Too few recaptures for an estimate: {total or 'none'} among {count(len(recaptures), 'animal')}, and at "
            f"least {FEWEST_RECAPTURES} are needed. Survey for longer, or use shorter occasions."
        )
    if np.count_nonzero(recaptures) < 2:
        raise NoEstimate("Too few recaptures for an estimate: all are of one animal, who may be unlike the others.")


def information(gradient: Callable[[np.ndarray], np.ndarray], at: np.ndarray) -> np.ndarray:
    """The Hessian of a negative log-likelihood, from central differences of its gradient."""
    step = 1e-4
    rows = np.array([gradient(at + each) - gradient(at - each) for each in np.eye(len(at)) * step]) / (2 * step)
    return (rows + rows.T) / 2
