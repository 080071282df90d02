"""Who is in these photos?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from piebald.catalogue import editing, reading, suggestions
from piebald.catalogue.history import Decision
from piebald.catalogue.records import PENDING, Candidate, Sighting, Suggestion
from piebald.catalogue.store import Catalogue
from piebald.exchange.dates import is_day
from piebald.exchange.source import Reading
from piebald.exchange.sources import Sources, read_sources
from piebald.matching.terms import DEFAULT_PRESET, WILDFUSION, Match, Query, checked_preset, checked_threshold
from piebald.metrics import NEW_INDIVIDUAL
from piebald.parallel import batches, read_ahead
from piebald.photos.box import Box
from piebald.photos.entry import Entry, Loaded
from piebald.progress import Progress, Within
from piebald.wording import count
from piebald.workflows import bursts
from piebald.workflows.engine import Engine, engine_for
from piebald.workflows.loading import Skipped, announce, keep_files, load_each
from piebald.workflows.suggesting import as_suggestion, suggest

HEADER = ("path", "identity", "confidence", *(f"candidate_{rank}" for rank in range(1, 6)), "bbox", "error", "frame_ms")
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
    error: str = ""
    frame_ms: int | None = None
    sighting_id: int | None = None
    """Its place in the catalogue, if it was queued."""

    def row(self) -> list[Any]:
        names = ([candidate.name for candidate in self.candidates] + [""] * 5)[:5]
        confidence = "" if self.error else round(self.confidence, 4)
        return [self.path, self.identity, confidence, *names, str(self.bbox or ""), self.error, self.frame_ms]


def identify(catalogue: Catalogue, source: Sources, **options: Any) -> list[Result]:
    """`identify_each`, as a list."""
    return list(identify_each(catalogue, source, **options))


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
    entries = announce(read_sources(source, how), progress)
    engine = engine_for(catalogue, device, progress)
    with engine.matcher(progress) as matcher:
        matcher.learn(progress, preset)
        threshold = checked_threshold(matcher.threshold(preset) if threshold is None else threshold)
        if not matcher.gallery.seeds:
            progress.notice(f"{catalogue.name} has no seeds yet, so every animal is new to it.")
    job = _Job(engine, preset, threshold, copy, progress)
    if queue:
        job.decision = Decision(catalogue, "queue", f"Added {count(len(entries), 'photo')} to the review queue")
    progress.start("Identifying", len(entries))
    ready: dict[int, list[Result]] = {}
    emitted = 0
    for unit in job.described(entries, detect, device):
        ready |= job.answer(unit)
        while emitted in ready:
            yield from ready.pop(emitted)
            emitted += 1
        progress.advance(len(unit))
    job.join_bursts()


_Unit = dict[int, list[Loaded] | Skipped]
"""Entries that may show one animal, by their place in the input."""


@dataclass
class _Job:
    engine: Engine
    preset: str
    threshold: float
    copy: bool | None
    progress: Progress
    decision: Decision | None = None
    queued_from: dict[int, Path] = field(default_factory=dict)

    def described(self, entries: Sequence[Entry], detect: bool | str, device: str | None) -> Iterator[_Unit]:
        """The next batch is decoded and described while this one is matched."""
        units = _units(entries)
        loaded = load_each([entries[place] for unit in units for place in unit], self.progress, detect, device)
        describer = self.engine.describer

        def describe(batch: list[list[int]]) -> list[_Unit]:
            filled = [{place: next(loaded) for place in unit} for unit in batch]
            keys = [describer.lend(animal.crop) for unit in filled for animal in _animals(unit)]
            describer.ahead_of(keys, wildfusion=self.preset == WILDFUSION)
            return filled

        for batch in read_ahead(describe, batches(units, 8), workers=1):
            yield from batch

    def answer(self, unit: _Unit) -> dict[int, list[Result]]:
        animals = _animals(unit)
        answers = iter(self._queue(animals) if self.decision else [(each, None) for each in self._identify(animals)[0]])
        return {
            place: [Result(item.entry.given, "", bbox=item.entry.box, error=item.reason)]
            if isinstance(item, Skipped)
            else [self._result(animal.entry, *next(answers)) for animal in item]
            for place, item in unit.items()
        }

    def join_bursts(self) -> None:
        if self.decision and self.queued_from:
            with self.decision.batch():
                joined = bursts.join_bursts(self.decision, self.queued_from, self.threshold)
            for ids in self.progress.track("Identifying bursts", joined, len(joined)):
                suggest(self.engine, reading.sightings(self.engine.catalogue, ids), self.preset, Within(self.progress))

    def _identify(self, animals: list[Loaded]) -> tuple[list[Suggestion], bool]:
        """And whether they were taken for one animal."""
        queries = [
            Query(self.engine.describer.lend(each.crop), each.entry.side, each.entry.species) for each in animals
        ]
        with self.engine.matcher(Within(self.progress)) as matcher:
            answers = [matcher.identify(query, self.preset) for query in queries]
            if together := self._show_one_animal(animals, answers):
                answers = matcher.identify_together(queries, self.preset)
        return [
            as_suggestion(self.engine, each, self.preset) for each in _each_once_per_photo(animals, answers)
        ], together

    def _show_one_animal(self, animals: list[Loaded], alone: list[list[Match]]) -> bool:
        """A label is believed unless the photos contradict it, because it may only be a session that many animals
        share.
        """
        photos = {(each.photo_hash, each.entry.frame_ms) for each in animals}
        sure_of = {matches[0].individual for matches in alone if matches and matches[0].confidence >= self.threshold}
        return len(animals) == len(photos) > 1 and len(sure_of) <= 1 and all(each.entry.encounter for each in animals)

    def _queue(self, animals: list[Loaded]) -> list[tuple[Suggestion, int | None]]:
        assert self.decision
        catalogue = self.engine.catalogue
        known = [reading.sighting_with_crop(catalogue, each.crop.key) for each in animals]
        stored = suggestions.read(catalogue, [each.id for each in known if each and each.status == PENDING])
        if len(stored) == len(animals) and all(
            each.models == f"{self.engine.models}; {self.preset}" for each in stored.values()
        ):
            return [
                (stored[each.id], each.id) for each in known if each
            ]  # An interrupted job goes on where it stopped.
        revision = catalogue.revision
        made, together = self._identify(animals)
        paths = [keep_files(catalogue, each, self.copy) for each in animals]
        sightings: list[Sighting] = []
        with self.decision.batch() as decision:
            shared = None
            for animal, path in zip(animals, paths, strict=True):
                if not (sighting := reading.sighting_with_crop(catalogue, animal.crop.key)):
                    encounter = shared or decision.insert("encounter", label=animal.entry.encounter)
                    shared = encounter if together else None
                    sighting = reading.sighting(catalogue, editing.add_sighting(decision, animal, path, encounter))
                    self.queued_from[sighting.id] = animal.entry.path.parent
                sightings.append(sighting)
        suggestions.save(
            catalogue, {s: each for s, each in zip(sightings, made, strict=True) if s.status == PENDING}, revision
        )
        return [(each, sighting.id) for each, sighting in zip(made, sightings, strict=True)]

    def _result(self, entry: Entry, suggestion: Suggestion, sighting_id: int | None) -> Result:
        best = suggestion.best(self.threshold)
        identity = best.name if best else NEW_INDIVIDUAL
        return Result(
            entry.given,
            identity,
            suggestion.confidence,
            suggestion.candidates[:5],
            entry.box,
            "",
            entry.frame_ms,
            sighting_id,
        )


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


def _each_once_per_photo(animals: list[Loaded], answers: list[list[Match]]) -> list[list[Match]]:
    """Two animals in one photo are never the same individual: the surer one keeps the name."""
    claimed: dict[tuple[str, int | None, int], str] = {}
    kept = list(answers)
    for place in sorted(range(len(animals)), key=lambda place: -max((m.confidence for m in answers[place]), default=0)):
        photo, key = (animals[place].photo_hash, animals[place].entry.frame_ms), animals[place].crop.key
        kept[place] = [match for match in answers[place] if claimed.get((*photo, match.individual), key) == key]
        if kept[place]:
            claimed[*photo, kept[place][0].individual] = key
    return kept
