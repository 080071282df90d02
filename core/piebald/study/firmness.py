"""How firm is the count? One animal may have been filed as two, and two as one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from piebald.catalogue.fields import plain_sex
from piebald.study.survey import Survey

if TYPE_CHECKING:
    from piebald.study.plausible import NameDoubt

Group = frozenset[int]
"""Names that are taken for one animal."""


@dataclass(frozen=True)
class Firmness:
    seen_once: list[int]
    """In one encounter."""
    left_only: list[int]
    right_only: list[int]
    counted: int
    without_duplicates: int
    """If every likely duplicate is one."""
    with_flanks_paired: int
    """If, besides, every left-only animal that can be is one of the right-only."""
    fewest: int
    """If, besides, every animal seen once is a match that was missed."""
    low: int
    high: int
    """The 95% range that all doubtful links leave open, with room for paired flanks. It holds `counted`."""
    doubts: Sequence["NameDoubt"]
    is_checked: bool
    """Whether every animal's photos have been compared with the others."""


def firmness(survey: Survey) -> Firmness:
    encounters = {animal: len({each.encounter for each in hers}) for animal, hers in survey.by_animal.items()}
    group_of = {animal: frozenset([animal]) for animal in survey.animals}
    for each in survey.duplicates:
        joined = group_of[each.individual_id] | group_of[each.other_individual_id]
        group_of |= dict.fromkeys(joined, joined)
    groups = list(dict.fromkeys(group_of.values()))
    seen_again = [each for each in groups if sum(encounters[animal] for animal in each) > 1]
    photos = Counter(each.photo for each in survey.captures)
    shared = defaultdict(list)
    for capture in survey.captures:
        if photos[capture.photo] > 1:
            shared[capture.photo].append(group_of[capture.animal])
    company = [list(set(each)) for each in shared.values()]
    paired = len(groups) - _flank_pairs(survey, groups, company)
    # Animals that stand in one photo are that many, however seldom they were seen.
    surely = max([bool(groups), *map(len, company)])
    leeway = survey.leeway() if survey.leeway else None
    low, _, high = leeway.count if leeway else (paired, paired, len(survey.animals))
    return Firmness(
        [animal for animal in survey.animals if encounters[animal] == 1],
        [key for key, each in survey.animals.items() if each.flanks == {"left"}],
        [key for key, each in survey.animals.items() if each.flanks == {"right"}],
        counted=len(survey.animals),
        without_duplicates=len(groups),
        with_flanks_paired=paired,
        fewest=int(max(len(seen_again) - _flank_pairs(survey, seen_again, company), surely)),
        low=min(low, len(survey.animals) - (len(groups) - paired)),
        high=max(high, len(survey.animals)),
        doubts=leeway.doubts if leeway else (),
        is_checked=bool(leeway and leeway.is_checked),
    )


def _flank_pairs(survey: Survey, groups: Sequence[Group], company: Sequence[Sequence[Group]]) -> int:
    """The most lefts that can each be a right: not of another sex or species, and never in one photo with her."""
    flanks = {group: set().union(*(survey.animals[each].flanks for each in group)) for group in groups}
    lefts, rights = (
        {group: place for place, group in enumerate(each for each in groups if flanks[each] == {side})}
        for side in ("left", "right")
    )
    if not lefts or not rights:
        return 0
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    stated = {key: plain_sex(each.sex).casefold() for key, each in survey.animals.items()}
    sexes = {key: sex if sex in ("female", "male") else "" for key, sex in stated.items()}
    possible = np.ones((len(lefts), len(rights)), bool)
    for trait in (sexes, {key: each.species.casefold() for key, each in survey.animals.items()}):
        code = {value: number for number, value in enumerate(sorted({"", *trait.values()}))}
        left, right = (np.array([code[max(map(trait.__getitem__, each))] for each in side]) for side in (lefts, rights))
        possible &= (left[:, None] == right) | (left[:, None] == 0) | (right == 0)
    for together in company:
        for one, other in product(lefts.keys() & together, rights.keys() & together):
            possible[lefts[one], rights[other]] = False
    return int((maximum_bipartite_matching(csr_array(possible)) >= 0).sum())
