"""What detectors' files share: boxes in a photo, or in some frames of a clip."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from piebald.exchange import names
from piebald.photos.box import Box
from piebald.photos.entry import NO_ANIMAL, Entry

LEAST_CONFIDENCE = 0.2
NOT_ANIMALS = frozenset({"person", "people", "human", "vehicle", "car", "empty", "blank", "background"})
_FRAMES_PER_CLIP = 4
_NO_ONE_SPECIES = re.compile(r"animals?|wildlife|mammals?|birds?|reptiles?|no cv result|.+ (family|order|species|spp?)")


@dataclass(frozen=True)
class Detection:
    box: Sequence[float]
    """x, y, width and height, as shares of the picture."""
    confidence: float
    species: str = ""
    frame_number: int | None = None


def species_in(label: str, taxonomy: str = "") -> str:
    """Nothing for a wider group, which would keep a photo from the seeds of its own species.

    `taxonomy` is SpeciesNet's: id;class;order;family;genus;species;common name.
    """
    ranks = taxonomy.split(";")
    is_wider = (len(ranks) == 7 and not ranks[5]) or _NO_ONE_SPECIES.fullmatch(names.words_of(label))
    return "" if is_wider or names.means_unnamed(label) else label


def entries_of(entry: Entry, found: Sequence[Detection], failure: str = "") -> list[Entry]:
    frames = defaultdict(list)
    for each in found:
        frames[each.frame_number].append(each)
    if entry.identity and any(len(animals) > 1 for animals in frames.values()):
        entry = entry.named("", f"it shows several animals, and any of them could be “{entry.identity}”")
    surest = sorted(frames, key=lambda number: -max(each.confidence for each in frames[number]))[:_FRAMES_PER_CLIP]
    entries = [
        replace(box_in(entry, each.box, relative=True), species=each.species or entry.species, frame_number=number)
        for number in sorted(surest, key=lambda number: number or 0)
        for each in frames[number]
    ]
    return entries or [replace(entry, problem=failure or NO_ANIMAL)]


def box_in(entry: Entry, numbers: Sequence[float], *, relative: bool) -> Entry:
    try:
        x, y, width, height = map(float, numbers)
    except (TypeError, ValueError, OverflowError):
        return replace(entry, problem=f"its box {str(numbers)[:60]} is not four numbers")
    return replace(entry, box=Box(x, y, width, height, relative))
