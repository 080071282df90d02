"""Unnamed photos into likely individuals."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from piebald.features.describer import Describer
from piebald.matching.examination import FEWEST_INDIVIDUALS, Examination
from piebald.matching.gallery import Gallery
from piebald.matching.learning.calibration import prior_fusion
from piebald.matching.learning.replay import as_query, embedding_space
from piebald.matching.measures import Measures
from piebald.matching.terms import Preset, Seed, Stage
from piebald.matching.whitening import EmbeddingSpace
from piebald.parallel import read_ahead
from piebald.progress import Progress

MANY_PHOTOS = 1000
"""Past this, each photo gets less work: grouping is a first proposal, and should not take an hour."""
_ORDINARY_QUANTILE = 0.25
_USUAL = slice(8, 24)
"""The places, among a photo's leads from the best down, that show what it gets with other animals."""
_CLEAR_LEAD = 20.0
_UNMISTAKABLE_SCORE = 24.0
_AMONG_GROUPS = Preset(stage=Stage.FINE, shortlist=(3,) * 4, angles=2)
_SAME_GROUP = 0.8
_SAME_OF_FEW_GROUPS = 0.97
"""With only decoys for rivals, a look-alike stands out nearly as well as the same animal."""
_ASKED_PER_GROUP = 5
_WORTH_ASKING = 0.9
"""A group with no link this strong to another is not identified against the others."""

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


@dataclass(frozen=True)
class _Plan:
    """How each photo is compared with the others."""

    preset: Preset
    same_animal: float
    """The link that joins."""


# Other photos of the same animal fill the top of the list, so "ordinary" has to be measured further down it.
_FULL = _Plan(Preset(stage=Stage.FINE, cohort=(1,) * 32, shortlist=(), angles=2, ordinary_rank=12), 1.35)
_LIGHT = _Plan(
    replace(_FULL.preset, cohort=(1,) * 12, ordinary_rank=6, skipped=("sift", "patches", "overlay"), voters=0.5),
    1.8,
)


def group(
    describer: Describer,
    items: Sequence[Unnamed],
    progress: Progress,
    *,
    allow_low_res: bool = False,
    thorough: bool = False,
) -> list[int]:
    """A group number for each item, from 1, largest group first.

    `may_glance` is for photos that will not be identified later, so that nothing needs the network's full look.
    With `thorough`, many photos each get as much work as few do.
    """
    unique = sorted({item.key: item for item in items}.values(), key=lambda item: item.key)
    first_of: dict[str, int] = {}
    labels = [first_of.setdefault(item.encounter or item.key, place) for place, item in enumerate(unique, 1)]
    plan = _LIGHT if len(unique) > MANY_PHOTOS and not thorough else _FULL
    gallery, keys = Gallery(describer, skipped=plan.preset.skipped), [item.key for item in unique]
    if allow_low_res and plan is _LIGHT:
        keys = list(progress.track("Finding the animals", read_ahead(describer.glanced, keys), len(keys)))
    places = range(1, len(unique) + 1)

    def seat() -> set[tuple[int, int]]:
        """Each group becomes an individual of the gallery. Returns the pairs that share a photo."""
        rows = list(zip(places, unique, labels, strict=True))
        gallery.change(
            Seed(place, keys[place - 1], label, label, item.side, item.species) for place, item, label in rows
        )
        gallery.sync(progress, settle=True)
        in_photo = defaultdict(set)
        for _, item, label in rows:
            in_photo[item.photo].add(label)
        return {(a, b) for together in in_photo.values() for a in together for b in together if a != b}

    apart = seat()
    links = _photo_links(gallery, plan, progress)
    joined = join(links, plan.same_animal, apart)
    labels = [joined.get(label, label) for label in labels]
    if plan is _FULL:
        apart = seat()
        least = _SAME_GROUP if len(set(labels)) > FEWEST_INDIVIDUALS else _SAME_OF_FEW_GROUPS
        joined = join(_group_links(gallery, _in_doubt(links, joined), progress), least, apart)
        labels = [joined.get(label, label) for label in labels]
    number_of = {label: number for number, (label, _) in enumerate(Counter(labels).most_common(), 1)}
    by_key = {item.key: number_of[label] for item, label in zip(unique, labels, strict=True)}
    return [by_key[item.key] for item in items]


