"""The matcher's answers as suggestions, and keeping those of the review queue fresh."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from piebald.catalogue import reading, seeds, suggestions
from piebald.catalogue.records import PENDING, Candidate, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.catalogue.waiting import sightings_in
from piebald.engine.engine import Engine, engine_for
from piebald.engine.loading import fetch_weights
from piebald.engine.staleness import stale
from piebald.errors import UnreadablePhoto
from piebald.matching.presets import DEFAULT_PRESET, WILDFUSION, preset_named
from piebald.matching.terms import Answer, Query
from piebald.parallel import read_ahead
from piebald.progress import Progress, Within


def as_suggestion(engine: Engine, answer: Answer, preset: str) -> Suggestion:
    names = seeds.names_of(engine.catalogue, (match.individual for match in answer.matches))
    candidates = (
        Candidate(m.individual, names[m.individual], m.confidence, m.seed, m.angle, m.shares, m.telling)
        for m in answer.matches
        if m.individual in names
    )
    return Suggestion(tuple(candidates), engine.models(preset), answer.p_new, answer.verdict)


def suggest(engine: Engine, encounter: Sequence[Sighting], preset: str, progress: Progress) -> None:
    """Identify the waiting sightings of one encounter together, and store the answer."""
    catalogue = engine.catalogue
    revision = catalogue.revision
    barred = frozenset().union(*suggestions.ruled_out(catalogue, [each.id for each in encounter]).values())
    matcher = engine.matcher(progress)
    answers = matcher.identify_together([Query(e.crop_key, e.side, e.species, barred) for e in encounter], preset)
    made = {each: as_suggestion(engine, answer, preset) for each, answer in zip(encounter, answers, strict=True)}
    for each in encounter:
        matcher.describer_for(each.crop_key, preset).keep_close_up(each.crop_key)
    suggestions.save(catalogue, made, revision, engine.method(preset))


def refresh_queue(
    catalogue: Catalogue,
    *,
    preset: str = DEFAULT_PRESET,
    device: str | None = None,
    progress: Progress | None = None,
    on_change: Callable[[], None] = lambda: None,
    encounters: Sequence[int] | None = None,
) -> int:
    """Identify again those waiting `encounters`, or all, whose suggestions are out of date. Returns how many."""
    progress = progress or Progress()
    waiting = reading.with_status(catalogue, PENDING) if encounters is None else sightings_in(catalogue, encounters)
    if not waiting:
        return 0
    engine = engine_for(catalogue, device, progress)
    fetch_weights(engine.describer, preset_named(preset), progress)
    if preset == WILDFUSION:
        engine.learn(progress, preset)
    engine.matcher(progress)
    members = defaultdict(list)
    for each in waiting:
        members[each.encounter_id].append(each)
    todo = dict.fromkeys(each.encounter_id for each in stale(engine, waiting))

    def attempt(encounter: list[Sighting]) -> str:
        try:
            suggest(engine, encounter, preset, Within(progress))
        except UnreadablePhoto as error:
            return f"Skipped {encounter[0].photo.path}: {error}."
        return ""

    attempts = read_ahead(attempt, map(members.__getitem__, todo))
    for trouble in progress.track("Updating suggestions", attempts, len(todo)):
        if trouble:
            progress.notice(trouble)
        on_change()
    return len(todo)
