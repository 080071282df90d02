"""What the machine thinks of the sightings that wait for review. Never part of the history."""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from piebald.catalogue import passes
from piebald.catalogue.records import KNOWN, PENDING, UNSURE, Candidate, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue, as_list

OUTDATED = -1
"""In place of a revision."""
_AMONG = "IN (SELECT value FROM json_each(?))"
_RECENT_DECISIONS = 200
_WAS_NEW = """NOT EXISTS (
    SELECT 1 FROM sighting o WHERE o.individual_id = s.individual_id AND o.encounter_id != s.encounter_id
    AND (o.id NOT IN (SELECT sighting_id FROM suggestion) OR (o.decided_at, o.id) < (s.decided_at, s.id)))"""
"""Whether the confirmed sighting `s` is of its animal's first encounter."""


def questions(catalogue: Catalogue, sightings: Collection[Sighting]) -> dict[int, list[Any]]:
    """All that each one's suggestion depends on, apart from the seeds. Last come the animals ruled out."""
    ids = [each.id for each in sightings]
    barred, together = ruled_out(catalogue, ids), defaultdict(list)
    for encounter_id, key in catalogue.rows(
        f"SELECT encounter_id, crop_key FROM sighting WHERE +status = 'pending' AND encounter_id {_AMONG} ORDER BY 2",
        as_list(list({each.encounter_id for each in sightings})),
    ):
        together[encounter_id].append(key)
    of_passes = catalogue.column(f"SELECT sighting_id FROM stretch WHERE sighting_id {_AMONG}", as_list(ids))
    for sighting_id in of_passes:
        barred[sighting_id] |= passes.named_beside(catalogue, [sighting_id])
    digests = {encounter_id: zlib.crc32("".join(keys).encode()) for encounter_id, keys in together.items()}
    return {e.id: [e.side, e.species, digests.get(e.encounter_id), sorted(barred[e.id])] for e in sightings}


def save(
    catalogue: Catalogue,
    made: Mapping[Sighting, Suggestion],
    revision: int,
    method: str = "",
    measured: Mapping[int, Any] | None = None,
    seen_at: Sequence[str] = (),
) -> None:
    """Each one's own answer, before any vouching. `revision` is that of the catalogue whose seeds were searched,
    `method` the signature of the search, and `measured`, by sighting, what a decision on it will teach.
    """
    with catalogue.transaction() as db:
        asked, linked = questions(catalogue, made), links(catalogue, [each.id for each in made])
        for sighting, suggestion in made.items():
            *question, barred = asked[sighting.id]
            packed = _packed(suggestion) | {
                "method": method,
                # Whoever is still a candidate was not ruled out when the search was made.
                "question": [*question, sorted(set(barred) - {each.individual_id for each in suggestion.candidates})],
                "at": list(seen_at) or None,
                "links": linked.get(sighting.id),
                "measured": (measured or {}).get(sighting.id),
            }
            row = (sighting.id, sighting.crop_key, _text(packed), suggestion.models, revision)
            db.execute("INSERT OR REPLACE INTO suggestion VALUES (?, ?, ?, ?, ?)", row)


def revise(catalogue: Catalogue, revised: Mapping[int, Suggestion]) -> None:
    """Other weights gave these sightings other answers of their own, from the same search."""
    with catalogue.transaction():
        for sighting_id, (packed, _) in _stored(catalogue, list(revised)).items():
            _rewrite(catalogue, sighting_id, packed | _packed(revised[sighting_id]) | {"own": None})


def save_vouched(catalogue: Catalogue, vouched: Mapping[int, Suggestion | None]) -> None:
    """Inside a transaction: these answers stand in front of the sightings' own. With None, their own stands again."""
    for sighting_id, (packed, _) in _stored(catalogue, list(vouched)).items():
        suggestion, changed = vouched[sighting_id], packed | (packed.get("own") or {}) | {"own": None}
        if suggestion:
            changed |= {"own": {part: changed.get(part, {}) for part in _packed(suggestion)}} | _packed(suggestion)
        if (suggestion or packed.get("own")) and json.loads(_text(changed)) != packed:
            _rewrite(catalogue, sighting_id, changed)


def links(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, dict[str, float]]:
    """For those that were compared with the other waiting photos: each likely mate's crop key, and the chance."""
    stored = _stored(catalogue, sighting_ids)
    return {each: packed["links"] for each, (packed, _) in stored.items() if packed.get("links") is not None}


def told_apart(catalogue: Catalogue, sighting_ids: Sequence[int]) -> set[tuple[int, int]]:
    """Each of these, and a sighting that a person said shows another animal."""
    ids = as_list(sighting_ids)
    rows = catalogue.rows(
        f"""SELECT sighting_id, other_sighting_id FROM link WHERE answer = 'different' AND sighting_id {_AMONG}
            UNION SELECT other_sighting_id, sighting_id FROM link
            WHERE answer = 'different' AND other_sighting_id {_AMONG}""",
        ids,
        ids,
    )
    return {(row[0], row[1]) for row in rows}


