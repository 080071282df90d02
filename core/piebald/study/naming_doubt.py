"""What the catalogue's doubtful matches do to a population estimate."""

from dataclasses import replace

import numpy as np

from piebald.catalogue.captures import Capture
from piebald.catalogue.storage.store import Catalogue
from piebald.progress import Progress
from piebald.study.estimators.density import DENSITY
from piebald.study.estimators.doubt import Refits, most_telling, pooled
from piebald.study.plausible import open_links, plausible
from piebald.study.population import Lever, NamingDoubt, Population

_DRAWS, _LINKS = 200, 40
_DENSITY_DRAWS, _DENSITY_LINKS = 40, 12
"""Fewer, because each is a fit of its own that takes some tenths of a second."""
_LEVERS = 5


def with_naming_doubt(catalogue: Catalogue, population: Population, progress: Progress) -> Population:
    if not population.answer or not population.sample:
        return population
    sample, captures, named = population.sample, population.captures, population.answer.quoted.main
    draws, most_links = (_DENSITY_DRAWS, _DENSITY_LINKS) if named.quantity == DENSITY else (_DRAWS, _LINKS)
    with catalogue.snapshot():
        drawn, links = plausible(catalogue, _DRAWS), open_links(catalogue, 5 * _LINKS)
    column = {each: place for place, each in enumerate(drawn.sighting_ids.tolist())}
    if any(each.id not in column for each in captures):  # A decision came between; whoever asked will ask again.
        return population
    namings = drawn.animals[:, [column[each.id] for each in captures]]
    place, as_named = {each.id: number for number, each in enumerate(captures)}, sample.detections[:, 0]
    flips: list[tuple[Capture, Capture, float, np.ndarray]] = []
    for link in (each for each in links if each.first in place and each.second in place):
        one, other = place[link.first], place[link.second]
        if len(flips) < most_links and (flipped := _flipped(as_named, namings, one, other)) is not None:
            chance = float(np.mean(namings[:, one] == namings[:, other]))
            flips.append((captures[one], captures[other], chance, flipped))
    refit, work = Refits(sample, named, population.answer.refit), [*namings[:draws], *(each[3] for each in flips)]
    fits = [refit(each) for each in progress.track("Refitting with other plausible names", work, len(work))]
    levers = [Lever(*each[:3], otherwise) for each, otherwise in zip(flips, fits[draws:], strict=True)]
    best = most_telling(named, fits[draws:], [each.chance for each in levers], _LEVERS)
    return replace(population, doubt=NamingDoubt(draws, pooled(fits[:draws]), [levers[each] for each in best]))


def _flipped(as_named: np.ndarray, namings: np.ndarray, one: int, other: int) -> np.ndarray | None:
    """The names if this one link went the other way.

    A link alone does not say which other sightings go with it, so the animals at its ends take the naming that is
    commonest among the draws in which it did.
    """
    differs = (namings[:, one] == namings[:, other]) != (as_named[one] == as_named[other])
    if not differs.any():
        return None
    theirs = np.isin(as_named, as_named[[one, other]])
    plain = [first[which] for _, first, which in (np.unique(e, True, True) for e in namings[differs][:, theirs])]
    ways, times = np.unique(plain, axis=0, return_counts=True)
    flipped = as_named.copy()
    flipped[theirs] = as_named.max() + 1 + ways[times.argmax()]
    return flipped
