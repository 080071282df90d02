"""From the probabilities of a catalogue's pairs of seeds to its likely faults.

Two photos of one animal either match, or miss each other and score as strangers do. That mixture gives each pair a
log likelihood ratio, and each kind of fault is a different way of explaining the pairs between two sets of seeds.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform
from scipy.special import expit, logit, logsumexp

from piebald.catalogue.findings import DUPLICATE, LUMPED, MISLABEL, Finding
from piebald.matching.linking.graph import UNLISTED
from piebald.matching.terms import OPPOSITE, Seed

Odds = Mapping[tuple[int, int], float]
"""For pairs of seeds, the log odds that they show one animal, by their pictures alone."""

_PRIOR = {MISLABEL: 0.08, DUPLICATE: 0.15, LUMPED: 0.05}
"""Of a seed, and of an animal. These and the constants below were chosen on faults planted in tigers and cow-faces."""
_UNKNOWN_ANIMAL = 0.2
"""The share of wrongly named photos that show nobody in the catalogue."""
_MATCHES_FROM, _STEEPNESS, _SUREST = -2.0, 1.5, 5.0
"""A pair's odds allow for true pairs that miss. Those of a match against a miss are even here, steeper, and capped."""
_FAINTEST_MATCH, _STRANGERS_BELOW = -3.5, 0.7
"""Where that share of other animals' pairs scores lower still, a fainter match counts; chosen on eight sets."""
_MATES = 3
_SEEDS_SHORTLISTED = 6
_REPEAT_WEIGHT, _MOST_LOOKS, _DEPENDENCE = 0.5, 6, 0.62
"""Pairs share photos, and a burst's frames repeat each other, so evidence grows more slowly than their number."""
_USUAL_MISS_RATE, _MISS_RATE_WEIGHT = 0.3, 3
_ACROSS_EXPONENT = 0.7
"""Photos miss more often across encounters than within one."""
_CUTS_TRIED = 12
_MOST_FOR_HOLDING = 1.0
"""Log odds that a cut gains if each part matches within itself."""
_MOST_LUMPED = 0.12
"""If more animals than this fall in two, that is how they are photographed, as from both flanks."""
_WORTH_A_LOOK = 0.1


def faults(seeds: Collection[Seed], odds: Odds) -> list[Finding]:
    """Worst first. One fault gives one finding: what a likelier one explains is not listed again."""
    herd = _Herd(seeds, odds)
    found = []
    for suspect in sorted(filter(None, map(herd.mislabel, herd.seeds)), key=lambda each: -each.confidence):
        # A wrongly named seed makes its true herd-mates look wrong too, until it is set aside.
        if suspect.confidence >= _WORTH_A_LOOK and (finding := herd.mislabel(suspect.sighting_id)):
            found.append(finding)
            if finding.confidence > 0.5 and finding.other_individual_id != finding.individual_id:
                herd.set_aside(finding.sighting_id)
    lumps = [each for individual in herd.own if (each := herd.lump(individual))]
    excess = max(sum(each.confidence for each in lumps) / max(_MOST_LUMPED * len(herd.own), 1), 1)
    for lump in lumps:
        lump = replace(lump, confidence=lump.confidence / excess)
        found += herd.as_mislabels(lump) or [lump]
    found = _each_once([*found, *herd.duplicates()])
    # That no two of her photos match explains why each is unlike the rest, but not why one is like another animal.
    unlike = [each for each in found if each.fault == MISLABEL and each.individual_id == each.other_individual_id]
    explained = {each.individual_id for each in set(found) - set(unlike) if each.fault != DUPLICATE}
    unmatched = {own: each for own in herd.own if own not in explained and (each := herd.unmatched(own))}
    found = [each for each in found if each.fault != MISLABEL or each.individual_id not in unmatched]
    return sorted([*found, *unmatched.values()], key=lambda each: -each.confidence)


