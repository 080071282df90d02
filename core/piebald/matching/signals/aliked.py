"""ALIKED's keypoints, credited by distinctiveness as SIFT's are."""

from piebald.features.keypoints import ALIKED
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.signals.learned import learned_keypoints
from piebald.matching.terms import Stage


class Aliked(KeypointSignal):
    name, label, stage = ALIKED, "small details", Stage.LEARNED
    feature = learned_keypoints(ALIKED, size_px=192)
    drawn_as = name
    minds_heading = True
