"""The matcher's answers as suggestions, and keeping those of the review queue fresh."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from piebald.catalogue import passes, reading, seeds, suggestions
from piebald.catalogue.records import KNOWN, UNSURE, Candidate, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue
from piebald.catalogue.waiting import sightings_in
from piebald.engine.engine import Engine, engine_for
from piebald.engine.loading import fetch_weights
from piebald.engine.staleness import stale
from piebald.engine.vouching import learn_from_queue, not_seen_at, vouch_in_queue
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


def all_waiting(catalogue: Catalogue) -> list[Sighting]:
    return reading.sightings_where(catalogue, "s.id IN (SELECT id FROM waiting)")


def threshold_of(engine: Engine, preset: str, progress: Progress) -> float:
    return engine.catalogue.setting("threshold", engine.matcher(progress).threshold(preset))


def suggest(engine: Engine, encounter: Sequence[Sighting], preset: str, progress: Progress) -> None:
    """Identify the waiting sightings of one encounter together, and store the answer."""
    from piebald.matching import labels

    catalogue, ids = engine.catalogue, [each.id for each in encounter]
    revision, matcher = catalogue.revision, engine.matcher(progress)
    barred = passes.named_beside(catalogue, ids).union(*suggestions.ruled_out(catalogue, ids).values())
    if seen_at := next(iter(suggestions.sites_searched(catalogue, ids).values()), []):
        barred |= not_seen_at(catalogue, matcher.gallery.individuals, seen_at)
    queries = [Query(each.crop_key, each.side, each.species, barred) for each in encounter]
    if len(ids) > 1 and encounter[0].encounter_label and not passes.pass_of(catalogue, ids[0]):
        pooled = labels.identify(matcher, queries, preset, threshold_of(engine, preset, progress), progress)
    else:
        pooled = [(0, each) for each in matcher.identify_together(queries, preset)]
    made = {each: as_suggestion(engine, answer, preset) for each, (_, answer) in zip(encounter, pooled, strict=True)}
    if len({first for first, _ in pooled}) > 1:  # One decision settles them all, so a person must look.
        made = {s: replace(each, verdict=UNSURE) if each.verdict == KNOWN else each for s, each in made.items()}
    for each in encounter:
        matcher.describer_for(each.crop_key, preset).keep_close_up(each.crop_key)
    measured = {ids[first]: answer.measured for place, (first, answer) in enumerate(pooled) if place == first}
    suggestions.save(catalogue, made, revision, engine.method(preset), measured, seen_at)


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
    waiting = all_waiting(catalogue) if encounters is None else sightings_in(catalogue, encounters)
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
    learn_from_queue(engine, {each.id for encounter in todo for each in members[encounter]}, progress)
    if preset_named(preset).vouches:
        vouched, _ = vouch_in_queue(engine, [e.id for e in waiting], threshold_of(engine, preset, progress), progress)
        if vouched:
            on_change()
    return len(todo)
