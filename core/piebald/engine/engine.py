"""A catalogue's matcher, kept in step with its seeds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from piebald.catalogue import seeds, suggestions
from piebald.catalogue.changes import changes_since
from piebald.catalogue.files import close_ups
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.loading import make_describer
from piebald.errors import PiebaldError
from piebald.features import weights
from piebald.matching.terms import Seed, stranger_share
from piebald.progress import Progress

if TYPE_CHECKING:
    from piebald.matching.learning.calibration import Calibration
    from piebald.matching.matcher import Matcher

_making = threading.Lock()
_PATIENCE = 0.05
"""Seconds."""


@dataclass(frozen=True)
class WorkerState:
    """What another process needs, beside the catalogue and its cache, to give an engine's very answers."""

    models: tuple[str, ...]
    calibration: "Calibration"


class Engine:
    def __init__(self, catalogue: Catalogue, device: str | None, progress: Progress) -> None:
        from piebald.matching.matcher import Matcher

        self.catalogue, self.device, self.embedding = catalogue, device, embedding_of(catalogue)
        cache = catalogue.folder / "cache"
        self.describer = make_describer(self.embedding, device, cache, partial(close_ups.picture, catalogue), progress)
        self.describer.cache.keys_in_use = partial(seeds.keys_in_use, catalogue)
        self._matcher = Matcher(self.describer, folder=cache)
        self._revision: int | None = None
        self._lock = threading.RLock()
        self._sharers = 0
        self._sharer_left = threading.Condition()

    @property
    def device_name(self) -> str:
        """Asking may import torch and try the GPU."""
        from piebald.features.device import device_name

        return device_name(self.describer.networks.device)

    @property
    def models(self) -> str:
        """What the history records beside a confirmed suggestion."""
        missing = self.describer.networks.missing
        networks = [
            file.title
            for name, file in weights.KNOWN.items()
            if name not in missing and name != weights.DEFAULT_EMBEDDING
        ]
        return ", ".join([self.describer.embedding_id] * bool(self.describer.embedder) + ["RootSIFT", *networks])

    @contextmanager
    def matcher(self, progress: Progress) -> Iterator["Matcher"]:
        """Up to date with every decision so far, and this thread's alone."""
        with self._lock:
            self._await_sharers()
            self._catch_up(progress)
            yield self._matcher

    @contextmanager
    def shared_matcher(self, progress: Progress) -> Iterator["Matcher"]:
        """As up to date, but only to identify with, which any number of threads may do at once."""
        with self._lock:
            self._catch_up(progress)
            with self._sharer_left:
                self._sharers += 1
        try:
            yield self._matcher
        finally:
            with self._sharer_left:
                self._sharers -= 1
                self._sharer_left.notify_all()

    @contextmanager
    def matcher_to_read(self, progress: Progress) -> Iterator["Matcher"]:
        """For what a person is waiting for. Beside a job that has the matcher, it has the seeds that the job has."""
        gallery = self._matcher.gallery
        while not (is_free := self._lock.acquire(timeout=_PATIENCE)) and not gallery.at_slot:
            progress.check()
        if is_free:
            try:
                self._catch_up(progress)
            finally:
                self._lock.release()
        with gallery.steady:
            yield self._matcher

    def worker_state(self) -> WorkerState | None:
        """None if the index could not be saved, since each process would then have to study every seed."""
        matcher = self._matcher
        return WorkerState((self.models, matcher.signature), matcher.calibration) if matcher.gallery.is_saved else None

    def take_over(self, worker_state: WorkerState) -> None:
        """From here on it adds features to the cache, and leaves all else there to the engine that it helps."""
        matcher = self._matcher
        if worker_state.models != (self.models, matcher.signature):
            raise PiebaldError("A helper has other models than the job that it is to help.")
        self.describer.cache.keys_in_use, matcher.gallery.saves = None, False
        self._follow_decisions()
        matcher.sync(Progress(), settle=True)
        matcher.calibration = worker_state.calibration

    def key_for(self, key: str, preset: str) -> str:
        return self._matcher.key_for(key, preset)

    def close(self) -> None:
        self.describer.cache.close()

    def _await_sharers(self) -> None:
        with self._sharer_left:
            self._sharer_left.wait_for(lambda: not self._sharers)

    def _catch_up(self, progress: Progress) -> None:
        self._follow_decisions()
        self._matcher.sync(progress)

    def _follow_decisions(self) -> None:
        catalogue, gallery = self.catalogue, self._matcher.gallery
        with catalogue.snapshot():
            if self._revision is None:
                gallery.change(Seed(*row) for row in seeds.active(catalogue))
            elif changes := changes_since(catalogue, self._revision):
                present = [Seed(*row) for row in seeds.active(catalogue, changes.seeds)]
                if changes.seeds:
                    self._await_sharers()
                gallery.change(present, removed=changes.seeds - {seed.id for seed in present})
            else:
                return
            self._matcher.stranger_share = stranger_share(*suggestions.strangers_met(catalogue))
            self._revision = catalogue.revision


def engine_for(catalogue: Catalogue, device: str | None = None, progress: Progress | None = None) -> Engine:
    """Without `device`, the one already in use, else the best there is."""
    with _making:
        engine: Engine | None = catalogue.services.get(Engine)
        if engine is None or engine.embedding != embedding_of(catalogue) or device not in (None, engine.device):
            device = device or (engine.device if engine else None)
            engine = catalogue.services[Engine] = Engine(catalogue, device, progress or Progress())
        return engine


def restart(catalogue: Catalogue) -> None:
    """After weights have arrived."""
    from piebald.features.networks import networks_on

    networks_on.cache_clear()
    catalogue.services.pop(Engine, None)


def embedding_of(catalogue: Catalogue) -> str:
    name = catalogue.setting("embedding", weights.DEFAULT_EMBEDDING)
    architecture, equals, file = name.rpartition("=")
    return f"{architecture}{equals}{catalogue.folder / file}" if file.startswith("models/") else name
