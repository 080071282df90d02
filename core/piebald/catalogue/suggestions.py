"""What the machine thinks of the sightings that wait for review. Never part of the history."""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from piebald.catalogue.records import KNOWN, UNSURE, Candidate, Sighting, Suggestion
from piebald.catalogue.storage.store import Catalogue, as_list

OUTDATED = -1
"""In place of a revision."""
_AMONG = "IN (SELECT value FROM json_each(?))"
_RECENT_DECISIONS = 200


def questions(catalogue: Catalogue, sightings: Collection[Sighting]) -> dict[int, list[Any]]:
    """All that each one's suggestion depends on, apart from the seeds. Last come the animals ruled out."""
    barred, together = ruled_out(catalogue, [each.id for each in sightings]), defaultdict(list)
    for encounter_id, key in catalogue.rows(
        f"SELECT encounter_id, crop_key FROM sighting WHERE +status = 'pending' AND encounter_id {_AMONG} ORDER BY 2",
        as_list(list({each.encounter_id for each in sightings})),
    ):
        together[encounter_id].append(key)
    digests = {encounter_id: zlib.crc32("".join(keys).encode()) for encounter_id, keys in together.items()}
    return {e.id: [e.side, e.species, digests.get(e.encounter_id), sorted(barred[e.id])] for e in sightings}


def save(catalogue: Catalogue, made: Mapping[Sighting, Suggestion], revision: int, method: str = "") -> None:
    """`revision` is that of the catalogue whose seeds were searched, and `method` the signature of the search."""
    with catalogue.transaction() as db:
        asked = questions(catalogue, made)
        for sighting, suggestion in made.items():
            candidates, (*question, barred) = suggestion.candidates, asked[sighting.id]
            packed = {
                "candidates": [(c.seed_id, c.confidence, c.turn, c.shares, c.individual_id) for c in candidates],
                "telling": {each.seed_id: each.telling for each in candidates},
                "method": method,
                "p_new": suggestion.p_new,
                "verdict": suggestion.verdict,
                # Whoever is still a candidate was not ruled out when the search was made.
                "question": [*question, sorted(set(barred) - {each.individual_id for each in candidates})],
            }
            row = (sighting.id, sighting.crop_key, json.dumps(packed), suggestion.models, revision)
            db.execute("INSERT OR REPLACE INTO suggestion VALUES (?, ?, ?, ?, ?)", row)


def read(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, Suggestion]:
    """Candidates are stored by seed and named here, so renames, merges and rejections show at once."""
    rows = catalogue.rows(
        f"""SELECT g.* FROM suggestion g JOIN sighting s ON s.id = g.sighting_id AND s.crop_key = g.crop_key
            WHERE g.sighting_id {_AMONG}""",
        as_list(sighting_ids),
    )
    stored = {row["sighting_id"]: _unpacked(row["candidates"]) for row in rows}
    owners = _owners(catalogue, {(each[0], each[4]) for packed in stored.values() for each in packed["candidates"]})
    barred = ruled_out(catalogue, sighting_ids)
    found = {}
    for row in rows:
        sighting_id = row["sighting_id"]
        packed, verdict = stored[sighting_id], stored[sighting_id]["verdict"]
        candidates: dict[int, Candidate] = {}
        for seed_id, confidence, turn, shares, individual_id in packed["candidates"]:
            owner, name, shown_by = owners.get((seed_id, individual_id), (0, "", 0))
            if owner and owner not in barred[sighting_id]:
                parts = tuple((signal, share) for signal, share in shares)
                telling = packed.get("telling", {}).get(str(shown_by))
                candidates.setdefault(owner, Candidate(owner, name, confidence, shown_by, turn, parts, telling))
            elif not candidates and verdict == KNOWN:
                verdict = UNSURE
        found[sighting_id] = Suggestion(tuple(candidates.values()), row["models"], packed["p_new"], verdict)
    return found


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
    for row in catalogue.rows(
        f"""SELECT g.* FROM sighting s JOIN suggestion g ON g.sighting_id = s.id AND g.crop_key = s.crop_key
            WHERE +s.status = 'pending' AND s.id {_AMONG}""",
        as_list(sighting_ids),
    ):
        packed = _unpacked(row["candidates"])
        candidates = packed["candidates"]
        found[row["sighting_id"]] = Search(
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
        """SELECT max(s.id), NOT EXISTS (
               SELECT 1 FROM sighting o WHERE o.individual_id = s.individual_id AND o.encounter_id != s.encounter_id
               AND (o.id NOT IN (SELECT sighting_id FROM suggestion) OR (o.decided_at, o.id) < (s.decided_at, s.id)))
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


def _unpacked(text: str) -> dict[str, Any]:
    packed = json.loads(text)
    if isinstance(packed, dict):
        return packed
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
