"""Who is in these photos?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from piebald.catalogue import editing, outputs, pictures, reading, suggestions
from piebald.catalogue.history import Decision
from piebald.catalogue.records import EMPTY, PENDING, Candidate, Sighting, Suggestion
from piebald.catalogue.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.engine.staleness import still_holding
from piebald.engine.suggesting import as_suggestion, suggest
from piebald.exchange.dates import is_day
from piebald.exchange.doubts import warnings_about_clocks, warnings_about_species
from piebald.exchange.source import Reading
from piebald.exchange.sources import Sources, read_sources
from piebald.matching.terms import (
    DEFAULT_PRESET,
    WILDFUSION,
    Answer,
    Query,
    checked_preset,
    checked_threshold,
    verdict_at,
)
from piebald.metrics import NEW_INDIVIDUAL
from piebald.parallel import batches, read_ahead
from piebald.photos.box import Box
from piebald.photos.close_up import Picture
from piebald.photos.entry import NO_ANIMAL, Entry, Loaded
from piebald.progress import Progress, Within
from piebald.wording import count
from piebald.workflows import bursts
from piebald.workflows.loading import Skipped, announce, keep_files, load_each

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
    with engine.matcher(progress) as matcher:
        matcher.learn(progress, preset)
        threshold = checked_threshold(matcher.threshold(preset) if threshold is None else threshold)
        if not matcher.gallery.seeds:
            progress.notice(f"{catalogue.name} has no seeds yet, so every animal is new to it.")
        for warning in warnings_about_species(entries, {seed.species for seed in matcher.gallery.seeds.values()}):
            progress.notice(warning)
    job = _Job(engine, preset, threshold, copy, progress)
    if queue:
        outputs.note_imported(catalogue, read.files)
        job.answered = still_holding(engine, reading.with_status(catalogue, PENDING))
        job.decision = Decision(catalogue, "queue", f"Added {count(len(entries), 'photo')} to the review queue")
    progress.start("Identifying", len(entries))
    ready: dict[int, list[Result]] = {}
    emitted = 0
    examined = read_ahead(job.examine, job.loaded(entries, detect, device))
    with job.decision.running() if job.decision else nullcontext(), closing(examined):
        for unit, found in examined:
            ready |= job.answer(unit, found)
            while emitted in ready:
                yield from ready.pop(emitted)
                emitted += 1
            progress.advance(len(unit))
        job.join_bursts()
    for warning in warnings_about_clocks(job.queued):
        progress.notice(warning)


_Unit = dict[int, list[Loaded] | Skipped]
"""Entries that may show one animal, by their place in the input."""


@dataclass(frozen=True)
class _Found:
    suggestions: list[Suggestion]
    together: bool = False
    """Whether they were taken for one animal."""
    revision: int = 0
    """Of the catalogue that they were found in."""
    stored_for: list[int] | None = None
    """The waiting sightings that already have them."""


@dataclass
class _Job:
    engine: Engine
    preset: str
    threshold: float
    copy: bool | None
    progress: Progress
    decision: Decision | None = None
    answered: set[int] = field(default_factory=set)
    """Waiting sightings whose stored suggestions still hold."""
    queued: list[Entry] = field(default_factory=list)
    queued_from: dict[int, Path] = field(default_factory=dict)

    def loaded(self, entries: Sequence[Entry], detect: bool | str, device: str | None) -> Iterator[_Unit]:
        units = _units(entries)
        loaded = load_each([entries[place] for unit in units for place in unit], self.progress, detect, device)
        return ({place: self._recognised(next(loaded)) for place in unit} for unit in units)

    def examine(self, unit: _Unit) -> tuple[_Unit, _Found]:
        """All the heavy work, which each core does for a unit of its own. It changes nothing in the catalogue."""
        self.progress.check()
        animals = _animals(unit)
        return unit, (self.decision and self._stored(animals)) or self._identify(animals)

    def answer(self, unit: _Unit, found: _Found) -> dict[int, list[Result]]:
        animals = _animals(unit)
        ids: Sequence[int | None] = self._queue(animals, found) if self.decision else [None] * len(animals)
        answers = zip(found.suggestions, ids, strict=True)
        return {
            place: [_unanswered(item)]
            if isinstance(item, Skipped)
            else [self._result(animal, *next(answers)) for animal in item]
            for place, item in unit.items()
        }

    def join_bursts(self) -> None:
        if self.decision and self.queued_from:
            joined = bursts.join_bursts(self.decision, self.queued_from, self.threshold)
            for ids in self.progress.track("Identifying bursts", joined, len(joined)):
                suggest(self.engine, reading.sightings(self.engine.catalogue, ids), self.preset, Within(self.progress))

    def _recognised(self, item: list[Loaded] | Skipped) -> list[Loaded] | Skipped:
        return (
            item if isinstance(item, Skipped) else [pictures.recognised(self.engine.catalogue, each) for each in item]
        )

    def _lend(self, animal: Loaded) -> str:
        return self.engine.describer.lend(Picture.of(animal))

    def _identify(self, animals: list[Loaded]) -> _Found:
        revision = self.engine.catalogue.revision
        queries = [Query(self._lend(each), each.entry.side, each.entry.species) for each in animals]
        with self.engine.shared_matcher(Within(self.progress)) as matcher:
            answers = [matcher.identify(query, self.preset) for query in queries]
            if together := self._show_one_animal(animals, answers):
                answers = matcher.identify_together(queries, self.preset)
        answers = _each_once_per_photo(animals, answers, self.threshold)
        return _Found([as_suggestion(self.engine, each, self.preset) for each in answers], together, revision)

    def _show_one_animal(self, animals: list[Loaded], alone: list[Answer]) -> bool:
        """A label is believed unless the photos contradict it, because it may only be a session that many animals
        share.
        """
        photos = {(each.photo_hash, each.entry.frame_ms) for each in animals}
        sure_of = {each.matches[0].individual for each in alone if each.matches and each.confidence >= self.threshold}
        return len(animals) == len(photos) > 1 and len(sure_of) <= 1 and all(each.entry.encounter for each in animals)

    def _stored(self, animals: list[Loaded]) -> _Found | None:
        """So that an interrupted job goes on where it stopped."""
        catalogue = self.engine.catalogue
        known = (reading.sighting_with_crop(catalogue, each.crop.key) for each in animals)
        ids = [each.id for each in known if each and each.id in self.answered]
        stored = suggestions.read(catalogue, ids)
        models = f"{self.engine.models}; {self.preset}"
        if len(stored) == len(animals) and all(each.models == models for each in stored.values()):
            return _Found([stored[each] for each in ids], stored_for=ids)
        return None

    def _queue(self, animals: list[Loaded], found: _Found) -> list[int]:
        assert self.decision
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
        for each in sightings:
            self.engine.describer.keep_close_up(self.engine.key_for(each.crop_key, self.preset))
        made = zip(sightings, found.suggestions, strict=True)
        suggestions.save(catalogue, {s: each for s, each in made if s.status == PENDING}, found.revision)
        return [each.id for each in sightings]

    def _result(self, animal: Loaded, suggestion: Suggestion, sighting_id: int | None) -> Result:
        entry = animal.entry
        found = self.engine.describer.outline(self.engine.key_for(self._lend(animal), self.preset)).box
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


def _animals(unit: _Unit) -> list[Loaded]:
    return [animal for item in unit.values() if isinstance(item, list) for animal in item]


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
