"""All the work done on one query, stage by stage."""

from collections.abc import Sequence

import numpy as np

from piebald.features.describer import EMBEDDING, SHARPNESS
from piebald.matching.ballot import Ballot
from piebald.matching.comparison import Comparison, Memo
from piebald.matching.gallery import Gallery
from piebald.matching.measures import Measures, Traits
from piebald.matching.presets import JUDGING, Preset, Stage
from piebald.matching.signals import signals_of
from piebald.matching.terms import Answer, Query, Seed
from piebald.matching.whitening import EmbeddingSpace

FEWEST_INDIVIDUALS = JUDGING.fewest_individuals
_USUAL_COSINE = 0.6
"""Between two photos of one species; it stands in while there are few seeds."""
_UNLIKE_AN_ANIMAL = 0.0
_UNSEARCHED_SCENE = 0.5
"""A camera's resident is the likeliest animal there, and cannot be compared where it was not found."""


class Examination:
    """Making one draws up the shortlist, which is empty if there is nothing to match on, or against."""

    def __init__(
        self, gallery: Gallery, query: Query, preset: Preset, space: EmbeddingSpace | None, memo: Memo | None = None
    ) -> None:
        self._gallery, self.describer, self.query, self.preset = gallery, gallery.describer, query, preset
        self._ours = gallery.describer_for(query.key, preset)
        allowed = gallery.allowed(query)
        cohort: list[Seed] = []
        seeds: list[Seed] = []
        self._ballot = None
        if allowed.any() and not self.is_blank:
            ballot = self._ballot = Ballot(gallery, query, allowed, preset)
            cohort = ballot.leaders(preset.cohort)
            cohort += gallery.decoys(cohort, max(FEWEST_INDIVIDUALS - ballot.individuals, 0))
            everyone = (1,) * ballot.individuals * (ballot.individuals <= preset.few_individuals)
            seeds = list(dict.fromkeys(cohort + ballot.leaders(preset.shortlist) + ballot.leaders(everyone)))
        self.comparison = Comparison(gallery, query, preset, space, cohort, seeds, memo)
        self._values: dict[str, dict[int, float]] = {}

    @property
    def is_blank(self) -> bool:
        return self._ours.outline(self.query.key).is_blank

    @property
    def seeds(self) -> list[Seed]:
        return self.comparison.seeds

    def run(self, stage: Stage, seeds: Sequence[Seed]) -> None:
        so_far = signals_of(self.preset.up_to(stage))
        signals = [each for each in so_far if each.stage == stage and self.describer.can(each.feature)]
        for signal in signals:
            signal.match(self.comparison, seeds)
        for signal in signals:
            self._values.setdefault(signal.name, {}).update(signal.measure(self.comparison, seeds))

    def look(self) -> Measures:
        """The stages that every photo gets."""
        if not self._values:
            self._run_first_stages(self.seeds)
        return self.measures()

    def widen(self) -> None:
        """Compare it with the individuals next in the vote too."""
        self._also(self._ballot.leaders((1,) * self.preset.widened_to) if self._ballot else [])

    def deepen(self, individuals: Sequence[int], count: int) -> None:
        """Compare it with up to so many seeds of each."""
        self._also([seed for each in individuals if self._ballot for seed in self._ballot.seeds_of(each, count)])

    def _also(self, seeds: Sequence[Seed]) -> None:
        if more := [seed for seed in seeds if seed not in self.seeds]:
            self.comparison.seeds += more
            individuals = {seed.individual for seed in more}
            self._run_first_stages([seed for seed in self.seeds if seed.individual in individuals])

    @property
    def has_looked_closer(self) -> bool:
        return any(each.stage == Stage.LEARNED and each.name in self._values for each in signals_of(self.preset))

    def _run_first_stages(self, seeds: Sequence[Seed]) -> None:
        for stage in (each for each in (Stage.COARSE, Stage.FINE) if each <= self.preset.stage):
            self.run(stage, seeds)

    def measures(self) -> Measures:
        return Measures.of(list(dict.fromkeys(seed.individual for seed in self.seeds)), self._values, self._traits())

    def unmatched(self, stranger_share: float) -> Answer:
        """The answer when there was no shortlist."""
        outline = self._ours.outline(self.query.key)
        if outline.is_blank or (self.describer.finder and not outline.shows_animal):
            return Answer(p_new=0.0, is_empty=True)
        return Answer(p_new=stranger_share if self._gallery.unreachable(self.query) else 1.0)

    def _traits(self) -> Traits:
        describer, key = self.describer, self.query.key
        keys = [seed.key for seed in self.comparison.cohort if seed.individual > 0]
        ours, theirs = self._ours.one(key, SHARPNESS), describer.get(keys, SHARPNESS)
        view = 0.0
        elsewhere = [each for each in keys if each not in {seed.key for seed in self.comparison.same_scene}]
        if describer.can(EMBEDDING) and elsewhere:
            vectors = np.stack(describer.get(elsewhere, EMBEDDING))
            mutual = (vectors @ vectors.T)[np.triu_indices(len(elsewhere), 1)]
            view = (vectors @ self._ours.embedding(key)).max() - (mutual.sum() + _USUAL_COSINE) / (len(mutual) + 1)
        probe_knows_them = 2 * sum(describer.outline(each).shows_animal for each in keys) >= len(keys)
        return Traits(
            float(np.log((ours[0] + 1e-3) / (np.median(theirs) + 1e-3))),
            float(view),
            max(self._gallery.unreachable(self.query), _UNSEARCHED_SCENE * bool(self.comparison.same_scene)),
            bool(probe_knows_them and not self._ours.outline(key).shows_animal and view <= _UNLIKE_AN_ANIMAL),
        )