def measured(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, Any]:
    return {each: packed.get("measured") for each, (packed, _) in _stored(catalogue, sighting_ids).items()}


def sites_searched(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, list[str]]:
    """For those that were to be compared only with the animals seen at some sites."""
    return {each: packed["at"] for each, (packed, _) in _stored(catalogue, sighting_ids).items() if "at" in packed}


def add_links(catalogue: Catalogue, found: Mapping[int, Mapping[str, float]]) -> None:
    with catalogue.transaction():
        for sighting_id, (packed, _) in _stored(catalogue, list(found)).items():
            _rewrite(catalogue, sighting_id, packed | {"links": {**(packed.get("links") or {}), **found[sighting_id]}})


def read(catalogue: Catalogue, sighting_ids: Sequence[int], *, alone: bool = False) -> dict[int, Suggestion]:
    """Candidates are stored by seed and named here, so renames, merges and rejections show at once.

    A vouched answer gives way to the photo's own if `alone`, or once a person has contradicted its voucher.
    """
    stored = _stored(catalogue, sighting_ids)
    fallen = () if alone else _without_voucher(catalogue, stored)
    for sighting_id, (packed, _) in stored.items():
        if packed.get("own") and (alone or sighting_id in fallen):
            packed.update(packed["own"])
    owners = _owners(catalogue, {(each[0], each[4]) for packed, _ in stored.values() for each in packed["candidates"]})
    barred = ruled_out(catalogue, sighting_ids)
    found = {}
    for sighting_id, (packed, row) in stored.items():
        verdict = packed["verdict"]
        candidates: dict[int, Candidate] = {}
        for seed_id, confidence, angle, shares, individual_id in packed["candidates"]:
            owner, name, shown_by = owners.get((seed_id, individual_id), (0, "", 0))
            if owner and owner not in barred[sighting_id]:
                parts = tuple((signal, share) for signal, share in shares)
                telling = packed.get("telling", {}).get(str(shown_by))
                through = packed.get("through", {}).get(str(individual_id), ())
                candidate = Candidate(owner, name, confidence, shown_by, angle, parts, telling, *through)
                candidates.setdefault(owner, candidate)
            elif not candidates and verdict == KNOWN:
                verdict = UNSURE
        found[sighting_id] = Suggestion(tuple(candidates.values()), row["models"], packed["p_new"], verdict)
    return found


def decided(catalogue: Catalogue) -> list[tuple[dict[str, Any], int, bool, str]]:
    """For the latest sightings that were identified and then named by a person: what was measured, the individual,
    whether she was new then, and the species. An undone decision is no longer among them.
    """
    rows = catalogue.rows(
        f"""SELECT json_extract(g.candidates, '$.measured'), s.individual_id, {_WAS_NEW},
                iif(i.species != '', i.species, s.species), s.crop_key
            FROM sighting s CROSS JOIN suggestion g ON s.id = g.sighting_id AND s.crop_key = g.crop_key
            CROSS JOIN individual i ON i.id = s.individual_id
            WHERE s.status = 'confirmed' AND json_extract(g.candidates, '$.measured') IS NOT NULL
            ORDER BY s.id DESC LIMIT ?""",
        _RECENT_DECISIONS,
    )
    return [(json.loads(row[0]), row[1], bool(row[2]), row[3]) for row in sorted(rows, key=lambda row: row[4])]


def ruled_out(catalogue: Catalogue, sighting_ids: Sequence[int]) -> defaultdict[int, set[int]]:
    """Individuals that a person rejected, or that are already elsewhere in the same photo."""
    barred = defaultdict(set)
    for sighting_id, individual_id in catalogue.rows(
        f"""SELECT sighting_id, individual_id FROM rejection WHERE sighting_id {_AMONG}
            UNION SELECT a.id, b.individual_id FROM sighting a
            JOIN sighting b ON b.photo_id = a.photo_id AND b.id != a.id
            WHERE +b.individual_id IS NOT NULL AND a.id {_AMONG}""",
        as_list(sighting_ids),
        as_list(sighting_ids),
    ):
        barred[sighting_id].add(individual_id)
    return barred


@dataclass(frozen=True)
class Search:
    """What a waiting sighting's suggestion rests on."""

    revision: int
    method: str
    question: list[Any] | None
    seeds: list[int]
    individuals: list[int]
    confidence: float


def searches(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, Search]:
    found = {}
    for sighting_id, (packed, row) in _stored(catalogue, sighting_ids).items():
        candidates = (packed.get("own") or packed)["candidates"]
        if row["status"] == PENDING:
            found[sighting_id] = Search(
                row["revision"] if packed["question"] else OUTDATED,
                packed.get("method", ""),
                packed["question"],
                [each[0] for each in candidates],
                [each[4] for each in candidates],
                candidates[0][1] if candidates else 0.0,
            )
    return found


def mark(catalogue: Catalogue, sighting_ids: Sequence[int], revision: int) -> None:
    """Inside a transaction: these suggestions hold at `revision`, or are OUTDATED."""
    catalogue.db.execute(
        f"UPDATE suggestion SET revision = ? WHERE sighting_id {_AMONG}", [revision, as_list(sighting_ids)]
    )


