"""Which files in a folder are photos or clips."""

import os
from collections.abc import Iterator
from pathlib import Path

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif"}
)
CLIP_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".mpeg", ".wmv"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CLIP_SUFFIXES


def media_under(folder: Path) -> Iterator[Path]:
    """In name order, at any depth. Hidden files, sidecars and catalogues inside the folder are passed over."""
    visited = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited or ("catalogue.sqlite" in files and Path(parent) != folder):
            folders.clear()
            continue
        visited.add(real)
        own = {"crops", "cache", "photos"} if "catalogue.sqlite" in files else set()
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _SYSTEM_FOLDERS | own)
        for name in sorted(files):
            if name[0] != "." and Path(name).suffix.lower() in PHOTO_SUFFIXES | CLIP_SUFFIXES:
                yield Path(parent, name)


def is_on_memory_card(path: Path) -> bool:
    """Cameras write into a folder named DCIM (the DCF standard), and the card is wiped for the next trip."""
    return any(part.upper() == "DCIM" for part in path.absolute().parts)
