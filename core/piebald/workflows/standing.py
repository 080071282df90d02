"""Where the work on a catalogue stands, and what is most worth doing next."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from piebald.catalogue import doubt, links, reading, roster, waiting
from piebald.catalogue.records import Individual, Sighting
from piebald.catalogue.storage.store import Catalogue
from piebald.wording import count
from piebald.workflows import linking, rolls, work_kind
from piebald.workflows.linking import Outlook

MOST_FACES = 3
_MOST_NAMED, _MOST_UNNAMED = 8, 32
IDENTIFY_MORE, ENROL_MORE, IMPORT_LIST = "identify more", "enrol more", "import a list"
"""Steps that begin by choosing files. Every other step leads to a screen."""


@dataclass(frozen=True)
class Face:
    crop_key: str | None
    name: str = ""
    individual_id: int | None = None


@dataclass(frozen=True)
class Step:
    news: str
    advice: str
    action: str
    """What its button says."""
    place: str
    faces: tuple[Face, ...] = ()


@dataclass(frozen=True)
class Figure:
    value: str
    caption: str
    place: str


@dataclass(frozen=True)
class Standing:
    step: Step
    figures: list[Figure]
    animals: list[Individual]
    """Those that are present, the last seen first."""
    not_seen: set[int] | None
    """Today; None where there is no roll call. They come first among the animals."""
    has_seeds: bool
    unnamed: list[Sighting]
    """The first photos that wait, while there is no animal to show."""
    statuses: Mapping[int, str]
    """In today's roll call, by animal."""


def outlook_of(catalogue: Catalogue, kind: str) -> Outlook | None:
    """None where nobody is counting. It takes seconds in a large catalogue, so `standing` is handed it."""
    is_counted = kind != work_kind.HERD and any(links.neighbours_version(catalogue))
    return linking.outlook(catalogue) if is_counted else None


def standing(catalogue: Catalogue, kind: str, threshold: float, outlook: Outlook | None = None) -> Standing | None:
    """None for a catalogue with nothing in it. It reads only what stays quick however large the catalogue is."""
    everyone = roster.everyone(catalogue)
    if not everyone and not reading.sighting_count(catalogue):
        return None
    facts = _Facts(catalogue, kind, threshold, everyone, outlook)
    animals = sorted(facts.present, key=lambda each: (each.last_seen or "", bool(each.sightings)), reverse=True)
    not_seen = {each.id for each in facts.today.not_seen} if facts.today else None
    animals.sort(key=lambda each: each.id not in (not_seen or ()))
    unnamed = [] if animals else waiting.sightings_in(catalogue, waiting.first_encounters(catalogue, _MOST_UNNAMED))
    statuses = facts.today.statuses if facts.today else {}
    return Standing(
        next(facts.steps()), list(facts.figures())[:4], animals, not_seen, facts.has_seeds, unnamed, statuses
    )


