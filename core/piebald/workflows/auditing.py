"""What a reviewer should look at first."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from piebald.catalogue import findings, reading
from piebald.catalogue.findings import DUPLICATE, LUMPED, Finding
from piebald.catalogue.history import decide
from piebald.catalogue.records import Opinion, Sighting
from piebald.catalogue.storage.kv_cache import KvCache
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.errors import Cancelled, PiebaldError, UnreadablePhoto
from piebald.matching.learning import priors
from piebald.matching.terms import Seed
from piebald.progress import Progress, Within
from piebald.study import impossible
from piebald.wording import count

MISLABEL, DISPUTE = findings.MISLABEL, "dispute"
_KEEP_EVERY_SECONDS = 20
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
    from piebald.matching.linking import audit as checks
    from piebald.matching.linking.faults import faults

    progress = progress or Progress()
    engine = engine_for(catalogue, device, progress)
    with engine.matcher(progress) as matcher:
        mates = checks.mates_of(matcher.gallery.seeds.values())
    ids, leads = {seed.key: seed.id for seed in mates}, {}

    def note_of(seed: Seed) -> str:
        return f"{engine.describer.signature} {priors.shipped().name} {seed.key} {seed.side} {seed.species}"

    def take(seed: Seed, by_key: dict[str, float]) -> None:
        leads[seed.id] = {ids[key]: lead for key, lead in by_key.items() if key in ids}

    def keep() -> list[Finding]:
        found = faults(mates, leads)
        _keep(catalogue, found, {seed.id for seed in todo}, len(mates), progress)
        on_change()
        return found

    with closing(KvCache(None if catalogue.untouched else catalogue.folder / "cache" / "audit.sqlite")) as kv_cache:
        for seed in mates:
            if note := kv_cache.get(note_of(seed)):
                take(seed, json.loads(note))
        todo = {s: own for s, own in mates.items() if s.id not in leads or any(m.id not in leads[s.id] for m in own)}
        due = time.monotonic() + _KEEP_EVERY_SECONDS
        try:
            for seed in progress.track("Checking every seed", list(todo), len(todo)):
                # A turn for each seed, so that enrolling and identifying go on meanwhile.
                with engine.matcher(Within(progress)) as matcher:
                    present = matcher.gallery.seeds  # People may have removed or renamed some since the start.
                    own = [present[each.id] for each in todo[seed] if each.id in present]
                    try:
                        measured = (
                            checks.leads_of(matcher.gallery, present[seed.id], own) if seed.id in present else None
                        )
                    except UnreadablePhoto as error:
                        progress.notice(f"Seed {seed.id} was not checked: {error}.")
                        measured = None
                del todo[seed]
                if measured is None:
                    continue
                take(seed, by_key := {other.key: lead for other, lead in measured.items()})
                kv_cache.put(note_of(seed), json.dumps(by_key))
                if (began := time.monotonic()) > due and not catalogue.read_only:
                    keep()
                    due = time.monotonic() + max(_KEEP_EVERY_SECONDS, 20 * (time.monotonic() - began))
        except Cancelled:
            if len(leads) <= _QUICK_TO_RANK:
                keep()
            raise
    found = keep()
    with catalogue.snapshot():
        return [*impossibilities(catalogue, impossible.in_catalogue(catalogue)), *_doubts(catalogue, found)]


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


def _keep(
    catalogue: Catalogue, found: Sequence[Finding], not_reached: set[int], seeds: int, progress: Progress
) -> None:
    """A reader is the writer just for this moment, so a long audit locks nobody out."""
    checked = seeds - len(not_reached)
    if not catalogue.read_only:
        findings.save(catalogue, found, checked, seeds, not_reached)
    elif not catalogue.untouched:
        try:
            with Catalogue(catalogue.folder, create=False) as writer:
                findings.save(writer, found, checked, seeds, not_reached)
        except PiebaldError as error:
            progress.notice(f"The findings were not kept in the catalogue: {error}")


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
    for opinion in reading.open_disputes(catalogue):
        sighting = reading.sighting(catalogue, opinion.sighting_id)
        if (sighting.name or "") == opinion.about_name:
            doubts.append(
                Doubt(
                    DISPUTE,
                    sighting,
                    opinion.other_name,
                    1.0,
                    next(iter(other_seeds(catalogue, sighting)), None),
                    opinion,
                )
            )
    return doubts


def other_seeds(catalogue: Catalogue, sighting: Sighting) -> list[Sighting]:
    """Of the same individual; those of other encounters first, as they prove more."""
    seeds = [
        each
        for each in reading.sightings_of(catalogue, sighting.individual_id or 0)
        if each.is_seed and each.id != sighting.id
    ]
    return sorted(seeds, key=lambda each: each.encounter_id == sighting.encounter_id)
