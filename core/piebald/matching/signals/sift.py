"""RootSIFT on the large shapes of a coat."""

from piebald.features.describer import per_picture
from piebald.features.keypoints import Keypoints, SiftScale, root_sift
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.terms import Stage

_SCALE = SiftScale(size_px=224, count=600, window=1.6, size_exponent=0.5, contrast_threshold=0.006, levelled=False)


class Sift(KeypointSignal):
    name, label, stage = "sift", "spots and corners", Stage.COARSE
    feature = per_picture(name, Keypoints, lambda view, outline, _angle: root_sift(view, outline, _SCALE))
    drawn_as = "sift"
    held_to_joint_pose = True
    vote_weight, indexed = 0.7, 240
