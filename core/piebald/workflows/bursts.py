"""Photos taken moments apart, in one folder, are one encounter, by whichever door they come in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from piebald.catalogue import encounters, reading, seeds, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.history import Decision
from piebald.catalogue.places import sites
from piebald.catalogue.places.site_names import folded
from piebald.catalogue.records import PENDING, Photo, Sighting
from piebald.catalogue.storage.kv_cache import KvCache
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.suggesting import suggest
from piebald.matching.presets import DEFAULT_PRESET
from piebald.matching.terms import KNOWN_FROM
from piebald.parallel import batches
from piebald.photos.clock import LocalTime
from piebald.photos.entry import Entry
from piebald.progress import Progress, Within

GAP = timedelta(seconds=10)
_LONGEST_PASS, _GAP_IN_A_STREAM = timedelta(minutes=1), timedelta(seconds=2)
_POSITION_DECIMALS = 3
"""About 100 metres."""
T = TypeVar("T")


def encounter_of_burst(catalogue: Catalogue, individual_id: int, entry: Entry) -> int | None:
    """That of a photo of this animal which was taken moments apart, and is not known to be from another place."""
    if entry.date is None or not _has_time(entry.date):
        return None
    place = folded(sites.place_columns(catalogue, entry.location)["location"])
    near = encounters.of_animal_between(catalogue, individual_id, entry.date - GAP, entry.date + GAP)
    for each in reading.sightings(catalogue, near):
        photo = each.photo
        facts = (place, folded(photo.location)), (_position(entry), _position(photo))
        is_elsewhere = any(ours and theirs and ours != theirs for ours, theirs in facts)
        if (
            _has_time(photo.taken_at)
            and not is_elsewhere
            and not (entry.row and _are_rough([entry.date, photo.taken_at]))
        ):
            return each.encounter_id
    return None


def origin(entry: Entry) -> Path:
    """Its folder, in which each camera that the source tells apart counts as a folder of its own."""
    return entry.path.parent / f"camera {entry.camera}" if entry.camera else entry.path.parent


def among(entries: Sequence[Entry]) -> dict[int, str]:
    """For photos in no catalogue: a label for each that is in a burst, by its place."""
    in_photo = Counter(each.path for each in entries)
    shots = (
        (place, (origin(each), each.location, _position(each), each.species), each.time)
        for place, each in enumerate(entries)
        if each.time and _has_time(each.date) and each.frame_ms is None and in_photo[each.path] == 1
    )
    passes = (part for run in _runs(shots) for part in _passes(run, lambda place: entries[place].date))
    return {place: f"burst {part[0]}" for part in passes for place in part}


def find(catalogue: Catalogue, folders: Mapping[int, Path]) -> list[list[Sighting]]:
    """The bursts of waiting photos that have one of these in them. `folders` has the `origin` of each.

    Earlier arrivals count too, because a watched camera's burst can come in two parts. What a person has put in or
    taken out of an encounter, or sorted into a group, is left alone.
    """
    new = reading.sightings(catalogue, list(folders))
    spans = [(at - GAP, at + GAP) for each in new if (at := each.photo.taken_at) and _has_time(at)]
    if not spans:
        return []
    shots = []
    # A photo that was copied into the catalogue no longer says which folder it came from.
    with closing(KvCache(catalogue.folder / "cache" / "arrivals.sqlite")) as kv_cache:
        for each in reading.sightings(catalogue, encounters.free_to_join(catalogue, spans)):
            photo, lies_in = each.photo, Path(each.photo.path).parent
            if each.id in folders and folders[each.id] != lies_in:
                kv_cache.put(each.crop_key, str(folders[each.id]))
            folder = folders.get(each.id) or Path(kv_cache.get(each.crop_key) or lies_in)
            if photo.taken_at and _has_time(photo.taken_at) and (photo.frame_ms is None or not each.encounter_label):
                camera = folder.absolute(), photo.location, _position(photo), each.species, each.encounter_label
                shots.append((each, camera, LocalTime(photo.taken_at, photo.utc_offset)))
    return [run for run in _runs(shots) if any(each.id in folders for each in run)]


def join_bursts(decision: Decision, folders: Mapping[int, Path], threshold: float) -> list[list[int]]:
    """Makes encounters of what `find` finds, in batches of its own. Returns the sightings of each that grew.

    A burst is cut where the photos are surely of different animals, as when cows follow each other through a race.
    Where nobody is recognised, `_passes` goes by the times alone.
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


def _by_animal(catalogue: Catalogue, burst: Sequence[Sighting], threshold: float) -> Iterator[list[Sighting]]:
    suggested = suggestions.read(catalogue, [each.id for each in burst])
    shows = {each: best.individual_id for each, said in suggested.items() if (best := said.best(threshold))}
    runs: list[list[Sighting]] = []
    sure_of: set[int] = set()
    for each in burst:
        own = {shows[each.id]} if each.id in shows else set()
        if not runs or len(sure_of | own) > 1:
            runs.append([])
            sure_of = set()
        runs[-1].append(each)
        sure_of |= own
    for run in runs:
        is_recognised = 2 * sum(each.id in shows for each in run) > len(run)
        yield from [run] if is_recognised else _passes(run, lambda each: each.photo.taken_at)


def _passes(run: list[T], time_of: Callable[[T], datetime | None]) -> list[list[T]]:
    """The parts of a run that the times alone show to be one animal each.

    A run that goes on for long may be a whole herd going by, or a time lapse, so only its quick bursts count.
    """
    timed = [(at, each) for each in run if (at := time_of(each))]
    parts = [timed]
    if timed[-1][0] - timed[0][0] > _LONGEST_PASS:
        parts = [timed[:1]]
        for before, shot in pairwise(timed):
            if shot[0] - before[0] > _GAP_IN_A_STREAM:
                parts.append([])
            parts[-1].append(shot)
    return [
        [each for _, each in part]
        for part in parts
        if len(part) > 1 and part[-1][0] - part[0][0] <= _LONGEST_PASS and not _are_rough([at for at, _ in part])
    ]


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


def _position(photo: Entry | Photo) -> tuple[float, float] | None:
    if photo.latitude is None or photo.longitude is None:
        return None
    return round(photo.latitude, _POSITION_DECIMALS), round(photo.longitude, _POSITION_DECIMALS)


def _are_rough(times: Iterable[datetime | None]) -> bool:
    """Times without seconds were typed, or cut short by a spreadsheet, as noon may stand for a whole day."""
    return not any(each and each.second for each in times)


def _has_time(taken_at: datetime | None) -> bool:
    """A table's bare date reads as midnight, and says nothing about bursts."""
    return taken_at is not None and taken_at.time() != datetime.min.time()
