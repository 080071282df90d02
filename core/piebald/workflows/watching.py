"""A folder that a camera drops photos into."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from piebald.catalogue import editing
from piebald.catalogue.history import decide, unattended
from piebald.catalogue.store import Catalogue
from piebald.errors import UnreadablePhoto
from piebald.exchange.source import Source
from piebald.files import write_atomically
from piebald.photos.decode import read_facts
from piebald.photos.entry import Entry
from piebald.photos.finding import media_under
from piebald.progress import Progress
from piebald.workflows.identifying import identify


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
        with suppress(OSError, ValueError):
            self._taken = dict(json.loads(self._record.read_bytes()))

    def arrivals(self) -> list[Path]:
        """New files that have not grown since the last look: a camera may still be writing the others."""
        before, self._last_look = self._last_look, {}
        for path in media_under(self.folder):
            with suppress(OSError):
                self._last_look[str(path)] = [path.stat().st_size, path.stat().st_mtime_ns]
        return [
            Path(path) for path, state in self._last_look.items() if before.get(path) == state != self._taken.get(path)
        ]

    def take(self, paths: list[Path], progress: Progress | None = None, **options: Any) -> int:
        """Identify them into the queue. They are copied in, because cameras overwrite their old photos."""
        states = {str(path): self._last_look.get(str(path), []) for path in paths}
        source = Source("watched folder", [_dated(path) for path in paths])
        with unattended():
            results = identify(self.catalogue, source, queue=True, copy=True, progress=progress, **options)
        self._taken |= states
        write_atomically(self._record, json.dumps(self._taken).encode())
        return sum(not each.error for each in results)


def _dated(path: Path) -> Entry:
    """Many barn cameras write no EXIF; a file that has just arrived is as old as its photo."""
    entry = Entry(path, str(path))
    with suppress(UnreadablePhoto, OSError):
        return replace(entry, date=read_facts(path).taken_at or datetime.fromtimestamp(int(path.stat().st_mtime)))
    return entry
