"""What the signals measure on a photo set. None of it depends on the priors, so it is measured once."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from piebald.engine.loading import make_describer
from piebald.features.own_probe import adapted
from piebald.features.settings import ADAPTING
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.matching import cascade
from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.learning.replay import Case, chosen_seeds, embedding_space, replay
from piebald.matching.linking.neighbours import Pool
from piebald.matching.presets import BALANCED, THOROUGH, Stage
from piebald.matching.signals import features_up_to
from piebald.matching.terms import Query, Seed
from piebald.parallel import read_ahead
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry, load
from piebald.progress import Progress
from tests.photo_sets import folder_of, table_of

SMALL_HERDS = (1, 2, 3, 5)
"""Catalogues of so many animals are measured too, so that the priors know how little those can tell."""
STRANGERS_PER_SMALL_HERD = 8
CLOSER_LOOKS = 8
NETWORKS = replace(THOROUGH, shortlist=BALANCED.shortlist)


@dataclass(frozen=True)
class Study:
    """One catalogue: its replay, and its queries."""

    replayed: list
    asked: list


class PhotoSet:
    def __init__(self, name, cache):
        rows = [table_of(name, table) for table in ("database", "answers")]
        pictures = [[Picture.of(load(Entry(folder_of(name) / r["path"], ""))[0]) for r in each] for each in rows]
        by_key = {each.crop.key: each for each in pictures[0] + pictures[1]}
        self.describer = make_describer(DEFAULT_EMBEDDING, None, cache, by_key.__getitem__, Progress())
        numbers = {}

        def number(key):
            return numbers.setdefault(key, len(numbers) + 1)

        self.seeds = [
            Seed(place, each.crop.key, number(r["identity"]), number((r["identity"], r["encounter"] or place)))
            for place, (r, each) in enumerate(zip(rows[0], pictures[0], strict=True), 1)
        ]
        sample = sorted({seed.key for seed in self.seeds})[: ADAPTING.sample]
        if own := adapted(self.describer, sample, (), Progress()):
            self.describer = self.describer.with_probe(own.coefficients.tolist())
        self.queries = [(each.crop.key, number(r["identity"])) for r, each in zip(rows[1], pictures[1], strict=True)]

    def examined(self, seeds, queries, preset=BALANCED):
        """The gallery, and for each query its examination, its individual, and whether that is a stranger."""
        gallery = Gallery(self.describer)
        gallery.change(seeds)
        gallery.sync(Progress())
        space, enrolled = embedding_space(gallery), {seed.individual for seed in seeds}
        self.describer.prepare([key for key, _ in queries], features_up_to(Stage.FINE), Progress())
        return gallery, ((Examination(gallery, Query(key), preset, space), n, n not in enrolled) for key, n in queries)

    def study(self, seeds, queries):
        gallery, photos = self.examined(seeds, queries)

        def case_of(each):
            photo, *truth = each
            photo.look()
            photo.widen()
            return Case(photo.measures(), *truth)

        asked = list(read_ahead(case_of, (each for each in photos if each[0].seeds)))
        return Study(replay(gallery, chosen_seeds(gallery), Progress(), {}), asked)


def studies(name, cache):
    """The whole set first, then the small herds."""
    photos, random = PhotoSet(name, cache), np.random.default_rng(0)
    with closing(photos.describer.cache):
        found = [photos.study(photos.seeds, photos.queries)]
        asked_about = sorted({seed.individual for seed in photos.seeds} & {n for _, n in photos.queries})
        for size in SMALL_HERDS:
            herd = set(random.choice(asked_about, size, replace=False).tolist())
            seeds = [seed for n in herd for seed in [each for each in photos.seeds if each.individual == n][:3]]
            others = [each for each in photos.queries if each[1] not in herd]
            strangers = [others[n] for n in random.permutation(len(others))[:STRANGERS_PER_SMALL_HERD]]
            found.append(photos.study(seeds, [each for each in photos.queries if each[1] in herd][:10] + strangers))
    return found


def rows_among_queries(name, cache):
    """What vouching measures, by each query's place from 1."""
    photos = PhotoSet(name, cache)
    with closing(photos.describer.cache):
        batch = [Seed(place, key, 0, 0) for place, (key, _) in enumerate(photos.queries, 1)]
        return dict(Pool(photos.describer, batch, Progress(), quick=True).rows([each.id for each in batch], Progress()))


def closer_looks(name, cache, whole, fusion):
    """The learned networks are slow, so they see only the known animals' photos that leave the most doubt."""
    photos = PhotoSet(name, cache)
    doubt = {
        query: abs(fusion.leads(case.measures, fusion.ranking(case.measures)[0])[0])
        for query, case in zip(photos.queries, whole.asked, strict=True)
        if case.truth in case.measures.individuals[fusion.ranking(case.measures)[:5]]
    }
    found = []
    with closing(photos.describer.cache):
        for photo, *truth in photos.examined(photos.seeds, sorted(doubt, key=doubt.get)[:CLOSER_LOOKS], NETWORKS)[1]:
            cascade.look_closer(photo, photo.look(), fusion)
            found.append(Case(photo.measures(), *truth))
    return found
