"""Evidence in sentences, the same on screen, in a picture and in a report."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue.records import Sighting
from piebald.matching.terms import DECIDING_KIND
from piebald.wording import count

if TYPE_CHECKING:
    from piebald.matching.evidence.matches import Evidence


def moment(when: datetime | None) -> str:
    return f"{when.day} {when:%b %Y %H:%M}".removesuffix(" 00:00") if when else ""


def caption_of(sighting: Sighting) -> str:
    """The file's name comes last, because a narrow caption is cut short."""
    photo = sighting.photo
    return " · ".join(filter(None, (sighting.name, moment(photo.taken_at), sighting.side, Path(photo.path).name)))


def telling_in_context(evidence: "Evidence", kind: str = DECIDING_KIND) -> str:
    number = len(evidence.telling[kind])
    found = count(number, "telling match", "telling matches") if number else "No telling matches"
    if kind != DECIDING_KIND:
        return f"{found} by {kind.upper()}, as a second opinion."
    same, different = (each and _span(*each) for each in (evidence.usual.same, evidence.usual.different))
    if same and different:
        return f"{found}. Photos of one animal here usually have {same}, and of different animals {different}."
    if different:
        return f"{found}. Photos of different animals here usually have {different}."
    return f"{found}. The catalogue does not yet show how many are usual."


def all_matches(evidence: "Evidence", kind: str) -> str:
    found = count(len(evidence.lines[kind]), "match", "matches")
    return f"{found} in all. Any two animals of a kind share many, so these prove nothing."


def shares_of_coat(evidence: "Evidence") -> str:
    from piebald.matching.evidence.overlay import AGREE, DIFFER, UNSEEN

    if evidence.overlaid is None:
        return "The two photos could not be laid over each other."
    agree, differ, unseen = (evidence.overlaid.share(each) for each in (AGREE, DIFFER, UNSEEN))
    return (
        f"The markings agree on {agree:.0%} of the coat and differ on {differ:.0%}; {unseen:.0%} is unclear. "
        "Another pose differs too, and look-alikes agree in a patch: look for a large area that agrees."
    )


def _span(low: int, high: int) -> str:
    return f"{low} to {high}" if low < high else str(low or "none")
