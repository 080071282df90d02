"""The heavy half of identifying: from files to suggestions. It changes nothing, so any core or process may do it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import reading, suggestions
from piebald.catalogue.files import pictures
from piebald.catalogue.records import Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.engine.suggesting import as_suggestion
from piebald.matching.presets import PRESETS, WILDFUSION, Stage
from piebald.matching.terms import Answer, Query
from piebald.parallel import WORKERS
from piebald.photos import memory
from piebald.photos.box import Box
from piebald.photos.close_up import CloseUp, Picture
from piebald.photos.entry import NO_ANIMAL, Entry, Loaded
from piebald.progress import Progress, Within
from piebald.workflows.loading import Skipped, loader

if TYPE_CHECKING:
    from piebald.engine.engine import WorkerState

WORKER_PROCESSES_FROM = 200
"""Photos. A helper takes seconds to start, which a shorter job would not win back."""
_WORKERS_DECODE_UP_TO = 250_000_000
"""Bytes. Larger photos are left to the parent, whose threads take turns at them."""
_GROWTH, _GROWTH_WITH_TORCH = 500_000_000, 1_500_000_000
"""Bytes allowed for what a helper keeps at hand, and for the keypoint networks too."""
_TRIM_EVERY = 200
_IN_A_WORKER = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}


@dataclass(frozen=True, kw_only=True)
class IdentifyOptions:
    preset: str
    threshold: float
    detect: bool | str
    answered: frozenset[int] | None
    """Waiting sightings whose stored suggestions still hold; None if nothing is to be queued."""


@dataclass(frozen=True)
class Found:
    suggestions: list[Suggestion]
    together: bool = False
    """Whether they were taken for one animal."""
    revision: int = 0
    """Of the catalogue that they were found in."""
    stored_for: list[int] | None = None
    """The waiting sightings that already have them."""


@dataclass(frozen=True)
class Examined:
    """Entries that may show one animal."""

    loaded: list[list[Loaded] | Skipped]
    """One for each entry. All else has one for each animal."""
    found: Found
    boxes: list[Box | None]
    """Where it was found in a scene; relative."""
    close_ups: list[CloseUp | None]
    """Those that queueing should keep."""

    @property
    def animals(self) -> list[Loaded]:
        return _animals(self.loaded)


class Examiner:
    def __init__(self, engine: Engine, options: IdentifyOptions, progress: Progress) -> None:
        self._engine, self._options, self._progress = engine, options, progress
        self._load = loader(options.detect, engine.device, progress)

    def __call__(self, entries: Sequence[Entry]) -> Examined:
        engine, describer = self._engine, self._engine.describer
        loaded = [self._recognised(each) for each in entries]
        animals = _animals(loaded)
        keys = [describer.lend(Picture.of(each)) for each in animals]
        found = self._stored(keys) or self._identify(animals)
        matcher = engine.matcher(Within(self._progress))
        described = [(matcher.describer_for(key, self._options.preset), key) for key in keys]
        is_queued = self._options.answered is not None and found.stored_for is None
        close_ups = [own.close_up(key) if is_queued else None for own, key in described]
        return Examined(loaded, found, [own.outline(key).box for own, key in described], close_ups)

    def _recognised(self, entry: Entry) -> list[Loaded] | Skipped:
        self._progress.check()
        item, catalogue = self._load(entry), self._engine.catalogue
        return item if isinstance(item, Skipped) else [pictures.recognised(catalogue, each) for each in item]

    def _identify(self, animals: list[Loaded]) -> Found:
        engine, preset = self._engine, self._options.preset
        revision = engine.catalogue.revision
        queries = [Query(each.crop.key, each.entry.side, each.entry.species) for each in animals]
        matcher = engine.matcher(Within(self._progress))
        answers = [matcher.identify(query, preset) for query in queries]
        if together := _show_one_animal(animals, answers, self._options.threshold):
            answers = matcher.identify_together(queries, preset)
        answers = _each_once_per_photo(animals, answers, self._options.threshold)
        return Found([as_suggestion(engine, each, preset) for each in answers], together, revision)

    def _stored(self, keys: list[str]) -> Found | None:
        """So that an interrupted job goes on where it stopped."""
        catalogue, answered = self._engine.catalogue, self._options.answered
        if not answered:
            return None
        known = (reading.sighting_with_crop(catalogue, key) for key in keys)
        ids = [each.id for each in known if each and each.id in answered]
        stored = suggestions.read(catalogue, ids)
        models = self._engine.models(self._options.preset)
        if len(stored) == len(keys) and all(each.models == models for each in stored.values()):
            return Found([stored[each] for each in ids], stored_for=ids)
        return None


@contextmanager
def examiner(
    engine: Engine, options: IdentifyOptions, photos: int, progress: Progress
) -> Iterator[Callable[[Sequence[Entry]], Examined]]:
    """For one thread on each core to call. In a long job all but one hand their work to a helper, once it is ready."""
    here = Examiner(engine, options, progress)
    worker_state = (
        engine.worker_state(options.preset)
        if photos >= WORKER_PROCESSES_FROM and WORKERS > 1 and options.preset != WILDFUSION
        else None
    )
    if worker_state is None:
        yield here
        return
    from piebald.engine.worker_processes import WorkerProcesses, room_for_workers
    from piebald.features.device import room_for_processes

    device, calls = engine.describer.networks.device, count(1)
    growth = _GROWTH_WITH_TORCH if PRESETS[options.preset].stage == Stage.LEARNED else _GROWTH
    wanted = min(WORKERS - 1, room_for_workers(_WORKERS_DECODE_UP_TO + growth), room_for_processes(device))
    set_up = partial(_in_a_worker, engine.catalogue.folder, device, worker_state, options)
    with WorkerProcesses(wanted, set_up, _IN_A_WORKER, progress) as worker_processes:

        def examine(entries: Sequence[Entry]) -> Examined:
            progress.check()
            if next(calls) % _TRIM_EVERY == 0:
                engine.describer.cache.trim()
            # New seeds are described here, once, and helpers then find them in the cache.
            has_learned_more = engine.matcher(Within(progress)).calibration is not worker_state.calibration
            examined = None if has_learned_more else worker_processes.attempt(entries)
            if examined is None or any(isinstance(e, Skipped) and e.reason != NO_ANIMAL for e in examined.loaded):
                return here(entries)
            return examined

        yield examine


def _in_a_worker(
    folder: Path, device: str, worker_state: "WorkerState", options: IdentifyOptions
) -> Callable[[Sequence[Entry]], Examined | None]:
    memory.decline_above(_WORKERS_DECODE_UP_TO)
    engine = engine_for(Catalogue(folder, read_only=True), device)
    engine.take_over(worker_state, options.preset)
    here = Examiner(engine, options, Progress())

    def examine(entries: Sequence[Entry]) -> Examined | None:
        try:
            return here(entries)
        except memory.Declined:
            return None

    return examine


def _animals(loaded: list[list[Loaded] | Skipped]) -> list[Loaded]:
    return [animal for item in loaded if isinstance(item, list) for animal in item]


def _show_one_animal(animals: list[Loaded], alone: list[Answer], threshold: float) -> bool:
    """A label is believed unless the photos contradict it, because it may only be a session that many animals share."""
    photos = {(each.photo_hash, each.entry.frame_ms) for each in animals}
    sure_of = {each.matches[0].individual for each in alone if each.matches and each.confidence >= threshold}
    return len(animals) == len(photos) > 1 and len(sure_of) <= 1 and all(each.entry.encounter for each in animals)


def _each_once_per_photo(animals: list[Loaded], answers: list[Answer], threshold: float) -> list[Answer]:
    """Two animals in one photo are never the same individual: the surer one keeps the name."""
    claimed: dict[tuple[str, int | None, int], str] = {}
    photos = [(each.photo_hash, each.entry.frame_ms) for each in animals]
    named: set[str] = set()
    offers = [(match, place) for place, answer in enumerate(answers) for match in answer.matches]
    offers = [offer for offer in offers if offer[0].confidence >= threshold]
    for match, place in sorted(offers, key=lambda offer: -offer[0].confidence):
        key = animals[place].crop.key
        if key not in named and claimed.setdefault((*photos[place], match.individual), key) == key:
            named.add(key)
    return [
        replace(answer, matches=tuple(m for m in answer.matches if claimed.get((*photo, m.individual), key) == key))
        for answer, photo, key in zip(answers, photos, (each.crop.key for each in animals), strict=True)
    ]
