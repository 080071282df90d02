"""One query against its shortlist: what the signals share while they measure it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress
from typing import Protocol

import numpy as np

from piebald.features.describer import Describer, Feature
from piebald.features.keypoints import Keypoints
from piebald.matching.nearest import Neighbours
from piebald.matching.poses import Agreement, Posed
from piebald.matching.presets import Preset
from piebald.matching.terms import Query, Seed
from piebald.matching.verify import Lineup
from piebald.matching.whitening import EmbeddingSpace

ANGLE_STEP = 15
_SAME_HEADING = 25
_HEADING_BLUR = 20
_WORTH_TURNING = 0.4
"""A heading's support, against that of the best."""

Memo = dict[tuple[str, float, str], tuple[np.ndarray, ...]]


class Described(Protocol):
    """What comparing asks of the gallery."""

    describer: Describer
    neighbours: Callable[[np.ndarray, Sequence[np.ndarray]], Neighbours]

    def describer_for(self, key: str, preset: Preset) -> Describer: ...

    def matrix(self, describer: Describer, key: str, feature: Feature[Keypoints], angle: float = 0) -> np.ndarray: ...

    def embedding(self, describer: Describer, key: str, angle: float = 0) -> np.ndarray: ...

    def embeddings_of(
        self, query: Query, individuals: Collection[int], but: Collection[Seed]
    ) -> tuple[np.ndarray, np.ndarray]: ...


class Comparison:
    """`seeds` include the `cohort`. `memo` may be shared between comparisons of the same photo."""

    def __init__(
        self,
        gallery: Described,
        query: Query,
        preset: Preset,
        space: EmbeddingSpace | None,
        cohort: Sequence[Seed],
        seeds: Sequence[Seed],
        memo: Memo | None = None,
    ) -> None:
        self.gallery, self.describer, self.query, self.preset = gallery, gallery.describer, query, preset
        self.ours = gallery.describer_for(query.key, preset)
        """The query's describer; `describer` is the seeds'."""
        self.space, self.cohort, self.seeds = space, list(cohort), list(seeds)
        self.agreements: dict[Seed, dict[str, Agreement]] = defaultdict(dict)
        """By the name of the feature that was matched."""
        self.same_scene: set[Seed] = set()
        """Seeds from the query's own fixed camera, where the animal was not found in one of the two."""
        self._memo = {} if memo is None else memo
        self._posed: dict[tuple[Seed, ...], Posed] = {}
        self._angles: list[float] = []

    def match(self, feature: Feature[Keypoints], seeds: Sequence[Seed], angles: Iterable[float]) -> None:
        """Adds each seed's best agreement over these turns."""
        if not seeds:
            return
        describer, key = self.describer, self.query.key
        theirs = [(describer.one(s.key, feature), None if s.key == key else describer.outline(s.key)) for s in seeds]
        self._posed.clear()
        for angle in angles:
            lineup = Lineup(self.ours.one(key, feature, angle), self.ours.outline(key), theirs)
            found = self._neighbours(feature, angle, seeds)
            if not angle:
                self.same_scene.update(compress(seeds, lineup.in_same_scene(found)))
            for place, agreed in lineup.agreements(found, *self._rivals(feature, angle, seeds)).items():
                own = self.agreements[seeds[place]]
                if agreed.strength >= own.get(feature.name, agreed).strength:
                    own[feature.name] = agreed
        for seed in self.same_scene:
            self.agreements[seed].clear()

    def posed(self, seeds: Sequence[Seed]) -> Posed:
        """Their poses, by all matches so far."""
        if (key := tuple(seeds)) not in self._posed:
            self._posed[key] = Posed([self.agreements[seed] for seed in seeds])
        return self._posed[key]

    @property
    def angles(self) -> list[float]:
        """How to turn the query for signals that mind its heading, best first. The first signal, SIFT, does not."""
        self._angles = self._angles or self._likeliest_angles()
        return self._angles

    def _likeliest_angles(self) -> list[float]:
        headings = np.arange(-180, 180, ANGLE_STEP)

        def apart(angle: float | np.ndarray) -> np.ndarray:
            return np.abs((headings - angle + 180) % 360 - 180)

        agreed = [(each.strength, each.angle) for seed in self.cohort for each in self.agreements[seed].values()]
        strengths, their_angles = np.reshape(agreed, (-1, 2)).T
        support = strengths @ np.exp(-((apart(their_angles[:, None]) / _HEADING_BLUR) ** 2))
        enough = _WORTH_TURNING * support.max()
        angles: list[float] = []
        while len(angles) < self.preset.angles and support.max() > enough:
            peak = float(headings[support.argmax()])
            angles.append(snapped_angle(peak))
            support[apart(peak) < 2 * _SAME_HEADING] = 0
        return list(dict.fromkeys([*angles, 0]))

    def best_seeds(self, individual: int) -> list[Seed]:
        own = (seed for seed in self.seeds if seed.individual == individual)
        return sorted(own, key=lambda seed: -sum(each.strength**0.5 for each in self.agreements[seed].values()))

    def angle_to(self, seed: Seed) -> float:
        """The turn that lines the query up with that seed."""
        agreements = self.agreements[seed].values()
        return max(agreements, key=lambda each: each.strength).angle if agreements else 0.0

    def _rivals(
        self, feature: Feature[Keypoints], angle: float, seeds: Sequence[Seed]
    ) -> tuple[np.ndarray, np.ndarray]:
        """(S, N) each: how near each keypoint comes to the nth nearest, and the nearest, of a seed's rivals."""
        places = defaultdict(list)
        for place, seed in enumerate(self.cohort):
            places[seed.individual].append(place)
        most = max(map(len, places.values()))
        distances = self._neighbours(feature, angle, self.cohort).distance
        nearest = distances[[(own * most)[:most] for own in places.values()]].min(axis=1)
        row_of = {individual: row for row, individual in enumerate(places)}
        beyond = np.full_like(nearest[:1], np.inf)
        own = np.concatenate([nearest, beyond])[[row_of.get(seed.individual, -1) for seed in seeds]]
        ranked = np.sort(nearest, axis=0)

        def nth(rank: int) -> np.ndarray:
            """Leaving an individual out moves the nth nearest up by one, unless it was farther than that."""
            return np.where(own <= ranked[rank - 1], ranked[rank], ranked[rank - 1])

        return nth(min(self.preset.ordinary_rank, len(places) - 1)), nth(1)

    def _neighbours(self, feature: Feature[Keypoints], angle: float, seeds: Sequence[Seed]) -> Neighbours:
        gallery, memo, name = self.gallery, self._memo, feature.name
        if todo := list({seed.key for seed in seeds if (name, angle, seed.key) not in memo}):
            query = gallery.matrix(self.ours, self.query.key, feature, angle)
            found = gallery.neighbours(query, [gallery.matrix(self.describer, key, feature) for key in todo])
            memo.update(zip(((name, angle, key) for key in todo), zip(*found, strict=True), strict=True))
        return Neighbours(*map(np.array, zip(*(memo[name, angle, seed.key] for seed in seeds), strict=True)))


def snapped_angle(angle: float) -> float:
    """Few distinct turns, so that turned features are found again in the cache."""
    return float(round(angle / ANGLE_STEP) * ANGLE_STEP) if abs(angle) > _SAME_HEADING else 0
