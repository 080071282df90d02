"""Keypoints from a trained network, as features."""

import numpy as np

from piebald.features import keypoints, views
from piebald.features.describer import Describer, Feature
from piebald.features.keypoints import Keypoints
from piebald.features.lightglue_input import KeypointSet
from piebald.features.settings import DESCRIBING
from piebald.progress import Progress

_LOWEST_PRIORITY = 0.3
"""Of the last keypoint that a network gives, against its first."""


def learned_keypoints(network: str, size_px: int) -> Feature[Keypoints]:
    """The best on the animal, at `size_px` pixels to the unit."""

    def compute(describer: Describer, keys: list[str], angle: float) -> list[Keypoints]:
        extractor = describer.networks.extractor(network, Progress())
        assert extractor
        shown = [views.fitted(describer.view(key), size_px, angle, extractor.multiple) for key in keys]
        found = []
        for key, view, detected in zip(keys, shown, extractor.extract([view.pixels for view in shown]), strict=True):
            xy = view.unit(detected.xy)
            animal = describer.outline(key).animal_at(xy)
            kept = keypoints.best_on_animal(
                animal * np.linspace(1, _LOWEST_PRIORITY, len(xy)), animal, DESCRIBING.learned_count
            )
            found.append(keypoints.pack(xy[kept], animal[kept], detected.descriptors[kept]))
        return found

    return Feature(
        f"{network}-{size_px}",
        Keypoints,
        compute,
        lambda describer, progress: describer.networks.extractor(network, progress) is not None,
    )


def keypoint_set(points: Keypoints, angle: float, most: int) -> KeypointSet:
    return KeypointSet(views.transform(views.rotation(angle), points.xy[:most]), points.vectors()[:most])
