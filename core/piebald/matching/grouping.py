"""Unnamed photos into likely individuals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from piebald.features.describer import Describer
from piebald.matching import cascade
from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.learning.calibration import prior_fusion
from piebald.matching.learning.replay import as_query, embedding_space
from piebald.matching.terms import Effort, Seed, Stage
from piebald.progress import Progress

# Other photos of the same animal fill the top of the list, so "ordinary" has to be measured further down it.
_AMONG_PHOTOS = Effort(stage=Stage.FINE, cohort=(1,) * 48, shortlist=(), turns=2, ordinary_rank=15)
_AMONG_GROUPS = Effort(stage=Stage.FINE, shortlist=(3,) * 10, turns=2)
_CLEAR_LEAD = 20.0
_UNMISTAKABLE_SCORE = 24.0
_SAME_ANIMAL = 1.35
_SAME_GROUP = 0.8

Links = dict[tuple[int, int], float]


@dataclass(frozen=True)
class Unnamed:
    key: str
    photo: str
    """Two animals in one photo are never grouped."""
    encounter: str = ""
    """Sightings that share one are known to show one animal."""
    side: str = ""
    species: str = ""


def group(describer: Describer, items: Sequence[Unnamed], progress: Progress) -> list[int]:
    """A group number for each item, from 1, largest group first."""
    unique = sorted({item.key: item for item in items}.values(), key=lambda item: item.key)
    first_of: dict[str, int] = {}
    labels = [first_of.setdefault(item.encounter or item.key, place) for place, item in enumerate(unique, 1)]
    gallery = Gallery(describer)
    for find_links, least in ((_photo_links, _SAME_ANIMAL), (_group_links, _SAME_GROUP)):
        pairs = list(zip(unique, labels, strict=True))
        gallery.change(
            Seed(place, item.key, label, label, item.side, item.species) for place, (item, label) in enumerate(pairs, 1)
        )
        gallery.sync(progress, settle=True)
        in_photo = defaultdict(set)
        for item, label in pairs:
            in_photo[item.photo].add(label)
        apart = {(a, b) for together in in_photo.values() for a in together for b in together if a != b}
        joined = join(find_links(gallery, progress), least, apart)
        labels = [joined.get(label, label) for label in labels]
    number_of = {label: number for number, (label, _) in enumerate(Counter(labels).most_common(), 1)}
    by_key = {item.key: number_of[label] for item, label in zip(unique, labels, strict=True)}
    return [by_key[item.key] for item in items]


def join(links: Links, least: float, apart: set[tuple[int, int]]) -> dict[int, int]:
    """Average linkage: two groups join only if their pairs pass `least` on average, so one bad match chains nothing."""
    if not links:
        return {}
    ends = np.array(list(links)).T
    size = int(ends.max()) + 1
    one_way = coo_array((list(links.values()), tuple(ends)), (size, size)).tocsr()
    strength = (one_way + one_way.T) / 2
    component = connected_components(strength >= least)[1]
    joined: dict[int, int] = {}
    for members in (np.flatnonzero(component == each) for each in np.flatnonzero(np.bincount(component) > 1)):
        top = strength.max()
        distance = top - strength[members][:, members].toarray()
        place = {member: each for each, member in enumerate(members.tolist())}
        for a, b in apart:
            if a in place and b in place:
                distance[place[a], place[b]] = 1e12
        clusters = fcluster(linkage(squareform(distance, checks=False), "average"), top - least, "distance")
        first: dict[int, int] = {}
        joined |= {
            int(member): first.setdefault(cluster, int(member))
            for member, cluster in zip(members, clusters, strict=True)
        }
    return joined


def _photo_links(gallery: Gallery, progress: Progress) -> Links:
    """Each pair's lead over an ordinary pair, as a multiple of the lead that those two photos usually have.

    The embedding has no say: without names to whiten it by, it groups by day and light.
    """
    links: Links = defaultdict(float)
    unmistakable = []
    effort = replace(
        _AMONG_PHOTOS, ordinary_rank=int(np.clip(len(gallery.seeds) * 0.6, 5, _AMONG_PHOTOS.ordinary_rank))
    )
    fusion = prior_fusion(Stage.FINE)
    for seed in progress.track("Comparing photos", gallery.seeds.values(), len(gallery.seeds)):
        if measures := cascade.examine([Examination(gallery, as_query(seed), effort, None)], fusion):
            scores = fusion.scores(measures)
            for other, score in zip(measures.individuals.tolist(), scores, strict=True):
                if other > 0:
                    # Capped, so that one outstanding match cannot outvote the others.
                    lead = min(score - np.quantile(scores, 0.35), _CLEAR_LEAD)
                    links[seed.individual, other] = max(links[seed.individual, other], lead)
                    unmistakable += [(seed.individual, other)] * int(score > _UNMISTAKABLE_SCORE)
    leads: dict[int, dict[int, float]] = defaultdict(dict)
    for (one, other), lead in links.items():
        leads[one][other] = leads[other][one] = (lead + links.get((other, one), 0)) / 2
    # Plain photos look a little like everything, and clear ones a lot like their own kind; this evens that out.
    floor = 0.5 + max(48 - len(leads), 0) / 10  # Few photos say little about what is usual, so ask more of them.
    usual = {one: floor + sum(sorted(own.values(), reverse=True)[8:24]) / 16 for one, own in leads.items()}
    relative = {(one, other): lead / np.sqrt(usual[one] * usual[other]) for (one, other), lead in links.items()}
    return relative | {pair: max(relative[pair], 2 * _SAME_ANIMAL) for pair in unmistakable}


def _group_links(gallery: Gallery, progress: Progress) -> Links:
    """How surely, on average, one group's photos are identified as another group."""
    members = defaultdict(list)
    for seed in gallery.seeds.values():
        members[seed.individual].append(seed)
    asked = [seed for seeds in members.values() for seed in seeds[:5]]
    links: Links = defaultdict(float)
    space, fusion = embedding_space(gallery), prior_fusion(Stage.FINE)
    for seed in progress.track("Comparing groups", asked, len(asked)):
        if measures := cascade.examine([Examination(gallery, as_query(seed), _AMONG_GROUPS, space)], fusion):
            best = fusion.ranking(measures)[:1]
            links[seed.individual, int(measures.individuals[best[0]])] += fusion.probabilities(measures, best)[0][
                0
            ] / min(len(members[seed.individual]), 5)
    return links
