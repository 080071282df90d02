"""A catalogue checked against itself: wrong names, one animal under two names, and animals short of seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from piebald.matching import cascade
from piebald.matching.examination import Examination
from piebald.matching.learning.replay import as_query
from piebald.matching.matcher import Matcher
from piebald.matching.terms import Effort, Match, Seed, Stage
from piebald.matching.whitening import EmbeddingSpace
from piebald.progress import Progress

_EFFORT = Effort(stage=Stage.FINE, shortlist=(4,) * 4 + (2,) * 10, turns=2)
_WORTH_A_LOOK = 0.05


@dataclass(frozen=True)
class Finding:
    seed: Seed
    other: Match
    """The other individual that the seed looks most like."""
    doubt: float
    """0 to 1: that the seed really shows `other`."""


@dataclass(frozen=True)
class Audit:
    mislabels: list[Finding]
    duplicates: list[Finding]
    """The clearest seed of each pair of individuals that seem to be one."""


def audit(matcher: Matcher, progress: Progress) -> Audit:
    """Both lists are worst first."""
    seeds = list(matcher.gallery.seeds.values())
    findings = [
        found for seed in progress.track("Checking every seed", seeds, len(seeds)) if (found := _check(matcher, seed))
    ]
    # A wrongly named seed makes its true herd-mates look wrong too. Blaming a worse suspect counts for less.
    findings.sort(key=lambda each: -each.doubt)
    suspects: dict[int, Finding] = {}
    cleared = []
    for finding in findings:
        if finding.doubt > _WORTH_A_LOOK and finding.other.seed not in suspects:
            suspects[finding.seed.id] = finding
        elif finding.doubt > _WORTH_A_LOOK:
            cleared.append(replace(finding, doubt=finding.doubt * (1 - suspects[finding.other.seed].doubt / 2)))
    duplicates = _duplicates(findings, matcher.threshold())
    explained = {_pair(each) for each in duplicates}
    mislabels = [each for each in [*suspects.values(), *cleared] if _pair(each) not in explained]
    return Audit(sorted(mislabels, key=lambda each: -each.doubt), duplicates)


def found_again(matcher: Matcher, seeds: Sequence[Seed]) -> list[bool]:
    """For each seed that another encounter could find, whether one does."""
    asked = [seed for seed in seeds if matcher.gallery.offers(as_query(seed), seed.individual)]
    answers = (matcher.identify(as_query(seed)).matches[:1] for seed in asked)
    return [
        any(m.individual == seed.individual and m.confidence >= matcher.threshold() for m in best)
        for seed, best in zip(asked, answers, strict=True)
    ]


def _pair(finding: Finding) -> frozenset[int]:
    return frozenset((finding.seed.individual, finding.other.individual))


def _check(matcher: Matcher, seed: Seed) -> Finding | None:
    fusion = matcher.calibration.fusion(Stage.FINE, seed.species)
    # Only the seed itself is hidden: a wrong name on one frame of a burst shows against the rest of that burst.
    query = replace(as_query(seed), own_encounter=-1, hide_itself=True)
    photo = Examination(matcher.gallery, query, _EFFORT, _unlearned(matcher))
    measures = cascade.examine([photo], fusion)
    if measures is None:
        return None
    own = measures.individuals == seed.individual
    others = measures.without(seed.individual)
    if not len(rows := fusion.ranking(others)):
        return None
    other = cascade.answer(photo, [], others, fusion).matches[0]
    scores = fusion.scores(measures)
    lead = fusion.scores(others)[rows[0]] - (scores[own][0] if own.any() else scores.min())
    if not matcher.gallery.offers(query, seed.individual):
        return Finding(seed, other, other.confidence / 2)  # Its own name has nothing to speak for it, or against it.
    return Finding(seed, other, float(expit(lead / 4) * np.sqrt(other.confidence)))


def _unlearned(matcher: Matcher) -> EmbeddingSpace | None:
    """The whitening was fitted to the very names that are in question, so it is left out."""
    return matcher.space and replace(matcher.space, shrink=np.zeros_like(matcher.space.shrink))


def _duplicates(findings: Sequence[Finding], threshold: float) -> list[Finding]:
    """Pairs in which most seeds of each, denied their own name, are taken for the other."""
    by_individual = defaultdict(list)
    for finding in findings:
        by_individual[finding.seed.individual].append(finding)

    def pull(one: int, other: int) -> float:
        return sum(f.other.confidence for f in by_individual.get(one, []) if f.other.individual == other) / max(
            len(by_individual.get(one, [])), 1
        )

    pairs: dict[frozenset[int], Finding] = {}
    for finding in sorted(findings, key=lambda each: -each.other.confidence):
        one, other = finding.seed.individual, finding.other.individual
        doubt = (pull(one, other) + pull(other, one)) / 2
        if doubt >= max(threshold, 0.7):
            pairs.setdefault(_pair(finding), replace(finding, doubt=doubt))
    return sorted(pairs.values(), key=lambda each: -each.doubt)
