"""Are these one animal? Two photos, a photo and an animal, or two animals."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from piebald.catalogue import reading
from piebald.catalogue.files import pictures
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.matching.terms import DEFAULT_PRESET, OPPOSITE, PRESETS, Query, Seed
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry, load
from piebald.photos.quality import SMALLEST_PX
from piebald.progress import Progress
from piebald.reports import evidence_words as words
from piebald.wording import percent
from piebald.workflows import explaining

if TYPE_CHECKING:
    from piebald.matching.evidence.matches import Evidence
    from piebald.matching.matcher import Matcher

Thing = str | os.PathLike[str] | Sighting | Individual
"""A text is an animal's name, or else a photo's path."""
_MOST_CONSIDERED, _MOST_QUERIES, _MOST_SEEDS = 40, 4, 8


@dataclass(frozen=True)
class Shot:
    """One photo of what is compared."""

    seed: Seed
    path: str
    caption: str
    sighting: Sighting | None = None
    """None for a file that is not in the catalogue."""


@dataclass(frozen=True)
class Odds:
    confidence: float
    """That both are one animal."""
    subject: str
    """What was compared, as it stands in a sentence."""
    first: Shot
    second: Shot
    """The two photos that show the likeness best."""
    cautions: tuple[str, ...] = ()

    def __str__(self) -> str:
        chance = percent(self.confidence) if self.confidence >= 0.005 else "under 1%"
        return f"The chance that {self.subject} is {chance}."


@dataclass(frozen=True)
class Compared:
    """What `compare` found."""

    odds: Odds
    evidence: "Evidence"

    @property
    def confidence(self) -> float:
        """That both are one animal."""
        return self.odds.confidence

    @property
    def telling(self) -> int:
        """How many telling matches the picture draws."""
        return self.evidence.count

    def facts(self) -> dict[str, Any]:
        usual = self.evidence.usual
        return {
            "confidence": round(self.confidence, 4),
            "telling": self.telling,
            "usual_for_one_animal": usual.same,
            "usual_for_different_animals": usual.different,
            "first_photo": self.odds.first.path,
            "second_photo": self.odds.second.path,
            "cautions": self.odds.cautions,
        }

    def save(self, path: str | os.PathLike[str], catalogue: Catalogue | None = None) -> None:
        """The evidence as a PNG or JPEG. With `catalogue`, none of its files can be written over."""
        heading = " ".join([str(self.odds), *self.odds.cautions])
        captions = self.odds.first.caption, self.odds.second.caption
        explaining.save_picture(self.evidence, Path(path), caption=heading, catalogue=catalogue, captions=captions)

    def __str__(self) -> str:
        said = words.telling_in_context(self.evidence), words.shares_of_coat(self.evidence)
        return "\n".join([str(self.odds), *self.odds.cautions, *said])


@dataclass(frozen=True)
class _Side:
    shots: list[Shot]
    name: str = ""
    """Blank for a photo."""


def compare(
    catalogue: Catalogue,
    first: Thing,
    second: Thing,
    *,
    preset: str = DEFAULT_PRESET,
    device: str | None = None,
    progress: Progress | None = None,
) -> Compared:
    """How likely `first` and `second` are one animal, with the evidence. Nothing is added to the catalogue.

    Each is a photo's path, an animal's name, a `Sighting` or an `Individual`.
    """
    progress = progress or Progress()
    if preset not in PRESETS:
        raise PiebaldError(f"“{preset}” is not a preset for comparing; choose one of {', '.join(PRESETS)}.")
    things = [_resolved(catalogue, each, progress) for each in (first, second)]
    from piebald.matching.evidence.matches import evidence_for

    engine = engine_for(catalogue, device, progress)
    ours, theirs = _sides(engine, things)
    with engine.matcher(progress) as matcher:
        matcher.learn(progress, preset)
        odds = _weighed(matcher, ours, theirs, preset)
        query = explaining.query_against(odds.first.seed, odds.second.seed)
        return Compared(odds, evidence_for(matcher, query, odds.second.seed, preset, (), progress))


def odds_of(catalogue: Catalogue, first: Thing, second: Thing, progress: Progress, device: str | None = None) -> Odds:
    """Without the evidence, and without waiting for a job that is learning from the seeds."""
    engine = engine_for(catalogue, device, progress)
    ours, theirs = _sides(engine, [_resolved(catalogue, each, progress) for each in (first, second)])
    with engine.matcher_to_read(progress) as matcher:
        return _weighed(matcher, ours, theirs, DEFAULT_PRESET)


def _resolved(catalogue: Catalogue, thing: Thing, progress: Progress) -> Path | Sighting | Individual:
    if isinstance(thing, Sighting | Individual):
        return thing
    if isinstance(thing, str) and (individual_id := reading.individual_named(catalogue, thing)):
        if os.path.isfile(thing):
            progress.notice(f"“{thing}” is taken for the animal; write ./{thing} for the file of that name.")
        return reading.individual(catalogue, individual_id)
    if os.path.isdir(thing):
        raise PiebaldError(f"{thing} is a folder; give one photo, or an animal's name.")
    if not os.path.isfile(thing):
        raise PiebaldError(f"“{thing}” is neither a file nor the name of an animal in {catalogue.name}.")
    return Path(thing)


def _sides(engine: Engine, things: list[Path | Sighting | Individual]) -> tuple[_Side, _Side]:
    """A photo comes before an animal."""
    ours, theirs = sorted((_side(engine, each) for each in things), key=lambda side: bool(side.name))
    if ours.name and ours.name == theirs.name:
        raise PiebaldError(f"Both are {ours.name}; choose two different animals.")
    return ours, theirs


def _side(engine: Engine, thing: Path | Sighting | Individual) -> _Side:
    from piebald.matching.evidence.pair import unnamed

    catalogue = engine.catalogue
    if isinstance(thing, Sighting):
        return _Side([_shot(thing)])
    if isinstance(thing, Individual):
        photos = reading.sightings_of(catalogue, thing.id)
        if not photos:
            raise PiebaldError(f"{thing.name} has no photo to compare with.")
        return _Side([_shot(each) for each in [each for each in photos if each.is_seed] or photos], thing.name)
    try:
        loaded = pictures.recognised(catalogue, load(Entry(thing, str(thing)))[0])
    except UnreadablePhoto as error:
        raise PiebaldError(f"{thing} cannot be compared: {error}.") from error
    key = engine.describer.lend(Picture.of(loaded))
    if (known := reading.sighting_with_crop(catalogue, key)) and known.name:
        return _Side([_shot(known)])
    caption = " · ".join(filter(None, (words.moment(loaded.entry.date), thing.name)))
    return _Side([Shot(unnamed(key), str(thing), caption, known)])


def _shot(sighting: Sighting) -> Shot:
    return Shot(explaining.as_seed(sighting), sighting.photo.path, words.caption_of(sighting), sighting)


def _weighed(matcher: "Matcher", ours: _Side, theirs: _Side, preset: str) -> Odds:
    from piebald.matching.evidence.pair import probability, with_likeliest_name

    pairs = [(a, b) for a in ours.shots[-_MOST_CONSIDERED:] for b in theirs.shots]
    # The best that there is: the same flank, and not the photo itself or its burst.
    best = min(_individual_bias(*pair) for pair in pairs)
    pairs = [pair for pair in pairs if _individual_bias(*pair) == best]
    asked = list({a.seed.encounter: a for a, _ in pairs}.values())[-_MOST_QUERIES:]
    offered = {b.seed.id: b for a, b in pairs if a in asked}
    seeds = [with_likeliest_name(matcher, each.seed) for each in offered.values()]
    queries = [explaining.query_against(each.seed, seeds[0]) for each in asked]
    found = [
        (match.telling, match.confidence, place, match.seed)
        for place, answer in enumerate(matcher.identify_together(queries, preset) if theirs.name else [])
        for match in answer.matches
        if match.seed in offered
    ]
    if found:  # As identifying would say it.
        _, confidence, place, seed_id = max(found)
    else:
        confidence, seed = probability(matcher, queries, _most_alike(matcher, queries[0], seeds), preset)
        place, seed_id = 0, seed.id
    subject = (
        f"{ours.name} and {theirs.name} are one animal"
        if ours.name
        else f"this photo shows {theirs.name}"
        if theirs.name
        else "these two photos show one animal"
    )
    odds = Odds(confidence, subject, asked[place], offered[seed_id])
    return replace(odds, cautions=_cautions(matcher, odds.first, odds.second))


def _individual_bias(ours: Shot, theirs: Shot) -> tuple[bool, bool, bool]:
    """Opposite flanks; the very same picture; one encounter."""
    one, other = ours.sighting, theirs.sighting
    is_one_encounter = bool(one and other and one.encounter_id == other.encounter_id)
    return OPPOSITE.get(ours.seed.side) == theirs.seed.side, ours.seed.key == theirs.seed.key, is_one_encounter


def _cautions(matcher: "Matcher", ours: Shot, theirs: Shot) -> tuple[str, ...]:
    opposite, is_itself, is_one_encounter = _individual_bias(ours, theirs)
    species = {each.seed.species.casefold() for each in (ours, theirs)} - {""}
    outlines = [matcher.describer.outline(each.seed.key) for each in (ours, theirs)]
    is_tiny = any(each.frame.min() < SMALLEST_PX for each in outlines)
    said = {
        "They show opposite flanks, which differ even on one animal, so this says little.": opposite,
        "Both are the very same picture.": is_itself,
        "Both are from one encounter, and such photos match easily.": is_one_encounter and not is_itself,
        "They are recorded as different species.": len(species) > 1,
        "One of the photos is blank.": any(each.is_blank for each in outlines),
        f"One of the pictures is under {SMALLEST_PX} pixels across, so this says little.": is_tiny,
    }
    return tuple(sentence for sentence, applies in said.items() if applies)


def _most_alike(matcher: "Matcher", query: Query, seeds: list[Seed]) -> list[Seed]:
    describer = matcher.describer
    if len(seeds) > _MOST_SEEDS and describer.embedder:
        vector = describer.embedding(query.key)
        seeds = sorted(seeds, key=lambda seed: -describer.cached_likeness(seed.key, vector))
    return seeds[:_MOST_SEEDS]
