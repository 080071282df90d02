"""RootSIFT on the large shapes of a coat."""

from piebald.features.describer import per_picture
from piebald.features.keypoints import Keypoints, root_sift
from piebald.features.settings import DESCRIBING
from piebald.matching.presets import Stage
from piebald.matching.signals.base import KeypointSignal


class Sift(KeypointSignal):
    name, label, stage = "sift", "spots and corners", Stage.COARSE
    feature = per_picture(name, Keypoints, lambda view, outline, _angle: root_sift(view, outline, DESCRIBING.sift))
    drawn_as = "sift"
    held_to_joint_pose = True
    vote_weight, indexed = 0.7, 240
