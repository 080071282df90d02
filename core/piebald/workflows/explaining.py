"""Why a match was suggested: for the screen, a picture or a report."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from piebald.catalogue import reading, suggestions
from piebald.catalogue.files import close_ups, outputs, pictures
from piebald.catalogue.records import PENDING, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.evaluation.html import data_address, write_page
from piebald.matching import priors
from piebald.matching.linking.pairs import FEW_RIVALS
from piebald.matching.presets import DEFAULT_PRESET, JUDGING
from piebald.matching.terms import DECIDING_KIND, LINE_COLOURS, Query, Seed
from piebald.photos.box import Box
from piebald.photos.crop import LONGEST_PX
from piebald.photos.entry import whole_picture
from piebald.progress import Progress, Within
from piebald.reports import evidence_words as words
from piebald.reports.evidence_style import SHADES, Tone
from piebald.wording import count, percent
from piebald.workflows.auditing import other_seeds
from piebald.workflows.weighing import Weighed, weigh

if TYPE_CHECKING:
    from piebald.matching.evidence.matches import Evidence
    from piebald.matching.matcher import Matcher

_PICTURE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", "": "PNG"}
_LARGEST_DETAIL = 6000


def compare(
    catalogue: Catalogue,
    query_key: str,
    seed_key: str,
    progress: Progress | None = None,
    *,
    device: str | None = None,
    kinds: Collection[str] = tuple(LINE_COLOURS),
) -> "Evidence":
    """Any two sightings, by their crop keys. A waiting one is examined as its suggestion was."""
    from piebald.matching.evidence.pair import unnamed

    progress, preset, barred = progress or Progress(), DEFAULT_PRESET, frozenset[int]()
    ours, theirs = (reading.sighting_with_crop(catalogue, key) for key in (query_key, seed_key))
    first, second = as_seed(ours) if ours else unnamed(query_key), as_seed(theirs) if theirs else unnamed(seed_key)
    if ours and ours.status == PENDING:
        barred = frozenset(suggestions.ruled_out(catalogue, [ours.id])[ours.id] - {second.individual})
        if suggestion := suggestions.read(catalogue, [ours.id]).get(ours.id):
            preset = suggestion.models.rpartition("; ")[2]
    engine = engine_for(catalogue, device, progress)
    return evidence_between(engine, first, second, preset, kinds, progress, ruled_out=barred)


def evidence_between(
    engine: Engine,
    first: Seed,
    second: Seed,
    preset: str,
    kinds: Collection[str],
    progress: Progress,
    *,
    ruled_out: frozenset[int] = frozenset(),
    weighed: Weighed | None = None,
) -> "Evidence":
    """A match tells if other animals do not share it. Against a named photo those are identifying's, if names will do;
    else they are those that it was `weighed` against, among all photos.
    """
    from piebald.matching.evidence import pair
    from piebald.matching.evidence.matches import evidence_for

    matcher = engine.matcher(progress, wait=False)
    if second.individual != pair.UNNAMED and names_will_do(engine.catalogue, matcher):
        query = query_against(first, second)
        return evidence_for(
            matcher, replace(query, ruled_out=query.ruled_out | ruled_out), second, preset, kinds, progress
        )
    weighed = weighed or weigh(engine, [first], [second], progress)
    second = replace(second, id=pair.UNNAMED, individual=pair.UNNAMED)
    few = pair.among(matcher, [second, *weighed.rivals])
    return evidence_for(few, Query(first.key), second, preset, kinds, progress, weighed.chance)


def names_will_do(catalogue: Catalogue, matcher: "Matcher") -> bool:
    """As rivals: there are enough of them, or too few unnamed photos to do better."""
    named = int(np.count_nonzero(np.unique(matcher.gallery.table["individual"])))
    return named >= JUDGING.fewest_individuals or reading.encounters_waiting(catalogue) < FEW_RIVALS


def as_seed(sighting: Sighting) -> Seed:
    from piebald.matching.evidence.pair import UNNAMED

    individual = sighting.individual_id or UNNAMED
    return Seed(sighting.id, sighting.crop_key, individual, sighting.encounter_id, sighting.side, sighting.species)


def query_against(photo: Seed, other: Seed) -> Query:
    """A named photo must not find itself, its burst or its own animal among the rivals of `other`."""
    from piebald.matching.evidence.pair import UNNAMED

    query = Query(photo.key, photo.side, photo.species)
    if photo.individual == UNNAMED or photo.key == other.key:
        return query
    if photo.individual != other.individual:
        return replace(query, ruled_out=frozenset([photo.individual]))
    return replace(query, hide_itself=True, own_encounter=-1 if photo.encounter == other.encounter else photo.encounter)


def full_detail(catalogue: Catalogue, sighting: Sighting) -> np.ndarray | None:
    """RGB: what the evidence shows, from the original. None if that is away, or has no more detail."""
    photo = sighting.photo
    box = close_ups.box_of(catalogue, sighting) or Box(0, 0, photo.width, photo.height)
    if max(box.width, box.height) <= LONGEST_PX or not (path := pictures.original(catalogue, photo)):
        return None
    scale = min(_LARGEST_DETAIL / max(box.width, box.height), 1)
    try:
        image = whole_picture(path, photo.frame_ms, round(scale * max(photo.width, photo.height)))
    except UnreadablePhoto:
        return None
    corners = np.array([box.x, box.y, box.x + box.width, box.y + box.height]) * image.width / photo.width
    return np.asarray(image.crop(tuple(corners.round().tolist())))


def in_plain_words(shares: Sequence[tuple[str, float]]) -> str:
    labels = priors.shipped().labels
    return ", ".join(
        f"{labels.get(signal, signal)} {share:.0%}"
        for signal, share in sorted(shares, key=lambda each: -each[1])
        if share >= 0.02
    )


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in _PICTURE_FORMATS:
        raise PiebaldError(f"{path} is no name for a picture; end it in .png or .jpg.")
    return _PICTURE_FORMATS[path.suffix.lower()]


def save_picture(
    evidence: "Evidence",
    path: Path,
    kind: str = DECIDING_KIND,
    caption: str = "",
    catalogue: Catalogue | None = None,
    *,
    captions: Sequence[str] = ("", ""),
    everything: bool = False,
    tone: Tone | None = None,
) -> None:
    """`caption` stands above the picture, and `captions` above each photo."""
    from piebald.reports.evidence_picture import draw_evidence

    picture = draw_evidence(evidence, kind, captions, caption, everything=everything, tone=tone)
    with outputs.staged(path, catalogue) as output:
        picture.save(output.path, picture_format(path))


def write_report(
    catalogue: Catalogue, sighting_ids: Sequence[int], path: Path, progress: Progress | None = None
) -> None:
    """One HTML file that needs nothing else. It names no place."""
    progress = progress or Progress()
    outputs.check(path, catalogue)
    chosen = reading.sightings(catalogue, sighting_ids)
    matches = [
        _reported(catalogue, each, Within(progress))
        for each in progress.track("Writing the report", chosen, len(chosen))
    ]
    confirmed, disputed = (sum(each[what] for each in matches) for what in ("confirmed", "disputed"))
    summary = f"{count(len(matches), 'photo')}: {confirmed} confirmed by a person, {disputed or 'none'} disputed."
    with outputs.staged(path, catalogue, progress) as output:
        page = {"title": f"Matches in {catalogue.name}", "person": catalogue.person, "summary": summary}
        write_page(output.path, "matches.html", matches=matches, shades=SHADES, **page)


def _reported(catalogue: Catalogue, sighting: Sighting, progress: Progress) -> dict[str, Any]:
    from piebald.reports.evidence_picture import draw_evidence

    standing, opinions = standing_of(catalogue, sighting), reading.opinions(catalogue, sighting.id)
    match = {
        "title": standing.title,
        "standing": standing.text,
        "confirmed": sighting.name is not None,
        "disputed": any(not each.agrees and not each.settled for each in opinions),
        "file": Path(sighting.photo.path).name,
        "taken": words.moment(sighting.photo.taken_at) or "no date",
        "other_taken": "",
        "reasons": standing.reasons,
        "models": standing.models,
        "opinions": opinions,
        "picture": "",
    }
    if not (other := standing.other):
        return match | {"no_picture": "there is no other photo to compare it with"}
    try:
        evidence = compare(catalogue, sighting.crop_key, other.crop_key, progress, kinds=())
    except UnreadablePhoto as error:
        return match | {"no_picture": f"it, or the photo to compare it with, cannot be shown: {error}"}
    captions = words.caption_of(sighting), words.caption_of(other)
    return match | {
        "other_file": Path(other.photo.path).name,
        "other_taken": words.moment(other.photo.taken_at) or "no date",
        "picture": data_address(draw_evidence(evidence, captions=captions)),
        "telling": evidence.count,
        "in_context": words.telling_in_context(evidence),
        "coat": words.shares_of_coat(evidence),
    }


@dataclass(frozen=True)
class Standing:
    """Whether a sighting's name is a person's decision or only a suggestion, in words."""

    title: str
    text: str
    other: Sighting | None
    """The photo that best shows why."""
    reasons: str
    models: str = ""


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
    models = suggestion.models if suggestion and candidate else ""
    machine = f" Piebald was {percent(candidate.confidence)} sure that this is {candidate.name}." if candidate else ""
    if candidate and candidate.through:
        how = "surely" if candidate.confidence >= JUDGING.known_from else "probably"
        machine = f"{machine[:-1]}, through {candidate.through}, which is {how} {candidate.name}."
    if sighting.name:
        return Standing(
            sighting.name,
            f"Confirmed by {sighting.decided_by} on {(sighting.decided_at or '')[:10]}.{machine}",
            other,
            reasons,
            models,
        )
    return Standing(
        f"{candidate.name}?" if candidate else "Unknown",
        f"A suggestion only: nobody has confirmed it.{machine}",
        other,
        reasons,
        models,
    )
