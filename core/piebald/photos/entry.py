"""What a source says about one photo, and what loading it gives."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from PIL import Image

from piebald.errors import UnreadablePhoto
from piebald.files import sha256_of
from piebald.photos.box import Box
from piebald.photos.clock import LocalTime
from piebald.photos.crop import LONGEST_PX, Crop, crop_key, cut, scale_needed
from piebald.photos.decode import decode, read_facts, room_for, unreadable
from piebald.photos.finding import is_clip, is_raw
from piebald.photos.fingerprint import pixel_hash
from piebald.photos.stretch import Stretch
from piebald.photos.tags import PhotoFacts

NO_ANIMAL = "no animal was found in it"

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
    zone_assumed: bool = False
    frame_number: int | None = None
    """A clip's frame by its count from 0. Loading finds its exact `frame_ms`."""
    location_id: str = ""
    """What another system, such as a Wildbook, calls the site."""
    is_cover: bool = False
    stretch: Stretch | None = None
    """For a kept frame of a pass."""
    region: Box | None = None
    """The only part of the picture in which to look for animals; relative."""

    @property
    def is_whole_clip(self) -> bool:
        return is_clip(self.path) and self.frame_ms is None and self.frame_number is None and self.box is None

    @property
    def time(self) -> LocalTime | None:
        return LocalTime(self.date, self.utc_offset, self.zone_assumed) if self.date else None

    def named(self, name: str, doubt: str = "") -> "Entry":
        """A doubtful name is never kept, so nothing can enrol it."""
        return replace(self, identity="" if doubt else name, doubt=doubt)

    def at(self, time: LocalTime | None) -> "Entry":
        if time is None:
            return self
        return replace(self, date=time.clock, utc_offset=time.utc_offset, zone_assumed=time.zone_assumed)

    def completed_by(self, facts: PhotoFacts) -> "Entry":
        """With the file's own time and position where the source was silent."""
        stated = self.time
        is_same = stated and facts.time and stated.clock == facts.time.clock and stated.utc_offset is None
        entry = self.at(stated.set_by(facts.time) if stated and not is_same else facts.time)
        return (
            entry if self.latitude is not None else replace(entry, latitude=facts.latitude, longitude=facts.longitude)
        )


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

    @property
    def pass_number(self) -> int | None:
        return self.entry.stretch.number if self.entry.stretch else None


def by_pass(animals: Sequence[Loaded]) -> list[list[int]]:
    """Places in `animals`: a list for each pass, and last one for all that are of no pass, if there are any."""
    passes: dict[tuple[str, int], list[int]] = {}
    others = []
    for place, animal in enumerate(animals):
        if stretch := animal.entry.stretch:
            passes.setdefault((stretch.recording, stretch.number), []).append(place)
        else:
            others.append(place)
    return [each for each in (*passes.values(), others) if each]


def overlap_in_time(first: Entry, second: Entry) -> bool:
    """Whether they are of two passes that were in view at once."""
    return bool(first.stretch and second.stretch and first.stretch.overlaps(second.stretch))


def in_view_together(first: Loaded, second: Loaded) -> bool:
    """Whether they are surely two animals: side by side in one picture, or in passes that overlap."""
    is_one_picture = (first.photo_hash, first.entry.frame_ms) == (second.photo_hash, second.entry.frame_ms)
    return (is_one_picture and first.crop.key != second.crop.key) or overlap_in_time(first.entry, second.entry)


def load(entry: Entry, find_animals: AnimalFinder | None = None) -> list[Loaded]:
    """One picture: of a clip, the frame that the entry names, or else its middle. Several where `find_animals` sees
    several. Raises UnreadablePhoto.
    """
    found = (_load_frame if is_clip(entry.path) else _load_photo)(entry, find_animals)
    if not found:
        raise UnreadablePhoto(NO_ANIMAL)
    return found


