"""DISK's keypoints, credited by distinctiveness as SIFT's are."""

from piebald.features.keypoints import DISK
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.signals.learned import learned_keypoints
from piebald.matching.terms import Stage


class Disk(KeypointSignal):
    name, label, stage = DISK, "fine texture", Stage.LEARNED
    feature = learned_keypoints(DISK, size_px=240)
    drawn_as = name
    minds_heading = True
