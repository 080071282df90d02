"""Gradient histograms on a grid, for smooth markings that have no corners."""

from piebald.features.describer import per_picture
from piebald.features.keypoints import Keypoints, patches
from piebald.matching.presets import Stage
from piebald.matching.signals.base import KeypointSignal


class Patches(KeypointSignal):
    name, label, stage = "patches", "shape of the markings", Stage.COARSE
    feature = per_picture(name, Keypoints, patches)
    minds_heading = held_to_joint_pose = True
    vote_weight, indexed = 0.5, 140
