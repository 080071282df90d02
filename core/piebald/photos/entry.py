"""What a source says about one photo, and what loading it gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image

from piebald.errors import UnreadablePhoto
from piebald.files import sha256_of
from piebald.photos.box import Box
from piebald.photos.crop import LONGEST_SIDE, Crop, crop_key, cut, scale_needed
from piebald.photos.decode import PhotoFacts, decode, read_facts, unreadable
from piebald.photos.finding import is_clip
from piebald.photos.fingerprint import pixel_hash

AnimalFinder = Callable[[Image.Image], list[Box]]


@dataclass(frozen=True)
class Entry:
    """One row of a table or one file of a folder. `given` is the path as the person wrote it."""

    path: Path
    given: str
    identity: str = ""
    encounter: str = ""
    date: datetime | None = None
    side: str = ""
    location: str = ""
    species: str = ""
    sex: str = ""
    notes: str = ""
    other_names: str = ""
    retired_on: str = ""
    latitude: float | None = None
    longitude: float | None = None
    box: Box | None = None
    frame_ms: int | None = None
    seed: bool = True
    split: str = ""
    dataset: str = ""
    image_id: str = ""
    row: int = 0
    problem: str = ""
    utc_offset: int | None = None
    """Minutes by which `date`, the time on the clock where it was taken, is ahead of UTC; None if not known."""
    camera: str = ""
    doubt: str = ""
    """Why the source's name for it was not believed, so that it waits for review."""
    clock_suspect: bool = False
    """The source itself says that the camera's clock was wrong."""


@dataclass(frozen=True)
class Loaded:
    """One animal in one photo or frame. `entry` has the box in whole pixels, and EXIF where the source was silent."""

    entry: Entry
    photo_hash: str
    width: int
    height: int
    crop: Crop
    pixel_hash: str = ""
    """Unlike `photo_hash`, it stays the same when the file's tags are edited."""


def load(entry: Entry, find_animals: AnimalFinder | None = None) -> list[Loaded]:
    """Several for a clip, or where `find_animals` sees several. Raises UnreadablePhoto."""
    if entry.problem:
        raise UnreadablePhoto(entry.problem)
    try:
        photo_hash = sha256_of(entry.path)
    except (OSError, ValueError) as error:
        raise unreadable(error) from error
    if is_clip(entry.path):
        found = _load_clip(entry, photo_hash, find_animals)
    else:
        facts = read_facts(entry.path)
        found = _cut_out(entry, photo_hash, facts, lambda scale: decode(entry.path, scale), find_animals)
    if not found:
        raise UnreadablePhoto("no animal was found in it")
    picture = pixel_hash(entry.path)
    return [replace(animal, pixel_hash=picture) for animal in found]


def whole_picture(path: Path, frame_ms: int | None, longest_side: int) -> Image.Image:
    """For showing a photo, reduced to fit."""
    if frame_ms is None:
        facts = read_facts(path)
        image = decode(path, longest_side / max(facts.width, facts.height))
    else:
        from piebald.photos.video import frame_at

        image = frame_at(path, frame_ms)
    image.thumbnail((longest_side, longest_side))
    return image


def _load_clip(entry: Entry, photo_hash: str, find_animals: AnimalFinder | None) -> list[Loaded]:
    from piebald.photos import video

    start = entry.date or video.started_at(entry.path)

    def load_frame(ms: int) -> list[Loaded]:
        image = video.frame_at(entry.path, ms)
        dated = (
            entry.date if entry.frame_ms is not None and entry.date else start and start + timedelta(seconds=ms // 1000)
        )
        frame = replace(entry, frame_ms=ms, date=dated)
        return _cut_out(frame, photo_hash, PhotoFacts(*image.size), lambda _scale: image, find_animals)

    frames = [load_frame(ms) for ms in (video.best_moments(entry.path) if entry.frame_ms is None else [entry.frame_ms])]
    found = [animal for frame in frames for animal in frame]
    if any(len(frame) > 1 for frame in frames):
        return found  # With several animals in view, the clip is not one animal's encounter.
    label = entry.encounter or f"clip {photo_hash[:8]}"
    return [replace(animal, entry=replace(animal.entry, encounter=label)) for animal in found]


def _cut_out(
    entry: Entry,
    photo_hash: str,
    facts: PhotoFacts,
    decoded: Callable[[float], Image.Image],
    find_animals: AnimalFinder | None,
) -> list[Loaded]:
    size = facts.width, facts.height
    boxes: list[Box | None] = [entry.box.within(*size) if entry.box else None]
    if find_animals and not entry.box:
        boxes = [box.within(*size) for box in find_animals(decoded(LONGEST_SIDE * 5 / 3 / max(size)))]
        if not boxes:
            return []
    image = decoded(max(scale_needed(*size, box) for box in boxes))
    dated = replace(entry, date=entry.date or facts.taken_at)
    if entry.latitude is None:
        dated = replace(dated, latitude=facts.latitude, longitude=facts.longitude)
    return [
        Loaded(
            replace(dated, box=box),
            photo_hash,
            *size,
            cut(image, *size, box, crop_key(photo_hash, entry.frame_ms, box)),
        )
        for box in boxes
    ]
