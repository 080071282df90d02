"""Playing a pass, and putting it right where the tracker took two animals for one, or one for two."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import numpy as np
from PIL import Image

from piebald.catalogue import passes, reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import pictures
from piebald.catalogue.history import Decision, decide
from piebald.catalogue.passes import Part, StoredWay
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.photos.entry import Loaded, load, whole_picture
from piebald.photos.stretch import Stretch, Way, box_at, shared_out, way_columns
from piebald.progress import Progress
from piebald.workflows.review import name_sightings

_MOST_PICTURES, _SHORTEST_STEP_MS = 150, 66
_RUN_UP_MS = 400
_PIECES_TOUCH_WITHIN = 0.03
"""Of the picture."""


def pictures_of(
    catalogue: Catalogue, own: StoredWay, longest_px: int, progress: Progress
) -> Iterator[tuple[int, np.ndarray]]:
    """Times and whole RGB pictures to play. Of a stream, of which nothing else is stored, they are the kept frames."""
    from piebald.photos import video

    sightings = reading.sightings(catalogue, own.sighting_ids)
    clip = sightings[0].photo.frame_ms is not None and pictures.original(catalogue, sightings[0].photo)
    if not clip:
        paths = [pictures.original(catalogue, each.photo) for each in sightings]
        if not any(paths):
            raise PiebaldError(f"The pass cannot be played, because {sightings[0].photo.path} is away or replaced.")
        for part, path in zip(own.parts, paths, strict=True):
            if path:
                yield part.at_ms, np.asarray(whole_picture(path, None, longest_px))
        return
    start, end = max(own.start_ms - _RUN_UP_MS, 0), own.end_ms + _RUN_UP_MS
    step, due = max((end - start) // _MOST_PICTURES, _SHORTEST_STEP_MS), start
    with video.room_for(clip), closing(video.frames(clip, start)) as frames:
        for frame in frames:
            progress.check()
            if frame.ms > end:
                return
            if frame.ms >= due:
                image, due = frame.image(), frame.ms + step
                image.thumbnail((longest_px, longest_px), Image.Resampling.BILINEAR)
                yield frame.ms, np.asarray(image)


def split(catalogue: Catalogue, sighting_id: int, at_ms: int) -> None:
    """From `at_ms` on, that sighting's pass shows another animal. A part that has no kept frame gets one from the clip.
    If the pass has a name, the part with more frames keeps it, and the other waits for review.
    """
    own = _pass_of(catalogue, sighting_id)
    ways = [tuple(step for step in own.way if (step[0] >= at_ms) == later) for later in (False, True)]
    if not all(ways):
        raise PiebaldError("Choose a moment within the pass: the first at which the box is on the other animal.")
    halves = [[part for part in own.parts if (part.at_ms >= at_ms) == later] for later in (False, True)]
    leaves = int(len(halves[1]) <= len(halves[0]))
    first = reading.sighting(catalogue, own.sighting_ids[0])
    fresh = None if halves[leaves] else _cut_from_clip(catalogue, first, own, ways[leaves])
    with decide(catalogue, "encounter", "Split a pass in two") as decision:
        for parts, way in zip(halves, ways, strict=True):
            _share_out(decision, parts, way)
        if fresh:
            editing.add_sighting(decision, fresh, fresh.entry.path, decision.insert("encounter", label=""))
            return
        editing.own_encounter(decision, ids := [part.sighting_id for part in halves[leaves]])
        for each in reading.sightings(catalogue, ids):
            if each.name:
                decision.update("sighting", each.id, **editing.unnamed(decision, PENDING))


def join(catalogue: Catalogue, sighting_id: int, other_id: int) -> None:
    """These two sightings' passes show one animal. If one of them has a name, the other takes it."""
    own, other = _pass_of(catalogue, sighting_id), _pass_of(catalogue, other_id)
    if own.encounter_id == other.encounter_id:
        return
    if own.recording != other.recording:
        raise PiebaldError("Only passes of one clip or camera can be joined.")
    if are_surely_two(own, other):
        raise PiebaldError("These two were in view at the same time, in different places, so they are two animals.")
    sightings = reading.sightings(catalogue, own.sighting_ids + other.sighting_ids)
    named = {each.individual_id: each.name for each in sightings if each.individual_id}
    if len(named) > 1:
        raise PiebaldError(f"These passes have different names: {' and '.join(sorted(map(str, named.values())))}.")
    kept = {each.photo.id: each for each in sorted(sightings, key=lambda each: (bool(each.name), _area(each)))}
    ids = [each.id for each in kept.values()]
    with decide(catalogue, "encounter", "Joined two passes") as decision:
        for each in sightings:
            if each.id not in ids:  # Two boxes on one animal in one frame.
                editing.delete_sighting(decision, each.id)
        editing.own_encounter(decision, ids)
        parts = sorted((p for p in own.parts + other.parts if p.sighting_id in ids), key=lambda part: part.at_ms)
        if len(ids) < len(sightings):
            _share_out(decision, parts, tuple(sorted((dict(other.way) | dict(own.way)).items())))
        for individual_id in named:
            name_sightings(decision, reading.sightings(catalogue, ids), individual_id)


def are_surely_two(first: StoredWay, second: StoredWay) -> bool:
    """Whether they were in view at once without touching, as two pieces of one animal would."""
    others = [part.way for part in second.parts]
    gaps = [
        max(abs(2 * (a.x - b.x) + a.width - b.width) - a.width - b.width,
            abs(2 * (a.y - b.y) + a.height - b.height) - a.height - b.height) / 2
        for ms, a in first.way
        for way in others
        if (b := box_at(way, ms))
    ]  # fmt: skip
    return bool(gaps) and float(np.median(gaps)) > _PIECES_TOUCH_WITHIN


def _pass_of(catalogue: Catalogue, sighting_id: int) -> StoredWay:
    found = passes.pass_of(catalogue, sighting_id)
    if found is None:
        raise PiebaldError("That photo is not part of a pass.")
    return found


def _share_out(decision: Decision, parts: Sequence[Part], way: Way) -> None:
    for part, own in zip(parts, shared_out(way, [each.at_ms for each in parts]), strict=False):
        decision.update("stretch", part.stretch_id, **way_columns(own))


def _cut_from_clip(catalogue: Catalogue, kept: Sighting, own: StoredWay, way: Way) -> Loaded:
    """Where the box is largest, the animal is most likely whole."""
    ms, box = max(way, key=lambda step: step[1].width * step[1].height)
    if kept.photo.frame_ms is None or pictures.original(catalogue, kept.photo) is None:
        raise PiebaldError("No picture of that part is kept, so the pass can be split only between its pictures.")
    entry = pictures.entry_of(catalogue, kept)
    date = entry.date and entry.date + timedelta(seconds=ms // 1000 - kept.photo.frame_ms // 1000)
    stretch = Stretch(own.recording, 0, (way[0][0], way[-1][0]), ms, way)
    try:
        loaded = load(replace(entry, frame_ms=ms, box=box, date=date, side="", stretch=stretch))[0]
    except UnreadablePhoto as error:
        raise PiebaldError(f"{entry.path} cannot be used: {error}.") from error
    loaded = pictures.under_hash(loaded, kept.photo.hash)
    pictures.save_crop(catalogue, loaded.crop)
    return loaded


def _area(sighting: Sighting) -> float:
    return sighting.box.width * sighting.box.height if sighting.box else np.inf
