"""The change feed: what is different since a revision. Whatever is derived from a catalogue follows this."""

import json
from collections import defaultdict
from dataclasses import dataclass

from piebald.catalogue.kinds import KINDS
from piebald.catalogue.storage.store import Catalogue, as_list

_OF_A_SEED = {"crop_key", *(column for cell in KINDS["sighting"].cells if cell.shapes_seed for column in cell.blanks)}
_OF_HER_SEEDS = frozenset({"species", "retired_on"})


@dataclass(frozen=True)
class Changes:
    """Ids of what may be different, removed things included. Ask again with `revision`."""

    revision: int
    sightings: frozenset[int] = frozenset()
    """Changed in any way, or in whom they are ruled out to be, or in people's opinions of them."""
    seeds: frozenset[int] = frozenset()
    """Are or were seeds, and their seed-ness, animal, encounter, side, species or crop may have changed."""
    individuals: frozenset[int] = frozenset()
    photos: frozenset[int] = frozenset()
    settings: frozenset[str] = frozenset()
    """By name."""
    tables: frozenset[str] = frozenset()
    """Every table that was written to."""

    def __bool__(self) -> bool:
        return bool(self.tables)


def changes_since(catalogue: Catalogue, revision: int) -> Changes:
    """Costs in proportion to what has changed, however long the history is."""
    with catalogue.snapshot():
        latest = catalogue.revision
        written: defaultdict[str, set[int]] = defaultdict(set)
        # What is named in the records themselves, because a deleted row can no longer be asked.
        named: defaultdict[tuple[str, str], set] = defaultdict(set)
        seeds, maybe_seeds, owners = set(), set(), set()
        for table, row_id, *moments in catalogue.db.execute(
            "SELECT kind, row_id, before, after FROM change WHERE id > ?", [revision]
        ):
            written[table].add(row_id)
            if table in ("photo", "encounter"):
                continue
            for values in (json.loads(each) for each in moments if each):
                if table == "sighting" and values.get("is_seed"):
                    seeds.add(row_id)
                elif table == "sighting" and not _OF_A_SEED.isdisjoint(values):
                    maybe_seeds.add(row_id)
                elif table == "individual" and not _OF_HER_SEEDS.isdisjoint(values):
                    owners.add(row_id)
                for column in values.keys() & {"sighting_id", "individual_id", "name"}:
                    named[table, column].add(values[column])

        def through(column: str, *tables: str) -> set:
            ask = "SELECT {} FROM {} WHERE id IN (SELECT value FROM json_each(?))"
            present = (catalogue.column(ask.format(column, each), as_list(written.get(each, ()))) for each in tables)
            return set().union(*present, *(named[each, column] for each in tables))

        seeds.update(
            catalogue.column(
                """SELECT id FROM sighting WHERE +is_seed AND id IN (SELECT value FROM json_each(?))
                   UNION SELECT id FROM sighting
                   WHERE +is_seed AND individual_id IN (SELECT value FROM json_each(?))""",
                as_list(maybe_seeds),
                as_list(owners),
            )
        )
        return Changes(
            latest,
            sightings=frozenset(through("sighting_id", "rejection", "opinion").union(written.get("sighting", ()))),
            seeds=frozenset(seeds),
            individuals=frozenset(through("individual_id", "detail", "cover").union(written.get("individual", ()))),
            photos=frozenset(written.get("photo", ())),
            settings=frozenset(through("name", "setting")),
            tables=frozenset(written),
        )
