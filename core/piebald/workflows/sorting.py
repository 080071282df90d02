"""Tidying and naming the stored groups. Each edit is one undo step."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count as counting

import numpy as np
from scipy.special import expit

from piebald.catalogue import groups, links, names, reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.groups import Member, number_of
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.records import EMPTY, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.matching.linking.doubts import WORTH_ASKING
from piebald.matching.linking.graph import UNLISTED, connected, halves, joins
from piebald.parallel import batches
from piebald.progress import Progress
from piebald.study.linkage import Linkage, linkage_around, linkage_of
from piebald.wording import count
from piebald.workflows import review

_JOINS_OFFERED = 3
_ASKED_FOR_A_NAME = 30
"""Of a group's photos."""


@dataclass(frozen=True)
class Match:
    one: int
    other: int
    """The two sightings that show it best."""
    chance: float
    """That the photos on both sides of it show one animal."""


@dataclass(frozen=True)
class Group:
    label: str
    members: list[Member]
    weakest: Match | None
    """The best match across the place where the group would part most easily; None if it is one encounter."""
    loose: list[int]
    """The smaller side of that place."""
    joins: dict[str, Match]
    """The likeliest groups to join, best first."""
    is_measured: bool
    known_as: str
    """An animal of the catalogue that it probably shows."""


def title(label: str) -> str:
    return f"Group {number_of(label)}"


def group(catalogue: Catalogue, label: str, threshold: float) -> Group:
    members = groups.members(catalogue, [label])
    ids = [each.id for each in members]
    linkage = linkage_around(catalogue, ids)
    own = np.flatnonzero(np.isin(linkage.ids, ids))
    name = _known_as(suggestions.read(catalogue, ids[:_ASKED_FOR_A_NAME]).values(), threshold)
    if not any(each in linkage.measured.rows for each in linkage.ids[own].tolist()):
        return Group(label, members, None, [], {}, False, name)
    name = name or _surely_named(catalogue, linkage).get(label, "")
    return Group(label, members, *_weakest(linkage, own), _joins(linkage, own), True, name)


def move(
    catalogue: Catalogue, sighting_ids: Collection[int], target: str | None = None, *, whole_bursts: bool = True
) -> str:
    """Into the group `target`, or a new one. Returns its label. Both groups then count as sorted by a person.

    Without `whole_bursts`, a photo leaves the encounter whose other photos stay behind.
    """
    with catalogue.write_lock:
        sources = set(groups.labels_of(catalogue, sighting_ids).values()) - {target}
        there, wanted = groups.members(catalogue, sources), set(sighting_ids)
        encounters = {each.encounter_id for each in there if each.id in wanted}
        moving = [each for each in there if each.id in wanted or (whole_bursts and each.encounter_id in encounters)]
        present = groups.members(catalogue, [target]) if target else []
        if target and not present:
            raise PiebaldError(f"{title(target)} is no longer there.")
        if target and not moving:
            return target
        _check_move(moving, there, present, wanted)
        label = target or next(groups.new_labels(catalogue))
        photos, origin = count(len(moving), "photo"), ", ".join(map(title, sorted(sources)))
        if not target:
            summary = f"Split {photos} off {origin} as {title(label)}"
        elif len(moving) == len(there):
            summary = f"Joined {origin} to {title(label)}"
        else:
            summary = f"Moved {photos} from {origin} to {title(label)}"
        linkage = linkage_around(catalogue, [each.id for each in there])
        with decide(catalogue, "sort", summary) as decision:
            ids = {each.id for each in moving}
            for parted in encounters & {each.encounter_id for each in there if each.id not in ids}:
                editing.own_encounter(decision, [each.id for each in moving if each.encounter_id == parted])
            links.overrule(decision, ids, {each.id for each in there} - ids, [each.id for each in present])
            _note_parting(decision, linkage, ids, {each.id for each in there} - ids)
            groups.choose(decision, sorted(ids), label)
            groups.keep(decision, [*sources, label])
        return label


def join(catalogue: Catalogue, label: str, target: str) -> str:
    return move(catalogue, [each.id for each in groups.members(catalogue, [label])], target)


def keep(catalogue: Catalogue, label: str) -> None:
    """The group is right as it is, so no question is asked about the links inside it."""
    with decide(catalogue, "sort", f"Checked {title(label)}") as decision:
        groups.keep(decision, [label])


@dataclass(frozen=True)
class Nameable:
    """What "name all" would name."""

    encounters: dict[str, int]
    """How many each group has, in the order of their numbers."""
    left_out: int
    """Groups that seem to show a known animal, or none at all. A new name would be wrong for them."""


def nameable(catalogue: Catalogue, threshold: float) -> Nameable:
    by_label = defaultdict(list)
    for each in groups.members(catalogue):
        by_label[each.label].append(each)
    asked = {label: [each.id for each in own[:_ASKED_FOR_A_NAME]] for label, own in sorted(by_label.items())}
    suggested = suggestions.read(catalogue, [each for ids in asked.values() for each in ids])
    encounters, known = {}, _surely_named(catalogue, linkage_of(catalogue))
    for label, ids in asked.items():
        said = [suggested[each] for each in ids if each in suggested]
        is_known = label in known or _known_as(said, threshold)
        if not is_known and sum(each.verdict == EMPTY for each in said) < len(ids):
            encounters[label] = len({each.encounter_id for each in by_label[label]})
    return Nameable(encounters, len(asked) - len(encounters))


