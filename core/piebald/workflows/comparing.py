"""Are these one animal? Two photos, a photo and an animal, or two animals."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from piebald.catalogue import names, reading
from piebald.catalogue.files import pictures
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.errors import PiebaldError, UnreadablePhoto
from piebald.matching.presets import DEFAULT_PRESET, PRESETS
from piebald.matching.terms import OPPOSITE, Seed
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry
from piebald.photos.quality import SMALLEST_PX
from piebald.progress import Progress
from piebald.reports import evidence_words as words
from piebald.wording import percent
from piebald.workflows import explaining
from piebald.workflows.loading import main_animal
from piebald.workflows.weighing import Weighed, weigh

if TYPE_CHECKING:
    from piebald.features.describer import Describer
    from piebald.matching.evidence.matches import Evidence

Thing = str | os.PathLike[str] | Sighting | Individual
"""A text is an animal's name, or else a photo's path."""
_MOST_CONSIDERED, _MOST_QUERIES, _MOST_SEEDS = 40, 3, 4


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
    can_know: bool = True
    """False where there were hardly any other animals to measure the likeness by."""

    def __str__(self) -> str:
        chance = percent(self.confidence) if self.confidence >= 0.005 else "under 1%"
        if not self.can_know:
            return f"Piebald cannot know whether {self.subject}; its guess is {chance}."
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
    engine = engine_for(catalogue, device, progress)
    ours, theirs = _sides(engine, things, progress)
    if theirs.name and not ours.name:
        engine.learn(progress, preset)
    odds, weighed = _weighed(engine, ours, theirs, preset, progress)
    pair = odds.first.seed, odds.second.seed
    return Compared(odds, explaining.evidence_between(engine, *pair, preset, (), progress, weighed=weighed))


def odds_of(catalogue: Catalogue, first: Thing, second: Thing, progress: Progress, device: str | None = None) -> Odds:
    """Without the evidence, and without waiting for a job that is learning from the seeds."""
    engine = engine_for(catalogue, device, progress)
    ours, theirs = _sides(engine, [_resolved(catalogue, each, progress) for each in (first, second)], progress)
    return _weighed(engine, ours, theirs, DEFAULT_PRESET, progress)[0]


def _resolved(catalogue: Catalogue, thing: Thing, progress: Progress) -> Path | Sighting | Individual:
    if isinstance(thing, Sighting | Individual):
        return thing
    if isinstance(thing, str) and (match := names.find(catalogue, thing)):
        if match.relation:
            progress.notice(f"{match}.")
        if os.path.isfile(thing):
            progress.notice(f"“{thing}” is taken for the animal; write ./{thing} for the file of that name.")
        return reading.individual(catalogue, match.id)
    if os.path.isdir(thing):
        raise PiebaldError(f"{thing} is a folder; give one photo, or an animal's name.")
    if not os.path.isfile(thing):
        raise PiebaldError(f"“{thing}” is neither a file nor the name of an animal in {catalogue.name}.")
    return Path(thing)


def _sides(engine: Engine, things: list[Path | Sighting | Individual], progress: Progress) -> tuple[_Side, _Side]:
    """A photo comes before an animal."""
    ours, theirs = sorted((_side(engine, each, progress) for each in things), key=lambda side: bool(side.name))
    if ours.name and ours.name == theirs.name:
        raise PiebaldError(f"Both are {ours.name}; choose two different animals.")
    return ours, theirs


def _side(engine: Engine, thing: Path | Sighting | Individual, progress: Progress) -> _Side:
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
        loaded = pictures.recognised(catalogue, main_animal(Entry(thing, str(thing)), engine.device, progress))
    except UnreadablePhoto as error:
        raise PiebaldError(f"{thing} cannot be compared: {error}.") from error
    key = engine.describer.lend(Picture.of(loaded))
    if (known := reading.sighting_with_crop(catalogue, key)) and known.name:
        return _Side([_shot(known)])
    caption = " · ".join(filter(None, (words.moment(loaded.entry.date), thing.name)))
    return _Side([Shot(unnamed(key), str(thing), caption, known)])


def _shot(sighting: Sighting) -> Shot:
    return Shot(explaining.as_seed(sighting), sighting.photo.path, words.caption_of(sighting), sighting)


def _weighed(
    engine: Engine, ours: _Side, theirs: _Side, preset: str, progress: Progress
) -> tuple[Odds, Weighed | None]:
    """With the pair probability's own findings, where it rests on those."""
    pairs = [(a, b) for a in ours.shots[-_MOST_CONSIDERED:] for b in theirs.shots]
    # The best that there is: the same flank, and not the photo itself or its burst.
    best = min(_drawbacks(*pair) for pair in pairs)
    pairs = [pair for pair in pairs if _drawbacks(*pair) == best]
    asked = list({a.seed.encounter: a for a, _ in pairs}.values())[-_MOST_QUERIES:]
    offered = {b.seed.id: b for a, b in pairs if a in asked}
    subject = (
        f"{ours.name} and {theirs.name} are one animal"
        if ours.name
        else f"this photo shows {theirs.name}"
        if theirs.name
        else "these two photos show one animal"
    )
    matcher, found, odds = engine.matcher(progress, wait=False), None, None
    if theirs.name and not ours.name and explaining.names_will_do(engine.catalogue, matcher):
        # Who a photo shows is identifying's question, and must not get two answers.
        query = explaining.query_against(asked[0].seed, pairs[0][1].seed)
        if match := next((each for each in matcher.identify(query, preset).matches if each.seed in offered), None):
            odds = Odds(match.confidence, subject, asked[0], offered[match.seed])
    if odds is None:
        seeds = _most_alike(engine.describer, asked[0].seed, [each.seed for each in offered.values()])
        found = weigh(engine, [each.seed for each in asked], seeds, progress)
        first = next(each for each in asked if each.seed == found.first)
        odds = Odds(found.chance, subject, first, offered[found.second.id], can_know=found.can_know)
    return replace(odds, cautions=_cautions(engine.describer, odds)), found


