"""All the work done on one query, step by step, and the signals that it has yielded so far."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from piebald.features import views
from piebald.features.describer import EMBEDDING, LEARNED
from piebald.features.keypoints import PATCHES, SIFT, Keypoints
from piebald.features.lightglue import Side
from piebald.matching import overlay, verify
from piebald.matching.fusion import LIGHTGLUE, OVERLAY, PRIOR, SIGNALS, Signals
from piebald.matching.gallery import Gallery
from piebald.matching.shortlist import Ballot
from piebald.matching.terms import Effort, Query, Seed
from piebald.matching.verify import Agreement, Neighbours
from piebald.matching.whitening import EmbeddingSpace, unit_length
from piebald.progress import Progress

TURN_STEP = 15
_FEWEST_INDIVIDUALS = 6
_SAME_HEADING = 25
_GLUED_KEYPOINTS = 256

Memo = dict[tuple[str, float, str], Neighbours]


class Examination:
    """`memo` may be shared between examinations of the same photo."""

    def __init__(
        self, gallery: Gallery, query: Query, effort: Effort, space: EmbeddingSpace | None, memo: Memo | None = None
    ) -> None:
        self.gallery, self.describer, self.query, self.effort = gallery, gallery.describer, query, effort
        self.seeds: list[Seed] = []
        self.turns: list[float] = [0]
        self._space = space
        self._allowed = gallery.allowed(query)
        self._ballot = Ballot(gallery, query, self._allowed)
        self._memo = {} if memo is None else memo
        self._values: dict[str, dict[int, float]] = {}
        self._agreements: dict[Seed, dict[str, Agreement]] = defaultdict(dict)
        self._measured: dict[Seed, dict[str, float]] = defaultdict(dict)

    def first_look(self) -> None:
        """Shortlist, then SIFT, patches, overlay and embedding. A photo with nothing to match on stays without
        seeds.
        """
        if self._allowed.any() and len(self.describer.keypoints(self.query.key, PATCHES)):
            for kind in (SIFT, PATCHES, EMBEDDING):
                self._ballot.cast(kind)
            self._look(self.effort.shortlist)

    def widen(self, _ranked: Sequence[int]) -> None:
        if len(self.seeds) < self._allowed.sum():
            self._look(self.effort.wide_shortlist)

    def add_learned_keypoints(self, ranked: Sequence[int]) -> None:
        seeds = [seed for individual in ranked[: self.effort.cohort + 1] for seed in self._best_seeds(individual)[:2]]
        turn = self._turn_for(ranked[0])
        for kind in filter(self.describer.can, LEARNED):
            self._compare(kind, seeds, [turn])
            self._record(
                kind,
                seeds,
                {seed: np.sqrt(found.strength) for seed in seeds if (found := self._agreements[seed].get(kind))},
            )

    def add_lightglue(self, ranked: Sequence[int]) -> None:
        seeds = [self._best_seeds(individual)[0] for individual in ranked[: self.effort.lightglue_individuals]]
        turn = self._turn_for(ranked[0])
        strengths = []
        for kind in filter(self.describer.can, self.effort.lightglue_kinds):
            if glue := self.describer.networks.glue(kind, Progress()):
                ours = self.describer.keypoints(self.query.key, kind, turn)
                theirs = self.describer.get([seed.key for seed in seeds], kind)
                glued = glue.match(
                    [(glue_side(ours, turn, _GLUED_KEYPOINTS), glue_side(each, 0, _GLUED_KEYPOINTS)) for each in theirs]
                )
                strengths.append(
                    [
                        np.sqrt(found.confidence @ (ours.animal[found.pairs[:, 0]] * each.animal[found.pairs[:, 1]]))
                        for found, each in zip(glued, theirs, strict=True)
                    ]
                )
        if strengths:
            self._values[LIGHTGLUE] = dict(
                zip([seed.individual for seed in seeds], np.mean(strengths, axis=0), strict=True)
            )

    def signals(self) -> Signals:
        return Signals.of(list(dict.fromkeys(seed.individual for seed in self.seeds)), self._values)

    def best_seed(self, individual: int) -> tuple[Seed, float] | None:
        """With the turn that lines the query up with it."""
        for seed in self._best_seeds(individual):
            agreements = self._agreements[seed].values()
            return seed, max(agreements, key=lambda each: each.strength).turn if agreements else 0.0
        return None

    def _look(self, size: tuple[int, int]) -> None:
        self._shortlist(size)
        tried, self.turns = self.turns, self._likely_turns()
        if untried := [turn for turn in self.turns if turn not in tried]:
            for turn in untried:
                self._ballot.cast(PATCHES, turn)
            for turn in self._embedded_turns() if self._space is not None else ():
                self._ballot.cast(EMBEDDING, turn)
            self._shortlist(size)
        self._compare(PATCHES, self.seeds, self.turns)
        self._lay_over()
        if self._space is not None:
            self._compare_embeddings(self._space)

    def _shortlist(self, size: tuple[int, int]) -> None:
        seeds = self._ballot.leaders(*size)
        seeds += self.gallery.decoys(seeds, max(_FEWEST_INDIVIDUALS - len({seed.individual for seed in seeds}), 0))
        if set(seeds) != set(self.seeds):
            self.seeds = seeds
            self._agreements.clear()
            self._measured.clear()
            self._compare(SIFT, seeds, [0])

    def _compare(self, kind: str, seeds: Sequence[Seed], turns: Iterable[float]) -> None:
        theirs = self.describer.get([seed.key for seed in seeds], kind)
        individuals, member = np.unique([seed.individual for seed in seeds], return_inverse=True)
        for turn in turns:
            ours = self.describer.keypoints(self.query.key, kind, turn)
            matrix = self.gallery.matrix(self.query.key, kind, turn)
            for seed, keypoints in zip(seeds, theirs, strict=True):
                if (kind, turn, seed.key) not in self._memo:
                    other = self.gallery.matrix(seed.key, kind)
                    self._memo[kind, turn, seed.key] = verify.neighbours(matrix, len(ours), other, len(keypoints))
            found = [self._memo[kind, turn, seed.key] for seed in seeds]
            nearest = np.full((len(individuals), len(ours)), 2, np.float32)
            for place, each in zip(member, found, strict=True):
                np.minimum(nearest[place], each.distance, out=nearest[place])
            ordinary = np.sort(nearest, axis=0)[min(self.effort.cohort, len(individuals)) - 1]
            for seed, keypoints, each in zip(seeds, theirs, found, strict=True):
                agreed = verify.agreement(ours, keypoints, each, ordinary)
                if agreed and agreed.strength >= self._agreements[seed].get(kind, agreed).strength:
                    self._agreements[seed][kind] = agreed

    def _record(self, signal: str, seeds: Sequence[Seed], by_seed: Mapping[Seed, float], typical: float = 0) -> None:
        """An individual's value is its best seed's, with `typical` of it taken from the mean of its seeds."""
        by_individual = defaultdict(list)
        for seed in seeds:
            self._measured[seed][signal] = by_seed.get(seed, 0)
            by_individual[seed.individual].append(by_seed.get(seed, 0))
        self._values[signal] = {
            each: (1 - typical) * max(own) + typical * sum(own) / len(own) for each, own in by_individual.items()
        }

    def _likely_turns(self) -> list[float]:
        """SIFT ignores heading, so its poses say how to turn the query for the signals that do not. Best first."""
        agreed = [kinds[SIFT] for kinds in self._agreements.values() if SIFT in kinds]
        headings = np.arange(-180, 180, TURN_STEP)

        def apart(turn: float) -> np.ndarray:
            return np.abs((headings - turn + 180) % 360 - 180)

        support = sum(
            (each.strength * np.exp(-((apart(each.turn) / 20) ** 2)) for each in agreed), np.zeros(len(headings))
        )
        enough = 0.4 * support.max()
        turns: list[float] = []
        while len(turns) < self.effort.turns and support.max() > enough:
            peak = float(headings[support.argmax()])
            turns.append(peak if abs(peak) > _SAME_HEADING else 0)
            support[apart(peak) < 2 * _SAME_HEADING] = 0
        return list(dict.fromkeys([*turns, 0]))

    def _turn_for(self, individual: int) -> float:
        best = self.best_seed(individual)
        return snapped_turn(best[1]) if best else 0

    def _lay_over(self) -> None:
        ours = self.describer.outline(self.query.key)
        by_signal: dict[str, dict[Seed, float]] = {SIFT: {}, PATCHES: {}, OVERLAY: {}}
        for seed in self.seeds:
            if agreements := self._agreements[seed]:
                by_signal[OVERLAY][seed], pose = overlay.best_fit(
                    ours, self.describer.outline(seed.key), list(agreements.values())
                )
                for kind, agreed in agreements.items():
                    by_signal[kind][seed] = np.sqrt(agreed.strength_under(pose))
        for signal, by_seed in by_signal.items():
            self._record(signal, self.seeds, by_seed, typical=0.3 if signal == OVERLAY else 0)

    def _embedded_turns(self) -> set[float]:
        """A second pass of the network is too dear for `fast`."""
        return {0, self.turns[0]} if self.effort.turns > 1 else {0}

    def _compare_embeddings(self, space: EmbeddingSpace) -> None:
        turns = self._embedded_turns()
        ours = space.project(np.stack([self.describer.embedding(self.query.key, turn) for turn in turns]))
        centres = {}
        for individual in {seed.individual for seed in self.seeds if seed.individual > 0}:
            slots = np.flatnonzero(self._allowed & (self.gallery.table["individual"] == individual))
            centres[individual] = unit_length(space.project(self.gallery.index.embeddings[slots[-60:]]).mean(0))
        self._values[EMBEDDING] = {
            each: float((ours @ centre).max() / space.spread[0]) for each, centre in centres.items()
        }

    def _merit(self, seed: Seed) -> float:
        return sum(
            weight * self._measured[seed].get(signal, 0) for signal, weight in zip(SIGNALS, PRIOR.weights, strict=True)
        )

    def _best_seeds(self, individual: int) -> list[Seed]:
        return sorted((seed for seed in self.seeds if seed.individual == individual), key=self._merit, reverse=True)


def snapped_turn(turn: float) -> float:
    """Few distinct turns, so that turned features are found again in the cache."""
    return float(round(turn / TURN_STEP) * TURN_STEP) if abs(turn) > _SAME_HEADING else 0


def glue_side(keypoints: Keypoints, turn: float, most: int) -> Side:
    return Side(views.transform(views.rotation(turn), keypoints.xy[:most]), keypoints.vectors()[:most])
