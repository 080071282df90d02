"""Who is this? The one door to matching."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from piebald.features.describer import Describer
from piebald.matching import cascade, priors, wildfusion
from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.learning.calibration import CALIBRATION_FILE, Calibration, calibrate
from piebald.matching.learning.replay import Case, chosen_seeds, closer_looks, embedding_space, replay
from piebald.matching.measures import Measures
from piebald.matching.presets import (
    BALANCED,
    DEFAULT_PRESET,
    JUDGING,
    PRESETS,
    WILDFUSION,
    WILDFUSION_THRESHOLD,
    Preset,
    Stage,
    preset_named,
)
from piebald.matching.telling import telling_matches
from piebald.matching.terms import USUAL_STRANGER_SHARE, Answer, Query, Seed
from piebald.matching.whitening import EmbeddingSpace
from piebald.progress import Progress

_EVERY_SEED_MATTERS_UP_TO = 1000
"""In a larger catalogue, one more seed is not worth a replay unless it changes which seeds are replayed."""

Decided = tuple[dict[str, Any], int, bool, str]
"""An answer's `measured`; then the individual that a person named, whether she was new, and her species."""


class Matcher:
    """Threads may identify side by side, while none changes it. With a `folder`, what it learns is kept there."""

    def __init__(self, describer: Describer, seeds: Iterable[Seed] = (), folder: Path | None = None) -> None:
        self.describer, self.folder = describer, folder
        self.gallery = Gallery(describer, folder)
        self.gallery.change(seeds)
        self.signature = f"{describer.signature} {priors.shipped().name} {BALANCED.signature}"
        self.calibration = Calibration()
        self.wildfusion = wildfusion.WildFusion(self.gallery)
        self.space: EmbeddingSpace | None = None
        self.stranger_share = USUAL_STRANGER_SHARE
        self._space_at = self._replayed_at = 0
        self._has_loaded = folder is None
        self._unfinished: dict[str, dict[Preset, dict[str, list[Case]]]] = {}
        """The latest replay, by fingerprint, so that one which was stopped can go on. Copies share it."""

    def copy(self) -> "Matcher":
        """To change while other threads still identify with this one."""
        other = copy.copy(self)
        other.gallery = self.gallery.copy()
        other.take_learning(self)
        return other

    def take_learning(self, other: "Matcher") -> None:
        """From a copy, whose seeds may have been others."""
        self.calibration, self._replayed_at = other.calibration, other._replayed_at
        self.wildfusion = copy.copy(other.wildfusion)
        self.wildfusion.gallery = self.gallery

    def sync(self, progress: Progress, *, settle: bool = False) -> None:
        """Take in changed seeds. Without `settle`, that costs only as much as they are many."""
        self.gallery.sync(progress, settle=settle)
        if self.gallery.changes - self._space_at > (0 if settle else len(self.gallery.seeds) // 20):
            self.space, self._space_at = embedding_space(self.gallery), self.gallery.changes
        if self.folder and not self._has_loaded:
            self.calibration, self._has_loaded = Calibration.load(self.folder / CALIBRATION_FILE, self.signature), True

    def learn(self, progress: Progress, preset: str = DEFAULT_PRESET, decided: Sequence[Decided] = ()) -> None:
        """Afterwards, answers depend on the seeds and the decisions alone, not on how they came or what was cached."""
        self.sync(progress, settle=True)
        if preset == WILDFUSION:
            return self.wildfusion.calibrate(progress)
        before = learned = self.calibration
        if self.gallery.changes != self._replayed_at or not self.gallery.seeds:
            learned = self._replayed(progress)
        closer = learned.closer
        if closer is None and PRESETS[preset].stage == Stage.LEARNED:
            settings = PRESETS[preset].without(*learned.skipped)
            closer = closer_looks(self.gallery, learned.replayed, learned.fusion(), settings, progress)
        usable = [each for each in decided if each[0]["by"] == self._measured_by]
        digest = hashlib.sha256(repr(usable).encode()).hexdigest() if usable else ""
        if closer is not learned.closer or digest != learned.taught_by:
            learned = replace(learned.refitted(self._cases_of(usable), closer), taught_by=digest)
        if learned is not before and self.folder:
            learned.save(self.folder / CALIBRATION_FILE, self.signature)
        self.calibration, self._replayed_at = learned, self.gallery.changes

    def threshold(self, preset: str = DEFAULT_PRESET) -> float:
        return WILDFUSION_THRESHOLD if preset == WILDFUSION else self.calibration.threshold

    def preset(self, preset: str = DEFAULT_PRESET) -> Preset:
        return PRESETS[preset].without(*self.calibration.skipped)

    def describer_for(self, key: str, preset: str) -> Describer:
        """What that preset describes a query with."""
        return self.gallery.describer_for(key, preset_named(preset))

    def identify(self, query: Query, preset: str = DEFAULT_PRESET) -> Answer:
        return self.identify_together([query], preset)[0]

    def identify_together(self, queries: Sequence[Query], preset: str = DEFAULT_PRESET) -> list[Answer]:
        """For photos known to show one animal. WildFusion has no such step, and takes each alone."""
        if preset == WILDFUSION:
            return [self._with_telling(each, self.wildfusion.identify(each, self.stranger_share)) for each in queries]
        return self.answers([self.examination(query, preset) for query in queries])

    def examination(self, query: Query, preset: str = DEFAULT_PRESET) -> Examination:
        return Examination(self.gallery, query, self.preset(preset), self.space)

    def answers(self, photos: Sequence[Examination]) -> list[Answer]:
        """For photos of one animal. What each has measured already is not measured again."""
        stage = photos[0].preset.stage
        fusion = self.calibration.fusion(stage, photos[0].query.species)
        measures = cascade.examine(photos, fusion)
        answers = [cascade.answer(photo, photos, measures, fusion, self.stranger_share) for photo in photos]
        if measures is None:
            return answers
        reached = stage if any(photo.has_looked_closer for photo in photos) else min(stage, Stage.FINE)
        measured = {"by": self._measured_by, "stage": int(reached), "measures": measures.packed()}
        return [replace(each, measured=measured) for each in answers]

    @property
    def _measured_by(self) -> str:
        """Measures outlast new priors and a new probe, but not another embedding or other settings."""
        return f"{self.describer.embedding_id if self.describer.embedder else ''} {BALANCED.signature}"

    def _cases_of(self, decided: Sequence[Decided]) -> list[tuple[Stage, Case]]:
        """An animal that has since been merged away is no rival. A known one that is not on the list teaches nothing:
        she may have had no seed yet, or another name.
        """
        individuals, cases = self.gallery.individuals, []
        for measured, truth, is_new, species in decided:
            measures = Measures.unpacked(measured["measures"]).among(individuals)
            is_whole = len(measures.individuals) >= JUDGING.fewest_individuals and measures.individuals.max() > 0
            if is_whole and is_new != (truth in measures.individuals):
                cases.append((Stage(measured["stage"]), Case(measures, truth, is_new, species.casefold())))
        return cases

    def _with_telling(self, query: Query, answer: Answer) -> Answer:
        """For an answer of WildFusion's, which knows no telling matches itself."""
        photo = self.examination(query)
        if not photo.seeds:
            return answer
        photo.look()
        counts = map(len, telling_matches(photo.comparison, [self.gallery.seeds[m.seed] for m in answer.matches]))
        return replace(
            answer, matches=tuple(replace(m, telling=n) for m, n in zip(answer.matches, counts, strict=True))
        )

    def _replayed(self, progress: Progress) -> Calibration:
        """The one that it has, if that was learned from these seeds."""
        chosen, seeds = chosen_seeds(self.gallery), self.gallery.seeds.values()
        counted = sorted(map(repr, seeds if len(seeds) <= _EVERY_SEED_MATTERS_UP_TO else chosen))
        fingerprint = hashlib.sha256(repr((len(seeds).bit_length(), counted)).encode()).hexdigest()
        if fingerprint == self.calibration.learned_from:
            return self.calibration
        if fingerprint not in self._unfinished:
            self._unfinished.clear()
        done = self._unfinished.setdefault(fingerprint, {})

        def calibrated(*skipped: str) -> Calibration:
            preset = BALANCED.without(*skipped)
            cases = replay(self.gallery, chosen, progress, done.setdefault(preset, {}), preset)
            return replace(calibrate(cases), learned_from=fingerprint, skipped=skipped)

        # The other signals measure a little differently without the refuted ones, so they are replayed again.
        calibration = calibrated()
        return calibrated(*refuted) if (refuted := calibration.refuted()) else calibration
