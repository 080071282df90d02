"""Each preset's whole configuration: its signals, the weights that they need, and the tuned values. A light import.

"Tuned" means chosen while looking at the benchmark's photo sets, one value for all. What is fitted is in `priors.json`.
"""

import hashlib
from dataclasses import dataclass, field, replace
from enum import IntEnum

from piebald.errors import PiebaldError
from piebald.features import weights
from piebald.features.settings import DESCRIBING, Describing

DEFAULT_PRESET = "balanced"
WILDFUSION = "wildfusion"
WILDFUSION_THRESHOLD = 0.4
"""The paper's."""
_ROOT_SIFT = "RootSIFT"


class Stage(IntEnum):
    COARSE = 1
    FINE = 2
    LEARNED = 3


@dataclass(frozen=True)
class Verifying:
    """Which matches count. Lengths are in units: the root of the crop's area."""

    most_matches: int = 160
    """Of one kind with one seed. It bounds the cost of geometry."""
    pose_tolerance: float = 0.07
    """How far a match may lie from where the pose puts it; tuned."""
    largest_zoom: float = 3
    """Crops of one animal hardly differ more."""
    neighbourhood: float = 0.2
    enough_neighbours: int = 6
    """A match counts in full if so many others within `neighbourhood` move with it; tuned."""
    stretch: float = 0.35
    """How far the step between two such matches may differ from photo to photo, against its length; tuned."""
    bend: float = 0.15
    """A match this far off the pose counts half; tuned."""
    still: float = 0.006
    """A match that moves less than this share of the frame may be a fixed camera's ground; tuned on pasted scenes."""
    still_in_one_scene: float = 0.25
    """With this share of matches still, two photos are of one scene; tuned on pasted scenes."""
    surely_animal: float = 0.9
    """Where the mask is above this, a still match is an animal that stood still; tuned on pasted scenes."""
    bending_reach: float = 0.07
    """How far a match pulls its surroundings along in `bent`; tuned."""
    hopeless: float = 0.6
    """`bent` skips a seed whose matches are weaker than this, against its individual's best. It saves time."""


@dataclass(frozen=True)
class Judging:
    """From scores to a verdict."""

    known_from: float = 0.85
    new_from: float = 0.7
    """The `confidence` and the `p_new` that give those verdicts; set by how often each is then right."""
    usual_stranger_share: float = 0.25
    """As in the photo sets. Assumed until a person's decisions say otherwise."""
    fewest_individuals: int = 6
    """Decoys make up the number: a leader needs five rivals."""
    runners_up: tuple[int, int] = (2, 6)
    trailing: float = 0.35
    """The slice of a signal's ranking that its leads are taken over, and how much a negative lead counts; tuned."""
    poor_detail: float = 0.45
    odd_view: float = -0.2
    few_unsearched: float = 0.1
    """A photo with less of the seeds' sharpness, a lower `Traits.view`, or a larger share of animals that it could not
    be compared with is never `new`, as a known animal would be missed in it too; tuned."""
    largest_batch: int = 2000
    """Photos that vouch for each other at once: about as many as the feature cache keeps of those that do not wait."""
    earlier_waiting: int = 40
    """Photos that were waiting already and join a batch, besides one for each in it. It bounds the cost."""
    least_link: float = 0.2
    sure_link: float = 0.8
    """Pair probabilities: a weaker one than the first changes too little to keep."""
    leaning: float = 0.2
    """A photo with less confidence of its own in an animal takes two sure vouchers to become `known`."""
    one_under_a_label: float = 0.7
    """Photos that share an `encounter` label are pooled from this pair probability; under `sure_link`, as the
    label is some evidence."""
    label_rivals: int = 12
    """Seeds that they are set beside for that; with fewer than eight, the pair probability says little."""
    surely_not_empty: float = 0.9
    """Markings that match with this confidence are an animal, whatever the probe saw; tuned on pasted scenes."""


@dataclass(frozen=True)
class Learning:
    """From a catalogue's own seeds and decisions."""

    replayed_seeds: int = 60
    fewest_per_species: int = 30
    """Set by the replay's cost, which every change of seeds pays."""
    closer_looks: int = 16
    closer_leaders: int = 7
    """Replayed seeds that the learned networks see, and the individuals that a photo is then compared with; set by
    their cost."""
    replay_freedom: float = 0.6
    enough_animals: int = 30
    """The share of the prior's sd that a replay of so many animals may use. One of fewer gets less, because an animal's
    seeds err alike; tuned."""
    enough_pairs: int = 10
    """With fewer true pairs than this, a batch with so many sure ones learns from those."""
    waiting_taught_by: int = 300
    """The latest waiting photos, which are that batch when the queue is identified again. It bounds the cost."""
    stranger_percentile: float = 95
    clearer: float = 1.2
    """A pair is sure if a signal's lead is so many times that percentile of its leads on strangers; tuned."""
    sure_share: float = 1 / 3
    """Fewer sure pairs than this are the easy few, and mislead about the rest; set by `tigers`."""
    often_clear: float = 0.1
    """If the embedding makes more of a batch sure, the batch teaches nothing; set by `dogs`."""
    prior_cases: int = 4
    """The weight of the prior's miss rate and usual leads, in replayed seeds; tuned."""
    enough_to_refute: int = 30
    refuted_below: float = 0.25
    """An optional signal is skipped once so many replayed seeds found their animal, and its coefficient fell under
    that share of its prior. It saves time."""


