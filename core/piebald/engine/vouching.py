"""Waiting photos vouch for each other. Their links are measured once, and their answers follow every decision."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations
from pathlib import PurePath

from piebald.catalogue import passes, reading, suggestions
from piebald.catalogue.records import Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue, as_list
from piebald.engine.engine import Engine
from piebald.matching.batch import Member
from piebald.matching.presets import JUDGING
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
        rows = [(m.sighting_id or 0, m, *rest) for m, *rest in zip(members, vouched, groups, strict=True)]
        rows = [row for row in rows if row[0] in wanted]
        suggestions.save_vouched(catalogue, {n: None if now == m.suggestion else now for n, m, now, _ in rows})
    return {n: now for n, _, now, _ in rows}, {n: group for n, _, _, group in rows}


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
    identified, answers = [each for each in sightings if each.id in own], defaultdict(set)
    for each in identified:
        answers[each.encounter_id] |= {own[each.id].confidence} - {0}
    return [
        Member(e.crop_key, e.encounter_id, own[e.id], PurePath(e.photo.path).name, e.side, e.species, e.id)
        for e in identified
        if len(answers[e.encounter_id]) <= 1
    ]


def _apart(catalogue: Catalogue, sightings: Sequence[Sighting]) -> set[tuple[int, int]]:
    encounter_of, in_photo = {each.id: each.encounter_id for each in sightings}, defaultdict(list)
    for each in sightings:
        in_photo[each.photo.id].append(each.id)
    pairs = passes.in_view_together(catalogue, encounter_of).union(*(combinations(e, 2) for e in in_photo.values()))
    return {(encounter_of[a], encounter_of[b]) for a, b in pairs if a in encounter_of and b in encounter_of}
