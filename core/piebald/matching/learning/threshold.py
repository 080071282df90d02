"""What each threshold would cost, from the catalogue's replay against itself."""

from dataclasses import dataclass, field

import numpy as np

ENOUGH = 10
_BLUR = 0.12
_PRIOR_CASES = 20
"""The weight of the prior threshold, in replayed seeds of known animals."""
_STEPS = np.linspace(0.01, 0.99, 99)


@dataclass(frozen=True)
class Trials:
    """Replayed seeds: each one's individual, its best candidate's confidence, and whether that was right."""

    individuals: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    confidence: np.ndarray = field(default_factory=lambda: np.zeros(0))
    right: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    def __len__(self) -> int:
        return len(self.confidence)

    def balanced(self, outcome: np.ndarray) -> float:
        _, member, sizes = np.unique(self.individuals, return_inverse=True, return_counts=True)
        return float(np.sum(outcome / sizes[member]) / max(len(sizes), 1))


@dataclass(frozen=True)
class Replay:
    known: Trials = field(default_factory=Trials)
    """Seeds matched against other encounters."""
    strangers: Trials = field(default_factory=Trials)
    """Seeds matched with their whole individual left out."""

    def baks(self, threshold: float) -> float:
        return self.known.balanced(self.known.right & (self.known.confidence >= threshold))

    def baus(self, threshold: float) -> float:
        return self.strangers.balanced(self.strangers.confidence < threshold)

    def score(self, threshold: float) -> float:
        return float(np.sqrt(self.baks(threshold) * self.baus(threshold)))

    def peak(self) -> float:
        blur = np.exp(-(((_STEPS[:, None] - _STEPS) / _BLUR) ** 2))
        return float(_STEPS[np.argmax(blur @ [self.score(step) for step in _STEPS] / blur.sum(axis=1))])

    def best_balance(self, prior: float) -> float:
        """The best √(BAKS·BAUS), smoothed and pulled toward the prior, because a replay's exact peak is mostly luck."""
        if min(len(self.known), len(self.strangers)) < ENOUGH:
            return prior
        belief = len(self.known) / (len(self.known) + _PRIOR_CASES)
        return round(float(belief * self.peak() + (1 - belief) * prior), 2)

    def for_false_match_rate(self, rate: float) -> float:
        """The lowest threshold at which at most `rate` of strangers get a known name."""
        return round(float(next((step for step in _STEPS if 1 - self.baus(step) <= rate + 1e-9), 1.0)), 2)
