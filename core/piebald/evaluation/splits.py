"""Test splits that keep each encounter and each day on one side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from piebald.errors import PiebaldError
from piebald.training.dataset import Sample, by_individual, hold_out, occasions

STRANGER_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    seeds: list[Sample]
    queries: list[Sample]

    @property
    def enrolled(self) -> set[str]:
        return {each.identity for each in self.seeds}


def stated_split(samples: Sequence[Sample]) -> Split | None:
    """The source's own: train and test, or database and query."""
    seeds = [each for each in samples if each.entry.split in ("train", "database")]
    queries = [each for each in samples if each.entry.split in ("test", "query")]
    return Split(seeds, queries) if seeds and queries else None


def open_set_splits(samples: Sequence[Sample], rounds: int, seed: int = 0) -> list[Split]:
    """In each round, other animals play the strangers, and the rest give up another of their occasions as queries."""
    random = np.random.default_rng(seed)
    groups = {name: occasions(own) for name, own in by_individual(samples).items()}
    if len(groups) < 2:
        raise PiebaldError(
            f"Measuring accuracy needs named photos of at least two animals, and there are {len(groups)}."
        )
    # Animals seen only once can be nothing but strangers or bystanders, so they go first.
    names = sorted(random.permutation(list(groups)).tolist(), key=lambda name: len(groups[name]) > 1)
    strangers_each = max(round(STRANGER_SHARE * len(names)), 1)
    splits = []
    for number in range(rounds):
        strangers = set(np.roll(names, -number * strangers_each)[:strangers_each].tolist())
        seeds, queries = [], []
        for name, own in groups.items():
            out = max(len(own) // 4, 1) if len(own) > 1 or name in strangers else 0
            turned = [own[(place + number * out) % len(own)] for place in range(len(own))]
            queries += [each for occasion in turned[:out] for each in occasion]
            seeds += [] if name in strangers else [each for occasion in turned[out:] for each in occasion]
        splits.append(Split(seeds, queries))
    return splits


def closed_split(samples: Sequence[Sample], seed: int = 0) -> Split:
    return stated_split(samples) or Split(*hold_out(samples, 0.1, np.random.default_rng(seed)))


def at_most(samples: Sequence[Sample], each: int, random: np.random.Generator) -> list[Sample]:
    """A random `each` of every individual's samples."""
    return [own[place] for own in by_individual(samples).values() for place in random.permutation(len(own))[:each]]


def leak_warnings(samples: Sequence[Sample]) -> list[str]:
    unplaced = sum(not each.entry.encounter and not each.entry.date for each in samples)
    if not unplaced:
        return []
    return [
        f"{unplaced} of {len(samples)} photos have neither an encounter nor a date, "
        "so near-duplicates on both sides of the "
        "split cannot be ruled out. Frames of one burst match trivially, and would make these figures too good."
    ]
