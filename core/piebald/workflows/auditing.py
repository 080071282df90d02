"""What a reviewer should look at first."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from piebald.catalogue import findings, links, reading, seeds
from piebald.catalogue.findings import DUPLICATE, LUMPED, Finding
from piebald.catalogue.history import decide
from piebald.catalogue.records import Opinion, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.errors import Cancelled, PiebaldError
from piebald.matching.linking.pairs import Pairs
from piebald.matching.linking.rows import Row
from piebald.matching.terms import Seed
from piebald.progress import Progress
from piebald.study import impossible
from piebald.study.linkage import linkage_of
from piebald.wording import count
from piebald.workflows import measuring

MISLABEL, DISPUTE = findings.MISLABEL, "dispute"
_KEEP_EVERY_SECONDS = 20
_LOOKED_AT_AGAIN = 400
"""Seeds: enough to show how often photos of one animal miss each other."""
_QUICK_TO_RANK = 1500
"""Seeds. With more, ranking them would hold up a cancel."""


@dataclass(frozen=True)
class Doubt:
    kind: str
    """`mislabel`, `duplicate`, `lumped`, `dispute`, or one of `study.impossible`'s."""
    sighting: Sighting
    suggested: str
    """The name that it may really have; empty if there is none to offer."""
    confidence: float
    other: Sighting | None
    """The photo to compare it with."""
    opinion: Opinion | None = None
    part: tuple[int, ...] = ()
    """Of `lumped`: the seeds that seem to show a second animal."""
    reason: str = ""


def audit(
    catalogue: Catalogue,
    *,
    device: str | None = None,
    progress: Progress | None = None,
    on_change: Callable[[], object] = lambda: None,
) -> list[Doubt]:
    """Wrong names, animals under two names, names that cover two animals, and impossible matches; worst first.

    What people have said is right is left out. The findings are kept in the catalogue, also along the way, and each
    seed is measured once, so a second run goes on where the first stopped.
    """
    progress = progress or Progress()
    with catalogue.snapshot():
        checked, linkage = [Seed(*each) for each in seeds.active(catalogue)], linkage_of(catalogue)
    rows = dict(linkage.measured.rows)
    photos = {f.id: measuring.as_photo(f) for f in linkage.facts if f.id in rows} | {each.id: each for each in checked}
    unsaved: dict[int, Row] = {}
    due = time.monotonic() + _KEEP_EVERY_SECONDS

    def keep() -> list[Finding]:
        named = [Seed(*each) for each in seeds.active(catalogue) if each[0] in photos]  # People go on meanwhile.
        found = _faults(catalogue, [each for each in named if each.id in rows], rows)
        not_reached = {each.id for each in named if each.id not in rows}
        with _writer(catalogue, progress) as writer:
            if writer:
                measuring.keep(writer, photos, unsaved)
                findings.save(writer, found, len(named) - len(not_reached), len(named), not_reached)
        on_change()
        return found

    def take(fresh: dict[int, Row]) -> None:
        nonlocal due
        rows.update(fresh)
        if catalogue.read_only:
            unsaved.update(fresh)
            return
        measuring.keep(catalogue, photos, fresh)
        if (began := time.monotonic()) > due and not progress.is_cancelled:
            keep()
            due = time.monotonic() + max(_KEEP_EVERY_SECONDS, 20 * (time.monotonic() - began))

    if todo := measuring.unmeasured(checked, rows, len(photos)):
        try:
            measuring.measure(engine_for(catalogue, device, progress), list(photos.values()), todo, progress, take)
        except Cancelled:
            if len(rows) <= _QUICK_TO_RANK or unsaved:
                keep()
            raise
    found = keep()
    with catalogue.snapshot():
        return [*impossibilities(catalogue, impossible.in_catalogue(catalogue)), *_doubts(catalogue, found)]


def look_again(catalogue: Catalogue, individual_ids: Collection[int | None]) -> None:
    """Adds the findings about animals whose photos have changed, from what is measured already. Needs no model."""
    rows = linkage_of(catalogue).measured.rows
    named = [Seed(*each) for each in seeds.active(catalogue) if each[0] in rows]
    near = {other for each in named if each.individual in individual_ids for other in rows[each.id].others.tolist()}
    named.sort(key=lambda each: (each.individual not in individual_ids, each.id not in near, each.individual))
    found = _faults(catalogue, named[:_LOOKED_AT_AGAIN], {each.id: rows[each.id] for each in named[:_LOOKED_AT_AGAIN]})
    hers = (f for f in found if f.individual_id in individual_ids or f.other_individual_id in individual_ids)
    findings.add(catalogue, list(hers))


def kept_doubts(catalogue: Catalogue, most: int | None = None) -> list[Doubt]:
    """What the last audit found and nobody has dealt with, worst first. Needs no model."""
    return _doubts(catalogue, findings.standing(catalogue, most))


def impossibilities(
    catalogue: Catalogue, found: Sequence[impossible.Impossibility], most: int | None = None
) -> list[Doubt]:
    """Those that still stand. Something is surely wrong in each, though it may be a date or a place."""
    answers = findings.Answers(catalogue)
    found = [each for each in found if not answers.about_photos(each.kind, each.individual_id, [each.sighting_id])][
        :most
    ]
    ids = [i for each in found for i in (each.sighting_id, each.other_id) if i]
    now = {each.id: each for each in reading.sightings(catalogue, ids)}
    return [
        Doubt(each.kind, now[each.sighting_id], "", 1.0, now.get(each.other_id or 0), reason=each.reason)
        for each in found
        if all(i in now and now[i].individual_id == each.individual_id for i in (each.sighting_id, each.other_id) if i)
    ]