class _Facts:
    def __init__(
        self, catalogue: Catalogue, kind: str, threshold: float, everyone: list[Individual], outlook: Outlook | None
    ) -> None:
        self._catalogue, self._kind, self._outlook = catalogue, kind, outlook
        self.present = [each for each in everyone if not each.retired_on]
        self.has_seeds = any(each.seeds for each in everyone)
        self._named = sum(each.sightings for each in everyone)
        self._waiting = doubt.photos_waiting(catalogue)
        self._disputed = sorted(reading.disputed_sightings(catalogue))
        today = rolls.overview(catalogue, threshold) if kind != work_kind.WILDLIFE else None
        enough = 1 if kind == work_kind.HERD else max(len(self.present) // 2, 1)
        self.today = today if today and (today.seen >= enough or today.has_cameras) else None
        """None where nothing has looked at the herd today, so that nobody can be missed."""

    def figures(self) -> Iterator[Figure]:
        if (outlook := self._outlook) and not outlook.ungrouped:
            low, high = outlook.count.low, outlook.count.high
            doubt_left = f" ({low:,} to {high:,})" * (low < high)
            yield Figure(f"{outlook.count.best:,}", f"animals in the photos{doubt_left}", "questions")
        yield Figure(f"{len(self.present):,}", "named animal" if len(self.present) == 1 else "named animals", "gallery")
        if today := self.today:
            yield Figure(f"{today.seen:,} of {today.herd:,}", "seen today", "herd")
        yield Figure(f"{self._waiting:,}", "photo waits" if self._waiting == 1 else "photos wait", "identify")
        disputed = Figure(f"{len(self._disputed):,}", "disputed", "audit")
        named = Figure(f"{self._named:,}", "photo named" if self._named == 1 else "photos named", "photos")
        yield from (disputed, named) if self._disputed else (named, disputed)

    def steps(self) -> Iterator[Step]:
        """The most pressing first."""
        catalogue, today = self._catalogue, self.today
        if today and today.alarms:
            yield Step("A camera needs you", today.alarms[0], "See the cameras", "cameras", self._last_seen())
        if today and today.has_cameras:
            yield from self._missing(today)
        first = _photos(waiting.sightings_in(catalogue, waiting.first_encounters(catalogue, MOST_FACES)))
        is_grouped = self._outlook is not None and not self._outlook.ungrouped
        if is_grouped:
            yield from self._questions(first)
        if self._waiting:
            news = count(self._waiting, "photo waits", "photos wait")
            if self.has_seeds:
                advice = "Piebald suggests who is in each, and you decide."
                if (decisions := waiting.encounter_count(catalogue)) < self._waiting:
                    advice += f" Those of one visit go together, so it takes {count(decisions, 'decision')}."
                yield Step(news, advice, "Review them", "identify", first)
            if is_grouped:
                yield Step(
                    "The groups need names", "Name them one by one, or all at once.", "Name them", "groups", first
                )
            yield Step(news, "Piebald sorts them into likely individuals.", "Sort them", "groups", first)
        if self._disputed:
            news = count(len(self._disputed), "name is disputed", "names are disputed")
            faces = _photos(reading.sightings(catalogue, self._disputed[:MOST_FACES]))
            yield Step(news, "Someone took a second look, and disagreed.", "Settle them", "audit", faces)
        if today:
            yield from self._missing(today)
        if bare := [each for each in self.present if not each.sightings]:
            news = count(len(bare), "animal needs photos", "animals need photos")
            advice = "Click a picture to add photos. For many, choose a folder with a folder for each tag or name."
            yield Step(news, advice, "Choose the folder…", ENROL_MORE, _animals(bare))
        faces = self._last_seen()
        if self._is_just_enrolled():
            advice = "A herd list adds each one's sex, age and mother. If you have none, just add new photos."
            news = count(len(self.present), "animal is enrolled", "animals are enrolled")
            yield Step(news, advice, "Add the herd list…", IMPORT_LIST, faces)
        advice = "Drop new photos or clips anywhere here, and Piebald says who is in them."
        yield Step("Nothing waits", advice, "Add photos…", IDENTIFY_MORE, faces)

    def _questions(self, faces: tuple[Face, ...]) -> Iterator[Step]:
        if (outlook := self._outlook) and outlook.questions:
            news = f"About {count(outlook.count.best, 'animal')}"
            advice = f"It could be {outlook.count.low:,} to {outlook.count.high:,}. Each answer firms the count."
            yield Step(
                news,
                advice,
                f"Answer {count(outlook.questions, 'question')}",
                "questions",
                faces or self._last_seen(),
            )

    def _missing(self, today: rolls.Overview) -> Iterator[Step]:
        if missing := today.not_seen:
            news = f"{count(len(missing), 'animal')} not seen today"
            named = ", ".join(each.name for each in missing[:_MOST_NAMED]) + ", …" * (len(missing) > _MOST_NAMED)
            yield Step(news, named, "Open the roll call", "herd", _animals(missing))

    def _last_seen(self) -> tuple[Face, ...]:
        return _animals(sorted(self.present, key=lambda each: each.last_seen or "", reverse=True))

    def _is_just_enrolled(self) -> bool:
        has_details = any(each.sex or each.born_on or each.other_names or each.mother_id for each in self.present)
        is_kept = self._kind != work_kind.WILDLIFE and bool(self.present)
        return is_kept and not has_details and not doubt.has_reviewed(self._catalogue)


def _photos(sightings: list[Sighting]) -> tuple[Face, ...]:
    one_each = {each.encounter_id: each for each in sightings}.values()
    return tuple(Face(each.crop_key, each.name or "") for each in one_each)[:MOST_FACES]


def _animals(animals: list[Individual]) -> tuple[Face, ...]:
    return tuple(Face(each.portrait, each.name, each.id) for each in animals[:MOST_FACES])
