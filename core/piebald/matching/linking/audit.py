"""Whether an animal's seeds find each other."""

from collections.abc import Sequence

from piebald.matching.learning.replay import as_query
from piebald.matching.matcher import Matcher
from piebald.matching.terms import Seed


def found_again(matcher: Matcher, seeds: Sequence[Seed]) -> list[bool]:
    """For each seed that another encounter could find, whether one does."""
    asked = [seed for seed in seeds if matcher.gallery.offers(as_query(seed), seed.individual)]
    answers = (matcher.identify(as_query(seed)).matches[:1] for seed in asked)
    return [
        any(m.individual == seed.individual and m.confidence >= matcher.threshold() for m in best)
        for seed, best in zip(asked, answers, strict=True)
    ]
