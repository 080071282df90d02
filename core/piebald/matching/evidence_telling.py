"""Telling matches: on the animal, fitting the pose, and clearly better than that spot's match on any other animal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from piebald.features import views
from piebald.matching import verify
from piebald.matching.comparison import Comparison
from piebald.matching.signals import SIGNALS
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.terms import Seed, Stage

_CLEAR_LEAD = 0.04
"""In distance between descriptors of unit length."""
_CLEAR_LEAD_ON_A_GRID = 0.08
"""Patches overlap, so one chance likeness would count many times over."""
_LEAST_TRUST = 0.4
_LARGEST_MISS = 0.1
"""In units."""


@dataclass(frozen=True)
class Telling:
    query_xy: np.ndarray
    """(M, 2), in unit coordinates."""
    seed_xy: np.ndarray
    lead: np.ndarray
    """(M,)"""

    def __len__(self) -> int:
        return len(self.lead)


def deciding(stage: Stage = Stage.FINE) -> list[KeypointSignal]:
    """The signals that every photo gets, so that counting their matches takes no further work."""
    return [each for each in SIGNALS if isinstance(each, KeypointSignal) and each.stage <= min(stage, Stage.FINE)]


def telling(comparison: Comparison, seed: Seed, signals: Sequence[KeypointSignal] = ()) -> Telling:
    """Of `signals`, which have been matched; by default, of those that the comparison's effort decides on."""
    usual = deciding(comparison.effort.stage)
    if seed not in comparison.seeds and not comparison.agreements[seed]:
        for signal in usual:
            signal.match(comparison, [seed])
    signals, found = signals or usual, comparison.agreements[seed]
    agreed = {signal.name: found[signal.feature.name] for signal in signals if signal.feature.name in found}
    if not agreed:
        return Telling(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0))
    pose, parts = verify.joint_pose(list(agreed.values())), []
    for name, each in agreed.items():
        miss = np.hypot(*(views.transform(pose, each.query_xy) - each.seed_xy).T)
        is_clear = each.lead > (_CLEAR_LEAD_ON_A_GRID if name == "patches" else _CLEAR_LEAD)
        kept = is_clear & (each.trust > _LEAST_TRUST) & (miss < _LARGEST_MISS)
        parts.append((each.query_xy[kept], each.seed_xy[kept], each.lead[kept]))
    return Telling(*map(np.concatenate, zip(*parts, strict=True)))
