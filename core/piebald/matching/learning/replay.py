"""A catalogue's seeds, tried as if they were new photos."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from piebald.matching.cascade import is_in_doubt, look_closer
from piebald.matching.comparison import Memo
from piebald.matching.examination import Examination
from piebald.matching.fusion import Fusion
from piebald.matching.gallery import Gallery
from piebald.matching.measures import Measures
from piebald.matching.presets import BALANCED, LEARNING, Preset, Stage
from piebald.matching.telling import deciding, telling_matches
from piebald.matching.terms import Query, Seed
from piebald.matching.whitening import EmbeddingSpace
from piebald.parallel import read_ahead
from piebald.progress import Progress

_FOLDS = 6
_WHITENED_SEEDS = 1500


@dataclass(frozen=True)
class Case:
    measures: Measures
    truth: int
    """The individual that the photo shows."""
    is_stranger: bool
    species: str = ""
    telling: Sequence[int] = ()
    """Telling matches with its own animal, or a stranger's with the nearest; after the coarse and the fine stage."""
    key: str = ""
    """The seed's, if it was replayed."""

    def packed(self) -> list[Any]:
        return [self.measures.packed(), self.truth, self.is_stranger, self.species, self.telling, self.key]

    @classmethod
    def unpacked(cls, packed: Sequence[Any]) -> "Case":
        return cls(Measures.unpacked(packed[0]), *packed[1:])

    def up_to(self, stage: Stage) -> "Case":
        return replace(self, measures=self.measures.up_to(stage))


def as_query(seed: Seed, *, stranger: bool = False) -> Query:
    return Query(seed.key, seed.side, seed.species, frozenset([seed.individual] if stranger else []), seed.encounter)


def embedding_space(gallery: Gallery, without: Sequence[int] = ()) -> EmbeddingSpace | None:
    """Fitted on whole individuals, `without` those encounters."""
    if not gallery.describer.embedder or not gallery.at_slot:
        return None
    individuals = gallery.table["individual"]
    slots = np.flatnonzero((individuals > 0) & ~np.isin(gallery.table["encounter"], without))
    own = defaultdict(list)
    for slot in gallery.in_key_order(slots if len(slots) else np.flatnonzero(individuals > 0)):
        own[individuals[slot]].append(slot)
    # Only animals with several seeds show what varies, so those come first.
    groups = sorted(own.values(), key=lambda each: len(each) == 1)
    labels = np.repeat(np.arange(len(groups)), [len(each) for each in groups])[:_WHITENED_SEEDS]
    return EmbeddingSpace.fit(gallery.index.embeddings[np.concatenate(groups)[:_WHITENED_SEEDS]], labels)


def chosen_seeds(gallery: Gallery) -> list[Seed]:
    """Of each species: one seed of each individual, then a second of each, and so on, with animals that were met more
    than once first. Keys are hashes, so the draw is fair, and the same whatever order the seeds came in.
    """
    encounters = defaultdict(set)
    taken: Counter[int] = Counter()
    for seed in gallery.seeds.values():
        encounters[seed.individual].add(seed.encounter)
    by_species = defaultdict(list)
    for seed in sorted(gallery.seeds.values(), key=lambda seed: seed.key):
        taken[seed.individual] += 1
        place = taken[seed.individual] + 2 * (len(encounters[seed.individual]) == 1)
        by_species[seed.species.casefold()].append((place, seed))
    count = max(LEARNING.replayed_seeds // max(len(by_species), 1), LEARNING.fewest_per_species)
    return [seed for _, own in sorted(by_species.items()) for _, seed in sorted(own, key=lambda pair: pair[0])[:count]]


def replay(
    gallery: Gallery,
    seeds: Sequence[Seed],
    progress: Progress,
    done: dict[str, list[Case]],
    preset: Preset = BALANCED,
) -> list[Case]:
    """Each seed once with its whole individual hidden, and once with only its own encounter hidden.

    `done` is filled in by key, so that a replay which was stopped can go on.
    """
    # A seed must not have shaped the whitening that it is judged in, or the embedding would look better than it is.
    own = defaultdict(list)
    for seed in seeds:
        own[seed.individual].append(seed.encounter)
    encounters = list(dict.fromkeys(encounter for each in own.values() for encounter in each))
    folds = [encounters[start::_FOLDS] for start in range(min(_FOLDS, len(encounters)))]
    space_of = {encounter: space for fold in folds for space in [embedding_space(gallery, fold)] for encounter in fold}
    todo = [seed for seed in seeds if seed.key not in done]

    def play(seed: Seed) -> None:
        memo: Memo = {}
        cases = []
        for stranger in (True, False) if gallery.offers(as_query(seed), seed.individual) else (True,):
            query = as_query(seed, stranger=stranger)
            photo = Examination(gallery, query, preset, space_of[seed.encounter], memo)
            if photo.seeds:
                measures = photo.look()
                if not stranger and seed.individual not in measures.individuals:
                    photo.widen()  # As a new photo would be, whose animal is not there to lead.
                    measures = photo.measures()
                counts = _telling_with(photo, photo.seeds[0].individual if stranger else seed.individual)
                case = Case(measures, seed.individual, stranger, seed.species.casefold(), counts, seed.key)
                cases.append(Case.unpacked(case.packed()))  # Rounded as it is saved, so that a saved one fits alike.
        done[seed.key] = cases

    for _ in progress.track("Learning from the seeds", read_ahead(play, todo), len(todo)):
        pass
    return [case for seed in seeds for case in done[seed.key]]


def closer_looks(
    gallery: Gallery, cases: Sequence[Case], fusion: Fusion, preset: Preset, progress: Progress
) -> list[Case]:
    """The replayed seeds that leave the most doubt, again with the learned networks, which are too slow for all."""
    doubt = {}
    for case in cases:
        ranking = fusion.ranking(case.measures)
        is_a_leader = case.truth in case.measures.individuals[ranking[: LEARNING.closer_leaders]]
        if not case.is_stranger and is_a_leader and is_in_doubt(case.measures, fusion, preset):
            doubt[case.key] = abs(fusion.leads(case.measures, ranking[0])[0])
    seed_of = {seed.key: seed for seed in gallery.seeds.values()}
    seeds = [seed_of[key] for key in sorted(doubt, key=doubt.__getitem__) if key in seed_of][: LEARNING.closer_looks]

    def play(seed: Seed) -> Case:
        space = embedding_space(gallery, [seed.encounter])
        photo = Examination(gallery, as_query(seed), replace(preset, shortlist=BALANCED.shortlist), space)
        look_closer(photo, photo.look(), fusion)
        return Case.unpacked(Case(photo.measures(), seed.individual, False, seed.species.casefold()).packed())

    return list(progress.track("Learning from a closer look", read_ahead(play, seeds), len(seeds)))


def _telling_with(photo: Examination, individual: int) -> list[int]:
    best = photo.comparison.best_seeds(individual)[:1]
    by_stage = (deciding(photo.preset.up_to(stage)) for stage in (Stage.COARSE, Stage.FINE))
    return [len(telling_matches(photo.comparison, best, signals)[0]) if best else 0 for signals in by_stage]
