"""Who was seen at which site, and who went from one to another."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from piebald.catalogue.captures import Capture
from piebald.study.survey import Survey

Move = tuple[Capture, Capture]
"""An animal's last sighting at one site, and her next, at another."""


@dataclass(frozen=True)
class Route:
    """Between two sites, in either direction."""

    one: str
    other: str
    metres: float | None
    """In a straight line; None if a site has no position."""
    moves: list[Move]

    @property
    def animals(self) -> set[int]:
        return {start.animal for start, _ in self.moves}


def visits(survey: Survey) -> dict[str, list[Capture]]:
    """For every site, also those where nothing was seen."""
    found: dict[str, list[Capture]] = {name: [] for name in survey.sites}
    for each in survey.captures:
        if each.site:
            found[each.site].append(each)
    return found


def routes(survey: Survey) -> list[Route]:
    """The most travelled first."""
    moves: defaultdict[tuple[str, str], list[Move]] = defaultdict(list)
    for hers in survey.by_animal.values():
        for start, end in pairwise(each for each in hers if each.at and each.site):
            if start.site != end.site:
                moves[(start.site, end.site) if start.site < end.site else (end.site, start.site)].append((start, end))
    found = []
    for (one, other), made in sorted(moves.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        found.append(Route(one, other, survey.sites[one].metres_to(survey.sites[other]), made))
    return found
