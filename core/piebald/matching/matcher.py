"""Who is this? The one door to matching."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from piebald.features.describer import Describer
from piebald.matching import cascade, priors, wildfusion
from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.learning.calibration import CALIBRATION_FILE, Calibration, calibrate
from piebald.matching.learning.replay import Case, chosen_seeds, embedding_space, replay
from piebald.matching.presets import (
    BALANCED,
    DEFAULT_PRESET,
    PRESETS,
    WILDFUSION,
    WILDFUSION_THRESHOLD,
    Preset,
    preset_named,
)
from piebald.matching.telling import telling_matches
from piebald.matching.terms import USUAL_STRANGER_SHARE, Answer, Query, Seed
from piebald.matching.whitening import EmbeddingSpace
from piebald.progress import Progress

_EVERY_SEED_MATTERS_UP_TO = 1000
"""In a larger catalogue, one more seed is not worth a replay unless it changes which seeds are replayed."""


class Matcher:
    """Threads may identify side by side, while none changes it. With a `folder`, what it learns is kept there."""

    def __init__(self, describer: Describer, seeds: Iterable[Seed] = (), folder: Path | None = None) -> None:
        self.describer, self.folder = describer, folder
        self.gallery = Gallery(describer, folder)
        self.gallery.change(seeds)
        self.signature = f"{describer.signature} {priors.shipped().name} {BALANCED.signature}"
        self.calibration = Calibration.load(folder / CALIBRATION_FILE, self.signature) if folder else Calibration()
        self.wildfusion = wildfusion.WildFusion(self.gallery)
        self.space: EmbeddingSpace | None = None
        self.stranger_share = USUAL_STRANGER_SHARE
        self._space_at = self._learned_at = 0
        self._unfinished: dict[str, dict[Preset, dict[str, list[Case]]]] = {}
        """The latest replay, by fingerprint, so that one which was stopped can go on. Copies share it."""

    def __enter__(self) -> "Matcher":
        return self

    def __exit__(self, *_error: object) -> None:
        pass

    def copy(self) -> "Matcher":
        """To change while other threads still identify with this one."""
        other = copy.copy(self)
        other.gallery, other.wildfusion = self.gallery.copy(), copy.copy(self.wildfusion)
        other.wildfusion.gallery = other.gallery
        return other

    def sync(self, progress: Progress, *, settle: bool = False) -> None:
        """Take in changed seeds. Without `settle`, that costs only as much as they are many."""
        self.gallery.sync(progress, settle=settle)
        if self.gallery.changes - self._space_at > (0 if settle else len(self.gallery.seeds) // 20):
            self.space, self._space_at = embedding_space(self.gallery), self.gallery.changes

    def learn(self, progress: Progress, preset: str = DEFAULT_PRESET) -> None:
        """Afterwards, answers depend on the seeds alone, not on how they came or on what was cached."""
        self.sync(progress, settle=True)
        if preset == WILDFUSION:
            self.wildfusion.calibrate(progress)
        elif self.gallery.changes != self._learned_at or not self.gallery.seeds:
            chosen = chosen_seeds(self.gallery)
            fingerprint = self._fingerprint(chosen)
            if fingerprint != self.calibration.learned_from:
                if fingerprint not in self._unfinished:
                    self._unfinished.clear()
                    self._unfinished[fingerprint] = {}
                calibration = self._calibrated(chosen, (), progress)
                # The other signals measure a little differently without the refuted ones, so they are replayed again.
                refuted = calibration.refuted()
                self.calibration = self._calibrated(chosen, refuted, progress) if refuted else calibration
                if self.folder:
                    self.calibration.save(self.folder / CALIBRATION_FILE, self.signature)
            self._learned_at = self.gallery.changes

    def has_learned(self, preset: str) -> bool:
        return preset != WILDFUSION and 0 < self._learned_at == self.gallery.changes

    def take_learning(self, other: "Matcher") -> None:
        """From a copy that has learned, perhaps on seeds that have changed since."""
        self.calibration, self._learned_at = other.calibration, other._learned_at
        self.wildfusion = copy.copy(other.wildfusion)
        self.wildfusion.gallery = self.gallery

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
        fusion = self.calibration.fusion(PRESETS[preset].stage, queries[0].species)
        photos = [Examination(self.gallery, query, self.preset(preset), self.space) for query in queries]
        measures = cascade.examine(photos, fusion)
        return [cascade.answer(photo, photos, measures, fusion, self.stranger_share) for photo in photos]

    def _with_telling(self, query: Query, answer: Answer) -> Answer:
        """For an answer of WildFusion's, which knows no telling matches itself."""
        photo = Examination(self.gallery, query, self.preset(), self.space)
        if not photo.seeds:
            return answer
        photo.look()
        counts = map(len, telling_matches(photo.comparison, [self.gallery.seeds[m.seed] for m in answer.matches]))
        return replace(
            answer, matches=tuple(replace(m, telling=n) for m, n in zip(answer.matches, counts, strict=True))
        )

    def _calibrated(self, chosen: Sequence[Seed], skipped: tuple[str, ...], progress: Progress) -> Calibration:
        ((fingerprint, done),), preset = self._unfinished.items(), BALANCED.without(*skipped)
        cases = replay(self.gallery, chosen, progress, done.setdefault(preset, {}), preset)
        return replace(calibrate(cases, fingerprint), skipped=skipped)

    def _fingerprint(self, chosen: Sequence[Seed]) -> str:
        seeds = self.gallery.seeds.values()
        counted = sorted(map(repr, seeds if len(seeds) <= _EVERY_SEED_MATTERS_UP_TO else chosen))
        return hashlib.sha256(repr((len(seeds).bit_length(), counted)).encode()).hexdigest()
