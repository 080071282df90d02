"""A catalogue's sightings as one graph: what was measured, what people said, and today's groups. Loads no model."""

import threading
from collections.abc import Collection, Hashable, Iterable, Iterator
from datetime import datetime, time
from functools import cached_property, partial
from itertools import combinations

import numpy as np
from scipy.special import expit, logit

from piebald.catalogue import findings, links, passes, reading
from piebald.catalogue import groups as stored_groups
from piebald.catalogue.links import Link
from piebald.catalogue.places.positions import EARTH_RADIUS, ONE_SITE_METRES
from piebald.catalogue.places.sites import SITES_COME_FROM, sites_of
from piebald.catalogue.storage.memoize import memoize
from piebald.catalogue.storage.store import Catalogue
from piebald.matching.linking import pairs as pair_model
from piebald.matching.linking.doubts import Doubt, Doubts
from piebald.matching.linking.graph import SURE, UNLISTED, Graph, chained, connected, parted
from piebald.matching.linking.limits import Limits, Whereabouts, pair_codes
from piebald.matching.linking.pairs import Pairs
from piebald.matching.linking.rows import Row
from piebald.study import impossible

_QUICK_TO_READ = 2000
"""Sightings."""
_FLANKS = {"left": -1, "right": 1}
_CLOCK_SLACK, _DAY = 120, 86_400
"""Seconds."""


