"""Decisions about photos: boxes, sides, encounters and times. Each is one undo step."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import close_ups, pictures
from piebald.catalogue.history import decide
from piebald.catalogue.records import SIDES, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.photos.box import Box
from piebald.photos.entry import Loaded, load, start_by_file
from piebald.wording import count

_ANOTHER_ANIMAL = 0.1
"""A box that overlaps the one which Piebald found by less than this is no correction of it."""


def add_box(catalogue: Catalogue, sighting_id: int, box: Box) -> int:
    """Another animal in that sighting's photo. If the photo had no box yet, this becomes the sighting's own."""
    sighting = reading.sighting(catalogue, sighting_id)
    loaded = _cut(catalogue, sighting, box, moving=sighting.box is None)
    present, drawn = close_ups.box_of(catalogue, sighting), loaded.entry.box
    if sighting.box is None and not (present and drawn and present.overlap(drawn) < _ANOTHER_ANIMAL):
        move_box(catalogue, sighting_id, box)
        return sighting_id
    with decide(catalogue, "box", f"Drew a box in {Path(sighting.photo.path).name}") as decision:
        unsided = replace(loaded, entry=replace(loaded.entry, side=""))
        return editing.add_sighting(decision, unsided, loaded.entry.path, decision.insert("encounter", label=""))


def move_box(catalogue: Catalogue, sighting_id: int, box: Box | None) -> None:
    """None is the whole photo."""
    sighting = reading.sighting(catalogue, sighting_id)
    loaded = _cut(catalogue, sighting, box, moving=True)
    with decide(catalogue, "box", f"Changed a box in {Path(sighting.photo.path).name}") as decision:
        decision.update("sighting", sighting_id, box=editing.box_column(loaded.entry.box), crop_key=loaded.crop.key)


def delete_box(catalogue: Catalogue, sighting_id: int) -> None:
    """The last box of a photo gives way to the whole photo."""
    sighting = reading.sighting(catalogue, sighting_id)
    if len(reading.sightings_in_photo(catalogue, sighting.photo.id)) == 1:
        move_box(catalogue, sighting_id, None)
        return
    with decide(catalogue, "box", f"Deleted a box in {Path(sighting.photo.path).name}") as decision:
        editing.delete_sighting(decision, sighting_id)


def set_side(catalogue: Catalogue, sighting_ids: Sequence[int], side: str) -> None:
    if side not in ("", *SIDES):
        raise PiebaldError(f"“{side}” is not a side; choose among {', '.join(SIDES)}.")
    with decide(
        catalogue, "side", f"Set the side of {count(len(sighting_ids), 'photo')} to {side or 'unknown'}"
    ) as decision:
        for sighting_id in sighting_ids:
            decision.update("sighting", sighting_id, side=side)


def set_location(catalogue: Catalogue, sighting_ids: Sequence[int], location: str) -> None:
    with decide(catalogue, "place", f"Set the place of {count(len(sighting_ids), 'photo')}") as decision:
        for each in reading.sightings(catalogue, sighting_ids):
            decision.update("photo", each.photo.id, **editing.place_columns(decision, location.strip()), location_id="")


def join_encounter(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    sightings = reading.sightings(catalogue, sighting_ids)
    if len({each.individual_id for each in sightings}) > 1:
        raise PiebaldError("An encounter shows one animal, and these photos do not all have the same name.")
    if len({each.photo.id for each in sightings}) < len(sightings):
        raise PiebaldError("Two animals in one photo cannot be one encounter.")
    with decide(catalogue, "encounter", f"Made {count(len(sightings), 'photo')} an encounter of their own") as decision:
        if sightings:
            editing.own_encounter(decision, [each.id for each in sightings])


def separate(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    """Each becomes an encounter of its own."""
    with decide(catalogue, "encounter", f"Took {count(len(sighting_ids), 'photo')} out of their encounter") as decision:
        for sighting_id in sighting_ids:
            editing.own_encounter(decision, [sighting_id])


def set_date(catalogue: Catalogue, sighting_ids: Sequence[int], taken_at: datetime) -> None:
    """Local time, for photos that have none or a wrong one. The files keep their own."""
    photos = {each.photo.id for each in reading.sightings(catalogue, sighting_ids)}
    moment = taken_at.replace(tzinfo=None).isoformat(timespec="seconds")
    with decide(catalogue, "clock", f"Dated {count(len(photos), 'photo')} {taken_at:%d %b %Y %H:%M}") as decision:
        for photo_id in sorted(photos):
            decision.update("photo", photo_id, taken_at=moment, clock_suspect=0)


def date_by_files(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    """For those that have no date: the time at which the file was written, and for a frame, its place in the clip."""
    from piebald.photos import video

    dates = {}
    for photo in {each.photo for each in reading.sightings(catalogue, sighting_ids) if not each.photo.taken_at}:
        path = Path(photo.path) if pictures.original(catalogue, photo) == Path(photo.path) else None
        if path is None or path.is_relative_to(catalogue.folder):
            raise PiebaldError(
                f"{Path(photo.path).name} has been copied or moved, so its file no longer says when it was taken."
            )
        later_ms = 0 if photo.frame_ms is None else max(photo.frame_ms - video.span_ms(path)[0], 0)
        dates[photo.id] = start_by_file(path) + timedelta(seconds=later_ms // 1000)
    if not dates:
        raise PiebaldError("These photos have dates already.")
    with decide(catalogue, "clock", f"Dated {count(len(dates), 'photo')} by their files' own times") as decision:
        for photo_id, moment in sorted(dates.items()):
            decision.update("photo", photo_id, taken_at=moment.isoformat(), clock_suspect=0)


def shift_clock(catalogue: Catalogue, sighting_ids: Sequence[int], by: timedelta) -> None:
    """For a camera whose clock was wrong. The files keep their own times."""
    photos = {each.photo for each in reading.sightings(catalogue, sighting_ids)}
    summary = f"Moved the time of {count(len(photos), 'photo')} {'back' if by < timedelta() else 'on'} by {abs(by)}"
    with decide(catalogue, "clock", summary) as decision:
        for photo in photos:
            try:
                moved = photo.taken_at and (photo.taken_at + by).isoformat(timespec="seconds")
            except OverflowError as error:
                raise PiebaldError(f"That would move {photo.path} off the calendar.") from error
            if moved:
                decision.update("photo", photo.id, taken_at=moved, clock_suspect=0)


def _cut(catalogue: Catalogue, sighting: Sighting, box: Box | None, *, moving: bool = False) -> Loaded:
    try:
        loaded = load(replace(pictures.entry_of(catalogue, sighting), box=box))[0]
    except UnreadablePhoto as error:
        raise PiebaldError(f"A box needs the original, and {sighting.photo.path} cannot be used: {error}.") from error
    if pictures.original(catalogue, sighting.photo) is None:
        raise PiebaldError(f"{loaded.entry.path} has been changed since it was added, so a box cannot be cut from it.")
    loaded = pictures.under_hash(loaded, sighting.photo.hash)
    twin = reading.sighting_with_crop(catalogue, loaded.crop.key)
    if twin and not (moving and twin.id == sighting.id):
        raise PiebaldError("This photo already has that very box.")
    pictures.save_crop(catalogue, loaded.crop)
    return loaded
