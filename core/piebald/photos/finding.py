"""Which files in a folder are photos or clips."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

_RAW = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw x3f"
RAW_SUFFIXES = frozenset(f".{each}" for each in _RAW.split())
PHOTO_SUFFIXES = RAW_SUFFIXES | frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic", ".heif", ".hif", ".avif"}
)
CLIP_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".m2ts", ".mpg", ".mpeg", ".wmv", ".asf", ".3gp"}
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CLIP_SUFFIXES


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_SUFFIXES


def is_media(name: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in PHOTO_SUFFIXES or suffix in CLIP_SUFFIXES


def is_clutter(name: str) -> bool:
    """Hidden files, sidecars, and what file managers leave behind."""
    return name.startswith(".") or name.lower().endswith(("thumbs.db", "desktop.ini", ".xmp", ".aae", ".thm"))


def media_under(
    folder: Path,
    passed_over: Callable[[Path, str], object] = lambda _path, _why: None,
    enters: Callable[[Path], bool] = lambda _folder: True,
) -> Iterator[Path]:
    """In name order, at any depth. `passed_over` hears of everything else, and why; clutter comes with no reason."""
    visited = set()

    def closed(error: OSError) -> None:
        passed_over(Path(error.filename), f"the folder cannot be opened ({error.strerror})")

    for parent, folders, files in os.walk(folder, onerror=closed, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited or ("catalogue.sqlite" in files and Path(parent) != folder):
            passed_over(
                Path(parent), "it is a link to a folder already read" if real in visited else "it is a catalogue"
            )
            folders.clear()
            continue
        visited.add(real)
        unwanted = _SYSTEM_FOLDERS | ({"crops", "cache", "photos", "cameras"} if "catalogue.sqlite" in files else set())
        hidden = {name for name in folders if name[0] == "." or name in unwanted}
        folders[:] = [name for name in sorted(set(folders) - hidden) if enters(Path(parent, name))]
        for name in sorted([*files, *hidden]):
            if name in hidden or is_clutter(name):
                passed_over(Path(parent, name), "")
            elif _is_special(Path(parent, name)):
                passed_over(Path(parent, name), "it is a pipe or a device, not a file")
            elif is_media(name):
                yield Path(parent, name)
            else:
                passed_over(Path(parent, name), "it is not a photo or clip that Piebald reads")


def _is_special(path: Path) -> bool:
    return not os.path.isfile(path) and os.path.exists(path)


def is_on_memory_card(path: Path) -> bool:
    """Cameras write into a folder named DCIM (the DCF standard), and the card is wiped for the next trip."""
    return any(part.upper() == "DCIM" for part in path.absolute().parts)
