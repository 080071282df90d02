"""What a catalogue holds, and finding its photos again after they have moved."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from piebald.catalogue import originals, pictures, reading
from piebald.catalogue.history import Decision
from piebald.catalogue.records import Photo
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.photos.finding import media_under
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
    found = 0
    with Decision(catalogue, "relink", "Found moved photos again").running() as decision:
        for path in (progress or Progress()).track("Looking for the photos", files, len(files)):
            if not wanted:
                break
            for photo in _likely(catalogue, path, missing):
                if photo in wanted and originals.is_photo(catalogue, path, photo):
                    with decision.batch():
                        decision.update("photo", photo.id, **pictures.path_columns(catalogue, path))
                    wanted.remove(photo)
                    found += 1
    return Relinked(found, len(wanted))


def _likely(catalogue: Catalogue, path: Path, missing: dict[str, list[Photo]]) -> list[Photo]:
    """A retagged photo of format 1, which has no hash of its picture, is tried only under its old name."""
    with suppress(OSError, UnreadablePhoto):
        if path.is_file():
            exact = missing.get(originals.file_hash(catalogue, path))
            return exact or missing.get(originals.picture_hash(catalogue, path)) or missing.get(path.name, [])
    return []
