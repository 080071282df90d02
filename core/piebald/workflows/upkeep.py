"""What a catalogue holds, and finding its photos again after they have moved."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from piebald.catalogue import reading
from piebald.catalogue.files import originals, pictures
from piebald.catalogue.history import Decision
from piebald.catalogue.records import Photo
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.photos.entry import Entry, load
from piebald.photos.finding import CLIP_SUFFIXES, media_under
from piebald.progress import Progress
from piebald.wording import count


def info(catalogue: Catalogue) -> dict[str, Any]:
    """Counts, names and versions, as `piebald info` prints them."""
    with catalogue.snapshot():
        names = reading.names(catalogue)
        return {
            "individuals": len(names),
            **reading.counts(catalogue),
            "missing_photos": len(missing_photos(catalogue)),
            "embedding": catalogue.setting("embedding", DEFAULT_EMBEDDING),
            "format_version": catalogue.format_version,
            "names": names,
            "id": catalogue.uid,
        }


def missing_photos(catalogue: Catalogue) -> list[Photo]:
    return [photo for photo in reading.photos(catalogue) if pictures.original(catalogue, photo) is None]


@dataclass(frozen=True)
class Relinked:
    found: int
    still_missing: int

    def __str__(self) -> str:
        return f"Found {count(self.found, 'photo')} again; {self.still_missing:,} still missing."


def relink(catalogue: Catalogue, folder: str | os.PathLike[str], *, progress: Progress | None = None) -> Relinked:
    """By content, so renamed and retagged photos are found too."""
    if not os.path.isdir(folder):
        raise PiebaldError(f"{folder} is not a folder.")
    missing = defaultdict(list)
    for photo in missing_photos(catalogue):
        for clue in filter(None, (photo.hash, photo.pixel_hash or Path(photo.path).name)):
            missing[clue].append(photo)
    wanted = {photo for photos in missing.values() for photo in photos}
    old_names = {Path(photo.path).name for photo in wanted}
    files = sorted(media_under(Path(folder)), key=lambda path: path.name not in old_names) if wanted else []
    found, old_photos = 0, _OldPhotos(catalogue, wanted)
    with Decision(catalogue, "relink", "Found moved photos again").running() as decision:
        for path in (progress or Progress()).track("Looking for the photos", files, len(files)):
            if not wanted:
                break
            for photo in chain(_likely(catalogue, path, missing), old_photos.like(path)):
                if photo in wanted and originals.is_photo(catalogue, path, photo):
                    with decision.batch():
                        decision.update("photo", photo.id, **pictures.path_columns(catalogue, path))
                    wanted.remove(photo)
                    found += 1
                    if photo.frame_ms is None:  # A clip holds many.
                        break
    return Relinked(found, len(wanted))


class _OldPhotos:
    """Format 1 kept no hash of the picture alone, so a renamed and retagged photo is sought by its size and time."""

    def __init__(self, catalogue: Catalogue, wanted: set[Photo]) -> None:
        self._catalogue, self._wanted = catalogue, wanted
        self._known = {photo.hash for photo in reading.photos(catalogue)}
        self._by_size: defaultdict[tuple[int, int], list[Photo]] = defaultdict(list)
        for photo in sorted(wanted, key=lambda photo: photo.id):
            if not photo.pixel_hash and photo.frame_ms is None:
                self._by_size[photo.width, photo.height].append(photo)

    def like(self, path: Path) -> Iterator[Photo]:
        if not self._by_size or path.suffix.lower() in CLIP_SUFFIXES:
            return
        try:
            if originals.file_hash(self._catalogue, path) in self._known:
                return
            loaded = load(Entry(path, str(path)))[0]
        except (OSError, UnreadablePhoto):
            return
        left = [photo for photo in self._by_size.get((loaded.width, loaded.height), ()) if photo in self._wanted]
        same_time = [photo for photo in left if photo.taken_at == loaded.entry.date]
        yield from (same_time or left)[: originals.CANDIDATES_TRIED]


def _likely(catalogue: Catalogue, path: Path, missing: dict[str, list[Photo]]) -> list[Photo]:
    with suppress(OSError, UnreadablePhoto):
        if path.is_file():
            exact = missing.get(originals.file_hash(catalogue, path))
            return exact or missing.get(originals.picture_hash(catalogue, path)) or missing.get(path.name, [])
    return []
