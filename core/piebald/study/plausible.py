"""What a catalogue may really hold, given its open doubts, and the questions that would settle them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from piebald.catalogue.links import Link
from piebald.catalogue.storage.store import Catalogue
from piebald.matching.linking.doubts import Count
from piebald.matching.linking.loops import first_loop
from piebald.study.linkage import Linkage, linkage_of

_DRAWS, _FEWEST_DRAWS, _PHOTOS_DRAWN = 400, 80, 1_000_000
"""A large catalogue gets fewer draws."""
_WORTH_LISTING, _MOST_LISTED = 0.1, 500


@dataclass(frozen=True)
class Question:
    """Do these two sightings show one animal?"""

    first: int
    second: int
    chance: float
    """That they do, by these two pictures."""
    doubt: float = 0.0
    """The chance that the answer changes the groups, by all their pictures."""
    is_joined: bool = False
    """Whether they are counted as one animal today."""
    loop: tuple[Link, ...] = ()
    """Earlier answers that cannot all be right, this pair's among them. One alone goes against today's names."""


@dataclass(frozen=True)
class Plausible:
    sighting_ids: np.ndarray
    """(N,) the confirmed and the waiting."""
    animals: np.ndarray
    """(draws, N): within one draw, sightings of one number show one animal."""

    @cached_property
    def counts(self) -> np.ndarray:
        """(draws,)"""
        return np.array([_distinct(each) for each in self.animals])


def plausible(catalogue: Catalogue, draws: int, seed: int = 0) -> Plausible:
    """With no doubt on record, each draw is the names as they stand."""
    linkage = linkage_of(catalogue)
    shown = linkage.shows_animal
    animals = [each[shown] for each in linkage.doubts.draws(draws, seed)] if shown.any() else []
    return Plausible(linkage.ids[shown], np.array(animals, int).reshape(draws, shown.sum()))


def count_of(linkage: Linkage, counted: np.ndarray | None = None) -> Count:
    """Of all sightings, or of those at the `counted` places."""
    counted = np.flatnonzero(linkage.shows_animal) if counted is None else counted
    if not len(counted):
        return Count(0, 0, 0)
    draws = int(np.clip(_PHOTOS_DRAWN // len(linkage.ids), _FEWEST_DRAWS, _DRAWS))
    return Count.of([_distinct(each[counted]) for each in linkage.doubts.draws(draws)])


@dataclass(frozen=True)
class NameDoubt:
    animal: int
    other: int | None
    """The individual that she may be; None if her own name may cover two animals."""
    chance: float
    photos: tuple[int, int]
    """The sightings to judge it by."""


@dataclass(frozen=True)
class Leeway:
    """How far the doubts on record could move the number of animals in some confirmed sightings."""

    count: Count
    doubts: list[NameDoubt]
    is_checked: bool
    """Whether a photo of each of those animals has been compared with the others."""


def leeway(catalogue: Catalogue, sighting_ids: Collection[int]) -> Leeway:
    linkage, doubts = linkage_of(catalogue), []
    counted = np.flatnonzero(np.isin(linkage.ids, list(sighting_ids)) & linkage.is_named)
    animals = set(linkage.individuals[counted].tolist())
    for each in islice(linkage.doubts.ranked(_WORTH_LISTING) if animals else (), _MOST_LISTED):
        one, other = (linkage.facts[place] for place in each[:2])
        if animals.issuperset((one.individual_id, other.individual_id)):
            twin = None if each.part else other.individual_id
            doubts.append(NameDoubt(one.individual_id, twin, each.wrong, (one.id, other.id)))
    checked = {each.individual_id for each in linkage.facts if each.id in linkage.measured.rows}
    return Leeway(count_of(linkage, counted), sorted(doubts, key=lambda each: -each.chance), animals <= checked)


def open_links(catalogue: Catalogue, most: int = 50) -> list[Question]:
    return list(islice(questions(linkage_of(catalogue)), most))


def questions(linkage: Linkage) -> Iterator[Question]:
    """Those worth asking: contradictions first, then by how much each is expected to change."""
    if not len(linkage.ids):
        return iter(())
    return chain(
        contradictions(linkage),
        (question_about(linkage, each.first, each.second, each.wrong) for each in linkage.doubts.ranked()),
    )


def question_about(linkage: Linkage, first: int, second: int, doubt: float, loop: tuple[Link, ...] = ()) -> Question:
    """For two places."""
    is_joined = bool(linkage.groups[first] == linkage.groups[second])
    ids = linkage.ids[[first, second]].tolist()
    return Question(ids[0], ids[1], linkage.chance(first, second), doubt, is_joined, loop)


def contradictions(linkage: Linkage) -> Iterator[Question]:
    """Of each loop, the answer that was stood by least often, and then the one that the pictures support least."""

    def places(link: Link) -> list[int]:
        return np.searchsorted(linkage.ids, link[:2]).tolist()

    def standing(link: Link) -> tuple[int, float]:
        chance = linkage.chance(*places(link))
        return link.repeats, chance if link.same else 1 - chance

    ends = linkage.chains[linkage.places(each[:2] for each in linkage.answers)]
    looped: set[int] = set()
    for link, (ours, theirs) in zip(linkage.answers, ends.tolist(), strict=True):
        if link.same is False and ours == theirs and ours not in looped:
            looped.add(ours)
            loop = first_loop(linkage.answers, link)
            first, second = places(min(loop, key=standing))
            yield question_about(linkage, first, second, 1.0, loop)
    for link, (ours, theirs) in zip(linkage.answers, ends.tolist(), strict=True):
        if looped.isdisjoint((ours, theirs)) and linkage.contradicts_names(link):
            first, second = places(link)
            yield question_about(linkage, first, second, 1.0, (link,))


def _distinct(animals: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(animals)))