def strangers_met(catalogue: Catalogue) -> tuple[float, int]:
    """How many of the latest reviewed encounters showed a new animal, and of how many.

    People take the sure ones first, so an encounter that they passed over counts too, by its chance of being new.
    """
    rows = catalogue.rows(
        f"""SELECT max(s.id), {_WAS_NEW}
           FROM (SELECT s.* FROM suggestion g JOIN sighting s ON s.id = g.sighting_id
                 WHERE +s.status = 'confirmed' ORDER BY g.sighting_id DESC LIMIT ?) s GROUP BY s.encounter_id""",
        5 * _RECENT_DECISIONS,
    )
    decided = sorted(map(tuple, rows))[-_RECENT_DECISIONS:]
    if not decided:
        return 0.0, 0
    passed_over = [
        _unpacked(each)
        for each in catalogue.column(
            """SELECT g.candidates FROM sighting s JOIN suggestion g ON g.sighting_id = s.id
               WHERE s.status = 'pending' AND s.id BETWEEN ? AND ? GROUP BY s.encounter_id LIMIT ?""",
            decided[0][0],
            decided[-1][0],
            _RECENT_DECISIONS,
        )
    ]
    chances = [each["p_new"] for each in passed_over if each["p_new"]]
    return sum(is_new for _, is_new in decided) + sum(chances), len(decided) + len(chances)


def _stored(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, tuple[dict[str, Any], sqlite3.Row]]:
    rows = catalogue.rows(
        f"""SELECT g.*, s.status FROM suggestion g JOIN sighting s ON s.id = g.sighting_id AND s.crop_key = g.crop_key
            WHERE g.sighting_id {_AMONG}""",
        as_list(sighting_ids),
    )
    return {row["sighting_id"]: (_unpacked(row["candidates"]), row) for row in rows}


def _without_voucher(catalogue: Catalogue, stored: Mapping[int, tuple[dict[str, Any], sqlite3.Row]]) -> set[int]:
    """Those vouched for by a photo that is gone, set aside, named otherwise, or said not to show that animal."""
    claims = [
        (sighting_id, int(individual), voucher)
        for sighting_id, (packed, _) in stored.items()
        for individual, (_, voucher) in packed.get("through", {}).items()
    ]
    if not claims:
        return set()
    vouchers = [voucher for _, _, voucher in claims]
    sql = f"SELECT id, individual_id FROM sighting WHERE +status IN ('pending', 'confirmed') AND id {_AMONG}"
    shows, barred = dict(map(tuple, catalogue.rows(sql, as_list(vouchers)))), ruled_out(catalogue, vouchers)
    two = told_apart(catalogue, vouchers)
    return {
        own
        for own, named, by in claims
        if shows.get(by, 0) not in (None, named) or named in barred[by] or (by, own) in two
    }


def _packed(suggestion: Suggestion) -> dict[str, Any]:
    candidates = suggestion.candidates
    return {
        "candidates": [(c.seed_id, c.confidence, c.turn, c.shares, c.individual_id) for c in candidates],
        "telling": {each.seed_id: each.telling for each in candidates},
        "through": {each.individual_id: (each.through, each.through_id) for each in candidates if each.through},
        "p_new": suggestion.p_new,
        "verdict": suggestion.verdict,
    }


def _text(packed: Mapping[str, Any]) -> str:
    return json.dumps({part: value for part, value in packed.items() if value is not None}, separators=(",", ":"))


def _rewrite(catalogue: Catalogue, sighting_id: int, packed: Mapping[str, Any]) -> None:
    catalogue.db.execute("UPDATE suggestion SET candidates = ? WHERE sighting_id = ?", [_text(packed), sighting_id])


def _unpacked(text: str) -> dict[str, Any]:
    packed = json.loads(text)
    if isinstance(packed, dict):
        return {"question": None} | packed
    # Format 1 kept the candidates alone, without their animals.
    return {"candidates": [[*each, 0] for each in packed], "p_new": 0.0, "verdict": UNSURE, "question": None}


def _owners(catalogue: Catalogue, pairs: Collection[tuple[int, int]]) -> dict[tuple[int, int], tuple[int, str, int]]:
    """For (seed, individual) as they were: the animal now, her name, and the seed to show.

    A match follows its photo to another animal. If the photo has gone, it stays with the animal.
    """
    rows = catalogue.rows(
        """SELECT was.seed, was.individual, i.id, i.name, s.id FROM (
               SELECT json_extract(value, '$[0]') AS seed, json_extract(value, '$[1]') AS individual FROM json_each(?)
           ) was JOIN sighting s ON s.id = ifnull(
               (SELECT id FROM sighting WHERE id = was.seed AND +individual_id IS NOT NULL),
               (SELECT max(id) FROM sighting WHERE individual_id = was.individual AND +is_seed))
           JOIN individual i ON i.id = s.individual_id WHERE i.retired_on IS NULL""",
        json.dumps(list(pairs)),
    )
    return {(row[0], row[1]): (row[2], row[3], row[4]) for row in rows}
