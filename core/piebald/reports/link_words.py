"""Links in sentences, the same on screen and in a report."""

from collections.abc import Collection
from pathlib import PureWindowsPath

from piebald.catalogue import captures, links
from piebald.catalogue.records import Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.study.agreement import Agreement, authorship
from piebald.study.linkage import linkage_of
from piebald.wording import count


def photo_in_words(sighting: Sighting) -> str:
    return PureWindowsPath(sighting.photo.path).name + f" ({sighting.name})" * bool(sighting.name)


def method_sentences(catalogue: Catalogue, sighting_ids: Collection[int]) -> list[str]:
    """For a paper: who made the links between these confirmed sightings, and what a blind review made of them."""
    made, said = authorship(linkage_of(catalogue), sighting_ids), []
    if between := made.answered + made.by_hand + made.by_machine:
        said.append(
            f"Of the {count(between, 'link')} that join encounters into individuals, a person judged "
            f"{made.answered + made.by_hand:,} ({made.answered:,} as a pair of photographs side by side, and "
            f"{made.by_hand:,} by naming or sorting them, or on import), "
            f"and the software made {made.by_machine:,} alone."
        )
    wanted = set(sighting_ids)
    answers = [each for each in links.blind_answers(catalogue) if wanted.issuperset(each[:2])]
    if (agreement := Agreement.of(answers)).judged:
        reviewers = dict.fromkeys(each.who for each in answers)
        namers = {who for who, *_ in captures.deciders(catalogue, [i for each in answers for i in each[:2]])}
        who = ", ".join(
            (each or "an unrecorded person") + " (who also named some)" * (each in namers) for each in reviewers
        )
        said.append(
            f"In a blind review by {who}, without names or scores, {count(agreement.links, 'link')} drawn at random "
            f"and {count(agreement.non_matches, 'pair')} of different individuals were judged again. "
            + agreement_in_words(agreement)
        )
    return said


def agreement_in_words(agreement: Agreement) -> str:
    (low, high), kappa = agreement.interval, agreement.kappa
    return (
        f"The reviewer agreed on {agreement.share:.0%} of {count(agreement.judged, 'pair')} "
        f"(95% interval {low:.0%} to {high:.0%})"
        + ("" if kappa is None else f"; Cohen's kappa was {kappa:.2f}")
        + f". {agreement.links_upheld:,} of {count(agreement.links, 'link')} held."
        + f" On {count(agreement.undecided, 'more pair')} they could not tell." * bool(agreement.undecided)
    )
