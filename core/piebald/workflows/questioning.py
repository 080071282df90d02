"""The next few questions, with all that a screen says about each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from piebald.catalogue import groups, reading
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.study import plausible
from piebald.study.linkage import Linkage, linkage_of
from piebald.study.plausible import Question
from piebald.wording import count

_MOST_PASSED_OVER = 60
"""Questions that are looked through for some about other groups."""


@dataclass(frozen=True)
class Posed:
    question: Question
    first: Sighting
    second: Sighting
    owners: tuple[str, str]
    """Each photo's name, or its group's."""
    sizes: tuple[int, int]
    """How many photos those have."""
    loop: list[tuple[Sighting, bool]]
    """A ring of photos, each with whether it was called the same as the next."""

    @property
    def titles(self) -> list[str]:
        if self.question.is_joined:
            return [self.owners[0], f"Also {self.owners[1]}, so far"]
        return [f"{owner}, {count(size, 'photo')}" for owner, size in zip(self.owners, self.sizes, strict=True)]

    @property
    def best_known_first(self) -> list[Sighting]:
        return [self.first, self.second][:: 1 if self.sizes[0] >= self.sizes[1] else -1]

    def outcome(self, same: bool | None) -> str:
        """What that answer does."""
        one, other = self.owners
        if same is None or self.loop:
            return ""
        if self.question.is_joined:
            split = "The photos that differ now wait on Groups, without a name." if self.first.name else f"Split {one}."
            return f"Kept {one} together." if same else split
        return f"{one} and {other} are {'now one animal' if same else 'two animals'}."


def upcoming(
    catalogue: Catalogue,
    most: int,
    chosen: Sequence[tuple[int, int]] = (),
    shown: Posed | None = None,
    answered: Sequence[Question] = (),
) -> list[Posed]:
    """No two are about one group, so each can be asked before the last answer is written. The one that is being `shown`
    stays first while it is open. Any of the `answered` that an undo has opened come next, and then `chosen` sightings.
    """
    linkage, posed, taken = linkage_of(catalogue), [], set[int]()
    ranked = (each for each, _ in zip(plausible.questions(linkage), range(_MOST_PASSED_OVER), strict=False))
    front = [shown.question] if shown and not shown.loop else []
    kept = _still_open(linkage, {(each.first, each.second): each.doubt for each in (*front, *answered)})
    asked_for = _still_open(linkage, dict.fromkeys(chosen, 1.0))
    for question in chain(kept, plausible.contradictions(linkage), asked_for, ranked):
        places = np.searchsorted(linkage.ids, [question.first, question.second])
        if taken.isdisjoint(own := linkage.groups[places].tolist()):
            taken.update(own)
            posed.append(_posed(catalogue, linkage, question, places))
        if len(posed) == most:
            break
    return posed


def _still_open(linkage: Linkage, doubts: Mapping[tuple[int, int], float]) -> Iterator[Question]:
    answered = {frozenset(each[:2]) for each in linkage.answers}
    for first, second in linkage.places(each for each in doubts if frozenset(each) not in answered).tolist():
        ours, theirs = linkage.groups[[first]], linkage.groups[[second]]
        is_barred = ours[0] != theirs[0] and linkage.limits.bar(linkage.groups, ours, theirs)[0]
        if not is_barred and linkage.settled(first, second) is None:
            doubt = doubts[linkage.facts[first].id, linkage.facts[second].id]
            yield plausible.question_about(linkage, first, second, doubt)


def _posed(catalogue: Catalogue, linkage: Linkage, question: Question, places: np.ndarray) -> Posed:
    one, other = (reading.sighting(catalogue, each) for each in (question.first, question.second))
    ours, theirs = (
        each.name or (f"Group {groups.number_of(label)}" if (label := linkage.facts[place].label) else "A new photo")
        for each, place in zip((one, other), places.tolist(), strict=True)
    )
    sizes = np.bincount(linkage.groups)[linkage.groups[places]].tolist()
    loop = [(reading.sighting(catalogue, each.first), bool(each.same)) for each in question.loop]
    return Posed(question, one, other, (ours, theirs), (sizes[0], sizes[1]), loop)