class Measured:
    """All stored rows, and their pairs."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs(self.rows)


class Linkage:
    """Of one moment. Its arrays are by place, which is a sighting's rank among `ids`."""

    def __init__(self, catalogue: Catalogue, measured: Measured, moment: Hashable, only: links.Only = None) -> None:
        self.facts, self.measured, self.moment = links.facts(catalogue, only), measured, moment
        numbers = np.array([(f.id, f.photo_id, f.encounter_id, f.individual_id) for f in self.facts], int)
        self.ids, self._photos, self.encounters, self.individuals = numbers.reshape(-1, 4).T
        self.is_named = self.individuals > 0
        present = set(self.ids.tolist())
        self.answers = [each for each in links.answers(catalogue) if each.first in present and each.second in present]
        self.same, self.different, self._skipped = (
            self.places([each[:2] for each in self.answers if each.same is said]) for said in (True, False, None)
        )
        beside = _passes_side_by_side(catalogue) if only is None else passes.in_view_together(catalogue, only)
        self.in_view_together = np.concatenate([self._in_one_photo(), self.places(beside)])
        self._ruled_out = self.places(links.known_apart(catalogue))
        self._findings = findings.standing(catalogue) if only is None else []
        self._checked = findings.Answers(catalogue)
        self._whereabouts = _whereabouts(catalogue, self.ids, only)

    def place(self, sighting_id: int) -> int | None:
        place = int(np.searchsorted(self.ids, sighting_id))
        return place if place < len(self.ids) and self.ids[place] == sighting_id else None

    def places(self, pairs: Iterable[tuple[int, int]]) -> np.ndarray:
        """(M, 2), of the pairs of sightings that are both here."""
        ends = np.array(list(pairs), int).reshape(-1, 2)
        return np.searchsorted(self.ids, ends[np.isin(ends, self.ids).all(axis=1)])

    @cached_property
    def graph(self) -> Graph:
        graph = Graph.taught(self.measured.pairs, self.ids, self.same, self.different, pair_model.shipped())
        return graph.only(self.flanks[graph.first] * self.flanks[graph.second] >= 0)

    @cached_property
    def flanks(self) -> np.ndarray:
        return np.array([_FLANKS.get(each.side, 0) for each in self.facts], int)

    @cached_property
    def limits(self) -> Limits:
        species = numbered([each.species.casefold() or None for each in self.facts]) + 1
        apart = np.concatenate([self.in_view_together, self.different, self._ruled_out])
        return Limits(apart, species, self._whereabouts)

    @cached_property
    def groups(self) -> np.ndarray:
        """The names, and the stored groups as people's answers leave them: a merge may have brought new ones."""
        stored = numbered([each.individual_id or each.label or -each.encounter_id for each in self.facts])
        same, apart = (
            each[~self.is_named[each].any(axis=1)]
            for each in (self.same, np.concatenate([self.in_view_together, self.different]))
        )
        groups = connected(stored, np.concatenate([same, self.bursts(apart)]))
        return self.parted(groups, apart) if (groups[apart[:, 0]] == groups[apart[:, 1]]).any() else groups

    def parted(self, groups: np.ndarray, apart: np.ndarray) -> np.ndarray:
        return parted(self.graph, groups, np.concatenate([self.same, self.bursts(apart)]), apart)

    def bursts(self, apart: np.ndarray) -> np.ndarray:
        """Links that hold each encounter together, but for any that holds two photos which are `apart`."""
        ends = self.encounters[apart]
        whole = ~np.isin(self.encounters, ends[ends[:, 0] == ends[:, 1], 0])
        return chained(np.where(whole, self.encounters * 2 + self.is_named, -1))

    @cached_property
    def units(self) -> np.ndarray:
        """The parts of the groups that rest on a person, a burst or a track, and not on the machine."""
        groups, facts = self.groups, self.facts
        blocks = numbered([(f.individual_id, f.label, f.confidence) if f.label else None for f in facts])
        by_hand = [chained(np.where([each.is_sorted for each in facts], blocks, -1))]
        by_hand += [self.same, self.bursts(self.different)]
        sure = np.concatenate(by_hand)
        sure = sure[groups[sure[:, 0]] == groups[sure[:, 1]]]
        # Whatever one name holds beyond the groups that it was given to, a person put there.
        pieces = connected(np.arange(len(facts)), np.concatenate([sure, chained(blocks)]))
        heads = np.isin(np.arange(len(facts)), np.unique(pieces * self.is_named - ~self.is_named, return_index=True)[1])
        vouched = [f.individual_id for f in facts if f.individual_id and self._is_vouched_for(f)]
        heads |= np.isin(self.individuals, vouched)
        by_name = chained(np.where(heads & self.is_named, self.individuals, -1))
        return connected(np.arange(len(facts)), np.concatenate([sure, by_name]))

    @cached_property
    def doubts(self) -> Doubts:
        rows = self.measured.rows
        is_unseen = ~self.is_named & np.array([each.label is None and each.id not in rows for each in self.facts], bool)
        return Doubts(
            self.graph,
            self.groups,
            self.units,
            self.limits,
            self._skipped,
            self._is_trusted,
            is_unseen,
            self.flanks,
            list(self._found()),
        )

    @cached_property
    def shows_animal(self) -> np.ndarray:
        """All but the waiting photos that were found to be blank."""
        blank = [photo for photo, row in self.measured.rows.items() if not row.among]
        return self.is_named | ~np.isin(self.ids, blank)

    @cached_property
    def surely_named(self) -> dict[int, int]:
        """For each waiting group that surely shows a named animal, her group."""
        found = self.doubts.joins
        found = found.only((found.odds >= logit(SURE)) & (self.is_named[found.first] != self.is_named[found.second]))
        found = found.only(np.argsort(found.odds, kind="stable"))
        ends = np.where(self.is_named[found.first], [found.other, found.one], [found.one, found.other])
        return dict(ends.T.tolist())

    def chance(self, first: int, second: int) -> float:
        """For two places, by their pictures."""
        graph = self.graph
        edge = (graph.first == min(first, second)) & (graph.second == max(first, second))
        return float(expit(graph.odds[edge].max(initial=UNLISTED)))

    @cached_property
    def chains(self) -> np.ndarray:
        """Photos that answers alone make one animal."""
        return connected(np.arange(len(self.ids)), self.same)

    def settled(self, first: int, second: int) -> bool | None:
        """Whether two places show one animal, where that follows from answers or from their being in view at once."""
        ours, theirs = self.chains[[first, second]]
        apart = self.chains[np.concatenate([self.in_view_together, self.different])]
        if np.isin(pair_codes(ours, theirs), pair_codes(*apart.T)):
            return None if ours == theirs else False
        return True if ours == theirs else None

    def is_looped(self, place: int) -> bool:
        """Whether the answers about it contradict each other."""
        return bool((self.chains[self.different] == self.chains[place]).all(axis=1).any())

    def are_in_view_together(self, first: int, second: int) -> bool:
        """Those two, or any that their encounters and answers make the same animals."""
        held = connected(self.chains, self.bursts(self.different))
        return bool(np.isin(pair_codes(held[first], held[second]), pair_codes(*held[self.in_view_together.T])))

    def contradicts_names(self, link: Link) -> bool:
        """A later naming, here or in a merged catalogue, went against this answer."""
        ours, theirs = self.individuals[np.searchsorted(self.ids, link[:2])]
        return link.same is not None and bool(ours or theirs) and link.same != (ours == theirs)

    @cached_property
    def _is_trusted(self) -> np.ndarray:
        """Whether it has a name that did not begin as a group."""
        return np.isin(self.individuals, [f.individual_id for f in self.facts if f.individual_id and f.label is None])

    def _is_vouched_for(self, named: links.Facts) -> bool:
        return self._checked.about_photos(findings.LUMPED, named.individual_id, [named.id])

    def _in_one_photo(self) -> np.ndarray:
        _, photo, sizes = np.unique(self._photos, return_inverse=True, return_counts=True)
        together: dict[int, list[int]] = {}
        for place in np.flatnonzero(sizes[photo] > 1).tolist():
            together.setdefault(photo[place], []).append(place)
        return np.array([pair for own in together.values() for pair in combinations(own, 2)], int).reshape(-1, 2)

    def _found(self) -> Iterator[Doubt]:
        """The audit's findings. A photo that may have the wrong name is first set beside the rest of its own."""
        for each in self._findings:
            first, second = np.searchsorted(self.ids, [each.sighting_id, each.other_id]).tolist()
            if not self._is_trusted[[first, second]].all() and self.graph.is_measured[[first, second]].all():
                continue  # Names that began as groups are doubted as groups are.
            if each.fault == findings.DUPLICATE:
                if not self.limits.bar(self.groups, self.groups[[first]], self.groups[[second]])[0]:
                    yield Doubt(first, second, each.confidence)
            elif each.fault == findings.LUMPED:
                part = self.places((photo, photo) for photo in each.part)[:, 0]
                yield Doubt(
                    first, second, each.confidence, tuple(part[self.groups[part] == self.groups[first]].tolist())
                )
            elif (mate := self._likest_mate(first)) is not None:
                home = second if each.other_individual_id != each.individual_id else -1
                yield Doubt(first, mate, each.confidence, (first,), home)

    def _likest_mate(self, place: int) -> int | None:
        graph = self.graph
        edges = (graph.first == place) | (graph.second == place)
        others = np.concatenate(
            [(graph.first + graph.second)[edges] - place, np.flatnonzero(self.groups == self.groups[place])]
        )
        fits = (self.groups[others] == self.groups[place]) & (others != place)
        return next(iter(others[fits & (self.flanks[others] * self.flanks[place] >= 0)].tolist()), None)


