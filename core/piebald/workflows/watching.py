"""A folder that a camera drops photos into."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from piebald.catalogue.decisions import editing
from piebald.catalogue.history import decide, unattended
from piebald.catalogue.storage.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.exchange.source import Source
from piebald.files import write_atomically
from piebald.photos.decode import read_facts
from piebald.photos.entry import Entry
from piebald.photos.finding import media_under
from piebald.progress import Progress
from piebald.workflows.identifying import identify

_WHOLE_LOOK_EVERY = 600
"""Seconds. A file that is overwritten in place leaves its folder's time as it was, as some network drives always do."""
_LATEST = 200
"""So many of the files taken last are checked at every look: some cameras write each frame over the one before."""
_COARSEST_CLOCK = 4 * 10**9
"""Nanoseconds. FAT keeps times to two seconds, so a folder that has just changed may change again unseen."""


def watch(catalogue: Catalogue, folder: Path | None) -> None:
    with decide(
        catalogue, "setting", "Started watching a folder" if folder else "Stopped watching a folder"
    ) as decision:
        editing.set_setting(decision, "watched_folder", folder and str(folder.absolute()))


class Watcher:
    def __init__(self, catalogue: Catalogue, folder: Path) -> None:
        self.catalogue, self.folder = catalogue, folder
        self._record = catalogue.folder / "cache" / "watched.json"
        self._last_look: dict[str, list[int]] = {}
        self._taken: dict[str, list[int]] = {}
        self._folders: dict[Path, int | None] = {}
        self._whole_look_due = 0.0
        with suppress(OSError, ValueError):
            self._taken = dict(json.loads(self._record.read_bytes()))

    def arrivals(self) -> list[Path]:
        """New files that have not grown since the last look: a camera may still be writing the others."""
        if time.monotonic() >= self._whole_look_due:
            self._whole_look_due, self._folders = time.monotonic() + _WHOLE_LOOK_EVERY, {self.folder: None}
        before, self._last_look = self._last_look, {}
        for path in {*before, *islice(reversed(self._taken), _LATEST), *self._in_changed_folders()}:
            with suppress(OSError):
                status = os.stat(path)
                if (state := [status.st_size, status.st_mtime_ns]) != self._taken.get(path):
                    self._last_look[path] = state
        return sorted(Path(path) for path, state in self._last_look.items() if before.get(path) == state)

    def _in_changed_folders(self) -> Iterator[str]:
        """A folder's own time changes when a file comes into it, so the others need not be listed."""

        def has_changed(folder: Path) -> bool:
            try:
                changed = folder.stat().st_mtime_ns
            except OSError:
                changed = 0
            seen, is_fresh = self._folders.get(folder), abs(time.time_ns() - changed) < _COARSEST_CLOCK
            self._folders[folder] = None if is_fresh else changed
            return changed != seen

        def is_new(folder: Path) -> bool:
            is_loop = folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())
            is_wanted = folder not in self._folders and not is_loop and not (folder / "catalogue.sqlite").exists()
            return is_wanted and has_changed(folder)

        for folder in [each for each in list(self._folders) if has_changed(each)]:
            yield from map(str, media_under(folder, enters=is_new))

    def take(self, paths: list[Path], progress: Progress | None = None, **options: Any) -> int:
        """Identify them into the queue. They are copied in, because cameras overwrite their old photos."""
        states = {str(path): self._last_look.get(str(path), []) for path in paths}
        source = Source("watched folder", [_dated(path) for path in paths])
        with unattended():
            results = identify(self.catalogue, source, queue=True, copy=True, progress=progress, **options)
        self._taken = {path: state for path, state in self._taken.items() if path not in states} | states
        write_atomically(self._record, json.dumps(self._taken).encode())
        return sum(not each.error for each in results)


def _dated(path: Path) -> Entry:
    """Many barn cameras write no EXIF; a file that has just arrived is as old as its photo."""
    entry = Entry(path, str(path))
    with suppress(UnreadablePhoto, OSError):
        return replace(entry, date=read_facts(path).taken_at or datetime.fromtimestamp(int(path.stat().st_mtime)))
    return entry
