"""The matcher's answers as suggestions, and keeping those of the review queue fresh."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from piebald.catalogue import reading, suggestions
from piebald.catalogue.records import PENDING, Candidate, Sighting, Suggestion
from piebald.catalogue.store import Catalogue, as_list
from piebald.errors import UnreadablePhoto
from piebald.matching.terms import DEFAULT_PRESET, WILDFUSION, Match, Query
from piebald.progress import Progress, Within
from piebald.workflows.engine import Engine, engine_for

_SETTLED = 0.95
_SHORT_QUEUE = 100


def as_suggestion(engine: Engine, matches: Sequence[Match], preset: str) -> Suggestion:
    ids = as_list([match.individual for match in matches])
    names = {
        row[0]: row[1]
        for row in engine.catalogue.rows(
            "SELECT id, name FROM individual WHERE id IN (SELECT value FROM json_each(?))", ids
        )
    }
    candidates = (
        Candidate(m.individual, names[m.individual], m.confidence, m.seed, m.turn, m.shares)
        for m in matches
        if m.individual in names
    )
    return Suggestion(tuple(candidates), f"{engine.models}; {preset}")


def suggest(engine: Engine, encounter: Sequence[Sighting], preset: str, progress: Progress) -> None:
    """Identify the waiting sightings of one encounter together, and store the answer."""
    catalogue = engine.catalogue
    revision = catalogue.revision
    barred = frozenset().union(*suggestions.ruled_out(catalogue, [each.id for each in encounter]).values())
    with engine.matcher(progress) as matcher:
        answers = matcher.identify_together(
            [Query(each.crop_key, each.side, each.species, barred) for each in encounter], preset
        )
    made = {each: as_suggestion(engine, matches, preset) for each, matches in zip(encounter, answers, strict=True)}
    suggestions.save(catalogue, made, revision)


def refresh_queue(
    catalogue: Catalogue,
    *,
    preset: str = DEFAULT_PRESET,
    device: str | None = None,
    progress: Progress | None = None,
    on_change: Callable[[], None] = lambda: None,
) -> int:
    """Match waiting photos against the animals named since, so that none is named twice. Returns how many
    encounters.
    """
    progress = progress or Progress()
    waiting = reading.with_status(catalogue, PENDING)
    if not waiting:
        return 0
    engine = engine_for(catalogue, device, progress)
    with engine.matcher(progress) as matcher:
        if preset == WILDFUSION:
            matcher.learn(progress, preset)
    encounters = defaultdict(list)
    for each in waiting:
        encounters[each.encounter_id].append(each)
    stale = [
        encounters[encounter_id]
        for encounter_id in dict.fromkeys(each.encounter_id for each in _stale(engine, waiting))
    ]
    for encounter in progress.track("Updating suggestions", stale, len(stale)):
        try:
            suggest(engine, encounter, preset, Within(progress))
        except UnreadablePhoto as error:
            progress.notice(f"Skipped {encounter[0].photo.path}: {error}.")
        on_change()
    return len(stale)


def _stale(engine: Engine, waiting: list[Sighting]) -> list[Sighting]:
    catalogue = engine.catalogue
    searched = suggestions.searched_at(catalogue)
    # When an animal last became a candidate: by getting her first seed, or by coming out of retirement.
    newcomer = catalogue.value(
        """SELECT ifnull(max(id), 0) FROM change WHERE id > ? AND (
               kind = 'individual' AND (before IS NULL OR instr(after, 'retired_on'))
               OR kind = 'sighting' AND instr(after, '"is_seed": 1') AND row_id = (
                   SELECT min(id) FROM seed WHERE individual_id = (SELECT individual_id FROM sighting WHERE id =
                   row_id)))""",
        min((revision for revision, _ in searched.values()), default=catalogue.revision),
    )
    never = [
        each for each in waiting if each.id not in searched or not searched[each.id][1].startswith(f"{engine.models};")
    ]
    older = [each for each in waiting if each.id in searched and searched[each.id][0] < newcomer]
    if len(older) > _SHORT_QUEUE:
        current = suggestions.read(catalogue, [each.id for each in older])
        older = _likeliest_first(
            engine, [each for each in older if each.id not in current or current[each.id].confidence < _SETTLED]
        )
    return never + older


def _likeliest_first(engine: Engine, waiting: list[Sighting]) -> list[Sighting]:
    """A long queue takes minutes, so start with the photos that look most like the newest animal."""
    newest = engine.catalogue.value("SELECT crop_key FROM seed ORDER BY individual_id DESC LIMIT 1")
    if newest is None or engine.describer.embedder is None:
        return waiting
    embedding = engine.describer.embedding
    return sorted(waiting, key=lambda each: -float(embedding(each.crop_key) @ embedding(newest)))
