"""What a reviewer should look at first."""

from dataclasses import dataclass

from piebald.catalogue import reading
from piebald.catalogue.records import Opinion, Sighting
from piebald.catalogue.store import Catalogue
from piebald.engine.engine import engine_for
from piebald.progress import Progress

MISLABEL, DUPLICATE, DISPUTE = "mislabel", "duplicate", "dispute"


@dataclass(frozen=True)
class Doubt:
    kind: str
    sighting: Sighting
    suggested: str
    """The name that it may really have; empty for a dispute that offers none."""
    confidence: float
    other: Sighting | None
    """The photo to compare it with."""
    opinion: Opinion | None = None


def audit(catalogue: Catalogue, *, device: str | None = None, progress: Progress | None = None) -> list[Doubt]:
    """Likely mislabelled seeds and likely duplicate individuals, worst first."""
    from piebald.matching import audit as checks

    progress = progress or Progress()
    with engine_for(catalogue, device, progress).matcher(progress) as matcher:
        found = checks.audit(matcher, progress)
    findings = [(MISLABEL, each) for each in found.mislabels] + [(DUPLICATE, each) for each in found.duplicates]
    sightings = {
        each.id: each
        for each in reading.sightings(catalogue, [i for _, f in findings for i in (f.seed.id, f.other.seed)])
    }
    doubts = [
        Doubt(
            kind, sightings[each.seed.id], sightings[each.other.seed].name or "", each.doubt, sightings[each.other.seed]
        )
        for kind, each in findings
        if each.seed.id in sightings and each.other.seed in sightings
    ]
    return sorted(doubts, key=lambda doubt: -doubt.confidence)


def disputes(catalogue: Catalogue) -> list[Doubt]:
    """People's open disputes, and a merged catalogue's conflicts. Needs no model."""
    doubts = []
    for opinion in reading.open_disputes(catalogue):
        sighting = reading.sighting(catalogue, opinion.sighting_id)
        if (sighting.name or "") == opinion.about_name:
            doubts.append(
                Doubt(
                    DISPUTE,
                    sighting,
                    opinion.other_name,
                    1.0,
                    next(iter(other_seeds(catalogue, sighting)), None),
                    opinion,
                )
            )
    return doubts


def other_seeds(catalogue: Catalogue, sighting: Sighting) -> list[Sighting]:
    """Of the same individual; those of other encounters first, as they prove more."""
    seeds = [
        each
        for each in reading.sightings_of(catalogue, sighting.individual_id or 0)
        if each.is_seed and each.id != sighting.id
    ]
    return sorted(seeds, key=lambda each: each.encounter_id == sighting.encounter_id)
