"""Who is this? The one door to matching."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from piebald.features.describer import LEARNED, Describer
from piebald.matching import cascade
from piebald.matching.calibration import Calibration, calibrate, embedding_space
from piebald.matching.examination import Examination
from piebald.matching.gallery import Gallery
from piebald.matching.terms import (
    DEFAULT_PRESET,
    STUDIED_CLOSELY_UP_TO,
    WILDFUSION,
    WILDFUSION_THRESHOLD,
    Match,
    Query,
    Seed,
    effort_for,
)
from piebald.matching.whitening import EmbeddingSpace
from piebald.matching.wildfusion import WildFusion
from piebald.progress import Progress


class Matcher:
    """Used by one thread at a time. With a `folder`, what it learns is kept there."""

    def __init__(self, describer: Describer, seeds: Iterable[Seed] = (), folder: Path | None = None) -> None:
        self.describer, self.folder = describer, folder
        self.gallery = Gallery(describer, folder)
        self.gallery.change(seeds)
        self.calibration = (
            Calibration.load(folder / "calibration.npz", describer.signature) if folder else Calibration()
        )
        self.wildfusion = WildFusion(self.gallery)
        self.space: EmbeddingSpace | None = None
        self._space_seeds = 0
        self._fresh_until = -1.0

    def sync(self, progress: Progress) -> None:
        """Take in changed seeds. Costs only as much as they are many."""
        self.gallery.sync(progress)
        seeds = len(self.gallery.seeds)
        if abs(seeds - self._space_seeds) > self._space_seeds // 20:
            self.space, self._space_seeds = embedding_space(self.gallery), seeds

    def study_closely(self, progress: Progress) -> None:
        """Compute the seeds' ALIKED and DISK keypoints now, instead of when a doubtful photo first needs them."""
        if len(self.gallery.seeds) <= STUDIED_CLOSELY_UP_TO:
            keys = [seed.key for seed in self.gallery.seeds.values()]
            self.describer.prepare(keys, LEARNED, progress, "Studying seeds closely")

    def learn(self, progress: Progress, preset: str = DEFAULT_PRESET) -> None:
        """Refit to the seeds, unless what is cached still holds."""
        self.sync(progress)
        if preset == WILDFUSION:
            self.wildfusion.calibrate(progress)
        elif self.gallery.changes > self._fresh_until:
            if self.calibration.changes_left(self.gallery) < 0:
                self.calibration = calibrate(self.gallery, progress)
                if self.folder:
                    self.calibration.save(self.folder / "calibration.npz", self.describer.signature)
            self._fresh_until = self.gallery.changes + self.calibration.changes_left(self.gallery)

    def threshold(self, preset: str = DEFAULT_PRESET) -> float:
        return WILDFUSION_THRESHOLD if preset == WILDFUSION else self.calibration.threshold

    def identify(self, query: Query, preset: str = DEFAULT_PRESET) -> list[Match]:
        """Different individuals, best first."""
        return self.identify_together([query], preset)[0]

    def identify_together(self, queries: Sequence[Query], preset: str = DEFAULT_PRESET) -> list[list[Match]]:
        """For photos known to show one animal. WildFusion has no such step, and takes each alone."""
        if preset == WILDFUSION:
            return [self.wildfusion.identify(query) for query in queries]
        fusion = self.calibration.fusion(queries[0].species)
        photos = [
            Examination(self.gallery, query, effort_for(preset, len(self.gallery.seeds)), self.space)
            for query in queries
        ]
        signals = cascade.examine(photos, fusion)
        return [cascade.matches(photo, photos, signals, fusion) if signals else [] for photo in photos]
