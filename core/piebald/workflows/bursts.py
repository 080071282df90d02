"""Photos taken moments apart, in one folder, are one encounter, by whichever door they come in."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

from piebald.catalogue import editing, encounters, reading, seeds, suggestions
from piebald.catalogue.history import Decision
from piebald.catalogue.notebook import Notebook
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.suggesting import suggest
from piebald.matching.terms import DEFAULT_PRESET, KNOWN_FROM
from piebald.parallel import batches
from piebald.photos.clock import LocalTime
from piebald.photos.entry import Entry
from piebald.progress import Progress, Within

GAP = timedelta(seconds=10)
T = TypeVar("T")


def encounter_of_burst(catalogue: Catalogue, individual_id: int, taken_at: datetime | None) -> int | None:
    if taken_at is None or not _has_time(taken_at):
        return None
    return reading.encounter_near(catalogue, individual_id, taken_at - GAP, taken_at + GAP)


def among(entries: Sequence[Entry]) -> dict[int, str]:
    """For photos in no catalogue: a label for each that is in a burst, by its place."""
    in_photo = Counter(each.path for each in entries)
    shots = (
        (place, (each.path.parent, each.camera, each.location, each.species), each.time)
        for place, each in enumerate(entries)
        if each.time and _has_time(each.date) and each.frame_ms is None and in_photo[each.path] == 1
    )
    return {place: f"burst {run[0]}" for run in _runs(shots) for place in run}


def find(catalogue: Catalogue, folders: Mapping[int, Path]) -> list[list[Sighting]]:
    """The bursts of waiting photos that have one of these in them. `folders` says where each one came from.

    Earlier arrivals count too, because a watched camera's burst can come in two parts. What a person has put in or
    taken out of an encounter is left alone.
    """
    new = reading.sightings(catalogue, list(folders))
    spans = [(at - GAP, at + GAP) for each in new if (at := each.photo.taken_at) and _has_time(at)]
    if not spans:
        return []
    shots = []
    # A photo that was copied into the catalogue no longer says which folder it came from.
    with closing(Notebook(catalogue.folder / "cache" / "arrivals.sqlite")) as notebook:
        for each in reading.sightings(catalogue, encounters.free_to_join(catalogue, spans)):
            photo, lies_in = each.photo, Path(each.photo.path).parent
            if each.id in folders and folders[each.id] != lies_in:
                notebook.put(each.crop_key, str(folders[each.id]))
            folder = folders.get(each.id) or Path(notebook.get(each.crop_key) or lies_in)
            if photo.taken_at and _has_time(photo.taken_at) and (photo.frame_ms is None or not each.encounter_label):
                camera = folder.absolute(), photo.location, each.species, each.encounter_label
                shots.append((each, camera, LocalTime(photo.taken_at, photo.utc_offset)))
    return [run for run in _runs(shots) if any(each.id in folders for each in run)]


def join_bursts(decision: Decision, folders: Mapping[int, Path], threshold: float) -> list[list[int]]:
    """Makes encounters of what `find` finds, in batches of its own. Returns the sightings of each that grew.

    A burst is cut where the photos are surely of different animals, as when cows follow each other through a race.
    """
    catalogue, grown = decision.catalogue, []
    for some in batches(find(catalogue, folders), 50):
        with decision.batch():
            for burst in some:
                waiting = [
                    each for each in reading.sightings(catalogue, [s.id for s in burst]) if each.status == PENDING
                ]
                for run in _by_animal(catalogue, waiting, threshold):
                    anchor = next((each for each in run if each.id not in folders), run[0]).encounter_id
                    if moving := [each.id for each in run if each.id in folders and each.encounter_id != anchor]:
                        editing.move_to_encounter(decision, moving, anchor)
                        grown.append(decision.ids("sighting", encounter_id=anchor))
    return grown


def gather(
    decision: Decision, arrivals: Mapping[str, Path], progress: Progress, *, look: bool, device: str | None
) -> None:
    """`join_bursts` for photos that have not been identified, by their crops' keys. With `look`, those in bursts are
    identified first, so that known animals which follow each other stay apart.
    """
    catalogue = decision.catalogue
    folders = {each: arrivals[key] for each, key in encounters.with_crops(catalogue, arrivals).items()}
    if look and seeds.has_any(catalogue):
        photos = [each for burst in find(catalogue, folders) for each in burst if each.id in folders]
        for each in progress.track("Looking at bursts", photos, len(photos)):
            if not suggestions.read(catalogue, [each.id]):
                suggest(engine_for(catalogue, device, progress), [each], DEFAULT_PRESET, Within(progress))
    join_bursts(decision, folders, KNOWN_FROM)


def _by_animal(catalogue: Catalogue, burst: Sequence[Sighting], threshold: float) -> list[list[Sighting]]:
    suggested = suggestions.read(catalogue, [each.id for each in burst])
    runs: list[list[Sighting]] = []
    sure_of: set[int] = set()
    for each in burst:
        best = suggested[each.id].best(threshold) if each.id in suggested else None
        own = {best.individual_id} if best else set()
        if not runs or len(sure_of | own) > 1:
            runs.append([])
            sure_of = set()
        runs[-1].append(each)
        sure_of |= own
    return runs


def _runs(shots: Iterable[tuple[T, Hashable, LocalTime]]) -> Iterator[list[T]]:
    """Of two or more. Each shot is a photo, what tells its camera from others, and its time."""
    by_camera = defaultdict(list)
    for photo, camera, time in shots:
        by_camera[camera].append((time, photo))
    for own in by_camera.values():
        runs: list[list[T]] = []
        last = None
        for time, photo in sorted(own, key=lambda shot: shot[0].clock):
            if last is None or abs(time.since(last)) > GAP:
                runs.append([])
            runs[-1].append(photo)
            last = time
        yield from (run for run in runs if len(run) > 1)


def _has_time(taken_at: datetime | None) -> bool:
    """A table's bare date reads as midnight, and says nothing about bursts."""
    return taken_at is not None and taken_at.time() != datetime.min.time()
