"""Entries to crops, in parallel and in order. A bad file is named, and the rest go on."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue.files import pictures
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.loading import animal_finder
from piebald.errors import PiebaldError, UnreadablePhoto, WeightsUnavailable
from piebald.exchange.source import Source
from piebald.features import hub_models
from piebald.parallel import read_ahead
from piebald.photos.box import Box
from piebald.photos.detect import Detector
from piebald.photos.entry import AnimalFinder, Entry, Loaded, load
from piebald.photos.finding import is_on_memory_card
from piebald.progress import Progress, Within

if TYPE_CHECKING:
    from piebald.tracking.tracker import Tracker


@dataclass(frozen=True)
class Skipped:
    entry: Entry
    reason: str

    def __str__(self) -> str:
        row = f"row {self.entry.row}"
        where = f"{self.entry.given} ({row})" if self.entry.given and self.entry.row else self.entry.given or row
        return f"Skipped {where}: {self.reason.rstrip('.')}."


def load_each(
    entries: Sequence[Entry], progress: Progress, detect: bool | str = False, device: str | None = None
) -> Iterator[list[Loaded] | Skipped]:
    """One item for each entry."""
    for outcome in read_ahead(loader(detect, device, progress), entries):
        progress.check()
        if isinstance(outcome, Skipped):
            progress.notice(str(outcome))
        yield outcome


def loader(detect: bool | str, device: str | None, progress: Progress) -> Callable[[Entry], list[Loaded] | Skipped]:
    """`detect` is True to take every animal in a photo, or a Hugging Face detector's name. A clip always gives all its
    passes, frame by frame.
    """
    finder = animal_finder(device, progress) if detect is True else _detector(detect, device) if detect else None

    def attempt(entry: Entry) -> list[Loaded] | Skipped:
        try:
            if entry.is_whole_clip:
                return load_clip(entry, device, Within(progress), None if detect is True else finder)
            return load(entry, finder or (animal_finder(device, Within(progress)) if entry.region else None))
        except UnreadablePhoto as error:
            return Skipped(entry, str(error))

    return attempt


def new_tracker(
    device: str | None, progress: Progress, *, region: Box | None = None, endless: bool = False
) -> "Tracker":
    from piebald.tracking.tracker import Tracker

    return Tracker(animal_finder(device, progress).animal_map, region, endless=endless)


def main_animal(entry: Entry, device: str | None, progress: Progress) -> Loaded:
    """A photo, or a frame of a clip's main pass. Raises UnreadablePhoto."""
    if not entry.is_whole_clip:
        return load(entry)[0]
    frames = load_clip(replace(entry, identity="main"), device, progress)
    own = [each for each in frames if each.entry.identity] or frames
    return replace(middle := own[len(own) // 2], entry=replace(middle.entry, identity=entry.identity))


def announce(source: Source, progress: Progress) -> list[Entry]:
    for warning in [*source.warnings, *(source.left_out if not source.columns else ())]:
        progress.notice(warning)
    return source.entries


def nothing_usable(skipped: Sequence[Skipped]) -> PiebaldError:
    if not skipped:
        return PiebaldError("There are no photos to work on.")
    return PiebaldError(
        f"None of the photos could be used ({skipped[0].entry.given}: {skipped[0].reason.rstrip('.')})."
    )


def keep_files(catalogue: Catalogue, loaded: Loaded, copy: bool | None) -> Path:
    """Save the crop, and copy the original in if asked or if it is on a memory card. Returns the path to record."""
    pictures.save_crop(catalogue, loaded.crop)
    path = loaded.entry.path
    return (
        pictures.copy_inside(catalogue, path, loaded.photo_hash)
        if (is_on_memory_card(path) if copy is None else copy)
        else path
    )


def load_clip(
    entry: Entry, device: str | None, progress: Progress, detector: AnimalFinder | None = None
) -> list[Loaded]:
    """The kept frames of all its passes, by the probe unless a `detector` is given. Raises UnreadablePhoto."""
    from piebald.tracking.clips import load_passes
    from piebald.tracking.search import map_from_boxes
    from piebald.tracking.tracker import Tracker

    if detector:
        return load_passes(entry, Tracker(map_from_boxes(detector), entry.region), progress)
    try:
        tracker = new_tracker(device, progress, region=entry.region)
    except WeightsUnavailable as error:
        progress.notice(f"Only the middle frame of {entry.given} is used, and it gets no name unseen. {error}")
        return load(entry.named(""))
    return load_passes(entry, tracker, progress)


@lru_cache(1)
def _detector(name: str, device: str | None) -> Detector:
    from piebald.features.device import choose_device
    from piebald.features.runner import Runner

    if os.path.isfile(name):
        raise PiebaldError(f"{name} is a file, not a detector; put --detect after the photos.")
    offered = hub_models.named(name)
    place = str(hub_models.obtain(offered, Progress())) if offered else name
    try:
        return Detector(place, partial(Runner, device=choose_device(device), reduced=False))
    except WeightsUnavailable as error:
        raise hub_models.unavailable(name, error.__cause__ or error) from error
