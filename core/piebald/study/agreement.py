"""Who made a catalogue's links, and how far a blind reviewer agreed with them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from piebald.catalogue.links import BlindAnswer
from piebald.matching.linking.graph import connected
from piebald.study.linkage import Linkage

_Z = 1.959964


@dataclass(frozen=True)
class Authorship:
    """An animal of n sightings rests on n - 1 links. These are all of them, by what each rests on."""

    in_encounters: int
    """Within a burst, a pass or a labelled encounter."""
    answered: int
    """A person judged the two photos side by side."""
    by_hand: int
    """A person named, confirmed or sorted the photo, or it came with its name."""
    by_machine: int


def authorship(linkage: Linkage, sighting_ids: Collection[int]) -> Authorship:
    wanted = np.isin(linkage.ids, list(sighting_ids)) & linkage.is_named
    if not wanted.any():
        return Authorship(0, 0, 0, 0)
    units, same = linkage.units, linkage.same
    encounters = connected(np.arange(len(units)), linkage.bursts(linkage.different))
    answered = connected(encounters, same[units[same[:, 0]] == units[same[:, 1]]])
    pieces = [len(np.unique(each[wanted])) for each in (linkage.ids, encounters, answered, units, linkage.individuals)]
    return Authorship(*(-np.diff(pieces)).tolist())


@dataclass(frozen=True)
class Agreement:
    links: int
    links_upheld: int
    non_matches: int
    non_matches_upheld: int
    undecided: int
    """Pairs of either kind about which the reviewer could not tell. They count in nothing else."""

    @classmethod
    def of(cls, answers: Sequence[BlindAnswer]) -> "Agreement":
        links, others = ([each.same for each in answers if each.was_linked == kind] for kind in (True, False))
        undecided = links.count(None), others.count(None)
        return cls(
            len(links) - undecided[0],
            links.count(True),
            len(others) - undecided[1],
            others.count(False),
            sum(undecided),
        )

    @property
    def judged(self) -> int:
        return self.links + self.non_matches

    @property
    def share(self) -> float:
        return (self.links_upheld + self.non_matches_upheld) / self.judged

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        pull = _Z**2 / self.judged
        reach = sqrt(pull * (self.share * (1 - self.share) + pull / 4))
        return max((self.share + pull / 2 - reach) / (1 + pull), 0), min(
            (self.share + pull / 2 + reach) / (1 + pull), 1
        )

    @property
    def kappa(self) -> float | None:
        """Cohen's. None unless pairs of both kinds were judged."""
        if not (self.links and self.non_matches):
            return None
        ours, theirs = (
            self.links / self.judged,
            (self.links_upheld + self.non_matches - self.non_matches_upheld) / self.judged,
        )
        by_chance = ours * theirs + (1 - ours) * (1 - theirs)
        return (self.share - by_chance) / (1 - by_chance)
