"""Photos of one batch vouch for each other, as far as the pair probability takes them for one animal.

Each hears only what its mates say by themselves, never what they were told, so there are no long chains, and the order
of the photos cannot matter.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from piebald.catalogue.records import EMPTY, KNOWN, NEW, Candidate, Suggestion
from piebald.features.describer import Describer
from piebald.matching import priors
from piebald.matching.batch import Apart, Member, named_once
from piebald.matching.linking.neighbours import chances
from piebald.matching.presets import JUDGING
from piebald.matching.terms import CANDIDATES, Seed, verdict_of
from piebald.progress import Progress

Links = Mapping[tuple[str, str], float]
"""By two crop keys: the chance that they show one animal."""
_TINY = 1e-4


@dataclass(frozen=True)
class Say:
    """How much a mate's word counts. Fitted, and kept in `priors.json`."""

    on_names: float
    on_new: float
    """Exponents of what it says of each individual, and of a stranger."""
    usual: float
    """The confidence in an individual that says nothing either way."""
    overlap: float
    """0 if several mates are so many witnesses, 1 if together they are one."""
    unlisted: float
    """A photo's own confidence in an individual that is not among its candidates, against that in its last one."""


def links_among(
    describer: Describer, members: Sequence[Member], progress: Progress, new: int | None = None
) -> dict[tuple[str, str], float]:
    """Only photos in doubt look for mates. If only the first few are `new`, the others have been through this."""
    speakers = _speakers(members)
    fresh = {each.animal for each in members[:new]}
    in_doubt = {animal for animal, each in speakers.items() if each.suggestion.verdict != KNOWN}
    asking = fresh if in_doubt - fresh else fresh & in_doubt
    unique = sorted({each.key: each for each in speakers.values()}.values(), key=lambda each: each.key)
    keys = {speakers[animal].key for animal in asking & speakers.keys()}
    if len(unique) < 2 or not keys:
        return {}
    photos = [Seed(number, each.key, 0, 0, each.side, each.species) for number, each in enumerate(unique, 1)]
    found = chances(describer, photos, progress, asked=[each.id for each in photos if each.key in keys], quick=True)
    return {
        (unique[one - 1].key, unique[other - 1].key): round(chance, 3)
        for (one, other), chance in found.items()
        if chance >= JUDGING.least_link
    }


def vouched(
    members: Sequence[Member], links: Links, apart: Apart, threshold: float, say: Say | None = None
) -> list[Suggestion]:
    """One for each member."""
    speakers, say = _speakers(members), say or Say(**priors.shipped().vouching)
    mates = _mates(members, links, apart)
    heard = []
    for each in members:
        own = [(speakers[other], chance) for other, chance in mates[each.animal].items()]
        own.sort(key=lambda mate: mate[0].key)
        if each.suggestion.verdict == NEW:  # A known animal would have been found, so such a mate is a look-alike.
            own = [mate for mate in own if mate[0].suggestion.verdict != KNOWN]
        listens = own and each.suggestion.verdict != EMPTY
        heard.append(replace(each, suggestion=_heard(each.suggestion, each.barred, own, say)) if listens else each)
    return named_once(heard, apart, threshold)


def new_groups(members: Sequence[Member], answers: Sequence[Suggestion], links: Links) -> list[Hashable | None]:
    """For each member: a value shared by photos that surely match each other, none of which is likely to be known."""
    is_stranger = {m.animal: a.verdict == NEW or a.p_new > 0.5 for m, a in zip(members, answers, strict=True)}
    speakers, mates = _speakers(members), _mates(members, links, ())
    group_of = {animal: [animal] for animal in speakers if is_stranger[animal]}
    sure = [(-chance, speakers[a].key, speakers[b].key, a, b) for a in group_of for b, chance in mates[a].items()]
    for *_, one, other in sorted(sure, key=lambda link: link[:3]):
        if other in group_of and group_of[one] is not group_of[other] and mates[one][other] >= JUDGING.sure_link:
            between = [mates[a].get(b, 0) for a in group_of[one] for b in group_of[other]]
            if np.mean(between) >= JUDGING.sure_link / 2:  # So that one bad match joins no two groups.
                both = group_of[one] + group_of[other]
                group_of.update(dict.fromkeys(both, both))
    return [own[0] if len(own := group_of.get(each.animal, [])) > 1 else None for each in members]


def _speakers(members: Sequence[Member]) -> dict[Hashable, Member]:
    """Each animal's clearest photo. Frames that were pooled have spoken already."""

    def clearness(member: Member) -> tuple[int, str]:
        return sum(each.telling or 0 for each in member.suggestion.candidates[:1]), member.key

    return {each.animal: each for each in sorted(members, key=clearness) if each.suggestion.verdict != EMPTY}


