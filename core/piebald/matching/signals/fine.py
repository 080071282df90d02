"""RootSIFT on fine markings, with the light evened out."""

from piebald.features.describer import per_picture
from piebald.features.keypoints import Keypoints, SiftScale, root_sift
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.terms import Stage

_SCALE = SiftScale(size_px=390, count=1200, window=1.3, size_exponent=0, contrast_threshold=0.02, levelled=True)


class Fine(KeypointSignal):
    name, label, stage = "fine", "fine markings", Stage.FINE
    feature = per_picture(name, Keypoints, lambda view, outline, _angle: root_sift(view, outline, _SCALE))
    is_optional = True
    drawn_as = "sift"
    vote_weight, indexed = 1.4, 700
