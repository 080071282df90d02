"""The heavy half of identifying: from files to suggestions. It changes nothing, so any core or process may do it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count
from pathlib import Path
from typing import Any

from piebald.catalogue import reading, suggestions
from piebald.catalogue.files import pictures
from piebald.catalogue.records import KNOWN, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, WorkerState, engine_for
from piebald.engine.suggesting import as_suggestion
from piebald.matching.batch import Member, named_once
from piebald.matching.presets import PRESETS, WILDFUSION, Stage
from piebald.matching.terms import Answer, Query
from piebald.parallel import WORKERS, read_ahead
from piebald.photos import memory
from piebald.photos.box import Box
from piebald.photos.close_up import CloseUp, Picture
from piebald.photos.entry import NO_ANIMAL, Entry, Loaded, by_pass, in_view_together
from piebald.progress import Progress, Within
from piebald.workflows import parting
from piebald.workflows.loading import Skipped, loader

WORKER_PROCESSES_FROM = 200
"""Photos. A helper takes seconds to start, which a shorter job would not win back."""
_WORKERS_DECODE_UP_TO = 250_000_000
"""Bytes. Larger photos are left to the parent, whose threads take turns at them."""
_GROWTH, _GROWTH_WITH_TORCH = 500_000_000, 1_500_000_000
"""Bytes allowed for what a helper keeps at hand, and for the keypoint networks too."""
_TRIM_EVERY = 200
_IN_A_WORKER = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}


@dataclass(frozen=True)
class IdentifyOptions:
    preset: str
    threshold: float
    detect: bool | str
    among: frozenset[int] | None
    """The only individuals to compare with."""
    answered: frozenset[int] | None
    """Waiting sightings whose stored suggestions still hold; None if nothing is to be queued."""


@dataclass(frozen=True)
class Found:
    """Each list has one item for each animal that was loaded."""

    suggestions: list[Suggestion]
    pooled_with: list[int]
    """The first place among those that were taken for one animal."""
    measured: list[Any]
    revision: int = 0
    """Of the catalogue that they were found in."""
    stored_for: list[int] | None = None
    """The waiting sightings that already have them."""


@dataclass(frozen=True)
class Examined:
    """Entries that share a label or a photo, or one clip."""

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
        found = self._stored([each.crop.key for each in animals]) or self._identify(animals)
        examined, matcher = Examined(loaded, found, [], []), engine.matcher(Within(self._progress))
        is_queued = self._options.answered is not None and found.stored_for is None
        for each in animals:
            key = describer.lend(Picture.of(each))
            own = matcher.describer_for(key, self._options.preset)
            examined.boxes.append(own.outline(key).box)
            examined.close_ups.append(own.close_up(key) if is_queued else None)
        return examined

    def _recognised(self, entry: Entry) -> list[Loaded] | Skipped:
        self._progress.check()
        item, catalogue = self._load(entry), self._engine.catalogue
        if isinstance(item, Skipped):
            return item
        if self._options.detect and not entry.box:
            item = parting.parted(item, self._sure_of)
        return [pictures.recognised(catalogue, each) for each in item]

    def _sure_of(self, animal: Loaded) -> int | None:
        query = Query(self._engine.describer.lend(Picture.of(animal)), animal.entry.side, animal.entry.species)
        answer = self._engine.matcher(Within(self._progress)).identify(query, self._options.preset)
        return answer.matches[0].individual if answer.verdict == KNOWN else None

    def _identify(self, animals: list[Loaded]) -> Found:
        from piebald.matching import labels

        engine, options, progress = self._engine, self._options, Within(self._progress)
        revision, matcher = engine.catalogue.revision, engine.matcher(progress)
        barred = frozenset() if options.among is None else matcher.gallery.individuals - options.among

        def answered(places: list[int]) -> list[tuple[int, int, Answer]]:
            progress.check()
            own = [animals[place] for place in places]
            queries = [Query(engine.describer.lend(Picture.of(e)), e.entry.side, e.entry.species, barred) for e in own]
            if own[0].entry.stretch:
                pooled = [(0, each) for each in matcher.identify_together(queries, options.preset)]
            elif _share_a_label(own):
                pooled = labels.identify(matcher, queries, options.preset, options.threshold, progress)
            else:
                pooled = list(enumerate(matcher.identify(query, options.preset) for query in queries))
            return [(place, places[first], answer) for place, (first, answer) in zip(places, pooled, strict=True)]

        parts = by_pass(animals)
        found = sorted(each for part in (read_ahead if len(parts) > 1 else map)(answered, parts) for each in part)
        members = [
            Member(animals[place].crop.key, first, as_suggestion(engine, answer, options.preset))
            for place, first, answer in found
        ]
        pooled_with = [first for _, first, _ in found]
        named = named_once(members, in_view_at_once(animals, pooled_with), options.threshold)
        return Found(named, pooled_with, [a.measured if n == first else None for n, first, a in found], revision)

    def _stored(self, keys: list[str]) -> Found | None:
        """So that an interrupted job goes on where it stopped."""
        catalogue, answered = self._engine.catalogue, self._options.answered
        if not answered:
            return None
        known = [each for key in keys if (each := reading.sighting_with_crop(catalogue, key)) and each.id in answered]
        ids, encounters = [each.id for each in known], [each.encounter_id for each in known]
        stored = suggestions.read(catalogue, ids, alone=True)
        models = self._engine.models(self._options.preset)
        if len(stored) == len(keys) and all(each.models == models for each in stored.values()):
            pooled_with = list(map(encounters.index, encounters))
            return Found([stored[each] for each in ids], pooled_with, [None] * len(ids), stored_for=ids)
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
    folder: Path, device: str, worker_state: WorkerState, options: IdentifyOptions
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


def _share_a_label(animals: list[Loaded]) -> bool:
    """Each in a photo of its own."""
    photos = {(each.photo_hash, each.entry.frame_ms) for each in animals}
    return len(animals) == len(photos) > 1 and all(each.entry.encounter for each in animals)


def in_view_at_once(animals: Sequence[Loaded], pooled_with: Sequence[int]) -> set[tuple[int, int]]:
    """Pairs of those first places."""
    firsts = sorted(set(pooled_with))
    return {(one, other) for one, other in combinations(firsts, 2) if in_view_together(animals[one], animals[other])}
