"""A clip's passes, as crops."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from piebald.errors import UnreadablePhoto
from piebald.photos import video
from piebald.photos.entry import NO_ANIMAL, Clip, Entry, Loaded
from piebald.photos.stretch import Stretch, Way, shared_out
from piebald.progress import Progress
from piebald.tracking.passes import Pass
from piebald.tracking.tracker import Tracker


@dataclass(frozen=True)
class _Cropped:
    """A pass without its whole frames, of which a long clip has too many to hold."""

    way: Way
    prominence: float
    frames: list[Loaded]


def load_passes(entry: Entry, tracker: Tracker, progress: Progress) -> list[Loaded]:
    """The kept frames of each pass, in the order in which the animals came. What the entry says of an animal, such as
    its name, is said of the main pass alone. Raises UnreadablePhoto.
    """
    clip = Clip.of(entry)
    with video.room_for(entry.path):
        passes = [_cropped(clip, each) for each in _passes(clip, tracker, progress)]
    if not passes:
        raise UnreadablePhoto(NO_ANIMAL)
    passes.sort(key=lambda each: (each.way[0][0], each.way[-1][0]))
    main, loaded = max(passes, key=lambda each: each.prominence), []
    for number, each in enumerate(passes, 1):
        moments, span = [frame.entry.frame_ms or 0 for frame in each.frames], (each.way[0][0], each.way[-1][0])
        label = (each is main and entry.encounter) or f"clip {clip.pixel_hash[:8]} pass {number}"
        for frame, ms, part in zip(each.frames, moments, shared_out(each.way, moments), strict=True):
            own = replace(frame.entry, encounter=label, stretch=Stretch(clip.pixel_hash, number, span, ms, part))
            own = replace(own, side=entry.side or own.side) if each is main else replace(own, identity="")
            loaded.append(replace(frame, entry=own))
    return list({each.crop.key: each for each in loaded}.values())


def _passes(clip: Clip, tracker: Tracker, progress: Progress) -> Iterator[Pass]:
    progress.start(f"Following the animals in {clip.entry.path.name}", clip.length_ms // 1000)
    for frame in video.frames(clip.entry.path):
        yield from tracker.see(frame)
        progress.check()
        if (seconds := min((frame.ms - clip.first_ms) // 1000, progress.total) - progress.done) > 0:
            progress.advance(seconds)
    yield from tracker.finish()


def _cropped(clip: Clip, found: Pass) -> _Cropped:
    frames = [
        clip.cut_out(replace(clip.at(kept.frame.ms), box=kept.box, side=kept.side), kept.frame.image())[0]
        for kept in found.frames
    ]
    return _Cropped(found.way, found.prominence, frames)
