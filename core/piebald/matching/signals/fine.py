"""RootSIFT on fine markings, with the light evened out."""

from piebald.features.describer import per_picture
from piebald.features.keypoints import Keypoints, root_sift
from piebald.features.settings import DESCRIBING
from piebald.matching.presets import Stage
from piebald.matching.signals.base import KeypointSignal


class Fine(KeypointSignal):
    name, label, stage = "fine", "fine markings", Stage.FINE
    feature = per_picture(name, Keypoints, lambda view, outline, _angle: root_sift(view, outline, DESCRIBING.fine))
    is_optional = True
    drawn_as = "sift"
    vote_weight, indexed = 1.4, 700
