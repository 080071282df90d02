import numpy as np
from scipy.special import expit

from piebald.features.finder import Probe
from piebald.features.own_probe import refitted


def test_a_refitted_probe_sees_the_missed_coat_and_still_not_the_ground():
    random = np.random.default_rng(0)
    fur, scales, ground = (each + random.normal(0, 0.1, (256, 16)) for each in np.eye(16)[:3])
    probe = Probe(np.array([10, *[0] * 15, -4], np.float32))
    own = refitted(probe, np.concatenate([fur, scales, ground]), np.arange(768) < 512)
    before, after = ([expit(each.log_odds(kind)).mean() for kind in (fur, scales, ground)] for each in (probe, own))
    assert before[1] < 0.1 and after[2] < 0.1 and min(after[:2]) > 0.85
