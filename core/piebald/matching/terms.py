"""What goes into matching. Imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Any

from piebald.catalogue.records import EMPTY, KNOWN, NEW, UNSURE, Suggestion
from piebald.errors import PiebaldError
from piebald.matching import priors
from piebald.matching.presets import JUDGING

OPPOSITE = {"left": "right", "right": "left"}
PRIOR_THRESHOLD = priors.shipped().threshold
CANDIDATES = 10
"""More than are shown, so that five remain after some are rejected."""
KNOWN_FROM, NEW_FROM, USUAL_STRANGER_SHARE = JUDGING.known_from, JUDGING.new_from, JUDGING.usual_stranger_share
_USUAL_SHARE_WEIGHT = 40
"""In decisions."""
_STRANGER_SHARES = (0.08, 0.7)
LINE_COLOURS = {"sift": (0, 229, 255), "aliked": (150, 255, 90), "disk": (255, 240, 60)}
"""The kinds of match that evidence draws, in colours that no coat has."""
DECIDING_KIND = "sift"


@dataclass(frozen=True)
class Seed:
    id: int
    key: str
    individual: int
    encounter: int
    side: str = ""
    species: str = ""


@dataclass(frozen=True)
class Query:
    key: str
    side: str = ""
    species: str = ""
    ruled_out: frozenset[int] = frozenset()
    """Individuals that it cannot be."""
    own_encounter: int = -1
    """When a seed is replayed, its own encounter is hidden: frames of one burst match trivially."""
    hide_itself: bool = False
    """Hide only the seed that is this very crop."""


@dataclass(frozen=True)
class Match:
    individual: int
    seed: int
    confidence: float
    angle: float = 0.0
    shares: tuple[tuple[str, float], ...] = ()
    telling: int = 0


@dataclass(frozen=True)
class Answer:
    matches: tuple[Match, ...] = ()
    """Different individuals, best first."""
    p_new: float = 1.0
    """That the animal is not among the seeds."""
    is_empty: bool = False
    measured: dict[str, Any] | None = field(default=None, compare=False)
    """What it rests on, as plain data, to learn from once a person has decided."""

    @property
    def confidence(self) -> float:
        return self.matches[0].confidence if self.matches else 0.0

    @property
    def verdict(self) -> str:
        return EMPTY if self.is_empty else verdict_of(self.confidence, self.p_new)


def verdict_of(confidence: float, p_new: float) -> str:
    """Low confidence in the leader is no evidence of a stranger, so much lies between known and new."""
    return KNOWN if confidence >= KNOWN_FROM else NEW if p_new >= NEW_FROM else UNSURE


def verdict_at(suggestion: Suggestion, threshold: float) -> str:
    """A verdict never contradicts the identity that this threshold gives."""
    contradicted = NEW if suggestion.best(threshold) else KNOWN
    return UNSURE if suggestion.verdict in (contradicted, "") else suggestion.verdict


def stranger_share(strangers: float, encounters: int) -> float:
    """The share of new photos that show a new animal, from how many of a person's latest decisions did."""
    share = (strangers + USUAL_STRANGER_SHARE * _USUAL_SHARE_WEIGHT) / (encounters + _USUAL_SHARE_WEIGHT)
    return min(max(share, _STRANGER_SHARES[0]), _STRANGER_SHARES[1])


def checked_threshold(value: float) -> float:
    if not 0 <= value <= 1:
        raise PiebaldError(f"The threshold must lie between 0 and 1, and {value} does not.")
    return value
