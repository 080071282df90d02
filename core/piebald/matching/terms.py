"""What goes into matching. Imports nothing heavy."""

from dataclasses import dataclass, replace

from piebald.errors import PiebaldError

OPPOSITE = {"left": "right", "right": "left"}
WILDFUSION = "wildfusion"
WILDFUSION_THRESHOLD = 0.4
DEFAULT_PRESET = "balanced"
PRIOR_THRESHOLD = 0.55
LINE_COLOURS = {"aliked": (86, 180, 233), "disk": (230, 159, 0), "sift": (240, 228, 66)}
"""The kinds of match that evidence draws, in colours that colour-blind people can tell apart (Okabe and Ito's)."""
_NEVER = (1.0, 0.0)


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
    turn: float = 0.0
    shares: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Effort:
    """How much work a preset gives a photo. Each later step runs only while the confidence lies in its range."""

    shortlist: tuple[int, int]
    """Individuals, and seeds of each."""
    turns: int
    widen: tuple[float, float] = _NEVER
    wide_shortlist: tuple[int, int] = (24, 6)
    learned_keypoints: tuple[float, float] = _NEVER
    lightglue: tuple[float, float] = _NEVER
    lightglue_individuals: int = 2
    lightglue_kinds: tuple[str, ...] = ("disk",)
    cohort: int = 6
    """A match counts by how far it beats this keypoint's match in the nth nearest individual."""


EFFORTS = {
    "fast": Effort((7, 2), 1),
    "balanced": Effort((8, 3), 2, widen=(0, 0.9), learned_keypoints=(0.35, 0.7), lightglue=(0.45, 0.6)),
    "thorough": Effort((20, 6), 3, (0, 0.98), (40, 10), (0.05, 0.95), (0.2, 0.8), 4, ("disk", "aliked")),
}
STUDIED_CLOSELY_UP_TO = 1000
"""Past this many seeds, ALIKED and DISK keypoints for all of them cost more time and disk than they bring."""


def effort_for(preset: str, seeds: int) -> Effort:
    """In a large catalogue only `thorough` goes on to ALIKED and DISK, describing the seeds that it needs."""
    effort = EFFORTS[preset]
    if seeds > STUDIED_CLOSELY_UP_TO and preset != "thorough":
        return replace(effort, learned_keypoints=_NEVER, lightglue=_NEVER)
    return effort


PRESETS = (*EFFORTS, WILDFUSION)


def checked_preset(name: str) -> str:
    if name not in PRESETS:
        raise PiebaldError(f"“{name}” is not a preset; choose one of {', '.join(PRESETS)}.")
    return name


def checked_threshold(value: float) -> float:
    if not 0 <= value <= 1:
        raise PiebaldError(f"The threshold must lie between 0 and 1, and {value} does not.")
    return value
