"""Labelled crops, wherever they come from, and how to split them without leaks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from piebald.matching.terms import Query, Seed
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry


@dataclass(frozen=True)
class Sample:
    key: str
    entry: Entry
    photo: str = ""
    place: int = 0
    """Its entry's place in the source."""

    @property
    def identity(self) -> str:
        return self.entry.identity

    def query(self) -> Query:
        """It carries no label."""
        return Query(self.key, self.entry.side, self.entry.species)


@dataclass(frozen=True)
class Dataset:
    name: str
    samples: list[Sample]
    read_picture: Callable[[str], Picture]
    cache: Path

    @property
    def named(self) -> list[Sample]:
        """Each crop once, in an order that owes nothing to file names."""
        return sorted(
            {each.key: each for each in reversed(self.samples) if each.identity}.values(), key=lambda each: each.key
        )


def by_individual(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    found = defaultdict(list)
    for each in samples:
        found[each.identity].append(each)
    return dict(found)


def occasions(samples: Sequence[Sample]) -> list[list[Sample]]:
    """One individual's samples in groups that must stay on one side of a split: they share an encounter or a day."""
    groups: list[tuple[set[Hashable], list[Sample]]] = []
    for each in samples:
        marks: set[Hashable] = {
            mark for mark in (each.entry.encounter, each.entry.date and each.entry.date.date()) if mark
        }
        touching = [group for group in groups if group[0] & marks]
        groups = [group for group in groups if not group[0] & marks]
        groups.append(
            (marks.union(*(group[0] for group in touching)), [s for group in touching for s in group[1]] + [each])
        )
    return [members for _, members in groups]


def hold_out(samples: Sequence[Sample], share: float, random: np.random.Generator) -> tuple[list[Sample], list[Sample]]:
    """Kept and held-out samples. Whole occasions are held out, and every individual keeps at least one."""
    kept, held = [], []
    for own in by_individual(samples).values():
        groups = occasions(own)
        order = random.permutation(len(groups))
        out = min(max(round(share * len(groups)), 1), len(groups) - 1)
        held += [each for place in order[:out] for each in groups[place]]
        kept += [each for place in order[out:] for each in groups[place]]
    return kept, held


def without_occasions(samples: Sequence[Sample]) -> list[Sample]:
    """A last resort when every animal was seen only once: each photo becomes an occasion of its own."""
    return [replace(each, entry=replace(each.entry, encounter="", date=None)) for each in samples]


def as_seeds(samples: Sequence[Sample]) -> tuple[list[Seed], dict[int, str]]:
    """And each individual's name by its number."""
    numbers: dict[str, int] = {}
    encounters: dict[tuple[str, str], int] = {}
    seeds = [
        Seed(
            place,
            each.key,
            numbers.setdefault(each.identity, len(numbers) + 1),
            encounters.setdefault((each.identity, each.entry.encounter or each.key), len(encounters) + 1),
            each.entry.side,
            each.entry.species,
        )
        for place, each in enumerate(samples, 1)
    ]
    return seeds, {number: name for name, number in numbers.items()}
