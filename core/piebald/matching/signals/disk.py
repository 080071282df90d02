"""DISK's keypoints, credited by distinctiveness as SIFT's are."""

from piebald.features.keypoints import DISK
from piebald.features.settings import DESCRIBING
from piebald.matching.presets import Stage
from piebald.matching.signals.base import KeypointSignal
from piebald.matching.signals.learned import learned_keypoints


class Disk(KeypointSignal):
    name, label, stage = DISK, "fine texture", Stage.LEARNED
    feature = learned_keypoints(DISK, DESCRIBING.disk_px)
    drawn_as = name
    minds_heading = True
