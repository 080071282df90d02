"""The review queue, and the decisions that empty it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from piebald.catalogue import groups, names, passes, reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.decisions.rules import clean_name
from piebald.catalogue.files import pictures
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.records import EMPTY, PENDING, UNUSABLE, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.catalogue.waiting import encounter_count, first_encounters, sightings_in
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.lru_cache import LruCache
from piebald.matching.terms import checked_threshold
from piebald.parallel import batches
from piebald.photos.quality import flaw
from piebald.progress import Progress
from piebald.wording import count, percent

_REPEATS_ABOVE = 0.97
_SEEDS_COMPARED = 12
_LIKENESS_FROM_PX = 128
_CLEARED_AT_ONCE = 100
_likenesses: LruCache[np.ndarray] = LruCache(2000)
"""By crop key, which names the content. Decoding a dozen seeds would be most of a decision's time."""


@dataclass(frozen=True)
class Waiting:
    """One encounter in the queue. One decision settles all its sightings."""

    sightings: tuple[Sighting, ...]
    suggestion: Suggestion | None
    """None until it has been identified."""

    @property
    def ids(self) -> list[int]:
        return [each.id for each in self.sightings]


def queue(catalogue: Catalogue, limit: int = -1, *, also: int = 0) -> list[Waiting]:
    """Oldest first; the first `limit` encounters, and that of the sighting `also` if it waits."""
    with catalogue.snapshot():
        extra = [each.encounter_id for each in reading.sightings(catalogue, [also] if also else [])]
        waiting = sightings_in(catalogue, [*first_encounters(catalogue, limit), *extra])
        suggested = suggestions.read(catalogue, [each.id for each in waiting])
    encounters = defaultdict(list)
    for each in waiting:
        encounters[each.encounter_id].append(each)
    blank = {sighting_id for sighting_id, each in suggested.items() if each.verdict == EMPTY}
    shown_first = (sorted(members, key=lambda each: each.id in blank) for members in encounters.values())
    return [Waiting(tuple(members), suggested.get(members[0].id)) for members in shown_first]


def encounters_waiting(catalogue: Catalogue) -> int:
    return encounter_count(catalogue)


def confirm(
    catalogue: Catalogue, sighting_ids: Sequence[int], name: str, *, must_be_new: bool = False, must_exist: bool = False
) -> None:
    """Name sightings, waiting or already named. A name that the catalogue lacks makes a new individual."""
    given, known = clean_name(name), names.Directory(catalogue)
    name = (known.namesake(given) or given) if must_be_new else (match.name if (match := known.find(given)) else given)
    exists = reading.individual_named(catalogue, name) is not None
    if exists and must_be_new:
        raise PiebaldError(f"There is already an animal called {name}.")
    if must_exist and not exists:
        raise PiebaldError(f"There is no animal called {name} any more.")
    sightings = reading.sightings(catalogue, sighting_ids)
    suggestion = suggestions.read(catalogue, [each.id for each in sightings[:1] if each.status == PENDING]).values()
    models = next((each.models for each in suggestion), "")
    confidence = next((c.confidence for each in suggestion for c in each.candidates if c.name == name), None)
    photos = count(len(sightings), "photo")
    if former := ", ".join(sorted({each.name for each in sightings if each.name})):
        action, summary = "move", f"Moved {photos} from {former} to {name}"
    else:
        action, summary = (
            ("confirm", f"Confirmed {photos} as {name}")
            if exists
            else ("name", f"Named a new animal {name} from {photos}")
        )
    with decide(catalogue, action, summary, models=models, confidence=confidence) as decision:
        if name != given:
            editing.present_name(decision, given)
        name_sightings(decision, sightings, editing.individual_for(decision, name), confidence)


def reject(catalogue: Catalogue, sighting_ids: Sequence[int], individual_id: int) -> None:
    """That individual is never suggested for these sightings again."""
    name = reading.individual(catalogue, individual_id).name
    with decide(catalogue, "reject", f"Ruled out {name} for {count(len(sighting_ids), 'photo')}") as decision:
        for each in reading.sightings(catalogue, sighting_ids):
            editing.set_keyed(decision, "rejection", {"sighting_id": each.id, "individual_id": individual_id}, {})