def _each_once(findings: Sequence[Finding]) -> list[Finding]:
    """A duplicate explains the mislabels between its two names, and a lump those of its photos."""
    twins = {_pair(each) for each in findings if each.fault == DUPLICATE and each.confidence > 0.5}
    kept, explained = [], set()
    for each in sorted(findings, key=lambda each: (-each.confidence, each.sighting_id)):
        is_explained = each.fault == MISLABEL and (_pair(each) in twins or each.sighting_id in explained)
        if each.confidence >= _WORTH_A_LOOK and not is_explained:
            kept.append(each)
            explained |= {each.sighting_id} if each.fault == MISLABEL else set(each.part)
    return kept


def _pair(finding: Finding) -> frozenset[int]:
    return frozenset((finding.individual_id, finding.other_individual_id))


def _both_ways(seeds: Mapping[int, Seed], odds: Odds) -> dict[int, dict[int, float]]:
    """Each seed is also set beside a few of its own individual's, even if neither lists the other."""
    mutual: dict[int, dict[int, float]] = {each: {} for each in seeds}
    own: dict[int, list[Seed]] = defaultdict(list)
    for seed in seeds.values():
        for mate in own[seed.individual][-_MATES:]:
            if mate.side != OPPOSITE.get(seed.side):
                mutual[seed.id][mate.id] = mutual[mate.id][seed.id] = UNLISTED
        own[seed.individual].append(seed)
    for (one, other), pair_odds in odds.items():
        if one in mutual and other in mutual:
            mutual[one][other] = mutual[other][one] = pair_odds
    return mutual


