"""From unnamed photos to the true count: join only what is sure, and ask a person about the rest."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from piebald.catalogue import findings, links, passes, reading, seeds
from piebald.catalogue import groups as stored
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.records import PENDING, Individual, Sighting
from piebald.catalogue.storage.memoize import memoize
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.errors import PiebaldError
from piebald.matching.linking.doubts import Count as Count
from piebald.matching.linking.graph import connected, joined
from piebald.progress import Progress
from piebald.reports.link_words import photo_in_words
from piebald.study import plausible
from piebald.study.linkage import Linkage, linkage_of
from piebald.study.plausible import Question as Question
from piebald.workflows import auditing, comparing, grouping, measuring, review

MATTERS_FROM = 0.1
"""Once no question has this chance of changing anything, a person may as well stop."""
_MOST_COUNTED = 999
"""Of the questions that are worth asking."""


def link(
    catalogue: Catalogue,
    *,
    thorough: bool = False,
    device: str | None = None,
    progress: Progress | None = None,
    on_change: Callable[[], object] = lambda: None,
) -> None:
    """Measures the sightings that wait and joins the sure ones into groups, as one undo step. No group loses a photo.

    Unless they are many, it then measures the seeds too, so that named animals are asked about. Past 1,000 photos each
    gets less work, unless `thorough`. `on_change` is called whenever there is more to read.
    """
    progress = progress or Progress()
    linkage = linkage_of(catalogue)
    rows = linkage.measured.rows
    waiting = measuring.few_of_each_encounter(
        (measuring.as_photo(f) for f in linkage.facts if not f.individual_id), rows
    )
    named = [measuring.as_photo(f) for f in linkage.facts if f.individual_id and (f.is_seed or f.id in rows)]
    if todo := measuring.unmeasured(waiting, rows, len(waiting) + len(named)):
        engine, wanted = engine_for(catalogue, device, progress), set(todo)
        photos = waiting + measuring.seeds_to_face(engine, named, [p for p in waiting if p.id in wanted], progress)
        keep = partial(measuring.keep, catalogue, {each.id: each for each in photos})
        measuring.measure(
            engine, photos, todo, progress, keep, quick=len(photos) > measuring.MANY_PHOTOS and not thorough
        )
    _group_the_waiting(catalogue)
    on_change()
    if 0 < len(named) <= measuring.MANY_PHOTOS:
        auditing.audit(catalogue, device=device, progress=progress, on_change=on_change)


def groups(catalogue: Catalogue) -> dict[int, int]:
    """Each confirmed or waiting sighting's group, from 1, largest first. A name is a group, with the waiting photos
    that surely show her.
    """
    linkage = linkage_of(catalogue)
    if not len(linkage.ids):
        return {}
    known = linkage.surely_named
    numbers = grouping.largest_first([known.get(each, each) for each in linkage.groups.tolist()])
    return dict(zip(linkage.ids.tolist(), numbers, strict=True))


def chance(catalogue: Catalogue, first: int, second: int) -> float:
    """That two sightings show one animal: 1 or 0 where a person's answers or a shared photo settle it, else by their
    pictures. Two that `link` has not measured are compared now.
    """
    linkage = linkage_of(catalogue)
    ours, theirs = linkage.place(first), linkage.place(second)
    if ours is not None and theirs is not None:
        if (settled := linkage.settled(ours, theirs)) is not None:
            return float(settled)
        if first in linkage.measured.rows and second in linkage.measured.rows:
            return linkage.chance(ours, theirs)
    one, other = (reading.sighting(catalogue, each) for each in (first, second))
    return comparing.odds_of(catalogue, one, other, Progress()).confidence


def next_question(catalogue: Catalogue) -> Question | None:
    """The one that is expected to change the result most; None when no question is worth asking."""
    return next(plausible.questions(linkage_of(catalogue)), None)


def count(catalogue: Catalogue) -> Count:
    """How many animals the photos show, named or not, with a 95% range."""
    return outlook(catalogue).count


@dataclass(frozen=True)
class Outlook:
    count: Count
    questions: int
    """How many matter. One answer may settle several, and lesser ones are asked for as long as a person likes."""
    ungrouped: int
    """Waiting photos that `link` has not seen."""
    unchecked: int
    """Seeds that neither it nor the audit has."""
    sure: int = 0
    """By how many groups `join_the_sure` would make them fewer."""


def outlook(catalogue: Catalogue) -> Outlook:
    """Needs no model, and is kept until the catalogue changes."""
    linkage = linkage_of(catalogue)

    def work_out() -> Outlook:
        worth = sum(each.doubt >= MATTERS_FROM for each in islice(plausible.questions(linkage), _MOST_COUNTED))
        seen = np.isin(linkage.encounters, linkage.encounters[np.isin(linkage.ids, list(linkage.measured.rows))])
        unchecked = sum(each[0] not in linkage.measured.rows for each in seeds.active(catalogue))
        sure = sum(today - 1 for _, today in _joining(linkage))
        return Outlook(plausible.count_of(linkage), worth, int(np.sum(~seen & ~linkage.is_named)), unchecked, sure)

    return memoize(catalogue, (Outlook, linkage.moment), (), work_out)


def answer(catalogue: Catalogue, question: Question, same: bool | None, *, keep: int | None = None) -> None:
    """One undo step, which also does what follows. None means "cannot tell".

    "Same" joins two groups, gives a group the other's name, or merges two named animals: into the individual `keep`,
    or else the one with more photos. "Different" parts a group; photos that leave a name wait as a group of their own.
    """
    if question.first == question.second:
        raise PiebaldError("A question is about two different sightings.")
    same = None if same is None else bool(same)
    with catalogue.write_lock:
        one, other = (reading.sighting(catalogue, each) for each in (question.first, question.second))
        before = linkage_of(catalogue)
        first, second = before.place(one.id), before.place(other.id)
        if first is None or second is None:
            raise PiebaldError("One of those two photos has been set aside meanwhile.")
        if same and before.are_in_view_together(first, second):
            raise PiebaldError("Those two were in view at the same time, so they cannot be one animal.")
        if same and len({each.species.casefold() for each in (one, other)} - {""}) > 1:
            raise PiebaldError("Those two are recorded as different species; correct that first.")
        said = {True: "same", False: "different", None: "cannot tell"}[same]  # First, as a long summary is cut short.
        summary = f"Answered “{said}” about {photo_in_words(one)} and {photo_in_words(other)}"
        with decide(catalogue, "link", summary, confidence=before.chance(first, second)) as decision:
            links.record(decision, one.id, other.id, same)
            after = linkage_of(catalogue)
            if not (one.name or other.name):
                touched = np.isin(before.groups, before.groups[[first, second]])
                _store(decision, after, np.flatnonzero(touched), after.groups)
            elif same is not None and not after.is_looped(first):  # Names wait until the answers agree.
                if same:
                    _name_alike(decision, after, one, other, keep)
                else:
                    _name_apart(decision, after, one, other)
        if same is not None and (one.name or other.name) and (same or one.individual_id == other.individual_id):
            renamed = reading.sightings(catalogue, [one.id, other.id])
            auditing.look_again(catalogue, {each.individual_id for each in renamed})


def join_the_sure(catalogue: Catalogue) -> None:
    """The groups that the answers have made sure since `link`. One undo step."""
    if joining := _joining(linkage_of(catalogue)):
        grouping.store(catalogue, [ids for ids, _ in joining])


def _sure_groups(linkage: Linkage) -> list[list[int]]:
    """The places of the photos without a name, largest group first."""
    clusters: dict[int, list[int]] = {}
    if len(places := np.flatnonzero(~linkage.is_named)):
        is_fixed = linkage.is_named | np.array([each.is_sorted for each in linkage.facts], bool)
        found = joined(linkage.graph, linkage.groups, linkage.limits, is_fixed)
        for place in places.tolist():
            clusters.setdefault(found[place], []).append(place)
    return sorted(clusters.values(), key=len, reverse=True)


def _joining(linkage: Linkage) -> list[tuple[list[int], int]]:
    """Each sure group that is several today: its sightings, and how many it is. Not if a person has parted it."""
    found = []
    for places in _sure_groups(linkage):
        members, today = [linkage.facts[each] for each in places], len(set(linkage.groups[places].tolist()))
        if today > 1 and len({each.label for each in members if each.is_sorted}) < 2:
            found.append(([each.id for each in members], today))
    return found


def _group_the_waiting(catalogue: Catalogue) -> None:
    linkage = linkage_of(catalogue)
    if found := _sure_groups(linkage):
        grouping.store(catalogue, [linkage.ids[each].tolist() for each in found])


def _store(decision: Decision, linkage: Linkage, places: np.ndarray, found: np.ndarray) -> None:
    """The groups `found` at these places. Each keeps the number that most of its photos had; the largest first."""
    clusters: dict[int, list[links.Facts]] = {}
    for place in places.tolist():
        clusters.setdefault(found[place], []).append(linkage.facts[place])
    taken, fresh = set(), stored.new_labels(decision.catalogue)
    whole: dict[int, list[int]] = {}
    for members in sorted(clusters.values(), key=len, reverse=True):
        former = Counter(each.label for each in members if each.label and each.label not in taken)
        taken.add(label := former.most_common(1)[0][0] if former else next(fresh))
        moving = [each for each in members if each.label != label]
        stored.choose(decision, [each.id for each in moving if each.is_sorted], label)
        for each in moving:
            stored.propose(decision, each.id, label)
        for encounter in dict.fromkeys(each.encounter_id for each in members):
            ids = [each.id for each in members if each.encounter_id == encounter]
            if whole.setdefault(encounter, ids) is not ids:
                editing.own_encounter(decision, ids)


def _name_alike(decision: Decision, linkage: Linkage, one: Sighting, other: Sighting, keep: int | None) -> None:
    catalogue = decision.catalogue
    named, waiting = sorted((one, other), key=lambda each: each.name is None)
    assert named.individual_id
    if waiting.individual_id is None:
        ends = np.searchsorted(linkage.ids, [[named.id, waiting.id]])
        groups = linkage.parted(connected(linkage.groups, ends), _across_names(linkage))
        members = linkage.ids[(groups == groups[ends[0, 1]]) & ~linkage.is_named].tolist()
        review.name_sightings(decision, reading.sightings(catalogue, members), named.individual_id)
    elif waiting.individual_id != named.individual_id:
        animals = [reading.individual(catalogue, each) for each in (named.individual_id, waiting.individual_id)]
        if keep not in (None, *(each.id for each in animals)):
            raise PiebaldError(f"The name that stays must be {animals[0].name} or {animals[1].name}.")
        kept, gone = sorted(animals, key=partial(_yields, keep))
        findings.ask_again(decision, (gone.id, kept.id))
        passes.check_apart(catalogue, decision.ids("sighting", individual_id=gone.id), kept.id)
        editing.merge_rows(decision, "individual", gone.id, kept.id)


def _yields(keep: int | None, animal: Individual) -> tuple[bool, int, int]:
    return animal.id != keep, -animal.sightings, animal.id


def _across_names(linkage: Linkage) -> np.ndarray:
    """Pairs that show two animals, of which one is named and the other waits."""
    apart = np.concatenate([linkage.in_view_together, linkage.different])
    return apart[linkage.is_named[apart].sum(axis=1) == 1]


def _name_apart(decision: Decision, linkage: Linkage, one: Sighting, other: Sighting) -> None:
    named, waiting = sorted((one, other), key=lambda each: each.name is None)
    if waiting.name is None:  # So that Identify does not suggest her either.
        key = {"sighting_id": waiting.id, "individual_id": named.individual_id}
        editing.set_keyed(decision, "rejection", key, {})
    elif one.individual_id == other.individual_id:
        ends = np.searchsorted(linkage.ids, [[one.id, other.id]])
        parts = linkage.parted(linkage.groups, ends)
        leaving = min((linkage.ids[parts == part].tolist() for part in parts[ends[0]]), key=len)
        editing.part_from_encounters(decision, leaving, None)
        label = next(stored.new_labels(decision.catalogue))
        for each in leaving:
            decision.update("sighting", each, **editing.unnamed(decision, PENDING))
            stored.release(decision, each)
            stored.propose(decision, each, label)