def _mates(members: Sequence[Member], links: Links, apart: Apart) -> defaultdict[Hashable, dict[Hashable, float]]:
    animals_of, barred = defaultdict(set), {*apart, *(pair[::-1] for pair in apart)}
    for each in members:
        if each.suggestion.verdict != EMPTY:
            animals_of[each.key].add(each.animal)
    mates: defaultdict[Hashable, dict[Hashable, float]] = defaultdict(dict)
    for (first, second), chance in links.items():
        for one, other in ((a, b) for a in animals_of[first] for b in animals_of[second]):
            if one != other and (one, other) not in barred:
                mates[one][other] = mates[other][one] = max(chance, mates[one].get(other, 0))
    return mates


def _heard(own: Suggestion, barred: Collection[int], mates: Sequence[tuple[Member, float]], say: Say) -> Suggestion:
    """Bayes' rule: a mate that shows the same animal multiplies each answer by how much likelier it found it."""
    offers = [each for mate, _ in mates for each in mate.suggestion.candidates[:1] if each.confidence > say.usual]
    offers = [each for each in offers if each.individual_id not in barred]
    listed = {each.individual_id: replace(each, telling=None, shares=(), turn=0.0) for each in offers}
    listed |= {each.individual_id: each for each in own.candidates}
    if not own.candidates:
        return own
    ours, *theirs = (_beliefs(each, list(listed), say) for each in (own, *(mate.suggestion for mate, _ in mates)))
    chance = np.array([each for _, each in mates])[:, None]
    among_few = (1 - JUDGING.usual_stranger_share) / len(own.candidates) * (len(own.candidates) < CANDIDATES - 2)
    usual = [*[max(say.usual, among_few)] * len(listed), JUDGING.usual_stranger_share]
    words = np.log(1 - chance + chance * np.array(theirs) / usual + _TINY)
    exponents = np.array([*[say.on_names] * len(listed), say.on_new]) / max(chance.sum(), 1) ** say.overlap
    beliefs = ours * np.exp(exponents * words.sum(axis=0))
    elsewhere = max(1 - ours.sum(), _TINY) * np.exp(exponents[0] * np.log(1 - chance / 2).sum())
    *confidences, p_new = (beliefs / (beliefs.sum() + elsewhere)).tolist()
    candidates = [
        _backed(replace(each, confidence=confidence), alone, mates)
        for each, confidence, alone in zip(listed.values(), confidences, ours, strict=False)
    ]
    candidates.sort(key=lambda each: (-each.confidence, each.individual_id))
    verdict = verdict_of(candidates[0].confidence, p_new)
    return replace(own, candidates=tuple(candidates[:CANDIDATES]), p_new=p_new, verdict=verdict)


def _beliefs(suggestion: Suggestion, individuals: Sequence[int], say: Say) -> np.ndarray:
    """In each of these individuals, and last in a stranger."""
    confidence = {each.individual_id: each.confidence for each in suggestion.candidates}
    unlisted = say.unlisted * min(confidence.values(), default=0)
    return np.maximum([*(confidence.get(each, unlisted) for each in individuals), suggestion.p_new], _TINY)


def _backed(candidate: Candidate, alone: float, mates: Sequence[tuple[Member, float]]) -> Candidate:
    """Names the voucher. Photos of one animal err alike, so none ends surer than the surest was alone. And one
    photo's word makes no other `known`, unless that one leans the same way by itself.
    """
    said = [c.confidence for m, _ in mates for c in m.suggestion.candidates if c.name == candidate.name]
    candidate = replace(candidate, confidence=min(candidate.confidence, max([float(alone), *said])))
    backing = [
        (chance * first.confidence, mate)
        for mate, chance in mates
        for first in mate.suggestion.candidates[:1]
        if first.individual_id == candidate.individual_id and first.confidence > max(alone, 0.5)
    ]
    is_sure = [mate for weight, mate in backing if weight >= JUDGING.sure_link * JUDGING.known_from]
    if alone < JUDGING.leaning and len(is_sure) < 2:
        candidate = replace(candidate, confidence=min(candidate.confidence, JUDGING.known_from - 0.01))
    if not backing or alone >= JUDGING.known_from or candidate.confidence < alone + 0.1:
        return candidate
    voucher = max(backing, key=lambda each: each[0])[1]
    return replace(candidate, through=voucher.file_name, through_id=voucher.sighting_id)
