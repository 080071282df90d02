"""A second person judges a sample of the confirmed links, mixed with look-alikes, without knowing which is which."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from piebald.catalogue import links, reading
from piebald.catalogue.history import decide, now
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.study.agreement import Agreement
from piebald.study.linkage import Linkage, linkage_of

USUAL_SAMPLE = 40
"""Pairs. If all are agreed on, the interval reaches down to 91%."""
_SHARE_OF_LINKS = 0.6


@dataclass(frozen=True)
class Pair:
    """Two confirmed sightings. It does not say whether they have one name."""

    first: int
    second: int


def sample(catalogue: Catalogue, most: int = USUAL_SAMPLE) -> list[Pair]:
    """The next pairs for this catalogue's person, in an order that is random, and the same if they stop and go on."""
    linkage = linkage_of(catalogue)
    if not linkage.is_named.any():
        return []

    def draw(*places: int) -> bytes:
        keys = sorted(linkage.facts[each].crop_key for each in places)
        return hashlib.sha256(" ".join([catalogue.person, *keys]).encode(errors="replace")).digest()

    given = [each for each in links.blind_answers(catalogue) if each.who == catalogue.person]
    done = {frozenset(each) for each in linkage.places(each[:2] for each in given).tolist()}
    named = sorted(np.flatnonzero(linkage.is_named).tolist(), key=draw)
    confirmed = sorted(_links(linkage, named), key=lambda each: draw(*each))
    # No more look-alikes than their share, or the last pairs would all be "different".
    others = islice(_look_alikes(linkage, named), round(len(confirmed) * (1 / _SHARE_OF_LINKS - 1)))
    kinds = [confirmed, list(others)]
    mixed = sorted(
        ((rank + draw(*pair)[1] / 64) / (len(kind) + 4), pair) for kind in kinds for rank, pair in enumerate(kind)
    )
    ordered = (sorted(pair, key=draw) for _, pair in mixed if frozenset(pair) not in done)
    return [Pair(*linkage.ids[pair].tolist()) for pair in islice(ordered, most)]


def judge(catalogue: Catalogue, pair: Pair, same: bool | None) -> None:
    """One undo step. It changes no name: where it goes against the names, it opens a dispute."""
    with decide(catalogue, "opinion", "Judged a pair of photos in a blind review") as decision:
        one, other = (reading.sighting(catalogue, each) for each in (pair.first, pair.second))
        if one.name is None or other.name is None:
            raise PiebaldError("One of those two photos has lost its name meanwhile.")
        mine = (each for each in links.blind_answers(catalogue) if each.who == catalogue.person)
        if any({each.first, each.second} == {one.id, other.id} for each in mine):
            raise PiebaldError("You have judged those two photos already.")
        is_linked = one.individual_id == other.individual_id
        links.record_blind(decision, links.BlindAnswer(one.id, other.id, same, is_linked, catalogue.person))
        if same is not None and same != is_linked:
            verdict = "to show one animal" if same else "to show two animals"
            decision.insert(
                "opinion",
                sighting_id=one.id,
                who=catalogue.person,
                at=now(),
                about_name=one.name,
                agrees=0,
                note=f"In a blind review, this photo and one of {other.name} were judged {verdict}.",
                other_name=other.name if same else "",
            )


def agreement(catalogue: Catalogue, who: str | None = None) -> Agreement:
    """Of one reviewer, or of all."""
    return Agreement.of([each for each in links.blind_answers(catalogue) if who in (None, each.who)])


def _links(linkage: Linkage, named: list[int]) -> Iterator[tuple[int, int]]:
    """One for each encounter of an animal but her first: with the most alike photo of an earlier one, on one flank."""
    turn: dict[int, int] = {}
    for place in named:
        turn.setdefault(linkage.encounters[place], len(turn))
    graph = linkage.graph.within(linkage.groups)
    best: dict[int, tuple[int, int]] = {}
    for pair in zip(graph.first.tolist(), graph.second.tolist(), strict=True):
        if linkage.is_named[pair[0]] and len(ends := set(linkage.encounters[list(pair)].tolist())) == 2:
            best.setdefault(max(ends, key=turn.__getitem__), pair)
    earlier: dict[int, list[int]] = defaultdict(list)
    met = set()
    for place in named:
        encounter, hers = linkage.encounters[place], earlier[linkage.individuals[place]]
        if encounter not in met:
            met.add(encounter)
            fitting = ((each, place) for each in reversed(hers) if linkage.flanks[each] * linkage.flanks[place] >= 0)
            if found := best.get(encounter) or next(fitting, None):
                yield found
            hers.append(place)


def _look_alikes(linkage: Linkage, named: list[int]) -> Iterator[tuple[int, int]]:
    """One pair of photos for each two names, the most alike first; then any of one flank and species."""
    graph, facts, seen = linkage.graph, linkage.facts, set()
    alike = sorted(named, key=lambda each: (facts[each].species.casefold(), facts[each].side))
    for pairs in (zip(graph.first.tolist(), graph.second.tolist(), strict=True), pairwise(alike)):
        for first, second in pairs:
            one, other = facts[first], facts[second]
            animals = frozenset((one.individual_id, other.individual_id))
            is_fair = one.photo_id != other.photo_id and linkage.flanks[first] * linkage.flanks[second] >= 0
            if len(animals - {0}) == 2 and animals not in seen and is_fair:
                seen.add(animals)
                yield first, second
