"""What the machine thinks of the sightings that wait for review. Never part of the history."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from piebald.catalogue.records import Candidate, Sighting, Suggestion
from piebald.catalogue.store import Catalogue, as_list


def save(catalogue: Catalogue, made: Mapping[Sighting, Suggestion], revision: int) -> None:
    """`revision` is that of the catalogue whose seeds were searched."""
    with catalogue.transaction() as db:
        for sighting, suggestion in made.items():
            packed = json.dumps([(c.seed_id, c.confidence, c.turn, c.shares) for c in suggestion.candidates])
            row = (sighting.id, sighting.crop_key, packed, suggestion.models, revision)
            db.execute("INSERT OR REPLACE INTO suggestion VALUES (?, ?, ?, ?, ?)", row)


def read(catalogue: Catalogue, sighting_ids: Sequence[int]) -> dict[int, Suggestion]:
    """Candidates are stored by seed and named here, so renames, merges and rejections show at once."""
    rows = catalogue.rows(
        """SELECT g.* FROM suggestion g JOIN sighting s ON s.id = g.sighting_id AND s.crop_key = g.crop_key
           WHERE g.sighting_id IN (SELECT value FROM json_each(?))""",
        as_list(sighting_ids),
    )
    stored = {row["sighting_id"]: json.loads(row["candidates"]) for row in rows}
    owners = {
        row[0]: (row[1], row[2])
        for row in catalogue.rows(
            """SELECT s.id, i.id, i.name FROM sighting s JOIN individual i ON i.id = s.individual_id
               WHERE i.retired_on IS NULL AND s.id IN (SELECT value FROM json_each(?))""",
            as_list([candidate[0] for candidates in stored.values() for candidate in candidates]),
        )
    }
    barred = ruled_out(catalogue, sighting_ids)
    found = {}
    for row in rows:
        sighting_id = row["sighting_id"]
        candidates: dict[int, Candidate] = {}
        for seed_id, confidence, turn, shares in stored[sighting_id]:
            if seed_id in owners and owners[seed_id][0] not in barred[sighting_id]:
                parts = tuple((signal, share) for signal, share in shares)
                candidates.setdefault(owners[seed_id][0], Candidate(*owners[seed_id], confidence, seed_id, turn, parts))
        found[sighting_id] = Suggestion(tuple(candidates.values()), row["models"])
    return found


def ruled_out(catalogue: Catalogue, sighting_ids: Sequence[int]) -> defaultdict[int, set[int]]:
    """Individuals that a person rejected, or that are already elsewhere in the same photo."""
    barred = defaultdict(set)
    for sighting_id, individual_id in catalogue.rows(
        """SELECT sighting_id, individual_id FROM rejection WHERE sighting_id IN (SELECT value FROM json_each(?))
           UNION SELECT a.id, b.individual_id FROM sighting a JOIN sighting b ON b.photo_id = a.photo_id AND b.id !=
           a.id
           WHERE +b.individual_id IS NOT NULL AND a.id IN (SELECT value FROM json_each(?))""",
        as_list(sighting_ids),
        as_list(sighting_ids),
    ):
        barred[sighting_id].add(individual_id)
    return barred


def searched_at(catalogue: Catalogue) -> dict[int, tuple[int, str]]:
    """For each waiting sighting that has a suggestion: the revision and the models that it was made with."""
    rows = catalogue.rows(
        """SELECT s.id, g.revision, g.models FROM sighting s
           JOIN suggestion g ON g.sighting_id = s.id AND g.crop_key = s.crop_key WHERE s.status = 'pending'"""
    )
    return {row[0]: (row[1], row[2]) for row in rows}


def outdate(catalogue: Catalogue, sighting_ids: Sequence[int]) -> None:
    """Inside a transaction: have these identified again at the queue's next refresh."""
    catalogue.db.execute(
        "UPDATE suggestion SET models = '' WHERE sighting_id IN (SELECT value FROM json_each(?))",
        [as_list(sighting_ids)],
    )
