"""Tidying and naming the stored groups. Each edit is one undo step."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count as counting

from piebald.catalogue import groups, reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.groups import Member, number_of
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.records import EMPTY, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError
from piebald.parallel import batches
from piebald.progress import Progress
from piebald.wording import count
from piebald.workflows import review

_STRONG_LEAD, _FAIR_LEAD, _ANY_LEAD = 8.0, 4.0, 1.5
_JOINS_OFFERED = 3
_ASKED_FOR_A_NAME = 30
"""Of a group's photos."""


@dataclass(frozen=True)
class Link:
    one: int
    other: int
    """Two sightings."""
    lead: float
    """How much more alike they are than photos of two animals usually are."""

    @property
    def strength(self) -> str:
        return "strong" if self.lead >= _STRONG_LEAD else "fair" if self.lead >= _FAIR_LEAD else "weak"


@dataclass(frozen=True)
class Group:
    label: str
    members: list[Member]
    weakest: Link | None
    """The best match across the place where the group would part most easily; None if it is one encounter."""
    loose: list[int]
    """The smaller side of that place."""
    joins: dict[str, Link]
    """The likeliest groups to join, best first."""
    is_measured: bool
    known_as: str
    """An animal of the catalogue that it probably shows."""


def title(label: str) -> str:
    return f"Group {number_of(label)}"


def group(catalogue: Catalogue, label: str, threshold: float) -> Group:
    members = groups.members(catalogue, [label])
    ids = [each.id for each in members]
    leads, own = groups.likenesses(catalogue, ids), set(ids)
    links = [Link(one, other, lead) for one, row in leads.items() for other, lead in row.items()]
    weakest, loose = _weakest(members, [each for each in links if each.other in own]) if leads else (None, [])
    joins = _joins(catalogue, [each for each in links if each.other not in own], len(leads))
    name = _known_as(suggestions.read(catalogue, ids[:_ASKED_FOR_A_NAME]).values(), threshold)
    return Group(label, members, weakest, loose, joins, bool(leads), name)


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
        with decide(catalogue, "sort", summary) as decision:
            ids = {each.id for each in moving}
            for parted in encounters & {each.encounter_id for each in there if each.id not in ids}:
                editing.own_encounter(decision, [each.id for each in moving if each.encounter_id == parted])
            groups.choose(decision, sorted(ids), label)
            groups.keep(decision, [*sources, label])
        return label


def join(catalogue: Catalogue, label: str, target: str) -> str:
    return move(catalogue, [each.id for each in groups.members(catalogue, [label])], target)


def keep(catalogue: Catalogue, label: str) -> None:
    """The group is right as it is, so grouping again takes nothing out of it."""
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
    encounters = {}
    for label, ids in asked.items():
        said = [suggested[each] for each in ids if each in suggested]
        if not _known_as(said, threshold) and sum(each.verdict == EMPTY for each in said) < len(ids):
            encounters[label] = len({each.encounter_id for each in by_label[label]})
    return Nameable(encounters, len(asked) - len(encounters))


def name_all(catalogue: Catalogue, labels: Sequence[str], first_name: str, progress: Progress | None = None) -> int:
    """Each group becomes a new animal, as one undo step. Names count on from `first_name`, past those that are taken.

    Returns how many were named.
    """
    progress, names, named = progress or Progress(), _counted_from(clean_name(first_name)), 0
    decision = Decision(catalogue, "name", f"Named {count(len(labels), 'group')} as new animals")
    with decision.running():
        for batch in batches(progress.track("Naming groups", labels, len(labels)), 4):
            with decision.batch():
                for label in batch:
                    if ids := [each.id for each in groups.members(catalogue, [label])]:
                        name = next(each for each in names if reading.individual_named(catalogue, each) is None)
                        individual_id = editing.individual_for(decision, name)
                        review.name_sightings(decision, reading.sightings(catalogue, ids), individual_id)
                        named += 1
    return named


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
    names = Counter(best.name for each in said if (best := each.known(threshold)))
    return next((name for name, photos in names.most_common(1) if 3 * photos >= len(said)), "")


def _weakest(members: Sequence[Member], links: Sequence[Link]) -> tuple[Link | None, list[int]]:
    """The last edge of a maximum spanning tree over the encounters, by Kruskal's method."""
    bursts = defaultdict(list)
    for each in members:
        bursts[each.encounter_id].append(each.id)
    part_of: dict[int, list[int]] = {each: part for part in bursts.values() for each in part}
    parts = len(bursts)
    for link in sorted(links, key=lambda each: -each.lead):
        smaller, larger = sorted((part_of[link.one], part_of[link.other]), key=len)
        if smaller is not larger:
            if parts == 2:
                return link if link.one in smaller else Link(link.other, link.one, link.lead), smaller
            larger += smaller
            part_of |= dict.fromkeys(smaller, larger)
            parts -= 1
    if parts < 2:
        return None, []
    smaller, *_, larger = sorted({id(part): part for part in part_of.values()}.values(), key=len)
    return Link(smaller[0], larger[0], 0.0), smaller  # Neither was ever on the other's shortlist.


def _joins(catalogue: Catalogue, links: Sequence[Link], measured: int) -> dict[str, Link]:
    """Halfway between the best match with a group, and the mean of each photo's best."""
    links = [each for each in links if each.lead > 0]
    label_of = groups.labels_of(catalogue, {each.other for each in links})
    best: dict[str, dict[int, Link]] = defaultdict(dict)
    for link in sorted(links, key=lambda each: -each.lead):
        if link.other in label_of:
            best[label_of[link.other]].setdefault(link.one, link)

    def pooled(own: Mapping[int, Link]) -> Link:
        top = next(iter(own.values()))
        return Link(top.one, top.other, (top.lead + sum(each.lead for each in own.values()) / measured) / 2)

    ranked = sorted(((label, pooled(own)) for label, own in best.items()), key=lambda pair: -pair[1].lead)
    return {label: link for label, link in ranked[:_JOINS_OFFERED] if link.lead >= _ANY_LEAD}
