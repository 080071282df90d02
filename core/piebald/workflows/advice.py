"""Plain advice on an animal's seeds, before and after she is enrolled."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from piebald.catalogue import reading
from piebald.catalogue import seeds as stored_seeds
from piebald.catalogue.names import Directory
from piebald.catalogue.storage.store import Catalogue
from piebald.engine.engine import Engine, engine_for
from piebald.errors import UnreadablePhoto
from piebald.exchange.sources import Sources, read_sources
from piebald.matching.terms import OPPOSITE, Query, Seed
from piebald.photos.close_up import Picture
from piebald.photos.entry import Entry, Loaded
from piebald.photos.quality import flaw
from piebald.progress import Progress, Within
from piebald.wording import percent
from piebald.workflows.loading import main_animal

_CHECKED_PHOTOS = 24


@dataclass(frozen=True)
class Concern:
    message: str
    entry: Entry | None = None
    """The photo that is better left out."""
    known_as: str = ""
    """The name that she seems to have already."""


def check_enrolment(
    catalogue: Catalogue, name: str, source: Sources, progress: Progress | None = None
) -> list[Concern]:
    """What a person should hear before enrolling these photos as `name`. Changes nothing."""
    progress = progress or Progress()
    concerns, animals = [], []
    for entry in read_sources(source).entries[:_CHECKED_PHOTOS]:
        try:
            animals.append(main_animal(entry, None, Within(progress)))
        except UnreadablePhoto as error:
            concerns.append(Concern(f"{entry.path.name} cannot be used: {error}.", entry))
    concerns += [
        Concern(f"{_file(each)} is {fault}.", each.entry) for each in animals if (fault := flaw(each.crop.pixels))
    ]
    if animals:
        engine = engine_for(catalogue, progress=progress)
        concerns += _known_already(engine, name.strip(), animals, progress) + _odd_ones(
            engine, name.strip(), animals, progress
        )
    return concerns


@dataclass(frozen=True)
class SeedHealth:
    enough: bool
    verdict: str
    """A word or two, for a list."""
    advice: str


def seed_health(
    catalogue: Catalogue, individual_ids: Sequence[int], progress: Progress | None = None
) -> Iterator[tuple[int, SeedHealth]]:
    """Judged from how well each animal's own seeds find each other across encounters."""
    from piebald.matching.linking.audit import found_again

    progress = progress or Progress()
    engine = engine_for(catalogue, progress=progress)
    for individual_id in progress.track("Checking seeds", individual_ids, len(individual_ids)):
        own = [each for each in reading.sightings_of(catalogue, individual_id) if each.is_seed]
        matcher = engine.matcher(Within(progress))
        seeds = [matcher.gallery.seeds[each.id] for each in own if each.id in matcher.gallery.seeds]
        found = found_again(matcher, seeds[-5:])
        sides = {each.side for each in own}
        lacking = [
            f"No {OPPOSITE[side]} side yet." for side in OPPOSITE if side in sides and OPPOSITE[side] not in sides
        ]
        if not own:
            yield individual_id, SeedHealth(False, "No seeds", "Add a photo, or this animal cannot be recognised.")
        elif not found:
            advice = "Add a photo from another day, so that Piebald can check that they find each other."
            yield individual_id, SeedHealth(False, "Add a photo", " ".join([advice, *lacking]))
        else:
            enough = sum(found) >= 0.75 * len(found)
            advice = f"{sum(found)} of {len(found)} seeds are found again from the others." + (
                "" if enough else " Add sharp photos in other light and poses."
            )
            verdict = "Add photos" if not enough else lacking[0].rstrip(".") if lacking else "Enough seeds"
            yield individual_id, SeedHealth(enough and not lacking, verdict, " ".join([advice, *lacking]))


def seed_fingerprints(catalogue: Catalogue) -> dict[int, str]:
    """For each animal still in the herd, a value that changes when advice on her seeds would."""
    return stored_seeds.fingerprints(catalogue)


def _file(animal: Loaded) -> str:
    return Path(animal.entry.given).name


def _known_already(engine: Engine, name: str, animals: list[Loaded], progress: Progress) -> list[Concern]:
    others: dict[str, list[tuple[float, Loaded]]] = {}
    for animal in progress.track("Checking the photos", animals, len(animals)):
        matcher = engine.matcher(Within(progress))
        for best in matcher.identify(Query(engine.describer.lend(Picture.of(animal)))).matches[:1]:
            other = reading.individual(engine.catalogue, best.individual).name
            if other != name and best.confidence >= max(matcher.threshold(), 0.75):
                others.setdefault(other, []).append((best.confidence, animal))
    concerns = []
    for other, alike in others.items():
        if 2 * len(alike) > len(animals):
            sure = percent(max(confidence for confidence, _ in alike))
            concerns.append(
                Concern(f"This animal seems to be enrolled already, as {other} ({sure} sure).", known_as=other)
            )
        else:
            concerns += [
                Concern(f"{_file(animal)} seems to show another animal: {other}.", animal.entry) for _, animal in alike
            ]
    return concerns


def _odd_ones(engine: Engine, name: str, animals: list[Loaded], progress: Progress) -> list[Concern]:
    """Each photo against the rest and her existing seeds. Only when the rest agree can one be singled out."""
    from piebald.matching.matcher import Matcher

    meant = Directory(engine.catalogue).candidates(name)
    own = reading.sightings_of(engine.catalogue, meant[0].id) if len(meant) == 1 else []
    existing = [each.crop_key for each in own if each.is_seed][:6]
    keys = list(dict.fromkeys([engine.describer.lend(Picture.of(each)) for each in animals] + existing))
    if len(keys) < 3:
        return []
    matcher = Matcher(engine.describer, [Seed(number, key, 1, number) for number, key in enumerate(keys, 1)])
    matcher.sync(Within(progress))
    fit = {key: matcher.identify(Query(key, hide_itself=True), "fast").confidence for key in keys}
    usual = statistics.median(fit.values())
    if usual < 0.85:
        return []
    return [
        Concern(f"{_file(each)} does not look like the other photos; it may show another animal.", each.entry)
        for each in animals
        if fit[each.crop.key] < usual - 0.3
    ]