def join(links: Links, least: float, apart: set[tuple[int, int]]) -> dict[int, int]:
    """Average linkage: two groups join only if their pairs pass `least` on average, so one bad match chains nothing."""
    totals: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for (one, other), strength in [*links.items(), *((pair, -np.inf) for pair in apart)]:
        if one != other:
            totals[one][other] += strength / 2
            totals[other][one] += strength / 2
    members = {one: [one] for one in totals}

    def mean(one: int, other: int) -> float:
        return totals[one][other] / (len(members[one]) * len(members[other]))

    heap = sorted((-mean(one, other), one, other) for one in totals for other in totals[one] if one < other)
    while heap and -heap[0][0] >= least:
        negated, one, other = heapq.heappop(heap)
        if one in members and other in members and mean(one, other) == -negated:
            members[one] += members.pop(other)
            for third, total in totals.pop(other).items():
                del totals[third][other]
                if third != one:
                    totals[third][one] = totals[one][third] = totals[one][third] + total
            for third in totals[one]:
                heapq.heappush(heap, (-mean(one, third), min(one, third), max(one, third)))
    return {member: first for first, own in members.items() for member in own}


def _measured(
    gallery: Gallery, seeds: Sequence[Seed], preset: Preset, space: EmbeddingSpace | None
) -> Iterator[tuple[Seed, Measures | None]]:
    def measure(seed: Seed) -> tuple[Seed, Measures | None]:
        photo = Examination(gallery, as_query(seed), preset, space)
        return seed, photo.look() if photo.seeds else None

    return read_ahead(measure, seeds)


def _photo_links(gallery: Gallery, plan: _Plan, progress: Progress) -> Links:
    """Each pair's lead over an ordinary pair, as a multiple of the lead that those two photos usually have.

    The embedding has no say: without names to whiten it by, it groups by day and light.
    """
    links: Links = defaultdict(float)
    unmistakable = []
    preset = replace(plan.preset, ordinary_rank=int(np.clip(len(gallery.seeds) * 0.6, 5, plan.preset.ordinary_rank)))
    fusion = prior_fusion(Stage.FINE)
    seeds = list(gallery.seeds.values())
    for seed, measures in progress.track("Comparing photos", _measured(gallery, seeds, preset, None), len(seeds)):
        if measures:
            scores = fusion.scores(measures)
            ordinary = np.quantile(scores, _ORDINARY_QUANTILE)
            for other, score in zip(measures.individuals.tolist(), scores, strict=True):
                if other > 0:
                    # Capped, so that one outstanding match cannot outvote the others.
                    lead = min(score - ordinary, _CLEAR_LEAD)
                    links[seed.individual, other] = max(links[seed.individual, other], lead)
                    unmistakable += [(seed.individual, other)] * int(score > _UNMISTAKABLE_SCORE)
    leads: dict[int, dict[int, float]] = defaultdict(dict)
    for (one, other), lead in links.items():
        leads[one][other] = leads[other][one] = (lead + links.get((other, one), 0)) / 2
    # Plain photos look a little like everything, and clear ones a lot like their own kind; this evens that out.
    floor = 0.5 + max(48 - len(leads), 0) / 10  # Few photos say little about what is usual, so ask more of them.
    count = _USUAL.stop - _USUAL.start
    usual = {one: floor + sum(sorted(own.values())[::-1][_USUAL]) / count for one, own in leads.items()}
    relative = {(one, other): lead / np.sqrt(usual[one] * usual[other]) for (one, other), lead in links.items()}
    return relative | {pair: max(relative[pair], 2 * plan.same_animal) for pair in unmistakable}


def _in_doubt(links: Links, joined: dict[int, int]) -> set[int]:
    """The groups that came near to joining another."""
    near = (pair for pair, link in links.items() if link + links.get(pair[::-1], 0) >= 2 * _WORTH_ASKING)
    return {joined[each] for pair in near if pair[0] != pair[1] and joined[pair[0]] != joined[pair[1]] for each in pair}


def _group_links(gallery: Gallery, groups: set[int], progress: Progress) -> Links:
    """How surely, on average, one group's photos are identified as another group."""
    members = defaultdict(list)
    for seed in gallery.seeds.values():
        members[seed.individual].append(seed)
    asked = [seed for group in sorted(groups) for seed in members[group][:_ASKED_PER_GROUP]]
    links: Links = defaultdict(float)
    space, fusion = embedding_space(gallery), prior_fusion(Stage.FINE)
    measured = _measured(gallery, asked, _AMONG_GROUPS, space)
    for seed, measures in progress.track("Comparing groups", measured, len(asked)):
        if measures:
            best = fusion.ranking(measures)[:1]
            (confidence,), _ = fusion.probabilities(measures, best)
            asked_of_its_group = min(len(members[seed.individual]), _ASKED_PER_GROUP)
            links[seed.individual, int(measures.individuals[best[0]])] += confidence / asked_of_its_group
    return links
