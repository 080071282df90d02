"""What a catalogue has learned to go by, in a farmer's words."""

from collections import Counter

from piebald.evaluation.report import GoesBy
from piebald.matching.learning.calibration import Calibration, is_right
from piebald.matching.signals import SIGNALS
from piebald.wording import count

_WORTH_NAMING = 0.12


def goes_by_of(calibration: Calibration) -> GoesBy:
    fusion, cases = calibration.fusion(), calibration.replayed
    found_again = [each for each in cases if is_right(each, fusion)]
    parts: Counter[str] = Counter()
    for case in found_again or cases:
        parts.update(dict(fusion.shares(case.measures, fusion.ranking(case.measures)[0])))
    label = {each.name: each.label for each in SIGNALS}
    shares = tuple((label[name], part / parts.total()) for name, part in parts.most_common())
    if not shares:
        return GoesBy("This catalogue has too few seeds to say what it goes by.", "Enrol some animals first.", ())
    first, *others = (f"“{name}”" for place, (name, share) in enumerate(shares) if share >= _WORTH_NAMING or not place)
    sentence = f"This catalogue goes mostly by {first}{', then by ' * bool(others)}{' and '.join(others[:2])}."
    pairs = sum(not each.is_stranger for each in cases)
    sources = [count(pairs, "seed")] * bool(pairs) + [f"{calibration.decisions:,} of your decisions"] * bool(
        calibration.decisions
    )
    learned = (
        f"Learned from {' and '.join(sources)}."
        if sources
        else "That is where every species starts: no animal has seeds from two encounters yet. "
        "Each photo that you confirm will teach it."
    )
    return GoesBy(sentence, learned, shares)
