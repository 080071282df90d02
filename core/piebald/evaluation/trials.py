"""Run the matcher on a split. It is given the seeds' labels and the queries' pixels, and nothing else."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from piebald.features.describer import EMBEDDING, Describer
from piebald.matching.matcher import Matcher
from piebald.matching.terms import Match
from piebald.metrics import Outcome
from piebald.parallel import read_ahead
from piebald.progress import Progress, Within
from piebald.training.dataset import Sample, as_seeds

Describers = Callable[[list[Sample], str], Describer]
"""Given the photos that may be trained on and a name for the run, the describer to test."""


@dataclass(frozen=True)
class Answer:
    query: Sample
    outcome: Outcome
    best_seed: Sample | None


class Trial:
    """Without `learn` it keeps the priors, which is much quicker and ranks almost alike."""

    def __init__(
        self, describer: Describer, seeds: Sequence[Sample], preset: str, progress: Progress, *, learn: bool = True
    ) -> None:
        self.seeds, self.preset = list(seeds), preset
        numbered, self.names = as_seeds(seeds)
        self._enrolled = set(self.names.values())
        self.matcher = Matcher(describer, numbered)
        self.matcher.sync(progress)
        if learn:
            self.matcher.learn(progress, preset)
        self.threshold = self.matcher.threshold(preset)

    def run(self, queries: Sequence[Sample], progress: Progress, label: str = "Testing") -> list[Answer]:
        def identify(query: Sample) -> Answer:
            return self.answer(query, self.matcher.identify(query.query(), self.preset).matches)

        return list(progress.track(label, read_ahead(identify, queries), len(queries)))

    def answer(self, query: Sample, matches: Sequence[Match]) -> Answer:
        candidates = tuple(self.names[match.individual] for match in matches)
        outcome = Outcome(
            query.identity, query.identity in self._enrolled, candidates, matches[0].confidence if matches else 0.0
        )
        return Answer(query, outcome, self.seeds[matches[0].seed - 1] if matches else None)


def first_candidates(
    describer: Describer, seeds: Sequence[Sample], queries: Sequence[Sample], preset: str, progress: Progress
) -> list[str]:
    quiet = Within(progress)
    trial = Trial(describer, seeds, preset, quiet, learn=preset == "wildfusion")
    return [next(iter(each.outcome.candidates), "") for each in trial.run(queries, quiet)]


def nearest_neighbours(
    describer: Describer, seeds: Sequence[Sample], queries: Sequence[Sample], k: int = 5
) -> list[str]:
    """The cow paper's classifier: a majority of the k nearest by cosine."""
    from sklearn.neighbors import KNeighborsClassifier

    known, asked = (np.stack(describer.get([each.key for each in side], EMBEDDING)) for side in (seeds, queries))
    with warnings.catch_warnings(action="ignore"):  # It takes one seed per cow for a regression problem.
        classifier = KNeighborsClassifier(min(k, len(seeds)), metric="cosine").fit(
            known, [each.identity for each in seeds]
        )
    return classifier.predict(asked).tolist()


def at_threshold(outcome: Outcome, own: float, common: float) -> Outcome:
    """Rounds have their own thresholds; this shifts a confidence so that `common` makes the same decision."""
    return replace(outcome, confidence=outcome.confidence - own + common)