def name_all(catalogue: Catalogue, labels: Sequence[str], first_name: str, progress: Progress | None = None) -> int:
    """Each group becomes a new animal, as one undo step. Names count on from `first_name`, past those that are taken.

    Returns how many were named.
    """
    progress, counted, named = progress or Progress(), _counted_from(clean_name(first_name)), 0
    taken, linkage = names.Directory(catalogue), linkage_of(catalogue)
    decision = Decision(catalogue, "name", f"Named {count(len(labels), 'group')} as new animals")
    with decision.running():
        for batch in batches(progress.track("Naming groups", labels, len(labels)), 4):
            with decision.batch():
                for label in batch:
                    for ids in _as_answered(catalogue, linkage, label):
                        name = next(n for n in counted if n not in taken and not reading.individual_named(catalogue, n))
                        individual_id = editing.individual_for(decision, name)
                        review.name_sightings(decision, reading.sightings(catalogue, ids), individual_id)
                        named += 1
    return named


def _as_answered(catalogue: Catalogue, linkage: Linkage, label: str) -> list[list[int]]:
    """The group's waiting photos as answers leave them: those of a merged catalogue may part it, or add to it."""
    own = np.isin(linkage.ids, [each.id for each in groups.members(catalogue, [label])])
    parts = (linkage.ids[linkage.groups == each].tolist() for each in np.unique(linkage.groups[own]))
    return [[each.id for each in reading.sightings(catalogue, part) if each.name is None] for part in parts]


def _note_parting(decision: Decision, linkage: Linkage, moved: Collection[int], left: Collection[int]) -> None:
    """Parting photos by hand answers the question about them, by the pair that would have been asked."""
    sides = np.isin(linkage.ids, list(moved)).astype(int) - np.isin(linkage.ids, list(left))
    across = linkage.graph.only(sides[linkage.graph.first] * sides[linkage.graph.second] < 0)
    if len(across.odds):
        links.record(decision, int(linkage.ids[across.first[0]]), int(linkage.ids[across.second[0]]), False)


def _counted_from(name: str) -> Iterator[str]:
    numbered = re.fullmatch(r"(.*?)([0-9]+)", name)
    stem, digits = numbered.groups() if numbered else (f"{name} ", "1")
    return (f"{stem}{number:0{len(digits)}}" for number in counting(int(digits)))


def _check_move(moving: list[Member], there: list[Member], present: list[Member], wanted: set[int]) -> None:
    if not moving:
        raise PiebaldError("Those photos no longer wait in a group.")
    if not present and len(moving) == len(there) and len({each.label for each in there}) == 1:
        if any(each.id not in wanted for each in moving):
            raise PiebaldError("With their bursts, those are the whole group. To part a burst, untick “Whole bursts”.")
        raise PiebaldError("Those are the whole group; select only the photos that do not belong.")
    if len({each.photo_id for each in moving + present}) < len(moving) + len(present):
        raise PiebaldError("Two animals in one photo cannot be the same individual.")


def _known_as(said: Collection[Suggestion], threshold: float) -> str:
    votes = Counter(best.name for each in said if (best := each.known(threshold)))
    return next((name for name, photos in votes.most_common(1) if 3 * photos >= len(said)), "")


def _weakest(linkage: Linkage, own: np.ndarray) -> tuple[Match | None, list[int]]:
    """Of the group whose photos are at the places `own`, whoever vouches for it."""
    graph = linkage.graph.only(np.isin(linkage.graph.first, own) & np.isin(linkage.graph.second, own))
    units = connected(np.arange(len(linkage.ids)), linkage.bursts(linkage.different))
    parts = halves(graph, np.where(np.isin(np.arange(len(units)), own), units.max() + 1, units), units)
    sides = sorted((own[parts[own] == each] for each in np.unique(parts[own])), key=len)
    if len(sides) < 2 or not all(graph.is_measured[each].any() for each in sides):
        return None, []
    cut, loose = joins(graph, parts), linkage.ids[sides[0]].tolist()
    if not len(cut.odds):  # Neither was ever among the other's neighbours.
        return Match(loose[0], int(linkage.ids[sides[1][0]]), float(expit(UNLISTED))), loose
    one, other = sorted(linkage.ids[[cut.first[0], cut.second[0]]].tolist(), key=lambda each: each not in loose)
    return Match(one, other, float(expit(cut.odds[0]))), loose


def _joins(linkage: Linkage, own: np.ndarray) -> dict[str, Match]:
    found = linkage.doubts.joins
    found = found.only((np.isin(found.first, own) != np.isin(found.second, own)) & (expit(found.odds) >= WORTH_ASKING))
    offered: dict[str, Match] = {}
    for place in np.argsort(-found.odds, kind="stable"):
        ours, theirs = (
            linkage.facts[each]
            for each in sorted((found.first[place], found.second[place]), key=lambda each: each not in own)
        )
        if theirs.label and not theirs.individual_id and len(offered) < _JOINS_OFFERED:
            offered.setdefault(theirs.label, Match(ours.id, theirs.id, float(expit(found.odds[place]))))
    return offered


def _surely_named(catalogue: Catalogue, linkage: Linkage) -> dict[str | None, str]:
    """The names that groups surely have, by their labels."""
    if not len(linkage.ids) or not (known := linkage.surely_named):
        return {}
    photo_of, called = np.unique(linkage.groups, return_index=True)[1], reading.names_by_id(catalogue)
    return {
        linkage.facts[photo_of[own]].label: called[linkage.individuals[photo_of[hers]]] for own, hers in known.items()
    }