VERIFYING, JUDGING, LEARNING = Verifying(), Judging(), Learning()


@dataclass(frozen=True, kw_only=True)
class Preset:
    """The defaults are `balanced`'s."""

    name: str = DEFAULT_PRESET
    signals: tuple[str, ...] = ("sift", "patches", "overlay", "embedding", "fine", "bent")
    stage: Stage = Stage.FINE
    """The last one that runs."""
    weights: tuple[str, ...] = ()
    """The keypoint networks that it runs, as `features.weights` names them. DINOv2 and the embedding serve all."""
    cohort: tuple[int, ...] = (2,) * 10
    """How many seeds of each individual are compared, best voted first. Matches are credited against these alone, so
    whatever else is compared changes no score; tuned."""
    shortlist: tuple[int, ...] = (4,) * 2 + (2,) * 8
    """The same, for all that every photo is compared with; set by its cost."""
    few_individuals: int = 16
    """Up to so many, every photo is compared with them all."""
    widened_to: int = 30
    """How many individuals a photo in doubt is compared with: enough to hold the right one 19 times in 20."""
    deepened: tuple[int, int] = (5, 4)
    """And then so many leaders, each with so many seeds: the votes often pick the wrong view of her; tuned."""
    angles: int = 2
    """How many headings the query is turned to, besides its own."""
    low_res: bool = False
    """Whether DINOv2 takes its small look at a query that the animal fills."""
    voters: float = 1.5
    """How many of a query's descriptors vote for the shortlist, for each one that a seed has in the index; tuned."""
    ordinary_rank: int = 4
    """A match counts by how far it beats that keypoint's match in the nth nearest other individual; tuned."""
    vouches: bool = True
    """Whether the photos of a batch vouch for each other. That takes the fine signals."""
    sure_from: float = 0.85
    """A photo with less confidence is in doubt: its shortlist is widened, and the learned networks run."""
    describing: Describing = field(default=DESCRIBING, init=False)
    verifying: Verifying = field(default=VERIFYING, init=False)
    judging: Judging = field(default=JUDGING, init=False)
    learning: Learning = field(default=LEARNING, init=False)
    """These four are the same in every preset."""

    @property
    def signature(self) -> str:
        """What was measured or learned under one signature says nothing under another."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:8]

    def without(self, *signals: str) -> "Preset":
        return replace(self, signals=tuple(each for each in self.signals if each not in signals))

    def up_to(self, stage: Stage) -> "Preset":
        return replace(self, stage=min(stage, self.stage))

    def models(self, embedding: str, missing: frozenset[str] = frozenset()) -> str:
        """What the history records beside a confirmed suggestion. `embedding` is blank if there is none."""
        networks = [weights.KNOWN[each].title for each in self.weights if each not in missing]
        ran = [embedding, _ROOT_SIFT * ("sift" in self.signals), *networks]
        return f"{', '.join(filter(None, ran))}; {self.name}"


BALANCED = Preset()
FAST = Preset(
    name="fast",
    signals=("sift", "patches", "overlay", "embedding"),
    stage=Stage.COARSE,
    shortlist=(),
    few_individuals=0,
    widened_to=0,
    deepened=(0, 0),
    angles=1,
    low_res=True,
    vouches=False,
)
THOROUGH = Preset(
    name="thorough",
    signals=(*BALANCED.signals, "disk", "aliked", "lightglue"),
    stage=Stage.LEARNED,
    weights=("aliked", "disk", "lightglue-disk"),
    shortlist=(8,) * 4 + (4,) * 12 + (2,) * 24,
    widened_to=100,
    deepened=(5, 8),
    sure_from=0.95,
)
PRESETS = {each.name: each for each in (FAST, BALANCED, THOROUGH)}
"""Those of the cascade."""
BASELINE = Preset(
    name=WILDFUSION,
    signals=("embedding", "aliked", "disk"),
    stage=Stage.LEARNED,
    weights=("aliked", "disk", "lightglue-aliked", "lightglue-disk"),
    vouches=False,
)
"""Only what it runs; `wildfusion.py` has the paper's values."""
PRESET_NAMES = (*PRESETS, WILDFUSION)


def checked_preset(name: str) -> str:
    if name not in PRESET_NAMES:
        raise PiebaldError(f"“{name}” is not a preset; choose one of {', '.join(PRESETS)}.")
    return name


def preset_named(name: str) -> Preset:
    return PRESETS.get(checked_preset(name), BASELINE)


def models_that_ran(recorded: str) -> list[str]:
    """From a line of the history. Some catalogues record every installed network there, whatever the preset ran."""
    listed, _, name = recorded.partition("; ")
    idle: set[str] = set()
    if name in PRESET_NAMES:
        ran = preset_named(name).models("").partition("; ")[0].split(", ")
        idle = {_ROOT_SIFT, *(each.title for each in weights.KNOWN.values())} - set(ran)
    return [each for each in listed.split(", ") if each and each not in idle]