def _drawbacks(ours: Shot, theirs: Shot) -> tuple[bool, bool, bool]:
    """Opposite flanks; the very same picture; one encounter."""
    one, other = ours.sighting, theirs.sighting
    is_one_encounter = bool(one and other and one.encounter_id == other.encounter_id)
    return OPPOSITE.get(ours.seed.side) == theirs.seed.side, ours.seed.key == theirs.seed.key, is_one_encounter


def _cautions(describer: "Describer", odds: Odds) -> tuple[str, ...]:
    ours, theirs = odds.first, odds.second
    opposite, is_itself, is_one_encounter = _drawbacks(ours, theirs)
    species = {each.seed.species.casefold() for each in (ours, theirs)} - {""}
    outlines = [describer.outline(each.seed.key) for each in (ours, theirs)]
    is_tiny = any(each.frame.min() < SMALLEST_PX for each in outlines)
    said = {
        "The catalogue has too few photos of other animals to show how alike any two are.": not odds.can_know,
        "They show opposite flanks, which differ even on one animal, so this says little.": opposite,
        "Both are the very same picture.": is_itself,
        "Both are from one encounter, and such photos match easily.": is_one_encounter and not is_itself,
        "They are recorded as different species.": len(species) > 1,
        "One of the photos is blank.": any(each.is_blank for each in outlines),
        f"One of the pictures is under {SMALLEST_PX} pixels across, so this says little.": is_tiny,
    }
    return tuple(sentence for sentence, applies in said.items() if applies)


def _most_alike(describer: "Describer", photo: Seed, seeds: list[Seed]) -> list[Seed]:
    if len(seeds) > _MOST_SEEDS and describer.embedder:
        vector = describer.embedding(photo.key)
        seeds = sorted(seeds, key=lambda seed: -describer.cached_likeness(seed.key, vector))
    return seeds[:_MOST_SEEDS]
