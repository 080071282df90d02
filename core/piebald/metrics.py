"""Accuracy measures on plain sequences."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

NEW_INDIVIDUAL = "new_individual"


def balanced_accuracy(individuals: Sequence[Hashable], right: Sequence[bool]) -> float:
    """The mean over individuals of each one's share of right answers; 0 for no answers."""
    outcomes = defaultdict(list)
    for individual, outcome in zip(individuals, right, strict=True):
        outcomes[individual].append(outcome)
    return float(np.mean([np.mean(each) for each in outcomes.values()])) if outcomes else 0.0


def calibration_error(confidence: ArrayLike, right: ArrayLike, bins: int = 5) -> float:
    """Expected calibration error over equally wide bins."""
    stated = np.asarray(confidence, float)
    which = np.minimum((stated * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, stated - np.asarray(right, float))).sum() / len(stated))


@dataclass(frozen=True)
class Outcome:
    """One query with a known answer. `enrolled` is false for a stranger."""

    truth: str
    enrolled: bool
    candidates: tuple[str, ...]
    confidence: float

    @property
    def right(self) -> bool:
        return self.enrolled and self.candidates[:1] == (self.truth,)


def open_set_scores(outcomes: Sequence[Outcome], threshold: float) -> dict[str, float]:
    """top1 and top5 over known queries; BAKS, BAUS and their geometric mean at `threshold`."""
    known = [each for each in outcomes if each.enrolled]
    strangers = [each for each in outcomes if not each.enrolled]
    baks = balanced_accuracy([o.truth for o in known], [o.right and o.confidence >= threshold for o in known])
    baus = balanced_accuracy([o.truth for o in strangers], [o.confidence < threshold for o in strangers])
    return {
        "top1": sum(o.right for o in known) / max(len(known), 1),
        "top5": sum(o.truth in o.candidates[:5] for o in known) / max(len(known), 1),
        "baks": baks,
        "baus": baus,
        "score": float(np.sqrt(baks * baus)),
        "calibration_error": calibration_error([o.confidence for o in outcomes], [o.right for o in outcomes]),
    }


def closed_set_scores(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, float]:
    """Micro and macro accuracy, precision, recall and F1. Macro means are over the individuals in `truth`."""
    true, said = np.asarray(truth), np.asarray(predicted)
    names = np.unique(true)
    hits = np.array([np.sum((true == name) & (said == name)) for name in names])
    asked = np.array([np.sum(true == name) for name in names])
    answered = np.array([np.sum(said == name) for name in names])
    micro = float(np.mean(true == said))
    return {
        # With one answer per photo, every miss is one false positive and one false negative.
        **{f"micro_{measure}": micro for measure in ("accuracy", "precision", "recall", "f1")},
        "macro_accuracy": float(np.mean(hits / asked)),
        "macro_precision": float(np.mean(hits / np.maximum(answered, 1))),
        "macro_recall": float(np.mean(hits / asked)),
        "macro_f1": float(np.mean(2 * hits / (asked + answered))),
    }
