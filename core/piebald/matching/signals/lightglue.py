"""LightGlue on DISK's keypoints, against each leader's best seed."""

from collections.abc import Sequence

import numpy as np

from piebald.features.keypoints import DISK
from piebald.matching.comparison import Comparison, snapped_angle
from piebald.matching.presets import Stage
from piebald.matching.signals.base import Signal
from piebald.matching.signals.disk import Disk
from piebald.matching.signals.learned import keypoint_set
from piebald.matching.terms import Seed
from piebald.progress import Progress

_GLUED_KEYPOINTS = 256
_LEADERS = 4


class LightGlue(Signal):
    name, label, stage = "lightglue", "close second look", Stage.LEARNED
    feature = Disk.feature

    def measure(self, comparison: Comparison, seeds: Sequence[Seed]) -> dict[int, float]:
        describer, values = comparison.describer, {}
        if glue := describer.networks.glue(DISK, Progress()):
            for individual in list(dict.fromkeys(seed.individual for seed in seeds))[:_LEADERS]:
                seed = next(each for each in seeds if each.individual == individual)
                angle = snapped_angle(comparison.angle_to(seed))
                ours = describer.one(comparison.query.key, self.feature, angle)
                theirs = describer.one(seed.key, self.feature)
                sides = keypoint_set(ours, angle, _GLUED_KEYPOINTS), keypoint_set(theirs, 0, _GLUED_KEYPOINTS)
                (found,) = glue.match([sides])
                on_animal = ours.animal[found.pairs[:, 0]] * theirs.animal[found.pairs[:, 1]]
                values[individual] = float(np.sqrt(found.confidence @ on_animal))
        return values