def mark_right(catalogue: Catalogue, doubt: Doubt) -> None:
    """The catalogue is right as it is, so no audit lists this again, here or where it is merged."""
    one, other = doubt.sighting, doubt.other if doubt.kind == DUPLICATE else None
    if one.individual_id is None:
        raise PiebaldError("Only a confirmed match can be marked as right.")
    said = {
        DUPLICATE: f"{one.name} and {doubt.suggested} are two animals",
        LUMPED: f"the photos of {one.name} show one animal",
    }.get(doubt.kind, f"a photo of {one.name} is right")
    with decide(catalogue, "checked", f"Checked that {said}") as decision:
        findings.answer(
            decision, doubt.kind, one.individual_id, other.individual_id if other else None, None if other else one.id
        )


def second_animal(catalogue: Catalogue, doubt: Doubt) -> tuple[list[Sighting], list[Sighting]]:
    """Of a lumped name: the photos that seem to show a second animal, with the rest of their bursts, and the others."""
    photos = reading.sightings_of(catalogue, doubt.sighting.individual_id or 0)
    leaving = {each.encounter_id for each in photos if each.id in doubt.part}
    leaving -= {each.encounter_id for each in photos if each.is_seed and each.id not in doubt.part}
    goes = {each.id for each in photos if each.id in doubt.part or each.encounter_id in leaving}
    return [each for each in photos if each.id in goes], [each for each in photos if each.id not in goes]


def _faults(catalogue: Catalogue, named: Sequence[Seed], rows: Mapping[int, Row]) -> list[Finding]:
    """What the catalogue learned from the names in question has no say, but what it learned from answers has."""
    from piebald.matching.linking.faults import faults

    pairs = Pairs(rows)
    odds = pairs.odds(linkage_of(catalogue).graph.model).tolist()
    by_pair = dict(zip(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True), odds, strict=True))
    return faults([each for each in named if len(rows[each.id].others)], by_pair)


@contextmanager
def _writer(catalogue: Catalogue, progress: Progress) -> Iterator[Catalogue | None]:
    """A reader is the writer just for this moment, so a long audit locks nobody out."""
    with ExitStack() as stack:
        writer = None if catalogue.read_only else catalogue
        if catalogue.read_only and not catalogue.untouched:
            try:
                writer = stack.enter_context(Catalogue(catalogue.folder, create=False))
            except PiebaldError as error:
                progress.notice(f"The findings were not kept in the catalogue: {error}")
        yield writer


def _doubts(catalogue: Catalogue, found: Sequence[Finding]) -> list[Doubt]:
    answers = findings.Answers(catalogue)
    now = {
        each.id: each for each in reading.sightings(catalogue, [i for f in found for i in (f.sighting_id, f.other_id)])
    }
    return [
        _doubt(each, one, other)
        for each in found
        if (one := now.get(each.sighting_id))
        and (other := now.get(each.other_id))
        and (one.individual_id, other.individual_id) == (each.individual_id, each.other_individual_id)
        and not answers.cover(each)
    ]


def _doubt(finding: Finding, one: Sighting, other: Sighting) -> Doubt:
    suggested = "" if other.individual_id == one.individual_id else other.name or ""
    if finding.fault == DUPLICATE:
        reason = f"The photos of {one.name} match those of {suggested}"
        claim = "they are one animal"
    elif finding.fault == LUMPED and len(finding.part) == 1:
        reason = f"No two photos of {one.name} match each other"
        claim = "they show more than one animal"
    elif finding.fault == LUMPED:
        reason = f"{count(len(finding.part), 'photo')} of {one.name} match each other, but not the rest"
        claim = "they show a second animal"
    else:
        reason = (
            f"It matches {suggested} better than {one.name}"
            if suggested
            else f"It is unlike the other photos of {one.name}"
        )
        claim = "the name is wrong"
    reason += f". That is {findings.strength(finding.confidence)} evidence that {claim}."
    return Doubt(finding.fault, one, suggested, finding.confidence, other, part=finding.part, reason=reason)


def disputes(catalogue: Catalogue) -> list[Doubt]:
    """People's open disputes, and a merged catalogue's conflicts. Needs no model."""
    doubts = []
    reviewed: dict[tuple[str, int], int] = {}
    for each in links.blind_answers(catalogue):
        if each.same not in (None, each.was_linked):
            reviewed |= {(each.who, each.first): each.second, (each.who, each.second): each.first}
    for opinion in reading.open_disputes(catalogue):
        sighting = reading.sighting(catalogue, opinion.sighting_id)
        if (sighting.name or "") == opinion.about_name:
            beside = reviewed.get((opinion.who, sighting.id))
            other = (
                reading.sighting(catalogue, beside) if beside else next(iter(other_seeds(catalogue, sighting)), None)
            )
            doubts.append(Doubt(DISPUTE, sighting, opinion.other_name, 1.0, other, opinion))
    return doubts


def other_seeds(catalogue: Catalogue, sighting: Sighting) -> list[Sighting]:
    """Of the same individual; those of other encounters first, as they prove more."""
    seeds = [
        each
        for each in reading.sightings_of(catalogue, sighting.individual_id or 0)
        if each.is_seed and each.id != sighting.id
    ]
    return sorted(seeds, key=lambda each: each.encounter_id == sighting.encounter_id)
