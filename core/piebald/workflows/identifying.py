"""Who is in these photos?"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from piebald.catalogue import reading, suggestions
from piebald.catalogue.decisions import editing
from piebald.catalogue.files import close_ups, outputs
from piebald.catalogue.history import Decision
from piebald.catalogue.places import sites
from piebald.catalogue.records import EMPTY, PENDING, Candidate, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.engine.staleness import still_holding
from piebald.engine.suggesting import all_waiting, suggest
from piebald.engine.vouching import vouch_in_queue
from piebald.errors import PiebaldError
from piebald.exchange.doubts import warnings_about_clocks, warnings_about_species
from piebald.exchange.source import ReadOptions
from piebald.exchange.sources import Sources, read_sources
from piebald.exchange.tables.dates import is_day
from piebald.matching.batch import Member
from piebald.matching.presets import DEFAULT_PRESET, JUDGING, WILDFUSION, checked_preset, preset_named
from piebald.matching.terms import checked_threshold, verdict_at
from piebald.metrics import NEW_INDIVIDUAL
from piebald.parallel import batches, read_ahead
from piebald.photos.box import Box
from piebald.photos.entry import NO_ANIMAL, Entry
from piebald.progress import Progress, Within
from piebald.wording import count
from piebald.workflows import bursts
from piebald.workflows.examining import Examined, IdentifyOptions, examiner, in_view_at_once
from piebald.workflows.loading import Skipped, announce, keep_files

HEADER = ("path", "identity", "confidence", *(f"candidate_{rank}" for rank in range(1, 6)), "bbox", "error", "frame_ms",
    "verdict", "p_new", "telling", "through", "new_group", "pass")  # fmt: skip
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
    pass_number: int | None = None
    """Which animal's way through its clip this frame is of, from 1; None for a photo."""
    new_group: int | None = None
    """A number shared by photos that match each other and nobody in the catalogue."""

    @property
    def through(self) -> str:
        """The file name of the photo that vouches for the first candidate, if the answer rests on one."""
        return self.candidates[0].through if self.candidates else ""

    @property
    def telling(self) -> int | None:
        """How many telling matches the evidence for the first candidate draws; None for a skipped photo."""
        return None if self.error else (self.candidates[0].telling or 0) if self.candidates else 0

    def row(self) -> list[Any]:
        names = ([candidate.name for candidate in self.candidates] + [""] * 5)[:5]
        confidence, p_new = ("", "") if self.error else (round(self.confidence, 4), round(self.p_new, 4))
        box = str(self.bbox or "")
        later = self.frame_ms, self.verdict, p_new, self.telling, self.through, self.new_group, self.pass_number
        return [self.path, self.identity, confidence, *names, box, self.error, *later]


def identify(
    catalogue: Catalogue,
    source: Sources,
    *,
    preset: str = DEFAULT_PRESET,
    threshold: float | None = None,
    queue: bool = False,
    how: ReadOptions | None = None,
    detect: bool | str = False,
    copy: bool | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    alone: bool = False,
    seen_at: Sequence[str] = (),
) -> list[Result]:
    """Say who is in each photo of `source`: a photo, clip, folder or table, or a list of them.

    Returns a `Result` for each photo's main animal, in input order; with `detect`, for each of its animals. With
    `queue`, the photos also wait for review, and `copy` puts their originals into the catalogue. Photos that match
    each other vouch for each other, unless each is to be judged `alone`. With `seen_at`, only animals that were seen
    at one of those sites are candidates.
    """
    job = _Job(catalogue, preset, threshold, queue, detect, copy, device, progress or Progress(), seen_at, alone, [])
    for _ in job.run(source, how):
        pass
    return job.results or []


def identify_each(
    catalogue: Catalogue,
    source: Sources,
    *,
    preset: str = DEFAULT_PRESET,
    threshold: float | None = None,
    queue: bool = False,
    how: ReadOptions | None = None,
    detect: bool | str = False,
    copy: bool | None = None,
    device: str | None = None,
    progress: Progress | None = None,
    seen_at: Sequence[str] = (),
) -> Iterator[Result]:
    """Results in input order, as they are ready, each judged alone.

    Without `queue`, no photo or decision is added to the catalogue. With it, the waiting photos vouch for each other
    once the last result has been taken.
    """
    job = _Job(catalogue, preset, threshold, queue, detect, copy, device, progress or Progress(), seen_at)
    return job.run(source, how)