class _Herd:
    def __init__(self, seeds: Collection[Seed], odds: Odds) -> None:
        self.seeds = {each.id: each for each in sorted(seeds, key=lambda each: each.key)}
        self.own: dict[int, list[int]] = defaultdict(list)
        for each in self.seeds.values():
            self.own[each.individual].append(each.id)
        self._aside: set[int] = set()
        self._odds = _both_ways(self.seeds, odds)
        pairs = [(a, b, pair_odds) for a, row in self._odds.items() for b, pair_odds in row.items()]
        is_own = np.array([self.seeds[a].individual == self.seeds[b].individual for a, b, _ in pairs], bool)
        scores = np.array([each[2] for each in pairs])
        strangers = np.quantile(np.append(scores[~is_own], _MATCHES_FROM), _STRANGERS_BELOW)
        even = np.clip(strangers, _FAINTEST_MATCH, _MATCHES_FROM)
        evidence = np.minimum(_STEEPNESS * (scores - even), _SUREST)
        together = np.array([self.seeds[a].encounter == self.seeds[b].encounter for a, b, _ in pairs], bool)
        owners = np.array([self.seeds[a].individual for a, *_ in pairs], int)
        missed = expit(-evidence)
        within = self._miss_rate(missed, owners, is_own & together, _USUAL_MISS_RATE, _MISS_RATE_WEIGHT)
        # Where most animals were met once, names that span encounters may be the very faults, so they count less.
        met_once = len(self.own) - len(set(owners[is_own & ~together]))
        across = self._miss_rate(
            missed, owners, is_own & ~together, within**_ACROSS_EXPONENT, _MISS_RATE_WEIGHT + met_once
        )
        ratios = self._log_ratio(evidence, np.where(together, min(within, across), across))
        self._unseen = float(self._log_ratio(np.array(_STEEPNESS * (UNLISTED - even)), np.array(across)))
        self._ratios: dict[int, dict[int, float]] = {each: {} for each in self.seeds}
        for (a, b, _), ratio in zip(pairs, ratios.tolist(), strict=True):
            self._ratios[a][b] = ratio

    def set_aside(self, seed_id: int) -> None:
        self._aside.add(seed_id)

    def mislabel(self, seed_id: int) -> Finding | None:
        seed = self.seeds[seed_id]
        mates = [each for each in self._present(seed.individual) if each in self._ratios[seed_id]]
        if len(self.own[seed.individual]) == 1:
            return None  # Her only photo, if it shows another, makes her a duplicate.
        support = (
            np.mean([self._ratios[seed_id][each] for each in mates]) * self._looks([seed_id], mates) if mates else 0
        )
        rival, rivals_odds = self._rival([seed_id])
        wrong = np.logaddexp(rivals_odds + np.log(1 - _UNKNOWN_ANIMAL), np.log(_UNKNOWN_ANIMAL))
        confidence = float(expit(logit(_PRIOR[MISLABEL]) + wrong - support))
        others = self._present(rival) if rival and rivals_odds > np.log(_UNKNOWN_ANIMAL) else mates
        return self._finding(MISLABEL, confidence, [seed_id], others) if others else None

    def duplicates(self) -> Iterator[Finding]:
        pairs = {
            tuple(sorted((seed.individual, self.seeds[other].individual), key=lambda n: (len(self.own[n]), -n)))
            for seed in self.seeds.values()
            for other, ratio in self._ratios[seed.id].items()
            if ratio > 0 and self.seeds[other].individual != seed.individual
        }
        for one, other in sorted(pairs):
            # Seeds that were set aside as each other's are the best evidence that the two are one.
            ours, theirs = (self._present(a, or_like=b) for a, b in ((one, other), (other, one)))
            if ours and theirs:
                shares = [self._mean_ratio(ours, theirs), self._mean_ratio(theirs, ours)]
                odds = np.mean(shares) * self._looks(ours, theirs) - np.log(len(self.own))
                yield self._finding(DUPLICATE, float(expit(logit(_PRIOR[DUPLICATE]) + odds)), ours, theirs)

    def lump(self, individual: int) -> Finding | None:
        by_side = defaultdict(list)
        for each in self._present(individual):
            by_side[self.seeds[each].side].append(each)
        cuts = [cut for ids in by_side.values() if len(ids) >= 4 for cut in self._cuts(ids)]
        if not cuts:
            return None
        odds, part, rest = max(cuts)
        typical = [max(ids, key=lambda each: self._mean_ratio([each], ids)) for ids in (part, rest)]
        finding = self._finding(LUMPED, float(expit(logit(_PRIOR[LUMPED]) + odds)), typical[:1], typical[1:])
        return replace(finding, part=tuple(sorted(part)))

    def unmatched(self, individual: int) -> Finding | None:
        """A name of which no two photos match. It is listed even where that is common, and then counts for little."""
        ids = self._present(individual)
        pairs = [(self._odds[a][b], self._ratios[a][b], a, b) for a in ids for b in ids if a < b and b in self._odds[a]]
        if not pairs or max(pairs)[0] > _MATCHES_FROM:
            return None
        _, ratio, one, other = max(pairs)
        confidence = float(expit(logit(_PRIOR[LUMPED]) - ratio * self._looks([one], [n for n in ids if n != one])))
        return Finding(LUMPED, confidence, one, individual, other, individual, (one,))

    def as_mislabels(self, lump: Finding) -> list[Finding]:
        """If the second animal is in the catalogue already, its photos merely have the wrong name."""
        rest = [each for each in self._present(lump.individual_id) if each not in lump.part]
        for part in (list(lump.part), rest):
            rival, odds = self._rival(part)
            if rival and odds + logit(_PRIOR[DUPLICATE]) > 0:
                return [self._finding(MISLABEL, lump.confidence, [each], self._present(rival)) for each in part]
        return []

    def _cuts(self, ids: list[int]) -> Iterator[tuple[float, list[int], list[int]]]:
        """Ways to part these in two, the smaller part first, with the log odds that the parts are two animals."""
        ratios = np.array([[self._ratios[a].get(b, np.nan) for b in ids] for a in ids])
        filled = np.where(np.isnan(ratios), self._unseen, ratios)
        nodes = to_tree(linkage(squareform(filled.max() - filled, checks=False), "average"), rd=True)[1]
        for node in nodes[-_CUTS_TRIED - 1 : -1]:
            inside = np.isin(np.arange(len(ids)), node.pre_order())
            if 1 < inside.sum() < len(ids) - 1:  # A poor photo joins the tree last, so it chooses its side again.
                own = ~np.eye(len(ids), dtype=bool)
                inside = np.greater(*(filled.mean(axis=1, where=own & side) for side in (inside, ~inside)))
            between = ratios[inside][:, ~inside]
            part, rest = sorted((np.array(ids)[each].tolist() for each in (inside, ~inside)), key=len)
            if len(part) > 1 and not np.isnan(between).all():
                # Among photos that all miss each other, no cut means anything.
                held = min(np.nanmean([0, *ratios[each][:, each].ravel()]) for each in (inside, ~inside))
                evenness = np.log(len(part) / len(rest))
                odds = -np.nanmean(between) * self._looks(part, rest) + min(held, _MOST_FOR_HOLDING) + evenness
                yield float(odds), part, rest

    def _rival(self, ids: list[int]) -> tuple[int | None, float]:
        """The other animal that these are most like, and the log likelihood ratio that they are any other at all."""
        near = {
            self.seeds[other].individual for each in ids for other, ratio in self._ratios[each].items() if ratio > 0
        }
        odds = {
            rival: self._mean_ratio(ids, theirs) * self._looks(ids, theirs)
            for rival in sorted(near - {self.seeds[ids[0]].individual})
            if (theirs := self._present(rival))
        }
        if not odds:
            return None, -np.inf
        return max(odds, key=odds.__getitem__), float(logsumexp(list(odds.values())) - np.log(len(self.own)))

    def _present(self, individual: int, or_like: int | None = None) -> list[int]:
        own = self.own[individual]
        alike = [each for each in own if each in self._aside and or_like and self._rival([each])[0] in (or_like, None)]
        alike *= 3 * len(alike) >= len(own)  # Fewer are merely misnamed.
        return [each for each in own if each not in self._aside or each in alike]

    def _mean_ratio(self, ours: list[int], theirs: list[int]) -> float:
        """Where too few of theirs were shortlisted, the rest count as misses. Opposite flanks do not count."""
        means, wanted = [], set(theirs)
        sides = [self.seeds[each].side for each in theirs]
        for each in ours:
            comparable = len(sides) - sides.count(OPPOSITE.get(self.seeds[each].side, "none"))
            found = [ratio for other, ratio in self._ratios[each].items() if other in wanted]
            found += [self._unseen] * (min(comparable, _SEEDS_SHORTLISTED) - len(found))
            means += [sum(found) / len(found)] if found else []
        return sum(means) / max(len(means), 1)

    def _looks(self, ours: list[int], theirs: list[int]) -> float:
        """How many independent pairs the two sets amount to."""
        product = 1.0
        for ids in (ours, theirs):
            encounters = len({self.seeds[each].encounter for each in ids})
            product *= min(encounters + _REPEAT_WEIGHT * (len(ids) - encounters), _MOST_LOOKS)
        return product**_DEPENDENCE

    def _finding(self, fault: str, confidence: float, ours: list[int], theirs: list[int]) -> Finding:
        """Shown by the most alike pair between the two sets."""
        wanted = set(theirs)
        measured = [(odds, a, b) for a in ours for b, odds in self._odds[a].items() if b in wanted]
        _, one, other = max(measured, default=(0, ours[0], theirs[0]))
        return Finding(fault, confidence, one, self.seeds[one].individual, other, self.seeds[other].individual)

    @staticmethod
    def _log_ratio(evidence: np.ndarray, miss_rate: np.ndarray) -> np.ndarray:
        return np.logaddexp(np.log(miss_rate), np.log1p(-miss_rate) + evidence)

    @staticmethod
    def _miss_rate(missed: np.ndarray, owners: np.ndarray, among: np.ndarray, prior: float, weight: float) -> float:
        """The mean over animals, so that one with many seeds does not speak for all."""
        _, animal, pairs = np.unique(owners[among], return_inverse=True, return_counts=True)
        return float(((missed[among] / pairs[animal]).sum() + prior * weight) / (len(pairs) + weight))
