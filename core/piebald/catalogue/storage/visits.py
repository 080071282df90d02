"""How a watcher uses a catalogue: a turn at a time, holding nothing in between."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from piebald.catalogue.storage import locks
from piebald.catalogue.storage.store import Catalogue


class Visitor:
    """Its loaded models last from visit to visit, unless the catalogue was restored or migrated in between."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._catalogue: Catalogue | None = None
        self._left_at: tuple[int, Any] = 0, None

    @contextmanager
    def visit(self, check: Callable[[], object]) -> Iterator[tuple[Catalogue, bool]]:
        """The catalogue, and whether all that was known of it must be forgotten."""
        with locks.turn(self._folder, check):
            kept, self._catalogue = self._catalogue, None
            if kept and not self._goes_on(kept):
                kept.close()
                kept = None
            catalogue = self._catalogue = kept or Catalogue(self._folder, watcher=True)
            try:
                yield catalogue, kept is None
            finally:
                try:
                    self._left_at = (revision := catalogue.revision), _witness(catalogue, revision)
                finally:
                    catalogue.disconnect()

    def close(self) -> None:
        if self._catalogue:
            self._catalogue.close()

    def _goes_on(self, catalogue: Catalogue) -> bool:
        revision, witness = self._left_at
        return catalogue.database.exists() and _witness(catalogue, revision) == witness


def _witness(catalogue: Catalogue, revision: int) -> Any:
    """The history only grows, so while this is the same, nothing has taken the catalogue back before `revision`."""
    line = "SELECT h.id, h.uid, h.at FROM change c JOIN history h ON h.id = c.history_id WHERE c.id = ?"
    return catalogue.format_version, catalogue.tuples(line, revision)
