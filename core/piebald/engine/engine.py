"""A catalogue's matcher, kept in step with its seeds."""

import threading
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from piebald.catalogue import seeds, suggestions
from piebald.catalogue.changes import changes_since
from piebald.catalogue.files import close_ups
from piebald.catalogue.storage.store import Catalogue
from piebald.engine import probes
from piebald.engine.loading import fetch_weights, make_describer
from piebald.errors import PiebaldError
from piebald.features import weights
from piebald.matching.presets import DEFAULT_PRESET, preset_named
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

    method: str
    calibration: "Calibration"


class Engine:
    def __init__(self, catalogue: Catalogue, device: str | None, progress: Progress) -> None:
        from piebald.matching.matcher import Matcher

        self.catalogue, self.device, self.embedding = catalogue, device, embedding_of(catalogue)
        cache = catalogue.folder / "cache"
        describer = make_describer(self.embedding, device, cache, partial(close_ups.picture, catalogue), progress)
        self._probe = probes.saved(catalogue)
        self.describer = describer.with_probe(self._probe)
        self.describer.cache.keys_in_use = partial(seeds.keys_in_use, catalogue)
        self._matcher = Matcher(self.describer, folder=cache)
        self._revision: int | None = None
        self._updating, self._learning = threading.RLock(), threading.Lock()

    @property
    def device_name(self) -> str:
        """Asking may import torch and try the GPU."""
        from piebald.features.device import device_name

        return device_name(self.describer.networks.device)

    def models(self, preset: str) -> str:
        """What the history records beside a confirmed suggestion."""
        embedding = self.describer.embedding_id if self.describer.embedder else ""
        return preset_named(preset).models(embedding, frozenset(self.describer.networks.missing))

    def method(self, preset: str) -> str:
        """A suggestion that was made by another is out of date."""
        return f"{self._matcher.signature} {preset_named(preset).signature} {self.models(preset)}"

    def matcher(self, progress: Progress, *, wait: bool = True) -> "Matcher":
        """Up to date with every decision so far. Nobody changes it, so any thread may use it for as long as it likes.

        Without `wait`, for what a person is waiting for: while a job takes in new seeds, it has those from before.
        """
        while not self._updating.acquire(timeout=_PATIENCE):
            if not wait and self._matcher.gallery.at_slot:
                return self._matcher
            progress.check()
        try:
            return self._updated(progress, settle=False)
        finally:
            self._updating.release()

    def learn(self, progress: Progress, preset: str = DEFAULT_PRESET) -> "Matcher":
        """The matcher, ready for that preset and fitted to seeds and decisions. Others use the old one meanwhile."""
        fetch_weights(self.describer, preset_named(preset), progress)
        with self._learning:
            self._adapt_probe(progress)
            with self._updating:
                matcher = self._updated(progress, settle=True)
            learner = matcher.copy()
            learner.learn(progress, preset, suggestions.decided(self.catalogue))
            with self._updating:
                matcher = self._matcher.copy()
                matcher.take_learning(learner)
                self._matcher = matcher
            return matcher

    def reindex(self, progress: Progress) -> None:
        """For idle time: retrains a large index that its seeds have outgrown, beside the one in use."""
        matcher = self.matcher(progress)
        if matcher.gallery.has_outgrown_index:
            with self._updating:
                fresh, revision = self._matcher.copy(), self._revision
            fresh.gallery.forget_index()
            fresh.sync(progress)
            with self._learning, self._updating:
                if fresh.describer is self.describer:
                    fresh.calibration = self._matcher.calibration
                    self._matcher, self._revision = fresh, revision

    def worker_state(self, preset: str) -> WorkerState | None:
        """None if the index could not be saved, since each process would then have to study every seed."""
        matcher = self._matcher
        return WorkerState(self.method(preset), matcher.calibration) if matcher.gallery.is_saved else None

    def take_over(self, worker_state: WorkerState, preset: str) -> None:
        """From here on it adds features to the cache, and leaves all else there to the engine that it helps."""
        fetch_weights(self.describer, preset_named(preset), Progress())
        if worker_state.method != self.method(preset):
            raise PiebaldError("A helper has other models than the job that it is to help.")
        self.describer.cache.keys_in_use, self._matcher.gallery.saves = None, False
        self._updated(Progress(), settle=True).calibration = worker_state.calibration

    def close(self) -> None:
        self.describer.cache.close()

    def _adapt_probe(self, progress: Progress) -> None:
        from piebald.matching.matcher import Matcher

        if not self._probe and (probe := probes.adapt(self.catalogue, self.describer, progress)):
            with self._updating:
                self._probe, self.describer, self._revision = probe, self.describer.with_probe(probe), None
                self._matcher = Matcher(self.describer, folder=self._matcher.folder)

    def _updated(self, progress: Progress, *, settle: bool) -> "Matcher":
        """A changed copy takes the matcher's place once it is whole, so stopping halfway changes nothing."""
        catalogue = self.catalogue
        with catalogue.snapshot():
            changes = None if self._revision is None else changes_since(catalogue, self._revision)
            if self._revision is not None and not changes and not self._matcher.gallery.is_behind(settle=settle):
                return self._matcher
            matcher, revision = self._matcher.copy(), catalogue.revision
            present = [Seed(*row) for row in seeds.active(catalogue, None if changes is None else changes.seeds)]
            matcher.gallery.change(present, () if changes is None else changes.seeds - {seed.id for seed in present})
            matcher.stranger_share = stranger_share(*suggestions.strangers_met(catalogue))
        matcher.sync(progress, settle=settle)
        self._matcher, self._revision = matcher, revision
        return matcher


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
