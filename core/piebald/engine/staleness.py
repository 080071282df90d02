"""Which suggestions the change feed has outdated."""

from collections.abc import Sequence

from piebald.catalogue import seeds, suggestions
from piebald.catalogue.changes import changes_since
from piebald.catalogue.records import Sighting
from piebald.catalogue.suggestions import OUTDATED
from piebald.engine.engine import Engine
from piebald.matching.presets import PRESET_NAMES

_SETTLED = 0.95
_SHORT_QUEUE = 100
_SHOWN = 5


def still_holding(engine: Engine, waiting: Sequence[Sighting]) -> set[int]:
    return {each.id for each in waiting} - {each.id for each in stale(engine, waiting)}


def stale(engine: Engine, waiting: Sequence[Sighting]) -> list[Sighting]:
    """Those to identify again, the most pressing first. They are marked, so that stopping halfway forgets none."""
    catalogue = engine.catalogue
    searched = suggestions.searches(catalogue, [each.id for each in waiting])
    methods = set(map(engine.method, PRESET_NAMES))
    held = {
        each: search
        for each in waiting
        if (search := searched.get(each.id)) and search.revision != OUTDATED and search.method in methods
    }
    changes = changes_since(catalogue, min((each.revision for each in held.values()), default=catalogue.revision))
    newcomers = seeds.without_other_seeds(catalogue, changes.seeds)
    if changes:
        reseeded = {individual for _, _, individual, *_ in seeds.active(catalogue, changes.seeds)}
        asked = suggestions.questions(catalogue, held)
        is_short = len(held) <= _SHORT_QUEUE

        def may_gain(search: suggestions.Search) -> bool:
            """With few candidates, the other animals were known from the other flank only."""
            return len(search.individuals) < _SHOWN or not reseeded.isdisjoint(search.individuals)

        outdated = [
            each
            for each, search in held.items()
            if search.question != asked[each.id]
            or not changes.seeds.isdisjoint(search.seeds[:_SHOWN])
            or (newcomers and (is_short or search.confidence < _SETTLED))
            or (reseeded and search.confidence < _SETTLED and (is_short or may_gain(search)))
        ]
        for each in outdated:
            del held[each]
        with catalogue.transaction():
            suggestions.mark(catalogue, [each.id for each in outdated], OUTDATED)
            suggestions.mark(catalogue, [each.id for each in held], changes.revision)
    again = [each for each in waiting if each not in held and each.id in searched]
    if len(again) > _SHORT_QUEUE and newcomers and engine.describer.embedder:
        # A long queue takes minutes, so start with the photos that look most like the newest animal.
        newest = engine.describer.embedding(newcomers[-1])
        again.sort(key=lambda each: -engine.describer.cached_likeness(each.crop_key, newest))
    return [each for each in waiting if each.id not in searched] + again
