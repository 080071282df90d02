"""Any photos against any others, with the catalogue's other photos, named or not, as their rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np
from scipy.special import expit

from piebald.engine.engine import Engine
from piebald.matching.linking.graph import SURE, Graph, joins
from piebald.matching.linking.pairs import Pairs
from piebald.matching.presets import JUDGING
from piebald.matching.terms import OPPOSITE, Seed
from piebald.progress import Progress, Within
from piebald.study.linkage import Linkage, linkage_of
from piebald.workflows import measuring

_RIVALS, _LIKEST_SEEDS = 30, 10


@dataclass(frozen=True)
class Weighed:
    chance: float
    """That both sides show one animal."""
    first: Seed
    second: Seed
    """The photo of each that shows it best."""
    rivals: list[Seed]
    """Photos of other animals. Their `individual` stands for their name or their group."""

    @property
    def can_know(self) -> bool:
        return len(self.rivals) >= JUDGING.fewest_individuals - 1


def weigh(engine: Engine, ours: Sequence[Seed], theirs: Sequence[Seed], progress: Progress) -> Weighed:
    """Photos are known by their keys, and need not be in the catalogue. Stored measures serve if there are any."""
    linkage = linkage_of(engine.catalogue)
    place_of = {each.crop_key: place for place, each in enumerate(linkage.facts)}
    given = list({each.key: each for each in (*theirs, *ours)}.values())
    known = [place_of[each.key] for each in given if each.key in place_of]
    if len(known) == len(given) and all(linkage.facts[each].id in linkage.measured.rows for each in known):
        seeds = dict(zip(known, given, strict=True))
        if (found := _concluded(linkage, linkage.graph, seeds, ours, theirs)) and found.can_know:
            return found
    outside = count(len(linkage.ids))
    seeds = {place_of[each.key] if each.key in place_of else next(outside): each for each in given}
    graph = _measured(engine, linkage, seeds, Within(progress))
    return _concluded(linkage, graph, seeds, ours, theirs) or Weighed(
        0.0, ours[0], theirs[0], _rivals(linkage, graph, seeds)
    )


def _measured(engine: Engine, linkage: Linkage, given: dict[int, Seed], progress: Progress) -> Graph:
    """Of the `given` photos, by place, against each other and those of the catalogue that may be most like them."""
    from piebald.matching.linking.neighbours import Pool

    graph, one = linkage.graph, next(iter(given.values()))
    beside = np.isin(graph.first, list(given)) | np.isin(graph.second, list(given))
    likest = [each.id for each in measuring.likest_seeds(engine, given.values(), _LIKEST_SEEDS, progress)]
    places = [
        *np.column_stack([graph.first, graph.second])[beside].ravel().tolist(),
        *(place for each in likest if (place := linkage.place(each)) is not None),
        *sorted(range(len(linkage.ids)), key=lambda each: linkage.facts[each].crop_key),
    ]
    fitting = (
        replace(measuring.as_photo(each), id=place + 1)
        for place in dict.fromkeys(places)
        if place not in given
        and (each := linkage.facts[place]).side != OPPOSITE.get(one.side)
        and (not each.species or not one.species or each.species.casefold() == one.species.casefold())
    )
    likeliest = list(islice(fitting, 4 * _RIVALS))
    few = set(measuring.few_of_each_encounter(likeliest))
    photos = [replace(each, id=place + 1) for place, each in given.items()]
    pool = Pool(engine.describer, [*photos, *islice(filter(few.__contains__, likeliest), _RIVALS)], progress)
    rows = {}
    for photo in photos:
        progress.check()
        rows[photo.id] = pool.row(photo.id, [other.id for other in photos if other != photo])
    return Graph.of(Pairs(rows), np.arange(max(len(linkage.ids), max(given) + 1)) + 1, graph.model)


def _concluded(
    linkage: Linkage, graph: Graph, seeds: dict[int, Seed], ours: Sequence[Seed], theirs: Sequence[Seed]
) -> Weighed | None:
    """None if no pair of the two sides was compared."""
    if len(seeds) == 1:
        return Weighed(float(graph.is_measured[next(iter(seeds))]), ours[0], theirs[0], _rivals(linkage, graph, seeds))
    sides = np.zeros(len(graph.is_measured), int)
    sides[list(seeds)] = [1 + (each not in ours) for each in seeds.values()]
    found = joins(graph.only(sides[graph.first] * sides[graph.second] == 2), sides)
    if not len(found.odds):
        return None
    first, second = sorted((found.first[0], found.second[0]), key=sides.__getitem__)
    chance = expit(found.odds[0]) if len(seeds) > 2 else expit(found.covariates[0, 1])
    return Weighed(float(chance), seeds[first], seeds[second], _rivals(linkage, graph, seeds))


def _rivals(linkage: Linkage, graph: Graph, given: dict[int, Seed]) -> list[Seed]:
    """The likeliest first. Only photos that surely show either animal are left out: look-alikes are what it takes."""
    ends = np.column_stack([graph.first, graph.second])
    beside = np.isin(ends, list(given)).any(axis=1)
    own = np.concatenate([list(given), ends[beside & (graph.chances >= SURE)].ravel()])
    taken = set(linkage.groups[own[own < len(linkage.ids)]].tolist())
    return [
        replace(measuring.as_photo(linkage.facts[place]), individual=group + 1)
        for place in dict.fromkeys(ends[beside].ravel().tolist())
        if place < len(linkage.ids) and (group := int(linkage.groups[place])) not in taken
    ][:_RIVALS]
