"""Photos that are identified side by side: who they are to each other, and which names that leaves them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from piebald.catalogue.records import KNOWN, UNSURE, Suggestion


@dataclass(frozen=True)
class Member:
    """One sighting of a batch, or of the queue."""

    key: str
    animal: Hashable
    """Shared by sightings that were pooled, which have one answer."""
    suggestion: Suggestion
    file_name: str = ""
    side: str = ""
    species: str = ""
    sighting_id: int | None = None
    measured: dict[str, Any] | None = None
    """What the answer rests on; one of those that were pooled has it."""
    barred: Collection[int] = ()
    """Individuals that no mate may offer it."""


Apart = Collection[tuple[Hashable, Hashable]]
"""Pairs of animals that were in view at once."""


def named_once(members: Sequence[Member], apart: Apart, threshold: float) -> list[Suggestion]:
    """Two animals in view at once are never the same individual: the surer one keeps the name."""
    beside = defaultdict(set)
    for one, other in apart:
        beside[one].add(other)
        beside[other].add(one)
    offers = [
        (-candidate.confidence, each.key, candidate.individual_id, each.animal)
        for each in members
        for candidate in each.suggestion.candidates
        if each.animal in beside and candidate.confidence >= threshold
    ]
    name_of: dict[Hashable, int] = {}
    for *_, individual, animal in sorted(offers, key=lambda offer: offer[:3]):
        if all(name_of.get(other) != individual for other in beside[animal] - {animal}):
            name_of.setdefault(animal, individual)
    return [_without(e.suggestion, {name_of.get(other) for other in beside[e.animal] - {e.animal}}) for e in members]


def _without(suggestion: Suggestion, taken: set[int | None]) -> Suggestion:
    left = tuple(each for each in suggestion.candidates if each.individual_id not in taken)
    lost_its_name = suggestion.verdict == KNOWN and left[:1] != suggestion.candidates[:1]
    return replace(suggestion, candidates=left, verdict=UNSURE if lost_its_name else suggestion.verdict)