@dataclass(frozen=True)
class Clip:
    """What all frames of a clip have in common."""

    entry: Entry
    """With the time at which it starts."""
    photo_hash: str
    pixel_hash: str
    first_ms: int
    length_ms: int

    @classmethod
    def of(cls, entry: Entry) -> "Clip":
        from piebald.photos import video

        path, photo_hash = entry.path, _hash_of(entry)
        return cls(entry.completed_by(video.read_facts(path)), photo_hash, pixel_hash(path), *video.span_ms(path))

    def at(self, ms: int) -> Entry:
        start = self.entry.date
        return replace(
            self.entry, frame_ms=ms, date=start and start + timedelta(seconds=max(ms - self.first_ms, 0) // 1000)
        )

    def cut_out(self, frame: Entry, image: Image.Image, find_animals: AnimalFinder | None = None) -> list[Loaded]:
        animals = _cut_out(frame, self.photo_hash, image.size, lambda _scale: image, find_animals)
        return [replace(animal, pixel_hash=self.pixel_hash) for animal in animals]


def start_by_file(path: Path) -> datetime:
    """A clip's file is last written when the clip ends."""
    from piebald.photos import video

    length_ms = video.span_ms(path)[1] if is_clip(path) else 0
    return datetime.fromtimestamp(int(path.stat().st_mtime) - length_ms // 1000)


def with_file_times(entries: Sequence[Entry]) -> list[Entry]:
    """Clips that hold no date get their file's own time, which on a camera's card is when they ended."""

    def dated(entry: Entry) -> Entry:
        with suppress(UnreadablePhoto, OSError):
            if is_clip(entry.path) and not (entry.date or entry.problem or facts_of(entry.path).time):
                return replace(entry, date=start_by_file(entry.path))
        return entry

    return [dated(each) for each in entries]


def facts_of(path: Path) -> PhotoFacts:
    """Of a photo or a clip, without decoding. Raises UnreadablePhoto."""
    if not is_clip(path):
        return read_facts(path)
    from piebald.photos import video

    return video.read_facts(path)


def whole_picture(path: Path, frame_ms: int | None, longest_px: int) -> Image.Image:
    """For showing a photo, reduced to fit."""
    if frame_ms is None:
        facts = read_facts(path)
        with room_for(path):
            image = decode(path, longest_px / max(facts.width, facts.height))
            image.thumbnail((longest_px, longest_px))
    else:
        from piebald.photos import video

        with video.room_for(path):
            image = video.frame_at(path, frame_ms)
            image.thumbnail((longest_px, longest_px))
    return image


def _hash_of(entry: Entry) -> str:
    if entry.problem:
        raise UnreadablePhoto(entry.problem)
    try:
        return sha256_of(entry.path)
    except (OSError, ValueError) as error:
        raise unreadable(error) from error


def _load_photo(entry: Entry, find_animals: AnimalFinder | None) -> list[Loaded]:
    path, photo_hash, facts = entry.path, _hash_of(entry), read_facts(entry.path)
    whole = cache(lambda: decode(path))
    is_quicker_when_small = is_raw(path) or path.suffix.lower().startswith(".j")
    with room_for(path):
        found = _cut_out(
            entry.completed_by(facts),
            photo_hash,
            (facts.width, facts.height),
            lambda scale: decode(path, scale) if is_quicker_when_small else whole(),
            find_animals,
        )
        picture = pixel_hash(path, whole)
        whole.cache_clear()
    return [replace(animal, pixel_hash=picture) for animal in found]


def _load_frame(entry: Entry, find_animals: AnimalFinder | None) -> list[Loaded]:
    from piebald.photos import video

    path, clip = entry.path, Clip.of(entry)
    with video.room_for(path):
        if entry.is_whole_clip:
            ms = video.time_of_middle(path)
        elif entry.frame_number is not None or entry.frame_ms is None:
            ms = video.time_of_frame(path, entry.frame_number or 0)
        else:
            ms = entry.frame_ms
        is_frames_own_date = entry.date and entry.frame_ms is not None and entry.frame_number is None
        frame = clip.entry if is_frames_own_date else clip.at(ms)
        found = clip.cut_out(frame, video.frame_at(path, ms), find_animals)
    if len(found) > 1:
        return found  # With several animals in view, the clip is not one animal's encounter.
    label = entry.encounter or f"clip {clip.photo_hash[:8]}"
    return [replace(animal, entry=replace(animal.entry, encounter=label)) for animal in found]


def _cut_out(
    entry: Entry,
    photo_hash: str,
    size: tuple[int, int],
    decoded: Callable[[float], Image.Image],
    find_animals: AnimalFinder | None,
) -> list[Loaded]:
    boxes: list[Box | None] = [entry.box.within(*size) if entry.box else None]
    if find_animals and not entry.box:
        scene = decoded(LONGEST_PX * 5 / 3 / max(size))
        boxes = [box.within(*size) for box in _animals_in(scene, entry.region, find_animals)]
        if not boxes:
            return []
    image = decoded(max(scale_needed(*size, box) for box in boxes))
    return [
        Loaded(
            replace(entry, box=box),
            photo_hash,
            *size,
            cut(image, *size, box, crop_key(photo_hash, entry.frame_ms, box)),
        )
        for box in boxes
    ]


def _animals_in(scene: Image.Image, region: Box | None, find_animals: AnimalFinder) -> list[Box]:
    part = region.within(*scene.size) if region else None
    if not (region and part):
        return find_animals(scene)
    seen = find_animals(scene.crop((part.x, part.y, part.x + part.width, part.y + part.height)))
    return [box.placed_in(region) for box in seen]
