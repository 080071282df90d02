"""What is new in a folder that a camera saves into."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from piebald.photos.finding import media_under

FileState = tuple[int, int]
"""Size, and time of change in nanoseconds."""

_WHOLE_LOOK_EVERY = 600
"""Seconds. A file that is overwritten in place leaves its folder's time as it was, as some network drives always do."""
_LATEST = 200
"""So many of the files taken last are checked at every look: some cameras write each frame over the one before."""
_COARSEST_CLOCK = 4 * 10**9
"""Nanoseconds. FAT keeps times to two seconds, so a folder that has just changed may change again unseen."""


class FolderScanner:
    def __init__(self, folder: Path, taken: Mapping[str, FileState]) -> None:
        """`taken` has the oldest first."""
        self._folder, self._taken = folder, dict(taken)
        self._last_look: dict[str, FileState] = {}
        self._folders: dict[Path, int | None] = {}
        self._whole_look_due = 0.0

    def arrivals(self) -> dict[str, FileState]:
        """New files that have not grown since the last look: a camera may still be writing the others."""
        if time.monotonic() >= self._whole_look_due:
            self._whole_look_due, self._folders = time.monotonic() + _WHOLE_LOOK_EVERY, {self._folder: None}
        before, self._last_look = self._last_look, {}
        for path in {*before, *islice(reversed(self._taken), _LATEST), *self._in_changed_folders()}:
            with suppress(OSError):
                status = os.stat(path)
                if (state := (status.st_size, status.st_mtime_ns)) != self._taken.get(path):
                    self._last_look[path] = state
        return {path: state for path, state in sorted(self._last_look.items()) if before.get(path) == state}

    def note_taken(self, files: Mapping[str, FileState]) -> None:
        """It may be called while another thread looks."""
        self._taken = {path: state for path, state in self._taken.items() if path not in files} | dict(files)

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
