"""What becomes of a camera's passes: the sure ones stay out of the review queue, and the oldest make room."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from piebald.catalogue import arrivals, passes, reading, suggestions, waiting
from piebald.catalogue.decisions import editing
from piebald.catalogue.files.crops import crop_path
from piebald.catalogue.history import Decision, unattended
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue

_SEEDS_STAY_FRESH = timedelta(days=30)
_MOST_OFFERED = 5
_DROPPED_AT_ONCE = 25
"""Encounters in one transaction, which a person's decision may have to wait for."""
_DROPPED_DOWN_TO = 0.95
"""Of the allowance, so that the history does not get a line for each pass."""


def note(catalogue: Catalogue, camera: str, sighting_ids: Collection[int], *, is_plain: bool = False) -> None:
    """These have just come from that camera. Plain arrivals all wait for review, and are never dropped."""
    with catalogue.transaction():
        sightings = reading.sightings(catalogue, list(sighting_ids))
        arrivals.note(catalogue, camera, sightings, may_be_dropped=not is_plain)
        if is_plain:
            return
        encounters = defaultdict(list)
        for each in waiting.sightings_in(catalogue, list({each.encounter_id for each in sightings})):
            encounters[each.encounter_id].append(each.id)
        for ids in encounters.values():
            _count_if_sure(catalogue, ids)


def keep_within(catalogue: Catalogue, allowance_bytes: float) -> bool:
    """Drop cameras' oldest unconfirmed passes, the sure ones first. False if the confirmed alone are too many."""
    if arrivals.bytes_used(catalogue) <= allowance_bytes:
        return True
    with unattended():
        decision = Decision(catalogue, "delete", "Dropped cameras' oldest unconfirmed passes, for the disk allowance")
    while True:
        with decision.batch():
            dropped = _drop_some(decision, arrivals.bytes_used(catalogue) - _DROPPED_DOWN_TO * allowance_bytes)
        if not dropped:
            return arrivals.bytes_used(catalogue) <= allowance_bytes
        _delete_files(catalogue, dropped)


def _count_if_sure(catalogue: Catalogue, ids: Sequence[int]) -> None:
    threshold = catalogue.setting("threshold", 0.0)
    suggested = suggestions.read(catalogue, ids)
    leaders = [suggested[each].known(threshold) if each in suggested else None for each in ids]
    if (leader := leaders[0]) and all(each and each.individual_id == leader.individual_id for each in leaders):
        beside = {each for pair in passes.in_view_together(catalogue, ids) for each in pair}.difference(ids)
        if rivals := arrivals.taken_for(catalogue, beside, leader.individual_id):
            arrivals.doubt(catalogue, rivals)  # Two animals in view at once cannot both be her.
        else:
            arrivals.mark_sure(catalogue, ids, leader, offered=_wants_fresher_seeds(catalogue, leader.individual_id))


def _wants_fresher_seeds(catalogue: Catalogue, individual_id: int) -> bool:
    stale_before = datetime.now() - _SEEDS_STAY_FRESH
    if arrivals.last_confirmed(catalogue, individual_id) >= stale_before.isoformat():
        return False
    still_waiting, lately = arrivals.offered_animals(catalogue, stale_before)
    return len(still_waiting) < _MOST_OFFERED and individual_id not in still_waiting | lately


def _drop_some(decision: Decision, excess: float) -> list[Sighting]:
    catalogue, dropped = decision.catalogue, []
    for ids, size in arrivals.droppable(catalogue, _DROPPED_AT_ONCE):
        if excess <= 0:
            break
        excess -= size
        dropped += reading.sightings(catalogue, ids)
        arrivals.note_dropped(catalogue, ids)
        for sighting_id in ids:
            editing.delete_sighting(decision, sighting_id)
    for each in dropped:
        arrivals.share_file(catalogue, each.photo)  # A clip stays whole while any pass in it does.
    return dropped


def _delete_files(catalogue: Catalogue, dropped: Sequence[Sighting]) -> None:
    """Only the catalogue's own copies, and only after the rows have gone."""
    for each in dropped:
        crop = crop_path(catalogue, each.crop_key)
        with suppress(OSError):
            for path in crop.parent.glob(f"{each.crop_key}.*"):
                path.unlink()
            if (copy := arrivals.copy_of(catalogue, each.photo)) and not arrivals.has_photo(catalogue, each.photo.hash):
                copy.unlink(missing_ok=True)
                copy.parent.rmdir()