@dataclass
class _Job:
    catalogue: Catalogue
    preset: str
    chosen_threshold: float | None
    queue: bool
    detect: bool | str
    copy: bool | None
    device: str | None
    progress: Progress
    seen_at: Sequence[str]
    alone: bool = False
    results: list[Result] | None = None
    """If they are to be kept, and changed by vouching."""
    _queued: list[Entry] = field(default_factory=list)
    _queued_from: dict[int, Path] = field(default_factory=dict)
    _given: int = 0
    _batch: dict[int, Member] = field(default_factory=dict)
    """By their place among the results given."""
    _apart: set[tuple[Hashable, Hashable]] = field(default_factory=set)

    def run(self, source: Sources, how: ReadOptions | None) -> Iterator[Result]:
        catalogue, progress, answered = self.catalogue, self.progress, None
        checked_preset(self.preset)
        read = read_sources(source, (how or ReadOptions()).ignoring("identity", *(() if self.queue else ("date",))))
        entries = announce(read, progress)
        among = self._animals_seen()
        self._get_ready(entries)
        self._decision = None
        if self.queue:
            outputs.note_imported(catalogue, read.files)
            answered = frozenset(() if among else still_holding(self._engine, all_waiting(catalogue)))
            # Without a count: the line is written with the first photo, and the job may be stopped or skip some.
            self._decision = Decision(catalogue, "queue", "Added photos to the review queue")
        options = IdentifyOptions(self.preset, self._threshold, self.detect, among, answered)
        with self._decision.running() if self._decision else nullcontext():
            with examiner(self._engine, options, len(entries), progress) as examine:
                yield from self._each(entries, examine)
            self._end_batch(progress)
            self._join_bursts()
        if self.queue:
            self._vouch_in_queue()
        for warning in warnings_about_clocks(self._queued):
            progress.notice(warning)

    def _animals_seen(self) -> frozenset[int] | None:
        if not self.seen_at:
            return None
        among, where = sites.animals_seen_at(self.catalogue, self.seen_at), ", ".join(self.seen_at)
        if not among:
            raise PiebaldError(f"No named animal was seen at {where}, so there is nobody to compare with.")
        self.progress.notice(f"Compared only with the {count(len(among), 'animal')} seen at {where}.")
        for sentence in sites.sites_of(self.catalogue).names.account(self.seen_at):
            self.progress.notice(sentence)
        return among

    def _get_ready(self, entries: Sequence[Entry]) -> None:
        catalogue, progress, threshold = self.catalogue, self.progress, self.chosen_threshold
        if threshold is None and self.preset != WILDFUSION:
            threshold = catalogue.setting("threshold")
        self._engine = engine_for(catalogue, self.device, progress)
        matcher = self._engine.learn(progress, self.preset)
        self._threshold = checked_threshold(matcher.threshold(self.preset) if threshold is None else threshold)
        if not matcher.gallery.seeds:
            progress.notice(f"{catalogue.name} has no seeds yet, so every animal is new to it.")
        for warning in warnings_about_species(entries, {seed.species for seed in matcher.gallery.seeds.values()}):
            progress.notice(warning)

    def _each(self, entries: Sequence[Entry], examine: Callable[[Sequence[Entry]], Examined]) -> Iterator[Result]:
        self.progress.start("Identifying", len(entries))
        units, emitted = _units(entries), 0
        ready: dict[int, list[tuple[Result, Member | None]]] = {}
        with closing(read_ahead(examine, ([entries[place] for place in unit] for unit in units))) as each_examined:
            for unit, examined in zip(units, each_examined, strict=True):
                ready.update(zip(unit, self._answers(unit[0], examined), strict=True))
                while emitted in ready:
                    for result, member in ready.pop(emitted):
                        self._keep(result, member)
                        yield result
                    emitted += 1
                self.progress.advance(len(unit))
                if len(self._batch) >= JUDGING.largest_batch and not ready:
                    self._end_batch(Within(self.progress))

    def _keep(self, result: Result, member: Member | None) -> None:
        if member and not self.alone and self.preset != WILDFUSION and (self.queue or self.results is not None):
            self._batch[self._given] = member
        if self.results is not None:
            self.results.append(result)
        self._given += 1

    def _end_batch(self, progress: Progress) -> None:
        """Its sure answers teach, if the seeds could not. Those that wait vouch later, when their bursts are known."""
        from piebald.matching import vouching
        from piebald.matching.learning.sure_answers import judged_again

        matcher, before = self._engine.matcher(Within(progress)), list(self._batch.values())
        answers = judged_again(before, matcher.calibration, matcher.stranger_share)
        members = [replace(each, suggestion=answer) for each, answer in zip(before, answers, strict=True)]
        links = {}
        if preset_named(self.preset).vouches and not self.queue:
            links = vouching.links_among(self._engine.describer, members, progress)
        answers = vouching.vouched(members, links, self._apart, self._threshold)
        self._revise(dict(zip(self._batch, answers, strict=True)), vouching.new_groups(members, answers, links))
        if self.queue:
            changed = (pair for pair in zip(before, answers, strict=True) if pair[0].suggestion != pair[1])
            suggestions.revise(self.catalogue, {each.sighting_id or 0: answer for each, answer in changed})
        self._batch.clear()
        self._apart.clear()

    def _vouch_in_queue(self) -> None:
        ids = list(self._queued_from) + [each.sighting_id for each in self.results or () if each.sighting_id]
        if self.alone or not preset_named(self.preset).vouches:
            return suggestions.add_links(self.catalogue, {each: {} for each in ids})
        vouched, groups = vouch_in_queue(self._engine, ids, self._threshold, self.progress)
        places = {n: each.sighting_id for n, each in enumerate(self.results or ()) if each.sighting_id in vouched}
        self._revise({n: vouched[each] for n, each in places.items() if each}, [groups.get(e) for e in places.values()])

    def _revise(self, vouched: Mapping[int, Suggestion], groups: Sequence[Hashable | None]) -> None:
        """By place in the results; `groups` has the new animal of each, if it shares one."""
        if (results := self.results) is None:
            return
        numbers: dict[Hashable, int] = {}
        used = max((each.new_group or 0 for each in results), default=0)
        for (place, suggestion), group in zip(vouched.items(), groups, strict=True):
            number = None if group is None else numbers.setdefault(group, used + len(numbers) + 1)
            results[place] = replace(self._answered(results[place], suggestion), new_group=number)

    def _join_bursts(self) -> None:
        if self._decision and self._queued_from:
            joined = bursts.join_bursts(self._decision, self._queued_from, self._threshold)
            for ids in self.progress.track("Identifying bursts", joined, len(joined)):
                suggest(self._engine, reading.sightings(self.catalogue, ids), self.preset, Within(self.progress))

    def _answers(self, unit: int, examined: Examined) -> Iterator[list[tuple[Result, Member | None]]]:
        """For each entry."""
        animals, found = examined.animals, examined.found
        ids: Sequence[int | None] = self._queue(examined) if self._decision else [None] * len(animals)
        if not self.alone and (self.queue or self.results is not None):
            self._apart |= {((unit, a), (unit, b)) for a, b in in_view_at_once(animals, found.pooled_with)}
        answers = zip(animals, found.suggestions, found.pooled_with, found.measured, examined.boxes, ids, strict=True)
        for item in examined.loaded:
            if isinstance(item, Skipped):
                self.progress.notice(str(item))
                yield [(_unanswered(item), None)]
                continue
            rows: list[tuple[Result, Member | None]] = []
            for animal, suggestion, first, measured, box, sighting_id in islice(answers, len(item)):
                entry = animal.entry
                box = box.within(animal.width, animal.height) if box else entry.box
                blank = Result(entry.given, "", bbox=box, frame_ms=entry.frame_ms, sighting_id=sighting_id)
                about = entry.path.name, entry.side, entry.species, sighting_id, measured
                member = Member(animal.crop.key, (unit, first), suggestion, *about)
                rows.append((self._answered(replace(blank, pass_number=animal.pass_number), suggestion), member))
            yield rows

    def _answered(self, result: Result, suggestion: Suggestion) -> Result:
        best = suggestion.best(self._threshold)
        return replace(
            result,
            identity=best.name if best else NEW_INDIVIDUAL,
            confidence=suggestion.confidence,
            candidates=suggestion.candidates[:5],
            verdict=verdict_at(suggestion, self._threshold),
            p_new=suggestion.p_new,
        )

    def _queue(self, examined: Examined) -> list[int]:
        assert self._decision
        animals, found, catalogue = examined.animals, examined.found, self.catalogue
        if found.stored_for is not None:
            return found.stored_for
        paths = [keep_files(catalogue, each, self.copy) for each in animals]
        sightings: list[Sighting] = []
        encounters: dict[int, int] = {}
        with self._decision.batch() as decision:
            for animal, path, first in zip(animals, paths, found.pooled_with, strict=True):
                if not (sighting := reading.sighting_with_crop(catalogue, animal.crop.key)):
                    if first not in encounters:
                        encounters[first] = decision.insert("encounter", label=animal.entry.encounter)
                    added = editing.add_sighting(decision, animal, path, encounters[first])
                    sighting = reading.sighting(catalogue, added)
                    self._queued.append(animal.entry)
                self._queued_from[sighting.id] = bursts.origin(animal.entry)
                sightings.append(sighting)
        for close_up in filter(None, examined.close_ups):
            if not close_ups.read(catalogue, close_up.crop.key):
                close_ups.save(catalogue, close_up)
        ids = [each.id for each in sightings]
        made = {s: each for s, each in zip(sightings, found.suggestions, strict=True) if s.status == PENDING}
        measured = dict(zip(ids, found.measured, strict=True))
        suggestions.save(catalogue, made, found.revision, self._engine.method(self.preset), measured, self.seen_at)
        return ids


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
