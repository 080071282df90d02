"""Keypoints from a trained network, as features."""

import numpy as np

from piebald.features import keypoints, views
from piebald.features.describer import Describer, Feature
from piebald.features.keypoints import Keypoints
from piebald.features.lightglue_input import Side
from piebald.progress import Progress

_COUNT = 512
_WEAKEST_MERIT = 0.3
"""Of the last keypoint that a network gives, against its first."""


def learned_keypoints(network: str, side: int) -> Feature[Keypoints]:
    """The best on the animal, at `side` pixels to the unit."""

    def compute(describer: Describer, keys: list[str], turn: float) -> list[Keypoints]:
        extractor = describer.networks.extractor(network, Progress())
        assert extractor
        shown = [views.fitted(describer.view(key), side, turn, extractor.multiple) for key in keys]
        found = []
        for key, view, detected in zip(keys, shown, extractor.extract([view.pixels for view in shown]), strict=True):
            xy = view.unit(detected.xy)
            animal = describer.outline(key).animal_at(xy)
            kept = keypoints.best_on_animal(animal * np.linspace(1, _WEAKEST_MERIT, len(xy)), animal, _COUNT)
            found.append(keypoints.pack(xy[kept], animal[kept], detected.descriptors[kept]))
        return found

    return Feature(
        f"{network}-{side}",
        Keypoints,
        compute,
        lambda describer, progress: describer.networks.extractor(network, progress) is not None,
    )


def glue_side(points: Keypoints, turn: float, most: int) -> Side:
    return Side(views.transform(views.rotation(turn), points.xy[:most]), points.vectors()[:most])
