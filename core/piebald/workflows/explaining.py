"""Why a match was suggested: for the screen, a picture or a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from piebald.catalogue import outputs, reading, suggestions
from piebald.catalogue.records import Sighting
from piebald.catalogue.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.evaluation.html import data_address, write_page
from piebald.matching.learning import priors
from piebald.progress import Progress, Within
from piebald.wording import percent
from piebald.workflows.auditing import other_seeds

if TYPE_CHECKING:
    from piebald.matching.evidence import Evidence


def compare(
    catalogue: Catalogue, query_key: str, seed_key: str, progress: Progress | None = None, *, device: str | None = None
) -> "Evidence":
    """Any two sightings, by their crop keys."""
    from piebald.matching.evidence import evidence_for

    progress = progress or Progress()
    return evidence_for(engine_for(catalogue, device, progress).describer, query_key, seed_key, progress)


def in_plain_words(shares: Sequence[tuple[str, float]]) -> str:
    labels = priors.shipped().labels
    return ", ".join(
        f"{labels.get(signal, signal)} {share:.0%}"
        for signal, share in sorted(shares, key=lambda each: -each[1])
        if share >= 0.02
    )


def save_picture(
    evidence: "Evidence",
    path: Path,
    kinds: Sequence[str] = ("aliked", "disk", "sift"),
    caption: str = "",
    catalogue: Catalogue | None = None,
) -> None:
    from piebald.reports.evidence_picture import draw_evidence

    with outputs.staged(path, catalogue) as output:
        draw_evidence(evidence, kinds, caption).save(
            output.path, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG"
        )


def write_report(
    catalogue: Catalogue, sighting_ids: Sequence[int], path: Path, progress: Progress | None = None
) -> None:
    """One HTML file that needs nothing else. It names no place."""
    from piebald.reports.evidence_picture import draw_evidence

    progress = progress or Progress()
    outputs.check(path, catalogue)
    matches = []
    for sighting in progress.track("Writing the report", reading.sightings(catalogue, sighting_ids), len(sighting_ids)):
        standing = standing_of(catalogue, sighting)
        other = standing.other
        evidence = other and compare(catalogue, sighting.crop_key, other.crop_key, Within(progress))
        matches.append(
            {
                "title": standing.title,
                "standing": standing.text,
                "confirmed": sighting.name is not None,
                "file": Path(sighting.photo.path).name,
                "taken_at": sighting.photo.taken_at,
                "other_file": other and Path(other.photo.path).name,
                "reasons": standing.reasons,
                "picture": evidence and data_address(draw_evidence(evidence)),
                "counts": evidence
                and {kind.upper(): int(lines.inlier.sum()) for kind, lines in evidence.lines.items()},
                "opinions": reading.opinions(catalogue, sighting.id),
            }
        )
    with outputs.staged(path, catalogue, progress) as output:
        title = f"Matches in {catalogue.name}"
        write_page(output.path, "matches.html", title=title, person=catalogue.person, matches=matches)


@dataclass(frozen=True)
class Standing:
    """Whether a sighting's name is a person's decision or only a suggestion, in words."""

    title: str
    text: str
    other: Sighting | None
    """The photo that best shows why."""
    reasons: str


def standing_of(catalogue: Catalogue, sighting: Sighting) -> Standing:
    suggestion = suggestions.read(catalogue, [sighting.id]).get(sighting.id)
    candidate = next(
        (each for each in (suggestion.candidates if suggestion else ()) if sighting.name in (None, each.name)), None
    )
    other = (
        reading.sighting(catalogue, candidate.seed_id)
        if candidate
        else next(iter(other_seeds(catalogue, sighting)), None)
    )
    reasons = in_plain_words(candidate.shares) if candidate else ""
    machine = (
        f" Piebald was {percent(candidate.confidence)} sure ({suggestion.models})." if suggestion and candidate else ""
    )
    if sighting.name:
        return Standing(
            sighting.name,
            f"Confirmed by {sighting.decided_by} on {(sighting.decided_at or '')[:10]}.{machine}",
            other,
            reasons,
        )
    return Standing(
        f"{candidate.name}?" if candidate else "Unknown",
        f"A suggestion only: nobody has confirmed it.{machine}",
        other,
        reasons,
    )
