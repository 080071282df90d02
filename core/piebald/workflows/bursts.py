"""Photos taken moments apart, in one folder, are one encounter."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from piebald.catalogue import editing, reading, suggestions
from piebald.catalogue.history import Decision
from piebald.catalogue.records import Sighting
from piebald.catalogue.store import Catalogue
from piebald.photos.clock import LocalTime

GAP = timedelta(seconds=10)


def encounter_of_burst(catalogue: Catalogue, individual_id: int, taken_at: datetime | None) -> int | None:
    if taken_at is None:
        return None
    return reading.encounter_near(catalogue, individual_id, taken_at - GAP, taken_at + GAP)


def join_bursts(decision: Decision, folders: dict[int, Path], threshold: float) -> list[list[int]]:
    """`folders` maps new, waiting sightings to where their photos came from. Returns the encounters made.

    A burst is cut where the photos are surely of different animals, as when cows follow each other through a race.
    """
    catalogue = decision.catalogue
    sightings = reading.sightings(catalogue, list(folders))
    in_photo = Counter(each.photo.id for each in sightings)
    timed = [
        each for each in sightings if _has_time(each) and not each.encounter_label and in_photo[each.photo.id] == 1
    ]
    suggested = suggestions.read(catalogue, [each.id for each in timed])
    runs: list[list[Sighting]] = []
    sure_of: set[int] = set()
    for each in sorted(timed, key=lambda each: (folders[each.id], each.photo.taken_at)):
        best = suggested[each.id].best(threshold) if each.id in suggested else None
        own = {best.individual_id} if best else set()
        if not runs or not _follows(runs[-1], each, folders) or len(sure_of | own) > 1:
            runs.append([])
            sure_of = set()
        runs[-1].append(each)
        sure_of |= own
    joined = [run for run in runs if len(run) > 1]
    for run in joined:
        editing.move_to_encounter(decision, [each.id for each in run], run[0].encounter_id)
    return [[each.id for each in run] for run in joined]


def _has_time(sighting: Sighting) -> bool:
    """A table's bare date reads as midnight, and says nothing about bursts."""
    return sighting.photo.taken_at is not None and sighting.photo.taken_at.time() != datetime.min.time()


def _follows(run: Sequence[Sighting], sighting: Sighting, folders: dict[int, Path]) -> bool:
    last, now = (
        each.photo.taken_at and LocalTime(each.photo.taken_at, each.photo.utc_offset) for each in (run[-1], sighting)
    )
    return bool(folders[run[-1].id] == folders[sighting.id] and last and now and abs(now.since(last)) <= GAP)
