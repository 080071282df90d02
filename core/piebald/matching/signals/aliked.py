"""ALIKED's keypoints, credited by distinctiveness as SIFT's are."""

from piebald.features.keypoints import ALIKED
from piebald.features.settings import DESCRIBING
from piebald.matching.presets import Stage
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.signals.learned import learned_keypoints


class Aliked(KeypointSignal):
    name, label, stage = ALIKED, "small details", Stage.LEARNED
    feature = learned_keypoints(ALIKED, DESCRIBING.aliked_px)
    drawn_as = name
    minds_heading = True
