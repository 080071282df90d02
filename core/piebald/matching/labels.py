"""A label is no proof: it may be a whole morning. Photos that share one are pooled only as far as they match."""

from collections.abc import Collection, Sequence
from itertools import combinations

from piebald.catalogue.records import NEW
from piebald.matching.examination import Examination
from piebald.matching.linking.neighbours import chances
from piebald.matching.matcher import Matcher
from piebald.matching.presets import JUDGING, WILDFUSION
from piebald.matching.terms import Answer, Query, Seed
from piebald.progress import Progress


def identify(
    matcher: Matcher, queries: Sequence[Query], preset: str, threshold: float, progress: Progress
) -> list[tuple[int, Answer]]:
    """For each query: the first place among those that it was pooled with, and the answer."""
    if preset == WILDFUSION:
        return list(enumerate(matcher.identify_together(queries, preset)))
    photos = [matcher.examination(query, preset) for query in queries]
    alone = [matcher.answers([photo])[0] for photo in photos]
    found: dict[int, tuple[int, Answer]] = {}
    for own in _animals(photos, alone, threshold, progress):
        answers = matcher.answers([photos[place] for place in own]) if len(own) > 1 else [alone[own[0]]]
        found |= {place: (own[0], answer) for place, answer in zip(own, answers, strict=True)}
    return [found[place] for place in range(len(queries))]


def _animals(
    photos: Sequence[Examination], alone: Sequence[Answer], threshold: float, progress: Progress
) -> list[list[int]]:
    """Places, a list for each animal. Empty frames go along, if the rest are all one."""
    shown = [place for place, each in enumerate(alone) if not each.is_empty]
    named = {n: alone[n].matches[0].individual for n in shown if alone[n].matches and alone[n].confidence >= threshold}
    links = {(one, other): float(named[one] == named[other]) for one, other in combinations(named, 2)}
    if len(shown) > max(len(named), 1):
        links = _chances(photos, shown, set(shown) - set(named), set(named.values()), progress) | links
    said = {place: 0 for place in shown if alone[place].verdict == NEW} | named
    animal_of = {place: {place} for place in shown}
    for pair in sorted(links, key=lambda pair: (-links[pair], sorted(photos[place].query.key for place in pair))):
        both = animal_of[pair[0]] | animal_of[pair[1]]
        if links[pair] >= JUDGING.one_under_a_label and len({said[place] for place in both if place in said}) <= 1:
            animal_of.update(dict.fromkeys(both, both))
    animals = [sorted(own) for place, own in animal_of.items() if place == min(own)]
    if len(animals) <= 1:
        return [list(range(len(photos)))]
    return animals + [[place] for place in range(len(photos)) if place not in animal_of]


def _chances(
    photos: Sequence[Examination], shown: Sequence[int], asked: set[int], named: Collection[int], progress: Progress
) -> dict[tuple[int, int], float]:
    """The other animals' seeds that the photos resemble show what a match between two animals is like."""
    queries = {photos[place].query.key: (place + 1, photos[place].query) for place in shown}
    ours = [Seed(number, key, 0, 0, query.side, query.species) for key, (number, query) in queries.items()]
    others = {seed.key for n in shown for seed in photos[n].seeds if seed.id > 0 and seed.individual not in named}
    keys = sorted(others - queries.keys())[: JUDGING.label_rivals]
    rivals = [Seed(number, key, 0, 0) for number, key in enumerate(keys, len(photos) + 1)]
    found = chances(photos[0].describer, ours + rivals, progress, asked=[n + 1 for n in asked], quick=True)
    return {(one - 1, other - 1): chance for (one, other), chance in found.items() if other <= len(photos)}
