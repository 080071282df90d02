"""One query against its shortlist: what the signals share while they measure it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from piebald.features.describer import Feature
from piebald.features.keypoints import Keypoints
from piebald.matching import verify
from piebald.matching.nearest import Neighbours
from piebald.matching.terms import Effort, Query, Seed
from piebald.matching.verify import Agreement
from piebald.matching.whitening import EmbeddingSpace

if TYPE_CHECKING:
    from piebald.matching.gallery import Gallery

TURN_STEP = 15
_SAME_HEADING = 25
_HEADING_BLUR = 20
_WORTH_TURNING = 0.4
"""A heading's support, against that of the best."""
_FARTHEST = 2.0

Memo = dict[tuple[str, float, str], Neighbours]


class Comparison:
    """`seeds` include the `cohort`. `memo` may be shared between comparisons of the same photo."""

    def __init__(
        self,
        gallery: "Gallery",
        query: Query,
        effort: Effort,
        space: EmbeddingSpace | None,
        cohort: Sequence[Seed],
        seeds: Sequence[Seed],
        memo: Memo | None = None,
    ) -> None:
        self.gallery, self.describer, self.query, self.effort = gallery, gallery.describer, query, effort
        self.space, self.cohort, self.seeds = space, list(cohort), list(seeds)
        self.agreements: dict[Seed, dict[str, Agreement]] = defaultdict(dict)
        """By the name of the feature that was matched."""
        self.same_scene: set[Seed] = set()
        """Seeds from the query's own fixed camera, where the animal was not found in one of the two."""
        self._memo = {} if memo is None else memo
        self._poses: dict[Seed, np.ndarray] = {}
        self._turns: list[float] = []

    def match(self, feature: Feature[Keypoints], seeds: Sequence[Seed], turns: Iterable[float]) -> None:
        """Adds each seed's best agreement over these turns."""
        others = np.array([seed.individual for seed in self.cohort])
        individuals, outline = np.unique(others), self.describer.outline(self.query.key)
        rank = min(self.effort.ordinary_rank, len(individuals) - 1)
        for turn in turns:
            ours = self.describer.one(self.query.key, feature, turn)
            neighbours = self._neighbours(feature, turn, [*self.cohort, *seeds])
            distances = np.stack([neighbours[seed].distance for seed in self.cohort])
            nearest = np.stack([distances[others == each].min(axis=0, initial=_FARTHEST) for each in individuals])
            # Leaving an individual out moves the nth nearest up by one, unless it was farther than that.
            nth, after = np.sort(nearest, axis=0)[rank - 1 : rank + 1]
            ordinary = defaultdict(
                nth.view, zip(individuals.tolist(), np.where(nearest <= nth, after, nth), strict=True)
            )
            for seed in seeds:
                theirs, found = self.describer.one(seed.key, feature), neighbours[seed]
                self._poses.pop(seed, None)
                outlines = None if seed.key == self.query.key else (outline, self.describer.outline(seed.key))
                if not turn and verify.is_same_scene(ours, theirs, found, outlines):
                    self.same_scene.add(seed)
                if seed in self.same_scene:
                    self.agreements[seed].clear()
                    continue
                agreed = verify.agreement(ours, theirs, found, ordinary[seed.individual], outlines)
                if agreed and agreed.strength >= self.agreements[seed].get(feature.name, agreed).strength:
                    rows, distance = agreed.rows, found.distance[agreed.rows]
                    self.agreements[seed][feature.name] = replace(
                        agreed,
                        trust=agreed.credit / (ordinary[seed.individual][rows] - distance),
                        lead=nearest[:, rows][individuals != seed.individual].min(axis=0) - distance,
                    )

    def pose(self, seed: Seed) -> np.ndarray | None:
        """(2, 3) from query to seed, by all matches so far."""
        if seed not in self._poses and self.agreements[seed]:
            self._poses[seed] = verify.joint_pose(list(self.agreements[seed].values()))
        return self._poses.get(seed)

    @property
    def turns(self) -> list[float]:
        """How to turn the query for signals that mind its heading, best first. The first signal, SIFT, does not."""
        self._turns = self._turns or self._likeliest_turns()
        return self._turns

    def _likeliest_turns(self) -> list[float]:
        headings = np.arange(-180, 180, TURN_STEP)

        def apart(turn: float) -> np.ndarray:
            return np.abs((headings - turn + 180) % 360 - 180)

        support = np.zeros(len(headings))
        for agreed in (each for seed in self.cohort for each in self.agreements[seed].values()):
            support += agreed.strength * np.exp(-((apart(agreed.turn) / _HEADING_BLUR) ** 2))
        enough = _WORTH_TURNING * support.max()
        turns: list[float] = []
        while len(turns) < self.effort.turns and support.max() > enough:
            peak = float(headings[support.argmax()])
            turns.append(snapped_turn(peak))
            support[apart(peak) < 2 * _SAME_HEADING] = 0
        return list(dict.fromkeys([*turns, 0]))

    def best_seeds(self, individual: int) -> list[Seed]:
        own = (seed for seed in self.seeds if seed.individual == individual)
        return sorted(own, key=lambda seed: -sum(each.strength**0.5 for each in self.agreements[seed].values()))

    def turn_to(self, seed: Seed) -> float:
        """The turn that lines the query up with that seed."""
        agreements = self.agreements[seed].values()
        return max(agreements, key=lambda each: each.strength).turn if agreements else 0.0

    def _neighbours(self, feature: Feature[Keypoints], turn: float, seeds: Sequence[Seed]) -> dict[Seed, Neighbours]:
        gallery = self.gallery
        todo = list({seed.key for seed in seeds if (feature.name, turn, seed.key) not in self._memo})
        query = gallery.matrix(self.query.key, feature, turn)
        found = gallery.neighbours(query, [gallery.matrix(key, feature) for key in todo])
        self._memo.update(zip(((feature.name, turn, key) for key in todo), found, strict=True))
        return {seed: self._memo[feature.name, turn, seed.key] for seed in seeds}


def snapped_turn(turn: float) -> float:
    """Few distinct turns, so that turned features are found again in the cache."""
    return float(round(turn / TURN_STEP) * TURN_STEP) if abs(turn) > _SAME_HEADING else 0
