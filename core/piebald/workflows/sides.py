"""Which side of an animal a photo shows, judged from her other photos."""

from collections import defaultdict
from collections.abc import Sequence

from piebald.catalogue import reading
from piebald.catalogue.history import decide
from piebald.catalogue.records import SIDES, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.matching.terms import KNOWN_FROM, Query, Seed
from piebald.progress import Progress, Within
from piebald.wording import count

_PER_SIDE = 8


def suggest_sides(
    catalogue: Catalogue, sighting_ids: Sequence[int], progress: Progress | None = None
) -> dict[Sighting, str]:
    """For named photos without a side. Each side has markings of its own, so each is matched as if it were an animal.

    A photo that matches none gets no suggestion: a poor photo of the left is no evidence for the right.
    """
    from piebald.matching.matcher import Matcher

    progress = progress or Progress()
    asked = defaultdict(list)
    for each in reading.sightings(catalogue, sighting_ids):
        if each.individual_id and not each.side:
            asked[each.individual_id].append(each)
    progress.start("Looking at the sides", sum(map(len, asked.values())))
    found = {}
    for individual_id, photos in asked.items():
        others = reading.sightings_of(catalogue, individual_id)
        seeds = [
            Seed(each.id, each.crop_key, number, each.encounter_id)
            for number, side in enumerate(SIDES, 1)
            for each in [other for other in others if other.side == side][-_PER_SIDE:]
        ]
        if not seeds:
            progress.advance(len(photos))
            continue
        matcher = Matcher(engine_for(catalogue, progress=progress).describer, seeds)
        matcher.sync(Within(progress))
        for each in photos:
            answer = matcher.identify(Query(each.crop_key))
            if answer.confidence >= KNOWN_FROM:
                found[each] = SIDES[answer.matches[0].individual - 1]
            progress.advance()
    return found


def set_sides(catalogue: Catalogue, sides: dict[Sighting, str]) -> None:
    """As one undo step, but for photos that were given a side or removed meanwhile."""
    blank = {each.id for each in reading.sightings(catalogue, [each.id for each in sides]) if not each.side}
    with decide(catalogue, "side", f"Set the suggested side of {count(len(blank), 'photo')}") as decision:
        for each, side in sides.items():
            if each.id in blank:
                decision.update("sighting", each.id, side=side)
