"""Waiting photos vouch for each other. Their links are measured once, and their answers follow every decision."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations
from pathlib import PurePath

from piebald.catalogue import passes, reading, suggestions
from piebald.catalogue.places import sites
from piebald.catalogue.records import Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.engine.engine import Engine
from piebald.errors import PiebaldError
from piebald.matching.batch import Member
from piebald.matching.presets import JUDGING, LEARNING
from piebald.parallel import batches
from piebald.progress import Progress

_WAITING = "s.id IN (SELECT id FROM waiting WHERE {} IN (SELECT value FROM json_each(?)))"


def vouch_in_queue(
    engine: Engine, sighting_ids: Sequence[int], threshold: float, progress: Progress
) -> tuple[dict[int, Suggestion], dict[int | None, Hashable]]:
    """For those of these sightings that have a link: the answer now stored, and the new animal if it shares one."""
    from piebald.matching import vouching

    catalogue, ids = engine.catalogue, sorted(set(sighting_ids))
    linked = suggestions.links(catalogue, ids)
    for part in batches((each for each in ids if each not in linked), JUDGING.largest_batch):
        _link(engine, part, progress)
    with catalogue.transaction():
        # An answer rests on a photo's mates, so the answers of its mates change too, and rest on theirs.
        changing = _with_mates(catalogue, [each for each, own in suggestions.links(catalogue, ids).items() if own])
        sightings = _with_mates(catalogue, [each.id for each in changing])
        members, key_of = _members(catalogue, sightings), {each.id: each.crop_key for each in sightings}
        stored = suggestions.links(catalogue, list(key_of))
        links = {(key_of[each], key): chance for each, own in stored.items() for key, chance in own.items()}
        vouched = vouching.vouched(members, links, _apart(catalogue, sightings), threshold)
        groups, wanted = vouching.new_groups(members, vouched, links), {each.id for each in changing}
        rows = [row for row in zip(members, vouched, groups, strict=True) if row[0].sighting_id in wanted]
        changed = {each.sighting_id or 0: None if now == each.suggestion else now for each, now, _ in rows}
        suggestions.save_vouched(catalogue, changed)
    return {each.sighting_id or 0: now for each, now, _ in rows}, {each.sighting_id: group for each, _, group in rows}


def learn_from_queue(engine: Engine, sighting_ids: Collection[int], progress: Progress) -> None:
    """These have just been identified again. While the seeds hold too few true pairs, the queue's sure ones teach."""
    from piebald.matching.learning.sure_answers import judged_again, lacks_pairs

    catalogue, matcher = engine.catalogue, engine.matcher(progress)
    if sighting_ids and lacks_pairs(matcher.calibration, matcher.calibration.replayed):
        latest = "s.id IN (SELECT id FROM waiting ORDER BY id DESC LIMIT ?)"
        teaching = reading.sightings_where(catalogue, latest, LEARNING.waiting_taught_by)
        members = _members(catalogue, list({*teaching, *reading.sightings(catalogue, list(sighting_ids))}))
        answers = judged_again(members, matcher.calibration, matcher.stranger_share)
        revised = {m.sighting_id or 0: now for m, now in zip(members, answers, strict=True) if now != m.suggestion}
        suggestions.revise(catalogue, {each: now for each, now in revised.items() if each in sighting_ids})


def not_seen_at(catalogue: Catalogue, individuals: frozenset[int], site_names: Sequence[str]) -> frozenset[int]:
    """A site that is gone limits nothing."""
    with suppress(PiebaldError):
        return individuals - sites.animals_seen_at(catalogue, site_names)
    return frozenset()


def _link(engine: Engine, ids: Sequence[int], progress: Progress) -> None:
    """With each other, and with the latest others that wait: the more are new, the more of those."""
    from piebald.matching import vouching

    catalogue = engine.catalogue
    new = _members(catalogue, reading.sightings_where(catalogue, _WAITING.format("id"), as_list(ids)))
    if not new:
        return
    earlier = reading.sightings_where(
        catalogue,
        "s.id IN (SELECT id FROM waiting WHERE id NOT IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?)",
        as_list(ids),
        min(JUDGING.earlier_waiting + len(new), JUDGING.largest_batch),
    )
    earlier = [each for each in earlier if engine.describer.has_seen(each.crop_key)]
    members = new + _members(catalogue, earlier)
    id_of = {each.key: each.sighting_id or 0 for each in members}
    found: dict[int, dict[str, float]] = defaultdict(dict, {id_of[each.key]: {} for each in new})
    for (one, other), chance in vouching.links_among(engine.describer, members, progress, len(new)).items():
        found[id_of[one]][other] = found[id_of[other]][one] = chance
    suggestions.add_links(catalogue, found)


def _with_mates(catalogue: Catalogue, ids: Sequence[int]) -> list[Sighting]:
    """All that wait of these sightings' encounters, and of those that they are linked to."""
    keys = [key for own in suggestions.links(catalogue, ids).values() for key in own]
    mates = reading.sightings_where(catalogue, _WAITING.format("crop_key"), as_list(keys))
    encounters = {each.encounter_id for each in (*reading.sightings(catalogue, ids), *mates)}
    return reading.sightings_where(catalogue, _WAITING.format("encounter_id"), as_list(list(encounters)))


def _members(catalogue: Catalogue, sightings: Sequence[Sighting]) -> list[Member]:
    """Those that have been identified. An encounter whose photos have different answers was not pooled, and is
    left to a person.
    """
    own = suggestions.read(catalogue, [each.id for each in sightings], alone=True)
    identified = [each for each in sightings if each.id in own]
    answers: dict[int, set[float]] = defaultdict(set)
    for each in identified:
        answers[each.encounter_id] |= {own[each.id].confidence} - {0}
    ids = [each.id for each in identified]
    barred, measured = suggestions.ruled_out(catalogue, ids), suggestions.measured(catalogue, ids)
    offered = {candidate.individual_id for each in own.values() for candidate in each.candidates}
    seen_at = cache(partial(not_seen_at, catalogue, frozenset(offered)))
    for sighting_id, names in suggestions.sites_searched(catalogue, ids).items():
        barred[sighting_id] |= seen_at(tuple(names))

    def member(each: Sighting) -> Member:
        about = PurePath(each.photo.path).name, each.side, each.species, each.id, measured[each.id], barred[each.id]
        return Member(each.crop_key, each.encounter_id, own[each.id], *about)

    return [member(each) for each in identified if len(answers[each.encounter_id]) <= 1]


def _apart(catalogue: Catalogue, sightings: Sequence[Sighting]) -> set[tuple[int, int]]:
    encounter_of, in_photo = {each.id: each.encounter_id for each in sightings}, defaultdict(list)
    for each in sightings:
        in_photo[each.photo.id].append(each.id)
    pairs = passes.in_view_together(catalogue, encounter_of).union(*(combinations(e, 2) for e in in_photo.values()))
    pairs |= suggestions.told_apart(catalogue, list(encounter_of))
    return {(encounter_of[a], encounter_of[b]) for a, b in pairs if a in encounter_of and b in encounter_of}