def mark_unusable(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    _take_name_away(catalogue, sighting_ids, UNUSABLE, f"Marked {count(len(sighting_ids), 'photo')} unusable")


def clear_empty(catalogue: Catalogue, sighting_ids: Sequence[int], progress: Progress | None = None) -> None:
    """Set these frames aside as one undo step, but for any that were decided meanwhile."""
    decision = Decision(catalogue, UNUSABLE, f"Set aside {count(len(sighting_ids), 'empty frame')}")
    parts = list(batches(sighting_ids, _CLEARED_AT_ONCE))
    with decision.running():
        for part in (progress or Progress()).track("Clearing the empty frames", parts, len(parts)):
            with decision.batch():
                ids = [each.id for each in reading.sightings(catalogue, part) if each.status == PENDING]
                for sighting_id in ids:
                    decision.update("sighting", sighting_id, **editing.unnamed(decision, UNUSABLE))


def send_back(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    _take_name_away(
        catalogue, sighting_ids, PENDING, f"Sent {count(len(sighting_ids), 'photo')} back to the review queue"
    )


def sure_ones(waiting: Sequence[Waiting], least: float) -> list[Waiting]:
    """What `accept_all` would confirm. Of two animals in one photo with the same suggestion, only the surer."""
    taken: set[tuple[int, int]] = set()
    sure = []
    for each in sorted(waiting, key=lambda each: -each.suggestion.confidence if each.suggestion else 0):
        if best := each.suggestion and each.suggestion.known(least):
            claims = {(sighting.photo.id, best.individual_id) for sighting in each.sightings}
            if not claims & taken:
                taken |= claims
                sure.append(each)
    return sure


def accept_all(catalogue: Catalogue, sure: Sequence[Waiting], progress: Progress | None = None) -> None:
    """Confirm each one's first candidate, as one undo step. One waits on if that animal was in view beside it."""
    best = [(each, each.suggestion.candidates[0], each.suggestion.models) for each in sure if each.suggestion]
    best.sort(key=lambda each: -each[1].confidence)
    if not best:
        return
    least = min(candidate.confidence for _, candidate, _ in best)
    summary = f"Accepted {count(len(best), 'suggestion')} of {percent(least)} or more"
    decision = Decision(catalogue, "confirm", summary, models=best[0][2], confidence=least)
    with decision.running():
        for each, candidate, _ in (progress or Progress()).track("Accepting", best, len(best)):
            with decision.batch():
                decision.require("individual", candidate.individual_id)
                still_waiting = [
                    sighting for sighting in reading.sightings(catalogue, each.ids) if sighting.status == PENDING
                ]
                if candidate.individual_id not in passes.named_beside(catalogue, each.ids):
                    name_sightings(decision, still_waiting, candidate.individual_id, candidate.confidence)


def set_threshold(catalogue: Catalogue, threshold: float | None) -> None:
    """None goes back to the automatic one."""
    summary = (
        "Went back to the automatic threshold"
        if threshold is None
        else f"Set the threshold to {checked_threshold(threshold):.0%}"
    )
    with decide(catalogue, "setting", summary) as decision:
        editing.set_setting(decision, "threshold", threshold)


def name_sightings(
    decision: Decision, sightings: Sequence[Sighting], individual_id: int, confidence: float | None = None
) -> None:
    """A newly confirmed sighting becomes a seed, unless it is poor or repeats one. A moved one stays what it was."""
    catalogue = decision.catalogue
    passes.check_apart(catalogue, [each.id for each in sightings], individual_id)
    editing.part_from_encounters(decision, [each.id for each in sightings], individual_id)
    known = (_likeness(catalogue, key) for key in reading.newest_seed_keys(catalogue, individual_id, _SEEDS_COMPARED))
    seeds = [likeness for likeness in known if likeness is not None]
    for each in sightings:
        if each.individual_id == individual_id:
            continue
        is_seed = each.is_seed
        if each.name is None and (likeness := _likeness(catalogue, each.crop_key)) is not None:
            is_repeat = any(likeness @ seed > _REPEATS_ABOVE for seed in seeds)
            is_seed = not seeds or not (is_repeat or flaw(pictures.read_crop(catalogue, each.crop_key).pixels))
            seeds += [likeness] * is_seed
        decision.update(
            "sighting", each.id, **editing.confirmed_as(decision, individual_id, seed=is_seed, confidence=confidence)
        )
    if any(each.encounter_label for each in sightings):
        editing.gather_encounters(decision, individual_id)


def _likeness(catalogue: Catalogue, crop_key: str) -> np.ndarray | None:
    """A lost picture makes no seed, and must not stop a decision."""
    if (likeness := _likenesses.get(crop_key)) is not None:
        return likeness
    try:
        pixels = pictures.read_crop(catalogue, crop_key).reduced(_LIKENESS_FROM_PX)
    except UnreadablePhoto:
        return None
    small = np.asarray(Image.fromarray(pixels).convert("L").resize((32, 32), Image.Resampling.BOX), np.float32).ravel()
    return _likenesses.put(crop_key, (small - small.mean()) / (np.linalg.norm(small - small.mean()) + 1e-6))


def _take_name_away(catalogue: Catalogue, sighting_ids: Sequence[int], status: str, summary: str) -> None:
    with decide(catalogue, status, summary) as decision:
        editing.part_from_encounters(decision, sighting_ids, None)
        for each in reading.sightings(catalogue, sighting_ids):
            decision.update("sighting", each.id, **editing.unnamed(decision, status))
            if status == PENDING and each.name:  # The group that it was named with was wrong about it.
                groups.release(decision, each.id)
