"""What a catalogue holds, and finding its photos again after they have moved."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from piebald.catalogue import pictures, reading
from piebald.catalogue.history import Decision
from piebald.catalogue.records import Photo
from piebald.catalogue.store import Catalogue
from piebald.errors import PiebaldError
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.files import sha256_of
from piebald.photos.finding import media_under
from piebald.progress import Progress
from piebald.wording import count


def info(catalogue: Catalogue) -> dict[str, Any]:
    names = reading.names(catalogue)
    return {
        "individuals": len(names),
        **{
            f"{table}s": catalogue.value(f"SELECT count(*) FROM {table}")
            for table in ("photo", "sighting", "encounter", "seed")
        },
        "pending": catalogue.value("SELECT count(*) FROM sighting WHERE status = 'pending'"),
        "missing_photos": len(missing_photos(catalogue)),
        "embedding": catalogue.setting("embedding", DEFAULT_EMBEDDING),
        "format_version": catalogue.format_version,
        "names": names,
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
    """By content, so renamed photos are found too."""
    if not os.path.isdir(folder):
        raise PiebaldError(f"{folder} is not a folder.")
    missing = defaultdict(list)
    for photo in missing_photos(catalogue):
        missing[photo.hash].append(photo)
    old_names = {Path(photos[0].path).name for photos in missing.values()}
    files = sorted(media_under(Path(folder)), key=lambda path: path.name not in old_names) if missing else []
    decision, found = Decision(catalogue, "relink", "Found moved photos again"), 0
    for path in (progress or Progress()).track("Looking for the photos", files, len(files)):
        if not missing:
            break
        if path.is_file() and os.access(path, os.R_OK):
            for photo in missing.pop(sha256_of(path), []):
                with decision.batch():
                    decision.update("photo", photo.id, **pictures.path_columns(catalogue, path))
                found += 1
    return Relinked(found, sum(map(len, missing.values())))