class _Latest:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.measured: tuple[Hashable, Measured] | None = None
        self.linkage: Linkage | None = None

    def close(self) -> None:
        self.measured = self.linkage = None


def linkage_of(catalogue: Catalogue) -> Linkage:
    """Shared between threads, and kept until the catalogue changes."""
    latest = catalogue.services.setdefault(_Latest, _Latest())
    with catalogue.snapshot(), latest.lock:
        version = links.neighbours_version(catalogue)
        if latest.measured is None or latest.measured[0] != version:
            latest.measured = version, Measured(_rows(catalogue))
        moment = version, catalogue.revision, findings.version(catalogue), links.waiting_count(catalogue)
        if catalogue.is_deciding:  # What is rolled back must not be remembered.
            return Linkage(catalogue, latest.measured[1], moment)
        if latest.linkage is None or latest.linkage.moment != moment:
            latest.linkage = Linkage(catalogue, latest.measured[1], moment)
        return latest.linkage


def linkage_around(catalogue: Catalogue, sighting_ids: Collection[int]) -> Linkage:
    """Enough to judge these by. In a large catalogue that is only their neighbours, with those neighbours' groups."""
    if reading.sighting_count(catalogue) <= _QUICK_TO_READ:
        return linkage_of(catalogue)
    with catalogue.snapshot():
        near = set(sighting_ids).union(*(row.others.tolist() for row in _rows(catalogue, sighting_ids).values()))
        labels = set(stored_groups.labels_of(catalogue, near).values())
        near.update(each.id for each in stored_groups.members(catalogue, labels))
        return Linkage(catalogue, Measured(_rows(catalogue, near)), None, near)


def _rows(catalogue: Catalogue, only: links.Only = None) -> dict[int, Row]:
    return {photo: Row.from_stored(*rest) for photo, *rest in links.neighbours(catalogue, only)}


def numbered(things: Iterable[Hashable]) -> np.ndarray:
    """Equal things get one number, from 0, and None gets -1."""
    numbers: dict[Hashable, int] = {None: -1}
    return np.array([numbers.setdefault(each, len(numbers) - 1) for each in things], int)


def _passes_side_by_side(catalogue: Catalogue) -> set[tuple[int, int]]:
    def read() -> set[tuple[int, int]]:
        return passes.in_view_together(catalogue, links.one_frame_of_each_pass(catalogue))

    return memoize(catalogue, _passes_side_by_side, ("sighting", "stretch"), read)


def _whereabouts(catalogue: Catalogue, ids: np.ndarray, only: links.Only) -> Whereabouts | None:
    read = partial(_times_and_positions, catalogue, only)
    table = memoize(catalogue, _whereabouts, ("sighting", *SITES_COME_FROM), read) if only is None else read()
    table = table[np.isin(table[:, 0], ids)]
    if not len(table):
        return None
    north, east = np.radians(table[:, 1:3].T)
    xyz = EARTH_RADIUS * np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    speed = impossible.top_speed(catalogue) / 3.6
    return Whereabouts(np.searchsorted(ids, table[:, 0]), xyz, table[:, 3], table[:, 4], speed, 2 * ONE_SITE_METRES)


def _times_and_positions(catalogue: Catalogue, only: links.Only) -> np.ndarray:
    """(P, 5): sighting, latitude, longitude, seconds and their slack. Times are local unless all state their zone."""
    if not (placed := links.times_and_places(catalogue, only)):
        return np.zeros((0, 5))
    sites = sites_of(catalogue)
    rows = [(row[0], row[1], row[2], position) for row in placed if (position := sites.position_at(row[3:]))]
    is_utc = all(offset is not None for _, _, offset, _ in rows)
    table = []
    for sighting_id, taken_at, offset, position in rows:
        at = datetime.fromisoformat(taken_at)
        seconds = (at - datetime.min).total_seconds() - (60 * offset if is_utc else 0)
        table.append((sighting_id, *position, seconds, _CLOCK_SLACK + _DAY * (at.time() == time())))
    return np.array(table, float).reshape(-1, 5)
