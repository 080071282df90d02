"""Who is in these photos?"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from piebald.catalogue import reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import close_ups, outputs
from piebald.catalogue.history import Decision
from piebald.catalogue.records import EMPTY, PENDING, Candidate, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.engine.staleness import still_holding
from piebald.engine.suggesting import suggest
from piebald.exchange.doubts import warnings_about_clocks, warnings_about_species
from piebald.exchange.source import Reading
from piebald.exchange.sources import Sources, read_sources
from piebald.exchange.tables.dates import is_day
from piebald.matching.presets import DEFAULT_PRESET, WILDFUSION, checked_preset
from piebald.matching.terms import checked_threshold, verdict_at
from piebald.metrics import NEW_INDIVIDUAL
from piebald.parallel import batches, read_ahead
from piebald.photos.box import Box
from piebald.photos.entry import NO_ANIMAL, Entry, Loaded
from piebald.progress import Progress, Within
from piebald.workflows import bursts
from piebald.workflows.examining import Examined, IdentifyOptions, examiner
from piebald.workflows.loading import Skipped, announce, keep_files

HEADER = ("path", "identity", "confidence", *(f"candidate_{rank}" for rank in range(1, 6)), "bbox", "error", "frame_ms",
    "verdict", "p_new", "telling")  # fmt: skip
_LARGEST_ENCOUNTER = 40


@dataclass(frozen=True)
class Result:
    """One sighting. A skipped photo has an empty `identity`, and the reason in `error`."""

    path: str
    identity: str
    confidence: float = 0.0
    """That the first candidate is right."""
    candidates: tuple[Candidate, ...] = ()
    bbox: Box | None = None
    """As given, or as found; None if the whole photo was used."""
    error: str = ""
    frame_ms: int | None = None
    sighting_id: int | None = None
    """Its place in the catalogue, if it was queued."""
    verdict: str = ""
    """`known`, `unsure`, `new` or `empty`."""
    p_new: float = 0.0
    """That it shows an animal which is not in the catalogue."""

    @property
    def telling(self) -> int | None:
        """How many telling matches the evidence for the first candidate draws; None for a skipped photo."""
        return None if self.error else self.candidates[0].telling if self.candidates else 0

    def row(self) -> list[Any]:
        names = ([candidate.name for candidate in self.candidates] + [""] * 5)[:5]
        confidence, p_new = ("", "") if self.error else (round(self.confidence, 4), round(self.p_new, 4))
        box = str(self.bbox or "")
        later = self.frame_ms, self.verdict, p_new, self.telling
        return [self.path, self.identity, confidence, *names, box, self.error, *later]


def identify(
    catalogue: Catalogue,
    source: Sources,
    *,
    preset: str = DEFAULT_PRESET,
    threshold: float | None = None,
    queue: bool = False,
    how: Reading | None = None,
    detect: bool | str = False,
    copy: bool | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """Say who is in each photo of `source`: a photo, clip, folder or table, or a list of them.

    Returns a `Result` for each photo's main animal, in input order; with `detect`, for each of its animals. With
    `queue`, the photos also wait for review, and `copy` puts their originals into the catalogue.
    """
    work: dict[str, Any] = {"preset": preset, "threshold": threshold, "detect": detect, "device": device}
    return list(identify_each(catalogue, source, queue=queue, how=how, copy=copy, progress=progress, **work))


def identify_each(
    catalogue: Catalogue,
    source: Sources,
    *,
    preset: str = DEFAULT_PRESET,
    threshold: float | None = None,
    queue: bool = False,
    how: Reading | None = None,
    detect: bool | str = False,
    copy: bool | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """Results in input order, as they are ready. Without `queue`, no photo or decision is added to the catalogue."""
    progress = progress or Progress()
    checked_preset(preset)
    if threshold is None and preset != WILDFUSION:
        threshold = catalogue.setting("threshold")
    how = (how or Reading()).ignoring("identity", *(() if queue else ("date",)))
    read = read_sources(source, how)
    entries = announce(read, progress)
    engine = engine_for(catalogue, device, progress)
    matcher = engine.learn(progress, preset)
    threshold = checked_threshold(matcher.threshold(preset) if threshold is None else threshold)
    if not matcher.gallery.seeds:
        progress.notice(f"{catalogue.name} has no seeds yet, so every animal is new to it.")
    for warning in warnings_about_species(entries, {seed.species for seed in matcher.gallery.seeds.values()}):
        progress.notice(warning)
    job, answered = _Job(engine, preset, threshold, copy, progress), None
    if queue:
        outputs.note_imported(catalogue, read.files)
        answered = frozenset(still_holding(engine, reading.with_status(catalogue, PENDING)))
        # Without a count: the line is written with the first photo, and the job may be stopped or skip some.
        job.decision = Decision(catalogue, "queue", "Added photos to the review queue")
    options = IdentifyOptions(preset=preset, threshold=threshold, detect=detect, answered=answered)
    with job.decision.running() if job.decision else nullcontext():
        with examiner(engine, options, len(entries), progress) as examine:
            yield from job.results(entries, examine)
        job.join_bursts()
    for warning in warnings_about_clocks(job.queued):
        progress.notice(warning)


@dataclass
class _Job:
    engine: Engine
    preset: str
    threshold: float
    copy: bool | None
    progress: Progress
    decision: Decision | None = None
    queued: list[Entry] = field(default_factory=list)
    queued_from: dict[int, Path] = field(default_factory=dict)

    def results(self, entries: Sequence[Entry], examine: Callable[[Sequence[Entry]], Examined]) -> Iterator[Result]:
        self.progress.start("Identifying", len(entries))
        units, emitted = _units(entries), 0
        ready: dict[int, list[Result]] = {}
        with closing(read_ahead(examine, ([entries[place] for place in unit] for unit in units))) as each_examined:
            for unit, examined in zip(units, each_examined, strict=True):
                ready.update(zip(unit, self._answers(examined), strict=True))
                while emitted in ready:
                    yield from ready.pop(emitted)
                    emitted += 1
                self.progress.advance(len(unit))

    def join_bursts(self) -> None:
        if self.decision and self.queued_from:
            joined = bursts.join_bursts(self.decision, self.queued_from, self.threshold)
            for ids in self.progress.track("Identifying bursts", joined, len(joined)):
                suggest(self.engine, reading.sightings(self.engine.catalogue, ids), self.preset, Within(self.progress))

    def _answers(self, examined: Examined) -> Iterator[list[Result]]:
        """For each entry."""
        ids: Sequence[int | None] = self._queue(examined) if self.decision else [None] * len(examined.animals)
        answers = zip(examined.found.suggestions, examined.boxes, ids, strict=True)
        for item in examined.loaded:
            if isinstance(item, Skipped):
                self.progress.notice(str(item))
                yield [_unanswered(item)]
            else:
                yield [self._result(animal, *next(answers)) for animal in item]

    def _queue(self, examined: Examined) -> list[int]:
        assert self.decision
        animals, found = examined.animals, examined.found
        if found.stored_for is not None:
            return found.stored_for
        catalogue = self.engine.catalogue
        paths = [keep_files(catalogue, each, self.copy) for each in animals]
        sightings: list[Sighting] = []
        with self.decision.batch() as decision:
            shared = None
            for animal, path in zip(animals, paths, strict=True):
                if not (sighting := reading.sighting_with_crop(catalogue, animal.crop.key)):
                    encounter = shared or decision.insert("encounter", label=animal.entry.encounter)
                    shared = encounter if found.together else None
                    sighting = reading.sighting(catalogue, editing.add_sighting(decision, animal, path, encounter))
                    self.queued.append(animal.entry)
                self.queued_from[sighting.id] = bursts.origin(animal.entry)
                sightings.append(sighting)
        for close_up in filter(None, examined.close_ups):
            if not close_ups.read(catalogue, close_up.crop.key):
                close_ups.save(catalogue, close_up)
        made = zip(sightings, found.suggestions, strict=True)
        waiting = {sighting: each for sighting, each in made if sighting.status == PENDING}
        suggestions.save(catalogue, waiting, found.revision, self.engine.method(self.preset))
        return [each.id for each in sightings]

    def _result(self, animal: Loaded, suggestion: Suggestion, found: Box | None, sighting_id: int | None) -> Result:
        entry = animal.entry
        best = suggestion.best(self.threshold)
        identity = best.name if best else NEW_INDIVIDUAL
        return Result(
            entry.given,
            identity,
            suggestion.confidence,
            suggestion.candidates[:5],
            found.within(animal.width, animal.height) if found else entry.box,
            "",
            entry.frame_ms,
            sighting_id,
            verdict_at(suggestion, self.threshold),
            suggestion.p_new,
        )


def _unanswered(item: Skipped) -> Result:
    if item.reason == NO_ANIMAL:
        return Result(item.entry.given, NEW_INDIVIDUAL, verdict=EMPTY)
    return Result(item.entry.given, "", bbox=item.entry.box, error=item.reason)


def _units(entries: Sequence[Entry]) -> list[list[int]]:
    """Rows of one encounter go together, and so do the boxes of one photo. A label that is only a date joins
    nothing.
    """
    is_only_a_day = cache(is_day)
    places = defaultdict(list)
    for place, entry in enumerate(entries):
        labelled = entry.encounter and not is_only_a_day(entry.encounter)
        places[entry.encounter if labelled else entry.path if entry.box else place].append(place)
    return [unit for each in places.values() for unit in batches(each, _LARGEST_ENCOUNTER)]
