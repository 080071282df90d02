"""The tuned values that describe a photo. Every preset shares them, so that a seed is described once.

"Tuned" means chosen while looking at the benchmark's photo sets. After changing one, raise `version`.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SiftScale:
    size_px: int
    """Pixels to the unit."""
    count: int
    window: float
    """Against SIFT's usual one, which sees too little of a coat to tell two apart."""
    size_exponent: float
    """How much a larger keypoint is preferred."""
    contrast_threshold: float
    levelled: bool
    """Whether local contrast is evened out first."""


@dataclass(frozen=True)
class Describing:
    version: int = 4
    """Part of every cache key."""
    sift: SiftScale = SiftScale(
        size_px=224, count=600, window=1.6, size_exponent=0.5, contrast_threshold=0.006, levelled=False
    )
    """Tuned, for the large shapes of a coat."""
    fine: SiftScale = SiftScale(
        size_px=390, count=1200, window=1.3, size_exponent=0, contrast_threshold=0.02, levelled=True
    )
    """Tuned, for stripes."""
    edge_threshold: float = 30
    """Three times OpenCV's, or stripes would count as edges and be dropped."""
    patch_px: int = 136
    patch_count: int = 520
    patch_step_px: int = 5
    patch_cell_px: int = 7
    """The grid of `patches`: tuned, for smooth markings."""
    overlay_px: int = 96
    bent_px: int = 176
    """Pixels to the unit of the two overlays; tuned."""
    disk_px: int = 240
    aliked_px: int = 192
    learned_count: int = 512
    """The keypoint networks' sizes, set by their cost on a CPU."""
    low_res_px: int = 112
    """DINOv2's input for a small look: a quarter of its usual patches."""
    least_animal: float = 0.06
    """A keypoint that is less surely on the animal is dropped; tuned."""
    small_part: float = 0.4
    """An animal whose box covers less of the picture is cut out and looked at again; tuned on pasted scenes."""
    rim_depth: int = 6
    rim_weight: float = 0.25
    """The probe's edge is a patch wide and half ground, and all animals of a kind share a silhouette; tuned."""


@dataclass(frozen=True)
class Adapting:
    """When a catalogue gets a probe of its own. Set so that `turtles` does, and sets that it sees well do not."""

    sample: int = 48
    fewest_seeds: int = 12
    most_seeds: int = 1000
    """Past this, describing them all anew would keep a person waiting."""
    middle: float = 0.6
    core: float = 0.25
    """Radii in a crop, against its half width."""
    usually: float = 0.6
    filled: float = 0.95
    """Seeds are close-ups if this share of the middle is animal in that share of them. Its least covered spot is so in
    0.73 of `turtles`' seeds, holes and all, and in under 0.4 of those that show an animal side-on, with its ground."""
    missed_middle: float = 0.15
    missed_core: float = 0.75
    missed_seeds: float = 0.1
    fewest_missed: int = 4
    """The probe adapts if it misses that much of a close-up's middle or a box's core, in this share of the seeds and
    in so many."""
    prior_sd: float = 1.0
    """How far each coefficient may move; about what the shipped probe's penalty allows."""


DESCRIBING, ADAPTING = Describing(), Adapting()
